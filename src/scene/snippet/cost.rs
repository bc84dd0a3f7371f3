//! Static bounds on a snippet's work and memory, so that it cannot hang the device.

use std::collections::HashMap;

use naga::{BinaryOperator, Expression, Function, Handle, Literal, Module, Span, Statement};

const MAX_ITERATIONS: u64 = 64;
/// Expressions evaluated in one call, with loops and helpers counted in full.
const MAX_WORK: u64 = 50_000;
const MAX_LOCAL_BYTES: u32 = 1024;

pub struct CostError {
    /// Undefined when the code as a whole is at fault.
    pub span: Span,
    pub message: String,
}

impl CostError {
    fn at(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
        }
    }

    fn unbounded_loop(span: Span) -> Self {
        let message = format!(
            "a loop must count to a constant, in at most {MAX_ITERATIONS} rounds, \
             like `for (var i = 0; i < 8; i++)`"
        );
        Self { span, message }
    }
}

pub fn check(module: &Module) -> Result<(), CostError> {
    let size_of = |ty: &naga::Type| ty.inner.size(module.to_ctx());
    let largest_type = module.types.iter().map(|(_, ty)| size_of(ty)).max();
    let mut costs = HashMap::new();
    // A function comes after those that it calls.
    for (handle, function) in module.functions.iter() {
        let analysis = CostAnalysis {
            module,
            function,
            costs: &costs,
        };
        let cost = analysis.block_cost(&function.body)?;
        if cost > MAX_WORK {
            let message =
                "the code does too much work for one particle; use fewer or shorter loops";
            return Err(CostError::at(Span::UNDEFINED, message));
        }
        let mut local_bytes = 0u32;
        for (_, local) in function.local_variables.iter() {
            local_bytes = local_bytes.saturating_add(size_of(&module.types[local.ty]));
        }
        if local_bytes.max(largest_type.unwrap_or(0)) > MAX_LOCAL_BYTES {
            let message = format!("the code's variables take more than {MAX_LOCAL_BYTES} bytes");
            return Err(CostError::at(Span::UNDEFINED, message));
        }
        costs.insert(handle, cost);
    }
    Ok(())
}

/// The statements that do more than evaluate expressions.
fn without_emits(block: &[Statement]) -> Vec<&Statement> {
    block
        .iter()
        .filter(|statement| !matches!(statement, Statement::Emit(_)))
        .collect()
}

fn emits(block: &naga::Block, expression: Handle<Expression>) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Emit(range) => range.clone().any(|emitted| emitted == expression),
        _ => false,
    })
}

/// Bounds the work of a function, and refuses one whose work has no bound.
struct CostAnalysis<'a> {
    module: &'a Module,
    function: &'a Function,
    costs: &'a HashMap<Handle<Function>, u64>,
}

impl CostAnalysis<'_> {
    fn block_cost(&self, block: &naga::Block) -> Result<u64, CostError> {
        let mut total = 0u64;
        for (index, (statement, span)) in block.span_iter().enumerate() {
            let cost = match statement {
                Statement::Emit(range) => range.clone().count() as u64,
                Statement::Block(inner) => self.block_cost(inner)?,
                Statement::If { accept, reject, .. } => self
                    .block_cost(accept)?
                    .saturating_add(self.block_cost(reject)?),
                Statement::Switch { cases, .. } => {
                    let mut sum = 0u64;
                    for case in cases {
                        sum = sum.saturating_add(self.block_cost(&case.body)?);
                    }
                    sum
                }
                Statement::Call { function, .. } => self.costs[function],
                Statement::Store { .. }
                | Statement::Return { .. }
                | Statement::Break
                | Statement::Continue => 1,
                Statement::Loop {
                    body, continuing, ..
                } => {
                    let iterations = match self.trip_count(&block[..index], body, continuing) {
                        Some(count) if count <= MAX_ITERATIONS => count,
                        _ => return Err(CostError::unbounded_loop(*span)),
                    };
                    let each = self
                        .block_cost(body)?
                        .saturating_add(self.block_cost(continuing)?);
                    each.saturating_mul(iterations.max(1))
                }
                _ => return Err(CostError::at(*span, "a force cannot use this statement")),
            };
            total = total.saturating_add(cost);
        }
        Ok(total)
    }

    /// How often a loop runs, if it is `for (var i = a; i < b; i += c)` with constants,
    /// and nothing else changes `i`.
    fn trip_count(
        &self,
        before: &[Statement],
        body: &naga::Block,
        continuing: &naga::Block,
    ) -> Option<u64> {
        let expression = |handle| &self.function.expressions[handle];
        let loaded = |handle| match expression(handle) {
            Expression::Load { pointer } => self.local(*pointer),
            _ => None,
        };
        let Statement::If {
            condition, reject, ..
        } = without_emits(body).into_iter().next()?
        else {
            return None;
        };
        let [Statement::Break] = reject[..] else {
            return None;
        };
        let Expression::Binary { op, left, right } = expression(*condition) else {
            return None;
        };
        let counter = loaded(*left)?;
        let end = self.constant(*right)?;
        let [&Statement::Store { pointer, value }] = without_emits(continuing)[..] else {
            return None;
        };
        let Expression::Binary {
            op: BinaryOperator::Add,
            left: old,
            right: step,
        } = expression(value)
        else {
            return None;
        };
        // The test must load the counter anew each round, not reuse a value from before the loop.
        if self.local(pointer)? != counter
            || loaded(*old)? != counter
            || self.count_writes(body, counter) > 0
            || !emits(body, *left)
            || !emits(continuing, *old)
        {
            return None;
        }
        let start = match without_emits(before).last() {
            Some(Statement::Store { pointer, value }) if self.local(*pointer) == Some(counter) => {
                self.constant(*value)?
            }
            // Otherwise the loop's own store must be the only one,
            // so that the counter still has its first value.
            _ if self.count_writes(&self.function.body, counter) == 1 => {
                self.function.local_variables[counter]
                    .init
                    .map_or(Some(0.0), |init| self.constant(init))?
            }
            _ => return None,
        };
        let step = self.constant(*step)?;
        // Small values rule out an integer that wraps and a float too large to grow.
        let is_small = step >= 1e-3 && [start, end, step].iter().all(|value| value.abs() <= 4096.0);
        match op {
            BinaryOperator::Less if is_small => Some(((end - start) / step).ceil() as u64),
            BinaryOperator::LessEqual if is_small => Some(((end - start) / step) as u64 + 1),
            _ => None,
        }
    }

    fn local(&self, pointer: Handle<Expression>) -> Option<Handle<naga::LocalVariable>> {
        if let Expression::LocalVariable(local) = self.function.expressions[pointer] {
            Some(local)
        } else {
            None
        }
    }

    fn constant(&self, handle: Handle<Expression>) -> Option<f64> {
        let expression = match &self.function.expressions[handle] {
            Expression::Constant(constant) => {
                &self.module.global_expressions[self.module.constants[*constant].init]
            }
            other => other,
        };
        match *expression {
            Expression::Literal(Literal::I32(value)) => Some(value.into()),
            Expression::Literal(Literal::U32(value)) => Some(value.into()),
            Expression::Literal(Literal::F32(value)) => Some(value.into()),
            Expression::ZeroValue(_) => Some(0.0),
            _ => None,
        }
    }

    /// Stores to a variable, and calls that are handed a pointer to it.
    fn count_writes(&self, block: &naga::Block, local: Handle<naga::LocalVariable>) -> usize {
        let is_local = |pointer: Handle<Expression>| self.local(pointer) == Some(local);
        let mut count = 0;
        for statement in block.iter() {
            count += match statement {
                Statement::Store { pointer, .. } => usize::from(is_local(*pointer)),
                Statement::Call { arguments, .. } => arguments
                    .iter()
                    .filter(|argument| is_local(**argument))
                    .count(),
                Statement::Block(inner) => self.count_writes(inner, local),
                Statement::If { accept, reject, .. } => {
                    self.count_writes(accept, local) + self.count_writes(reject, local)
                }
                Statement::Loop {
                    body, continuing, ..
                } => self.count_writes(body, local) + self.count_writes(continuing, local),
                Statement::Switch { cases, .. } => cases
                    .iter()
                    .map(|case| self.count_writes(&case.body, local))
                    .sum(),
                _ => 0,
            };
        }
        count
    }
}

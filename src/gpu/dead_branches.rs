//! Constant folding and dead branch elimination: removes the branches of a shader that its
//! constants rule out.
//!
//! Every driver would remove them too. But lavapipe first inlines every call in them, and that is
//! most of the time in which it creates the pipeline of a kernel that is specialised by constants.
//!
//! This is for our own shaders alone. It sets no bound on its work, and naga cannot write a
//! `continuing` block that uses a value from behind a `break` that has become unconditional.

use std::collections::HashMap;

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Module, Scalar,
    Statement, TypeInner, UnaryOperator,
};

/// Replaces each `if` whose condition is known with the branch that it takes.
/// `naga::compact` then drops the functions and resources that only the other branch used.
pub fn remove(module: &mut Module) {
    let handles: Vec<_> = module.functions.iter().map(|(handle, _)| handle).collect();
    for handle in handles {
        let conditions = Evaluation::of(module, &module.functions[handle], &[]).conditions;
        prune_function(&mut module.functions[handle], &conditions);
    }
    for index in 0..module.entry_points.len() {
        let function = &module.entry_points[index].function;
        let conditions = Evaluation::of(module, function, &[]).conditions;
        prune_function(&mut module.entry_points[index].function, &conditions);
    }
}

/// The conditions of a function's `if` statements that are known before it runs.
type Conditions = HashMap<Handle<Expression>, bool>;

fn prune_function(function: &mut Function, conditions: &Conditions) {
    prune_block(&mut function.body, conditions);
    // Compaction would keep every `let` by its name, also those of a branch that is gone.
    function.named_expressions.clear();
}

fn prune_block(block: &mut Block, conditions: &Conditions) {
    for statement in block.iter_mut() {
        if let Statement::If {
            condition,
            accept,
            reject,
        } = statement
            && let Some(&is_accepted) = conditions.get(condition)
        {
            let taken = if is_accepted { accept } else { reject };
            *statement = Statement::Block(std::mem::take(taken));
        }
        match statement {
            Statement::Block(inner) => prune_block(inner, conditions),
            Statement::If { accept, reject, .. } => {
                prune_block(accept, conditions);
                prune_block(reject, conditions);
            }
            Statement::Loop {
                body, continuing, ..
            } => {
                prune_block(body, conditions);
                prune_block(continuing, conditions);
            }
            Statement::Switch { cases, .. } => {
                for case in cases {
                    prune_block(&mut case.body, conditions);
                }
            }
            _ => {}
        }
    }
}

/// A value, or `None` for one that is known only at run time.
type Folded = Option<Literal>;

/// The value that all of several paths give, if they agree.
fn common_value(values: &[Folded]) -> Folded {
    let first = (*values.first()?)?;
    values
        .iter()
        .all(|value| *value == Some(first))
        .then_some(first)
}

/// One pass through a function, which skips the branches that are ruled out.
/// naga has folded the constant expressions already. This adds what naga leaves for run time:
/// `FLAG && test`, and a call of a predicate that holds one.
struct Evaluation<'a> {
    module: &'a Module,
    function: &'a Function,
    arguments: &'a [Folded],
    conditions: Conditions,
    /// naga writes `&&` and `||` as an `if` that stores to a nameless variable on both branches.
    short_circuits: HashMap<Handle<LocalVariable>, Vec<Folded>>,
    call_results: HashMap<Handle<Expression>, Literal>,
    returned: Vec<Folded>,
}

impl<'a> Evaluation<'a> {
    fn of(module: &'a Module, function: &'a Function, arguments: &'a [Folded]) -> Self {
        let mut evaluation = Self {
            module,
            function,
            arguments,
            conditions: HashMap::new(),
            short_circuits: HashMap::new(),
            call_results: HashMap::new(),
            returned: Vec::new(),
        };
        evaluation.visit_block(&function.body);
        evaluation
    }

    fn visit_block(&mut self, block: &Block) {
        for statement in block {
            self.visit(statement);
        }
    }

    fn visit(&mut self, statement: &Statement) {
        match statement {
            Statement::Block(inner) => self.visit_block(inner),
            Statement::If {
                condition,
                accept,
                reject,
            } => {
                if let Some(Literal::Bool(is_accepted)) = self.value(*condition) {
                    self.conditions.insert(*condition, is_accepted);
                    self.visit_block(if is_accepted { accept } else { reject });
                } else {
                    self.visit_block(accept);
                    self.visit_block(reject);
                }
            }
            Statement::Loop {
                body, continuing, ..
            } => {
                self.visit_block(body);
                self.visit_block(continuing);
            }
            Statement::Switch { cases, .. } => {
                for case in cases {
                    self.visit_block(&case.body);
                }
            }
            Statement::Store { pointer, value } => {
                if let Some(variable) = self.short_circuit_at(*pointer) {
                    let value = self.value(*value);
                    self.short_circuits.entry(variable).or_default().push(value);
                }
            }
            Statement::Call {
                function,
                arguments,
                result: Some(result),
            } => {
                if let Some(value) = self.predicate_result(*function, arguments) {
                    self.call_results.insert(*result, value);
                }
            }
            Statement::Return { value: Some(value) } => self.returned.push(self.value(*value)),
            _ => {}
        }
    }

    fn short_circuit_at(&self, pointer: Handle<Expression>) -> Option<Handle<LocalVariable>> {
        let Expression::LocalVariable(variable) = self.function.expressions[pointer] else {
            return None;
        };
        let is_nameless = self.function.local_variables[variable].name.is_none();
        is_nameless.then_some(variable)
    }

    /// The call itself stays in the shader, so whatever else it does is still done.
    fn predicate_result(
        &self,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
    ) -> Folded {
        let callee = &self.module.functions[callee];
        let result_type = &self.module.types[callee.result.as_ref()?.ty].inner;
        if *result_type != TypeInner::Scalar(Scalar::BOOL) {
            return None;
        }
        let values = arguments.iter().map(|argument| self.value(*argument));
        let values: Vec<_> = values.collect();
        common_value(&Evaluation::of(self.module, callee, &values).returned)
    }

    fn value(&self, expression: Handle<Expression>) -> Folded {
        match self.function.expressions[expression] {
            Expression::Literal(literal) => Some(literal),
            Expression::Constant(constant) => {
                match self.module.global_expressions[self.module.constants[constant].init] {
                    Expression::Literal(literal) => Some(literal),
                    _ => None,
                }
            }
            Expression::FunctionArgument(index) => *self.arguments.get(index as usize)?,
            Expression::CallResult(_) => self.call_results.get(&expression).copied(),
            Expression::Load { pointer } => {
                common_value(self.short_circuits.get(&self.short_circuit_at(pointer)?)?)
            }
            Expression::Unary {
                op: UnaryOperator::LogicalNot,
                expr,
            } => match self.value(expr)? {
                Literal::Bool(value) => Some(Literal::Bool(!value)),
                _ => None,
            },
            Expression::Binary { op, left, right } => {
                fold_binary(op, self.value(left)?, self.value(right)?)
            }
            _ => None,
        }
    }
}

/// Folds only the operators that it takes to test a bit of a mask.
fn fold_binary(operator: BinaryOperator, left: Literal, right: Literal) -> Folded {
    let (Literal::U32(left), Literal::U32(right)) = (left, right) else {
        return None;
    };
    match operator {
        BinaryOperator::ShiftLeft => left.checked_shl(right).map(Literal::U32),
        BinaryOperator::And => Some(Literal::U32(left & right)),
        BinaryOperator::Equal => Some(Literal::Bool(left == right)),
        BinaryOperator::NotEqual => Some(Literal::Bool(left != right)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::gpu::shader;

    /// The names of the buffers that a kernel with this body still binds.
    fn bound_by(body: &str) -> String {
        let source = format!(
            "const ON = true;
            const OFF = false;
            const KINDS = 5u;
            var<storage, read_write> input: u32;
            var<storage, read_write> taken: u32;
            var<storage, read_write> other: u32;
            var<storage, read_write> calls: u32;

            fn has_kind(kind: u32) -> bool {{ return (KINDS & (1u << kind)) != 0u && input == kind; }}
            fn counted_no() -> bool {{ calls += 1u; return false; }}
            fn is_large(value: u32) -> bool {{ if value > 9u {{ return true; }} return false; }}
            fn take() {{ taken = 1u; }}

            @compute @workgroup_size(1)
            fn main() {{ input += 1u; {body} }}"
        );
        let module = shader::parse(&source).unwrap();
        let compiled = shader::compile(&module, &source, "main", false).unwrap();
        let names = compiled.bindings.into_iter().map(|binding| binding.name);
        let names: Vec<_> = names.filter(|name| name != "input").collect();
        names.join(" ")
    }

    #[test]
    fn a_branch_goes_only_if_no_run_can_take_it() {
        let cases = [
            ("ON", "taken"),
            ("OFF", "other"),
            ("input > 3u", "taken other"),
            ("OFF && input > 3u", "other"),
            ("input > 3u && OFF", "other"),
            ("ON && input > 3u", "taken other"),
            ("ON || input > 3u", "taken"),
            ("OFF || input > 3u", "taken other"),
            ("!(OFF && input > 3u)", "taken"),
            ("has_kind(1u)", "other"),
            ("has_kind(2u)", "taken other"),
            ("has_kind(1u) || has_kind(3u)", "other"),
            ("has_kind(1u) || has_kind(0u)", "taken other"),
            ("has_kind(input)", "taken other"),
            ("is_large(input)", "taken other"),
            ("counted_no()", "other calls"),
            ("OFF && counted_no()", "other"),
        ];
        for (condition, expected) in cases {
            let branch =
                format!("if {condition} {{ let one = taken; take(); }} else {{ other = 1u; }}");
            let nested = format!(
                "for (var i = 0u; i < input; i++) {{ switch input {{ default {{ {branch} }} }} }}"
            );
            assert_eq!(bound_by(&branch), expected, "{condition}");
            assert_eq!(bound_by(&nested), expected, "{condition} in a loop");
        }
    }

    #[test]
    fn users_code_is_left_as_it_was_written() {
        let source = "var<storage, read_write> value: u32;
            @compute @workgroup_size(1)
            fn main() {
                loop {
                    if true { break; }
                    let is_large = value > 1u;
                    continuing { break if is_large; }
                }
            }";
        let module = shader::parse(source).unwrap();
        let compiled = shader::compile(&module, source, "main", true).unwrap();
        assert_eq!(compiled.bindings.len(), 1);
    }

    #[test]
    fn a_variable_is_not_taken_for_the_constant_that_it_starts_as() {
        let body = "var is_later = true;
            is_later = OFF;
            for (var i = 0u; i < input; i++) {
                if is_later { take(); }
                is_later = true;
            }";
        assert_eq!(bound_by(body), "taken");
    }
}

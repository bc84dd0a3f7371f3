//! The WGSL of a custom force: its wrapper, and the checks that make a stranger's scene safe to run.
//!
//! A snippet is checked in a module of its own, beside the noise helpers alone, so it can name nothing else.

use std::collections::HashMap;
use std::sync::Arc;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{BinaryOperator, Expression, Function, Handle, Literal, Module, Statement};

use super::entry::Entry;
use super::param::Param;
use super::value::Value;
use crate::wgsl;

pub const EMPTY: &str = "return vec3f(0.0);";
pub const MAX_PARAMS: usize = 16;
const MAX_CODE_BYTES: usize = 16 << 10;
const MAX_ITERATIONS: u64 = 64;
/// Expressions evaluated in one call, with loops and helpers counted in full.
const MAX_WORK: u64 = 50_000;
const MAX_LOCAL_BYTES: u32 = 1024;
const ARGUMENTS: [&str; 4] = ["position", "velocity", "age", "time"];

/// A problem at the user's own line and column, both counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "line {}, column {}: {}",
            self.line, self.column, self.message
        )
    }
}

/// The slider span of a parameter that declares none.
pub fn natural_range(value: &Value) -> [f64; 2] {
    let reach = 10f64
        .powf(
            (2.0 * value.vector().abs().max_element())
                .log10()
                .ceil()
                .max(0.0),
        )
        .min(super::param::MAX_MAGNITUDE);
    [
        if matches!(value, Value::Number(number) if *number > 0.0) {
            0.0
        } else {
            -reach
        },
        reach,
    ]
}

/// A declared parameter. Its default is the same for every value, so that it survives a save.
pub fn param(name: &str, value: Value, range: Option<[f64; 2]>) -> Entry {
    let range = range.unwrap_or_else(|| natural_range(&value));
    let default = value.with_vector(glam::DVec3::splat(0f64.clamp(range[0], range[1])));
    let help = format!("`{name}` in the force's code.");
    Entry {
        value,
        ..Entry::new(Arc::new(Param {
            range,
            help,
            ..Param::plain(name, default)
        }))
    }
}

/// Checks the name of one more parameter. The error finishes a sentence that starts with the name.
pub fn check_name(name: &str, others: &[Entry]) -> Result<(), String> {
    let plain = name.len() <= 32
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if others.len() >= MAX_PARAMS {
        Err(format!(
            "is one too many: a custom force takes at most {MAX_PARAMS} parameters"
        ))
    } else if ARGUMENTS.contains(&name) || others.iter().any(|other| other.param.name == name) {
        Err("is already taken; choose another name".into())
    } else if !plain
        || naga::front::wgsl::parse_str(&format!("fn check({name}: f32) {{}}")).is_err()
    {
        Err("is not a name that WGSL allows; use letters, digits and `_`, and no keyword".into())
    } else {
        Ok(())
    }
}

/// The snippet as a whole function. Its code starts on the second line.
pub fn function(name: &str, code: &str, params: &[Entry]) -> String {
    let declare = |entry: &Entry| {
        format!(
            ", {}: {}",
            entry.param.name,
            if let Value::Number(_) = entry.value {
                "f32"
            } else {
                "vec3f"
            }
        )
    };
    let params: String = params.iter().map(declare).collect();
    format!(
        "fn {name}(position: vec3f, velocity: vec3f, age: f32, time: f32{params}) -> vec3f {{\n{code}\n}}\n"
    )
}

pub fn check(code: &str, params: &[Entry]) -> Result<(), Error> {
    let problem = if code.len() > MAX_CODE_BYTES {
        Err((0, "the code is over 16 KiB, which is the limit".into()))
    } else {
        check_braces(code).and_then(|()| {
            wgsl::with_deep_stack(|| check_module(code, params))
                .unwrap_or_else(|error| Err((0, error.to_string())))
        })
    };
    problem.map_err(|(offset, message)| {
        let before = &code[..code.floor_char_boundary(offset)];
        let column = 1 + before
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .chars()
            .count();
        Error {
            line: 1 + before.matches('\n').count(),
            column,
            message,
        }
    })
}

/// A byte offset into the code, and what is wrong there.
type Problem = (usize, String);

/// Keeps the code inside its function, and apart from the text that is joined to it.
fn check_braces(code: &str) -> Result<(), Problem> {
    let (mut open, mut comment_depth, mut in_line_comment, mut skip) =
        (Vec::new(), 0, false, false);
    for (at, letter) in code.char_indices() {
        let rest = &code[at..];
        if rest.starts_with("#include") {
            return Err((at, "a snippet cannot include files".into()));
        } else if std::mem::take(&mut skip) {
            continue;
        } else if in_line_comment {
            in_line_comment = !matches!(letter, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
        } else if rest.starts_with("/*") || (comment_depth > 0 && rest.starts_with("*/")) {
            (comment_depth, skip) = (
                if letter == '/' {
                    comment_depth + 1
                } else {
                    comment_depth - 1
                },
                true,
            );
        } else if comment_depth == 0 {
            in_line_comment = rest.starts_with("//");
            match letter {
                '{' => open.push(at),
                '}' if open.pop().is_none() => {
                    return Err((
                        at,
                        "this `}` closes nothing: write the body of one function".into(),
                    ));
                }
                _ => {}
            }
        }
    }
    match open.pop() {
        _ if comment_depth > 0 => Err((code.len(), "a `/*` comment is never closed".into())),
        Some(at) => Err((at, "this `{` is never closed".into())),
        None => Ok(()),
    }
}

fn check_module(code: &str, params: &[Entry]) -> Result<(), Problem> {
    let function = function("custom_force", code, params);
    let start = function.find('\n').map_or(0, |end| end + 1);
    let at = |span: naga::Span| {
        span.to_range()
            .map_or(0, |range| range.start.saturating_sub(start).min(code.len()))
    };
    // The entry point makes naga refuse what a compute shader may not do.
    let zeros: String = params
        .iter()
        .map(|entry| {
            if let Value::Number(_) = entry.value {
                ", 0.0"
            } else {
                ", vec3f()"
            }
        })
        .collect();
    let source = wgsl::expand(&format!(
        "{function}#include lib/noise\n@compute @workgroup_size(1) fn check() {{ _ = custom_force(vec3f(), vec3f(), 0.0, 0.0{zeros}); }}"
    ));
    // `expand` rewrites line ends, which would shift every offset.
    let source = function.clone() + &source[wgsl::expand(&function).len()..];
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| {
        (
            error.labels().next().map_or(0, |(span, _)| at(span)),
            error.message().to_owned(),
        )
    })?;
    Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .map_err(|error| {
            let mut cause: &dyn std::error::Error = error.as_inner();
            while let Some(deeper) = cause.source() {
                cause = deeper;
            }
            let message = match cause.to_string() {
                text if text.contains("`return` expression") => {
                    "every path must end in `return` with a vec3f".into()
                }
                text => text,
            };
            (
                error.spans().last().map_or(0, |(span, _)| at(*span)),
                message,
            )
        })?;

    let mut costs = HashMap::new();
    // A function comes after those that it calls.
    for (handle, function) in module.functions.iter() {
        let cost = Audit {
            module: &module,
            function,
            costs: &costs,
        }
        .block(&function.body)
        .map_err(|(span, message)| (at(span), message))?;
        let local_bytes = function
            .local_variables
            .iter()
            .map(|(_, local)| module.types[local.ty].inner.size(module.to_ctx()));
        let largest_type = module
            .types
            .iter()
            .map(|(_, ty)| ty.inner.size(module.to_ctx()))
            .max();
        if cost > MAX_WORK {
            return Err((
                0,
                "the code does too much work for one particle; use fewer or shorter loops".into(),
            ));
        } else if local_bytes
            .fold(0, u32::saturating_add)
            .max(largest_type.unwrap_or(0))
            > MAX_LOCAL_BYTES
        {
            return Err((
                0,
                format!("the code's variables take more than {MAX_LOCAL_BYTES} bytes"),
            ));
        }
        costs.insert(handle, cost);
    }
    Ok(())
}

/// Bounds the work of a function, and refuses one whose work has no bound.
struct Audit<'a> {
    module: &'a Module,
    function: &'a Function,
    costs: &'a HashMap<Handle<Function>, u64>,
}

impl Audit<'_> {
    fn block(&self, block: &naga::Block) -> Result<u64, (naga::Span, String)> {
        let mut total = 0u64;
        for (index, (statement, span)) in block.span_iter().enumerate() {
            let cost = match statement {
                Statement::Emit(range) => range.clone().count() as u64,
                Statement::Block(inner) => self.block(inner)?,
                Statement::If { accept, reject, .. } => {
                    self.block(accept)?.saturating_add(self.block(reject)?)
                }
                Statement::Switch { cases, .. } => cases.iter().try_fold(0, |sum: u64, case| {
                    Ok(sum.saturating_add(self.block(&case.body)?))
                })?,
                Statement::Call { function, .. } => self.costs[function],
                Statement::Store { .. }
                | Statement::Return { .. }
                | Statement::Break
                | Statement::Continue => 1,
                Statement::Loop {
                    body, continuing, ..
                } => {
                    let shape = "`for (var i = 0; i < 8; i++)`";
                    let refusal = || {
                        (
                            *span,
                            format!(
                                "a loop must count to a constant, in at most {MAX_ITERATIONS} rounds, like {shape}"
                            ),
                        )
                    };
                    let rounds = self
                        .rounds(&block[..index], body, continuing)
                        .filter(|rounds| *rounds <= MAX_ITERATIONS)
                        .ok_or_else(refusal)?;
                    self.block(body)?
                        .saturating_add(self.block(continuing)?)
                        .saturating_mul(rounds.max(1))
                }
                _ => return Err((*span, "a force cannot use this statement".into())),
            };
            total = total.saturating_add(cost);
        }
        Ok(total)
    }

    /// How often a loop runs, if it is `for (var i = a; i < b; i += c)` with constants, and nothing else changes `i`.
    fn rounds(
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
        let acting = |block: &'_ [Statement]| {
            block
                .iter()
                .filter(|statement| !matches!(statement, Statement::Emit(_)))
                .cloned()
                .collect::<Vec<_>>()
        };
        let Statement::If {
            condition, reject, ..
        } = acting(body).into_iter().next()?
        else {
            return None;
        };
        let (Expression::Binary { op, left, right }, [Statement::Break]) =
            (expression(condition), &reject[..])
        else {
            return None;
        };
        let (counter, end) = (loaded(*left)?, self.constant(*right)?);
        let [Statement::Store { pointer, value }] = acting(continuing)[..] else {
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
        let emits = |block: &naga::Block, handle| {
            block.iter().any(|statement| matches!(statement, Statement::Emit(range) if range.clone().any(|emitted| emitted == handle)))
        };
        if self.local(pointer)? != counter
            || loaded(*old)? != counter
            || self.writes(body, counter)
            || !emits(body, *left)
            || !emits(continuing, *old)
        {
            return None;
        }
        let start = match acting(before).last() {
            Some(Statement::Store { pointer, value }) if self.local(*pointer) == Some(counter) => {
                self.constant(*value)?
            }
            // Otherwise the loop's own store must be the only one, so that the counter still has its first value.
            _ if self.count_writes(&self.function.body, counter) == 1 => {
                self.function.local_variables[counter]
                    .init
                    .map_or(Some(0.0), |init| self.constant(init))?
            }
            _ => return None,
        };
        let step = self.constant(*step)?;
        // Small values rule out an integer that wraps and a float too large to grow.
        let tame = step >= 1e-3 && [start, end, step].iter().all(|value| value.abs() <= 4096.0);
        match op {
            BinaryOperator::Less if tame => Some(((end - start) / step).ceil() as u64),
            BinaryOperator::LessEqual if tame => Some(((end - start) / step) as u64 + 1),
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

    fn writes(&self, block: &naga::Block, local: Handle<naga::LocalVariable>) -> bool {
        self.count_writes(block, local) > 0
    }

    /// Stores to a variable, and calls that are handed a pointer to it.
    fn count_writes(&self, block: &naga::Block, local: Handle<naga::LocalVariable>) -> usize {
        let writes = |statement: &'_ Statement| match statement {
            Statement::Store { pointer, .. } => usize::from(self.local(*pointer) == Some(local)),
            Statement::Call { arguments, .. } => arguments
                .iter()
                .filter(|argument| self.local(**argument) == Some(local))
                .count(),
            Statement::Block(inner) => self.count_writes(inner, local),
            Statement::If {
                accept: a,
                reject: b,
                ..
            }
            | Statement::Loop {
                body: a,
                continuing: b,
                ..
            } => self.count_writes(a, local) + self.count_writes(b, local),
            Statement::Switch { cases, .. } => cases
                .iter()
                .map(|case| self.count_writes(&case.body, local))
                .sum(),
            _ => 0,
        };
        block.iter().map(writes).sum()
    }
}

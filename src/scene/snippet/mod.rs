//! The WGSL of a custom force: its wrapper, and the checks that make a stranger's scene safe to
//! run.
//!
//! A snippet is checked in a module of its own, beside the noise helpers alone,
//! so it can name nothing else.

mod cost;

use std::sync::Arc;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::entry::Entry;
use super::param::{MAX_MAGNITUDE, Param};
use super::value::Value;
use crate::wgsl;

pub const EMPTY: &str = "return vec3f(0.0);";
pub const MAX_PARAMS: usize = 16;
const MAX_CODE_BYTES: usize = 16 << 10;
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
    let magnitude = 2.0 * value.vector().abs().max_element();
    let exponent = magnitude.log10().ceil().max(0.0);
    let high = 10f64.powf(exponent).min(MAX_MAGNITUDE);
    match value {
        Value::Number(number) if *number > 0.0 => [0.0, high],
        _ => [-high, high],
    }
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
    let mut signature = String::from("position: vec3f, velocity: vec3f, age: f32, time: f32");
    for entry in params {
        let ty = match entry.value {
            Value::Number(_) => "f32",
            _ => "vec3f",
        };
        signature += &format!(", {}: {ty}", entry.param.name);
    }
    format!("fn {name}({signature}) -> vec3f {{\n{code}\n}}\n")
}

pub fn check(code: &str, params: &[Entry]) -> Result<(), Error> {
    find_problem(code, params).map_err(|problem| problem.locate(code))
}

fn find_problem(code: &str, params: &[Entry]) -> Result<(), Problem> {
    if code.len() > MAX_CODE_BYTES {
        return Err(Problem::at(
            0,
            "the code is over 16 KiB, which is the limit",
        ));
    }
    check_braces(code)?;
    match wgsl::with_deep_stack(|| check_module(code, params)) {
        Ok(checked) => checked,
        Err(error) => Err(Problem::at(0, error.to_string())),
    }
}

struct Problem {
    /// In bytes, from the start of the user's code.
    offset: usize,
    message: String,
}

impl Problem {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            message: message.into(),
        }
    }

    fn locate(self, code: &str) -> Error {
        let before = &code[..code.floor_char_boundary(self.offset)];
        let on_line = before.rsplit('\n').next().unwrap_or_default();
        Error {
            line: 1 + before.matches('\n').count(),
            column: 1 + on_line.chars().count(),
            message: self.message,
        }
    }
}

/// WGSL's line breaks, any of which ends a `//` comment.
fn is_line_break(letter: char) -> bool {
    matches!(letter, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Keeps the code inside its function, and apart from the text that is joined to it.
fn check_braces(code: &str) -> Result<(), Problem> {
    let mut open_braces = Vec::new();
    let mut comment_depth = 0;
    let mut in_line_comment = false;
    // The second character of `/*` or `*/` must not start another mark.
    let mut skip_next = false;
    for (at, letter) in code.char_indices() {
        let rest = &code[at..];
        if rest.starts_with("#include") {
            return Err(Problem::at(at, "a snippet cannot include files"));
        }
        if skip_next {
            skip_next = false;
        } else if in_line_comment {
            in_line_comment = !is_line_break(letter);
        } else if rest.starts_with("/*") {
            comment_depth += 1;
            skip_next = true;
        } else if comment_depth > 0 {
            if rest.starts_with("*/") {
                comment_depth -= 1;
                skip_next = true;
            }
        } else if rest.starts_with("//") {
            in_line_comment = true;
        } else if letter == '{' {
            open_braces.push(at);
        } else if letter == '}' && open_braces.pop().is_none() {
            let message = "this `}` closes nothing: write the body of one function";
            return Err(Problem::at(at, message));
        }
    }
    if comment_depth > 0 {
        return Err(Problem::at(code.len(), "a `/*` comment is never closed"));
    }
    match open_braces.pop() {
        Some(at) => Err(Problem::at(at, "this `{` is never closed")),
        None => Ok(()),
    }
}

/// The function with an entry point that calls it,
/// so that naga refuses what a compute shader may not do.
fn module_source(function: &str, params: &[Entry]) -> String {
    let mut arguments = String::from("vec3f(), vec3f(), 0.0, 0.0");
    for entry in params {
        arguments += match entry.value {
            Value::Number(_) => ", 0.0",
            _ => ", vec3f()",
        };
    }
    // The function stays out of `expand`, which rewrites line ends and would shift every offset.
    let rest = wgsl::expand(&format!(
        "#include lib/noise\n\
         @compute @workgroup_size(1) fn check() {{ _ = custom_force({arguments}); }}"
    ));
    format!("{function}{rest}")
}

fn validation_message(error: &naga::valid::ValidationError) -> String {
    let mut cause: &dyn std::error::Error = error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    let message = cause.to_string();
    if message.contains("`return` expression") {
        "every path must end in `return` with a vec3f".into()
    } else {
        message
    }
}

fn check_module(code: &str, params: &[Entry]) -> Result<(), Problem> {
    let function = function("custom_force", code, params);
    let code_start = function.find('\n').map_or(0, |end| end + 1);
    let offset_of = |span: naga::Span| match span.to_range() {
        Some(range) => range.start.saturating_sub(code_start).min(code.len()),
        None => 0,
    };
    let source = module_source(&function, params);
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| {
        let offset = error.labels().next().map_or(0, |(span, _)| offset_of(span));
        Problem::at(offset, error.message())
    })?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    if let Err(error) = validator.validate(&module) {
        let offset = error.spans().last().map_or(0, |(span, _)| offset_of(*span));
        return Err(Problem::at(offset, validation_message(error.as_inner())));
    }
    cost::check(&module).map_err(|error| Problem::at(offset_of(error.span), error.message))
}

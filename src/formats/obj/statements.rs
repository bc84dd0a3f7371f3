//! The lines of OBJ and MTL files.

use std::io::BufRead;

use crate::formats::{Input, Problem};

/// Calls `take` with each statement's keyword and the rest of it.
/// A backslash at the end of a line joins the next line to it.
pub fn for_each_statement(
    mut input: Input<impl BufRead>,
    mut take: impl FnMut(&str, &str) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let mut bytes = Vec::new();
    let mut statement = String::new();
    loop {
        let has_more = input.read_line(&mut bytes)?;
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim();
        // A comment may end in a Windows folder's name, and so never continues.
        let is_comment = line.starts_with('#') || line.contains(" #");
        if !is_comment && let Some(start) = line.strip_suffix('\\') {
            statement += start;
            statement.push(' ');
            continue;
        }
        statement += line;
        let (keyword, arguments) = statement
            .split_once(char::is_whitespace)
            .unwrap_or((&statement, ""));
        take(keyword, arguments.trim()).map_err(|problem| input.at_line(problem))?;
        statement.clear();
        if !has_more {
            return Ok(());
        }
    }
}

//! A table's records, each of which is a line unless a quoted cell has line breaks in it.

use std::io::BufRead;

use super::fields::{QuoteState, comment};
use crate::formats::{Input, Problem};

/// Far more than any real cell has, so that a stray quote is found soon.
const MAX_LINES_IN_CELL: u64 = 1000;

/// The table's own separator may not be known yet, so any but the space starts a cell.
fn advance(state: QuoteState, byte: u8) -> QuoteState {
    let is_separator = matches!(byte, b',' | b';' | b'\t' | b'|' | b'\r' | b'\n');
    state.after(byte, is_separator)
}

/// Reads a record over `record`, and returns the number of its first line. `None` at the end of the file.
pub fn read_record(
    input: &mut Input<impl BufRead>,
    record: &mut Vec<u8>,
) -> Result<Option<u64>, Problem> {
    if !input.read_line(record)? {
        return Ok(None);
    }
    let first_line = input.line;
    if !record.contains(&b'"') || comment(&String::from_utf8_lossy(record)).is_some() {
        return Ok(Some(first_line));
    }
    let unclosed = || format!("line {first_line}: a cell starts with a quote that is never closed");
    let mut state = record.iter().copied().fold(QuoteState::CellStart, advance);
    let mut line = Vec::new();
    while state == QuoteState::Quoted {
        if input.line - first_line >= MAX_LINES_IN_CELL || !input.read_line(&mut line)? {
            return Err(unclosed());
        }
        for byte in &line {
            let next = advance(state, *byte);
            // That quote opens another row's cell, and the rows between would be lost.
            if state == QuoteState::MaybeClosed && next == QuoteState::Unquoted {
                return Err(unclosed());
            }
            state = next;
        }
        record.extend(&line);
    }
    Ok(Some(first_line))
}

//! What stands above a table's first row: titles, comments, a header and a count.

use super::counts::{CountedBlock, count_in};
use super::fields::{comment, is_number, split};
use super::layout::Layout;
use super::{Dialect, Excerpt, Table};
use crate::formats::format::is_binary;
use crate::formats::text::quote;
use crate::formats::{POINT_FORMATS, Problem};

const MAX_TITLE_LINES: usize = 200;

struct Header {
    layout: Layout,
    commented: bool,
    line: u64,
}

pub struct Preamble {
    dialect: Dialect,
    /// The last header so far. A later one wins, since a title may speak of x and y too.
    header: Option<Header>,
    titles: Vec<Excerpt>,
    count: Option<CountedBlock>,
    /// Comments under the header that fit it as rows.
    commented_rows: u64,
}

impl Preamble {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            header: None,
            titles: Vec::new(),
            count: None,
            commented_rows: 0,
        }
    }

    /// Takes the next line. If that is the first row, returns the empty table that it belongs in.
    pub(super) fn add_line(&mut self, text: &str, line: u64) -> Result<Option<Table>, Problem> {
        if let Some(claimed) = count_in(text) {
            self.count = Some(CountedBlock {
                claimed,
                line,
                rows: 0,
                is_certain: self.dialect != Dialect::Plain || self.header.is_some(),
            });
            return Ok(None);
        }
        let header = self.header.as_ref().map(|header| &header.layout);
        let comment = comment(text).filter(|comment| {
            !header.is_some_and(|layout| layout.is_row_with_marked_label(text, comment))
        });
        let commented = comment.is_some();
        if let Some(layout) = Layout::from_header(comment.map_or(text, without_caption)) {
            if !commented || self.header.as_ref().is_none_or(|header| header.commented) {
                self.header = Some(Header {
                    layout,
                    commented,
                    line,
                });
            }
            return Ok(None);
        }
        if let Some(comment) = comment {
            self.commented_rows += u64::from(header.is_some_and(|layout| layout.fits(comment)));
            return Ok(None);
        }
        let mut unfitting_header = None;
        let (layout, layout_line) = match (self.header.take(), Layout::from_numbers(text)) {
            (Some(header), None) => (header.layout, header.line),
            (Some(header), Some(_)) if !header.commented => (header.layout, header.line),
            // A commented header counts only if it fits the rows.
            (Some(mut header), Some(rows)) if header.layout.roles.len() == rows.roles.len() => {
                header.layout.separator = rows.separator;
                (header.layout, header.line)
            }
            (header, Some(rows)) => {
                unfitting_header = header.map(|header| header.line);
                (rows, line)
            }
            (None, None) => {
                self.titles.push(Excerpt {
                    text: text.into(),
                    line,
                });
                if self.titles.len() > MAX_TITLE_LINES {
                    self.check_end_without_rows()?;
                }
                return Ok(None);
            }
        };
        for title in &self.titles {
            check_title(&title.text, &layout)
                .map_err(|problem| format!("line {}: {problem}", title.line))?;
        }
        let mut table = Table::new(layout, self.dialect)
            .map_err(|problem| format!("line {layout_line}: {problem}"))?;
        table.block = self.count.take();
        table.commented_rows = self.commented_rows;
        table.unfitting_header = unfitting_header;
        Ok(Some(table))
    }

    /// Refuses a file that has text but no table.
    pub fn check_end_without_rows(&self) -> Result<(), Problem> {
        let Some(title) = self.titles.first().filter(|_| self.header.is_none()) else {
            return Ok(());
        };
        // Bytes that are not text are not worth showing.
        let shown = if title.text.contains(char::REPLACEMENT_CHARACTER) || is_binary(&title.text) {
            "it".into()
        } else {
            quote(&title.text)
        };
        Err(format!(
            "line {}: {shown} is neither a header with x and y nor a row of three numbers, \
             so the file is a table that needs a header, or in a format that Motefield does not read; \
             points come as {POINT_FORMATS}",
            title.line
        ))
    }
}

/// A comment without a first word such as `Columns:`.
fn without_caption(comment: &str) -> &str {
    match comment.trim_start().split_once(": ") {
        Some((caption, rest)) if caption.chars().all(char::is_alphabetic) => rest,
        _ => comment,
    }
}

/// Refuses a line above the table that is a damaged row or an unknown header, and not a title.
fn check_title(line: &str, layout: &Layout) -> Result<(), Problem> {
    let fields: Vec<_> = split(line, layout.separator)
        .filter(|field| !field.is_empty())
        .collect();
    let numbers = fields.iter().filter(|field| is_number(field)).count();
    if numbers >= 2 && 2 * numbers >= fields.len() {
        return Err(format!(
            "{} looks like a row, but does not fit the rows below it",
            quote(line)
        ));
    }
    // Between spaces, only short words pass for the names of columns.
    const MAX_NAME_BYTES: usize = 4;
    let could_be_names =
        layout.separator != ' ' || fields.iter().all(|field| field.len() <= MAX_NAME_BYTES);
    if !layout.has_header() && fields.len() == layout.roles.len() && could_be_names {
        return Err(format!(
            "the header {} names no x and y; name the columns x, y, z, and if need be vx, vy, vz and mass",
            quote(line)
        ));
    }
    Ok(())
}

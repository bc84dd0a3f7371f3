//! One line of a table: its fields, and the numbers in them as any locale writes them.

/// In order of trust. The last stands for any run of white space.
pub const SEPARATORS: [char; 5] = ['\t', ';', ',', '|', ' '];
/// What DOS programs leave at the end of a file.
const END_OF_FILE_MARK: char = '\u{1a}';

/// A quote counts only at the start of a cell (RFC 4180). Elsewhere it is a letter, as in `2" pipe`.
#[derive(Clone, Copy, PartialEq)]
pub enum QuoteState {
    CellStart,
    Unquoted,
    Quoted,
    /// After a quote that either ends the cell or is the first of a doubled one.
    MaybeClosed,
}

impl QuoteState {
    pub fn after(self, byte: u8, is_separator: bool) -> Self {
        match (self, byte) {
            (Self::Quoted, b'"') => Self::MaybeClosed,
            (Self::Quoted, _) | (Self::CellStart | Self::MaybeClosed, b'"') => Self::Quoted,
            (Self::CellStart, b' ') => Self::CellStart,
            _ if is_separator => Self::CellStart,
            _ => Self::Unquoted,
        }
    }
}

/// Splits a line, and takes the quotes and spaces off its fields.
pub fn split(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let has_quotes = line.contains('"');
    let mut state = QuoteState::CellStart;
    let ends_field = move |byte: &u8| {
        let is_separator =
            *byte == separator as u8 || (separator == ' ' && byte.is_ascii_whitespace());
        if has_quotes {
            state = state.after(*byte, is_separator);
        }
        is_separator && state != QuoteState::Quoted
    };
    // Splitting bytes, and trimming only where there is something to trim,
    // is several times as fast.
    let mut start = 0;
    let field = move |bytes: &[u8]| {
        let field = &line[start..start + bytes.len()];
        start += bytes.len() + 1;
        if let [b'-' | b'0'..=b'9', .., b'0'..=b'9'] = bytes {
            return Some(field);
        }
        let field = field.trim();
        // Between spaces, only quotes can make an empty field.
        let is_gap = separator == ' ' && field.is_empty();
        (!is_gap).then(|| field.trim_matches(['"', '\'']).trim())
    };
    line.as_bytes().split(ends_field).filter_map(field)
}

/// A comment's text, if the line is one.
pub fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '"']);
    let text = ["#", "//", "%"]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))?;
    if SEPARATORS
        .iter()
        .any(|separator| is_row_with_error(text, *separator))
    {
        return None;
    }
    Some(text)
}

/// A spreadsheet's error in a row's first cell, such as `#N/A` or `#WERT!`, is no comment.
/// `text` follows the `#`.
fn is_row_with_error(text: &str, separator: char) -> bool {
    let mut fields = split(text, separator);
    let Some(cell) = fields.next() else {
        return false;
    };
    let is_error = cell.starts_with("N/A")
        || cell.starts_with('#')
        || cell.ends_with(['!', '?'])
        || cell == "NV";
    is_error && !cell.contains(' ') && fields.filter(|field| is_number(field)).count() >= 2
}

pub fn is_blank(line: &str) -> bool {
    line.chars().all(|letter| {
        letter.is_whitespace()
            || SEPARATORS.contains(&letter)
            || matches!(letter, '"' | END_OF_FILE_MARK)
    })
}

pub struct Number {
    pub value: f64,
    pub decimal_mark: Option<char>,
}

pub fn is_number(field: &str) -> bool {
    parse_number(field).is_some()
}

pub fn parse_number(field: &str) -> Option<Number> {
    if let Ok(value) = field.parse() {
        let has_point = field.bytes().any(|byte| byte == b'.');
        return Some(Number {
            value,
            decimal_mark: has_point.then_some('.'),
        });
    }
    // A spreadsheet's minus, and Fortran's exponent.
    let field = field.replace('−', "-").replace(['d', 'D'], "e");
    let mark = field
        .chars()
        .rev()
        .find(|letter| matches!(letter, '.' | ','));
    let (whole, fraction) = mark
        .and_then(|mark| field.rsplit_once(mark))
        .unwrap_or((&field, ""));
    // Thousands may be grouped, in threes, by the other mark or by a space or an apostrophe.
    let mut groups = whole.split(|letter| {
        matches!(letter, '.' | ',' | '\u{a0}' | '\u{202f}' | '\'' | '’') && Some(letter) != mark
    });
    let mut digits = groups.next()?.to_owned();
    for group in groups {
        if group.len() != 3 {
            return None;
        }
        digits += group;
    }
    if mark.is_some() {
        digits.push('.');
        digits += fraction;
    }
    Some(Number {
        value: digits.parse().ok()?,
        decimal_mark: mark,
    })
}

/// Whether the last comma in a number could not be a thousands mark.
pub fn is_surely_decimal_comma(field: &str) -> bool {
    let decimals = field.rsplit(',').next().unwrap_or_default();
    field.contains('.') || field.trim_start_matches('-').starts_with('0') || decimals.len() != 3
}

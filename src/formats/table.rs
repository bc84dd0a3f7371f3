//! CSV, TSV and XYZ: tables of numbers, as people really save them. No row is dropped or misread in silence.

use std::borrow::Cow;
use std::io::BufRead;

use super::points::{Builder, PLAIN_ROW, Role};
use super::text::{self, quote};
use super::{Input, Points, Problem};

/// In order of trust. The last stands for any run of white space.
const SEPARATORS: [char; 5] = ['\t', ';', ',', '|', ' '];

/// Splits a line, and takes the quotes and spaces off its fields.
fn split(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let mut start = 0;
    let ends_field = move |byte: &u8| {
        quoted ^= *byte == b'"';
        !quoted && (*byte == separator as u8 || (separator == ' ' && byte.is_ascii_whitespace()))
    };
    // Splitting bytes, and trimming only where there is something to trim, is several times as fast.
    let field = move |bytes: &[u8]| {
        let field = &line[start..start + bytes.len()];
        start += bytes.len() + 1;
        match bytes {
            [b'-' | b'0'..=b'9', .., b'0'..=b'9'] => field,
            _ => field.trim().trim_matches(['"', '\'']).trim(),
        }
    };
    line.as_bytes()
        .split(ends_field)
        .map(field)
        .filter(move |field| separator != ' ' || !field.is_empty())
}

/// A comment's text, if the line is one.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '"']);
    let text = ["#", "//", "%"]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))?;
    // A spreadsheet's error in a row's first cell, such as `#N/A` or `#WERT!`, is no comment.
    let is_row = |separator: &char| {
        let mut fields = split(text, *separator);
        let is_error = |cell: &str| {
            cell.starts_with("N/A")
                || cell.starts_with('#')
                || cell.ends_with(['!', '?'])
                || cell == "NV"
        };
        fields
            .next()
            .is_some_and(|cell| is_error(cell) && !cell.contains(' '))
            && fields.filter(|field| number(field).is_some()).count() >= 2
    };
    (!SEPARATORS.iter().any(is_row)).then_some(text)
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|letter| {
        letter.is_whitespace() || SEPARATORS.contains(&letter) || matches!(letter, '"' | '\u{1a}')
    })
}

/// A number, and the decimal mark that it showed.
fn number(field: &str) -> Option<(f64, Option<char>)> {
    if let Ok(number) = field.parse() {
        return Some((
            number,
            field.bytes().any(|byte| byte == b'.').then_some('.'),
        ));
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
    let first = groups.next()?.to_owned();
    let whole = groups.try_fold(first, |digits, group| {
        (group.len() == 3).then(|| digits + group)
    })?;
    Some((
        if mark.is_some() {
            format!("{whole}.{fraction}")
        } else {
            whole
        }
        .parse()
        .ok()?,
        mark,
    ))
}

struct Layout {
    separator: char,
    roles: Vec<Option<Role>>,
    has_header: bool,
}

impl Layout {
    fn from_header(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            // Split at spaces, a unit in brackets would pass for a column.
            let names = split(line, separator)
                .filter(|name| separator != ' ' || !name.starts_with(['(', '[']));
            let roles: Vec<_> = names.map(Role::named).collect();
            (roles.contains(&Some(Role(0))) && roles.contains(&Some(Role(1)))).then_some(Self {
                separator,
                roles,
                has_header: true,
            })
        })
    }

    fn from_numbers(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let fields: Vec<_> = split(line.trim_end_matches(separator), separator).collect();
            let roles = (0..fields.len())
                .map(|index| (index < 3).then_some(Role(index)))
                .collect();
            (fields.len() >= 3 && fields.iter().all(|field| number(field).is_some())).then_some(
                Self {
                    separator,
                    roles,
                    has_header: false,
                },
            )
        })
    }
}

struct Table {
    layout: Layout,
    builder: Builder,
    /// The first number that showed each decimal mark, point and comma, with its line.
    marks: [Option<(String, u64)>; 2],
    /// Whether some decimal comma could not have been a thousands mark.
    sure_of_commas: bool,
}

impl Table {
    fn new(layout: Layout) -> Result<Self, Problem> {
        Ok(Self {
            builder: Builder::for_roles(&layout.roles, 0)?,
            layout,
            marks: [None, None],
            sure_of_commas: false,
        })
    }

    fn row(&mut self, line: &str, line_number: u64) -> Result<(), Problem> {
        let (mut row, mut fields) = (PLAIN_ROW, 0);
        for (index, field) in split(line, self.layout.separator).enumerate() {
            fields = index + 1;
            let role = match self.layout.roles.get(index) {
                Some(Some(Role(role))) => *role,
                None if !field.is_empty() => {
                    let hint = if self.layout.separator == ',' {
                        "; if they are decimal commas, separate the columns with semicolons"
                    } else {
                        ""
                    };
                    return Err(format!(
                        "it has more than the {} columns of the rows above{hint}",
                        self.layout.roles.len()
                    ));
                }
                _ => continue,
            };
            let name = Role::NAMES[role];
            let Some((value, mark)) = number(field) else {
                return Err(if field.is_empty() {
                    format!("`{name}` is empty")
                } else {
                    format!("`{name}` is {}, which is not a number", quote(field))
                });
            };
            row[role] = value;
            if let Some(mark) = mark {
                self.marks[usize::from(mark == ',')]
                    .get_or_insert_with(|| (field.into(), line_number));
                self.sure_of_commas |= mark == ','
                    && (field.contains('.')
                        || field.trim_start_matches('-').starts_with('0')
                        || field
                            .rsplit(',')
                            .next()
                            .is_some_and(|decimals| decimals.len() != 3));
            }
        }
        let needed = if self.layout.has_header {
            self.layout
                .roles
                .iter()
                .rposition(Option::is_some)
                .map_or(0, |last| last + 1)
        } else {
            self.layout.roles.len()
        };
        if fields < needed {
            return Err(format!(
                "it has {fields} of the {} columns; the file may be cut off",
                self.layout.roles.len()
            ));
        }
        self.builder.push(&row)
    }

    fn finish(self) -> Result<Points, Problem> {
        match &self.marks {
            [Some((point, at)), Some((comma, other))] => {
                return Err(format!(
                    "line {at} has {} and line {other} has {}, so the decimal mark is unclear; save it without thousands marks",
                    quote(point),
                    quote(comma)
                ));
            }
            [None, Some((comma, at))] if !self.sure_of_commas && self.layout.separator != ';' => {
                return Err(format!(
                    "line {at}: the comma in {} may mark decimals or thousands; use a decimal point",
                    quote(comma)
                ));
            }
            _ => {}
        }
        let extra = !self.layout.has_header && self.layout.roles.len() > 3;
        let (count, first_column) = (self.builder.len(), |index| self.builder.position(index).x);
        if extra
            && count > 1
            && [0.0, 1.0].contains(&first_column(0))
            && (1..count).all(|index| first_column(index) == first_column(index - 1) + 1.0)
        {
            return Err("there is no header, and the first column counts the rows, so it may be an id or x; add a header such as `id,x,y,z`".into());
        }
        let note = match () {
            _ if extra => Some(
                "it has no header, so the first three columns are x, y and z and the rest are ignored",
            ),
            _ if !self.layout.roles.contains(&Some(Role(2))) => {
                Some("it has no `z` column, so z is 0")
            }
            _ => None,
        };
        Ok(Points {
            note: note.map(String::from),
            ..self.builder.finish()
        })
    }
}

/// Refuses a line above the table that is a damaged row or an unknown header, and not a title.
fn check_title(line: &str, layout: &Layout) -> Result<(), Problem> {
    let fields: Vec<_> = split(line, layout.separator)
        .filter(|field| !field.is_empty())
        .collect();
    let numbers = fields
        .iter()
        .filter(|field| number(field).is_some())
        .count();
    if numbers >= 2 && 2 * numbers >= fields.len() {
        return Err(format!(
            "{} looks like a row, but does not fit the rows below it",
            quote(line)
        ));
    } else if !layout.has_header
        && fields.len() == layout.roles.len()
        && (layout.separator != ' ' || fields.iter().all(|field| field.len() <= 4))
    {
        return Err(format!(
            "the header {} names no x and y; name the columns x, y, z, and if need be vx, vy, vz and mass",
            quote(line)
        ));
    }
    Ok(())
}

pub(super) fn read(mut input: Input<impl BufRead>) -> Result<Points, Problem> {
    if !text::needs_decoding(input.peek()?) {
        return read_lines(input);
    }
    let mut bytes = Vec::new();
    input
        .reader
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    let text = text::decode(&bytes);
    read_lines(Input::new(text.as_bytes(), text.len() as u64))
}

fn read_lines(mut input: Input<impl BufRead>) -> Result<Points, Problem> {
    const MOST_TITLE_LINES: usize = 200;
    let (mut bytes, mut titles) = (Vec::new(), Vec::new());
    // The last header so far. A later one wins, since a title may speak of x and y too.
    let mut header: Option<(Layout, bool, u64)> = None;
    let mut table: Option<Table> = None;
    while input.read_line(&mut bytes)? {
        let line = std::str::from_utf8(&bytes)
            .map_or_else(|_| String::from_utf8_lossy(&bytes), Cow::Borrowed);
        let line = line
            .trim_start_matches('\u{feff}')
            .trim_end_matches(['\r', '\n']);
        if is_blank(line) {
            continue;
        }
        if table.is_none() {
            if let Some(layout) = Layout::from_header(comment(line).unwrap_or(line)) {
                if comment(line).is_none()
                    || header.as_ref().is_none_or(|(_, commented, _)| *commented)
                {
                    header = Some((layout, comment(line).is_some(), input.line));
                }
                continue;
            }
            let numbers = Layout::from_numbers(line);
            let (layout, at) = match (header.take(), numbers) {
                (kept, _) if comment(line).is_some() => {
                    header = kept;
                    continue;
                }
                // A commented header counts only if it fits the rows.
                (Some((layout, true, at)), Some(rows))
                    if layout.roles.len() == rows.roles.len() =>
                {
                    (
                        Layout {
                            separator: rows.separator,
                            ..layout
                        },
                        at,
                    )
                }
                (Some((layout, commented, at)), rows) if !commented || rows.is_none() => {
                    (layout, at)
                }
                (_, Some(rows)) => (rows, input.line),
                _ if titles.len() < MOST_TITLE_LINES => {
                    titles.push((line.to_owned(), input.line));
                    continue;
                }
                _ => break,
            };
            for (title, at) in &titles {
                check_title(title, &layout).map_err(|problem| format!("line {at}: {problem}"))?;
            }
            table = Some(Table::new(layout).map_err(|problem| format!("line {at}: {problem}"))?);
        }
        let table = table.as_mut().expect("it was just made");
        if comment(line).is_none() {
            table
                .row(line, input.line)
                .map_err(|problem| input.at_line(problem))?;
        }
    }
    match (table, titles.first()) {
        (Some(table), _) => table.finish(),
        (None, Some((line, at))) if header.is_none() => Err(format!(
            "line {at}: {} is neither a header with x and y nor a row of three numbers; points come as CSV, TSV, XYZ, PLY, VTK, OBJ, PNG or JPEG",
            quote(line)
        )),
        _ => Ok(Points::default()),
    }
}

//! CSV, TSV and XYZ: tables of numbers, as people really save them.
//! No row is dropped or misread in silence.

mod fields;

use std::borrow::Cow;
use std::io::BufRead;

use fields::{
    SEPARATORS, comment, is_blank, is_number, is_surely_decimal_comma, parse_number, split,
};

use super::points::Builder;
use super::role::{DEFAULT_ROW, Role};
use super::text::{self, BYTE_ORDER_MARK, quote};
use super::{Input, Points, Problem};

const MAX_TITLE_LINES: usize = 200;
const X: Option<Role> = Some(Role(0));
const Y: Option<Role> = Some(Role(1));
const Z: Option<Role> = Some(Role(2));

struct Layout {
    separator: char,
    roles: Vec<Option<Role>>,
    has_header: bool,
}

impl Layout {
    fn from_header(line: &str) -> Option<Self> {
        for separator in SEPARATORS {
            // Split at spaces, a unit in brackets would pass for a column.
            let names = split(line, separator)
                .filter(|name| separator != ' ' || !name.starts_with(['(', '[']));
            let roles: Vec<_> = names.map(Role::named).collect();
            if roles.contains(&X) && roles.contains(&Y) {
                return Some(Self {
                    separator,
                    roles,
                    has_header: true,
                });
            }
        }
        None
    }

    fn from_numbers(line: &str) -> Option<Self> {
        for separator in SEPARATORS {
            let fields: Vec<_> = split(line.trim_end_matches(separator), separator).collect();
            if fields.len() >= 3 && fields.iter().all(|field| is_number(field)) {
                let mut roles = vec![X, Y, Z];
                roles.resize(fields.len(), None);
                return Some(Self {
                    separator,
                    roles,
                    has_header: false,
                });
            }
        }
        None
    }

    /// Under a header, a row may end after the last column that is used.
    fn required_columns(&self) -> usize {
        if !self.has_header {
            return self.roles.len();
        }
        let last_used = self.roles.iter().rposition(Option::is_some);
        last_used.map_or(0, |last| last + 1)
    }
}

/// A piece of the file, kept for a message.
struct Excerpt {
    text: String,
    line: u64,
}

struct Table {
    layout: Layout,
    builder: Builder,
    /// The first number that showed each decimal mark.
    first_point: Option<Excerpt>,
    first_comma: Option<Excerpt>,
    /// Whether some decimal comma could not have been a thousands mark.
    sure_of_commas: bool,
}

impl Table {
    fn new(layout: Layout) -> Result<Self, Problem> {
        Ok(Self {
            builder: Builder::for_roles(&layout.roles, 0)?,
            layout,
            first_point: None,
            first_comma: None,
            sure_of_commas: false,
        })
    }

    fn row(&mut self, line: &str, line_number: u64) -> Result<(), Problem> {
        let mut row = DEFAULT_ROW;
        let mut fields = 0;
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
            let Some(number) = parse_number(field) else {
                return Err(if field.is_empty() {
                    format!("`{name}` is empty")
                } else {
                    format!("`{name}` is {}, which is not a number", quote(field))
                });
            };
            row[role] = number.value;
            let excerpt = || Excerpt {
                text: field.into(),
                line: line_number,
            };
            match number.decimal_mark {
                Some(',') => {
                    self.first_comma.get_or_insert_with(excerpt);
                    self.sure_of_commas |= is_surely_decimal_comma(field);
                }
                Some(_) => {
                    self.first_point.get_or_insert_with(excerpt);
                }
                None => {}
            }
        }
        if fields < self.layout.required_columns() {
            return Err(format!(
                "it has {fields} of the {} columns; the file may be cut off",
                self.layout.roles.len()
            ));
        }
        self.builder.push(&row)
    }

    fn check_decimal_marks(&self) -> Result<(), Problem> {
        let Some(comma) = &self.first_comma else {
            return Ok(());
        };
        if let Some(point) = &self.first_point {
            return Err(format!(
                "line {} has {} and line {} has {}, so the decimal mark is unclear; \
                 save it without thousands marks",
                point.line,
                quote(&point.text),
                comma.line,
                quote(&comma.text)
            ));
        }
        if !self.sure_of_commas && self.layout.separator != ';' {
            return Err(format!(
                "line {}: the comma in {} may mark decimals or thousands; use a decimal point",
                comma.line,
                quote(&comma.text)
            ));
        }
        Ok(())
    }

    fn first_column_counts_rows(&self) -> bool {
        let count = self.builder.len();
        let x = |index| self.builder.position(index).x;
        count > 1
            && [0.0, 1.0].contains(&x(0))
            && (1..count).all(|index| x(index) == x(index - 1) + 1.0)
    }

    fn finish(self) -> Result<Points, Problem> {
        self.check_decimal_marks()?;
        let has_extra_columns = !self.layout.has_header && self.layout.roles.len() > 3;
        if has_extra_columns && self.first_column_counts_rows() {
            return Err("there is no header, and the first column counts the rows, so it may be an id or x; \
                 add a header such as `id,x,y,z`".into());
        }
        let note = if has_extra_columns {
            Some(
                "it has no header, so the first three columns are x, y and z and the rest are ignored",
            )
        } else if !self.layout.roles.contains(&Z) {
            Some("it has no `z` column, so z is 0")
        } else {
            None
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
    if !layout.has_header && fields.len() == layout.roles.len() && could_be_names {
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

struct Header {
    layout: Layout,
    commented: bool,
    line: u64,
}

/// What stands above the first row.
#[derive(Default)]
struct Preamble {
    /// The last header so far. A later one wins, since a title may speak of x and y too.
    header: Option<Header>,
    titles: Vec<Excerpt>,
}

impl Preamble {
    /// Takes the next line. If that is the first row, returns the empty table that it belongs in.
    fn add_line(&mut self, text: &str, line: u64) -> Result<Option<Table>, Problem> {
        let comment = comment(text);
        let commented = comment.is_some();
        if let Some(layout) = Layout::from_header(comment.unwrap_or(text)) {
            if !commented || self.header.as_ref().is_none_or(|header| header.commented) {
                self.header = Some(Header {
                    layout,
                    commented,
                    line,
                });
            }
            return Ok(None);
        }
        if commented {
            return Ok(None);
        }
        let (layout, layout_line) = match (self.header.take(), Layout::from_numbers(text)) {
            (Some(header), None) => (header.layout, header.line),
            (Some(header), Some(_)) if !header.commented => (header.layout, header.line),
            // A commented header counts only if it fits the rows.
            (Some(mut header), Some(rows)) if header.layout.roles.len() == rows.roles.len() => {
                header.layout.separator = rows.separator;
                (header.layout, header.line)
            }
            (_, Some(rows)) => (rows, line),
            (None, None) => {
                self.titles.push(Excerpt {
                    text: text.into(),
                    line,
                });
                return Ok(None);
            }
        };
        for title in &self.titles {
            check_title(&title.text, &layout)
                .map_err(|problem| format!("line {}: {problem}", title.line))?;
        }
        let table =
            Table::new(layout).map_err(|problem| format!("line {layout_line}: {problem}"))?;
        Ok(Some(table))
    }
}

fn read_lines(mut input: Input<impl BufRead>) -> Result<Points, Problem> {
    let mut bytes = Vec::new();
    let mut preamble = Preamble::default();
    let mut table = None;
    while preamble.titles.len() <= MAX_TITLE_LINES && input.read_line(&mut bytes)? {
        let line = match std::str::from_utf8(&bytes) {
            Ok(line) => Cow::Borrowed(line),
            Err(_) => String::from_utf8_lossy(&bytes),
        };
        let line = line
            .trim_start_matches(BYTE_ORDER_MARK)
            .trim_end_matches(['\r', '\n']);
        if is_blank(line) {
            continue;
        }
        if table.is_none() {
            table = preamble.add_line(line, input.line)?;
        }
        if let Some(table) = &mut table
            && comment(line).is_none()
        {
            table
                .row(line, input.line)
                .map_err(|problem| input.at_line(problem))?;
        }
    }
    if let Some(table) = table {
        return table.finish();
    }
    if preamble.header.is_none()
        && let Some(title) = preamble.titles.first()
    {
        return Err(format!(
            "line {}: {} is neither a header with x and y nor a row of three numbers; \
             points come as CSV, TSV, XYZ, PLY, VTK, OBJ, PNG or JPEG",
            title.line,
            quote(&title.text)
        ));
    }
    Ok(Points::default())
}

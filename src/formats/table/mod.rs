//! CSV, TSV, XYZ, PTS and ASC: tables of numbers, as people really save them.
//! No row is dropped or misread in silence.

mod counts;
mod fields;
mod layout;
mod preamble;
mod records;
mod scan_colors;

use std::borrow::Cow;
use std::io::BufRead;

use counts::{CountedBlock, count_in};
use fields::{comment, is_blank, is_surely_decimal_comma, split};
pub(super) use fields::{is_number, parse_number};
use layout::Layout;
use preamble::Preamble;
use records::read_record;
use scan_colors::ScanColors;

use super::points::Builder;
use super::role::{DEFAULT_ROW, Role, convert_splat_color};
use super::text::{left_out_note, quote};
use super::{Input, Points, Problem};

/// What a file's extension says of the columns that have no header.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialect {
    Plain,
    /// A scanner's export, which may have a count above its rows and colours after z.
    Scan,
    /// Leica's form of that, in which an intensity comes before the colours.
    Pts,
}

/// A piece of the file, kept for a message.
struct Excerpt {
    text: String,
    line: u64,
}

struct Table {
    layout: Layout,
    builder: Builder,
    has_splat_colors: bool,
    /// The first number that showed each decimal mark.
    first_point: Option<Excerpt>,
    first_comma: Option<Excerpt>,
    /// Whether some decimal comma could not have been a thousands mark.
    sure_of_commas: bool,
    /// The last line that stated a count of rows.
    block: Option<CountedBlock>,
    scan_colors: Option<ScanColors>,
    /// Rows that start like a comment, and comments that would be rows without their mark.
    marked_rows: u64,
    commented_rows: u64,
    summary_rows: u64,
    /// The line under the header that gives the units.
    units: Option<Excerpt>,
    /// The line of a comment that names x and y, but has too many or too few names for the rows.
    unfitting_header: Option<u64>,
}

impl Table {
    fn new(layout: Layout, dialect: Dialect) -> Result<Self, Problem> {
        let may_have_colors =
            dialect != Dialect::Plain && !layout.has_header() && layout.roles.len() >= 6;
        let has_splat_colors = layout.has_splat_colors();
        let mut builder = Builder::for_roles(&layout.roles, &layout.names, 0)?;
        builder.colors_are_bytes = has_splat_colors;
        Ok(Self {
            builder,
            has_splat_colors,
            layout,
            first_point: None,
            first_comma: None,
            sure_of_commas: false,
            block: None,
            scan_colors: may_have_colors.then(|| ScanColors::new(dialect)),
            marked_rows: 0,
            commented_rows: 0,
            summary_rows: 0,
            units: None,
            unfitting_header: None,
        })
    }

    fn add_line(&mut self, line: &str, line_number: u64) -> Result<(), Problem> {
        if let Some(comment) = comment(line) {
            if !self.layout.is_row_with_marked_label(line, comment) {
                self.commented_rows += u64::from(self.layout.fits(comment));
                return Ok(());
            }
            self.marked_rows += 1;
        }
        if self.builder.len() == 0 && self.units.is_none() && self.layout.could_be_units(line) {
            self.units = Some(Excerpt {
                text: line.into(),
                line: line_number,
            });
            return Ok(());
        }
        if self.builder.len() > 0 && self.layout.is_summary_row(line) {
            self.summary_rows += 1;
            return Ok(());
        }
        if let Some(block) = &mut self.block {
            if let Some(claimed) = count_in(line)
                && (block.is_certain || block.is_complete())
            {
                block.finish()?;
                *block = CountedBlock {
                    claimed,
                    line: line_number,
                    rows: 0,
                    is_certain: true,
                };
                return Ok(());
            }
            block.rows += 1;
        }
        if let Some(colors) = &mut self.scan_colors {
            colors.add_row(split(line, self.layout.separator));
        }
        self.row(line, line_number)
            .map_err(|problem| format!("line {line_number}: {problem}"))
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
            let hint = if self.layout.could_shift_columns() {
                "if a name has spaces or a cell is empty, put it in quotes"
            } else {
                "the file may be cut off"
            };
            return Err(format!(
                "it has {fields} of the {} columns; {hint}",
                self.layout.roles.len()
            ));
        }
        if self.has_splat_colors {
            convert_splat_color(&mut row);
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

    /// Reads what it can of the columns after z, and returns a note of what became of them.
    fn finish_unnamed_columns(&mut self, dialect: Dialect) -> Result<String, Problem> {
        if dialect != Dialect::Pts && self.first_column_counts_rows() {
            return Err("there is no header, and the first column counts the rows, so it may be an id or x; \
                 add a header such as `id,x,y,z`".into());
        }
        let scan_colors = self.scan_colors.take();
        let colors = scan_colors.and_then(|colors| colors.apply(&mut self.builder));
        let mut note = String::from("it has no header, so the first three columns are x, y and z");
        if let Some(colors) = &colors {
            note += &format!(
                ", and columns {} to {} are the colour",
                colors.start + 1,
                colors.end
            );
        }
        let colors = colors.unwrap_or_default();
        let unused = (3..self.layout.roles.len()).filter(|column| !colors.contains(column));
        let numbers: Vec<_> = unused.map(|column| (column + 1).to_string()).collect();
        if let Some(left_out) = left_out_note("columns", &numbers) {
            note += &format!("; {left_out}");
        }
        Ok(note)
    }

    fn finish(mut self, dialect: Dialect) -> Result<Points, Problem> {
        self.check_decimal_marks()?;
        let mut notes = Vec::new();
        if let Some(block) = &self.block {
            notes.extend(block.finish()?);
        }
        if !self.layout.has_header() && self.layout.roles.len() > 3 {
            notes.push(self.finish_unnamed_columns(dialect)?);
        } else if !self.layout.has_header() && self.first_column_counts_rows() {
            notes.push(
                "it has no header, so the first column is x, although it counts the rows".into(),
            );
        }
        if let Some(line) = self.unfitting_header {
            notes.push(format!(
                "the comment in line {line} does not have one name for each column, so it is not used as a header"
            ));
        }
        if let Some(Excerpt { text, line }) = &self.units {
            notes.push(format!(
                "line {line}, {}, is taken for units, which are not converted",
                quote(text)
            ));
        }
        if !self.layout.has_z() {
            notes.push("it has no `z` column, so z is 0".into());
        }
        notes.extend(left_out_note("columns", &self.layout.left_out()));
        if self.marked_rows > 0 {
            let count = self.marked_rows;
            notes.push(format!(
                "lines that start like a comment but are read as rows: {count}"
            ));
        }
        if self.commented_rows > 0 {
            let count = self.commented_rows;
            notes.push(format!("rows that are commented out: {count}"));
        }
        if self.summary_rows > 0 {
            let count = self.summary_rows;
            notes.push(format!(
                "rows of totals or averages that are left out: {count}"
            ));
        }
        let mut points = self.builder.finish();
        points.add_notes(notes);
        Ok(points)
    }
}

pub(super) fn read(mut input: Input<impl BufRead>, dialect: Dialect) -> Result<Points, Problem> {
    let mut bytes = Vec::new();
    let mut preamble = Preamble::new(dialect);
    let mut table = None;
    while let Some(line_number) = read_record(&mut input, &mut bytes)? {
        // Checking first is several times as fast.
        let line = match std::str::from_utf8(&bytes) {
            Ok(line) => Cow::Borrowed(line),
            Err(_) => String::from_utf8_lossy(&bytes),
        };
        let line = line.trim_matches(['\r', '\n']);
        // A table that was copied from Markdown has a fence above and below it.
        if is_blank(line) || line.starts_with("```") {
            continue;
        }
        if table.is_none() {
            table = preamble.add_line(line, line_number)?;
            if let Some(block) = table.as_ref().and_then(|table| table.block.as_ref()) {
                block.check_fits(input.length)?;
            }
        }
        if let Some(table) = &mut table {
            table.add_line(line, line_number)?;
        }
    }
    match table {
        Some(table) => table.finish(dialect),
        None => preamble
            .check_end_without_rows()
            .map(|()| Points::default()),
    }
}

//! Reads the XYZ of chemistry: a count, a comment, and an element and a position for each atom.
//! In extended XYZ, the comment's `Properties` names the columns.

use std::io::BufRead;

use glam::Vec3;

use super::points::Builder;
use super::role::{DEFAULT_ROW, Role};
use super::scalar::{Numbers, count};
use super::table::{is_number, parse_number};
use super::text::{left_out_note, quote};
use super::{Input, Points, Problem};

const MAX_ATOMIC_NUMBER: u8 = 118;
const MAX_COLUMNS: u64 = 100_000;

struct Element {
    symbol: &'static str,
    number: u8,
    color: [u8; 3],
}

/// The usual CPK colours, with carbon a grey that still glows.
#[rustfmt::skip]
const ELEMENTS: [Element; 16] = [
    Element { symbol: "H", number: 1, color: [255, 255, 255] },
    Element { symbol: "C", number: 6, color: [144, 144, 144] },
    Element { symbol: "N", number: 7, color: [48, 80, 248] },
    Element { symbol: "O", number: 8, color: [255, 13, 13] },
    Element { symbol: "F", number: 9, color: [144, 224, 80] },
    Element { symbol: "Na", number: 11, color: [171, 92, 242] },
    Element { symbol: "Mg", number: 12, color: [138, 255, 0] },
    Element { symbol: "Si", number: 14, color: [240, 200, 160] },
    Element { symbol: "P", number: 15, color: [255, 128, 0] },
    Element { symbol: "S", number: 16, color: [255, 255, 48] },
    Element { symbol: "Cl", number: 17, color: [31, 240, 31] },
    Element { symbol: "Fe", number: 26, color: [224, 102, 51] },
    Element { symbol: "Cu", number: 29, color: [200, 128, 51] },
    Element { symbol: "Br", number: 35, color: [166, 41, 41] },
    Element { symbol: "I", number: 53, color: [148, 0, 148] },
    Element { symbol: "Au", number: 79, color: [255, 209, 35] },
];
const OTHER_ELEMENTS_COLOR: [u8; 3] = [255, 150, 200];

/// `label` is an atomic number, or a symbol that a serial number may follow.
fn color_of_element(label: &str) -> Vec3 {
    let symbol = label.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let number = label.parse().ok();
    let element = ELEMENTS.iter().find(|element| {
        Some(element.number) == number || element.symbol.eq_ignore_ascii_case(symbol)
    });
    let color = element.map_or(OTHER_ELEMENTS_COLOR, |element| element.color);
    Vec3::from(color.map(f32::from))
}

/// Whether a file that starts so lists atoms. A table of x, y and z may have the same extension,
/// and may start with a count too.
pub(super) fn is_molecule(start: &str) -> bool {
    let start = start.replace("\r\n", "\n");
    let mut lines = start.trim_start().split(['\r', '\n']);
    let Some(Ok(atoms)) = lines.next().map(|line| line.trim().parse::<usize>()) else {
        return false;
    };
    let comment = lines.next().unwrap_or_default();
    if properties_in(comment).is_some() {
        return true;
    }
    let comment: Vec<_> = comment.split_whitespace().collect();
    let rows: Vec<Vec<_>> = lines
        .map(|line| line.split_whitespace().collect())
        .filter(|row: &Vec<_>| !row.is_empty())
        .take(atoms)
        .collect();
    let Some(first @ [label, x, y, z, ..]) = rows.first().map(Vec::as_slice) else {
        return false;
    };
    if ![x, y, z].iter().all(|word| is_number(word)) {
        return false;
    }
    // In a table, the line after the count is a header or the first row.
    if comment.len() == first.len() {
        let roles = Role::of_columns(&comment);
        let is_header = roles.contains(&Some(Role(0))) && roles.contains(&Some(Role(1)));
        let is_row = is_number(label) && comment.iter().all(|word| is_number(word));
        let names_atoms = roles == Columns::plain().roles && !is_number(label);
        if (is_header && !names_atoms) || is_row {
            return false;
        }
    }
    rows.iter().all(|row| {
        row[0].starts_with(char::is_alphabetic) && !is_number(row[0])
            || row[0]
                .parse::<u8>()
                .is_ok_and(|number| number <= MAX_ATOMIC_NUMBER)
    })
}

/// The value of an extended XYZ's `Properties`, such as `species:S:1:pos:R:3`.
fn properties_in(comment: &str) -> Option<&str> {
    comment.split_whitespace().find_map(|word| {
        let (key, value) = word.split_once('=')?;
        let is_properties = key.eq_ignore_ascii_case("properties") && value.contains(':');
        is_properties.then(|| value.trim_matches('"'))
    })
}

#[derive(Default)]
struct Columns {
    roles: Vec<Option<Role>>,
    element: Option<usize>,
    /// Whether the file names its columns.
    are_declared: bool,
    left_out: Vec<String>,
}

impl Columns {
    fn plain() -> Self {
        Self {
            roles: vec![None, Some(Role(0)), Some(Role(1)), Some(Role(2))],
            element: Some(0),
            ..Default::default()
        }
    }

    fn from_properties(properties: &str) -> Result<Self, Problem> {
        let parts: Vec<_> = properties.split(':').collect();
        let (declarations, []) = parts.as_chunks() else {
            return Err("`Properties` needs a name, a type and a width for each property".into());
        };
        let mut columns = Self {
            are_declared: true,
            ..Default::default()
        };
        for [name, _type, width] in declarations {
            let width = count(width)?;
            if width > MAX_COLUMNS - columns.roles.len() as u64 {
                return Err(format!("`Properties` claims over {MAX_COLUMNS} columns"));
            }
            let first_role = match (name.to_lowercase().as_str(), width) {
                ("pos" | "positions", 3) => Some(Role::POSITION),
                ("vel" | "velo" | "velocity" | "velocities", 3) => Some(Role::VELOCITY),
                ("mass" | "masses", 1) => Some(Role::MASS),
                ("color", 3) => Some(Role::COLOR),
                ("species" | "z", 1) if columns.element.is_none() => {
                    columns.element = Some(columns.roles.len());
                    None
                }
                _ => {
                    columns.left_out.push(name.to_string());
                    None
                }
            };
            let role = |component| first_role.map(|first| Role(first + component));
            columns.roles.extend((0..width as usize).map(role));
        }
        Ok(columns)
    }

    fn add_atom(&self, words: &[String], points: &mut Builder) -> Result<(), Problem> {
        let expected = self.roles.len();
        if words.len() < expected || (self.are_declared && words.len() > expected) {
            return Err(format!(
                "it has {} columns, and an atom has {expected}; the count may be wrong or the file cut off",
                words.len()
            ));
        }
        let mut row = DEFAULT_ROW;
        for (word, role) in words.iter().zip(&self.roles) {
            if let Some(Role(role)) = *role {
                let number = parse_number(word).ok_or_else(|| {
                    format!(
                        "`{}` is {}, which is not a number",
                        Role::NAMES[role],
                        quote(word)
                    )
                })?;
                row[role] = number.value;
            }
        }
        if let Some(column) = self.element.filter(|_| !self.has_colors()) {
            let color = color_of_element(&words[column]).as_dvec3();
            color.write_to_slice(&mut row[Role::COLOR..]);
        }
        points.push(&row)
    }

    fn has_colors(&self) -> bool {
        self.roles.contains(&Some(Role(Role::COLOR)))
    }
}

fn next_words(file: &mut Numbers<impl BufRead>) -> Result<Option<Vec<String>>, Problem> {
    while let Some(words) = file.words()? {
        if !words.is_empty() {
            return Ok(Some(words));
        }
    }
    Ok(None)
}

pub(super) fn read(input: Input<impl BufRead>) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let first_line = next_words(&mut file)?.unwrap_or_default();
    let atoms = count(&first_line.concat()).map_err(|problem| file.here(problem))?;
    let comment = file.words()?.unwrap_or_default().join(" ");
    let mut columns = match properties_in(&comment) {
        Some(properties) => Columns::from_properties(properties),
        None => Ok(Columns::plain()),
    }
    .map_err(|problem| file.here(problem))?;
    // A digit and a space for each column.
    let min_bytes = 2 * columns.roles.len() as u64;
    file.input.check_claim(atoms, min_bytes, "atoms")?;
    let mut points =
        Builder::for_roles(&columns.roles, &[], 0).map_err(|problem| file.here(problem))?;
    if columns.element.is_some() && !columns.has_colors() {
        points.colored = true;
        points.colors_are_bytes = true;
    }
    let mut most_columns = 0;
    for index in 0..atoms {
        let Some(words) = next_words(&mut file)? else {
            return Err(file.here(format!(
                "the file is cut off after {index} of its {atoms} atoms"
            )));
        };
        most_columns = most_columns.max(words.len());
        columns
            .add_atom(&words, &mut points)
            .map_err(|problem| file.here(problem))?;
    }
    let mut points = points.finish();
    match next_words(&mut file)?.as_deref() {
        None => {}
        Some([next_count]) if count(next_count).is_ok() => {
            points.add_note("it has several frames, and only the first is read".into());
        }
        // Some programs put the cell's vectors after the atoms.
        Some([label, ..]) if label.starts_with("VEC") => {
            points.add_note("the cell's vectors are left out".into());
        }
        Some(words) if words.iter().filter(|word| is_number(word)).count() >= 3 => {
            return Err(file.here(format!(
                "there are more than the {atoms} atoms that line 1 declares"
            )));
        }
        Some(_) => points.add_note(file.here("the text after the atoms is left out")),
    }
    let unnamed = columns.roles.len() + 1..=most_columns;
    columns
        .left_out
        .extend(unnamed.map(|number| format!("column {number}")));
    points.add_notes(left_out_note("columns", &columns.left_out));
    Ok(points)
}

//! Reads the points of a legacy VTK file, text or binary, with any velocity,
//! mass and colour that they carry.

use std::io::BufRead;

use glam::DVec3;

use super::points::Builder;
use super::role::Role;
use super::scalar::{Encoding, Numbers, Scalar, count};
use super::text::quote;
use super::{Input, Points, Problem};

const POINT_DATASETS: [&str; 3] = ["polydata", "unstructured_grid", "structured_grid"];
const CELL_SECTIONS: [&str; 5] = ["vertices", "lines", "polygons", "triangle_strips", "cells"];
/// The role of x, which y and z follow.
const POSITION: usize = 0;

/// Since version 5, cells are two named arrays.
#[derive(Clone, Copy)]
struct CellLengths {
    offsets: u64,
    connectivity: u64,
}

struct Reader<R> {
    file: Numbers<R>,
    points: Builder,
    /// The tuples in each attribute from here on.
    attribute_tuples: u64,
    /// Whether those attributes belong to the points, and not to the cells.
    in_point_data: bool,
    cells: Option<CellLengths>,
    has_named_cells: bool,
}

pub(super) fn read(input: Input<impl BufRead>) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let first = file.words()?.unwrap_or_default();
    if !first.join(" ").to_lowercase().starts_with("# vtk datafile") {
        return Err("line 1: a legacy VTK file starts with `# vtk DataFile`; save XML files as legacy `.vtk`".into());
    }
    let has_named_cells = first
        .last()
        .and_then(|version| version.parse::<f32>().ok())
        .is_some_and(|version| version >= 5.0);
    // The title, which may be empty.
    file.words()?;
    let mut reader = Reader {
        file,
        points: Builder::default(),
        attribute_tuples: 0,
        in_point_data: false,
        cells: None,
        has_named_cells,
    };
    while let Some(words) = reader.next_words()? {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        reader.section(&words)?;
    }
    Ok(reader.points.finish())
}

impl<R: BufRead> Reader<R> {
    /// The next line that says something, in lower case.
    fn next_words(&mut self) -> Result<Option<Vec<String>>, Problem> {
        while let Some(words) = self.file.words()? {
            match words.first().map(|word| word.to_lowercase()).as_deref() {
                None => {}
                Some("metadata") => {
                    while self.file.words()?.is_some_and(|words| !words.is_empty()) {}
                }
                Some(_) => return Ok(Some(words.iter().map(|word| word.to_lowercase()).collect())),
            }
        }
        Ok(None)
    }

    fn expect_words(&mut self) -> Result<Vec<String>, Problem> {
        self.next_words()?
            .ok_or_else(|| self.file.here("the file is cut off"))
    }

    fn section(&mut self, words: &[&str]) -> Result<(), Problem> {
        let place = self.file.here("");
        let count = |word: &str| count(word).map_err(|problem| format!("{place}{problem}"));
        let scalar =
            |word: &str| Scalar::named(word).map_err(|problem| format!("{place}{problem}"));
        let tuples = self.attribute_tuples;
        let color_type = if self.file.encoding == Encoding::Text {
            Scalar::F32
        } else {
            Scalar::U8
        };
        match *words {
            ["ascii"] | ["dimensions", ..] => {}
            ["dataset", kind] if POINT_DATASETS.contains(&kind) => {}
            ["binary"] => self.file.encoding = Encoding::BigEndian,
            ["dataset", other] => {
                return Err(format!(
                    "{place}a dataset of type {} lists no points",
                    quote(other)
                ));
            }
            ["points", number, ty] if self.points.len() == 0 => {
                self.array(Some(POSITION), count(number)?, 3, scalar(ty)?)?
            }
            [section, cells, size] if CELL_SECTIONS.contains(&section) => {
                if self.has_named_cells {
                    self.cells = Some(CellLengths {
                        offsets: count(cells)?,
                        connectivity: count(size)?,
                    });
                } else {
                    self.skip_array(count(size)?, 1, Scalar::I32)?;
                }
            }
            ["offsets", ty] if let Some(lengths) = self.cells => {
                self.skip_array(lengths.offsets, 1, scalar(ty)?)?;
            }
            ["connectivity", ty] if let Some(lengths) = self.cells => {
                self.skip_array(lengths.connectivity, 1, scalar(ty)?)?;
            }
            ["cell_types", number] => self.skip_array(count(number)?, 1, Scalar::I32)?,
            [kind @ ("point_data" | "cell_data"), number] => {
                self.attribute_tuples = count(number)?;
                self.in_point_data = kind == "point_data";
            }
            ["scalars", name, ty, ref width @ ..] => {
                if self.expect_words()?[0] != "lookup_table" {
                    let problem = "`SCALARS` must be followed by `LOOKUP_TABLE`";
                    return Err(self.file.here(problem));
                }
                let width = match width.first() {
                    Some(width) => count(width)?,
                    None => 1,
                };
                self.attribute(name, tuples, width, scalar(ty)?)?;
            }
            ["color_scalars", _, width] => {
                self.attribute("color", tuples, count(width)?, color_type)?
            }
            ["lookup_table", _, size] => self.skip_array(count(size)?, 4, color_type)?,
            ["vectors", name, ty] => self.attribute(name, tuples, 3, scalar(ty)?)?,
            ["normals", _, ty] => self.skip_array(tuples, 3, scalar(ty)?)?,
            ["tensors", _, ty] => self.skip_array(tuples, 9, scalar(ty)?)?,
            ["texture_coordinates", _, width, ty] => {
                self.skip_array(tuples, count(width)?, scalar(ty)?)?
            }
            ["global_ids" | "pedigree_ids", _, ty] => self.skip_array(tuples, 1, scalar(ty)?)?,
            ["field", _, arrays] => {
                for _ in 0..count(arrays)? {
                    let [name, width, tuples, ty] = &self.expect_words()?[..] else {
                        let problem = "a field's array needs a name, two counts and a type";
                        return Err(self.file.here(problem));
                    };
                    self.attribute(name, count(tuples)?, count(width)?, scalar(ty)?)?;
                }
            }
            _ => {
                return Err(format!(
                    "{place}{} is not a VTK section; the file may be damaged",
                    quote(&words.join(" "))
                ));
            }
        }
        Ok(())
    }

    fn attribute(
        &mut self,
        name: &str,
        tuples: u64,
        width: u64,
        ty: Scalar,
    ) -> Result<(), Problem> {
        let role = match (name, width) {
            ("v" | "vel" | "velocity" | "velocities" | "u", 3) => Some(Role::VELOCITY),
            ("m" | "mass" | "masses", 1) if self.points.masses.is_empty() => Some(Role::MASS),
            ("rgb" | "rgba" | "color" | "colors" | "colour", 3 | 4) if !self.points.colored => {
                Some(Role::COLOR)
            }
            _ => None,
        };
        let role = role.filter(|_| self.in_point_data);
        if role.is_some() && tuples != self.points.len() as u64 {
            return Err(self.file.here(format!(
                "{} has {tuples} values for {} points",
                quote(name),
                self.points.len()
            )));
        }
        if role == Some(Role::COLOR) {
            self.points.colors_are_bytes = ty == Scalar::U8;
        }
        self.array(role, tuples, width, ty)
    }

    fn skip_array(&mut self, tuples: u64, width: u64, ty: Scalar) -> Result<(), Problem> {
        self.array(None, tuples, width, ty)
    }

    /// Reads an array into the points under a role, or past it.
    fn array(
        &mut self,
        role: Option<usize>,
        tuples: u64,
        width: u64,
        ty: Scalar,
    ) -> Result<(), Problem> {
        let tuple_bytes = width.saturating_mul(self.file.min_bytes(ty));
        self.file.input.check_claim(tuples, tuple_bytes, "tuples")?;
        for index in 0..tuples as usize {
            let mut tuple = DVec3::ZERO;
            for component in 0..width as usize {
                let value = self.file.next(ty)?;
                if let Some(role) = role
                    && component < 3
                {
                    Builder::check(value, role + component)
                        .map_err(|problem| self.file.here(problem))?;
                    tuple[component] = value;
                }
            }
            match role {
                Some(POSITION) => self.points.push_position(tuple),
                Some(Role::VELOCITY) => self.points.set_velocity(index, tuple.as_vec3()),
                Some(Role::MASS) => self.points.masses.push(tuple.x as f32),
                Some(_) => self.points.set_color(index, tuple.as_vec3()),
                None => {}
            }
        }
        Ok(())
    }
}

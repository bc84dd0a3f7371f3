//! Reads the points of a legacy VTK file, text or binary, with any velocity, mass and colour that they carry.

use std::io::BufRead;

use glam::DVec3;

use super::points::{Builder, Role};
use super::scalar::{Encoding, Numbers, Scalar, count};
use super::text::quote;
use super::{Input, Points, Problem};

struct Reader<R> {
    file: Numbers<R>,
    points: Builder,
    /// The tuples in each attribute from here on, and whether they belong to the points.
    attributes: (u64, bool),
    /// Since version 5, cells are two named arrays, whose lengths are these.
    cells: Option<[u64; 2]>,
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
        attributes: (0, false),
        cells: None,
        has_named_cells,
    };
    while let Some(words) = reader.next_words()? {
        reader.section(&words.iter().map(String::as_str).collect::<Vec<_>>())?;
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
        let (tuples, _) = self.attributes;
        let color_type = if self.file.encoding == Encoding::Text {
            Scalar::F32
        } else {
            Scalar::U8
        };
        match *words {
            ["ascii"]
            | [
                "dataset",
                "polydata" | "unstructured_grid" | "structured_grid",
            ]
            | ["dimensions", ..] => {}
            ["binary"] => self.file.encoding = Encoding::BigEndian,
            ["dataset", other] => {
                return Err(format!(
                    "{place}a dataset of type {} lists no points",
                    quote(other)
                ));
            }
            ["points", number, ty] if self.points.len() == 0 => {
                self.array(Some(0), count(number)?, 3, scalar(ty)?)?
            }
            [
                "vertices" | "lines" | "polygons" | "triangle_strips" | "cells",
                cells,
                size,
            ] => match self.has_named_cells {
                true => self.cells = Some([count(cells)?, count(size)?]),
                false => self.array(None, count(size)?, 1, Scalar::I32)?,
            },
            [name @ ("offsets" | "connectivity"), ty] if let Some(lengths) = self.cells => self
                .array(
                    None,
                    lengths[usize::from(name != "offsets")],
                    1,
                    scalar(ty)?,
                )?,
            ["cell_types", number] => self.array(None, count(number)?, 1, Scalar::I32)?,
            [kind @ ("point_data" | "cell_data"), number] => {
                self.attributes = (count(number)?, kind == "point_data")
            }
            ["scalars", name, ty, ref width @ ..] => {
                if self.expect_words()?[0] != "lookup_table" {
                    return Err(self
                        .file
                        .here("`SCALARS` must be followed by `LOOKUP_TABLE`"));
                }
                self.attribute(
                    name,
                    tuples,
                    width.first().map_or(Ok(1), |width| count(width))?,
                    scalar(ty)?,
                )?;
            }
            ["color_scalars", _, width] => {
                self.attribute("color", tuples, count(width)?, color_type)?
            }
            ["lookup_table", _, size] => self.array(None, count(size)?, 4, color_type)?,
            ["vectors", name, ty] => self.attribute(name, tuples, 3, scalar(ty)?)?,
            ["normals", _, ty] => self.array(None, tuples, 3, scalar(ty)?)?,
            ["tensors", _, ty] => self.array(None, tuples, 9, scalar(ty)?)?,
            ["texture_coordinates", _, width, ty] => {
                self.array(None, tuples, count(width)?, scalar(ty)?)?
            }
            ["global_ids" | "pedigree_ids", _, ty] => self.array(None, tuples, 1, scalar(ty)?)?,
            ["field", _, arrays] => {
                for _ in 0..count(arrays)? {
                    let [name, width, tuples, ty] = &self.expect_words()?[..] else {
                        return Err(self
                            .file
                            .here("a field's array needs a name, two counts and a type"));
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
        let role = role.filter(|_| self.attributes.1);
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

    /// Reads an array into the points under a role, or past it.
    fn array(
        &mut self,
        role: Option<usize>,
        tuples: u64,
        width: u64,
        ty: Scalar,
    ) -> Result<(), Problem> {
        self.file.input.check_claim(
            tuples,
            width.saturating_mul(self.file.least_bytes(ty)),
            "tuples",
        )?;
        for index in 0..tuples as usize {
            let mut tuple = DVec3::ZERO;
            for component in 0..width as usize {
                let value = self.file.next(ty)?;
                if let (Some(role), 0..3) = (role, component) {
                    Builder::check(value, role + component)
                        .map_err(|problem| self.file.here(problem))?;
                    tuple[component] = value;
                }
            }
            match role {
                Some(0) => self.points.push_position(tuple),
                Some(Role::VELOCITY) => self.points.set_velocity(index, tuple.as_vec3()),
                Some(Role::MASS) => self.points.masses.push(tuple.x as f32),
                Some(_) => self.points.set_color(index, tuple.as_vec3()),
                None => {}
            }
        }
        Ok(())
    }
}

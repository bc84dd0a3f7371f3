//! Reads the points of a legacy VTK file, text or binary, with any velocity,
//! mass and colour that they carry.

use std::io::BufRead;

use glam::DVec3;

use super::points::Builder;
use super::role::Role;
use super::scalar::{Encoding, Numbers, Scalar, count};
use super::text::{left_out_note, quote};
use super::{Input, Points, Problem};

const POINT_DATASETS: [&str; 3] = ["polydata", "unstructured_grid", "structured_grid"];
const CELL_SECTIONS: [&str; 5] = ["vertices", "lines", "polygons", "triangle_strips", "cells"];

/// The type of an array's values.
#[derive(Clone, Copy)]
enum ArrayType {
    Number(Scalar),
    /// In a binary file, eight to a byte.
    Bit,
    /// In a binary file, each after its length; in a text file, each on a line.
    String,
    /// Each on a line, even in a binary file.
    Variant,
}

impl ArrayType {
    fn named(name: &str) -> Result<Self, Problem> {
        Ok(match name {
            "bit" => Self::Bit,
            "string" | "utf8_string" => Self::String,
            "variant" => Self::Variant,
            _ => Self::Number(Scalar::named(name)?),
        })
    }
}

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
    /// The components of the last array, for which its metadata has a line each.
    last_width: u64,
    has_velocities: bool,
    /// The names of the data arrays that were passed over.
    left_out: Vec<String>,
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
        last_width: 0,
        has_velocities: false,
        left_out: Vec::new(),
    };
    while let Some(words) = reader.next_words()? {
        reader.section(&words)?;
    }
    let mut points = reader.points.finish();
    points.add_notes(left_out_note("arrays", &reader.left_out));
    Ok(points)
}

impl<R: BufRead> Reader<R> {
    /// The next line that says something.
    fn next_words(&mut self) -> Result<Option<Vec<String>>, Problem> {
        while let Some(words) = self.file.words()? {
            match words.first().map(|word| word.to_lowercase()).as_deref() {
                None => {}
                Some("metadata") => self.skip_metadata()?,
                Some(_) => return Ok(Some(words)),
            }
        }
        Ok(None)
    }

    /// It ends at a blank line, but a component with no name has a blank line too.
    fn skip_metadata(&mut self) -> Result<(), Problem> {
        while let Some([keyword, ..]) = self.file.words()?.as_deref() {
            if keyword.eq_ignore_ascii_case("component_names") {
                self.skip_lines(self.last_width)?;
            }
        }
        Ok(())
    }

    fn skip_lines(&mut self, count: u64) -> Result<(), Problem> {
        for _ in 0..count {
            if self.file.words()?.is_none() {
                return Err(self.file.here("the file is cut off"));
            }
        }
        Ok(())
    }

    fn expect_words(&mut self) -> Result<Vec<String>, Problem> {
        self.next_words()?
            .ok_or_else(|| self.file.here("the file is cut off"))
    }

    fn section(&mut self, line: &[String]) -> Result<(), Problem> {
        let lower_case: Vec<_> = line.iter().map(|word| word.to_lowercase()).collect();
        let words: Vec<&str> = lower_case.iter().map(String::as_str).collect();
        // Of an attribute, as the file spells it.
        let name = line.get(1).map_or("", String::as_str);
        let place = self.file.here("");
        let count = |word: &str| count(word).map_err(|problem| format!("{place}{problem}"));
        let scalar =
            |word: &str| Scalar::named(word).map_err(|problem| format!("{place}{problem}"));
        let array_type =
            |word: &str| ArrayType::named(word).map_err(|problem| format!("{place}{problem}"));
        let tuples = self.attribute_tuples;
        let color_type = if self.file.encoding == Encoding::Text {
            Scalar::F32
        } else {
            Scalar::U8
        };
        match words[..] {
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
                self.array(Some(Role::POSITION), count(number)?, 3, scalar(ty)?)?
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
            ["scalars", _, ty, ref width @ ..] => {
                if !self.expect_words()?[0].eq_ignore_ascii_case("lookup_table") {
                    let problem = "`SCALARS` must be followed by `LOOKUP_TABLE`";
                    return Err(self.file.here(problem));
                }
                let width = match width.first() {
                    Some(width) => count(width)?,
                    None => 1,
                };
                self.attribute(name, tuples, width, array_type(ty)?)?;
            }
            ["color_scalars", _, width] => {
                let width = count(width)?;
                let role = self.role_of("color", width);
                self.attribute_as(role, name, tuples, width, ArrayType::Number(color_type))?;
            }
            ["lookup_table", _, size] => self.skip_array(count(size)?, 4, color_type)?,
            ["vectors" | "normals", _, ty] => self.attribute(name, tuples, 3, array_type(ty)?)?,
            ["tensors", _, ty] => self.attribute(name, tuples, 9, array_type(ty)?)?,
            ["tensors6", _, ty] => self.attribute(name, tuples, 6, array_type(ty)?)?,
            ["texture_coordinates", _, width, ty] => {
                self.attribute_as(None, name, tuples, count(width)?, array_type(ty)?)?
            }
            ["global_ids" | "pedigree_ids" | "edge_flags", _, ty] => {
                self.attribute_as(None, name, tuples, 1, array_type(ty)?)?
            }
            ["field", _, arrays] => {
                for _ in 0..count(arrays)? {
                    let words = self.expect_words()?;
                    if words == ["NULL_ARRAY"] {
                        continue;
                    }
                    let [name, width, tuples, ty] = &words[..] else {
                        let problem = "a field's array needs a name, two counts and a type";
                        return Err(self.file.here(problem));
                    };
                    let ty = array_type(&ty.to_lowercase())?;
                    self.attribute(name, count(tuples)?, count(width)?, ty)?;
                }
            }
            _ => {
                return Err(format!(
                    "{place}{} is not a VTK section; the file may be damaged",
                    quote(&line.join(" "))
                ));
            }
        }
        Ok(())
    }

    /// The role of an array of the points, unless an earlier array has taken it.
    fn role_of(&self, name: &str, width: u64) -> Option<usize> {
        let role = match (name.to_lowercase().as_str(), width) {
            ("v" | "vel" | "velocity" | "velocities" | "u", 3) if !self.has_velocities => {
                Role::VELOCITY
            }
            ("m" | "mass" | "masses", 1) if self.points.masses.is_empty() => Role::MASS,
            ("rgb" | "rgba" | "color" | "colors" | "colour", 3 | 4) if !self.points.colored => {
                Role::COLOR
            }
            _ => return None,
        };
        self.in_point_data.then_some(role)
    }

    fn attribute(
        &mut self,
        name: &str,
        tuples: u64,
        width: u64,
        ty: ArrayType,
    ) -> Result<(), Problem> {
        self.attribute_as(self.role_of(name, width), name, tuples, width, ty)
    }

    fn attribute_as(
        &mut self,
        role: Option<usize>,
        name: &str,
        tuples: u64,
        width: u64,
        ty: ArrayType,
    ) -> Result<(), Problem> {
        let (Some(role), ArrayType::Number(scalar)) = (role, ty) else {
            self.left_out.push(name.replace("%20", " "));
            return self.skip_attribute(tuples, width, ty);
        };
        if tuples != self.points.len() as u64 {
            return Err(self.file.here(format!(
                "{} has {tuples} values for {} points",
                quote(name),
                self.points.len()
            )));
        }
        self.has_velocities |= role == Role::VELOCITY;
        if role == Role::COLOR {
            self.points.colors_are_bytes = scalar == Scalar::U8;
        }
        self.array(Some(role), tuples, width, scalar)
    }

    fn skip_attribute(&mut self, tuples: u64, width: u64, ty: ArrayType) -> Result<(), Problem> {
        let values = tuples.saturating_mul(width);
        let is_text = self.file.encoding == Encoding::Text;
        match ty {
            ArrayType::Number(scalar) => self.skip_array(tuples, width, scalar)?,
            ArrayType::Bit if is_text => self.skip_array(tuples, width, Scalar::U8)?,
            ArrayType::Bit => self.skip_array(values.div_ceil(8), 1, Scalar::U8)?,
            ArrayType::String if !is_text => {
                self.file.input.check_claim(values, 1, "strings")?;
                for _ in 0..values {
                    self.skip_binary_string()?;
                }
            }
            ArrayType::String | ArrayType::Variant => self.skip_lines(values)?,
        }
        self.last_width = width;
        Ok(())
    }

    /// The top two bits of a string's length say whether the length has 8, 4, 2 or 1 bytes.
    fn skip_binary_string(&mut self) -> Result<(), Problem> {
        let first = self.file.next(Scalar::U8)? as u64;
        let length_bytes = 8 >> (first >> 6);
        let mut length = first & 0x3f;
        for _ in 1..length_bytes {
            length = length << 8 | self.file.next(Scalar::U8)? as u64;
        }
        self.skip_array(length, 1, Scalar::U8)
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
        self.last_width = width;
        let tuple_bytes = width.saturating_mul(self.file.min_bytes(ty));
        if width == 0 {
            return Ok(());
        }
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
                Some(Role::POSITION) => self.points.push_position(tuple),
                Some(Role::VELOCITY) => self.points.set_velocity(index, tuple.as_vec3()),
                Some(Role::MASS) => self.points.masses.push(tuple.x as f32),
                Some(_) => self.points.set_color(index, tuple.as_vec3()),
                None => {}
            }
        }
        Ok(())
    }
}

//! The items of one PLY element, as rows of the values that points have.

use std::io::BufRead;

use glam::Vec3;

use super::header::{Element, Property};
use crate::formats::Problem;
use crate::formats::points::white_level;
use crate::formats::role::{DEFAULT_ROW, Role, Row, convert_splat_color, is_splat_color};
use crate::formats::scalar::{Encoding, Numbers, Scalar};

/// Reads one item. `take` gets each number with its property's index.
pub fn read_item(
    file: &mut Numbers<impl BufRead>,
    element: &Element,
    mut take: impl FnMut(usize, f64),
) -> Result<(), Problem> {
    for (index, property) in element.properties.iter().enumerate() {
        let length = match property.length {
            Some(ty) => file.next(ty)?,
            None => 1.0,
        };
        if length < 0.0 || length.fract() != 0.0 {
            return Err(file.here(format!("a list cannot have {length} entries")));
        }
        for _ in 0..length as u64 {
            take(index, file.next(property.ty)?);
        }
    }
    file.end_line()
}

/// How the properties of an element give colours.
#[derive(Clone, Copy, PartialEq)]
pub enum Colors {
    None,
    Bytes,
    /// On a scale that only their values show.
    Unscaled,
    GaussianSplat,
}

/// An element, with the role of each property.
pub struct Table<'a> {
    pub element: &'a Element,
    pub roles: Vec<Option<Role>>,
}

/// A property that is wanted from each binary record.
struct Field {
    offset: usize,
    ty: Scalar,
    role: usize,
}

impl<'a> Table<'a> {
    /// Leaves out the properties whose role is not `wanted`.
    pub fn new(element: &'a Element, wanted: impl Fn(usize) -> bool) -> Self {
        let name = |property: &'a Property| match property.name.as_str() {
            _ if property.length.is_some() => "",
            // Here `u`, `v` and `w` are texture coordinates, and not a velocity.
            "u" => "",
            name => name,
        };
        let names: Vec<_> = element.properties.iter().map(name).collect();
        let mut roles = Role::of_columns(&names);
        for role in &mut roles {
            role.take_if(|role| !wanted(role.0));
        }
        Self { element, roles }
    }

    fn properties(&self) -> impl Iterator<Item = (&'a Property, Option<Role>)> {
        self.element
            .properties
            .iter()
            .zip(self.roles.iter().copied())
    }

    pub fn colors(&self) -> Colors {
        let mut properties = self.properties();
        match properties.find(|(_, role)| *role == Some(Role(Role::COLOR))) {
            None => Colors::None,
            Some((red, _)) if is_splat_color(&red.name) => Colors::GaussianSplat,
            Some((red, _)) if red.ty == Scalar::U8 => Colors::Bytes,
            Some(_) => Colors::Unscaled,
        }
    }

    pub fn left_out(&self) -> impl Iterator<Item = &'a Property> {
        let unused = self.properties().filter(|(_, role)| role.is_none());
        unused.map(|(property, _)| property)
    }

    /// Calls `take` with each item's values. A splat's colours come as bytes.
    pub fn read_rows(
        &self,
        file: &mut Numbers<impl BufRead>,
        mut take: impl FnMut(&Row) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let is_splat = self.colors() == Colors::GaussianSplat;
        // Records of one size are read whole, which is several times as fast.
        let reads_whole_records = file.encoding != Encoding::Text
            && self
                .properties()
                .all(|(property, _)| property.length.is_none());
        let mut size = 0;
        let mut fields = Vec::new();
        for (property, role) in self.properties() {
            if let Some(Role(role)) = role {
                fields.push(Field {
                    offset: size,
                    ty: property.ty,
                    role,
                });
            }
            size += property.ty.size();
        }
        let mut record = vec![0; size];
        let mut row = DEFAULT_ROW;
        for _ in 0..self.element.count {
            if reads_whole_records {
                file.input.read_bytes(&mut record)?;
                for field in &fields {
                    row[field.role] = field.ty.decode(&record[field.offset..], file.encoding);
                }
            } else {
                read_item(file, self.element, |index, value| {
                    if let Some(Role(role)) = self.roles[index] {
                        row[role] = value;
                    }
                })?;
            }
            if is_splat {
                convert_splat_color(&mut row);
            }
            take(&row).map_err(|problem| file.here(problem))?;
        }
        Ok(())
    }

    /// Takes colours from the file's scale to that of 0 to 1.
    pub fn normalize(&self, colors: &mut [Vec3]) {
        let white = match self.colors() {
            Colors::Unscaled => white_level(colors.iter()),
            _ => 255.0,
        };
        for color in colors {
            *color /= white;
        }
    }
}

//! Reads PLY: text or binary in either order, any number types, and elements in any order.

use std::io::BufRead;

use super::points::Builder;
use super::role::{DEFAULT_ROW, Role};
use super::scalar::{Encoding, Numbers, Scalar, count};
use super::text::quote;
use super::{Input, Points, Problem, Sampling, mesh};

struct Property {
    name: String,
    ty: Scalar,
    /// The type of the length, if it is a list.
    length: Option<Scalar>,
}

struct Element {
    name: String,
    count: u64,
    properties: Vec<Property>,
}

#[derive(Default)]
struct Header {
    encoding: Option<Encoding>,
    elements: Vec<Element>,
}

impl Header {
    fn add_line(&mut self, words: &[&str]) -> Result<(), Problem> {
        match *words {
            [] | ["comment" | "obj_info" | "end_header", ..] => {}
            ["format", "ascii", ..] => self.encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", ..] => self.encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => self.encoding = Some(Encoding::BigEndian),
            ["property", "list", length, ty, name] => self.add_property(name, ty, Some(length))?,
            ["property", ty, name] => self.add_property(name, ty, None)?,
            ["element", name, number] => self.elements.push(Element {
                name: name.to_lowercase(),
                count: count(number)?,
                properties: Vec::new(),
            }),
            _ => {
                let line = quote(&words.join(" "));
                return Err(format!("{line} is not a PLY header line"));
            }
        }
        Ok(())
    }

    fn add_property(&mut self, name: &str, ty: &str, length: Option<&str>) -> Result<(), Problem> {
        let property = Property {
            name: name.into(),
            ty: Scalar::named(ty)?,
            length: length.map(Scalar::named).transpose()?,
        };
        let Some(element) = self.elements.last_mut() else {
            return Err("a property stands before any element".into());
        };
        element.properties.push(property);
        Ok(())
    }
}

fn read_header(file: &mut Numbers<impl BufRead>) -> Result<Vec<Element>, Problem> {
    let first = file.words()?.unwrap_or_default();
    if first.len() != 1 || !first[0].eq_ignore_ascii_case("ply") {
        return Err("line 1: a PLY file starts with `ply`".into());
    }
    let mut header = Header::default();
    loop {
        let Some(words) = file.words()? else {
            return Err(file.here("the file is cut off before `end_header`"));
        };
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        header
            .add_line(&words)
            .map_err(|problem| file.here(problem))?;
        if words.first() == Some(&"end_header") {
            let Some(encoding) = header.encoding else {
                return Err(file.here("the header has no `format`"));
            };
            file.encoding = encoding;
            return Ok(header.elements);
        }
    }
}

/// Reads one item. `take` gets each number with its property's index.
fn read_item(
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

/// A property that is wanted from each binary record.
struct Field {
    offset: usize,
    ty: Scalar,
    role: usize,
}

fn read_vertices(file: &mut Numbers<impl BufRead>, element: &Element) -> Result<Builder, Problem> {
    let role =
        |property: &Property| Role::named(&property.name).filter(|_| property.length.is_none());
    let roles: Vec<_> = element.properties.iter().map(role).collect();
    let mut builder = Builder::for_roles(&roles, element.count as usize)?;
    builder.colors_are_bytes = element
        .properties
        .iter()
        .any(|property| role(property) == Some(Role(Role::COLOR)) && property.ty == Scalar::U8);
    let mut row = DEFAULT_ROW;
    let has_lists = element
        .properties
        .iter()
        .any(|property| property.length.is_some());
    if file.encoding == Encoding::Text || has_lists {
        for _ in 0..element.count {
            read_item(file, element, |index, value| {
                if let Some(Role(role)) = roles[index] {
                    row[role] = value;
                }
            })?;
            builder.push(&row).map_err(|problem| file.here(problem))?;
        }
        return Ok(builder);
    }
    // Records of one size are read whole, which is several times as fast.
    let mut size = 0;
    let mut fields = Vec::new();
    for (property, role) in element.properties.iter().zip(roles) {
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
    for _ in 0..element.count {
        file.input.read_bytes(&mut record)?;
        for field in &fields {
            row[field.role] = field.ty.decode(&record[field.offset..], file.encoding);
        }
        builder.push(&row).map_err(|problem| file.here(problem))?;
    }
    Ok(builder)
}

pub(super) fn read(input: Input<impl BufRead>, sampling: Sampling) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let mut vertices = Builder::default();
    let mut triangles = Vec::new();
    let mut corners = Vec::new();
    let elements = read_header(&mut file)?;
    for element in elements.iter().filter(|element| element.count > 0) {
        let min_bytes = element
            .properties
            .iter()
            .map(|property| file.min_bytes(property.length.unwrap_or(property.ty)))
            .sum();
        let what = format!("of {}", quote(&element.name));
        file.input.check_claim(element.count, min_bytes, &what)?;
        if element.name == "vertex" {
            vertices = read_vertices(&mut file, element)?;
            continue;
        }
        let is_corners = |property: &Property| {
            sampling.surface && element.name == "face" && property.name.starts_with("vertex_ind")
        };
        let corner_list = element.properties.iter().position(is_corners);
        for _ in 0..element.count {
            corners.clear();
            read_item(&mut file, element, |index, value| {
                if Some(index) == corner_list {
                    corners.push(value as i64);
                }
            })?;
            mesh::add_polygon(&mut triangles, &corners);
        }
    }
    // Text after the last element means that a count in the header is too low.
    while file.encoding == Encoding::Text
        && let Some(words) = file.words()?
    {
        if let Some(word) = words.first()
            && word.parse::<f64>().is_ok()
        {
            return Err(file.here("there are more rows than the header declares"));
        }
    }
    if triangles.is_empty() {
        Ok(vertices.finish())
    } else {
        mesh::sample(&vertices, &triangles, sampling.count)
    }
}

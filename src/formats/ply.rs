//! Reads PLY: text or binary in either order, any number types, and elements in any order.

use std::io::BufRead;

use super::points::{Builder, PLAIN_ROW, Role};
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

fn read_header(file: &mut Numbers<impl BufRead>) -> Result<Vec<Element>, Problem> {
    if !file
        .words()?
        .is_some_and(|words| words.len() == 1 && words[0].eq_ignore_ascii_case("ply"))
    {
        return Err("line 1: a PLY file starts with `ply`".into());
    }
    let (mut elements, mut encoding) = (Vec::<Element>::new(), None);
    loop {
        let words = file
            .words()?
            .ok_or_else(|| file.here("the file is cut off before `end_header`"))?;
        let mut declare = |words: &[&str]| {
            let mut add = |name: &str, ty, length: Option<&str>| {
                let property = Property {
                    name: name.into(),
                    ty: Scalar::named(ty)?,
                    length: length.map(Scalar::named).transpose()?,
                };
                elements
                    .last_mut()
                    .map(|element| element.properties.push(property))
                    .ok_or_else(|| "a property stands before any element".to_owned())
            };
            match *words {
                [] | ["comment" | "obj_info" | "end_header", ..] => {}
                ["format", "ascii", ..] => encoding = Some(Encoding::Text),
                ["format", "binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
                ["format", "binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
                ["property", "list", length, ty, name] => add(name, ty, Some(length))?,
                ["property", ty, name] => add(name, ty, None)?,
                ["element", name, number] => elements.push(Element {
                    name: name.to_lowercase(),
                    count: count(number)?,
                    properties: Vec::new(),
                }),
                _ => {
                    return Err(format!(
                        "{} is not a PLY header line",
                        quote(&words.join(" "))
                    ));
                }
            }
            Ok(())
        };
        declare(&words.iter().map(String::as_str).collect::<Vec<_>>())
            .map_err(|problem| file.here(problem))?;
        if words.first().is_some_and(|word| word == "end_header") {
            file.encoding = encoding.ok_or_else(|| file.here("the header has no `format`"))?;
            return Ok(elements);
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
        let length = property.length.map_or(Ok(1.0), |ty| file.next(ty))?;
        if length < 0.0 || length.fract() != 0.0 {
            return Err(file.here(format!("a list cannot have {length} entries")));
        }
        for _ in 0..length as u64 {
            take(index, file.next(property.ty)?);
        }
    }
    file.end_line()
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
    let mut row = PLAIN_ROW;
    if file.encoding == Encoding::Text
        || element
            .properties
            .iter()
            .any(|property| property.length.is_some())
    {
        for _ in 0..element.count {
            read_item(file, element, |index, value| {
                roles[index]
                    .into_iter()
                    .for_each(|Role(role)| row[role] = value)
            })?;
            builder.push(&row).map_err(|problem| file.here(problem))?;
        }
        return Ok(builder);
    }
    // Records of one size are read whole, which is several times as fast.
    let mut size = 0;
    let mut wanted = Vec::new();
    for (property, role) in element.properties.iter().zip(roles) {
        wanted.extend(role.map(|Role(role)| (size, property.ty, role)));
        size += property.ty.size();
    }
    let mut record = vec![0; size];
    for _ in 0..element.count {
        file.input.read_bytes(&mut record)?;
        wanted.iter().for_each(|(offset, ty, role)| {
            row[*role] = ty.decode(&record[*offset..], file.encoding)
        });
        builder.push(&row).map_err(|problem| file.here(problem))?;
    }
    Ok(builder)
}

pub(super) fn read(input: Input<impl BufRead>, sampling: Sampling) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let (mut vertices, mut triangles, mut corners) = (Builder::default(), Vec::new(), Vec::new());
    for element in read_header(&mut file)?
        .iter()
        .filter(|element| element.count > 0)
    {
        let least = element
            .properties
            .iter()
            .map(|property| file.least_bytes(property.length.unwrap_or(property.ty)))
            .sum();
        file.input.check_claim(
            element.count,
            least,
            &format!("of {}", quote(&element.name)),
        )?;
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
                corners.extend((Some(index) == corner_list).then_some(value as i64))
            })?;
            mesh::add_polygon(&mut triangles, &corners);
        }
    }
    // Text after the last element means that a count in the header is too low.
    while file.encoding == Encoding::Text
        && let Some(words) = file.words()?
    {
        if words
            .first()
            .is_some_and(|word| word.parse::<f64>().is_ok())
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

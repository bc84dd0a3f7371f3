//! Reads PLY: text or binary in either order, any number types, and elements in any order.

mod header;
mod surface;
mod table;

use std::io::BufRead;

use header::{Element, Property, read_header};
use surface::read_mesh;
use table::{Colors, Table, read_item};

use super::mesh::Model;
use super::points::Builder;
use super::scalar::{Encoding, Numbers};
use super::text::{left_out_note, quote};
use super::{Input, Points, Problem, Sampling};

pub(super) fn read(input: Input<impl BufRead>, sampling: Sampling) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let elements = read_elements(&mut file)?;
    let mut left_out = LeftOut::default();
    let mut points = if sampling.surface && elements.iter().any(is_faces) {
        read_mesh(&mut file, &elements, &mut left_out)?.into_points(sampling.count)?
    } else {
        read_cloud(&mut file, &elements, &mut left_out)?
    };
    check_end(&mut file)?;
    points.add_notes(left_out_note("properties", &left_out.properties));
    points.add_notes(left_out_note("elements", &left_out.elements));
    Ok(points)
}

pub(super) fn read_surface(input: Input<impl BufRead>) -> Result<Model, Problem> {
    let mut file = Numbers::new(input);
    let elements = read_elements(&mut file)?;
    let model = read_mesh(&mut file, &elements, &mut LeftOut::default())?;
    check_end(&mut file)?;
    Ok(model)
}

pub(super) fn has_faces(input: Input<impl BufRead>) -> bool {
    read_elements(&mut Numbers::new(input)).is_ok_and(|elements| elements.iter().any(is_faces))
}

/// Reads the header, and leaves out the elements that are empty.
fn read_elements(file: &mut Numbers<impl BufRead>) -> Result<Vec<Element>, Problem> {
    let mut declared = read_header(file)?;
    declared.retain(|element| element.count > 0);
    Ok(declared)
}

fn is_faces(element: &Element) -> bool {
    element.name == "face" && element.properties.iter().any(is_corner_list)
}

fn is_corner_list(property: &Property) -> bool {
    property.name.starts_with("vertex_ind")
}

fn check_count(file: &Numbers<impl BufRead>, element: &Element) -> Result<(), Problem> {
    let min_bytes = element
        .properties
        .iter()
        .map(|property| file.min_bytes(property.length.unwrap_or(property.ty)))
        .sum();
    let what = format!("of {}", quote(&element.name));
    file.input.check_claim(element.count, min_bytes, &what)
}

/// What the file has and the points do not.
#[derive(Default)]
struct LeftOut<'a> {
    properties: Vec<&'a str>,
    elements: Vec<&'a str>,
}

impl<'a> LeftOut<'a> {
    fn skip(
        &mut self,
        file: &mut Numbers<impl BufRead>,
        element: &'a Element,
    ) -> Result<(), Problem> {
        self.elements.push(&element.name);
        for _ in 0..element.count {
            read_item(file, element, |_, _| {})?;
        }
        Ok(())
    }

    fn add_properties(&mut self, table: &Table<'a>) {
        let properties = table
            .left_out()
            .filter(|property| !is_corner_list(property));
        self.properties
            .extend(properties.map(|property| property.name.as_str()));
    }
}

fn read_cloud<'a>(
    file: &mut Numbers<impl BufRead>,
    elements: &'a [Element],
    left_out: &mut LeftOut<'a>,
) -> Result<Points, Problem> {
    let mut points = Builder::default();
    for element in elements {
        check_count(file, element)?;
        if element.name != "vertex" || points.len() > 0 {
            left_out.skip(file, element)?;
            continue;
        }
        let table = Table::new(element, |_| true);
        points = Builder::for_roles(&table.roles, &[], element.count as usize)?;
        points.colors_are_bytes = table.colors() != Colors::Unscaled;
        table.read_rows(file, |row| points.push(row))?;
        left_out.add_properties(&table);
    }
    Ok(points.finish())
}

/// Text after the last element means that a count in the header is too low.
fn check_end(file: &mut Numbers<impl BufRead>) -> Result<(), Problem> {
    while file.encoding == Encoding::Text
        && let Some(words) = file.words()?
    {
        if let Some(word) = words.first()
            && word.parse::<f64>().is_ok()
        {
            return Err(file.here("there are more rows than the header declares"));
        }
    }
    Ok(())
}

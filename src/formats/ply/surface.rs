//! A PLY's vertices and faces as a mesh.

use std::io::BufRead;

use glam::{DVec3, Vec3};

use super::header::Element;
use super::table::{Colors, Table, read_item};
use super::{LeftOut, check_count, is_corner_list, is_faces};
use crate::formats::Problem;
use crate::formats::mesh::{Model, Triangulator};
use crate::formats::points::Builder;
use crate::formats::role::{DEFAULT_ROW, Role, Row};
use crate::formats::scalar::Numbers;

fn color_of(row: &Row) -> Vec3 {
    DVec3::from_slice(&row[Role::COLOR..]).as_vec3()
}

fn is_color(role: usize) -> bool {
    role >= Role::COLOR
}

/// Faces as the file lists them, which may be before their vertices.
#[derive(Default)]
struct Faces {
    corners: Vec<f64>,
    /// Where each face's corners end.
    ends: Vec<usize>,
    colors: Vec<Vec3>,
}

impl Faces {
    fn read(&mut self, file: &mut Numbers<impl BufRead>, table: &Table) -> Result<(), Problem> {
        let corner_list = table.element.properties.iter().position(is_corner_list);
        let has_colors = table.colors() != Colors::None;
        let mut row = DEFAULT_ROW;
        for _ in 0..table.element.count {
            read_item(file, table.element, |index, value| {
                match table.roles[index] {
                    Some(Role(role)) => row[role] = value,
                    None if Some(index) == corner_list => self.corners.push(value),
                    None => {}
                }
            })?;
            self.ends.push(self.corners.len());
            self.colors.extend(has_colors.then(|| color_of(&row)));
        }
        table.normalize(&mut self.colors);
        Ok(())
    }

    fn add_to(&self, model: &mut Model) -> Result<(), Problem> {
        let known = model.mesh.vertices.len();
        if let Some(corner) = self
            .corners
            .iter()
            .find(|corner| !(0.0..known as f64).contains(*corner))
        {
            return Err(format!(
                "a face uses vertex {corner}, and there are {known}"
            ));
        }
        let mut triangulator = Triangulator::default();
        let mut positions = Vec::new();
        let mut start = 0;
        for (face, end) in self.ends.iter().enumerate() {
            let corners = &self.corners[start..*end];
            start = *end;
            positions.clear();
            positions.extend(
                corners
                    .iter()
                    .map(|corner| model.mesh.vertices[*corner as usize]),
            );
            for triangle in triangulator.triangulate(&positions)? {
                if let Some(color) = self.colors.get(face) {
                    model
                        .paint
                        .push_face_color(model.mesh.triangles.len(), *color);
                }
                model
                    .mesh
                    .triangles
                    .push(triangle.map(|corner| corners[corner] as u32));
            }
        }
        Ok(())
    }
}

fn read_mesh_vertices(
    file: &mut Numbers<impl BufRead>,
    table: &Table,
    model: &mut Model,
) -> Result<(), Problem> {
    Builder::check_roles(&table.roles, &[])?;
    let has_colors = table.colors() != Colors::None;
    table.read_rows(file, |row| {
        model.mesh.add_vertex(DVec3::from_slice(row))?;
        model
            .paint
            .vertex_colors
            .extend(has_colors.then(|| color_of(row)));
        Ok(())
    })?;
    table.normalize(&mut model.paint.vertex_colors);
    Ok(())
}

pub(super) fn read_mesh<'a>(
    file: &mut Numbers<impl BufRead>,
    elements: &'a [Element],
    left_out: &mut LeftOut<'a>,
) -> Result<Model, Problem> {
    let vertex_table =
        |element| Table::new(element, |role| role < Role::VELOCITY || is_color(role));
    let vertices = elements.iter().find(|element| element.name == "vertex");
    let has_vertex_colors =
        vertices.is_some_and(|element| vertex_table(element).colors() != Colors::None);
    let mut model = Model::default();
    let mut faces = Faces::default();
    for element in elements {
        check_count(file, element)?;
        if element.name == "vertex" && model.mesh.vertices.is_empty() {
            let table = vertex_table(element);
            read_mesh_vertices(file, &table, &mut model)?;
            left_out.add_properties(&table);
        } else if is_faces(element) && faces.ends.is_empty() {
            let table = Table::new(element, |role| is_color(role) && !has_vertex_colors);
            faces.read(file, &table)?;
            left_out.add_properties(&table);
        } else {
            left_out.skip(file, element)?;
        }
    }
    faces.add_to(&mut model)?;
    Ok(model)
}

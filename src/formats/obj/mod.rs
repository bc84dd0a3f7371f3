//! Reads Wavefront OBJ: vertices with their colours, faces of any shape, and materials.

mod materials;
mod statements;

use std::collections::BTreeSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use glam::{DVec3, Vec2, Vec3};
use materials::Materials;
use statements::for_each_statement;

use super::mesh::{Model, TexturedFace, Triangulator, Wanted};
use super::points::white_level;
use super::text::{left_out_note, quote};
use super::{Input, Problem};

/// Geometry that has no faces to sample: lines, points, and free-form curves and surfaces.
const OTHER_GEOMETRY: [&str; 4] = ["l", "p", "curv", "surf"];

struct Corner {
    vertex: u32,
    texture_coordinates: Option<Vec2>,
}

#[derive(Default)]
struct Reader {
    model: Model,
    texture_coordinates: Vec<Vec2>,
    /// Empty if no vertex has a colour. They are on the file's own scale.
    vertex_colors: Vec<Option<Vec3>>,
    materials: Materials,
    triangulator: Triangulator,
    left_out: BTreeSet<&'static str>,
}

pub(super) fn read(
    input: Input<impl BufRead>,
    folder: &Path,
    wanted: Wanted,
) -> Result<Model, Problem> {
    let mut reader = Reader::default();
    for_each_statement(input, |keyword, arguments| {
        match keyword {
            "v" => reader.add_vertex(arguments)?,
            "vt" => reader.add_texture_coordinates(arguments),
            "f" => reader.add_face(arguments)?,
            "mtllib" | "usemtl" if wanted == Wanted::Geometry => {}
            "mtllib" => reader.materials.load_libraries(folder, arguments),
            "usemtl" => reader.materials.select(folder, arguments),
            _ => {
                let other = OTHER_GEOMETRY.iter().find(|other| **other == keyword);
                reader.left_out.extend(other);
            }
        }
        Ok(())
    })?;
    Ok(reader.finish())
}

pub(super) fn linked_files(
    input: Input<impl BufRead>,
    folder: &Path,
) -> Result<Vec<PathBuf>, Problem> {
    let mut materials = Materials::default();
    for_each_statement(input, |keyword, arguments| {
        if keyword == "mtllib" {
            materials.load_libraries(folder, arguments);
        }
        Ok(())
    })?;
    Ok(materials.files())
}

/// The words before any comment.
fn words(arguments: &str) -> impl Iterator<Item = &str> {
    let words = arguments.split_whitespace();
    words.take_while(|word| !word.starts_with('#'))
}

/// OBJ counts from 1, or back from the last of the `known` items.
fn resolve_index(word: &str, known: usize) -> Option<usize> {
    let known = known as i64;
    match word.parse::<i64>().ok()? {
        index if (1..=known).contains(&index) => Some((index - 1) as usize),
        index if (-known..0).contains(&index) => Some((known + index) as usize),
        _ => None,
    }
}

fn is_one_grey<'a>(mut colors: impl Iterator<Item = &'a Vec3>) -> bool {
    let Some(first) = colors.next() else {
        return true;
    };
    *first == Vec3::splat(first.x) && colors.all(|color| color == first)
}

impl Reader {
    /// A position, and then a colour if there are three more numbers.
    fn add_vertex(&mut self, arguments: &str) -> Result<(), Problem> {
        const PROBLEM: &str = "a vertex needs three finite numbers";
        let mut numbers = Vec::new();
        for word in words(arguments) {
            match word.parse::<f64>() {
                Ok(number) if (number as f32).is_finite() => numbers.push(number),
                _ => return Err(PROBLEM.into()),
            }
        }
        let (position, rest) = numbers.split_first_chunk().ok_or(PROBLEM)?;
        let index = self.model.mesh.add_vertex(DVec3::from_array(*position))?;
        if let Some(color) = rest.first_chunk() {
            self.vertex_colors.resize(index as usize, None);
            self.vertex_colors
                .push(Some(DVec3::from_array(*color).as_vec3()));
        }
        Ok(())
    }

    /// Exporters write NaN for faces that were never unwrapped, so nothing here is refused.
    fn add_texture_coordinates(&mut self, arguments: &str) {
        let mut numbers = words(arguments).map(|word| word.parse().unwrap_or(0.0));
        let u = numbers.next().unwrap_or(0.0);
        let v = numbers.next().unwrap_or(0.0);
        self.texture_coordinates.push(Vec2::new(u, v));
    }

    /// A corner is `vertex/texture coordinates/normal`, of which only the first is required.
    fn corner(&self, word: &str) -> Result<Corner, Problem> {
        let mut indices = word.split('/');
        let mut next_index = |known| resolve_index(indices.next()?, known);
        let known = self.model.mesh.vertices.len();
        let Some(vertex) = next_index(known) else {
            return Err(format!(
                "the corner {} names none of the {known} vertices above",
                quote(word)
            ));
        };
        let coordinates = next_index(self.texture_coordinates.len());
        Ok(Corner {
            vertex: vertex as u32,
            texture_coordinates: coordinates.map(|index| self.texture_coordinates[index]),
        })
    }

    fn add_face(&mut self, arguments: &str) -> Result<(), Problem> {
        let corners = words(arguments).map(|word| self.corner(word));
        let corners = corners.collect::<Result<Vec<_>, _>>()?;
        if corners.len() < 3 {
            return Err("a face needs three corners; the file may be cut off".into());
        }
        let Model { mesh, paint, .. } = &mut self.model;
        let position = |corner: &Corner| mesh.vertices[corner.vertex as usize];
        let positions: Vec<_> = corners.iter().map(position).collect();
        let material = self.materials.selected;
        for triangle in self.triangulator.triangulate(&positions)? {
            let index = mesh.triangles.len();
            mesh.triangles
                .push(triangle.map(|corner| corners[corner].vertex));
            let coordinates = triangle.map(|corner| corners[corner].texture_coordinates);
            if let (Some(texture), [Some(a), Some(b), Some(c)]) = (material.texture, coordinates) {
                let in_picture = |coordinates| {
                    let Vec2 { x: u, y: v } =
                        material.texture_transform.transform_point2(coordinates);
                    // OBJ's v runs up the picture.
                    Vec2::new(u, 1.0 - v)
                };
                let face = TexturedFace {
                    texture,
                    wrap: Default::default(),
                    coordinates: [a, b, c].map(in_picture),
                };
                paint.push_textured_face(index, face);
            } else if let Some(color) = material.color {
                paint.push_face_color(index, color);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Model {
        let Model { mesh, paint, notes } = &mut self.model;
        // Exporters give a mesh with no material a grey one, which is no colour of its own.
        if paint.textured_faces.is_empty()
            && paint.face_colors.len() == mesh.triangles.len()
            && is_one_grey(paint.face_colors.iter())
        {
            paint.face_colors.clear();
        }
        if self.vertex_colors.len() == mesh.vertices.len()
            && !self.vertex_colors.contains(&None)
            && is_one_grey(self.vertex_colors.iter().flatten())
        {
            self.vertex_colors.clear();
        }
        // OBJ does not multiply its colours, so the vertices' stand in place of the materials'.
        if !self.vertex_colors.is_empty() {
            let white = white_level(self.vertex_colors.iter().flatten());
            let scaled = |color: &Option<Vec3>| color.map_or(Vec3::ONE, |color| color / white);
            paint.vertex_colors = self.vertex_colors.iter().map(scaled).collect();
            paint.face_colors.clear();
            paint.textured_faces.clear();
        }
        paint.textures = self.materials.textures.textures;
        notes.extend(self.materials.first_problem);
        notes.extend(self.materials.textures.first_problem);
        // Without faces, the vertices of the other geometry are the points.
        if !mesh.triangles.is_empty() {
            let keywords = Vec::from_iter(self.left_out);
            notes.extend(left_out_note("statements without faces", &keywords));
        }
        self.model
    }
}

//! Triangle meshes: what the mesh readers make, and the sampler turns into points.

mod paint;
mod sample;
mod texture;
mod triangulate;

use glam::DVec3;
pub(super) use paint::{ColorSpace, Paint, TexturedFace};
pub(super) use texture::{Texture, TextureCache, TextureDecoder, Wrap};
pub(super) use triangulate::Triangulator;

use super::points::Builder;
use super::{Points, Problem};

/// Geometry alone. It need not be closed, and triangles that touch need not share their vertices.
#[derive(Default)]
pub struct TriangleMesh {
    /// In the file's coordinates.
    pub vertices: Vec<DVec3>,
    /// Indices of vertices, counter-clockwise as seen from the front.
    pub triangles: Vec<[u32; 3]>,
}

impl TriangleMesh {
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex as usize])
    }

    pub fn triangle_area(&self, triangle: usize) -> f64 {
        let [a, b, c] = self.corners(triangle);
        0.5 * (b - a).cross(c - a).length()
    }

    /// Returns its index. Refuses a vertex that the GPU's floats cannot hold.
    pub(super) fn add_vertex(&mut self, position: DVec3) -> Result<u32, Problem> {
        if !position.as_vec3().is_finite() {
            return Err("a vertex needs three finite numbers below 3e38".into());
        }
        let index = u32::try_from(self.vertices.len()).map_err(|_| "it has too many vertices")?;
        self.vertices.push(position);
        Ok(index)
    }
}

/// What a reader is asked for. Materials can name textures that take seconds to decode.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Geometry,
    GeometryAndMaterials,
}

/// A mesh file's contents.
#[derive(Default)]
pub(super) struct Model {
    pub mesh: TriangleMesh,
    pub paint: Paint,
    /// What the reader passed over.
    pub notes: Vec<String>,
}

impl Model {
    /// `count` points on its surface, or its vertices if it has no faces.
    pub fn into_points(self, count: u32) -> Result<Points, Problem> {
        let mut points = if self.mesh.triangles.is_empty() {
            self.vertices_as_points()
        } else {
            sample::sample_surface(&self.mesh, &self.paint, count)?
        };
        points.add_notes(self.notes);
        Ok(points)
    }

    fn vertices_as_points(&self) -> Points {
        let mut points = Builder::default();
        points.colors_are_bytes = true;
        for (index, position) in self.mesh.vertices.iter().enumerate() {
            points.push_position(*position);
            if !self.paint.vertex_colors.is_empty() {
                points.set_color(index, 255.0 * self.paint.vertex_srgb(index));
            }
        }
        points.finish()
    }
}

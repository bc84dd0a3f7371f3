//! The colours of a mesh: those of its vertices, its faces and its textures, multiplied together.

use glam::{Vec2, Vec3};

use super::TriangleMesh;
use super::texture::{Texture, Wrap};

/// The space in which a format gives, interpolates and multiplies its colours.
#[derive(Clone, Copy, Default)]
pub enum ColorSpace {
    #[default]
    Srgb,
    Linear,
}

impl ColorSpace {
    /// The sRGB transfer function (IEC 61966-2-1).
    fn encode_srgb(self, color: Vec3) -> Vec3 {
        match self {
            Self::Srgb => color,
            Self::Linear => color.map(|level| match level {
                ..=0.003_130_8 => 12.92 * level,
                _ => 1.055 * level.powf(1.0 / 2.4) - 0.055,
            }),
        }
    }

    fn decode_srgb(self, color: Vec3) -> Vec3 {
        match self {
            Self::Srgb => color,
            Self::Linear => color.map(|level| match level {
                ..=0.040_45 => level / 12.92,
                _ => ((level + 0.055) / 1.055).powf(2.4),
            }),
        }
    }
}

#[derive(Clone, Copy)]
pub struct TexturedFace {
    /// An index into [`Paint::textures`].
    pub texture: u32,
    pub wrap: [Wrap; 2],
    /// For each corner. The picture's top left is (0, 0).
    pub coordinates: [Vec2; 3],
}

/// Channels run from 0 to 1. A list may end early, and whatever lies past its end is white.
#[derive(Default)]
pub struct Paint {
    pub space: ColorSpace,
    pub vertex_colors: Vec<Vec3>,
    pub face_colors: Vec<Vec3>,
    pub textured_faces: Vec<Option<TexturedFace>>,
    pub textures: Vec<Texture>,
}

fn color_at(colors: &[Vec3], index: usize) -> Vec3 {
    colors.get(index).copied().unwrap_or(Vec3::ONE)
}

impl Paint {
    pub fn is_empty(&self) -> bool {
        self.vertex_colors.is_empty()
            && self.face_colors.is_empty()
            && self.textured_faces.is_empty()
    }

    /// Vertices are coloured in rising order.
    pub fn push_vertex_color(&mut self, vertex: usize, color: Vec3) {
        self.vertex_colors.resize(vertex, Vec3::ONE);
        self.vertex_colors.push(color);
    }

    /// Triangles are coloured in rising order.
    pub fn push_face_color(&mut self, triangle: usize, color: Vec3) {
        self.face_colors.resize(triangle, Vec3::ONE);
        self.face_colors.push(color);
    }

    /// Triangles are textured in rising order.
    pub fn push_textured_face(&mut self, triangle: usize, face: TexturedFace) {
        self.textured_faces.resize(triangle, None);
        self.textured_faces.push(Some(face));
    }

    pub fn vertex_srgb(&self, vertex: usize) -> Vec3 {
        self.space
            .encode_srgb(color_at(&self.vertex_colors, vertex))
    }

    pub fn surface_srgb(&self, mesh: &TriangleMesh, triangle: usize, barycentric: Vec3) -> Vec3 {
        let corners = mesh.triangles[triangle];
        let [a, b, c] = corners.map(|vertex| color_at(&self.vertex_colors, vertex as usize));
        let mut color = a * barycentric.x + b * barycentric.y + c * barycentric.z;
        color *= color_at(&self.face_colors, triangle);
        if let Some(Some(face)) = self.textured_faces.get(triangle) {
            let [a, b, c] = face.coordinates;
            let at = a * barycentric.x + b * barycentric.y + c * barycentric.z;
            let texel = self.textures[face.texture as usize].nearest_srgb(at, face.wrap);
            color *= self.space.decode_srgb(texel);
        }
        self.space.encode_srgb(color)
    }
}

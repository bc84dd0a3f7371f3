//! Lays a file's points in the plane y = 0, where a flat system runs.

use glam::{DMat3, DVec3, Vec3};

use super::Points;
use crate::particle::{Uint4, pack, vector_of};

/// An axis is a shape's thickness if the shape is this many times as tall.
const MIN_HEIGHT_TO_THICKNESS: f64 = 4.0;

/// The plane that a file's points lie in or near.
#[derive(Clone, Copy, PartialEq)]
enum Plane {
    Xz,
    Xy,
    Zy,
}

impl Plane {
    /// Takes the plane to y = 0 and drops its normal. The camera of a flat scene has -z pointing up
    /// the screen, so that is where y goes.
    fn projection(self) -> DMat3 {
        match self {
            Self::Xz => DMat3::from_cols(DVec3::X, DVec3::ZERO, DVec3::Z),
            Self::Xy => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::ZERO),
            Self::Zy => DMat3::from_cols(DVec3::ZERO, DVec3::NEG_Z, DVec3::X),
        }
    }
}

impl Points {
    /// The same points for a flat system, with a note of what changed. `None` if nothing has to.
    pub fn flattened(&self) -> Option<Self> {
        let (low, high) = self.extent();
        let size = high - low;
        let speeds = self.velocities.iter().map(|word| vector_of(word).abs());
        let fastest = speeds.fold(Vec3::ZERO, Vec3::max);
        let is_zero = |axis: usize| low[axis] == 0.0 && high[axis] == 0.0 && fastest[axis] == 0.0;
        let is_thin = |axis: usize| size[axis] * MIN_HEIGHT_TO_THICKNESS < size.y;
        let (x, y, z) = (0, 1, 2);
        if is_zero(y) {
            return None;
        }
        let (plane, normal) = if is_zero(z) || is_thin(z) {
            (Plane::Xy, z)
        } else if is_thin(x) {
            (Plane::Zy, x)
        } else {
            (Plane::Xz, y)
        };
        let projection = plane.projection();
        let project = |word: &Uint4| {
            // Adding zero turns -0 into 0.
            let projected = projection * vector_of(word).as_dvec3() + 0.0;
            pack(projected.as_vec3(), word[3])
        };
        let mut flat = Self {
            origin: projection * self.origin + 0.0,
            positions: self.positions.iter().map(project).collect(),
            velocities: self.velocities.iter().map(project).collect(),
            masses: self.masses.clone(),
            note: self.note.clone(),
            summary: Default::default(),
            ..*self
        };
        let mut changes = Vec::new();
        match plane {
            Plane::Xz => {}
            Plane::Xy => changes.push("its y becomes -z".into()),
            Plane::Zy => changes.push("its y becomes -z and its z becomes x".into()),
        }
        if !is_zero(normal) {
            let axis = ["x", "y", "z"][normal];
            changes.push(format!("its own {axis} and v{axis} are left out"));
        }
        flat.add_note(format!(
            "particles.flat lays it in the plane y = 0, so {}",
            changes.join(", and ")
        ));
        Some(flat)
    }
}

//! The points of each mesh that the rigid bodies' kernel tests for contact.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec4};

use super::mesh::{DistanceField, Meshes};
use super::shape::Field;
use crate::gpu::{Buffer, Gpu, Purpose};
use crate::scene::Scene;

/// `shaders/sim/colliders/features.wgsl` has the same number.
const MESH_FEATURES: usize = 256;
/// How far under the surface a feature lies, at a width of 1.
const DEPTH: f64 = 0.008;

#[derive(Clone)]
pub struct MeshFeatures {
    /// For each collider.
    fields: Vec<Option<Field>>,
    /// For each collider up to the last mesh, the centres and radii of its balls at a width of 1.
    pub buffer: Buffer<Vec4>,
}

/// A ball that touches the surface from inside, near a point of it.
fn ball_under(field: &DistanceField, point: DVec3) -> Vec4 {
    let centre = point - DEPTH * field.surface_at(point).1;
    let radius = (-field.surface_at(centre).0).max(0.0);
    centre.extend(radius).as_vec4()
}

impl MeshFeatures {
    /// It waits for an upload, unless the running ones serve.
    pub fn new(
        gpu: &Arc<Gpu>,
        own_scene: &Scene,
        meshes: &Meshes,
        running: Option<&Self>,
    ) -> Result<Self> {
        let field_of = |collider| meshes.field(collider).cloned().map(Field);
        let fields: Vec<_> = own_scene.colliders.iter().map(field_of).collect();
        if let Some(running) = running.filter(|running| running.fields == fields) {
            return Ok(running.clone());
        }
        let mut balls = vec![Vec4::ZERO];
        for (index, field) in fields.iter().enumerate() {
            if let Some(Field(field)) = field {
                let points = field
                    .solid
                    .surface_points
                    .iter()
                    .cycle()
                    .take(MESH_FEATURES);
                balls.resize(index * MESH_FEATURES, Vec4::ZERO);
                balls.extend(points.map(|point| ball_under(field, *point)));
                balls.resize((index + 1) * MESH_FEATURES, Vec4::ZERO);
            }
        }
        let buffer = Buffer::new(gpu, "mesh features", Purpose::Other, balls.len())?;
        gpu.wait(gpu.upload(&buffer, &balls)?)?;
        Ok(Self { fields, buffer })
    }
}

//! Draws the colliders and the bounds by ray marching,
//! with the simulation's own distance functions.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::Targets;
use crate::gpu::{Buffer, Gpu, Image, Kernel, UniformRing, bindings, shader_struct};
use crate::render::collider_table::{BodyBuffers, ColliderTable, HasMeshes};
use crate::render::frame::Frame;
use crate::render::lazy::Kernels;
use crate::render::solids::SHADOW_PASS;
use crate::render::view::View;
use crate::shader_params::Collider;

pub const PASS: &str = "collider ray march";
/// `shaders/render/basic/body_shadows.wgsl` has the same number.
const SHADOW_THREADS: UVec2 = UVec2::splat(128);

bindings! {
    struct MarchBuffers<'a> {
        view: &'a UniformRing<View>,
        colliders: &'a Buffer<Collider>,
        shadow_map: &'a Buffer<u32>,
        depths: &'a Buffer<f32>,
        backdrop: &'a Image,
    }
}

shader_struct! {
    struct ShadowConstants {
        mask: u32,
    }
}

pub struct ColliderMarch(Kernel<()>);

impl Kernels for ColliderMarch {
    type Variant = HasMeshes;

    fn build(gpu: &Arc<Gpu>, has_meshes: HasMeshes) -> Result<Self> {
        let module = has_meshes.module(gpu, "#include render/basic/colliders")?;
        Ok(Self(module.kernel("march_colliders")?))
    }
}

impl ColliderMarch {
    /// Writes every pixel of the depths and of the opaque image.
    pub(super) fn draw(&self, frame: &mut Frame, targets: &Targets, table: &ColliderTable) {
        let buffers = MarchBuffers {
            view: frame.view_buffer,
            colliders: &table.buffer,
            shadow_map: &targets.shadow_map,
            depths: &targets.depths,
            backdrop: &targets.opaque,
        };
        let kernel = self.0.bind(&[&buffers, &frame.shot.shown.meshes]);
        frame
            .ops
            .push(kernel.over_pixels(frame.view.size, &()).named(PASS));
    }
}

pub struct BodyShadows(Kernel<ShadowConstants>);

impl Kernels for BodyShadows {
    type Variant = HasMeshes;

    fn build(gpu: &Arc<Gpu>, has_meshes: HasMeshes) -> Result<Self> {
        let module = has_meshes.module(gpu, "#include render/basic/body_shadows")?;
        Ok(Self(module.kernel("cast_body_shadows")?))
    }
}

impl BodyShadows {
    /// Adds the table's rigid bodies, which have a bit each in `mask`, to the shadow map.
    pub(super) fn cast(
        &self,
        frame: &mut Frame,
        targets: &Targets,
        table: &ColliderTable,
        mask: u32,
    ) {
        let shown = frame.shot.shown;
        let Some(bodies) = &shown.bodies else {
            return;
        };
        let buffers = BodyBuffers {
            body_states: &bodies.slot.rigid_bodies,
            colliders: &table.buffer,
        };
        let kernel = self.0.bind(&[
            &buffers,
            &("view", frame.view_buffer),
            &("shadow_heights", &targets.shadow_map),
            &shown.meshes,
        ]);
        let op = kernel.over_pixels(SHADOW_THREADS, &ShadowConstants { mask });
        frame.ops.push(op.named(SHADOW_PASS));
    }
}

//! Draws the colliders and the bounds by ray marching,
//! with the simulation's own distance functions.

use std::sync::Arc;

use anyhow::Result;

use super::frame::{Frame, SurfaceTargets};
use super::view::View;
use crate::gpu::{Buffer, Gpu, Image, Kernel, Module, Op, Purpose, bindings};
use crate::scene::Section;
use crate::shader_params::Collider;

pub const PASS: &str = "collider ray march";

bindings! {
    struct MarchBuffers<'a> {
        view: &'a Buffer<View>,
        colliders: &'a Buffer<Collider>,
        shadow_map: &'a Buffer<u32>,
        depths: &'a Buffer<f32>,
        backdrop: &'a Image,
    }
}

pub struct Colliders {
    march: Kernel<()>,
    table: Buffer<Collider>,
}

impl Colliders {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let capacity = *Section::Collider.count().end();
        Ok(Self {
            march: Module::new(gpu, 128, "#include render/colliders")?.kernel("march_colliders")?,
            table: Buffer::new(gpu, "drawn colliders", Purpose::Other, capacity)?,
        })
    }

    /// Writes every pixel of the depths and of the opaque image.
    pub fn draw(&self, frame: &mut Frame, targets: &SurfaceTargets) {
        let shot = frame.shot;
        let at_this_moment = |block| {
            Collider::new(
                &crate::scene::params::Collider::at(block, shot.time()),
                shot.origin,
            )
        };
        let colliders: Vec<_> = shot.visible_colliders().map(at_this_moment).collect();
        if !colliders.is_empty() {
            frame.ops.push(Op::write(PASS, &self.table, &colliders));
        }
        let buffers = MarchBuffers {
            view: frame.view_buffer,
            colliders: &self.table,
            shadow_map: &targets.shadow_map,
            depths: &targets.depths,
            backdrop: &targets.opaque,
        };
        let op = self
            .march
            .bind(&[&buffers])
            .over_pixels(frame.view.size, &());
        frame.ops.push(op.named(PASS));
    }
}

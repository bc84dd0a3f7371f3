//! The ray tracer, which draws the sky, the colliders, the glass and the liquid.

use std::sync::Arc;

use anyhow::Result;

use super::Lighting;
use super::uniform::{LightUniform, Material};
use crate::gpu::{Gpu, Kernel};
use crate::render::collider_table::HasMeshes;
use crate::render::frame::Frame;
use crate::render::lazy::Kernels;
use crate::wgsl;

pub const PASS: &str = "ray trace";

#[derive(Clone, Copy, PartialEq)]
pub struct TracerVariant {
    pub has_meshes: HasMeshes,
    pub has_water: bool,
}

impl TracerVariant {
    /// The side of a workgroup, in pixels. With water and meshes, NVIDIA's compiler takes so many
    /// registers that too few threads run to hide the texture reads. A group of 1,024 threads
    /// limits it to 64 each, which makes the pass a fifth faster. Other drivers may spill badly, or
    /// refuse such a group.
    fn group_side(self, gpu: &Gpu) -> u32 {
        const USUAL: u32 = 8;
        const LARGE: u32 = 32;
        let adapter = &gpu.adapter;
        let suits_large =
            adapter.driver.starts_with("NVIDIA") && adapter.limits.group_threads >= LARGE * LARGE;
        if suits_large && self.has_water && self.has_meshes.0 {
            LARGE
        } else {
            USUAL
        }
    }
}

pub struct Tracer(Kernel<()>);

impl Kernels for Tracer {
    type Variant = TracerVariant;

    fn build(gpu: &Arc<Gpu>, variant: TracerVariant) -> Result<Self> {
        let source = wgsl::with_constants(
            "render/lit/trace",
            &[
                ("HAS_WATER", variant.has_water.to_string()),
                ("GROUP_SIDE", format!("{}u", variant.group_side(gpu))),
            ],
        );
        let module = variant.has_meshes.module(gpu, &source)?;
        module.check::<LightUniform>("Light")?;
        module.check::<Material>("Material")?;
        Ok(Self(module.kernel("trace_pixels")?))
    }
}

impl Tracer {
    /// Writes every pixel of the traced image and of the depths.
    pub fn draw(&self, frame: &mut Frame, lighting: &Lighting) {
        let op = self.0.bind(&[lighting]).over_pixels(frame.view.size, &());
        frame.ops.push(op.named(PASS));
    }
}

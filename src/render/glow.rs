//! Splats glowing particles, with their streaks and trails, into the film.
//! In the basic light, a liquid's thickness is splatted the same way.

use std::sync::Arc;

use anyhow::Result;

use super::film::{self, Film};
use super::frame::Frame;
use super::layer::Layer;
use super::lazy::Kernels;
use super::trails::{TrailConstants, TrailHistory};
use crate::gpu::{Bind, Bindings, Gpu, Image, Kernel, Module, Resource, bindings, shader_struct};
use crate::wgsl;

const PASS: &str = "splat";

shader_struct! {
    #[derive(Default)]
    struct SplatConstants {
        count: u32,
        first_id: u32,
        trail_count: u32,
        newest_row: u32,
        newest_age: f32,
        interval: f32,
    }
}

shader_struct! {
    struct DenseSplatConstants {
        count: u32,
        first_id: u32,
    }
}

bindings! {
    /// What hides and dims a glow in the basic light.
    pub struct GlowInputs {
        depths: Resource,
        liquid_depths: Resource,
        absorption: Image,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum GlowLighting {
    Basic,
    /// Dimmed by smoke, haze and a traced liquid.
    Lit,
}

pub struct Glow {
    splat: Kernel<SplatConstants>,
    splat_dense: Kernel<DenseSplatConstants>,
    pub record_trails: Kernel<TrailConstants>,
}

impl Kernels for Glow {
    type Variant = GlowLighting;

    fn build(gpu: &Arc<Gpu>, lighting: GlowLighting) -> Result<Self> {
        let lit = (
            "render/glow_transmittance",
            "#include render/lit/glow_transmittance",
        );
        let replaced = Vec::from_iter((lighting == GlowLighting::Lit).then_some(lit));
        let source = format!("{}\n#include render/glow", film::atomics_source(gpu));
        let source = wgsl::expand_replacing(&source, &replaced);
        let module = Module::new(gpu, gpu.tuning.group(PASS), &source)?;
        Ok(Self {
            splat: module.kernel("splat")?,
            splat_dense: module.kernel("splat_dense")?,
            record_trails: module.kernel("record_trails")?,
        })
    }
}

impl Glow {
    /// `inputs` has what hides and dims the layer.
    pub fn splat(
        &self,
        frame: &mut Frame,
        layer: &Layer,
        film: &Film,
        trails: Option<&TrailHistory>,
        inputs: &[&dyn Bindings],
    ) {
        // The constants keep the kernel away from a stand-in.
        let stand_in: &dyn Bind = &layer.shown.slot.chunks[0].positions;
        let history = ("history", trails.map_or(stand_in, |trails| &trails.points));
        let buffers = [inputs, &[&film.buffers, &history]].concat();
        if layer.is_dense {
            frame.each_chunk(layer, &self.splat_dense, &buffers, |kernel, chunk| {
                let constants = DenseSplatConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                };
                kernel.over(chunk.len(), &constants).named(PASS)
            });
            return;
        }
        let mut constants = SplatConstants::default();
        if let Some(trails) = trails {
            constants.trail_count = trails.trail_count;
            constants.newest_row = trails.newest_row();
            constants.newest_age = (frame.shot.time() - trails.newest_time()).max(0.0) as f32;
            constants.interval = trails.interval as f32;
        }
        frame.each_chunk(layer, &self.splat, &buffers, |kernel, chunk| {
            let constants = SplatConstants {
                count: chunk.len(),
                first_id: chunk.first_id,
                ..constants
            };
            kernel.over(chunk.len(), &constants).named(PASS)
        });
    }
}

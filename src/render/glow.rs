//! Splats glowing particles, with their streaks and trails, into the film.
//! A liquid's thickness is splatted the same way.

use std::sync::Arc;

use anyhow::Result;

use super::film::Film;
use super::frame::{Frame, SurfaceTargets};
use super::layer::Layer;
use super::trails::{TrailConstants, TrailHistory};
use crate::gpu::{Bind, Bindings, Gpu, Image, Kernel, Module, bindings, shader_struct};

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
    struct SplatInputs<'a> {
        history: &'a dyn Bind,
        depths: &'a dyn Bind,
        liquid_depths: &'a dyn Bind,
        absorption: &'a Image,
    }
}

pub struct Glow {
    splat: Kernel<SplatConstants>,
    splat_dense: Kernel<DenseSplatConstants>,
    pub record_trails: Kernel<TrailConstants>,
}

impl Glow {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let bits = if gpu.adapter.limits.atomics_64 {
            64
        } else {
            32
        };
        let source = format!("#include render/film_{bits}\n#include render/glow");
        let module = Module::new(gpu, gpu.tuning.group(PASS), &source)?;
        Ok(Self {
            splat: module.kernel("splat")?,
            splat_dense: module.kernel("splat_dense")?,
            record_trails: module.kernel("record_trails")?,
        })
    }

    pub fn splat(
        &self,
        frame: &mut Frame,
        layer: &Layer,
        film: &Film,
        surfaces: Option<&SurfaceTargets>,
        trails: Option<&TrailHistory>,
    ) {
        // The view's flags and the constants keep the kernel away from a stand-in.
        let stand_in: &dyn Bind = &layer.shown.slot.chunks[0].positions;
        let liquid = surfaces.and_then(|surfaces| surfaces.liquid.as_ref());
        let inputs = SplatInputs {
            history: trails.map_or(stand_in, |trails| &trails.points),
            depths: surfaces.map_or(stand_in, |surfaces| &surfaces.depths),
            liquid_depths: liquid.map_or(stand_in, |liquid| &liquid.depths),
            absorption: film.light.half_size(),
        };
        let buffers: [&dyn Bindings; 2] = [&film.buffers, &inputs];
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

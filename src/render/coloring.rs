//! The density grid and the automatic range behind colouring by speed, density or heat.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::frame::Frame;
use super::layer::{DENSITY_SAMPLES, Layer, SystemLook};
use super::view::View;
use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, shader_struct};
use crate::scene::params::LookColor;

/// As in `appearance.wgsl`.
pub const DENSITY_CELLS: usize = 1 << 19;
/// The shader has the same number.
const RANGE_SAMPLES: usize = 2048;
const DENSITY_PASS: &str = "density grid";
const RANGE_PASS: &str = "colour range";

shader_struct! {
    struct DensityConstants {
        count: u32,
        first_id: u32,
        sample_count: u32,
    }
}

shader_struct! {
    struct FitConstants {
        count: u32,
        adaptation: f32,
        is_chosen: u32,
    }
}

pub struct Coloring {
    count_density: Kernel<DensityConstants>,
    choose_samples: Kernel<FitConstants>,
    fit_range: Kernel<FitConstants>,
    sample_slots: Buffer<u32>,
}

impl Coloring {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 512, "#include render/coloring")?;
        module.check::<View>("View")?;
        module.check::<SystemLook>("SystemLook")?;
        Ok(Self {
            count_density: module.kernel("count_density")?,
            choose_samples: module.kernel("choose_samples")?,
            sample_slots: Buffer::new(gpu, "colour samples", Purpose::Other, RANGE_SAMPLES)?,
            fit_range: module.kernel("fit_color_range")?,
        })
    }

    /// `adaptation` is the part of the way that an automatic range moves in this frame.
    pub fn update(&self, frame: &mut Frame, layer: &Layer, adaptation: f32) {
        let buffers = &frame.layer_buffers[layer.index];
        let mut ends = Vec4::new(layer.look.low as f32, layer.look.high as f32, 0.0, 0.0);
        match layer.look.color {
            LookColor::Speed | LookColor::Heat => {}
            LookColor::Density => {
                frame.push_for(layer, Op::fill(DENSITY_PASS, &buffers.density_grid, 0));
                let counts = ("density_counts", &buffers.density_grid);
                frame.each_chunk(layer, &self.count_density, &[&counts], |kernel, chunk| {
                    let constants = DensityConstants {
                        count: chunk.len(),
                        first_id: chunk.first_id,
                        sample_count: DENSITY_SAMPLES,
                    };
                    kernel.over(chunk.len(), &constants).named(DENSITY_PASS)
                });
                ends = ends.map(|density| density.max(1e-3).log2());
            }
            _ => return,
        }
        let op = if layer.look.auto_range {
            let chunk = &layer.shown.slot.chunks[0];
            let constants = FitConstants {
                count: chunk.len(),
                adaptation,
                is_chosen: layer.shown.is_shuffled.into(),
            };
            let samples = ("sample_slots", &self.sample_slots);
            if layer.shown.is_shuffled {
                let choose = frame.bind(&self.choose_samples, layer, chunk, &[&samples]);
                frame.push_for(
                    layer,
                    choose.over(chunk.len(), &constants).named(RANGE_PASS),
                );
            }
            let kernel = frame.bind(&self.fit_range, layer, chunk, &[&samples]);
            kernel.over_groups(1, &constants).named(RANGE_PASS)
        } else {
            Op::write(RANGE_PASS, &buffers.color_range, &[ends])
        };
        frame.push_for(layer, op);
    }
}

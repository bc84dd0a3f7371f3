//! The density grid and the automatic range behind colouring by speed, density or heat.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::frame::Frame;
use super::layer::{DENSITY_SAMPLES, Layer, SystemLook};
use super::view::View;
use crate::gpu::{Gpu, Kernel, Module, Op, shader_struct};
use crate::scene::params::LookColor;

/// As in `appearance.wgsl`.
pub const DENSITY_CELLS: usize = 1 << 19;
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
    }
}

pub struct Coloring {
    count_density: Kernel<DensityConstants>,
    fit_range: Kernel<FitConstants>,
}

impl Coloring {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 512, "#include render/coloring")?;
        module.check::<View>("View")?;
        module.check::<SystemLook>("SystemLook")?;
        Ok(Self {
            count_density: module.kernel("count_density")?,
            fit_range: module.kernel("fit_color_range")?,
        })
    }

    /// `adaptation` is the part of the way that an automatic range moves in this frame.
    pub fn update(&self, frame: &mut Frame, layer: &Layer, adaptation: f32) {
        let buffers = &frame.layer_buffers[layer.system.index];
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
            };
            let kernel = frame.bind(&self.fit_range, layer, chunk, &[]);
            kernel.over_groups(1, &constants).named(RANGE_PASS)
        } else {
            Op::write(RANGE_PASS, &buffers.color_range, &[ends])
        };
        frame.push_for(layer, op);
    }
}

//! The light that glowing particles shed on their surroundings.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec3;

use super::Lighting;
use crate::gpu::{Gpu, Kernel, Module, Op, shader_struct};
use crate::render::frame::Frame;
use crate::render::layer::{Layer, Style};
use crate::render::lazy::Kernels;

const PASS: &str = "light of glows";
/// `glow_light.wgsl` has these.
pub const LAMP_COUNT: usize = 16 * 16 * 16;
pub const LAMP_WORDS: usize = 6;
/// About how many of a layer's particles stand for all of them.
const SAMPLES: u32 = 1 << 15;

shader_struct! {
    struct GatherConstants {
        count: u32,
        first_id: u32,
        stride: u32,
        counts: f32,
    }
}

/// The radiant intensity of one count. All the glows in one cell must fit in 32 bits, with their
/// three channels summed, and with room for a sample that is larger than its share.
pub fn unit(layers: &[Layer]) -> f64 {
    let glows = layers.iter().filter(|layer| layer.style == Style::Glow);
    let total: f64 = glows.map(|layer| layer.count() * layer.film_weight()).sum();
    total.max(1e-12) / f64::from(u32::MAX / 8)
}

pub struct GlowLight {
    gather: Kernel<GatherConstants>,
    list_lamps: Kernel<()>,
    sum_light: Kernel<()>,
}

impl Kernels for GlowLight {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/lit/glow_light")?;
        Ok(Self {
            gather: module.kernel("gather_glows")?,
            list_lamps: module.kernel("list_lamps")?,
            sum_light: module.kernel("sum_glow_light")?,
        })
    }
}

impl GlowLight {
    pub fn fill(&self, frame: &mut Frame, lighting: &Lighting) {
        frame
            .ops
            .push(Op::fill(PASS, &lighting.targets.lamp_sums, 0));
        let unit = unit(frame.layers);
        for layer in frame.layers_where(|style| style == Style::Glow) {
            let stride = layer.shown.slot.count().div_ceil(SAMPLES);
            frame.each_chunk(layer, &self.gather, &[lighting], |kernel, chunk| {
                let constants = GatherConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                    stride,
                    counts: (f64::from(stride) * layer.film_weight() / unit) as f32,
                };
                kernel.over(chunk.len(), &constants).named(PASS)
            });
        }
        let list = self.list_lamps.bind(&[lighting]);
        let sum = self
            .sum_light
            .bind(&[&("written", &lighting.targets.glow_volume), lighting]);
        let cells = UVec3::splat(lighting.layout.sizes.glow_side());
        frame.ops.extend([
            list.over_groups(1, &()).named(PASS),
            sum.over_cells(cells, &()).named(PASS),
        ]);
    }
}

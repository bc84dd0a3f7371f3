//! Bloom, as a weighted sum of six Gaussians. Their weights add up to 1, so no light is gained.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec2, Vec4};

use super::film::{LightPyramid, image_bytes};
use crate::gpu::{Gpu, Kernel, Module, Op, shader_struct};

pub const PASS: &str = "bloom";
const GAUSSIANS: usize = 6;

shader_struct! {
    struct DownsampleConstants {
        size: UVec2,
    }
}

shader_struct! {
    struct HaloConstants {
        near_weights: Vec4,
        far_weights: Vec2,
        size: UVec2,
    }
}

pub struct Bloom {
    to_half: Kernel<DownsampleConstants>,
    to_quarter: Kernel<DownsampleConstants>,
    sum_halo: Kernel<HaloConstants>,
}

/// Weights follow each level's blur as a part of the height,
/// so the halo looks the same at any size.
fn weights(height: u32, radius: f32) -> [f32; GAUSSIANS] {
    let weights = std::array::from_fn(|index| {
        let octave = (LightPyramid::HALO_LEVEL + index) as f32 - (height as f32).log2();
        (-((octave + 8.0 - 5.0 * radius) / 3.0).powi(2)).exp()
    });
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

impl Bloom {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/bloom")?;
        Ok(Self {
            to_half: module.kernel("downsample_to_half")?,
            to_quarter: module.kernel("downsample_to_quarter")?,
            sum_halo: module.kernel("sum_halo")?,
        })
    }

    /// Blurs the full-size light into the halo.
    pub fn ops(&self, light: &LightPyramid, radius: f32) -> Vec<Op> {
        let mut ops = Vec::new();
        for (level, result) in light.levels.iter().enumerate().skip(1) {
            // Two levels come from each source, which halves the barriers.
            let is_second = level > 1 && level % 2 == 1;
            let source = &light.levels[level - if is_second { 2 } else { 1 }];
            let kernel = if is_second {
                &self.to_quarter
            } else {
                &self.to_half
            };
            let size = result.size();
            let op = kernel
                .bind(&[&("source", source), &("result", result)])
                .over_pixels(size, &DownsampleConstants { size });
            ops.push(
                op.named(PASS)
                    .independent(is_second)
                    .moving(image_bytes(source) + image_bytes(result)),
            );
        }
        let weights = weights(light.full_size().size().y, radius);
        let constants = HaloConstants {
            near_weights: Vec4::from_slice(&weights),
            far_weights: Vec2::from_slice(&weights[4..]),
            size: light.halo.size(),
        };
        let gaussians = light.coarser_from(LightPyramid::HALO_LEVEL);
        let kernel = self.sum_halo.bind(&[&gaussians, &("result", &light.halo)]);
        ops.push(
            kernel
                .over_pixels(constants.size, &constants)
                .named(PASS)
                .moving(2 * image_bytes(&light.halo)),
        );
        ops
    }
}

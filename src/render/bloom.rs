//! Bloom, as a weighted sum of six Gaussians. Their weights add up to 1, so no light is gained.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec2, Vec4};

use super::film::{LightPyramid, image_bytes};
use crate::gpu::{Gpu, Kernel, Module, Op, shader_struct};

pub const PASS: &str = "bloom";
const GAUSSIANS: usize = 6;

/// Levels of the pyramid that come from one source, and so need no barrier between them.
struct Stage {
    source: usize,
    results: &'static [usize],
}

const STAGES: [Stage; 3] = [
    Stage {
        source: 0,
        results: &[2],
    },
    Stage {
        source: 2,
        results: &[3, 4],
    },
    Stage {
        source: 4,
        results: &[5, 6, 7],
    },
];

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
    to_eighth: Kernel<DownsampleConstants>,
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
            to_eighth: module.kernel("downsample_to_eighth")?,
            sum_halo: module.kernel("sum_halo")?,
        })
    }

    fn downsample(&self, light: &LightPyramid, source_level: usize, level: usize) -> Op {
        let source = &light.levels[source_level];
        let result = &light.levels[level];
        let size = result.size();
        let (kernel, threads) = match level - source_level {
            1 => (&self.to_half, size),
            2 => (&self.to_quarter, size),
            // Its tile of the source is as large, so it has four threads for each pixel.
            _ => (&self.to_eighth, 2 * size),
        };
        kernel
            .bind(&[&("source", source), &("result", result)])
            .over_pixels(threads, &DownsampleConstants { size })
            .named(PASS)
            .moving(image_bytes(source) + image_bytes(result))
    }

    /// Blurs the full-size light into the halo.
    pub fn ops(&self, light: &LightPyramid, radius: f32) -> Vec<Op> {
        let mut ops = Vec::new();
        for stage in STAGES {
            for (index, &level) in stage.results.iter().enumerate() {
                let op = self.downsample(light, stage.source, level);
                ops.push(op.independent(index > 0));
            }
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

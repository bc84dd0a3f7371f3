//! Solid particles in the scene's light.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::Lighting;
use super::targets::SHADOW_OVERSAMPLING;
use crate::gpu::{Gpu, Kernel, Op, shader_struct};
use crate::render::collider_table::HasMeshes;
use crate::render::frame::Frame;
use crate::render::layer::Style;
use crate::render::lazy::Kernels;
use crate::render::solids::{RASTER_PASS, Rasteriser, SHADE_PASS, SHADOW_PASS, SolidTargets};

/// `FAR` in the shaders.
const FAR: f32 = 1e30;
/// The share of its disc that a dart covers.
const DART_COVERAGE: f32 = 0.25;
/// The map has one softness: that of a shadow this far from its caster, in the scene's radii.
const TYPICAL_THROW: f32 = 0.08;
/// How far specks take the normal of their heap.
const HEAP_SMOOTHING: f32 = 0.8;

shader_struct! {
    struct LitShadowConstants {
        count: u32,
        first_id: u32,
        size: UVec2,
        coverage: f32,
        _padding: u32,
    }
}

shader_struct! {
    struct FilterConstants {
        deviation: f32,
    }
}

shader_struct! {
    struct ShadeConstants {
        radius: f32,
        occlusion: f32,
        exposure_gain: f32,
        roughness: f32,
        metal: f32,
        smoothing: f32,
    }
}

pub struct Solids {
    cast_shadows: Kernel<LitShadowConstants>,
    filter_shadows: Kernel<FilterConstants>,
    shade: Kernel<ShadeConstants>,
}

impl Kernels for Solids {
    type Variant = HasMeshes;

    fn build(gpu: &Arc<Gpu>, has_meshes: HasMeshes) -> Result<Self> {
        let module = has_meshes.module(gpu, "#include render/lit/solids")?;
        Ok(Self {
            cast_shadows: module.kernel("cast_lit_shadows")?,
            filter_shadows: module.kernel("filter_shadows")?,
            shade: module.kernel("shade_lit_solids")?,
        })
    }
}

impl Solids {
    pub fn cast_shadows(&self, frame: &mut Frame, lighting: &Lighting) {
        let targets = lighting.targets;
        let size = SHADOW_OVERSAMPLING * targets.solid_shadows.size();
        frame.ops.push(Op::fill_start(
            SHADOW_PASS,
            &targets.sums,
            size.element_product(),
            0,
        ));
        let heights = ("shadow_heights", &targets.sums);
        for layer in frame.layers_where(Style::is_opaque) {
            frame.each_chunk(
                layer,
                &self.cast_shadows,
                &[&heights, lighting],
                |kernel, chunk| {
                    let constants = LitShadowConstants {
                        count: chunk.len(),
                        first_id: chunk.first_id,
                        size,
                        coverage: if layer.style == Style::Darts {
                            DART_COVERAGE
                        } else {
                            1.0
                        },
                        _padding: 0,
                    };
                    kernel.over(chunk.len(), &constants).named(SHADOW_PASS)
                },
            );
        }
        let light = &lighting.uniform;
        let penumbra = light.sun_radius * TYPICAL_THROW * light.scene_radius;
        let constants = FilterConstants {
            deviation: (penumbra * size.x as f32 / light.sun_extent.x).max(1.5),
        };
        let filter = self.filter_shadows.bind(&[
            &("nearest_casters", &targets.sums),
            &("shaded", &targets.solid_shadows),
        ]);
        frame.ops.push(
            filter
                .over_pixels(targets.solid_shadows.size(), &constants)
                .named(SHADOW_PASS),
        );
    }

    /// They have a depth buffer of their own, which the ray tracer then merges with the colliders.
    pub fn draw(&self, frame: &mut Frame, rasteriser: &Rasteriser, lighting: &Lighting) {
        let targets = SolidTargets {
            solid_depths: &lighting.targets.solid_depths,
            solid_surfaces: &lighting.targets.scratch,
            shaded: &lighting.targets.solids,
        };
        frame
            .ops
            .push(Op::fill(RASTER_PASS, targets.solid_depths, FAR.to_bits()));
        rasteriser.draw_opaque(frame, &targets, |frame, layer| {
            let constants = ShadeConstants {
                radius: layer.radius() as f32,
                occlusion: layer.look.occlusion as f32,
                exposure_gain: layer.exposure_gain(frame.shot),
                roughness: layer.look.roughness as f32,
                metal: layer.look.metal as f32,
                smoothing: if layer.specks() > 1 {
                    HEAP_SMOOTHING
                } else {
                    0.0
                },
            };
            frame.each_pixel(
                SHADE_PASS,
                layer,
                &self.shade,
                &constants,
                &[&targets, lighting],
            );
        });
    }
}

//! Solid particles in the basic light, with a shadow map and ambient occlusion.

use std::sync::Arc;

use anyhow::Result;

use super::Targets;
use crate::gpu::{Gpu, Kernel, Module, shader_struct};
use crate::render::frame::Frame;
use crate::render::layer::Style;
use crate::render::lazy::Kernels;
use crate::render::solids::{Rasteriser, SHADE_PASS, SHADOW_PASS, SolidTargets};

shader_struct! {
    struct ShadowConstants {
        count: u32,
        first_id: u32,
    }
}

pub struct Solids {
    cast_shadows: Kernel<ShadowConstants>,
    shade: Kernel<()>,
}

impl Kernels for Solids {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/basic/solids")?;
        Ok(Self {
            cast_shadows: module.kernel("cast_shadows")?,
            shade: module.kernel("shade")?,
        })
    }
}

impl Solids {
    /// Every layer but the glows casts shadows, on all the others.
    pub(super) fn cast_shadows(&self, frame: &mut Frame, targets: &Targets) {
        let heights = ("shadow_heights", &targets.shadow_map);
        for layer in frame.layers_where(|style| style != Style::Glow) {
            frame.each_chunk(layer, &self.cast_shadows, &[&heights], |kernel, chunk| {
                let constants = ShadowConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                };
                kernel.over(chunk.len(), &constants).named(SHADOW_PASS)
            });
        }
    }

    /// Draws the opaque layers over the colliders.
    pub(super) fn draw(&self, frame: &mut Frame, rasteriser: &Rasteriser, targets: &Targets) {
        let solid_targets = SolidTargets {
            solid_depths: &targets.depths,
            solid_surfaces: &targets.scratch,
            shaded: &targets.opaque,
        };
        let shadow_map = ("shadow_map", &targets.shadow_map);
        rasteriser.draw_opaque(frame, &solid_targets, |frame, layer| {
            frame.each_pixel(
                SHADE_PASS,
                layer,
                &self.shade,
                &(),
                &[&solid_targets, &shadow_map],
            );
        });
    }
}

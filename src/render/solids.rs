//! Spheres and darts, rasterised in compute, with a shadow map and ambient occlusion.

use std::sync::Arc;

use anyhow::Result;

use super::frame::{Frame, SurfaceTargets};
use super::layer::{Layer, Style};
use crate::gpu::{Bind, Buffer, Gpu, Image, Kernel, Module, Op, Resource, bindings, shader_struct};

pub const RASTER_PASS: &str = "rasterise";
pub const SHADE_PASS: &str = "shade";
pub const SHADOW_PASS: &str = "shadow map";
/// Pixels that one system's squares may cover in a frame.
/// Past it they are drawn smaller, never slower.
const PIXEL_BUDGET: f32 = 2e9;
const SOFTWARE_PIXEL_BUDGET: f32 = 1e8;
const MAX_LANES: u32 = 32;
/// What one dispatch can safely number.
const MAX_THREADS: u32 = 1 << 28;

shader_struct! {
    struct ShadowConstants {
        count: u32,
        first_id: u32,
    }
}

shader_struct! {
    struct RasterConstants {
        count: u32,
        first_id: u32,
        lane_bits: u32,
        max_radius: f32,
        is_dart: u32,
        writes_surfaces: u32,
        keeps_behind_walls: u32,
    }
}

bindings! {
    pub struct RasterTargets<'a> {
        nearest: &'a Buffer<f32>,
        surfaces: &'a Buffer<f32>,
        wall_depths: Resource,
    }
}

bindings! {
    struct ShadeBuffers<'a> {
        solid_depths: &'a Buffer<f32>,
        solid_surfaces: &'a Buffer<f32>,
        shadow_map: &'a Buffer<u32>,
        shaded: &'a Image,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum RasterPass {
    /// Finds each pixel's nearest depth.
    Depth,
    /// Lets the particle at that depth leave its colour and normal.
    Surfaces,
    /// Finds the nearest depth of those whose centres no wall hides.
    DepthWithinWalls,
}

pub struct Solids {
    cast_shadows: Kernel<ShadowConstants>,
    rasterise: Kernel<RasterConstants>,
    shade: Kernel<()>,
    pixel_budget: f32,
}

impl Solids {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/solids")?;
        Ok(Self {
            cast_shadows: module.kernel("cast_shadows")?,
            rasterise: module.kernel("rasterise")?,
            shade: module.kernel("shade")?,
            pixel_budget: if gpu.adapter.is_software() {
                SOFTWARE_PIXEL_BUDGET
            } else {
                PIXEL_BUDGET
            },
        })
    }

    /// Every layer but the glows casts shadows, on all the others.
    pub fn cast_shadows(&self, frame: &mut Frame, targets: &SurfaceTargets) {
        if frame.view.shadow == 0.0 {
            return;
        }
        frame
            .ops
            .push(Op::fill(SHADOW_PASS, &targets.shadow_map, 0));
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

    pub fn rasterise(
        &self,
        frame: &mut Frame,
        layer: &Layer,
        targets: &RasterTargets,
        pass: RasterPass,
    ) {
        let count = layer.shown.slot.count();
        let max_radius = (0.5 * (self.pixel_budget / count as f32).sqrt()).clamp(2.0, 120.0);
        // As many threads a particle as it is typically wide.
        let radius = layer.radius() as f32 * frame.view.focal / frame.view.distance;
        let width = (2.0 * radius.min(max_radius)) as u32;
        let lane_bits = width.min(MAX_THREADS / count).clamp(1, MAX_LANES).ilog2();
        frame.each_chunk(layer, &self.rasterise, &[targets], |kernel, chunk| {
            let constants = RasterConstants {
                count: chunk.len(),
                first_id: chunk.first_id,
                lane_bits,
                max_radius,
                is_dart: (layer.style == Style::Darts).into(),
                writes_surfaces: (pass == RasterPass::Surfaces).into(),
                keeps_behind_walls: (pass == RasterPass::DepthWithinWalls).into(),
            };
            kernel
                .over(chunk.len() << lane_bits, &constants)
                .named(RASTER_PASS)
        });
    }

    /// Draws the opaque layers over the colliders. They all go into the depths before any is
    /// shaded, so that they hide and darken each other.
    pub fn draw(&self, frame: &mut Frame, targets: &SurfaceTargets) {
        let raster = RasterTargets {
            nearest: &targets.depths,
            surfaces: &targets.scratch,
            // It stands in, and is not read.
            wall_depths: targets.shadow_map.resource(),
        };
        let shading = ShadeBuffers {
            solid_depths: &targets.depths,
            solid_surfaces: &targets.scratch,
            shadow_map: &targets.shadow_map,
            shaded: &targets.opaque,
        };
        for layer in frame.layers_where(Style::is_opaque) {
            self.rasterise(frame, layer, &raster, RasterPass::Depth);
        }
        for layer in frame.layers_where(Style::is_opaque) {
            frame.push_for(layer, Op::fill(RASTER_PASS, &targets.scratch, 0));
            self.rasterise(frame, layer, &raster, RasterPass::Surfaces);
            frame.each_pixel(SHADE_PASS, layer, &self.shade, &(), &[&shading]);
        }
    }
}

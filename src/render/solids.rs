//! Spheres and darts, rasterised in compute. Either light then shades them.

use std::sync::Arc;

use anyhow::Result;

use super::frame::Frame;
use super::layer::{Layer, Style};
use super::lazy::Kernels;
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
    struct RasterConstants {
        count: u32,
        first_id: u32,
        lane_bits: u32,
        max_radius: f32,
        is_dart: u32,
        writes_surfaces: u32,
        keeps_behind_walls: u32,
        specks: u32,
        speck_size: f32,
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
    /// Where the opaque layers go, under the names that the shading kernels use.
    pub struct SolidTargets<'a> {
        solid_depths: &'a Buffer<f32>,
        solid_surfaces: &'a Buffer<f32>,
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

pub struct Rasteriser {
    kernel: Kernel<RasterConstants>,
    pixel_budget: f32,
}

impl Kernels for Rasteriser {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        Ok(Self {
            kernel: Module::new(gpu, 128, "#include render/solids")?.kernel("rasterise")?,
            pixel_budget: if gpu.adapter.is_software() {
                SOFTWARE_PIXEL_BUDGET
            } else {
                PIXEL_BUDGET
            },
        })
    }
}

impl Rasteriser {
    pub fn rasterise(
        &self,
        frame: &mut Frame,
        layer: &Layer,
        targets: &RasterTargets,
        pass: RasterPass,
    ) {
        let specks = layer.specks();
        // Together they have a little more than the whole particle's cross-section.
        let speck_size = (1.3 / specks as f32).sqrt().min(1.0);
        let count = layer.shown.slot.count() * specks;
        let max_radius = (0.5 * (self.pixel_budget / count as f32).sqrt()).clamp(2.0, 120.0);
        // As many threads a particle as it is typically wide.
        let radius = speck_size * layer.radius() as f32 * frame.view.focal / frame.view.distance;
        let width = (2.0 * radius.min(max_radius)) as u32;
        let lane_bits = width.min(MAX_THREADS / count).clamp(1, MAX_LANES).ilog2();
        // Without a streak the kernel writes no motions, so any buffer can stand in.
        let motions = (
            "motions",
            frame
                .motions
                .map_or(targets.surfaces.resource(), Bind::resource),
        );
        frame.each_chunk(
            layer,
            &self.kernel,
            &[targets, &motions],
            |kernel, chunk| {
                let constants = RasterConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                    lane_bits,
                    max_radius,
                    is_dart: (layer.style == Style::Darts).into(),
                    writes_surfaces: (pass == RasterPass::Surfaces).into(),
                    keeps_behind_walls: (pass == RasterPass::DepthWithinWalls).into(),
                    specks,
                    speck_size,
                };
                kernel
                    .over((chunk.len() * specks) << lane_bits, &constants)
                    .named(RASTER_PASS)
            },
        );
    }

    /// Draws the opaque layers, and has `shade` light each. They all go into the depths before any
    /// is shaded, so that they hide and darken each other.
    pub fn draw_opaque(
        &self,
        frame: &mut Frame,
        targets: &SolidTargets,
        shade: impl Fn(&mut Frame, &Layer),
    ) {
        let raster = RasterTargets {
            nearest: targets.solid_depths,
            surfaces: targets.solid_surfaces,
            // It stands in, and is not read.
            wall_depths: frame.view_buffer.resource(),
        };
        for layer in frame.layers_where(Style::is_opaque) {
            self.rasterise(frame, layer, &raster, RasterPass::Depth);
        }
        for layer in frame.layers_where(Style::is_opaque) {
            frame.push_for(layer, Op::fill(RASTER_PASS, targets.solid_surfaces, 0));
            self.rasterise(frame, layer, &raster, RasterPass::Surfaces);
            shade(frame, layer);
        }
    }
}

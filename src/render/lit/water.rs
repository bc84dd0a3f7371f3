//! The liquids' level set, and the caustics that the sun makes through it.

use std::sync::Arc;

use anyhow::Result;
use glam::{IVec3, UVec2, UVec3};

use super::Lighting;
use super::uniform::largest_murk;
use crate::gpu::{Buffer, Gpu, Kernel, Op, Purpose, Volume, bindings, shader_struct};
use crate::render::collider_table::HasMeshes;
use crate::render::frame::Frame;
use crate::render::layer::{Layer, Style};
use crate::render::lazy::Kernels;

const SPLAT_PASS: &str = "splat liquid";
pub const LEVEL_SET_PASS: &str = "level set";
pub const CAUSTICS_PASS: &str = "caustics";
/// `water_build.wgsl` has these.
const BLOCK_WIDTH: u32 = 8;
const FULL_COUNT: f64 = 4096.0;
/// In cells, the depth that a flat liquid is given.
const FLAT_DEPTH: f64 = 5.0;

shader_struct! {
    struct SplatConstants {
        count: u32,
        first_id: u32,
        counts: f32,
        murk: f32,
    }
}

shader_struct! {
    struct BlurConstants {
        axis: IVec3,
        _padding: u32,
    }
}

shader_struct! {
    struct CausticConstants {
        size: UVec2,
    }
}

/// What building the level set needs besides the frame's targets.
pub struct WaterScratch {
    dyes: Buffer<u32>,
    block_flags: Buffer<u32>,
    block_distances: Buffer<u32>,
    /// The blur's ping-pong.
    coarse: [Volume; 2],
}

bindings! {
    struct BuildBuffers<'a> {
        cell_sums: &'a Buffer<u32>,
        cell_counts: &'a Buffer<u32>,
        dye_votes: &'a Buffer<u32>,
        dyes: &'a Buffer<u32>,
        block_flags: &'a Buffer<u32>,
        block_distances: &'a Buffer<u32>,
    }
}

fn block_count(cells: UVec3) -> UVec3 {
    cells.map(|side| side.div_ceil(BLOCK_WIDTH))
}

/// Two grids of half the resolution, one above the other in z.
fn stacked_coarse_size(cells: UVec3) -> UVec3 {
    cells / UVec3::new(2, 2, 1)
}

impl WaterScratch {
    pub fn new(gpu: &Arc<Gpu>, cells: UVec3) -> Result<Self> {
        let buffer = |name, size: UVec3| {
            Buffer::new(gpu, name, Purpose::Images, size.element_product() as usize)
        };
        let coarse = || Volume::for_drawing(gpu, "coarse liquid", stacked_coarse_size(cells));
        Ok(Self {
            dyes: buffer("liquid's colours", cells / 2)?,
            block_flags: buffer("liquid's blocks", block_count(cells))?,
            block_distances: buffer("liquid's block distances", block_count(cells))?,
            coarse: [coarse()?, coarse()?],
        })
    }
}

pub struct Water {
    splat: Kernel<SplatConstants>,
    coarsen: Kernel<()>,
    blur: Kernel<BlurConstants>,
    measure_blocks: Kernel<()>,
    build_level_set: Kernel<()>,
    trace_photons: Kernel<CausticConstants>,
    resolve_photons: Kernel<CausticConstants>,
}

impl Kernels for Water {
    type Variant = HasMeshes;

    fn build(gpu: &Arc<Gpu>, has_meshes: HasMeshes) -> Result<Self> {
        let build = has_meshes.module(gpu, "#include render/lit/water_build")?;
        let caustics = has_meshes.module(gpu, "#include render/lit/caustics")?;
        Ok(Self {
            splat: build.kernel("splat_liquid")?,
            coarsen: build.kernel("coarsen")?,
            blur: build.kernel("blur_coarse")?,
            measure_blocks: build.kernel("measure_blocks")?,
            build_level_set: build.kernel("build_level_set")?,
            trace_photons: caustics.kernel("trace_photons")?,
            resolve_photons: caustics.kernel("resolve_photons")?,
        })
    }
}

/// The part of a cell that one particle fills.
fn cell_share(layer: &Layer, cell: f64) -> f64 {
    let width = layer.liquid_spacing() / cell;
    let depth = if layer.system.is_flat() {
        FLAT_DEPTH
    } else {
        width
    };
    width * width * depth
}

impl Water {
    pub fn build_level_set(&self, frame: &mut Frame, lighting: &Lighting, scratch: &WaterScratch) {
        let cells = lighting.layout.sizes.water_cells;
        let sums = &lighting.targets.sums;
        let buffers = BuildBuffers {
            cell_sums: sums,
            cell_counts: sums,
            dye_votes: &scratch.dyes,
            dyes: &scratch.dyes,
            block_flags: &scratch.block_flags,
            block_distances: &scratch.block_distances,
        };
        frame.ops.extend([
            Op::fill_start(LEVEL_SET_PASS, sums, cells.element_product(), 0),
            Op::fill(LEVEL_SET_PASS, &scratch.dyes, 0).independent(true),
            Op::fill(LEVEL_SET_PASS, &scratch.block_flags, 0).independent(true),
        ]);
        let largest_murk = largest_murk(frame.layers);
        for layer in frame.layers_where(|style| style == Style::Liquid) {
            frame.each_chunk(
                layer,
                &self.splat,
                &[&buffers, lighting],
                |kernel, chunk| {
                    let constants = SplatConstants {
                        count: chunk.len(),
                        first_id: chunk.first_id,
                        counts: (FULL_COUNT * cell_share(layer, lighting.layout.water_cell)) as f32,
                        murk: (layer.look.murk / largest_murk) as f32,
                    };
                    kernel.over(chunk.len(), &constants).named(SPLAT_PASS)
                },
            );
        }

        let [mut newest, mut spare] = scratch.coarse.each_ref();
        let coarsen = self
            .coarsen
            .bind(&[&("written", newest), &buffers, lighting]);
        let measure = self.measure_blocks.bind(&[&buffers, lighting]);
        let mut ops = vec![
            coarsen.over_cells(cells / 2, &()),
            measure.over_cells(block_count(cells), &()),
        ];
        for axis in IVec3::AXES {
            let blur = self
                .blur
                .bind(&[&("coarse", newest), &("written", spare), lighting]);
            let op = blur.over_cells(
                stacked_coarse_size(cells),
                &BlurConstants { axis, _padding: 0 },
            );
            ops.push(op.independent(axis == IVec3::X));
            std::mem::swap(&mut newest, &mut spare);
        }
        let written = ("written", &lighting.targets.water_field);
        let build = self
            .build_level_set
            .bind(&[&("coarse", newest), &written, &buffers, lighting]);
        ops.push(build.over_cells(cells, &()));
        frame
            .ops
            .extend(ops.into_iter().map(|op| op.named(LEVEL_SET_PASS)));
    }

    pub fn trace_caustics(&self, frame: &mut Frame, lighting: &Lighting) {
        let targets = lighting.targets;
        let size = targets.caustics.size();
        let constants = CausticConstants { size };
        let trace = self
            .trace_photons
            .bind(&[&("photon_sums", &targets.sums), lighting]);
        let resolve = self
            .resolve_photons
            .bind(&[&("photons", &targets.sums), &("written", &targets.caustics)]);
        frame.ops.extend([
            Op::fill_start(
                CAUSTICS_PASS,
                &targets.sums,
                lighting.layout.sizes.map_words(),
                0,
            ),
            trace.over_pixels(size, &constants).named(CAUSTICS_PASS),
            resolve.over_pixels(size, &constants).named(CAUSTICS_PASS),
        ]);
    }
}

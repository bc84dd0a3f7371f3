//! The film that splats add to with integer atomics, and its resolve into images of linear light.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::view::{FILM_LEVELS, film_levels};
use crate::gpu::{
    Bindings, Buffer, Gpu, Image, Kernel, Module, Op, Purpose, bindings, shader_struct,
};
use crate::wgsl;

pub const RESOLVE_PASS: &str = "resolve";
const LIGHT_LEVELS: usize = 8;

bindings! {
    /// The images of `shaders/render/upsample.wgsl`, each half the size of the last.
    pub struct Coarser<'a> {
        coarser_0: &'a Image,
        coarser_1: &'a Image,
        coarser_2: &'a Image,
        coarser_3: &'a Image,
        coarser_4: &'a Image,
        coarser_5: &'a Image,
    }
}

/// Linear light, from full size down.
/// The smaller levels hold the film's coarse ones, and then the bloom's.
pub struct LightPyramid {
    pub levels: Vec<Image>,
    /// The bloom, at the size of its finest Gaussian.
    pub halo: Image,
}

impl LightPyramid {
    pub const HALO_LEVEL: usize = 2;

    pub fn new(gpu: &Arc<Gpu>, mut size: UVec2) -> Result<Self> {
        let mut levels = Vec::new();
        for _ in 0..LIGHT_LEVELS {
            levels.push(Image::hdr(gpu, "light", size)?);
            size = (size + 1) / 2;
        }
        let halo = Image::hdr(gpu, "halo", levels[Self::HALO_LEVEL].size())?;
        Ok(Self { levels, halo })
    }

    pub fn full_size(&self) -> &Image {
        &self.levels[0]
    }

    pub fn half_size(&self) -> &Image {
        &self.levels[1]
    }

    /// The levels from `first` on.
    /// The last, which the film never resolves into, stands in for any that are missing.
    pub fn coarser_from(&self, first: usize) -> Coarser<'_> {
        let level = |index: usize| &self.levels[(first + index).min(LIGHT_LEVELS - 1)];
        Coarser {
            coarser_0: level(0),
            coarser_1: level(1),
            coarser_2: level(2),
            coarser_3: level(3),
            coarser_4: level(4),
            coarser_5: level(5),
        }
    }
}

/// The bytes of a half-float image.
pub fn image_bytes(image: &Image) -> u64 {
    8 * u64::from(image.size().element_product())
}

bindings! {
    pub struct FilmBuffers {
        film: Buffer<u64>,
        film_carries: Buffer<u32>,
    }
}

/// The lines that give a shader `deposit` and `settle`, with the device's widest atomics.
pub fn atomics_source(gpu: &Gpu) -> &'static str {
    match gpu.adapter.limits.atomics_64 {
        true => "#include render/film_64",
        false => "#include render/film_32",
    }
}

/// The shader that reads what those have added.
pub fn resolve_source(gpu: &Gpu) -> String {
    let is_packed = gpu.adapter.limits.atomics_64.to_string();
    wgsl::with_constants("render/resolve", &[("PACKED_FILM", is_packed)])
}

/// Of all its levels together.
pub fn film_pixels(size: UVec2) -> usize {
    film_levels(size)[FILM_LEVELS - 1].end_pixel() as usize
}

pub struct Film {
    pub buffers: FilmBuffers,
    pub light: LightPyramid,
    /// The resolve clears what it reads, so only a new film needs clearing.
    is_new: bool,
}

impl Film {
    pub fn new(gpu: &Arc<Gpu>, size: UVec2) -> Result<Self> {
        let light = LightPyramid::new(gpu, size)?;
        let pixels = film_pixels(size);
        let buffers = FilmBuffers {
            film: Buffer::new(gpu, "the film", Purpose::Images, pixels)?,
            film_carries: Buffer::new(gpu, "film carries", Purpose::Images, pixels)?,
        };
        Ok(Self {
            buffers,
            light,
            is_new: true,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.light.full_size().size()
    }

    pub fn clear_if_new(&mut self, ops: &mut Vec<Op>) {
        if std::mem::take(&mut self.is_new) {
            ops.push(Op::fill("clear film", &self.buffers.film, 0));
            ops.push(Op::fill("clear film", &self.buffers.film_carries, 0));
        }
    }
}

shader_struct! {
    pub struct ResolveConstants {
        size: UVec2,
        first_pixel: u32,
        unit: f32,
        blurred_weight: f32,
        antialiasing: u32,
    }
}

pub struct Resolve {
    coarse: CoarseResolve,
    with_next: Kernel<ResolveConstants>,
    with_backdrop: Kernel<ResolveConstants>,
}

/// How a backdrop's edges are smoothed. `resolve.wgsl` has the same numbers.
#[derive(Clone, Copy)]
pub enum Antialiasing {
    ShortFxaa = 0,
    FxaaWithSearch = 1,
    Done = 2,
}

/// What goes into the full-size light besides the film's finest level.
pub struct FinalResolve<'a> {
    /// The linear value of one count on that level.
    pub unit: f32,
    /// Whether the half-size image holds blurred glows.
    pub has_blurred: bool,
    pub backdrop: Option<&'a Image>,
    pub antialiasing: Antialiasing,
}

/// Where a level's sums come from, and where their resolve goes.
struct Level<'a> {
    number: usize,
    sums: &'a dyn Bindings,
    result: &'a Image,
}

impl Level<'_> {
    fn resolve(
        &self,
        kernel: &Kernel<ResolveConstants>,
        light: &LightPyramid,
        inputs: &FinalResolve,
    ) -> Op {
        let constants = ResolveConstants {
            size: self.result.size(),
            first_pixel: film_levels(light.full_size().size())[self.number].first_pixel,
            // A coarse pixel spreads its light over four of the next finer.
            unit: inputs.unit / 4f32.powi(self.number as i32),
            blurred_weight: inputs.has_blurred.into(),
            antialiasing: inputs.antialiasing as u32,
        };
        let backdrop = inputs.backdrop.unwrap_or(&light.halo);
        // Levels that are resolved side by side must not be bound to one another.
        let coarser = match self.number {
            0 | 1 => light.coarser_from(self.number + 1),
            _ => light.coarser_from(LIGHT_LEVELS - 1),
        };
        let kernel = kernel.bind(&[
            &("result", self.result),
            &("source", backdrop),
            &coarser,
            self.sums,
        ]);
        // It reads 12 bytes of film for each 8 that it writes.
        kernel
            .over_pixels(constants.size, &constants)
            .named(RESOLVE_PASS)
            .moving(image_bytes(self.result) * 5 / 2)
    }
}

/// Resolves the coarse levels of the film, or of other sums that are laid out as it is.
pub struct CoarseResolve {
    pub alone: Kernel<ResolveConstants>,
    pub with_all_coarser: Kernel<ResolveConstants>,
}

impl CoarseResolve {
    /// Leaves all that lies on the coarse levels in `half_size`, by way of the pyramid's smaller images.
    pub fn ops(
        &self,
        sums: &dyn Bindings,
        light: &LightPyramid,
        half_size: &Image,
        unit: f32,
    ) -> Vec<Op> {
        let inputs = FinalResolve {
            unit,
            has_blurred: false,
            backdrop: None,
            antialiasing: Antialiasing::Done,
        };
        let level = |number, result| Level {
            number,
            sums,
            result,
        };
        let mut ops = Vec::new();
        for number in 2..FILM_LEVELS {
            let op = level(number, &light.levels[number]).resolve(&self.alone, light, &inputs);
            ops.push(op.independent(number > 2));
        }
        ops.push(level(1, half_size).resolve(&self.with_all_coarser, light, &inputs));
        ops
    }
}

impl Resolve {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 128, &resolve_source(gpu))?;
        Ok(Self {
            coarse: CoarseResolve {
                alone: module.kernel("resolve")?,
                with_all_coarser: module.kernel("resolve_with_all")?,
            },
            with_next: module.kernel("resolve_with_next")?,
            with_backdrop: module.kernel("resolve_with_backdrop")?,
        })
    }

    /// Leaves all that lies on the film's coarse levels in the half-size image.
    pub fn coarse_levels(&self, film: &Film, unit: f32) -> Vec<Op> {
        self.coarse
            .ops(&film.buffers, &film.light, film.light.half_size(), unit)
    }

    pub fn full_size(&self, film: &Film, inputs: &FinalResolve) -> Op {
        let kernel = match inputs.backdrop {
            Some(_) => &self.with_backdrop,
            None if inputs.has_blurred => &self.with_next,
            None => &self.coarse.alone,
        };
        let level = Level {
            number: 0,
            sums: &film.buffers,
            result: film.light.full_size(),
        };
        level.resolve(kernel, &film.light, inputs)
    }
}

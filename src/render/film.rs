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
/// `shaders/render/strip.wgsl` has the same number.
const STRIP_HEIGHT: u32 = 4;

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

/// The threads across and down for a kernel in which each draws a strip of pixels.
pub fn strips(size: UVec2) -> UVec2 {
    size.with_y(size.y.div_ceil(STRIP_HEIGHT))
}

/// The bytes of a half-float image.
pub fn image_bytes(image: &Image) -> u64 {
    8 * u64::from(image.size().element_product())
}

bindings! {
    pub struct FilmBuffers {
        film: Buffer<u64>,
        film_carries: Buffer<u32>,
        /// One buffer, which kernels write atomically under the second name.
        film_flags: Buffer<u32>,
        raised_flags: Buffer<u32>,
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
    /// Each frame leaves the sums clear and the flags lowered, so only a new film needs clearing.
    is_new: bool,
}

impl Film {
    pub fn new(gpu: &Arc<Gpu>, size: UVec2) -> Result<Self> {
        let light = LightPyramid::new(gpu, size)?;
        let pixels = film_pixels(size);
        let flags = Buffer::new(gpu, "film flags", Purpose::Images, FILM_LEVELS)?;
        let buffers = FilmBuffers {
            film: Buffer::new(gpu, "the film", Purpose::Images, pixels)?,
            film_carries: Buffer::new(gpu, "film carries", Purpose::Images, pixels)?,
            film_flags: flags.clone(),
            raised_flags: flags,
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
            ops.push(Op::fill("clear film", &self.buffers.film_flags, 0));
            ops.push(Op::fill("clear film", &self.buffers.film, 0));
            ops.push(Op::fill("clear film", &self.buffers.film_carries, 0));
        }
    }
}

shader_struct! {
    pub struct ResolveConstants {
        size: UVec2,
        level: u32,
        first_pixel: u32,
        unit: f32,
        blurred_weight: f32,
        antialiasing: u32,
        _padding: u32,
    }
}

pub struct Resolve {
    coarse: CoarseResolve,
    glows: Kernel<ResolveConstants>,
    over_backdrop: Kernel<ResolveConstants>,
    lower_flags: Kernel<()>,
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
    /// Across and down.
    threads: UVec2,
}

impl Level<'_> {
    fn resolve(&self, kernel: &Kernel<ResolveConstants>, film: &Film, inputs: &FinalResolve) -> Op {
        let light = &film.light;
        let constants = ResolveConstants {
            size: self.result.size(),
            level: self.number as u32,
            first_pixel: film_levels(film.size())[self.number].first_pixel,
            // A coarse pixel spreads its light over four of the next finer.
            unit: inputs.unit / 4f32.powi(self.number as i32),
            blurred_weight: inputs.has_blurred.into(),
            antialiasing: inputs.antialiasing as u32,
            _padding: 0,
        };
        let backdrop = inputs.backdrop.unwrap_or(&light.halo);
        let kernel = kernel.bind(&[
            &("result", self.result),
            &("source", backdrop),
            &light.coarser_from(self.number + 1),
            self.sums,
            &film.buffers,
        ]);
        // It reads at least as many bytes as it writes.
        kernel
            .over_pixels(self.threads, &constants)
            .named(RESOLVE_PASS)
            .moving(2 * image_bytes(self.result))
    }
}

/// Resolves the coarse levels of the film, or of other sums that are laid out as it is.
pub struct CoarseResolve {
    pub coarse: Kernel<ResolveConstants>,
    pub half_size: Kernel<ResolveConstants>,
}

impl CoarseResolve {
    /// Leaves all that lies on the coarse levels in `half_size`, by way of the pyramid's smaller images.
    pub fn ops(&self, sums: &dyn Bindings, film: &Film, half_size: &Image, unit: f32) -> Vec<Op> {
        let inputs = FinalResolve {
            unit,
            has_blurred: false,
            backdrop: None,
            antialiasing: Antialiasing::Done,
        };
        let resolve = |kernel, number, result: &Image| {
            let level = Level {
                number,
                sums,
                result,
                threads: result.size(),
            };
            level.resolve(kernel, film, &inputs)
        };
        let mut ops = Vec::new();
        for number in 2..FILM_LEVELS {
            let op = resolve(&self.coarse, number, &film.light.levels[number]);
            ops.push(op.independent(number > 2));
        }
        ops.push(resolve(&self.half_size, 1, half_size));
        ops
    }
}

impl Resolve {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 128, &resolve_source(gpu))?;
        Ok(Self {
            coarse: CoarseResolve {
                coarse: module.kernel("resolve_coarse")?,
                half_size: module.kernel("resolve_half_size")?,
            },
            glows: module.kernel("resolve_glows")?,
            over_backdrop: module.kernel("resolve_over_backdrop")?,
            lower_flags: module.kernel("lower_flags")?,
        })
    }

    /// Leaves all that lies on the film's coarse levels in the half-size image.
    pub fn coarse_levels(&self, film: &Film, unit: f32) -> Vec<Op> {
        self.coarse
            .ops(&film.buffers, film, film.light.half_size(), unit)
    }

    /// Readies the flags for the next frame, once this one's resolves have read them.
    pub fn lower_flags(&self, film: &Film) -> Op {
        let kernel = self.lower_flags.bind(&[&film.buffers]);
        kernel.over(FILM_LEVELS as u32, &())
    }

    pub fn full_size(&self, film: &Film, inputs: &FinalResolve) -> Op {
        let (kernel, threads) = match inputs.backdrop {
            Some(_) => (&self.over_backdrop, film.size()),
            None => (&self.glows, strips(film.size())),
        };
        let level = Level {
            number: 0,
            sums: &film.buffers,
            result: film.light.full_size(),
            threads,
        };
        level.resolve(kernel, film, inputs)
    }
}

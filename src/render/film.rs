//! The film that splats add to with integer atomics, and its resolve into images of linear light.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::view::{FILM_LEVELS, film_levels};
use crate::gpu::{Buffer, Gpu, Image, Kernel, Module, Op, Purpose, bindings, shader_struct};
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

/// Three sums for each pixel of each level.
#[derive(Clone)]
pub struct Plane {
    pub first_pixel: u32,
    /// What its coarse levels are resolved into.
    pub half_size: Image,
}

pub struct Film {
    pub buffers: FilmBuffers,
    /// Smoke needs more than three sums a pixel.
    pub second_plane: Option<Plane>,
    pub light: LightPyramid,
    /// The resolve clears what it reads, so only a new film needs clearing.
    is_new: bool,
}

impl Film {
    pub fn new(gpu: &Arc<Gpu>, size: UVec2, has_second_plane: bool) -> Result<Self> {
        let light = LightPyramid::new(gpu, size)?;
        let plane_pixels = film_levels(size)[FILM_LEVELS - 1].end_pixel();
        let mut pixels = plane_pixels as usize;
        let mut second_plane = None;
        if has_second_plane {
            pixels *= 2;
            second_plane = Some(Plane {
                first_pixel: plane_pixels,
                half_size: Image::hdr(gpu, "smoke's cover", light.half_size().size())?,
            });
        }
        let buffers = FilmBuffers {
            film: Buffer::new(gpu, "the film", Purpose::Images, pixels)?,
            film_carries: Buffer::new(gpu, "film carries", Purpose::Images, pixels)?,
        };
        Ok(Self {
            buffers,
            second_plane,
            light,
            is_new: true,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.light.full_size().size()
    }

    fn first_plane(&self) -> Plane {
        Plane {
            first_pixel: 0,
            half_size: self.light.half_size().clone(),
        }
    }

    pub fn clear_if_new(&mut self, ops: &mut Vec<Op>) {
        if std::mem::take(&mut self.is_new) {
            ops.push(Op::fill("clear film", &self.buffers.film, 0));
            ops.push(Op::fill("clear film", &self.buffers.film_carries, 0));
        }
    }
}

shader_struct! {
    struct ResolveConstants {
        size: UVec2,
        first_pixel: u32,
        unit: f32,
        blurred_weight: f32,
        antialiasing: u32,
    }
}

pub struct Resolve {
    film_alone: Kernel<ResolveConstants>,
    with_next: Kernel<ResolveConstants>,
    with_all_coarser: Kernel<ResolveConstants>,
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

impl Resolve {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 128, &resolve_source(gpu))?;
        Ok(Self {
            film_alone: module.kernel("resolve")?,
            with_next: module.kernel("resolve_with_next")?,
            with_all_coarser: module.kernel("resolve_with_all")?,
            with_backdrop: module.kernel("resolve_with_backdrop")?,
        })
    }

    fn level(
        kernel: &Kernel<ResolveConstants>,
        film: &Film,
        plane: &Plane,
        level: usize,
        inputs: &FinalResolve,
    ) -> Op {
        let result = match level {
            1 => &plane.half_size,
            _ => &film.light.levels[level],
        };
        let constants = ResolveConstants {
            size: result.size(),
            first_pixel: plane.first_pixel + film_levels(film.size())[level].first_pixel,
            // A coarse pixel spreads its light over four of the next finer.
            unit: inputs.unit / 4f32.powi(level as i32),
            blurred_weight: inputs.has_blurred.into(),
            antialiasing: inputs.antialiasing as u32,
        };
        let backdrop = inputs.backdrop.unwrap_or(&film.light.halo);
        // Levels that are resolved side by side must not be bound to one another.
        let coarser = match level {
            0 | 1 => film.light.coarser_from(level + 1),
            _ => film.light.coarser_from(LIGHT_LEVELS - 1),
        };
        let kernel = kernel.bind(&[
            &("result", result),
            &("source", backdrop),
            &coarser,
            &film.buffers,
        ]);
        // It reads 12 bytes of film for each 8 that it writes.
        kernel
            .over_pixels(result.size(), &constants)
            .named(RESOLVE_PASS)
            .moving(image_bytes(result) * 5 / 2)
    }

    /// Leaves all that lies on the film's coarse levels in the half-size image.
    pub fn coarse_levels(&self, film: &Film, unit: f32) -> Vec<Op> {
        self.coarse_levels_of(film, &film.first_plane(), unit)
    }

    /// The same for either plane.
    pub fn coarse_levels_of(&self, film: &Film, plane: &Plane, unit: f32) -> Vec<Op> {
        let inputs = FinalResolve {
            unit,
            has_blurred: false,
            backdrop: None,
            antialiasing: Antialiasing::Done,
        };
        let mut ops = Vec::new();
        for level in 2..FILM_LEVELS {
            ops.push(
                Self::level(&self.film_alone, film, plane, level, &inputs).independent(level > 2),
            );
        }
        ops.push(Self::level(&self.with_all_coarser, film, plane, 1, &inputs));
        ops
    }

    pub fn full_size(&self, film: &Film, inputs: &FinalResolve) -> Op {
        let kernel = match inputs.backdrop {
            Some(_) => &self.with_backdrop,
            None if inputs.has_blurred => &self.with_next,
            None => &self.film_alone,
        };
        Self::level(kernel, film, &film.first_plane(), 0, inputs)
    }
}

//! The images, maps and volumes that a lit frame's passes hand to one another.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, UVec3, Vec4};

use super::glow_light::{LAMP_COUNT, LAMP_WORDS};
use super::layout::Sizes;
use super::uniform::LightUniform;
use crate::gpu::{Buffer, Gpu, Image, Purpose, Volume, bindings};
use crate::render::film::film_pixels;

/// The volume of ambient light has one cell for so many of the sun's volume, along each axis.
const AMBIENT_COARSENING: UVec3 = UVec3::new(4, 4, 2);
/// `SHADOW_OVERSAMPLING` in `solids.wgsl`.
pub const SHADOW_OVERSAMPLING: u32 = 2;
/// `PHOTON_WORDS` in `caustics.wgsl`.
const PHOTON_WORDS: u32 = 4;

bindings! {
    /// Under the names that the shaders read them by. What a scene does not use has one element.
    pub struct Targets {
        light: Buffer<LightUniform>,
        /// Integer sums, for one pass after another: the liquid's density, the smoke's
        /// cross-sections, the solids' shadow map and the photons.
        sums: Buffer<u32>,
        sun_volume: Volume,
        coarse_smoke: Volume,
        ambient_volume: Volume,
        froxel_volume: Volume,
        lamp_sums: Buffer<u32>,
        lamps: Buffer<[Vec4; 2]>,
        glow_volume: Volume,
        water_field: Volume,
        solid_shadows: Image,
        caustics: Image,
        solid_depths: Buffer<f32>,
        /// The shaded solids, and once they are traced a spare for the lens and the smoke.
        solids: Image,
        traced: Image,
        depths: Buffer<f32>,
        /// `water_depths.wgsl` packs more into each.
        water_depths: Buffer<f32>,
        /// The smoke's optical depth and weight, for each pixel of the film.
        cover: Buffer<u64>,
        coarse_cover: Image,
        /// The solids' packed colours and normals, and later the smoke's optical depths.
        scratch: Buffer<f32>,
    }
}

impl Sizes {
    pub fn ambient_cells(&self) -> UVec3 {
        (self.sun_cells / AMBIENT_COARSENING).max(UVec3::ONE)
    }

    /// Along each side of glow space.
    pub fn glow_side(&self) -> u32 {
        match self.contents.has_glow_light {
            true => (self.map_side / 16).next_multiple_of(8).min(48),
            false => 1,
        }
    }

    pub fn smoke_words(&self) -> u32 {
        self.sun_cells.element_product() + self.froxels.element_product()
    }

    /// The solids' shadow map and the photons take as many.
    pub fn map_words(&self) -> u32 {
        const { assert!(PHOTON_WORDS == SHADOW_OVERSAMPLING.pow(2)) };
        PHOTON_WORDS * self.map_side.pow(2)
    }
}

impl Targets {
    pub fn new(gpu: &Arc<Gpu>, sizes: &Sizes) -> Result<Self> {
        let contents = sizes.contents;
        let size_if = |is_used, size| if is_used { size } else { UVec2::ONE };
        let pixels_if = |is_used| size_if(is_used, sizes.picture).element_product() as usize;
        let map_if = |is_used| size_if(is_used, UVec2::splat(sizes.map_side));
        let volume = |name, size| Volume::for_drawing(gpu, name, size);
        let has_maps = contents.has_solids || contents.has_water;
        let words = (sizes.smoke_words())
            .max(sizes.water_cells.element_product())
            .max(if has_maps { sizes.map_words() } else { 1 });
        let glow_side = sizes.glow_side();

        let lamps = if contents.has_glow_light {
            LAMP_COUNT
        } else {
            1
        };
        let cover_size = size_if(contents.has_smoke, sizes.picture);
        let has_scratch = contents.has_solids || contents.has_smoke;
        let images = Purpose::Images;
        Ok(Self {
            light: Buffer::new(gpu, "light", Purpose::Other, 1)?,
            sums: Buffer::new(gpu, "light's sums", images, words as usize)?,
            sun_volume: volume("sun volume", sizes.sun_cells)?,
            coarse_smoke: volume("coarse smoke", sizes.ambient_cells())?,
            ambient_volume: volume("ambient volume", sizes.ambient_cells())?,
            froxel_volume: volume("froxels", sizes.froxels)?,
            lamp_sums: Buffer::new(gpu, "lamps' sums", images, LAMP_WORDS * lamps)?,
            lamps: Buffer::new(gpu, "lamps", images, lamps)?,
            glow_volume: volume("glow volume", UVec3::new(1, 1, 2) * glow_side)?,
            water_field: volume("level set", sizes.water_cells)?,
            solid_shadows: Image::hdr(gpu, "solids' shadows", map_if(contents.has_solids))?,
            caustics: Image::hdr(gpu, "caustics", map_if(contents.has_water))?,
            solid_depths: Buffer::new(
                gpu,
                "solids' depths",
                images,
                pixels_if(contents.has_solids),
            )?,
            solids: Image::hdr(
                gpu,
                "solids",
                size_if(contents.has_second_image(), sizes.picture),
            )?,
            traced: Image::hdr(gpu, "traced surfaces", sizes.picture)?,
            depths: Buffer::new(gpu, "depths", images, pixels_if(true))?,
            water_depths: Buffer::new(
                gpu,
                "liquid's depths",
                images,
                pixels_if(contents.has_water),
            )?,
            cover: Buffer::new(gpu, "smoke's cover", images, film_pixels(cover_size))?,
            coarse_cover: Image::hdr(gpu, "smoke's coarse cover", (cover_size + 1) / 2)?,
            scratch: Buffer::new(gpu, "light's scratch", images, pixels_if(has_scratch))?,
        })
    }
}

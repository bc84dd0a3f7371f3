//! Automatic exposure, and the tone map that writes the picture's sRGB bytes.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec3};

use super::film::{LightPyramid, image_bytes, strips};
use super::lazy::{Kernels, Lazy};
use super::shot::Shot;
use crate::gpu::{Buffer, Gpu, Image, Kernel, Module, Op, Purpose, bindings, shader_struct};
use crate::scene::params::Look;

pub const PASS: &str = "tone map";
pub const AUTO_EXPOSURE_PASS: &str = "auto exposure";
/// The level of the bloom's pyramid that automatic exposure meters.
const METERED_LEVEL: usize = 3;

shader_struct! {
    struct ExposureConstants {
        adaptation: f32,
    }
}

shader_struct! {
    struct ToneMapConstants {
        background: Vec3,
        fade: f32,
        size: UVec2,
        sharp_weight: f32,
        halo_weight: f32,
        halo_ratio: f32,
        uses_auto_exposure: u32,
        blue_first: u32,
        is_lit: u32,
    }
}

bindings! {
    struct ToneMapBuffers<'a> {
        source: &'a Image,
        halo: &'a Image,
        exposure: &'a Buffer<f32>,
        picture: &'a Buffer<u32>,
    }
}

/// The tone map of a picture with alpha.
struct Transparent(Kernel<ToneMapConstants>);

impl Kernels for Transparent {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, (): ()) -> Result<Self> {
        Ok(Self(module(gpu)?.kernel("tone_map_transparent")?))
    }
}

fn module(gpu: &Arc<Gpu>) -> Result<Module> {
    Module::new(gpu, 128, "#include render/tone_map")
}

pub struct ToneMap {
    auto_exposure: Kernel<ExposureConstants>,
    tone_map: Kernel<ToneMapConstants>,
    transparent: Lazy<Transparent>,
    exposure: Buffer<f32>,
}

impl ToneMap {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = module(gpu)?;
        Ok(Self {
            auto_exposure: module.kernel("auto_exposure")?,
            tone_map: module.kernel("tone_map")?,
            transparent: Lazy::default(),
            exposure: Buffer::new(gpu, "exposure", Purpose::Other, 1)?,
        })
    }

    pub fn prepare(&mut self, gpu: &Arc<Gpu>, shot: &Shot) -> Result<()> {
        if shot.framing.is_transparent {
            self.transparent.require(gpu, ())?;
        }
        Ok(())
    }

    /// Moves the gain the part `adaptation` of the way to what suits the light.
    /// It follows the bloom.
    pub fn adapt_exposure(&self, light: &LightPyramid, adaptation: f32) -> Op {
        let metered = ("source", &light.levels[METERED_LEVEL]);
        let kernel = self
            .auto_exposure
            .bind(&[&metered, &("exposure", &self.exposure)]);
        kernel
            .over_groups(1, &ExposureConstants { adaptation })
            .named(AUTO_EXPOSURE_PASS)
    }

    /// `bloom` is the share of the light that goes into the halo.
    pub fn finish(
        &self,
        light: &LightPyramid,
        look: &Look,
        bloom: f32,
        shot: &Shot,
        picture: &Buffer<u32>,
    ) -> Op {
        let framing = shot.framing;
        // The automatic gain undoes the manual one, which then counts again as compensation.
        let gain = if look.auto_exposure {
            look.exposure.exp2() as f32
        } else {
            1.0
        };
        let constants = ToneMapConstants {
            background: shot.background(look),
            fade: framing.fade,
            size: framing.size,
            sharp_weight: gain * (1.0 - bloom),
            halo_weight: gain * bloom,
            halo_ratio: (1 << LightPyramid::HALO_LEVEL) as f32,
            uses_auto_exposure: look.auto_exposure.into(),
            blue_first: framing.blue_first.into(),
            is_lit: shot.is_lit.into(),
        };
        let buffers = ToneMapBuffers {
            source: light.full_size(),
            halo: &light.halo,
            exposure: &self.exposure,
            picture,
        };
        let picture_bytes = (picture.len() * size_of::<u32>()) as u64;
        let kernel = match framing.is_transparent {
            true => &self.transparent.get(()).0,
            false => &self.tone_map,
        };
        let op = kernel
            .bind(&[&buffers])
            .over_pixels(strips(framing.size), &constants);
        op.named(PASS)
            .moving(image_bytes(buffers.source) + image_bytes(buffers.halo) + picture_bytes)
    }
}

//! The sky: painted into an image whenever it changes, and blurred for rough and matte surfaces.

use std::sync::{Arc, Weak};

use anyhow::Result;
use glam::{UVec2, Vec3};

use crate::gpu::{Bind, Gpu, Image, Kernel, Module, Op, Volume, bindings, shader_struct};
use crate::render::environment::Environment;
use crate::render::frame::Frame;
use crate::render::lazy::Kernels;
use crate::scene::params::{Light, Look};

pub const PASS: &str = "sky";
/// `equirectangular.wgsl` has these, and says what the border is for.
const BLURRED_SIZE: UVec2 = UVec2::new(64, 32);
const SLICES: u32 = 5;
const BORDER: UVec2 = UVec2::new(2, 0);
/// The sky's height in texels, over the picture's.
const RESOLUTION: f64 = 0.7;
const PICTURE_RESOLUTION: f64 = 0.95;
const MAX_HEIGHT: u32 = 1024;
/// Whatever is brighter in a picture is its sun, and the scene's own sun takes its place.
const BRIGHTEST_SKY: f32 = 200.0;

shader_struct! {
    #[derive(Default, PartialEq)]
    struct SkyConstants {
        to_sun: Vec3,
        kind: u32,
        background: Vec3,
        clouds: f32,
        picture_size: UVec2,
        max_radiance: f32,
_padding: u32,
    }
}

pub struct SkyKernels {
    paint: Kernel<SkyConstants>,
    reduce: Kernel<SkyConstants>,
    blur: Kernel<()>,
}

impl Kernels for SkyKernels {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/lit/sky_bake")?;
        Ok(Self {
            paint: module.kernel("paint_sky")?,
            reduce: module.kernel("reduce_sky")?,
            blur: module.kernel("blur_sky")?,
        })
    }
}

bindings! {
    pub struct SkyImages {
        sharp_sky: Image,
        reduced_sky: Image,
        blurred_sky: Volume,
    }
}

/// All that the painted sky depends on.
struct Painted {
    constants: SkyConstants,
    picture: Weak<Environment>,
}

pub struct Sky {
    pub images: SkyImages,
    painted: Option<Painted>,
}

impl Sky {
    pub fn size_for(picture_height: u32, environment: Option<&Arc<Environment>>) -> UVec2 {
        let (resolution, most) = match environment {
            Some(environment) => (PICTURE_RESOLUTION, environment.size.y),
            None => (RESOLUTION, MAX_HEIGHT),
        };
        let height = (resolution * f64::from(picture_height)) as u32;
        UVec2::new(2, 1) * height.min(most).max(BLURRED_SIZE.y) + BORDER
    }

    pub fn new(gpu: &Arc<Gpu>, size: UVec2) -> Result<Self> {
        let blurred_size = (BLURRED_SIZE + BORDER).extend(SLICES);
        Ok(Self {
            images: SkyImages {
                sharp_sky: Image::hdr(gpu, "sky", size)?,
                reduced_sky: Image::hdr(gpu, "reduced sky", BLURRED_SIZE)?,
                blurred_sky: Volume::for_drawing(gpu, "blurred sky", blurred_size)?,
            },
            painted: None,
        })
    }

    /// `look` is the scene's own.
    pub fn update(&mut self, frame: &mut Frame, kernels: &SkyKernels, light: &Light, look: &Look) {
        let environment = frame.shot.environment;
        let constants = match environment {
            Some(environment) => SkyConstants {
                picture_size: environment.size,
                max_radiance: if light.sun > 0.0 {
                    BRIGHTEST_SKY
                } else {
                    f32::MAX
                },
                ..Default::default()
            },
            None => SkyConstants {
                to_sun: light.unit_direction().as_vec3(),
                kind: light.sky as u32,
                background: frame.shot.background(look),
                clouds: light.clouds as f32,
                max_radiance: f32::MAX,
                ..Default::default()
            },
        };
        let picture = environment.map_or(Weak::new(), Arc::downgrade);
        let is_current = |old: &Painted| old.picture.ptr_eq(&picture) && old.constants == constants;
        if self.painted.as_ref().is_some_and(is_current) {
            return;
        }
        self.painted = Some(Painted { constants, picture });

        let images = &self.images;
        // Without a picture, a buffer that the kernel will not read stands in for it.
        let texels = environment.map_or(frame.view_buffer.resource(), |environment| {
            environment.texels.resource()
        });
        let paint = kernels
            .paint
            .bind(&[&("painted", &images.sharp_sky), &("picture", texels)]);
        let reduce = kernels
            .reduce
            .bind(&[&("painted", &images.reduced_sky), images]);
        let blur = kernels
            .blur
            .bind(&[&("blurred", &images.blurred_sky), images]);
        let ops: [Op; 3] = [
            paint.over_pixels(images.sharp_sky.size(), &constants),
            reduce.over_pixels(BLURRED_SIZE, &constants),
            blur.over_cells((BLURRED_SIZE + BORDER).extend(SLICES), &()),
        ];
        frame.ops.extend(ops.map(|op| op.named(PASS)));
    }
}

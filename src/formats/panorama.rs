//! Radiance and OpenEXR pictures of the whole sky, in the latitude-longitude layout.

use std::path::Path;

use anyhow::Result;
use glam::{UVec2, Vec3, Vec4};
use half::f16;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb32FImage};

use super::input::Input;
use super::{Problem, panic_guard};
use crate::error::refuse;
use crate::files;

const MAX_SIZE: UVec2 = UVec2::new(8192, 4096);
/// A wider picture is reduced to at most this, by a whole factor.
const MAX_KEPT_WIDTH: u32 = 2048;
/// How far its width over its height may be from 2.
const ASPECT_TOLERANCE: f64 = 0.1;

pub struct Panorama {
    pub size: UVec2,
    /// Linear RGBA as the bits of half floats, row by row from the zenith.
    pub texels: Vec<[u16; 4]>,
}

pub fn has_panorama_extension(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "hdr" | "exr")
}

impl Panorama {
    pub fn read(path: &Path) -> Result<Self> {
        // A scene is a stranger's text, and must not make us wait on a device or a pipe.
        if path.exists() && !path.is_file() {
            refuse!("{} is not a regular file", path.display());
        }
        let reader = ImageReader::new(Input::open(path)?.reader);
        match decode(reader) {
            Ok(picture) => Ok(Self::reduced(&picture)),
            Err(problem) => refuse!("{}: {problem}", path.display()),
        }
    }

    /// Takes the mean of squares of pixels, which keeps a small, bright sun's light.
    fn reduced(picture: &Rgb32FImage) -> Self {
        let factor = picture.width().div_ceil(MAX_KEPT_WIDTH);
        let size = UVec2::from(picture.dimensions()).map(|side| side.div_ceil(factor));
        let mut sums = vec![Vec4::ZERO; size.element_product() as usize];
        for (x, y, pixel) in picture.enumerate_pixels() {
            // Renderers leave the odd negative or undefined pixel, and `max` drops a NaN.
            let light = Vec3::from(pixel.0).map(|value| value.max(0.0));
            sums[(y / factor * size.x + x / factor) as usize] += light.extend(1.0);
        }
        let to_half = |value: f32| f16::from_f32(value.min(f16::MAX.into())).to_bits();
        let means = sums.into_iter().map(|sum| sum / sum.w);
        Self {
            size,
            texels: means.map(|mean| mean.to_array().map(to_half)).collect(),
        }
    }
}

fn decode<R: std::io::BufRead + std::io::Seek>(
    reader: ImageReader<R>,
) -> Result<Rgb32FImage, Problem> {
    let damaged = |error: image::ImageError| format!("the picture is damaged or cut off: {error}");
    let reader = reader
        .with_guessed_format()
        .map_err(|error| error.to_string())?;
    if !matches!(
        reader.format(),
        Some(ImageFormat::Hdr | ImageFormat::OpenExr)
    ) {
        return Err("an environment must be a Radiance .hdr or an OpenEXR .exr picture".into());
    }
    let decoder = panic_guard::guarded(|| reader.into_decoder())?.map_err(damaged)?;
    check_size(decoder.dimensions().into())?;

    let picture = panic_guard::guarded(|| DynamicImage::from_decoder(decoder))?;
    Ok(picture.map_err(damaged)?.into_rgb32f())
}

fn check_size(size: UVec2) -> Result<(), Problem> {
    let UVec2 { x, y } = size;
    if size.cmpgt(MAX_SIZE).any() {
        return Err(format!(
            "it has {x}x{y} pixels, and an environment may have {}x{}; use a smaller copy",
            MAX_SIZE.x, MAX_SIZE.y
        ));
    }
    if y == 0 || (f64::from(x) / f64::from(y) - 2.0).abs() > ASPECT_TOLERANCE {
        return Err(format!(
            "it has {x}x{y} pixels, but an environment is a latitude-longitude panorama, twice as wide as it is high"
        ));
    }
    Ok(())
}

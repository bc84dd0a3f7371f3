//! Radiance and OpenEXR pictures of the whole sky, in the latitude-longitude layout.

use std::io::{BufRead, Seek};
use std::path::Path;

use anyhow::Result;
use glam::{UVec2, Vec3, Vec4};
use half::f16;
use image::codecs::hdr::HdrDecoder;
use image::codecs::openexr::OpenExrDecoder;
use image::{DynamicImage, ImageDecoder, Rgb32FImage};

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
        match decode(Input::open_regular(path)?) {
            Ok(picture) => Ok(Self::reduced(&picture)),
            Err(problem) => refuse!("{}: {problem}", path.display()),
        }
    }

    /// Averages square blocks of pixels, which keeps a small, bright sun's light.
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

fn decode(mut input: Input<impl BufRead + Seek>) -> Result<Rgb32FImage, Problem> {
    const EXR_MAGIC: &[u8] = b"\x76\x2f\x31\x01";
    let start = input.start()?;
    // Programs put their own names after Radiance's `#?`, which only the lenient decoder takes.
    if start.starts_with(b"#?") {
        read_pixels(|| HdrDecoder::new_nonstrict(input.reader))
    } else if start.starts_with(EXR_MAGIC) {
        read_pixels(|| OpenExrDecoder::new(input.reader))
    } else {
        Err("an environment must be a Radiance .hdr or an OpenEXR .exr picture".into())
    }
}

fn read_pixels<D: ImageDecoder>(
    open: impl FnOnce() -> image::ImageResult<D>,
) -> Result<Rgb32FImage, Problem> {
    let unreadable = |error| {
        format!("the picture is damaged or cut off, or is not plain RGB from the top down: {error}")
    };
    let decoder = panic_guard::guarded(open)?.map_err(unreadable)?;
    check_size(decoder.dimensions().into())?;
    let picture = panic_guard::guarded(|| DynamicImage::from_decoder(decoder))?;
    Ok(picture.map_err(unreadable)?.into_rgb32f())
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

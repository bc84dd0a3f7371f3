//! Reads PNGs and JPEGs, as pictures or as coloured points.

use std::io::{BufRead, Seek};
use std::path::Path;

use anyhow::Result;
use image::{ImageDecoder, RgbaImage};

use super::panic_guard::guarded;
use super::{Input, Points, Problem, Sampling, artwork};

fn decode(file: impl BufRead + Seek) -> image::ImageResult<RgbaImage> {
    let mut decoder = image::ImageReader::new(file)
        .with_guessed_format()?
        .into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = image::DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

/// A picture the right way up, whatever its name ends in. `None` if it cannot be read.
pub fn read(path: &Path) -> Option<RgbaImage> {
    let file = Input::open_regular(path).ok()?.reader;
    guarded(|| decode(file)).ok()?.ok()
}

pub(super) fn read_points(
    file: impl BufRead + Seek,
    sampling: Sampling,
) -> Result<Points, Problem> {
    let image = decode(file).map_err(|error| format!("the picture cannot be read: {error}"))?;
    Ok(artwork::picture_points(image, sampling))
}

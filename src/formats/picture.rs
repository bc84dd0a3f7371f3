//! Images and text as coloured points.

use std::io::{BufRead, Seek};

use ab_glyph::{Font, FontRef, ScaleFont};
use anyhow::Result;
use glam::{DVec3, Vec3};
use image::{ImageDecoder, RgbaImage};

use super::points::Builder;
use super::{Points, Problem};

/// A pixel with at least this alpha gets points.
const OPAQUE_ALPHA: u8 = 128;
/// A pixel with every channel below this counts as black.
const DARK_LEVEL: u8 = 48;
/// The steps of the R2 low-discrepancy sequence.
const R2_X: f64 = 0.754_877_666;
const R2_Y: f64 = 0.569_840_291;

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

pub(super) fn read_points(file: impl BufRead + Seek, count: u32) -> Result<Points, Problem> {
    let image = decode(file).map_err(|error| format!("the picture cannot be read: {error}"))?;
    Ok(scatter(&image, count))
}

/// Spreads `count` points evenly over the opaque pixels,
/// upright in the x-y plane with the longer side 2 long.
fn scatter(image: &RgbaImage, count: u32) -> Points {
    let opaque = || {
        image
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel[3] >= OPAQUE_ALPHA)
    };
    let per_pixel = f64::from(count) / opaque().count() as f64;
    let size = DVec3::new(image.width().into(), image.height().into(), 0.0);
    let mut points = Builder::default();
    // Black emits no light, so a logo that is all black becomes white.
    let all_dark =
        opaque().all(|(.., pixel)| pixel.0[..3].iter().all(|channel| *channel < DARK_LEVEL));
    points.colors_are_bytes = true;
    for (index, (x, y, pixel)) in opaque().enumerate() {
        // With fewer points than pixels, a fixed stride would make stripes.
        let dither = if per_pixel < 1.0 {
            (f64::from(x) * R2_X + f64::from(y) * R2_Y).fract()
        } else {
            (index as f64 * per_pixel).fract()
        };
        let wanted = (per_pixel + dither + 1e-9) as u32;
        let remaining = count - points.len() as u32;
        let corner = DVec3::new(x.into(), y.into(), 0.0);
        let color = if all_dark {
            Vec3::splat(255.0)
        } else {
            Vec3::new(pixel[0].into(), pixel[1].into(), pixel[2].into())
        };
        for _ in 0..wanted.min(remaining) {
            let number = points.len() as f64;
            let within = DVec3::new((number * R2_X).fract(), (number * R2_Y).fract(), 0.0);
            let from_center = corner + within - 0.5 * size;
            points.push_position(from_center * DVec3::new(2.0, -2.0, 0.0) / size.max_element());
            points.set_color(points.len() - 1, color);
        }
    }
    points.finish()
}

/// A line of text as uncoloured points.
pub fn text_points(text: &str, count: u32) -> Points {
    const HEIGHT: f32 = 200.0;
    const MAX_LETTERS: usize = 200;
    /// The font is light; thickening each stroke by this many pixels makes it read as a cloud.
    const BOLD: u32 = 9;
    let font = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)
        .expect("the embedded font is valid");
    let font = font.as_scaled(HEIGHT);
    let mut pen = 0.0;
    let mut previous = None;
    let mut outlines = Vec::new();
    let letters = text.chars().filter(|letter| !letter.is_control());
    for letter in letters.take(MAX_LETTERS) {
        let id = font.glyph_id(letter);
        if let Some(previous) = previous {
            pen += font.kern(previous, id);
        }
        previous = Some(id);
        let glyph = id.with_scale_and_position(HEIGHT, (pen, font.ascent()));
        if let Some(outline) = font.outline_glyph(glyph) {
            outlines.push(outline);
        }
        pen += font.h_advance(id) + 0.6 * BOLD as f32;
    }
    let mut image = RgbaImage::new(pen as u32 + 2 * BOLD, HEIGHT as u32 + BOLD);
    for outline in outlines {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            if coverage > 0.5 {
                let left = corner.x.max(0.0) as u32 + x;
                let top = corner.y.max(0.0) as u32 + y;
                fill_square(&mut image, left, top, BOLD);
            }
        });
    }
    Points {
        colored: false,
        ..scatter(&image, count)
    }
}

/// Paints the part of the square that lies within the image white.
fn fill_square(image: &mut RgbaImage, left: u32, top: u32, side: u32) {
    for y in top..top + side {
        for x in left..left + side {
            if let Some(pixel) = image.get_pixel_mut_checked(x, y) {
                pixel.0 = [255; 4];
            }
        }
    }
}

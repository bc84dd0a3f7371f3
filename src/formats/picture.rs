//! Pictures: PNGs that carry their scene, and images and text as coloured points.

use std::io::{BufRead, Seek};
use std::path::Path;

use ab_glyph::{Font, FontRef, ScaleFont};
use anyhow::Result;
use glam::{DVec3, UVec2, Vec3};
use image::{ImageDecoder, RgbaImage};

use super::points::Builder;
use super::{Input, Points, Problem};
use crate::files::Draft;

const SCENE_KEY: &str = "Motefield scene";

/// Writes pixels with the scene that they show.
pub fn write_png(
    path: &Path,
    size: UVec2,
    blue_first: bool,
    pixels: &[u32],
    scene: &str,
) -> Result<()> {
    Draft::new(path)?.write(|out| {
        let mut encoder = png::Encoder::new(out, size.x, size.y);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.add_itxt_chunk(SCENE_KEY.into(), scene.into())?;
        let mut rgb = vec![[0; 3]; pixels.len()];
        for (bytes, pixel) in rgb.iter_mut().zip(pixels) {
            let [first, green, third, _] = pixel.to_le_bytes();
            *bytes = if blue_first {
                [third, green, first]
            } else {
                [first, green, third]
            };
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(rgb.as_flattened())?;
        Ok(writer.finish()?)
    })
}

/// The scene that one of our PNGs carries.
pub fn read_scene(path: &Path) -> Option<String> {
    let reader = png::Decoder::new(Input::open(path).ok()?.reader)
        .read_info()
        .ok()?;
    reader
        .info()
        .utf8_text
        .iter()
        .find(|chunk| chunk.keyword == SCENE_KEY && !chunk.compressed)?
        .get_text()
        .ok()
}

pub(super) fn read_points(file: impl BufRead + Seek, count: u32) -> Result<Points, Problem> {
    let decode = || {
        let mut decoder = image::ImageReader::new(file)
            .with_guessed_format()?
            .into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut image = image::DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image.into_rgba8())
    };
    decode()
        .map(|image| scatter(&image, count))
        .map_err(|error: image::ImageError| format!("the picture cannot be read: {error}"))
}

/// Spreads `count` points evenly over the opaque pixels, upright in the x-y plane with the longer side 2 long.
fn scatter(image: &RgbaImage, count: u32) -> Points {
    let opaque = || {
        image
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel[3] >= 128)
    };
    let each = f64::from(count) / opaque().count() as f64;
    let (size, mut points) = (
        DVec3::new(image.width().into(), image.height().into(), 0.0),
        Builder::default(),
    );
    // Black emits no light, so a logo that is all black becomes white.
    let all_dark = opaque().all(|(.., pixel)| pixel.0[..3].iter().all(|channel| *channel < 48));
    points.colors_are_bytes = true;
    for (index, (x, y, pixel)) in opaque().enumerate() {
        // With fewer points than pixels, a fixed stride would make stripes.
        let dither = if each < 1.0 {
            (f64::from(x) * 0.754_877_666 + f64::from(y) * 0.569_840_291).fract()
        } else {
            (index as f64 * each).fract()
        };
        for _ in 0..((each + dither + 1e-9) as u32).min(count - points.len() as u32) {
            let number = points.len() as f64;
            let within = DVec3::new(
                (number * 0.754_877_666).fract(),
                (number * 0.569_840_291).fract(),
                0.0,
            );
            points.push_position(
                (DVec3::new(x.into(), y.into(), 0.0) + within - 0.5 * size)
                    * DVec3::new(2.0, -2.0, 0.0)
                    / size.max_element(),
            );
            points.set_color(
                points.len() - 1,
                if all_dark {
                    Vec3::splat(255.0)
                } else {
                    Vec3::new(pixel[0].into(), pixel[1].into(), pixel[2].into())
                },
            );
        }
    }
    points.finish()
}

/// A line of text as uncoloured points.
pub fn text_points(text: &str, count: u32) -> Points {
    const HEIGHT: f32 = 200.0;
    /// The font is light; thickening each stroke by this many pixels makes it read as a cloud.
    const BOLD: u32 = 9;
    let font = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)
        .expect("the embedded font is valid");
    let font = font.as_scaled(HEIGHT);
    let (mut pen, mut previous, mut outlines) = (0.0, None, Vec::new());
    for letter in text.chars().filter(|letter| !letter.is_control()).take(200) {
        let id = font.glyph_id(letter);
        pen += previous
            .replace(id)
            .map_or(0.0, |previous| font.kern(previous, id));
        outlines
            .extend(font.outline_glyph(id.with_scale_and_position(HEIGHT, (pen, font.ascent()))));
        pen += font.h_advance(id) + 0.6 * BOLD as f32;
    }
    let mut image = RgbaImage::new(pen as u32 + 2 * BOLD, HEIGHT as u32 + BOLD);
    for outline in outlines {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            for spot in (0..BOLD * BOLD).filter(|_| coverage > 0.5) {
                let at = (
                    corner.x.max(0.0) as u32 + x + spot % BOLD,
                    corner.y.max(0.0) as u32 + y + spot / BOLD,
                );
                image
                    .get_pixel_mut_checked(at.0, at.1)
                    .into_iter()
                    .for_each(|pixel| pixel.0 = [255; 4]);
            }
        });
    }
    Points {
        colored: false,
        ..scatter(&image, count)
    }
}

//! The PNGs that we write, which carry the scene that they show.

use std::path::Path;

use anyhow::Result;
use glam::UVec2;

use super::Input;
use crate::files::Draft;

const SCENE_KEY: &str = "Motefield scene";
/// Present when the scene alone does not give the picture again.
const LOADED_PARTICLES_KEY: &str = "Motefield loaded particles";

#[derive(Default)]
pub struct CarriedScene {
    pub toml: String,
    /// Whether the picture shows particles that came from a file. It does not hold those.
    pub had_loaded_particles: bool,
}

/// How a picture's pixels lie in memory, at four bytes each.
#[derive(Clone, Copy, Default)]
pub struct PixelLayout {
    pub blue_first: bool,
    /// Whether the fourth byte is straight alpha. Otherwise it is left out.
    pub has_alpha: bool,
}

/// The first `CHANNELS` of red, green, blue and alpha.
fn channels<const CHANNELS: usize>(pixels: &[u32], blue_first: bool) -> Vec<u8> {
    let mut all = vec![[0; CHANNELS]; pixels.len()];
    for (channels, pixel) in all.iter_mut().zip(pixels) {
        channels.copy_from_slice(&pixel.to_le_bytes()[..CHANNELS]);
        if blue_first {
            channels.swap(0, 2);
        }
    }
    all.into_flattened()
}

pub fn write(
    path: &Path,
    size: UVec2,
    layout: PixelLayout,
    pixels: &[u32],
    scene: &CarriedScene,
) -> Result<()> {
    let (color_type, bytes) = if layout.has_alpha {
        (
            png::ColorType::Rgba,
            channels::<4>(pixels, layout.blue_first),
        )
    } else {
        (
            png::ColorType::Rgb,
            channels::<3>(pixels, layout.blue_first),
        )
    };
    Draft::new(path)?.write(|out| {
        let mut encoder = png::Encoder::new(out, size.x, size.y);
        encoder.set_color(color_type);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.add_itxt_chunk(SCENE_KEY.into(), scene.toml.clone())?;
        if scene.had_loaded_particles {
            encoder.add_itxt_chunk(LOADED_PARTICLES_KEY.into(), "not held".into())?;
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        Ok(writer.finish()?)
    })
}

/// `None` unless the file is one of our PNGs.
pub fn read_scene(path: &Path) -> Option<CarriedScene> {
    let file = Input::open(path).ok()?.reader;
    let reader = png::Decoder::new(file).read_info().ok()?;
    let chunk = |key: &str| {
        let mut chunks = reader.info().utf8_text.iter();
        chunks.find(|chunk| chunk.keyword == key && !chunk.compressed)
    };
    Some(CarriedScene {
        toml: chunk(SCENE_KEY)?.get_text().ok()?,
        had_loaded_particles: chunk(LOADED_PARTICLES_KEY).is_some(),
    })
}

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

pub fn write(
    path: &Path,
    size: UVec2,
    blue_first: bool,
    pixels: &[u32],
    scene: &CarriedScene,
) -> Result<()> {
    Draft::new(path)?.write(|out| {
        let mut encoder = png::Encoder::new(out, size.x, size.y);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.add_itxt_chunk(SCENE_KEY.into(), scene.toml.clone())?;
        if scene.had_loaded_particles {
            encoder.add_itxt_chunk(LOADED_PARTICLES_KEY.into(), "not held".into())?;
        }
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

//! The pictures that colour a mesh.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::Cursor;

use glam::{Vec2, Vec3};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbImage};

use crate::formats::Problem;
use crate::formats::linked::Allowance;
use crate::formats::panic_guard::guarded;

/// For the files of one mesh's textures together.
const MAX_FILE_MEBIBYTES: u64 = 2048;
/// A larger texture is shrunk, since points are too few to show more.
const MAX_KEPT_SIDE: u32 = 2048;
const MAX_PIXELS_EACH: u64 = 16_384 * 8192;
const MAX_PIXELS_IN_ALL: u64 = 4 * MAX_PIXELS_EACH;

/// What texture coordinates outside 0 to 1 mean.
#[derive(Clone, Copy, Default)]
pub enum Wrap {
    #[default]
    Repeat,
    MirroredRepeat,
    ClampToEdge,
}

impl Wrap {
    fn texel(self, coordinate: f32, size: u32) -> u32 {
        let within = match self {
            Self::Repeat => coordinate.rem_euclid(1.0),
            Self::MirroredRepeat => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
            Self::ClampToEdge => coordinate,
        };
        ((within * size as f32) as u32).min(size - 1)
    }
}

pub struct Texture(RgbImage);

impl Texture {
    pub fn nearest_srgb(&self, at: Vec2, [wrap_x, wrap_y]: [Wrap; 2]) -> Vec3 {
        let x = wrap_x.texel(at.x, self.0.width());
        let y = wrap_y.texel(at.y, self.0.height());
        Vec3::from(self.0.get_pixel(x, y).0.map(f32::from)) / 255.0
    }
}

/// Loads each of a mesh's textures when a material first needs it. `K` names a texture in the mesh's file.
#[derive(Default)]
pub struct TextureCache<K> {
    pub textures: Vec<Texture>,
    /// A note. One missing folder can lose many files, and the first says enough.
    pub first_problem: Option<String>,
    /// `None` for a texture that could not be read.
    indices: HashMap<K, Option<u32>>,
    decoder: TextureDecoder,
}

impl<K: Eq + Hash> TextureCache<K> {
    /// An index into [`Self::textures`]. A mesh does without a texture that cannot be read.
    pub fn index_of(
        &mut self,
        key: K,
        load: impl FnOnce(&mut TextureDecoder) -> Result<Texture, Problem>,
    ) -> Option<u32> {
        if let Some(known) = self.indices.get(&key) {
            return *known;
        }
        let index = match load(&mut self.decoder) {
            Ok(texture) => {
                self.textures.push(texture);
                Some(self.textures.len() as u32 - 1)
            }
            Err(problem) => {
                self.leave_out(problem);
                None
            }
        };
        self.indices.insert(key, index);
        index
    }

    pub fn leave_out(&mut self, problem: Problem) {
        self.first_problem
            .get_or_insert(format!("a texture is left out: {problem}"));
    }
}

/// Decodes one mesh's textures, within a limit on their total size.
#[derive(Default)]
pub struct TextureDecoder {
    pub files: Allowance<MAX_FILE_MEBIBYTES>,
    pixels: u64,
}

impl TextureDecoder {
    pub fn decode(&mut self, bytes: &[u8]) -> Result<Texture, Problem> {
        guarded(|| self.decode_unguarded(bytes))?
    }

    fn decode_unguarded(&mut self, bytes: &[u8]) -> Result<Texture, Problem> {
        let describe = |error: ImageError| match error {
            ImageError::Unsupported(_) => "it is neither PNG nor JPEG",
            _ => "it is damaged",
        };
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
        let reader = reader.map_err(|error| error.to_string())?;
        let decoder = reader.into_decoder().map_err(describe)?;
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        if !(1..=MAX_PIXELS_EACH).contains(&pixels) || self.pixels + pixels > MAX_PIXELS_IN_ALL {
            return Err(format!(
                "its {width} by {height} pixels pass the limit of {MAX_PIXELS_EACH} for one texture, or {MAX_PIXELS_IN_ALL} for all"
            ));
        }
        self.pixels += pixels;
        let mut image = DynamicImage::from_decoder(decoder).map_err(describe)?;
        if width.max(height) > MAX_KEPT_SIDE {
            image = image.thumbnail_exact(width.min(MAX_KEPT_SIDE), height.min(MAX_KEPT_SIDE));
        }
        Ok(Texture(image.into_rgb8()))
    }
}

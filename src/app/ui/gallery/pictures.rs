//! The pictures on the gallery's tiles.

use std::f64::consts::TAU;
use std::path::Path;

use egui::ColorImage;
use glam::{DVec2, DVec3};
use image::DynamicImage;
use image::imageops::FilterType;
use include_dir::{Dir, include_dir};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::app::ui::theme;
use crate::render::palette;
use crate::scene::Scene;
use crate::scene::params::{Emitter, Look, LookColor};
use crate::{files, formats};

/// `scripts/gallery` has the app render them.
static THUMBNAILS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/thumbnails");

const WIDTH: usize = 320;
const HEIGHT: usize = 180;
const PLACEHOLDER_POINTS: u32 = 30_000;
const PLACEHOLDER_EXPOSURE: f64 = 0.5;

fn to_egui(picture: DynamicImage) -> ColorImage {
    let picture = picture.into_rgb8();
    let size = [picture.width() as usize, picture.height() as usize];
    ColorImage::from_rgb(size, &picture)
}

pub fn thumbnail(preset: &str) -> Option<ColorImage> {
    let file = THUMBNAILS.get_file(format!("{preset}.jpg"))?;
    image::load_from_memory(file.contents()).ok().map(to_egui)
}

pub fn is_picture(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "png" | "jpg" | "jpeg")
}

/// Its middle, cut to a tile's shape.
pub fn from_file(path: &Path) -> Option<ColorImage> {
    let picture = DynamicImage::from(formats::picture::read(path)?);
    let [width, height] = [picture.width(), picture.height()].map(f64::from);
    let scale = (width / WIDTH as f64).min(height / HEIGHT as f64);
    let [kept_width, kept_height] = [WIDTH, HEIGHT].map(|side| (side as f64 * scale).ceil() as u32);
    let left = picture.width().saturating_sub(kept_width) / 2;
    let top = picture.height().saturating_sub(kept_height) / 2;
    let middle = picture.crop_imm(left, top, kept_width, kept_height);
    let small = middle.resize_exact(WIDTH as u32, HEIGHT as u32, FilterType::Triangle);
    Some(to_egui(small))
}

/// For a scene that has no picture: a ribbon of particles in its colours, along a Lissajous figure
/// that its name picks.
pub fn placeholder(name: &str, scene: &Scene) -> ColorImage {
    let random =
        |number: u32| xxh3_64_with_seed(name.as_bytes(), number.into()) as f64 / u64::MAX as f64;
    let look = Look::of(&scene.look_of(0));
    let emitters = scene.systems.iter().flat_map(|system| &system.emitters);
    let colors: Vec<_> = emitters
        .map(|emitter| emitter.get(Emitter::COLOR))
        .collect();
    let frequency = DVec2::new(
        1.0 + (3.0 * random(0)).floor(),
        2.0 + (2.0 * random(1)).floor(),
    );
    let phase = TAU * DVec2::new(random(2), random(3));
    let size = DVec2::new(WIDTH as f64, HEIGHT as f64);

    let mut light = vec![DVec3::ZERO; WIDTH * HEIGHT];
    for point in 1..=PLACEHOLDER_POINTS {
        let [along, across, bearing, stray] = [0, 1, 2, 3].map(|draw| random(4 * point + draw));
        let angles = TAU * along * frequency + phase + DVec2::new(0.9, -0.5) * across;
        let on_ribbon = angles.map(f64::sin) * (0.22 + 0.18 * across);
        let scatter = DVec2::from_angle(TAU * bearing) * 30.0 * stray.powi(12);
        let pixel = size * (0.5 + on_ribbon) + scatter;
        let color = match look.color {
            LookColor::Emitter if !colors.is_empty() => {
                colors[(across * colors.len() as f64) as usize % colors.len()]
            }
            _ => palette::sample(&look, across),
        };
        if pixel.min_element() >= 0.0 && pixel.cmplt(size).all() {
            light[pixel.y as usize * WIDTH + pixel.x as usize] += color * color;
        }
    }
    let shade = |light: DVec3| {
        let glow = (1.0 - (-PLACEHOLDER_EXPOSURE * light).exp()).map(f64::sqrt);
        theme::color32((0.3 * look.background + 0.04).max(glow))
    };
    ColorImage::new([WIDTH, HEIGHT], light.into_iter().map(shade).collect())
}

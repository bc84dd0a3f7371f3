//! Pictures, SVG drawings and text as points. Each becomes a raster image first, and `scatter.rs`
//! spreads the points over its visible pixels.

mod dark_ink;
mod ground;
mod raster;
mod scatter;
pub(super) mod svg;
#[cfg(test)]
mod tests;
mod text;
mod worker;

use image::RgbaImage;

use self::scatter::Placement;
pub use self::text::{fonts, lettering};
use super::{Points, Sampling};

/// A picture's pixel with at least this alpha gets points.
const OPAQUE_ALPHA: u8 = 128;

/// The points of a decoded PNG or JPEG.
pub(super) fn picture_points(mut image: RgbaImage, sampling: Sampling) -> Points {
    harden_edges(&mut image);
    let placement = Placement::whole(&image);
    points_of(image, placement, sampling, Vec::new())
}

/// Makes each pixel opaque or clear.
fn harden_edges(image: &mut RgbaImage) {
    for pixel in image.pixels_mut() {
        pixel[3] = if pixel[3] >= OPAQUE_ALPHA { u8::MAX } else { 0 };
    }
}

/// Samples the image without its plain ground, and adds what was changed to `notes`.
fn points_of(
    mut image: RgbaImage,
    placement: Placement,
    sampling: Sampling,
    mut notes: Vec<String>,
) -> Points {
    if !sampling.keep_ground
        && let Some([red, green, blue]) = ground::remove(&mut image)
    {
        notes.push(format!(
            "its plain background (#{red:02x}{green:02x}{blue:02x}) is left out, unless you set the \
             emitter's `keep_ground`, pass --keep-ground with --from, or tick \"Keep a picture's \
             background\" in the File menu"
        ));
    }
    if dark_ink::lighten(&mut image) {
        notes.push("its black parts are made light, since black particles do not show".into());
    }
    let mut points = scatter::scatter(&image, placement, sampling.count);
    points.is_sampled = true;
    points.add_notes(notes);
    points
}

/// The first few items, and how many more there are.
fn short_list(items: impl IntoIterator<Item = String>) -> String {
    const MAX_LISTED: usize = 12;
    let mut items = items.into_iter();
    let listed: Vec<_> = items.by_ref().take(MAX_LISTED).collect();
    match items.count() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// Text from a file, made fit for one line of a message.
fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 100;
    let mut printable = text.chars().filter(|character| !character.is_control());
    let start: String = printable.by_ref().take(MAX_CHARACTERS).collect();
    match printable.next() {
        Some(_) => start + "…",
        None => start,
    }
}

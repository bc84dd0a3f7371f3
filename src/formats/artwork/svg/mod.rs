//! SVG drawings as points, through resvg.

mod cost;
mod expansion;
mod font_choice;
mod images;
mod omissions;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use glam::{DVec2, Vec2};
use image::RgbaImage;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Tree, roxmltree};

use self::font_choice::{DrawingFonts, Remedy};
use self::images::Images;
use super::scatter::Placement;
use super::{excerpt, fonts, points_of, raster, short_list, worker};
use crate::formats::panic_guard::guarded;
use crate::formats::{Points, Problem, Sampling, text};

/// For the file, and again for what a compressed one unpacks to.
const MAX_BYTES: u64 = 64 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The drawing's longer side is this many pixels for the square root of the count, within limits.
const PIXELS_PER_POINT: f32 = 3.0;
const MIN_SIDE: f32 = 512.0;
const MAX_SIDE: f32 = 2048.0;
/// A drawing that is too costly at this size is refused.
const MIN_REDUCED_SIDE: f32 = 256.0;
/// Fainter pixels, as at the rim of a shadow, get no points.
const MIN_ALPHA: u8 = 8;
/// resvg panics on some valid files.
const RENDERER_FAILED: &str = "the SVG renderer failed on it; export it as a PNG";

/// The pictures that it names are looked for in `folder`.
pub fn read_points(file: impl Read, folder: &Path, sampling: Sampling) -> Result<Points, Problem> {
    let bytes = unpacked(file)?;
    let folder = folder.to_owned();
    let drawing = worker::run(move || draw(&bytes, &folder, sampling.count))?;
    if drawing.image.pixels().all(|pixel| pixel[3] == 0) {
        let mut problem = vec!["it draws nothing on its page".to_owned()];
        problem.extend(drawing.notes);
        return Err(problem.join("; "));
    }
    Ok(points_of(
        drawing.image,
        drawing.placement,
        sampling,
        drawing.notes,
    ))
}

/// The local pictures that a drawing names.
pub fn linked_files(file: impl Read) -> Result<Vec<PathBuf>, Problem> {
    let bytes = unpacked(file)?;
    worker::run(move || {
        let source = text::decode(&bytes);
        Ok(images::linked_files(&parse_xml(&source)?))
    })
}

/// All of a file, decompressed if it is gzip.
fn unpacked(file: impl Read) -> Result<Vec<u8>, Problem> {
    fn read_all(source: impl Read) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        let read = source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
        read.map_err(|error| format!("it cannot be read: {error}"))?;
        if bytes.len() as u64 > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(format!(
                "it holds more than {limit} MiB, which is the limit for an SVG and each picture in it"
            ));
        }
        Ok(bytes)
    }
    let bytes = read_all(file)?;
    if bytes.starts_with(&GZIP_MAGIC) {
        read_all(flate2::read::GzDecoder::new(&bytes[..]))
    } else {
        Ok(bytes)
    }
}

struct Drawing {
    image: RgbaImage,
    placement: Placement,
    notes: Vec<String>,
}

fn draw(bytes: &[u8], folder: &Path, count: u32) -> Result<Drawing, Problem> {
    omissions::start_listening();
    let (source, _, has_bad_bytes) = encoding_rs::UTF_8.decode(bytes);
    let mut notes = Vec::new();
    if has_bad_bytes {
        notes.push("some of its text is not UTF-8; save it as that".into());
    }
    let tree = parse(source.into_owned(), folder, &mut notes)?;
    let wanted_side = (PIXELS_PER_POINT * (count as f32).sqrt()).clamp(MIN_SIDE, MAX_SIDE);
    let mut view = View::of(&tree, wanted_side);
    let mut side = wanted_side;
    while let Err(problem) = cost::check(&tree, view.transform, view.size) {
        if side == MIN_REDUCED_SIDE {
            return Err(problem);
        }
        side = (0.5 * side).max(MIN_REDUCED_SIDE);
        view = View::of(&tree, side);
    }
    if side < wanted_side {
        notes.push(format!(
            "it is so costly to draw that it is sampled at only {side:.0} pixels across"
        ));
    }
    let size = view.size.as_uvec2();
    let mut pixmap = Pixmap::new(size.x, size.y).ok_or("its size is too extreme to draw")?;
    guarded(|| resvg::render(&tree, view.transform, &mut pixmap.as_mut()))
        .map_err(|_| RENDERER_FAILED)?;
    let mut image = raster::image_of(pixmap);
    for pixel in image.pixels_mut().filter(|pixel| pixel[3] < MIN_ALPHA) {
        pixel[3] = 0;
    }
    let omissions = omissions::take();
    if !omissions.is_empty() {
        notes.push(format!("not drawn as written: {}", short_list(omissions)));
    }
    Ok(Drawing {
        image,
        placement: view.placement,
        notes,
    })
}

/// resvg draws a box for a character that it has no glyph for, so the document is parsed
/// again with other fonts or without those characters.
fn parse(mut source: String, folder: &Path, notes: &mut Vec<String>) -> Result<Tree, Problem> {
    let mut fonts = {
        let document = parse_xml(&source)?;
        expansion::check(&document)?;
        omissions::note_unsupported(&document);
        DrawingFonts::for_document(&document)
    };
    let mut blanked = BTreeSet::new();
    loop {
        let tree = match guarded(|| parse_once(&source, folder, &fonts)) {
            Ok(tree) => tree?,
            // usvg 0.51 can panic where a line's fonts join its letters in different ways.
            Err(_) if !fonts.uses_one_font => {
                fonts.uses_one_font = true;
                notes.push("its fonts cannot be mixed, so all its text is in one".into());
                continue;
            }
            Err(_) => return Err(RENDERER_FAILED.into()),
        };
        let Remedy::Blank(mut boxes) = fonts.remedy_for(&tree) else {
            continue;
        };
        boxes.retain(|character| !blanked.contains(character));
        if !boxes.is_empty() {
            source = font_choice::with_blanks(&parse_xml(&source)?, &boxes);
            blanked.append(&mut boxes);
            continue;
        }
        if !blanked.is_empty() {
            notes.push(format!(
                "no font has a glyph for {}, so they are left out of its text",
                fonts::name_characters(&blanked)
            ));
        }
        notes.extend(fonts.substitution_note());
        return Ok(tree);
    }
}

fn parse_xml(source: &str) -> Result<roxmltree::Document<'_>, Problem> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    let document = roxmltree::Document::parse_with_options(source, options).map_err(|error| {
        let error = excerpt(&error.to_string());
        format!("it is not well-formed XML, as an SVG must be: {error}")
    })?;
    match document.root_element().tag_name().name() {
        "svg" => Ok(document),
        other => Err(format!(
            "it is not an SVG: its root element is <{}>",
            excerpt(other)
        )),
    }
}

fn parse_once(source: &str, folder: &Path, fonts: &DrawingFonts) -> Result<Tree, Problem> {
    let document = parse_xml(source)?;
    let images = Images::in_folder(folder);
    let options = usvg::Options {
        font_family: font_choice::DEFAULT_FAMILY.into(),
        style_sheet: Some(omissions::NO_NESTED_MARKERS.into()),
        ..Default::default()
    };
    let resolvers = usvg::Resolvers {
        image_href: images.resolver(),
        font: fonts,
    };
    Tree::from_xmltree(&document, &options, &resolvers).map_err(|error| match error {
        usvg::Error::InvalidSize => "its `width` and `height` must be finite and above 0".into(),
        usvg::Error::ElementsLimitReached
        | usvg::Error::ParsingFailed(roxmltree::Error::NodesLimitReached) => format!(
            "it is past the limit of a million elements or {} levels, with those that <use> repeats",
            options.max_depth
        ),
        other => other.to_string(),
    })
}

/// The part of the page that is drawn on, at a size in pixels. The page's stated size does not matter.
struct View {
    size: Vec2,
    /// From the drawing's units to pixels.
    transform: Transform,
    placement: Placement,
}

impl View {
    fn of(tree: &Tree, longer_side: f32) -> Self {
        /// Keeps a rectangle that is all there is on the page from being taken for a ground.
        const MARGIN_PIXELS: f64 = 2.0;
        let page = DVec2::new(tree.size().width().into(), tree.size().height().into());
        let mut low = DVec2::ZERO;
        let mut high = page;
        if let Some(drawn) = tree.root().layer_bounding_box() {
            let drawn_low = DVec2::new(drawn.left().into(), drawn.top().into()).max(low);
            let drawn_high = DVec2::new(drawn.right().into(), drawn.bottom().into()).min(high);
            if drawn_low.cmplt(drawn_high).all() {
                low = drawn_low;
                high = drawn_high;
            }
        }
        // A page of whole pixels, so that a ground that fills it has no translucent rim.
        let pixels_per_unit = f64::from(longer_side) / (high - low).max_element();
        let page_size = (page * pixels_per_unit).round().max(DVec2::ONE);
        let scale = page_size / page;
        let top_left = (low * scale - MARGIN_PIXELS).floor().max(DVec2::ZERO);
        let bottom_right = (high * scale + MARGIN_PIXELS).ceil().min(page_size);
        let shift = -top_left.as_vec2();
        Self {
            size: (bottom_right - top_left).as_vec2(),
            transform: Transform::from_translate(shift.x, shift.y)
                .pre_scale(scale.x as f32, scale.y as f32),
            placement: Placement {
                page_size,
                top_left,
            },
        }
    }
}

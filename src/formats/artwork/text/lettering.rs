//! A text emitter's words as points. Each line becomes an SVG `text` element, which resvg shapes
//! and draws.

use std::path::PathBuf;

use anyhow::Result;
use glam::Vec2;
use image::RgbaImage;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, FontData, FontFamily, FontKey, FontResolver, Node};
use unicode_normalization::UnicodeNormalization;

use super::fonts::{self, Face, Fonts};
use super::itemize::{Itemizer, Run};
use crate::error::{refusal, refuse};
use crate::formats::artwork::scatter::{Placement, scatter};
use crate::formats::artwork::{excerpt, harden_edges, raster, worker};
use crate::formats::panic_guard::guarded;
use crate::formats::{Points, Problem};

/// The colour of the points that have none of their own, as a colour emoji's have.
pub const INK: [u8; 3] = [255, 0, 255];

pub const MAX_CHARACTERS: usize = 5000;
/// The em, in pixels.
const FONT_SIZE: f32 = 178.4;
/// From one baseline to the next at a line spacing of 1.
const LINE_HEIGHT: f32 = 1.25 * FONT_SIZE;
/// The built-in font is light; thickening each stroke by this many pixels makes it read as a cloud.
const THICKENING: f32 = 8.0;
/// Keeps the thickened letters apart.
const LETTER_SPACING: f32 = 5.4;
/// A longer text is drawn smaller, to stay within these.
const MAX_PIXELS: f32 = 16e6;
const MAX_SIDE: f32 = 65_536.0;
const TAB: &str = "    ";
const RIGHT_TO_LEFT_MARK: char = '\u{200f}';

#[derive(Clone, Debug, PartialEq)]
pub enum Font {
    BuiltIn,
    /// An installed family or face.
    Named(String),
    File(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Align {
    Left,
    Center,
    Right,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub text: String,
    pub font: Font,
    pub align: Align,
    pub line_spacing: f32,
}

pub struct Lettering {
    pub points: Points,
    /// Where the points differ from what was asked for.
    pub warnings: Vec<String>,
}

impl Text {
    /// Slow: it may read fonts.
    pub fn sample(&self, count: u32) -> Result<Lettering> {
        let length = self.text.chars().count();
        if length > MAX_CHARACTERS {
            refuse!("the text has {length} characters, and the limit is {MAX_CHARACTERS}");
        }
        let mut warnings = Vec::new();
        let (first_choice, file) = match &self.font {
            Font::BuiltIn => (Face::BuiltIn, None),
            Font::File(path) => (Face::File, Some(fonts::read_file(path)?)),
            Font::Named(name) => {
                let face = fonts::named(name).unwrap_or_else(|| {
                    warnings.push(unknown_font_warning(name));
                    Face::BuiltIn
                });
                (face, None)
            }
        };
        let lines = lines_of(&self.text);
        let fonts = Fonts::new(file, lines.iter().flat_map(|line| line.chars()));
        let mut itemizer = Itemizer {
            fonts: &fonts,
            first_choice,
            missing: Default::default(),
        };
        let runs: Vec<_> = lines.iter().map(|line| itemizer.runs_of(line)).collect();
        if !itemizer.missing.is_empty() {
            warnings.push(format!(
                "no font has a glyph for {}, so they are left out; install a font that has them, or \
                 name one in `font_file`",
                fonts::name_characters(&itemizer.missing)
            ));
        }
        let document = document_of(&runs, self.line_spacing);
        let align = self.align;
        let image = worker::run(move || draw(&document, &FacesByKey(fonts), align))
            .map_err(|problem| refusal!("the text cannot be drawn: {problem}"))?;
        let points = scatter(&image, Placement::whole(&image), count);
        if points.positions.is_empty() {
            warnings
                .push("the text has nothing to draw, so its particles start at one point".into());
        }
        Ok(Lettering { points, warnings })
    }
}

fn unknown_font_warning(name: &str) -> String {
    let extension = crate::files::extension(name.as_ref());
    let near_names = fonts::near_names(name);
    let advice = if ["ttf", "otf", "ttc"].contains(&extension.as_str()) {
        "name a file in `font_file`".into()
    } else if near_names.is_empty() {
        "this system has no fonts, so name a file in `font_file`".into()
    } else {
        format!("the nearest names are \"{}\"", near_names.join("\", \""))
    };
    let name = excerpt(name);
    format!("the font \"{name}\" is not installed, so the built-in one is used; {advice}")
}

/// In composed form, since a font may have an accented letter and lack the accent.
fn lines_of(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\t', TAB);
    let printable = |line: &str| line.nfc().filter(|letter| !letter.is_control()).collect();
    text.split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'])
        .map(printable)
        .collect()
}

fn document_of(lines: &[Vec<Run>], line_spacing: f32) -> String {
    let [red, green, blue] = INK;
    let ink = format!("rgb({red},{green},{blue})");
    let mut document = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='1' height='1' xml:space='preserve' \
         font-size='{FONT_SIZE}' fill='{ink}' stroke='{ink}' stroke-width='0' stroke-miterlimit='2'>"
    );
    for (index, runs) in lines.iter().enumerate() {
        let baseline = index as f32 * line_spacing * LINE_HEIGHT;
        document += "<text x='0'>";
        for run in runs {
            document += &spans_of(run, baseline);
        }
        document += "</text>";
    }
    document + "</svg>"
}

/// A span that has its own `y` is shaped alone, and starts where the last one ended.
fn spans_of(run: &Run, baseline: f32) -> String {
    let FontKey(key) = run.face.key();
    let mut attributes = format!("y='{baseline}' font-family='\"{key}\"'");
    let mut pieces = vec![run.text.as_str()];
    if run.face == Face::BuiltIn {
        attributes += &format!(" stroke-width='{THICKENING}' dx='{LETTER_SPACING}'");
        attributes += &format!(" letter-spacing='{LETTER_SPACING}'");
        pieces = without_ligatures(&run.text);
    }
    let mark = run.is_right_to_left.then_some(RIGHT_TO_LEFT_MARK);
    let span = |piece: &str| {
        // As character references, so that no text can be taken for markup.
        let reference = |character| format!("&#{};", u32::from(character));
        let characters = mark.into_iter().chain(piece.chars()).chain(mark);
        let escaped: String = characters.map(reference).collect();
        format!("<tspan {attributes}>{escaped}</tspan>")
    };
    pieces.into_iter().map(span).collect()
}

/// Cuts the text within ff, fi and fl, whose ligatures would clog when thickened.
fn without_ligatures(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for (offset, _) in text.match_indices(['f', 'i', 'l']) {
        if text[..offset].ends_with('f') {
            pieces.push(&text[start..offset]);
            start = offset;
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// For a document whose font families are the keys of faces.
struct FacesByKey(Fonts);

impl FontResolver for FacesByKey {
    fn select_font(&self, font: &usvg::Font) -> Option<FontKey> {
        match font.families() {
            [FontFamily::Named(key)] => key.parse().ok().map(FontKey),
            _ => None,
        }
    }

    /// Each run's face has all its characters.
    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        self.0.data(Face::of(key))
    }
}

/// A line that is shaped, and moved sideways to its alignment.
struct Line<'a> {
    node: &'a Node,
    /// The corners of what it draws.
    top_left: Vec2,
    bottom_right: Vec2,
}

impl<'a> Line<'a> {
    fn aligned(node: &'a Node, align: Align) -> Option<Self> {
        let advance = node.bounding_box()?.right();
        let shift = match align {
            Align::Left => 0.0,
            Align::Center => -0.5 * advance,
            Align::Right => -advance,
        };
        let drawn = node.abs_layer_bounding_box()?;
        Some(Self {
            node,
            top_left: Vec2::new(drawn.left() + shift, drawn.top()),
            bottom_right: Vec2::new(drawn.right() + shift, drawn.bottom()),
        })
    }
}

fn draw(document: &str, fonts: &FacesByKey, align: Align) -> Result<RgbaImage, Problem> {
    const RENDERER_FAILED: &str = "the renderer failed on it; try another font";
    let resolvers = usvg::Resolvers {
        font: fonts,
        ..Default::default()
    };
    let tree = guarded(|| usvg::Tree::from_str(document, &usvg::Options::default(), &resolvers))
        .map_err(|_| RENDERER_FAILED)?
        .map_err(|error| error.to_string())?;
    let nodes = tree.root().children().iter();
    let lines: Vec<_> = nodes
        .filter_map(|node| Line::aligned(node, align))
        .collect();
    if lines.is_empty() {
        return Ok(RgbaImage::new(1, 1));
    }
    let mut low = Vec2::MAX;
    let mut high = Vec2::MIN;
    for line in &lines {
        low = low.min(line.top_left);
        high = high.max(line.bottom_right);
    }
    let size = high - low;
    let scale = (MAX_PIXELS / size.element_product()).sqrt();
    let scale = scale.min(MAX_SIDE / size.max_element()).min(1.0);
    let pixels = (size * scale).ceil().as_uvec2();
    let mut pixmap = Pixmap::new(pixels.x, pixels.y).ok_or("its font gives it no finite size")?;
    for line in &lines {
        let corner = line.top_left - low;
        let transform = Transform::from_scale(scale, scale).pre_translate(corner.x, corner.y);
        guarded(|| resvg::render_node(line.node, transform, &mut pixmap.as_mut()))
            .map_err(|_| RENDERER_FAILED)?;
    }
    let mut image = raster::image_of(pixmap);
    // At full size a crisp edge is right. Scaled down, strokes are thinner than a pixel.
    if scale == 1.0 {
        harden_edges(&mut image);
    }
    Ok(image)
}

//! The fonts for an SVG's text, and the characters that they lack.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use resvg::usvg::roxmltree::Document;
use resvg::usvg::{Font, FontData, FontFamily, FontKey, FontResolver, GlyphId, Group, Node, Tree};

use crate::formats::artwork::fonts::{self, Face, Fonts};
use crate::formats::artwork::{excerpt, short_list};

/// The family of text that names none.
pub const DEFAULT_FAMILY: &str = "Motefield built-in";
/// The box that a font has for the characters that it lacks.
const MISSING_GLYPH: GlyphId = GlyphId(0);
/// Unlike a space, it is never collapsed, so the other characters keep their positions.
const BLANK: char = '\u{a0}';

pub struct DrawingFonts {
    fonts: Fonts,
    /// Whether the families, weights and styles that the text names are ignored.
    pub uses_one_font: bool,
    /// For a character that was drawn as a box, a face that has its whole line.
    line_faces: BTreeMap<char, Face>,
    /// The families that were asked for first and are not installed.
    substituted: Mutex<BTreeSet<String>>,
}

impl DrawingFonts {
    pub fn for_document(document: &Document) -> Self {
        let texts = document.descendants().filter(|node| node.is_text());
        let characters = texts.filter_map(|node| node.text()).flat_map(str::chars);
        Self {
            fonts: Fonts::new(None, characters.chain([' ', BLANK])),
            uses_one_font: false,
            line_faces: BTreeMap::new(),
            substituted: Mutex::default(),
        }
    }

    pub fn substitution_note(&self) -> Option<String> {
        let families = self.substituted.lock().expect("one thread uses it");
        let names = short_list(families.iter().map(|name| format!("\"{}\"", excerpt(name))));
        (!families.is_empty())
            .then(|| format!("another font stands in for {names}, which this system lacks"))
    }

    /// What to do about the boxes that resvg draws for characters that it found no glyph for.
    pub fn remedy_for(&mut self, tree: &Tree) -> Remedy {
        let mut boxes = BTreeMap::new();
        collect_boxes(tree.root(), &mut boxes);
        // Blanking ASCII would break the markup, and the built-in font has all of it.
        boxes.retain(|character, _| !character.is_ascii() && !character.is_control());
        let face_for = |text: &str| self.fonts.covering(text, Face::BuiltIn).next();

        // resvg's search for the rest of a line ends at a character that no font has.
        let mut in_no_font: BTreeSet<_> = boxes.keys().copied().collect();
        in_no_font.retain(|character| face_for(&character.to_string()).is_none());
        if !in_no_font.is_empty() {
            return Remedy::Blank(in_no_font);
        }
        // It mixes fonts in a line only if each gives the line as many glyphs.
        let known = self.line_faces.len();
        for (character, line) in &boxes {
            if let Some(face) = face_for(line) {
                self.line_faces.entry(*character).or_insert(face);
            }
        }
        if self.line_faces.len() > known {
            Remedy::OtherFonts
        } else {
            Remedy::Blank(boxes.into_keys().collect())
        }
    }
}

pub enum Remedy {
    /// Parsing again will choose better fonts.
    OtherFonts,
    /// These characters must go, if there are any.
    Blank(BTreeSet<char>),
}

/// Each character that is drawn as a box, with the line that it stands in.
fn collect_boxes(group: &Group, boxes: &mut BTreeMap<char, String>) {
    for node in group.children() {
        match node {
            Node::Group(child) => collect_boxes(child, boxes),
            Node::Text(text) => {
                let spans = text.layouted().iter();
                let glyphs = spans.flat_map(|span| &span.positioned_glyphs);
                let missing = glyphs.filter(|glyph| glyph.id == MISSING_GLYPH);
                for character in missing.flat_map(|glyph| glyph.text.chars()) {
                    let mut lines = text.chunks().iter().map(|chunk| chunk.text());
                    let line = lines.find(|line| line.contains(character));
                    boxes.insert(character, line.unwrap_or_default().into());
                }
            }
            Node::Path(_) | Node::Image(_) => {}
        }
        // Masks and patterns may hold text too. A picture's text is another document's.
        if matches!(node, Node::Group(_) | Node::Path(_)) {
            node.subroots(|root| collect_boxes(root, boxes));
        }
    }
}

/// The characters that a drawing shows as boxes.
pub fn boxes_in(tree: &Tree) -> BTreeSet<char> {
    let mut boxes = BTreeMap::new();
    collect_boxes(tree.root(), &mut boxes);
    boxes.into_keys().collect()
}

/// The document's XML with blanks for these characters. Ids, links and style sheets keep theirs.
pub fn with_blanks(document: &Document, characters: &BTreeSet<char>) -> String {
    let mut kept = Vec::new();
    for node in document.descendants() {
        if node.tag_name().name() == "style" {
            kept.push(node.range());
        } else {
            kept.extend(node.attributes().map(|attribute| attribute.range()));
        }
    }
    // An entity's elements lie where it is declared, and come again with each use.
    kept.sort_by_key(|range| range.start);
    let source = document.input_text();
    let mut result = String::new();
    let mut done = 0;
    for range in kept {
        if range.start >= done {
            result += &blank(&source[done..range.start], characters);
            done = range.end;
            result += &source[range];
        }
    }
    result + &blank(&source[done..], characters)
}

/// Replaces the characters whether they are written out or as references.
fn blank(source: &str, characters: &BTreeSet<char>) -> String {
    let source = source.replace(
        |character| characters.contains(&character),
        &BLANK.to_string(),
    );
    let mut pieces = source.split("&#");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_once(';').unwrap_or_default();
        let code = match number.strip_prefix('x') {
            Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
            None => number.parse(),
        };
        let character = code.ok().and_then(char::from_u32);
        if character.is_some_and(|character| characters.contains(&character)) {
            result.push(BLANK);
            result += rest;
        } else {
            result += "&#";
            result += piece;
        }
    }
    result
}

impl FontResolver for DrawingFonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        if self.uses_one_font {
            return Some(fonts::named("sans-serif").unwrap_or(Face::BuiltIn).key());
        }
        let face_of = |family: &FontFamily| match family {
            FontFamily::Named(name) if name == DEFAULT_FAMILY => Some(Face::BuiltIn),
            FontFamily::Named(name) => fonts::named(name),
            generic => fonts::named(&generic.to_string()),
        };
        let face = font.families().iter().find_map(face_of);
        if let Some(first @ FontFamily::Named(name)) = font.families().first()
            && face_of(first).is_none()
        {
            let mut substituted = self.substituted.lock().expect("one thread uses it");
            substituted.insert(name.clone());
        }
        let face = face.or_else(|| fonts::named("sans-serif"));
        Some(fonts::styled(face.unwrap_or(Face::BuiltIn), font).key())
    }

    fn select_fallback(&self, character: char, _: &Font, used: &[FontKey]) -> Option<FontKey> {
        let text = character.to_string();
        let for_line = self.line_faces.get(&character).copied();
        // The text of a drawing within this one was not known when `self.fonts` was made.
        let for_character = Fonts::new(None, text.chars());
        let fonts = if self.fonts.knows(character) {
            &self.fonts
        } else {
            &for_character
        };
        let faces = for_line
            .into_iter()
            .chain(fonts.covering(&text, Face::BuiltIn));
        faces.map(Face::key).find(|key| !used.contains(key))
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        self.fonts.data(Face::of(key))
    }
}

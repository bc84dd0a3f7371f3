//! The fonts that text can be drawn in: the built-in ones, a font file and the installed ones.
//!
//! The installed fonts are scanned once, and only when something asks for one of them.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use anyhow::Result;
use resvg::usvg::fontdb::{self, Database, FaceInfo, Family, Query};
use resvg::usvg::{FontData, FontKey};
use skrifa::string::StringId;
use skrifa::{FontRef, MetadataProvider};

use crate::error::{cannot_read, refuse};
use crate::files::refuse_unless_regular;
use crate::formats::artwork::short_list;

const MAX_FONT_FILE_BYTES: u64 = 256 << 20;

/// One font, in one weight and style.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Face {
    BuiltIn,
    BuiltInEmoji,
    /// The font file that [`Fonts`] was made with.
    File,
    /// Its place in [`Installed::faces`].
    Installed(usize),
}

impl Face {
    const FIRST_INSTALLED_KEY: u64 = 3;

    pub fn key(self) -> FontKey {
        FontKey(match self {
            Self::BuiltIn => 0,
            Self::BuiltInEmoji => 1,
            Self::File => 2,
            Self::Installed(index) => Self::FIRST_INSTALLED_KEY + index as u64,
        })
    }

    pub fn of(key: FontKey) -> Self {
        match key.0 {
            0 => Self::BuiltIn,
            1 => Self::BuiltInEmoji,
            2 => Self::File,
            other => Self::Installed((other - Self::FIRST_INSTALLED_KEY) as usize),
        }
    }
}

struct Installed {
    database: Database,
    /// In the order in which they stand in for a font that lacks a character.
    faces: Vec<FaceInfo>,
}

static INSTALLED: LazyLock<Installed> = LazyLock::new(|| {
    let mut database = Database::new();
    database.load_system_fonts();
    // macOS's LastResort has a box for every character.
    let has_real_glyphs = |face: &&FaceInfo| !face.post_script_name.contains("LastResort");
    let mut faces: Vec<_> = database.faces().filter(has_real_glyphs).cloned().collect();
    // Plain sans-serif faces first, since they suit the built-in font.
    faces.sort_by_cached_key(|face| {
        let family = family_of(face);
        (
            face.style != fontdb::Style::Normal,
            face.weight.0.abs_diff(fontdb::Weight::NORMAL.0),
            face.stretch != fontdb::Stretch::Normal,
            face.monospaced,
            !family.contains("Sans"),
            family.len(),
            face.post_script_name.clone(),
        )
    });
    Installed { database, faces }
});

fn family_of(face: &FaceInfo) -> &str {
    face.families.first().map_or("", |(name, _)| name)
}

/// The installed faces that `wanted` picks, best first.
fn installed(wanted: impl Fn(&FaceInfo) -> bool) -> impl Iterator<Item = Face> {
    // Inside `flat_map`, so that making the iterator scans nothing.
    let faces = std::iter::once(()).flat_map(|()| INSTALLED.faces.iter().enumerate());
    faces.filter_map(move |(index, face)| wanted(face).then_some(Face::Installed(index)))
}

/// The installed families, in alphabetical order. Slow the first time.
pub fn families() -> Vec<&'static str> {
    let mut names: Vec<_> = INSTALLED.faces.iter().map(family_of).collect();
    // macOS hides the families that start with a dot.
    names.retain(|name| !name.is_empty() && !name.starts_with('.'));
    names.sort_by_cached_key(|name| (name.to_lowercase(), *name));
    names.dedup();
    names
}

/// A name without its letter case, spaces and hyphens.
fn fold(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// The plainest face of a family, or the face with a full name such as "DejaVu Sans Bold".
/// `serif`, `sans-serif` and `monospace` are the system's choices.
pub fn named(name: &str) -> Option<Face> {
    let name = fold(name);
    let generic = |family, resembles: fn(&FaceInfo) -> bool| {
        let configured = INSTALLED.database.family_name(family);
        let mut faces = installed(|face| family_of(face) == configured).chain(installed(resembles));
        faces.next()
    };
    match name.as_str() {
        "" => None,
        "serif" => generic(&Family::Serif, |face| family_of(face).contains("Serif")),
        "sansserif" => generic(&Family::SansSerif, |face| family_of(face).contains("Sans")),
        "monospace" => generic(&Family::Monospace, |face| face.monospaced),
        _ => installed(|face| face.families.iter().any(|(family, _)| fold(family) == name))
            .chain(installed(|face| fold(&face.post_script_name) == name))
            .chain(installed(|face| has_full_name(face, &name)))
            .next(),
    }
}

/// "Arial Bold" is the full name of `Arial-BoldMT`. Only the files of that family are opened.
fn has_full_name(face: &FaceInfo, folded_name: &str) -> bool {
    let matches = |bytes: &[u8], index| {
        FontRef::from_index(bytes, index).is_ok_and(|font| {
            let mut names = font.localized_strings(StringId::FULL_NAME);
            names.any(|name| fold(&name.to_string()) == folded_name)
        })
    };
    folded_name.starts_with(&fold(family_of(face)))
        && INSTALLED.database.with_face_data(face.id, matches) == Some(true)
}

/// The face of the same family that is nearest to a weight and a style.
pub fn styled(face: Face, font: &resvg::usvg::Font) -> Face {
    let Face::Installed(index) = face else {
        return face;
    };
    let nearest = INSTALLED.database.query(&Query {
        families: &[Family::Name(family_of(&INSTALLED.faces[index]))],
        weight: fontdb::Weight(font.weight()),
        stretch: font.stretch().into(),
        style: font.style().into(),
    });
    let mut found = installed(|other| Some(other.id) == nearest);
    found.next().unwrap_or(face)
}

/// The installed families whose names are most like this one.
pub fn near_names(name: &str) -> Vec<&'static str> {
    const MAX_NAMES: usize = 3;
    const MAX_COMPARED_CHARACTERS: usize = 64;
    let name: String = fold(name).chars().take(MAX_COMPARED_CHARACTERS).collect();
    let similarity = |family: &str| strsim::jaro_winkler(&name, &fold(family));
    let mut names = families();
    names.sort_by(|a, b| similarity(b).total_cmp(&similarity(a)));
    names.truncate(MAX_NAMES);
    names
}

pub fn read_file(path: &Path) -> Result<FontData> {
    refuse_unless_regular(path)?;
    let metadata = std::fs::metadata(path).map_err(|error| cannot_read(path, &error))?;
    let shown = path.display();
    if metadata.len() > MAX_FONT_FILE_BYTES {
        let limit = MAX_FONT_FILE_BYTES >> 20;
        refuse!("{shown} is larger than {limit} MiB, which is the limit for a font");
    }
    let bytes = std::fs::read(path).map_err(|error| cannot_read(path, &error))?;
    if !FontRef::from_index(&bytes, 0).is_ok_and(|font| font.charmap().has_map()) {
        refuse!("{shown} is not a TrueType or OpenType font (.ttf, .otf or .ttc), or is damaged");
    }
    Ok(FontData::new(bytes, 0))
}

/// The fonts, and what they have of one text's characters.
pub struct Fonts {
    file: Option<FontData>,
    alphabet: BTreeSet<char>,
    /// So that each font is opened once, however many characters are looked for.
    coverage: Mutex<HashMap<Face, BTreeSet<char>>>,
}

impl Fonts {
    pub fn new(file: Option<FontData>, text: impl Iterator<Item = char>) -> Self {
        Self {
            file,
            alphabet: text.collect(),
            coverage: Mutex::default(),
        }
    }

    /// Whether a character is in the text. No face covers any other.
    pub fn knows(&self, character: char) -> bool {
        self.alphabet.contains(&character)
    }

    fn with_bytes<T>(&self, face: Face, read: impl FnOnce(&[u8], u32) -> T) -> Option<T> {
        match face {
            Face::BuiltIn => Some(read(epaint_default_fonts::UBUNTU_LIGHT, 0)),
            Face::BuiltInEmoji => Some(read(epaint_default_fonts::NOTO_EMOJI_REGULAR, 0)),
            Face::File => self.file.as_ref().map(|file| read(file.as_bytes(), 0)),
            Face::Installed(index) => {
                let id = INSTALLED.faces.get(index)?.id;
                INSTALLED.database.with_face_data(id, read)
            }
        }
    }

    pub fn data(&self, face: Face) -> Option<FontData> {
        self.with_bytes(face, |bytes, index| FontData::new(bytes.to_vec(), index))
    }

    /// Whether a face has a glyph for every character of `text` that needs one.
    pub fn covers(&self, face: Face, text: &str) -> bool {
        let characters_in = |bytes: &[u8], index| {
            let charmap = FontRef::from_index(bytes, index).ok()?.charmap();
            let has_glyph = |character: &char| charmap.map(*character).is_some();
            Some(self.alphabet.iter().copied().filter(has_glyph).collect())
        };
        let mut coverage = self.coverage.lock().expect("one thread uses it");
        let covered = coverage.entry(face).or_insert_with(|| {
            let characters = self.with_bytes(face, characters_in).flatten();
            characters.unwrap_or_default()
        });
        text.chars()
            .all(|character| covered.contains(&character) || is_invisible(character))
    }

    /// The faces that cover `text`, best first. No font is scanned until the iterator needs it.
    pub fn covering(&self, text: &str, first_choice: Face) -> impl Iterator<Item = Face> {
        let is_emoji = text.chars().any(is_emoji);
        let emoji_faces = installed(|face| family_of(face).contains("Emoji"))
            .chain([Face::BuiltInEmoji])
            .take(if is_emoji { usize::MAX } else { 0 });
        // A font of letters may have emoji too, but only as outlines, and not their sequences.
        let first_choice_leads = !is_emoji || first_choice == Face::File;
        first_choice_leads
            .then_some(first_choice)
            .into_iter()
            .chain(emoji_faces)
            .chain([first_choice, Face::BuiltIn])
            .chain(installed(|_| true))
            .chain([Face::BuiltInEmoji])
            .filter(move |face| self.covers(*face, text))
    }
}

/// Installed fonts that between them have these characters, each with its name. Slow.
pub fn for_characters(characters: &str) -> Vec<(String, FontData)> {
    let fonts = Fonts::new(None, characters.chars());
    let mut chosen = Vec::new();
    for character in characters.chars() {
        let text = character.to_string();
        if !chosen.iter().any(|face| fonts.covers(*face, &text)) {
            let mut faces = installed(|face| !family_of(face).contains("Color"));
            chosen.extend(faces.find(|face| fonts.covers(*face, &text)));
        }
    }
    let with_name = |face| match face {
        Face::Installed(index) => {
            let name = INSTALLED.faces[index].post_script_name.clone();
            Some((name, fonts.data(face)?))
        }
        _ => None,
    };
    chosen.into_iter().filter_map(with_name).collect()
}

/// The pictographs, the older symbols that have Unicode's `Emoji_Presentation`, and the selector
/// that asks for any other symbol's emoji form.
fn is_emoji(character: char) -> bool {
    const SYMBOLS: &str = "⌚⌛⏩⏪⏫⏬⏰⏳◽◾☔☕♿⚓⚡⚪⚫⚽⚾⛄⛅⛎⛔⛪⛲⛳⛵⛺⛽✅✊✋✨❌❎❓❔❕❗➕➖➗➰➿⬛⬜⭐⭕";
    matches!(character, '\u{1f000}'..='\u{1faff}' | '♈'..='♓' | '\u{fe0f}')
        || SYMBOLS.contains(character)
}

/// Unicode's default-ignorable characters, such as joiners and direction marks, need no glyph.
pub fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{180b}'..='\u{180e}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e0fff}'
    )
}

/// The characters with their code points, which can be read where the characters cannot.
pub fn name_characters(characters: &BTreeSet<char>) -> String {
    let name = |character: &char| format!("{character} (U+{:04X})", u32::from(*character));
    short_list(characters.iter().map(name))
}

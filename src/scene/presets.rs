//! The scenes that ship inside the binary.

use include_dir::{Dir, include_dir};

use super::tree::Scene;

static SCENES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/scenes");

pub const DEFAULT: &str = "nebula";
/// Their physics is worth running, but they are dull to watch. `scripts/gallery` has the same names.
const NOT_IN_GALLERY: [&str; 2] = ["cluster", "cold-collapse"];

/// What the gallery groups its presets by.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Category {
    Space,
    Water,
    Smoke,
    Sand,
    Life,
    Chaos,
    Music,
    Effects,
}

impl Category {
    pub const ALL: [Self; 8] = [
        Self::Space,
        Self::Water,
        Self::Smoke,
        Self::Sand,
        Self::Life,
        Self::Chaos,
        Self::Music,
        Self::Effects,
    ];

    pub fn of(preset: &str) -> Self {
        match preset {
            "collision" | "figure-eight" | "galaxy" | "nebula" | "ringed-planet"
            | "spiral-arms" => Self::Space,
            "boat-and-ducks" | "breaking-wave" | "dam-break" | "pool" | "waterfall"
            | "wave-tank" => Self::Water,
            "campfire" | "ink" | "smoke-ring" | "tornado" | "wind-tunnel" => Self::Smoke,
            "crater" | "hourglass" | "sand-pile" | "snow" => Self::Sand,
            "life-cells" | "life-snakes" | "murmuration" => Self::Life,
            "lorenz" | "magnetic-bottle" | "thomas" => Self::Chaos,
            "pulsar" | "tunnel" | "water-organ" => Self::Music,
            _ => Self::Effects,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Space => "Space",
            Self::Water => "Water",
            Self::Smoke => "Smoke and air",
            Self::Sand => "Sand and snow",
            Self::Life => "Life",
            Self::Chaos => "Chaos and fields",
            Self::Music => "Music",
            Self::Effects => "Effects",
        }
    }
}

/// The default first, then the other scenes and then the benchmarks, each in name order.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = SCENES
        .files()
        .filter_map(|file| file.path().file_stem()?.to_str())
        .collect();
    names.sort_by_key(|name| (*name != DEFAULT, is_benchmark(name), *name));
    names
}

/// The presets that are made to be looked at.
pub fn gallery() -> Vec<&'static str> {
    names()
        .into_iter()
        .filter(|name| !is_benchmark(name) && !NOT_IN_GALLERY.contains(name))
        .collect()
}

fn is_benchmark(name: &str) -> bool {
    name.starts_with("bench-")
}

pub fn text(name: &str) -> Option<&'static str> {
    SCENES
        .get_file(format!(
            "{}.toml",
            name.to_lowercase().replace(['_', ' '], "-")
        ))?
        .contents_utf8()
}

pub fn scene(name: &str) -> Option<Scene> {
    Some(Scene::parse(text(name)?, name).expect("a test reads every preset"))
}

pub fn suggest(wrong: &str) -> String {
    // The gallery shows titles, and some are far from their names.
    let is_titled = |name: &&str| {
        scene(name).is_some_and(|scene| {
            scene
                .title()
                .eq_ignore_ascii_case(&wrong.replace(['-', '_'], " "))
        })
    };
    match names().into_iter().find(is_titled) {
        Some(name) => format!("did you mean `{name}`?"),
        None => super::names::suggest(wrong, names()),
    }
}

//! The sections of a scene and the kinds of block in each, read from `tables.toml` and from shader headers.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use toml_edit::{DocumentMut, Item};

use super::param::Param;
use crate::wgsl;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    /// The keys above the first table.
    Top,
    Particles,
    Time,
    Bounds,
    Model,
    Camera,
    Look,
    Emitter,
    Force,
    Collider,
}

#[derive(Debug)]
pub struct Kind {
    pub section: Section,
    /// Empty in a section that has no kinds to choose from.
    pub name: String,
    /// Its place among the section's kinds.
    pub index: u32,
    pub about: String,
    pub params: Vec<Arc<Param>>,
    /// The WGSL of a built-in force.
    pub shader: &'static str,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Kind {
    pub fn is_custom(&self) -> bool {
        self.name == "custom"
    }

    pub fn label(&self) -> String {
        super::param::label(&self.name)
    }
}

struct Table {
    kinds: Vec<Kind>,
    shared: Vec<Arc<Param>>,
}

static TABLES: LazyLock<[Table; Section::ALL.len()]> = LazyLock::new(|| {
    let tables: DocumentMut = include_str!("tables.toml")
        .parse()
        .expect("tables.toml is valid");
    Section::ALL.map(|section| Table::new(section, &tables[section.key()]))
});

fn pairs(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|table| table.iter())
}

fn declare(params: Option<&Item>) -> Vec<Arc<Param>> {
    pairs(params)
        .map(|(name, item)| Arc::new(Param::declare(name, item)))
        .collect()
}

/// The TOML in a shader's `//!` lines.
fn header(name: &str, shader: &str) -> DocumentMut {
    let lines: Vec<_> = shader
        .lines()
        .filter_map(|line| line.strip_prefix("//!"))
        .collect();
    lines
        .join("\n")
        .parse()
        .unwrap_or_else(|error| panic!("the header of {name}.wgsl is not TOML: {error}"))
}

impl Table {
    fn new(section: Section, table: &Item) -> Self {
        let shared = declare(table.get("params"));
        let mut kinds: Vec<Kind> = Vec::new();
        let mut add = |name: &str, about: &Item, params, shader| {
            let about = about.as_str().unwrap_or_default().into();
            kinds.push(Kind {
                section,
                name: name.into(),
                index: kinds.len() as u32,
                about,
                params,
                shader,
            });
        };
        let listed = |name: &str| {
            let has = |param: &&Arc<Param>| {
                param.kinds.is_empty() || param.kinds.iter().any(|kind| kind == name)
            };
            shared.iter().filter(has).cloned().collect()
        };
        if let Some(folder) = table.get("shaders").and_then(Item::as_str) {
            for (name, shader) in wgsl::folder(folder) {
                let header = header(name, shader);
                // A force with a place of its own is local, and takes the shared range and falloff.
                let mut params = declare(header.get("params"));
                if section == Section::Force && params.iter().any(|param| param.name == "position")
                {
                    params.extend(shared.iter().cloned());
                }
                add(name, &header["about"], params, shader);
            }
        }
        for (name, about) in pairs(table.get("kinds")) {
            add(
                name,
                about,
                if section == Section::Force {
                    Vec::new()
                } else {
                    listed(name)
                },
                "",
            );
        }
        if let Some(about) = table.get("about") {
            add("", about, listed(""), "");
        }
        Self { kinds, shared }
    }
}

impl Section {
    pub const ALL: [Self; 10] = [
        Self::Top,
        Self::Particles,
        Self::Time,
        Self::Bounds,
        Self::Model,
        Self::Camera,
        Self::Look,
        Self::Emitter,
        Self::Force,
        Self::Collider,
    ];

    pub fn key(self) -> &'static str {
        [
            "top",
            "particles",
            "time",
            "bounds",
            "model",
            "camera",
            "look",
            "emitter",
            "force",
            "collider",
        ][self as usize]
    }

    /// How many blocks a scene may have.
    pub fn count(self) -> RangeInclusive<usize> {
        match self {
            Self::Emitter => 1..=16,
            Self::Force | Self::Collider => 0..=32,
            _ => 1..=1,
        }
    }

    pub fn is_list(self) -> bool {
        *self.count().end() > 1
    }

    pub fn kinds(self) -> &'static [Kind] {
        &TABLES[self as usize].kinds
    }

    pub fn has_kinds(self) -> bool {
        !self.kinds()[0].name.is_empty()
    }

    pub fn kind(self, name: &str) -> Option<&'static Kind> {
        self.kinds().iter().find(|kind| kind.name == name)
    }

    pub fn default_kind(self) -> &'static Kind {
        let name = match self {
            Self::Bounds => "none",
            Self::Model => "free",
            Self::Emitter => "ball",
            _ => &self.kinds()[0].name,
        };
        self.kind(name).expect("the tables declare it")
    }

    /// The parameters that several of the section's kinds have.
    pub fn shared_params(self) -> &'static [Arc<Param>] {
        &TABLES[self as usize].shared
    }
}

//! The sections of a scene and the kinds of block in each,
//! read from `tables.toml` and from shader headers.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use toml_edit::{DocumentMut, Item};

use super::declaration::{self, pairs};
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
    Light,
    Audio,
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
    /// The WGSL of a built-in force, or of a model's solver.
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

    /// Whether it is a force with a place, and so with a range and a falloff.
    pub fn is_local_force(&self) -> bool {
        let shared = Section::Force.shared_params();
        self.params
            .iter()
            .any(|param| Arc::ptr_eq(param, &shared[0]))
    }

    pub fn label(&self) -> String {
        super::names::label(&self.name)
    }
}

struct SectionSchema {
    kinds: Vec<Kind>,
    shared: Vec<Arc<Param>>,
}

static SCHEMAS: LazyLock<[SectionSchema; Section::ALL.len()]> = LazyLock::new(|| {
    let tables: DocumentMut = include_str!("tables.toml")
        .parse()
        .expect("tables.toml is valid");
    Section::ALL.map(|section| SectionSchema::new(section, &tables[section.key()]))
});

fn declare(params: Option<&Item>) -> Vec<Arc<Param>> {
    pairs(params)
        .map(|(name, item)| Arc::new(Param::declare(name, item)))
        .collect()
}

impl SectionSchema {
    fn new(section: Section, table: &Item) -> Self {
        let mut schema = Self {
            kinds: Vec::new(),
            shared: declare(table.get("params")),
        };
        if let Some(folder) = table.get("shaders").and_then(Item::as_str) {
            for (name, shader) in wgsl::folder(folder) {
                let header = declaration::shader_header(name, shader);
                let mut params = declare(header.get("params"));
                if declaration::is_local_force(&header) {
                    params.extend(schema.shared.iter().cloned());
                }
                let name = declaration::text(&header, "kind");
                schema.add_kind(section, name, &header["about"], params, shader);
            }
        }
        for (name, about) in pairs(table.get("kinds")) {
            // A custom force declares its own parameters in the scene.
            let params = match section {
                Section::Force => Vec::new(),
                _ => schema.shared_by(name),
            };
            schema.add_kind(section, name, about, params, "");
        }
        if let Some(about) = table.get("about") {
            schema.add_kind(section, "", about, schema.shared_by(""), "");
        }
        schema
    }

    fn shared_by(&self, kind: &str) -> Vec<Arc<Param>> {
        let mut params = self.shared.clone();
        params
            .retain(|param| param.kinds.is_empty() || param.kinds.iter().any(|name| name == kind));
        params
    }

    fn add_kind(
        &mut self,
        section: Section,
        name: &str,
        about: &Item,
        params: Vec<Arc<Param>>,
        shader: &'static str,
    ) {
        self.kinds.push(Kind {
            section,
            name: name.into(),
            index: self.kinds.len() as u32,
            about: about.as_str().unwrap_or_default().into(),
            params,
            shader,
        });
    }
}

impl Section {
    pub const ALL: [Self; 12] = [
        Self::Top,
        Self::Particles,
        Self::Time,
        Self::Bounds,
        Self::Model,
        Self::Camera,
        Self::Look,
        Self::Light,
        Self::Audio,
        Self::Emitter,
        Self::Force,
        Self::Collider,
    ];

    /// The sections that a `[[system]]` may hold.
    pub const OF_SYSTEM: [Self; 4] = [Self::Particles, Self::Model, Self::Look, Self::Emitter];

    pub fn key(self) -> &'static str {
        match self {
            Self::Top => "top",
            Self::Particles => "particles",
            Self::Time => "time",
            Self::Bounds => "bounds",
            Self::Model => "model",
            Self::Camera => "camera",
            Self::Look => "look",
            Self::Light => "light",
            Self::Audio => "audio",
            Self::Emitter => "emitter",
            Self::Force => "force",
            Self::Collider => "collider",
        }
    }

    /// Whether only a system has it. A scene of one system may write it at the top level.
    pub fn belongs_to_system(self) -> bool {
        matches!(self, Self::Particles | Self::Model | Self::Emitter)
    }

    /// Whether its blocks can be limited to some systems.
    pub fn has_system_filter(self) -> bool {
        matches!(self, Self::Force | Self::Collider)
    }

    /// How many blocks a scene, or a system, may have.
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
        &SCHEMAS[self as usize].kinds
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
        &SCHEMAS[self as usize].shared
    }

    pub(super) fn shared_param(self, name: &str) -> Option<&'static Arc<Param>> {
        self.shared_params().iter().find(|param| param.name == name)
    }
}

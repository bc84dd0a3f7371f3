//! The scene: one plain value that is the truth for the panel, the file, `--set` and undo.
//!
//! A scene is a set of [`Block`]s, and a block is a list of values for the parameters that its
//! [`Kind`] declares. Nothing here names a particular force or look: the tables do.

mod animation;
mod overrides;
mod param;
pub mod presets;
mod read;
#[cfg(test)]
mod reference;
mod schema;
pub mod snippet;
#[cfg(test)]
mod tests;
mod write;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use animation::{Animation, Wave};
use glam::DVec3;
pub use overrides::parse_count;
pub use param::{MOST_ROWS, Param, Scaling, Type, Value};
pub use schema::{Kind, Section};

/// The newest scene format that this version reads, and the one that it writes.
pub const FORMAT: i64 = 1;

/// A parameter with its value in one block.
#[derive(Clone, Debug)]
pub struct Entry {
    pub param: Arc<Param>,
    pub value: Value,
    pub animation: Option<Animation>,
    /// Shown at the top of the panel.
    pub featured: bool,
}

impl Entry {
    pub fn new(param: Arc<Param>) -> Self {
        Self {
            value: param.default.clone(),
            param,
            animation: None,
            featured: false,
        }
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        (&self.value, &self.animation, self.featured)
            == (&other.value, &other.animation, other.featured)
            && (Arc::ptr_eq(&self.param, &other.param) || self.param == other.param)
    }
}

/// Where something stood in the text that it was read from. It plays no part in comparisons.
#[derive(Clone, Debug, Default)]
pub struct Origin<T>(pub T);

impl<T> PartialEq for Origin<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One table of a scene file, such as a force or the camera.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: &'static Kind,
    pub name: String,
    pub muted: bool,
    /// A custom force's WGSL, which has passed [`snippet::check`].
    pub code: String,
    pub entries: Vec<Entry>,
    pub origin: Origin<Option<usize>>,
}

impl Block {
    pub fn new(kind: &'static Kind) -> Self {
        let entries = kind.params.iter().cloned().map(Entry::new).collect();
        let code = if kind.is_custom() {
            snippet::EMPTY.into()
        } else {
            String::new()
        };
        Self {
            kind,
            name: String::new(),
            muted: false,
            code,
            entries,
            origin: Origin(None),
        }
    }

    /// Changes the kind, and keeps the values of the parameters that both kinds share.
    pub fn set_kind(&mut self, kind: &'static Kind) {
        let fresh = Self::new(kind);
        let kept = |new: Entry| {
            self.entries
                .iter()
                .find(|old| Arc::ptr_eq(&old.param, &new.param))
                .cloned()
                .unwrap_or(new)
        };
        self.entries = fresh.entries.into_iter().map(kept).collect();
        (self.kind, self.code) = (kind, fresh.code);
    }

    pub fn title(&self) -> String {
        if self.name.is_empty() {
            param::label(&self.kind.name)
        } else {
            self.name.clone()
        }
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.param.name == name)
    }

    pub fn entry_mut(&mut self, name: &str) -> Option<&mut Entry> {
        self.entries
            .iter_mut()
            .find(|entry| entry.param.name == name)
    }

    /// A parameter that only the section's other kinds have gives its default.
    pub fn value(&self, name: &str) -> &Value {
        let shared = || {
            self.kind
                .section
                .shared_params()
                .iter()
                .find(|param| param.name == name)
                .map(|param| &param.default)
        };
        let value = self.entry(name).map(|entry| &entry.value).or_else(shared);
        value.unwrap_or_else(|| panic!("`{}` has no parameter `{name}`", self.kind.name))
    }

    pub fn number(&self, name: &str) -> f64 {
        self.value(name).vector().x
    }

    pub fn float(&self, name: &str) -> f32 {
        self.number(name) as f32
    }

    pub fn vector(&self, name: &str) -> DVec3 {
        self.value(name).vector()
    }

    pub fn flag(&self, name: &str) -> bool {
        *self.value(name) == Value::Flag(true)
    }

    pub fn choice(&self, name: &str) -> &str {
        self.value(name).text()
    }

    /// Sets a parameter that the block has, to the nearest value that it allows.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        let entry = self
            .entry_mut(name)
            .unwrap_or_else(|| panic!("there is no parameter `{name}` to set"));
        entry.value = entry.param.clamp(value.into());
    }

    /// Whether a parameter has any effect, given the block's other values.
    pub fn uses(&self, param: &Param) -> bool {
        param
            .when
            .iter()
            .all(|(name, values)| match self.value(name) {
                Value::Flag(flag) => values.contains(&flag.to_string()),
                value => values.iter().any(|wanted| wanted == value.text()),
            })
    }

    pub fn is_animated(&self) -> bool {
        self.entries.iter().any(|entry| entry.animation.is_some())
    }

    /// The block with its animated values as they stand at a simulated time.
    pub fn at(&self, time: f64) -> Cow<'_, Self> {
        if !self.is_animated() {
            return Cow::Borrowed(self);
        }
        let mut block = self.clone();
        for entry in &mut block.entries {
            if let Some(animation) = entry.animation.take() {
                entry.value = entry.param.clamp(
                    entry
                        .value
                        .with_vector(animation.sample(entry.value.vector(), time)),
                );
            }
        }
        Cow::Owned(block)
    }
}

/// Names one block of a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub section: Section,
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// Indexed by [`Section`]. A section that is not a list has exactly one block.
    sections: [Vec<Block>; Section::ALL.len()],
    /// The text that the scene was read from, whose comments saving keeps.
    source: Origin<Arc<str>>,
    /// What the paths in it are relative to.
    folder: Origin<Arc<PathBuf>>,
}

impl Default for Scene {
    fn default() -> Self {
        let blocks = |section: Section| {
            (0..*section.count().start())
                .map(|_| Block::new(section.default_kind()))
                .collect()
        };
        Self {
            sections: Section::ALL.map(blocks),
            source: Origin::default(),
            folder: Origin::default(),
        }
    }
}

impl std::ops::Index<Section> for Scene {
    type Output = Block;
    fn index(&self, section: Section) -> &Block {
        &self.list(section)[0]
    }
}

impl std::ops::IndexMut<Section> for Scene {
    fn index_mut(&mut self, section: Section) -> &mut Block {
        &mut self.list_mut(section)[0]
    }
}

impl Scene {
    pub fn list(&self, section: Section) -> &[Block] {
        &self.sections[section as usize]
    }

    /// The caller keeps the length within [`Section::count`].
    pub fn list_mut(&mut self, section: Section) -> &mut Vec<Block> {
        &mut self.sections[section as usize]
    }

    /// The blocks of a list that are not muted.
    pub fn active(&self, section: Section) -> impl Iterator<Item = &Block> + Clone {
        self.list(section).iter().filter(|block| !block.muted)
    }

    pub fn block_mut(&mut self, address: Address) -> Option<&mut Block> {
        self.list_mut(address.section).get_mut(address.index)
    }

    pub fn blocks(&self) -> impl Iterator<Item = (Address, &Block)> {
        let of = move |section| {
            self.list(section)
                .iter()
                .enumerate()
                .map(move |(index, block)| (Address { section, index }, block))
        };
        Section::ALL.into_iter().flat_map(of)
    }

    pub fn title(&self) -> &str {
        self[Section::Top].value("title").text()
    }

    pub fn description(&self) -> &str {
        self[Section::Top].value("description").text()
    }

    pub fn seed(&self) -> u32 {
        self[Section::Top].number("seed") as u32
    }

    pub fn count(&self) -> u32 {
        self[Section::Particles].number("count") as u32
    }

    pub fn model(&self) -> &'static str {
        &self[Section::Model].kind.name
    }

    /// Whether the particles keep to the plane y = 0.
    pub fn is_flat(&self) -> bool {
        self[Section::Particles].flag("flat")
    }

    /// Whether each particle is stored in one word instead of two. Only free ones can be.
    pub fn is_compact(&self) -> bool {
        self[Section::Particles].flag("compact") && self.model() == "free"
    }

    /// The lower and upper corner, unless the scene is unbounded.
    pub fn bounds(&self) -> Option<(DVec3, DVec3)> {
        let bounds = &self[Section::Bounds];
        (bounds.kind.name != "none").then(|| (bounds.vector("min"), bounds.vector("max")))
    }

    /// Notes the file that the scene came from.
    pub fn set_folder(&mut self, file: &Path) {
        let file = std::path::absolute(file).unwrap_or(file.to_owned());
        self.folder = Origin(Arc::new(file.parent().unwrap_or(&file).to_owned()));
    }

    pub fn resolve(&self, path: &str) -> PathBuf {
        self.folder.0.join(path)
    }

    /// The scene as it must be to find the same files from beside `file`, or from anywhere.
    pub fn moved_to(&self, file: Option<&Path>) -> Self {
        let mut moved = self.clone();
        file.into_iter().for_each(|file| moved.set_folder(file));
        let folder = file.map(|_| moved.folder.0.clone());
        for emitter in moved
            .list_mut(Section::Emitter)
            .iter_mut()
            .filter(|emitter| !emitter.choice("path").is_empty())
        {
            let path = self.resolve(emitter.choice("path"));
            let path = std::path::absolute(&path).unwrap_or(path);
            emitter.set(
                "path",
                &*folder
                    .as_ref()
                    .and_then(|folder| path.strip_prefix(&**folder).ok())
                    .unwrap_or(&path)
                    .to_string_lossy(),
            );
        }
        moved
    }

    /// Changes the count, and with it the rates and particle sizes that make it the same scene.
    pub fn rescale(&mut self, count: u32) {
        let ratio = f64::from(count) / f64::from(self.count());
        let shrink = ratio.powf(if self.is_flat() {
            -1.0 / 2.0
        } else {
            -1.0 / 3.0
        });
        for entry in self
            .sections
            .iter_mut()
            .flatten()
            .flat_map(|block| &mut block.entries)
        {
            let factor = match entry.param.scaling {
                Scaling::None => continue,
                Scaling::Count => ratio,
                Scaling::Spacing => shrink,
            };
            entry.value = entry
                .param
                .clamp(entry.value.with_vector(entry.value.vector() * factor));
            if let Some(animation) = &mut entry.animation {
                animation.scale(factor, &entry.param);
            }
        }
        self[Section::Particles].set("count", f64::from(count));
    }
}

//! Cues: named sets of values to recall in a show, and the crossfader between two of them.
//!
//! A cue's values are kept in the entries that they are for, so they stay with their block when it is
//! moved, copied or removed.

use glam::DVec3;

use super::block::{Block, Origin};
use super::entry::Entry;
use super::place::Place;
use super::schema::Section;
use super::signal::MidiControl;
use super::tree::Scene;

pub const MAX_CUES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Cue {
    /// Unique in its scene, and never empty.
    pub name: String,
    /// The seconds that a recall takes.
    pub blend: f64,
    /// The pad that recalls it.
    pub midi: Option<MidiControl>,
    pub origin: Origin<Option<usize>>,
}

impl Cue {
    pub const DEFAULT_BLEND: f64 = 1.0;
    pub const MAX_BLEND: f64 = 3600.0;

    pub fn new(name: String) -> Self {
        Self {
            name,
            blend: Self::DEFAULT_BLEND,
            midi: None,
            origin: Origin(None),
        }
    }

    pub fn default_name(index: usize) -> String {
        format!("Cue {}", index + 1)
    }
}

/// What one cue holds for an entry.
#[derive(Clone, Debug, PartialEq)]
pub struct CueValue {
    pub cue: String,
    pub value: DVec3,
}

/// Its position belongs to the performance, and not to the scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Crossfader {
    /// The names of the cues at its ends. Empty ones stand for the first cue and the second.
    pub from: String,
    pub to: String,
    pub midi: Option<MidiControl>,
}

impl Entry {
    pub fn cue_value(&self, cue: &str) -> Option<DVec3> {
        let held = self.cue_values.iter().find(|held| held.cue == cue)?;
        Some(held.value)
    }

    /// `None` takes it out of the cue.
    pub fn set_cue_value(&mut self, cue: &str, value: Option<DVec3>) {
        self.cue_values.retain(|held| held.cue != cue);
        if let Some(value) = value {
            let cue = cue.to_owned();
            // In order, so that equal scenes compare equal.
            let index = self.cue_values.partition_point(|held| held.cue < cue);
            self.cue_values.insert(index, CueValue { cue, value });
        }
    }
}

impl Scene {
    pub fn cue_named(&self, name: &str) -> Option<usize> {
        self.cues.iter().position(|cue| cue.name == name)
    }

    /// The cues at the two ends of the crossfader, if the scene has them.
    pub fn crossfader_ends(&self) -> Option<[usize; 2]> {
        let end = |name: &str, usual: usize| match name {
            "" => (usual < self.cues.len()).then_some(usual),
            name => self.cue_named(name),
        };
        Some([end(&self.crossfader.from, 0)?, end(&self.crossfader.to, 1)?])
    }

    /// The values that a cue holds.
    pub fn values_of_cue(&self, cue: usize) -> Vec<(Place, &Entry, DVec3)> {
        let mut values = Vec::new();
        for (address, block) in self.blocks() {
            for entry in &block.entries {
                if let Some(value) = entry.cue_value(&self.cues[cue].name)
                    && block.check_cued(entry).is_ok()
                {
                    values.push((Place::of(address, entry), entry, value));
                }
            }
        }
        values
    }

    /// Whether recalling a cue gives the scene as it is written.
    pub fn looks_like_cue(&self, cue: &Cue) -> bool {
        let mut entries = self.blocks().flat_map(|(_, block)| &block.entries);
        entries.all(|entry| {
            let held = entry.cue_value(&cue.name);
            held.is_none_or(|value| !entry.is_keyed() && value == entry.value.vector())
        })
    }

    /// Adds a cue that holds the scene as it is now, unless the scene is full. Returns its index.
    pub fn add_cue(&mut self) -> Option<usize> {
        let index = self.cues.len();
        if index == MAX_CUES {
            return None;
        }
        let mut names = (index..).map(Cue::default_name);
        let name = names.find(|name| self.cue_named(name).is_none())?;
        self.cues.push(Cue::new(name));
        self.store_in_cue(index);
        Some(index)
    }

    /// Makes a cue hold every live value that has an effect, as it is now.
    /// Keyed values go their own way, and no cue should turn the music up unasked.
    pub fn store_in_cue(&mut self, cue: usize) {
        let name = self.cues[cue].name.clone();
        let is_lit = self.is_lit();
        self.for_each_block(|_, block| {
            let is_in_use = match block.kind.section {
                Section::Audio => false,
                Section::Light => is_lit,
                _ => !block.muted,
            };
            for index in 0..block.entries.len() {
                let entry = &block.entries[index];
                let is_stored = is_in_use
                    && !entry.is_keyed()
                    && block.check_live(entry).is_ok()
                    && has_effect(block, entry);
                let value = is_stored.then(|| entry.steady_value().vector());
                block.entries[index].set_cue_value(&name, value);
            }
        });
    }

    pub fn remove_cue(&mut self, cue: usize) {
        let name = self.cues.remove(cue).name;
        self.for_each_entry(|entry| entry.set_cue_value(&name, None));
        self.rename_crossfader_ends(&name, "");
    }

    /// Returns false for an empty or taken name.
    pub fn rename_cue(&mut self, cue: usize, name: &str) -> bool {
        if name.is_empty() || self.cue_named(name).is_some_and(|other| other != cue) {
            return false;
        }
        let old = std::mem::replace(&mut self.cues[cue].name, name.into());
        self.for_each_entry(|entry| {
            let value = entry.cue_value(&old);
            entry.set_cue_value(&old, None);
            entry.set_cue_value(name, value);
        });
        self.rename_crossfader_ends(&old, name);
        true
    }

    fn rename_crossfader_ends(&mut self, old: &str, new: &str) {
        for end in [&mut self.crossfader.from, &mut self.crossfader.to] {
            if end == old {
                *end = new.into();
            }
        }
    }

    fn for_each_entry(&mut self, mut change: impl FnMut(&mut Entry)) {
        self.for_each_block(|_, block| block.entries.iter_mut().for_each(&mut change));
    }
}

/// What a key of the look does depends on the style of each system that takes it, so all of them count.
fn has_effect(block: &Block, entry: &Entry) -> bool {
    block.kind.section == Section::Look || block.uses(&entry.param)
}

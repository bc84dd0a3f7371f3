//! What a performance lays over one value: a held value in place of its own, and the signal that it follows.
//!
//! It is put on a copy of the scene on the way down. Comparing and saving a scene do not see it, so it
//! can reach neither the undo history nor a file.

use glam::DVec3;

use super::block::Block;
use super::entry::Entry;
use super::feed::Feed;
use super::place::Place;
use super::tree::{Address, Scene};

#[derive(Clone, Debug, Default)]
pub struct LiveState {
    /// From a cue, the crossfader or OSC. It replaces the written value, and any keys.
    pub held: Option<DVec3>,
    pub feed: Feed,
    /// The block that the entry lies in, if it can be played. It is for a row that is handed the entry alone.
    pub address: Option<Address>,
}

impl Entry {
    /// In a driven scene, the place of a value that a cue may hold.
    pub fn live_place(&self) -> Option<Place> {
        Some(Place::of(self.live.address?, self))
    }
}

impl Block {
    fn clear_drive(&mut self) {
        for entry in &mut self.entries {
            entry.live = LiveState::default();
        }
    }

    /// A copy to keep. With its drive it would hold on to a track's curves.
    pub fn as_written(&self) -> Self {
        let mut copy = self.clone();
        copy.clear_drive();
        copy
    }
}

impl Scene {
    /// Whether anything is laid over it.
    pub fn is_driven(&self) -> bool {
        let is_driven = |live: &LiveState| live.held.is_some() || !matches!(live.feed, Feed::None);
        let mut entries = self.blocks().flat_map(|(_, block)| &block.entries);
        let mut systems = self.systems.iter();
        entries.any(|entry| is_driven(&entry.live))
            || systems.any(|system| !system.driven_look.0.is_empty())
    }

    /// Leaves the scene as it is written.
    pub fn clear_drive(&mut self) {
        self.for_each_block(|_, block| block.clear_drive());
        for system in &mut self.systems {
            system.driven_look.0.clear();
        }
    }
}

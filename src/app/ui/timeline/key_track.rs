//! A lane of keys: those of one value, or of all the camera's, which are moved together.

use crate::scene::{Address, Animation, Entry, Keyframe, Scene, Section, Value};

/// Keys stay this far apart when they are dragged, in seconds.
const MIN_GAP: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct KeyTrack {
    pub address: Address,
    /// `None` for all of the block's.
    pub entry: Option<usize>,
}

pub fn keys_of(entry: &Entry) -> &[Keyframe] {
    match &entry.animation {
        Some(Animation::Keyframes { keys, .. }) => keys,
        _ => &[],
    }
}

/// What the keys give at a time, even while a cue holds another value in their place.
fn keyed_value(entry: &Entry, time: f64) -> Value {
    let mut written = entry.clone();
    written.live.held = None;
    written.value_at(time).into_owned()
}

impl KeyTrack {
    pub const CAMERA: Self = Self {
        address: Address {
            system: None,
            section: Section::Camera,
            index: 0,
        },
        entry: None,
    };

    /// The camera's, which is there even without keys, and then every other that has any.
    pub fn all_in(scene: &Scene) -> Vec<Self> {
        let mut tracks = vec![Self::CAMERA];
        for (address, block) in scene.blocks() {
            for (index, entry) in block.entries.iter().enumerate() {
                if entry.is_keyed() && address.section != Section::Camera {
                    let entry = Some(index);
                    tracks.push(Self { address, entry });
                }
            }
        }
        tracks
    }

    fn has(self, index: usize, entry: &Entry) -> bool {
        entry.is_keyed() && self.entry.is_none_or(|own| own == index)
    }

    pub fn entries(self, scene: &Scene) -> impl Iterator<Item = &Entry> {
        let Address {
            system,
            section,
            index,
        } = self.address;
        let block = scene.section(system, section).get(index);
        let entries = block.into_iter().flat_map(|block| &block.entries);
        let own = entries
            .enumerate()
            .filter(move |(index, entry)| self.has(*index, entry));
        own.map(|(_, entry)| entry)
    }

    pub fn entries_mut(self, scene: &mut Scene) -> impl Iterator<Item = &mut Entry> {
        let block = scene.block_mut(self.address);
        let entries = block.into_iter().flat_map(|block| &mut block.entries);
        let own = entries
            .enumerate()
            .filter(move |(index, entry)| self.has(*index, entry));
        own.map(|(_, entry)| entry)
    }

    /// In order, and each once.
    pub fn times(self, scene: &Scene) -> Vec<f64> {
        let keys = self.entries(scene).flat_map(keys_of);
        let mut times: Vec<_> = keys.map(|key| key.time).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// Moves the keys of one time towards another, and stops short of their neighbours. Returns where they are.
    pub fn move_keys(self, scene: &mut Scene, from: f64, to: f64) -> f64 {
        let times = self.times(scene);
        let before = times.iter().rfind(|time| **time < from);
        let after = times.iter().find(|time| **time > from);
        let earliest = before.map_or(0.0, |time| time + MIN_GAP).min(from);
        let latest = after.map_or(f64::MAX, |time| time - MIN_GAP).max(from);
        let to = to.clamp(earliest, latest);
        for entry in self.entries_mut(scene) {
            if let Some(Animation::Keyframes { keys, .. }) = &mut entry.animation {
                for key in keys.iter_mut().filter(|key| key.time == from) {
                    key.time = to;
                }
            }
        }
        to
    }

    /// Adds keys with the values that the track has at that time.
    pub fn add(self, scene: &mut Scene, time: f64) {
        for entry in self.entries_mut(scene) {
            let value = keyed_value(entry, time);
            entry.set_at(time, value);
        }
    }

    /// A value that loses its last key keeps what that key held.
    pub fn remove(self, scene: &mut Scene, time: f64) {
        for entry in self.entries_mut(scene) {
            let last = keyed_value(entry, time);
            if let Some(Animation::Keyframes { keys, .. }) = &mut entry.animation {
                keys.retain(|key| key.time != time);
                if keys.is_empty() {
                    entry.animation = None;
                    entry.value = last;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;
    use crate::scene::params::Camera;

    #[test]
    fn adding_and_removing_keys_writes_nothing_that_a_cue_holds() {
        let text = "format = 1\ncamera.animate.distance = { keys = [[0, 2], [2, 6]] }";
        let mut scene = Scene::parse(text, "test").unwrap();
        let track = KeyTrack::CAMERA;
        let edit_while_held = |scene: &mut Scene, edit: fn(KeyTrack, &mut Scene, f64), time| {
            for entry in track.entries_mut(scene) {
                entry.live.held = Some(DVec3::splat(33.0));
            }
            edit(track, scene, time);
            for entry in &mut scene.camera.entries {
                entry.live.held = None;
            }
        };
        edit_while_held(&mut scene, KeyTrack::add, 1.0);
        assert_eq!(track.times(&scene), [0.0, 1.0, 2.0]);
        assert_eq!(scene.camera.get_at(Camera::DISTANCE, Some(1.0)), 4.0);

        for time in [0.0, 1.0, 2.0] {
            edit_while_held(&mut scene, KeyTrack::remove, time);
        }
        assert_eq!(scene.camera.get(Camera::DISTANCE), 6.0);
    }
}

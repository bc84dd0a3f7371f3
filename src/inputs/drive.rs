//! All that a performance lays over a scene at one moment.

use std::sync::Arc;

use glam::DVec3;

use super::sound::Track;
use crate::scene::params::{Audio, AudioSource, Emitter, EmitterTrigger};
use crate::scene::{
    Address, Block, Entry, Envelope, Feed, LiveState, Place, Ramp, Scene, Section, Signal,
    TrackTiming,
};

/// What a cue, the crossfader or OSC holds in place of a written value.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldValue {
    pub place: Place,
    /// A number fills all three components.
    pub value: DVec3,
}

impl HeldValue {
    /// The same for a copy of the scene that has another count, whose rates and sizes differ.
    fn rescaled(&self, from: &Scene, to: &Scene) -> Self {
        let count = |scene: &Scene| match self.place.address.system {
            Some(system) => scene.systems.get(system).map_or(1, |system| system.count()),
            None => scene.count(),
        };
        let ratio = f64::from(count(to)) / f64::from(count(from));
        let found = from.find(&self.place);
        let factor = found.map_or(1.0, |(_, entry)| {
            entry.param.scaling.factor(ratio, from.is_flat())
        });
        Self {
            place: self.place.clone(),
            value: self.value * factor,
        }
    }
}

/// The signals that are not a function of simulated time: those of a microphone, and MIDI controls.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveSignals {
    pub levels: Vec<(Envelope, Ramp)>,
    /// The simulated time of a beat that has been heard, until a step has taken it.
    pub beat: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Drive {
    pub values: Arc<[HeldValue]>,
    pub signals: Arc<LiveSignals>,
    pub track: Option<Arc<Track>>,
}

/// Where a scene's sound signals come from.
#[derive(Clone, Copy)]
enum SoundFeed<'a> {
    None,
    Track(&'a Track, TrackTiming),
    Live,
}

impl Drive {
    /// Only the values, with no signals. A step that is chosen for these does not depend on the moment.
    pub fn of_values(values: Arc<[HeldValue]>) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.signals.levels.is_empty() && self.track.is_none()
    }

    /// Values that are meant for one copy of a scene, for a copy with another count.
    pub fn rescale(values: &[HeldValue], from: &Scene, to: &Scene) -> Arc<[HeldValue]> {
        if from.count() == to.count() {
            return values.into();
        }
        let rescaled = values.iter().map(|value| value.rescaled(from, to));
        rescaled.collect()
    }

    /// Where its track lies in a scene's time.
    pub fn timing_in(&self, scene: &Scene) -> Option<(&Arc<Track>, TrackTiming)> {
        let track = self.track.as_ref()?;
        let timing = TrackTiming {
            start: scene.audio.get(Audio::START),
            length: track.sound.seconds(),
            repeats: scene.audio.get(Audio::REPEAT),
        };
        Some((track, timing))
    }

    fn sound_feed(&self, scene: &Scene) -> SoundFeed<'_> {
        if scene.audio.get(Audio::SOURCE) != AudioSource::Track {
            return SoundFeed::Live;
        }
        match self.timing_in(scene) {
            Some((track, timing)) => SoundFeed::Track(track, timing),
            None => SoundFeed::None,
        }
    }

    /// Replaces whatever drove the scene before. A value that the scene cannot take live is left out.
    pub fn apply_to(&self, scene: &mut Scene) {
        let sound = self.sound_feed(scene);
        scene.for_each_block(|address, block| self.drive_block(address, block, sound));
        for system in &mut scene.systems {
            system.driven_look.0.clear();
        }
        for held in self.values.iter() {
            hold_inherited_look(scene, held);
        }
    }

    /// For a camera that stands in for the scene's own.
    pub fn apply_to_camera(&self, camera: &mut Block, scene: &Scene) {
        let address = Address::of(Section::Camera);
        self.drive_block(address, camera, self.sound_feed(scene));
    }

    fn drive_block(&self, address: Address, block: &mut Block, sound: SoundFeed) {
        let has_beat_trigger = address.section == Section::Emitter
            && block.get(Emitter::TRIGGER) == EmitterTrigger::Beat;
        for index in 0..block.entries.len() {
            let entry = &block.entries[index];
            let feed = match entry.follower() {
                Some(follower) => self.feed_of(&follower.envelope, address.section, sound),
                None if has_beat_trigger && entry.param.name == Emitter::TRIGGER.name => {
                    self.beats(sound)
                }
                None => Feed::None,
            };
            block.entries[index].live = LiveState {
                held: None,
                feed,
                address: block.check_cued(entry).is_ok().then_some(address),
            };
        }
        for HeldValue { place, value } in self.values.iter() {
            if place.address == address
                && let Some(entry) = block.entry(&place.name)
                && block.check_live(entry).is_ok()
            {
                hold(block.entry_mut(&place.name).expect("it is there"), *value);
            }
        }
    }

    fn feed_of(&self, envelope: &Envelope, section: Section, sound: SoundFeed) -> Feed {
        match (envelope.signal, sound) {
            (Signal::Sound(_), SoundFeed::None) => Feed::None,
            (Signal::Sound(signal), SoundFeed::Track(track, timing)) => {
                Feed::Curve(track.curve(signal, envelope), timing)
            }
            _ => {
                let mut levels = self.signals.levels.iter();
                let Some((_, ramp)) = levels.find(|(other, _)| other == envelope) else {
                    return Feed::None;
                };
                // What moves through the particles needs a velocity. All else takes the newest level at once.
                match section {
                    Section::Collider | Section::Emitter => Feed::Live(*ramp),
                    _ => Feed::Live(Ramp::steady(ramp.to)),
                }
            }
        }
    }

    fn beats(&self, sound: SoundFeed) -> Feed {
        match sound {
            SoundFeed::None => Feed::None,
            SoundFeed::Track(track, timing) => Feed::Beats(track.beats.clone(), timing),
            SoundFeed::Live => Feed::LiveBeat(self.signals.beat),
        }
    }
}

/// A system's look has only the keys in which it differs from the scene's.
fn hold_inherited_look(scene: &mut Scene, HeldValue { place, value }: &HeldValue) {
    let Some(system) = place.address.system else {
        return;
    };
    if place.is_in_systems_look()
        && let Ok(inherited) = scene.live_entry(place)
        && scene.systems[system].look.entry(&place.name).is_none()
    {
        let mut entry = inherited.clone();
        entry.live.address = Some(place.address);
        hold(&mut entry, *value);
        scene.systems[system].driven_look.0.push(entry);
    }
}

/// Within the limits that a scene file has.
fn hold(entry: &mut Entry, value: DVec3) {
    let value = entry.param.clamp(entry.value.with_vector(value));
    entry.live.held = Some(value.vector());
}

//! The values that cues, the crossfader and OSC hold in place of the scene's own, and their blends.

use glam::DVec3;

use super::drive::HeldValue;
use crate::math::{smoothstep, wrap_degrees};
use crate::scene::params::Camera;
use crate::scene::{Entry, Place, Scene, Section, Value};

struct Blend {
    from: DVec3,
    /// `None` is back to the scene's own value.
    to: Option<DVec3>,
    seconds: f64,
    elapsed: f64,
}

struct Hold {
    held: HeldValue,
    /// The scene's own value when the hold began. Once the user changes that, the hold is over.
    written: Value,
    blend: Option<Blend>,
}

#[derive(Default)]
pub struct Holds(Vec<Hold>);

/// What an entry is when nothing holds it, leaving out any swing about that.
fn own_value(entry: &Entry, time: f64) -> DVec3 {
    if entry.is_keyed() {
        entry.value_at(time).vector()
    } else {
        entry.value.vector()
    }
}

/// The camera turns the short way round.
fn mix(place: &Place, from: DVec3, to: DVec3, part: f64) -> DVec3 {
    let is_yaw = place.address.section == Section::Camera && place.name == Camera::YAW.name;
    let mut way = to - from;
    if is_yaw {
        way = way.map(wrap_degrees);
    }
    if part >= 1.0 { to } else { from + way * part }
}

/// The entries that any cue holds a value for.
fn cued_entries(scene: &Scene) -> impl Iterator<Item = (Place, &Entry)> {
    scene.blocks().flat_map(|(address, block)| {
        let is_cued =
            |entry: &&Entry| !entry.cue_values.is_empty() && block.check_live(entry).is_ok();
        let entries = block.entries.iter().filter(is_cued);
        entries.map(move |entry| (Place::of(address, entry), entry))
    })
}

impl Holds {
    pub fn values(&self) -> impl Iterator<Item = &HeldValue> {
        self.0.iter().map(|hold| &hold.held)
    }

    pub fn is_blending(&self) -> bool {
        self.0.iter().any(|hold| hold.blend.is_some())
    }

    /// What an entry is now, held or not.
    pub fn present(&self, place: &Place, entry: &Entry, time: f64) -> DVec3 {
        let found = self.values().find(|held| held.place == *place);
        found.map_or_else(|| own_value(entry, time), |held| held.value)
    }

    pub fn release(&mut self, place: &Place) {
        self.0.retain(|hold| hold.held.place != *place);
    }

    /// At once, and within the entry's limits.
    pub fn hold(&mut self, place: Place, entry: &Entry, value: DVec3) {
        let value = entry.param.clamp(entry.value.with_vector(value)).vector();
        self.replace(HeldValue { place, value }, entry, None);
    }

    fn replace(&mut self, held: HeldValue, entry: &Entry, blend: Option<Blend>) {
        let hold = Hold {
            held,
            written: entry.value.clone(),
            blend,
        };
        let mut all = self.0.iter_mut();
        match all.find(|other| other.held.place == hold.held.place) {
            Some(other) => *other = hold,
            None => self.0.push(hold),
        }
    }

    /// Everything that any cue holds goes to this cue's value, or else back to the scene's own. So a cue
    /// looks the same whichever came before it.
    pub fn recall(&mut self, scene: &Scene, cue: usize, time: f64) {
        let cue = &scene.cues[cue];
        for (place, entry) in cued_entries(scene) {
            let from = self.present(&place, entry, time);
            let is_own = |value: &DVec3| !entry.is_keyed() && *value == entry.value.vector();
            let to = entry.cue_value(&cue.name).filter(|value| !is_own(value));
            if to.is_none() && from == own_value(entry, time) {
                self.release(&place);
                continue;
            }
            let blend = Blend {
                from,
                to,
                seconds: cue.blend,
                elapsed: 0.0,
            };
            self.replace(HeldValue { place, value: from }, entry, Some(blend));
        }
    }

    /// `position` runs from 0 at the first of the cues to 1 at the second.
    pub fn crossfade(&mut self, scene: &Scene, cues: [usize; 2], position: f64, time: f64) {
        for (place, entry) in cued_entries(scene) {
            let own = own_value(entry, time);
            let [from, to] = cues.map(|cue| entry.cue_value(&scene.cues[cue].name).unwrap_or(own));
            match mix(&place, from, to, position) {
                value if value == own => self.release(&place),
                value => self.hold(place, entry, value),
            }
        }
    }

    /// Blends everything back to the scene's own values.
    pub fn release_all(&mut self, seconds: f64) {
        for hold in &mut self.0 {
            hold.blend = Some(Blend {
                from: hold.held.value,
                to: None,
                seconds,
                elapsed: 0.0,
            });
        }
    }

    /// Moves the blends on by `seconds` of wall time, and lets go of what the user has edited or removed.
    pub fn advance(&mut self, scene: &Scene, seconds: f64, time: f64) {
        self.0.retain_mut(|hold| {
            let place = &hold.held.place;
            let entry = scene.live_entry(place).ok();
            let Some(entry) = entry.filter(|entry| entry.value == hold.written) else {
                return false;
            };
            let Some(blend) = &mut hold.blend else {
                return true;
            };
            blend.elapsed += seconds;
            let is_over = blend.elapsed >= blend.seconds;
            let part = if is_over {
                1.0
            } else {
                blend.elapsed / blend.seconds
            };
            let to = blend.to.unwrap_or_else(|| own_value(entry, time));
            hold.held.value = mix(place, blend.from, to, smoothstep(part));
            let has_returned = is_over && blend.to.is_none();
            hold.blend.take_if(|_| is_over);
            !has_returned
        });
    }
}

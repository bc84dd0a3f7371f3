//! How a system's slots are shared among its emitters, and when each emitter's births fall.

use super::clock::{BirthCursor, Substep, Window};
use crate::gpu::shader_struct;
use crate::scene::params::{Emitter, EmitterMode};
use crate::scene::{Block, System};

/// Portions are counted in parts of this.
const WHOLE: u32 = 1 << 16;

/// One emitter's part of the ids. `owner_of` in `emit.wgsl` deals them out the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// It takes this many in 65,536 of the ids that earlier emitters leave.
    pub portion: u32,
    pub slots: u32,
    pub particle_mass: f32,
}

pub fn shares(system: &System) -> Vec<Share> {
    let weight = |emitter: &Block| {
        if emitter.muted {
            0.0
        } else {
            emitter.get(Emitter::SHARE)
        }
    };
    let weights: Vec<f64> = system.emitters.iter().map(weight).collect();
    let mut left = system.count();
    let mut shares = Vec::new();
    for (index, emitter) in system.emitters.iter().enumerate() {
        let rest: f64 = weights[index..].iter().sum();
        // Rounding up gives each of three equal emitters one of three particles.
        let portion = if rest > 0.0 {
            (weights[index] / rest * f64::from(WHOLE)).ceil() as u32
        } else {
            0
        };
        let slots = (u64::from(left) * u64::from(portion) / u64::from(WHOLE)) as u32;
        left -= slots;
        let particle_mass = match emitter.get(Emitter::MASS) {
            0.0 => 1.0,
            total => (total / f64::from(slots.max(1))) as f32,
        };
        shares.push(Share {
            portion,
            slots,
            particle_mass,
        });
    }
    shares
}

shader_struct! {
    /// The slots of one emitter that may be born in one step.
    pub struct BirthWindow {
        first: u32,
        count: u32,
        is_starting: u32,
        padding: u32,
    }
}

/// Whether an emitter keeps all its slots alive at all times, so that it needs no birth windows.
pub fn is_always_steady(emitter: &Block) -> bool {
    emitter.get(Emitter::MODE) == EmitterMode::Steady && emitter.span.is_always()
}

/// Moves an emitter's cursor through one step. `is_first` says that the scene begins with it.
pub fn birth_window(
    emitter: &Block,
    slots: u32,
    cursor: &mut BirthCursor,
    step: Substep,
    is_first: bool,
) -> BirthWindow {
    let is_active = emitter.span.contains(step.middle());
    let is_starting = cursor.set_active(is_active);
    let value = |key| emitter.get_at(key, Some(step.start));
    let window = match emitter.get(Emitter::MODE) {
        _ if !is_active => Window::default(),
        EmitterMode::Steady => Window {
            first: 0,
            count: slots,
        },
        EmitterMode::Rate => cursor.advance(value(Emitter::RATE) * step.dt, 1.0, slots),
        EmitterMode::Burst => {
            let mut bursts = f64::from(is_first || is_starting);
            // Births fall at the end of their step, and a burst that falls on `stop` is too late.
            if emitter.span.contains(step.middle() + step.dt) {
                bursts += step.dt / value(Emitter::INTERVAL);
            }
            cursor.advance(bursts, value(Emitter::BURST) * f64::from(slots), slots)
        }
        EmitterMode::Death | EmitterMode::Collision => Window::default(),
    };
    BirthWindow {
        first: window.first,
        count: window.count,
        is_starting: is_starting.into(),
        padding: 0,
    }
}

/// Whether an emitter's particles would never show an edit unless they were born again.
fn needs_renewal(old: &Block, new: &Block) -> bool {
    let is_immortal = |emitter: &Block| {
        emitter.get(Emitter::MODE) == EmitterMode::Steady && emitter.get(Emitter::LIFETIME) == 0.0
    };
    let timing_changed = old.muted != new.muted || old.get(Emitter::MODE) != new.get(Emitter::MODE);
    let values_changed =
        || old.span.start != new.span.start || Emitter::of(old) != Emitter::of(new);
    timing_changed || ((is_immortal(old) || is_immortal(new)) && values_changed())
}

/// A mask of the emitters whose particles an edit must renew.
/// `None` when no slot needs another look.
pub fn renewed_by(before: &System, after: &System) -> Option<u32> {
    let mut mask = 0;
    for (index, (old, new)) in before.emitters.iter().zip(&after.emitters).enumerate() {
        if old != new && needs_renewal(old, new) {
            mask |= 1 << index;
        }
    }
    let dealt = |system| {
        shares(system)
            .into_iter()
            .map(|share| (share.portion, share.slots))
    };
    let is_redealt = before.count() != after.count() || dealt(before).ne(dealt(after));
    (mask != 0 || is_redealt).then_some(mask)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Scene;

    fn slots(text: &str) -> Vec<u32> {
        let scene = Scene::parse(text, "").unwrap();
        shares(&scene.systems[0])
            .iter()
            .map(|share| share.slots)
            .collect()
    }

    #[test]
    fn slots_follow_the_shares_and_add_up_to_the_count() {
        let unequal =
            "particles.count = 1000\nemitter = [{ share = 1 }, { muted = true }, { share = 3 }]";
        assert_eq!(slots(unequal), [250, 0, 750]);
        assert_eq!(
            slots("particles.count = 3\nemitter = [{}, {}, {}]"),
            [1, 1, 1]
        );
    }
}

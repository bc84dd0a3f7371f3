//! How a system's slots are shared among its emitters, and when each emitter's births fall.

use std::ops::Range;

use super::clock::{BirthCursor, Substep, Window};
use crate::gpu::shader_struct;
use crate::scene::params::{Emitter, EmitterKind, EmitterMode};
use crate::scene::{Block, System, SystemView};

/// Portions are counted in parts of this.
const WHOLE: u32 = 1 << 16;

/// One emitter's part of the ids. `owner_of` in `emit.wgsl` deals them out the same way.
///
/// Ids are dealt in a pattern that depends on the shares alone, so particles keep their emitter
/// when the count changes. The last few ids are handed out in rows, to make each total exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// In the pattern it takes this many in 65,536 of the ids that earlier emitters leave.
    pub portion: u32,
    pub slots: u32,
    /// How many of those come after the pattern.
    pub tail_slots: u32,
    pub particle_mass: f32,
}

fn weight_of(emitter: &Block) -> f64 {
    if emitter.muted {
        0.0
    } else {
        emitter.get(Emitter::SHARE)
    }
}

/// The largest remainder method, but that every weight above 0 gets one while there are enough.
fn apportion(count: u32, weights: &[f64]) -> Vec<u32> {
    let total: f64 = weights.iter().sum();
    if total == 0.0 {
        return vec![0; weights.len()];
    }
    let quota = |index: usize| weights[index] / total * f64::from(count);
    let mut slots: Vec<_> = (0..weights.len())
        .map(|index| quota(index) as u32)
        .collect();
    let mut used: Vec<_> = (0..weights.len()).filter(|at| weights[*at] > 0.0).collect();
    used.sort_by(|a, b| quota(*a).fract().total_cmp(&quota(*b).fract()));
    let left_over = count - slots.iter().sum::<u32>();
    for index in used.iter().rev().take(left_over as usize) {
        slots[*index] += 1;
    }
    for index in used {
        let largest = (0..slots.len()).max_by_key(|at| slots[*at]).unwrap_or(0);
        if slots[index] == 0 && slots[largest] > 1 {
            slots[largest] -= 1;
            slots[index] = 1;
        }
    }
    slots
}

/// How many of the first `count` ids the pattern gives each emitter.
fn dealt_by_pattern(count: u32, portions: &[u32]) -> impl Iterator<Item = u32> {
    portions.iter().scan(count, |left, portion| {
        let taken = (u64::from(*left) * u64::from(*portion) / u64::from(WHOLE)) as u32;
        *left -= taken;
        Some(taken)
    })
}

/// The most ids that the pattern can deal without giving any emitter more than its slots.
fn pattern_length(count: u32, portions: &[u32], slots: &[u32]) -> u32 {
    let fits = |length| {
        let mut pairs = dealt_by_pattern(length, portions).zip(slots);
        pairs.all(|(dealt, slots)| dealt <= *slots)
    };
    let mut longest = 0;
    for bit in (0..u32::BITS).rev() {
        let longer = longest | 1 << bit;
        if longer <= count && fits(longer) {
            longest = longer;
        }
    }
    longest
}

pub fn shares(system: &System) -> Vec<Share> {
    let weights: Vec<f64> = system.emitters.iter().map(weight_of).collect();
    let portion_of = |index: usize| match weights[index..].iter().sum() {
        0.0 => 0,
        rest => (weights[index] / rest * f64::from(WHOLE)).ceil() as u32,
    };
    let portions: Vec<_> = (0..weights.len()).map(portion_of).collect();
    let slots = apportion(system.count(), &weights);
    let pattern_length = pattern_length(system.count(), &portions, &slots);
    let mut shares = Vec::new();
    for (index, dealt) in dealt_by_pattern(pattern_length, &portions).enumerate() {
        let particle_mass = match system.emitters[index].get(Emitter::MASS) {
            0.0 => 1.0,
            total => (total / f64::from(slots[index].max(1))) as f32,
        };
        shares.push(Share {
            portion: portions[index],
            slots: slots[index],
            tail_slots: slots[index] - dealt,
            particle_mass,
        });
    }
    shares
}

/// The emitters that have a share, but too few particles are there to give them one.
pub fn starved(system: &System) -> impl Iterator<Item = usize> {
    let shares = shares(system).into_iter().enumerate();
    shares
        .filter(|(index, share)| share.slots == 0 && weight_of(&system.emitters[*index]) > 0.0)
        .map(|(index, _)| index)
}

shader_struct! {
    /// The slots of one emitter that may be born in one step.
    pub struct BirthWindow {
        first: u32,
        count: u32,
        is_starting: u32,
        owed: f32,
    }
}

/// Whether an emitter keeps all its slots alive at all times, so that it needs no birth windows.
pub fn is_always_steady(emitter: &Block) -> bool {
    emitter.get(Emitter::MODE) == EmitterMode::Steady && emitter.span.is_always()
}

/// Whether an emitter makes its particles once, at the start, and they live for ever.
pub fn is_lasting(emitter: &Block) -> bool {
    is_always_steady(emitter) && !emitter.is_animated() && emitter.get(Emitter::LIFETIME) == 0.0
}

/// Whether a beat fires an emitter in a step. `None` when its interval times it.
fn has_beat(emitter: &Block, step: Substep) -> Option<bool> {
    let trigger = emitter.entry(Emitter::TRIGGER.name)?;
    trigger.live.feed.has_beat_in(step.start, step.dt)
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
    let value = |key| emitter.get_at(key, Some(step.middle()));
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
            let bursts = has_beat(emitter, step).map_or(bursts, f64::from);
            cursor.advance(bursts, value(Emitter::BURST) * f64::from(slots), slots)
        }
        EmitterMode::Death | EmitterMode::Collision => Window::default(),
    };
    BirthWindow {
        first: window.first,
        count: window.count,
        is_starting: is_starting.into(),
        owed: cursor.owed() as f32,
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

/// What decides a particle's place in an emitter that places particles by their number among its
/// own, and not at random.
#[derive(PartialEq)]
struct Numbering {
    /// Those of the emitters up to this one, which deal it its ids.
    portions: Vec<u32>,
    /// A block's lattice follows from its slots.
    lattice_slots: Option<u32>,
    /// Whether it takes only some of its shape's points. See `shape_point`.
    skips_points: bool,
}

impl Numbering {
    fn of(system: &System, index: usize, point_count: u32) -> Self {
        let shares = shares(system);
        let portions = shares[..=index].iter().map(|share| share.portion);
        let slots = shares[index].slots;
        let is_block = EmitterKind::of(&system.emitters[index]) == EmitterKind::Block;
        Self {
            portions: portions.filter(|portion| *portion > 0).collect(),
            lattice_slots: is_block.then_some(slots),
            skips_points: slots < point_count,
        }
    }
}

/// Whether new numbers for an emitter's particles would show. A `home` force would drag each across
/// the shape, and particles that last would leave some of a file's points empty and double others.
fn shows_numbering(emitter: &Block, has_homes: bool) -> bool {
    let is_shown = match EmitterKind::of(emitter) {
        EmitterKind::File | EmitterKind::Text => has_homes || emitter.get(Emitter::LIFETIME) == 0.0,
        EmitterKind::Block | EmitterKind::Plummer | EmitterKind::Galaxy => has_homes,
        _ => false,
    };
    // The other modes give birth again by themselves, and would be left empty until then.
    is_shown && emitter.get(Emitter::MODE) == EmitterMode::Steady
}

/// A mask of the emitters whose particles an edit must renew. `None` when no slot needs another
/// look. `point_ranges` has the points of each of `after`'s emitters.
pub fn renewed_by(before: &System, after: SystemView, point_ranges: &[Range<u32>]) -> Option<u32> {
    let mut mask = 0;
    for (index, (old, new)) in before.emitters.iter().zip(&after.emitters).enumerate() {
        let points = point_ranges
            .get(index)
            .map_or(0, |range| range.len() as u32);
        let is_renumbered = shows_numbering(new, after.needs_homes())
            && Numbering::of(before, index, points) != Numbering::of(&after, index, points);
        if is_renumbered || (old != new && needs_renewal(old, new)) {
            mask |= 1 << index;
        }
    }
    let dealt = |system| {
        shares(system)
            .into_iter()
            .map(|share| (share.portion, share.slots))
    };
    let is_redealt = before.count() != after.count() || dealt(before).ne(dealt(&after));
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
        for (count, shares, expected) in [
            (3, &[1, 1, 1][..], &[1, 1, 1][..]),
            (1000, &[1, 2, 3], &[167, 333, 500]),
            (200_001, &[200_000, 1], &[200_000, 1]),
            (200_001, &[1, 200_000], &[1, 200_000]),
            (500, &[1, 100_000, 1], &[1, 498, 1]),
            (
                3_000_000_000u32,
                &[1, 2],
                &[1_000_000_000u32, 2_000_000_000],
            ),
        ] {
            let emitters = shares.iter().map(|share| format!("{{ share = {share} }},"));
            let emitters: String = emitters.collect();
            let text = format!("particles.count = {count}\nemitter = [{emitters}]");
            assert_eq!(slots(&text), expected);
        }
    }
}

//! How the particle slots are shared among the emitters, and when each emitter's births fall.

use glam::DVec3;

use super::clock::Clock;
use super::models::Model;
use crate::scene::{Block, Scene, Section};
use crate::table::{self, Table};

const WHOLE: u32 = 1 << 16;

/// One emitter's part of the ids. `owner_of` in `emit.wgsl` deals them out the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// It takes this many in 65,536 of the ids that earlier emitters leave.
    pub portion: u32,
    pub slots: u32,
}

pub fn deal(scene: &Scene) -> Vec<Share> {
    let weight = |emitter: &Block| {
        if emitter.muted {
            0.0
        } else {
            emitter.number("share")
        }
    };
    let weights: Vec<f64> = scene.list(Section::Emitter).iter().map(weight).collect();
    let mut left = scene.count();
    let share = |index: usize| {
        let rest: f64 = weights[index..].iter().sum();
        // Rounding up gives each of three equal emitters one of three particles.
        let portion = if rest > 0.0 {
            (weights[index] / rest * f64::from(WHOLE)).ceil() as u32
        } else {
            0
        };
        let slots = (u64::from(left) * u64::from(portion) / u64::from(WHOLE)) as u32;
        left -= slots;
        Share { portion, slots }
    };
    (0..weights.len()).map(share).collect()
}

/// The mass of one particle of each emitter.
pub fn particle_masses(scene: &Scene) -> Vec<f32> {
    let mass = |(emitter, share): (&Block, Share)| match emitter.number("mass") {
        0.0 => 1.0,
        total => (total / f64::from(share.slots.max(1))) as f32,
    };
    scene
        .list(Section::Emitter)
        .iter()
        .zip(deal(scene))
        .map(mass)
        .collect()
}

/// `sources` holds where each emitter's points lie in the buffer of points from files, and how many there are.
pub fn table(
    scene: &Scene,
    origin: DVec3,
    sources: &[(u32, u32)],
    time: f64,
    dt: f64,
) -> Table<'static> {
    let model = Model::of(scene);
    let gravity = if model == Model::Nbody {
        scene[Section::Model].number("g")
    } else {
        1.0
    };
    let describe = |(number, ((emitter, share), mass)): (usize, ((&Block, Share), f32))| {
        let emitter = emitter.at(time);
        let size = emitter.vector("size");
        let (measure, root) = if scene.is_flat() {
            (size.x * size.z, 1.0 / 2.0)
        } else {
            (size.element_product(), 1.0 / 3.0)
        };
        let even_spacing = (measure / f64::from(share.slots.max(1)))
            .powf(root)
            .max(1e-9);
        let (first_source, source_count) = sources.get(number).copied().unwrap_or_default();
        let mut record = table::record(&emitter, origin);
        record.extend([
            ("number", (number as u32).into()),
            ("portion", share.portion.into()),
            ("slots", share.slots.into()),
            ("life_steps", (emitter.number("lifetime") / dt).into()),
            (
                "spacing",
                model.spacing(scene).unwrap_or(even_spacing).into(),
            ),
            ("particle_mass", f64::from(mass).into()),
            (
                "gravity",
                (gravity * f64::from(mass) * f64::from(share.slots)).into(),
            ),
            ("first_source", first_source.into()),
            ("source_count", source_count.into()),
        ]);
        record
    };
    let emitters = scene
        .list(Section::Emitter)
        .iter()
        .zip(deal(scene))
        .zip(particle_masses(scene));
    Table {
        name: "emitter",
        records: emitters.enumerate().map(describe).collect(),
    }
}

/// The slots that each emitter fills in the clock's next step.
pub fn births(scene: &Scene, shares: &[Share], clock: &mut Clock) -> Table<'static> {
    let (time, dt, is_first) = (clock.time(), clock.dt, clock.is_at_start());
    let window = |((emitter, share), cursor): ((&Block, &Share), &mut super::clock::Cursor)| {
        let emitter = emitter.at(time);
        let (first, count) = match emitter.choice("mode") {
            "rate" => cursor.advance(emitter.number("rate") * dt, 1.0, share.slots),
            "burst" => {
                let events = f64::from(is_first) + dt / emitter.number("interval");
                cursor.advance(
                    events,
                    emitter.number("burst") * f64::from(share.slots),
                    share.slots,
                )
            }
            _ => (0, 0),
        };
        vec![("first", first.into()), ("count", count.into())]
    };
    Table {
        name: "births",
        records: scene
            .list(Section::Emitter)
            .iter()
            .zip(shares)
            .zip(&mut clock.emitters)
            .map(window)
            .collect(),
    }
}

/// A mask of the emitters whose particles would never show an edit unless they were born again.
/// `None` when no particle needs another look.
pub fn renewed_by(before: &Scene, after: &Scene) -> Option<u32> {
    let (old, new) = (before.list(Section::Emitter), after.list(Section::Emitter));
    let lasts =
        |emitter: &Block| emitter.choice("mode") == "steady" && emitter.number("lifetime") == 0.0;
    let values = |emitter: &Block| {
        (
            emitter.kind,
            emitter.muted,
            emitter
                .entries
                .iter()
                .map(|entry| entry.value.clone())
                .collect::<Vec<_>>(),
        )
    };
    let needs_renewal = |(old, new): (&Block, &Block)| {
        let timing_changed = old.muted != new.muted || old.choice("mode") != new.choice("mode");
        timing_changed || ((lasts(old) || lasts(new)) && values(old) != values(new))
    };
    let mask = old
        .iter()
        .zip(new)
        .enumerate()
        .map(|(index, pair)| u32::from(pair.0 != pair.1 && needs_renewal(pair)) << index)
        .sum();
    (mask != 0 || before.count() != after.count() || deal(before) != deal(after)).then_some(mask)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_follow_the_shares_and_add_up_to_the_count() {
        let text = "particles.count = 1000\n[[emitter]]\nshare = 1\n[[emitter]]\nmuted = true\n[[emitter]]\nshare = 3";
        let slots = |scene: &Scene| {
            deal(scene)
                .iter()
                .map(|share| share.slots)
                .collect::<Vec<_>>()
        };
        assert_eq!(slots(&Scene::parse(text, "").unwrap()), [250, 0, 750]);
        assert_eq!(
            slots(&Scene::parse("particles.count = 3\nemitter = [{}, {}, {}]", "").unwrap()),
            [1, 1, 1]
        );
    }
}

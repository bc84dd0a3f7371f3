//! How two versions of a scene differ, leaving the camera aside.

use super::animation::Animation;
use super::block::{Block, TimeSpan};
use super::entry::Entry;
use super::sample_time::SampleTime;
use super::schema::Section;
use super::tree::{Address, Scene};
use super::value::Value;

/// What leads from one version to the next. A slider's drag makes one in every frame, so it is small where it can be.
pub enum Difference {
    Blocks(Vec<(Address, Block)>),
    Whole(Box<Scene>),
}

fn blocks_but_the_camera(scene: &Scene) -> impl Iterator<Item = (Address, &Block)> {
    let blocks = scene.blocks();
    blocks.filter(|(address, _)| address.section != Section::Camera)
}

impl Difference {
    pub fn between(before: &Scene, after: &Scene) -> Self {
        if !have_same_outline(before, after)
            || !before.has_same_cues(after)
            || before.folder.0 != after.folder.0
        {
            let mut whole = after.clone();
            whole.clear_drive();
            return Self::Whole(Box::new(whole));
        }
        let pairs = blocks_but_the_camera(before).zip(blocks_but_the_camera(after));
        let changed = pairs.filter(|((_, old), (_, new))| old != new);
        let owned = changed.map(|(_, (address, new))| (address, new.as_written()));
        Self::Blocks(owned.collect())
    }

    pub fn applied_to(&self, before: &Scene) -> Scene {
        match self {
            Self::Whole(after) => Scene {
                camera: before.camera.clone(),
                ..(**after).clone()
            },
            Self::Blocks(blocks) => {
                let mut after = before.clone();
                for (address, block) in blocks {
                    let place = after.block_mut(*address);
                    *place.expect("the scene has the outline that it had") = block.clone();
                }
                after
            }
        }
    }
}

/// Whether both have the same systems, with blocks in the same places.
fn have_same_outline(a: &Scene, b: &Scene) -> bool {
    let names = |scene| Scene::system_names(scene);
    let addresses = |scene| Scene::blocks(scene).map(|(address, _)| address);
    names(a).eq(names(b)) && addresses(a).eq(addresses(b))
}

impl Scene {
    fn system_names(&self) -> impl Iterator<Item = &String> {
        self.systems.iter().map(|system| &system.name)
    }

    fn has_same_cues(&self, other: &Self) -> bool {
        self.cues == other.cues && self.crossfader == other.crossfader
    }

    /// Whether a [`super::Place`] means the same in both.
    pub fn has_same_places(&self, other: &Self) -> bool {
        let kinds = |scene| Scene::blocks(scene).map(|(address, block)| (address, block.kind));
        kinds(self).eq(kinds(other))
    }

    pub fn equals_but_for_the_camera(&self, other: &Self) -> bool {
        self.system_names().eq(other.system_names())
            && self.has_same_cues(other)
            && blocks_but_the_camera(self).eq(blocks_but_the_camera(other))
    }

    /// Whether sliders alone lead from one to the other.
    pub fn differs_only_in_numbers(&self, other: &Self) -> bool {
        let is_numeric = |entry: &Entry| matches!(entry.value, Value::Number(_) | Value::Vector(_));
        let is_alike = |(a, b): (&Entry, &Entry)| {
            a.animation == b.animation && (is_numeric(a) || a.value == b.value)
        };
        let mut pairs = blocks_but_the_camera(self).zip(blocks_but_the_camera(other));
        have_same_outline(self, other)
            && pairs.all(|((_, a), (_, b))| {
                a.kind == b.kind
                    && a.muted == b.muted
                    && a.span == b.span
                    && a.entries.iter().zip(&b.entries).all(is_alike)
            })
    }

    /// Whether keys and spans would have both do the same things, up to a simulated time.
    pub fn has_same_timing_until(&self, other: &Self, time: f64) -> bool {
        let spans = |scene| Scene::spans_until(scene, time);
        // Rates are rescaled with the count, and their keys with them.
        let has_comparable_keys = self.count() == other.count() && have_same_outline(self, other);
        let mut entries = self
            .entries_but_the_cameras()
            .zip(other.entries_but_the_cameras());
        spans(self).eq(spans(other))
            && (!has_comparable_keys || entries.all(|(a, b)| have_same_keyed_values(a, b, time)))
    }

    fn spans_until(&self, time: f64) -> impl Iterator<Item = TimeSpan> {
        let spans = self.blocks().map(|(_, block)| block.span);
        let begun = spans.filter(move |span| span.start < time);
        let clipped = begun.map(move |span| TimeSpan {
            stop: span.stop.filter(|stop| *stop < time),
            ..span
        });
        clipped.filter(|span| !span.is_always())
    }

    fn entries_but_the_cameras(&self) -> impl Iterator<Item = &Entry> {
        blocks_but_the_camera(self).flat_map(|(_, block)| &block.entries)
    }
}

/// From time 0 until another. Two values that have no keys count as the same.
fn have_same_keyed_values(a: &Entry, b: &Entry, until: f64) -> bool {
    let is_comparable = a.param.name == b.param.name && (a.is_keyed() || b.is_keyed());
    if !is_comparable || a.animation == b.animation || until <= 0.0 {
        return true;
    }
    let animations = [&a.animation, &b.animation].into_iter().flatten();
    let times = animations
        .flat_map(Animation::sample_times)
        .chain([SampleTime::At(0.0), SampleTime::At(until)]);
    let mut past = times.filter(|time| time.seconds() <= Some(until));
    past.all(|time| a.value_at(time) == b.value_at(time))
}

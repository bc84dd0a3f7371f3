//! Brings an edit of a collider about gradually, so that particles are pushed and not thrown.
//!
//! A collider that is dragged glides to its new place. One that appears among grains or liquid
//! starts drawn in as far as the deepest of them, and grows to its full size.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::encoder::StepEncoder;
use super::load::{Load, Region};
use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, shader_struct};
use crate::scene::params::{Collider, ColliderKind, ColliderMode};
use crate::scene::{Block, Section, SystemView};

const PASS: &str = "measure intrusion";
/// A dragged collider catches up in this long, unless grains or liquid could not bear that.
const GLIDE_SECONDS: f64 = 1.0 / 30.0;
/// The speed of growth, as a part of that of a shallow-water wave. Faster would make a splash.
const GROWTH_FROUDE_NUMBER: f64 = 0.35;
/// In spacings. Hard walls keep particles further out than this, so a nearer one is an intruder.
const SKIN: f64 = 0.1;
/// In spacings. A growing surface starts this much further off, where no particle feels it yet.
const RUN_UP: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Easing {
    /// Whether particles may lie in it that have not been measured.
    pub is_new: bool,
    inset: f64,
    /// From where the scene puts it to where it still is.
    lag: DVec3,
    glide_speed: f64,
}

/// What an easing adds to a collider in the middle of one step.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Eased {
    pub inset: f64,
    pub growth: f64,
    pub offset: DVec3,
    pub velocity: DVec3,
}

impl Easing {
    pub const NEW: Self = Self {
        is_new: true,
        inset: 0.0,
        lag: DVec3::ZERO,
        glide_speed: 0.0,
    };

    pub fn advance(&mut self, dt: f64, load: &Load) -> Eased {
        let before = *self;
        let growth = GROWTH_FROUDE_NUMBER * load.pressure_head.sqrt();
        self.inset = (self.inset - growth * dt).max(0.0);
        self.lag = self.lag.move_towards(DVec3::ZERO, self.glide_speed * dt);
        Eased {
            inset: before.inset.midpoint(self.inset),
            growth: (before.inset - self.inset) / dt,
            offset: before.lag.midpoint(self.lag),
            velocity: (self.lag - before.lag) / dt,
        }
    }

    /// `depth` is what [`IntrusionGauge`] found.
    pub fn set_intrusion(&mut self, depth: f64, spacing: f64) {
        self.is_new = false;
        if depth > 0.0 {
            self.inset += depth + RUN_UP * spacing;
        }
    }

    fn after_edit(self, old: &Block, new: &Block, max_speed: f64) -> Self {
        let old = &old.as_driven();
        let new = &new.as_driven();
        if old == new {
            return self;
        }
        let mut moved = old.clone();
        moved.set(Collider::POSITION, new.get(Collider::POSITION));
        let lag = self.lag + old.get(Collider::POSITION) - new.get(Collider::POSITION);
        // Any further is a move to another place, which should not plough through all between.
        let longest_glide = match ColliderKind::of(new) {
            ColliderKind::Plane => max_speed.min(1e3) * GLIDE_SECONDS,
            _ => 2.0 * Region::of_collider(new, None).radius(),
        };
        if new.is_body() || moved != *new || lag.length() > longest_glide {
            return Self::NEW;
        }
        Self {
            lag,
            glide_speed: (lag.length() / GLIDE_SECONDS).min(max_speed),
            ..self
        }
    }
}

/// The easings of an edited system's colliders. `max_speed` is the fastest that one may glide.
pub fn carried_over(
    old: SystemView,
    easings: &[Easing],
    new: SystemView,
    max_speed: f64,
) -> Vec<Easing> {
    let before: Vec<_> = old.colliders().collect();
    let is_same_list = before.len() == new.colliders().count();
    let carry = |(index, collider): (usize, &Block)| {
        let unchanged = before.iter().position(|other| *other == collider);
        match is_same_list.then_some(index).or(unchanged) {
            Some(index) => {
                let easing = easings.get(index).copied().unwrap_or_default();
                easing.after_edit(before[index], collider, max_speed)
            }
            None => Easing::NEW,
        }
    };
    new.colliders().enumerate().map(carry).collect()
}

/// The easings with which a system starts. Births avoid the colliders that act at that time.
pub fn at_start(system: SystemView, time: f64, is_imported: bool) -> Vec<Easing> {
    let easing = |collider: &Block| Easing {
        is_new: is_imported || time < collider.span.start,
        ..Default::default()
    };
    system.colliders().map(easing).collect()
}

/// A sink ends what it touches, so it has nothing to push.
pub fn pushes(collider: &Block) -> bool {
    collider.get(Collider::MODE) != ColliderMode::Sink
}

shader_struct! {
    struct IntrusionConstants {
        count: u32,
        skin: f32,
    }
}

/// Measures how deep the particles of the front slot lie in each collider.
pub struct IntrusionGauge {
    kernel: Kernel<IntrusionConstants>,
    pub depths: Buffer<f32>,
}

impl IntrusionGauge {
    pub fn new(gpu: &Arc<Gpu>, module: &Module) -> Result<Self> {
        let colliders = *Section::Collider.count().end();
        Ok(Self {
            kernel: module.kernel("measure_intrusion")?,
            depths: Buffer::new(gpu, "intrusion depths", Purpose::Other, colliders)?,
        })
    }

    pub fn record(&self, encoder: &mut StepEncoder, spacing: f64) {
        let constants = IntrusionConstants {
            count: encoder.system.count(),
            skin: (SKIN * spacing) as f32,
        };
        let kernel = encoder.bind(&self.kernel, &[&("depths", &self.depths)]);
        encoder.push(Op::fill(PASS, &self.depths, 0));
        encoder.push(kernel.over(constants.count, &constants).named(PASS));
    }
}

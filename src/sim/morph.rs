//! The `morph` force on the host: which of a system's morphs acts when, and what the kernels are
//! told of it. `shaders/forces/morph.wgsl` has the motion.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::clock::Substep;
use super::solvers;
use super::state::Storage;
use super::tables::{Tables, mask_of};
use crate::gpu::shader_struct;
use crate::math::smoothstep;
use crate::scene::params::{ForceKind, Morph};
use crate::scene::{Block, SystemView};
use crate::shader_params::{packed_rotation, relative_to};

shader_struct! {
    /// `shaders/sim/tables.wgsl` explains each field.
    pub struct MorphStep {
        rotation: Vec4,
        position: Vec3,
        width: f32,
        color: Vec3,
        thickness: f32,
        is_acting: u32,
        is_starting: u32,
        age: f32,
        frequency: f32,
        first_point: u32,
        point_count: u32,
        point_spacing: f32,
        recolors: u32,
        burst: f32,
        stagger: f32,
        swirl: f32,
        range: f32,
        falloff: f32,
        hold: f32,
        earlier_hold: f32,
        holds_model: f32,
        held_forces: u32,
        _padding: [u32; 3],
    }
}

/// A morph's shape on the GPU.
#[derive(Clone, Default)]
pub struct MorphShape {
    /// Its part of `shape_points`.
    pub points: Range<u32>,
    /// The gap between points that were sampled, as a part of its width. 0 for a file's own points.
    pub spacing: f32,
}

pub fn is_morph(force: &Block) -> bool {
    ForceKind::of(force) == ForceKind::Morph
}

/// The morphs that act on a system, in the scene's order.
pub fn morphs_of<'a>(system: SystemView<'a>) -> impl Iterator<Item = &'a Block> + Clone {
    system.forces().filter(|force| is_morph(force))
}

/// How messages name one of a scene's forces.
pub fn name_of(system: SystemView, morph: &Block) -> String {
    let mut forces = system.scene.forces.iter();
    let index = forces.position(|force| std::ptr::eq(force, morph));
    format!("force {}", index.expect("it is one of the scene's"))
}

/// A time in which one morph acts, or none does. It lasts until the next turn starts.
#[derive(Clone, Copy)]
struct Turn<'a> {
    start: f64,
    /// With its number among the system's morphs.
    morph: Option<(usize, &'a Block)>,
}

/// A system's turns, in order. Of the morphs whose spans hold a time, the last to start acts.
pub struct Turns<'a>(Vec<Turn<'a>>);

impl<'a> Turns<'a> {
    pub fn of(system: SystemView<'a>) -> Self {
        let morphs = morphs_of(system);
        let ends = |morph: &Block| [Some(morph.span.start), morph.span.stop];
        let mut times: Vec<_> = morphs.clone().flat_map(ends).flatten().collect();
        times.sort_by(f64::total_cmp);
        let turn_at = |start: f64| {
            let numbered = morphs.clone().enumerate();
            let spanning = numbered.filter(|(_, morph)| morph.span.contains(start));
            Turn {
                start,
                morph: spanning.max_by(|(_, a), (_, b)| a.span.start.total_cmp(&b.span.start)),
            }
        };
        let mut turns: Vec<_> = times.into_iter().map(turn_at).collect();
        turns.dedup_by_key(|turn| turn.morph.map(|(number, _)| number));
        Self(turns)
    }

    /// Those that have started by a time.
    fn until(&self, time: f64) -> &[Turn<'a>] {
        &self.0[..self.0.partition_point(|turn| turn.start <= time)]
    }

    fn includes(&self, morph: &Block) -> bool {
        let mut acting = self.0.iter().filter_map(|turn| turn.morph);
        acting.any(|(_, other)| std::ptr::eq(other, morph))
    }
}

impl Tables<'_> {
    pub(super) fn morph(&self, turns: &Turns, step: Substep) -> MorphStep {
        /// Every particle has set out long before this, and f32 still holds its products.
        const MAX_AGE: f64 = 1e15;
        let time = step.middle();
        let mut so_far = turns.until(time).iter().rev();
        let Some(&Turn {
            start,
            morph: Some((number, block)),
        }) = so_far.next()
        else {
            return bytemuck::Zeroable::zeroed();
        };
        let earlier = so_far.next().and_then(|turn| turn.morph);
        let earlier_hold = earlier.map_or(0.0, |(_, morph)| morph.get_at(Morph::HOLD, Some(start)));
        let value = |key| block.get_at(key, Some(time)) as f32;
        let vector = |key| block.get_at(key, Some(time));
        let shape = self.morph_shapes.get(number).cloned().unwrap_or_default();
        let is_held = |force: &Block| force.span.start <= start;
        MorphStep {
            rotation: packed_rotation(vector(Morph::ROTATION)),
            position: relative_to(self.origin, vector(Morph::POSITION)),
            width: value(Morph::WIDTH),
            color: vector(Morph::COLOR).as_vec3(),
            thickness: value(Morph::THICKNESS),
            is_acting: 1,
            is_starting: step.is_first_after(start).into(),
            age: (time - start).min(MAX_AGE) as f32,
            frequency: value(Morph::STIFFNESS).sqrt(),
            first_point: shape.points.start,
            point_count: shape.points.len() as u32,
            point_spacing: shape.spacing,
            recolors: block.get(Morph::RECOLOR).into(),
            burst: value(Morph::BURST),
            stagger: value(Morph::STAGGER),
            swirl: value(Morph::SWIRL),
            range: value(Morph::RANGE),
            falloff: value(Morph::FALLOFF),
            hold: value(Morph::HOLD),
            earlier_hold: earlier_hold as f32,
            // Grains and liquid still take up room.
            holds_model: self.properties.packing.is_none().into(),
            held_forces: mask_of(self.system.forces(), is_held),
            _padding: [0; 3],
        }
    }
}

impl Substep {
    /// Whether it is the first step whose middle is not before a time. The bounds are shifted a
    /// little, so that rounding cannot give a time that lies on a middle to two steps or to none.
    fn is_first_after(self, time: f64) -> bool {
        const SHIFT: f64 = 1e-4;
        let steps_since = (self.middle() - time) / self.dt;
        (SHIFT..1.0 + SHIFT).contains(&steps_since)
    }
}

/// How far the particles' own colours, which a morph changes, replace the look's palette at a time.
/// It rises while they travel, and falls again once no morph colours them.
pub fn morph_color_share(system: SystemView, time: f64) -> f64 {
    /// A particle has all but arrived after so many of the spring's time constants.
    const ARRIVAL: f64 = 7.0;
    const FADE_SECONDS: f64 = 1.0;
    let turns = Turns::of(system);
    let turns = turns.until(time);
    if turns.is_empty() || solvers::storage_of(system) == Storage::Compact {
        return 0.0;
    }
    let mut share: f64 = 0.0;
    for (index, turn) in turns.iter().enumerate() {
        let end = turns.get(index + 1).map_or(time, |next| next.start);
        let rate = match turn.morph {
            Some((_, morph)) if morph.get(Morph::RECOLOR) => {
                let way = ARRIVAL / morph.peak(Morph::STIFFNESS).sqrt();
                1.0 / (morph.get(Morph::STAGGER) + way)
            }
            _ => -1.0 / FADE_SECONDS,
        };
        share = (share + rate * (end - turn.start)).clamp(0.0, 1.0);
    }
    smoothstep(share)
}

pub fn warnings(system: SystemView) -> Vec<String> {
    let turns = Turns::of(system);
    let mut warnings = Vec::new();
    for morph in morphs_of(system) {
        let name = name_of(system, morph);
        if !turns.includes(morph) {
            warnings.push(format!(
                "{name} never acts, because another morph takes its place; give them different \
                 `start` times"
            ));
        } else if morph.get(Morph::RECOLOR) && solvers::storage_of(system) == Storage::Compact {
            warnings.push(format!(
                "compact particles keep their emitter's colour, and cannot take the colours of \
                 {name}; set particles.compact = false, or its `recolor` to false"
            ));
        }
    }
    warnings
}

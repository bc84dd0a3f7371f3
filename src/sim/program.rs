//! A scene as the step kernels see it: generated WGSL for its structure, and words for its values.
//!
//! The source depends on the structure alone, so equal sources mean that no recompile is needed.
//! A batch's buffer holds the scene's tables (once, or once a step if anything is animated), and then
//! one short row a step for what always changes.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec4};

use super::clock::Clock;
use super::models::Model;
use super::{Pointer, emitters, forces};
use crate::formats::Word;
use crate::gpu::{Gpu, Kernel, Module, release_compiler_heap, shader_struct};
use crate::scene::{Block, Scene, Section};
use crate::table::{self, Table};
use crate::wgsl;

/// The size of the batch's uniform buffer: the 16 KiB that every device allows.
pub const VALUE_VECTORS: usize = 1024;
/// Custom forces see time wrapped at a whole number of turns, so that it stays fine-grained in f32.
const TIME_PERIOD: f64 = 1024.0 * std::f64::consts::TAU;

shader_struct! {
    pub struct StepConstants {
        first: u32,
        end: u32,
        base: u32,
        row: u32,
        forces: [Vec4; forces::PUSHED_WORDS / 4],
    }
}

/// What a batch depends on besides the scene and the clock.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// Positions on the GPU are relative to this.
    pub origin: DVec3,
    /// For each emitter, where its points from a file start and how many there are.
    pub sources: Vec<(u32, u32)>,
    /// `None` without a window, which leaves the pointer's code out.
    pub pointer: Option<Pointer>,
    /// Whether imported particles have masses of their own, and the largest of them.
    pub has_masses: bool,
    pub heaviest: f32,
    /// The count above which `method = "auto"` takes the tree on this device.
    pub tree_above: u32,
    /// For `populate`: how many slots hold particles, and a mask of the emitters whose particles are born again.
    pub kept: u32,
    pub renewed: u32,
}

#[derive(Clone, PartialEq)]
pub struct Program {
    pub model: Model,
    entries: &'static [&'static str],
    source: String,
    has_users_code: bool,
    animated: bool,
    /// The most steps that a batch's buffer holds.
    pub most_steps: u32,
    /// Where the per-step rows start, in vectors.
    ticks_at: usize,
}

fn scene_tables(
    scene: &Scene,
    around: &Surroundings,
    time: f64,
    dt: f64,
    steps: u32,
) -> Vec<Table<'static>> {
    let one = |name, record| Table {
        name,
        records: vec![record],
    };
    let model = Model::of(scene);
    let hand = around.pointer.unwrap_or_default();
    let settings = vec![
        ("dt", dt.into()),
        ("steps", steps.into()),
        ("seed", scene.seed().into()),
        ("count", scene.count().into()),
        ("margin", model.margin(scene).into()),
        ("looseness", model.looseness(scene).into()),
        ("origin", around.origin.into()),
        ("kept", around.kept.into()),
        ("renewed", around.renewed.into()),
    ];
    let pointer = vec![
        ("position", (hand.position - around.origin).into()),
        ("radius", hand.radius.max(1e-9).into()),
        ("axis", hand.axis.into()),
        ("pull", hand.pull.into()),
        ("swirl", hand.swirl.into()),
        ("damping", hand.damping.min(0.5 / dt).into()),
        ("hovers", u32::from(hand.hovers).into()),
    ];
    let mut tables = vec![
        one("settings", settings),
        one("pointer", pointer),
        one(
            "bounds",
            table::record(&scene[Section::Bounds].at(time), around.origin),
        ),
        emitters::table(scene, around.origin, &around.sources, time, dt),
        table::colliders(scene.active(Section::Collider), around.origin, time, dt),
    ];
    tables.extend(model.tables(scene, around, time));
    tables
}

/// Moves the clock on by one step, and returns that step's row.
fn tick_tables(
    scene: &Scene,
    around: &Surroundings,
    shares: &[emitters::Share],
    clock: &mut Clock,
) -> [Table<'static>; 2] {
    let sprayed =
        around.pointer.map_or(0.0, |hand| hand.spray) * f64::from(scene.count()) * clock.dt;
    let (spray_first, spray_count) = clock.spray.advance(sprayed, 1.0, scene.count());
    let tick = vec![
        // Shaders only subtract steps, so they may wrap.
        ("step", (clock.step as u32).into()),
        (
            "time",
            (clock.time() + 0.5 * clock.dt)
                .rem_euclid(TIME_PERIOD)
                .into(),
        ),
        ("spray_first", spray_first.into()),
        ("spray_count", spray_count.into()),
    ];
    let births = emitters::births(scene, shares, clock);
    clock.step += 1;
    [
        Table {
            name: "tick",
            records: vec![tick],
        },
        births,
    ]
}

fn switches(scene: &Scene, around: &Surroundings) -> String {
    let emitters = scene.list(Section::Emitter);
    let may_be_nonzero = |name| {
        emitters
            .iter()
            .filter_map(|emitter| emitter.entry(name))
            .any(|entry| entry.animation.is_some() || entry.value != 0.0.into())
    };
    let mask = |blocks: &mut dyn Iterator<Item = &Block>| {
        blocks.fold(0, |mask, block| mask | 1 << block.kind.index)
    };
    let numbers = [
        ("BOUNDS", scene[Section::Bounds].kind.index),
        ("EMITTERS", emitters.len() as u32),
        ("EMITTER_KINDS", mask(&mut emitters.iter())),
        ("COLLIDERS", scene.active(Section::Collider).count() as u32),
        ("COLLIDER_KINDS", mask(&mut scene.active(Section::Collider))),
    ];
    let flags = [
        ("COMPACT", scene.is_compact()),
        ("FLAT", scene.is_flat()),
        ("INTERACTIVE", around.pointer.is_some()),
        ("HAS_MASSES", around.has_masses),
        ("MORTAL", may_be_nonzero("lifetime")),
        ("ORBITS", may_be_nonzero("orbit")),
        (
            "TIMED_BIRTHS",
            emitters
                .iter()
                .any(|emitter| emitter.choice("mode") != "steady"),
        ),
        ("HOMING", needs_homes(scene)),
    ];
    let numbers = numbers.map(|(name, value)| format!("const {name} = {value}u;\n"));
    let flags = flags.map(|(name, value)| format!("const {name} = {value};\n"));
    numbers.concat()
        + &flags.concat()
        + &[Section::Bounds, Section::Emitter, Section::Collider]
            .map(table::enumerations)
            .concat()
}

pub fn needs_homes(scene: &Scene) -> bool {
    scene
        .active(Section::Force)
        .any(|force| force.kind.name == "home")
}

impl Program {
    pub fn new(scene: &Scene, around: &Surroundings) -> Self {
        let tables = scene_tables(scene, around, 0.0, 1.0, 1);
        let ticks = tick_tables(
            scene,
            around,
            &emitters::deal(scene),
            &mut Clock::new(0.0, 1.0),
        );
        let force_values = forces::Values::at(scene, DVec3::ZERO, 0.0);
        let size = |tables: &[Table]| tables.iter().map(Table::size).sum::<usize>();
        let scene_size = size(&tables) + force_values.spilled.len().div_ceil(4);
        let tick_size = size(&ticks) + force_values.ticking.len().div_ceil(4);
        let moves = |(address, block): (crate::scene::Address, &Block)| {
            !matches!(address.section, Section::Camera | Section::Look) && block.is_animated()
        };
        let animated = scene.blocks().any(moves);
        let most_steps = if animated {
            VALUE_VECTORS / (scene_size + tick_size)
        } else {
            (VALUE_VECTORS - scene_size) / tick_size
        };
        assert!(
            most_steps > 0,
            "the scene's limits keep one step within the buffer"
        );
        let (scene_stride, ticks_at) = if animated {
            (scene_size, scene_size * most_steps)
        } else {
            (0, scene_size)
        };

        let mut source = switches(scene, around);
        let mut declare = |tables: &[Table], mut start: usize, stride: usize| {
            for table in tables {
                source += &table.declare(start, stride);
                start += table.size();
            }
            format!("{start}u + row * {stride}u")
        };
        let (spilled, ticking) = (
            declare(&tables, 0, scene_stride),
            declare(&ticks, ticks_at, tick_size),
        );
        source += &forces::splice(scene, &spilled, &ticking);
        let _ = writeln!(
            source,
            "#include sim/step\n#include models/{}",
            scene.model()
        );
        let has_users_code = scene
            .active(Section::Force)
            .any(|force| force.kind.is_custom());
        let model = Model::of(scene);
        Self {
            model,
            entries: model.entries(scene, around),
            source,
            has_users_code,
            animated,
            most_steps: most_steps as u32,
            ticks_at,
        }
    }

    /// The buffer and the push constants for the clock's next `steps` steps, which it then has taken.
    pub fn pack(
        &self,
        scene: &Scene,
        around: &Surroundings,
        clock: &mut Clock,
        steps: u32,
    ) -> (Vec<Word>, StepConstants) {
        assert!((1..=self.most_steps).contains(&steps));
        let append = |words: &mut Vec<u32>, tables: &[Table], rest: &[u32]| {
            tables.iter().for_each(|table| table.pack(words));
            words.extend(rest);
            words.resize(words.len().next_multiple_of(4), 0);
        };
        let (mut words, mut ticks, shares) = (Vec::new(), Vec::new(), emitters::deal(scene));
        let mut constants: StepConstants = bytemuck::Zeroable::zeroed();
        for row in 0..steps {
            // Forces act in the middle of a step.
            let time = clock.time() + 0.5 * clock.dt;
            let forces = forces::Values::at(scene, around.origin, time);
            if row == 0 || self.animated {
                append(
                    &mut words,
                    &scene_tables(scene, around, time, clock.dt, steps),
                    &forces.spilled,
                );
                bytemuck::cast_slice_mut(&mut constants.forces)[..forces.pushed.len()]
                    .copy_from_slice(&forces.pushed);
            }
            append(
                &mut ticks,
                &tick_tables(scene, around, &shares, clock),
                &forces.ticking,
            );
        }
        words.resize(4 * self.ticks_at, 0);
        words.extend(ticks);
        (words.as_chunks().0.to_vec(), constants)
    }

    /// Slow: it runs the driver's compiler.
    pub fn compile(&self, gpu: &Arc<Gpu>) -> Result<Kernels> {
        let kernels = wgsl::with_deep_stack(|| {
            let module =
                Module::new(gpu, self.model.group(gpu), &self.source)?.guarded(self.has_users_code);
            let kernel = |entry: &&'static str| Ok((*entry, module.kernel(entry)?));
            Ok(Kernels(
                self.entries
                    .iter()
                    .chain(&["populate"])
                    .map(kernel)
                    .collect::<Result<_>>()?,
            ))
        });
        release_compiler_heap();
        kernels?
    }
}

/// A program's entry points, by name.
pub struct Kernels(HashMap<&'static str, Kernel<StepConstants>>);

impl std::ops::Index<&str> for Kernels {
    type Output = Kernel<StepConstants>;
    fn index(&self, entry: &str) -> &Self::Output {
        &self.0[entry]
    }
}

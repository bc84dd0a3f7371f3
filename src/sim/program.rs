//! A system's structure, which its kernels are compiled for and its scratch buffers are sized by.
//!
//! A solver's shader is valid WGSL as it stands. Compiling it for a system replaces some of the
//! files that it includes: `sim/specialization`, `sim/force_stack`, `sim/attributes` and, where
//! it has a use for them, `sim/ride` and `sim/morph`. Equal programs mean that nothing needs to be
//! built again.

use std::sync::Arc;

use anyhow::Result;
use glam::IVec3;

use super::carrier::{self, Ride};
use super::colliders::body_program::{COUPLING, NO_BODIES};
use super::colliders::mesh;
use super::easing::IntrusionGauge;
use super::events::{self, Event, Spawner};
use super::forces::{ForceStack, PushedForces};
use super::properties::{Attribute, GridLayout, Properties, WorkgroupSize};
use super::solver::{Solver, SolverContext};
use super::solvers::{self, Registration};
use super::state::Storage;
use super::tables::{self, TableLayout};
use crate::gpu::{Buffer, Gpu, Kernel, Module, release_compiler_heap, shader_struct};
use crate::scene::params::{Collider, ColliderKind, ColliderMode, Emitter, EmitterMode};
use crate::scene::{Block, SystemView};
use crate::wgsl;

pub const SPECIALIZATION: &str = "sim/specialization";
pub const FORCE_STACK: &str = "sim/force_stack";
const ATTRIBUTES: &str = "sim/attributes";
const MORPH: &str = "sim/morph";
const MORPHING: &str = "forces/morph";
const RIDE: &str = "sim/ride";
const RIDING: &str = "sim/parts/riding";

shader_struct! {
    pub struct PopulateConstants {
        count: u32,
        first_id: u32,
        kept_count: u32,
        renewed_emitters: u32,
        forces: PushedForces,
    }
}

/// What a program depends on besides the scene.
#[derive(Clone, Copy, Default)]
pub struct ProgramOptions {
    /// Without a window, the pointer's code is left out.
    pub has_pointer: bool,
    /// Whether imported particles have masses of their own.
    pub has_masses: bool,
    pub has_unequal_masses: bool,
    /// Whether a newborn waits until there is room for it.
    pub admits_births: bool,
}

#[derive(Clone, PartialEq)]
pub struct Program {
    solver: Registration,
    variant: u32,
    tiles: Option<IVec3>,
    workgroup_size: WorkgroupSize,
    attributes: &'static [Attribute],
    grid: Option<GridLayout>,
    /// The values of the constants in `sim/specialization`.
    constants: Vec<(&'static str, String)>,
    force_stack: String,
    has_users_code: bool,
    has_meshes: bool,
    has_morphs: bool,
    has_bodies: bool,
    is_rider: bool,
    has_riders: bool,
    admits_births: bool,
    /// Whether it has particles of some size, and colliders that could appear among them.
    measures_intrusion: bool,
    /// The particles that the solver's buffers must hold.
    solver_count: u32,
    /// The particles whose events are recorded.
    event_count: u32,
    /// For a system that follows events, the count of its largest source plus its own.
    spawn_flag_count: Option<u32>,
}

/// A program, built.
pub struct Compiled {
    pub program: Program,
    pub populate: Kernel<PopulateConstants>,
    pub solver: Box<dyn Solver>,
    pub events: Buffer<Event>,
    pub spawner: Option<Spawner>,
    pub intrusion: Option<IntrusionGauge>,
}

/// A bit for each kind among the blocks.
fn kinds_among<'a>(blocks: impl Iterator<Item = &'a Block>) -> u32 {
    blocks.fold(0, |mask, block| mask | 1 << block.kind.index)
}

pub fn specialization(
    system: SystemView,
    properties: &Properties,
    storage: Storage,
    layout: TableLayout,
    options: ProgramOptions,
) -> Vec<(&'static str, String)> {
    let any_emitter = |key| {
        system
            .emitters
            .iter()
            .any(|emitter| emitter.may_be_nonzero(key))
    };
    let is_followed_for = |mode| system.followers().any(|link| link.mode == mode);
    let is_box_container = |collider: &Block| {
        ColliderKind::of(collider) == ColliderKind::Box
            && collider.get(Collider::MODE) == ColliderMode::Container
    };
    let has_box_walls = storage == Storage::WithIds && system.colliders().any(is_box_container);
    let lengths = layout.lengths;
    let numbers = [
        ("BOUNDS", system.scene.bounds.kind.index),
        ("EMITTERS", layout.emitters.count as u32),
        ("COLLIDERS", layout.colliders.count as u32),
        ("EMITTER_KINDS", kinds_among(system.emitters.iter())),
        ("COLLIDER_KINDS", kinds_among(system.colliders())),
        (
            "BODIES",
            tables::mask_of(system.colliders(), Block::is_body),
        ),
        ("ANIMATED_EMITTERS", layout.emitters.animated),
        ("ANIMATED_COLLIDERS", layout.colliders.animated),
        ("ANIMATED_MODEL", layout.model.animated),
        ("EMITTER_TABLE_LENGTH", lengths.emitters as u32),
        ("COLLIDER_TABLE_LENGTH", lengths.colliders as u32),
        ("MODEL_TABLE_LENGTH", lengths.model as u32),
        ("FORCE_TABLE_LENGTH", lengths.force_values as u32),
        ("BIRTH_TABLE_LENGTH", lengths.birth_windows as u32),
        ("MORPH_TABLE_LENGTH", lengths.morphs as u32),
        ("MAX_ROWS", lengths.steps as u32),
    ];
    let flags = [
        ("COMPACT", storage == Storage::Compact),
        ("HAS_IDS", storage == Storage::WithIds),
        ("HAS_MASSES", options.has_masses),
        ("UNEQUAL_MASSES", options.has_unequal_masses),
        ("ADMITS_BIRTHS", options.admits_births),
        (
            "MOVING_COLLIDERS",
            layout.colliders.animated != 0 || system.has_bodies(),
        ),
        (
            "PUSHES_BODIES",
            properties.body_coupling.is_some() && system.has_bodies(),
        ),
        (
            "PENALTY_COUPLING",
            properties.has_penalty_coupling() && system.has_bodies(),
        ),
        ("SLIDES_ON_WALLS", properties.is_loose()),
        ("BOX_CONTAINERS", has_box_walls),
        (
            "CUSTOM_FORCES",
            system.forces().any(|force| force.kind.is_custom()),
        ),
        ("FLAT", system.is_flat()),
        ("INTERACTIVE", options.has_pointer),
        ("MORTAL", any_emitter(Emitter::LIFETIME)),
        ("ORBITS", any_emitter(Emitter::ORBIT)),
        ("TIMED_BIRTHS", layout.has_birth_windows),
        (
            "TIMED_COLLIDERS",
            system
                .colliders()
                .any(|collider| !collider.span.is_always()),
        ),
        ("HOMING", system.needs_homes()),
        ("MORPHS", layout.has_morphs),
        ("EVENT_BIRTHS", system.event_links().next().is_some()),
        ("RECORDS_DEATHS", is_followed_for(EmitterMode::Death)),
        (
            "RECORDS_COLLISIONS",
            is_followed_for(EmitterMode::Collision),
        ),
    ];
    let numbers = numbers.map(|(name, value)| (name, format!("{value}u")));
    let flags = flags.map(|(name, value)| (name, value.to_string()));
    numbers.into_iter().chain(flags).collect()
}

impl Program {
    pub fn new(system: SystemView, properties: &Properties, options: ProgramOptions) -> Self {
        let forces = ForceStack::new(system);
        let eases_colliders = tables::eases_colliders(properties, options.has_pointer);
        let layout = TableLayout::new(system, &forces, eases_colliders);
        let count = system.count();
        let source_counts = system
            .event_links()
            .map(|link| system.scene.systems[link.source].count());
        Self {
            solver: solvers::registered_for(system),
            variant: properties.variant,
            tiles: properties.tiles,
            workgroup_size: properties.workgroup_size,
            attributes: properties.attributes,
            grid: properties.grid,
            constants: specialization(
                system,
                properties,
                Storage::of(&system, properties),
                layout,
                options,
            ),
            force_stack: forces.wgsl(),
            has_users_code: system.forces().any(|force| force.kind.is_custom()),
            has_bodies: system.has_bodies(),
            is_rider: Ride::of(system).is_some(),
            has_riders: carrier::has_riders(system),
            has_morphs: layout.has_morphs,
            has_meshes: mesh::any_among(system.colliders()),
            admits_births: options.admits_births,
            measures_intrusion: properties.packing.is_some() && layout.colliders.count > 0,
            solver_count: if properties.interacts { count } else { 0 },
            event_count: if system.followers().next().is_some() {
                count
            } else {
                0
            },
            spawn_flag_count: source_counts
                .max()
                .map(|source| source.saturating_add(count)),
        }
    }

    pub fn admits_births(&self) -> bool {
        self.admits_births
    }

    fn source(&self) -> String {
        let specialization = wgsl::with_constants(SPECIALIZATION, &self.constants);
        let clear =
            |column: &Attribute| format!("    {}[slot] = {}();\n", column.name, column.wgsl_type);
        let clears: String = self.attributes.iter().map(clear).collect();
        let attributes = format!("fn clear_attributes(slot: u32) {{\n{clears}}}\n");
        let mut replaced = vec![
            (SPECIALIZATION, specialization.as_str()),
            (FORCE_STACK, &self.force_stack),
            (ATTRIBUTES, &attributes),
            (
                COUPLING,
                wgsl::file(if self.has_bodies { COUPLING } else { NO_BODIES }),
            ),
            (RIDE, wgsl::file(if self.is_rider { RIDING } else { RIDE })),
        ];
        replaced.extend(self.has_morphs.then(|| (MORPH, wgsl::file(MORPHING))));
        replaced.extend(self.has_meshes.then_some(mesh::SHADER_REPLACEMENT));
        wgsl::expand_replacing(self.solver.shader, &replaced)
    }

    /// Slow: it runs the driver's compiler.
    pub fn compile(&self, gpu: &Arc<Gpu>) -> Result<Compiled> {
        let compiled = wgsl::with_deep_stack(|| self.build(gpu));
        release_compiler_heap();
        compiled?
    }

    fn build(&self, gpu: &Arc<Gpu>) -> Result<Compiled> {
        let group = match self.workgroup_size {
            WorkgroupSize::Tuned(name) => gpu.tuning.group(name),
            WorkgroupSize::Fixed(threads) => threads,
        };
        let module = Module::new(gpu, group, &self.source())?.guarded(self.has_users_code);
        tables::check_layouts(&module)?;
        let context = SolverContext {
            gpu,
            module: &module,
            count: self.solver_count,
            variant: self.variant,
            tiles: self.tiles,
            attributes: self.attributes,
            grid: self.grid,
            admits_births: self.admits_births,
            has_riders: self.has_riders,
            has_bodies: self.has_bodies,
        };
        let build_spawner = || {
            let count = self.spawn_flag_count;
            count
                .map(|count| Spawner::new(gpu, &module, count))
                .transpose()
        };
        let build_births = || wgsl::compile_both(build_spawner, || module.kernel("populate"));
        let (solver, (spawner, populate)) =
            wgsl::compile_both(|| (self.solver.new)(&context), build_births)?;
        let intrusion = self
            .measures_intrusion
            .then(|| IntrusionGauge::new(gpu, &module));
        Ok(Compiled {
            program: self.clone(),
            populate,
            solver,
            events: events::event_buffer(gpu, self.event_count)?,
            spawner,
            intrusion: intrusion.transpose()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Section, presets};
    use crate::testing;

    #[test]
    fn the_readable_copies_of_generated_shaders_are_current() {
        let scene = presets::scene(presets::DEFAULT).unwrap();
        let system = scene.system(0);
        let options = ProgramOptions::default();
        let program = Program::new(system, &solvers::properties(system, false), options);
        let copies = [
            ("lib/params", wgsl::file("lib/params").to_owned()),
            (
                SPECIALIZATION,
                wgsl::with_constants(SPECIALIZATION, &program.constants),
            ),
            (FORCE_STACK, program.force_stack),
        ];
        for (name, text) in copies {
            testing::assert_file_holds(&format!("shaders/{name}.wgsl"), &text);
        }
    }

    /// Each feature brings names of its own into a solver's module, and none may clash.
    #[test]
    fn each_model_parses_beside_a_liquid_and_a_mesh_that_is_a_body() {
        let gpu = testing::gpu();
        for model in Section::Model.kinds() {
            let text = format!(
                "bounds.kind = 'box'
                collider = [{{ kind = 'mesh', density = 500 }}]
                system = [
                    {{ model = {{ kind = 'liquid', method = 'flip' }} }},
                    {{ model.kind = '{}', particles.rides = 'liquid' }},
                ]",
                model.name
            );
            let scene = crate::scene::Scene::parse(&text, "test").unwrap();
            for system in scene.system_views() {
                let properties = solvers::properties(system, false);
                let program = Program::new(system, &properties, ProgramOptions::default());
                Module::new(&gpu, 128, &program.source()).unwrap();
            }
        }
    }

    #[test]
    fn each_solvers_shader_compiles_as_it_stands() {
        let gpu = testing::gpu();
        for model in Section::Model.kinds() {
            let module = Module::new(&gpu, 128, model.shader).unwrap();
            module.kernel::<PopulateConstants>("populate").unwrap();
        }
    }
}

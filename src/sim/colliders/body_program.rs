//! The kernel that steps a scene's rigid bodies, and the structure that it is compiled for.

use std::sync::Arc;

use anyhow::Result;
use glam::{Vec3, Vec4};

use super::body_state::{CachedContact, MAX_BODIES, MAX_CONTACTS, RigidBody};
use super::mesh;
use crate::gpu::{Buffer, Gpu, Kernel, Module, Purpose, bindings, shader_struct};
use crate::scene::params::Particles;
use crate::scene::{MAX_SYSTEMS, Scene, System, SystemView};
use crate::sim::forces::{ForceStack, PushedForces};
use crate::sim::program::{self, FORCE_STACK, ProgramOptions, SPECIALIZATION};
use crate::sim::properties::Properties;
use crate::sim::state::Storage;
use crate::sim::tables::{self, TableLayout};
use crate::wgsl;

/// A system's kernels include the first of these, and the second takes its place where they meet no
/// bodies.
pub const COUPLING: &str = "sim/colliders/coupling";
pub const NO_BODIES: &str = "sim/colliders/no_bodies";
/// The threads of the one workgroup, for a few simple colliders and for more. Any number gives the
/// same bits.
const NARROW_GROUP: u32 = 128;
const WIDE_GROUP: u32 = 512;
const FEW_COLLIDERS: usize = 6;
/// The sizes of the shader's `Contact` and `Unpaid`.
type Contact = [Vec4; 8];
type Unpaid = [Vec4; 2];

shader_struct! {
    pub struct StepBodiesConstants {
        row: u32,
        part: u32,
        parts: u32,
        iterations: u32,
        forces: PushedForces,
    }
}

shader_struct! {
    pub struct ColliderSetup {
        inertia: [Vec4; 3],
        inverse_inertia: [Vec4; 3],
        home: Vec3,
        start: f32,
        forces: u32,
        partners: u32,
        _padding: [u32; 2],
    }
}

shader_struct! {
    pub struct CoupledSystem {
        substeps: u32,
        impulse_unit: f32,
        padding: [u32; 2],
    }
}

shader_struct! {
    pub struct BodyInputs {
        grab_point: Vec3,
        grabbed_body: u32,
        grab_target: Vec3,
        max_grab_speed: f32,
        coupled_systems: [CoupledSystem; MAX_SYSTEMS],
    }
}

/// The scene as its bodies see it: one system, on which every force and collider acts. So the
/// bodies' kernel takes its forces, colliders and bounds from the same tables as a solver's does.
pub fn bodies_scene_of(scene: &Scene) -> Scene {
    let mut own_scene = scene.clone();
    let mut system = System::new("Rigid bodies".into());
    system.particles.set(Particles::FLAT, scene.is_flat());
    own_scene.systems = vec![system];
    for blocks in [&mut own_scene.forces, &mut own_scene.colliders] {
        blocks.retain(|block| !block.muted);
        for block in blocks {
            block.systems = None;
        }
    }
    own_scene
}

/// Equal programs mean that nothing needs to be built again.
#[derive(Clone, PartialEq)]
pub struct BodyProgram {
    constants: Vec<(&'static str, String)>,
    force_stack: String,
    has_users_code: bool,
    has_meshes: bool,
    has_many_colliders: bool,
}

bindings! {
    pub struct Scratch {
        contacts: Buffer<Contact>,
        unpaid: Buffer<Unpaid>,
    }
}

/// A program, built.
pub struct BodyKernel {
    pub program: BodyProgram,
    pub step: Kernel<StepBodiesConstants>,
    pub scratch: Scratch,
}

impl BodyProgram {
    pub fn new(own_scene: SystemView, has_pointer: bool) -> Self {
        let forces = ForceStack::new(own_scene);
        let layout = TableLayout::new(own_scene, &forces, has_pointer);
        let options = ProgramOptions {
            has_pointer,
            ..Default::default()
        };
        let properties = Properties::default();
        Self {
            constants: program::specialization(
                own_scene,
                &properties,
                Storage::WithIds,
                layout,
                options,
            ),
            force_stack: forces.wgsl_masked_by(Some("felt_forces")),
            has_meshes: mesh::any_among(own_scene.colliders()),
            has_many_colliders: own_scene.colliders().count() > FEW_COLLIDERS,
            has_users_code: own_scene.forces().any(|force| force.kind.is_custom()),
        }
    }

    /// Slow: it runs the driver's compiler.
    pub fn compile(&self, gpu: &Arc<Gpu>) -> Result<BodyKernel> {
        wgsl::with_deep_stack(|| self.build(gpu))?
    }

    fn build(&self, gpu: &Arc<Gpu>) -> Result<BodyKernel> {
        let specialization = wgsl::with_constants(SPECIALIZATION, &self.constants);
        let mut replaced = vec![
            (SPECIALIZATION, specialization.as_str()),
            (FORCE_STACK, &self.force_stack),
            (COUPLING, wgsl::file(NO_BODIES)),
        ];
        replaced.extend(self.has_meshes.then_some(mesh::SHADER_REPLACEMENT));
        let source = wgsl::expand_replacing("#include sim/colliders/step_bodies", &replaced);
        let is_wide = (self.has_meshes || self.has_many_colliders) && !gpu.adapter.is_software();
        let group = if is_wide { WIDE_GROUP } else { NARROW_GROUP };
        let module = Module::new(gpu, group, &source)?.guarded(self.has_users_code);
        tables::check_layouts(&module)?;
        module.check::<RigidBody>("RigidBody")?;
        module.check::<CachedContact>("CachedContact")?;
        module.check::<ColliderSetup>("ColliderSetup")?;
        module.check::<BodyInputs>("BodyInputs")?;
        Ok(BodyKernel {
            program: self.clone(),
            step: module.kernel("step_bodies")?,
            scratch: Scratch {
                contacts: Buffer::new(gpu, "contacts", Purpose::Solver, MAX_CONTACTS)?,
                unpaid: Buffer::new(gpu, "unpaid", Purpose::Solver, MAX_SYSTEMS * MAX_BODIES)?,
            },
        })
    }
}

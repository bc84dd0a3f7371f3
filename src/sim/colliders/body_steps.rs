//! Records the rigid bodies' steps of a batch.

use glam::Vec3;

use super::bodies::Bodies;
use super::body::padded;
use super::body_program::{BodyInputs, ColliderSetup, CoupledSystem, StepBodiesConstants};
use super::body_state::MAX_BODIES;
use crate::gpu::{Bindings, Op};
use crate::scene::Block;
use crate::sim::batch::Batch;
use crate::sim::clock::{Clock, Moment};
use crate::sim::encoder::WeightedOp;
use crate::sim::load::Load;
use crate::sim::properties::Properties;
use crate::sim::system::{BatchInputs, System};
use crate::sim::tables::{Tables, mask_of};

const PASS: &str = "step bodies";
/// Short steps converge better than many iterations do (Macklin and others 2019), so a shorter step
/// takes fewer of them.
const ITERATIONS_A_SECOND: f64 = 16.0 * 960.0;
const MIN_ITERATIONS: u32 = 6;
const MAX_ITERATIONS: u32 = 32;
/// The fastest that the pointer moves a body, against the speed that particles round it expect.
const MAX_GRAB_SPEED: f64 = 1.5;

impl Bodies {
    /// Adds the copy of the front slot to the back one, where the bodies are then stepped in place.
    pub fn begin_batch(&self, front: usize, batch: &mut Batch) {
        let copy = self.slots[front].copy_to(&self.slots[1 - front], PASS);
        // A body that starts between two exchanges reads its entry before it has written it.
        let clear = Op::fill(PASS, &self.kernel.scratch.unpaid, 0).independent(true);
        let ops = [copy, clear].map(|op| WeightedOp {
            op,
            work: 0.0,
            moment: Moment::default(),
        });
        batch.extend(0, ops.into_iter());
    }

    /// Their time counts towards the first system's. `inputs` is that system's.
    pub fn record(
        &self,
        systems: &[System],
        inputs: BatchInputs,
        clock: &Clock,
        batch: &mut Batch,
    ) {
        let (properties, load) = (Properties::default(), Load::default());
        let own_scene = self.own_scene.system(0);
        let tables = Tables::new(
            own_scene,
            &properties,
            &load,
            &[],
            inputs.meshes,
            inputs.origin,
            inputs.pointer,
        );
        let setups = self.setups(inputs);
        let body_inputs = self.body_inputs(systems, inputs);
        let forces = tables.forces.push_constants(inputs.origin);
        let parts = inputs.body_substeps;
        let substeps = clock.substeps(batch.steps, parts);
        let iterations = (substeps[0].dt * ITERATIONS_A_SECOND).round() as u32;
        let mut own_clock = self.clock.clone();
        let mut ops = Vec::new();
        let mut part = 0;
        for run in substeps.chunks(tables.layout.lengths.steps) {
            let mut upload = self.parameters.begin_upload();
            tables.fill(&mut upload, &mut own_clock, run, true);
            upload.add("setups", &setups);
            upload.add("body_inputs", &[body_inputs]);
            let buffers: [&dyn Bindings; 6] = [
                inputs.meshes,
                &("mesh_features", &self.mesh_features.buffer),
                &upload,
                &self.slots[1 - inputs.front],
                &self.kernel.scratch,
                &systems[0].state.outputs,
            ];
            let kernel = self.kernel.step.bind(&buffers);
            for (row, substep) in run.iter().enumerate() {
                let constants = StepBodiesConstants {
                    row: row as u32,
                    part,
                    parts,
                    iterations: iterations.clamp(MIN_ITERATIONS, MAX_ITERATIONS),
                    forces,
                };
                let world_step = substep.world_step;
                let step = kernel.over_groups(1, &constants).named(PASS);
                for op in (row == 0).then(|| upload.op()).into_iter().chain([step]) {
                    ops.push(WeightedOp {
                        op: op.in_iteration(Some(world_step + 1)),
                        work: 0.0,
                        moment: Moment { world_step, part },
                    });
                }
                part = (part + 1) % parts;
            }
        }
        batch.extend(0, ops.into_iter());
        batch.body_clock = Some(own_clock);
    }

    fn setups(&self, inputs: BatchInputs) -> Vec<ColliderSetup> {
        let scene = inputs.system.scene;
        let is_heard = |block: &&Block| !block.muted;
        let colliders = scene.colliders.iter().filter(is_heard);
        let mut bodies = self.list.iter();
        let mut setups = Vec::new();
        for collider in colliders.clone() {
            let mut setup = ColliderSetup {
                partners: mask_of(colliders.clone(), |other| collider.can_touch(other)),
                ..bytemuck::Zeroable::zeroed()
            };
            if collider.is_body() {
                let body = bodies.next().expect("the list has each body");
                let forces = scene.forces.iter().filter(is_heard);
                setup.inertia = padded(body.mass.inertia);
                setup.inverse_inertia = padded(body.mass.inverse_inertia);
                setup.home = body.first_state(inputs.origin).centre;
                setup.start = collider.span.start as f32;
                setup.forces = mask_of(forces, |force| scene.force_moves(force, collider));
            }
            setups.push(setup);
        }
        setups
    }

    fn body_inputs(&self, systems: &[System], inputs: BatchInputs) -> BodyInputs {
        let mut body_inputs = BodyInputs {
            grab_point: Vec3::ZERO,
            grabbed_body: MAX_BODIES as u32,
            grab_target: Vec3::ZERO,
            max_grab_speed: f32::MAX,
            coupled_systems: bytemuck::Zeroable::zeroed(),
        };
        for (view, System { state, .. }) in inputs.system.scene.system_views().zip(systems) {
            if state.properties.body_coupling.is_some() && view.has_bodies() {
                body_inputs.coupled_systems[view.index] = CoupledSystem {
                    substeps: state.substeps,
                    impulse_unit: state.load.impulse_unit() as f32,
                    padding: [0; 2],
                };
                let max_speed = (MAX_GRAB_SPEED * state.load.speed) as f32;
                body_inputs.max_grab_speed = body_inputs.max_grab_speed.min(max_speed);
            }
        }
        let grab = inputs.pointer.and_then(|pointer| pointer.grab);
        for (number, body) in self.list.iter().enumerate() {
            if let Some(grab) = grab.filter(|grab| grab.collider == body.collider) {
                body_inputs.grabbed_body = number as u32;
                body_inputs.grab_point = (grab.point - body.mass.centre).as_vec3();
                body_inputs.grab_target = (grab.target - inputs.origin).as_vec3();
            }
        }
        body_inputs
    }
}

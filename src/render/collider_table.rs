//! The colliders that a frame draws, with the rigid bodies among them where the shown state has them.

use std::sync::Arc;

use anyhow::Result;

use super::frame::Frame;
use super::lazy::{Kernels, Lazy};
use super::shot::Shot;
use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, bindings, shader_struct};
use crate::scene::params;
use crate::shader_params::Collider;
use crate::sim::colliders::mesh;
use crate::wgsl;

/// A scene's colliders, and the floor of its bounds.
pub const MAX_DRAWN_COLLIDERS: usize = 33;

shader_struct! {
    struct PoseConstants {
        mask: u32,
        lead: f32,
    }
}

bindings! {
    pub struct BodyBuffers<'a> {
        body_states: &'a Buffer<u32>,
        colliders: &'a Buffer<Collider>,
    }
}

/// Whether a kernel that meets colliders can also meet meshes, which makes it slower to build.
#[derive(Clone, Copy, PartialEq)]
pub struct HasMeshes(pub bool);

impl HasMeshes {
    pub fn module(self, gpu: &Arc<Gpu>, source: &str) -> Result<Module> {
        // Only shadows ask for the distance from outside a mesh's box, and a rough one serves them.
        let rough_mesh =
            wgsl::with_constants("sim/colliders/mesh", &[("MESH_ENTRY_ROUNDS", "1".into())]);
        let (stand_in, _) = mesh::SHADER_REPLACEMENT;
        let replaced = Vec::from_iter(self.0.then_some((stand_in, rough_mesh.as_str())));
        Module::new(gpu, 128, &wgsl::expand_replacing(source, &replaced))
    }
}

struct Pose(Kernel<PoseConstants>);

impl Kernels for Pose {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        Ok(Self(
            Module::new(gpu, 128, "#include render/bodies")?.kernel("pose_bodies")?,
        ))
    }
}

pub struct ColliderTable {
    pub buffer: Buffer<Collider>,
    /// Only a transfer may write a uniform buffer, so the bodies are posed in this one.
    posed: Buffer<Collider>,
    pose: Lazy<Pose>,
}

/// The shot's visible colliders, as the scene places them.
pub fn drawn_colliders(shot: &Shot) -> Vec<Collider> {
    let at_this_moment = |block| {
        let params = params::Collider::at(block, shot.time());
        let collider = Collider::new(&params, shot.origin);
        shot.shown.meshes.place(block, collider)
    };
    shot.visible_colliders().map(at_this_moment).collect()
}

impl ColliderTable {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            buffer: Buffer::new(gpu, "drawn colliders", Purpose::Other, MAX_DRAWN_COLLIDERS)?,
            posed: Buffer::new(gpu, "posed colliders", Purpose::Other, MAX_DRAWN_COLLIDERS)?,
            pose: Lazy::default(),
        })
    }

    pub fn prepare(&mut self, gpu: &Arc<Gpu>, shot: &Shot) -> Result<()> {
        match shot.shown.bodies {
            Some(_) => self.pose.require(gpu, ()),
            None => Ok(()),
        }
    }

    /// Fills the buffer with `colliders`, which start with the [`drawn_colliders`]. Returns a bit
    /// for each that is a rigid body.
    pub fn upload(
        &self,
        frame: &mut Frame,
        pass: &'static str,
        mut colliders: Vec<Collider>,
    ) -> u32 {
        let shot = frame.shot;
        if colliders.is_empty() {
            return 0;
        }
        let Some(bodies) = &shot.shown.bodies else {
            frame.ops.push(Op::write(pass, &self.buffer, &colliders));
            return 0;
        };
        let mut mask = 0;
        let numbered = shot
            .scene
            .colliders
            .iter()
            .zip(bodies.numbers_in(shot.scene));
        let drawn = numbered.filter(|(block, _)| shot.draws(block));
        for (index, (_, number)) in drawn.enumerate() {
            if let Some(number) = number {
                colliders[index].body = number as u32;
                mask |= 1 << index;
            }
        }
        let Pose(kernel) = self.pose.get(());
        let posed = &self.posed;
        let kernel = kernel.bind(&[&BodyBuffers {
            body_states: &bodies.slot.rigid_bodies,
            colliders: posed,
        }]);
        let lead = shot.lead as f32;
        frame.ops.extend([
            Op::write(pass, posed, &colliders),
            kernel
                .over_groups(1, &PoseConstants { mask, lead })
                .named(pass),
            Op::copy(pass, posed, &self.buffer),
        ]);
        mask
    }
}

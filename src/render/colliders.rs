//! Draws the colliders and the bounds by ray marching,
//! with the simulation's own distance functions.

use std::sync::Arc;

use anyhow::Result;

use super::frame::{Frame, SurfaceTargets};
use super::shot::Shot;
use super::view::View;
use crate::gpu::{Buffer, Gpu, Image, Kernel, Module, Op, Purpose, bindings, shader_struct};
use crate::scene::{Scene, Section};
use crate::shader_params::Collider;
use crate::sim::colliders::mesh;
use crate::task::Task;
use crate::wgsl;

pub const PASS: &str = "collider ray march";

bindings! {
    struct MarchBuffers<'a> {
        view: &'a Buffer<View>,
        colliders: &'a Buffer<Collider>,
        shadow_map: &'a Buffer<u32>,
        depths: &'a Buffer<f32>,
        backdrop: &'a Image,
    }
}

fn march_kernel(gpu: &Arc<Gpu>, replaced: &[(&str, &str)]) -> Result<Kernel<()>> {
    let source = wgsl::expand_replacing("#include render/colliders", replaced);
    Module::new(gpu, 128, &source)?.kernel("march_colliders")
}

/// The ray march that can also draw meshes. Only a scene with a mesh has it built.
#[derive(Default)]
pub struct MeshMarch {
    kernel: Option<Kernel<()>>,
    coming: Option<Task<Result<Kernel<()>>>>,
}

impl MeshMarch {
    /// Starts to build it on another thread, beside the bake of the scene's meshes.
    pub fn anticipate(&mut self, gpu: &Arc<Gpu>, scene: &Scene) {
        if self.kernel.is_none() && self.coming.is_none() && mesh::any_among(&scene.colliders) {
            let gpu = gpu.clone();
            let build = move || march_kernel(&gpu, &[mesh::SHADER_REPLACEMENT]);
            self.coming = Some(Task::spawn(build));
        }
    }

    /// Waits for it, if the shot has a mesh to draw.
    pub fn prepare(&mut self, gpu: &Arc<Gpu>, shot: &Shot) -> Result<()> {
        if shot.draws_meshes() {
            self.anticipate(gpu, shot.scene);
            if let Some(task) = self.coming.take() {
                self.kernel = Some(task.join()?);
            }
        }
        Ok(())
    }
}

shader_struct! {
    struct PoseConstants {
        mask: u32,
        lead: f32,
    }
}

pub struct Colliders {
    march: Kernel<()>,
    table: Buffer<Collider>,
    pose_bodies: Kernel<PoseConstants>,
    /// Only a transfer may write a uniform buffer, so bodies are posed in this one.
    posed_table: Buffer<Collider>,
}

impl Colliders {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let capacity = *Section::Collider.count().end();
        Ok(Self {
            march: march_kernel(gpu, &[])?,
            table: Buffer::new(gpu, "drawn colliders", Purpose::Other, capacity)?,
            pose_bodies: Module::new(gpu, 128, "#include render/bodies")?.kernel("pose_bodies")?,
            posed_table: Buffer::new(gpu, "posed colliders", Purpose::Other, capacity)?,
        })
    }

    /// Fills the table, with each rigid body where the shown state has it.
    fn upload(&self, frame: &mut Frame, mut colliders: Vec<Collider>) {
        let shot = frame.shot;
        let Some(bodies) = &shot.shown.bodies else {
            return frame.ops.push(Op::write(PASS, &self.table, &colliders));
        };
        let mut constants = PoseConstants {
            mask: 0,
            lead: shot.lead as f32,
        };
        let numbered = shot
            .scene
            .colliders
            .iter()
            .zip(bodies.numbers_in(shot.scene));
        let drawn = numbered.filter(|(block, _)| shot.draws(block));
        for (index, (_, number)) in drawn.enumerate() {
            if let Some(number) = number {
                colliders[index].body = number as u32;
                constants.mask |= 1 << index;
            }
        }
        let pose = self.pose_bodies.bind(&[
            &("body_states", &bodies.slot.bodies),
            &("colliders", &self.posed_table),
        ]);
        frame.ops.extend([
            Op::write(PASS, &self.posed_table, &colliders),
            pose.over_groups(1, &constants).named(PASS),
            Op::copy(PASS, &self.posed_table, &self.table),
        ]);
    }

    /// Writes every pixel of the depths and of the opaque image.
    pub fn draw(&self, frame: &mut Frame, targets: &SurfaceTargets, mesh_march: &MeshMarch) {
        let shot = frame.shot;
        let meshes = &shot.shown.meshes;
        let at_this_moment = |block| {
            let params = crate::scene::params::Collider::at(block, shot.time());
            meshes.place(block, Collider::new(&params, shot.origin))
        };
        let colliders: Vec<_> = shot.visible_colliders().map(at_this_moment).collect();
        if !colliders.is_empty() {
            self.upload(frame, colliders);
        }
        let buffers = MarchBuffers {
            view: frame.view_buffer,
            colliders: &self.table,
            shadow_map: &targets.shadow_map,
            depths: &targets.depths,
            backdrop: &targets.opaque,
        };
        let with_meshes = mesh_march.kernel.as_ref().filter(|_| shot.draws_meshes());
        let op = with_meshes
            .unwrap_or(&self.march)
            .bind(&[&buffers, meshes])
            .over_pixels(frame.view.size, &());
        frame.ops.push(op.named(PASS));
    }
}

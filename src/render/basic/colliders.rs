//! Draws the colliders and the bounds by ray marching,
//! with the simulation's own distance functions.

use std::sync::Arc;

use anyhow::Result;

use super::bodies::BodyPasses;
use super::frame::{Frame, SurfaceTargets};
use super::shot::Shot;
use super::view::View;
use crate::gpu::{Buffer, Gpu, Image, Kernel, Module, Op, Purpose, bindings};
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

pub struct Colliders {
    march: Kernel<()>,
    table: Buffer<Collider>,
}

impl Colliders {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let capacity = *Section::Collider.count().end();
        Ok(Self {
            march: march_kernel(gpu, &[])?,
            table: Buffer::new(gpu, "drawn colliders", Purpose::Other, capacity)?,
        })
    }

    /// Writes every pixel of the depths and of the opaque image.
    pub fn draw(
        &self,
        frame: &mut Frame,
        targets: &SurfaceTargets,
        mesh_march: &MeshMarch,
        body_passes: Option<&BodyPasses>,
    ) {
        let shot = frame.shot;
        let meshes = &shot.shown.meshes;
        let at_this_moment = |block| {
            let params = crate::scene::params::Collider::at(block, shot.time());
            meshes.place(block, Collider::new(&params, shot.origin))
        };
        let colliders: Vec<_> = shot.visible_colliders().map(at_this_moment).collect();
        if !colliders.is_empty() {
            match body_passes.zip(shot.shown.bodies.as_ref()) {
                Some((passes, bodies)) => {
                    passes.record(frame, bodies, colliders, &self.table, targets)
                }
                None => frame.ops.push(Op::write(PASS, &self.table, &colliders)),
            }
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

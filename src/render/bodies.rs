//! Puts the drawn rigid bodies where the shown state has them, and casts their shadows.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::colliders::PASS;
use super::frame::{Frame, SurfaceTargets};
use super::shot::Shot;
use super::solids::SHADOW_PASS;
use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, bindings, shader_struct};
use crate::scene::Section;
use crate::shader_params::Collider;
use crate::sim::colliders::mesh;
use crate::sim::colliders::shown_bodies::ShownBodies;
use crate::wgsl;

/// `shaders/render/body_shadows.wgsl` has the same number.
const SHADOW_THREADS: UVec2 = UVec2::splat(128);

shader_struct! {
    struct PoseConstants {
        mask: u32,
        lead: f32,
    }
}

shader_struct! {
    struct ShadowConstants {
        mask: u32,
    }
}

bindings! {
    struct BodyBuffers<'a> {
        body_states: &'a Buffer<u32>,
        colliders: &'a Buffer<Collider>,
    }
}

/// Only a scene with rigid bodies has them built.
pub struct BodyPasses {
    pose: Kernel<PoseConstants>,
    cast_shadows: Kernel<ShadowConstants>,
    has_meshes: bool,
    /// Only a transfer may write a uniform buffer, so the bodies are posed in this one.
    posed_table: Buffer<Collider>,
}

impl BodyPasses {
    /// Builds them if the shot needs others than those in `passes`.
    pub fn prepare(passes: &mut Option<Self>, gpu: &Arc<Gpu>, shot: &Shot) -> Result<()> {
        let has_meshes = !shot.shown.meshes.is_empty();
        let serves = passes
            .as_ref()
            .is_some_and(|old| old.has_meshes == has_meshes);
        if shot.shown.bodies.is_none() || serves {
            return Ok(());
        }
        let replaced = Vec::from_iter(has_meshes.then_some(mesh::SHADER_REPLACEMENT));
        let shadows = wgsl::expand_replacing("#include render/body_shadows", &replaced);
        let capacity = *Section::Collider.count().end();
        *passes = Some(Self {
            pose: Module::new(gpu, 128, "#include render/bodies")?.kernel("pose_bodies")?,
            cast_shadows: Module::new(gpu, 128, &shadows)?.kernel("cast_body_shadows")?,
            has_meshes,
            posed_table: Buffer::new(gpu, "posed colliders", Purpose::Other, capacity)?,
        });
        Ok(())
    }

    /// Fills `table` with the drawn colliders, and adds the bodies among them to the shadow map.
    pub fn record(
        &self,
        frame: &mut Frame,
        bodies: &ShownBodies,
        mut colliders: Vec<Collider>,
        table: &Buffer<Collider>,
        targets: &SurfaceTargets,
    ) {
        let shot = frame.shot;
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
        let buffers = |colliders| BodyBuffers {
            body_states: &bodies.slot.rigid_bodies,
            colliders,
        };
        let pose = self.pose.bind(&[&buffers(&self.posed_table)]);
        let lead = shot.lead as f32;
        frame.ops.extend([
            Op::write(PASS, &self.posed_table, &colliders),
            pose.over_groups(1, &PoseConstants { mask, lead })
                .named(PASS),
            Op::copy(PASS, &self.posed_table, table),
        ]);
        if frame.view.shadow > 0.0 {
            let cast = self.cast_shadows.bind(&[
                &buffers(table),
                &("view", frame.view_buffer),
                &("shadow_heights", &targets.shadow_map),
                &shot.shown.meshes,
            ]);
            let op = cast.over_pixels(SHADOW_THREADS, &ShadowConstants { mask });
            frame.ops.push(op.named(SHADOW_PASS));
        }
    }
}

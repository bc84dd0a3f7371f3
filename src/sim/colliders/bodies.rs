//! A world's rigid bodies: their two slots, and how they pass from one scene to the next.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::body::{self, Body};
use super::body_program::{self, BodyKernel, BodyProgram};
use super::body_state::{BodySlot, BodyStates, MAX_CONTACTS};
use super::mesh::Meshes;
use super::mesh_features::MeshFeatures;
use super::shown_bodies::ShownBodies;
use crate::error::refuse;
use crate::formats::SavedBodies;
use crate::gpu::Op;
use crate::scene::{Block, Scene};
use crate::sim::clock::{Clock, SystemClock};
use crate::sim::easing::{self, Easing};
use crate::sim::parameter_buffer::ParameterBuffer;
use crate::sim::start::Start;
use crate::sim::system::POPULATE_PASS;
use crate::sim::world::World;

#[derive(Clone)]
pub struct Bodies {
    pub list: Arc<[Body]>,
    /// All of the scene's.
    colliders: Arc<[Block]>,
    /// The ping-pong pair. The world's ring says which is in front.
    pub slots: [BodySlot; 2],
    /// Only its easings matter. It stands as at the front slot.
    pub clock: SystemClock,
    /// See [`body_program::bodies_scene_of`].
    pub(super) own_scene: Scene,
    pub(super) kernel: Arc<BodyKernel>,
    pub(super) mesh_features: MeshFeatures,
    pub(super) parameters: ParameterBuffer,
}

impl Bodies {
    /// For a scene that differs from theirs only in what drives it.
    pub fn follow(&mut self, scene: &Scene) {
        self.own_scene = body_program::bodies_scene_of(scene);
    }

    pub fn shown(&self, slot: usize) -> ShownBodies {
        ShownBodies {
            slot: self.slots[slot].clone(),
            list: self.list.clone(),
            colliders: self.colliders.clone(),
        }
    }
}

/// The bodies of a new scene, built but not swapped in.
pub struct BuiltBodies {
    pub bodies: Bodies,
    /// The op that fills their back slot. `None` when their front slot is right as it is.
    pub fill: Option<Op>,
}

/// The bodies that a scene's own carry on from.
struct Earlier<'a> {
    scene: &'a Scene,
    list: Arc<[Body]>,
    easings: Vec<Easing>,
    /// `None` while they are on the GPU.
    states: Option<BodyStates>,
}

impl<'a> Earlier<'a> {
    fn saved(scene: &'a Scene, saved: &SavedBodies, meshes: &Meshes) -> Result<Self> {
        let list = Body::all_in(scene, meshes)?;
        let states = BodyStates {
            bodies: bytemuck::pod_collect_to_vec(&saved.states),
            contacts: bytemuck::pod_collect_to_vec(&saved.contacts),
        };
        if states.bodies.len() != list.len() || states.contacts.len() > MAX_CONTACTS {
            refuse!("the snapshot's rigid bodies are not those of its scene; the file is damaged");
        }
        Ok(Self {
            scene,
            list: list.into(),
            easings: serde_json::from_value(saved.easings.clone()).unwrap_or_default(),
            states: Some(states),
        })
    }
}

impl World {
    /// The kernel that a scene's bodies need, unless the running one serves.
    pub(in crate::sim) fn body_program_needed(&self, scene: &Scene) -> Option<BodyProgram> {
        scene.bodies().next()?;
        let own_scene = body_program::bodies_scene_of(scene);
        let program = BodyProgram::new(own_scene.system(0), self.pointer.is_some());
        let running = self.bodies.as_ref().map(|bodies| &bodies.kernel.program);
        (running != Some(&program)).then_some(program)
    }

    fn earlier_bodies<'a>(
        &'a self,
        start: Option<&'a Start>,
        meshes: &Meshes,
    ) -> Result<Option<Earlier<'a>>> {
        match start {
            None => Ok(self.bodies.as_ref().map(|bodies| Earlier {
                scene: &self.scene,
                list: bodies.list.clone(),
                easings: bodies.clock.easings.clone(),
                states: None,
            })),
            Some(Start::Snapshot { state, scene }) => {
                let saved = state.bodies.as_ref();
                saved
                    .map(|saved| Earlier::saved(scene, saved, meshes))
                    .transpose()
            }
            Some(_) => Ok(None),
        }
    }

    /// It waits for the GPU.
    pub(super) fn read_front_bodies(&self) -> Result<BodyStates> {
        let Some(bodies) = &self.bodies else {
            return Ok(BodyStates::default());
        };
        let front = self.ring.front();
        let written = self.ring.read_wait(front);
        let count = bodies.list.len();
        let download = bodies.slots[front].download(&self.gpu, self.queue, count, written)?;
        download.wait()
    }

    /// The running bodies stay as they are. It waits for the GPU if an edit has changed a body.
    pub(in crate::sim) fn build_bodies(
        &self,
        scene: &Scene,
        start: Option<&Start>,
        kernel: Option<BodyKernel>,
        clock: &Clock,
        origin: DVec3,
        meshes: &Meshes,
    ) -> Result<Option<BuiltBodies>> {
        let list = Body::all_in(scene, meshes)?;
        if list.is_empty() {
            return Ok(None);
        }
        let running = self.bodies.as_ref();
        let kernel = kernel
            .map(Arc::new)
            .or(running.map(|old| old.kernel.clone()));
        let own_scene = body_program::bodies_scene_of(scene);
        let old_features = running.map(|old| &old.mesh_features);
        let mut bodies = Bodies {
            mesh_features: MeshFeatures::new(&self.gpu, &own_scene, meshes, old_features)?,
            list: list.into(),
            colliders: scene.colliders.as_slice().into(),
            slots: match running {
                Some(old) => old.slots.clone(),
                None => [BodySlot::new(&self.gpu)?, BodySlot::new(&self.gpu)?],
            },
            clock: SystemClock::new(clock, 1),
            own_scene,
            kernel: kernel.expect("a world without bodies needs their kernel prepared"),
            parameters: match running {
                Some(old) => old.parameters.clone(),
                None => ParameterBuffer::new(&self.gpu)?,
            },
        };
        let mut states = BodyStates::default();
        let mut sources = vec![None; bodies.list.len()];
        let earlier = self.earlier_bodies(start, meshes)?;
        if let Some(earlier) = &earlier {
            if self.pointer.is_some() {
                let old_scene = body_program::bodies_scene_of(earlier.scene);
                let (old, new) = (old_scene.system(0), bodies.own_scene.system(0));
                bodies.clock.easings =
                    easing::carried_over(old, &earlier.easings, new, f64::INFINITY);
            }
            let predecessors = body::predecessors(&earlier.scene.colliders, &scene.colliders);
            for (source, body) in sources.iter_mut().zip(bodies.list.iter()) {
                let is_its = |old: &Body| Some(old.collider) == predecessors[body.collider];
                *source = earlier.list.iter().position(is_its);
            }
            let is_same = |(number, body): (usize, &Body)| {
                sources[number] == Some(number) && body.moves_like(&earlier.list[number])
            };
            let is_unchanged = earlier.list.len() == bodies.list.len()
                && bodies.list.iter().enumerate().all(is_same);
            states = match &earlier.states {
                Some(saved) => saved.clone(),
                None if is_unchanged => return Ok(Some(BuiltBodies { bodies, fill: None })),
                None => self.read_front_bodies()?,
            };
            if !is_unchanged {
                states.contacts.clear();
            }
        }
        let state_of = |(body, source): (&Body, &Option<usize>)| match (&earlier, *source) {
            (Some(earlier), Some(old)) => {
                body.state_after(&earlier.list[old], states.bodies[old], clock.time(), origin)
            }
            _ => body.first_state(origin),
        };
        states.bodies = bodies.list.iter().zip(&sources).map(state_of).collect();
        let fill = Some(bodies.slots[self.ring.back()].write(&states, POPULATE_PASS));
        Ok(Some(BuiltBodies { bodies, fill }))
    }
}

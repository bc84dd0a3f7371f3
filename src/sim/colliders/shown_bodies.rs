//! The rigid bodies of a finished state, for the picture and for the pointer.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use glam::{DQuat, DVec3};

use super::body::{self, Body};
use super::body_state::{BodyDownload, BodySlot, Pose};
use super::shape::Shape;
use crate::gpu::{Gpu, QueueId, Ticket};
use crate::scene::{Block, Scene};
use crate::sim::world::{Shown, World};

/// A pose that has come back from the GPU is moved on by no more than this, in seconds.
const MAX_EXTRAPOLATION: f64 = 0.05;

#[derive(Clone)]
pub struct ShownBodies {
    pub slot: BodySlot,
    pub(super) list: Arc<[Body]>,
    /// All those of the scene that the state belongs to.
    pub(super) colliders: Arc<[Block]>,
}

impl ShownBodies {
    /// For each collider of a scene that may have been edited since, its body's number.
    pub fn numbers_in(&self, scene: &Scene) -> Vec<Option<usize>> {
        let predecessors = body::predecessors(&self.colliders, &scene.colliders);
        let number = |(collider, old): (&Block, Option<usize>)| {
            let is_its = |body: &Body| Some(body.collider) == old;
            self.list
                .iter()
                .position(is_its)
                .filter(|_| collider.is_body())
        };
        scene
            .colliders
            .iter()
            .zip(predecessors)
            .map(number)
            .collect()
    }
}

/// A body where it really is.
#[derive(Clone, Debug)]
pub struct LiveBody {
    pub pose: Pose,
    pub shape: Shape,
}

impl LiveBody {
    /// How far along a unit ray it lies, by sphere tracing.
    pub fn hit_by(&self, start: DVec3, ray: DVec3) -> Option<f64> {
        const MAX_STEPS: u32 = 200;
        let radius = self.shape.radius();
        let to_middle = (self.pose.position - start).dot(ray);
        let mut along = (to_middle - radius).max(0.0);
        for _ in 0..MAX_STEPS {
            if along > to_middle + radius {
                break;
            }
            let distance = self.shape.distance(self.own_point(start + along * ray));
            if distance < 0.01 * radius {
                return Some(along);
            }
            along += 0.8 * distance;
        }
        None
    }

    /// A point of the scene, in the collider's own axes.
    pub fn own_point(&self, point: DVec3) -> DVec3 {
        self.pose.rotation.inverse() * (point - self.pose.position)
    }
}

struct Sighting<T> {
    bodies: ShownBodies,
    time: f64,
    poses: T,
}

/// Reads the shown bodies back to the host, a frame or two late, without a stall.
#[derive(Default)]
pub struct BodyTracker {
    coming: VecDeque<Sighting<BodyDownload>>,
    latest: Option<Sighting<Vec<Pose>>>,
    /// The write and the step of the last state that was asked for.
    asked: Option<(Ticket, u64)>,
}

impl BodyTracker {
    pub fn follow(&mut self, gpu: &Arc<Gpu>, world: &mut World, shown: &Shown) -> Result<()> {
        let Some(bodies) = &shown.bodies else {
            *self = Self::default();
            return Ok(());
        };
        let asked = self.asked.replace((shown.written, shown.step));
        let is_new = asked.is_none_or(|(written, _)| written != shown.written);
        if is_new {
            let count = bodies.list.len();
            let poses = bodies
                .slot
                .download(gpu, QueueId::Graphics, count, shown.written)?;
            world.read_submitted(shown, poses.words.ticket());
            self.coming.push_back(Sighting {
                bodies: bodies.clone(),
                time: shown.time,
                poses,
            });
        }
        // An edit during a pause may have no later frame in which to be read.
        let waits = is_new && asked.is_none_or(|(_, step)| shown.step <= step);
        while let Some(next) = self.coming.front() {
            if !waits && !next.poses.words.is_ready()? {
                break;
            }
            let states = next.poses.wait()?.bodies;
            self.latest = Some(Sighting {
                bodies: next.bodies.clone(),
                time: next.time,
                poses: states
                    .iter()
                    .map(|state| state.pose(world.origin()))
                    .collect(),
            });
            self.coming.pop_front();
        }
        Ok(())
    }

    /// For each of a scene's colliders, the body that it is at a time.
    pub fn bodies_in(&self, scene: &Scene, time: f64) -> Vec<Option<LiveBody>> {
        let Some(latest) = &self.latest else {
            return Vec::new();
        };
        let lead = (time - latest.time).clamp(0.0, MAX_EXTRAPOLATION);
        let live = |number: usize| {
            let body = &latest.bodies.list[number];
            let mut pose = latest.poses[number];
            if body.block.span.contains(time) {
                pose.position += lead * pose.velocity;
                pose.rotation =
                    DQuat::from_scaled_axis(lead * pose.angular_velocity) * pose.rotation;
            }
            let shape = body.shape.clone();
            LiveBody { pose, shape }
        };
        let numbers = latest.bodies.numbers_in(scene).into_iter();
        numbers.map(|number| number.map(live)).collect()
    }
}

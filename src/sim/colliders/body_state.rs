//! The rigid bodies' part of a slot, as `shaders/sim/colliders/body_state.wgsl` lays it out.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{DQuat, DVec3, Quat, Vec3, Vec4};

use crate::gpu::{Buffer, Download, Gpu, Op, Purpose, QueueId, Ticket, bindings, shader_struct};
use crate::scene::MAX_SYSTEMS;

pub const MAX_BODIES: usize = 32;
pub const MAX_CONTACTS: usize = 2048;
/// Of one `ImpulseSums`.
const SUM_WORDS: usize = 16;

shader_struct! {
    pub struct RigidBody {
        rotation: Vec4,
        centre: Vec3,
        inverse_mass: f32,
        velocity: Vec3,
        crowding: f32,
        angular_velocity: Vec3,
        radius: f32,
        offset: Vec3,
        _padding_1: u32,
        acceleration: Vec3,
        _padding_2: u32,
        angular_acceleration: Vec3,
        _padding_3: u32,
        inverse_inertia: [Vec4; 3],
    }
}

shader_struct! {
    pub struct CachedContact {
        impulse: Vec3,
        key: u32,
    }
}

/// Where a body is and how it moves, in the scene's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Of the point that the collider's `position` named.
    pub position: DVec3,
    pub velocity: DVec3,
    pub rotation: DQuat,
    pub angular_velocity: DVec3,
}

impl RigidBody {
    pub fn pose(&self, origin: DVec3) -> Pose {
        let rotation = Quat::from_vec4(self.rotation).as_dquat().normalize();
        let arm = rotation * -self.offset.as_dvec3();
        let angular_velocity = self.angular_velocity.as_dvec3();
        Pose {
            position: origin + self.centre.as_dvec3() + arm,
            velocity: self.velocity.as_dvec3() + angular_velocity.cross(arm),
            rotation,
            angular_velocity,
        }
    }
}

/// The shader's `Bodies`, up to its impulse sums.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Layout {
    states: [RigidBody; MAX_BODIES],
    contact_count: u32,
    padding: [u32; 3],
    contacts: [CachedContact; MAX_CONTACTS],
}

const STATE_WORDS: usize = size_of::<Layout>() / size_of::<u32>();
const SLOT_WORDS: usize = STATE_WORDS + MAX_SYSTEMS * MAX_BODIES * SUM_WORDS;

/// A slot's contents on the host.
#[derive(Clone, Default)]
pub struct BodyStates {
    pub bodies: Vec<RigidBody>,
    pub contacts: Vec<CachedContact>,
}

bindings! {
    #[derive(Clone)]
    pub struct BodySlot {
        rigid_bodies: Buffer<u32>,
    }
}

impl BodySlot {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            rigid_bodies: Buffer::new(gpu, "rigid bodies", Purpose::State, SLOT_WORDS)?,
        })
    }

    pub fn copy_to(&self, other: &Self, pass: &'static str) -> Op {
        Op::copy(pass, &self.rigid_bodies, &other.rigid_bodies)
    }

    pub fn write(&self, states: &BodyStates, pass: &'static str) -> Op {
        let mut words = vec![0; SLOT_WORDS];
        let mut layout = Layout::zeroed();
        layout.states[..states.bodies.len()].copy_from_slice(&states.bodies);
        layout.contact_count = states.contacts.len() as u32;
        layout.contacts[..states.contacts.len()].copy_from_slice(&states.contacts);
        words[..STATE_WORDS].copy_from_slice(bytemuck::cast_slice(&[layout]));
        Op::write(pass, &self.rigid_bodies, &words)
    }

    /// Starts to read the first `count` bodies and the contacts.
    pub fn download(
        &self,
        gpu: &Arc<Gpu>,
        queue: QueueId,
        count: usize,
        written: Ticket,
    ) -> Result<BodyDownload> {
        let words = gpu.download(queue, &self.rigid_bodies, 0..STATE_WORDS, written)?;
        Ok(BodyDownload { words, count })
    }
}

pub struct BodyDownload {
    pub words: Download<u32>,
    count: usize,
}

impl BodyDownload {
    pub fn wait(&self) -> Result<BodyStates> {
        let layout: Layout = bytemuck::pod_read_unaligned(bytemuck::cast_slice(self.words.wait()?));
        Ok(BodyStates {
            bodies: layout.states[..self.count].to_vec(),
            contacts: layout.contacts[..layout.contact_count as usize].to_vec(),
        })
    }
}

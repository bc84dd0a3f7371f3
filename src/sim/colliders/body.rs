//! A rigid body as its scene describes it, and how it carries on through an edit.

use anyhow::Result;
use glam::{DMat3, DQuat, DVec3, Vec4};

use super::body_state::RigidBody;
use super::mesh::Meshes;
use super::shape::{MassProperties, Shape};
use crate::error::refuse;
use crate::scene::params::{Collider, ForceKind, Gravity, Time};
use crate::scene::{Block, Scene};
use crate::shader_params::{quaternion, relative_to};

/// A body's mass and moments must lie within this factor of 1, to leave f32 room for products.
const MAX_MAGNITUDE: f64 = 1e28;

#[derive(Clone)]
pub struct Body {
    /// Its place among the scene's colliders.
    pub collider: usize,
    pub block: Block,
    pub shape: Shape,
    pub mass: MassProperties,
    is_flat: bool,
    /// The sum of the gravity forces that it feels as it starts.
    gravity: DVec3,
}

/// The columns of a WGSL `mat3x3f`.
pub fn padded(matrix: DMat3) -> [Vec4; 3] {
    [0, 1, 2].map(|column| matrix.col(column).as_vec3().extend(0.0))
}

impl Body {
    /// The scene's bodies, in the order of their numbers.
    pub fn all_in(scene: &Scene, meshes: &Meshes) -> Result<Vec<Self>> {
        let bodies = scene.bodies();
        bodies
            .map(|(index, _)| Self::new(scene, index, meshes))
            .collect()
    }

    fn new(scene: &Scene, collider: usize, meshes: &Meshes) -> Result<Self> {
        let block = &scene.colliders[collider];
        if let Some((key, problem)) = block.body_problem() {
            refuse!("`collider.{collider}.{key}` {problem}");
        }
        let shape = Shape::of(block, meshes).expect("a plane has no density");
        let is_flat = scene.is_flat();
        let unit = match is_flat {
            true => shape.slice(quaternion(block.get(Collider::ROTATION))),
            false => shape.solid(),
        };
        let density = block.get(Collider::DENSITY);
        let mass = MassProperties {
            mass: density * unit.mass,
            centre: unit.centre,
            inertia: unit.inertia * density,
            inverse_inertia: unit.inverse_inertia / density,
        };
        let mut magnitudes = vec![mass.mass, mass.mass.recip()];
        magnitudes.extend(mass.inertia.to_cols_array());
        magnitudes.extend(mass.inverse_inertia.to_cols_array());
        if !magnitudes.iter().all(|value| value.abs() < MAX_MAGNITUDE) {
            refuse!(
                "`collider.{collider}` would be a rigid body of {:e} kg, which is too small, thin \
                 or heavy to simulate; change its size or its `density`",
                mass.mass as f32
            );
        }
        let time = block.span.start.max(scene.time.get(Time::START));
        let pulls = scene.forces.iter().filter(|force| {
            ForceKind::of(force) == ForceKind::Gravity
                && scene.force_moves(force, block)
                && force.span.contains(time)
        });
        let pull = |force: &Block| force.get_at(Gravity::ACCELERATION, Some(time));
        Ok(Self {
            collider,
            block: block.clone(),
            shape,
            mass,
            is_flat,
            gravity: pulls.map(pull).sum(),
        })
    }

    fn free_axes(&self) -> DVec3 {
        DVec3::new(1.0, f64::from(!self.is_flat), 1.0)
    }

    pub fn first_state(&self, origin: DVec3) -> RigidBody {
        let position = self.block.get(Collider::POSITION) * self.free_axes();
        let rotation = quaternion(self.block.get(Collider::ROTATION));
        RigidBody {
            velocity: self.launch_velocity(),
            angular_velocity: self.launch_spin(),
            acceleration: (self.gravity * self.free_axes()).as_vec3(),
            ..self.at_rest(position, rotation, origin)
        }
    }

    fn launch_velocity(&self) -> glam::Vec3 {
        (self.block.get(Collider::VELOCITY) * self.free_axes()).as_vec3()
    }

    fn launch_spin(&self) -> glam::Vec3 {
        let axes = if self.is_flat { DVec3::Y } else { DVec3::ONE };
        (self.block.get(Collider::SPIN) * axes).as_vec3()
    }

    fn at_rest(&self, position: DVec3, rotation: DQuat, origin: DVec3) -> RigidBody {
        let axes = DMat3::from_quat(rotation);
        RigidBody {
            rotation: rotation.as_quat().into(),
            centre: relative_to(origin, position + rotation * self.mass.centre),
            inverse_mass: self.mass.mass.recip() as f32,
            radius: (self.shape.radius() + self.mass.centre.length()) as f32,
            offset: self.mass.centre.as_vec3(),
            inverse_inertia: padded(axes * self.mass.inverse_inertia * axes.transpose()),
            ..bytemuck::Zeroable::zeroed()
        }
    }

    /// Whether the state of `old` serves it as it is.
    pub fn moves_like(&self, old: &Self) -> bool {
        let keys = [
            Collider::POSITION,
            Collider::ROTATION,
            Collider::VELOCITY,
            Collider::SPIN,
        ];
        keys.iter()
            .all(|key| self.block.get(*key) == old.block.get(*key))
            && self.block.span.start == old.block.span.start
            && self.shape == old.shape
            && self.mass.mass == old.mass.mass
            && self.is_flat == old.is_flat
    }

    /// Its state at a time, when it was `old` in the state `state`. A new `position` starts it
    /// again. A new `rotation`, `velocity` or `spin` replaces that one thing.
    pub fn state_after(&self, old: &Self, state: RigidBody, time: f64, origin: DVec3) -> RigidBody {
        if self.moves_like(old) {
            return state;
        }
        let has_changed = |key| self.block.get::<DVec3>(key) != old.block.get(key);
        let is_still_to_come = time <= self.block.span.start;
        if has_changed(Collider::POSITION) || is_still_to_come || self.is_flat != old.is_flat {
            return self.first_state(origin);
        }
        let pose = state.pose(origin);
        let mut rotation = pose.rotation;
        if has_changed(Collider::ROTATION) {
            rotation = quaternion(self.block.get(Collider::ROTATION));
        }
        let mut next = self.at_rest(pose.position, rotation, origin);
        next.velocity = match has_changed(Collider::VELOCITY) {
            true => self.launch_velocity(),
            false => state.velocity,
        };
        next.angular_velocity = match has_changed(Collider::SPIN) {
            true => self.launch_spin(),
            false => state.angular_velocity,
        };
        next
    }
}

/// For each of a scene's colliders, the one that it was in an earlier version: an equal one, or
/// else the one in its place if the list is as long as it was.
pub fn predecessors(earlier: &[Block], colliders: &[Block]) -> Vec<Option<usize>> {
    let is_unchanged = |index: &usize| earlier.get(*index) == colliders.get(*index);
    let mut found: Vec<_> = (0..colliders.len())
        .map(|index| Some(index).filter(is_unchanged))
        .collect();
    for (index, collider) in colliders.iter().enumerate() {
        let is_match = |old: &usize| earlier[*old] == *collider && !found.contains(&Some(*old));
        found[index] = found[index].or((0..earlier.len()).find(is_match));
    }
    for index in 0..colliders.len() {
        let is_free = earlier.len() == colliders.len() && !found.contains(&Some(index));
        found[index] = found[index].or(is_free.then_some(index));
    }
    found
}

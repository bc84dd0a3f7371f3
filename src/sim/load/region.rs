//! The boxes that hold emitters, colliders and files' particles.

use glam::{DMat3, DVec3};

use crate::scene::params::{Collider, ColliderKind, Emitter, EmitterKind};
use crate::scene::{Block, SampleTime};
use crate::shader_params::quaternion;

/// How many scale lengths hold most of a Plummer sphere or a galaxy.
const STELLAR_REACH: f64 = 4.0;

/// An oriented bounding box.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub centre: DVec3,
    /// Its full width, height and depth, along its own axes.
    pub size: DVec3,
    pub axes: DMat3,
}

impl Region {
    pub fn between(low: DVec3, high: DVec3) -> Self {
        Self {
            centre: 0.5 * (low + high),
            size: high - low,
            axes: DMat3::IDENTITY,
        }
    }

    pub fn of_emitter(emitter: &Block, time: impl Into<SampleTime>) -> Self {
        let time = time.into();
        let value = |key| emitter.get_at(key, time);
        let diameter = 2.0 * value(Emitter::RADIUS);
        let thickness = value(Emitter::THICKNESS);
        let width = value(Emitter::WIDTH);
        let mut middle = DVec3::ZERO;
        let size = match EmitterKind::of(emitter) {
            EmitterKind::Point | EmitterKind::Whitewater => DVec3::ZERO,
            EmitterKind::Ball | EmitterKind::Shell => DVec3::splat(diameter),
            EmitterKind::Box | EmitterKind::Block => emitter.get_at(Emitter::SIZE, time),
            EmitterKind::Disc => DVec3::new(diameter, thickness, diameter),
            EmitterKind::Ring => DVec3::new(diameter, 0.0, diameter) + thickness,
            EmitterKind::Cone => {
                middle.y = 0.5 * value(Emitter::HEIGHT);
                DVec3::new(diameter, value(Emitter::HEIGHT), diameter)
            }
            EmitterKind::Plummer | EmitterKind::Galaxy => DVec3::splat(STELLAR_REACH * diameter),
            EmitterKind::File => DVec3::new(width, width, width + thickness),
            EmitterKind::Text => DVec3::new(width, width, thickness),
        };
        let axes = DMat3::from_quat(quaternion(emitter.get_at(Emitter::ROTATION, time)));
        Self {
            centre: emitter.get_at(Emitter::POSITION, time) + axes * middle,
            size,
            axes,
        }
    }

    /// A plane has no size, and its normal is the y axis.
    pub fn of_collider(collider: &Block, time: impl Into<SampleTime>) -> Self {
        let time = time.into();
        let value = |key| collider.get_at(key, time);
        let diameter = 2.0 * value(Collider::RADIUS);
        let height = value(Collider::HEIGHT);
        let size = match ColliderKind::of(collider) {
            ColliderKind::Plane => DVec3::ZERO,
            ColliderKind::Sphere => DVec3::splat(diameter),
            ColliderKind::Box => collider.get_at(Collider::SIZE, time),
            ColliderKind::Capsule => DVec3::new(diameter, height + diameter, diameter),
            ColliderKind::Torus => DVec3::new(diameter, 0.0, diameter) + value(Collider::THICKNESS),
            ColliderKind::Hourglass => DVec3::new(diameter, height, diameter),
            // Its other sides are known only once its file has been read.
            ColliderKind::Mesh => DVec3::splat(value(Collider::WIDTH)),
        };
        Self {
            centre: collider.get_at(Collider::POSITION, time),
            size,
            axes: DMat3::from_quat(quaternion(collider.get_at(Collider::ROTATION, time))),
        }
    }

    /// How much of a unit vector lies along each of its own axes.
    pub fn alignment(&self, direction: DVec3) -> DVec3 {
        (self.axes.transpose() * direction).abs()
    }

    pub fn length_along(&self, direction: DVec3) -> f64 {
        self.size.dot(self.alignment(direction))
    }

    /// The largest coordinate along a unit vector that any of its points has.
    pub fn farthest_along(&self, direction: DVec3) -> f64 {
        self.centre.dot(direction) + 0.5 * self.length_along(direction)
    }

    /// From its centre to a corner.
    pub fn radius(&self) -> f64 {
        0.5 * self.size.length()
    }

    /// The corners of the axis-aligned box round it.
    pub fn corners(&self) -> (DVec3, DVec3) {
        let half = 0.5 * DVec3::from(DVec3::AXES.map(|axis| self.length_along(axis)));
        (self.centre - half, self.centre + half)
    }
}

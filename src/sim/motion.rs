//! How an animated emitter or collider moves within one step.

use glam::{DQuat, DVec3, DVec4};

use super::clock::Substep;
use crate::scene::{Block, Key};
use crate::shader_params::quaternion;

/// A steady move and turn from the pose at a step's start to that at its end, so that one step's
/// motion joins the next without a gap.
pub struct Motion {
    /// In the middle of the step.
    pub position: DVec3,
    pub rotation: DQuat,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
}

impl Motion {
    /// A block that jumps in this step, as a square wave does, is not taken to travel the way.
    pub fn of(block: &Block, position: Key<DVec3>, rotation: Key<DVec3>, step: Substep) -> Self {
        let position_at = |time| block.get_at(position, Some(time));
        let rotation_at = |time| quaternion(block.get_at(rotation, Some(time)));
        let start = step.start;
        let end = step.start + step.dt;
        let mut motion = Self {
            position: position_at(step.middle()),
            rotation: rotation_at(step.middle()),
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
        };
        let moved = |from, to| position_at(from).distance(position_at(to));
        if block.animation(position).is_some() && !jumps(start, end, moved) {
            motion.position = position_at(start).midpoint(position_at(end));
            motion.velocity = (position_at(end) - position_at(start)) / step.dt;
        }
        let turned = |from, to| {
            let turn = shortest_turn(rotation_at(from), rotation_at(to));
            DVec4::from(turn).truncate().length()
        };
        if block.animation(rotation).is_some() && !jumps(start, end, turned) {
            let turn = shortest_turn(rotation_at(start), rotation_at(end));
            let sine = DVec4::from(turn).truncate();
            let whole = sine.normalize_or_zero() * 2.0 * sine.length().atan2(turn.w);
            motion.rotation = DQuat::from_scaled_axis(0.5 * whole) * rotation_at(start);
            motion.angular_velocity = whole / step.dt;
        }
        motion
    }
}

fn shortest_turn(from: DQuat, to: DQuat) -> DQuat {
    let turn = to * from.inverse();
    if turn.w < 0.0 { -turn } else { turn }
}

/// Whether most of the change between two times happens in one instant, by bisection.
fn jumps(mut start: f64, mut end: f64, change: impl Fn(f64, f64) -> f64) -> bool {
    const HALVINGS: u32 = 16;
    let whole = change(start, end);
    for _ in 0..HALVINGS {
        let middle = start.midpoint(end);
        let first = change(start, middle);
        let second = change(middle, end);
        if first.max(second) <= 0.75 * whole {
            return false;
        }
        if first > second {
            end = middle;
        } else {
            start = middle;
        }
    }
    true
}

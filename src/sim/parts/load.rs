//! What a pile or a pool must bear, from which a stiff solver picks its step.

use crate::scene::params::{Emitter, EmitterKind, ForceKind, Gravity};
use crate::scene::{Animation, Block, SystemView};

/// Assumed for a system with no gravity of its own.
const STANDARD_GRAVITY: f64 = 9.81;

pub struct Load {
    /// The strongest that it ever gets.
    pub gravity: f64,
    pub depth: f64,
    /// Of the fastest arrival.
    pub speed: f64,
}

fn strongest(gravity: &Block) -> f64 {
    let written = gravity.get(Gravity::ACCELERATION).length();
    match gravity.animation(Gravity::ACCELERATION) {
        Some(Animation::Oscillator { amplitude, .. }) => written + amplitude.length(),
        Some(Animation::Keyframes { keys, .. }) => keys
            .iter()
            .map(|key| key.value.length())
            .fold(0.0, f64::max),
        None => written,
    }
}

impl Load {
    pub fn on(system: SystemView, spacing: f64) -> Self {
        let gravities = system
            .forces()
            .filter(|force| ForceKind::of(force) == ForceKind::Gravity);
        let gravity: f64 = gravities.map(strongest).sum();
        let gravity = if gravity > 0.0 {
            gravity
        } else {
            STANDARD_GRAVITY
        };
        let unmuted = system.emitters.iter().filter(|emitter| !emitter.muted);
        let emitters: Vec<_> = unmuted.map(Emitter::of).collect();

        let volume = f64::from(system.count()) * spacing.powi(3);
        let extent = system.scene.extent();
        let pooled = match extent.map(|(min, max)| max - min) {
            Some(room) => (volume / (room.x * room.z)).min(room.max_element()),
            None => volume.cbrt(),
        };
        let mut depth = pooled.max(4.0 * spacing);
        for emitter in &emitters {
            if emitter.kind == EmitterKind::Block {
                depth = depth.max(emitter.size.y);
            }
        }

        let floor = extent.map_or(0.0, |(min, _)| min.y);
        let mut speed = (gravity * depth).sqrt();
        for emitter in &emitters {
            let launch = emitter.speed.abs() + emitter.velocity.length();
            let fall = (emitter.position.y - floor).max(0.0);
            speed = speed.max((launch * launch + 2.0 * gravity * fall).sqrt());
        }
        Self {
            gravity,
            depth,
            speed,
        }
    }
}

//! A step of `bench-free` on the CPU, for the GPU's to be compared with.

use std::hint::black_box;

use anyhow::Result;
use glam::{Vec3, Vec4};

use super::median_ms;
use crate::scene::Scene;
use crate::scene::params::{Attractor, Drag, Gravity, Time, Vortex};

/// As large as a particle on the GPU, so that a step moves as many bytes.
#[derive(Clone)]
struct CpuParticle {
    position: Vec4,
    velocity: Vec4,
}

/// The same four forces and the same scheme as the kernel, written plainly for one core.
pub fn cpu_step_ms(scene: &Scene) -> Result<f64> {
    let [gravity, attractor, vortex, drag] = &scene.forces[..] else {
        panic!("bench-free has four forces")
    };
    let dt = scene.time.get(Time::DT) as f32;
    let gravity = gravity.get(Gravity::ACCELERATION).as_vec3();
    let damping = (-drag.get(Drag::COEFFICIENT) as f32 * dt).exp();
    let attractor_position = attractor.get(Attractor::POSITION).as_vec3();
    let attractor_strength = attractor.get(Attractor::STRENGTH) as f32;
    let softening = attractor.get(Attractor::SOFTENING) as f32;
    let vortex_position = vortex.get(Vortex::POSITION).as_vec3();
    let vortex_strength = vortex.get(Vortex::STRENGTH) as f32;
    let axis = vortex.get(Vortex::AXIS).as_vec3();
    let core = vortex.get(Vortex::RADIUS) as f32;
    let acceleration_at = |position: Vec3| {
        let inward = attractor_position - position;
        let inverse = (inward.length_squared() + softening * softening)
            .sqrt()
            .recip();
        let attraction = inward * (attractor_strength * inverse * inverse * inverse);
        let radial = (position - vortex_position).reject_from_normalized(axis);
        let swirl = 2.0 * vortex_strength * core / (radial.length_squared() + core * core);
        gravity + attraction + axis.cross(radial) * swirl
    };

    let mut front = Vec::new();
    for index in 0..scene.count() {
        let angle = index as f32;
        front.push(CpuParticle {
            position: Vec4::new(angle.sin(), (angle * 0.7).cos(), (angle * 1.3).sin(), 0.0),
            velocity: Vec4::ZERO,
        });
    }
    let mut back = front.clone();
    median_ms(9, || {
        // Drift, kick, drift.
        for (old, new) in front.iter().zip(&mut back) {
            let middle = old.position.truncate() + 0.5 * dt * old.velocity.truncate();
            let half_kick = 0.5 * dt * acceleration_at(middle);
            let velocity = (old.velocity.truncate() + half_kick) * damping + half_kick;
            new.position = (middle + 0.5 * dt * velocity).extend(old.position.w);
            new.velocity = velocity.extend(old.velocity.w);
        }
        std::mem::swap(black_box(&mut front), &mut back);
        Ok(())
    })
}

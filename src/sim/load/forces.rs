//! What a system's forces and moving colliders ask of its step.
//! A force that is not listed here asks nothing, and is left to the warnings of a running system.

use glam::DVec3;

use super::orbits::{self, Clump};
use super::region::Region;
use super::source::Source;
use crate::scene::params::{
    Attractor, Collider, Emitter, EmitterMode, ForceKind, Gravity, Home, Magnetic, Morph, Spring,
    Turbulence, Vortex, Wind,
};
use crate::scene::{Animation, Block, SampleTime, SystemView, Type};

/// The most that one step may take of an oscillation or an orbit, in radians.
const MAX_PHASE: f64 = 0.1;
/// The same for the orbits of a few bodies, which are watched one by one.
const MAX_EXACT_PHASE: f64 = 0.02;
/// The same for a turn that is followed exactly, such as a collider's or that in a magnetic field.
const MAX_TURN: f64 = 0.5;
/// Neighbours hold particles back, so a wind brings them to this part of its own speed.
const WIND_UPTAKE: f64 = 0.7;
/// A moving collider throws particles ahead at up to this many times its own speed.
pub const THROW: f64 = 1.5;

/// The sum of the gravity forces that act at a simulated time, or as a [`SampleTime`] says.
pub fn gravity_at(system: SystemView, time: impl Into<SampleTime>) -> DVec3 {
    let time = time.into();
    let acts = |force: &&Block| match time {
        SampleTime::At(time) => force.span.contains(time),
        // A signal may have its level whenever the force acts.
        SampleTime::Steady | SampleTime::SignalLevel(_) => true,
    };
    let acting = system
        .forces()
        .filter(|force| force.is_gravity())
        .filter(acts);
    let pulls = acting.map(|force| force.get_at(Gravity::ACCELERATION, time));
    pulls.sum()
}

/// The sum of the gravity forces, at each moment that matters.
pub fn gravities(system: SystemView) -> Vec<DVec3> {
    let forces = system.forces().filter(|force| force.is_gravity());
    let free_axes = DVec3::new(1.0, f64::from(!system.is_flat()), 1.0);
    let mut times = Vec::new();
    for force in forces {
        if force.is_animated() {
            times.extend(force.sample_times());
        }
        times.push(SampleTime::At(force.span.start));
        times.extend(force.span.stop.map(SampleTime::At));
    }
    let mut sums = Vec::new();
    for time in times {
        let sum = gravity_at(system, time) * free_axes;
        if sum != DVec3::ZERO && !sums.contains(&sum) {
            sums.push(sum);
        }
    }
    sums
}

/// The fastest that the other forces and the colliders drive a body of particles of some radius.
pub fn driven_speed(system: SystemView, sources: &[Source], body_radius: f64) -> f64 {
    let farthest_from = |point: DVec3| {
        let reach = |source: &Source| source.region.centre.distance(point) + source.region.radius();
        sources.iter().map(reach).fold(0.0, f64::max)
    };
    let mut fastest: f64 = 0.0;
    for force in system.forces() {
        for time in force.sample_times() {
            let value = |key| force.get_at(key, time);
            let speed = match ForceKind::of(force) {
                ForceKind::Wind => WIND_UPTAKE * force.get_at(Wind::VELOCITY, time).length(),
                ForceKind::Attractor => {
                    let closest = body_radius.hypot(value(Attractor::SOFTENING));
                    (2.0 * value(Attractor::STRENGTH).abs() / closest).sqrt()
                }
                ForceKind::Spring => {
                    let stretch = farthest_from(force.get_at(Spring::POSITION, time));
                    value(Spring::STIFFNESS).sqrt() * stretch.max(value(Spring::LENGTH))
                }
                // A critically damped spring peaks at 1/e of an undamped one's speed.
                ForceKind::Morph => {
                    let centre = force.get_at(Morph::POSITION, time);
                    let way = farthest_from(centre) + 0.5 * value(Morph::WIDTH);
                    value(Morph::STIFFNESS).sqrt() * way / std::f64::consts::E + value(Morph::BURST)
                }
                ForceKind::Turbulence => {
                    (2.0 * value(Turbulence::STRENGTH) * value(Turbulence::SIZE)).sqrt()
                }
                // The speed after one turn round the core.
                ForceKind::Vortex => {
                    let path = std::f64::consts::TAU * value(Vortex::RADIUS);
                    (2.0 * value(Vortex::STRENGTH).abs() * path).sqrt()
                }
                _ => 0.0,
            };
            if speed.is_finite() {
                fastest = fastest.max(speed);
            }
        }
    }
    for collider in system.colliders() {
        let radius = Region::of_collider(collider, None).radius();
        // A plane has no rim, and particles need not come near that of a huge collider.
        let reach = farthest_from(collider.get(Collider::POSITION));
        let lever = match radius {
            0.0 => reach,
            _ => radius.min(3.0 * reach),
        };
        let turning = collider.max_rate(Collider::ROTATION).to_radians() * lever;
        let growing = collider.max_rate(Collider::RADIUS) + 0.5 * collider.max_rate(Collider::SIZE);
        fastest = fastest.max(THROW * (collider.max_rate(Collider::POSITION) + turning + growing));
    }
    fastest
}

/// The longest step that follows the oscillations, orbits and turns that are put on a system.
pub fn longest_step(system: SystemView, clumps: &[Clump]) -> f64 {
    let has_cloud = clumps.iter().any(|clump| clump.is_cloud);
    let orbit_phase = if has_cloud {
        MAX_PHASE
    } else {
        MAX_EXACT_PHASE
    };
    let mut longest = step_for_timing(system);
    for force in system.forces() {
        let step = match ForceKind::of(force) {
            ForceKind::Spring => MAX_PHASE / force.peak(Spring::STIFFNESS).sqrt(),
            ForceKind::Home => MAX_PHASE / force.peak(Home::STIFFNESS).sqrt(),
            ForceKind::Magnetic => MAX_TURN / force.peak(Magnetic::STRENGTH),
            ForceKind::Attractor => orbit_phase * time_round(force, clumps),
            _ => f64::INFINITY,
        };
        longest = longest.min(step);
    }
    for collider in system.colliders() {
        longest = longest.min(MAX_TURN / collider.max_rate(Collider::ROTATION).to_radians());
    }
    longest
}

/// The longest step that follows what a scene switches on briefly, or swings quickly.
fn step_for_timing(system: SystemView) -> f64 {
    /// A span begins and ends on whole steps, so this keeps its length to 2%.
    const STEPS_A_SPAN: f64 = 50.0;
    const STEPS_A_PERIOD: f64 = 10.0;
    let is_flow = |emitter: &&Block| emitter.get(Emitter::MODE) == EmitterMode::Rate;
    let flows = system.emitters.iter().filter(is_flow);
    let mut longest = f64::INFINITY;
    for block in system.forces().chain(system.colliders()).chain(flows) {
        if let Some(stop) = block.span.stop {
            longest = longest.min((stop - block.span.start) / STEPS_A_SPAN);
        }
        for entry in block
            .entries
            .iter()
            .filter(|entry| entry.param.ty != Type::Color)
        {
            if let Some(Animation::Oscillator { period, .. }) = entry.animation {
                longest = longest.min(period / STEPS_A_PERIOD);
            }
        }
    }
    longest
}

/// The shortest dynamical time of a clump in an attractor's field.
fn time_round(attractor: &Block, clumps: &[Clump]) -> f64 {
    let centre = attractor.get(Attractor::POSITION);
    let softening = attractor.get(Attractor::SOFTENING);
    let strength = attractor.peak(Attractor::STRENGTH);
    let time = |clump: &Clump| {
        let offset = clump.position - centre;
        let reach = softening.max(clump.radius);
        if clump.is_cloud {
            // Its particles may each have an orbit of their own.
            orbits::dynamical_time(offset.length().hypot(reach), strength)
        } else {
            orbits::orbit_time(offset, clump.velocity, strength, reach)
        }
    };
    clumps.iter().map(time).fold(f64::INFINITY, f64::min)
}

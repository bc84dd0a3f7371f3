//! The world's step, and the whole number of substeps that each system takes within it.

use super::carrier::Ride;
use super::load::Load;
use super::properties::StableStep;
use super::start::{Start, SystemStart};
use super::{emitters, solvers};
use crate::scene::params::{BoundsKind, ForceKind, Time};
use crate::scene::{Block, Scene, SystemView};

const MIN_STEP: f64 = 1e-12;
const MAX_STEP: f64 = 1e15;
/// Short enough for anything that a scene times in seconds, and for the pointer.
pub const MAX_AUTOMATIC_STEP: f64 = 1.0 / 60.0;
/// A scene that is nothing but orbits takes the step that they allow, if that is longer than this.
const MIN_CELESTIAL_STEP: f64 = 1.0;
/// Systems with unequal steps share one of about this length or more. A substep must divide it, and
/// the more of them there are, the less that rounding costs.
const MIN_SHARED_STEP: f64 = 1.0 / 120.0;
const MAX_AUTOMATIC_SUBSTEPS: f64 = 256.0;
pub const MAX_SUBSTEPS: u32 = 1024;
/// Stacks of rigid bodies stand firm with steps of this length.
pub const MAX_BODY_STEP: f64 = 1.0 / 960.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Timestep {
    pub dt: f64,
    /// For each system.
    pub substeps: Vec<u32>,
}

/// What each of a scene's systems must bear, when it starts from `start`.
pub fn loads(scene: &Scene, start: &Start) -> Vec<Load> {
    loads_from(scene, &start.of_systems(scene))
}

pub fn loads_from(scene: &Scene, starts: &[SystemStart]) -> Vec<Load> {
    let imported = starts.iter().map(|start| Some(start.points()?.summary()));
    let imported: Vec<_> = imported.collect();
    let load = |system| {
        let packing = solvers::properties(system, false).packing;
        Load::on(
            system,
            packing.map_or(0.0, |packing| packing.spacing),
            &imported,
        )
    };
    let mut loads: Vec<_> = scene.system_views().map(load).collect();
    for rider in scene.system_views() {
        if let Some(ride) = Ride::of(rider) {
            loads[rider.index].speed = loads[rider.index].speed.max(loads[ride.system].speed);
        }
    }
    loads
}

/// The solver's step, or a shorter one if the forces or the colliders need that.
pub fn stable_step(system: SystemView, load: &Load) -> StableStep {
    let own = (solvers::registered_for(system).stable_step)(system, load);
    own.map(|seconds| seconds.min(load.longest_step))
}

/// Whether nothing in a scene has a time scale but its orbits.
fn is_only_orbits(scene: &Scene) -> bool {
    let is_still = |block: &Block| !block.is_animated() && block.span.is_always();
    let is_central =
        |force: &Block| ForceKind::of(force) == ForceKind::Attractor && is_still(force);
    let is_orbiting = |system: SystemView| {
        system.forces().all(is_central)
            && system.colliders().next().is_none()
            && system.emitters.iter().all(emitters::is_lasting)
            && is_still(&system.model)
    };
    BoundsKind::of(&scene.bounds) != BoundsKind::Box && scene.system_views().all(is_orbiting)
}

fn substeps_in(dt: f64, step: StableStep) -> f64 {
    (dt / step.seconds() - 1e-9).ceil()
}

/// The rigid bodies' steps in one of the world's: a multiple of the most that a system which pushes
/// them takes. 1 when there are none.
pub fn body_substeps(scene: &Scene, dt: f64, substeps: impl Iterator<Item = u32>) -> u32 {
    if scene.bodies().next().is_none() {
        return 1;
    }
    let pushes = |(system, _): &(SystemView, u32)| {
        system.has_bodies() && solvers::properties(*system, false).body_coupling.is_some()
    };
    let pushing = scene.system_views().zip(substeps).filter(pushes);
    let most = pushing.map(|(_, substeps)| substeps).max().unwrap_or(1);
    let multiple = substeps_in(dt / f64::from(most), StableStep::Limit(MAX_BODY_STEP));
    most * (multiple as u32).clamp(1, MAX_SUBSTEPS / most)
}

/// The step, from half of `limit` up to it, in which rounding up to whole substeps adds the least
/// work to any system.
fn shared_step(limit: f64, stable: &[StableStep]) -> f64 {
    let worst_overhead = |dt: f64| {
        let overhead = |step: &StableStep| substeps_in(dt, *step) * step.seconds() / dt;
        stable.iter().map(overhead).fold(0.0, f64::max)
    };
    let mut best = limit;
    for step in stable.iter().copied().map(StableStep::seconds) {
        let most = (limit / step) as u32;
        for count in (most / 2 + 1..=most).rev() {
            let dt = f64::from(count) * step;
            if worst_overhead(dt) < worst_overhead(best) - 1e-6 {
                best = dt;
            }
        }
    }
    best
}

impl Timestep {
    pub fn of(scene: &Scene, start: &Start) -> Self {
        Self::for_loads(scene, &loads(scene, start))
    }

    pub(super) fn for_loads(scene: &Scene, loads: &[Load]) -> Self {
        let systems = scene.system_views().zip(loads);
        let stable: Vec<_> = systems
            .map(|(system, load)| stable_step(system, load))
            .collect();
        let is_slow = |step: &StableStep| step.seconds() > MIN_CELESTIAL_STEP;
        let longest = if stable.iter().all(is_slow) && is_only_orbits(scene) {
            MAX_STEP
        } else {
            MAX_AUTOMATIC_STEP
        };
        let clamp = |seconds: f64| seconds.min(longest).max(MIN_STEP);
        let stable: Vec<_> = stable.iter().map(|step| step.map(clamp)).collect();
        Self::new(scene.time.get(Time::DT), &stable)
    }

    /// Each system's own step.
    pub(super) fn of_systems(&self) -> Vec<f64> {
        let own = |substeps: &u32| self.dt / f64::from(*substeps);
        self.substeps.iter().map(own).collect()
    }

    /// `given` is the scene's own step, or 0 to leave it to the solvers.
    fn new(given: f64, stable: &[StableStep]) -> Self {
        let shortest = stable
            .iter()
            .copied()
            .map(StableStep::seconds)
            .fold(f64::MAX, f64::min);
        let longest = stable
            .iter()
            .copied()
            .map(StableStep::seconds)
            .fold(0.0, f64::max);
        let dt = if given > 0.0 {
            given.max(MIN_STEP)
        } else if shortest == longest {
            shortest
        } else {
            let limit = longest
                .max(MIN_SHARED_STEP)
                .min(MAX_AUTOMATIC_SUBSTEPS * shortest);
            shared_step(limit, stable)
        };
        let substeps = |step: &StableStep| {
            // A lone system takes the world's step, whatever that does to it.
            let takes_given = stable.len() == 1 || matches!(step, StableStep::Preferred(_));
            if given > 0.0 && takes_given {
                return 1;
            }
            (substeps_in(dt, *step) as u32).clamp(1, MAX_SUBSTEPS)
        };
        Self {
            dt,
            substeps: stable.iter().map(substeps).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::StableStep::{Limit, Preferred};
    use super::*;

    #[test]
    fn no_substep_is_too_long_and_few_are_wasted() {
        let stable = [
            Limit(1.0 / 1890.0),
            Limit(1.0 / 1990.0),
            Preferred(1.0 / 120.0),
        ];
        let expected = Timestep {
            dt: 1.0 / 120.0,
            substeps: vec![16, 17, 1],
        };
        assert_eq!(Timestep::new(0.0, &stable), expected);
        assert_eq!(Timestep::new(0.02, &stable).substeps, [38, 40, 1]);
    }

    #[test]
    fn steps_with_a_common_multiple_waste_nothing() {
        let timestep = Timestep::new(0.0, &[Limit(6e-4), Limit(2.5e-4)]);
        assert_eq!(timestep.substeps, [10, 24]);
        assert!((timestep.dt - 6e-3).abs() < 1e-12);
    }

    #[test]
    fn a_lone_system_takes_the_worlds_step() {
        assert_eq!(
            Timestep::new(0.0, &[Limit(1e-3)]),
            Timestep {
                dt: 1e-3,
                substeps: vec![1]
            }
        );
        assert_eq!(
            Timestep::new(0.02, &[Limit(1e-3)]),
            Timestep {
                dt: 0.02,
                substeps: vec![1]
            }
        );
    }
}

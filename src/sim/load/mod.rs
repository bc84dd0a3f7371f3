//! What a system must bear, from which its solver picks a step and its units.
//!
//! It is worked out from the scene and from the summary of a file's particles, never from the
//! running state, so the step is the same in every run.

mod bodies;
mod fall;
mod forces;
pub mod orbits;
mod region;
mod source;

use glam::DVec3;

pub use self::fall::Obstacles;
pub use self::forces::gravity_at;
use self::orbits::Clump;
pub use self::region::Region;
use super::emitters;
use super::properties::BodyCoupling;
use crate::formats::Summary;
use crate::scene::SystemView;
use crate::scene::params::Emitter;

/// Assumed for a system with no gravity of its own, which the pointer can still throw about.
const STANDARD_GRAVITY: DVec3 = DVec3::new(0.0, -9.81, 0.0);
/// In spacings.
const MIN_DEPTH: f64 = 4.0;
/// In grains and liquid a lighter particle counts as this part of the heaviest.
pub const MIN_MASS_RATIO: f64 = 1e-4;

#[derive(Clone, Debug, Default)]
pub struct Load {
    /// Gravity times the depth of the deepest pool or pile: the pressure at its foot, over density.
    pub pressure_head: f64,
    /// The strength of the strongest gravity, or of the Earth's where there is none.
    pub gravity: f64,
    /// What the weight of rigid bodies adds to the pressure in a pile, in pascals.
    pub body_pressure: f64,
    /// Of the fastest arrival.
    pub speed: f64,
    /// The speed of the motion that the scene is about. 0 when nothing is known to move.
    pub typical_speed: f64,
    /// Against the strongest gravity, if there is any.
    pub up: Option<DVec3>,
    /// The longest step that follows the forces and the colliders.
    pub longest_step: f64,
    pub masses: Masses,
    pub clumps: Vec<Clump>,
    /// The corners of a box that holds the particles as they start.
    pub low: DVec3,
    pub high: DVec3,
}

/// Of one particle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Masses {
    pub lightest: f64,
    pub heaviest: f64,
    /// Whether an emitter or a file gives them. Otherwise they are all 1.
    pub are_given: bool,
}

impl Masses {
    pub fn of(system: SystemView, imported: Option<&Summary>) -> Self {
        if let Some(summary) = imported {
            return Self {
                lightest: summary.lightest,
                heaviest: summary.heaviest,
                are_given: summary.lightest != 1.0 || summary.heaviest != 1.0,
            };
        }
        let shares = emitters::shares(&system).into_iter();
        let used = shares.filter(|share| share.slots > 0);
        let masses = used.map(|share| f64::from(share.particle_mass));
        Self {
            lightest: masses.clone().reduce(f64::min).unwrap_or(1.0),
            heaviest: masses.reduce(f64::max).unwrap_or(1.0),
            are_given: system
                .emitters
                .iter()
                .any(|emitter| !emitter.muted && emitter.get(Emitter::MASS) > 0.0),
        }
    }

    pub fn are_equal(self) -> bool {
        self.heaviest <= self.lightest
    }

    /// The mass against which grains and liquid measure the others.
    pub fn reference(self) -> f64 {
        self.lightest.max(MIN_MASS_RATIO * self.heaviest)
    }

    /// That mass, as rigid bodies feel it.
    pub fn in_kilograms(self, coupling: BodyCoupling) -> f64 {
        if self.are_given {
            self.reference()
        } else {
            coupling.particle_mass
        }
    }

    /// Of the heaviest to the reference.
    pub fn ratio(self) -> f64 {
        if self.are_equal() {
            1.0
        } else {
            self.heaviest / self.reference()
        }
    }
}

/// 1 for a quantity of an ordinary size, and otherwise a power of two near it. Measured in this
/// unit, its squares and cubes stay within f32.
fn unit_for(quantity: f64) -> f64 {
    const ORDINARY: std::ops::Range<f64> = 1e-4..1e6;
    if quantity > 0.0 && !ORDINARY.contains(&quantity) {
        quantity.log2().round().clamp(-120.0, 120.0).exp2()
    } else {
        1.0
    }
}

impl Load {
    /// `spacing` is that of particles at rest, or 0 if they have no size.
    /// `imported` has an entry for each of the scene's systems.
    pub fn on(system: SystemView, spacing: f64, imported: &[Option<&Summary>]) -> Self {
        let sources = source::sources_of(system, imported);
        let obstacles = Obstacles::of(system);
        let mut gravities = forces::gravities(system);
        let by_strength = |a: &&DVec3, b: &&DVec3| a.length().total_cmp(&b.length());
        let strongest = gravities.iter().max_by(by_strength);
        let up = strongest.map(|gravity| -gravity.normalize());
        if gravities.is_empty() && spacing > 0.0 {
            let in_plane = DVec3::Z * STANDARD_GRAVITY.length();
            gravities.push(if system.is_flat() {
                in_plane
            } else {
                STANDARD_GRAVITY
            });
        }

        let launch_speeds = sources.iter().map(|source| source.launch_speed);
        let launch_speed = launch_speeds.fold(0.0, f64::max);
        let body_radius = 0.62 * spacing * f64::from(system.count()).cbrt();
        let driven_speed = forces::driven_speed(system, &sources, body_radius);
        let mut pressure_head: f64 = 0.0;
        let body_speed = bodies::fastest(system, &obstacles, &gravities);
        let mut speed = launch_speed.max(driven_speed).max(body_speed);
        let strengths = gravities.iter().map(|gravity| gravity.length());
        let gravity = strengths
            .reduce(f64::max)
            .unwrap_or(STANDARD_GRAVITY.length());
        for gravity in gravities {
            let down = gravity.normalize();
            let strength = gravity.length();
            for source in &sources {
                let fall = obstacles.fall(&source.region, down);
                speed = speed.max((source.launch_speed.powi(2) + 2.0 * strength * fall).sqrt());
            }
            if spacing > 0.0 {
                let start_depth = |source| obstacles.start_depth(source, spacing, down);
                let pool_depth = obstacles.pool_depth(system.count(), spacing, down);
                let depth = sources.iter().map(start_depth).fold(pool_depth, f64::max);
                pressure_head = pressure_head.max(strength * depth.max(MIN_DEPTH * spacing));
            }
        }
        let speed = speed.max(pressure_head.sqrt());

        let corners = sources.iter().map(|source| source.region.corners());
        let (low, high) = corners
            .reduce(|(low, high), other| (low.min(other.0), high.max(other.1)))
            .unwrap_or_default();
        let clumps = orbits::clumps_of(system, imported[system.index]);
        Self {
            pressure_head,
            gravity,
            body_pressure: bodies::pressure(system, gravity),
            speed,
            typical_speed: match up {
                Some(_) => speed,
                None => launch_speed.max(driven_speed),
            },
            up,
            longest_step: forces::longest_step(system, &clumps),
            masses: Masses::of(system, imported[system.index]),
            clumps,
            low,
            high,
        }
    }

    /// The largest coordinate, relative to an origin, that a particle starts with.
    pub fn reach_from(&self, origin: DVec3) -> f64 {
        let farthest = (self.low - origin).abs().max((self.high - origin).abs());
        farthest.max_element()
    }

    /// The fixed-point unit of the particles' impulses on a rigid body, over its mass. The sums
    /// have 55 bits, so they hold 500,000 times the load's speed.
    pub fn impulse_unit(&self) -> f64 {
        self.speed.max(1e-12) * (-36f64).exp2()
    }

    pub fn length_unit(&self) -> f64 {
        unit_for((self.high - self.low).max_element())
    }

    pub fn mass_unit(&self) -> f64 {
        unit_for(self.masses.heaviest)
    }
}

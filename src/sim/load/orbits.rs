//! The shortest time in which gravity turns a path: the dynamical time of each cloud, and of each
//! pair of bodies.

use glam::DVec3;

use super::region::Region;
use crate::formats::Summary;
use crate::scene::params::{Emitter, EmitterKind};
use crate::scene::{SystemView, is_event_driven};
use crate::sim::emitters;

/// A passage at the pericentre is brief, so it takes this many times fewer steps than an orbit.
const PERICENTRE_ALLOWANCE: f64 = 5.0;
/// A head-on fall has its pericentre at 0. It is followed down to this part of its distance.
const MIN_PERICENTRE: f64 = 0.005;

/// One body, or a cloud of them.
#[derive(Clone, Copy, Debug)]
pub struct Clump {
    pub position: DVec3,
    pub velocity: DVec3,
    pub mass: f64,
    /// 0 for one body.
    pub radius: f64,
    pub is_cloud: bool,
}

pub fn clumps_of(system: SystemView, imported: Option<&Summary>) -> Vec<Clump> {
    match imported {
        Some(summary) => of_file(summary, system.count()),
        None => of_emitters(system),
    }
}

fn of_emitters(system: SystemView) -> Vec<Clump> {
    let mut clumps = Vec::new();
    for (emitter, share) in system.emitters.iter().zip(emitters::shares(&system)) {
        if share.slots == 0 || is_event_driven(emitter) {
            continue;
        }
        let radius = match EmitterKind::of(emitter) {
            EmitterKind::Plummer | EmitterKind::Galaxy => emitter.get(Emitter::RADIUS),
            _ => 0.5 * Region::of_emitter(emitter, None).size.max_element(),
        };
        clumps.push(Clump {
            position: emitter.get(Emitter::POSITION),
            velocity: emitter.get(Emitter::VELOCITY),
            mass: f64::from(share.particle_mass) * f64::from(share.slots),
            radius,
            is_cloud: share.slots > 1,
        });
    }
    clumps
}

/// The sampled bodies, and all the others as one cloud.
fn of_file(summary: &Summary, count: u32) -> Vec<Clump> {
    let sample = &summary.sample;
    let mut clumps = Vec::new();
    for point in sample {
        clumps.push(Clump {
            position: point.position,
            velocity: point.velocity,
            mass: point.mass,
            radius: 0.0,
            is_cloud: false,
        });
    }
    if count as usize > sample.len() && !sample.is_empty() {
        // Medians, which a few far bodies cannot move.
        let middle_of = |axis: usize| median(sample.iter().map(|point| point.position[axis]));
        let centre = DVec3::from([0, 1, 2].map(middle_of));
        let sampled_mass: f64 = sample.iter().map(|point| point.mass).sum();
        clumps.push(Clump {
            position: centre,
            velocity: DVec3::ZERO,
            mass: (summary.total_mass - sampled_mass).max(0.0),
            radius: median(sample.iter().map(|point| point.position.distance(centre))),
            is_cloud: true,
        });
    }
    clumps
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The time in which a circular orbit turns by a radian. `attraction` is G times the mass.
pub fn dynamical_time(distance: f64, attraction: f64) -> f64 {
    if distance > 0.0 && attraction > 0.0 {
        (distance.powi(3) / attraction).sqrt()
    } else {
        f64::INFINITY
    }
}

/// The same for a body that is pulled by one other, allowing for where its orbit comes closest.
pub fn orbit_time(offset: DVec3, velocity: DVec3, attraction: f64, softening: f64) -> f64 {
    let distance = offset.length();
    let now = dynamical_time(distance.hypot(softening), attraction);
    let energy = 0.5 * velocity.length_squared() - attraction / distance;
    let is_leaving_for_good = energy >= 0.0 && offset.dot(velocity) > 0.0;
    if !now.is_finite() || distance == 0.0 || is_leaving_for_good {
        return now;
    }
    let semi_latus_rectum = offset.cross(velocity).length_squared() / attraction;
    let eccentricity = (1.0 + 2.0 * energy * semi_latus_rectum / attraction)
        .max(0.0)
        .sqrt();
    let pericentre = (semi_latus_rectum / (1.0 + eccentricity)).max(MIN_PERICENTRE * distance);
    now.min(PERICENTRE_ALLOWANCE * dynamical_time(pericentre.hypot(softening), attraction))
}

/// The shortest dynamical time among clumps that attract each other.
pub fn shortest_time(clumps: &[Clump], g: f64, softening: f64) -> f64 {
    let mut shortest = f64::INFINITY;
    for (index, own) in clumps.iter().enumerate() {
        if own.is_cloud {
            shortest = shortest.min(dynamical_time(own.radius.max(softening), g * own.mass));
        }
        let reach = |other: &Clump| softening.max(own.radius).max(other.radius);
        let mut total_pull = 0.0;
        let mut strongest: Option<(f64, &Clump)> = None;
        for (_, other) in clumps.iter().enumerate().filter(|(at, _)| *at != index) {
            let distance = own.position.distance(other.position).hypot(reach(other));
            if distance == 0.0 {
                continue;
            }
            shortest = shortest.min(dynamical_time(distance, g * (own.mass + other.mass)));
            let pull = other.mass / distance.powi(2);
            total_pull += pull;
            if strongest.is_none_or(|(most, _)| pull > most) {
                strongest = Some((pull, other));
            }
        }
        // A two-body orbit foretells the path only where one partner outweighs all the rest.
        if let Some((pull, partner)) = strongest
            && pull > 0.75 * total_pull
        {
            shortest = shortest.min(orbit_time(
                own.position - partner.position,
                own.velocity - partner.velocity,
                g * (own.mass + partner.mass),
                reach(partner),
            ));
        }
    }
    shortest
}

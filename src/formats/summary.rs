//! The few figures about a file's points from which the simulation picks its step and its units.
//! A snapshot keeps them, so that a resumed run picks the same.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::particle::{Uint4, vector_of};

/// A sample has this many of the heaviest points, and as many again from all over the file.
const SAMPLE_HALF: usize = 128;

/// Positions are in the file's coordinates.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub low: DVec3,
    pub high: DVec3,
    pub max_speed: f64,
    pub lightest: f64,
    pub heaviest: f64,
    pub total_mass: f64,
    pub sample: Vec<SampledPoint>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SampledPoint {
    pub position: DVec3,
    pub velocity: DVec3,
    pub mass: f64,
}

impl Summary {
    /// `masses` is empty when every mass is 1.
    pub fn of(origin: DVec3, positions: &[Uint4], velocities: &[Uint4], masses: &[f32]) -> Self {
        let point = |index: usize| SampledPoint {
            position: origin + vector_of(&positions[index]).as_dvec3(),
            velocity: vector_of(&velocities[index]).as_dvec3(),
            mass: masses.get(index).map_or(1.0, |mass| (*mass).into()),
        };
        let mut summary = Self {
            low: DVec3::MAX,
            high: DVec3::MIN,
            lightest: f64::MAX,
            ..Default::default()
        };
        for point in (0..positions.len()).map(point) {
            summary.low = summary.low.min(point.position);
            summary.high = summary.high.max(point.position);
            summary.max_speed = summary.max_speed.max(point.velocity.length());
            summary.lightest = summary.lightest.min(point.mass);
            summary.heaviest = summary.heaviest.max(point.mass);
            summary.total_mass += point.mass;
        }
        let sampled = sampled_indices(positions.len(), masses);
        summary.sample = sampled.into_iter().map(point).collect();
        summary
    }
}

fn sampled_indices(count: usize, masses: &[f32]) -> Vec<usize> {
    if count <= 2 * SAMPLE_HALF {
        return (0..count).collect();
    }
    let mut indices: Vec<_> = (0..masses.len()).collect();
    if !indices.is_empty() {
        let heavier_first = |a: &usize, b: &usize| masses[*b].total_cmp(&masses[*a]).then(a.cmp(b));
        indices.select_nth_unstable_by(SAMPLE_HALF, heavier_first);
        indices.truncate(SAMPLE_HALF);
    }
    indices.extend((0..SAMPLE_HALF).map(|part| part * count / SAMPLE_HALF));
    indices.sort_unstable();
    indices.dedup();
    indices
}

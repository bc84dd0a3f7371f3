//! What a rigid body needs to know of a baked mesh.

use glam::{DMat3, DVec3, IVec3, Vec3};

use super::field::Distances;

const SURFACE_POINTS: usize = 256;
/// The surface points are picked from about this many.
const CANDIDATES: usize = 3000;

/// The solid as its distance field has it, thickened walls included, at a width of 1.
pub struct Solid {
    pub volume: f64,
    pub centre_of_mass: DVec3,
    /// For a density of 1, about the centre of mass.
    pub inertia: DMat3,
    /// The extreme corners come first, and then points that are each as far as can be from those
    /// before them.
    pub surface_points: Vec<DVec3>,
}

fn outer_square(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

impl Solid {
    pub(super) fn of(distances: &Distances, resolution: u32) -> Self {
        let lattice = distances.lattice;
        let voxel = 1.0 / f64::from(resolution);
        let to_mesh = |point: Vec3| (point - lattice.centre()).as_dvec3() * voxel;
        let mut count = 0.0;
        let mut first_moment = DVec3::ZERO;
        let mut second_moment = DMat3::ZERO;
        let mut feet = Vec::new();
        for (index, &distance) in distances.values.iter().enumerate() {
            if distance > 1.5 {
                continue;
            }
            let node = lattice.node(index);
            let filled = f64::from((0.5 - distance).clamp(0.0, 1.0));
            let position = to_mesh(node.as_vec3());
            count += filled;
            first_moment += filled * position;
            second_moment += outer_square(position) * filled;
            if distance >= 0.5 {
                let gradient = distances.gradient(node);
                // A short gradient lies between two surfaces, and points at neither.
                if gradient.length_squared() > 0.8 {
                    feet.push(to_mesh(node.as_vec3() - distance * gradient.normalize()));
                }
            }
        }
        let centre_of_mass = first_moment / count.max(f64::MIN_POSITIVE);
        let covariance = (second_moment - outer_square(centre_of_mass) * count) * voxel.powi(3);
        let trace = covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;
        Self {
            volume: count * voxel.powi(3),
            centre_of_mass,
            inertia: DMat3::IDENTITY * trace - covariance,
            surface_points: spread_points(&feet, voxel),
        }
    }
}

/// Farthest point sampling, from the extremes along a cube's 26 directions.
fn spread_points(points: &[DVec3], voxel: f64) -> Vec<DVec3> {
    let mut directions: Vec<IVec3> = (0..27)
        .map(|number| IVec3::new(number % 3, number / 3 % 3, number / 9) - 1)
        .filter(|direction| *direction != IVec3::ZERO)
        .collect();
    directions.sort_by_key(|direction| -direction.length_squared());
    let mut picked: Vec<DVec3> = Vec::new();
    for direction in directions {
        let direction = direction.as_dvec3();
        let reaches = points.iter().map(|point| (point.dot(direction), *point));
        if let Some((_, extreme)) = reaches.max_by(|a, b| a.0.total_cmp(&b.0))
            && picked
                .iter()
                .all(|other| other.distance(extreme) > 2.0 * voxel)
        {
            picked.push(extreme);
        }
    }

    let candidates = points.iter().step_by(points.len() / CANDIDATES + 1);
    let mut candidates: Vec<(f64, DVec3)> = candidates.map(|point| (f64::MAX, *point)).collect();
    let mut measured = 0;
    while picked.len() < SURFACE_POINTS {
        for (gap, candidate) in &mut candidates {
            for point in &picked[measured..] {
                *gap = gap.min(point.distance_squared(*candidate));
            }
        }
        measured = picked.len();
        match candidates.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(&(gap, farthest)) if gap > 0.0 => picked.push(farthest),
            _ => break,
        }
    }
    picked
}

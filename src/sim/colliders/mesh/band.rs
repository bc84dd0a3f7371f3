//! The exact nearest point of the mesh, for each node in a narrow band round it.

use std::ops::RangeInclusive;

use glam::{UVec3, Vec3};

use super::lattice::{Lattice, for_each_slab};
use super::repair::RepairedMesh;

/// In voxels. It covers every node that a thickened wall's normals are taken from.
pub const BAND: f32 = 2.6;

#[derive(Clone, Copy)]
pub struct Nearest {
    pub triangle: u32,
    pub point: Vec3,
    /// [`BAND`] for a node that has no triangle so near.
    pub distance: f32,
}

/// The points whose product with `normal` is at most `limit`.
#[derive(Clone, Copy)]
struct HalfSpace {
    normal: Vec3,
    limit: f32,
}

impl HalfSpace {
    fn through(point: Vec3, normal: Vec3) -> Self {
        let limit = normal.dot(point);
        Self { normal, limit }
    }

    fn distance(&self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.limit
    }
}

/// A triangle as the half spaces that bound it.
struct Face {
    triangle: u32,
    corners: [Vec3; 3],
    /// One for each edge, and then its own plane from both sides.
    bounds: [HalfSpace; 5],
    has_area: bool,
}

impl Face {
    fn new(triangle: u32, corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners;
        let across = (b - a).as_dvec3().cross((c - a).as_dvec3());
        let normal = across.normalize_or_zero().as_vec3();
        let side = |from: Vec3, to: Vec3| {
            HalfSpace::through(from, (to - from).cross(normal).normalize_or_zero())
        };
        let [front, back] = [normal, -normal].map(|normal| HalfSpace::through(a, normal));
        Self {
            triangle,
            corners,
            bounds: [side(a, b), side(b, c), side(c, a), front, back],
            has_area: normal != Vec3::ZERO,
        }
    }

    /// The part of a row of nodes that is within the band of every bound.
    fn clip_row(&self, y: u32, z: u32, mut low: f32, mut high: f32) -> RangeInclusive<u32> {
        for bound in &self.bounds {
            let room = BAND - bound.distance(Vec3::new(0.0, y as f32, z as f32));
            if bound.normal.x > 0.0 {
                high = high.min(room / bound.normal.x);
            } else if bound.normal.x < 0.0 {
                low = low.max(room / bound.normal.x);
            } else if room < 0.0 {
                high = 0.0;
            }
        }
        low.ceil() as u32..=high as u32
    }

    fn bring_nearer(&self, node: Vec3, nearest: &mut Nearest) {
        let plane = &self.bounds[3];
        let height = plane.distance(node);
        if height.abs() >= nearest.distance {
            return;
        }
        let mut is_over_face = true;
        for (side, bound) in self.bounds[..3].iter().enumerate() {
            if self.has_area && bound.distance(node) <= 0.0 {
                continue;
            }
            is_over_face = false;
            let from = self.corners[side];
            let edge = self.corners[(side + 1) % 3] - from;
            let part = (node - from).dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE);
            let point = from + part.clamp(0.0, 1.0) * edge;
            let distance = point.distance(node);
            if distance < nearest.distance {
                *nearest = Nearest {
                    triangle: self.triangle,
                    point,
                    distance,
                };
            }
        }
        if is_over_face {
            nearest.triangle = self.triangle;
            nearest.point = node - height * plane.normal;
            nearest.distance = height.abs();
        }
    }
}

pub fn nearest_points(mesh: &RepairedMesh, lattice: Lattice) -> Vec<Nearest> {
    let none = Nearest {
        triangle: 0,
        point: Vec3::ZERO,
        distance: BAND,
    };
    let mut nodes = vec![none; lattice.node_count()];
    for_each_slab(lattice, &mut nodes, |first_z, slab| {
        let last_z = first_z + (slab.len() / lattice.strides()[2]) as u32 - 1;
        for (number, triangle) in (0..).zip(&mesh.triangles) {
            let [a, b, c] = mesh.corners(triangle);
            let low = a.min(b).min(c) - BAND;
            let high = a.max(b).max(c) + BAND;
            let layers = (low.z.ceil() as u32).max(first_z)..=(high.z as u32).min(last_z);
            if layers.is_empty() {
                continue;
            }
            let face = Face::new(number, [a, b, c]);
            // In a fine mesh, the triangle's bounding sphere rules out most nodes.
            let centre = (a + b + c) / 3.0;
            let radius = Vec3::from([a, b, c].map(|corner| corner.distance(centre))).max_element();
            for z in layers {
                for y in low.y.ceil() as u32..=high.y as u32 {
                    let row = lattice.index(UVec3::new(0, y, z - first_z));
                    for x in face.clip_row(y, z, low.x, high.x) {
                        let node = Vec3::new(x as f32, y as f32, z as f32);
                        let nearest = &mut slab[row + x as usize];
                        let reach = nearest.distance + radius;
                        if node.distance_squared(centre) < reach * reach {
                            face.bring_nearer(node, nearest);
                        }
                    }
                }
            }
        }
    });
    nodes
}

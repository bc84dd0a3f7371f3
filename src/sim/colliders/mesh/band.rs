//! The exact nearest point of the mesh, for each node in a narrow band round it.

use std::ops::Range;

use glam::Vec3;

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
    fn clip_row(&self, y: u32, z: u32, mut low: f32, mut high: f32) -> Range<u32> {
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
        low.ceil() as u32..high as u32 + 1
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

/// Offers a triangle to the nodes of a slab that starts at the layer `first_z`.
fn add_face(face: &Face, lattice: Lattice, first_z: u32, slab: &mut [Nearest]) {
    /// In voxels. A smaller triangle's rows are too short to be worth clipping.
    const MIN_CLIPPED_RADIUS: f32 = 2.0;
    let [a, b, c] = face.corners;
    let [_, row_length, layer_length] = lattice.strides();
    let slab_layers = (slab.len() / layer_length) as u32;
    let low = (a.min(b).min(c) - BAND).as_uvec3() + 1;
    let high = (a.max(b).max(c) + BAND).as_uvec3();
    // In a fine mesh, the triangle's bounding sphere rules out most nodes.
    let centre = (a + b + c) / 3.0;
    let radius = Vec3::from([a, b, c].map(|corner| corner.distance(centre))).max_element();
    for z in low.z.max(first_z)..(high.z + 1).min(first_z + slab_layers) {
        for y in low.y..high.y + 1 {
            let across = (y as f32 - centre.y).powi(2) + (z as f32 - centre.z).powi(2);
            if across >= (BAND + radius).powi(2) {
                continue;
            }
            let mut columns = low.x..high.x + 1;
            if radius > MIN_CLIPPED_RADIUS {
                columns = face.clip_row(y, z, low.x as f32, high.x as f32);
            }
            let row = &mut slab[(z - first_z) as usize * layer_length + y as usize * row_length..];
            for x in columns {
                let nearest = &mut row[x as usize];
                let along = x as f32 - centre.x;
                let reach = nearest.distance + radius;
                if along * along + across < reach * reach {
                    face.bring_nearer(Vec3::new(x as f32, y as f32, z as f32), nearest);
                }
            }
        }
    }
}

pub fn nearest_points(mesh: &RepairedMesh, lattice: Lattice) -> Vec<Nearest> {
    /// One triangle in so many goes first. Most others then fail the cheap test against those.
    const SAMPLE_STRIDE: usize = 17;
    let none = Nearest {
        triangle: 0,
        point: Vec3::ZERO,
        distance: BAND,
    };
    let mut nodes = vec![none; lattice.node_count()];
    let layers_of = |triangle| {
        let heights = Vec3::from(mesh.corners(triangle).map(|corner| corner.z));
        [
            heights.min_element() - BAND,
            heights.max_element() + BAND + 1.0,
        ]
        .map(|z| z as u16)
    };
    let layers: Vec<[u16; 2]> = mesh.triangles.iter().map(layers_of).collect();
    for_each_slab(lattice, &mut nodes, |first_z, slab| {
        let end_z = first_z + (slab.len() / lattice.strides()[2]) as u32;
        let numbers = 0..layers.len();
        let others = numbers.clone().filter(|number| number % SAMPLE_STRIDE != 0);
        for number in numbers.step_by(SAMPLE_STRIDE).chain(others) {
            let [low, high] = layers[number].map(u32::from);
            if low < end_z && high > first_z {
                let face = Face::new(number as u32, mesh.corners(&mesh.triangles[number]));
                add_face(&face, lattice, first_z, slab);
            }
        }
    });
    nodes
}

//! From triangles to a signed distance field.

use glam::{DVec3, Vec3};

use super::band::{BAND, Nearest, nearest_points};
use super::crossings::{Crossings, MIN_HALF_THICKNESS};
use super::field::{DistanceField, Distances};
use super::lattice::{Lattice, PADDING, STEPS_PER_VOXEL};
use super::repair::RepairedMesh;
use super::shading::shading_normals;
use super::sweep::{UNKNOWN, sweep};
use crate::formats::TriangleMesh;
use crate::task::or_resume_panic;

const MAX_TRIANGLES: usize = 10_000_000;
/// These two bound the bake's memory and time. They are totals over the triangles, in square
/// voxels, of their own area and of their bounding boxes'. A solid cube has 100,000 of area.
const MAX_AREA: f32 = 1e7;
const MAX_BOUNDING_AREA: f32 = 2e9;

/// A mesh that has been checked, and placed in its lattice.
pub struct PlacedMesh {
    mesh: RepairedMesh,
    lattice: Lattice,
    resolution: u32,
}

impl PlacedMesh {
    /// `resolution` is the voxels along its longest side. The error does not name the file.
    pub fn new(mesh: &TriangleMesh, resolution: u32, closes_mouths: bool) -> Result<Self, String> {
        let count = mesh.triangles.len();
        if count == 0 {
            return Err("it has no faces, which a collider needs; open it as particles".into());
        }
        if count > MAX_TRIANGLES {
            return Err(format!(
                "it has {count} triangles, and a collider takes at most {MAX_TRIANGLES}; decimate it"
            ));
        }
        let mut low = DVec3::MAX;
        let mut high = DVec3::MIN;
        for vertex in mesh.triangles.as_flattened() {
            low = low.min(mesh.vertices[*vertex as usize]);
            high = high.max(mesh.vertices[*vertex as usize]);
        }
        let longest_side = (high - low).max_element().max(f64::MIN_POSITIVE);
        let scale = |length: DVec3| length / longest_side * f64::from(resolution);
        let lattice = Lattice {
            size: scale(high - low).ceil().as_uvec3() + 2 * PADDING + 1,
        };
        let snap = |vertex: &DVec3| {
            // A vertex that no face uses may lie anywhere.
            let offset = vertex.clamp(low, high) - low.midpoint(high);
            let voxels = scale(offset) + lattice.centre().as_dvec3();
            (voxels * STEPS_PER_VOXEL as f64).round().as_i64vec3()
        };
        let vertices = mesh.vertices.iter().map(snap);
        let mesh = RepairedMesh::new(vertices, &mesh.triangles, closes_mouths);
        check_areas(&mesh)?;
        Ok(Self {
            mesh,
            lattice,
            resolution,
        })
    }

    /// What the user should know of how the mesh was understood.
    pub fn note(&self) -> Option<String> {
        let holes = match self.mesh.closed_holes {
            0 => None,
            1 => Some("a hole in it was closed".into()),
            count => Some(format!("{count} holes in it were closed")),
        };
        let sheets = (self.mesh.has_sheets).then(|| "its open surfaces act as thin walls".into());
        let parts: Vec<String> = holes.into_iter().chain(sheets).collect();
        (!parts.is_empty()).then(|| parts.join(", and "))
    }

    pub fn bake(&self) -> DistanceField {
        let lattice = self.lattice;
        let (nearest, signs) = std::thread::scope(|scope| {
            let signs = scope.spawn(|| Signs::new(&self.mesh, lattice));
            let nearest = nearest_points(&self.mesh, lattice);
            (nearest, or_resume_panic(signs.join()))
        });
        let mut distances = vec![UNKNOWN; lattice.node_count()];
        let mut is_negative = signs.is_inside.clone();
        let mut band = Vec::new();
        for (index, own) in nearest.iter().enumerate() {
            if own.distance < BAND
                && let Some(distance) = signs.signed_distance(index, &nearest)
            {
                distances[index] = distance.abs();
                is_negative[index] = distance < 0.0;
                band.push((index, *own));
            }
        }
        let mut distances = sweep(lattice, &distances);
        for (distance, is_negative) in distances.iter_mut().zip(is_negative) {
            if is_negative {
                *distance = -*distance;
            }
        }
        let distances = Distances {
            lattice,
            values: distances.into(),
        };
        let shading = shading_normals(&self.mesh, &band, &distances);
        DistanceField::new(distances, shading.into(), self.resolution)
    }
}

fn check_areas(mesh: &RepairedMesh) -> Result<(), String> {
    let mut area = 0.0;
    let mut bounding_area = 0.0;
    for triangle in &mesh.triangles {
        let [a, b, c] = mesh.corners(triangle);
        let Vec3 { x, y, z } = a.max(b).max(c) - a.min(b).min(c);
        area += 0.5 * f64::from((b - a).cross(c - a).length());
        bounding_area += f64::from(x * y + y * z + z * x);
    }
    if area < 1e-3 {
        Err("its faces have no area".into())
    } else if area > MAX_AREA.into() || bounding_area > MAX_BOUNDING_AREA.into() {
        Err("too many of its faces lie across each other to bake it; it is damaged, or needs remeshing".into())
    } else {
        Ok(())
    }
}

struct Signs {
    lattice: Lattice,
    is_inside: Vec<bool>,
    thickening: Vec<f32>,
}

impl Signs {
    fn new(mesh: &RepairedMesh, lattice: Lattice) -> Self {
        let crossings = Crossings::new(mesh, lattice);
        let mut is_inside = crossings.wound_nodes();
        if mesh.has_sheets {
            for (is_inside, is_sealed) in is_inside.iter_mut().zip(crossings.sealed_nodes()) {
                *is_inside |= is_sealed;
            }
        }
        Self {
            lattice,
            thickening: crossings.thickening(&is_inside),
            is_inside,
        }
    }

    /// `None` if the nearest face is buried in a solid, as where two parts overlap.
    fn signed_distance(&self, index: usize, all_nearest: &[Nearest]) -> Option<f32> {
        let nearest = &all_nearest[index];
        let mut thickening = 0.0;
        let mut inside_corners = 0;
        for (corner, weight) in self.lattice.cell(nearest.point) {
            thickening += weight * self.thickening[corner];
            inside_corners += u32::from(self.is_inside[corner]);
        }
        if self.is_inside[index] {
            let is_buried = inside_corners == 8 && !self.borders_outside(index);
            let depth = nearest.distance + self.cover(nearest.point, all_nearest);
            return (!is_buried).then_some(-depth - thickening);
        }
        // A wire, or the rim of a sheet, can lie between the lines.
        let is_missed = thickening < 0.5 * MIN_HALF_THICKNESS && inside_corners == 0;
        if is_missed && !self.has_solid_near(nearest.point) {
            thickening = MIN_HALF_THICKNESS;
        }
        Some(nearest.distance - thickening)
    }

    /// How far a point of a face lies under the surface that the outside nodes beside it see.
    /// It is 0 except where one part sinks into another.
    fn cover(&self, point: Vec3, all_nearest: &[Nearest]) -> f32 {
        /// A nearer node gives no direction.
        const MIN_DISTANCE: f32 = 0.02;
        let corners = self.lattice.cell(point).into_iter();
        let outside = corners.filter(|(corner, _)| !self.is_inside[*corner]);
        let depths = outside.map(|(corner, _)| {
            let seen = &all_nearest[corner];
            if seen.distance < MIN_DISTANCE {
                return 0.0;
            }
            let outward = self.lattice.node(corner).as_vec3() - seen.point;
            (seen.point - point).dot(outward).max(0.0) / seen.distance
        });
        depths.reduce(f32::min).unwrap_or(0.0)
    }

    fn borders_outside(&self, index: usize) -> bool {
        let is_open =
            |stride: usize| !self.is_inside[index - stride] || !self.is_inside[index + stride];
        self.lattice.strides().into_iter().any(is_open)
    }

    /// Within two voxels, which is as far as a cube's corner can be from the nodes in it.
    fn has_solid_near(&self, point: Vec3) -> bool {
        let low = point.as_uvec3();
        let mut around = self.lattice.indices_between(low - 2, low + 3);
        around.any(|index| self.is_inside[index])
    }
}

//! Smooth shading: the mesh's vertex normals, carried over to the nodes beside its surface. They
//! are only drawn. Particles meet the facets, whose normals agree with the distances.

use glam::Vec3;

use super::band::Nearest;
use super::buckets::Buckets;
use super::field::Distances;
use super::repair::RepairedMesh;
use crate::formats::ShadingNormal;

/// Faces that meet at more than 40 degrees keep their edge.
const CREASE_COSINE: f32 = 0.766;
/// In voxels. The picture samples no node that is further from the surface.
const REACH: f32 = 2.0;
/// Where the field's own normal turns away from the face's, as round a rim, it takes over between
/// these cosines.
const HANDOVER_COSINES: [f32; 2] = [0.8, 0.92];
/// In voxels. Over smaller faces the field's own normal is smooth already.
const MIN_SIDE: f32 = 1.0;
/// A vertex with more faces is judged by a sample of them.
const MAX_FACES_AT_VERTEX: usize = 64;

struct VertexNormals<'a> {
    mesh: &'a RepairedMesh,
    /// Those at each vertex.
    triangles: Buckets<u32>,
    /// For each triangle that has been asked for.
    at_corners: Vec<Option<[Vec3; 3]>>,
}

impl<'a> VertexNormals<'a> {
    fn new(mesh: &'a RepairedMesh) -> Self {
        let corners = (0..)
            .zip(&mesh.triangles)
            .flat_map(|(number, triangle)| triangle.corners.map(|vertex| (vertex, number)));
        Self {
            mesh,
            triangles: Buckets::new(mesh.vertices.len(), corners),
            at_corners: vec![None; mesh.triangles.len()],
        }
    }

    /// Faces are weighted by area and angle, so that a fillet does not bend the flat side beside it.
    fn at_vertex(&self, vertex: u32, face_normal: Vec3) -> Vec3 {
        let triangles = self.triangles.get(vertex as usize);
        let stride = triangles.len().div_ceil(MAX_FACES_AT_VERTEX);
        let mut sum = Vec3::ZERO;
        for &number in triangles.iter().step_by(stride) {
            let triangle = &self.mesh.triangles[number as usize];
            let mut corners = self.mesh.corners(triangle);
            let place = triangle.corners.iter().position(|corner| *corner == vertex);
            corners.rotate_left(place.expect("it is at this vertex"));
            let [first, second] = [corners[1] - corners[0], corners[2] - corners[0]];
            let area = first.cross(second);
            if area.dot(face_normal) > CREASE_COSINE * area.length() {
                sum += area * area.length().atan2(first.dot(second));
            }
        }
        sum.normalize_or(face_normal)
    }

    /// `None` on a face that is too small to show.
    fn interpolate(&mut self, nearest: &Nearest) -> Option<Vec3> {
        let number = nearest.triangle as usize;
        let triangle = &self.mesh.triangles[number];
        let [a, b, c] = self
            .mesh
            .corners(triangle)
            .map(|corner| corner - nearest.point);
        let sides = [b - a, c - b, a - c].map(Vec3::length_squared);
        if Vec3::from(sides).max_element() < MIN_SIDE * MIN_SIDE {
            return None;
        }
        let face_normal = (b - a).cross(c - a).try_normalize()?;
        let normals = self.at_corners[number].unwrap_or_else(|| {
            triangle
                .corners
                .map(|vertex| self.at_vertex(vertex, face_normal))
        });
        self.at_corners[number] = Some(normals);
        let weight = |from: Vec3, to: Vec3| from.cross(to).dot(face_normal).max(0.0);
        (normals[0] * weight(b, c) + normals[1] * weight(c, a) + normals[2] * weight(a, b))
            .try_normalize()
    }
}

/// `band` has the nodes whose nearest face is part of the solid's surface.
pub fn shading_normals(
    mesh: &RepairedMesh,
    band: &[(usize, Nearest)],
    distances: &Distances,
) -> Vec<ShadingNormal> {
    let mut vertex_normals = VertexNormals::new(mesh);
    let mut normals = Vec::new();
    for (index, nearest) in band {
        if distances.values[*index].abs() < REACH
            && let Some(smooth) = vertex_normals.interpolate(nearest)
        {
            let gradient = distances.gradient(distances.lattice.node(*index));
            // A sheet's normal serves both its sides.
            let cosine = gradient.normalize_or_zero().dot(smooth);
            let smooth = smooth * gradient.length().copysign(cosine);
            let [least, most] = HANDOVER_COSINES;
            let share = ((cosine.abs() - least) / (most - least)).clamp(0.0, 1.0);
            normals.push(ShadingNormal {
                node: *index as u32,
                normal: gradient.lerp(smooth, share),
            });
        }
    }
    normals
}

//! Cuts polygons into triangles.

use earcut::Earcut;
use glam::DVec3;

use crate::formats::Problem;
use crate::formats::panic_guard::guarded;

/// Ear clipping can take more than quadratic time, so this keeps a file's time in step with its size.
const MAX_CONCAVE_CORNERS: usize = 4096;
/// The part of a polygon's area that a fan may cover twice, which rounding alone can cause.
const MAX_FAN_OVERLAP: f64 = 1e-6;

/// Keeps its buffers from one polygon to the next.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    triangles: Vec<usize>,
}

impl Triangulator {
    /// Triangles that cover the polygon and keep its winding, as indices into `corners`.
    pub fn triangulate(&mut self, corners: &[DVec3]) -> Result<&[[usize; 3]], Problem> {
        if corners.len() == 3 {
            return Ok(&[[0, 1, 2]]);
        }
        self.triangles.clear();
        let fan = || (2..corners.len()).map(|last| [0, last - 1, last]);
        let area_vector =
            |[a, b, c]: [usize; 3]| (corners[b] - corners[a]).cross(corners[c] - corners[a]);
        let normal: DVec3 = fan().map(area_vector).sum();
        let facing = normal.normalize_or_zero();
        let facing_away = |triangle| (-area_vector(triangle).dot(facing)).max(0.0);
        if fan().map(facing_away).sum::<f64>() <= MAX_FAN_OVERLAP * normal.length() {
            self.triangles.extend(fan().flatten());
            return Ok(self.triangles.as_chunks().0);
        }
        if corners.len() > MAX_CONCAVE_CORNERS {
            return Err(format!(
                "a concave face has {} corners, and the limit is {MAX_CONCAVE_CORNERS}; export the mesh as triangles",
                corners.len()
            ));
        }
        let (right, up) = facing.any_orthonormal_pair();
        let in_plane = corners.iter().map(|corner| {
            let offset = *corner - corners[0];
            [offset.dot(right), offset.dot(up)]
        });
        guarded(|| self.earcut.earcut(in_plane, &[], &mut self.triangles))?;
        let triangles = self.triangles.as_chunks_mut().0;
        for triangle in triangles.iter_mut() {
            if area_vector(*triangle).dot(facing) < 0.0 {
                triangle.swap(1, 2);
            }
        }
        Ok(triangles)
    }
}

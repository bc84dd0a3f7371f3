//! Spreads points evenly over a mesh's surface.

use glam::DVec3;

use super::{Paint, TriangleMesh};
use crate::formats::points::Builder;
use crate::formats::{Points, Problem};

/// The step of a low-discrepancy sequence in one dimension.
const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// Steps evenly through the total area, and places each point in its triangle by a low-discrepancy
/// sequence.
pub fn sample_surface(mesh: &TriangleMesh, paint: &Paint, count: u32) -> Result<Points, Problem> {
    let triangles = 0..mesh.triangles.len();
    let total_area: f64 = triangles
        .clone()
        .map(|index| mesh.triangle_area(index))
        .sum();
    if total_area == 0.0 {
        return Err("its faces have no area".into());
    }
    let mut points = Builder::default();
    points.colors_are_bytes = true;
    let mut before = 0.0;
    for triangle in triangles {
        let share = mesh.triangle_area(triangle) / total_area * f64::from(count);
        while points.len() < count as usize && (points.len() as f64 + 0.5) < before + share {
            let number = points.len() as f64 + 0.5;
            let depth = ((number - before) / share).sqrt();
            let across = (number * INVERSE_GOLDEN_RATIO).fract();
            let barycentric = DVec3::new(1.0 - depth, depth * (1.0 - across), depth * across);
            let [a, b, c] = mesh.corners(triangle);
            points.push_position(a * barycentric.x + b * barycentric.y + c * barycentric.z);
            if !paint.is_empty() {
                let color = paint.surface_srgb(mesh, triangle, barycentric.as_vec3());
                points.set_color(points.len() - 1, 255.0 * color);
            }
        }
        before += share;
    }
    Ok(Points {
        is_sampled: true,
        ..points.finish()
    })
}

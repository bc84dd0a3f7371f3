//! Meshes as points: reads OBJ, and samples a surface evenly.

use std::io::BufRead;

use glam::DVec3;

use super::points::Builder;
use super::scalar::Numbers;
use super::text::quote;
use super::{Input, Points, Problem};

/// The step of a low-discrepancy sequence in one dimension.
const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// Triangulates a convex polygon as a fan.
pub(super) fn add_polygon(triangles: &mut Vec<[i64; 3]>, corners: &[i64]) {
    for edge in corners.windows(2).skip(1) {
        triangles.push([corners[0], edge[0], edge[1]]);
    }
}

/// A position, and then a colour if there are three more numbers.
fn add_obj_vertex(vertices: &mut Builder, words: &[String]) -> Result<(), Problem> {
    const PROBLEM: &str = "a vertex needs three finite numbers";
    let mut numbers = Vec::new();
    for word in words {
        match word.parse::<f64>() {
            Ok(number) if (number as f32).is_finite() => numbers.push(number),
            _ => return Err(PROBLEM.into()),
        }
    }
    let Some((position, rest)) = numbers.split_first_chunk() else {
        return Err(PROBLEM.into());
    };
    vertices.push_position(DVec3::from_array(*position));
    if let Some(color) = rest.first_chunk() {
        vertices.set_color(vertices.len() - 1, DVec3::from_array(*color).as_vec3());
    }
    Ok(())
}

/// The vertex that a face's corner names.
/// OBJ counts from 1, or back from the last of the `known` vertices.
fn obj_vertex_index(corner: &str, known: i64) -> Result<i64, Problem> {
    let index = corner.split('/').next().unwrap_or_default();
    match index.parse::<i64>() {
        Ok(index) if (1..=known).contains(&index) => Ok(index - 1),
        Ok(index) if (-known..0).contains(&index) => Ok(known + index),
        _ => Err(format!(
            "the corner {} names none of the {known} vertices above",
            quote(corner)
        )),
    }
}

pub(super) fn read_obj(input: Input<impl BufRead>, count: u32) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let mut vertices = Builder::default();
    let mut triangles = Vec::new();
    while let Some(words) = file.words()? {
        let Some((keyword, rest)) = words.split_first() else {
            continue;
        };
        let comment = rest.iter().position(|word| word.starts_with('#'));
        let arguments = &rest[..comment.unwrap_or(rest.len())];
        match keyword.as_str() {
            "v" => {
                add_obj_vertex(&mut vertices, arguments).map_err(|problem| file.here(problem))?
            }
            "f" => {
                let known = vertices.len() as i64;
                let mut corners = Vec::new();
                for word in arguments {
                    let index =
                        obj_vertex_index(word, known).map_err(|problem| file.here(problem))?;
                    corners.push(index);
                }
                if corners.len() < 3 {
                    return Err(file.here("a face needs three corners; the file may be cut off"));
                }
                add_polygon(&mut triangles, &corners);
            }
            _ => {}
        }
    }
    if triangles.is_empty() {
        Ok(vertices.finish())
    } else {
        sample(&vertices, &triangles, count)
    }
}

/// Steps evenly through the total area, and places each point in its triangle by a low-discrepancy
/// sequence.
pub(super) fn sample(
    vertices: &Builder,
    triangles: &[[i64; 3]],
    count: u32,
) -> Result<Points, Problem> {
    let known = vertices.len() as i64;
    for corner in triangles.as_flattened() {
        if !(0..known).contains(corner) {
            return Err(format!(
                "a face uses vertex {corner}, and there are {known}"
            ));
        }
    }
    let corners = |triangle: &[i64; 3]| triangle.map(|corner| vertices.position(corner as usize));
    let area = |triangle: &[i64; 3]| {
        let [a, b, c] = corners(triangle);
        (b - a).cross(c - a).length()
    };
    let total: f64 = triangles.iter().map(area).sum();
    if total == 0.0 {
        return Err("its faces have no area".into());
    }
    let mut points = Builder::default();
    points.colors_are_bytes = vertices.colors_are_bytes;
    let mut before = 0.0;
    for triangle in triangles {
        let share = area(triangle) / total * f64::from(count);
        while points.len() < count as usize && (points.len() as f64 + 0.5) < before + share {
            let number = points.len() as f64 + 0.5;
            let depth = ((number - before) / share).sqrt();
            let across = (number * INVERSE_GOLDEN_RATIO).fract();
            // Barycentric coordinates.
            let u = 1.0 - depth;
            let v = depth * (1.0 - across);
            let w = depth * across;
            let [a, b, c] = corners(triangle);
            points.push_position([a * u, b * v, c * w].into_iter().sum());
            if vertices.colored {
                let [a, b, c] = triangle.map(|corner| vertices.color(corner as usize));
                let color = a * u as f32 + b * v as f32 + c * w as f32;
                points.set_color(points.len() - 1, color);
            }
        }
        before += share;
    }
    Ok(points.finish())
}

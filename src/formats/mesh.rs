//! Meshes as points: reads OBJ, and samples a surface evenly.

use std::io::BufRead;

use glam::DVec3;

use super::points::Builder;
use super::scalar::Numbers;
use super::text::quote;
use super::{Input, Points, Problem};

/// Cuts a convex polygon into a fan.
pub(super) fn add_polygon(triangles: &mut Vec<[i64; 3]>, corners: &[i64]) {
    triangles.extend(
        corners
            .windows(2)
            .skip(1)
            .map(|edge| [corners[0], edge[0], edge[1]]),
    );
}

pub(super) fn read_obj(input: Input<impl BufRead>, count: u32) -> Result<Points, Problem> {
    let mut file = Numbers::new(input);
    let (mut vertices, mut triangles) = (Builder::default(), Vec::new());
    while let Some(words) = file.words()? {
        let rest = words
            .iter()
            .skip(1)
            .take_while(|word| !word.starts_with('#'));
        match words.first().map(String::as_str) {
            Some("v") => {
                let number = |word: &String| {
                    word.parse::<f64>()
                        .ok()
                        .filter(|number| (*number as f32).is_finite())
                };
                let numbers = rest
                    .map(number)
                    .collect::<Option<Vec<_>>>()
                    .filter(|numbers| numbers.len() >= 3);
                let numbers =
                    numbers.ok_or_else(|| file.here("a vertex needs three finite numbers"))?;
                vertices.push_position(DVec3::from_slice(&numbers));
                if numbers.len() >= 6 {
                    vertices.set_color(
                        vertices.len() - 1,
                        DVec3::from_slice(&numbers[3..]).as_vec3(),
                    );
                }
            }
            Some("f") => {
                let known = vertices.len() as i64;
                // Counted from 1, or back from the last vertex.
                let corner = |word: &String| match word
                    .split('/')
                    .next()
                    .and_then(|index| index.parse::<i64>().ok())
                {
                    Some(index) if index != 0 && (-known..=known).contains(&index) => {
                        Ok(if index > 0 { index - 1 } else { known + index })
                    }
                    _ => Err(file.here(format!(
                        "the corner {} names none of the {known} vertices above",
                        quote(word)
                    ))),
                };
                let corners = rest.map(corner).collect::<Result<Vec<_>, _>>()?;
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

/// Steps evenly through the total area, and places each point in its triangle by a low-discrepancy sequence.
pub(super) fn sample(
    vertices: &Builder,
    triangles: &[[i64; 3]],
    count: u32,
) -> Result<Points, Problem> {
    let known = vertices.len() as i64;
    if let Some(wrong) = triangles
        .as_flattened()
        .iter()
        .find(|corner| !(0..known).contains(corner))
    {
        return Err(format!("a face uses vertex {wrong}, and there are {known}"));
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
            let (depth, across) = (
                ((number - before) / share).sqrt(),
                (number * 0.618_033_988_749_895).fract(),
            );
            let weights = [1.0 - depth, depth * (1.0 - across), depth * across];
            points.push_position(
                corners(triangle)
                    .iter()
                    .zip(weights)
                    .map(|(corner, weight)| *corner * weight)
                    .sum(),
            );
            if vertices.colored {
                points.set_color(
                    points.len() - 1,
                    triangle
                        .iter()
                        .zip(weights)
                        .map(|(corner, weight)| vertices.color(*corner as usize) * weight as f32)
                        .sum(),
                );
            }
        }
        before += share;
    }
    Ok(points.finish())
}

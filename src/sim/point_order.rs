//! Orders a shape's points for a morph, in which the particle of id n takes point n.
//!
//! The points are first sorted as the leaves of a balanced k-d tree, and then taken in golden-ratio
//! strides. So any run of ids covers the shape evenly, and a particle has about the same place in
//! every shape: what is on the left of a word goes to the left of a picture.

use glam::Vec3;

use crate::particle::{Uint4, vector_of};

/// The top of the tree splits the shape's two longest sides in turn, so that shapes agree and a
/// morph between them is smooth. Below that it splits each cell's longest side, for compact leaves.
const SHARED_LEVELS: usize = 14;
const LEAF_LEN: usize = 4;

pub fn in_morph_order(mut points: Vec<Uint4>) -> Vec<Uint4> {
    let positions = points.iter().map(vector_of);
    let low = positions.clone().fold(Vec3::MAX, Vec3::min);
    let high = positions.fold(Vec3::MIN, Vec3::max);
    let face_axes = match (high - low).min_position() {
        0 => [2, 1],
        1 => [0, 2],
        _ => [0, 1],
    };
    sort_as_tree(&mut points, face_axes, low, high, 0);
    let count = points.len() as u64;
    let stride = golden_stride(count);
    let point_of = |id: u64| points[(id * stride % count) as usize];
    (0..count).map(point_of).collect()
}

/// The typical distance between neighbours, among points that are in morph order.
pub fn spacing_of(points: &[Uint4]) -> f32 {
    const PAIRS: u64 = 1001;
    let count = points.len() as u64;
    let stride = golden_stride(count);
    // The ids of neighbours in the tree lie this far apart.
    let Some(apart) = (1..count).find(|id| id * stride % count == 1) else {
        return 0.0;
    };
    let position = |id: u64| vector_of(&points[(id % count) as usize]);
    let gap = |id: u64| position(id).distance(position(id + apart));
    let mut gaps: Vec<_> = (0..PAIRS).map(gap).collect();
    gaps.sort_by(f32::total_cmp);
    gaps[gaps.len() / 2]
}

/// `low` and `high` are the corners of the cell that holds the points.
fn sort_as_tree(points: &mut [Uint4], face_axes: [usize; 2], low: Vec3, high: Vec3, level: usize) {
    if points.len() <= LEAF_LEN {
        return;
    }
    let axis = match level {
        0..SHARED_LEVELS => face_axes[level % 2],
        _ => (high - low).max_position(),
    };
    let middle = points.len() / 2;
    points.select_nth_unstable_by(middle, |a, b| {
        f32::from_bits(a[axis]).total_cmp(&f32::from_bits(b[axis]))
    });
    let plane = f32::from_bits(points[middle][axis]);
    let on_plane = |mut corner: Vec3| {
        corner[axis] = plane;
        corner
    };
    let (below, above) = points.split_at_mut(middle);
    sort_as_tree(below, face_axes, low, on_plane(high), level + 1);
    sort_as_tree(above, face_axes, on_plane(low), high, level + 1);
}

/// A stride near `count` over the golden ratio that visits every point once. Of those it is the one
/// whose continued fraction has the least sum, which bounds the discrepancy (Niederreiter 1992).
fn golden_stride(count: u64) -> u64 {
    const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    const CANDIDATES: u64 = 64;
    // Euclid's algorithm. `None` if the stride has a factor in common with the count.
    let sum_of_terms = |stride: u64| {
        let mut pair = [count, stride];
        let mut sum = 0;
        while pair[1] > 0 {
            sum += pair[0] / pair[1];
            pair = [pair[1], pair[0] % pair[1]];
        }
        (pair[0] == 1).then_some(sum)
    };
    let first = (count as f64 * INVERSE_GOLDEN_RATIO) as u64;
    let candidates = first..count.min(first + CANDIDATES);
    let rated = candidates.filter_map(|stride| Some((sum_of_terms(stride)?, stride)));
    rated.min().map_or(1, |(_, stride)| stride)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::particle::pack;

    fn lattice(side: u32) -> Vec<Uint4> {
        let point = |index: u32| {
            let cell = Vec3::new((index % side) as f32, (index / side) as f32, 0.0);
            pack(cell, index)
        };
        (0..side * side).map(point).collect()
    }

    #[test]
    fn every_point_is_taken_once() {
        for side in [0, 1, 2, 3, 10, 30] {
            let mut ordered = in_morph_order(lattice(side));
            ordered.sort_by_key(|point| point[3]);
            assert_eq!(ordered, lattice(side));
        }
    }

    #[test]
    fn any_run_of_ids_and_every_other_id_cover_the_shape_evenly() {
        let ordered = in_morph_order(lattice(128));
        for (first, step) in [(0, 1), (5000, 1), (0, 2), (1, 3)] {
            let mut counts = [0; 64];
            for point in ordered[first..].iter().step_by(step).take(1280) {
                let cell = vector_of(point).as_uvec3() / 16;
                counts[(cell.x + 8 * cell.y) as usize] += 1;
            }
            // Random points would give from about 10 to 30.
            let is_even = counts.iter().all(|count| (17..=23).contains(count));
            assert!(is_even, "{counts:?}");
        }
        assert!((1.0..1.5).contains(&spacing_of(&ordered)));
    }
}

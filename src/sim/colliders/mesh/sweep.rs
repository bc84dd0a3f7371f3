//! Extends distances from a band to the whole lattice. It solves the eikonal equation by fast
//! sweeping, with the eight sweeps side by side (Zhao 2007).

use super::lattice::Lattice;
use crate::task::or_resume_panic;

/// The distance of a node that no sweep has reached.
pub const UNKNOWN: f32 = 1e9;

/// Fills in the nodes that are [`UNKNOWN`]. The way from the surface to a node is straight, so one
/// sweep follows all of it.
pub fn sweep(lattice: Lattice, band: &[f32]) -> Vec<f32> {
    std::thread::scope(|scope| {
        let start = |octant: u32| {
            let is_reversed = [0, 1, 2].map(|axis| octant & 1 << axis != 0);
            scope.spawn(move || sweep_octant(lattice, band, is_reversed))
        };
        let threads: Vec<_> = (0..8).map(start).collect();
        let results = threads
            .into_iter()
            .map(|thread| or_resume_panic(thread.join()));
        let least = results.reduce(|mut least, other| {
            for (least, other) in least.iter_mut().zip(other) {
                *least = least.min(other);
            }
            least
        });
        least.expect("there are eight")
    })
}

fn sweep_octant(lattice: Lattice, band: &[f32], is_reversed: [bool; 3]) -> Vec<f32> {
    // For each axis in the sweep's order, a node's part of its index, and that of the
    // neighbour just passed. The first has none, and takes itself, which is still unknown.
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let stride = lattice.strides()[axis];
        let mut offsets: Vec<usize> = (0..lattice.size[axis] as usize)
            .map(|at| at * stride)
            .collect();
        if is_reversed[axis] {
            offsets.reverse();
        }
        let passed = std::iter::once(offsets[0]).chain(offsets.clone());
        offsets.into_iter().zip(passed).collect::<Vec<_>>()
    });
    let mut distances = band.to_vec();
    let nodes = &mut distances[..];
    for &(z, passed_z) in &zs {
        for &(y, passed_y) in &ys {
            for &(x, passed_x) in &xs {
                if nodes[x + y + z] == UNKNOWN {
                    nodes[x + y + z] = godunov_update([
                        nodes[passed_x + y + z],
                        nodes[x + passed_y + z],
                        nodes[x + y + passed_z],
                    ]);
                }
            }
        }
    }
    distances
}

/// A node's distance from those of one neighbour on each axis.
fn godunov_update([a, b, c]: [f32; 3]) -> f32 {
    let (a, b) = if a < b { (a, b) } else { (b, a) };
    let (b, c) = if b < c { (b, c) } else { (c, b) };
    let (least, b) = if a < b { (a, b) } else { (b, a) };
    let (b, c) = (b - least, c - least);
    if b >= 1.0 {
        return least + 1.0;
    }
    if b * b - 2.0 * b * c + 2.0 * c * c >= 1.0 {
        return least + 0.5 * (b + (2.0 - b * b).sqrt());
    }
    let sum = b + c;
    least + (sum + (sum * sum - 3.0 * (b * b + c * c - 1.0)).sqrt()) / 3.0
}

//! Finds which of a file's triangles touch each other.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use glam::I64Vec3;
use xxhash_rust::xxh3::xxh3_64;

use super::buckets::Buckets;

/// For keys that are one integer. The standard hasher would take most of the weld's time.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64(bytes);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Merges equal vertices, and drops the triangles that collapse or that are there twice.
pub fn weld(
    vertices: impl Iterator<Item = I64Vec3>,
    triangles: &[[u32; 3]],
) -> (Vec<I64Vec3>, Vec<[u32; 3]>) {
    /// Of a snapped coordinate.
    const BITS: u32 = 21;
    let hasher = BuildHasherDefault::<KeyHasher>::new();
    let mut known = HashMap::with_capacity_and_hasher(triangles.len() / 2, hasher);
    let mut welded = Vec::new();
    let index_of = |at: I64Vec3| {
        let key = at.x | at.y << BITS | at.z << (2 * BITS);
        *known.entry(key).or_insert_with(|| {
            welded.push(at);
            welded.len() as u32 - 1
        })
    };
    let new_index: Vec<u32> = vertices.map(index_of).collect();

    let lowest_first = triangles.iter().filter_map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| new_index[vertex as usize]);
        (a != b && b != c && c != a).then(|| match a.min(b).min(c) {
            lowest if lowest == a => (a, [b, c]),
            lowest if lowest == b => (b, [c, a]),
            _ => (c, [a, b]),
        })
    });
    let mut buckets = Buckets::new(welded.len(), lowest_first);
    let unwound = |&[b, c]: &[u32; 2]| (b.min(c), b.max(c));
    let mut distinct = Vec::with_capacity(triangles.len());
    for lowest in 0..welded.len() {
        let bucket = buckets.get_mut(lowest);
        bucket.sort_by_key(unwound);
        for equal in bucket.chunk_by(|one, other| unwound(one) == unwound(other)) {
            distinct.push([lowest as u32, equal[0][0], equal[0][1]]);
        }
    }
    (welded, distinct)
}

pub fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The one other triangle on an edge.
#[derive(Clone, Copy)]
pub struct Link {
    pub triangle: u32,
    /// Whether the file winds the two alike.
    pub agrees: bool,
}

/// One triangle's edge, in the bucket of its lower vertex.
#[derive(Clone, Copy, Default)]
struct HalfEdge {
    higher_vertex: u32,
    triangle: u32,
    side: u8,
    rises: bool,
}

/// For each triangle's edges. An edge of one triangle, or of more than two, has no link.
pub fn link(vertex_count: usize, triangles: &[[u32; 3]]) -> Vec<[Option<Link>; 3]> {
    let half_edges = (0..).zip(triangles).flat_map(|(triangle, corners)| {
        (0..).zip(edges(*corners)).map(move |(side, [from, to])| {
            let half_edge = HalfEdge {
                higher_vertex: from.max(to),
                triangle,
                side,
                rises: from < to,
            };
            (from.min(to), half_edge)
        })
    });
    let mut buckets = Buckets::new(vertex_count, half_edges);
    let mut links = vec![[None; 3]; triangles.len()];
    for vertex in 0..vertex_count {
        let bucket = buckets.get_mut(vertex);
        bucket.sort_unstable_by_key(|half_edge| half_edge.higher_vertex);
        for shared in bucket.chunk_by(|a, b| a.higher_vertex == b.higher_vertex) {
            if let [first, second] = shared {
                for (own, other) in [(first, second), (second, first)] {
                    links[own.triangle as usize][usize::from(own.side)] = Some(Link {
                        triangle: other.triangle,
                        agrees: own.rises != other.rises,
                    });
                }
            }
        }
    }
    links
}

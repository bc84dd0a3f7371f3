#include lib/random

// Random bits for a cell of an unbounded grid.
fn hash_cell(cell: vec3u) -> u32 {
    return hash(dot(cell, vec3u(1u, 2053u, 4219447u)));
}

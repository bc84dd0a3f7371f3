// The linear system that `sim::parts::pressure` solves, as the kernels that set it up see it.
// The module that includes it defines `Value`: f32, or vec2f for two systems with one matrix.
//
// For each cell i that has an unknown x, with j its six neighbours:
//     Σ weight_ij (x_i − x_j) + dirichlet_i x_i = b_i
#include lib/math
#include sim/parts/tiles/cells

// One row of the matrix. A cell whose row is all zero has no unknown.
struct Stencil {
    // The weights of the faces on each axis. Both cells of a face give it the same weight, and it
    // is 0 towards a cell that has no unknown. They are stored as half floats.
    below: vec3f,
    above: vec3f,
    // The sum of the weights towards places where x is 0. It must be above 0 in a closed region,
    // however slightly.
    dirichlet: f32,
}

var<storage, read_write> stencils: array<vec4u>;
// It holds b before a solve, and b − Ax after it.
var<storage, read_write> residuals: array<Value>;
// It is 0 in cells that have no unknown.
var<storage, read_write> solution: array<Value>;

fn store_stencil(cell: u32, stencil: Stencil) {
    stencils[cell] = vec4u(
        pack2x16float(vec2f(stencil.below.x, stencil.above.x)),
        pack2x16float(vec2f(stencil.below.y, stencil.above.y)),
        pack2x16float(vec2f(stencil.below.z, stencil.above.z)),
        bitcast<u32>(stencil.dirichlet),
    );
}

fn load_stencil(cell: u32) -> Stencil {
    let words = stencils[cell];
    let x = unpack2x16float(words.x);
    let y = unpack2x16float(words.y);
    let z = unpack2x16float(words.z);
    return Stencil(vec3f(x.x, y.x, z.x), vec3f(x.y, y.y, z.y), bitcast<f32>(words.w));
}

fn diagonal_of(stencil: Stencil) -> f32 {
    return dot(stencil.below + stencil.above, vec3f(1.0)) + stencil.dirichlet;
}

fn has_unknown(stencil: Stencil) -> bool {
    return diagonal_of(stencil) > 0.0;
}

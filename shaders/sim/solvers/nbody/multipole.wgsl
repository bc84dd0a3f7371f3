// The field of a group of bodies, to the quadrupole. Monopoles alone would all err the same way on a
// disc, by some percent.
struct Multipole {
    // The centre of mass.
    centre: vec3f,
    // G times the mass.
    mass: f32,
    // The covariance of the mass: xx, yy, zz and xy, yz, zx.
    squares: vec3f,
    products: vec3f,
    // Of a sphere about the centre that holds all the mass.
    radius: f32,
    // The octupole is the first term left out. Its pull is about this to the power 5/2, over the
    // fifth power of the distance.
    error_area: f32,
}

// The power that turns mass times length cubed, or an error times distance to the fifth, into an
// area.
const ERROR_AREA_POWER = 0.4;

// The mean squared distance of the mass from its centre.
fn covariance_trace(source: Multipole) -> f32 {
    return source.squares.x + source.squares.y + source.squares.z;
}

// With C the covariance over the squared distance and n the direction, `radial` is n . C n and
// `trace` is C's. The quadrupole multiplies a point mass's potential by this.
fn potential_factor(radial: f32, trace: f32) -> f32 {
    return 1.0 + 1.5 * radial - 0.5 * trace;
}

// And it multiplies the pull along n by this. The rest of its pull is -3 C n.
fn pull_factor(radial: f32, trace: f32) -> f32 {
    return 1.0 + 7.5 * radial - 1.5 * trace;
}

// A symmetric matrix, given as its xx, yy, zz and its xy, yz, zx, times a vector.
fn symmetric_product(squares: vec3f, products: vec3f, vector: vec3f) -> vec3f {
    return squares * vector + products * vector.yzx + products.zxy * vector.zxy;
}

// A Cartesian Taylor series of the softened potential about a point, to the fourth order. It is the
// fast multipole method's local expansion, with its operators M2L and L2P.
//
// Offsets are measured in radii of the sphere that the series serves. So every coefficient but the
// potential is an acceleration, and none can overflow.
#include lib/math
#include lib/workgroup
#include sim/solvers/nbody/multipole

// The derivatives of minus the potential. Each vector holds the one that it is named for, and then
// that one's two cyclic shifts: `xxy` is (xxy, yyz, zzx).
struct LocalExpansion {
    x: vec3f,
    potential: f32,
    xx: vec3f,
    xy: vec3f,
    xxx: vec3f,
    xxy: vec3f,
    xxz: vec3f,
    xyz: f32,
    xxxx: vec3f,
    xxxy: vec3f,
    xxxz: vec3f,
    xxyy: vec3f,
    xxyz: vec3f,
}

// M2L. `offset` leads from the expansion's centre to the source. The terms are the derivatives of
// 1 / r. Those of the quadrupole stop at the second order, which is the fourth in all.
fn add_multipole(
    local: ptr<function, LocalExpansion>,
    radius: f32,
    source: Multipole,
    offset: vec3f,
    softening2: f32,
) {
    let inverse = inverseSqrt(dot(offset, offset) + softening2);
    let inverse2 = inverse * inverse;
    // The direction, which softening makes shorter than 1.
    let n = offset * inverse;
    let n2 = n * n;

    // With C the covariance over r squared: C, C n, n . C n and the trace of C.
    let squares = source.squares * inverse2;
    let products = source.products * inverse2;
    let c_n = symmetric_product(squares, products, n);
    let radial = dot(c_n, n);
    let trace = covariance_trace(source) * inverse2;
    let along_n = pull_factor(radial, trace);
    let along_nn = 3.0 + 52.5 * radial - 7.5 * trace;

    // Each order is smaller than the last by the sphere's radius over the distance.
    let first = source.mass * inverse2;
    let second = first * (radius * inverse);
    let third = second * (radius * inverse);
    let fourth = third * (radius * inverse);

    (*local).potential += source.mass * inverse * potential_factor(radial, trace);
    (*local).x += first * (n * along_n - 3.0 * c_n);

    (*local).xx += second * (n2 * along_nn - along_n - 30.0 * n * c_n + 3.0 * squares);
    let mixed = n * c_n.yzx + n.yzx * c_n;
    (*local).xy += second * (n * n.yzx * along_nn - 15.0 * mixed + 3.0 * products);

    (*local).xxx += third * n * (15.0 * n2 - 9.0);
    (*local).xxy += third * (15.0 * n2 - 3.0) * n.yzx;
    (*local).xxz += third * (15.0 * n2 - 3.0) * n.zxy;
    (*local).xyz += third * 15.0 * n.x * n.y * n.z;

    (*local).xxxx += fourth * ((105.0 * n2 - 90.0) * n2 + 9.0);
    (*local).xxxy += fourth * (105.0 * n2 - 45.0) * n * n.yzx;
    (*local).xxxz += fourth * (105.0 * n2 - 45.0) * n * n.zxy;
    (*local).xxyy += fourth * ((105.0 * n2 - 15.0) * n2.yzx - 15.0 * n2 + 3.0);
    (*local).xxyz += fourth * (105.0 * n2 - 15.0) * (n.yzx * n.zxy);
}

// L2P: the acceleration, and minus the potential, at an offset from the expansion's centre.
fn local_field(local: LocalExpansion, radius: f32, offset: vec3f) -> vec4f {
    let x = offset / max(radius, TINY);
    let y = x.yzx;
    let z = x.zxy;
    let linear = symmetric_product(local.xx, local.xy, x);
    let quadratic = 0.5 * (local.xxx * x * x + local.xxz.yzx * y * y + local.xxy.zxy * z * z)
        + (local.xxy * x * y + local.xxz * x * z + local.xyz * y * z);
    let cubes = local.xxxx * x * x * x + local.xxxz.yzx * y * y * y + local.xxxy.zxy * z * z * z;
    let squares = x * x * (local.xxxy * y + local.xxxz * z)
        + y * y * (local.xxyy * x + local.xxyz.yzx * z)
        + z * z * (local.xxyy.zxy * x + local.xxyz.zxy * y);
    let cubic = cubes / 6.0 + 0.5 * squares + local.xxyz * x * y * z;
    // The potential's change is the integral of the acceleration along the offset.
    let mean_acceleration = local.x + linear / 2.0 + quadratic / 3.0 + cubic / 4.0;
    let potential = local.potential + dot(offset, mean_acceleration);
    return vec4f(local.x + linear + quadratic + cubic, potential);
}

fn group_sum_vector(value: vec3f, lane: Lane) -> vec3f {
    return group_sum(vec4f(value, 0.0), lane).xyz;
}

// The sum of every thread's expansion, all of which have one centre and radius.
fn group_sum_expansions(own: LocalExpansion, lane: Lane) -> LocalExpansion {
    let scalars = group_sum(vec4f(own.potential, own.xyz, 0.0, 0.0), lane);
    var sum: LocalExpansion;
    sum.potential = scalars.x;
    sum.xyz = scalars.y;
    sum.x = group_sum_vector(own.x, lane);
    sum.xx = group_sum_vector(own.xx, lane);
    sum.xy = group_sum_vector(own.xy, lane);
    sum.xxx = group_sum_vector(own.xxx, lane);
    sum.xxy = group_sum_vector(own.xxy, lane);
    sum.xxz = group_sum_vector(own.xxz, lane);
    sum.xxxx = group_sum_vector(own.xxxx, lane);
    sum.xxxy = group_sum_vector(own.xxxy, lane);
    sum.xxxz = group_sum_vector(own.xxxz, lane);
    sum.xxyy = group_sum_vector(own.xxyy, lane);
    sum.xxyz = group_sum_vector(own.xxyz, lane);
    return sum;
}

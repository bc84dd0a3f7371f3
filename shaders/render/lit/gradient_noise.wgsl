// Noise for bump maps and for fraying clouds.
#include lib/random
#include render/cell_hash

// Value noise from -1 to 1 in `w`, and its gradient.
fn noise_with_gradient(place: vec3f) -> vec4f {
    let cell = bitcast<vec3u>(vec3i(floor(place)));
    let part = fract(place);
    let blend = part * part * (3.0 - 2.0 * part);
    let blend_slope = 6.0 * part * (1.0 - part);
    var sum = vec4f(0.0);
    for (var number = 0u; number < 8u; number++) {
        let corner = (vec3u(number) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        let weights = select(1.0 - blend, blend, corner == vec3u(1u));
        let slopes = select(-blend_slope, blend_slope, corner == vec3u(1u));
        let value = 2.0 * to_unit(hash_cell(cell + corner)) - 1.0;
        sum += value * vec4f(slopes * weights.yzx * weights.zxy, weights.x * weights.y * weights.z);
    }
    return sum;
}

// The helpers that custom forces may call, with those of the files that this includes.
#include lib/random

// Value noise from -1 to 1, with features about one unit wide.
fn noise(place: vec3f) -> f32 {
    let cell = bitcast<vec3u>(vec3i(floor(place)));
    let blend = smoothstep(vec3f(0.0), vec3f(1.0), fract(place));
    var sum = 0.0;
    for (var index = 0u; index < 8u; index++) {
        let corner = (vec3u(index) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        let weights = select(1.0 - blend, blend, corner == vec3u(1u));
        let at = cell + corner;
        sum += weights.x * weights.y * weights.z * to_unit(hash(at.x + hash(at.y + hash(at.z))));
    }
    return 2.0 * sum - 1.0;
}

// The curl of the potential `amplitude * sin(wave . place + ...)`. A phase of 64 is `turns` whole
// turns.
fn curl_mode(
    place: vec3f,
    phase: f32,
    wave: vec3f,
    amplitude: vec3f,
    turns: f32,
    offset: f32,
) -> vec3f {
    let shift = TAU * fract(phase * (turns / 64.0)) + offset;
    return cross(wave, amplitude) * cos(dot(wave, place) + shift);
}

// A field with no divergence, a typical length of 1, and eddies about one unit wide. It is the curl
// of a noise made of plane waves in evenly spread directions, which has no lattice to show through
// and no hashing.
fn curl_noise(place: vec3f, phase: f32) -> vec3f {
    var curl = vec3f(0.0);
    curl += curl_mode(
        place, phase, vec3f(0.687, 2.090, 0.000), vec3f(-0.2107, 0.0692, -0.1245), -28.0, 3.66,
    );
    curl += curl_mode(
        place, phase, vec3f(-1.479, 3.236, 1.355), vec3f(-0.0239, 0.0327, -0.1041), -30.0, 2.63,
    );
    curl += curl_mode(
        place, phase, vec3f(0.163, 2.110, -1.854), vec3f(0.0066, 0.1157, 0.1322), -37.0, 3.94,
    );
    curl += curl_mode(
        place, phase, vec3f(2.044, 2.873, 2.666), vec3f(0.0087, 0.0570, -0.0681), 18.0, 6.13,
    );
    curl += curl_mode(
        place, phase, vec3f(-2.819, 1.885, -0.499), vec3f(0.0744, 0.1042, -0.0264), -35.0, 1.94,
    );
    curl += curl_mode(
        place, phase, vec3f(1.834, 1.095, -1.167), vec3f(-0.0583, -0.0998, -0.1854), -28.0, 0.61,
    );
    curl += curl_mode(
        place, phase, vec3f(-0.983, 1.414, 3.656), vec3f(-0.0567, -0.0832, 0.0170), 41.0, 1.97,
    );
    curl += curl_mode(
        place, phase, vec3f(-1.360, 0.762, -2.619), vec3f(-0.0676, -0.1404, -0.0057), 24.0, 4.99,
    );
    curl += curl_mode(
        place, phase, vec3f(4.323, 0.698, 1.579), vec3f(0.0301, -0.0445, -0.0627), 40.0, 2.82,
    );
    curl += curl_mode(
        place, phase, vec3f(-3.381, 0.183, 1.396), vec3f(-0.0396, -0.0701, -0.0868), 22.0, 4.75,
    );
    return curl;
}

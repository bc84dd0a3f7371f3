// Keys that order the bodies along a Hilbert curve. The tree's bounds are its bodies' own, so the
// keys only affect the speed, never the error.

const KEY_BITS = 16u;

struct KeyConstants {
    // This dispatch covers the bodies from `first` up to `end`.
    first: u32,
    end: u32,
}

var<immediate> key_constants: KeyConstants;
// The centre of most of the bodies, and a length that covers them.
var<storage, read_write> key_bounds: array<vec4f>;
// A key in `xy`, and an id.
var<storage, read_write> keys: array<vec4u>;

var<workgroup> samples: array<vec4f, GROUP>;
// An array, since different threads may not write the components of one vector.
var<workgroup> quantiles: array<f32, 4>;

// Writes to `quantiles` the values below which the given shares of the living samples lie.
fn find_quantiles(local: u32, value: vec4f, alive: bool, shares: vec4f) {
    workgroupBarrier();
    samples[local] = select(vec4f(FAR), value, alive);
    workgroupBarrier();
    var below = vec4u(0u);
    var living = 0.0;
    for (var other = 0u; other < GROUP; other++) {
        let is_less = samples[other] < samples[local];
        let wins_tie = (samples[other] == samples[local]) & vec4(other < local);
        below += vec4u(is_less | wins_tie);
        living += f32(samples[other].x < FAR);
    }
    let wanted = below == vec4u(shares * living);
    for (var axis = 0; axis < 4; axis++) {
        if wanted[axis] {
            quantiles[axis] = value[axis];
        }
    }
    workgroupBarrier();
}

// Medians of a sample, which far outliers cannot move as they would a bounding box.
@compute @workgroup_size(GROUP)
fn sample_bounds(thread: Thread) {
    const EXTENT_QUANTILE = 0.85;
    let body = bodies[hash(thread.local) % params.count];
    let is_living = body.w > 0.0;
    find_quantiles(thread.local, body, is_living, vec4f(0.5));
    let centre = vec3f(quantiles[0], quantiles[1], quantiles[2]);
    let extent = largest(abs(body.xyz - centre));
    find_quantiles(thread.local, vec4f(extent), is_living, vec4f(EXTENT_QUANTILE));
    if thread.local == 0u {
        key_bounds[0] = vec4f(centre, max(4.0 * quantiles[0], TINY));
    }
}

// Skilling's transform from coordinates to the index along a Hilbert curve.
fn hilbert_key(cell: vec3u) -> vec2u {
    var at = cell;
    for (var bit = 1u << (KEY_BITS - 1u); bit > 1u; bit >>= 1u) {
        let low = bit - 1u;
        at.x ^= select(0u, low, (at.x & bit) != 0u);
        let with_y = (at.x ^ at.y) & low;
        at ^= select(vec3u(with_y, with_y, 0u), vec3u(low, 0u, 0u), (at.y & bit) != 0u);
        let with_z = (at.x ^ at.z) & low;
        at ^= select(vec3u(with_z, 0u, with_z), vec3u(low, 0u, 0u), (at.z & bit) != 0u);
    }
    at.y ^= at.x;
    at.z ^= at.y;
    var flips = 0u;
    var key = vec2u(0u);
    for (var level = KEY_BITS; level > 0u; level--) {
        let bits = (at >> vec3u(level - 1u)) & vec3u(1u);
        let digit = dot(bits, vec3u(4u, 2u, 1u)) ^ flips;
        key = vec2u((key.x << 3u) | digit, (key.y << 3u) | (key.x >> 29u));
        flips ^= 7u * bits.z;
    }
    return key;
}

@compute @workgroup_size(GROUP)
fn hilbert_keys(thread: Thread) {
    let constants = key_constants;
    let slot = constants.first + thread_index(thread);
    if slot < constants.end {
        // Near to linear within the bounds, and squeezes all the rest of space into the margin.
        let offset = bodies[slot].xyz - key_bounds[0].xyz;
        let squeezed = 0.5 + 0.5 * offset / (largest(abs(offset)) + key_bounds[0].w);
        let cell = vec3u(saturate(squeezed) * f32((1u << KEY_BITS) - 1u));
        keys[slot] = vec4u(hilbert_key(cell), slot, 0u);
    }
}

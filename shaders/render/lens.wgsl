// Motion blur and depth of field for surfaces. Both gather from the finished image, as far as the
// tiles round a pixel say that anything is spread (McGuire et al. 2012).
#include render/view

const TILE_THREADS = vec2u(16u, 8u);
const MOTION_TAPS = 24.0;
// In pixels.
const LONGEST_MOTION = 1024.0;
const DEFOCUS_TAPS = 48.0;

struct LensConstants {
    tiles: vec2u,
    // In pixels. Nothing is spread further than this each way.
    tile_width: u32,
    // The radius, in pixels, of the blur of something far beyond the focus.
    defocus: f32,
    focus: f32,
}

var<immediate> constants: LensConstants;
// Of the nearest opaque surface, the nearest solid particle, and the nearest liquid.
var<storage> depths: array<f32>;
var<storage> solid_depths: array<f32>;
var<storage> liquid_depths: array<f32>;
// Two half floats: how far the solid particle in each pixel moves while the shutter is open.
var<storage> motions: array<u32>;
// For each tile, its longest motion and its widest blur.
var<storage, read_write> tile_maxima: array<vec2u>;
var source: texture_2d<f32>;
var result: texture_storage_2d<rgba16float, write>;
var<workgroup> longest_motion: atomic<u32>;
var<workgroup> widest_blur: atomic<u32>;

fn depth_at(pixel: vec2i) -> f32 {
    return min(depths[pixel_index(pixel)], liquid_depths[pixel_index(pixel)]);
}

fn motion_at(pixel: vec2i) -> vec2f {
    let index = pixel_index(pixel);
    let is_hidden = solid_depths[index] > 1.001 * depths[index];
    let motion = unpack2x16float(select(motions[index], 0u, is_hidden));
    return motion * min(2.0 * f32(constants.tile_width) / (length(motion) + TINY), 1.0);
}

// The radius of the circle of confusion.
fn blur_at(depth: f32) -> f32 {
    return min(constants.defocus * abs(1.0 - constants.focus / depth), f32(constants.tile_width));
}

// The length goes above the angle, so that the longest motion has the greatest word.
fn pack_polar(motion: vec2f) -> u32 {
    let turns = 0.5 + atan2(motion.y, motion.x + TINY) / TAU;
    return pack2x16unorm(vec2f(turns, length(motion) / LONGEST_MOTION));
}

fn unpack_polar(packed: u32) -> vec2f {
    let polar = unpack2x16unorm(packed);
    let angle = TAU * (polar.x - 0.5);
    return LONGEST_MOTION * polar.y * vec2f(cos(angle), sin(angle));
}

@compute @workgroup_size(TILE_THREADS.x, TILE_THREADS.y)
fn measure_tiles(thread: Thread) {
    if thread.local == 0u {
        atomicStore(&longest_motion, 0u);
        atomicStore(&widest_blur, 0u);
    }
    workgroupBarrier();
    let corner = thread.group.xy * constants.tile_width;
    var maxima = vec2u(0u);
    for (var y = thread.local / TILE_THREADS.x; y < constants.tile_width; y += TILE_THREADS.y) {
        for (var x = thread.local % TILE_THREADS.x; x < constants.tile_width; x += TILE_THREADS.x) {
            let pixel = vec2i(corner + vec2u(x, y));
            let blur = blur_at(depth_at(pixel));
            maxima = max(maxima, vec2u(pack_polar(motion_at(pixel)), bitcast<u32>(blur)));
        }
    }
    atomicMax(&longest_motion, maxima.x);
    atomicMax(&widest_blur, maxima.y);
    workgroupBarrier();
    if thread.local == 0u {
        let tile = thread.group.y * constants.tiles.x + thread.group.x;
        tile_maxima[tile] = vec2u(atomicLoad(&longest_motion), atomicLoad(&widest_blur));
    }
}

fn neighbourhood_maxima(pixel: vec2i) -> vec2u {
    var maxima = vec2u(0u);
    for (var number = 0; number < 9; number++) {
        let other = pixel / i32(constants.tile_width) + vec2i(number % 3, number / 3) - 1;
        let tile = vec2u(clamp(other, vec2i(0), vec2i(constants.tiles) - 1));
        maxima = max(maxima, tile_maxima[tile.y * constants.tiles.x + tile.x]);
    }
    return maxima;
}

fn source_at(pixel: vec2i) -> vec4f {
    return textureLoad(source, clamp(pixel, vec2i(0), vec2i(view.size) - 1), 0);
}

// Each moving tap covers the pixel for the part of the time that it takes to pass. What stands
// still shows for the rest.
@compute @workgroup_size(16, 8)
fn blur_motion(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    var color = source_at(pixel);
    let longest = unpack_polar(neighbourhood_maxima(pixel).x);
    if length(longest) > 1.0 {
        let own_motion = motion_at(pixel);
        let line = select(longest, own_motion, length(own_motion) > 0.5 * length(longest));
        let axis = normalize(line);
        let spacing = length(line) / MOTION_TAPS;
        let slowest = max(spacing, 1.0);
        let is_still = abs(dot(own_motion, axis)) < slowest;
        let own_depth = depth_at(pixel);
        var moving = vec4f(0.0);
        var time_covered = 0.0;
        var still = color * select(1e-6, 1e6, is_still);
        var still_weight = select(1e-6, 1e6, is_still);
        for (var tap = fract(dot(vec2f(pixel), R2_STEPS)); tap < MOTION_TAPS; tap += 1.0) {
            let offset = (tap - 0.5 * MOTION_TAPS) * spacing;
            let other = pixel + vec2i(round(offset * axis));
            let travel = abs(dot(motion_at(other), axis));
            let is_hidden = is_still && depth_at(other) > own_depth;
            if travel >= slowest && !is_hidden {
                let part = spacing / travel * saturate(0.5 * travel - abs(offset) + 0.5);
                moving += part * source_at(other);
                time_covered += part;
            } else if travel < slowest {
                let weight = 1.0 / (1.0 + offset * offset);
                still += weight * source_at(other);
                still_weight += weight;
            }
        }
        let behind = still / still_weight;
        color = moving / max(time_covered, 1.0) + saturate(1.0 - time_covered) * behind;
    }
    textureStore(result, pixel, color);
}

// Each tap spreads its light evenly over its own circle of confusion, but none from behind is
// spread further than the pixel's own.
@compute @workgroup_size(16, 8)
fn blur_defocus(thread: Thread) {
    // The radius of a disc as large as a pixel.
    const PIXEL_RADIUS = 0.56;
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    var color = source_at(pixel);
    let reach = bitcast<f32>(neighbourhood_maxima(pixel).y);
    if reach > PIXEL_RADIUS {
        let own_depth = depth_at(pixel);
        let own_blur = max(blur_at(own_depth), PIXEL_RADIUS);
        var total = PIXEL_RADIUS * PIXEL_RADIUS / (own_blur * own_blur);
        color *= total;
        let rotation = TAU * fract(dot(vec2f(pixel), R2_STEPS));
        for (var tap = 0.5; tap < DEFOCUS_TAPS; tap += 1.0) {
            // The spiral is denser towards its middle, where small circles need their taps.
            let radius = mix(PIXEL_RADIUS, reach + 0.5, tap / DEFOCUS_TAPS);
            let area = 2.0 * radius * (reach + 0.5 - PIXEL_RADIUS) / DEFOCUS_TAPS;
            let angle = rotation + TAU * GOLDEN * tap;
            let other = pixel + vec2i(round(radius * vec2f(cos(angle), sin(angle))));
            let depth = depth_at(other);
            let widest = select(FAR, own_blur, depth > own_depth);
            let blur = clamp(blur_at(depth), PIXEL_RADIUS, widest);
            let weight = area / (blur * blur) * saturate(2.0 * (blur - radius));
            color += weight * source_at(other);
            total += weight;
        }
        color /= total;
    }
    textureStore(result, pixel, color);
}

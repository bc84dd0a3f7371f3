// Paints the sky into a latitude-longitude image, and blurs that for rough and matte surfaces. The
// sun's disc and the stars are too fine for it, and are added when it is looked up.
#include lib/noise
#include lib/params
#include render/lit/equirectangular

struct SkyConstants {
    to_sun: vec3f,
    // One of the LIGHT_SKY constants.
    kind: u32,
    // The look's background, which is a studio's walls.
    background: vec3f,
    clouds: f32,
    // 0 without a picture.
    picture_size: vec2u,
    // The sky lights the scene with no more than this, which leaves out a picture's own sun.
    max_radiance: f32,
}

var<immediate> constants: SkyConstants;
// Half-float RGBA.
var<storage> picture: array<vec2u>;
var painted: texture_storage_2d<rgba16float, write>;
var sharp_sky: texture_2d<f32>;
var reduced_sky: texture_2d<f32>;
var blurred: texture_storage_3d<rgba16float, write>;

// A rectangle of light that is brightest in its middle. `size` is the tangent of half its angle
// each way.
fn softbox(direction: vec3f, centre: vec3f, size: vec2f) -> f32 {
    let forward = normalize(centre);
    let right = normalize(cross(forward, vec3f(1e-4, 1.0, 0.0)));
    let facing = max(dot(direction, forward), 1e-4);
    let place = abs(vec2f(dot(direction, right), dot(direction, cross(right, forward)))) / facing;
    let edges = 1.0 - smoothstep(0.7 * size, size, place);
    let hot_spot = exp(-2.0 * dot(place / size, place / size));
    return 2.0 * hot_spot * edges.x * edges.y;
}

// A grey cyclorama with a softbox round the sun, a cool fill and two strips for rims.
fn studio(direction: vec3f) -> vec3f {
    const WALLS = vec3f(0.07, 0.075, 0.09);
    const CEILING = vec3f(0.20, 0.23, 0.30);
    let walls = constants.background + mix(WALLS, CEILING, smoothstep(0.0, 0.9, direction.y));
    return walls
        + vec3f(1.5, 1.42, 1.3) * softbox(direction, constants.to_sun, vec2f(0.35, 0.25))
        + vec3f(0.6, 0.75, 1.0) * softbox(direction, vec3f(1.0, 0.45, 0.6), vec2f(0.45, 0.35))
        + vec3f(3.4, 3.7, 4.2) * softbox(direction, vec3f(-0.75, 0.5, -1.0), vec2f(0.42, 0.13))
        + vec3f(3.0, 2.8, 2.5) * softbox(direction, vec3f(0.7, 0.6, -1.0), vec2f(0.12, 0.3));
}

fn fractal_noise(place: vec3f) -> f32 {
    var sum = 0.0;
    var scaled = place;
    for (var amplitude = 0.5; amplitude > 0.02; amplitude *= 0.55) {
        sum += amplitude * noise(scaled);
        // Each octave is turned, so that their lattices do not line up.
        scaled = 2.1 * rotate(vec4f(0.2, 0.4, 0.4, 0.8), scaled) + 7.0;
    }
    return sum;
}

// From nearly 0, opposite the sun, to 1. It is never negative, since it is raised to powers.
fn nearness_to_sun(direction: vec3f) -> f32 {
    return max(0.5 + 0.5 * dot(direction, constants.to_sun), TINY);
}

// A painter's sky, whose colours follow the sun's height from noon to dusk.
fn daylight(direction: vec3f) -> vec3f {
    let to_sun = constants.to_sun;
    let day = smoothstep(0.0, 0.4, to_sun.y);
    let height = max(direction.y, 0.0);
    let nearness = nearness_to_sun(direction);
    let zenith = mix(vec3f(0.025, 0.05, 0.16), vec3f(0.06, 0.20, 0.62), day);
    let dusk_band = mix(vec3f(0.16, 0.14, 0.30), vec3f(0.50, 0.22, 0.26), pow(nearness, 6.0));
    let band = mix(dusk_band, vec3f(0.20, 0.42, 0.85), day);
    let dusk_horizon = mix(vec3f(0.46, 0.28, 0.30), vec3f(2.0, 0.70, 0.16), pow(nearness, 8.0));
    let horizon = mix(dusk_horizon, vec3f(0.72, 0.84, 1.0), day);
    var color = mix(mix(zenith, band, exp(-3.0 * height)), horizon, exp(-8.0 * height));
    let aureole = mix(vec3f(1.6, 0.62, 0.16), vec3f(0.9, 0.8, 0.62), day);
    color += aureole * (0.3 * pow(nearness, 60.0) + 1.2 * pow(nearness, 900.0));

    // A layer of clouds, lit on the side where it thins towards the sun.
    let place = vec3f(1.5 * direction.xz / (height + 0.12), 3.0);
    let thickness = fractal_noise(place) + constants.clouds - 0.55;
    let sunward = fractal_noise(place + vec3f(0.16 * to_sun.xz, 0.0)) + constants.clouds - 0.55;
    let cover = smoothstep(0.0, 0.3, thickness) * smoothstep(0.0, 0.1, height);
    let lit = saturate(0.65 + 4.0 * (thickness - sunward) - 0.9 * thickness);
    let shade = mix(vec3f(0.10, 0.08, 0.15), vec3f(0.42, 0.48, 0.62), day);
    let dusk_light = mix(vec3f(0.65, 0.30, 0.30), vec3f(2.2, 0.85, 0.32), pow(nearness, 10.0));
    let cloud = mix(shade, mix(dusk_light, vec3f(1.7, 1.65, 1.55), day), lit * lit);
    color = mix(color, cloud, cover * saturate(10.0 * constants.clouds));

    let ground = mix(1.0, 0.3, smoothstep(0.02, 0.5, -direction.y));
    let twilight = exp2(14.0 * min(to_sun.y, 0.0));
    return color * ground * twilight;
}

fn night(direction: vec3f) -> vec3f {
    const ZENITH = vec3f(0.0015, 0.003, 0.010);
    const HORIZON = vec3f(0.010, 0.018, 0.042);
    let halo = pow(nearness_to_sun(direction), 80.0);
    return mix(ZENITH, HORIZON, exp(-5.0 * abs(direction.y))) + vec3f(0.02, 0.028, 0.05) * halo;
}

// Black, but for a faint galactic band.
fn space(direction: vec3f) -> vec3f {
    let latitude = dot(direction, vec3f(0.48, 0.8, -0.36));
    let wisps = saturate(0.45 + 1.2 * fractal_noise(4.0 * direction));
    let band = exp(-10.0 * latitude * latitude) * wisps * wisps;
    return vec3f(0.0004, 0.0006, 0.0014) + band * vec3f(0.005, 0.005, 0.010);
}

// The mean of the picture's texels under one of the sky's, which is never the finer of the two.
fn picture_at(uv: vec2f, footprint: vec2f) -> vec3f {
    let size = vec2f(constants.picture_size);
    let low = (uv - 0.5 * footprint) * size;
    let high = (uv + 0.5 * footprint) * size;
    var sum = vec3f(0.0);
    for (var y = floor(low.y); y < high.y; y += 1.0) {
        for (var x = floor(low.x); x < high.x; x += 1.0) {
            let overlap = min(vec2f(x, y) + 1.0, high) - max(vec2f(x, y), low);
            let column = u32(x + size.x) % constants.picture_size.x;
            let row = u32(clamp(y, 0.0, size.y - 1.0));
            let texel = picture[row * constants.picture_size.x + column];
            let color = vec3f(unpack2x16float(texel.x), unpack2x16float(texel.y).x);
            sum += overlap.x * overlap.y * color;
        }
    }
    return sum / ((high.x - low.x) * (high.y - low.y));
}

fn uv_of(texel: vec2u, size: vec2u) -> vec2f {
    return vec2f(without_border(texel.x, size.x), (f32(texel.y) + 0.5) / f32(size.y));
}

@compute @workgroup_size(16, 8)
fn paint_sky(thread: Thread) {
    let size = textureDimensions(painted);
    if any(thread.global.xy >= size) {
        return;
    }
    let uv = uv_of(thread.global.xy, size);
    let direction = direction_at(uv);
    var color: vec3f;
    if constants.picture_size.x != 0u {
        color = picture_at(uv, 1.0 / vec2f(size - vec2u(2u, 0u)));
    } else if constants.kind == LIGHT_SKY_DAY {
        color = daylight(direction);
    } else if constants.kind == LIGHT_SKY_NIGHT {
        color = night(direction);
    } else if constants.kind == LIGHT_SKY_SPACE {
        color = space(direction);
    } else {
        color = studio(direction);
    }
    textureStore(painted, thread.global.xy, vec4f(color, 1.0));
}

// A box filter from the sharp sky to one with BLURRED_SKY_SIZE texels and no border.
@compute @workgroup_size(16, 8)
fn reduce_sky(thread: Thread) {
    let size = textureDimensions(sharp_sky) - vec2u(2u, 0u);
    let low = thread.global.xy * size / BLURRED_SKY_SIZE;
    let high = max((thread.global.xy + 1u) * size / BLURRED_SKY_SIZE, low + 1u);
    var sum = vec4f(0.0);
    for (var y = low.y; y < high.y; y++) {
        for (var x = low.x; x < high.x; x++) {
            sum += min(textureLoad(sharp_sky, vec2u(x + 1u, y), 0), vec4f(constants.max_radiance));
        }
    }
    textureStore(painted, thread.global.xy, sum / sum.a);
}

// Convolves the sky with Phong lobes, each a quarter as sharp as the last. The last is a cosine.
@compute @workgroup_size(8, 8)
fn blur_sky(thread: Thread) {
    let size = textureDimensions(blurred);
    let texel = dispatched_cell(thread, size);
    if any(texel >= size) {
        return;
    }
    let direction = direction_at(uv_of(texel.xy, size.xy));
    let exponent = exp2(2.0 * f32(SKY_SLICES - 1u - texel.z));
    var sum = vec4f(0.0);
    for (var y = 0u; y < BLURRED_SKY_SIZE.y; y++) {
        for (var x = 0u; x < BLURRED_SKY_SIZE.x; x++) {
            let other = direction_at((vec2f(vec2u(x, y)) + 0.5) / vec2f(BLURRED_SKY_SIZE));
            let solid_angle = length(other.xz);
            let weight = solid_angle * pow(max(dot(other, direction), TINY), exponent);
            sum += weight * textureLoad(reduced_sky, vec2u(x, y), 0);
        }
    }
    textureStore(blurred, texel, sum / sum.a);
}

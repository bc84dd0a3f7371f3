// Looks up the sky that `sky_bake.wgsl` has painted.
#include render/cell_hash
#include render/lit/equirectangular
#include render/lit/gradient_noise
#include render/lit/light

var sharp_sky: texture_2d<f32>;
var blurred_sky: texture_3d<f32>;

fn sky_uv(direction: vec3f, width: u32) -> vec2f {
    let uv = equirectangular_uv(direction);
    return vec2f(with_border(fract(uv.x + light.sky_rotation), f32(width)), uv.y);
}

// `blur` runs from 0, for the sharpest slice, to 1 for a matte surface's.
fn blurred_sky_at(direction: vec3f, blur: f32) -> vec3f {
    let uv = sky_uv(direction, BLURRED_SKY_SIZE.x + 2u);
    let slice = (blur * f32(SKY_SLICES - 1u) + 0.5) / f32(SKY_SLICES);
    return light.sky_gain * textureSampleLevel(blurred_sky, linear, vec3f(uv, slice), 0.0).rgb;
}

// The radiance that the sky gives a white, matte surface.
fn sky_irradiance(normal: vec3f) -> vec3f {
    return blurred_sky_at(normal, 1.0);
}

fn sharp_sky_at(direction: vec3f) -> vec3f {
    let uv = sky_uv(direction, textureDimensions(sharp_sky).x);
    return light.sky_gain * textureSampleLevel(sharp_sky, linear, uv, 0.0).rgb;
}

// The sky in a surface that has this roughness.
fn reflected_sky(direction: vec3f, roughness: f32) -> vec3f {
    // The roughness whose lobe is as wide as the sharpest slice's.
    const FIRST_SLICE = 0.2;
    let blur = saturate((roughness - FIRST_SLICE) / (1.0 - FIRST_SLICE));
    let blurred = blurred_sky_at(direction, blur);
    return mix(sharp_sky_at(direction), blurred, saturate(roughness / FIRST_SLICE));
}

// One star in each cell of a cube map, with many faint ones and few bright ones.
fn stars_at(direction: vec3f) -> vec3f {
    const CELLS = 70.0;
    // In pixels.
    const STAR_RADIUS = 0.75;
    let on_cube = CELLS * direction / largest(abs(direction));
    let cell = floor(on_cube + 0.5);
    let seed = hash_cell(bitcast<vec3u>(vec3i(cell)));
    let random = unpack4x8unorm(seed);
    let is_on_face = abs(cell) == vec3f(CELLS);
    let star = normalize(cell + select(0.7 * (random.xyz - 0.5), vec3f(0.0), is_on_face));
    let pixels = distance(star, direction) * view.focal / STAR_RADIUS;
    // A star's light is the same at any size of picture.
    let pixel_gain = view.focal * view.focal * 4e-7;
    let brightness = pixel_gain * 0.008 / (to_unit(hash(seed)) + 0.002);
    let tint = mix(vec3f(1.0, 0.8, 0.6), vec3f(0.65, 0.8, 1.0), random.w);
    return tint * brightness * exp(-pixels * pixels);
}

// The painted sky is several times coarser than the picture. Noise in the look-up frays its clouds.
fn frayed(direction: vec3f) -> vec3f {
    // Clouds are seen edge on, so their detail is flat.
    const FREQUENCY = vec3f(90.0, 260.0, 90.0);
    const AMPLITUDE = 0.25;
    let place = FREQUENCY * direction;
    let noise = noise_with_gradient(place) + 0.6 * noise_with_gradient(2.7 * place.zyx);
    let above_horizon = saturate(20.0 * direction.y);
    return normalize(direction + AMPLITUDE * above_horizon * noise.xyz / FREQUENCY);
}

// The sky as the camera sees it, with the sun's disc and the stars.
fn visible_sky(direction: vec3f) -> vec3f {
    const SUN_DISC_RADIUS = 0.012;
    let pixels_inside = (SUN_DISC_RADIUS - distance(direction, light.to_sun)) * view.focal;
    let disc = light.sun_disc * light.sun_color * saturate(pixels_inside);
    var painted = direction;
    if light.has_clouds != 0u {
        painted = frayed(direction);
    }
    var color = sharp_sky_at(painted) + disc;
    if light.stars > 0.0 {
        color += light.stars * stars_at(direction);
    }
    return color;
}

// Lights each particle of smoke, and splats it with no sorting.
//
// The cover sums the optical depth, which gives each pixel's opacity exactly (Beer-Lambert law).
// The film sums the particles' light, each weighted by how much of it the froxels say is seen, and
// the cover sums those weights too. `resolve_smoke` divides the one by the other. This is weighted
// blended transparency (McGuire and Bavoil 2013), with weights from a volume.
//
// A liquid's particles that have left its surface are drawn here too, as spray.
#include render/lit/froxels
#include render/lit/incident
#include render/lit/underwater
#include render/splat

// `render::lit::smoke` has the same number.
const MAX_SMOKE_RADIANCE = 8.0;
// Keeps a weight from rounding to nothing where the froxels are darker than the pixel.
const LEAST_VISIBILITY = 0.001;
const MAX_WEIGHT_GAIN = 32.0;
const MAX_WEIGHED_DEPTH = 100.0;
// Particles a pixel above which each takes one tap: on the finest level, and on the others.
const DENSE_FILM = vec2f(3.0, 1.0);
// What fits in a field of the film.
const MAX_TAP_COUNTS = 2e6;
// The Henyey-Greenstein asymmetry of the forward lobe, and its share of the light.
const FORWARD_SCATTERING = 0.6;
const FORWARD_SHARE = 0.25;
// A cloud's lit side, over a white wall's.
const SUNLIT_GAIN = 0.7;
const JITTER_CELLS = 1.4;
const SPRAY_COLOR = vec3f(0.85, 0.92, 0.97);
// In the liquid's cells, how far under the surface foam may lie and still be dry.
const FOAM_DEPTH = 2.5;
const BUBBLE_OPACITY = 0.3;
const FOAM_STREAK = 0.4;
// In the liquid's cells. Foam is soft, so that it joins into lace, but for a share that sparkles.
const FOAM_RADIUS = 0.3;
const SPARKLING_SHARE = 0.25;

struct SmokeConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    is_spray: u32,
    particles_a_pixel: f32,
    emission: f32,
}

var<immediate> constants: SmokeConstants;

// What the particle adds to the film for each count of its weight.
var<private> light_per_weight: vec3f;

// `counts` has an optical depth and a weight.
fn add_to_film(pixel: u32, counts: vec3u, dither: f32) -> Deposit {
    deposit_cover(pixel, counts.xy);
    return deposit(pixel, vec3u(f32(counts.y) * light_per_weight + fract(dither + GOLDEN)));
}

// 1 for light that is scattered evenly.
fn phase_function(cosine: f32) -> f32 {
    const G = FORWARD_SCATTERING;
    let spread = 1.0 + G * G - 2.0 * G * cosine;
    return mix(1.0, (1.0 - G * G) / (spread * sqrt(spread)), FORWARD_SHARE);
}

// `jitter` runs from 0 to 1. It hides the volume's cells, which a thin sheet would show as moiré.
fn smoke_radiance(world: vec3f, albedo: vec3f, jitter: vec3f) -> vec3f {
    let place = to_sun_space(world);
    let offset = (jitter - vec3f(0.5, 0.5, 0.7)) * JITTER_CELLS / vec3f(light.sun_cells);
    let shadow = smoke_shadow(place + offset);
    let phase = phase_function(dot(normalize(world - eye_position()), light.to_sun));
    // Light that has been scattered goes deeper, and takes on the smoke's colour (Wrenninge 2013).
    let direct = phase * exp(-shadow.resolved_depth);
    let scattered = 0.2 * albedo * exp(-0.25 * shadow.resolved_depth);
    let visibility = shadow.collider_visibility * solid_shadow(place);
    let sun = SUNLIT_GAIN * light.sun_color * visibility * (direct + scattered);
    let ambient = textureSampleLevel(ambient_volume, linear, place, 0.0).rgb;
    return albedo * (sun + ambient + 0.3 * glow_light_at(world).color + constants.emission);
}

@compute @workgroup_size(GROUP)
fn splat_smoke(thread: Thread) {
    let slot = thread_index(thread);
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let particle = load(slot);
    var level = -2.0 * LEVEL_BAND;
    if light.has_water != 0u {
        level = water_level(particle.position + view.lead * particle.velocity);
    }
    let in_air = 1.0 - smoothstep(-3.1, -2.5, level);
    if constants.is_spray != 0u && in_air == 0.0 {
        return;
    }
    let id = id_of(slot, constants.first_id);
    var seen = appearance(particle, id, slot);
    let head = to_view(seen.position);
    if head.z < near_plane() || seen.opacity == 0.0 {
        return;
    }
    if constants.is_spray != 0u {
        seen.opacity = in_air;
        seen.color = mix(SPRAY_COLOR, seen.color, 0.2);
        seen.radius = 0.0;
    }

    let random = unpack4x8unorm(hash(~id));

    // Foam on the surface stays white. Deeper down it is bubbles, in the liquid's colour.
    let jitter = unpack4x8unorm(hash(id + 1u)).xyz;
    var radiance = look.exposure_gain * smoke_radiance(seen.position, seen.color, jitter);
    let submersion = submersion_at(head);
    let wetness = smoothstep(0.5, 2.0, submersion.length / (FOAM_DEPTH * light.water_cell));
    let tint = mix(vec3f(1.0), submersion.transmittance, wetness);
    radiance *= tint * tint / max(largest(tint), 1e-4);
    let clarity = largest(tint) * mix(1.0, BUBBLE_OPACITY, wetness) * haze_transmittance(head.z);
    let optical_depth = look.film_counts * seen.opacity * clarity;

    // The weights of one pixel may all be scaled alike. So they leave out the gain for nearness,
    // and their sum is kept clear of both the rounding and the largest half float.
    let pixel = to_pixel(head);
    let in_front = smoke_in_front(pixel, max(head.z, first_slice_depth()));
    let visibility = max(exp(-in_front.resolved_depth), LEAST_VISIBILITY);
    let whole = smoke_in_front(pixel, light.froxel_depths.y);
    let weight_gain = clamp(whole.resolved_depth, 1.0, MAX_WEIGHT_GAIN)
        * min(MAX_WEIGHED_DEPTH / (whole.optical_depth + TINY), 1.0);
    let largest_weight = min(optical_depth * visibility * weight_gain * MAX_GAIN, MAX_TAP_COUNTS);
    let weight = largest_weight / gain_at(head.z);
    // Square roots keep dark smoke clear of the rounding too.
    light_per_weight = sqrt(min(radiance / MAX_SMOKE_RADIANCE, vec3f(1.0)));

    let dither = to_unit(hash(id));
    if in_air < random.x && random.y > SPARKLING_SHARE {
        seen.radius = max(seen.radius, FOAM_RADIUS * light.water_cell);
    }
    // What floats in the liquid is little blurred, or foam would look like fur.
    let open_time = look.streak * mix(FOAM_STREAK, 1.0, in_air);
    let shutter = min(open_time, f32(look.step - particle.birth) * look.dt + view.lead);
    let tail = to_view(seen.position - shutter * particle.velocity);
    let is_line = look.max_taps > 2.0 && has_visible_streak(head, tail, seen.radius);
    let at = mix(head, tail, random.z);
    // The nearest level of the film, with a little dither so that no line shows between two.
    let film_level = u32(level_for(blur_at(seen.radius, at.z)) + 0.4 + 0.25 * random.w);
    let is_dense = constants.particles_a_pixel > DENSE_FILM[min(film_level, 1u)];
    let sums = vec3f(optical_depth, weight, 0.0);
    if is_line {
        splat_line(line_between(head, tail, seen.radius, sums, look.max_taps, dither), vec2f(1.0));
    } else if is_occluded(to_pixel(at), at.z) {
        return;
    } else if is_dense {
        let place = to_pixel(at) / f32(1u << film_level) + random.xy - 0.5;
        let texel = vec2i(floor(clamp(place, vec2f(MIN_TEXEL), vec2f(MAX_TEXEL))));
        settle(splat_texel(view.levels[film_level], texel, sums * gain_at(at.z), dither));
    } else {
        splat_bilinear(film_level, to_pixel(at), sums * gain_at(at.z), dither);
    }
}

// Rays through the liquid's level set.
#include render/lit/water_field
#include render/sphere_tracing

const MAX_WATER_STEPS = 256;
// In cells. It is short enough to find a sheet.
const WATER_STEP = 0.85;
// In cells, how far each way the gradient is taken.
const NORMAL_REACH = 1.15;
const REFINEMENTS = 2;

struct WaterCrossing {
    // Where the ray enters or leaves the liquid; FAR if it does neither.
    along: f32,
    // If that is on a side of the volume, the side's outward normal. Otherwise 0.
    side_normal: vec3f,
    // The mean on the way there, per metre. It is 0 outside the liquid.
    absorption: vec3f,
}

// Waves too small for the simulation, as the slope of a few travelling sines. They fade out before
// they are fine enough to shimmer.
fn ripple_slope(world: vec3f, pixel_width: f32) -> vec3f {
    const WAVES = 9;
    var slope = vec3f(0.0);
    var wavelength = light.ripple_length;
    var place = world;
    for (var wave = 0; wave < WAVES; wave++) {
        let angle = TAU * GOLDEN * f32(wave);
        let heading = vec3f(cos(angle), 0.6 * sin(3.0 * angle), sin(angle));
        // Deep water's dispersion: shorter waves beat faster.
        let frequency = 4.0 * sqrt(light.ripple_length / wavelength);
        let phase = TAU * dot(heading, place) / wavelength - frequency * light.time + 5.0 * angle;
        slope += heading * cos(phase) * saturate(wavelength / (4.0 * pixel_width) - 1.0);
        // Each wave bends the next, so that they make no lattice.
        place += heading * (0.13 * wavelength * sin(phase));
        wavelength *= 0.84;
    }
    return 0.06 * light.ripples * slope;
}

// Points out of the liquid.
fn water_normal(ray: Ray, crossing: WaterCrossing, has_ripples: bool) -> vec3f {
    if any(crossing.side_normal != vec3f(0.0)) {
        return crossing.side_normal;
    }
    let world = point_on(ray, crossing.along);
    var gradient = vec3f(0.0);
    for (var side = 0u; side < 6u; side++) {
        let axis = vec3f(vec3u(side / 2u) == vec3u(0u, 1u, 2u));
        let direction = select(-axis, axis, side % 2u == 1u);
        gradient += direction * water_at(world + NORMAL_REACH * light.water_cell * direction).x;
    }
    let normal = normalize(vec3f(0.0, 1e-6, 0.0) - gradient);
    if !has_ripples || light.ripples == 0.0 {
        return normal;
    }
    let slope = ripple_slope(world, pixel_width_at(ray, crossing.along));
    return normalize(normal - slope + dot(slope, normal) * normal);
}

// `is_inside` says where the ray starts. It may start on the surface, or on a side.
fn march_water(ray: Ray, is_inside: bool) -> WaterCrossing {
    let cell = light.water_cell;
    let sides = cross_box(ray, light.water_min, light.water_max);
    let sign = select(-1.0, 1.0, is_inside);
    let begin = max(sides.entry, ray.start);
    let end = sides.exit;
    let crosses_volume = end - begin > 0.01 * cell;
    let enters_by_side = sides.entry > ray.start && !is_inside;

    // The level changes sign between these two places: how far along, and the level there.
    var near = vec2f(begin, 0.0);
    var far = vec2f(FAR, 0.0);
    var optical_depth = vec3f(0.0);
    var along = begin + select(min(0.3 * cell, end - begin), 0.0, enters_by_side);
    for (var step = 0; step < MAX_WATER_STEPS && crosses_volume; step++) {
        let texel = water_at(point_on(ray, along));
        let clearance = sign * texel.x;
        if clearance < 0.0 {
            far = vec2f(along, texel.x);
            break;
        }
        optical_depth += texel.yzw * (along - near.x);
        near = vec2f(along, texel.x);
        if along >= end {
            break;
        }
        // The air can hide a sheet of liquid, but the liquid hides no sheet of air.
        let free_cells = select(clearance - LEVEL_BAND + WATER_STEP, clearance, is_inside);
        along = min(along + cell * max(free_cells, WATER_STEP), end);
    }

    var crossing = WaterCrossing(FAR, vec3f(0.0), vec3f(0.0));
    if is_inside {
        crossing.absorption = optical_depth / max(near.x - begin, TINY);
    }
    if far.x == begin && enters_by_side {
        crossing.along = begin;
        crossing.side_normal = sides.entry_normal;
    } else if far.x < FAR {
        // The secant method, kept within the bracket.
        for (var round = 0; round < REFINEMENTS; round++) {
            let guess = mix(near.x, far.x, near.y / (near.y - far.y));
            let middle = vec2f(guess, water_at(point_on(ray, guess)).x);
            let is_past = sign * middle.y < 0.0;
            far = select(far, middle, is_past);
            near = select(middle, near, is_past);
        }
        crossing.along = mix(near.x, far.x, near.y / (near.y - far.y));
    } else if is_inside {
        // It leaves the bottom a little late, so that it first meets any floor there.
        let delay = 0.5 * cell / max(-ray.direction.y, 0.1) * f32(sides.exit_normal.y < 0.0);
        crossing.along = max(end, 0.0) + delay;
        crossing.side_normal = sides.exit_normal;
    }
    return crossing;
}

struct Refraction {
    // Reflected, when all the light is.
    direction: vec3f,
    is_total_reflection: bool,
    reflectance: f32,
    // The normal on the side that the ray came from.
    normal: vec3f,
}

// Snell's law and Fresnel's equations. `ratio` is the index here over the index beyond.
fn refraction_at(direction: vec3f, normal: vec3f, ratio: f32) -> Refraction {
    // A smoothed normal can face away from a ray that grazes the surface.
    const LEAST_COSINE = 0.04;
    let facing = normalize(normal - direction * max(dot(direction, normal) + LEAST_COSINE, 0.0));
    let incident = -dot(direction, facing);
    let square = 1.0 - ratio * ratio * (1.0 - incident * incident);
    if square <= 0.0 {
        return Refraction(reflect(direction, facing), true, 0.0, facing);
    }
    let leaving = sqrt(square);
    let amplitudes = vec2f(ratio * incident - leaving, incident - ratio * leaving)
        / vec2f(ratio * incident + leaving, incident + ratio * leaving);
    let refracted = ratio * direction + (ratio * incident - leaving) * facing;
    return Refraction(normalize(refracted), false, 0.5 * dot(amplitudes, amplitudes), facing);
}

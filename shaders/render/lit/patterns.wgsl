// Procedural patterns for colliders. Each is filtered over a pixel's footprint, so none shimmers.
#include render/lit/shading

struct Pattern {
    // A factor on the colour.
    tint: vec3f,
    // Added to the roughness.
    roughening: f32,
    // The gradient of a bump map, in the collider's own axes.
    slope: vec3f,
}

// The share of a box filter that lines of this width, one unit apart, cover.
fn line_coverage(place: vec2f, width: f32, footprint: vec2f) -> f32 {
    let high = place + 0.5 * (width + footprint);
    let low = high - footprint;
    let covered = (floor(high) - floor(low)) * width + min(fract(high), vec2f(width))
        - min(fract(low), vec2f(width));
    let clear = 1.0 - saturate(covered / footprint);
    return 1.0 - clear.x * clear.y;
}

// From -1 to 1. A square wave's box filter is the difference of two triangle waves.
fn checker(place: vec2f, footprint: vec2f) -> f32 {
    let low = abs(fract(0.5 * (place - 0.5 * footprint)) - 0.5);
    let high = abs(fract(0.5 * (place + 0.5 * footprint)) - 0.5);
    let waves = 2.0 * (low - high) / footprint;
    return waves.x * waves.y;
}

// Octaves of noise down to the footprint: their gradient, and in `w` their sum.
fn rough_noise(place: vec3f, footprint: f32) -> vec4f {
    const OCTAVES = 5;
    const TURN = vec4f(0.2, 0.4, 0.4, 0.8);
    var sum = vec4f(0.0);
    var frequency = 1.0;
    var amplitude = 0.5;
    var turn = TURN;
    for (var octave = 0; octave < OCTAVES && frequency * footprint < 0.5; octave++) {
        let value = noise_with_gradient(frequency * rotate(turn, place));
        let weight = amplitude * saturate(2.0 - 4.0 * frequency * footprint);
        sum += weight * vec4f(frequency * unrotate(turn, value.xyz), value.w);
        frequency *= 2.4;
        amplitude *= 0.55;
        turn = multiply_quaternions(TURN, turn);
    }
    return sum;
}

// `place`, `normal` and `footprint` are in the collider's own axes, in units of the pattern's size.
fn pattern_at(kind: u32, place: vec3f, normal: vec3f, footprint: vec3f) -> Pattern {
    // Flat patterns are projected along the axis that the surface faces most.
    var flat = place.xz;
    var flat_footprint = footprint.xz;
    if abs(normal.x) == largest(abs(normal)) {
        flat = place.zy;
        flat_footprint = footprint.zy;
    } else if abs(normal.z) == largest(abs(normal)) {
        flat = place.xy;
        flat_footprint = footprint.xy;
    }
    var pattern = Pattern(vec3f(1.0), 0.0, vec3f(0.0));
    if kind == COLLIDER_PATTERN_CHECKER {
        pattern.tint *= 0.75 + 0.25 * checker(flat, flat_footprint);
    } else if kind == COLLIDER_PATTERN_GRID {
        pattern.tint *= 1.0 + 0.9 * line_coverage(flat, 0.02, flat_footprint);
    } else if kind == COLLIDER_PATTERN_TILES {
        let grout = line_coverage(flat, 0.05, flat_footprint);
        let tile = bitcast<vec2u>(vec2i(floor(flat)));
        let is_resolved = saturate(1.0 - length(flat_footprint));
        let variation = (to_unit(hash(tile.x + hash(tile.y))) - 0.5) * is_resolved;
        pattern.tint *= mix(0.9 + 0.2 * variation, 0.35, grout);
        pattern.roughening = 0.5 * grout;
    } else if kind != COLLIDER_PATTERN_PLAIN {
        var stretch = vec3f(1.0);
        if kind == COLLIDER_PATTERN_BANDS {
            stretch = vec3f(0.06, 1.0, 0.06);
        }
        let rough = rough_noise(stretch * place, largest(footprint));
        if kind == COLLIDER_PATTERN_STONE {
            pattern.tint = 0.85 + rough.w * vec3f(0.8, 0.72, 0.6);
            pattern.slope = 0.22 * rough.xyz;
        } else if kind == COLLIDER_PATTERN_SAND {
            // Ripples that wander, and are lost in the distance.
            let phase = TAU * (dot(place, vec3f(1.8, 0.0, 0.6)) + 0.9 * rough.w);
            let ripple = saturate(1.0 - 4.0 * largest(footprint)) * cos(phase);
            pattern.tint *= 0.92 + 0.15 * rough.w;
            pattern.slope = 0.03 * rough.xyz + ripple * vec3f(0.1, 0.0, 0.033);
        } else {
            pattern.tint = 0.8 + rough.w * vec3f(0.45, 0.6, 0.8);
        }
    }
    return pattern;
}

// The normal of the side by which a ray enters a box. One that only grazes an edge counts as a hit,
// and the distance's own gradient there would glint.
fn facing_side(shape: Collider, ray: Ray) -> vec3f {
    let own = in_own_axes(shape, ray);
    return rotate(shape.rotation, cross_box(own, -0.5 * shape.size, 0.5 * shape.size).entry_normal);
}

// How a collider looks at a point that a ray has hit.
fn collider_surface_point(index: u32, ray: Ray, along: f32) -> SurfacePoint {
    let shape = colliders[index];
    let material = light.materials[index];
    let point = point_on(ray, along);
    var normal = shading_normal(shape, point);
    let is_opaque = shape.mode != COLLIDER_MODE_CONTAINER && material.glass == 0.0;
    if shape.kind == COLLIDER_BOX && is_opaque {
        normal = facing_side(shape, ray);
    }

    // A pixel's footprint is stretched along the ray, the more the flatter that lies.
    let facing = dot(ray.direction, normal);
    let long_axis = (ray.direction - facing * normal) / max(abs(facing), 0.02);
    let scale = 1.0 / material.pattern_size;
    let footprint = pixel_width_at(ray, along) * (1.0 + abs(unrotate(shape.rotation, long_axis)));
    let pattern = pattern_at(
        material.pattern,
        scale * unrotate(shape.rotation, point - shape.position),
        unrotate(shape.rotation, normal),
        scale * footprint + 1e-3,
    );
    let slope = rotate(shape.rotation, pattern.slope);
    let dimming = select(1.0, 0.3, shape.mode == COLLIDER_MODE_SINK);
    return SurfacePoint(
        saturate(dimming * pow(shape.color + 1e-9, vec3f(2.2)) * pattern.tint),
        saturate(material.roughness + pattern.roughening),
        normalize(normal - slope + dot(slope, normal) * normal),
        material.metal,
    );
}

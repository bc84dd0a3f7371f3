// Fast approximate antialiasing (Lottes 2009) of the image `source`.
#include render/upsample

// The short form, which blurs along any edge in the pixel.
fn fxaa(place: vec2f) -> vec4f {
    let luma = sqrt(vec4f(
        luminance(source_at(place + vec2f(-0.5, -0.5)).rgb),
        luminance(source_at(place + vec2f(0.5, -0.5)).rgb),
        luminance(source_at(place + vec2f(-0.5, 0.5)).rgb),
        luminance(source_at(place + 0.5).rgb),
    ));
    return blur_along_edge(place, luma);
}

// The same for the coverage alone, whose edges a dark surface's light does not show.
fn fxaa_of_coverage(place: vec2f) -> f32 {
    let coverage = vec4f(
        source_at(place + vec2f(-0.5, -0.5)).a,
        source_at(place + vec2f(0.5, -0.5)).a,
        source_at(place + vec2f(-0.5, 0.5)).a,
        source_at(place + 0.5).a,
    );
    return blur_along_edge(place, coverage).a;
}

// `luma` is that of the pixel's corners, row by row.
fn blur_along_edge(place: vec2f, luma: vec4f) -> vec4f {
    // Keeps the blur short where there is little contrast.
    const DIRECTION_REDUCE = 0.04;
    // In pixels.
    const MAX_SPAN = 3.0;
    let edge = vec2f(luma.z + luma.w - luma.x - luma.y, luma.x + luma.z - luma.y - luma.w);
    let shorter = min(abs(edge.x), abs(edge.y)) + DIRECTION_REDUCE;
    let span = clamp(edge / shorter, vec2f(-MAX_SPAN), vec2f(MAX_SPAN));
    let inner_taps = source_at(place + span / 6.0) + source_at(place - span / 6.0);
    let outer_taps = source_at(place + span / 2.0) + source_at(place - span / 2.0);
    return 0.3 * inner_taps + 0.2 * outer_taps;
}

// About as the eye will see it, after the tone map.
fn luma_at(place: vec2f) -> f32 {
    let light = luminance(source_at(place).rgb);
    return sqrt(light / (1.0 + light)) + 0.1 * source_at(place).a;
}

// The long form, which follows an edge to the ends of its step. It smooths edges that are nearly
// level, and leaves all else sharp.
fn fxaa_with_search(place: vec2f) -> vec4f {
    const LEAST_CONTRAST = 0.05;
    const SEARCH_STEPS = 7;
    let middle = luma_at(place);
    let before = vec2f(luma_at(place - vec2f(1.0, 0.0)), luma_at(place - vec2f(0.0, 1.0)));
    let after = vec2f(luma_at(place + vec2f(1.0, 0.0)), luma_at(place + vec2f(0.0, 1.0)));
    let contrasts = max(abs(before - middle), abs(after - middle));
    let contrast = max(contrasts.x, contrasts.y);
    if contrast < LEAST_CONTRAST {
        return source_at(place);
    }

    // The corners tell which way a step of a slanting edge runs.
    let falling = luma_at(place + 0.5) - luma_at(place - 0.5);
    let rising = luma_at(place + vec2f(0.5, -0.5)) - luma_at(place + vec2f(-0.5, 0.5));
    let across = abs(vec2f(falling + rising, falling - rising)) + 0.5 * contrasts;
    let axis = select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), across.x > across.y);
    let differences = vec2f(dot(before, axis), dot(after, axis)) - middle;
    let is_after = abs(differences.y) > abs(differences.x);
    let difference = select(differences.x, differences.y, is_after);
    let normal = select(-axis, axis, is_after);

    // For each way along the edge, how far its step goes and how the luma changes there.
    let on_edge = place + 0.5 * normal;
    var reach = vec2f(0.0);
    var change = vec2f(0.0);
    var stride = 1.0;
    for (var step = 0; step < SEARCH_STEPS; step++) {
        let goes_on = abs(change) < vec2f(0.25 * abs(difference));
        if !any(goes_on) {
            break;
        }
        reach += stride * vec2f(goes_on);
        let ends = vec2f(
            luma_at(on_edge - reach.x * axis.yx),
            luma_at(on_edge + reach.y * axis.yx),
        );
        change = ends - (middle + 0.5 * difference);
        stride *= 1.45;
    }
    let nearer_change = select(change.y, change.x, reach.x < reach.y);
    let is_cut = nearer_change * difference > 0.0;
    let along_step = f32(is_cut) * (0.5 - min(reach.x, reach.y) / (reach.x + reach.y));
    // A detail that is smaller than a pixel has no step.
    let standing_out = saturate(abs(0.25 * dot(before + after, vec2f(1.0)) - middle) / contrast);
    return source_at(place + normal * max(along_step, 0.6 * standing_out));
}

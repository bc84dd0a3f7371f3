// The light that arrives at a point, from the maps and volumes that earlier passes have filled.
#include render/lit/glow_space
#include render/lit/sky

// In sun space: the smoke's optical depth towards the sun, the share of the sun that colliders
// leave, the cell's own optical depth, and the first again as far as the cells resolve it.
var sun_volume: texture_3d<f32>;
// In sun space: the light that reaches smoke from all sides, and the share of the sky that it sees.
var ambient_volume: texture_3d<f32>;
// Across sun space: how much of a texel solid particles cover, and times that, the mean and the
// deviation of their depths.
var solid_shadows: texture_2d<f32>;
// Across sun space: the sun's light after the liquid, and the depth at which it entered.
var caustics: texture_2d<f32>;
// In glow space: the glows' light in its first half, and its mean direction in the second.
var glow_volume: texture_3d<f32>;

// A variance shadow map (Donnelly and Lauritzen 2006), of the texels that hold a particle.
fn solid_shadow(place: vec3f) -> f32 {
    // Chebyshev's bound lets light through beneath this.
    const LEAK = 0.15;
    if light.solid_shadow == 0.0 {
        return 1.0;
    }
    let texel = textureSampleLevel(solid_shadows, linear, place.xy, 0.0);
    let moments = texel.yz / max(texel.x, 1e-4);
    let bias = 1.5 * view.caster_radius / light.sun_extent.z + 0.002;
    let behind = max(place.z - moments.x - bias, 0.0);
    let variance = moments.y * moments.y + 0.25 * bias * bias;
    let lit = saturate((variance / (variance + behind * behind) - LEAK) / (1.0 - LEAK));
    return 1.0 - light.solid_shadow * texel.x * (1.0 - lit) * within_sun_space(place);
}

// The liquid's tinted shadow and its caustics.
fn water_shadow(place: vec3f) -> vec3f {
    // In the liquid's cells, the depth over which they appear.
    const ONSET = 4.0;
    if light.has_water == 0u {
        return vec3f(1.0);
    }
    let texel = textureSampleLevel(caustics, linear, place.xy, 0.0);
    let beneath = (place.z - texel.a) * light.sun_extent.z / light.water_cell;
    return mix(vec3f(1.0), texel.rgb, saturate(beneath / ONSET) * within_sun_space(place));
}

struct SmokeShadow {
    optical_depth: f32,
    // For shading the smoke itself.
    resolved_depth: f32,
    // The share of the sun that colliders leave, as sharp as the volume's cells allow.
    collider_visibility: f32,
}

fn smoke_shadow(place: vec3f) -> SmokeShadow {
    if light.has_smoke == 0u {
        return SmokeShadow(0.0, 0.0, 1.0);
    }
    // Half of this cell is because each holds the depth at its far side. The other half keeps the
    // lit side of dense smoke from shading itself.
    let nearer = place - vec3f(0.0, 0.0, 1.0 / f32(light.sun_cells.z));
    let texel = textureSampleLevel(sun_volume, linear, nearer, 0.0);
    let weight = within_sun_space(place);
    return SmokeShadow(weight * texel.x, weight * texel.w, mix(1.0, texel.y, weight));
}

// The share of the sky that smoke leaves in sight.
fn smoke_occlusion(place: vec3f) -> f32 {
    if light.has_smoke == 0u {
        return 1.0;
    }
    let visibility = textureSampleLevel(ambient_volume, linear, place, 0.0).a;
    let to_side = 0.5 - largest(abs(place - 0.5));
    return mix(1.0, visibility, saturate(10.0 * to_side));
}

struct GlowLight {
    // The radiance of a white surface that faces it.
    color: vec3f,
    // Towards it. The shorter it is, the more the light comes from all sides.
    direction: vec3f,
}

fn glow_light_at(world: vec3f) -> GlowLight {
    if light.glow_unit == 0.0 {
        return GlowLight();
    }
    let half_cell = 0.5 / f32(textureDimensions(glow_volume).x);
    let place = clamp(to_glow_space(world), vec3f(half_cell), vec3f(1.0 - half_cell));
    let first = vec3f(place.xy, 0.5 * place.z);
    return GlowLight(
        textureSampleLevel(glow_volume, linear, first, 0.0).rgb,
        textureSampleLevel(glow_volume, linear, first + vec3f(0.0, 0.0, 0.5), 0.0).xyz,
    );
}

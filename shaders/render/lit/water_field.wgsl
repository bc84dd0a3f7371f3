// The liquid as a level set, which `water_build.wgsl` makes.
#include render/lit/light

// The level in `x`: positive in the liquid, and near the surface about the distance in cells. The
// rest is the absorption of red, green and blue, per metre.
var water_field: texture_3d<f32>;

// `render::lit::uniform` has the same number.
const MAX_ABSORPTION_PER_MURK = 4.0;
// A level beyond this says that the excess, in cells, is free of any surface.
const LEVEL_BAND = 3.2;

// From 0 to 1 across the volume.
fn to_water_space(world: vec3f) -> vec3f {
    return (world - light.water_min) / (light.water_max - light.water_min);
}

fn water_at(world: vec3f) -> vec4f {
    return textureSampleLevel(water_field, linear, to_water_space(world), 0.0);
}

// The same level, but that of empty air outside the volume.
fn water_level(world: vec3f) -> f32 {
    let margin = 2.0 * light.water_cell;
    let is_within = all(world > light.water_min - margin) && all(world < light.water_max + margin);
    return select(-2.0 * LEVEL_BAND, water_at(world).x, is_within);
}

// Glow space squeezes the whole world into a unit cube, with most of its room near the scene.
#include render/lit/light

// In the scene's radii, the distance that lies half way to the cube's side.
const GLOW_SPACE_SCALE = 0.7;

fn to_glow_space(world: vec3f) -> vec3f {
    let offset = (world - light.scene_centre) / (GLOW_SPACE_SCALE * light.scene_radius);
    return 0.5 + 0.5 * offset / (1.0 + abs(offset));
}

fn from_glow_space(place: vec3f) -> vec3f {
    let squeezed = clamp(2.0 * place - 1.0, vec3f(-0.999), vec3f(0.999));
    let offset = squeezed / (1.0 - abs(squeezed));
    return light.scene_centre + offset * (GLOW_SPACE_SCALE * light.scene_radius);
}

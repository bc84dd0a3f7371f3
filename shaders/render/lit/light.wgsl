// The light of a scene that asks for it, and where its volumes lie. `render::lit::uniform` has the
// twins of these structs.
#include lib/params
#include render/view

// The scene's colliders, and the floor of its bounds.
const MAX_DRAWN_COLLIDERS = 33u;

struct Material {
    roughness: f32,
    metal: f32,
    glass: f32,
    // One of the COLLIDER_PATTERN constants.
    pattern: u32,
    pattern_size: f32,
    // Of a ball about the collider's position that holds it.
    bounding_radius: f32,
    // Whether it is a wall to any liquid, and not scenery or a sink.
    stops_liquid: u32,
    padding: u32,
}

struct Light {
    // Sun space is a unit cube round the scene. Its z runs along the sun's rays.
    sun_from_world: mat4x4f,
    world_from_sun: mat4x4f,
    materials: array<Material, MAX_DRAWN_COLLIDERS>,
    to_sun: vec3f,
    // The tangent of the sun's angular radius.
    sun_radius: f32,
    // The radiance of a white surface that faces the sun.
    sun_color: vec3f,
    sky_gain: f32,
    // The sides of sun space, in metres.
    sun_extent: vec3f,
    // In turns about the vertical.
    sky_rotation: f32,
    // The ball round the part of the world in which particles cast shadows.
    scene_centre: vec3f,
    scene_radius: f32,
    // The cells of the smoke's volume in sun space, and the area in m² that one count stands for.
    sun_cells: vec3u,
    area_unit: f32,
    // The same in the camera's frustum, where a cell is this many pixels wide.
    froxels: vec3u,
    froxel_width: f32,
    // The liquid's volume fills this box with cells that are nearly cubes, of this side.
    water_cells: vec3u,
    water_cell: f32,
    water_min: vec3f,
    // The most that any liquid absorbs in one metre.
    max_absorption: f32,
    water_max: vec3f,
    cloudiness: f32,
    // The depths of the first froxel's front and the last one's back.
    froxel_depths: vec2f,
    ripples: f32,
    ripple_length: f32,
    time: f32,
    // Extinction, per metre.
    haze: f32,
    stars: f32,
    // Whether the sky is seen behind the scene, and not the look's background.
    shows_sky: u32,
    collider_count: u32,
    has_smoke: u32,
    has_water: u32,
    has_solids: u32,
    // The radiant intensity of one count of the glows' light; 0 when they light nothing.
    glow_unit: f32,
    draws_edges: u32,
    // The liquid's index of refraction.
    ior: f32,
    // How bright the sun's disc is, over a white surface that faces it.
    sun_disc: f32,
    // How dark the shadows of solid particles are.
    solid_shadow: f32,
    has_clouds: u32,
}

var<uniform> light: Light;
var linear: sampler;

fn to_sun_space(world: vec3f) -> vec3f {
    return (light.sun_from_world * vec4f(world, 1.0)).xyz;
}

fn from_sun_space(place: vec3f) -> vec3f {
    return (light.world_from_sun * vec4f(place, 1.0)).xyz;
}

// 1 where the sun's rays to a place have crossed sun space, and 0 elsewhere.
fn within_sun_space(place: vec3f) -> f32 {
    const FADE_WIDTH = 0.02;
    let to_side = 0.5 - max(abs(place.x - 0.5), abs(place.y - 0.5));
    return saturate(to_side / FADE_WIDTH) * f32(place.z > 0.0);
}

// The share of light that crosses so much haze.
fn haze_transmittance(distance: f32) -> f32 {
    return exp(-light.haze * distance);
}

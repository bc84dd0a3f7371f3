// The camera, and what all the systems of one frame share. `render::view::View` is its twin.
#include lib/math

// The film has this many levels, each half the size of the last. A blurred glow lands on a coarse
// one.
const LEVELS = 7u;
const SHADOW_SIZE = 1024u;
const LARGEST_HALF = 65000.0;
// The steps of the R2 low-discrepancy sequence, which turn each pixel's spiral of taps.
const R2_STEPS = vec2f(0.7548777, 0.5698403);

struct View {
    view_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // Each level's width, height and first pixel in the film.
    levels: array<vec4u, LEVELS>,
    bounds_min: vec3f,
    draws_box: u32,
    bounds_max: vec3f,
    collider_count: u32,
    // The sphere that the shadow map covers, about the camera's target.
    shadow_centre: vec3f,
    shadow_radius: f32,
    size: vec2u,
    // The pixel that the camera looks at, and the focal length in pixels.
    centre: vec2f,
    focal: f32,
    distance: f32,
    // Seconds by which the drawn moment is past the state.
    lead: f32,
    // Whether `depths` holds anything, and whether a liquid's surface has been drawn.
    has_depth: u32,
    has_liquid: u32,
    // How dark shadows are, and the largest radius among the particles that cast them.
    shadow: f32,
    caster_radius: f32,
    refraction: f32,
    // The largest `murk` among the liquids.
    murk: f32,
    // Scales the light on colliders and the floor.
    backdrop_gain: f32,
    // Whether this is the view in a polished floor. If so: that floor's height, how much of a
    // mirror it is, what it reflects head on, and the pixels by which it blurs.
    is_mirrored: u32,
    mirror_height: f32,
    mirror_gain: f32,
    mirror_reflectance: f32,
    mirror_blur: f32,
    // Whether the picture has alpha in the place of a background.
    is_transparent: u32,
}

var<uniform> view: View;

// Right, down, and depth in front of the camera.
fn to_view(world: vec3f) -> vec3f {
    return (view.view_from_world * vec4f(world, 1.0)).xyz;
}

fn to_pixel(seen: vec3f) -> vec2f {
    return view.centre + seen.xy * (view.focal / seen.z);
}

fn from_pixel(pixel: vec2f, depth: f32) -> vec3f {
    return vec3f((pixel - view.centre) * (depth / view.focal), depth);
}

fn eye_position() -> vec3f {
    return view.world_from_view[3].xyz;
}

fn near_plane() -> f32 {
    return 0.02 * view.distance;
}

fn pixel_index(pixel: vec2i) -> u32 {
    let inside = vec2u(clamp(pixel, vec2i(0), vec2i(view.size) - 1));
    return inside.y * view.size.x + inside.x;
}

// The camera and the look of one frame. `render::view::View` is its twin.
#include lib/math

// The film has this many levels, each half the size of the last. A blurred glow lands on a coarse one.
const LEVELS = 7u;
const PALETTE_SIZE = 64u;

struct View {
    view_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // Linear colours.
    palette: array<vec4f, PALETTE_SIZE>,
    // For each emitter, the lifetime in steps, its variation, and the colour as a 24-bit number.
    lives: array<vec4f, 16>,
    // Each level's width, height and first pixel in the film.
    levels: array<vec4u, LEVELS>,
    // `w` is 1 when the box is drawn.
    bounds_min: vec4f,
    // `w` is the longest trail segment: a longer one crossed a wrapped side.
    bounds_max: vec4f,
    // The camera's target, and the radius about it that shadows cover.
    stage: vec4f,
    size: vec2u,
    // The pixel that the camera looks at, and the focal length in pixels.
    centre: vec2f,
    focal: f32,
    distance: f32,
    // Seconds by which the drawn moment is past the state.
    lead: f32,
    dt: f32,
    step: u32,
    seed: u32,
    has_ids: u32,
    is_compact: u32,
    species: u32,
    color_by: u32,
    radius: f32,
    growth: f32,
    fade_in: f32,
    fade_out: f32,
    streak: f32,
    // The blur, in pixels, of something far beyond the focus.
    defocus: f32,
    focus: f32,
    // Film counts for a white particle at the camera's distance.
    quantum: f32,
    // The most samples that one particle may take.
    most_taps: f32,
    // Whether `depths` holds the stage.
    occluded: u32,
    // Whether the film gathers a liquid's optical depth instead of light.
    absorbs: u32,
    // Whether the levels above the first are in use.
    blurs: u32,
    density_cell: f32,
    density_unit: f32,
    occlusion: f32,
    shadow: f32,
    refraction: f32,
    // Scales the light on the stage and on solids.
    lighting: f32,
    collider_count: u32,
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

fn near_plane() -> f32 {
    return 0.02 * view.distance;
}

fn pixel_index(pixel: vec2i) -> u32 {
    let inside = vec2u(clamp(pixel, vec2i(0), vec2i(view.size) - 1));
    return inside.y * view.size.x + inside.x;
}

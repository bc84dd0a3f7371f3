// How one system is drawn in one frame. `render::layer::SystemLook` is its twin.
#include lib/params

const PALETTE_SIZE = 64u;
const CURVE_SAMPLES = 65u;

struct SystemLook {
    // Linear colours.
    palette: array<vec4f, PALETTE_SIZE>,
    // Over a life: a linear colour, premultiplied by its amount, and in `x` a factor on the radius.
    color_curve: array<vec4f, CURVE_SAMPLES>,
    size_curve: array<vec4f, CURVE_SAMPLES>,
    // For each emitter, the lifetime in steps, its variation, the colour as a 24-bit number, and
    // the share of its particles that is dust with a layer of its own.
    emitters: array<vec4f, 16>,
    // The system's own step, its number, and the seed of its lifetimes.
    dt: f32,
    step: u32,
    seed: u32,
    has_ids: u32,
    is_compact: u32,
    has_color_curve: u32,
    has_size_curve: u32,
    species: u32,
    // One of the LOOK_COLOR constants.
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
    film_counts: f32,
    // The most samples that one particle may take.
    max_taps: f32,
    // Whether the film gathers a liquid's optical depth instead of light.
    absorbs: u32,
    // Whether it may use the film's levels above the first.
    blurs: u32,
    density_cell: f32,
    density_unit: f32,
    occlusion: f32,
    // Scales the light on solids and on a liquid.
    exposure_gain: f32,
    // A longer segment of a trail has crossed a wrapped side.
    max_trail_segment: f32,
    // Whether this is that layer.
    draws_dust: u32,
    // How far a morph has put the particles' own colours in the place of `color_by`.
    own_color_share: f32,
}

var<uniform> look: SystemLook;

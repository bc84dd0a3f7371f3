//! about = """Draws each particle to its own point of a word, a picture or a mesh, and settles it \
//!     there in that point's colour. Of several, the one that started last acts."""
//! [params]
//! text = {
//!     value = "Motefield", editor = "lines",
//!     help = "The words to form, in any script and on any number of lines.",
//! }
//! path = {
//!     value = "", type = "file",
//!     label = "or a file",
//!     help = "Any file that a `file` emitter reads. It takes the place of `text`.",
//! }
//! width = {
//!     value = 2, range = [0.1, 10], unit = "m",
//!     help = "The length of the shape's longest side.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "The shape's centre.",
//! }
//! rotation = {
//!     value = [0, 0, 0], type = "rotation", range = [-180, 180], unit = "°",
//!     advanced = true,
//!     help = "Turns the shape about x, then y, then z.",
//! }
//! color = {
//!     value = "#ffb46e", type = "color",
//!     help = "The colour of a word, or of a file that has none of its own.",
//! }
//! stiffness = {
//!     value = 25, range = [0, 400], log = true, unit = "1/s²",
//!     help = "The acceleration for each metre from the point. At 25 the way takes about a second.",
//! }
//! burst = {
//!     value = 0, range = [0, 10], unit = "m/s",
//!     help = "The speed with which it throws the particles apart as it starts.",
//! }
//! stagger = {
//!     value = 0.6, range = [0, 4], unit = "s",
//!     advanced = true,
//!     help = "The time over which the particles set out, from the shape's left to its right.",
//! }
//! swirl = {
//!     value = 0.5, range = [0, 1], strict = true,
//!     advanced = true,
//!     help = "How far their paths curl on the way. At 0 they are straight.",
//! }
//! hold = {
//!     value = 1, range = [0, 1], strict = true,
//!     advanced = true,
//!     help = "How much it cancels the forces that started no later than it. Later ones act in full.",
//! }
//! recolor = {
//!     value = true, label = "recolour",
//!     advanced = true,
//!     help = "Gives the particles the shape's colours, whatever the look colours them by.",
//! }
//! thickness = {
//!     value = 0, range = [0, 1], unit = "m",
//!     advanced = true,
//!     help = "The depth that is added to the shape.",
//! }
//! font = {
//!     value = "", editor = "font",
//!     advanced = true,
//!     help = "An installed family, or one of its faces. When it is empty, the built-in font is used.",
//! }
//! font_file = {
//!     value = "", type = "file",
//!     advanced = true,
//!     help = "A TrueType or OpenType file. It takes the place of `font`.",
//! }
//! align = {
//!     value = "center", choices = "left center right", host = true,
//!     advanced = true,
//!     help = "How the lines stand under one another.",
//! }
//! line_spacing = {
//!     value = 1, range = [0.5, 3], limit = [0, 100], unit = "×", fixed = true, host = true,
//!     advanced = true,
//!     help = "The distance between the lines, relative to the usual one.",
//! }
//! surface = {
//!     value = true, host = true,
//!     advanced = true,
//!     help = "Samples a PLY's faces, where it has any, instead of taking its vertices.",
//! }
//! keep_ground = {
//!     value = false, host = true,
//!     advanced = true,
//!     help = "Keeps a picture's plain background, which is otherwise left out.",
//! }

// Only one morph acts at a time, so this force is not in the force stack. The host picks it for
// each step (`sim::morph`), and this file takes the place of `sim/morph.wgsl`.

// The progress at which the spring has its whole stiffness, and at which the paths stop curling.
const MORPH_EASED_IN = 2.5;
const MORPH_STRAIGHT = 7.0;

fn morph_pull(position: vec3f, id: u32, row: u32) -> MorphPull {
    // The part of a particle's delay that is random. The rest sweeps along the shape.
    const RANDOM_DELAY = 0.35;
    let morph = params.morphs[row];
    var pull: MorphPull;
    if morph.is_acting == 0u {
        return pull;
    }
    var random = random_for(params.seed, id, ~0u);
    var place = vec3f(0.0);
    pull.color = morph.color;
    if morph.point_count > 0u {
        // Any run of the points covers the shape evenly. See `sim::point_order`.
        let point = shape_points[morph.first_point + id % morph.point_count];
        place = bitcast<vec3f>(point.xyz);
        pull.color = select(morph.color, unpack4x8unorm(point.w).rgb, point.w >= OWN_COLOR);
    }
    let delay = morph.stagger * mix(place.x + 0.5, next_unit(&random), RANDOM_DELAY);
    let depth = morph.thickness * (next_unit(&random) - 0.5);
    if id >= morph.point_count {
        // More particles than points fill the gaps between them.
        place += morph.point_spacing * next_in_cube(&random);
    }
    let goal = morph.position + rotate(morph.rotation, morph.width * place + vec3f(0.0, 0.0, depth));
    pull.offset = (position - goal) * FREE_AXES;
    pull.progress = morph.frequency * max(morph.age - delay, 0.0);
    pull.reach = range_weight(position - morph.position, morph.range, morph.falloff);
    let eased_in = smoothstep(0.0, MORPH_EASED_IN, pull.progress);
    pull.grip = pull.reach * eased_in;
    pull.held = pull.reach * mix(morph.earlier_hold, morph.hold, eased_in);
    return pull;
}

fn hold_forces(pull: MorphPull, row: u32) {
    held_forces = params.morphs[row].held_forces;
    held_share = pull.held;
}

fn release_forces() {
    held_forces = 0u;
}

fn unheld_model(pull: MorphPull, own: vec3f, row: u32) -> vec3f {
    return own * (1.0 - pull.held * params.morphs[row].holds_model);
}

fn where_held(pull: MorphPull, held: vec3f, otherwise: vec3f) -> vec3f {
    return mix(otherwise, held, pull.held);
}

// 1 - exp(-x), without the cancellation of a short step.
fn decayed_share(x: f32) -> f32 {
    return select(1.0 - exp(-x), x * (1.0 - 0.5 * x), x < 0.005);
}

// Outwards from the shape's centre, in tongues, and with a spread that gives a flat word depth.
fn burst_direction(morph: MorphStep, position: vec3f, id: u32) -> vec3f {
    var random = random_for(~params.seed, id, morph.first_point);
    let place = (position - morph.position) / morph.width;
    let tongues = curl_noise(7.0 * place, 0.0);
    return 0.6 * unit_or_zero(place) + 0.55 * tongues + 0.35 * next_in_ball(&random);
}

// A critically damped spring. Its gains put both poles of the discrete step, with the drifts on
// either side, at exp(-frequency * dt). So it decays at the exact rate and never rings, however
// long the step is.
fn morph_velocity(pull: MorphPull, position: vec3f, start: vec3f, id: u32, row: u32) -> vec3f {
    // In 1/s. It slows what a burst has thrown, until the spring takes over.
    const BURST_DRAG = 2.0;
    const MAX_CURL = 2.4;
    const EDDIES_ACROSS = 2.5;
    let morph = params.morphs[row];
    if pull.reach == 0.0 {
        return start;
    }
    var velocity = start;
    if morph.burst > 0.0 {
        velocity *= exp(-BURST_DRAG * (pull.reach - pull.grip) * params.dt);
        if morph.is_starting != 0u {
            velocity += pull.reach * morph.burst * burst_direction(morph, position, id);
        }
    }
    var offset = pull.offset;
    if morph.swirl > 0.0 && pull.progress > 0.0 && pull.progress < MORPH_STRAIGHT {
        // Across the way that is left, so that it turns a particle but does not hold it back.
        let eddy = curl_noise(EDDIES_ACROSS * (position - morph.position) / morph.width, 0.0);
        let fade = 1.0 - smoothstep(0.0, MORPH_STRAIGHT, pull.progress);
        offset += MAX_CURL * morph.swirl * fade * cross(offset, eddy);
    }
    let closing = decayed_share(pull.grip * morph.frequency * params.dt);
    let pole = 1.0 - closing;
    return pole * pole * velocity - (closing * closing / params.dt) * offset;
}

// Moves a particle's colour towards its point's, faster as it comes near. A channel has 8 bits, so
// the change is rounded stochastically, and still adds up over short steps.
fn take_morph_color(particle: ptr<function, Particle>, pull: MorphPull, id: u32, row: u32) {
    // As a part of the shape's width.
    const NEAR = 0.25;
    // A particle that something keeps from its point still changes, at this part of the rate.
    const FAR_RATE = 0.1;
    let morph = params.morphs[row];
    if COMPACT || morph.recolors == 0u {
        return;
    }
    let away = pull.offset / (NEAR * morph.width);
    let nearness = max(1.0 / (1.0 + dot(away, away)), FAR_RATE);
    let under_way = pull.reach * smoothstep(0.5 * MORPH_EASED_IN, 1.5 * MORPH_EASED_IN, pull.progress);
    let change = decayed_share(2.0 * under_way * nearness * morph.frequency * params.dt);
    let own = round(255.0 * unpack4x8unorm((*particle).tag).rgb);
    let wanted = round(255.0 * pull.color) - own;
    let dither = to_unit(hash(rounding_dither(id, row)));
    let moved = own + sign(wanted) * min(floor(change * abs(wanted) + dither), abs(wanted));
    let color = pack4x8unorm(vec4f(moved / 255.0, 0.0));
    (*particle).tag = ((*particle).tag & ~COLOR_BITS) | color;
}

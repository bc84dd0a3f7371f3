//! about = "Every body attracts every other."
//! [params]
//! g = {
//!     value = 1, range = [0, 5], limit = [0, 1e15], unit = "m³/kg·s²",
//!     label = "gravity constant",
//!     help = "The gravitational constant.",
//! }
//! softening = {
//!     value = 0.01, range = [0, 0.5], log = true, unit = "m",
//!     help = "The Plummer length within which the pull stops growing.",
//! }
//! method = {
//!     value = "auto", choices = "auto direct tree",
//!     help = """`direct` sums every pair exactly, `tree` groups far bodies, and `auto` takes \
//!         the faster for the count.""",
//! }
//! theta = {
//!     value = 0.5, range = [0.1, 1], strict = true, when = "method=auto|tree",
//!     label = "opening angle", advanced = true,
//!     help = """How freely the tree treats a far group of bodies as one. Smaller is slower \
//!         and more exact.""",
//! }
//! [derived]
//! softening_squared = {
//!     value = 0,
//!     help = "In length units, with a floor that keeps the pull of all the bodies finite.",
//! }

// A step is `drift_bodies`, then the direct sum or the tree, which fill `fields`, then
// `kick_bodies`.
#include sim/step
#include sim/solvers/nbody/direct
#include sim/solvers/nbody/near_field
#include sim/solvers/nbody/conservation

struct DriftConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    row: u32,
}

struct KickConstants {
    first: u32,
    end: u32,
    row: u32,
    forces: PushedForces,
}

const MAX_TREE_LEVELS = 16u;
// In length units. A body that escapes past it pulls on nothing, since its node's covariance would
// overflow, and put NaN into the field of every other body.
const MAX_COORDINATE = 1e18;

// How the work is laid out for this count.
struct Plan {
    // Each level's first node in `x` and its node count in `y`, from the leaves up.
    tree_levels: array<vec4u, MAX_TREE_LEVELS>,
    level_count: u32,
    // The most near nodes that a cell can list.
    near_list_length: u32,
    // The partial sums that make up each body's field.
    parts: u32,
    // The sources that one workgroup of the direct sum takes in one round.
    span: u32,
    // Bodies are measured in these units, so that the square of any distance stays within f32.
    inverse_length_unit: f32,
    inverse_mass_unit: f32,
}

var<immediate> drift_constants: DriftConstants;
var<immediate> kick_constants: KickConstants;
var<uniform> model: array<Nbody, MODEL_TABLE_LENGTH>;
var<uniform> plan: Plan;
// In id order: the position at mid step, and G times the mass, which is 0 for the dead. The first
// is over the length unit and the second over its square, which leaves accelerations as they are.
var<storage, read_write> bodies: array<vec4f>;
// Acceleration, and minus the potential. The direct sum has several parts a body, a whole count
// apart.
var<storage, read_write> fields: array<vec4f>;
// The acceleration in the step before, and the number of the step that follows that one.
var<storage, read_write> last_accelerations: array<vec4u>;

// The size of wrapped bounds, in length units.
fn period() -> vec3f {
    return (params.bounds_max - params.bounds_min) * plan.inverse_length_unit;
}

// From a body to a source, or to its nearest copy where the bounds wrap.
fn separation(position: vec3f, source: vec3f) -> vec3f {
    let offset = source - position;
    if BOUNDS == BOUNDS_WRAP {
        return offset - period() * round(offset / period());
    }
    return offset;
}

// Whether the points within `reach` of an offset have their nearest copies in different directions.
fn crosses_half_period(offset: vec3f, reach: f32) -> bool {
    return any(abs(offset) + reach > 0.5 * period());
}

// One body's Plummer-softened field at a position. `softening2` has a floor that keeps a body's
// pull on itself at exactly 0, with no test in the loop. Only the potential has to leave that pair
// out.
fn pair_field(position: vec3f, source: vec4f, softening2: f32, with_potential: bool) -> vec4f {
    let offset = separation(position, source.xyz);
    var distance2 = fma(offset.z, offset.z, softening2);
    distance2 = fma(offset.y, offset.y, distance2);
    distance2 = fma(offset.x, offset.x, distance2);
    let inverse_distance = inverseSqrt(distance2);
    let potential = source.w * inverse_distance;
    let acceleration = offset * (potential * (inverse_distance * inverse_distance));
    let has_potential = with_potential && any(offset != vec3f(0.0));
    return vec4f(acceleration, select(0.0, potential, has_potential));
}

fn field_at(slot: u32) -> vec4f {
    var sum = vec4f(0.0);
    for (var part = 0u; part < plan.parts; part++) {
        sum += fields[part * params.count + slot];
    }
    return sum;
}

fn softening_squared(row: u32) -> f32 {
    return model[model_index(row)].softening_squared;
}

@compute @workgroup_size(GROUP)
fn drift_bodies(thread: Thread) {
    let constants = drift_constants;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var particle: Particle;
    if constants.row == 0u {
        particle = load_initial(slot);
        back_ids[slot] = slot;
    } else {
        particle = load_back(slot);
    }
    var body = vec4f(0.0);
    if is_alive(particle) {
        drift(&particle, slot, FIRST_HALF, constants.row);
    }
    if is_alive(particle) && is_finite_particle(particle) {
        // In this order, since the product of G and a mass may be past the range of f32.
        let scale = plan.inverse_length_unit;
        let g = model[model_index(constants.row)].g * scale;
        let mass = mass_of(particle, slot, constants.row) * scale;
        let position = particle.position * scale;
        let clamped = clamp(position, vec3f(-MAX_COORDINATE), vec3f(MAX_COORDINATE));
        body = vec4f(clamped, select(0.0, g * mass, all(clamped == position)));
    }
    store_back(slot, slot, particle, constants.row);
    bodies[slot] = body;
}

// Counts an encounter that is too quick for the step: the pull has changed by most of itself since
// the last step, and that is enough to turn the body.
fn check_encounter(particle: Particle, slot: u32, acceleration: vec3f, row: u32) {
    let now = params.steps[row];
    let last = last_accelerations[slot];
    last_accelerations[slot] = vec4u(bitcast<vec3u>(acceleration), now.next_number);
    let before = bitcast<vec3f>(last.xyz);
    let change = largest(abs(acceleration - before));
    let is_sudden = change > 0.5 * largest(max(abs(acceleration), abs(before)));
    let turns = change * params.dt > 0.25 * largest(abs(particle.velocity));
    if last.w == now.number && particle.birth != now.number && is_sudden && turns {
        count_limit(LIMIT_CLOSE_ENCOUNTER);
    }
}

@compute @workgroup_size(GROUP)
fn kick_bodies(thread: Thread) {
    let constants = kick_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var particle = load_back(slot);
    if is_alive(particle) {
        let acceleration = field_at(slot).xyz;
        check_encounter(particle, slot, acceleration, constants.row);
        kick(&particle, slot, acceleration, constants.row);
        drift(&particle, slot, SECOND_HALF, constants.row);
    }
    renew(&particle, slot, slot, constants.row);
    store_back(slot, slot, particle, constants.row);
}

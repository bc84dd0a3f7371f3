// What every model's kernels share: the constants, the two state slots, the kick, and `populate`.
// `sim::program` generates the tables that they read, such as `settings(row, 0u)` and `emitter(row, index)`.
// A row is one step of the batch.
#include lib/compact
#include sim/forces
#include sim/emit

// Push constants cannot hold an array.
struct PushedForces {
    v0: vec4u, v1: vec4u, v2: vec4u, v3: vec4u, v4: vec4u, v5: vec4u, v6: vec4u,
}

struct StepConstants {
    // This dispatch covers slots `first` up to `end` of a chunk whose first slot is number `base`.
    first: u32,
    end: u32,
    base: u32,
    // The step to take. Free particles take every step up to this one.
    row: u32,
    forces: PushedForces,
}

var<immediate> constants: StepConstants;
var<uniform> values: array<vec4u, 1024>;

var<storage> front_positions: array<vec4u>;
var<storage> front_velocities: array<vec4u>;
var<storage, read_write> back_positions: array<vec4u>;
var<storage, read_write> back_velocities: array<vec4u>;
// Only models that sort their particles keep ids. Otherwise a slot's number is its id.
var<storage> front_ids: array<u32>;
var<storage, read_write> back_ids: array<u32>;

const FREE_AXES = vec3f(1.0, select(1.0, 0.0, FLAT), 1.0);

fn load_front(slot: u32) -> Particle {
    if COMPACT {
        return unpack_compact(front_positions[slot], tick(0u, 0u).step);
    }
    return unpack_particle(front_positions[slot], front_velocities[slot]);
}

fn store_back(slot: u32, particle: Particle) {
    if COMPACT {
        back_positions[slot] = pack_compact(particle, hash(constants.base + slot + GOLDEN_BITS * tick(constants.row, 0u).step));
        return;
    }
    back_positions[slot] = pack_position(particle);
    back_velocities[slot] = pack_velocity(particle);
}

// The middle of drift-kick-drift. `own` is the model's own acceleration. Velocity maps act between the
// two halves of the kick, as in Boris's method, so each force is evaluated once and all stay second order.
fn kick(particle: ptr<function, Particle>, id: u32, own: vec3f, row: u32) {
    let dt = settings(row, 0u).dt;
    let now = tick(row, 0u);
    let age = (f32(now.step - (*particle).birth) + 0.5) * dt;
    var at = Probe((*particle).position, (*particle).velocity, age, now.time, home_of(*particle, id, row));
    let half_kick = (0.5 * dt) * (own + acceleration(at, row) + pointer_acceleration(at));
    at.velocity += half_kick;
    (*particle).velocity = (steer(at, dt, row) + half_kick) * FREE_AXES;
}

// Starts a scene, changes its count or renews edited emitters' particles. It keeps the living
// particles below `settings.kept` whose emitter is still theirs and is not in the mask `settings.renewed`.
@compute @workgroup_size(GROUP)
fn populate(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    let change = settings(0u, 0u);
    var id = constants.base + slot;
    var particle: Particle;
    var keep = id < change.kept;
    if keep {
        particle = load_front(slot);
        id = front_id(slot);
    }
    let owner = owner_of(id);
    keep = keep && (is_imported(particle) || (emitter_of(particle) == owner.emitter && (change.renewed & (1u << owner.emitter)) == 0u));
    if !keep {
        particle = first_particle(id, owner);
    }
    store_back(slot, particle);
    store_id(slot, id);
}

// Rigid bodies in the pressure solve (Batty, Bertails and Bridson 2007).
//
// The pressure pushes a body, and the body's change of velocity moves liquid. Solved in turn, those
// two would make any light body ring, so the second is a term of the matrix: Jᵀ M⁻¹ J, where J sums
// the pressure on a body. Each iteration finds J d in one pass, and the rest in another.
#include sim/parts/pressure/dot_product
#include sim/solvers/flip/sites

// A sum is a 64-bit fixed-point number in two words. A thread's part of it has this many low bits,
// so that a subgroup of 128 can add them up in one word.
const LOAD_LOW_BITS = 24u;
const LOAD_LOW_RANGE = f32(1u << LOAD_LOW_BITS);
const LOAD_UNIT = 1024.0 * LOAD_LOW_RANGE;
// In cells. It keeps a torque near the size of a force.
const LEVER_UNIT = 64.0;

// A force, and then a torque.
struct LoadSums {
    low: array<atomic<u32>, 6>,
    high: array<atomic<i32>, 6>,
}

struct CouplingConstants {
    iteration: u32,
}

var<immediate> coupling_constants: CouplingConstants;
// For each iteration and collider.
var<storage, read_write> load_sums: array<LoadSums>;
var<storage> directions: array<Value>;
var<storage, read_write> preconditioned: array<Value>;

// The part of one of a cell's sides that a body takes.
struct BodyFace {
    // NO_COLLIDER if there is none.
    body: u32,
    // Out of the cell. Its length is that part of a face.
    area: vec3f,
    // From the body's centre of mass, in metres.
    lever: vec3f,
}

// Among bodies, a run has one row.
fn body_face(slot: u32, local: vec3i, own: Site, side: u32) -> BodyFace {
    let face = face_between(own, site_at(slot, local + side_step(side)), side);
    if face.open == 1.0 || face.owner == NO_COLLIDER || !is_body(face.owner) {
        return BodyFace(NO_COLLIDER, vec3f(0.0), vec3f(0.0));
    }
    let area = (1.0 - face.open) * grid.aspect * vec3f(side_step(side));
    return BodyFace(face.owner, area, face_centre(face.at, face.axis) - body_dynamics(0u, face.owner).centre);
}

fn touches_body(cell: u32) -> bool {
    return solids_of(cell).is_near_body && has_unknown(load_stencil(cell));
}

fn lever_unit() -> f32 {
    return LEVER_UNIT / grid.cells_per_metre.x;
}

fn sums_of(body: u32) -> u32 {
    return coupling_constants.iteration * COLLIDERS + body;
}

// Adds a vector to a body's sums from number `first` on.
fn add_load(body: u32, first: u32, load: vec3f) {
    const MAX_LOAD = vec3f(1e4);
    let whole = round(LOAD_UNIT * clamp(load, -MAX_LOAD, MAX_LOAD));
    let high_part = floor(whole / LOAD_LOW_RANGE);
    var low = vec3u(whole - high_part * LOAD_LOW_RANGE);
    var high = vec3i(high_part);
    // Whichever of a subgroup's threads are here together take one atomic between them.
    if subgroupMin(body) == subgroupMax(body) {
        let is_leader = subgroupExclusiveAdd(1u) == 0u;
        low = subgroupAdd(low) * u32(is_leader);
        high = subgroupAdd(high) * i32(is_leader);
    }
    let sums = &load_sums[sums_of(body)];
    for (var axis = 0u; axis < 3u; axis++) {
        if low[axis] != 0u || high[axis] != 0 {
            let before = atomicAdd(&(*sums).low[first + axis], low[axis]);
            let carry = i32(before + low[axis] < before) << (32u - LOAD_LOW_BITS);
            atomicAdd(&(*sums).high[first + axis], high[axis] + carry);
        }
    }
}

fn summed_load(body: u32, first: u32) -> vec3f {
    let sums = &load_sums[sums_of(body)];
    var load: vec3f;
    for (var axis = 0u; axis < 3u; axis++) {
        let low = atomicLoad(&(*sums).low[first + axis]);
        let high = atomicLoad(&(*sums).high[first + axis]) + i32(low >> LOAD_LOW_BITS);
        // As a signed remainder, so that a small negative sum keeps its digits.
        let remainder = extractBits(bitcast<i32>(low), 0u, LOAD_LOW_BITS);
        load[axis] = f32(high + i32(remainder < 0)) * LOAD_LOW_RANGE + f32(remainder);
    }
    return load / LOAD_UNIT;
}

// J d.
@compute @workgroup_size(GROUP)
fn sum_body_loads(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            if !touches_body(slot * TILE_CELLS + index) {
                continue;
            }
            let local = unflatten(index, TILE_SIZE);
            let own = site_at(slot, local);
            for (var side = 0u; side < SIDE_COUNT; side++) {
                let face = body_face(slot, local, own, side);
                if face.body != NO_COLLIDER {
                    let force = directions[own.cell].x * face.area;
                    add_load(face.body, 0u, force);
                    add_load(face.body, 3u, cross(face.lever / lever_unit(), force));
                }
            }
        }
    }
}

// How much more flows out of a cell as the bodies give way to their loads.
fn body_response(slot: u32, local: vec3i) -> f32 {
    let own = site_at(slot, local);
    var outflow = 0.0;
    for (var side = 0u; side < SIDE_COUNT; side++) {
        let face = body_face(slot, local, own, side);
        if face.body != NO_COLLIDER {
            let body = body_dynamics(0u, face.body);
            let spin = body.inverse_inertia * (lever_unit() * summed_load(face.body, 3u));
            let velocity = body.inverse_mass * summed_load(face.body, 0u) + cross(spin, face.lever);
            outflow += cell_mass() * dot(face.area, velocity);
        }
    }
    return outflow;
}

// Jᵀ M⁻¹ J d, and its product with d. Bodies do not give way to the density correction.
@compute @workgroup_size(GROUP)
fn add_body_response(thread: Thread) {
    var product = LaneSums();
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var number = 0u; number < TILE_CELLS / GROUP; number++) {
            let index = thread.local + number * GROUP;
            let cell = slot * TILE_CELLS + index;
            var response = Value();
            if touches_body(cell) {
                response.x = body_response(slot, unflatten(index, TILE_SIZE));
                product[number % LANES_PER_THREAD] += response * directions[cell];
            }
            preconditioned[cell] = response;
        }
    }
    store_partial_sum(COUPLED_PRODUCT, product, thread);
}

// Gives the bodies the impulse of the pressure that has been found.
@compute @workgroup_size(GROUP)
fn push_bodies(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            if !touches_body(slot * TILE_CELLS + index) {
                continue;
            }
            let local = unflatten(index, TILE_SIZE);
            let own = site_at(slot, local);
            for (var side = 0u; side < SIDE_COUNT; side++) {
                let face = body_face(slot, local, own, side);
                if face.body != NO_COLLIDER {
                    let impulse = (cell_mass() * grid.max_speed * solution[own.cell].x) * face.area;
                    add_body_impulse(face.body, impulse, cross(face.lever, impulse));
                }
            }
        }
    }
}

// Rigid bodies in the pressure solve (Batty, Bertails and Bridson 2007).
//
// The pressure pushes a body, and the body's change of velocity moves liquid. Solved in turn, those
// two would make any light body ring, so the second is a term of the matrix: Jᵀ M⁻¹ J, where J sums
// the pressure on a body. Each iteration finds J d in one pass, and the rest in another.
#include lib/wide_sum
#include sim/parts/pressure/dot_product
#include sim/solvers/flip/sites

// The steps of a fixed-point sum in a load of 1.
const LOAD_UNIT = 1024.0 * LOW_RANGE;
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

// The part of a cell's boundary that one body takes.
struct Hull {
    // NO_COLLIDER if there is none.
    body: u32,
    // Out of the cell, in faces.
    area: vec3f,
}

// A hull is stored as three signed numbers of this many bits, and then the body.
const AREA_BITS = 9u;
const AREA_STEPS = 255.0;
const AREA_OFFSETS = vec3u(0u, 1u, 2u) * AREA_BITS;

fn pack_hull(hull: Hull) -> u32 {
    const MASK = vec3u((1u << AREA_BITS) - 1u);
    let steps = bitcast<vec3u>(vec3i(round(AREA_STEPS * hull.area))) & MASK;
    return dot(steps << AREA_OFFSETS, vec3u(1u)) | (hull.body << (3u * AREA_BITS));
}

fn hull_of(cell: u32) -> Hull {
    let word = solids[cell].plane;
    let steps = extractBits(bitcast<vec3i>(vec3u(word) >> AREA_OFFSETS), 0u, AREA_BITS);
    let body = select(word >> (3u * AREA_BITS), NO_COLLIDER, all(steps == vec3i(0)));
    return Hull(body, grid.aspect * vec3f(steps) / AREA_STEPS);
}

fn hull_on_side(slot: u32, local: vec3i, own: Site, side: u32) -> Hull {
    let face = face_between(own, site_at(slot, local + side_step(side)), side);
    if face.open == 1.0 || face.owner == NO_COLLIDER || !is_body(face.owner) {
        return Hull(NO_COLLIDER, vec3f(0.0));
    }
    return Hull(face.owner, (1.0 - face.open) * vec3f(side_step(side)));
}

fn touches_body(cell: u32) -> bool {
    return solids_of(cell).is_near_body && has_unknown(load_stencil(cell));
}

// From a body's centre of mass to a cell. Among bodies, a run has one row.
fn lever_to(slot: u32, index: u32, body: u32) -> vec3f {
    let at = tiles[slot].origin + unflatten(index, TILE_SIZE);
    return cell_centre(at) - body_dynamics(0u, body).centre;
}

// Keeps each cell's hull for the iterations. One that lies between two bodies keeps the first's,
// and the other then gives way to it a step late.
@compute @workgroup_size(GROUP)
fn find_hulls(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let cell = slot * TILE_CELLS + index;
            var hull = Hull(NO_COLLIDER, vec3f(0.0));
            if touches_body(cell) {
                let local = unflatten(index, TILE_SIZE);
                let own = site_at(slot, local);
                for (var side = 0u; side < SIDE_COUNT; side++) {
                    let part = hull_on_side(slot, local, own, side);
                    if hull.body == NO_COLLIDER || hull.body == part.body {
                        hull = Hull(part.body, hull.area + part.area);
                    }
                }
            }
            solids[cell].plane = pack_hull(hull);
        }
    }
}

fn lever_unit() -> f32 {
    return LEVER_UNIT * cell_width();
}

fn sums_of(body: u32) -> u32 {
    return coupling_constants.iteration * COLLIDERS + body;
}

// Adds a vector to a body's sums from number `first` on.
fn add_load(body: u32, first: u32, load: vec3f) {
    let terms = wide_terms(vec4f(LOAD_UNIT * load, 0.0), body);
    let sums = &load_sums[sums_of(body)];
    for (var axis = 0u; axis < 3u; axis++) {
        if terms.low[axis] != 0u || terms.high[axis] != 0 {
            let before = atomicAdd(&(*sums).low[first + axis], terms.low[axis]);
            let carry = wide_carry(before, terms.low[axis]);
            atomicAdd(&(*sums).high[first + axis], terms.high[axis] + carry);
        }
    }
}

fn summed_load(body: u32, first: u32) -> vec3f {
    let sums = &load_sums[sums_of(body)];
    var load: vec3f;
    for (var axis = 0u; axis < 3u; axis++) {
        let low = atomicLoad(&(*sums).low[first + axis]);
        load[axis] = wide_value(low, atomicLoad(&(*sums).high[first + axis]));
    }
    return load / LOAD_UNIT;
}

// J d.
@compute @workgroup_size(GROUP)
fn sum_body_loads(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let cell = slot * TILE_CELLS + index;
            let hull = hull_of(cell);
            if hull.body != NO_COLLIDER {
                let force = directions[cell].x * hull.area;
                add_load(hull.body, 0u, force);
                let lever = lever_to(slot, index, hull.body) / lever_unit();
                add_load(hull.body, 3u, cross(lever, force));
            }
        }
    }
}

// How much more flows out of a cell as a body gives way to its load.
fn body_response(hull: Hull, lever: vec3f) -> f32 {
    let body = body_dynamics(0u, hull.body);
    let spin = body.inverse_inertia * (lever_unit() * summed_load(hull.body, 3u));
    let velocity = body.inverse_mass * summed_load(hull.body, 0u) + cross(spin, lever);
    return cell_mass() * dot(hull.area, velocity);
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
            let hull = hull_of(cell);
            if hull.body != NO_COLLIDER {
                response.x = body_response(hull, lever_to(slot, index, hull.body));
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
                let hull = hull_on_side(slot, local, own, side);
                if hull.body != NO_COLLIDER {
                    let per_face = cell_mass() * grid.max_speed * solution[own.cell].x;
                    let impulse = per_face * grid.aspect * hull.area;
                    let lever = lever_to(slot, index, hull.body);
                    add_body_impulse(hull.body, impulse, cross(lever, impulse));
                }
            }
        }
    }
}

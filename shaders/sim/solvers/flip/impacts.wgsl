// Keeps the momentum when a rigid body and liquid strike each other.
//
// The pressure solve takes each face to be as heavy as it is open. In an impact the real liquid
// beside a body is often a thin sheet, a crowd or a gap, so its particles gain more or less than the
// body has paid. The body makes up the difference.
#include sim/solvers/flip/bodies
#include sim/solvers/flip/particles_to_grid
#include sim/solvers/flip/projection

// In full cells.
const MAX_FACE_MASS = 2.0;
// A change of velocity within so many times the forces' own is the liquid holding up its weight.
// That is left alone, or a raft would hover on its gap.
const STEADY_RATIO = 2.0;

// The particles' mass on each of a cell's lower faces, over MAX_FACE_MASS.
var<storage, read_write> face_masses: array<u32>;

// The solve is about to overwrite the sums.
@compute @workgroup_size(GROUP)
fn weigh_faces(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let cell = slot * TILE_CELLS + index;
            if solids_of(cell).is_near_body {
                var weights = vec4f(0.0);
                for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                    weights[axis] = f32(read_sums(axis, cell).y) / WEIGHT_UNIT;
                }
                face_masses[cell] = pack4x8unorm(weights / (MAX_FACE_MASS * grid.rest_count));
            }
        }
    }
}

// In full cells, as the solve has it.
fn assumed_mass(own: Site, lower: Site, face: Face) -> f32 {
    if is_liquid(own) != is_liquid(lower) {
        return face.open * surface_fraction(own, lower);
    }
    return select(0.0, face.open, is_liquid(own));
}

// In m/s, how far a face's change of velocity exceeds a steady one.
fn impact_on(cell: u32, face: Face, body: BodyDynamics) -> f32 {
    let after = unpack_face(projected[cell][face.axis]).velocity;
    let change = grid.max_speed * (after - face.velocity);
    // The body's acceleration covers every kind of force, but is 0 while it rests on the floor.
    let steady = STEADY_RATIO * params.dt * max(grid.gravity, length(body.acceleration));
    return change - clamp(change, -steady, steady);
}

// The impulse goes through the centre of mass, since its torque would be mostly noise.
@compute @workgroup_size(GROUP)
fn settle_impacts(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let cell = slot * TILE_CELLS + index;
            if !solids_of(cell).is_near_body {
                continue;
            }
            let local = unflatten(index, TILE_SIZE);
            let own = site_at(slot, local);
            let masses = MAX_FACE_MASS * unpack4x8unorm(face_masses[cell]);
            for (var side = 0u; side < SIDE_COUNT; side += 2u) {
                let lower = site_at(slot, local + side_step(side));
                let face = face_between(own, lower, side);
                if face.owner == NO_COLLIDER || !is_body(face.owner) {
                    continue;
                }
                let body = body_dynamics(0u, face.owner);
                let missing = cell_mass() * (assumed_mass(own, lower, face) - masses[face.axis]);
                let share = explicit_share(body, LiquidCell(cell_width(), cell_mass()));
                let impulse = share * missing * impact_on(cell, face, body);
                add_body_impulse(face.owner, impulse * vec3f(axis_vector(face.axis)), vec3f(0.0));
            }
        }
    }
}

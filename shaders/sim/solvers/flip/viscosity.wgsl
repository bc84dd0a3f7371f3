// Viscosity, as explicit diffusion in as many substeps as the host finds stable. Liquid sticks to
// the walls, and its surface is free of shear.
#include sim/solvers/flip/sites

struct ViscosityConstants {
    row: u32,
    // The part of the step that this pass takes.
    share: f32,
}

var<immediate> viscosity_constants: ViscosityConstants;
var<storage, read_write> diffused_cells: array<Cell>;

struct ViscousFace {
    velocity: f32,
    // From 0 to 1. A solid counts as full.
    mass: f32,
    // The part that a solid takes, and which one.
    closed: f32,
    owner: u32,
}

fn viscous_face(slot: u32, local: vec3i, axis: u32) -> ViscousFace {
    let upper = site_at(slot, local);
    let lower = site_at(slot, local - axis_vector(axis));
    let open = upper.solids.open[axis];
    let solid = solid_velocity(upper.solids.owners[axis], upper.at, axis, viscosity_constants.row);
    let mass = mix(1.0, 0.5 * (upper.fill + lower.fill), open);
    let velocity = mix(solid, upper.velocity[axis], open);
    return ViscousFace(velocity, mass, 1.0 - open, upper.solids.owners[axis]);
}

// Gives a body the reaction to its drag on a face. `rate` is the part of their difference in
// velocity that the face has lost, times the part of a cell's mass that the face has.
fn drag_body(collider: u32, at: vec3i, axis: u32, difference: f32, rate: f32) {
    let body = body_dynamics(viscosity_constants.row, collider);
    let point = face_centre(at, axis);
    let direction = vec3f(axis_vector(axis));
    let impulse = rate * cell_mass() * grid.max_speed * difference;
    var push = reaction(body, point, impulse * direction);
    push.response = rate * mass_ratio(body, cell_mass(), point, direction);
    add_push(collider, push);
}

// The change of a face's velocity: its Laplacian times `rate`. Two faces trade in proportion to the
// emptier one, which conserves momentum and lets no spray hold the liquid back.
fn viscous_change(slot: u32, local: vec3i, axis: u32, velocity: f32, rate: f32) -> f32 {
    let own = viscous_face(slot, local, axis);
    var change = 0.0;
    var total_coupling = 0.0;
    for (var side = 0u; side < SIDE_COUNT; side++) {
        let step = side_step(side);
        let at = tiles[slot].origin + local + step;
        var other = viscous_face(slot, local + step, axis);
        if side_axis(side) != axis && !is_in_grid(at) {
            // The wall lies half way to a mirrored face.
            other = ViscousFace(-velocity, 1.0, 1.0, NO_COLLIDER);
        } else if at[axis] == 0 || at[axis] == grid.size[axis] {
            other = ViscousFace(0.0, 1.0, 1.0, NO_COLLIDER);
        }
        let aspect = grid.aspect[side_axis(side)];
        let coupling = rate * aspect * aspect * min(other.mass, own.mass) / max(own.mass, TINY);
        total_coupling += coupling;
        change += coupling * (other.velocity - velocity);
        if other.closed > 0.0 && other.owner != NO_COLLIDER && is_body(other.owner) {
            let liquid = own.mass - own.closed;
            let body_rate = coupling * liquid * other.closed;
            drag_body(other.owner, at, axis, other.velocity - velocity, body_rate);
        }
    }
    // It is over 1 only in a tank that is thinner than a cell.
    return change / max(total_coupling, 1.0);
}

@compute @workgroup_size(GROUP)
fn diffuse(thread: Thread) {
    let constants = viscosity_constants;
    let liquid = model[model_index(constants.row)];
    let rate = constants.share * liquid.viscosity * params.dt / (cell_width() * cell_width());
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let local = unflatten(index, TILE_SIZE);
            var cell = cells[slot * TILE_CELLS + index];
            if unpack_cell_state(cell.state).is_touched {
                for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                    let velocity = cell.velocity[axis];
                    cell.velocity[axis] += viscous_change(slot, local, axis, velocity, rate);
                }
            }
            diffused_cells[slot * TILE_CELLS + index] = cell;
        }
    }
}

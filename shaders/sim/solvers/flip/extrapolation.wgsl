// Carries the pressure's effect one cell further, to the faces in the air and in solids that the
// liquid's outermost particles also read.
#include sim/solvers/flip/projection

// In the air a face keeps its own velocity and takes its neighbours' change, so that spray flies on
// and a wave keeps its shear. It also comes this part of the way to their velocity.
const AIR_RELAXATION = 0.1;
// How much less a neighbour counts for each further axis that it is offset on.
const DIAGONAL_WEIGHT = 1.0 / 16.0;

// Weighted sums over the neighbouring faces that pressure has acted on, for each axis.
struct Donors {
    weight: vec3f,
    velocity: vec3f,
    change: vec3f,
    shift: vec3f,
}

fn donors_round(slot: u32, local: vec3i) -> Donors {
    const AROUND = 2 * GRID_AXES + 1;
    var donors = Donors();
    for (var number = 0u; number < u32(AROUND.x * AROUND.y * AROUND.z); number++) {
        let step = unflatten(number, AROUND) - GRID_AXES;
        let cell = cell_index(slot, local + step);
        if cell == NO_CELL {
            continue;
        }
        let is_projected = unpack_cell_state(projected[cell].w).is_projected;
        if !any(is_projected) {
            continue;
        }
        let nearness = select(vec3f(DIAGONAL_WEIGHT), vec3f(1.0), step == vec3i(0));
        let weight = nearness.x * nearness.y * nearness.z;
        let before = cells[cell].velocity;
        for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
            if is_projected[axis] {
                let face = unpack_face(projected[cell][axis]);
                donors.weight[axis] += weight;
                donors.velocity[axis] += weight * face.velocity;
                donors.change[axis] += weight * (face.velocity - before[axis]);
                donors.shift[axis] += weight * face.shift;
            }
        }
    }
    return donors;
}

// It writes only the faces that are not projected, and reads only those that are.
@compute @workgroup_size(GROUP)
fn extrapolate(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let cell = slot * TILE_CELLS + index;
            let local = unflatten(index, TILE_SIZE);
            let at = tiles[slot].origin + local;
            let state = unpack_cell_state(projected[cell].w);
            // The faces of the bounds stay at rest.
            let is_wanted = !state.is_projected & (at > vec3i(0));
            if !state.is_touched || !any(is_wanted) || !is_in_grid(at) {
                continue;
            }
            let donors = donors_round(slot, local);
            let before = cells[cell].velocity;
            let open = solids_of(cell).open;
            for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                if is_wanted[axis] && donors.weight[axis] > 0.0 {
                    let inverse = 1.0 / donors.weight[axis];
                    let changed = before[axis] + inverse * donors.change[axis];
                    let relaxation = mix(1.0, AIR_RELAXATION, open[axis]);
                    let velocity = mix(changed, inverse * donors.velocity[axis], relaxation);
                    let shift = inverse * donors.shift[axis];
                    projected[cell][axis] = pack_face(ProjectedFace(velocity, shift));
                }
            }
        }
    }
}

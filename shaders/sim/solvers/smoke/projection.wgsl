// Takes the divergence out of the air. Colliders cut faces by the variational method (Batty,
// Bertails and Bridson 2007). The unknown is pressure times the step, over density and cell width.
alias Value = f32;
#include sim/parts/pressure/system

// In cells a step. Faster air would cross most of a grid between two looks at it.
const MAX_AIR_SPEED = 64.0;

struct Face {
    // The part of it through which pressure can move air.
    opening: f32,
    velocity: f32,
    // Of what closes the rest.
    solid_velocity: f32,
}

// The part of the face between two cells that lies outside the colliders.
fn opening_between(below: Solid, above: Solid, axis: u32) -> f32 {
    // A smaller gap would only slow the solver.
    const MIN_OPENING = 0.05;
    // A wall that is thinner than a cell shows as two normals that point away from the face.
    let points_apart = below.normal[axis] < 0.0 && above.normal[axis] > 0.0;
    let is_walled = points_apart && dot(below.normal, above.normal) < -0.5
        && below.distance + above.distance < grid.cell_size[axis] / grid.cell_width;
    let opening = saturate(0.5 + 0.5 * (below.distance + above.distance));
    return select(opening, 0.0, is_walled || opening < MIN_OPENING);
}

fn max_air_speed() -> f32 {
    return min(MAX_AIR_SPEED * grid.cell_width / params.dt, 0.25 * MAX_HALF);
}

// A node's face on an axis, before the projection.
fn face_of(node: vec3i, axis: u32, row: u32) -> Face {
    let velocity = clamp(air[node_index(node)][axis], -max_air_speed(), max_air_speed());
    var face = Face(1.0, velocity, 0.0);
    if COLLIDERS > 0u {
        let below = load_solid(node - axis_vector(axis));
        let above = load_solid(node);
        face.opening = opening_between(below, above, axis);
        face.solid_velocity =
            select(above.velocity[axis], below.velocity[axis], below.distance < above.distance);
        // Air clings to a collider, which is what makes it part from one and shed eddies.
        face.velocity = mix(face.solid_velocity, velocity, face.opening);
    }
    let is_upper = node[axis] == grid.cells[axis];
    if node[axis] == 0 || is_upper {
        let wind = outside_velocity(row)[axis];
        if !is_side_open(axis, is_upper) {
            return Face();
        } else if select(wind, -wind, is_upper) > 0.0 {
            let inflow = face.opening * wind;
            return Face(0.0, inflow, inflow);
        }
    }
    return face;
}

fn flux_through(face: Face) -> f32 {
    return mix(face.solid_velocity, face.velocity, face.opening);
}

// The index of a cell among the pressure solver's.
fn pressure_index(cell: vec3i) -> u32 {
    let slot = grid.first_tile + flatten_index(cell / TILE_SIZE, grid.tiles);
    return slot * TILE_CELLS + flatten_index(cell % TILE_SIZE, TILE_SIZE);
}

// It is 0 in the cells beyond the bounds.
fn pressure_at(cell: vec3i) -> f32 {
    if any(cell < vec3i(0)) || any(cell >= grid.cells) {
        return 0.0;
    }
    return solution[pressure_index(cell)];
}

// Air that is shut in must give way a little, or the least net inflow would leave no solution.
fn compressibility() -> f32 {
    // The part of the divergence that stays in the longest wave of a closed box. Others keep less.
    const LEFT_IN_LONGEST_WAVE = 0.002;
    let wavenumber = PI / largest(vec3f(grid.cells));
    return LEFT_IN_LONGEST_WAVE * wavenumber * wavenumber;
}

fn check_squeezing(cell: vec3i, row: u32) {
    // The part of its volume that air may lose or gain in a second.
    const MAX_SQUEEZE = 0.05;
    // Not in the first step, when a wind sets all the air moving at once.
    let is_due = params.steps[row].next_number % SAMPLE_INTERVAL == 0u;
    if is_due && compressibility() * abs(pressure_at(cell)) > MAX_SQUEEZE * grid.cell_width {
        count_limit(LIMIT_SQUEEZED_AIR);
    }
}

@compute @workgroup_size(GROUP)
fn find_divergence(thread: Thread) {
    let cell = place_of_thread(thread, grid.cells);
    if any(cell >= grid.tiles * TILE_SIZE) {
        return;
    }
    var stencil = Stencil();
    var inflow = 0.0;
    if all(cell < grid.cells) {
        for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
            let scale = grid.cell_width / grid.cell_size[axis];
            let below = face_of(cell, axis, node_constants.row);
            let above = face_of(cell + axis_vector(axis), axis, node_constants.row);
            inflow += scale * (flux_through(below) - flux_through(above));
            let weights = scale * scale * vec2f(below.opening, above.opening);
            let is_outermost = vec2(cell[axis] == 0, cell[axis] == grid.cells[axis] - 1);
            let inner = select(weights, vec2f(0.0), is_outermost);
            stencil.below[axis] = inner.x;
            stencil.above[axis] = inner.y;
            stencil.dirichlet += dot(weights - inner, vec2f(1.0));
        }
        stencil.dirichlet += f32(has_unknown(stencil)) * compressibility();
    }
    store_stencil(pressure_index(cell), stencil);
    residuals[pressure_index(cell)] = select(0.0, inflow, has_unknown(stencil));
}

@compute @workgroup_size(GROUP)
fn project(thread: Thread) {
    let node = place_of_thread(thread, node_count());
    if any(node >= node_count()) {
        return;
    }
    var velocity = vec3f(0.0);
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        // A node on an upper wall has a face only on that wall's axis.
        if all(node < grid.cells + axis_vector(axis)) {
            let face = face_of(node, axis, node_constants.row);
            let drop = pressure_at(node - axis_vector(axis)) - pressure_at(node);
            let pushed = face.velocity + drop * grid.cell_width / grid.cell_size[axis];
            velocity[axis] = select(face.solid_velocity, pushed, face.opening > 0.0);
        }
    }
    if COLLIDERS > 0u {
        check_squeezing(node, node_constants.row);
    }
    let before = air[node_index(node)];
    if largest(abs(before.xyz)) > max_air_speed() {
        count_limit(LIMIT_SPEED_CAP);
    }
    air[node_index(node)] = vec4f(velocity, select(0.0, before.w, all(node < grid.cells)));
}

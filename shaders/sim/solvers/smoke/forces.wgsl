// What the forces add to the air's velocity in a step, and where the colliders stand in its way.

struct ForceConstants {
    // The sum of the gravity forces. The air outside bears that weight, so it only says what is up.
    gravity: vec3f,
    row: u32,
    forces: PushedForces,
}

// The nearest collider, as a cell's centre sees it.
struct Solid {
    normal: vec3f,
    // In cell widths.
    distance: f32,
    velocity: vec3f,
}

var<immediate> force_constants: ForceConstants;
// The change of velocity at each cell's centre.
var pushes: texture_3d<f32>;
var written_pushes: texture_storage_3d<rgba16float, write>;
// By node.
var<storage, read_write> solids: array<vec4u>;

// In cell widths. No face is affected by a collider that is further away.
const SOLID_RANGE = 4.0;

fn load_solid(cell: vec3i) -> Solid {
    let words = solids[node_index(clamp(cell, vec3i(0), grid.cells - 1))];
    let surface = vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
    let velocity = vec3f(unpack2x16float(words.z), unpack2x16float(words.w).x);
    return Solid(surface.xyz, surface.w, velocity);
}

// Sinks end particles, and let the air through.
fn find_solid(cell: vec3i, position: vec3f, row: u32) {
    var nearest = vec4f(0.0, 0.0, 0.0, SOLID_RANGE);
    var velocity = vec4f(0.0);
    for (var index = 0u; index < COLLIDERS; index++) {
        let shape = collider_at(row, index);
        let surface = collider_surface(shape, position);
        let distance = max(surface.distance / grid.cell_width, -SOLID_RANGE);
        let blocks = shape.mode != COLLIDER_MODE_SINK && is_collider_active(row, index);
        if blocks && distance < nearest.w {
            nearest = vec4f(surface.normal, distance);
            velocity = as_half_floats(vec4f(surface_velocity(shape, position), 0.0));
        }
    }
    solids[node_index(cell)] = vec4u(
        pack2x16float(nearest.xy),
        pack2x16float(nearest.zw),
        pack2x16float(velocity.xy),
        pack2x16float(velocity.zw),
    );
}

// Half the difference between the cells on either side of one.
fn central_difference(volume: texture_3d<f32>, cell: vec3i, axis: u32) -> vec4f {
    let above = textureLoad(volume, min(cell + axis_vector(axis), grid.cells - 1), 0);
    return 0.5 * (above - textureLoad(volume, max(cell - axis_vector(axis), vec3i(0)), 0));
}

// The curl times the cell's width, and its length.
@compute @workgroup_size(GROUP)
fn find_curl(thread: Thread) {
    let cell = place_of_thread(thread, grid.cells);
    if all(cell < grid.cells) {
        let x = central_difference(centres, cell, 0u);
        let y = central_difference(centres, cell, 1u);
        let z = central_difference(centres, cell, 2u);
        let curl = vec3f(y.z - z.y, z.x - x.z, x.y - y.x);
        textureStore(written_scratch, cell, as_half_floats(vec4f(curl, length(curl))));
    }
}

// Vorticity confinement, for a `swirl` of 1: a push round the nearest peak of the curl.
fn confinement(cell: vec3i) -> vec3f {
    // Where the curl is this even, there is no peak to speak of.
    const FLAT_CURL = 0.02;
    let curl = textureLoad(scratch, cell, 0);
    let slope = vec3f(
        central_difference(scratch, cell, 0u).w,
        central_difference(scratch, cell, 1u).w,
        central_difference(scratch, cell, 2u).w,
    );
    return cross(slope, curl.xyz) / (length(slope) + FLAT_CURL * curl.w + TINY);
}

// A pointer that moves drags the air along its line of sight with it, as a rod would.
fn stirred(velocity: vec3f, position: vec3f) -> vec3f {
    // In the pointer's radii, and the share of the air's slip that passing by one of them removes.
    const ROD_RADIUS = 0.5;
    const GRIP = 3.0;
    let pointer = params.pointer;
    if !INTERACTIVE {
        return velocity;
    }
    let across = cross(position - pointer.position, pointer.axis) / (ROD_RADIUS * pointer.radius);
    let rate = GRIP * length(pointer.velocity) / pointer.radius * exp(-dot(across, across));
    return relax(velocity, pointer.velocity, rate * params.dt);
}

@compute @workgroup_size(GROUP)
fn push_air(thread: Thread) {
    // More confinement than this in one step would feed the grid's own noise.
    const MAX_SWIRL_A_STEP = 0.5;
    const DEFAULT_UP = select(vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, -1.0), FLAT);
    let constants = force_constants;
    pushed_forces = constants.forces;
    let cell = place_of_thread(thread, grid.cells);
    if any(cell >= grid.cells) {
        return;
    }
    let row = constants.row;
    let dt = params.dt;
    let smoke = model[model_index(row)];
    let position = position_of(vec3f(cell) + 0.5);
    let own = textureLoad(centres, cell, 0);
    var at = Probe(position, own.xyz, 0.0, params.steps[row].time, position);

    let gravity = constants.gravity * FREE_AXES;
    let up = select(DEFAULT_UP, -unit_or_zero(gravity), any(gravity != vec3f(0.0)));
    let forces = total_acceleration(at, row) - constants.gravity + pointer_acceleration(at);
    at.velocity += dt * (forces + smoke.buoyancy * own.w * up);
    at.velocity += min(smoke.swirl * dt, MAX_SWIRL_A_STEP) * confinement(cell);
    var push = (stirred(apply_velocity_maps(at, dt, row), position) - own.xyz) * FREE_AXES;
    if !is_finite(dot(push, vec3f(1.0))) {
        count_non_finite();
        push = vec3f(0.0);
    }
    textureStore(written_pushes, cell, as_half_floats(vec4f(push, 0.0)));
    if COLLIDERS > 0u {
        find_solid(cell, position, row);
    }
}

// The air's grid, its state, and the volumes through which passes sample it.
//
// A node holds the velocities on the three lower faces of its cell, and the cell's heat. There is
// one more node than cells along each axis, for the faces on the upper walls.
#include sim/parts/tiles/cells
#include sim/parts/carrier_field

struct AirGrid {
    cells: vec3i,
    // As bits in the order -x, +x, -y, +y, -z, +z.
    open_sides: u32,
    cell_size: vec3f,
    // What the cells were meant to measure, before they were fitted to the bounds.
    cell_width: f32,
    // The pressure solver's tiles, and the slot of the first.
    tiles: vec3i,
    first_tile: u32,
}

struct NodeConstants {
    row: u32,
}

var<uniform> model: array<Smoke, MODEL_TABLE_LENGTH>;
var<uniform> grid: AirGrid;
var<immediate> node_constants: NodeConstants;

// The state, x first: velocity in `xyz` and heat in `w`.
var<storage, read_write> air: array<vec4f>;
// The same in half floats.
var faces: texture_3d<f32>;
var written_faces: texture_storage_3d<rgba16float, write>;
// Velocity and heat at the cells' centres. It is also the atlas that riders sample.
var centres: texture_3d<f32>;
// One pass leaves the curl in it for the next, and later another leaves the advected air.
var scratch: texture_3d<f32>;
var written_scratch: texture_storage_3d<rgba16float, write>;
var air_sampler: sampler;

// The component of a node that is its heat. Those before it are the axes.
const HEAT = 3u;

fn node_count() -> vec3i {
    return grid.cells + GRID_AXES;
}

// Threads take a box of places tile by tile, so that those of a workgroup sample the same texels.
fn place_of_thread(thread: Thread, size: vec3i) -> vec3i {
    let index = thread_index(thread);
    let tile = index / TILE_CELLS;
    let across = vec2u((size + TILE_SIZE - 1).xy / TILE_SIZE.xy);
    // Surplus threads fall beyond the box along z.
    let at = vec3u(tile % across.x, tile / across.x % across.y, tile / (across.x * across.y));
    return vec3i(at) * TILE_SIZE + unflatten(index % TILE_CELLS, TILE_SIZE);
}

fn node_index(node: vec3i) -> u32 {
    return flatten_index(node, node_count());
}

// A place is a position in cells from the lower corner of the bounds.
fn place_of(position: vec3f) -> vec3f {
    let place = (position - params.bounds_min) / grid.cell_size;
    return select(vec3f(0.5), place, GRID_AXES == vec3i(1));
}

fn position_of(place: vec3f) -> vec3f {
    return (params.bounds_min + place * grid.cell_size) * FREE_AXES;
}

// From where a node holds a component to the centre of its cell.
fn stagger(component: u32) -> vec3f {
    return 0.5 * vec3f(axis_vector(component) * GRID_AXES);
}

fn is_side_open(axis: u32, is_upper: bool) -> bool {
    return (grid.open_sides & (1u << (2u * axis + u32(is_upper)))) != 0u;
}

fn has_open_ends(axis: u32) -> bool {
    return is_side_open(axis, false) && is_side_open(axis, true);
}

// The wind, along the axes on which it can pass through.
fn outside_velocity(row: u32) -> vec3f {
    let passes = vec3(has_open_ends(0u), has_open_ends(1u), has_open_ends(2u));
    return select(vec3f(0.0), model[model_index(row)].wind, passes);
}

// Where a volume of nodes has a component's value for a place, in texels. Beyond the outermost
// values it stays as they are.
fn texel_of(place: vec3f, component: u32) -> vec3f {
    let shift = stagger(component);
    return clamp(place + shift, vec3f(0.5), vec3f(grid.cells) - 0.5 + 2.0 * shift);
}

fn sample_faces(place: vec3f, component: u32) -> f32 {
    let coordinates = texel_of(place, component) / vec3f(node_count());
    return textureSampleLevel(faces, air_sampler, coordinates, 0.0)[component];
}

fn sample_centres(place: vec3f) -> vec4f {
    return textureSampleLevel(centres, air_sampler, place / vec3f(grid.cells), 0.0);
}

fn as_half_floats(value: vec4f) -> vec4f {
    return clamp(value, vec4f(-MAX_HALF), vec4f(MAX_HALF));
}

// Fills the volumes from the state. They hold nothing else, so a batch can start from either slot.
@compute @workgroup_size(GROUP)
fn publish_air(thread: Thread) {
    let node = place_of_thread(thread, node_count());
    if any(node >= node_count()) {
        return;
    }
    let own = air[node_index(node)];
    textureStore(written_faces, node, as_half_floats(own));
    if any(node >= grid.cells) {
        return;
    }
    var centre = own;
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        centre[axis] = 0.5 * (own[axis] + air[node_index(node + axis_vector(axis))][axis]);
    }
    textureStore(published_atlas, node, as_half_floats(centre));
    if all(node % TILE_SIZE == vec3i(0)) {
        publish_dense_tile(vec3u(node / TILE_SIZE));
    }
}

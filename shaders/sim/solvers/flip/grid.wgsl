// The liquid's grid, and what its cells hold. Nothing on it outlasts a step.
#include sim/step
#include sim/parts/tiles/table

struct LiquidGrid {
    // In cells.
    size: vec3i,
    // The particles in a cell at rest.
    rest_count: f32,
    cells_per_metre: vec3f,
    // No particle is faster, and velocities on the grid are parts of it.
    max_speed: f32,
    // Twice the spacing over a cell's width on each axis. It is near 1.
    aspect: vec3f,
    // Keeps the pressure finite in liquid that has no free surface.
    compressibility: f32,
    table: TileLayout,
    // Liquid that is slower than `calm_speed` loses speed at this rate. See `flip::calming`.
    calming_rate: f32,
    calm_speed: f32,
    // The strength of the scene's strongest gravity in m/s², or 0 if it has none.
    gravity: f32,
}

struct GridConstants {
    row: u32,
}

// A cell is liquid when it is fuller than this.
const LIQUID_FILL = 0.5;

// Only its own particles count in a cell's state, and the space that solids leave.
struct CellState {
    // From 0 to 1, how full it is.
    fill: f32,
    // The part of the particles that wait to be born here which would fit. It is kept as its fourth
    // root, so that one of a huge crowd still has a chance.
    room_root: f32,
    // Whether any particle lies within reach of its faces.
    is_touched: bool,
    // Whether pressure has acted on each of its faces.
    is_projected: vec3<bool>,
}

struct Cell {
    // On its three lower faces.
    velocity: vec3f,
    state: u32,
}

var<uniform> grid: LiquidGrid;
var<uniform> model: array<Liquid, MODEL_TABLE_LENGTH>;
var<immediate> grid_constants: GridConstants;
// As the particles leave them, before the pressure acts.
var<storage, read_write> cells: array<Cell>;

const FILL_STEPS = 0xffffu;
const ROOM_STEPS = 0xffu;
const ROOM_SHIFT = 16u;
const TOUCHED_BIT = 1u << 24u;
const PROJECTED_BITS = vec3u(1u << 25u, 1u << 26u, 1u << 27u);

fn pack_cell_state(state: CellState) -> u32 {
    let fill = u32(round(saturate(state.fill) * f32(FILL_STEPS)));
    let room = u32(round(saturate(state.room_root) * f32(ROOM_STEPS)));
    let projected = dot(vec3u(state.is_projected), PROJECTED_BITS);
    return fill | (room << ROOM_SHIFT) | select(0u, TOUCHED_BIT, state.is_touched) | projected;
}

fn unpack_cell_state(word: u32) -> CellState {
    return CellState(
        f32(word & FILL_STEPS) / f32(FILL_STEPS),
        f32((word >> ROOM_SHIFT) & ROOM_STEPS) / f32(ROOM_STEPS),
        (word & TOUCHED_BIT) != 0u,
        (vec3u(word) & PROJECTED_BITS) != vec3u(0u),
    );
}

// Twice the spacing.
fn cell_width() -> f32 {
    return grid.aspect.x / grid.cells_per_metre.x;
}

// In kg, of a cell that is full.
fn cell_mass() -> f32 {
    return grid.rest_count * params.coupling_mass;
}

fn is_in_grid(at: vec3i) -> bool {
    return all(at >= vec3i(0)) && all(at < grid.size);
}

// The world's point for a place in cells from the grid's corner.
fn world_point(place: vec3f) -> vec3f {
    return (params.bounds_min + place / grid.cells_per_metre) * FREE_AXES;
}

fn cell_centre(at: vec3i) -> vec3f {
    return world_point(vec3f(at) + 0.5);
}

// The middle of a cell's lower face.
fn face_centre(at: vec3i, axis: u32) -> vec3f {
    return world_point(vec3f(at) + 0.5 - 0.5 * vec3f(axis_vector(axis)));
}

// Where a particle lies among the cells' centres and among their faces, each counted from the
// first.
struct GridPlace {
    centred: vec3f,
    on_faces: vec3f,
}

// Between a wall and the centres beside it, a particle counts as level with those centres. That is
// the same as mirroring the liquid in the wall.
fn grid_place(position: vec3f) -> GridPlace {
    const JUST_INSIDE = 0.999999;
    let place = (position - params.bounds_min) * grid.cells_per_metre;
    let size = vec3f(grid.size);
    return GridPlace(
        clamp(place - 0.5, vec3f(0.0), size - 1.0),
        clamp(place, vec3f(0.0), JUST_INSIDE * size),
    );
}

// Its place among the faces of one axis.
fn staggered(place: GridPlace, axis: u32) -> vec3f {
    return select(place.centred, place.on_faces, axis_vector(axis) == vec3i(1));
}

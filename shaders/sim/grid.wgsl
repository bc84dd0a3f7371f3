// The neighbour search: bin, thin, (scan), scatter and gather put the particles in cell order, and by id
// within a cell, so that sums over neighbours have one order. A model then defines `interact`, and calls
// `neighbour_runs` from it.
//
// Cell coordinates wrap at the grid's size. That is exact for wrapped bounds, and for open space it folds
// far-apart cells together, whose particles the distance test then rejects.
#include sim/in_any_order

// In a cell with more than this many, each particle is seen with probability CROWD / count, drawn anew
// each step, and weighs count / CROWD. That bounds the work and biases no sum. All of them still feel those seen.
const CROWD = 128u;
const RANK_BITS = 9u;

// One more than the cells: the last entry gathers the dead and the unseen.
var<storage, read_write> cell_counts: array<atomic<u32>>;
var<storage, read_write> cell_admitted: array<atomic<u32>>;
var<storage> cell_starts: array<u32>;
// For each slot, its cell and its rank there. Above the rank's bits stands the count of a crowded cell.
var<storage, read_write> places: array<vec2u>;
// In cell order, but in the order of arrival within a cell: id and slot.
var<storage, read_write> arrivals: array<vec2u>;
// In final order. `w` holds the weight, and a value of the model's.
var<storage, read_write> near_positions: array<vec4f>;
var<storage, read_write> near_velocities: array<vec4f>;
// What neighbours do not need: id, birth and tag.
var<storage, read_write> carried: array<vec4u>;

fn grid_size() -> vec3u {
    let cells = grid(0u, 0u);
    return vec3u(cells.width, cells.height, cells.depth);
}

fn cell_of(position: vec3f) -> vec3u {
    let cells = grid(0u, 0u);
    let size = vec3f(grid_size());
    let place = floor((position - cells.corner) * cells.per_metre);
    return min(vec3u(max(place - size * floor((place + 0.5) / size), vec3f(0.0))), grid_size() - 1u);
}

fn load_back(slot: u32) -> Particle {
    return unpack_particle(back_positions[slot], back_velocities[slot]);
}

// Takes the step's first half drift, and counts the particle into its cell.
@compute @workgroup_size(GROUP)
fn bin(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var particle: Particle;
    if constants.row == 0u {
        particle = load_front(slot);
        back_ids[slot] = front_ids[slot];
    } else {
        particle = load_back(slot);
    }
    if is_alive(particle) {
        drift(&particle, 0.5 * settings(0u, 0u).dt, constants.row);
    }
    var cell = grid(0u, 0u).cells;
    if is_alive(particle) && is_sound(particle) {
        let at = cell_of(particle.position);
        cell = (at.z * grid_size().y + at.y) * grid_size().x + at.x;
    }
    store_back(slot, particle);
    places[slot] = vec2u(cell, atomicAdd(&cell_counts[cell], 1u));
}

@compute @workgroup_size(GROUP)
fn thin(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    let unseen = grid(0u, 0u).cells;
    if slot >= constants.end || places[slot].x == unseen {
        return;
    }
    let cell = places[slot].x;
    let count = atomicLoad(&cell_counts[cell]);
    if count > CROWD {
        var random = random_for(tick(constants.row, 0u).step, back_ids[slot], 1u);
        if next_unit(&random) * f32(count) < f32(CROWD) {
            places[slot].y = atomicAdd(&cell_admitted[cell], 1u) | (min(count, ~0u >> RANK_BITS) << RANK_BITS);
        } else {
            places[slot] = vec2u(unseen, atomicAdd(&cell_counts[unseen], 1u));
        }
    }
}

fn rank_of(place: vec2u) -> u32 {
    return select(place.y % (1u << RANK_BITS), place.y, place.x == grid(0u, 0u).cells);
}

@compute @workgroup_size(GROUP)
fn scatter(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot < constants.end {
        let place = places[slot];
        arrivals[cell_starts[place.x] + rank_of(place)] = vec2u(back_ids[slot], slot);
    }
}

@compute @workgroup_size(GROUP)
fn gather(thread: Thread) {
    var index = constants.first + thread_index(thread);
    if index >= constants.end {
        return;
    }
    let id = arrivals[index].x;
    let slot = arrivals[index].y;
    let place = places[slot];
    var weight = 1.0;
    // Nobody sums over the unseen, so their order is free.
    if place.x != grid(0u, 0u).cells {
        let start = cell_starts[place.x];
        index = start;
        for (var other = start; other < cell_starts[place.x + 1u]; other++) {
            index += u32(arrivals[other].x < id);
        }
        weight = max(f32(place.y >> RANK_BITS) / f32(CROWD), 1.0);
    }
    let particle = load_back(slot);
    near_positions[index] = vec4f(particle.position, weight);
    near_velocities[index] = vec4f(particle.velocity, trait_of(id, constants.row));
    carried[index] = vec4u(id, particle.birth, particle.tag, 0u);
}

// Three cells in a row lie together in memory, so the 27 round a particle are 9 runs.
// A row across the grid's seam is two runs, and then there are 18.
struct Runs {
    cell: vec3u,
    count: u32,
}

const ROWS = select(9u, 3u, FLAT);

fn neighbour_runs(position: vec3f) -> Runs {
    let cell = cell_of(position);
    let on_seam = grid_size().x > 1u && (cell.x == 0u || cell.x + 1u == grid_size().x);
    return Runs(cell, select(ROWS, 2u * ROWS, on_seam));
}

// A run's first particle, and the one after its last. Each axis has one cell or at least three.
fn run(runs: Runs, number: u32) -> vec2u {
    let size = grid_size();
    let row = number % ROWS;
    let shift = select(vec2u(row % 3u, row / 3u), vec2u(1u, row), FLAT);
    if any((size.yz == vec2u(1u)) & (shift != vec2u(1u))) {
        return vec2u(0u);
    }
    var at = runs.cell.yz + shift;
    at = select(select(at - 1u, vec2u(0u), at > size.yz), size.yz - 1u, at == vec2u(0u));
    var span = vec2u(max(runs.cell.x, 1u) - 1u, min(runs.cell.x + 2u, size.x));
    if number >= ROWS {
        span = vec2u(0u, 1u) + select(0u, size.x - 1u, runs.cell.x == 0u);
    }
    let first = (at.y * size.y + at.x) * size.x;
    return vec2u(cell_starts[first + span.x], cell_starts[first + span.y]);
}

// From one particle to another, the short way round wrapped bounds.
fn separation(own: vec3f, other: vec3f) -> vec3f {
    let offset = other - own;
    if BOUNDS == BOUNDS_WRAP {
        let size = bounds(0u, 0u).max - bounds(0u, 0u).min;
        return offset - size * round(offset * (1.0 / size));
    }
    return offset;
}

// A collider or a side of the box, as a particle near it meets it.
struct Wall {
    normal: vec3f,
    distance: f32,
    velocity: vec3f,
    restitution: f32,
    friction: f32,
}

const BOX_WALLS = select(0u, 3u, BOUNDS == BOUNDS_BOX);
const WALLS = BOX_WALLS + COLLIDERS;

// The nearer side of the box on each axis, then the colliders.
fn wall(index: u32, position: vec3f, row: u32) -> Wall {
    if index < BOX_WALLS {
        let sides = bounds(row, 0u);
        let axis = vec3f(vec3u(index) == vec3u(0u, 1u, 2u));
        let gaps = vec2f(dot(position - sides.min, axis), dot(sides.max - position, axis));
        let distance = select(min(gaps.x, gaps.y), FAR, FLAT && index == 1u);
        return Wall(select(-axis, axis, gaps.x < gaps.y), distance, vec3f(0.0), sides.restitution, sides.friction);
    }
    let shape = collider(row, index - BOX_WALLS);
    let surface = collider_surface(shape, position);
    let distance = select(surface.distance, FAR, shape.mode == COLLIDER_SINK);
    return Wall(surface.normal, distance, wall_velocity(shape, position), shape.restitution, shape.friction);
}

// The rest of the step: the model's own kick with the forces', and the second half drift.
@compute @workgroup_size(GROUP)
fn solve(thread: Thread) {
    let index = constants.first + thread_index(thread);
    if index >= constants.end {
        return;
    }
    let id = carried[index].x;
    var particle = Particle(near_positions[index].xyz, carried[index].y, near_velocities[index].xyz, carried[index].z);
    if is_alive(particle) && is_sound(particle) {
        interact(&particle, id, index, constants.row);
        drift(&particle, 0.5 * settings(0u, 0u).dt, constants.row);
    }
    renew(&particle, id, constants.row);
    store_back(index, particle);
    back_ids[index] = id;
}

fn limit_speed(particle: ptr<function, Particle>, fastest: f32) {
    (*particle).velocity *= min(1.0, fastest / max(length((*particle).velocity), TINY));
}

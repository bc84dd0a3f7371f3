// The neighbour search: `link`, a scan and `gather` put the particles in cell order, and by id within a cell,
// so that sums over neighbours have one order. A model then defines `interact`, and calls `neighbour_runs`
// from it. Up to some 100,000 particles a pass costs little more than its barrier, so each does all that it can.
//
// Cell coordinates wrap at the grid's size. That is exact for wrapped bounds, and for open space it folds
// far-apart cells together, whose particles the distance test then rejects.
#include sim/in_any_order

// In a cell with more than this many, each particle is seen with probability CROWD / count, drawn anew
// each step, and weighs count / CROWD. That bounds the work and biases no sum. All of them still feel those seen.
const CROWD = 128u;
const UNSEEN = 1u << 31u;
const NO_TILE = ~0u;

// Each cell's particles.
var<storage, read_write> crowds: array<atomic<u32>>;
// Those of them that are seen, and the same summed over each of the scan's tiles.
// One entry past the cells counts the dead and the unseen, which come last.
var<storage, read_write> cell_counts: array<atomic<u32>>;
var<storage, read_write> tile_sums: array<atomic<u32>>;
var<storage> cell_starts: array<u32>;
// A cell's seen particles make a list in any order. Its length is known, so nothing ends or clears it.
var<storage, read_write> list_heads: array<atomic<u32>>;
// For each slot, its id and the next slot in its list.
var<storage, read_write> links: array<vec2u>;
// For each slot, its cell, and then either that cell's crowd or UNSEEN with its rank among the unseen.
var<storage, read_write> places: array<vec2u>;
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

// Decides who is seen, lists them, and sums the scan's tiles.
@compute @workgroup_size(GROUP)
fn link(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    let cells = grid(0u, 0u);
    let exists = slot < constants.end;
    var place = vec2u(cells.cells, 0u);
    if exists {
        place.x = places[slot].x;
    }
    var tile = NO_TILE;
    if place.x != cells.cells {
        let id = back_ids[slot];
        place.y = atomicLoad(&crowds[place.x]);
        var random = random_for(tick(constants.row, 0u).step, id, 1u);
        if place.y <= CROWD || next_unit(&random) * f32(place.y) < f32(CROWD) {
            tile = place.x / cells.tile;
            links[slot] = vec2u(id, atomicExchange(&list_heads[place.x], slot));
            if place.y <= CROWD {
                atomicStore(&cell_counts[place.x], place.y);
            } else {
                atomicAdd(&cell_counts[place.x], 1u);
            }
        }
    }

    // Sums that many threads share take one atomic for the whole subgroup.
    let leads = subgroupExclusiveAdd(1u) == 0u;
    let unseen = u32(exists && tile == NO_TILE);
    let unseen_here = subgroupAdd(unseen);
    var first_rank = 0u;
    if leads && unseen_here > 0u {
        first_rank = atomicAdd(&cell_counts[cells.cells], unseen_here);
    }
    let rank = subgroupMax(first_rank) + subgroupExclusiveAdd(unseen);
    if exists {
        places[slot].y = select(place.y, UNSEEN | rank, unseen != 0u);
    }
    // Slots are in the last step's order, so a subgroup lies in very few tiles.
    for (var lowest = subgroupMin(tile); lowest != NO_TILE; lowest = subgroupMin(tile)) {
        let members = subgroupAdd(u32(tile == lowest));
        if leads {
            atomicAdd(&tile_sums[lowest], members);
        }
        tile = select(tile, NO_TILE, tile == lowest);
    }
}

// Moves each particle to its place in the order, and clears the counts that the scan does not.
@compute @workgroup_size(GROUP)
fn gather(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    // There are always more threads than tiles in use.
    if slot < arrayLength(&tile_sums) {
        atomicStore(&tile_sums[slot], 0u);
    }
    if slot >= constants.end {
        return;
    }
    let id = back_ids[slot];
    let place = places[slot];
    let particle = load_back(slot);
    atomicStore(&crowds[place.x], 0u);
    var index: u32;
    var weight = 1.0;
    if place.y >= UNSEEN {
        // Nobody sums over the unseen, so their order is free.
        index = cell_starts[grid(0u, 0u).cells] + (place.y - UNSEEN);
    } else {
        index = cell_starts[place.x];
        var other = vec2u(0u, atomicLoad(&list_heads[place.x]));
        for (var left = cell_starts[place.x + 1u] - index; left > 0u; left--) {
            other = links[other.y];
            index += u32(other.x < id);
        }
        weight = max(f32(place.y) / f32(CROWD), 1.0);
    }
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

// A bit for each of the 32 particles from `first` on that is before `end` and within reach. Only one in seven is, so
// a subgroup that did the pair's work in the same loop would have most of its threads idle. Where that work is
// light, as in a flock, the one loop is still faster.
fn within_reach(position: vec3f, first: u32, end: u32) -> u32 {
    let reach = grid(0u, 0u).reach;
    let count = min(end - first, 32u);
    var found = 0u;
    // Four loads are in flight at once. The buffer is padded for those past its last particle.
    for (var next = 0u; next < count; next += 4u) {
        let a = separation(position, near_positions[first + next].xyz);
        let b = separation(position, near_positions[first + next + 1u].xyz);
        let c = separation(position, near_positions[first + next + 2u].xyz);
        let d = separation(position, near_positions[first + next + 3u].xyz);
        let bits = select(vec4u(0u), vec4u(1u, 2u, 4u, 8u), vec4f(dot(a, a), dot(b, b), dot(c, c), dot(d, d)) < vec4f(reach * reach));
        found |= (bits.x | bits.y | bits.z | bits.w) << next;
    }
    return found & (~0u >> (32u - count));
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

// Ends the step before `constants.row`, with the kick and the second half drift. Then begins that row's step, with
// the first half drift, and counts the particle into its cell. A batch's first and last dispatch do one half each.
// They are the same code as the rest, so that where batches end cannot change a rounding.
@compute @workgroup_size(GROUP)
fn solve(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    let half_step = 0.5 * settings(0u, 0u).dt;
    var id: u32;
    var particle: Particle;
    if constants.row == 0u {
        id = front_ids[slot];
        particle = load_front(slot);
    } else {
        let row = constants.row - 1u;
        id = carried[slot].x;
        particle = Particle(near_positions[slot].xyz, carried[slot].y, near_velocities[slot].xyz, carried[slot].z);
        if is_alive(particle) && is_sound(particle) {
            interact(&particle, id, slot, row);
            drift(&particle, half_step, row);
        }
        renew(&particle, id, row);
    }
    if constants.row < settings(0u, 0u).steps {
        if is_alive(particle) {
            drift(&particle, half_step, constants.row);
        }
        var cell = grid(0u, 0u).cells;
        if is_alive(particle) && is_sound(particle) {
            let at = cell_of(particle.position);
            cell = (at.z * grid_size().y + at.y) * grid_size().x + at.x;
            atomicAdd(&crowds[cell], 1u);
        }
        places[slot].x = cell;
    }
    store_back(slot, particle);
    back_ids[slot] = id;
}

fn limit_speed(particle: ptr<function, Particle>, fastest: f32) {
    (*particle).velocity *= min(1.0, fastest / max(length((*particle).velocity), TINY));
}

// The first half of the fast multipole method, in which cells act on cells. A cell is GROUP bodies
// in a row. Its workgroup goes down the tree breadth first, with a thread for each node. A node that
// is far enough is added to the cell's local expansion. Any other is opened if it is large beside
// the cell, and is otherwise listed for `near_field`.
//
// A node is far enough when its estimated error is a small part of the whole pull on the cell
// (after Dehnen 2014). So light nodes may come close, and a heavy one is kept at a distance.
#include lib/workgroup
#include sim/solvers/nbody/local_expansion
#include sim/solvers/nbody/tree

// The nodes that a cell may open on one level.
const FRONTIER_LENGTH = 1024u;

struct CellConstants {
    // This dispatch covers the ordered bodies from `first` up to `end`.
    first: u32,
    end: u32,
    row: u32,
}

struct Cell {
    expansion: LocalExpansion,
    centre: vec3f,
    radius: f32,
    // The error that any one node may add to a body's acceleration.
    allowed_error: f32,
    // A multiple of 4.
    near_count: u32,
}

var<immediate> cell_constants: CellConstants;
var<storage, read_write> cells: array<Cell>;
// The plan's `near_list_length` nodes for each cell.
var<storage, read_write> near_lists: array<u32>;

// The opened nodes of the level above and of this one, by their indices within those levels.
var<workgroup> frontiers: array<array<u32, FRONTIER_LENGTH>, 2>;

// What `theta` stands for. An angle is a radius over a distance.
struct Accuracy {
    // One node's error, over the sum of all the pulls' magnitudes.
    tolerance: f32,
    // A node is accepted below this angle whatever its error, which bounds the work.
    least_angle: f32,
    // Above this angle the series converge too slowly for the estimate of the error to hold.
    greatest_angle: f32,
}

fn accuracy(row: u32) -> Accuracy {
    const DEFAULT_THETA = 0.5;
    const DEFAULT_TOLERANCE = 2e-4;
    // In wrapped bounds the pulls come from all sides, and little is left of their sum.
    const WRAPPED_TOLERANCE = 1e-5;
    let theta = model[model_index(row)].theta;
    let at_default = select(DEFAULT_TOLERANCE, WRAPPED_TOLERANCE, BOUNDS == BOUNDS_WRAP);
    let tolerance = at_default * pow(theta / DEFAULT_THETA, 4.0);
    return Accuracy(tolerance, 0.4 * theta, min(1.7 * theta, 0.85));
}

// The sphere round the workgroup's bodies. A node's own would leave out bodies without mass.
fn bounding_sphere(position: vec3f, first_position: vec3f, lane: Lane) -> vec4f {
    let mean_offset = group_sum_vector(position - first_position, lane) / f32(GROUP);
    let centre = first_position + mean_offset;
    return vec4f(centre, group_max(distance(position, centre), lane));
}

// The sum of the magnitudes of the pulls on a sphere, from the top of the tree. It errs low, which
// costs time and not accuracy.
fn total_pull(sphere: vec4f, softening2: f32, rank: u32, lane: Lane) -> f32 {
    let top = tree_level(plan.level_count - 1u);
    var sum = 0.0;
    for (var index = rank; index < top.count; index += GROUP) {
        let source = load_multipole(top.start + index);
        let offset = separation(sphere.xyz, source.centre);
        let spread2 = covariance_trace(source) + sphere.w * sphere.w + softening2;
        sum += source.mass / (dot(offset, offset) + spread2);
    }
    return group_sum(vec4f(sum, 0.0, 0.0, 0.0), lane).x;
}

fn is_far(cell: Cell, source: Multipole, offset: vec3f, softening2: f32, wanted: Accuracy) -> bool {
    // The weights of the two series' first missing terms, fitted to errors on spheres and discs.
    const MULTIPOLE_WEIGHT = 6.0;
    const LOCAL_WEIGHT = 3.0;
    let radii = cell.radius + source.radius;
    let distance2 = dot(offset, offset);
    var is_apart = distance2 > radii * radii;
    if BOUNDS == BOUNDS_WRAP {
        is_apart &= !crosses_half_period(offset, radii);
    }
    let inverse = inverseSqrt(distance2 + softening2);
    let inverse2 = inverse * inverse;
    let angle = radii * inverse;
    let cell_angle2 = cell.radius * cell.radius * inverse2;
    let multipole_error = MULTIPOLE_WEIGHT * covariance_trace(source) * inverse2 * angle;
    let local_error = LOCAL_WEIGHT * cell_angle2 * cell_angle2;
    let error = source.mass * inverse2 * (multipole_error + local_error);
    let is_accurate = angle < wanted.greatest_angle && error < cell.allowed_error;
    return is_apart && (is_accurate || angle < wanted.least_angle);
}

// Leaves the whole tree to `near_field`, which is slower but needs no room.
fn list_top_level(list_start: u32, rank: u32) -> u32 {
    let top = tree_level(plan.level_count - 1u);
    // Other threads may have written these entries.
    storageBarrier();
    for (var index = rank; index < top.count; index += GROUP) {
        near_lists[list_start + index] = top.start + index;
    }
    return top.count;
}

@compute @workgroup_size(GROUP)
fn far_field(thread: Thread, lane: Lane) {
    // A node is opened if its radius is more than this part of the cell's.
    const OPENING_RATIO = 0.7;
    // The two counts share one prefix sum.
    const OPEN_SHIFT = 16u;
    const NEAR_MASK = 0xffffu;

    let constants = cell_constants;
    let first_body = constants.first + group_index(thread) * GROUP;
    if first_body >= constants.end {
        return;
    }
    let rank = rank_in_group(lane);
    let list_start = first_body / GROUP * plan.near_list_length;
    let softening2 = softening_squared(constants.row);
    let wanted = accuracy(constants.row);
    let position = ordered[min(first_body + rank, constants.end - 1u)].xyz;
    let sphere = bounding_sphere(position, ordered[first_body].xyz, lane);
    var cell: Cell;
    cell.centre = sphere.xyz;
    cell.radius = sphere.w;
    cell.allowed_error = wanted.tolerance * total_pull(sphere, softening2, rank, lane);

    var expansion: LocalExpansion;
    var has_room = true;
    var level = plan.level_count - 1u;
    var candidate_count = tree_level(level).count;
    for (; candidate_count > 0u && has_room; level--) {
        var open_count = 0u;
        for (var first = 0u; first < candidate_count; first += GROUP) {
            let candidate = first + rank;
            var index = candidate;
            var node = empty_node();
            if candidate < candidate_count {
                if level + 1u < plan.level_count {
                    index = frontiers[(level + 1u) % 2u][candidate / FAN] * FAN + candidate % FAN;
                }
                node = tree_level(level).start + index;
            }
            let source = load_multipole(node);
            let offset = separation(cell.centre, source.centre);
            var opens = false;
            var is_near = false;
            if is_far(cell, source, offset, softening2, wanted) {
                add_multipole(&expansion, cell.radius, source, offset, softening2);
            } else if source.mass > 0.0 {
                opens = level > 0u && source.radius > OPENING_RATIO * cell.radius;
                is_near = !opens;
            }

            // A prefix sum fixes the order, so the sums of floats repeat.
            let sums = group_prefix((u32(opens) << OPEN_SHIFT) | u32(is_near), lane);
            let open_slot = open_count + (sums.x >> OPEN_SHIFT);
            let near_slot = cell.near_count + (sums.x & NEAR_MASK);
            if opens && open_slot < FRONTIER_LENGTH {
                frontiers[level % 2u][open_slot] = index;
            }
            if is_near && near_slot < plan.near_list_length {
                near_lists[list_start + near_slot] = node;
            }
            open_count += sums.y >> OPEN_SHIFT;
            cell.near_count += sums.y & NEAR_MASK;
        }
        workgroupBarrier();
        has_room = open_count <= FRONTIER_LENGTH && cell.near_count <= plan.near_list_length;
        candidate_count = open_count * FAN;
    }

    if has_room {
        cell.expansion = group_sum_expansions(expansion, lane);
    } else {
        cell.near_count = list_top_level(list_start, rank);
    }
    if rank == 0u {
        // `near_field` visits four nodes at a time.
        for (; cell.near_count % 4u != 0u; cell.near_count++) {
            near_lists[list_start + cell.near_count] = empty_node();
        }
        cells[first_body / GROUP] = cell;
    }
}

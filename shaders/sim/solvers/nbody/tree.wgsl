// A Barnes-Hut tree that needs no pointers. Bodies are sorted along a Hilbert curve; each LEAF in a
// row make a leaf, and each FAN nodes in a row make a parent. So the depth is fixed whatever the
// bodies do. A node's bounds are its bodies' own, so the keys only affect the speed, never the
// error.
#include lib/workgroup

// `sim::solvers::nbody` lays the levels out from the same two numbers.
const LEAF = 8u;
const FAN = 4u;
const KEY_BITS = 16u;

struct KeyConstants {
    // This dispatch covers the bodies from `first` up to `end`.
    first: u32,
    end: u32,
}

struct ReorderConstants {
    // The bodies, with the padding of the last leaf.
    padded_count: u32,
}

struct BuildConstants {
    level: u32,
    // The level's nodes, with its padding.
    node_count: u32,
    row: u32,
}

struct WalkConstants {
    first: u32,
    end: u32,
    row: u32,
}

var<immediate> key_constants: KeyConstants;
var<immediate> reorder_constants: ReorderConstants;
var<immediate> build_constants: BuildConstants;
var<immediate> walk_constants: WalkConstants;
// The centre of most of the bodies, and a length that covers them.
var<storage, read_write> key_bounds: array<vec4f>;
// A key in `xy`, and an id.
var<storage, read_write> keys: array<vec4u>;
// `bodies` in key order, padded to whole leaves with empty ones.
var<storage, read_write> ordered: array<vec4f>;
// The leaves, then each level above. Levels are padded to whole families with empty nodes.
var<storage, read_write> centres: array<vec4f>;
// Two a node: the covariance of its mass, as xx, yy, zz and then xy, yz, zx. The first's `w` is the
// squared distance within which the node must be opened.
var<storage, read_write> moments: array<vec4f>;
// Two a node: the corners of its box. The first's `w` is its radius about its centre of mass.
var<storage, read_write> boxes: array<vec4f>;

var<workgroup> samples: array<vec4f, GROUP>;
// An array, since different threads may not write the components of one vector.
var<workgroup> quantiles: array<f32, 4>;

// Writes to `quantiles` the values below which the given shares of the living samples lie.
fn find_quantiles(local: u32, value: vec4f, alive: bool, shares: vec4f) {
    workgroupBarrier();
    samples[local] = select(vec4f(FAR), value, alive);
    workgroupBarrier();
    var below = vec4u(0u);
    var living = 0.0;
    for (var other = 0u; other < GROUP; other++) {
        let is_less = samples[other] < samples[local];
        let wins_tie = (samples[other] == samples[local]) & vec4(other < local);
        below += vec4u(is_less | wins_tie);
        living += f32(samples[other].x < FAR);
    }
    let wanted = below == vec4u(shares * living);
    for (var axis = 0; axis < 4; axis++) {
        if wanted[axis] {
            quantiles[axis] = value[axis];
        }
    }
    workgroupBarrier();
}

// Medians of a sample, which far outliers cannot move as they would a bounding box.
@compute @workgroup_size(GROUP)
fn sample_bounds(thread: Thread) {
    const EXTENT_QUANTILE = 0.85;
    let body = bodies[hash(thread.local) % params.count];
    let is_living = body.w > 0.0;
    find_quantiles(thread.local, body, is_living, vec4f(0.5));
    let centre = vec3f(quantiles[0], quantiles[1], quantiles[2]);
    let extent = largest(abs(body.xyz - centre));
    find_quantiles(thread.local, vec4f(extent), is_living, vec4f(EXTENT_QUANTILE));
    if thread.local == 0u {
        key_bounds[0] = vec4f(centre, max(4.0 * quantiles[0], TINY));
    }
}

// Skilling's transform from coordinates to the index along a Hilbert curve.
fn hilbert_key(cell: vec3u) -> vec2u {
    var at = cell;
    for (var bit = 1u << (KEY_BITS - 1u); bit > 1u; bit >>= 1u) {
        let low = bit - 1u;
        at.x ^= select(0u, low, (at.x & bit) != 0u);
        let with_y = (at.x ^ at.y) & low;
        at ^= select(vec3u(with_y, with_y, 0u), vec3u(low, 0u, 0u), (at.y & bit) != 0u);
        let with_z = (at.x ^ at.z) & low;
        at ^= select(vec3u(with_z, 0u, with_z), vec3u(low, 0u, 0u), (at.z & bit) != 0u);
    }
    at.y ^= at.x;
    at.z ^= at.y;
    var flips = 0u;
    var key = vec2u(0u);
    for (var level = KEY_BITS; level > 0u; level--) {
        let bits = (at >> vec3u(level - 1u)) & vec3u(1u);
        let digit = dot(bits, vec3u(4u, 2u, 1u)) ^ flips;
        key = vec2u((key.x << 3u) | digit, (key.y << 3u) | (key.x >> 29u));
        flips ^= 7u * bits.z;
    }
    return key;
}

@compute @workgroup_size(GROUP)
fn hilbert_keys(thread: Thread) {
    let constants = key_constants;
    let slot = constants.first + thread_index(thread);
    if slot < constants.end {
        // Near to linear within the bounds, and squeezes all the rest of space into the margin.
        let offset = bodies[slot].xyz - key_bounds[0].xyz;
        let squeezed = 0.5 + 0.5 * offset / (largest(abs(offset)) + key_bounds[0].w);
        let cell = vec3u(saturate(squeezed) * f32((1u << KEY_BITS) - 1u));
        keys[slot] = vec4u(hilbert_key(cell), slot, 0u);
    }
}

struct TreeLevel {
    start: u32,
    count: u32,
}

fn tree_level(level: u32) -> TreeLevel {
    return TreeLevel(plan.tree_levels[level].x, plan.tree_levels[level].y);
}

struct Node {
    // The centre of mass, and G times the mass.
    centre: vec4f,
    low: vec3f,
    radius: f32,
    high: vec3f,
    // The covariance: xx, yy, zz and xy, yz, zx.
    squares: vec3f,
    products: vec3f,
}

// A body as a group of one, or a node of the level below.
fn load_child(level: u32, index: u32) -> Node {
    if level == 0u {
        let body = ordered[index];
        return Node(body, body.xyz, 0.0, body.xyz, vec3f(0.0), vec3f(0.0));
    }
    let node = tree_level(level - 1u).start + index;
    return Node(
        centres[node],
        boxes[2u * node].xyz,
        boxes[2u * node].w,
        boxes[2u * node + 1u].xyz,
        moments[2u * node].xyz,
        moments[2u * node + 1u].xyz,
    );
}

@compute @workgroup_size(GROUP)
fn reorder_bodies(thread: Thread) {
    let index = thread_index(thread);
    let count = params.count;
    if index < reorder_constants.padded_count {
        let body = bodies[keys[min(index, count - 1u)].z];
        ordered[index] = vec4f(body.xyz, select(0.0, body.w, index < count));
    }
}

// A few large nodes make most of the error, and many small ones most of the work. So the angle
// grows with a level's node count.
fn opening_angle(level: TreeLevel, row: u32) -> f32 {
    const NODES_AT_THETA = 1024.0;
    const GROWTH_EXPONENT = 0.08;
    const MAX_GROWN_ANGLE = 0.8;
    let theta = model[model_index(row)].theta;
    let growth = pow(f32(level.count) / NODES_AT_THETA, GROWTH_EXPONENT);
    return clamp(theta * growth, 0.0, max(theta, MAX_GROWN_ANGLE));
}

// Builds one level from the one below.
@compute @workgroup_size(GROUP)
fn build_level(thread: Thread) {
    let constants = build_constants;
    let index = thread_index(thread);
    let level = tree_level(constants.level);
    if index >= constants.node_count {
        return;
    }
    let width = select(FAN, LEAF, constants.level == 0u);
    let child_count = select(0u, width, index < level.count);
    var parent = Node(vec4f(0.0), vec3f(FAR), 0.0, vec3f(-FAR), vec3f(0.0), vec3f(0.0));
    for (var child = 0u; child < child_count; child++) {
        let part = load_child(constants.level, index * width + child);
        if part.centre.w > 0.0 {
            // A running mean is exact for bodies at one point, and cannot overflow.
            let mass = parent.centre.w + part.centre.w;
            let shift = (part.centre.xyz - parent.centre.xyz) * (part.centre.w / mass);
            let moved = parent.centre.xyz + shift;
            parent.centre = vec4f(select(part.centre.xyz, moved, parent.centre.w > 0.0), mass);
            parent.low = min(parent.low, part.low);
            parent.high = max(parent.high, part.high);
        }
    }
    for (var child = 0u; child < child_count; child++) {
        let part = load_child(constants.level, index * width + child);
        if part.centre.w > 0.0 {
            let offset = part.centre.xyz - parent.centre.xyz;
            // The parallel axis theorem.
            let weight = part.centre.w / parent.centre.w;
            parent.squares += weight * (part.squares + offset * offset);
            parent.products += weight * (part.products + offset * offset.yzx);
            let to_corner = max(parent.centre.xyz - part.low, part.high - parent.centre.xyz);
            let reach = min(length(offset) + part.radius, length(to_corner));
            parent.radius = max(parent.radius, reach);
        }
    }
    let node = level.start + index;
    let opening_distance = parent.radius / opening_angle(level, constants.row);
    centres[node] = parent.centre;
    moments[2u * node] = vec4f(parent.squares, opening_distance * opening_distance);
    moments[2u * node + 1u] = vec4f(parent.products, 0.0);
    boxes[2u * node] = vec4f(parent.low, parent.radius);
    boxes[2u * node + 1u] = vec4f(parent.high, 0.0);
}

// Adds a node's field, to the quadrupole, if it is far enough from every body of the subgroup.
// Returns 1 if it must be opened instead. Monopoles alone would all err the same way on a disc, by
// some percent.
fn visit_node(
    field: ptr<function, vec4f>,
    position: vec3f,
    node: u32,
    softening2: f32,
    with_potential: bool,
) -> u32 {
    let centre = centres[node];
    let offset = separation(position, centre.xyz);
    let squares = moments[2u * node];
    let products = moments[2u * node + 1u].xyz;
    let distance2 = dot(offset, offset);
    var is_near = distance2 < squares.w;
    if BOUNDS == BOUNDS_WRAP {
        // Its bodies' nearest copies must all lie the same way.
        is_near |= any(abs(offset) + boxes[2u * node].w > 0.5 * period());
    }
    let open = subgroupAny(is_near);
    let inverse = select(inverseSqrt(distance2 + softening2), 0.0, open);
    let inverse2 = inverse * inverse;
    let towards = offset * inverse;
    // With C the covariance and n the direction: C n, then n . C n and C's trace over r squared.
    let c_n = squares.xyz * towards + products * towards.yzx + products.zxy * towards.zxy;
    let radial = dot(c_n, towards) * inverse2;
    let trace = dot(squares.xyz, vec3f(1.0)) * inverse2;
    let pull = towards * (1.0 + 7.5 * radial - 1.5 * trace) - c_n * (3.0 * inverse2);
    let potential = centre.w * inverse * (1.0 + 1.5 * radial - 0.5 * trace);
    let has_potential = with_potential && distance2 > 0.0;
    *field += vec4f(pull * (centre.w * inverse2), select(0.0, potential, has_potential));
    return u32(open);
}

// A subgroup walks as one, since its bodies lie close together: no divergence, and each load serves
// all.
fn walk_tree(thread: Thread, lane: Lane, with_potential: bool) {
    let constants = walk_constants;
    let index = constants.first + group_index(thread) * GROUP + rank_in_group(lane);
    let position = ordered[min(index, constants.end - 1u)].xyz;
    let softening2 = softening_squared(constants.row);
    let top = plan.level_count - 1u;
    var field = vec4f(0.0);
    var level = top;
    // The first of the siblings in hand.
    var first_sibling = 0u;
    // Four bits a level, the current one lowest: the siblings that are still to be opened.
    var pending = vec2u(0u);
    loop {
        let node = tree_level(level).start + first_sibling;
        var open = visit_node(&field, position, node, softening2, with_potential);
        open |= visit_node(&field, position, node + 1u, softening2, with_potential) << 1u;
        open |= visit_node(&field, position, node + 2u, softening2, with_potential) << 2u;
        open |= visit_node(&field, position, node + 3u, softening2, with_potential) << 3u;
        for (; level == 0u && open != 0u; open &= open - 1u) {
            let first = (first_sibling + firstTrailingBit(open)) * LEAF;
            for (var body = 0u; body < LEAF; body++) {
                field += pair_field(position, ordered[first + body], softening2, with_potential);
            }
        }
        pending = vec2u((pending.x << 4u) | open, (pending.y << 4u) | (pending.x >> 28u));
        if all(pending == vec2u(0u)) {
            break;
        }
        while (pending.x & 15u) == 0u {
            pending = vec2u((pending.x >> 4u) | (pending.y << 28u), pending.y >> 4u);
            first_sibling = first_sibling / (FAN * FAN) * FAN;
            level++;
        }
        first_sibling = (first_sibling + firstTrailingBit(pending.x)) * FAN;
        pending.x &= pending.x - 1u;
        level--;
    }
    if index < constants.end {
        fields[keys[index].z] = field;
    }
}

@compute @workgroup_size(GROUP)
fn tree_walk(thread: Thread, lane: Lane) {
    walk_tree(thread, lane, false);
}

@compute @workgroup_size(GROUP)
fn tree_walk_with_potential(thread: Thread, lane: Lane) {
    walk_tree(thread, lane, true);
}

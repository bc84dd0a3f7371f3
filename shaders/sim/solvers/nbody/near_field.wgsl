// The second half of the fast multipole method. Each body evaluates its cell's local expansion, and
// adds the cell's near nodes by a Barnes-Hut walk. A subgroup walks as one, since its bodies lie
// close together: there is no divergence, and each load serves all.
#include sim/solvers/nbody/far_field

// What stays the same while one body walks.
struct Walker {
    position: vec3f,
    softening2: f32,
    with_potential: bool,
    // Turns a node's `error_area` into the squared distance at which its error is just allowed.
    error_scale: f32,
    // The least and the greatest squared distance of opening, in squared radii.
    opening_range: vec2f,
}

// M2P. Adds a node's field if it is far enough from every body of the subgroup, and returns 1 if it
// must be opened instead.
fn visit_node(field: ptr<function, vec4f>, walker: Walker, node: u32) -> u32 {
    let source = load_multipole(node);
    let offset = separation(walker.position, source.centre);
    let distance2 = dot(offset, offset);
    let range = walker.opening_range * (source.radius * source.radius);
    let by_error = source.error_area * walker.error_scale - walker.softening2;
    var is_near = distance2 < clamp(by_error, range.x, range.y);
    if BOUNDS == BOUNDS_WRAP {
        // Rounding can put even a point across. An empty node is one, and has nothing to open.
        is_near |= source.radius > 0.0 && crosses_half_period(offset, source.radius);
    }
    let opens = subgroupAny(is_near);

    // An opened node adds 0. Without a branch, the loads and the arithmetic of four nodes overlap.
    let inverse = select(inverseSqrt(distance2 + walker.softening2), 0.0, opens);
    let inverse2 = inverse * inverse;
    let n = offset * inverse;
    // With C the covariance and n the direction: C n, then n . C n and C's trace over r squared.
    let c_n = symmetric_product(source.squares, source.products, n);
    let radial = dot(c_n, n) * inverse2;
    let trace = covariance_trace(source) * inverse2;
    let pull = n * pull_factor(radial, trace) - c_n * (3.0 * inverse2);
    let potential = source.mass * inverse * potential_factor(radial, trace);
    let has_potential = walker.with_potential && distance2 > 0.0;
    *field += vec4f(pull * (source.mass * inverse2), select(0.0, potential, has_potential));
    return u32(opens);
}

// Returns a bit for each of the nodes that must be opened.
fn visit_four(field: ptr<function, vec4f>, walker: Walker, nodes: vec4u) -> u32 {
    var opened = visit_node(field, walker, nodes.x);
    opened |= visit_node(field, walker, nodes.y) << 1u;
    opened |= visit_node(field, walker, nodes.z) << 2u;
    opened |= visit_node(field, walker, nodes.w) << 3u;
    return opened;
}

// P2P.
fn add_leaf(field: ptr<function, vec4f>, walker: Walker, leaf: u32) {
    for (var body = 0u; body < LEAF; body++) {
        let source = ordered[leaf * LEAF + body];
        *field += pair_field(walker.position, source, walker.softening2, walker.with_potential);
    }
}

// Adds the field of all that lies below a node, depth first.
fn open_node(field: ptr<function, vec4f>, walker: Walker, root: u32) {
    var level = 0u;
    while root >= tree_level(level).start + tree_level(level).count {
        level++;
    }
    var index = root - tree_level(level).start;
    // The stack, in four bits a level with the current one lowest: the siblings still to be opened.
    var pending = vec2u(0u);
    loop {
        if level == 0u {
            add_leaf(field, walker, index);
        } else {
            level--;
            index *= FAN;
            let children = tree_level(level).start + index + vec4u(0u, 1u, 2u, 3u);
            let opened = visit_four(field, walker, children);
            pending = vec2u((pending.x << 4u) | opened, (pending.y << 4u) | (pending.x >> 28u));
        }
        if all(pending == vec2u(0u)) {
            break;
        }
        // Up to the nearest level that has a sibling left, and then on to that sibling.
        while (pending.x & 15u) == 0u {
            pending = vec2u((pending.x >> 4u) | (pending.y << 28u), pending.y >> 4u);
            index /= FAN;
            level++;
        }
        index = index / FAN * FAN + firstTrailingBit(pending.x);
        pending.x &= pending.x - 1u;
    }
}

fn walk_near_nodes(thread: Thread, lane: Lane, with_potential: bool) {
    let constants = cell_constants;
    let first_body = constants.first + group_index(thread) * GROUP;
    if first_body >= constants.end {
        return;
    }
    let cell_index = first_body / GROUP;
    let body = first_body + rank_in_group(lane);
    let wanted = accuracy(constants.row);
    let angles = vec2f(wanted.greatest_angle, wanted.least_angle);
    var walker: Walker;
    walker.position = ordered[min(body, constants.end - 1u)].xyz;
    walker.softening2 = softening_squared(constants.row);
    walker.with_potential = with_potential;
    walker.error_scale = pow(max(cells[cell_index].allowed_error, TINY), -ERROR_AREA_POWER);
    walker.opening_range = 1.0 / (angles * angles);

    var field = vec4f(0.0);
    let list_start = cell_index * plan.near_list_length;
    let list_end = list_start + cells[cell_index].near_count;
    for (var entry = list_start; entry < list_end; entry += 4u) {
        let nodes = vec4u(
            near_lists[entry],
            near_lists[entry + 1u],
            near_lists[entry + 2u],
            near_lists[entry + 3u],
        );
        for (var opened = visit_four(&field, walker, nodes); opened != 0u; opened &= opened - 1u) {
            open_node(&field, walker, near_lists[entry + firstTrailingBit(opened)]);
        }
    }

    let cell = cells[cell_index];
    field += local_field(cell.expansion, cell.radius, walker.position - cell.centre);
    if body < constants.end {
        fields[keys[body].z] = field;
    }
}

@compute @workgroup_size(GROUP)
fn near_field(thread: Thread, lane: Lane) {
    walk_near_nodes(thread, lane, false);
}

@compute @workgroup_size(GROUP)
fn near_field_with_potential(thread: Thread, lane: Lane) {
    walk_near_nodes(thread, lane, true);
}

// A tree of multipoles that needs no pointers. The bodies are in key order; each LEAF in a row make
// a leaf, and each FAN nodes in a row make a parent. So the depth is fixed whatever the bodies do.
#include sim/solvers/nbody/hilbert
#include sim/solvers/nbody/multipole

// `sim::solvers::nbody` lays the levels out from the same two numbers.
const LEAF = 8u;
const FAN = 4u;

struct ReorderConstants {
    // The bodies, with the padding of the last leaf.
    padded_count: u32,
}

struct BuildConstants {
    level: u32,
    // The level's nodes, with its padding.
    node_count: u32,
}

var<immediate> reorder_constants: ReorderConstants;
var<immediate> build_constants: BuildConstants;
// `bodies` in key order, padded to whole leaves with empty ones.
var<storage, read_write> ordered: array<vec4f>;
// Three a node, which `load_multipole` unpacks. The leaves come first, and then each level above.
// Each level is padded to whole families, with at least one empty node.
var<storage, read_write> multipoles: array<vec4f>;
// Two a node: the corners of its box.
var<storage, read_write> boxes: array<vec4f>;

struct TreeLevel {
    start: u32,
    count: u32,
}

fn tree_level(level: u32) -> TreeLevel {
    return TreeLevel(plan.tree_levels[level].x, plan.tree_levels[level].y);
}

// A node that pulls on nothing.
fn empty_node() -> u32 {
    return tree_level(0u).count;
}

fn load_multipole(node: u32) -> Multipole {
    let first = multipoles[3u * node];
    let second = multipoles[3u * node + 1u];
    let third = multipoles[3u * node + 2u];
    return Multipole(first.xyz, first.w, second.xyz, third.xyz, second.w, third.w);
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
    let below = load_multipole(node);
    return Node(
        vec4f(below.centre, below.mass),
        boxes[2u * node].xyz,
        below.radius,
        boxes[2u * node + 1u].xyz,
        below.squares,
        below.products,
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
    // Each factor is raised alone, since their product may be past the range of f32.
    let trace = dot(parent.squares, vec3f(1.0));
    let factors = pow(vec3f(parent.centre.w, trace, parent.radius), vec3f(ERROR_AREA_POWER));
    let error_area = factors.x * factors.y * factors.z;
    let node = level.start + index;
    multipoles[3u * node] = parent.centre;
    multipoles[3u * node + 1u] = vec4f(parent.squares, parent.radius);
    multipoles[3u * node + 2u] = vec4f(parent.products, error_area);
    boxes[2u * node] = vec4f(parent.low, 0.0);
    boxes[2u * node + 1u] = vec4f(parent.high, 0.0);
}

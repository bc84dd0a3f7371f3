// All pairs, tiled through shared memory. A workgroup takes a block of bodies against one part of
// the sources. Parts keep a large GPU busy at small counts, and rounds keep each dispatch short at
// large ones.

// Each source that is read from shared memory serves this many bodies.
const BODIES_A_THREAD = 4u;

struct DirectConstants {
    // This dispatch covers the jobs from `first_job` up to `end_job`. A job is one workgroup.
    first_job: u32,
    end_job: u32,
    round: u32,
    row: u32,
}

var<immediate> direct_constants: DirectConstants;
var<workgroup> tile: array<vec4f, GROUP>;

fn all_pairs(thread: Thread, with_potential: bool) {
    let constants = direct_constants;
    let job = constants.first_job + group_index(thread);
    if job >= constants.end_job {
        return;
    }
    let count = params.count;
    let softening2 = softening_squared(constants.row);
    let part = job % plan.parts;
    let first_body = job / plan.parts * GROUP * BODIES_A_THREAD + thread.local;
    let own = first_body + GROUP * vec4u(0u, 1u, 2u, 3u);
    let clamped = min(own, vec4u(count - 1u));
    let positions = array(
        bodies[clamped.x].xyz,
        bodies[clamped.y].xyz,
        bodies[clamped.z].xyz,
        bodies[clamped.w].xyz,
    );
    var sums = array<vec4f, BODIES_A_THREAD>();
    let start = (constants.round * plan.parts + part) * plan.span;
    for (var first = start; first < min(start + plan.span, count); first += GROUP) {
        workgroupBarrier();
        let source = bodies[min(first + thread.local, count - 1u)];
        tile[thread.local] = vec4f(source.xyz, select(0.0, source.w, first + thread.local < count));
        workgroupBarrier();
        for (var index = 0u; index < GROUP; index += 4u) {
            add_source(&sums, positions, tile[index], softening2, with_potential);
            add_source(&sums, positions, tile[index + 1u], softening2, with_potential);
            add_source(&sums, positions, tile[index + 2u], softening2, with_potential);
            add_source(&sums, positions, tile[index + 3u], softening2, with_potential);
        }
    }
    add_to_field(part, own.x, sums[0]);
    add_to_field(part, own.y, sums[1]);
    add_to_field(part, own.z, sums[2]);
    add_to_field(part, own.w, sums[3]);
}

fn add_source(
    sums: ptr<function, array<vec4f, BODIES_A_THREAD>>,
    positions: array<vec3f, BODIES_A_THREAD>,
    source: vec4f,
    softening2: f32,
    with_potential: bool,
) {
    (*sums)[0] += pair_field(positions[0], source, softening2, with_potential);
    (*sums)[1] += pair_field(positions[1], source, softening2, with_potential);
    (*sums)[2] += pair_field(positions[2], source, softening2, with_potential);
    (*sums)[3] += pair_field(positions[3], source, softening2, with_potential);
}

fn add_to_field(part: u32, body: u32, sum: vec4f) {
    let count = params.count;
    if body < count {
        let index = part * count + body;
        let earlier_rounds = select(vec4f(0.0), fields[index], direct_constants.round > 0u);
        fields[index] = sum + earlier_rounds;
    }
}

@compute @workgroup_size(GROUP)
fn direct_sum(thread: Thread) {
    all_pairs(thread, false);
}

@compute @workgroup_size(GROUP)
fn direct_sum_with_potential(thread: Thread) {
    all_pairs(thread, true);
}

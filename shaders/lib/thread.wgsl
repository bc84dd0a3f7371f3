// Part of every module.

struct Thread {
    @builtin(global_invocation_id) global: vec3u,
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}

// A long dispatch is folded into rows of workgroups.
fn group_index(thread: Thread) -> u32 {
    return thread.group.y * thread.groups.x + thread.group.x;
}

fn thread_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP + thread.local;
}

// A dispatch over a grid is flat, with the grid's slices one below another. The cell may lie past
// the grid's end.
fn dispatched_cell(thread: Thread, size: vec3u) -> vec3u {
    return vec3u(thread.global.x, thread.global.y % size.y, thread.global.y / size.y);
}

// Puts sorted particles back in id order, for reading out.

var<storage> front_positions: array<vec4u>;
var<storage> front_velocities: array<vec4u>;
var<storage> front_ids: array<u32>;
var<storage, read_write> back_positions: array<vec4u>;
var<storage, read_write> back_velocities: array<vec4u>;

@compute @workgroup_size(GROUP)
fn unsort(thread: Thread) {
    let slot = thread_index(thread);
    if slot < arrayLength(&front_ids) {
        back_positions[front_ids[slot]] = front_positions[slot];
        back_velocities[front_ids[slot]] = front_velocities[slot];
    }
}

// Puts the drawn colliders that are rigid bodies where the shown state has them.
#include sim/colliders/body_state

struct PoseConstants {
    // A bit for each drawn collider that is a body.
    mask: u32,
    // Seconds by which the moment is past the state.
    lead: f32,
}

var<immediate> constants: PoseConstants;
var<storage> body_states: array<RigidBody>;
var<storage, read_write> colliders: array<Collider>;

@compute @workgroup_size(MAX_BODIES)
fn pose_bodies(thread: Thread) {
    let index = thread.local;
    if (constants.mask & (1u << index)) != 0u {
        let shape = colliders[index];
        colliders[index] = posed_as(shape, body_states[shape.body], constants.lead);
    }
}

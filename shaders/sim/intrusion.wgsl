// Measures how deep in each collider the deepest particle lies, so that a new collider can grow
// from there. See `sim::easing`.
#include sim/state
#include sim/collider_motion

struct IntrusionConstants {
    count: u32,
    // Depths are measured from this far outside the surface.
    skin: f32,
}

var<immediate> intrusion_constants: IntrusionConstants;
// For each collider, the bits of a depth. Floats above 0 have the same order as their bits.
var<storage, read_write> depths: array<atomic<u32>>;

@compute @workgroup_size(GROUP)
fn measure_intrusion(thread: Thread) {
    let slot = thread_index(thread);
    if slot >= intrusion_constants.count {
        return;
    }
    let particle = load_front(slot);
    for (var index = 0u; index < COLLIDERS; index++) {
        let shape = advanced(collider_at(0u, index), -0.5 * params.dt);
        let depth = intrusion_constants.skin - collider_surface(shape, particle.position).distance;
        if is_alive(particle) && depth > 0.0 {
            atomicMax(&depths[index], bitcast<u32>(depth));
        }
    }
}

// Adds the rigid bodies to the shadow map, by tracing a ray from the light for each texel.
#include render/basic/lighting
#include lib/shapes
#include sim/colliders/body_state

const COLLIDER_KINDS = select(~(1u << COLLIDER_MESH), ~0u, HAS_MESHES);
// The threads along each side of the dispatch. They cover a body's texels in as many rounds as that
// takes.
const SIDE = 128u;
const MAX_STEPS = 32;
// In texels. The shadow starts this far under the lit surface, which must not shade itself.
const DEPTH_BIAS = 6.0;

struct ShadowConstants {
    // A bit for each drawn collider that is a body.
    mask: u32,
}

var<immediate> constants: ShadowConstants;
var<uniform> colliders: array<Collider, 32>;
var<storage> body_states: array<RigidBody>;
var<storage, read_write> shadow_heights: array<atomic<u32>>;

@compute @workgroup_size(16, 8)
fn cast_body_shadows(thread: Thread) {
    let texel_size = 2.0 * view.shadow_radius / f32(SHADOW_SIZE);
    for (var left = constants.mask; left != 0u; left &= left - 1u) {
        let shape = colliders[firstTrailingBit(left)];
        let radius = body_states[shape.body].radius;
        let centre = shape.position + rotate(shape.rotation, body_states[shape.body].offset);
        let middle = to_light(centre).xy;
        let reach = radius / texel_size;
        let low = vec2u(clamp(middle - reach, vec2f(0.0), vec2f(f32(SHADOW_SIZE))));
        let high = vec2u(clamp(middle + reach + 1.0, vec2f(0.0), vec2f(f32(SHADOW_SIZE))));
        for (var y = low.y + thread.global.y; y < high.y; y += SIDE) {
            for (var x = low.x + thread.global.x; x < high.x; x += SIDE) {
                let across = (vec2f(vec2u(x, y)) + 0.5 - middle) * texel_size;
                let base = centre + across.x * LIGHT_RIGHT + across.y * LIGHT_UP;
                var height = radius;
                for (var step = 0; step < MAX_STEPS && height > -radius; step++) {
                    let distance = shape_surface(shape, base + height * LIGHT).distance;
                    if distance < 0.5 * texel_size {
                        let at = to_light(base + (height - DEPTH_BIAS * texel_size) * LIGHT);
                        let texel = y * SHADOW_SIZE + x;
                        atomicMax(&shadow_heights[texel], bitcast<u32>(max(at.z, 0.0)));
                        break;
                    }
                    height -= max(distance, radius / f32(MAX_STEPS));
                }
            }
        }
    }
}

// Solid particles in the basic light: their shadow map, and their shading.
#include render/basic/lighting
#include render/solids

struct ShadowConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
}

var<immediate> shadow_constants: ShadowConstants;

@compute @workgroup_size(GROUP)
fn cast_shadows(thread: Thread) {
    let constants = shadow_constants;
    let slot = thread_index(thread);
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let particle = load(slot);
    let at = to_light(particle.position + view.lead * particle.velocity);
    let radius = radius_of(particle, age_of(particle, id_of(slot, constants.first_id)));
    let reach = clamp(0.5 * f32(SHADOW_SIZE) * radius / view.shadow_radius, 0.6, 10.0);
    let low = vec2i(clamp(at.xy - reach, vec2f(0.0), vec2f(f32(SHADOW_SIZE))));
    let high = vec2i(clamp(at.xy + reach + 1.0, vec2f(0.0), vec2f(f32(SHADOW_SIZE))));
    let height = bitcast<u32>(max(at.z, 0.0));
    for (var y = low.y; y < high.y; y++) {
        for (var x = low.x; x < high.x; x++) {
            let texel = u32(y) * SHADOW_SIZE + u32(x);
            if distance(vec2f(vec2i(x, y)) + 0.5, at.xy) < reach {
                atomicMax(&shadow_heights[texel], height);
            }
        }
    }
}

@compute @workgroup_size(16, 8)
fn shade(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) || solid_surfaces[pixel_index(pixel)] == 0u {
        return;
    }
    let solid = solid_at(pixel);
    let world = (view.world_from_view * vec4f(solid.at, 1.0)).xyz;
    let normal = (view.world_from_view * vec4f(solid.view_normal, 0.0)).xyz;
    let ambient = ambient_occlusion(pixel, solid, look.radius, look.occlusion);
    let direct = shadow_factor(world, pixel) * mix(ambient, 1.0, 0.4);
    let to_eye = normalize(eye_position() - world);
    let color = shade_surface(solid.albedo, normal, to_eye, direct, ambient);
    textureStore(shaded, pixel, vec4f(look.exposure_gain * color, 1.0));
}

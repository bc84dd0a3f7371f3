// What the liquid does to a particle that is drawn over it.
#include render/lit/water_depths
#include render/lit/water_field

var<storage> water_depths: array<u32>;

struct Submersion {
    // How much liquid lies in front of it, in metres.
    length: f32,
    transmittance: vec3f,
}

// `at` is in view space.
fn submersion_at(at: vec3f) -> Submersion {
    if light.has_water == 0u {
        return Submersion(0.0, vec3f(1.0));
    }
    let span = unpack_water_depths(water_depths[pixel_index(vec2i(to_pixel(at)))]);
    if at.z <= span.x {
        return Submersion(0.0, vec3f(1.0));
    }
    let length = min(at.z, span.y) - span.x;
    let within = view.world_from_view * vec4f(at * ((span.x + light.water_cell) / at.z), 1.0);
    let absorption = water_at(within.xyz).yzw;
    return Submersion(length, exp(-(absorption + light.cloudiness * largest(absorption)) * length));
}

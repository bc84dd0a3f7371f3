// Screen-space fluid rendering: the spheres' depths go through a bilateral filter, which does not
// cross edges, and the surface is then refracted and lit.
#include render/basic/lighting
#include render/look

struct FilterConstants {
    // One pixel along the pass's direction.
    stride: vec2i,
}

var<immediate> constants: FilterConstants;
var<storage> liquid_depths: array<f32>;
var<storage, read_write> filtered_depths: array<f32>;
// Of the nearest opaque surface.
var<storage> depths: array<f32>;
var behind: texture_2d<f32>;
// The liquid's optical depth along each ray, at half size.
var absorption: texture_2d<f32>;
var bilinear: sampler;
var shaded: texture_storage_2d<rgba16float, write>;

// On each side of the pixel.
const TAPS = 9;
// How fast a tap's weight falls with the surface's curvature and with its slope.
const CURVATURE_FALLOFF = 0.06;
const SLOPE_FALLOFF = 0.002;

const SPRAY_COLOR = vec3f(0.62, 0.74, 0.82);
const MAX_REFLECTANCE = 0.6;

@compute @workgroup_size(16, 8)
fn bilateral_filter(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    let index = pixel_index(pixel);
    let depth = liquid_depths[index];
    var sums = vec2f(depth, 1.0);
    if depth < depths[index] {
        let spacing = clamp(3.0 * look.radius * view.focal / depth, 1.0, 60.0) / f32(TAPS);
        for (var tap = 1; tap <= TAPS; tap++) {
            let offset = constants.stride * i32(round(spacing * f32(tap)));
            let sides = vec2u(pixel_index(pixel + offset), pixel_index(pixel - offset));
            let pair = vec2f(liquid_depths[sides.x], liquid_depths[sides.y]);
            // Taps count in pairs, so that a slope is not bent where one side ends.
            if all(pair < vec2f(depths[sides.x], depths[sides.y])) {
                let gaps = (pair - depth) / look.radius;
                let curvature = gaps.x + gaps.y;
                let spatial_term = -2.0 * f32(tap * tap) / f32(TAPS * TAPS);
                let curvature_term = CURVATURE_FALLOFF * curvature * curvature;
                let slope_term = SLOPE_FALLOFF * dot(gaps, gaps);
                let weight = exp(spatial_term - curvature_term - slope_term);
                sums += weight * vec2f(pair.x + pair.y, 2.0);
            }
        }
    }
    filtered_depths[index] = sums.x / sums.y;
}

fn surface_at(pixel: vec2i) -> vec3f {
    return from_pixel(vec2f(pixel) + 0.5, min(liquid_depths[pixel_index(pixel)], 1e15));
}

// The difference to whichever neighbour is on the same sheet.
fn tangent(pixel: vec2i, stride: vec2i, at: vec3f) -> vec3f {
    let ahead = surface_at(pixel + stride) - at;
    let back = at - surface_at(pixel - stride);
    return unit_or_zero(select(back, ahead, abs(ahead.z) < abs(back.z)));
}

@compute @workgroup_size(16, 8)
fn shade_liquid(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    var color = textureLoad(behind, pixel, 0);
    if liquid_depths[pixel_index(pixel)] < depths[pixel_index(pixel)] {
        let at = surface_at(pixel);
        let down = tangent(pixel, vec2i(0, 1), at);
        let right = tangent(pixel, vec2i(1, 0), at);
        let view_normal = unit_or_zero(cross(down, right) - vec3f(0.0, 0.0, 1e-6));
        let world = (view.world_from_view * vec4f(at, 1.0)).xyz;
        let normal = (view.world_from_view * vec4f(view_normal, 0.0)).xyz;
        let to_eye = normalize(eye_position() - world);

        // Refraction, and absorption by the Beer-Lambert law.
        let centre = vec2f(pixel) + 0.5;
        let uv = centre / vec2f(2u * textureDimensions(absorption));
        let optical_depth = textureSampleLevel(absorption, bilinear, uv, 0.0).rgb + 0.002;
        let max_optical_depth = largest(optical_depth);
        let opacity = 1.0 - exp(-max_optical_depth);
        let refracted = centre + view_normal.xy * view.refraction * opacity * 0.06 * view.focal;
        let background = textureSampleLevel(behind, bilinear, refracted / vec2f(view.size), 0.0);
        let transmitted = background.rgb * exp(-optical_depth);

        // Light that the liquid scatters back has the liquid's own colour, and thin spray is white.
        let tint = exp(-3.2 * optical_depth / max_optical_depth);
        let spray = exp(-5.0 * max_optical_depth);
        let direct = shadow_factor(world + normal * look.radius, pixel);
        let brightness = 0.10 + 0.42 * exp(-0.35 * max_optical_depth);
        let albedo = mix(tint * brightness, SPRAY_COLOR, spray);
        let scattered = albedo * (0.55 + 0.75 * direct * saturate(0.2 + dot(normal, LIGHT)));

        let reflected = 2.2 * sky(reflect(-to_eye, normal));
        let sharp_highlight = 5.0 * specular(normal, to_eye, 400.0);
        let broad_highlight = 0.18 * specular(normal, to_eye, 30.0);
        let highlight = direct * (sharp_highlight + broad_highlight);

        let gain = look.exposure_gain;
        let from_below = 1.5 * transmitted + gain * scattered;
        let reflectance = min(fresnel(normal, to_eye), MAX_REFLECTANCE);
        color = vec4f(mix(from_below, gain * reflected, reflectance) + gain * highlight, 1.0);
        if view.is_transparent != 0u {
            // Whatever the picture is laid over shows through, as the floor does.
            let transmittance = (1.0 - reflectance) * dot(exp(-optical_depth), vec3f(1.0 / 3.0));
            color.a -= transmittance * (1.0 - background.a);
        }
    }
    textureStore(shaded, pixel, color);
}

// A finished picture, scaled into a frame within another. The rest of that one is the backdrop.

struct PreviewConstants {
    picture_size: vec2u,
    size: vec2u,
    // The frame, in the preview's pixels.
    frame_corner: vec2f,
    frame_size: vec2f,
    // Whether the two have their bytes in opposite orders.
    swaps_red_and_blue: u32,
}

var<immediate> constants: PreviewConstants;
var<storage, read> picture: array<u32>;
var<storage, read_write> preview: array<u32>;

// A grey, so that it is the same in either order of bytes.
const BACKDROP = 0xff181818u;
const MAX_TAPS = 4.0;

// A box filter. It averages the squares of the bytes, which are near enough to linear light that
// one-pixel particles keep their brightness.
@compute @workgroup_size(16, 8)
fn scale_picture(thread: Thread) {
    let pixel = thread.global.xy;
    if any(pixel >= constants.size) {
        return;
    }
    let within = (vec2f(pixel) + 0.5 - constants.frame_corner) / constants.frame_size;
    var packed = BACKDROP;
    if all(within >= vec2f(0.0)) && all(within < vec2f(1.0)) {
        let picture_size = vec2f(constants.picture_size);
        let footprint = picture_size / constants.frame_size;
        let taps = u32(clamp(ceil(footprint.y), 2.0, MAX_TAPS));
        var sum = vec3f(0.0);
        for (var tap = 0u; tap < taps * taps; tap++) {
            let offset = (vec2f(vec2u(tap % taps, tap / taps)) + 0.5) / f32(taps) - 0.5;
            let place = within * picture_size + offset * footprint;
            let texel = vec2u(clamp(place, vec2f(0.0), picture_size - 1.0));
            let color = unpack4x8unorm(picture[texel.y * constants.picture_size.x + texel.x]).rgb;
            sum += color * color;
        }
        let color = sqrt(sum / f32(taps * taps));
        packed = pack4x8unorm(vec4f(select(color, color.bgr, constants.swaps_red_and_blue != 0u), 1.0));
    }
    preview[pixel.y * constants.size.x + pixel.x] = packed;
}

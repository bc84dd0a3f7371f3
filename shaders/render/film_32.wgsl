// The film without 64-bit atomics: a word for each sum, in the same two buffers.

var<storage, read_write> film: array<atomic<u32>>;
var<storage, read_write> film_carries: array<atomic<u32>>;

// Nothing carries here, so nothing is left to settle.
struct Deposit {
    pixel: u32,
}

fn settle(sum: Deposit) {}

fn deposit(pixel: u32, light: vec3u) -> Deposit {
    atomicAdd(&film[2u * pixel], light.r);
    atomicAdd(&film[2u * pixel + 1u], light.g);
    atomicAdd(&film_carries[pixel], light.b);
    return Deposit(pixel);
}

// Smoke has two more sums for each pixel.
var<storage, read_write> cover: array<atomic<u32>>;

fn deposit_cover(pixel: u32, sums: vec2u) {
    atomicAdd(&cover[2u * pixel], sums.x);
    atomicAdd(&cover[2u * pixel + 1u], sums.y);
}

// A pixel's three sums share one 64-bit word, in 21, 21 and 22 bits, so a splat is one atomic. A
// sum that overflows its field is counted in `film_carries`, so the film is exact however crowded
// it gets.
#include render/film_flags

var<storage, read_write> film: array<atomic<u64>>;
var<storage, read_write> film_carries: array<atomic<u32>>;

const GREEN_SHIFT = 21u;
const BLUE_SHIFT = 42u;

// An add whose carries are still to be counted. Several can be under way before any is waited for.
struct Deposit {
    pixel: u32,
    added: u64,
    before: u64,
}

fn deposit(pixel: u32, light: vec3u) -> Deposit {
    let added = u64(light.r) | (u64(light.g) << GREEN_SHIFT) | (u64(light.b) << BLUE_SHIFT);
    return Deposit(pixel, added, atomicAdd(&film[pixel], added));
}

fn settle(sum: Deposit) {
    let after = sum.before + sum.added;
    let carried = after ^ sum.before ^ sum.added;
    let red_carry = u32(carried >> GREEN_SHIFT) & 1u;
    let green_carry = u32(carried >> BLUE_SHIFT) & 1u;
    let blue_carry = u32(after < sum.before);
    let carries = red_carry | (green_carry << 11u) | (blue_carry << 22u);
    if carries != 0u {
        atomicAdd(&film_carries[sum.pixel], carries);
        raise_flag(CARRY_FLAG);
    }
}

// Smoke has two more sums for each pixel, of 32 bits each.
var<storage, read_write> cover: array<atomic<u64>>;

fn deposit_cover(pixel: u32, sums: vec2u) {
    atomicAdd(&cover[pixel], u64(sums.x) | (u64(sums.y) << 32u));
}

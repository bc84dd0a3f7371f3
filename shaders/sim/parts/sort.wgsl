// One pass of a stable radix sort, on eight bits of a key in `xy`. `zw` is carried along.

struct SortConstants {
    count: u32,
    tiles: u32,
    shift: u32,
}

const DIGITS = 256u;
const TILE = 2048u;
const MASK_WORDS = GROUP / 32u;

var<immediate> constants: SortConstants;
var<storage> unsorted: array<vec4u>;
var<storage, read_write> sorted: array<vec4u>;
// By digit and then by tile, so that one scan of `counts` gives `starts`.
var<storage, read_write> counts: array<u32>;
var<storage> starts: array<u32>;

var<workgroup> histogram: array<atomic<u32>, DIGITS>;
// For each digit, a bit for each thread that holds it.
var<workgroup> digit_masks: array<atomic<u32>, DIGITS * MASK_WORDS>;

fn digit_of(item: vec4u) -> u32 {
    let word = select(item.x, item.y, constants.shift >= 32u);
    return (word >> (constants.shift % 32u)) % DIGITS;
}

@compute @workgroup_size(GROUP)
fn count_digits(thread: Thread) {
    let tile = group_index(thread);
    for (var digit = thread.local; digit < DIGITS; digit += GROUP) {
        atomicStore(&histogram[digit], 0u);
    }
    workgroupBarrier();
    let end = min((tile + 1u) * TILE, constants.count);
    for (var index = tile * TILE + thread.local; index < end; index += GROUP) {
        atomicAdd(&histogram[digit_of(unsorted[index])], 1u);
    }
    workgroupBarrier();
    for (var digit = thread.local; digit < DIGITS && tile < constants.tiles; digit += GROUP) {
        counts[digit * constants.tiles + tile] = atomicLoad(&histogram[digit]);
    }
}

@compute @workgroup_size(GROUP)
fn place_digits(thread: Thread) {
    let tile = group_index(thread);
    if tile >= constants.tiles {
        return;
    }
    for (var digit = thread.local; digit < DIGITS; digit += GROUP) {
        atomicStore(&histogram[digit], starts[digit * constants.tiles + tile]);
    }
    for (var word = thread.local; word < DIGITS * MASK_WORDS; word += GROUP) {
        atomicStore(&digit_masks[word], 0u);
    }
    let own_word = thread.local / 32u;
    let own_bit = 1u << (thread.local % 32u);
    let end = min((tile + 1u) * TILE, constants.count);
    for (var block = tile * TILE; block < end; block += GROUP) {
        let present = block + thread.local < constants.count;
        let item = unsorted[min(block + thread.local, constants.count - 1u)];
        let digit = digit_of(item);
        workgroupBarrier();
        if present {
            atomicOr(&digit_masks[digit * MASK_WORDS + own_word], own_bit);
        }
        workgroupBarrier();
        var destination = atomicLoad(&histogram[digit]);
        for (var word = 0u; word <= own_word; word++) {
            let earlier_threads = select(~0u, own_bit - 1u, word == own_word);
            let mask = atomicLoad(&digit_masks[digit * MASK_WORDS + word]);
            destination += countOneBits(mask & earlier_threads);
        }
        workgroupBarrier();
        if present {
            sorted[destination] = item;
            atomicAdd(&histogram[digit], 1u);
            atomicAnd(&digit_masks[digit * MASK_WORDS + own_word], ~own_bit);
        }
    }
}

// The plainest kernels that reach each of a device's limits.

struct StreamConstants {
    // The elements in each of the two buffers.
    length: u32,
}

var<immediate> constants: StreamConstants;
var<storage> source: array<vec4f>;
var<storage, read_write> destination: array<vec4f>;

const READS = 8u;
const ROUNDS = 512;

@compute @workgroup_size(GROUP)
fn copy(thread: Thread) {
    let index = thread_index(thread);
    let half = constants.length / 2u;
    if index < half {
        destination[index] = source[index];
        destination[index + half] = source[index + half];
    }
}

@compute @workgroup_size(GROUP)
fn read(thread: Thread) {
    let part = constants.length / READS;
    var sum = vec4f(0.0);
    for (var round = 0u; round < READS; round++) {
        sum += source[min(thread_index(thread), part - 1u) + round * part];
    }
    // Never true, but the compiler cannot know that.
    if dot(sum, vec4f(1.0)) < 0.0 {
        destination[0] = sum;
    }
}

// 32 multiply-adds a round, in independent chains.
@compute @workgroup_size(GROUP)
fn arithmetic(thread: Thread) {
    let factor = source[0];
    var a = vec4f(f32(thread.local), 1.0, 2.0, 3.0) + f32(thread.local);
    var b = a + 4.0;
    for (var round = 0; round < ROUNDS; round++) {
        a = fma(fma(fma(fma(a, factor, factor), factor, factor), factor, factor), factor, factor);
        b = fma(fma(fma(fma(b, factor, factor), factor, factor), factor, factor), factor, factor);
    }
    if dot(a, b) < 0.0 {
        destination[0] = a;
    }
}

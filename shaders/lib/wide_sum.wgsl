// Sums of about 56 bits from 32-bit atomics, since Metal has no 64-bit atomic add. A sum is a
// signed high word times LOW_RANGE, plus a low word whose spare bits hold carries until they
// overflow. Whole numbers add up the same in any order.

// The low words of a subgroup of 128 threads add up within 32 bits.
const LOW_BITS = 24u;
const LOW_RANGE = f32(1u << LOW_BITS);

// What one thread adds to four sums.
struct WideTerms {
    low: vec4u,
    high: vec4i,
}

// Rounds four values. Whichever of a subgroup's threads are here together, if they all have the
// same `destination`, leave their terms to one of them.
fn wide_terms(values: vec4f, destination: u32) -> WideTerms {
    const MAX_VALUE = LOW_RANGE * LOW_RANGE * 16.0;
    let whole = round(clamp(values, vec4f(-MAX_VALUE), vec4f(MAX_VALUE)));
    let high = floor(whole * (1.0 / LOW_RANGE));
    var terms = WideTerms(vec4u(whole - high * LOW_RANGE), vec4i(high));
    if subgroupMin(destination) == subgroupMax(destination) {
        let is_leader = subgroupExclusiveAdd(1u) == 0u;
        terms.low = subgroupAdd(terms.low) * u32(is_leader);
        terms.high = subgroupAdd(terms.high) * i32(is_leader);
    }
    return terms;
}

// What the high word gains when a term is added to a low word that held `before`.
fn wide_carry(before: u32, term: u32) -> i32 {
    return i32(before + term < before) << (32u - LOW_BITS);
}

fn wide_value(low: u32, high: i32) -> f32 {
    // With a signed remainder, a small negative sum keeps its digits.
    let remainder = extractBits(bitcast<i32>(low), 0u, LOW_BITS);
    return f32(high + i32(low >> LOW_BITS) + i32(remainder < 0)) * LOW_RANGE + f32(remainder);
}

//! A stable least-significant-digit radix sort on the GPU.

use std::sync::Arc;

use anyhow::Result;

use super::scan::PrefixSum;
use crate::gpu::{Bindings, Buffer, Gpu, Kernel, Module, Op, Purpose, shader_struct};
use crate::particle::Uint4;

const DIGIT_BITS: u32 = 8;
const DIGITS: u32 = 1 << DIGIT_BITS;
/// The items that one workgroup takes.
const TILE: u32 = 2048;
/// Even, so that the result ends in `items`.
const PASSES: u32 = 6;

shader_struct! {
    struct SortConstants {
        count: u32,
        tiles: u32,
        shift: u32,
    }
}

/// Sorts `items` by the 48-bit key in their first two words. Equal keys keep their order.
pub struct RadixSort {
    pub items: Buffer<Uint4>,
    ops: Vec<Op>,
}

impl RadixSort {
    pub fn new(gpu: &Arc<Gpu>, count: u32) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include sim/parts/sort")?;
        let count_digits: Kernel<SortConstants> = module.kernel("count_digits")?;
        let place_digits: Kernel<SortConstants> = module.kernel("place_digits")?;
        let tiles = count.div_ceil(TILE);
        let prefix_sum = PrefixSum::new(gpu, tiles * DIGITS)?;
        let items = Buffer::new(gpu, "sort items", Purpose::Solver, count as usize)?;
        let spare = Buffer::new(gpu, "sort spare", Purpose::Solver, count as usize)?;

        let mut ops = Vec::new();
        for pass in 0..PASSES {
            let (from, to) = if pass % 2 == 0 {
                (&items, &spare)
            } else {
                (&spare, &items)
            };
            let buffers: [&dyn Bindings; 3] =
                [&("unsorted", from), &("sorted", to), &prefix_sum.buffers];
            let constants = SortConstants {
                count,
                tiles,
                shift: DIGIT_BITS * pass,
            };
            ops.push(count_digits.bind(&buffers).over_groups(tiles, &constants));
            ops.extend(prefix_sum.ops(tiles * DIGITS));
            ops.push(place_digits.bind(&buffers).over_groups(tiles, &constants));
        }
        Ok(Self { items, ops })
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().map(|op| op.clone().named("radix sort"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gpu::QueueId;
    use crate::testing::{self, property};

    #[test]
    fn sort_equals_the_cpus_stable_sort() {
        let gpu = testing::gpu();
        let counts = prop_oneof![1..4u32, 1..9000u32];
        let masks = prop_oneof![Just(0), Just(0x0101), Just(u32::MAX)];
        property(10, (counts, any::<u64>(), masks), |(count, seed, mask)| {
            let sort = RadixSort::new(&gpu, count).unwrap();
            let item = |(bits, index): (u32, u32)| {
                [bits & mask, bits.rotate_left(7) & mask & 0xffff, index, 0]
            };
            let mut items: Vec<Uint4> = testing::numbers(seed).zip(0..count).map(item).collect();
            let uploaded = gpu.upload(&sort.items, &items).unwrap();
            let ops: Vec<_> = sort.ops().collect();
            let done = gpu.submit(QueueId::Compute, &ops, &[uploaded]).unwrap();
            items.sort_by_key(|item| (item[1], item[0]));
            assert!(gpu.read(&sort.items, done).unwrap() == items);
        });
    }
}

//! Prefix sums and a stable radix sort on the GPU.

use std::sync::Arc;

use anyhow::Result;

use crate::formats::Word;
use crate::gpu::{Bindings, Buffer, Gpu, Kernel, Module, Op, Purpose, shader_struct};

const MOST_TILES: u32 = 1024;
const GROUP: u32 = 256;

shader_struct! {
    struct ScanConstants { length: u32, tile: u32 }
}

shader_struct! {
    struct SortConstants { count: u32, tiles: u32, shift: u32 }
}

/// Turns `counts` into the exclusive sums `starts`, and clears `counts`.
pub struct Scan {
    pub counts: Buffer<u32>,
    /// The sum of each [`Self::tile`] counts.
    pub tile_sums: Buffer<u32>,
    pub starts: Buffer<u32>,
    reduce: Kernel<ScanConstants>,
    scan: Kernel<ScanConstants>,
}

impl Scan {
    pub fn new(gpu: &Arc<Gpu>, capacity: u32) -> Result<Self> {
        let module = Module::new(gpu, GROUP, "#include sim/scan")?;
        let buffer = |name, len: u32| {
            Buffer::new(gpu, name, Purpose::Solver, len.next_multiple_of(4) as usize)
        };
        Ok(Self {
            counts: buffer("counts", capacity)?,
            starts: buffer("starts", capacity)?,
            tile_sums: buffer("tile sums", MOST_TILES)?,
            reduce: module.kernel("reduce")?,
            scan: module.kernel("scan")?,
        })
    }

    /// One workgroup's part of `len` counts.
    pub fn tile(len: u32) -> u32 {
        len.div_ceil(MOST_TILES).next_multiple_of(4 * GROUP)
    }

    fn run(&self, kernel: &Kernel<ScanConstants>, len: u32) -> Op {
        let constants = ScanConstants {
            length: len.div_ceil(4),
            tile: Self::tile(len) / 4,
        };
        let bindings: &Bindings = &[
            ("counts", &self.counts),
            ("tile_sums", &self.tile_sums),
            ("starts", &self.starts),
        ];
        kernel
            .over(
                len.div_ceil(Self::tile(len)) * kernel.group(),
                &constants,
                bindings,
            )
            .named("scan")
    }

    pub fn ops(&self, len: u32) -> [Op; 2] {
        [self.run(&self.reduce, len), self.after_tile_sums(len)]
    }

    /// The second op alone, for a caller that has summed the tiles itself.
    pub fn after_tile_sums(&self, len: u32) -> Op {
        self.run(&self.scan, len)
    }
}

/// Sorts `items` by the 48-bit key in their first two words. Equal keys keep their order.
pub struct Sort {
    pub items: Buffer<Word>,
    spare: Buffer<Word>,
    scan: Scan,
    count_digits: Kernel<SortConstants>,
    place_digits: Kernel<SortConstants>,
}

impl Sort {
    const DIGITS: u32 = 256;
    const TILE: u32 = 2048;
    /// Even, so that the result ends in `items`.
    const PASSES: u32 = 6;

    pub fn new(gpu: &Arc<Gpu>, count: u32) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include sim/sort")?;
        let buffer = |name| Buffer::new(gpu, name, Purpose::Solver, count as usize);
        Ok(Self {
            items: buffer("sort items")?,
            spare: buffer("sort spare")?,
            scan: Scan::new(gpu, count.div_ceil(Self::TILE) * Self::DIGITS)?,
            count_digits: module.kernel("count_digits")?,
            place_digits: module.kernel("place_digits")?,
        })
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        let count = self.items.len() as u32;
        let tiles = count.div_ceil(Self::TILE);
        (0..Self::PASSES).flat_map(move |pass| {
            let (from, to) = if pass % 2 == 0 {
                (&self.items, &self.spare)
            } else {
                (&self.spare, &self.items)
            };
            let bindings: &Bindings = &[
                ("unsorted", from),
                ("sorted", to),
                ("counts", &self.scan.counts),
                ("starts", &self.scan.starts),
            ];
            let run = |kernel: &Kernel<_>| {
                kernel.over(
                    tiles * kernel.group(),
                    &SortConstants {
                        count,
                        tiles,
                        shift: 8 * pass,
                    },
                    bindings,
                )
            };
            let [reduce, scan] = self.scan.ops(tiles * Self::DIGITS);
            [
                run(&self.count_digits),
                reduce,
                scan,
                run(&self.place_digits),
            ]
            .map(|op| op.named("sort"))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gpu::QueueId;
    use crate::testing::{self, property};

    #[test]
    fn scan_equals_the_cpus() {
        for gpu in testing::both_gpus() {
            let scan = Scan::new(&gpu, 1_200_000).unwrap();
            let lengths = prop_oneof![1..5u32, 1..3000u32, 1_100_000..1_200_000u32];
            property(
                12,
                (lengths, any::<u64>(), 0..300u32),
                |(len, seed, most)| {
                    let counts: Vec<u32> = testing::numbers(seed)
                        .take(len as usize)
                        .map(|bits| (bits % 400).saturating_sub(400 - most))
                        .collect();
                    let waits = [gpu.upload(&scan.counts, &counts).unwrap()];
                    let done = gpu
                        .submit(QueueId::Compute, &scan.ops(len), &waits)
                        .unwrap();
                    let expected = counts
                        .iter()
                        .scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
                    assert!(
                        expected.eq(gpu
                            .read(&scan.starts, done)
                            .unwrap()
                            .into_iter()
                            .take(len as usize))
                    );
                    assert!(
                        gpu.read(&scan.counts, done).unwrap()[..len as usize]
                            .iter()
                            .all(|count| *count == 0)
                    );
                },
            );
        }
    }

    #[test]
    fn sort_equals_the_cpus_stable_sort() {
        let gpu = testing::gpu();
        property(
            10,
            (
                prop_oneof![1..4u32, 1..9000u32],
                any::<u64>(),
                prop_oneof![Just(0), Just(0x0101), Just(u32::MAX)],
            ),
            |(count, seed, mask)| {
                let sort = Sort::new(&gpu, count).unwrap();
                let mut items: Vec<Word> = testing::numbers(seed)
                    .zip(0..count)
                    .map(|(bits, index)| {
                        [bits & mask, bits.rotate_left(7) & mask & 0xffff, index, 0]
                    })
                    .collect();
                let done = gpu
                    .submit(
                        QueueId::Compute,
                        &sort.ops().collect::<Vec<_>>(),
                        &[gpu.upload(&sort.items, &items).unwrap()],
                    )
                    .unwrap();
                items.sort_by_key(|item| (item[1], item[0]));
                assert!(gpu.read(&sort.items, done).unwrap() == items);
            },
        );
    }
}

//! An exclusive prefix sum on the GPU, as reduce-then-scan.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, bindings, shader_struct};

const MAX_TILES: u32 = 1024;
const GROUP: u32 = 256;
/// A thread takes this many counts at once.
const VECTOR_WIDTH: u32 = 4;

shader_struct! {
    struct ScanConstants {
        length: u32,
        tile: u32,
    }
}

bindings! {
    pub struct PrefixSumBuffers {
        counts: Buffer<u32>,
        /// The sum of each [`PrefixSum::tile`] counts.
        tile_sums: Buffer<u32>,
        starts: Buffer<u32>,
    }
}

/// Turns `counts` into the exclusive sums `starts`, and clears `counts`.
pub struct PrefixSum {
    pub buffers: PrefixSumBuffers,
    reduce: Kernel<ScanConstants>,
    scan: Kernel<ScanConstants>,
}

impl PrefixSum {
    pub fn new(gpu: &Arc<Gpu>, capacity: u32) -> Result<Self> {
        let module = Module::new(gpu, GROUP, "#include sim/parts/scan")?;
        let buffer = |name, len: u32| {
            Buffer::new(
                gpu,
                name,
                Purpose::Solver,
                len.next_multiple_of(VECTOR_WIDTH) as usize,
            )
        };
        Ok(Self {
            buffers: PrefixSumBuffers {
                counts: buffer("counts", capacity)?,
                tile_sums: buffer("tile sums", MAX_TILES)?,
                starts: buffer("starts", capacity)?,
            },
            reduce: module.kernel("reduce")?,
            scan: module.kernel("scan")?,
        })
    }

    /// One workgroup's part of `len` counts.
    pub fn tile(len: u32) -> u32 {
        len.div_ceil(MAX_TILES)
            .next_multiple_of(VECTOR_WIDTH * GROUP)
    }

    fn dispatch(&self, kernel: &Kernel<ScanConstants>, len: u32) -> Op {
        let tile = Self::tile(len);
        let constants = ScanConstants {
            length: len.div_ceil(VECTOR_WIDTH),
            tile: tile / VECTOR_WIDTH,
        };
        let kernel = kernel.bind(&[&self.buffers]);
        kernel
            .over_groups(len.div_ceil(tile), &constants)
            .named("prefix sum")
    }

    pub fn ops(&self, len: u32) -> [Op; 2] {
        [
            self.dispatch(&self.reduce, len),
            self.scan_summed_tiles(len),
        ]
    }

    /// The second op alone, for a caller that has summed the tiles itself.
    pub fn scan_summed_tiles(&self, len: u32) -> Op {
        self.dispatch(&self.scan, len)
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
            let scan = PrefixSum::new(&gpu, 1_200_000).unwrap();
            let lengths = prop_oneof![1..5u32, 1..3000u32, 1_100_000..1_200_000u32];
            property(
                12,
                (lengths, any::<u64>(), 0..300u32),
                |(len, seed, max)| {
                    let numbers = testing::numbers(seed).take(len as usize);
                    let counts: Vec<u32> = numbers
                        .map(|bits| (bits % 400).saturating_sub(400 - max))
                        .collect();
                    let uploaded = gpu.upload(&scan.buffers.counts, &counts).unwrap();
                    let done = gpu
                        .submit(QueueId::Compute, &scan.ops(len), &[uploaded])
                        .unwrap();
                    let starts = gpu.read(&scan.buffers.starts, done).unwrap();
                    let cleared = gpu.read(&scan.buffers.counts, done).unwrap();
                    let mut sum = 0;
                    for (index, count) in counts.iter().enumerate() {
                        assert_eq!((starts[index], cleared[index]), (sum, 0));
                        sum += count;
                    }
                },
            );
        }
    }
}

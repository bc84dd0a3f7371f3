//! The distribution of a moving window of frame times, kept without sorting.

use std::collections::VecDeque;

use super::statistics::fps;

const SHORTEST_MS: f64 = 0.01;
/// Each bin is this much wider than the one before, which bounds the error of a percentile.
const BIN_GROWTH: f64 = 0.005;
/// Enough to reach 30 seconds.
const BIN_COUNT: usize = 3000;

#[derive(Clone, Copy, Default)]
struct Bin {
    count: usize,
    total_ms: f64,
}

impl Bin {
    fn mean_ms(&self) -> f64 {
        self.total_ms / self.count as f64
    }
}

struct Sample {
    start: f64,
    frame_ms: f64,
}

/// A histogram with logarithmic bins.
pub struct Distribution {
    bins: Vec<Bin>,
    samples: VecDeque<Sample>,
}

impl Default for Distribution {
    fn default() -> Self {
        Self {
            bins: vec![Bin::default(); BIN_COUNT],
            samples: VecDeque::new(),
        }
    }
}

impl Distribution {
    fn bin_for(&mut self, frame_ms: f64) -> &mut Bin {
        let index = ((frame_ms / SHORTEST_MS).ln() / BIN_GROWTH) as usize;
        &mut self.bins[index.min(BIN_COUNT - 1)]
    }

    pub fn add(&mut self, start: f64, frame_ms: f64) {
        self.samples.push_back(Sample { start, frame_ms });
        let bin = self.bin_for(frame_ms);
        bin.count += 1;
        bin.total_ms += frame_ms;
    }

    pub fn forget_before(&mut self, start: f64) {
        while let Some(sample) = self.samples.pop_front_if(|sample| sample.start < start) {
            let bin = self.bin_for(sample.frame_ms);
            bin.count -= 1;
            bin.total_ms -= sample.frame_ms;
        }
    }

    fn used_bins(&self) -> impl DoubleEndedIterator<Item = &Bin> {
        self.bins.iter().filter(|bin| bin.count > 0)
    }

    /// The least time that so many percent of the frames are within. 0 without frames.
    pub fn percentile(&self, percent: usize) -> f64 {
        let rank = (self.samples.len() * percent).div_ceil(100);
        let mut passed = 0;
        for bin in self.used_bins() {
            passed += bin.count;
            if passed >= rank {
                return bin.mean_ms();
            }
        }
        0.0
    }

    /// The frame rate over the slowest one in so many frames.
    pub fn low_fps(&self, one_in: usize) -> f64 {
        let wanted = self.samples.len().div_ceil(one_in);
        let mut missing = wanted;
        let mut total_ms = 0.0;
        for bin in self.used_bins().rev() {
            let taken = missing.min(bin.count);
            total_ms += taken as f64 * bin.mean_ms();
            missing -= taken;
            if missing == 0 {
                break;
            }
        }
        fps(total_ms / wanted.max(1) as f64)
    }

    /// Counts in bars of equal width, from the shortest frame to the longest.
    pub fn histogram(&self, bars: usize) -> Histogram {
        let low = self.percentile(0);
        let high = self.percentile(100);
        let mut counts = vec![0; bars];
        for bin in self.used_bins() {
            let bar = ((bin.mean_ms() - low) / (high - low) * bars as f64) as usize;
            counts[bar.min(bars - 1)] += bin.count as u32;
        }
        Histogram {
            counts,
            range_ms: [low, high],
        }
    }
}

#[derive(Default)]
pub struct Histogram {
    pub counts: Vec<u32>,
    pub range_ms: [f64; 2],
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::statistics::Summary;

    #[test]
    fn it_agrees_with_sorting_the_frames_that_are_left() {
        let times: Vec<f64> = (0..3000)
            .map(|index| 0.4 + f64::from(index * 7919 % 1009).powi(3) * 1e-7)
            .collect();
        let mut distribution = Distribution::default();
        distribution.add(-1.0, 500.0);
        for (index, time) in times.iter().enumerate() {
            distribution.add(index as f64, *time);
        }
        distribution.forget_before(1000.0);
        let exact = Summary::of(&times[1000..]);
        for (estimate, exact) in [
            (distribution.percentile(50), exact.median),
            (distribution.percentile(99), exact.p99),
            (distribution.low_fps(100), exact.low_1_percent_fps),
            (distribution.low_fps(1000), exact.low_01_percent_fps),
        ] {
            assert!(
                (estimate / exact - 1.0).abs() < BIN_GROWTH,
                "{estimate} for {exact}"
            );
        }
        assert_eq!(distribution.histogram(8).counts.iter().sum::<u32>(), 2000);
    }
}

//! What each pass and each system has cost over the last second. Each frame is summed once.

use std::collections::VecDeque;

use super::{Activity, BusyTime, Frame, Pace};

/// The blocks are also the samples of a comparison; see `statistics::blocks`.
const BLOCK_COUNT: usize = 10;
const BLOCK_MS: f64 = 100.0;
/// A block has at least one frame, so this many frames of a slow run fill them all.
pub const MIN_FRAMES: usize = BLOCK_COUNT;
pub const WINDOW_MS: f64 = BLOCK_COUNT as f64 * BLOCK_MS;

/// A pass, or a part of the CPU's work, for one system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassKey {
    pub system: Option<u8>,
    pub activity: Activity,
    pub name: &'static str,
}

struct PassTotal {
    key: PassKey,
    ms: f64,
    bytes: u64,
}

/// A mean over those frames that have the value.
#[derive(Clone, Copy, Default)]
struct Average {
    total: f64,
    count: u32,
}

impl Average {
    fn add(&mut self, value: Option<f64>) {
        if let Some(value) = value {
            self.total += value;
            self.count += 1;
        }
    }

    fn of(parts: impl Iterator<Item = Self> + Clone) -> Option<f64> {
        let count: u32 = parts.clone().map(|part| part.count).sum();
        let total: f64 = parts.map(|part| part.total).sum();
        (count > 0).then(|| total / f64::from(count))
    }
}

/// Totals over consecutive frames.
#[derive(Default)]
struct Block {
    busy: BusyTime,
    pace: Pace,
    overlap: Average,
    latency: Average,
    passes: Vec<PassTotal>,
}

impl Block {
    fn add_passes(&mut self, frame: &Frame) {
        // Passes come in the same order every frame, so the next one is tried first.
        let mut next = 0;
        for span in &frame.spans {
            if span.activity == Activity::Waiting {
                continue;
            }
            let key = PassKey {
                system: span.system,
                activity: span.activity,
                name: span.name,
            };
            let is_same = |pass: &PassTotal| pass.key == key;
            let index = if self.passes.get(next).is_some_and(is_same) {
                next
            } else if let Some(index) = self.passes.iter().position(is_same) {
                index
            } else {
                self.passes.push(PassTotal {
                    key,
                    ms: 0.0,
                    bytes: 0,
                });
                self.passes.len() - 1
            };
            self.passes[index].ms += span.duration();
            self.passes[index].bytes += span.bytes;
            next = index + 1;
        }
    }
}

#[derive(Default)]
pub struct CostLog {
    blocks: VecDeque<Block>,
}

impl CostLog {
    pub fn add(&mut self, frame: &Frame, overlap_ms: Option<f64>) {
        let is_full = |block: &Block| block.busy.frame_ms >= BLOCK_MS;
        if self.blocks.back().is_none_or(is_full) {
            if self.blocks.len() == BLOCK_COUNT {
                self.blocks.pop_front();
            }
            self.blocks.push_back(Block::default());
        }
        let block = self.blocks.back_mut().expect("one had room or was added");
        block.busy.add(&BusyTime::of(frame));
        block.pace.add(frame.pace);
        block.overlap.add(overlap_ms);
        block.latency.add(frame.latency_ms);
        block.add_passes(frame);
    }

    pub fn costs(&self) -> Costs {
        let blocks = self.blocks.iter();
        let mut busy = BusyTime::default();
        let mut pace = Pace::default();
        for block in blocks.clone() {
            busy.add(&block.busy);
            pace.add(block.pace);
        }
        Costs {
            busy: busy.mean(),
            speed: pace.speed(),
            overlap_ms: Average::of(blocks.clone().map(|block| block.overlap)),
            latency_ms: Average::of(blocks.clone().map(|block| block.latency)),
            frame_blocks: blocks.map(|block| block.busy.mean().frame_ms).collect(),
            passes: self.pass_costs(f64::from(busy.frames)),
        }
    }

    fn pass_costs(&self, frames: f64) -> Vec<PassCost> {
        let mut costs: Vec<PassCost> = Vec::new();
        for (block_index, block) in self.blocks.iter().enumerate() {
            for pass in &block.passes {
                let known = costs.iter().position(|cost| cost.key == pass.key);
                let index = known.unwrap_or(costs.len());
                if known.is_none() {
                    costs.push(PassCost {
                        key: pass.key,
                        ms: 0.0,
                        bytes: 0.0,
                        blocks: vec![0.0; self.blocks.len()],
                    });
                }
                let cost = &mut costs[index];
                cost.ms += pass.ms / frames;
                cost.bytes += pass.bytes as f64 / frames;
                cost.blocks[block_index] = pass.ms / f64::from(block.busy.frames);
            }
        }
        costs
    }
}

/// Means a frame.
#[derive(Clone, Debug)]
pub struct PassCost {
    pub key: PassKey,
    pub ms: f64,
    pub bytes: f64,
    /// Its time in each block of frames.
    pub blocks: Vec<f64>,
}

impl PassCost {
    pub fn gigabytes_per_second(&self) -> Option<f64> {
        (self.bytes > 0.0 && self.ms > 0.0).then(|| self.bytes / self.ms * 1e-6)
    }
}

/// The average frame.
#[derive(Clone, Default)]
pub struct Costs {
    pub busy: BusyTime,
    pub speed: Option<f64>,
    pub overlap_ms: Option<f64>,
    pub latency_ms: Option<f64>,
    /// The frame time in each block of frames.
    pub frame_blocks: Vec<f64>,
    pub passes: Vec<PassCost>,
}

impl Costs {
    pub fn ms_where(&self, is_wanted: impl Fn(&PassKey) -> bool) -> f64 {
        let wanted = self.passes.iter().filter(|pass| is_wanted(&pass.key));
        wanted.fold(0.0, |sum, pass| sum + pass.ms)
    }

    /// One activity's passes, each summed over the systems.
    pub fn passes_of(&self, activity: Activity) -> Vec<PassCost> {
        let mut sums: Vec<PassCost> = Vec::new();
        for pass in self
            .passes
            .iter()
            .filter(|pass| pass.key.activity == activity)
        {
            let Some(sum) = sums.iter_mut().find(|sum| sum.key.name == pass.key.name) else {
                sums.push(pass.clone());
                continue;
            };
            sum.ms += pass.ms;
            sum.bytes += pass.bytes;
            for (total, ms) in sum.blocks.iter_mut().zip(&pass.blocks) {
                *total += ms;
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Span;
    use crate::profile::statistics::mean;
    use crate::profile::tests::frame;

    #[test]
    fn costs_are_means_over_the_last_second_by_system() {
        let mut log = CostLog::default();
        for _ in 0..50 {
            log.add(&frame(20.0, 9.0, [0.0, 9.0], [0.0, 9.0]), None);
        }
        for index in 0..50 {
            let mut frame = frame(20.0, 1.0, [0.0, 2.0], [0.0, 3.0]);
            frame.spans[1].system = Some(0);
            if index % 2 == 0 {
                frame.latency_ms = Some(30.0);
                frame.spans.push(Span {
                    system: Some(1),
                    ..frame.spans[1]
                });
            }
            log.add(&frame, Some(0.5));
        }
        let costs = log.costs();
        let near = |a: f64, b: f64| (a - b).abs() < 1e-9;
        assert!(near(costs.ms_where(|key| key.system == Some(0)), 2.0));
        assert!(near(costs.ms_where(|key| key.system == Some(1)), 1.0));
        let stepping = costs.passes_of(Activity::Stepping);
        assert!(stepping.len() == 1 && near(stepping[0].ms, 3.0));
        assert!(near(mean(&stepping[0].blocks), 3.0));
        assert_eq!(costs.busy.cpu_ms, 1.0);
        assert_eq!(costs.latency_ms, Some(30.0));
        assert_eq!(costs.overlap_ms, Some(0.5));
        assert_eq!(costs.speed, None);
    }
}

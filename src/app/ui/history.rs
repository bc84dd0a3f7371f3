//! The last ten seconds of frames, and the samples of the particles' statistics.

use std::collections::VecDeque;

use crate::profile::trend::Trend;
use crate::profile::{BusyTime, Frame, costs, indices_around};
use crate::sim::{Conservation, Statistics};

pub const KEPT_MS: f64 = 10_000.0;
const MIN_KEPT_FRAMES: usize = 30;
/// Figures stand for this long, so that they can be read.
pub const REFRESH_MS: f64 = 500.0;
const MAX_SAMPLES: usize = 600;

#[derive(Default)]
pub struct Capture {
    pub frames: VecDeque<Frame>,
    pub trend: Trend,
}

impl Capture {
    pub fn index_of(&self, number: u64) -> Option<usize> {
        let found = self
            .frames
            .binary_search_by_key(&number, |frame| frame.number);
        found.ok()
    }

    /// The index of the last frame that had begun by a time, or else of the first.
    pub fn index_at(&self, time: f64) -> usize {
        let begun = self.frames.partition_point(|frame| frame.start <= time);
        begun.saturating_sub(1)
    }

    /// How long a frame's steps ran beside any frame's drawing.
    pub fn overlap_ms(&self, index: usize) -> Option<f64> {
        let around = indices_around(index, self.frames.len());
        self.frames[index].overlap(self.frames.range(around))
    }
}

#[derive(Default)]
pub struct History {
    /// The average frame of the last second.
    pub recent: BusyTime,
    pub statistics: VecDeque<Statistics>,
    pub conservation: Vec<Conservation>,
    live: Capture,
    /// What the profiler shows while it is frozen. Frames go on arriving in `live`.
    frozen: Option<Capture>,
    /// When `recent` was worked out, on the frames' clock.
    refreshed: Option<f64>,
}

impl History {
    pub fn add_frames(&mut self, frames: Vec<Frame>, budget_ms: f64) {
        let Some(newest) = frames.last().map(|frame| frame.start) else {
            return;
        };
        let live = &mut self.live;
        for frame in frames {
            live.trend.add(&frame, budget_ms);
            live.frames.push_back(frame);
        }
        let oldest = newest - KEPT_MS;
        while live.frames.len() > MIN_KEPT_FRAMES && live.frames[0].start < oldest {
            live.frames.pop_front();
        }
        live.trend.forget_before(oldest);
        if self
            .refreshed
            .is_none_or(|last| newest - last >= REFRESH_MS)
        {
            self.refreshed = Some(newest);
            self.recent = live.trend.mean_since(newest - costs::WINDOW_MS);
        }
    }

    /// What the profiler shows, and a trace saves.
    pub fn shown(&self) -> &Capture {
        self.frozen.as_ref().unwrap_or(&self.live)
    }

    pub fn live_trend(&self) -> &Trend {
        &self.live.trend
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen.is_some()
    }

    /// The frames are moved and not copied, since there may be twenty thousand.
    pub fn freeze(&mut self) {
        if self.frozen.is_none() {
            self.frozen = Some(Capture {
                frames: std::mem::take(&mut self.live.frames),
                trend: self.live.trend.clone(),
            });
        }
    }

    pub fn resume(&mut self) {
        if let Some(Capture { mut frames, .. }) = self.frozen.take() {
            frames.append(&mut self.live.frames);
            self.live.frames = frames;
        }
    }

    pub fn add_statistics(&mut self, sample: &Statistics) {
        let samples = &mut self.statistics;
        if samples.back().is_some_and(|last| last.time == sample.time) {
            return;
        }
        // Time that went back is a restart.
        samples.retain(|earlier| earlier.time < sample.time);
        samples.drain(..samples.len().saturating_sub(MAX_SAMPLES));
        samples.push_back(sample.clone());
    }

    pub fn add_conservation(&mut self, sample: Conservation) {
        let samples = &mut self.conservation;
        samples.retain(|earlier| earlier.time < sample.time);
        // Thinning keeps the first sample, which drift is measured from.
        if samples.len() == MAX_SAMPLES {
            *samples = samples.iter().step_by(2).copied().collect();
        }
        samples.push(sample);
    }
}

//! The last ten seconds of frames, and the figures that the profiler shows for them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::profile::statistics::{Summary, blocks, mean};
use crate::profile::{Activity, Frame, Pass, Verdict, around};
use crate::scene::MAX_SYSTEMS;
use crate::sim::Conservation;
use crate::sim::Statistics;

const KEPT_MS: f64 = 10_000.0;
const MIN_KEPT_FRAMES: usize = 30;
/// The table and the verdict follow the last second, so that they answer to a change quickly.
const RECENT_MS: f64 = 1_000.0;
const MIN_RECENT_FRAMES: usize = 10;
const MAX_RECENT_FRAMES: usize = 300;
/// Long enough that figures can be read, and cost little.
const STATS_INTERVAL: Duration = Duration::from_millis(400);
const MAX_SAMPLES: usize = 600;

/// One system's part of the queues' work.
#[derive(Clone, Copy, Default)]
pub struct SystemTimes {
    pub step_ms: f64,
    pub draw_ms: f64,
}

#[derive(Default)]
pub struct FrameStats {
    // Of all the frames that are kept.
    pub summary: Summary,
    pub times: Vec<f64>,

    // Means a frame, over the recent ones.
    pub recent_ms: f64,
    pub cpu_ms: f64,
    pub compute_ms: f64,
    pub graphics_ms: f64,
    pub overlap_ms: Option<f64>,
    pub systems: [SystemTimes; MAX_SYSTEMS],

    pub recent_blocks: Vec<f64>,
    pub passes: Vec<Pass>,
    pub verdict: Option<Verdict>,
}

impl FrameStats {
    fn new(all: &VecDeque<Frame>, recent: &[Frame], vsync: bool) -> Self {
        let times: Vec<_> = all.iter().map(|frame| frame.frame_ms).collect();
        let recent_times: Vec<_> = recent.iter().map(|frame| frame.frame_ms).collect();
        let mean_total = |activity| {
            let totals: Vec<_> = recent.iter().map(|frame| frame.total(activity)).collect();
            mean(&totals)
        };
        let mean_for = |system, activity| {
            let totals = recent.iter().map(|frame| frame.total_for(system, activity));
            mean(&totals.collect::<Vec<_>>())
        };
        // Passes that run now and then go last, by name, so that rows stay where they are.
        let mut passes = Pass::gather(recent);
        passes.sort_by_key(|pass| {
            let is_occasional = pass.activity == Activity::Drawing && pass.times.contains(&0.0);
            is_occasional.then_some(pass.name)
        });
        Self {
            summary: Summary::of(&times),
            times,
            recent_ms: mean(&recent_times),
            cpu_ms: mean_total(Activity::Host),
            compute_ms: mean_total(Activity::Stepping),
            graphics_ms: mean_total(Activity::Drawing),
            overlap_ms: mean_overlap(recent),
            systems: std::array::from_fn(|system| SystemTimes {
                step_ms: mean_for(system, Activity::Stepping),
                draw_ms: mean_for(system, Activity::Drawing),
            }),
            recent_blocks: blocks(&recent_times),
            passes,
            verdict: Some(Verdict::of(recent, vsync)),
        }
    }
}

fn mean_overlap(frames: &[Frame]) -> Option<f64> {
    let mut overlaps = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        overlaps.push(frame.overlap(around(frames, index))?);
    }
    Some(mean(&overlaps))
}

#[derive(Clone, Copy)]
pub struct QueueTimes {
    pub graphics_ms: f64,
    pub compute_ms: f64,
}

#[derive(Default)]
pub struct History {
    pub frames: VecDeque<Frame>,
    /// For each of the frames. The graph would otherwise sum them again and again.
    pub queue_times: VecDeque<QueueTimes>,
    pub frame_stats: FrameStats,
    pub statistics: VecDeque<Statistics>,
    pub conservation: Vec<Conservation>,
    pub frozen: bool,
    stats_updated: Option<Instant>,
}

impl History {
    pub fn add_frames(&mut self, frames: Vec<Frame>, vsync: bool) {
        if self.frozen {
            return;
        }
        for frame in frames {
            self.queue_times.push_back(QueueTimes {
                graphics_ms: frame.total(Activity::Drawing),
                compute_ms: frame.total(Activity::Stepping),
            });
            self.frames.push_back(frame);
        }
        let Some(newest) = self.frames.back().map(|frame| frame.start) else {
            return;
        };
        while self.frames.len() > MIN_KEPT_FRAMES && self.frames[0].start < newest - KEPT_MS {
            self.frames.pop_front();
            self.queue_times.pop_front();
        }
        let is_due = |updated: Instant| updated.elapsed() >= STATS_INTERVAL;
        if self.stats_updated.is_none_or(is_due) {
            self.stats_updated = Some(Instant::now());
            let recent = self.frames_since(newest - RECENT_MS);
            self.frame_stats = FrameStats::new(&self.frames, &recent, vsync);
        }
    }

    /// Within the limits on the number of recent frames.
    fn frames_since(&self, start: f64) -> Vec<Frame> {
        let newest_first = self.frames.iter().rev();
        let count = newest_first.take_while(|frame| frame.start > start).count();
        let count = count.clamp(MIN_RECENT_FRAMES, MAX_RECENT_FRAMES);
        let first = self.frames.len().saturating_sub(count);
        self.frames.range(first..).cloned().collect()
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

//! The last ten seconds of frames, and the figures that the profiler shows for them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::profile::statistics::{Summary, blocks, mean};
use crate::profile::{Activity, Frame, Pass, Verdict, around};
use crate::sim::Statistics;
use crate::sim::models::Conservation;

const KEPT_MS: f64 = 10_000.0;
/// The table and the verdict follow the last second, so that they answer to a change quickly.
const RECENT_MS: f64 = 1_000.0;
const MOST_SAMPLES: usize = 600;

/// Worked out a few times a second, so that figures can be read and cost little.
#[derive(Default)]
pub struct Digest {
    pub summary: Summary,
    pub times: Vec<f64>,
    pub recent_ms: f64,
    pub recent_blocks: Vec<f64>,
    pub passes: Vec<Pass>,
    /// The mean times of the CPU, the steps and the drawing.
    pub busy_ms: [f64; 3],
    pub overlap_ms: Option<f64>,
    pub verdict: Option<Verdict>,
}

#[derive(Default)]
pub struct History {
    pub frames: VecDeque<Frame>,
    /// For each of the frames, its drawing and its stepping, which the graph would otherwise sum again and again.
    pub queue_ms: VecDeque<[f64; 2]>,
    pub digest: Digest,
    pub statistics: VecDeque<Statistics>,
    pub conservation: Vec<Conservation>,
    pub frozen: bool,
    digested: Option<Instant>,
}

impl History {
    pub fn add_frames(&mut self, frames: impl IntoIterator<Item = Frame>, vsync: bool) {
        if self.frozen {
            return;
        }
        for frame in frames {
            self.queue_ms.push_back(
                [Activity::Drawing, Activity::Stepping].map(|activity| frame.total(activity)),
            );
            self.frames.push_back(frame);
        }
        let newest = self.frames.back().map_or(0.0, |frame| frame.start);
        while self.frames.len() > 30
            && self
                .frames
                .pop_front_if(|frame| frame.start < newest - KEPT_MS)
                .is_some()
        {
            self.queue_ms.pop_front();
        }
        if self.frames.is_empty()
            || self
                .digested
                .is_some_and(|at| at.elapsed() < Duration::from_millis(400))
        {
            return;
        }
        self.digested = Some(Instant::now());
        let times: Vec<_> = self.frames.iter().map(|frame| frame.frame_ms).collect();
        let count = self
            .frames
            .iter()
            .rev()
            .take(300)
            .enumerate()
            .take_while(|(age, frame)| *age < 10 || frame.start > newest - RECENT_MS)
            .count();
        let recent: Vec<_> = self.frames.range(times.len() - count..).cloned().collect();
        let overlaps: Option<Vec<_>> = recent
            .iter()
            .enumerate()
            .map(|(index, frame)| frame.overlap(around(&recent, index)))
            .collect();
        let busy = |activity| {
            mean(
                &recent
                    .iter()
                    .map(|frame| frame.total(activity))
                    .collect::<Vec<_>>(),
            )
        };
        // Passes that run now and then go last, by name, so that rows stay where they are.
        let mut passes = Pass::gather(&recent);
        passes.sort_by_key(|pass| {
            (pass.activity == Activity::Drawing && pass.times.contains(&0.0)).then_some(pass.name)
        });
        self.digest = Digest {
            summary: Summary::of(&times),
            recent_ms: mean(&times[times.len() - count..]),
            recent_blocks: blocks(&times[times.len() - count..]),
            times,
            passes,
            busy_ms: [Activity::Host, Activity::Stepping, Activity::Drawing].map(busy),
            overlap_ms: overlaps.map(|overlaps| mean(&overlaps)),
            verdict: Some(Verdict::of(&recent, vsync)),
        };
    }

    pub fn add_statistics(&mut self, found: &Statistics) {
        // Time that went back is a restart.
        self.statistics.retain(|earlier| earlier.time < found.time);
        self.statistics
            .drain(..self.statistics.len().saturating_sub(MOST_SAMPLES));
        self.statistics.push_back(found.clone());
    }

    pub fn add_conservation(&mut self, found: Conservation) {
        self.conservation
            .retain(|earlier| earlier.time < found.time);
        // Thinning keeps the first sample, which drift is measured from.
        if self.conservation.len() == MOST_SAMPLES {
            self.conservation = self.conservation.iter().step_by(2).copied().collect();
        }
        self.conservation.push(found);
    }
}

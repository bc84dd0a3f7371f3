//! The figures that only the open profiler needs. It catches up with the history when it opens.

use super::State;
use crate::app::ui::history::{Capture, REFRESH_MS};
use crate::app::ui::status::RunningSystem;
use crate::engine::QueueMode;
use crate::gpu::PresentMode;
use crate::profile::advice::Situation;
use crate::profile::costs::{self, CostLog, Costs};
use crate::profile::distribution::{Distribution, Histogram};
use crate::profile::{Cause, Verdict};
use crate::render::DRAWING_PASSES;
use crate::scene::scaled_count;

const HISTOGRAM_BARS: usize = 40;

/// Of all the frames that are kept.
#[derive(Default)]
pub struct FrameTimes {
    pub median_ms: f64,
    pub p99_ms: f64,
    pub low_1_percent_fps: f64,
    pub low_01_percent_fps: f64,
    pub hitches: usize,
    pub histogram: Histogram,
}

#[derive(Default)]
pub struct Analysis {
    /// Rises whenever a public field changes.
    pub revision: u64,
    pub frame_times: FrameTimes,
    pub costs: Costs,
    /// Costs that were pinned, to compare later ones with.
    pub baseline: Option<Costs>,
    pub verdict: Option<Verdict>,
    pub advice: String,
    /// The scene and the systems of the frames shown, which a frozen profiler may have outlived.
    pub scene_title: String,
    pub systems: Vec<RunningSystem>,

    distribution: Distribution,
    cost_log: CostLog,
    /// The number of the first frame that is not summed yet.
    next_number: u64,
    /// On the frames' clock.
    refreshed: Option<f64>,
}

impl Analysis {
    pub fn update(&mut self, state: &State) {
        let measurements = &state.measurements;
        let is_other_scene =
            self.scene_title != measurements.scene_title || self.systems != measurements.systems;
        if is_other_scene && !measurements.history.is_frozen() {
            self.scene_title.clone_from(&measurements.scene_title);
            self.systems.clone_from(&measurements.systems);
            self.revision += 1;
        }
        let capture = measurements.history.shown();
        let Some(newest) = capture.frames.back() else {
            return;
        };
        if newest.number < self.next_number {
            return;
        }
        self.add_new_frames(capture, newest.start);
        self.next_number = newest.number + 1;
        if self
            .refreshed
            .is_none_or(|last| newest.start - last >= REFRESH_MS)
        {
            self.refreshed = Some(newest.start);
            self.refresh(capture);
            self.judge(state);
        }
    }

    pub fn toggle_baseline(&mut self) {
        self.baseline = match self.baseline {
            Some(_) => None,
            None => Some(self.costs.clone()),
        };
        self.revision += 1;
    }

    fn add_new_frames(&mut self, capture: &Capture, newest: f64) {
        let frames = &capture.frames;
        let first_new = frames.partition_point(|frame| frame.number < self.next_number);
        let first_recent = capture
            .index_at(newest - costs::WINDOW_MS)
            .min(frames.len().saturating_sub(costs::MIN_FRAMES));
        // Frames went by while the profiler was closed or frozen, so what it has summed is old.
        if first_new < first_recent {
            self.cost_log = CostLog::default();
        }
        for (index, frame) in frames.iter().enumerate().skip(first_new) {
            // The figures are of one run, though the graph still shows the one before.
            if frame.causes.contains(&Cause::Restart) {
                self.distribution = Distribution::default();
                self.cost_log = CostLog::default();
            }
            self.distribution.add(frame.start, frame.frame_ms);
            if index >= first_recent {
                // The frame before's, since its steps can run beside this one's drawing.
                let overlap_ms = capture.overlap_ms(index.saturating_sub(1));
                self.cost_log.add(frame, overlap_ms);
            }
        }
        self.distribution.forget_before(frames[0].start);
    }

    fn refresh(&mut self, capture: &Capture) {
        self.revision += 1;
        self.costs = self.cost_log.costs();
        self.frame_times = FrameTimes {
            median_ms: self.distribution.percentile(50),
            p99_ms: self.distribution.percentile(99),
            low_1_percent_fps: self.distribution.low_fps(100),
            low_01_percent_fps: self.distribution.low_fps(1000),
            hitches: capture.trend.hitch_count(),
            histogram: self.distribution.histogram(HISTOGRAM_BARS),
        };
    }

    fn judge(&mut self, state: &State) {
        let controls = &state.controls;
        // A comparison of the queues runs without vsync.
        let is_comparing = state.measurements.comparison_progress.is_some();
        let vsync = controls.present_mode == PresentMode::Fifo && !is_comparing;
        let verdict = Verdict::of_busy_time(&self.costs.busy, vsync);
        let systems = self.systems.iter();
        let count = systems.clone().map(|system| system.count).sum();
        let system_names: Vec<_> = systems.map(|system| system.name.as_str()).collect();
        let situation = Situation {
            verdict,
            costs: &self.costs,
            budget_ms: state.display.budget_ms(),
            system_names: &system_names,
            passes: &DRAWING_PASSES,
            can_thin: scaled_count(count, 0.5) < count,
            can_go_async: controls.queues == QueueMode::Single && state.device.has_second_queue(),
            can_leave_vsync: state.display.present_modes.len() > 1,
        };
        self.verdict = Some(verdict);
        self.advice = match situation.advice() {
            Some(advice) => advice.to_string(),
            None => verdict.sentence().into(),
        };
        let frames = &state.measurements.history.shown().frames;
        let mut newest = frames.iter().rev().take(costs::MIN_FRAMES);
        if newest.any(|frame| frame.has_estimated_times) {
            self.advice += " The driver loses timestamps, so GPU times are partly estimates.";
        }
    }
}

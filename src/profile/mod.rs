//! What the frames cost: records, statistics, advice, reports, comparisons and traces.

pub mod advice;
mod busy_time;
pub mod compare;
pub mod costs;
pub mod cpu_span;
pub mod distribution;
mod frame;
pub mod report;
mod report_table;
pub mod statistics;
pub mod trace;
pub mod trend;
mod verdict;

use std::sync::LazyLock;
use std::time::Instant;

pub use busy_time::BusyTime;
pub use frame::{
    Activity, Cause, Frame, Interval, Lane, Pace, SemaphoreWait, Span, around, indices_around,
    latencies, speed,
};
pub use verdict::Verdict;

/// When `main` began.
pub static LAUNCHED: LazyLock<Instant> = LazyLock::new(Instant::now);

/// One pass over many frames.
pub struct Pass {
    pub name: &'static str,
    pub activity: Activity,
    /// Its total in each frame, which is 0 where it did not run.
    pub times: Vec<f64>,
    pub bytes: u64,
}

impl Pass {
    /// In order of first appearance, steps first.
    pub fn gather(frames: &[Frame]) -> Vec<Self> {
        let mut passes: Vec<Self> = Vec::new();
        for (index, frame) in frames.iter().enumerate() {
            for span in frame.spans.iter().filter(|span| span.is_pass()) {
                let is_same =
                    |pass: &Self| pass.name == span.name && pass.activity == span.activity;
                let at = passes.iter().position(is_same).unwrap_or(passes.len());
                if at == passes.len() {
                    passes.push(Self {
                        name: span.name,
                        activity: span.activity,
                        times: vec![0.0; frames.len()],
                        bytes: 0,
                    });
                }
                passes[at].times[index] += span.duration();
                passes[at].bytes += span.bytes;
            }
        }
        passes.sort_by_key(|pass| pass.activity != Activity::Stepping);
        passes
    }

    pub fn gigabytes_per_second(&self) -> Option<f64> {
        let total: f64 = self.times.iter().sum();
        (self.bytes > 0 && total > 0.0).then(|| self.bytes as f64 / total * 1e-6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn frame(frame_ms: f64, host: f64, step: [f64; 2], draw: [f64; 2]) -> Frame {
        let span = |name, lane, activity, [start, end]: [f64; 2]| Span {
            name,
            lane,
            activity,
            start,
            end,
            bytes: 0,
            system: None,
            step: None,
        };
        let spans = vec![
            span("record", Lane::Cpu, Activity::Host, [0.0, host]),
            span("integrate", Lane::Compute, Activity::Stepping, step),
            span("splat", Lane::Graphics, Activity::Drawing, draw),
        ];
        Frame {
            frame_ms,
            aligned: true,
            steps: 1,
            spans,
            ..Default::default()
        }
    }

    #[test]
    fn the_busiest_stretch_leaves_out_idle_time_and_stray_work() {
        let stretch = frame(16.0, 0.1, [12.0, 14.0], [14.2, 15.0]).busiest_stretch();
        assert_eq!([stretch.start, stretch.end], [12.0, 15.0]);
        let stretch = frame(16.0, 1.0, [1.0, 3.0], [15.0, 15.1]).busiest_stretch();
        assert_eq!([stretch.start, stretch.end], [0.0, 3.0]);
    }

    #[test]
    fn overlap_needs_one_clock() {
        let frames = [frame(5.0, 1.0, [1.0, 4.0], [3.0, 6.0])];
        assert_eq!(frames[0].overlap(&frames), Some(1.0));
        assert_eq!(
            Frame {
                aligned: false,
                ..frames[0].clone()
            }
            .overlap(&frames),
            None
        );
    }
}

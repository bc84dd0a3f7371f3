//! What the frames cost: records, statistics, reports, comparisons and traces.

pub mod compare;
mod frame;
pub mod report;
mod report_table;
pub mod statistics;
pub mod trace;

use std::sync::LazyLock;
use std::time::Instant;

pub use frame::{
    Activity, Cause, Frame, Lane, Pace, SemaphoreWait, Span, around, latencies, speed,
};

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Cpu,
    Compute,
    Graphics,
    Vsync,
    Unknown,
}

impl Verdict {
    /// A lane that is busy for less than this share of the frame is not what limits it.
    const SATURATION: f64 = 0.8;

    pub fn of(frames: &[Frame], vsync: bool) -> Self {
        let sum = |of: &dyn Fn(&Frame) -> f64| frames.iter().map(of).sum::<f64>();
        let host = sum(&|frame| frame.total(Activity::Host));
        let stepping = sum(&|frame| frame.total(Activity::Stepping));
        let drawing = sum(&|frame| frame.total(Activity::Drawing));
        let on_lane = |lane| sum(&|frame| frame.passes_on(lane).map(Span::duration).sum());
        let busiest_queue = on_lane(Lane::Compute).max(on_lane(Lane::Graphics));
        let saturated = Self::SATURATION * sum(&|frame| frame.frame_ms);
        if drawing == 0.0 && host < saturated {
            Self::Unknown
        } else if vsync && host.max(busiest_queue) < saturated {
            Self::Vsync
        } else if host > busiest_queue {
            Self::Cpu
        } else if stepping > drawing {
            Self::Compute
        } else {
            Self::Graphics
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Cpu => "Bound by the CPU: the queues wait for work.",
            Self::Compute => "Bound by compute: stepping takes longest.",
            Self::Graphics => "Bound by graphics: drawing takes longest.",
            Self::Vsync => {
                "Bound by vsync. An idle GPU lowers its clocks, so passes read longer than they need to be."
            }
            Self::Unknown => "This device has no timestamps, so its passes cannot be timed.",
        }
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
    fn the_verdict_names_the_longest_lane_or_the_display() {
        let verdict = |host, step, draw, vsync| {
            Verdict::of(&[frame(16.0, host, [0.0, step], [0.0, draw])], vsync)
        };
        assert_eq!(verdict(1.0, 2.0, 3.0, true), Verdict::Vsync);
        assert_eq!(verdict(15.0, 2.0, 3.0, true), Verdict::Cpu);
        assert_eq!(verdict(1.0, 15.0, 3.0, true), Verdict::Compute);
        assert_eq!(verdict(1.0, 2.0, 15.0, false), Verdict::Graphics);
        assert_eq!(verdict(1.0, 0.0, 0.0, false), Verdict::Unknown);
        assert_eq!(verdict(15.0, 0.0, 0.0, false), Verdict::Cpu);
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

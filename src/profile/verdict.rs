//! What limits the frame rate.

use super::{BusyTime, Frame};

/// A lane that is busy for less than this share of the frame is not what limits it.
const SATURATION: f64 = 0.8;
/// The window system holds the frames if waits for it fill this share of the busiest lane's idle time.
const HELD_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Cpu,
    Compute,
    Graphics,
    Vsync,
    /// It paces the frames although the present mode does not ask for that.
    WindowSystem,
    Unknown,
}

impl Verdict {
    pub fn of(frames: &[Frame], vsync: bool) -> Self {
        let mut busy = BusyTime::default();
        for frame in frames {
            busy.add(&BusyTime::of(frame));
        }
        Self::of_busy_time(&busy, vsync)
    }

    pub fn of_busy_time(busy: &BusyTime, vsync: bool) -> Self {
        let is_saturated = busy.busiest_lane_ms() >= SATURATION * busy.frame_ms;
        let idle_ms = busy.frame_ms - busy.busiest_lane_ms();
        if busy.drawing_ms == 0.0 && busy.cpu_ms < SATURATION * busy.frame_ms {
            Self::Unknown
        } else if !is_saturated && vsync {
            Self::Vsync
        } else if !is_saturated && busy.window_system_ms > HELD_SHARE * idle_ms {
            Self::WindowSystem
        } else if busy.cpu_ms > busy.busiest_queue_ms() {
            Self::Cpu
        } else if busy.stepping_ms > busy.drawing_ms {
            Self::Compute
        } else {
            Self::Graphics
        }
    }

    pub fn headline(self) -> &'static str {
        match self {
            Self::Cpu => "Bound by the CPU",
            Self::Compute => "Bound by compute",
            Self::Graphics => "Bound by graphics",
            Self::Vsync => "Bound by vsync",
            Self::WindowSystem => "The window system holds the frames",
            Self::Unknown => "No GPU times",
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
            Self::WindowSystem => {
                "The window system holds the frames: neither the CPU nor a queue is saturated."
            }
            Self::Unknown => "This device has no timestamps, so its passes cannot be timed.",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::tests::frame;
    use crate::profile::{Activity, Span, cpu_span};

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
    fn an_idle_lane_is_not_blamed_for_waits_on_the_window_system() {
        let verdict = |wait, draw| {
            let mut frame = frame(16.0, 1.0, [0.0, 2.0], [0.0, draw]);
            frame.spans.push(Span {
                name: wait,
                activity: Activity::Waiting,
                start: 1.0,
                end: 16.0,
                ..frame.spans[0]
            });
            Verdict::of(&[frame], false)
        };
        for wait in cpu_span::WINDOW_SYSTEM_WAITS {
            assert_eq!(verdict(wait, 3.0), Verdict::WindowSystem, "{wait}");
            assert_eq!(verdict(wait, 15.0), Verdict::Graphics, "{wait}");
        }
        // The only kind of wait that there is offscreen.
        assert_eq!(verdict("wait for frame", 3.0), Verdict::Graphics);
    }
}

//! Made-up frames, shaped like those of a fast GPU that runs two systems under vsync.

use crate::profile::{Activity, Cause, Frame, Lane, Pace, SemaphoreWait, Span};

pub const FRAME_MS: f64 = 1000.0 / 60.0;
pub const STEPS_A_FRAME: u64 = 8;
/// The frames that are late: one after a compile, and one for no known cause.
pub const COMPILING_FRAME: u64 = 100;
pub const SLOW_DRAWING_FRAME: u64 = 200;
const DELAY_MS: f64 = 3.0 * FRAME_MS;

const WATER: Option<u8> = Some(0);
const SPRAY: Option<u8> = Some(1);
const STEP_PASSES: [(&str, f64); 5] = [
    ("count cells", 0.02),
    ("prefix sum", 0.015),
    ("reorder", 0.03),
    ("density", 0.09),
    ("solve", 0.16),
];
const DRAW_PASSES: [(&str, Option<u8>, f64); 10] = [
    ("upload light", None, 0.004),
    ("collider ray march", None, 0.12),
    ("rasterise", WATER, 0.3),
    ("bilateral filter", None, 0.25),
    ("shade liquid", None, 0.1),
    ("splat", SPRAY, 0.2),
    ("resolve", None, 0.03),
    ("bloom", None, 0.08),
    ("tone map", None, 0.02),
    ("ui", None, 0.03),
];

/// Adds spans to a lane, one after the other.
struct Writer<'a> {
    frame: &'a mut Frame,
    lane: Lane,
    time: f64,
    step: Option<u64>,
}

impl Writer<'_> {
    fn add(&mut self, activity: Activity, name: &'static str, system: Option<u8>, ms: f64) {
        self.frame.spans.push(Span {
            name,
            lane: self.lane,
            activity,
            start: self.time,
            end: self.time + ms,
            bytes: if name == "reorder" { 50_000_000 } else { 0 },
            system,
            step: self.step,
        });
        self.time += ms;
    }

    fn cpu_work(&mut self, late_ms: f64) {
        self.add(Activity::Host, "read timings", None, 0.02);
        self.add(
            Activity::Waiting,
            "wait for an image",
            None,
            FRAME_MS - 1.02,
        );
        self.add(Activity::Host, "ui", None, 0.4);
        self.add(Activity::Host, "apply edits", None, 0.02 + late_ms);
        self.add(Activity::Host, "record steps", None, 0.33);
        self.add(Activity::Host, "record drawing", None, 0.15);
        self.add(Activity::Waiting, "present", None, 0.1);
    }

    fn steps(&mut self) {
        for step in 1..=STEPS_A_FRAME {
            self.step = Some(self.frame.drawn_step + step);
            for (name, ms) in STEP_PASSES {
                self.add(Activity::Stepping, name, WATER, ms);
            }
        }
        self.add(Activity::Stepping, "integrate", SPRAY, 0.3);
        self.step = None;
    }
}

fn frame(number: u64, start: f64) -> Frame {
    let delay_in = |late_frame| if number == late_frame { DELAY_MS } else { 0.0 };
    let mut frame = Frame {
        number,
        start,
        frame_ms: FRAME_MS + delay_in(COMPILING_FRAME) + delay_in(SLOW_DRAWING_FRAME),
        steps: STEPS_A_FRAME,
        drawn_step: number * STEPS_A_FRAME,
        pace: Pace {
            due: 1.0,
            advanced: 1.0,
        },
        latency_ms: Some(18.5),
        aligned: true,
        ..Frame::default()
    };
    let mut writer = Writer {
        frame: &mut frame,
        lane: Lane::Cpu,
        time: start,
        step: None,
    };
    writer.cpu_work(delay_in(COMPILING_FRAME));
    let submitted = writer.time - 0.1;
    writer.lane = Lane::Compute;
    writer.time = submitted - 0.1;
    writer.steps();
    let steps_end = writer.time;
    writer.lane = Lane::Graphics;
    writer.time = submitted + 0.05;
    for (name, system, ms) in DRAW_PASSES {
        let delay = if name == "splat" {
            delay_in(SLOW_DRAWING_FRAME)
        } else {
            0.0
        };
        writer.add(Activity::Drawing, name, system, ms + delay);
    }
    let drawing_end = writer.time;

    let wait = |signaller, end: f64, waiter, resumed: f64| SemaphoreWait {
        signaller,
        value: number,
        signalled: (end - frame.frame_ms).min(resumed),
        waiter,
        resumed,
        blocked_ms: 0.0,
    };
    frame.waits = vec![
        wait(Lane::Graphics, drawing_end, Lane::Compute, submitted - 0.1),
        wait(Lane::Compute, steps_end, Lane::Graphics, submitted + 0.05),
    ];
    if number == COMPILING_FRAME {
        frame.causes = vec![Cause::Edit, Cause::Compile(3)];
    }
    frame
}

/// An endless run, from frame 0.
pub fn run() -> impl Iterator<Item = Frame> {
    let first = frame(0, 0.0);
    std::iter::successors(Some(first), |last| {
        Some(frame(last.number + 1, last.start + last.frame_ms))
    })
}

//! How long each lane worked, summed over any number of frames.

use super::cpu_span::WINDOW_SYSTEM_WAITS;
use super::{Activity, Frame, Lane};

#[derive(Clone, Copy, Debug, Default)]
pub struct BusyTime {
    pub frames: u32,
    pub frame_ms: f64,
    pub cpu_ms: f64,
    /// GPU time for steps, on whichever queue they ran.
    pub stepping_ms: f64,
    pub drawing_ms: f64,
    /// The part of the GPU's time that was on the compute queue. 0 with a single queue.
    pub compute_queue_ms: f64,
    /// The CPU's time in acquiring images, presenting them and waiting for the compositor.
    pub window_system_ms: f64,
}

impl BusyTime {
    pub fn of(frame: &Frame) -> Self {
        let mut busy = Self {
            frames: 1,
            frame_ms: frame.frame_ms,
            ..Self::default()
        };
        for span in &frame.spans {
            let ms = span.duration();
            match span.activity {
                Activity::Host => busy.cpu_ms += ms,
                Activity::Stepping => busy.stepping_ms += ms,
                Activity::Drawing => busy.drawing_ms += ms,
                Activity::Waiting if WINDOW_SYSTEM_WAITS.contains(&span.name) => {
                    busy.window_system_ms += ms;
                }
                Activity::Waiting => {}
            }
            if span.is_pass() && span.lane == Lane::Compute {
                busy.compute_queue_ms += ms;
            }
        }
        busy
    }

    pub fn add(&mut self, other: &Self) {
        self.frames += other.frames;
        self.frame_ms += other.frame_ms;
        self.cpu_ms += other.cpu_ms;
        self.stepping_ms += other.stepping_ms;
        self.drawing_ms += other.drawing_ms;
        self.compute_queue_ms += other.compute_queue_ms;
        self.window_system_ms += other.window_system_ms;
    }

    /// The times of the average frame.
    pub fn mean(&self) -> Self {
        let frames = f64::from(self.frames.max(1));
        Self {
            frames: self.frames.min(1),
            frame_ms: self.frame_ms / frames,
            cpu_ms: self.cpu_ms / frames,
            stepping_ms: self.stepping_ms / frames,
            drawing_ms: self.drawing_ms / frames,
            compute_queue_ms: self.compute_queue_ms / frames,
            window_system_ms: self.window_system_ms / frames,
        }
    }

    pub fn busiest_queue_ms(&self) -> f64 {
        let graphics_queue_ms = self.stepping_ms + self.drawing_ms - self.compute_queue_ms;
        self.compute_queue_ms.max(graphics_queue_ms)
    }

    pub fn busiest_lane_ms(&self) -> f64 {
        self.cpu_ms.max(self.busiest_queue_ms())
    }
}

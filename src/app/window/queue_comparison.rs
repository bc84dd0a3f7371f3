//! Measures async against single on the running scene. The modes take turns, so that drift hits both alike.

use crate::engine::QueueMode;
use crate::profile::Frame;
use crate::profile::statistics::{Change, mean};

/// A GPU that has idled under vsync takes about this long to raise its clocks.
const WARM_UP_MS: f64 = 1000.0;
const ROUNDS: u64 = 20;
/// Frames after a switch that still feel the other mode.
const SETTLING_FRAMES: u64 = 4;
/// A round measures about this long, within the limits on its frames.
const ROUND_MS: f64 = 150.0;
const MIN_ROUND_FRAMES: f64 = 3.0;
const MAX_ROUND_FRAMES: f64 = 40.0;

pub struct QueueComparison {
    /// Of the rounds. It follows the newest frame during the warm-up, which keeps that in round 0.
    first_frame: u64,
    warm_up_left_ms: f64,
    round_length: u64,
    /// The frame times of each round.
    times: Vec<Vec<f64>>,
}

impl QueueComparison {
    pub fn new(first_frame: u64, frame_ms: f64) -> Self {
        let measured = (ROUND_MS / frame_ms.max(0.01)).clamp(MIN_ROUND_FRAMES, MAX_ROUND_FRAMES);
        let round_length = SETTLING_FRAMES + measured as u64;
        Self {
            first_frame,
            warm_up_left_ms: WARM_UP_MS,
            round_length,
            times: vec![Vec::new(); ROUNDS as usize],
        }
    }

    /// In the order ABBA, which cancels a steady trend.
    fn mode_of(round: u64) -> QueueMode {
        if matches!(round % 4, 0 | 3) {
            QueueMode::Single
        } else {
            QueueMode::Async
        }
    }

    pub fn mode_for(&self, frame: u64) -> QueueMode {
        Self::mode_of(frame.saturating_sub(self.first_frame) / self.round_length)
    }

    pub fn progress(&self) -> f32 {
        self.times.iter().filter(|round| !round.is_empty()).count() as f32 / ROUNDS as f32
    }

    /// Returns the change from single to async once the last round is in.
    pub fn observe(&mut self, frame: &Frame) -> Option<Change> {
        let since = frame.number.checked_sub(self.first_frame)?;
        if self.warm_up_left_ms > 0.0 {
            self.warm_up_left_ms -= frame.frame_ms;
            self.first_frame = frame.number + 1;
            return None;
        }
        if let Some(round) = self.times.get_mut((since / self.round_length) as usize) {
            if since % self.round_length >= SETTLING_FRAMES {
                round.push(frame.frame_ms);
            }
            return None;
        }
        let single = self.round_means(QueueMode::Single);
        let asynchronous = self.round_means(QueueMode::Async);
        Some(Change::between(&single, &asynchronous))
    }

    fn round_means(&self, mode: QueueMode) -> Vec<f64> {
        let mut means = Vec::new();
        for (round, times) in self.times.iter().enumerate() {
            if Self::mode_of(round as u64) == mode && !times.is_empty() {
                means.push(mean(times));
            }
        }
        means
    }
}

pub fn verdict(change: &Change) -> String {
    let figures = format!(
        "{:.3} ms single, {:.3} ms async ({change})",
        change.before, change.after
    );
    if !change.is_beyond_noise() {
        format!("No gain beyond the noise: {figures}")
    } else if change.relative() < 0.0 {
        format!("Async gains: {figures}")
    } else {
        format!("Async loses: {figures}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(async_factor: f64) -> Change {
        let mut comparison = QueueComparison::new(100, 10.0);
        let frame = |number: u64| {
            // The scene gets steadily heavier, and frames jitter.
            let base = 10.0 + number as f64 * 1e-3 + (number * 7919 % 13) as f64 * 0.02;
            // The GPU starts at a third of its speed.
            let base = if number < 120 { 3.0 * base } else { base };
            let factor = if comparison.mode_for(number) == QueueMode::Async {
                async_factor
            } else {
                1.0
            };
            comparison.observe(&Frame {
                number,
                frame_ms: base * factor,
                ..Default::default()
            })
        };
        (0..).find_map(frame).unwrap()
    }

    #[test]
    fn it_finds_a_gain_and_takes_neither_drift_nor_slow_clocks_for_one() {
        assert!(
            (run(0.8).relative() + 0.2).abs() < 0.01
                && verdict(&run(0.8)).starts_with("Async gains")
        );
        assert!(verdict(&run(1.0)).starts_with("No gain"));
    }
}

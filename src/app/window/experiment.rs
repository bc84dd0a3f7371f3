//! Measures async against single on the running scene. The modes take turns, so that drift hits both alike.

use crate::engine::QueueMode;
use crate::profile::Frame;
use crate::profile::statistics::{Change, mean};

const ROUNDS: u64 = 20;
/// Frames after a switch that still feel the other mode.
const SETTLING: u64 = 4;

pub struct Experiment {
    first_frame: u64,
    round_length: u64,
    times: Vec<Vec<f64>>,
}

impl Experiment {
    pub fn new(first_frame: u64, frame_ms: f64) -> Self {
        let round_length = SETTLING + (150.0 / frame_ms.max(0.01)).clamp(3.0, 40.0) as u64;
        Self {
            first_frame,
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
        if let Some(round) = self.times.get_mut((since / self.round_length) as usize) {
            round.extend((since % self.round_length >= SETTLING).then_some(frame.frame_ms));
            return None;
        }
        let means = |mode| {
            (0..)
                .zip(&self.times)
                .filter(|(round, times)| Self::mode_of(*round) == mode && !times.is_empty())
                .map(|(_, times)| mean(times))
                .collect::<Vec<_>>()
        };
        Some(Change::between(
            &means(QueueMode::Single),
            &means(QueueMode::Async),
        ))
    }
}

pub fn verdict(change: &Change) -> String {
    let figures = format!(
        "{:.3} ms single, {:.3} ms async ({change})",
        change.before, change.after
    );
    match change.is_beyond_noise() {
        true if change.part() < 0.0 => format!("Async gains: {figures}"),
        true => format!("Async loses: {figures}"),
        false => format!("No gain beyond the noise: {figures}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(async_factor: f64) -> Change {
        let mut experiment = Experiment::new(100, 10.0);
        let frame = |number: u64| {
            // The scene gets steadily heavier, and frames jitter.
            let base = 10.0 + number as f64 * 1e-3 + (number * 7919 % 13) as f64 * 0.02;
            let factor = if experiment.mode_for(number) == QueueMode::Async {
                async_factor
            } else {
                1.0
            };
            experiment.observe(&Frame {
                number,
                frame_ms: base * factor,
                ..Default::default()
            })
        };
        (0..).find_map(frame).unwrap()
    }

    #[test]
    fn it_finds_a_gain_and_does_not_take_drift_for_one() {
        assert!(
            (run(0.8).part() + 0.2).abs() < 0.01 && verdict(&run(0.8)).starts_with("Async gains")
        );
        assert!(verdict(&run(1.0)).starts_with("No gain"));
    }
}

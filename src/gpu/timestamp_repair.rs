//! Estimates the timestamps that a driver fails to give, so that every submit has a timing.

use std::collections::HashMap;

use super::ticket::QueueId;
use super::timed_pass::TimedPass;

/// What a pass is taken to last until it has been measured. It is not 0, so that a gap can be
/// shared among such passes.
const UNMEASURED_MS: f64 = 1e-6;

#[derive(PartialEq, Eq, Hash)]
struct PassKey {
    queue: QueueId,
    name: &'static str,
    scope: Option<u8>,
}

impl PassKey {
    fn new(queue: QueueId, pass: &TimedPass) -> Self {
        Self {
            queue,
            name: pass.name,
            scope: pass.scope,
        }
    }
}

/// Times are milliseconds on the device's clock.
#[derive(Default)]
pub(super) struct TimestampRepair {
    /// How long each pass took when it last lay between two measured times.
    durations: HashMap<PassKey, f64>,
    /// When each queue's last submit ended. Indexed by [`QueueId`].
    queue_ends: [Option<f64>; 3],
}

impl TimestampRepair {
    /// `measured` has the start of the first pass and then the end of each. Those that are there
    /// are returned unchanged. `now` places a submit that has none at all.
    pub fn complete(
        &mut self,
        queue: QueueId,
        passes: &[TimedPass],
        measured: &[Option<f64>],
        now: f64,
    ) -> Vec<f64> {
        let all_measured: Option<Vec<f64>> = measured.iter().copied().collect();
        let times = all_measured.unwrap_or_else(|| self.estimate(queue, passes, measured, now));
        // Between two measured times the total is right, even where its parts are estimates.
        let first = measured.iter().position(Option::is_some).unwrap_or(0);
        let last = measured.iter().rposition(Option::is_some).unwrap_or(0);
        for (pass, ends) in passes[first..last].iter().zip(times[first..].windows(2)) {
            self.durations
                .insert(PassKey::new(queue, pass), ends[1] - ends[0]);
        }
        self.queue_ends[queue as usize] = times.last().copied();
        times
    }

    /// Takes each pass to last as long as it did before, scaled to fit between measured times.
    fn estimate(
        &self,
        queue: QueueId,
        passes: &[TimedPass],
        measured: &[Option<f64>],
        now: f64,
    ) -> Vec<f64> {
        // For each timestamp, how long after the submit's start it is expected.
        let mut expected = vec![0.0];
        let mut total = 0.0;
        for pass in passes {
            let duration = self.durations.get(&PassKey::new(queue, pass));
            total += duration.copied().unwrap_or(0.0).max(UNMEASURED_MS);
            expected.push(total);
        }
        // A queue's submits do not overlap.
        let earliest = self.queue_ends[queue as usize].unwrap_or(f64::MIN);
        let anchor = |index: usize| {
            Some(Anchor {
                expected: expected[index],
                time: measured[index]?,
            })
        };
        let estimate = |index: usize| {
            if let Some(time) = measured[index] {
                return time;
            }
            let before = (0..index).rev().find_map(anchor);
            let after = (index..measured.len()).find_map(anchor);
            let expected = expected[index];
            match (before, after) {
                (Some(before), Some(after)) => {
                    let share = (expected - before.expected) / (after.expected - before.expected);
                    before.time + share * (after.time - before.time)
                }
                (Some(before), None) => before.extrapolate(expected),
                (None, Some(after)) => after.extrapolate(expected).max(earliest).min(after.time),
                (None, None) => (now - total).max(earliest) + expected,
            }
        };
        (0..measured.len()).map(estimate).collect()
    }
}

/// A timestamp that was measured, and how long after its submit's start it was expected.
struct Anchor {
    time: f64,
    expected: f64,
}

impl Anchor {
    /// The time of another timestamp of the submit, if the passes between went as expected.
    fn extrapolate(&self, expected: f64) -> f64 {
        self.time + (expected - self.expected)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes() -> [TimedPass; 2] {
        ["short", "long"].map(|name| TimedPass {
            name,
            scope: None,
            iteration: None,
            bytes: 0,
        })
    }

    /// Completes a submit that follows one whose two passes took from 0 to 1, and from 1 to 4.
    fn completed(measured: [Option<f64>; 3], now: f64) -> Vec<f64> {
        let passes = passes();
        let mut repair = TimestampRepair::default();
        let first = [0.0, 1.0, 4.0].map(Some);
        repair.complete(QueueId::Compute, &passes, &first, 4.0);
        repair.complete(QueueId::Compute, &passes, &measured, now)
    }

    #[test]
    fn a_missing_timestamp_follows_from_how_long_its_passes_took_before() {
        let now = 50.0;
        assert_eq!(
            completed([Some(10.0), None, Some(18.0)], now),
            [10.0, 12.0, 18.0]
        );
        assert_eq!(
            completed([None, Some(10.0), Some(18.0)], now),
            [9.0, 10.0, 18.0]
        );
        assert_eq!(completed([Some(10.0), None, None], now), [10.0, 11.0, 14.0]);
        assert_eq!(completed([None; 3], now), [46.0, 47.0, 50.0]);
    }

    #[test]
    fn passes_that_were_only_measured_together_keep_their_total() {
        let mut repair = TimestampRepair::default();
        let mut complete = |measured: [Option<f64>; 3]| {
            repair.complete(QueueId::Compute, &passes(), &measured, 0.0)
        };
        complete([Some(10.0), None, Some(14.0)]);
        assert_eq!(complete([None, None, Some(20.0)]), [16.0, 18.0, 20.0]);
    }

    #[test]
    fn an_estimated_start_is_never_before_the_end_of_the_queues_last_submit() {
        assert_eq!(
            completed([None, Some(4.5), Some(6.0)], 6.0),
            [4.0, 4.5, 6.0]
        );
        assert_eq!(completed([None; 3], 5.0), [4.0, 5.0, 8.0]);
    }
}

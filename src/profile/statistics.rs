//! Frame-time statistics, and whether two sets of times differ.
//! `docs/profiling.md` defines each figure.

use serde::{Deserialize, Serialize};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |sum, value| sum + value) / values.len().max(1) as f64
}

/// The sample variance.
fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    squares / (values.len().max(2) - 1) as f64
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

pub fn median(values: &[f64]) -> f64 {
    let sorted = sorted(values);
    if sorted.is_empty() {
        return 0.0;
    }
    // One value for an odd count, and two for an even one.
    let lower = (sorted.len() - 1) / 2;
    let upper = sorted.len() / 2;
    mean(&sorted[lower..=upper])
}

/// Milliseconds a frame, and what follows from them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
    pub max: f64,
    /// The standard deviation over the mean.
    pub variation: f64,
    pub low_1_percent_fps: f64,
    pub low_01_percent_fps: f64,
    /// Frames that took more than twice the median.
    pub hitches: usize,
}

pub fn fps(milliseconds: f64) -> f64 {
    if milliseconds > 0.0 {
        1000.0 / milliseconds
    } else {
        0.0
    }
}

impl Summary {
    pub fn of(times: &[f64]) -> Self {
        let sorted = sorted(times);
        let count = times.len();
        let median = median(times);
        let Some(&max) = sorted.last() else {
            return Self::default();
        };
        let low = |one_in: usize| fps(mean(&sorted[count - count.div_ceil(one_in)..]));
        Self {
            mean: mean(times),
            median,
            p99: sorted[(count * 99).div_ceil(100) - 1],
            max,
            variation: variance(times).sqrt() / mean(times).max(f64::MIN_POSITIVE),
            low_1_percent_fps: low(100),
            low_01_percent_fps: low(1000),
            hitches: times.iter().filter(|time| **time > 2.0 * median).count(),
        }
    }
}

/// Batch means: those of ten runs of consecutive frames. One frame resembles the next,
/// so frames are not independent samples; long runs of them nearly are.
pub fn blocks(times: &[f64]) -> Vec<f64> {
    const BLOCKS: usize = 10;
    let count = times.len().min(BLOCKS);
    let start = |block: usize| block * times.len() / count;
    (0..count)
        .map(|block| mean(&times[start(block)..start(block + 1)]))
        .collect()
}

/// From one mean to another, as fractions of the first.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub before: f64,
    pub after: f64,
    /// Half the width of the 95% confidence interval. Infinite with under two samples a side.
    pub noise: f64,
}

impl Change {
    /// Welch's interval, for independent samples such as [`blocks`].
    pub fn between(before: &[f64], after: &[f64]) -> Self {
        let noise = if before.len() < 2 || after.len() < 2 {
            f64::INFINITY
        } else {
            welch_half_width(before, after) / mean(before)
        };
        Self {
            before: mean(before),
            after: mean(after),
            noise,
        }
    }

    /// The paired t interval, for samples of the same work on both sides, one for one. Unlike
    /// Welch's, it does not take a change of the work from sample to sample for noise.
    pub fn between_pairs(before: &[f64], after: &[f64]) -> Self {
        let unpaired = Self::between(before, after);
        if before.len() != after.len() || before.len() < 2 {
            return unpaired;
        }
        let differences: Vec<_> = after.iter().zip(before).map(|(b, a)| b - a).collect();
        let count = differences.len() as f64;
        let half_width = student_95(count - 1.0) * (variance(&differences) / count).sqrt();
        Self {
            noise: half_width / unpaired.before,
            ..unpaired
        }
    }

    pub fn relative(&self) -> f64 {
        self.after / self.before - 1.0
    }

    pub fn is_beyond_noise(&self) -> bool {
        self.relative().abs() > self.noise
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let percent = 100.0 * self.relative();
        if !self.relative().is_finite() {
            f.pad("new")
        } else if !self.noise.is_finite() {
            f.pad(&format!("{percent:+.1}% ± ?"))
        } else {
            f.pad(&format!("{percent:+.1}% ± {:.1}%", 100.0 * self.noise))
        }
    }
}

/// Half the width of the 95% interval for the difference of two means. Each side needs two samples.
fn welch_half_width(a: &[f64], b: &[f64]) -> f64 {
    let variance_of_mean = |samples: &[f64]| variance(samples) / samples.len() as f64;
    let term = |samples: &[f64]| variance_of_mean(samples).powi(2) / (samples.len() - 1) as f64;
    let total = variance_of_mean(a) + variance_of_mean(b);
    // The Welch–Satterthwaite equation.
    let freedom = (total.powi(2) / (term(a) + term(b))).max(1.0);
    student_95(freedom) * total.sqrt()
}

/// Student's t for a two-sided 95% interval: exact for few degrees of freedom,
/// and a series above that.
fn student_95(freedom: f64) -> f64 {
    match freedom as u32 {
        0 | 1 => 12.706,
        2 => 4.303,
        3 => 3.182,
        _ => 1.96 + 2.372 / freedom + 2.823 / freedom.powi(2) + 2.556 / freedom.powi(3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_with_ten_slow_frames_gives_the_known_lows() {
        let summary = Summary::of(&[vec![10.0; 990], vec![20.0; 8], vec![50.0, 100.0]].concat());
        let rounded = [
            fps(summary.mean),
            summary.low_1_percent_fps,
            summary.low_01_percent_fps,
        ]
        .map(|fps| (fps * 10.0).round() / 10.0);
        assert_eq!(rounded, [97.9, 32.3, 10.0]);
        assert_eq!(
            (summary.median, summary.p99, summary.max, summary.hitches),
            (10.0, 10.0, 100.0, 2)
        );
    }

    #[test]
    fn the_rate_is_frames_over_time_and_not_the_mean_of_rates() {
        assert_eq!(fps(Summary::of(&[1.0, 4.0]).mean), 400.0);
    }

    #[test]
    fn the_interval_matches_students_table() {
        for (freedom, t) in [(4.0, 2.776), (9.0, 2.262), (18.0, 2.101)] {
            assert!((student_95(freedom) - t).abs() < 0.01);
        }
        // Equal variances of 2.5 in samples of five: eight degrees of freedom,
        // and a standard error of 1.
        let change = Change::between(
            &[8.0, 9.0, 10.0, 11.0, 12.0],
            &[10.0, 11.0, 12.0, 13.0, 14.0],
        );
        assert!((change.noise - 0.2306).abs() < 1e-3 && !change.is_beyond_noise());
    }

    #[test]
    fn pairs_show_a_change_that_a_trend_hides() {
        let before = [10.0, 20.0, 30.0, 40.0, 50.0];
        let after = [11.0, 22.0, 33.0, 44.0, 55.0];
        assert!(!Change::between(&before, &after).is_beyond_noise());
        // The differences have a variance of 2.5, and four degrees of freedom.
        let paired = Change::between_pairs(&before, &after);
        assert!((paired.noise - 2.776 * 0.5f64.sqrt() / 30.0).abs() < 1e-3);
        assert!(paired.is_beyond_noise());
    }
}

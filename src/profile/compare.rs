//! Two reports side by side.

use std::fmt::Write;

use super::report::{PassReport, Report};
use super::statistics::{Change, blocks};

pub struct Comparison {
    pub frame: Change,
    pub passes: Vec<(String, Change)>,
    /// What differs between the runs besides their speed.
    pub warnings: Vec<String>,
}

impl Comparison {
    pub fn new(a: &Report, b: &Report) -> Self {
        let samples =
            |report: &Report, name: &str| match report.passes.iter().find(|pass| pass.name == name)
            {
                Some(PassReport {
                    block_means_ms,
                    median_ms,
                    ..
                }) if block_means_ms.is_empty() => vec![*median_ms],
                Some(pass) => pass.block_means_ms.clone(),
                None => vec![0.0],
            };
        let mut passes: Vec<(String, Change)> = Vec::new();
        for name in a.passes.iter().chain(&b.passes).map(|pass| &pass.name) {
            if passes.iter().all(|(seen, _)| seen != name) {
                passes.push((
                    name.clone(),
                    Change::between(&samples(a, name), &samples(b, name)),
                ));
            }
        }
        let describe = |Report { setup, .. }: &Report| {
            [
                ("devices", setup.device.name.clone()),
                ("drivers", setup.device.driver.clone()),
                ("scenes", format!("{} ({})", setup.scene, setup.scene_hash)),
                ("particle counts", setup.particles.to_string()),
                ("sizes", format!("{}x{}", setup.size[0], setup.size[1])),
                ("queue modes", setup.queues.clone()),
            ]
        };
        let differences = describe(a)
            .into_iter()
            .zip(describe(b))
            .filter(|(a, b)| a != b);
        let warnings = differences
            .map(|((what, a), (_, b))| format!("the {what} differ: {a} against {b}"))
            .collect();
        Self {
            frame: Change::between(&blocks(&a.frame_times_ms), &blocks(&b.frame_times_ms)),
            passes,
            warnings,
        }
    }

    /// `threshold` is a part of A's frame time.
    pub fn is_slowdown(&self, threshold: f64) -> bool {
        self.frame.is_beyond_noise() && self.frame.relative() > threshold
    }

    pub fn table(&self) -> String {
        let mut text = format!(
            "{:<22}{:>10}{:>10}{:>22}\n",
            "", "A ms", "B ms", "change (95%)"
        );
        for (name, change) in std::iter::once(("frame", &self.frame)).chain(
            self.passes
                .iter()
                .map(|(name, change)| (name.as_str(), change)),
        ) {
            let _ = writeln!(
                text,
                "{name:<22}{:>10.4}{:>10.4}{change:>22}",
                change.before, change.after
            );
        }
        text
    }
}

//! Two reports side by side.

use super::report::{Report, Setup};
use super::statistics::{Change, blocks};

pub struct PassChange {
    pub name: String,
    pub change: Change,
}

pub struct Comparison {
    pub frame: Change,
    pub passes: Vec<PassChange>,
    /// What differs between the runs besides their speed.
    pub warnings: Vec<String>,
}

/// A pass that a report lacks took no time there.
fn pass_samples(report: &Report, name: &str) -> Vec<f64> {
    match report.passes.iter().find(|pass| pass.name == name) {
        Some(pass) if pass.block_means_ms.is_empty() => vec![pass.median_ms],
        Some(pass) => pass.block_means_ms.clone(),
        None => vec![0.0],
    }
}

fn setup_differences(a: &Setup, b: &Setup) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut compare = |what: &str, describe: fn(&Setup) -> String| {
        if describe(a) != describe(b) {
            warnings.push(format!(
                "the {what} differ: {} against {}",
                describe(a),
                describe(b)
            ));
        }
    };
    compare("devices", |setup| setup.device.name.clone());
    compare("drivers", |setup| setup.device.driver.clone());
    compare("scenes", |setup| {
        format!("{} ({})", setup.scene, setup.scene_hash)
    });
    compare("particle counts", |setup| setup.particles.to_string());
    compare("sizes", |setup| {
        format!("{}x{}", setup.size[0], setup.size[1])
    });
    compare("queue modes", |setup| setup.queues.clone());
    warnings
}

fn table_row(name: &str, change: &Change) -> String {
    format!(
        "{name:<22}{:>10.4}{:>10.4}{change:>22}\n",
        change.before, change.after
    )
}

impl Comparison {
    pub fn new(a: &Report, b: &Report) -> Self {
        let mut passes: Vec<PassChange> = Vec::new();
        for name in a.passes.iter().chain(&b.passes).map(|pass| &pass.name) {
            if passes.iter().all(|seen| seen.name != *name) {
                passes.push(PassChange {
                    name: name.clone(),
                    change: Change::between(&pass_samples(a, name), &pass_samples(b, name)),
                });
            }
        }
        Self {
            frame: Change::between(&blocks(&a.frame_times_ms), &blocks(&b.frame_times_ms)),
            passes,
            warnings: setup_differences(&a.setup, &b.setup),
        }
    }

    /// `threshold` is a fraction of A's frame time.
    pub fn is_slowdown(&self, threshold: f64) -> bool {
        self.frame.is_beyond_noise() && self.frame.relative() > threshold
    }

    pub fn table(&self) -> String {
        let mut text = format!(
            "{:<22}{:>10}{:>10}{:>22}\n",
            "", "A ms", "B ms", "change (95%)"
        );
        text += &table_row("frame", &self.frame);
        for pass in &self.passes {
            text += &table_row(&pass.name, &pass.change);
        }
        text
    }
}

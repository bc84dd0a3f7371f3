//! Two reports side by side.

use super::report::{PassReport, Report, Setup};
use super::statistics::{Change, blocks};

pub struct PassChange {
    pub name: String,
    pub queue: String,
    pub change: Change,
}

pub struct Comparison {
    pub frame: Change,
    pub passes: Vec<PassChange>,
    /// What differs between the runs besides their speed.
    pub warnings: Vec<String>,
}

/// A pass that a report lacks took no time there.
fn pass_samples(report: &Report, wanted: &PassReport) -> Vec<f64> {
    let is_same = |pass: &&PassReport| pass.name == wanted.name && pass.queue == wanted.queue;
    match report.passes.iter().find(is_same) {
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
    compare("present modes", |setup| {
        setup.present_mode.clone().unwrap_or("offscreen".into())
    });
    if a.bench.is_some() && b.bench.is_some() {
        compare("options", bench_options);
    }
    warnings
}

fn bench_options(setup: &Setup) -> String {
    let Some(options) = setup.bench else {
        return String::new();
    };
    let passes = if options.times_passes {
        ""
    } else {
        " --no-passes"
    };
    format!(
        "`--fps {} --warmup {}{passes}`",
        options.fps, options.warmup
    )
}

/// Offscreen runs repeat, so each frame of one did the same work as that frame of the other.
fn have_same_frames(a: &Report, b: &Report) -> bool {
    let is_repeatable =
        |setup: &Setup| setup.present_mode.is_none() && !setup.scene_hash.is_empty();
    is_repeatable(&a.setup)
        && is_repeatable(&b.setup)
        && a.setup.scene_hash == b.setup.scene_hash
        && a.frames == b.frames
        && a.steps == b.steps
}

fn table_row(name: &str, queue: &str, change: &Change) -> String {
    format!(
        "{name:<22}{queue:<10}{:>10.4}{:>10.4}{change:>22}\n",
        change.before, change.after
    )
}

impl Comparison {
    pub fn new(a: &Report, b: &Report) -> Self {
        let mut passes: Vec<PassChange> = Vec::new();
        let change = if have_same_frames(a, b) {
            Change::between_pairs
        } else {
            Change::between
        };
        for pass in a.passes.iter().chain(&b.passes) {
            if !passes
                .iter()
                .any(|seen| seen.name == pass.name && seen.queue == pass.queue)
            {
                passes.push(PassChange {
                    name: pass.name.clone(),
                    queue: pass.queue.clone(),
                    change: change(&pass_samples(a, pass), &pass_samples(b, pass)),
                });
            }
        }
        let mut warnings = setup_differences(&a.setup, &b.setup);
        if a.frames != b.frames {
            warnings.push(format!(
                "the frame counts differ: {} against {}",
                a.frames, b.frames
            ));
        }
        for (side, report) in [("A", a), ("B", b)] {
            warnings.extend(
                report
                    .estimate_warning()
                    .map(|warning| format!("in {side}, {warning}")),
            );
        }
        Self {
            frame: change(&blocks(&a.frame_times_ms), &blocks(&b.frame_times_ms)),
            passes,
            warnings,
        }
    }

    /// `threshold` is a fraction of A's frame time.
    pub fn is_slowdown(&self, threshold: f64) -> bool {
        self.frame.is_beyond_noise() && self.frame.relative() > threshold
    }

    pub fn table(&self) -> String {
        let mut text = format!(
            "{:<32}{:>10}{:>10}{:>22}\n",
            "", "A ms", "B ms", "change (95%)"
        );
        text += &table_row("frame", "", &self.frame);
        for pass in &self.passes {
            text += &table_row(&pass.name, &pass.queue, &pass.change);
        }
        text
    }
}

//! The profiler's pages of details: passes, systems, particles and memory.

use std::collections::VecDeque;

use egui::{Color32, Grid, Label, ProgressBar, RichText, Ui};
use glam::DVec2;

use super::history::{FrameStats, SystemTimes};
use super::status::{MemoryUsage, RunningSystem};
use super::widgets::format_number;
use super::{charts, theme};
use crate::profile::statistics::{Change, blocks, mean};
use crate::profile::{Activity, Pass};
use crate::sim::Statistics;

const CHART_HEIGHT: f32 = 66.0;
const MAX_SPEED_BARS: usize = 80;
/// The room that a system's name leaves for its figures.
const SYSTEM_FIGURES_WIDTH: f32 = 200.0;
const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// Times to compare later ones with, as the means of blocks of frames.
pub struct Baseline {
    frame: Vec<f64>,
    passes: Vec<BaselinePass>,
}

struct BaselinePass {
    name: &'static str,
    activity: Activity,
    times: Vec<f64>,
}

impl Baseline {
    pub fn new(stats: &FrameStats) -> Self {
        let mut passes = Vec::new();
        for pass in &stats.passes {
            passes.push(BaselinePass {
                name: pass.name,
                activity: pass.activity,
                times: blocks(&pass.times),
            });
        }
        let frame = stats.recent_blocks.clone();
        Self { frame, passes }
    }
}

pub fn passes(
    ui: &mut Ui,
    stats: &FrameStats,
    baseline: Option<&Baseline>,
    copy_rate: Option<f64>,
) {
    let frame_ms = stats.recent_ms;
    let grid = Grid::new("passes").striped(true).spacing([10.0, 1.0]);
    grid.show(ui, |ui| {
        pass_headings(ui, baseline.is_some(), copy_rate);
        time_cells(ui, "frame", theme::TEXT, frame_ms, frame_ms);
        if let Some(baseline) = baseline {
            change_cell(ui, &baseline.frame, &stats.recent_blocks);
        }
        ui.end_row();
        time_cells(ui, "CPU", theme::CPU, stats.cpu_ms, frame_ms);
        ui.end_row();
        if let Some(overlap_ms) = stats.overlap_ms {
            time_cells(ui, "both queues", theme::TEXT, overlap_ms, frame_ms);
            ui.end_row();
        }
        for pass in &stats.passes {
            pass_row(ui, pass, frame_ms, baseline, copy_rate);
        }
    });
}

fn pass_headings(ui: &mut Ui, has_baseline: bool, copy_rate: Option<f64>) {
    let mut heading = |name: &str, help: &str| {
        ui.label(theme::small(name)).on_hover_text(help);
    };
    heading("", "");
    heading("ms now", "The mean a frame, over the last second.");
    heading("of frame", "Two queues can add up to over 100%.");
    if has_baseline {
        heading("against the baseline", "");
    } else {
        let rate = copy_rate.unwrap_or(0.0);
        let help = format!(
            "Bytes moved, against this device's measured copy rate of {rate:.0} GB/s. \
             A cache can lift it past 100%."
        );
        heading("of copy rate", &help);
    }
    ui.end_row();
}

fn pass_row(
    ui: &mut Ui,
    pass: &Pass,
    frame_ms: f64,
    baseline: Option<&Baseline>,
    copy_rate: Option<f64>,
) {
    let color = match pass.activity {
        Activity::Stepping => theme::COMPUTE,
        _ => theme::GRAPHICS,
    };
    time_cells(ui, pass.name, color, mean(&pass.times), frame_ms);
    if let Some(baseline) = baseline {
        let is_same = |old: &&BaselinePass| old.name == pass.name && old.activity == pass.activity;
        if let Some(before) = baseline.passes.iter().find(is_same) {
            change_cell(ui, &before.times, &blocks(&pass.times));
        }
    } else if let Some(rate) = pass.gigabytes_per_second()
        && let Some(copy_rate) = copy_rate
    {
        percent_cell(ui, rate / copy_rate);
    }
    ui.end_row();
}

fn time_cells(ui: &mut Ui, name: &str, color: Color32, ms: f64, frame_ms: f64) {
    ui.label(RichText::new(name).small().color(color));
    ui.label(RichText::new(format!("{ms:8.3}")).monospace());
    percent_cell(ui, ms / frame_ms.max(1e-9));
}

fn percent_cell(ui: &mut Ui, part: f64) {
    ui.label(RichText::new(format!("{:4.0}%", 100.0 * part)).monospace());
}

fn change_cell(ui: &mut Ui, before: &[f64], after: &[f64]) {
    let change = Change::between(before, after);
    let color = if !change.is_beyond_noise() {
        theme::DIM
    } else if change.relative() > 0.0 {
        theme::ERROR
    } else {
        theme::GOOD
    };
    let help = "The change from the baseline, with its 95% confidence interval. \
                Grey is within the noise.";
    let text = RichText::new(change.to_string()).small().color(color);
    ui.label(text).on_hover_text(help);
}

pub fn systems(ui: &mut Ui, systems: &[RunningSystem], stats: &FrameStats) {
    let name_width = (ui.available_width() - SYSTEM_FIGURES_WIDTH).max(40.0);
    let grid = Grid::new("systems").striped(true).spacing([10.0, 1.0]);
    grid.show(ui, |ui| {
        ui.label("");
        for heading in ["particles", "step ms", "draw ms"] {
            ui.label(
                RichText::new(format!("{heading:>8}"))
                    .monospace()
                    .color(theme::DIM),
            );
        }
        ui.end_row();
        let mut shared = SystemTimes {
            step_ms: stats.compute_ms,
            draw_ms: stats.graphics_ms,
        };
        for (system, times) in systems.iter().zip(stats.systems) {
            ui.scope(|ui| {
                ui.set_width(name_width);
                ui.add(Label::new(RichText::new(&system.name).small()).truncate());
            });
            let count = format_number(system.count.into());
            ui.label(RichText::new(format!("{count:>9}")).monospace());
            system_time_cells(ui, times);
            shared.step_ms -= times.step_ms;
            shared.draw_ms -= times.draw_ms;
        }
        ui.label(theme::small("shared"))
            .on_hover_text("Passes that serve the whole picture, such as bloom.");
        ui.label("");
        system_time_cells(ui, shared);
    });
}

/// Ends the row.
fn system_time_cells(ui: &mut Ui, times: SystemTimes) {
    for (ms, color) in [
        (times.step_ms, theme::COMPUTE),
        (times.draw_ms, theme::GRAPHICS),
    ] {
        let text = format!("{:8.3}", ms.max(0.0));
        ui.label(RichText::new(text).monospace().color(color));
    }
    ui.end_row();
}

pub fn particles(ui: &mut Ui, samples: &VecDeque<Statistics>) {
    let Some(last) = samples.back() else { return };
    speed_histogram(ui, last);
    let mut chart = |name: &str, unit: &str, value: fn(&Statistics) -> f64, color| {
        let title = format!("{name} {} {unit}", format_number(value(last)));
        let point = |sample: &Statistics| DVec2::new(sample.time, value(sample));
        charts::series(ui, title, samples.iter().map(point), CHART_HEIGHT, color);
    };
    let energy = |sample: &Statistics| sample.kinetic_energy;
    chart("Kinetic energy", "J", energy, theme::COMPUTE);
    let momentum = |sample: &Statistics| sample.momentum.length();
    chart("Momentum", "kg·m/s", momentum, theme::GRAPHICS);
}

fn speed_histogram(ui: &mut Ui, sample: &Statistics) {
    let alive = sample.alive;
    let title = format!("Speeds of the {alive} living particles, on a logarithmic axis");
    ui.label(theme::small(title));
    let bins = &sample.speeds;
    let first_used = bins.iter().position(|count| *count > 0).unwrap_or(0);
    let end = bins.iter().rposition(|count| *count > 0).unwrap_or(0) + 1;
    let start = first_used.max(end.saturating_sub(MAX_SPEED_BARS));
    // The first bar also holds everything slower.
    let mut counts = bins[start..end].to_vec();
    counts[0] += bins[..start].iter().sum::<u32>();
    let range = [start, end].map(Statistics::bin_floor);
    charts::histogram(ui, &counts, range, "m/s", CHART_HEIGHT, theme::GOOD);
}

pub fn memory(ui: &mut Ui, usage: &MemoryUsage) {
    let mib = |bytes: u64| bytes as f64 / BYTES_PER_MIB;
    let total: u64 = usage.bytes_by_purpose.iter().map(|(_, bytes)| bytes).sum();
    let budget = usage.budget;
    let text = format!(
        "{:.0} MiB of a budget of {:.0} MiB",
        mib(total),
        mib(budget)
    );
    let bar = ProgressBar::new(total as f32 / budget.max(1) as f32);
    ui.add(bar.text(text).desired_height(20.0).corner_radius(4));
    Grid::new("memory").striped(true).show(ui, |ui| {
        for (name, bytes) in &usage.bytes_by_purpose {
            ui.label(*name);
            ui.label(RichText::new(format!("{:10.1} MiB", mib(*bytes))).monospace());
            ui.end_row();
        }
    });
}

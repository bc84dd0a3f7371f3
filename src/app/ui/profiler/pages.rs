//! The pages that are not tables: frame times, particles and memory.

use std::collections::VecDeque;

use egui::{Grid, ProgressBar, RichText, Ui};
use glam::DVec2;

use crate::app::ui::status::MemoryUsage;
use crate::app::ui::widgets::{format_number, mebibytes};
use crate::app::ui::{charts, theme};
use crate::profile::distribution::Histogram;
use crate::sim::Statistics;

const CHART_HEIGHT: f32 = 66.0;
const MAX_SPEED_BARS: usize = 80;

pub fn frames(ui: &mut Ui, histogram: &Histogram) {
    ui.label(theme::small(
        "How many of the last ten seconds' frames took each time",
    ));
    let height = 2.0 * CHART_HEIGHT;
    charts::histogram(
        ui,
        &histogram.counts,
        histogram.range_ms,
        "ms",
        height,
        theme::DIM,
    );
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
    let total: u64 = usage.bytes_by_purpose.iter().map(|(_, bytes)| bytes).sum();
    let budget = usage.budget;
    let text = format!(
        "{:.0} MiB of a budget of {:.0} MiB",
        mebibytes(total),
        mebibytes(budget)
    );
    let bar = ProgressBar::new(total as f32 / budget.max(1) as f32);
    ui.add(bar.text(text).desired_height(20.0).corner_radius(4));
    Grid::new("memory").striped(true).show(ui, |ui| {
        for (name, bytes) in &usage.bytes_by_purpose {
            ui.label(*name);
            ui.label(RichText::new(format!("{:10.1} MiB", mebibytes(*bytes))).monospace());
            ui.end_row();
        }
    });
}

//! The profiler: what limits the frame, where its time goes, and whether a change helped.

use egui::{Button, Grid, RichText, Ui};

use super::history::Digest;
use super::widgets::format_number;
use super::{Action, Workspace, charts, commands, theme, timeline};
use crate::gpu::SecondQueue;
use crate::profile::statistics::{Change, blocks, mean};
use crate::profile::{Activity, Frame, Pass};
use crate::sim::Statistics;

pub const NARROWEST: f32 = 240.0;
const ROOM_FOR_COLUMNS: f32 = 700.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Passes,
    Particles,
    Memory,
}

struct Baseline {
    frame: Vec<f64>,
    passes: Vec<(&'static str, Vec<f64>)>,
}

#[derive(Default)]
pub struct Profiler {
    page: Page,
    /// The frame in the timeline, and when it was chosen. Live, it moves on slowly enough to be read.
    selected: Option<(u64, f64)>,
    baseline: Option<Baseline>,
    asked_for_copy_rate: bool,
}

pub fn show(root: &mut Ui, workspace: &mut Workspace) {
    if !std::mem::replace(&mut workspace.profiler.asked_for_copy_rate, true) {
        workspace.actions.push(Action::MeasureCopyRate);
    }
    egui::Panel::bottom("profiler")
        .default_size(318.0)
        .size_range(200.0..=700.0)
        .resizable(true)
        .frame(theme::panel())
        .show(root, |ui| {
            toolbar(ui, workspace);
            if ui.available_width() < ROOM_FOR_COLUMNS {
                egui::ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| {
                        frames(ui, workspace);
                        details(ui, workspace);
                    });
                return;
            }
            let (height, side) = (
                ui.available_height(),
                (0.4 * ui.available_width()).min(460.0),
            );
            ui.horizontal_top(|ui| {
                let left = ui.available_width() - side - 14.0;
                let column = |ui: &mut Ui, width: f32, add: &mut dyn FnMut(&mut Ui)| {
                    ui.allocate_ui_with_layout(
                        egui::vec2(width, height),
                        egui::Layout::top_down(egui::Align::Min),
                        |ui| {
                            egui::ScrollArea::vertical()
                                .id_salt(width == side)
                                .auto_shrink(false)
                                .show(ui, add);
                        },
                    );
                };
                column(ui, left, &mut |ui| frames(ui, workspace));
                ui.add_space(6.0);
                column(ui, side, &mut |ui| details(ui, workspace));
            });
        });
}

fn toolbar(ui: &mut Ui, workspace: &mut Workspace) {
    let Workspace {
        history,
        profiler,
        machine,
        actions,
        ..
    } = workspace;
    ui.label(
        RichText::new(
            history
                .digest
                .verdict
                .map_or("Waiting for frames…", |verdict| verdict.sentence()),
        )
        .size(15.0)
        .color(egui::Color32::WHITE),
    );
    let mut wants_trace = false;
    ui.horizontal_wrapped(|ui| {
        history.frozen ^= ui
            .add(Button::new("Freeze").selected(history.frozen))
            .on_hover_text("Stops the graph, so that a frame can be clicked and inspected")
            .clicked();
        if ui
            .add(Button::new("Pin baseline").selected(profiler.baseline.is_some()))
            .on_hover_text("Keeps the last second's times, to compare later ones with")
            .clicked()
        {
            let passes = history
                .digest
                .passes
                .iter()
                .map(|pass| (pass.name, blocks(&pass.times)))
                .collect();
            profiler.baseline = profiler.baseline.is_none().then(|| Baseline {
                frame: history.digest.recent_blocks.clone(),
                passes,
            });
        }
        let can_compare = machine.adapter.queues.compute != SecondQueue::None
            && machine.experiment_progress.is_none();
        let compare = ui
            .add_enabled(can_compare, Button::new("Async or single?"))
            .on_hover_text("Runs this scene in both queue modes in turn, without vsync");
        actions.extend(
            compare
                .on_disabled_hover_text("This needs a second queue.")
                .clicked()
                .then_some(Action::CompareQueues),
        );
        wants_trace = ui
            .button("Save trace")
            .on_hover_text("The last ten seconds, for Perfetto and for CapFrameX (F10)")
            .clicked();
        match (machine.experiment_progress, &machine.experiment_result) {
            (Some(progress), _) => {
                drop(ui.add(egui::ProgressBar::new(progress).desired_width(140.0)))
            }
            (None, Some(result)) => drop(
                ui.add(egui::Label::new(RichText::new(result).color(theme::ACCENT)).truncate()),
            ),
            _ => {}
        }
    });
    if wants_trace {
        commands::TRACE.run(ui.ctx(), workspace);
    }
}

fn change_label(ui: &mut Ui, before: &[f64], after: &[f64]) {
    let change = Change::between(before, after);
    let color = match change.is_beyond_noise() {
        true if change.part() > 0.0 => theme::ERROR,
        true => theme::GOOD,
        false => theme::DIM,
    };
    ui.label(RichText::new(change.to_string()).small().color(color))
        .on_hover_text("The change from the baseline, with its 95% confidence interval. Grey is within the noise.");
}

fn figures(ui: &mut Ui, digest: &Digest) {
    let summary = &digest.summary;
    let figures = [
        (
            "mean ms",
            summary.mean,
            "The last ten seconds' total time over their frames.",
        ),
        ("median ms", summary.median, "Half the frames were faster."),
        (
            "p99 ms",
            summary.p99,
            "99% of the frames were at least this fast.",
        ),
        (
            "1% low fps",
            summary.low_1_percent_fps,
            "The frame rate over the slowest 1% of the frames: 1000 over their mean time.",
        ),
        (
            "0.1% low",
            summary.low_01_percent_fps,
            "The frame rate over the slowest 0.1% of the frames: 1000 over their mean time.",
        ),
        (
            "hitches",
            summary.hitches as f64,
            "Frames that took more than twice the median.",
        ),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (name, value, help)) in columns.iter_mut().zip(figures) {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(RichText::new(format_number(value)).size(17.0))
                .on_hover_text(help);
            ui.add(egui::Label::new(theme::small(name)).truncate())
                .on_hover_text(help);
        }
    });
}

fn frames(ui: &mut Ui, workspace: &mut Workspace) {
    let Workspace {
        history, profiler, ..
    } = workspace;
    figures(ui, &history.digest);
    let now = ui.input(|input| input.time);
    let (width, mut clicked) = (ui.available_width(), None);
    ui.horizontal(|ui| {
        ui.allocate_ui(egui::vec2(0.7 * width, 64.0), |ui| {
            let (response, hovered) = charts::frame_graph(
                ui,
                history,
                64.0,
                profiler
                    .selected
                    .filter(|_| history.frozen)
                    .map(|(number, _)| number),
            );
            clicked = hovered.filter(|_| {
                response
                    .on_hover_text("Click a frame to freeze the graph and inspect it")
                    .clicked()
            });
        });
        let times = &history.digest.times;
        let (low, high) = (
            times.iter().copied().reduce(f64::min).unwrap_or(0.0),
            history.digest.summary.max,
        );
        let mut counts = [0; 32];
        times
            .iter()
            .for_each(|time| counts[(((time - low) / (high - low) * 32.0) as usize).min(31)] += 1);
        charts::histogram(ui, &counts, [low, high], "ms", 64.0, theme::DIM)
            .on_hover_text("How many frames took each time");
    });
    if let Some(index) = clicked {
        (history.frozen, profiler.selected) = (true, Some((history.frames[index].number, now)));
    } else if profiler
        .selected
        .is_none_or(|(_, since)| !history.frozen && now - since > 0.7)
    {
        // Not the newest, whose neighbour has not finished; and one that stepped, if there is one near.
        let mut recent = history.frames.iter().rev().skip(1).take(100);
        profiler.selected = recent
            .clone()
            .find(|frame| frame.steps > 0)
            .or(recent.next())
            .map(|frame| (frame.number, now));
    }
    if let Some(index) = profiler.selected.and_then(|(number, _)| {
        history
            .frames
            .iter()
            .rposition(|frame| frame.number == number)
    }) {
        let around: Vec<&Frame> = history
            .frames
            .range(index.saturating_sub(2)..history.frames.len().min(index + 3))
            .collect();
        timeline::show(ui, &history.frames[index], &around);
    }
}

fn details(ui: &mut Ui, workspace: &mut Workspace) {
    ui.horizontal(|ui| {
        for (page, name) in [
            (Page::Passes, "Passes"),
            (Page::Particles, "Particles"),
            (Page::Memory, "Memory"),
        ] {
            ui.selectable_value(&mut workspace.profiler.page, page, name);
        }
    });
    ui.spacing_mut().interact_size.y = 14.0;
    match workspace.profiler.page {
        Page::Passes => passes(ui, workspace),
        Page::Particles => particles(ui, workspace),
        Page::Memory => memory(ui, workspace),
    }
}

fn passes(ui: &mut Ui, workspace: &Workspace) {
    let (digest, baseline) = (&workspace.history.digest, &workspace.profiler.baseline);
    let figure = |ui: &mut Ui, text: String| drop(ui.label(RichText::new(text).monospace()));
    Grid::new("passes").striped(true).spacing([10.0, 1.0]).show(ui, |ui| {
        let copy_rate = format!(
            "Bytes moved, against this device's measured copy rate of {:.0} GB/s. A cache can lift it past 100%.",
            workspace.machine.copy_rate.unwrap_or(0.0)
        );
        for (heading, help) in [
            ("", ""),
            ("ms now", "The mean a frame, over the last second."),
            ("of frame", "Two queues can add up to over 100%."),
            if baseline.is_some() { ("against the baseline", "") } else { ("of copy rate", &copy_rate) },
        ] {
            ui.label(theme::small(heading)).on_hover_text(help);
        }
        ui.end_row();
        let overlap = digest.overlap_ms.map(|overlap| ("both queues", overlap, theme::TEXT));
        for (name, time, color) in [("frame", digest.recent_ms, theme::TEXT), ("CPU", digest.busy_ms[0], theme::CPU)]
            .into_iter()
            .chain(overlap)
        {
            ui.label(RichText::new(name).small().color(color));
            figure(ui, format!("{time:8.3}"));
            figure(ui, format!("{:4.0}%", 100.0 * time / digest.recent_ms.max(1e-9)));
            baseline
                .iter()
                .filter(|_| name == "frame")
                .for_each(|baseline| change_label(ui, &baseline.frame, &digest.recent_blocks));
            ui.end_row();
        }
        for pass @ Pass { name, activity, times, .. } in &digest.passes {
            ui.label(RichText::new(*name).small().color(if *activity == Activity::Stepping {
                theme::COMPUTE
            } else {
                theme::GRAPHICS
            }));
            figure(ui, format!("{:8.3}", mean(times)));
            figure(ui, format!("{:4.0}%", 100.0 * mean(times) / digest.recent_ms.max(1e-9)));
            if let (Some(rate), Some(best), None) = (pass.gigabytes_a_second(), workspace.machine.copy_rate, baseline) {
                figure(ui, format!("{:4.0}%", 100.0 * rate / best));
            }
            baseline
                .iter()
                .flat_map(|baseline| &baseline.passes)
                .filter(|(pinned, _)| pinned == name)
                .for_each(|(_, before)| change_label(ui, before, &blocks(times)));
            ui.end_row();
        }
    });
}

fn particles(ui: &mut Ui, workspace: &Workspace) {
    let samples = &workspace.history.statistics;
    let Some(last) = samples.back() else { return };
    ui.label(theme::small(format!(
        "Speeds of the {} living particles, on a logarithmic axis",
        last.alive
    )));
    let used = |count: &u32| *count > 0;
    let high = last.speeds.iter().rposition(used).unwrap_or(0) + 1;
    let low = last
        .speeds
        .iter()
        .position(used)
        .unwrap_or(0)
        .max(high.saturating_sub(80));
    // The first bar also holds everything slower.
    let mut counts = last.speeds[low..high].to_vec();
    counts[0] += last.speeds[..low].iter().sum::<u32>();
    charts::histogram(
        ui,
        &counts,
        [low, high].map(Statistics::bin_floor),
        "m/s",
        66.0,
        theme::GOOD,
    );
    type Figure = fn(&Statistics) -> f64;
    let charts: [(&str, &str, Figure, _); 2] = [
        (
            "Kinetic energy",
            "J",
            |sample| sample.kinetic_energy,
            theme::COMPUTE,
        ),
        (
            "Momentum",
            "kg·m/s",
            |sample| sample.momentum.length(),
            theme::GRAPHICS,
        ),
    ];
    for (name, unit, value, color) in charts {
        let points: Vec<_> = samples
            .iter()
            .map(|sample| [sample.time, value(sample)])
            .collect();
        charts::series(
            ui,
            format!("{name} {} {unit}", format_number(value(last))),
            &points,
            66.0,
            color,
        );
    }
}

fn memory(ui: &mut Ui, workspace: &Workspace) {
    let (machine, mebibytes) = (&workspace.machine, |bytes: u64| {
        bytes as f64 / f64::from(1 << 20)
    });
    let total: u64 = machine.memory.iter().map(|(_, bytes)| bytes).sum();
    let text = format!(
        "{:.0} MiB of a budget of {:.0} MiB",
        mebibytes(total),
        mebibytes(machine.memory_budget)
    );
    ui.add(
        egui::ProgressBar::new(total as f32 / machine.memory_budget.max(1) as f32)
            .text(text)
            .desired_height(20.0)
            .corner_radius(4),
    );
    Grid::new("memory").striped(true).show(ui, |ui| {
        for (name, bytes) in &machine.memory {
            ui.label(*name);
            ui.label(RichText::new(format!("{:10.1} MiB", mebibytes(*bytes))).monospace());
            ui.end_row();
        }
    });
}

//! The contents of the tables of passes and of systems.

use egui::Color32;

use super::analysis::Analysis;
use super::table::{Cell, Column, Contents, Row};
use crate::app::ui::status::RunningSystem;
use crate::app::ui::theme;
use crate::app::ui::widgets::format_number;
use crate::profile::Activity;
use crate::profile::costs::{Costs, PassCost, PassKey};
use crate::profile::statistics::Change;

const GROUPS: [(&str, Activity); 3] = [
    ("CPU", Activity::Host),
    ("compute", Activity::Stepping),
    ("graphics", Activity::Drawing),
];

fn column(title: &'static str, width: f32, help: impl Into<String>) -> Column {
    Column {
        title,
        help: help.into(),
        width,
    }
}

fn ms_cell(ms: f64, color: Color32) -> Cell {
    let decimals = if ms < 100.0 { 3 } else { 1 };
    Cell {
        text: format!("{ms:.decimals$}"),
        value: Some(ms),
        color,
    }
}

fn percent_cell(part: f64) -> Cell {
    let decimals = if part < 0.0995 { 1 } else { 0 };
    Cell {
        text: format!("{:.decimals$}%", 100.0 * part),
        value: Some(part),
        color: theme::DIM,
    }
}

fn change_cell(before: &[f64], after: &[f64]) -> Cell {
    let change = Change::between(before, after);
    let color = if !change.is_beyond_noise() {
        theme::DIM
    } else if change.relative() > 0.0 {
        theme::ERROR
    } else {
        theme::GOOD
    };
    Cell {
        text: change.to_string(),
        value: Some(change.relative()).filter(|change| change.is_finite()),
        color,
    }
}

/// The time of the dearest pass, which has the longest bar.
fn longest_ms<'a>(passes: impl IntoIterator<Item = &'a PassCost>) -> f64 {
    let times = passes.into_iter().map(|pass| pass.ms);
    times.fold(f64::MIN_POSITIVE, f64::max)
}

/// The time of some passes together, in each block of frames.
fn blocks_where(costs: &Costs, is_wanted: impl Fn(&PassKey) -> bool) -> Vec<f64> {
    let mut sums = vec![0.0; costs.frame_blocks.len()];
    for pass in costs.passes.iter().filter(|pass| is_wanted(&pass.key)) {
        for (sum, ms) in sums.iter_mut().zip(&pass.blocks) {
            *sum += ms;
        }
    }
    sums
}

fn pass_columns(has_baseline: bool, copy_rate: Option<f64>) -> Vec<Column> {
    let mut columns = vec![
        column(
            "pass",
            0.0,
            "Each is summed over the systems. Click a lane's row to fold it.",
        ),
        column("ms", 46.0, "The mean a frame, over the last second."),
    ];
    if has_baseline {
        let help = "The change from the baseline, with its 95% confidence interval. \
                    Grey is within the noise.";
        columns.push(column("against baseline", 116.0, help));
    } else {
        let rate = match copy_rate {
            Some(rate) => format!("{rate:.0} GB/s"),
            None => "not measured yet".into(),
        };
        let help = format!(
            "Bytes moved, against this device's copy rate, which is {rate}. \
             A cache can lift it past 100%."
        );
        columns.push(column(
            "of frame",
            60.0,
            "The lanes work at once, so they can add up to over 100%.",
        ));
        columns.push(column("of copy", 56.0, help));
    }
    columns
}

pub fn passes(analysis: &Analysis, copy_rate: Option<f64>) -> Contents {
    let costs = &analysis.costs;
    let baseline = analysis.baseline.as_ref();
    let frame_ms = costs.busy.frame_ms.max(f64::MIN_POSITIVE);
    let row = |name: &str, color, ms: f64, change: Option<Cell>| Row {
        name: name.into(),
        color,
        cells: vec![
            ms_cell(ms, theme::TEXT),
            change.unwrap_or_else(|| percent_cell(ms / frame_ms)),
        ],
        ..Row::default()
    };
    let change_of = |is_wanted: &dyn Fn(&PassKey) -> bool| {
        let before = blocks_where(baseline?, is_wanted);
        Some(change_cell(&before, &blocks_where(costs, is_wanted)))
    };

    let frame_change =
        baseline.map(|before| change_cell(&before.frame_blocks, &costs.frame_blocks));
    let mut groups = vec![row("frame", theme::TEXT, costs.busy.frame_ms, frame_change)];
    if let Some(overlap_ms) = costs
        .overlap_ms
        .filter(|_| costs.busy.compute_queue_ms > 0.0)
    {
        let no_change = baseline.map(|_| Cell::default());
        groups.push(row("both queues", theme::OVERLAP, overlap_ms, no_change));
    }
    let gpu_passes =
        [Activity::Stepping, Activity::Drawing].map(|activity| costs.passes_of(activity));
    let longest_gpu_ms = longest_ms(gpu_passes.iter().flatten());
    for (name, activity) in GROUPS {
        let color = theme::activity_color(activity);
        let passes = costs.passes_of(activity);
        if passes.is_empty() {
            continue;
        }
        let in_group = |key: &PassKey| key.activity == activity;
        let mut group = row(name, color, costs.ms_where(in_group), change_of(&in_group));
        group.starts_open = activity != Activity::Host;
        // The queues' bars share one scale.
        let longest_ms = match activity {
            Activity::Host => longest_ms(&passes),
            _ => longest_gpu_ms,
        };
        for pass in &passes {
            let change = change_of(&|key| in_group(key) && key.name == pass.key.name);
            let mut child = row(pass.key.name, color, pass.ms, change);
            child.bar = (pass.ms / longest_ms) as f32;
            if baseline.is_none()
                && let Some(rate) = pass.gigabytes_per_second()
                && let Some(copy_rate) = copy_rate
            {
                child.cells.push(percent_cell(rate / copy_rate));
            }
            group.children.push(child);
        }
        groups.push(group);
    }
    Contents {
        columns: pass_columns(baseline.is_some(), copy_rate),
        groups,
        sorts_groups: false,
        default_sort: 1,
    }
}

pub fn systems(costs: &Costs, systems: &[RunningSystem]) -> Contents {
    let mut groups = Vec::new();
    for (index, system) in systems.iter().enumerate() {
        let count = Cell {
            text: format_number(system.count.into()),
            value: Some(system.count.into()),
            color: theme::DIM,
        };
        let mut row = system_row(costs, Some(index as u8), count);
        row.name.clone_from(&system.name);
        row.starts_open = systems.len() == 1;
        groups.push(row);
    }
    groups.push(Row {
        name: "shared passes".into(),
        color: theme::DIM,
        ..system_row(costs, None, Cell::default())
    });
    let help = "Click one for its passes. Shared passes serve the whole picture, as bloom does.";
    let columns = vec![
        column("system", 0.0, help),
        column("count", 46.0, "The particles that run."),
        column("step", 44.0, "GPU milliseconds a frame for its steps."),
        column(
            "draw",
            44.0,
            "GPU milliseconds a frame for the passes that draw it alone.",
        ),
        column("total ms", 58.0, "Its steps and its drawing together."),
    ];
    Contents {
        default_sort: columns.len() - 1,
        columns,
        groups,
        sorts_groups: true,
    }
}

/// Without a name.
fn system_row(costs: &Costs, system: Option<u8>, count: Cell) -> Row {
    let is_gpu = |key: &PassKey| key.activity != Activity::Host;
    let is_own = |key: &PassKey| is_gpu(key) && key.system == system;
    let cells = |count, is_wanted: &dyn Fn(&PassKey) -> bool| {
        let mut cells = vec![count];
        for activity in [Activity::Stepping, Activity::Drawing] {
            let ms = costs.ms_where(|key| is_wanted(key) && key.activity == activity);
            let color = theme::activity_color(activity);
            cells.push(if ms > 0.0 {
                ms_cell(ms, color)
            } else {
                Cell::default()
            });
        }
        cells.push(ms_cell(costs.ms_where(is_wanted), theme::TEXT));
        cells
    };
    let longest_ms = longest_ms(costs.passes.iter().filter(|pass| is_gpu(&pass.key)));
    let pass_row = |pass: &PassCost| Row {
        name: pass.key.name.into(),
        color: theme::activity_color(pass.key.activity),
        cells: cells(Cell::default(), &|key| *key == pass.key),
        bar: (pass.ms / longest_ms) as f32,
        ..Row::default()
    };
    let passes = costs.passes.iter().filter(|pass| is_own(&pass.key));
    Row {
        color: Color32::WHITE,
        cells: cells(count, &is_own),
        children: passes.map(pass_row).collect(),
        ..Row::default()
    }
}

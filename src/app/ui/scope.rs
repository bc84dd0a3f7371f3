//! The rows of a block that say when it acts, and on which systems.

use egui::{ComboBox, PopupCloseBehavior, Ui};

use super::{theme, widgets};
use crate::scene::{Param, TimeSpan};

const FIELD_WIDTH: f32 = 52.0;
/// In seconds.
const NEW_DURATION: f64 = 5.0;
const MIN_DURATION: f64 = 0.01;

pub fn time_span_row(ui: &mut Ui, span: &mut TimeSpan, time: f64) {
    let seconds = Param {
        range: [0.0, 20.0],
        ..Param::plain("", 0.0.into())
    };
    let mut edited = *span;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let label = widgets::label(ui, "Start", "s", theme::TEXT)
            .on_hover_text("The simulated time from which it acts.");
        widgets::number_field(ui, &mut edited.start, &seconds, FIELD_WIDTH).labelled_by(label.id);
        ui.add_space(6.0);
        stop_fields(ui, &mut edited, &seconds, time);
    });
    if edited == *span {
        return;
    }
    // A start that passes the stop pushes it along.
    edited.start = edited.start.max(0.0);
    if let Some(stop) = &mut edited.stop
        && *stop <= edited.start
    {
        *stop = edited.start + MIN_DURATION;
    }
    let [_, latest] = seconds.limit;
    let is_stop_valid = |stop| edited.start < stop && stop <= latest;
    if edited.start <= latest && edited.stop.is_none_or(is_stop_valid) {
        *span = edited;
    }
}

fn stop_fields(ui: &mut Ui, span: &mut TimeSpan, seconds: &Param, time: f64) {
    let mut stops = span.stop.is_some();
    let checkbox = ui
        .checkbox(&mut stops, "Stop")
        .on_hover_text("The simulated time at which it ends.");
    if checkbox.changed() {
        // A new stop lies ahead, so that ticking the box does not end the block at once.
        span.stop = stops.then_some(span.start.max(time.ceil()) + NEW_DURATION);
    }
    if let Some(stop) = &mut span.stop {
        widgets::number_field(ui, stop, seconds, FIELD_WIDTH).labelled_by(checkbox.id);
    } else {
        ui.label(theme::small("never"));
    }
}

/// `filter` is `None` for all the systems, whose names are `systems`.
pub fn systems_row(ui: &mut Ui, filter: &mut Option<Vec<String>>, systems: &[String]) {
    let summary = match filter.as_deref() {
        None => "All systems".into(),
        Some([]) => "No system".into(),
        Some(names) => names.join(", "),
    };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let label = widgets::label(ui, "Acts on", "", theme::TEXT)
            .on_hover_text("The systems whose particles feel it.");
        let list = ComboBox::from_id_salt("systems")
            .width(ui.available_width() - widgets::ROW_BUTTONS_WIDTH)
            .truncate()
            .selected_text(summary)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .show_ui(ui, |ui| system_list(ui, filter, systems));
        list.response.labelled_by(label.id);
    });
}

fn system_list(ui: &mut Ui, filter: &mut Option<Vec<String>>, systems: &[String]) {
    if ui.radio(filter.is_none(), "All systems").clicked() {
        *filter = None;
    }
    for system in systems {
        let mut names = filter.clone().unwrap_or_default();
        let mut is_listed = names.contains(system);
        if !ui.checkbox(&mut is_listed, system).changed() {
            continue;
        }
        if is_listed {
            names.push(system.clone());
        } else {
            names.retain(|name| name != system);
        }
        *filter = (!names.is_empty()).then_some(names);
    }
}

//! The top of the profiler: the verdict with its advice, and the switches.

use egui::{Button, Color32, Label, ProgressBar, RichText, Ui, vec2};

use super::State;
use super::analysis::Analysis;
use crate::app::ui::action::Action;
use crate::app::ui::{theme, widgets};
use crate::engine::QueueMode;
use crate::gpu::PresentMode;

const GROUP_GAP: f32 = 10.0;
const SWITCH_NAME_WIDTH: f32 = 42.0;
const PRESENT_MODE_WIDTH: f32 = 96.0;
/// What a switch needs with its name, so that the two go to a new line together.
const SWITCH_WIDTH: f32 = 160.0;

pub fn verdict(ui: &mut Ui, analysis: &Analysis) {
    let headline = |text| RichText::new(text).size(15.0).color(Color32::WHITE);
    ui.horizontal_wrapped(|ui| {
        let Some(verdict) = analysis.verdict else {
            ui.label(headline("Waiting for frames…"));
            return;
        };
        ui.label(headline(verdict.headline()))
            .on_hover_text(verdict.sentence());
        ui.add_space(4.0);
        ui.label(RichText::new(&analysis.advice).color(theme::DIM));
    });
}

/// Returns whether the user asked for a trace.
pub fn toolbar(ui: &mut Ui, state: &mut State, analysis: &mut Analysis) -> bool {
    let row = ui.horizontal_wrapped(|ui| {
        let wants_trace = commands(ui, state, analysis);
        queue_switch(ui, state);
        present_switch(ui, state);
        ui.add_space(GROUP_GAP);
        let adapter = &state.device.adapter;
        let short_name = adapter.name.split(" (").next().unwrap_or_default();
        ui.add(Label::new(theme::small(short_name)).wrap())
            .on_hover_ui(|ui| {
                ui.label(format!(
                    "{}, with {}",
                    adapter.name,
                    adapter.queues.compute.describe()
                ));
            });
        wants_trace
    });
    if analysis.scene_title != state.measurements.scene_title {
        let text = format!(
            "These times are frozen, and belong to {}.",
            analysis.scene_title
        );
        ui.label(theme::small(text).color(theme::ACCENT));
    }
    if let Some(progress) = state.measurements.comparison_progress {
        ui.add(ProgressBar::new(progress).desired_height(6.0));
    } else if let Some(result) = &state.measurements.comparison_result {
        ui.label(theme::small(result).color(theme::ACCENT));
    }
    row.inner
}

fn commands(ui: &mut Ui, state: &mut State, analysis: &mut Analysis) -> bool {
    let history = &mut state.measurements.history;
    let freeze = ui.add(Button::new("Freeze").selected(history.is_frozen()));
    let help = "Holds the last ten seconds, while the scene runs on";
    if freeze.on_hover_text(help).clicked() {
        if history.is_frozen() {
            history.resume();
        } else {
            history.freeze();
        }
    }

    let pin = ui.add(Button::new("Pin baseline").selected(analysis.baseline.is_some()));
    let help = "Keeps the last second's times, to compare later ones with";
    if pin.on_hover_text(help).clicked() {
        analysis.toggle_baseline();
    }

    let is_comparing = state.measurements.comparison_progress.is_some();
    let can_compare = state.device.has_second_queue() && !is_comparing;
    let compare = ui
        .add_enabled(can_compare, Button::new("Async or single?"))
        .on_hover_text("Runs this scene in both queue modes in turn, without vsync")
        .on_disabled_hover_text("This needs a second queue.");
    if compare.clicked() {
        state.actions.push(Action::CompareQueues);
    }

    let help = "The last ten seconds, for Perfetto and for CapFrameX (F10)";
    ui.button("Save trace").on_hover_text(help).clicked()
}

fn switch_name(ui: &mut Ui, name: &str) {
    if ui.available_size_before_wrap().x < GROUP_GAP + SWITCH_WIDTH {
        ui.end_row();
    } else {
        ui.add_space(GROUP_GAP);
    }
    let size = vec2(SWITCH_NAME_WIDTH, ui.spacing().interact_size.y);
    ui.add_sized(size, Label::new(theme::small(name)).extend());
}

fn queue_switch(ui: &mut Ui, state: &mut State) {
    switch_name(ui, "Queues");
    let queues = &mut state.controls.queues;
    let button = Button::selectable(*queues == QueueMode::Async, "async");
    let response = ui
        .add_enabled(state.device.has_second_queue(), button)
        .on_hover_text("Step on a second queue while the first draws")
        .on_disabled_hover_text("This device has one queue only.");
    if response.clicked() {
        *queues = QueueMode::Async;
    }
    ui.selectable_value(queues, QueueMode::Single, "single")
        .on_hover_text("Step and draw on one queue");
}

fn present_switch(ui: &mut Ui, state: &mut State) {
    switch_name(ui, "Present");
    let mode = &mut state.controls.present_mode;
    let name = |mode: PresentMode| mode.name().into();
    widgets::choice(
        ui,
        PRESENT_MODE_WIDTH,
        mode,
        &state.display.present_modes,
        name,
    )
    .on_hover_text("fifo waits for the display; mailbox and immediate run freely");
}

//! The Live tab's parts on the output window, MIDI and OSC.

use egui::{ComboBox, Ui};

use super::{LiveStatus, Output, problem};
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{theme, widgets};
use crate::inputs::osc;

const USUAL_OSC_PORT: &str = "9000";

fn output_name(output: &Option<Output>, monitors: &[String]) -> String {
    match output {
        None => "Off".into(),
        Some(Output::Window) => "In a second window".into(),
        Some(Output::Monitor(name)) if monitors.contains(name) => format!("On {name}"),
        Some(Output::Monitor(name)) => format!("Waiting for {name}"),
    }
}

pub fn output(ui: &mut Ui, workspace: &mut Workspace) {
    theme::heading(ui, "Output");
    let monitors = &workspace.display.monitors;
    let output = &mut workspace.live.output;
    let help =
        "A second window with nothing but the picture, for a projector. F2 opens and closes it.";
    widgets::labelled_row(ui, "Clean picture", help, |ui, width| {
        let list = ComboBox::from_id_salt("output").width(width).truncate();
        let list = list.selected_text(output_name(output, monitors));
        let on_monitors = monitors.iter().cloned().map(Output::Monitor).map(Some);
        let options = [None, Some(Output::Window)].into_iter().chain(on_monitors);
        let shown = list.show_ui(ui, |ui| {
            for option in options {
                let name = output_name(&option, monitors);
                ui.selectable_value(output, option, name);
            }
        });
        shown.response
    });
}

pub fn midi(ui: &mut Ui, status: &LiveStatus) {
    theme::heading(ui, "MIDI");
    for port in &status.midi.ports {
        ui.add(egui::Label::new(port).truncate());
    }
    if let Some(text) = &status.midi.problem {
        ui.label(theme::small(super::sentence(text)));
    }
    ui.label(theme::small(match status.last_midi {
        Some(message) => format!("Last heard: {} at {:.2}", message.control, message.value),
        None => "To bind a knob, pick “Learn a MIDI control” in a row's … menu.".into(),
    }));
}

pub fn osc(ui: &mut Ui, workspace: &mut Workspace) {
    theme::heading(ui, "OSC");
    let live = &mut workspace.live;
    let present = live.osc_address.map(|address| address.to_string());
    let shown = live.typed_osc_address.clone().or(present);
    let shown = shown.unwrap_or(USUAL_OSC_PORT.into());
    let mut typed = shown.clone();
    let mut is_on = live.osc_address.is_some();
    ui.horizontal(|ui| {
        ui.checkbox(&mut is_on, "Listen on");
        let field = widgets::text_field(ui, &mut typed, ui.available_width() - widgets::ROW_BUTTONS_WIDTH);
        let help = "A port, which only this computer can reach, or an address and a port such as 0.0.0.0:9000.";
        widgets::set_name(&field.on_hover_text(help), "OSC port");
    });
    if typed != shown || is_on != live.osc_address.is_some() {
        match osc::parse_address(typed.trim()) {
            Ok(address) => {
                live.shows_addresses |= is_on && live.osc_address.is_none();
                live.osc_address = is_on.then_some(address);
                live.typed_osc_address = Some(typed);
            }
            Err(advice) => workspace.notices.info(&super::sentence(&advice)),
        }
    }
    ui.checkbox(&mut live.shows_addresses, "Show each row's address");
    if let Some(text) = &live.status.osc_problem {
        problem(ui, text);
    }
    if let Some((address, counts)) = &live.status.osc {
        ui.label(theme::small(format!("{address}: {counts}")));
        if let Some(refusal) = &counts.last_refusal {
            problem(ui, refusal);
        }
    }
}

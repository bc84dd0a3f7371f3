//! The tool bar: the pointer's tools, and while editing the gizmo's modes.

use std::ops::RangeInclusive;

use egui::{Align2, Button, Context, Rect, Slider, Ui};

use super::float;
use crate::app::ui::commands::{self, Command};
use crate::app::ui::handles::Mode;
use crate::app::ui::viewport::{TOOL_RADII, TOOL_STRENGTHS, Tool, Viewport};
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{theme, widgets};

/// In a narrower picture the tool bar would cover the panel. The keys still work.
const ROOM_FOR_TOOLS: f32 = 330.0;
const ROOM_FOR_SLIDERS: f32 = 520.0;
const ROOM_FOR_ONE_ROW: f32 = 840.0;
const ROW_HEIGHT: f32 = 38.0;

pub fn toolbar(context: &Context, area: Rect, workspace: &mut Workspace) {
    if area.width() <= ROOM_FOR_TOOLS {
        return;
    }
    let with_sliders = area.width() > ROOM_FOR_SLIDERS;
    let has_gizmo = workspace.dots.is_some();
    let shares_row = has_gizmo && area.width() > ROOM_FOR_ONE_ROW;
    row(context, "tools", area, |ui| {
        if shares_row {
            gizmo_switches(ui, workspace);
            ui.separator();
        }
        tools(ui, &mut workspace.viewport, with_sliders);
    });
    if has_gizmo && !shares_row {
        let below = area.with_min_y(area.top() + ROW_HEIGHT);
        row(context, "gizmo", below, |ui| gizmo_switches(ui, workspace));
    }
}

fn row(context: &Context, name: &str, area: Rect, add: impl FnOnce(&mut Ui)) {
    float(context, name, area, Align2::CENTER_TOP, |ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().slider_width = 56.0;
        theme::pill().show(ui, |ui| ui.horizontal(add));
    });
}

fn gizmo_switches(ui: &mut Ui, workspace: &mut Workspace) {
    let gizmo = &workspace.viewport.gizmo;
    let switches: [(&Command, &str, bool); 5] = [
        (&commands::MOVE, "Move", gizmo.mode == Mode::Move),
        (&commands::ROTATE, "Rotate", gizmo.mode == Mode::Rotate),
        (&commands::SCALE, "Scale", gizmo.mode == Mode::Scale),
        (&commands::SNAP, "Snap", gizmo.snaps),
        (&commands::OWN_AXES, "Local", gizmo.uses_own_axes),
    ];
    for (command, face, is_on) in switches {
        if command.label == commands::SNAP.label {
            ui.separator();
        }
        command.button(ui, Button::selectable(is_on, face), workspace);
    }
}

fn tools(ui: &mut Ui, viewport: &mut Viewport, with_sliders: bool) {
    for tool in Tool::ALL {
        let help = if tool == Tool::Orbit {
            "Drag to turn the camera. The right button always does."
        } else {
            "Hold the left button in the picture."
        };
        ui.selectable_value(&mut viewport.tool, tool, format!("{tool:?}"))
            .on_hover_text(format!("{help} ({})", tool.key().name()));
    }
    if with_sliders {
        ui.separator();
        let help = "The tool's radius ([ and ])";
        tool_slider(ui, "Size", &mut viewport.radius, TOOL_RADII, help);
        let help = "The tool's strength";
        tool_slider(ui, "Force", &mut viewport.strength, TOOL_STRENGTHS, help);
    }
}

fn tool_slider(ui: &mut Ui, name: &str, value: &mut f64, range: RangeInclusive<f64>, help: &str) {
    let name = ui.label(theme::small(name));
    let slider = Slider::new(value, range).logarithmic(true);
    let response = widgets::slider(ui, slider);
    response.labelled_by(name.id).on_hover_text(help);
}

//! The list of keys.

use egui::{Context, Grid, Modal, RichText, ScrollArea, Ui, vec2};

use super::commands::{Command, FILE, SCENE, VIEW};
use super::status::DisplayInfo;
use super::viewport::Tool;
use super::{theme, timeline};

/// The input, and what it does.
const POINTER_HELP: [(&str, &str); 11] = [
    ("Left drag", "Use the tool"),
    ("Shift + left", "Reverse the tool"),
    ("Right drag", "Orbit"),
    ("Middle drag", "Pan (or Shift + right)"),
    ("Wheel, pinch", "Zoom"),
    ("Drag a body", "Carry it, or throw it"),
    ("Drag a dot", "Move an item"),
    ("[ and ]", "Tool size"),
    ("1 to 0", "The first ten presets"),
    ("Ctrl + and −", "UI scale"),
    ("Ctrl+V", "Paste a scene"),
];

/// Returns whether it stays open.
pub fn show(context: &Context, display: &DisplayInfo) -> bool {
    let modal = Modal::new("help".into()).frame(theme::dialog());
    !modal
        .show(context, |ui| contents(ui, display))
        .should_close()
}

fn contents(ui: &mut Ui, display: &DisplayInfo) {
    ui.heading("Keys");
    let room = ui.ctx().content_rect().size() - vec2(80.0, 120.0);
    let scroll_area = ScrollArea::both()
        .max_width(room.x)
        .max_height(room.y)
        .min_scrolled_height(room.y)
        .min_scrolled_width(room.x);
    scroll_area.show(ui, |ui| ui.horizontal_top(|ui| columns(ui, display)));
}

fn columns(ui: &mut Ui, display: &DisplayInfo) {
    column(ui, "Pointer and tools", |ui| {
        for (input, effect) in POINTER_HELP {
            row(ui, input, effect);
        }
        if display.takes_dropped_files {
            row(ui, "Drop a file", "Open it, or add a mesh to the scene");
        }
        for tool in Tool::ALL {
            row(ui, tool.key().name(), &format!("{tool:?} tool"));
        }
    });
    column(ui, "Scene and view", |ui| {
        command_rows(ui, SCENE);
        command_rows(ui, VIEW);
    });
    column(ui, "Files and time", |ui| {
        command_rows(ui, FILE);
        command_rows(ui, timeline::COMMANDS);
    });
}

fn column(ui: &mut Ui, heading: &str, rows: impl FnOnce(&mut Ui)) {
    ui.vertical(|ui| {
        theme::heading(ui, heading);
        Grid::new(heading).spacing([14.0, 2.0]).show(ui, rows);
    });
    ui.add_space(18.0);
}

fn command_rows(ui: &mut Ui, commands: &[Command]) {
    for command in commands {
        row(ui, &command.shortcut_text(ui.ctx()), command.label);
    }
}

fn row(ui: &mut Ui, input: &str, effect: &str) {
    ui.label(RichText::new(input).color(theme::ACCENT));
    ui.label(effect);
    ui.end_row();
}

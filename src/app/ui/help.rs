//! The list of keys.

use egui::{Context, Grid, Modal, RichText, ScrollArea, Ui, vec2};

use super::commands::{Command, FILE, HANDLES, LIVE, SCENE, VIEW};
use super::status::DisplayInfo;
use super::viewport::Tool;
use super::{theme, timeline};

const KEY_COLUMN_WIDTH: f32 = 90.0;
const ROW_HEIGHT: f32 = 18.0;

/// The input, and what it does.
const POINTER_HELP: [(&str, &str); 10] = [
    ("Left drag", "Use the tool"),
    ("Shift + left", "Reverse the tool"),
    ("Right drag", "Orbit"),
    ("Middle drag", "Pan (or Shift + right)"),
    ("Wheel, pinch", "Zoom"),
    ("Drag a body", "Carry it, or throw it"),
    ("[ and ]", "Tool size"),
    ("1 to 0", "The first ten presets"),
    ("Ctrl + and −", "UI scale"),
    ("Ctrl+V", "Paste a scene"),
];

const DRAG_HELP: [(&str, &str); 4] = [
    ("X, Y, Z", "Lock a drag to an axis"),
    ("Shift + X, Y, Z", "Keep a move off that axis"),
    ("Hold Ctrl", "Snap, or do not"),
    ("Esc", "Cancel the drag"),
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
    column(ui, |ui| {
        group(ui, "Pointer and tools", |ui| pointer_rows(ui, display));
        group(ui, "Handles, on the Edit tab", |ui| {
            command_rows(ui, HANDLES);
            for (input, effect) in DRAG_HELP {
                row(ui, input, effect);
            }
        });
    });
    column(ui, |ui| {
        group(ui, "Scene", |ui| command_rows(ui, SCENE));
        group(ui, "View", |ui| command_rows(ui, VIEW));
        group(ui, "Live", |ui| command_rows(ui, LIVE));
    });
    column(ui, |ui| {
        group(ui, "Files", |ui| command_rows(ui, FILE));
        group(ui, "Time", |ui| command_rows(ui, timeline::COMMANDS));
    });
}

fn pointer_rows(ui: &mut Ui, display: &DisplayInfo) {
    for (input, effect) in POINTER_HELP {
        row(ui, input, effect);
    }
    if display.takes_dropped_files {
        row(ui, "Drop a file", "Open it, or add a mesh or a song");
    }
    for tool in Tool::ALL {
        row(ui, tool.key().name(), &format!("{tool:?} tool"));
    }
}

fn column(ui: &mut Ui, groups: impl FnOnce(&mut Ui)) {
    ui.vertical(groups);
    ui.add_space(18.0);
}

fn group(ui: &mut Ui, heading: &str, rows: impl FnOnce(&mut Ui)) {
    theme::heading(ui, heading);
    Grid::new(heading)
        .spacing([14.0, 2.0])
        .min_col_width(KEY_COLUMN_WIDTH)
        .min_row_height(ROW_HEIGHT)
        .show(ui, rows);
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

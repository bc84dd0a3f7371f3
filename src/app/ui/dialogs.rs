//! The dialog that asks for a file, and the help.

use std::path::{Path, PathBuf};

use egui::{Context, Key, Modal, RichText, Ui};
use glam::UVec2;

use super::commands::{FILE, SCENE, VIEW};
use super::viewport::Tool;
use super::{Action, Purpose, Workspace, theme, widgets};
use crate::app::document::Document;
use crate::files;

/// A desktop without a file portal has no system dialog, so the path can always be typed.
pub struct PathDialog {
    purpose: Purpose,
    path: String,
    is_new: bool,
    picked_nothing: bool,
}

/// The title, the default extension, and a hint.
fn describe(purpose: Purpose) -> (&'static str, &'static str, &'static str) {
    match purpose {
        Purpose::Open => (
            "Open",
            "",
            "A scene, a snapshot, a screenshot of ours, or points: CSV, PLY, VTK, OBJ or a picture.",
        ),
        Purpose::Save => (
            "Save",
            "toml",
            "A .toml is the scene as a small text file. A .mote also holds the particles.",
        ),
        Purpose::Export => (
            "Export",
            "ply",
            "Particles as .csv, .ply or .vtk, or the whole state as a .mote snapshot.",
        ),
        Purpose::Screenshot { .. } => (
            "Screenshot",
            "png",
            "The PNG carries its scene: drop it on the window to get the scene back.",
        ),
        Purpose::Record => (
            "Record",
            "mp4",
            "A .mp4, .webm or .gif, or pictures such as frames/%05d.png, at 60 frames a second.",
        ),
        Purpose::Trace => ("Trace", "json", ""),
    }
}

/// Beside the scene's file, or else in the current folder.
pub fn suggested_path(purpose: Purpose, document: &Document) -> PathBuf {
    let folder = document
        .path()
        .and_then(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned()))
        .or(std::env::current_dir().ok())
        .unwrap_or_default();
    let (name, extension) = (document.name(), describe(purpose).1);
    folder.join(match purpose {
        Purpose::Open => String::new(),
        Purpose::Save if let Some(own) = document.path().and_then(Path::file_name) => {
            own.to_string_lossy().into()
        }
        Purpose::Save if document.has_loaded_particles() => format!("{name}.mote"),
        Purpose::Save => format!("{name}.toml"),
        _ => format!("{name}-{}.{extension}", files::timestamp()),
    })
}

impl PathDialog {
    pub fn new(purpose: Purpose, document: &Document) -> Self {
        Self {
            purpose,
            path: suggested_path(purpose, document).display().to_string(),
            is_new: true,
            picked_nothing: false,
        }
    }

    pub fn picked(&mut self, path: Option<&Path>) {
        self.picked_nothing = path.is_none();
        path.into_iter()
            .for_each(|path| self.path = path.display().to_string());
    }

    fn chosen_path(&self) -> PathBuf {
        let typed = self.path.trim().trim_matches('"');
        let mut path = typed
            .strip_prefix("~/")
            .zip(std::env::home_dir())
            .map_or(typed.into(), |(rest, home)| home.join(rest));
        if path.extension().is_none() {
            path.set_extension(describe(self.purpose).1);
        }
        path
    }

    /// Returns whether the dialog is finished with.
    fn show(&mut self, ui: &mut Ui, own_file: Option<&Path>, actions: &mut Vec<Action>) -> bool {
        let (title, _, hint) = describe(self.purpose);
        ui.set_width(560.0_f32.min(ui.ctx().content_rect().width() - 60.0));
        ui.heading(title);
        let label = ui.label(theme::small(hint));
        let mut entered = false;
        ui.horizontal(|ui| {
            let mut field = egui::TextEdit::singleline(&mut self.path)
                .desired_width(ui.available_width() - 90.0)
                .show(ui);
            entered =
                field.response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if std::mem::take(&mut self.is_new) {
                field.response.request_focus();
                field
                    .state
                    .cursor
                    .set_char_range(Some(egui::text::CCursorRange::one(field.galley.end())));
                field.state.store(ui.ctx(), field.response.id);
            }
            field.response.response.labelled_by(label.id);
            actions.extend(
                ui.button("Browse…")
                    .clicked()
                    .then_some(Action::Browse(self.purpose)),
            );
        });
        // A missing dialog answers just as a cancelled one does.
        if self.picked_nothing && cfg!(target_os = "linux") {
            ui.label(theme::small(
                "If no dialog opened, type the path: Browse needs xdg-desktop-portal or zenity.",
            ));
        }
        if let Purpose::Screenshot { size, with_panel } = &mut self.purpose {
            ui.horizontal(|ui| screenshot_options(ui, size, with_panel));
        }
        let path = self.chosen_path();
        let replaces =
            self.purpose != Purpose::Open && path.is_file() && Some(path.as_path()) != own_file;
        if replaces {
            ui.label(RichText::new("That file exists, and will be replaced.").color(theme::ACCENT));
        }
        let buttons = ui.horizontal(|ui| {
            (
                ui.button(if replaces { "Replace" } else { title })
                    .clicked(),
                ui.button("Cancel").clicked(),
            )
        });
        let (accepted, cancelled) = buttons.inner;
        actions.extend((accepted || entered).then_some(Action::File(self.purpose, path)));
        accepted || entered || cancelled
    }
}

fn screenshot_options(ui: &mut Ui, size: &mut Option<UVec2>, with_panel: &mut bool) {
    ui.checkbox(with_panel, "With the panel");
    let sizes = [
        None,
        Some(UVec2::new(1920, 1080)),
        Some(UVec2::new(3840, 2160)),
        Some(UVec2::new(7680, 4320)),
    ];
    widgets::choice(ui, 130.0, size, &sizes, |size| {
        size.map_or("Window's size".into(), |size| {
            format!("{} × {}", size.x, size.y)
        })
    });
    size.iter_mut()
        .flat_map(|size| size.as_mut())
        .for_each(|side| drop(ui.add(egui::DragValue::new(side).range(1..=8192).suffix(" px"))));
}

pub fn show(context: &Context, workspace: &mut Workspace) {
    let frame = theme::dialog();
    if let Some(dialog) = &mut workspace.dialog {
        let modal = Modal::new("path".into()).frame(frame).show(context, |ui| {
            dialog.show(
                ui,
                workspace.document.path_to_overwrite(),
                &mut workspace.actions,
            )
        });
        if modal.inner || modal.should_close() {
            workspace.dialog = None;
        }
    }
    if workspace.shows_help {
        workspace.shows_help = !Modal::new("help".into())
            .frame(frame)
            .show(context, help)
            .should_close();
    }
}

fn help(ui: &mut Ui) {
    let pointer = [
        ("Left drag", "Use the tool"),
        ("Shift + left", "Reverse the tool"),
        ("Right drag", "Orbit"),
        ("Middle drag", "Pan (or Shift + right)"),
        ("Wheel, pinch", "Zoom"),
        ("Drag a dot", "Move an item"),
        ("[ and ]", "Tool size"),
        ("1 to 0", "The first ten presets"),
        ("Ctrl + and −", "UI scale"),
        ("Ctrl+V", "Paste a scene"),
        ("Drop a file", "Open it"),
    ];
    let mut pointer: Vec<(String, String)> = pointer
        .map(|(keys, what)| (keys.into(), what.into()))
        .into();
    pointer.extend(Tool::ALL.map(|tool| (tool.key().name().into(), format!("{tool:?} tool"))));
    let listed = |groups: &[&[super::commands::Command]]| {
        groups
            .iter()
            .copied()
            .flatten()
            .map(|command| (command.keys(ui.ctx()), command.label.into()))
            .collect()
    };
    let columns: [(&str, Vec<(String, String)>); 3] = [
        ("Pointer and tools", pointer),
        ("Scene and view", listed(&[SCENE, VIEW])),
        ("Files", listed(&[FILE])),
    ];
    ui.heading("Keys");
    let room = ui.ctx().content_rect().size() - egui::vec2(80.0, 120.0);
    egui::ScrollArea::both()
        .max_width(room.x)
        .max_height(room.y)
        .min_scrolled_height(room.y)
        .min_scrolled_width(room.x)
        .show(ui, |ui| {
            ui.horizontal_top(|ui| {
                for (heading, rows) in columns {
                    ui.vertical(|ui| {
                        theme::heading(ui, heading);
                        egui::Grid::new(heading)
                            .spacing([14.0, 2.0])
                            .show(ui, |ui| {
                                for (keys, what) in rows {
                                    ui.label(RichText::new(keys).color(theme::ACCENT));
                                    ui.label(what);
                                    ui.end_row();
                                }
                            });
                    });
                    ui.add_space(18.0);
                }
            });
        });
}

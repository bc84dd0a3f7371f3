//! The dialog that asks for a file. A desktop without a file portal has no system dialog, so the path can
//! always be typed.

use std::path::{Path, PathBuf};

use egui::text::CCursorRange;
use egui::{Context, DragValue, Id, Key, Modal, RichText, TextEdit, Ui};
use glam::UVec2;

use super::action::{Action, FileOperation, ScreenshotOptions};
use super::{theme, widgets};
use crate::app::document::Document;
use crate::files;

const MAX_WIDTH: f32 = 560.0;
const MAX_SCREENSHOT_SIDE: u32 = 8192;
const SCREENSHOT_SIZES: [Option<UVec2>; 4] = [
    None,
    Some(UVec2::new(1920, 1080)),
    Some(UVec2::new(3840, 2160)),
    Some(UVec2::new(7680, 4320)),
];

struct Description {
    title: &'static str,
    default_extension: &'static str,
    hint: &'static str,
}

fn describe(operation: FileOperation) -> Description {
    match operation {
        FileOperation::Open => Description {
            title: "Open",
            default_extension: "",
            hint: "A scene, a snapshot, a take, a screenshot of ours, points (CSV, XYZ, PTS, PLY, VTK, LAS, LAZ), a mesh (OBJ, STL, glTF, GLB), a picture (PNG, JPEG, SVG) or a song (WAV, FLAC, Ogg, MP3).",
        },
        FileOperation::ChooseMesh { .. } => Description {
            title: "Use mesh",
            default_extension: "",
            hint: "An OBJ, STL, PLY, glTF or GLB file with faces. It need not be closed.",
        },
        FileOperation::ChooseEnvironment => Description {
            title: "Use sky",
            default_extension: "",
            hint: "An .hdr or .exr panorama, twice as wide as it is high, of up to 8192 by 4096 pixels.",
        },
        FileOperation::ChooseTrack => Description {
            title: "Use track",
            default_extension: "",
            hint: "A WAV, FLAC, Ogg Vorbis or MP3 file. The scene starts again with it.",
        },
        FileOperation::Save => Description {
            title: "Save",
            default_extension: "toml",
            hint: "A .toml is the scene as a small text file. A .mote also holds the particles.",
        },
        FileOperation::SaveWithAssets => Description {
            title: "Save with assets",
            default_extension: "toml",
            hint: "Copies the scene's files into its folder, which then opens anywhere. Loaded particles go into a .mote beside it.",
        },
        FileOperation::Export => Description {
            title: "Export",
            default_extension: "ply",
            hint: "Particles as .csv, .ply or .vtk, or the whole state as a .mote snapshot.",
        },
        FileOperation::Screenshot(_) => Description {
            title: "Screenshot",
            default_extension: "png",
            hint: "The PNG carries its scene: open it to get the scene back.",
        },
        FileOperation::Record => Description {
            title: "Record",
            default_extension: "mp4",
            hint: "A .mp4, .webm or .gif, or pictures such as frames/%05d.png, at 60 frames a second (a GIF at 50).",
        },
        FileOperation::ChooseFile { .. } => Description {
            title: "Use file",
            default_extension: "",
            hint: "A picture, a mesh or points.",
        },
        FileOperation::SaveTake => Description {
            title: "Save take",
            default_extension: "take",
            hint: "The run so far, with every move of the pointer, the sliders and the camera. Open it to see it again, or render it from the command line.",
        },
        FileOperation::ChooseVideo => Description {
            title: "Choose",
            default_extension: "mp4",
            hint: "Where the export goes.",
        },
        FileOperation::Trace => Description {
            title: "Trace",
            default_extension: "json",
            hint: "",
        },
    }
}

/// Beside the scene's file, or else in the current folder.
pub fn suggested_path(operation: FileOperation, document: &Document) -> PathBuf {
    let name = document.name();
    let extension = describe(operation).default_extension;
    let file_name = match operation {
        _ if !operation.writes() => String::new(),
        FileOperation::Save => match document.path().and_then(Path::file_name) {
            Some(own) => own.to_string_lossy().into(),
            None if document.has_loaded_particles() => format!("{name}.mote"),
            None => format!("{name}.toml"),
        },
        FileOperation::SaveWithAssets => format!("{name}.toml"),
        _ => format!("{name}-{}.{extension}", files::timestamp()),
    };
    let folder = document.path().map(files::paths::folder_of);
    let folder = folder.or(std::env::current_dir().ok());
    folder.unwrap_or_default().join(file_name)
}

pub struct FileDialog {
    operation: FileOperation,
    /// What accepting does besides writing the file, or why it did nothing.
    pub warning: Option<&'static str>,
    path: String,
    wants_focus: bool,
    /// Whether the system's dialog has come back with no file.
    picked_nothing: bool,
}

impl FileDialog {
    pub fn new(operation: FileOperation, document: &Document) -> Self {
        Self {
            operation,
            warning: None,
            path: suggested_path(operation, document).display().to_string(),
            wants_focus: true,
            picked_nothing: false,
        }
    }

    pub fn set_picked(&mut self, path: Option<&Path>) {
        self.picked_nothing = path.is_none();
        if let Some(path) = path {
            self.path = path.display().to_string();
        }
    }

    fn chosen_path(&self) -> PathBuf {
        let mut path = files::paths::typed(&self.path);
        if path.extension().is_none() {
            path.set_extension(describe(self.operation).default_extension);
        }
        path
    }

    /// Returns whether it stays open. Replacing `own_file` needs no warning.
    pub fn show(
        &mut self,
        context: &Context,
        own_file: Option<&Path>,
        actions: &mut Vec<Action>,
    ) -> bool {
        let modal = Modal::new("path".into()).frame(theme::dialog());
        let response = modal.show(context, |ui| self.contents(ui, own_file, actions));
        let is_finished = response.inner;
        !is_finished && !response.should_close()
    }

    /// Returns whether the dialog was accepted or cancelled.
    fn contents(
        &mut self,
        ui: &mut Ui,
        own_file: Option<&Path>,
        actions: &mut Vec<Action>,
    ) -> bool {
        let Description { title, hint, .. } = describe(self.operation);
        ui.set_width(MAX_WIDTH.min(ui.ctx().content_rect().width() - 60.0));
        ui.heading(title);
        let label = ui.label(theme::small(hint));
        let mut accepted = false;
        ui.horizontal(|ui| {
            accepted = self.path_field(ui, label.id);
            if ui.button("Browse…").clicked() {
                actions.push(Action::Browse(self.operation));
            }
        });
        // A missing dialog answers just as a cancelled one does.
        if self.picked_nothing && cfg!(target_os = "linux") {
            ui.label(theme::small(
                "If no dialog opened, type the path: Browse needs xdg-desktop-portal or zenity.",
            ));
        }
        if let FileOperation::Screenshot(options) = &mut self.operation {
            ui.horizontal(|ui| screenshot_options(ui, options));
        }

        if let Some(warning) = self.warning {
            ui.label(RichText::new(warning).color(theme::ACCENT));
        }
        let path = self.chosen_path();
        let replaces =
            self.operation.writes() && path.is_file() && Some(path.as_path()) != own_file;
        if replaces {
            ui.label(RichText::new("That file exists, and will be replaced.").color(theme::ACCENT));
        }
        let accept_label = if replaces { "Replace" } else { title };
        let mut cancelled = false;
        ui.horizontal(|ui| {
            accepted |= ui.button(accept_label).clicked();
            cancelled = ui.button("Cancel").clicked();
        });
        if accepted && !self.operation.writes() && !path.exists() {
            self.warning = Some("There is no such file.");
            self.wants_focus = true;
            return false;
        }
        if accepted {
            actions.push(Action::File(self.operation, path));
        }
        accepted || cancelled
    }

    /// Returns whether Enter was pressed in it.
    fn path_field(&mut self, ui: &mut Ui, label: Id) -> bool {
        let width = ui.available_width() - 90.0;
        let mut field = TextEdit::singleline(&mut self.path)
            .desired_width(width)
            .show(ui);
        let entered =
            field.response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if self.wants_focus {
            self.wants_focus = false;
            field.response.request_focus();
            let end = CCursorRange::one(field.galley.end());
            field.state.cursor.set_char_range(Some(end));
            field.state.store(ui.ctx(), field.response.id);
        }
        field.response.response.labelled_by(label);
        entered
    }
}

fn screenshot_options(ui: &mut Ui, options: &mut ScreenshotOptions) {
    ui.checkbox(&mut options.with_panel, "With the panel");
    let name = |size: Option<UVec2>| match size {
        Some(size) => format!("{} × {}", size.x, size.y),
        None => "Window's size".into(),
    };
    widgets::choice(ui, 130.0, &mut options.size, &SCREENSHOT_SIZES, name);
    if let Some(size) = &mut options.size {
        for side in size.as_mut() {
            let field = DragValue::new(side).range(1..=MAX_SCREENSHOT_SIDE);
            ui.add(field.suffix(" px"));
        }
    }
}

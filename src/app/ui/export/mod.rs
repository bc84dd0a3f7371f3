//! The export dialog. It takes the side panel's place, so that the picture and its frame guide stay in view.

mod guide;
mod request;

use std::ops::Range;
use std::path::{Path, PathBuf};

use egui::{Button, DragValue, Panel, ProgressBar, RichText, ScrollArea, TextEdit, Ui};
use glam::UVec2;
pub use guide::paint as paint_guide;
use request::Format;
pub use request::Request;

use super::action::{Action, FileOperation};
use super::timeline::{self, TimeAction};
use super::workspace::Workspace;
use super::{file_dialog, panel, theme, widgets};
use crate::scene::params::Time;

const FIELD_SIZE: [f32; 2] = [70.0, 21.0];
const MAX_SIDE: u32 = 8192;
const SIZES: [(UVec2, &str); 6] = [
    (UVec2::new(1280, 720), "720p"),
    (UVec2::new(1920, 1080), "1080p"),
    (UVec2::new(3840, 2160), "4K"),
    (UVec2::new(1080, 1080), "Square"),
    (UVec2::new(1080, 1920), "Upright"),
    (UVec2::new(640, 360), "Draft"),
];
const FRAME_RATES: [f64; 5] = [24.0, 25.0, 30.0, 50.0, 60.0];
/// In seconds of the film.
const USUAL_LENGTH: f64 = 10.0;
/// In simulated seconds.
const MIN_LENGTH: f64 = 0.1;
const MAX_LENGTH: f64 = 3600.0;

/// Between two updates of the progress bar.
const MIN_PROGRESS_SECONDS: f64 = 0.25;

/// How far an export has come.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The part of the way to the range's start, while it is on it.
    pub lead_in: Option<f32>,
    pub made: u64,
    pub total: u64,
    pub seconds_left: Option<f64>,
}

pub struct ExportDialog {
    is_open: bool,
    /// The document's, when the path and the range were suggested.
    generation: Option<u64>,
    path: String,
    format: Format,
    size: UVec2,
    fps: f64,
    times: Range<f64>,
    is_of_take: bool,
    /// The window writes these two.
    pub progress: Option<Progress>,
    pub outcome: Option<Result<String, String>>,
}

impl Default for ExportDialog {
    fn default() -> Self {
        Self {
            is_open: false,
            generation: None,
            path: String::new(),
            format: Format::Mp4,
            size: UVec2::new(1920, 1080),
            fps: 60.0,
            times: 0.0..USUAL_LENGTH,
            is_of_take: false,
            progress: None,
            outcome: None,
        }
    }
}

impl ExportDialog {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Esc does this. An export that is under way keeps it open.
    pub(super) fn close(&mut self) {
        self.is_open = self.progress.is_some();
    }

    /// The frame's width over its height, while it is open.
    pub(super) fn frame_aspect(&self) -> Option<f64> {
        self.is_open
            .then(|| f64::from(self.size.x) / f64::from(self.size.y))
    }

    /// The simulated times to export, while they can be changed.
    pub(super) fn range_mut(&mut self) -> Option<&mut Range<f64>> {
        (self.is_open && self.progress.is_none()).then_some(&mut self.times)
    }

    /// The last simulated time to export, while it is open.
    pub(super) fn end_time(&self) -> Option<f64> {
        self.is_open.then_some(self.times.end)
    }

    /// Takes the answer of the system's file dialog.
    pub fn set_path(&mut self, path: &Path) {
        self.path = path.display().to_string();
        self.follow_typed_extension();
    }

    fn follow_typed_extension(&mut self) {
        if let Some(format) = Format::named_by(Path::new(self.path.trim()))
            && format.extension() != self.format.extension()
        {
            self.format = format;
        }
    }

    fn destination(&self) -> PathBuf {
        self.format
            .destination(&crate::files::paths::typed(&self.path))
    }

    fn request(&self, workspace: &Workspace) -> Request {
        Request {
            path: self.destination(),
            size: self.size,
            is_transparent: self.format == Format::TransparentPictures,
            fps: self.fps,
            speed: speed(workspace),
            start_time: start_time(workspace),
            times: self.times.clone(),
            is_of_take: self.is_of_take,
        }
    }
}

/// A film runs as fast as the window does. A scene that is set to stand still runs at its own time.
fn speed(workspace: &Workspace) -> f64 {
    match workspace.document.scene.time.get(Time::SCALE) {
        0.0 => 1.0,
        scale => scale,
    }
}

/// When the warm-up of the run to export ends. An edit may have moved that since the window's run began.
fn start_time(workspace: &Workspace) -> f64 {
    let document = &workspace.document;
    if workspace.export.is_of_take || document.has_loaded_particles() {
        return workspace.playback.history.played.start;
    }
    document.scene.time.get(Time::START) + document.scene.time.get(Time::WARMUP)
}

pub fn open(workspace: &mut Workspace) {
    let start = start_time(workspace);
    let usual_end = start + USUAL_LENGTH * speed(workspace);
    let document = &mut workspace.document;
    let dialog = &mut workspace.export;
    if dialog.progress.is_none() {
        if dialog.generation.replace(document.generation()) != Some(document.generation()) {
            let suggested = file_dialog::suggested_path(FileOperation::ChooseVideo, document);
            let path = suggested.with_file_name(format!("{}.mp4", document.name()));
            dialog.path = dialog.format.shown(&path).display().to_string();
            dialog.times = start..usual_end.max(timeline::last_event(&document.scene));
            dialog.is_of_take = false;
        }
        if let Some(looped) = &workspace.timeline.looped {
            dialog.times = looped.clone();
        }
        dialog.outcome = None;
    }
    dialog.is_open = true;
    workspace.visibility.all_hidden = false;
    document.free_view = None;
}

pub fn show(root: &mut Ui, workspace: &mut Workspace) {
    let side = Panel::left("export")
        .exact_size(panel::WIDTH)
        .resizable(false);
    side.frame(theme::panel()).show(root, |ui| {
        ScrollArea::vertical().show(ui, |ui| contents(ui, workspace));
    });
}

fn contents(ui: &mut Ui, workspace: &mut Workspace) {
    ui.label(
        RichText::new("Export")
            .heading()
            .color(egui::Color32::WHITE),
    );
    ui.label(theme::small("The film shows what lies inside the frame."));
    ui.add_enabled_ui(workspace.export.progress.is_none(), |ui| {
        theme::heading(ui, "Time");
        time_rows(ui, workspace);
        theme::heading(ui, "Picture");
        picture_rows(ui, &mut workspace.export);
        theme::heading(ui, "File");
        file_rows(ui, workspace);
    });
    ui.add_space(6.0);
    ui.separator();
    match workspace.export.progress {
        Some(progress) => {
            progress_rows(ui, progress, &mut workspace.actions);
            // The window's own frames must leave the GPU to the export.
            let drawing_seconds = workspace.measurements.history.recent.drawing_ms / 1e3;
            let delay = (10.0 * drawing_seconds).max(MIN_PROGRESS_SECONDS);
            ui.ctx().request_repaint_after_secs(delay as f32);
        }
        None => start_rows(ui, workspace),
    }
}

fn row(ui: &mut Ui, name: &str, unit: &str, add: impl FnOnce(&mut Ui) -> egui::Response) {
    ui.horizontal(|ui| {
        let label = widgets::label(ui, name, unit, theme::TEXT);
        add(ui).labelled_by(label.id);
    });
}

fn seconds_row(ui: &mut Ui, name: &str, seconds: &mut f64) {
    let field = DragValue::new(seconds).speed(0.05).max_decimals(2);
    row(ui, name, "s", |ui| {
        ui.add_sized(FIELD_SIZE, field.update_while_editing(false))
    });
}

fn time_rows(ui: &mut Ui, workspace: &mut Workspace) {
    let played = workspace.playback.history.played.clone();
    let earliest = start_time(workspace);
    let dialog = &mut workspace.export;
    ui.radio_value(&mut dialog.is_of_take, false, "The scene as it is now")
        .on_hover_text("It runs from its start, with all its particles.");
    let of_take = ui.add_enabled_ui(!played.is_empty(), |ui| {
        ui.radio_value(&mut dialog.is_of_take, true, "What I played")
    });
    let help = "This run, with every move of the pointer, the sliders and the camera, at the Detail that it had.";
    if of_take.inner.on_hover_text(help).clicked() {
        dialog.times = played.clone();
    }
    let drive = &workspace.playback.drive;
    if let Some((_, track)) = drive.timing_in(&workspace.document.scene)
        && !dialog.is_of_take
        && ui.button("The whole track").clicked()
    {
        dialog.times = track.start..track.start + track.length;
    }
    let Range { start, end } = &mut dialog.times;
    seconds_row(ui, "From", start);
    *start = start.clamp(earliest, earliest + MAX_LENGTH);
    seconds_row(ui, "To", end);
    *end = end.clamp(*start + MIN_LENGTH, *start + MAX_LENGTH);
}

fn picture_rows(ui: &mut Ui, dialog: &mut ExportDialog) {
    let size_name = |size: UVec2| match SIZES.iter().find(|(usual, _)| *usual == size) {
        Some((_, name)) => format!("{name}: {} × {}", size.x, size.y),
        None => "Custom".into(),
    };
    let sizes = SIZES.map(|(size, _)| size);
    row(ui, "Size", "", |ui| {
        widgets::choice(
            ui,
            ui.available_width(),
            &mut dialog.size,
            &sizes,
            size_name,
        )
    });
    for (name, side) in ["Width", "Height"].into_iter().zip(dialog.size.as_mut()) {
        let field = DragValue::new(side)
            .range(16..=MAX_SIDE)
            .update_while_editing(false);
        row(ui, name, "px", |ui| ui.add_sized(FIELD_SIZE, field));
    }
    row(ui, "Frame rate", "", |ui| {
        let name = |fps| format!("{fps} frames a second");
        widgets::choice(
            ui,
            ui.available_width(),
            &mut dialog.fps,
            &FRAME_RATES,
            name,
        )
    });
}

fn file_rows(ui: &mut Ui, workspace: &mut Workspace) {
    let dialog = &mut workspace.export;
    let before = dialog.format;
    row(ui, "Format", "", |ui| {
        let name = |format: Format| format.name().into();
        widgets::choice(
            ui,
            ui.available_width(),
            &mut dialog.format,
            &Format::ALL,
            name,
        )
    });
    if dialog.format != before {
        let path = dialog.format.shown(Path::new(dialog.path.trim()));
        dialog.path = path.display().to_string();
    }
    let label = ui.label(if dialog.format.is_video() {
        "Save as"
    } else {
        "Into the folder"
    });
    ui.horizontal(|ui| {
        let field =
            TextEdit::singleline(&mut dialog.path).desired_width(ui.available_width() - 84.0);
        if ui.add(field).labelled_by(label.id).changed() {
            dialog.follow_typed_extension();
        }
        if ui.button("Browse…").clicked() {
            workspace
                .actions
                .push(Action::Browse(FileOperation::ChooseVideo));
        }
    });
}

fn start_rows(ui: &mut Ui, workspace: &mut Workspace) {
    let request = workspace.export.request(workspace);
    let dialog = &mut workspace.export;
    let fps = crate::formats::video::playable_fps(&request.path, request.fps);
    let frames = request.frames(fps).count();
    let length = widgets::format_number(frames as f64 / fps);
    let speed = match request.speed {
        1.0 => String::new(),
        speed => format!(
            ", at the scene's speed of {}×",
            widgets::format_number(speed)
        ),
    };
    ui.label(format!("{frames} frames make {length} s{speed}."));
    if workspace.playback.drive.track.is_some() {
        ui.label(theme::small("An MP4 or a WebM has the track's sound."));
    }
    let replaces = request.first_file().exists();
    if replaces && dialog.outcome.is_none() {
        ui.label(RichText::new("That exists, and will be replaced.").color(theme::ACCENT));
    }
    ui.horizontal(|ui| {
        let start = Button::new(if replaces { "Replace" } else { "Export" }).selected(true);
        if ui
            .add_enabled(!dialog.path.trim().is_empty(), start)
            .clicked()
        {
            dialog.outcome = None;
            workspace.controls.paused = true;
            workspace
                .actions
                .push(Action::Time(TimeAction::Export(request)));
        }
        dialog.is_open = !ui.button("Close").clicked();
    });
    match &dialog.outcome {
        Some(Ok(text)) => {
            ui.colored_label(theme::GOOD, text);
        }
        Some(Err(text)) => {
            ui.colored_label(theme::ERROR, text);
        }
        None => {}
    }
}

fn progress_rows(ui: &mut Ui, progress: Progress, actions: &mut Vec<Action>) {
    let Progress {
        lead_in,
        made,
        total,
        seconds_left,
    } = progress;
    ui.add(ProgressBar::new(made as f32 / total as f32).desired_height(10.0));
    ui.label(match seconds_left {
        _ if made == total => "Finishing the file…".into(),
        Some(seconds) if seconds < 120.0 => {
            format!("Frame {made} of {total}, about {seconds:.0} s left")
        }
        Some(seconds) => format!(
            "Frame {made} of {total}, about {:.0} min left",
            seconds / 60.0
        ),
        None if let Some(part) = lead_in => {
            format!("Stepping to the range's start: {:.0}%", 100.0 * part)
        }
        None if made > 0 => format!("Frame {made} of {total}"),
        None => "Preparing…".into(),
    });
    if ui.button("Cancel").clicked() {
        actions.push(Action::Time(TimeAction::CancelExport));
    }
}

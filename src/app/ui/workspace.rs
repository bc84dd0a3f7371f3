//! All the state that the panels share with the window.

use std::path::PathBuf;

use glam::DVec3;

use super::action::Action;
use super::export::ExportDialog;
use super::file_dialog::FileDialog;
use super::footer::FrameTimes;
use super::gallery::Gallery;
use super::handles::Dots;
use super::history::History;
use super::live::Live;
use super::notices::Notices;
use super::profiler::Profiler;
use super::settings::Settings;
use super::status::{DeviceInfo, DisplayInfo, Measurements, Playback};
use super::theme;
use super::timeline::Timeline;
use super::view_state::{Controls, Item, Selection, Visibility};
use super::viewport::Viewport;
use crate::app::document::{Document, RecoveredScene, Surprises, parts};
use crate::engine::{LoadedScene, frame_camera};
use crate::scene::params::Camera;
use crate::sim::{Statistics, solvers};

/// Statistics further than this from the picture, in simulated seconds, are too old to frame it by.
const FRESH_SECONDS: f64 = 0.5;
/// The radius that is framed, in spreads of the particles.
const FRAMED_SPREADS: f64 = 1.5;

pub struct Workspace {
    // What the user changes, and the window reads.
    pub document: Document,
    pub settings: Settings,
    pub controls: Controls,
    pub visibility: Visibility,
    pub viewport: Viewport,
    pub timeline: Timeline,
    pub export: ExportDialog,
    pub live: Live,
    pub actions: Vec<Action>,
    pub quit: bool,

    // What the window writes, and the panels show.
    pub device: DeviceInfo,
    pub display: DisplayInfo,
    pub playback: Playback,
    pub measurements: Measurements,
    pub notices: Notices,
    pub recovered: Option<RecoveredScene>,

    // The panels' own.
    pub(super) selection: Selection,
    pub(super) file_dialog: Option<FileDialog>,
    /// A mesh that was dropped on the window, until the user says what it is to be.
    pub(super) dropped_mesh: Option<PathBuf>,
    pub(super) gallery: Gallery,
    pub(super) profiler: Profiler,
    pub(super) dots: Option<Dots>,
    pub(super) frame_times: FrameTimes,
    pub(super) surprises: Surprises,
    /// Whether to frame all the particles when their statistics arrive.
    pub(super) wants_framing: bool,
}

impl Workspace {
    pub fn new(context: &egui::Context, loaded: LoadedScene, settings: Settings) -> Self {
        theme::apply(context);
        context.set_zoom_factor(settings.ui_scale);
        Self {
            document: Document::new(loaded),
            settings,
            controls: Controls::default(),
            visibility: Visibility::default(),
            viewport: Viewport::default(),
            timeline: Timeline::default(),
            export: ExportDialog::default(),
            live: Live::default(),
            actions: Vec::new(),
            quit: false,
            device: DeviceInfo::default(),
            display: DisplayInfo::default(),
            playback: Playback::default(),
            measurements: Measurements::default(),
            notices: Notices::default(),
            recovered: None,
            selection: Selection::default(),
            file_dialog: None,
            dropped_mesh: None,
            gallery: Gallery::default(),
            profiler: Profiler::default(),
            dots: None,
            frame_times: FrameTimes::default(),
            surprises: Surprises::default(),
            wants_framing: false,
        }
    }

    /// Lays what is being played over the document, for rows and handles that must show it.
    /// In there `get` may give a cue's value, so only what the user moves may be written.
    pub(super) fn with_drive(&mut self, show: impl FnOnce(&mut Self)) {
        self.playback.drive.apply_to(&mut self.document.scene);
        show(self);
        self.document.scene.clear_drive();
    }

    /// For an edit that puts something where the user looks. All else is as it is written.
    pub(super) fn with_driven_camera(&mut self, edit: impl FnOnce(&mut Self)) {
        let scene = &mut self.document.scene;
        let mut camera = scene.camera.clone();
        self.playback.drive.apply_to_camera(&mut camera, scene);
        scene.camera = camera;
        edit(self);
        self.document.scene.clear_drive();
    }

    /// File → New.
    pub(super) fn new_scene(&mut self) {
        if self.document.is_unsaved() {
            self.notices
                .info("Undo (Ctrl+Z) brings back your unsaved scene.");
        }
        let scene = parts::empty_scene(self.device.adapter.is_software());
        self.open_and_play(LoadedScene::new("untitled", scene));
        self.selection.select(&self.document.scene, Item::System(0));
    }

    pub fn open_and_play(&mut self, loaded: LoadedScene) {
        self.document.open(loaded);
        self.controls.paused = false;
    }

    pub(super) fn open_preset(&mut self, name: &str) {
        self.open_with_present_sound(LoadedScene::preset(name).expect("it is a preset"));
        self.selection.block = None;
    }

    /// Drops what belonged to a device that is gone: its textures, its times and its measurements.
    pub fn forget_device(&mut self) {
        self.gallery = Gallery::default();
        self.profiler = Profiler::default();
        self.measurements.history = History::default();
    }

    /// Drops the charts of particles that have been replaced.
    pub fn forget_run(&mut self) {
        let history = &mut self.measurements.history;
        history.conservation.clear();
        history.statistics.clear();
    }

    /// Takes the answer of the system's file dialog.
    pub fn file_dialog_closed(&mut self, path: Option<PathBuf>) {
        if let Some(dialog) = &mut self.file_dialog {
            dialog.set_picked(path.as_deref());
        }
    }

    pub fn shows_conservation(&self) -> bool {
        let mut systems = self.document.scene.system_views();
        systems.any(|system| solvers::properties(system, false).measures_conservation)
            && !self.visibility.all_hidden
            && (!self.selection.is_editing() || matches!(self.selection.item(), Item::System(_)))
    }

    /// `follow` is how far the camera has been moved from its target.
    pub fn observe_statistics(&mut self, statistics: &Statistics, follow: DVec3) {
        self.measurements.history.add_statistics(statistics);
        let age = (statistics.time - self.playback.time).abs();
        if self.wants_framing && (self.controls.paused || age < FRESH_SECONDS) {
            self.wants_framing = false;
            self.frame_particles(statistics.centre_of_mass - follow, statistics.spread);
        }
    }

    fn frame_particles(&mut self, centre: DVec3, spread: f64) {
        if spread > 0.0 && spread.is_finite() {
            let mut framed = self.document.scene.clone();
            framed.camera = self.document.camera().at(self.playback.time).into_owned();
            frame_camera(&mut framed, centre, FRAMED_SPREADS * spread);
            self.document.navigate(self.playback.time, |camera| {
                camera.set(Camera::TARGET, framed.camera.get(Camera::TARGET));
                camera.set(Camera::DISTANCE, framed.camera.get(Camera::DISTANCE));
            });
        }
    }
}

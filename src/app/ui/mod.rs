//! The panel and the viewport. They edit the [`Workspace`] and ask for [`Action`]s, and touch nothing else.

mod animation;
mod blocks;
mod charts;
mod commands;
mod custom;
mod dialogs;
mod gallery;
mod handles;
mod history;
mod life;
mod overlays;
mod panel;
mod profiler;
mod rows;
mod settings;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod viewport;
mod widgets;

use std::path::PathBuf;

use dialogs::PathDialog;
use glam::{DVec2, DVec3, UVec2};
use panel::Tab;

use super::document::{Document, RecoveredScene, Surprises};
use crate::engine::{Opening, QueueMode, frame_camera};
use crate::gpu::{Adapter, PresentMode};
use crate::scene::{Address, Section};
use crate::sim::{Pointer, Statistics};
use history::History;
pub use settings::Settings;

/// A smaller window shows the picture alone.
const SMALLEST_WITH_UI: egui::Vec2 = egui::vec2(380.0, 200.0);

/// What a file is wanted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    Save,
    /// Particles or a snapshot.
    Export,
    /// At the window's size when there is no `size`.
    Screenshot {
        size: Option<UVec2>,
        with_panel: bool,
    },
    Record,
    Trace,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Step,
    Survey,
    File(Purpose, PathBuf),
    Browse(Purpose),
    QuickSave,
    QuickLoad,
    StopRecording,
    /// On a monitor, or else in and out of it on the current one.
    Fullscreen(Option<usize>),
    LeaveFullscreen,
    Tour,
    MeasureCopyRate,
    CompareQueues,
}

/// Choices that are about this run, not about the scene.
#[derive(Default)]
pub struct Controls {
    pub paused: bool,
    pub queues: QueueMode,
    pub present_mode: PresentMode,
    pub target_fps: Option<f64>,
}

/// What the panel is told about the engine and the window.
#[derive(Default)]
pub struct Machine {
    pub adapter: Adapter,
    pub present_modes: Vec<PresentMode>,
    pub monitors: Vec<String>,
    pub title: String,
    pub minimised: bool,
    pub time: f64,
    pub dt: f64,
    pub follow: DVec3,
    pub is_slow: bool,
    pub is_preparing: bool,
    pub is_touring: bool,
    /// While the tour leads: how visible its caption is.
    pub caption: Option<f32>,
    pub recorded_frames: Option<u64>,
    /// The count, and the part of the resolution, that the frame-rate target allows.
    pub adapted: (u32, f64),
    pub warning: Option<String>,
    pub memory: Vec<(&'static str, u64)>,
    pub memory_budget: u64,
    pub copy_rate: Option<f64>,
    pub color_range: [f32; 2],
    pub experiment_progress: Option<f32>,
    pub experiment_result: Option<String>,
}

struct Notice {
    text: String,
    is_error: bool,
    /// When it was first shown, on egui's clock.
    since: Option<f64>,
}

pub struct Workspace {
    pub document: Document,
    pub settings: Settings,
    pub controls: Controls,
    pub machine: Machine,
    pub history: History,
    pub leftover: Option<RecoveredScene>,
    pub actions: Vec<Action>,
    pub pointer: Pointer,
    /// Where the camera's target falls in the window: the middle of what the panels leave.
    pub centre: DVec2,
    pub zoom: f64,
    pub shows_profiler: bool,
    pub quit: bool,
    hidden: bool,
    shows_help: bool,
    tab: Tab,
    selected: Option<Address>,
    notice: Option<Notice>,
    dialog: Option<PathDialog>,
    wants_framing: bool,
    surprises: Surprises,
    gallery: gallery::Gallery,
    profiler: profiler::Profiler,
    viewport: viewport::Viewport,
}

impl Workspace {
    pub fn new(context: &egui::Context, opening: Opening, settings: Settings) -> Self {
        theme::apply(context);
        context.set_zoom_factor(settings.ui_scale);
        Self {
            document: Document::new(opening),
            settings,
            controls: Controls::default(),
            machine: Machine::default(),
            history: History::default(),
            leftover: None,
            actions: Vec::new(),
            pointer: Pointer::default(),
            centre: DVec2::splat(0.5),
            zoom: 1.0,
            shows_profiler: false,
            quit: false,
            hidden: false,
            shows_help: false,
            tab: Tab::Play,
            selected: None,
            notice: None,
            dialog: None,
            wants_framing: false,
            surprises: Surprises::default(),
            gallery: Default::default(),
            profiler: Default::default(),
            viewport: Default::default(),
        }
    }

    pub fn tell(&mut self, text: &str) {
        self.notice = Some(Notice {
            text: text.into(),
            is_error: false,
            since: None,
        });
    }

    /// An error stays until it is dismissed or replaced.
    pub fn complain(&mut self, error: &anyhow::Error) {
        let text = crate::error::describe(error);
        eprintln!("warning: {text}");
        self.notice = Some(Notice {
            text,
            is_error: true,
            since: None,
        });
    }

    /// Drops what belonged to a device that is gone: its textures, its times and its measurements.
    pub fn forget_device(&mut self) {
        (self.gallery, self.profiler, self.history) = Default::default();
    }

    pub fn picked(&mut self, path: Option<PathBuf>) {
        self.dialog
            .iter_mut()
            .for_each(|dialog| dialog.picked(path.as_deref()));
    }

    pub fn shows_conservation(&self) -> bool {
        self.document.scene.model() == "nbody"
            && !self.hidden
            && matches!(self.tab, Tab::Play | Tab::World)
    }

    /// `follow` is how far the camera has been moved from its target.
    pub fn observe_statistics(&mut self, found: &Statistics, follow: DVec3) {
        if self
            .history
            .statistics
            .back()
            .is_none_or(|last| last.time != found.time)
        {
            self.history.add_statistics(found);
        }
        let is_fresh = self.controls.paused || (found.time - self.machine.time).abs() < 0.5;
        if is_fresh
            && std::mem::take(&mut self.wants_framing)
            && found.spread > 0.0
            && found.spread.is_finite()
        {
            let mut framed = self.document.scene.clone();
            frame_camera(
                &mut framed,
                found.centre_of_mass - follow,
                1.5 * found.spread,
            );
            self.document
                .navigate(|camera| *camera = framed[Section::Camera].clone());
        }
    }
}

pub fn show(root: &mut egui::Ui, workspace: &mut Workspace) {
    let context = root.ctx().clone();
    commands::read_input(&context, workspace);
    let has_room = root.available_width() >= SMALLEST_WITH_UI.x
        && root.available_height() >= SMALLEST_WITH_UI.y;
    let shows_panels = has_room && !workspace.hidden && workspace.machine.caption.is_none();
    if shows_panels {
        panel::show(root, workspace);
        if workspace.shows_profiler && root.available_width() > profiler::NARROWEST {
            profiler::show(root, workspace);
        }
    }
    let area = root.available_rect_before_wrap();
    viewport::show(root, area, workspace, shows_panels);
    if has_room {
        overlays::show(&context, area, workspace);
        gallery::show(&context, workspace);
        dialogs::show(&context, workspace);
    }

    workspace.settings.ui_scale = context.zoom_factor();
    // A whole drag, or a whole typed value, is one undo step.
    if !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused() {
        workspace.document.commit();
    }
}

//! The open window's state, and its life between frames: opening, events, sleeping, chores and closing.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use glam::UVec2;
use winit::event::WindowEvent;
use winit::window::Window;

use super::actions::{Jobs, Recording};
use super::awake::Awake;
use super::experiment::Experiment;
use super::governor::Governor;
use super::requests::SceneRequests;
use super::{Launch, Tour, device};
use crate::app::document::{Autosave, RecoveredScene, print_recovery_hint};
use crate::app::ui::{Settings, Workspace};
use crate::engine::Engine;
use crate::files;
use crate::gpu::{self, Download, Overlay, Purpose, Swapchain};
use crate::profile::Frame;
use crate::profile::report::{Report, Setup};
use crate::render::Framing;
use crate::scene::Section;
use crate::sim::models;

/// How often the scene's file, unsaved work and slow figures are looked at.
const CHORES_EVERY: Duration = Duration::from_millis(300);

pub struct Running {
    pub(super) workspace: Workspace,
    pub(super) jobs: Jobs,
    pub(super) recording: Option<Recording>,
    pub(super) tour: Option<Tour>,
    pub(super) experiment: Option<Experiment>,
    pub(super) framing: Framing,
    /// The largest render scale that the GPU's memory allows, for this window size and scene.
    pub(super) memory_scale: f32,
    pub(super) gpu_options: gpu::Options,
    /// When the device was last made again.
    pub(super) rebuilt: Option<Instant>,
    pub(super) governor: Governor,
    pub(super) awake: Option<Awake>,
    pub(super) recovery: Autosave,
    pub(super) requests: SceneRequests,
    pub(super) color_range: Option<Download<glam::Vec4>>,
    pub(super) frames_left: Option<u64>,
    pub(super) report: Option<(PathBuf, Vec<Frame>)>,
    pub(super) last_frame: Instant,
    pub(super) last_chores: Instant,
    pub(super) next_repaint: Option<Instant>,
    pub(super) occluded: bool,
    pub(super) pointer_moves: u32,
    pub(super) engine: Engine,
    pub(super) overlay: Overlay,
    pub(super) swapchain: Swapchain,
    pub(super) input: egui_winit::State,
    pub(super) window: Arc<Window>,
}

impl Running {
    pub fn new(window: Arc<Window>, launch: Launch) -> Result<Self> {
        let opening = launch.opening;
        let (engine, overlay, swapchain) =
            device::open(&window, &launch.gpu, &opening, launch.queues)?;
        let context = egui::Context::default();
        let largest_texture = Some(engine.gpu.adapter.limits.image_size as usize);
        let input = egui_winit::State::new(
            context.clone(),
            egui::ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            largest_texture,
        );

        let mut workspace = Workspace::new(&context, opening, Settings::load());
        (
            workspace.controls.present_mode,
            workspace.controls.target_fps,
        ) = (launch.present_mode, launch.target_fps);
        workspace.leftover = RecoveredScene::find().filter(|_| launch.frames.is_none());
        workspace
            .document
            .path()
            .into_iter()
            .for_each(|path| workspace.settings.note_recent(path));
        let mut running = Self {
            requests: SceneRequests::new(&workspace.document),
            workspace,
            jobs: Jobs::default(),
            recording: None,
            tour: launch.tour,
            experiment: None,
            memory_scale: 1.0,
            gpu_options: launch.gpu,
            rebuilt: None,
            framing: Framing::new(UVec2::ONE),
            governor: Governor::default(),
            awake: None,
            recovery: Autosave::default(),
            color_range: None,
            frames_left: launch.frames,
            report: launch.report.map(|path| (path, Vec::new())),
            last_frame: Instant::now(),
            last_chores: Instant::now(),
            next_repaint: Some(Instant::now()),
            occluded: false,
            pointer_moves: 0,
            engine,
            overlay,
            swapchain,
            input,
            window,
        };
        running.describe_device();
        running.chores()?;
        Ok(running)
    }

    pub fn is_done(&self) -> bool {
        self.frames_left == Some(0) || (self.workspace.quit && self.workspace.actions.is_empty())
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        use WindowEvent::{CursorMoved, KeyboardInput, MouseInput, MouseWheel, Touch};
        // A window that opens or changes size under a still pointer is told that it moved, which is nobody's input.
        self.pointer_moves = match event {
            CursorMoved { .. } => self.pointer_moves.saturating_add(1),
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::CursorEntered { .. } => {
                0
            }
            _ => self.pointer_moves,
        };
        if matches!(event, CursorMoved { .. } if self.pointer_moves > 4)
            || matches!(
                event,
                KeyboardInput {
                    is_synthetic: false,
                    ..
                } | MouseWheel { .. }
                    | MouseInput { .. }
                    | Touch(_)
            )
        {
            let released = matches!(event, KeyboardInput { event, .. } if !event.state.is_pressed())
                || matches!(event, MouseInput { state, .. } if !state.is_pressed());
            self.tour
                .iter_mut()
                .filter(|_| !released)
                .for_each(Tour::yield_to_user);
        }
        if let WindowEvent::Occluded(occluded) = event {
            self.occluded = *occluded;
        }
        if self.input.on_window_event(&self.window, event).repaint {
            self.next_repaint = Some(Instant::now());
        }
    }

    pub(super) fn window_size(&self) -> UVec2 {
        let size = self.window.inner_size();
        UVec2::new(size.width, size.height)
    }

    fn is_moving(&self) -> bool {
        let engine = &self.engine;
        let busy = engine.is_changing()
            || engine.is_warming_up()
            || engine.simulation.is_busy()
            || engine.wants_statistics;
        !self.workspace.controls.paused
            || busy
            || self.tour.is_some()
            || self.frames_left.is_some()
            || self.experiment.is_some()
            || !self.workspace.actions.is_empty()
    }

    /// Asks for a frame if one is due. Returns how long the event loop may sleep.
    pub fn idle(&mut self) -> Duration {
        if self.last_chores.elapsed() >= CHORES_EVERY
            && let Err(error) = self.chores()
        {
            self.workspace.complain(&error);
        }
        let hidden = self.occluded
            || self.window_size().min_element() == 0
            || self.workspace.machine.minimised;
        let until_repaint = self.next_repaint.map_or(CHORES_EVERY, |at| {
            at.saturating_duration_since(Instant::now())
        });
        if !hidden && (self.is_moving() || until_repaint.is_zero()) {
            self.window.request_redraw();
            return CHORES_EVERY;
        }
        self.engine.log.rest();
        if hidden {
            CHORES_EVERY
        } else {
            until_repaint.min(CHORES_EVERY)
        }
    }

    fn chores(&mut self) -> Result<()> {
        self.last_chores = Instant::now();
        let (workspace, gpu) = (&mut self.workspace, &self.engine.gpu);
        let reloaded = workspace.document.reload_if_changed();
        if self.jobs.any_finished() || reloaded.is_some() {
            self.next_repaint = Some(Instant::now());
        }
        match reloaded {
            Some(Ok(())) => workspace.tell("Reloaded from disk"),
            Some(Err(error)) => workspace.complain(&error),
            None => {}
        }
        self.recovery.update(&workspace.document);
        self.awake = self
            .tour
            .is_some()
            .then(|| self.awake.take().unwrap_or_else(Awake::new));
        let title = format!(
            "{}{} - Motefield",
            workspace.document.name(),
            if workspace.document.is_unsaved() {
                " (unsaved)"
            } else {
                ""
            }
        );
        if title != workspace.machine.title {
            self.window.set_title(&title);
            workspace.machine.title = title;
        }

        let machine = &mut workspace.machine;
        machine.minimised = self.window.is_minimized() == Some(true);
        machine.warning = models::warning(&workspace.document.scene, gpu.adapter.is_software());
        if machine.monitors.is_empty() {
            machine.monitors = self
                .window
                .available_monitors()
                .map(|monitor| monitor.name().unwrap_or_default())
                .collect();
        }
        if workspace.shows_profiler {
            (machine.memory, machine.memory_budget) = (
                Purpose::ALL
                    .map(|purpose| (purpose.name(), gpu.memory_used(purpose)))
                    .into(),
                gpu.memory_budget(),
            );
        }
        let measures = workspace.shows_profiler || workspace.shows_conservation();
        self.engine.wants_statistics |= measures && !workspace.controls.paused;
        if let Some(range) = self
            .color_range
            .take_if(|range| range.is_ready().unwrap_or(true))
        {
            workspace.machine.color_range = range.wait()?[0].truncate().truncate().into();
        }
        if self.color_range.is_none()
            && workspace.document.scene[Section::Look].flag("legend")
            && self.engine.log.next_number() > 0
        {
            self.color_range = Some(self.engine.download_color_range()?);
        }
        Ok(())
    }

    /// Keeps unsaved work whatever the outcome, and writes the report after a clean run.
    pub fn close(mut self, outcome: Result<()>) -> Result<()> {
        let kept = self.recovery.flush(&self.workspace.document);
        self.workspace.settings.save();
        if kept && outcome.is_err() {
            print_recovery_hint();
        }
        outcome?;
        self.stop_recording();
        self.jobs.finish()?;
        let Some((path, mut frames)) = self.report.take() else {
            return Ok(());
        };
        self.engine.flush()?;
        frames.append(&mut self.engine.log.finished);
        let mut setup = Setup {
            present_mode: Some(self.workspace.controls.present_mode.name().into()),
            state_hash: self.engine.simulation.freeze(false)?.hash()?,
            ..self
                .engine
                .setup(self.workspace.document.name(), self.framing)
        };
        setup.start_up_ms.take_if(|_| self.rebuilt.is_some());
        files::write_whole(&path, Report::new(setup, &frames).to_json().as_bytes())
    }
}

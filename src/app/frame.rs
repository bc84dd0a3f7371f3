//! One frame of the window: input, panel, edits, step, draw and present.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use glam::UVec2;
use winit::event::WindowEvent;
use winit::window::Window;

use super::actions::{Jobs, Recording};
use super::awake::Awake;
use super::experiment::{self, Experiment};
use super::governor::{self, Governor};
use super::settings::{Leftover, Recovery, Settings};
use super::ui::{self, Workspace};
use super::{Launch, Tour};
use crate::engine::Engine;
use crate::files;
use crate::gpu::{self, Download, Overlay, OverlayFrame, PresentMode, Purpose, Swapchain};
use crate::profile::Frame;
use crate::profile::report::{Report, Setup};
use crate::render::Framing;
use crate::scene::{Scene, Section};
use crate::sim::models;

/// How often the scene's file, unsaved work and slow figures are looked at.
const CHORES_EVERY: Duration = Duration::from_millis(300);

pub struct Running {
    pub(super) workspace: Workspace,
    pub(super) jobs: Jobs,
    pub(super) recording: Option<Recording>,
    pub(super) tour: Option<Tour>,
    pub(super) experiment: Option<Experiment>,
    /// A screenshot with the panel, to take when the frame is next drawn.
    pub(super) capture: Option<PathBuf>,
    pub(super) framing: Framing,
    governor: Governor,
    awake: Option<Awake>,
    recovery: Recovery,
    /// The scene that the engine was last asked for, and the part of its count that it was to run.
    requested: (Scene, f64),
    color_range: Option<Download<glam::Vec4>>,
    frames_left: Option<u64>,
    report: Option<(PathBuf, Vec<Frame>)>,
    last_frame: Instant,
    last_chores: Instant,
    next_repaint: Option<Instant>,
    occluded: bool,
    pub(super) engine: Engine,
    overlay: Overlay,
    swapchain: Swapchain,
    input: egui_winit::State,
    pub(super) window: Arc<Window>,
}

impl Running {
    pub fn new(window: Arc<Window>, launch: Launch) -> Result<Self> {
        let swapchain = Swapchain::new(window.clone(), &launch.gpu)?;
        let (gpu, opening) = (swapchain.gpu().clone(), launch.opening);
        let engine = Engine::new(&gpu, &opening.scene, &opening.start, launch.queues, true)?;
        let context = egui::Context::default();
        let largest_texture = Some(gpu.adapter.limits.image_size as usize);
        let input = egui_winit::State::new(
            context.clone(),
            egui::ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            largest_texture,
        );

        let requested = (opening.scene.clone(), 1.0);
        let mut workspace = Workspace::new(&context, opening, Settings::load());
        workspace.machine.adapter = gpu.adapter.clone();
        workspace.machine.present_modes = swapchain.modes().into();
        (workspace.controls.queues, workspace.controls.target_fps) = (engine.queues(), launch.target_fps);
        if swapchain.modes().contains(&launch.present_mode) {
            workspace.controls.present_mode = launch.present_mode;
        } else {
            eprintln!("warning: this display has no {} present mode, so it is fifo", launch.present_mode.name());
        }
        workspace.leftover = Leftover::find().filter(|_| launch.frames.is_none());
        workspace.document.path().into_iter().for_each(|path| workspace.settings.note_recent(path));
        let mut running = Self {
            workspace,
            jobs: Jobs::default(),
            recording: None,
            tour: launch.tour,
            experiment: None,
            capture: None,
            framing: Framing::new(UVec2::ONE),
            governor: Governor::default(),
            awake: None,
            recovery: Recovery::default(),
            requested,
            color_range: None,
            frames_left: launch.frames,
            report: launch.report.map(|path| (path, Vec::new())),
            last_frame: Instant::now(),
            last_chores: Instant::now(),
            next_repaint: Some(Instant::now()),
            occluded: false,
            engine,
            overlay: Overlay::new(&swapchain)?,
            swapchain,
            input,
            window,
        };
        running.chores()?;
        Ok(running)
    }

    pub fn is_done(&self) -> bool {
        self.frames_left == Some(0) || self.workspace.quit
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        use WindowEvent::{CursorMoved, KeyboardInput, MouseInput, MouseWheel, Touch};
        // Windows get a pointer's position when they open, which is nobody's input.
        let moved = matches!(event, CursorMoved { .. }) && self.input.is_pointer_in_window();
        if moved
            || matches!(
                event,
                KeyboardInput { is_synthetic: false, .. } | MouseWheel { .. } | MouseInput { .. } | Touch(_)
            )
        {
            let released = matches!(event, KeyboardInput { event, .. } if !event.state.is_pressed())
                || matches!(event, MouseInput { state, .. } if !state.is_pressed());
            self.tour.iter_mut().filter(|_| !released).for_each(Tour::yield_to_user);
        }
        if let WindowEvent::Occluded(occluded) = event {
            self.occluded = *occluded;
        }
        if self.input.on_window_event(&self.window, event).repaint {
            self.next_repaint = Some(Instant::now());
        }
    }

    fn window_size(&self) -> UVec2 {
        let size = self.window.inner_size();
        UVec2::new(size.width, size.height)
    }

    fn is_moving(&self) -> bool {
        let engine = &self.engine;
        let busy =
            engine.is_changing() || engine.is_warming_up() || engine.simulation.is_busy() || engine.wants_statistics;
        !self.workspace.controls.paused
            || busy
            || self.tour.is_some()
            || self.frames_left.is_some()
            || self.experiment.is_some()
    }

    /// Asks for a frame if one is due. Returns how long the event loop may sleep.
    pub fn idle(&mut self) -> Duration {
        if self.last_chores.elapsed() >= CHORES_EVERY
            && let Err(error) = self.chores()
        {
            self.workspace.complain(&error);
        }
        let hidden = self.occluded || self.window_size().min_element() == 0 || self.workspace.machine.minimised;
        let until_repaint = self.next_repaint.map_or(CHORES_EVERY, |at| at.saturating_duration_since(Instant::now()));
        if !hidden && (self.is_moving() || until_repaint.is_zero()) {
            self.window.request_redraw();
            return CHORES_EVERY;
        }
        self.engine.log.rest();
        if hidden { CHORES_EVERY } else { until_repaint.min(CHORES_EVERY) }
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
        self.awake = self.tour.is_some().then(|| self.awake.take().unwrap_or_else(Awake::new));
        let title = format!(
            "{}{} - Motefield",
            workspace.document.name(),
            if workspace.document.is_unsaved() { " (unsaved)" } else { "" }
        );
        if title != workspace.machine.title {
            self.window.set_title(&title);
            workspace.machine.title = title;
        }

        let machine = &mut workspace.machine;
        machine.minimised = self.window.is_minimized() == Some(true);
        machine.warning = models::warning(&workspace.document.scene, gpu.adapter.is_software());
        if machine.monitors.is_empty() {
            machine.monitors =
                self.window.available_monitors().map(|monitor| monitor.name().unwrap_or_default()).collect();
        }
        if workspace.shows_profiler {
            (machine.memory, machine.memory_budget) =
                (Purpose::ALL.map(|purpose| (purpose.name(), gpu.memory_used(purpose))).into(), gpu.memory_budget());
        }
        let measures = workspace.shows_profiler || workspace.shows_conservation();
        self.engine.wants_statistics |= measures && !workspace.controls.paused;
        if let Some(range) = self.color_range.take_if(|range| range.is_ready().unwrap_or(true)) {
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

    pub fn frame(&mut self) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        self.engine.begin_frame()?;
        self.observe();
        let ready = !self.engine.is_changing() && !self.engine.is_warming_up();
        match self.tour.as_mut().and_then(|tour| tour.advance(elapsed.min(1.0), ready)) {
            Some(Ok(opening)) => {
                self.workspace.document.open(opening, true);
                self.workspace.controls.paused = false;
            }
            Some(Err(error)) => self.workspace.complain(&error),
            None => {}
        }
        let overlay = self.run_panel()?;
        self.finish_jobs();
        self.perform_actions()?;
        self.apply_edits()?;
        self.engine.log.mark("apply edits");
        self.advance(elapsed)?;
        self.show(&overlay)?;
        self.engine.end_frame();
        Ok(())
    }

    /// Hands the frames that have finished to everything that follows them.
    fn observe(&mut self) {
        let (workspace, engine) = (&mut self.workspace, &mut self.engine);
        let finished = std::mem::take(&mut engine.log.finished);
        let may_thin = governor::may_thin(&workspace.document);
        let measuring = self.recording.is_some() || self.report.is_some() || self.experiment.is_some();
        match workspace.controls.target_fps.filter(|_| !measuring) {
            Some(fps) if !engine.is_warming_up() => {
                finished.iter().for_each(|frame| self.governor.observe(frame, fps, may_thin))
            }
            Some(_) => {}
            None => self.governor = Governor::default(),
        }
        if !may_thin {
            self.governor.particles = 1.0;
        }
        if let Some(change) =
            self.experiment.as_mut().and_then(|experiment| finished.iter().find_map(|frame| experiment.observe(frame)))
        {
            (self.experiment, workspace.machine.experiment_result) = (None, Some(experiment::verdict(&change)));
        }
        self.report.iter_mut().for_each(|(_, frames)| frames.extend_from_slice(&finished));
        workspace.history.add_frames(finished, workspace.controls.present_mode == PresentMode::Fifo);
        engine.statistics.iter().for_each(|found| workspace.observe_statistics(found, engine.follow));
        engine.simulation.conservation.drain(..).for_each(|found| workspace.history.add_conservation(found));

        let machine = &mut workspace.machine;
        (machine.time, machine.follow, machine.dt) = (engine.time(), engine.follow, engine.simulation.clock().dt);
        (machine.is_slow, machine.is_preparing) =
            (engine.is_slow, engine.is_changing() || engine.is_warming_up() || self.jobs.is_busy());
        machine.recorded_frames = self.recording.as_ref().map(Recording::frames);
        machine.experiment_progress = self.experiment.as_ref().map(Experiment::progress);
        machine.caption = self.tour.as_ref().filter(|tour| tour.is_leading()).map(Tour::brightness);
        machine.is_touring = self.tour.is_some();
        machine.adapted = (self.governor.particles, self.governor.render_scale);
    }

    fn run_panel(&mut self) -> Result<OverlayFrame> {
        let (input, context) = (self.input.take_egui_input(&self.window), self.input.egui_ctx().clone());
        self.engine.log.mark("input");
        let output = context.run_ui(input, |root| ui::show(root, &mut self.workspace));
        self.input.handle_platform_output(&self.window, output.platform_output);
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.next_repaint = delay.and_then(|delay| Instant::now().checked_add(delay));
        let meshes = context.tessellate(output.shapes, output.pixels_per_point);
        let overlay = self.overlay.prepare(output.textures_delta, meshes, output.pixels_per_point);
        self.engine.log.mark("ui");
        overlay
    }

    fn apply_edits(&mut self) -> Result<()> {
        let (document, engine) = (&mut self.workspace.document, &mut self.engine);
        let restart = document.take_restart();
        if restart.is_some() || self.requested.1 != self.governor.particles || self.requested.0 != document.scene {
            self.requested = (document.scene.clone(), self.governor.particles);
            let mut scene = document.scene.clone();
            if self.governor.particles < 1.0 && governor::may_thin(document) {
                scene.rescale(
                    ((f64::from(scene.count()) * self.governor.particles) as u32).max(scene.count().min(1000)),
                );
            }
            engine.request(&scene, restart);
        }
        match engine.apply_changes(self.recording.is_some()) {
            Err(error) if gpu::is_device_lost(&error) => return Err(error),
            Err(error) => {
                document.reject(engine.simulation.scene());
                self.workspace.complain(&error);
                self.next_repaint = Some(Instant::now());
            }
            Ok(()) => {}
        }
        let queues = self
            .experiment
            .as_ref()
            .map_or(self.workspace.controls.queues, |experiment| experiment.mode_for(engine.log.next_number() - 1));
        engine.set_queues(queues);
        engine.simulation.set_pointer(self.workspace.pointer);
        Ok(())
    }

    fn advance(&mut self, elapsed: f64) -> Result<()> {
        let scale = if self.workspace.controls.paused { 0.0 } else { 1.0 };
        // Recording and measuring need the same simulated time in every frame, however long it takes.
        if self.recording.is_some() || self.experiment.is_some() {
            return self
                .engine
                .advance_by(scale * self.workspace.document.scene[Section::Time].number("scale") / Recording::FPS);
        }
        self.engine.advance_live(scale * elapsed)
    }

    fn show(&mut self, overlay: &OverlayFrame) -> Result<()> {
        // Under vsync both queue modes would take the same time.
        let fastest = self.experiment.as_ref().and(self.swapchain.modes().last().copied());
        let acquired =
            self.swapchain.acquire(self.window_size(), fastest.unwrap_or(self.workspace.controls.present_mode))?;
        self.engine.log.mark_wait("wait for an image");
        let Some(image) = acquired else {
            self.engine.log.mark_unseen();
            self.next_repaint = Some(Instant::now() + Duration::from_millis(10));
            return Ok(());
        };
        if self.swapchain.size() != self.framing.size {
            self.stop_recording();
        }
        self.framing = Framing {
            size: self.swapchain.size(),
            centre: self.workspace.centre,
            zoom: self.workspace.zoom,
            render_scale: self.governor.render_scale as f32,
            fade: self.workspace.machine.caption.map_or(1.0, |brightness| brightness * brightness),
            blue_first: self.swapchain.is_bgra(),
        };
        let picture = match self.engine.draw(self.framing) {
            // What the last size held is free once the GPU is idle, which may be enough.
            Err(error) if gpu::is_out_of_memory(&error) => {
                self.engine.flush().and_then(|()| self.engine.draw(self.framing))?
            }
            drawn => drawn?,
        };
        self.record_frame();
        if let Some(path) = self.capture.take() {
            let pixels = self.overlay.capture(&picture, self.framing.size, overlay);
            self.save_capture(path, pixels);
        }
        self.window.pre_present_notify();
        self.swapchain.present(image, &picture, &mut self.overlay, overlay)?;
        self.engine.log.mark_wait("present");
        self.frames_left = self.frames_left.map(|left| left.saturating_sub(1));
        Ok(())
    }

    /// Keeps unsaved work whatever the outcome, and writes the report after a clean run.
    pub fn close(mut self, outcome: Result<()>) -> Result<()> {
        let kept = std::mem::take(&mut self.recovery).finish(&self.workspace.document);
        self.workspace.settings.save();
        if outcome.is_err() && kept {
            eprintln!("The unsaved scene is kept, and will be offered at the next start.");
        }
        outcome?;
        self.stop_recording();
        self.jobs.finish()?;
        let Some((path, mut frames)) = self.report.take() else { return Ok(()) };
        self.engine.flush()?;
        frames.append(&mut self.engine.log.finished);
        let setup = Setup {
            present_mode: Some(self.workspace.controls.present_mode.name().into()),
            state_hash: self.engine.simulation.freeze(false)?.hash()?,
            ..self.engine.setup(self.workspace.document.name(), self.framing)
        };
        files::write_whole(&path, Report::new(setup, &frames).to_json().as_bytes())
    }
}

//! The open window. It owns the parts, and runs them in order: [`MainWindow::frame`] is one frame.

mod closing;
mod drawing;
mod output;
mod polling;
mod time;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use glam::UVec2;
use time::QuickSave;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::actions::ActionHandler;
use super::detail::{DetailControl, Purpose};
use super::device::Device;
use super::exporter::Exporter;
use super::gui::Gui;
use super::idle_inhibitor::IdleInhibitor;
use super::jobs::Jobs;
use super::launch::{Launch, OutputChoice, is_on_wayland, size_of_window};
use super::live_session::LiveSession;
use super::output_window::OutputWindow;
use super::pacing::{NextFrame, POLL_INTERVAL, Pacing};
use super::queue_comparison::{self, QueueComparison};
use super::recorder::Recorder;
use super::report::ReportWriter;
use super::requests::SceneRequests;
use super::tour_player::TourPlayer;
use crate::app::document::{Autosave, RecoveredScene};
use crate::app::ui::{Output, Playback, Settings, Workspace};
use crate::engine::ReplayFailure;
use crate::gpu::PresentMode;
use crate::inputs::Waker;
use crate::profile::{Cause, Frame, cpu_span};
use crate::scene::Detail;
use crate::scene::params::Time;

/// Until the next try, when the swapchain had no image to give.
const ACQUIRE_RETRY_DELAY: Duration = Duration::from_millis(10);

/// A jump that takes more frames than this says how far it has come.
const QUICK_JUMP_FRAMES: u32 = 3;

/// Fields drop in this order: whatever uses the device, then the device, then the window that it presents to.
pub struct MainWindow {
    workspace: Workspace,
    jobs: Jobs,
    recorder: Recorder,
    exporter: Option<Exporter>,
    quick_save: Option<QuickSave>,
    /// The history's count of edits when the loop's present lap began.
    edits_before_lap: u64,
    /// The frames that the present jump has taken.
    jump_frames: u32,
    tour: TourPlayer,
    idle_inhibitor: Option<IdleInhibitor>,
    autosave: Autosave,
    detail: DetailControl,
    requests: SceneRequests,
    queue_comparison: Option<QueueComparison>,
    report: Option<ReportWriter>,
    live_session: LiveSession,
    output: Option<OutputWindow>,
    pacing: Pacing,
    is_on_wayland: bool,
    /// From its events, since to ask X11 takes a round trip.
    size: UVec2,
    title: String,
    device: Device,
    gui: Gui,
    window: Arc<Window>,
}

impl MainWindow {
    pub fn new(
        window: Arc<Window>,
        gui: Gui,
        device: Device,
        mut detail: DetailControl,
        launch: Launch,
        settings: Settings,
        waker: Waker,
    ) -> Result<Self> {
        let mut workspace = Workspace::new(gui.context(), launch.loaded, settings);
        workspace.controls.present_mode = launch.present_mode;
        workspace.controls.target_fps = launch.target_fps;
        workspace.live.osc_address = launch.osc;
        workspace.live.shows_addresses = launch.osc.is_some();
        workspace.display.takes_dropped_files = !is_on_wayland(&window);
        if launch.frames.is_none() {
            workspace.recovered = RecoveredScene::find();
        }
        if let Some(path) = workspace.document.path() {
            workspace.settings.note_recent(path);
        }
        let setting = &mut workspace.controls.detail;
        detail.follow_document(&workspace.document, setting);
        let mut main_window = Self {
            requests: SceneRequests::new(&workspace.document, setting.detail.particles),
            workspace,
            jobs: Jobs::default(),
            recorder: Recorder::default(),
            exporter: None,
            quick_save: None,
            edits_before_lap: 0,
            jump_frames: 0,
            tour: TourPlayer::new(launch.tour),
            idle_inhibitor: None,
            autosave: Autosave::default(),
            detail,
            queue_comparison: None,
            report: launch.report.map(ReportWriter::new),
            live_session: LiveSession::new(waker),
            output: None,
            pacing: Pacing::new(launch.frames),
            is_on_wayland: is_on_wayland(&window),
            size: size_of_window(&window),
            title: String::new(),
            device,
            gui,
            window,
        };
        main_window.publish_device_info();
        main_window.poll()?;
        let Workspace { live, display, .. } = &mut main_window.workspace;
        live.output = launch.output.and_then(|choice| match choice {
            OutputChoice::Window => Some(Output::Window),
            OutputChoice::Monitor(index) => {
                display.monitors.get(index).cloned().map(Output::Monitor)
            }
        });
        Ok(main_window)
    }

    /// The first part of a frame: it waits until the GPU and the display can take another. Input that
    /// arrives meanwhile is delivered before [`Self::frame`], so that it is as fresh as it can be.
    pub fn wait_for_display(&mut self) -> Result<()> {
        if !self.pacing.is_frame_open {
            self.pacing.is_frame_open = true;
            self.device.engine.begin_frame()?;
            let mode = self.present_mode();
            self.with_output(|output| output.wait(mode))?;
            self.acquire_image()?;
        }
        Ok(())
    }

    /// Reads input, runs the panel, submits the step and the drawing together, and presents.
    pub fn frame(&mut self) -> Result<()> {
        self.wait_for_display()?;
        let log = &mut self.device.engine.log;
        if self.is_on_wayland && self.device.swapchain.mode() == Some(PresentMode::Fifo) {
            log.mark_wait(cpu_span::WAIT_FOR_COMPOSITOR);
        } else {
            log.mark("events");
        }
        self.device.engine.input_read();
        let mode = self.present_mode();
        let has_output_image = self.with_output(|output| output.acquire(mode))?;
        let has_image = self.acquire_image()?;
        let elapsed = self.pacing.begin_frame();
        self.collect_measurements();
        self.advance_tour(elapsed);
        self.jobs.deliver_finished(&mut self.workspace);
        if let Some(warning) = self.workspace.document.take_warning() {
            self.workspace.notices.warning(warning);
        }
        self.perform_actions()?;
        self.follow_export();
        self.publish_playback();

        let runs_panel_first = self.gui.needs_pass(&self.workspace);
        if runs_panel_first {
            self.run_panel()?;
        }
        let runs = self.device.engine.runs;
        self.apply_edits()?;
        self.play(elapsed)?;
        match self.step_simulation(elapsed) {
            Err(error) if error.is::<ReplayFailure>() => self.show_failure(Err(error))?,
            other => other?,
        }
        if self.device.engine.runs != runs {
            self.workspace.forget_run();
        }
        if has_image || has_output_image {
            let picture = self.draw_scene()?;
            let mut is_presented = self.with_output(|output| output.present(&picture))?;
            let image = has_image.then(|| self.compose(picture)).transpose()?;
            // This is for the frames to come. The GPU has all its work by now, so it delays nothing.
            if !runs_panel_first && self.gui.is_stale() {
                self.run_panel()?;
            }
            if let Some(image) = image {
                is_presented |= self.present(image)?;
            }
            if is_presented {
                self.pacing.frame_presented();
            }
        } else {
            self.device.engine.submit_held_steps()?;
            self.device.engine.log.mark_unseen();
            self.pacing.repaint_after(ACQUIRE_RETRY_DELAY);
        }
        self.end_frame();
        // Windows runs no `about_to_wait` while the title bar is dragged.
        if self.next_frame() == NextFrame::Now {
            self.request_frame();
        }
        Ok(())
    }

    /// A window that cannot be seen may get no redraws, so then the output is asked.
    fn request_frame(&self) {
        match &self.output {
            Some(output) if !self.can_be_seen() => output.window.request_redraw(),
            _ => self.window.request_redraw(),
        }
    }

    fn can_be_seen(&self) -> bool {
        !self.pacing.is_hidden() && self.size.min_element() > 0
    }

    fn end_frame(&mut self) {
        self.device.engine.end_frame();
        self.pacing.is_frame_open = false;
    }

    /// Hands the frames that have finished to everything that follows them.
    fn collect_measurements(&mut self) {
        let frames = std::mem::take(&mut self.device.engine.log.finished);
        let purpose = self.purpose();
        let workspace = &mut self.workspace;
        // A change of detail would end a replay, and the frames of a jump say nothing of the scene's speed.
        let engine = &self.device.engine;
        let is_after_jump = |frame: &Frame| Some(frame.number) > engine.last_jump_frame;
        if !engine.is_replaying() && frames.iter().all(is_after_jump) {
            self.detail.observe(&frames, engine, workspace, purpose);
        }
        // A comparison holds for one run of one scene.
        let has_restarted = frames
            .iter()
            .any(|frame| frame.causes.contains(&Cause::Restart));
        if has_restarted {
            workspace.measurements.comparison_result = None;
        }
        if has_restarted || workspace.controls.paused {
            self.queue_comparison = None;
        }
        if let Some(comparison) = &mut self.queue_comparison
            && let Some(change) = frames.iter().find_map(|frame| comparison.observe(frame))
        {
            self.queue_comparison = None;
            workspace.measurements.comparison_result = Some(queue_comparison::verdict(&change));
        }
        let comparison = self.queue_comparison.as_ref();
        workspace.measurements.comparison_progress = comparison.map(QueueComparison::progress);
        if let Some(report) = &mut self.report {
            report.add_frames(&frames);
        }

        let engine = &mut self.device.engine;
        let history = &mut workspace.measurements.history;
        history.add_frames(frames, workspace.display.budget_ms());
        for sample in engine.world.conservation.drain(..) {
            history.add_conservation(sample);
        }
        if let Some(statistics) = &engine.statistics {
            workspace.observe_statistics(statistics, engine.follow);
        }
    }

    fn purpose(&self) -> Purpose {
        if self.recorder.is_recording() {
            Purpose::Recording
        } else if self.queue_comparison.is_some() {
            Purpose::Comparing
        } else {
            Purpose::Playing
        }
    }

    fn wanted_detail(&self) -> Detail {
        let Workspace {
            document, controls, ..
        } = &self.workspace;
        self.detail
            .wanted(document, controls.detail, self.purpose())
    }

    fn publish_playback(&mut self) {
        let engine = &self.device.engine;
        let history = engine.history_status();
        self.jump_frames = match history.jump_target {
            Some(_) => self.jump_frames + 1,
            None => 0,
        };
        let held_time = &mut self.workspace.timeline.held_time;
        held_time.take_if(|_| !self.gui.context().input(|input| input.pointer.any_down()));
        self.workspace.playback = Playback {
            time: history.jump_target.or(*held_time).unwrap_or(engine.time()),
            picture_time: engine.time(),
            history,
            drive: LiveSession::drive_for_panel(&self.workspace, engine),
            is_jump_slow: self.jump_frames > QUICK_JUMP_FRAMES
                && !self.workspace.timeline.is_scrubbing,
            dt: engine.world.clock().dt,
            follow: engine.follow,
            bodies: engine.live_bodies(&self.workspace.document.scene, engine.time()),
            is_slow: engine.is_slow,
            is_preparing: self.device.is_preparing() || self.jobs.is_busy(),
            is_touring: self.tour.is_playing(),
            caption_opacity: self.tour.brightness(),
            recorded_frames: self.recorder.frames(),
            particle_count: engine.world.scene().count(),
            render_scale: self.device.framing.render_scale.into(),
        };
    }

    fn advance_tour(&mut self, elapsed: f64) {
        let ready = !self.device.is_preparing() && !self.detail.is_calibrating();
        match self.tour.advance(elapsed, ready) {
            Some(Ok(loaded)) => self.workspace.open_with_present_sound(loaded),
            Some(Err(error)) => self.workspace.notices.error(&error),
            None => {}
        }
    }

    fn perform_actions(&mut self) -> Result<()> {
        if !self.workspace.actions.is_empty() {
            // A screenshot of the panel can move the glyphs in their texture.
            self.gui.invalidate();
        }
        self.perform_time_actions()?;
        for action in std::mem::take(&mut self.workspace.actions) {
            let mut handler = ActionHandler {
                workspace: &mut self.workspace,
                device: &mut self.device,
                jobs: &mut self.jobs,
                recorder: &mut self.recorder,
                tour: &mut self.tour,
                queue_comparison: &mut self.queue_comparison,
                gui: &self.gui,
                window: &self.window,
            };
            let performed = handler.perform(action);
            self.show_failure(performed)?;
        }
        self.device.engine.log.mark("actions");
        Ok(())
    }

    fn run_panel(&mut self) -> Result<()> {
        let workspace = &mut self.workspace;
        let device = &mut self.device;
        self.live_session.publish(workspace, &device.engine);
        workspace.viewport.output_aspect = self.output.as_ref().map(OutputWindow::aspect);
        let repaint_delay = self.gui.run(&self.window, self.size, workspace, device)?;
        self.pacing.repaint_after(repaint_delay);
        Ok(())
    }

    /// Sends the document and the controls down to the engine.
    fn apply_edits(&mut self) -> Result<()> {
        let workspace = &mut self.workspace;
        self.detail
            .follow_document(&workspace.document, &mut workspace.controls.detail);
        let fraction = self.wanted_detail().particles;
        let document = &mut self.workspace.document;
        if document.wants_restart() {
            self.device.reset_memory_scale();
        }
        let engine = &mut self.device.engine;
        let wait = self.recorder.is_recording();
        let updated = self.requests.update(document, engine, fraction, wait);
        self.show_failure(updated)?;
        let played = self.play_opened_take();
        self.show_failure(played)?;
        let engine = &mut self.device.engine;
        // A refused Detail goes back, as a refused edit does. The governor keeps its own account.
        let controls = &mut self.workspace.controls;
        let setting = &mut controls.detail;
        if controls.target_fps.is_none()
            && let Some(running) = self.requests.take_substitute(setting.detail.particles)
        {
            setting.detail.particles = running;
            setting.is_automatic = false;
        }
        let queues = match &self.queue_comparison {
            Some(comparison) => comparison.mode_for(engine.log.next_number() - 1),
            None => self.workspace.controls.queues,
        };
        engine.set_queues(queues);
        engine.set_pointer(self.workspace.viewport.pointer);
        engine
            .free_view
            .clone_from(&self.workspace.document.free_view);
        engine.log.mark("apply edits");
        Ok(())
    }

    /// Sends the sound, the controls and the cues down to the engine.
    fn play(&mut self, elapsed: f64) -> Result<()> {
        // A blend takes as long in a recording as it would on stage.
        let seconds = match self.purpose() {
            Purpose::Recording => 1.0 / self.recorder.fps(),
            _ => elapsed,
        };
        let engine = &mut self.device.engine;
        let played = self.live_session.play(&mut self.workspace, engine, seconds);
        engine.log.mark(cpu_span::LIVE_INPUTS);
        self.show_failure(played)
    }

    fn step_simulation(&mut self, elapsed: f64) -> Result<()> {
        let follows_wall_clock = self.purpose() == Purpose::Playing;
        let paused = self.workspace.controls.paused || self.workspace.timeline.is_scrubbing;
        self.follow_loop(!paused);
        let engine = &mut self.device.engine;
        let speed = if paused { 0.0 } else { 1.0 };
        // Recording and measuring need the same simulated time in every frame, however long it takes.
        if !follows_wall_clock {
            let time_scale = engine.world.scene().time.get(Time::SCALE);
            engine.advance_by(speed * time_scale / self.recorder.fps())?;
        } else {
            engine.advance_live(speed * elapsed)?;
        }
        self.live_session.follow_picture(engine, !paused, elapsed);
        Ok(())
    }

    pub fn handle_event(&mut self, event: &WindowEvent) {
        self.tour.handle_event(event);
        match event {
            WindowEvent::Occluded(is_occluded) => self.pacing.is_occluded = *is_occluded,
            WindowEvent::Resized(size) => self.size = UVec2::new(size.width, size.height),
            _ => {}
        }
        if self.gui.handle_event(&self.window, event) {
            self.pacing.repaint_now();
        }
    }

    fn next_frame(&self) -> NextFrame {
        let has_audience = self.output.as_ref().is_some_and(OutputWindow::is_visible);
        let can_be_seen = self.can_be_seen() || has_audience;
        self.pacing.next_frame(can_be_seen, self.is_animating())
    }

    /// Between frames. If one is due, this waits for the display and asks for it.
    /// Returns how long the event loop may sleep.
    pub fn idle(&mut self, event_loop: &ActiveEventLoop) -> Result<Duration> {
        self.follow_output(event_loop)?;
        if self.next_frame() == NextFrame::Now {
            self.wait_for_display()?;
        }
        if self.pacing.is_poll_due() {
            let polled = self.poll();
            self.show_failure(polled)?;
            self.device.engine.log.mark("poll");
        }
        if let NextFrame::NotBefore(sleep) = self.next_frame() {
            self.device.engine.log.mark_unseen();
            self.end_frame();
            self.device.engine.log.rest();
            return Ok(sleep);
        }
        if self.pacing.owes_present {
            self.frame()?;
            return Ok(Duration::ZERO);
        }
        self.request_frame();
        Ok(POLL_INTERVAL)
    }

    fn is_animating(&self) -> bool {
        !self.workspace.controls.paused
            || !self.workspace.actions.is_empty()
            || !self.workspace.live.commands.is_empty()
            || self.live_session.is_animating()
            || self.device.is_busy()
            || self.tour.is_playing()
            || self.queue_comparison.is_some()
    }
}

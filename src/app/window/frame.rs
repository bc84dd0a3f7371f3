//! One frame of the window: actions, panel, edits, step, draw and present.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Tour;
use super::actions::Recording;
use super::experiment::{self, Experiment};
use super::governor::{self, Governor};
use super::running::Running;
use crate::app::ui;
use crate::gpu::{self, OverlayFrame, PresentMode};
use crate::render::Framing;
use crate::scene::Section;

impl Running {
    pub fn frame(&mut self) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now())
            .elapsed()
            .as_secs_f64();
        self.engine.begin_frame()?;
        self.observe();
        let ready = !self.engine.is_changing() && !self.engine.is_warming_up();
        match self
            .tour
            .as_mut()
            .and_then(|tour| tour.advance(elapsed.min(1.0), ready))
        {
            Some(Ok(opening)) => {
                self.workspace.document.open(opening);
                self.workspace.controls.paused = false;
            }
            Some(Err(error)) => self.workspace.complain(&error),
            None => {}
        }
        self.finish_jobs();
        self.perform_actions()?;
        self.engine.log.mark("actions");
        let overlay = self.run_panel()?;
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
        let measuring =
            self.recording.is_some() || self.report.is_some() || self.experiment.is_some();
        match workspace.controls.target_fps.filter(|_| !measuring) {
            Some(fps) if !engine.is_warming_up() => finished
                .iter()
                .for_each(|frame| self.governor.observe(frame, fps, may_thin)),
            Some(_) => {}
            None => self.governor = Governor::default(),
        }
        if !may_thin {
            self.governor.particles = 1.0;
        }
        if let Some(change) = self
            .experiment
            .as_mut()
            .and_then(|experiment| finished.iter().find_map(|frame| experiment.observe(frame)))
        {
            (self.experiment, workspace.machine.experiment_result) =
                (None, Some(experiment::verdict(&change)));
        }
        self.report
            .iter_mut()
            .for_each(|(_, frames)| frames.extend_from_slice(&finished));
        workspace.history.add_frames(
            finished,
            workspace.controls.present_mode == PresentMode::Fifo,
        );
        engine
            .statistics
            .iter()
            .for_each(|found| workspace.observe_statistics(found, engine.follow));
        engine
            .simulation
            .conservation
            .drain(..)
            .for_each(|found| workspace.history.add_conservation(found));

        let machine = &mut workspace.machine;
        (machine.time, machine.follow, machine.dt) =
            (engine.time(), engine.follow, engine.simulation.clock().dt);
        (machine.is_slow, machine.is_preparing) = (
            engine.is_slow,
            engine.is_changing() || engine.is_warming_up() || self.jobs.is_busy(),
        );
        machine.recorded_frames = self.recording.as_ref().map(Recording::frames);
        machine.experiment_progress = self.experiment.as_ref().map(Experiment::progress);
        machine.caption = self
            .tour
            .as_ref()
            .filter(|tour| tour.is_leading())
            .map(Tour::brightness);
        machine.is_touring = self.tour.is_some();
        machine.adapted = (
            engine.simulation.scene().count(),
            self.governor.render_scale,
        );
    }

    fn run_panel(&mut self) -> Result<OverlayFrame> {
        let (input, context) = (
            self.input.take_egui_input(&self.window),
            self.input.egui_ctx().clone(),
        );
        self.engine.log.mark("input");
        let mut output = context.run_ui(input, |root| ui::show(root, &mut self.workspace));
        self.input
            .handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let delay = output
            .viewport_output
            .get(&egui::ViewportId::ROOT)
            .map(|viewport| viewport.repaint_delay);
        self.next_repaint = delay.and_then(|delay| Instant::now().checked_add(delay));
        let overlay = self.overlay.prepare(&context, output);
        self.engine.log.mark("ui");
        overlay
    }

    fn apply_edits(&mut self) -> Result<()> {
        let (document, engine) = (&mut self.workspace.document, &mut self.engine);
        if document.wants_restart() {
            self.memory_scale = 1.0;
        }
        let wait = self.recording.is_some();
        match self
            .requests
            .update(document, engine, self.governor.particles, wait)
        {
            Err(error) if gpu::is_device_lost(&error) => return Err(error),
            Err(error) => {
                self.workspace.complain(&error);
                self.next_repaint = Some(Instant::now());
            }
            Ok(()) => {}
        }
        let queues = self
            .experiment
            .as_ref()
            .map_or(self.workspace.controls.queues, |experiment| {
                experiment.mode_for(engine.log.next_number() - 1)
            });
        engine.set_queues(queues);
        engine.simulation.set_pointer(self.workspace.pointer);
        Ok(())
    }

    fn advance(&mut self, elapsed: f64) -> Result<()> {
        let scale = if self.workspace.controls.paused {
            0.0
        } else {
            1.0
        };
        // Recording and measuring need the same simulated time in every frame, however long it takes.
        if self.recording.is_some() || self.experiment.is_some() {
            return self.engine.advance_by(
                scale * self.workspace.document.scene[Section::Time].number("scale")
                    / Recording::FPS,
            );
        }
        self.engine.advance_live(scale * elapsed)
    }

    fn show(&mut self, overlay: &OverlayFrame) -> Result<()> {
        // Under vsync both queue modes would take the same time.
        let fastest = self
            .experiment
            .as_ref()
            .and(self.swapchain.modes().last().copied());
        let acquired = self.swapchain.acquire(
            self.window_size(),
            fastest.unwrap_or(self.workspace.controls.present_mode),
        )?;
        self.engine.log.mark_wait("wait for an image");
        let Some(image) = acquired else {
            self.engine.log.mark_unseen();
            self.next_repaint = Some(Instant::now() + Duration::from_millis(10));
            return Ok(());
        };
        if self.swapchain.size() != self.framing.size {
            self.stop_recording();
            self.memory_scale = 1.0;
        }
        self.framing = Framing {
            size: self.swapchain.size(),
            centre: self.workspace.centre,
            zoom: self.workspace.zoom,
            render_scale: self.governor.render_scale as f32,
            fade: self
                .workspace
                .machine
                .caption
                .map_or(1.0, |brightness| brightness * brightness),
            blue_first: self.swapchain.is_bgra(),
        };
        let picture = self.draw_within_memory()?;
        self.record_frame();
        self.window.pre_present_notify();
        self.swapchain
            .present(image, &picture, &mut self.overlay, overlay)?;
        self.engine.log.mark_wait("present");
        self.frames_left = self.frames_left.map(|left| left.saturating_sub(1));
        Ok(())
    }
}

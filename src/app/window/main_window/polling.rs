//! What the window looks at a few times a second, whether or not frames are drawn.

use anyhow::Result;

use super::MainWindow;
use crate::app::ui::legend_system;
use crate::app::window::idle_inhibitor::IdleInhibitor;
use crate::app::window::launch::{monitor_name, refresh_hz};
use crate::console;
use crate::gpu::PresentMode;

impl MainWindow {
    pub(super) fn poll(&mut self) -> Result<()> {
        self.pacing.begin_poll();
        // A job may be saving the scene's own file.
        let reloaded = if self.jobs.is_busy() {
            None
        } else {
            self.workspace.document.reload_if_changed()
        };
        if reloaded.is_some() || self.jobs.any_finished() {
            self.pacing.repaint_now();
        }
        match reloaded {
            Some(Ok(())) => self.workspace.notices.info("Reloaded from disk"),
            Some(Err(error)) => self.workspace.notices.error(&error),
            None => {}
        }
        self.autosave.update(&self.workspace.document);
        self.follow_export();
        self.keep_screen_awake();
        self.poll_window();
        self.poll_device()
    }

    /// For as long as an audience may be watching, or an export is under way.
    fn keep_screen_awake(&mut self) {
        let has_audience = self.window.fullscreen().is_some() || self.output.is_some();
        let is_showing = has_audience && !self.workspace.controls.paused;
        if is_showing || self.tour.is_playing() || self.exporter.is_some() {
            self.idle_inhibitor.get_or_insert_with(IdleInhibitor::new);
        } else {
            self.idle_inhibitor = None;
        }
    }

    fn poll_window(&mut self) {
        let document = &self.workspace.document;
        let mark = if document.is_unsaved() {
            " (unsaved)"
        } else {
            ""
        };
        let title = format!("{}{mark} - Motefield", document.name());
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        self.pacing.is_minimised = self.window.is_minimized() == Some(true);
        let display = &mut self.workspace.display;
        display.refresh_hz = match &mut self.output {
            Some(output) => {
                output.poll();
                output.refresh_hz
            }
            None => refresh_hz(&self.window),
        };
        let own = self.window.current_monitor();
        display.monitors.clear();
        for (index, monitor) in self.window.available_monitors().enumerate() {
            display.monitors.push(monitor_name(index, &monitor));
            if Some(monitor) == own {
                display.own_monitor = index;
            }
        }
    }

    fn poll_device(&mut self) -> Result<()> {
        let workspace = &mut self.workspace;
        let warnings = self.device.poll_warnings()?;
        if warnings != workspace.device.warnings {
            workspace.device.warnings = warnings;
            self.pacing.repaint_now();
        }
        let remarks = self.device.engine.world.shape_remarks();
        for remark in &remarks {
            if !workspace.device.shape_remarks.contains(remark) {
                remark.print();
                workspace.notices.info(&remark.text);
            }
        }
        workspace.device.shape_remarks = remarks;
        if workspace.visibility.profiler {
            workspace.measurements.memory = self.device.memory_usage();
        }
        // Also while the profiler is closed, so that it opens on the right names.
        workspace.measurements.systems = self.device.running_systems();
        let running = self.device.engine.world.scene();
        workspace.measurements.scene_title = running.title_or("an untitled scene");
        let shows_statistics = workspace.visibility.profiler || workspace.shows_conservation();
        if shows_statistics && !workspace.controls.paused {
            self.device.engine.wants_statistics = true;
        }
        if let Some(range) = self.device.take_color_range()? {
            workspace.measurements.color_range = range;
        }
        if let Some(system) = legend_system(self.device.engine.world.scene()) {
            self.device.request_color_range(system)?;
        }
        Ok(())
    }

    pub(super) fn publish_device_info(&mut self) {
        let workspace = &mut self.workspace;
        let present_modes = self.device.swapchain.modes();
        workspace.device.adapter = self.device.engine.gpu.adapter.clone();
        workspace.display.present_modes = present_modes.into();
        workspace.controls.queues = self.device.engine.queues();
        if !present_modes.contains(&workspace.controls.present_mode) {
            let wanted = workspace.controls.present_mode.name();
            console::message!("warning: this display has no {wanted} present mode, so it is fifo");
            workspace.controls.present_mode = PresentMode::Fifo;
        }
    }
}

//! What a failure does to the window's run, and how that run ends.

use anyhow::{Context, Result};

use super::MainWindow;
use crate::app::document::print_recovery_hint;
use crate::console;
use crate::engine::ReplayFailure;
use crate::error::describe;
use crate::gpu;

impl MainWindow {
    /// Shows an error as a notice, and gives up a replay that has failed.
    /// A lost device is returned instead, so that it is opened again.
    pub(super) fn show_failure(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if !gpu::is_device_lost(&error) => {
                if error.is::<ReplayFailure>() {
                    self.device.engine.abandon_replay();
                }
                self.workspace.notices.error(&error);
                self.pacing.repaint_now();
                Ok(())
            }
            other => other,
        }
    }

    pub fn can_rebuild_after(&self, error: &anyhow::Error) -> bool {
        self.device.can_rebuild_after(error)
    }

    /// Carries on with a new device. The document and its undo history stay.
    pub fn rebuild_device(mut self, cause: &anyhow::Error) -> Result<Self> {
        let cause = describe(cause);
        let is_autosaved = self.autosave.flush(&self.workspace.document);
        self.recorder.stop(&mut self.jobs);
        self.queue_comparison = None;
        self.quick_save = None;
        // Its swapchain would keep the old device alive. It is opened again with the new one.
        self.close_output();
        self.pacing.is_frame_open = false;
        self.pacing.repaint_now();

        let loaded = self.requests.reset_for_new_engine();
        let queues = self.workspace.controls.queues;
        let rebuilt = self.device.rebuild(&self.window, &loaded, queues);
        if rebuilt.is_err() && is_autosaved {
            print_recovery_hint();
        }
        self.device = rebuilt
            .with_context(|| format!("{cause}; then the device could not be opened again"))?;
        self.gui.invalidate();
        self.device.overlay.restore_font(self.gui.context())?;

        self.workspace.forget_device();
        console::message!("warning: {cause}; the device was opened again");
        let notice = "The GPU failed and was opened again, so the scene has restarted.";
        self.workspace.notices.info(notice);
        self.publish_device_info();
        Ok(self)
    }

    pub fn is_done(&self) -> bool {
        let has_quit = self.workspace.quit && self.workspace.actions.is_empty();
        has_quit || self.pacing.reached_frame_limit()
    }

    /// Keeps unsaved work whatever the outcome, and writes the report after a clean run.
    pub fn close(mut self, outcome: Result<()>) -> Result<()> {
        let is_autosaved = self.autosave.flush(&self.workspace.document);
        self.workspace.settings.save();
        if outcome.is_err() && is_autosaved {
            print_recovery_hint();
        }
        outcome?;
        self.recorder.stop(&mut self.jobs);
        self.jobs.wait_for_all()?;
        if let Some(report) = self.report.take() {
            let scene_name = self.workspace.document.name();
            let present_mode = self.workspace.controls.present_mode;
            report.write(&mut self.device, scene_name, present_mode)?;
        }
        Ok(())
    }
}

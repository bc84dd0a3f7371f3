//! Opens and closes the output window as the user wishes, and as its monitor comes and goes.

use anyhow::Result;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::WindowId;

use super::MainWindow;
use crate::app::ui::Output;
use crate::app::window::launch::monitor_name;
use crate::app::window::output_window::{EventOutcome, OutputWindow};

fn monitor_has_gone(name: &str) -> String {
    format!("the monitor {name} has gone; the output opens again when it is back")
}

impl MainWindow {
    pub fn is_main(&self, window: WindowId) -> bool {
        window == self.window.id()
    }

    /// What can be had of the output that the user wants.
    fn possible_output(&self) -> Option<Output> {
        let monitors = &self.workspace.display.monitors;
        let wanted = self.workspace.live.output.clone();
        wanted.filter(|output| match output {
            Output::Window => true,
            Output::Monitor(name) => monitors.contains(name),
        })
    }

    /// Between two frames.
    pub(super) fn follow_output(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let possible = self.possible_output();
        if possible.as_ref() == self.output.as_ref().map(|output| &output.opened_as) {
            return Ok(());
        }
        // The window system would otherwise move it over the controls.
        if let (Some(Output::Monitor(name)), None) = (&self.workspace.live.output, &possible) {
            self.workspace.notices.warning(monitor_has_gone(name));
        }
        self.close_output();
        let Some(output) = possible else {
            return Ok(());
        };
        let monitor = match &output {
            Output::Window => None,
            Output::Monitor(name) => {
                self.workspace.notices.withdraw(&monitor_has_gone(name));
                self.find_monitor(name)
            }
        };
        match OutputWindow::open(event_loop, output, monitor, &self.device.swapchain) {
            Ok(window) => self.output = Some(window),
            Err(error) => return self.give_up_output(error),
        }
        Ok(())
    }

    fn find_monitor(&self, name: &str) -> Option<MonitorHandle> {
        let mut monitors = self.window.available_monitors().enumerate();
        let found = monitors.find(|(index, monitor)| monitor_name(*index, monitor) == name);
        found.map(|(_, monitor)| monitor)
    }

    pub(super) fn close_output(&mut self) {
        self.output = None;
        self.gui.invalidate();
        self.pacing.repaint_now();
    }

    /// Whatever befalls the output window, the show goes on in the main one.
    pub(super) fn give_up_output(&mut self, error: anyhow::Error) -> Result<()> {
        self.close_output();
        self.show_failure(Err(error.context("the output window was closed")))?;
        self.workspace.live.output = None;
        Ok(())
    }

    /// Runs a step of the output window, if there is one. Returns what that returned, or else false.
    pub(super) fn with_output(
        &mut self,
        step: impl FnOnce(&mut OutputWindow) -> Result<bool>,
    ) -> Result<bool> {
        match self.output.as_mut().map_or(Ok(false), step) {
            Err(error) => self.give_up_output(error).map(|()| false),
            done => done,
        }
    }

    /// A window that has been closed still sends its last events.
    pub fn handle_output_event(&mut self, window: WindowId, event: &WindowEvent) {
        let output = self.output.as_mut();
        let Some(output) = output.filter(|output| output.window.id() == window) else {
            return;
        };
        match output.handle_event(event) {
            EventOutcome::None => self.pacing.repaint_now(),
            EventOutcome::PassToPanel => self.handle_event(event),
            EventOutcome::Close => {
                self.workspace.live.output = None;
                self.close_output();
            }
        }
    }
}

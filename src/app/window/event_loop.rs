//! winit's event loop: it opens the main window, hands it events, and closes it.

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use winit::application::ApplicationHandler;
use winit::error::EventLoopError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use super::launch::{Launch, create_window};
use super::main_window::MainWindow;

pub fn run(launch: Launch) -> Result<()> {
    let event_loop = EventLoop::new().map_err(no_display)?;
    let mut app = App {
        launch: Some(launch),
        window: None,
        outcome: Ok(()),
    };
    let result = event_loop.run_app(&mut app);
    result.context("the window system failed")?;
    app.outcome
}

fn no_display(error: EventLoopError) -> anyhow::Error {
    // winit's message starts with its own source path.
    let message = error.to_string();
    let cause = message.rsplit(": ").next().unwrap_or_default();
    let cause = cause.trim_end_matches('.');
    anyhow!(
        "cannot open a display ({cause}). Run it on a desktop, or draw without one: \
         `motefield render --frames 60 --out picture.png`"
    )
}

struct App {
    launch: Option<Launch>,
    window: Option<MainWindow>,
    outcome: Result<()>,
}

impl App {
    fn keep_or_close(&mut self, event_loop: &ActiveEventLoop, window: Result<MainWindow>) {
        match window {
            Ok(window) => self.window = Some(window),
            Err(error) => self.close(event_loop, Err(error)),
        }
    }

    /// After a part of the window's frame: closes it if it is done, and replaces a failed device.
    fn follow_up(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        let Some(window) = &self.window else {
            return;
        };
        match result {
            Ok(()) if window.is_done() => self.close(event_loop, Ok(())),
            Ok(()) => {}
            Err(error) if window.can_rebuild_after(&error) => {
                let failed = self.window.take().expect("it has just run");
                self.keep_or_close(event_loop, failed.rebuild_device(&error));
            }
            Err(error) => self.close(event_loop, Err(error)),
        }
    }

    /// Closes while the display is still open, which Wayland's surfaces need.
    fn close(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = match self.window.take() {
            Some(window) => window.close(outcome),
            None => outcome,
        };
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some(launch) = self.launch.take() else {
            return;
        };
        let created = create_window(event_loop, &launch);
        let window = created.and_then(|window| MainWindow::new(window, launch));
        self.keep_or_close(event_loop, window);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = &mut self.window else {
            return;
        };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.close(event_loop, Ok(())),
            WindowEvent::RedrawRequested => {
                let result = window.frame();
                self.follow_up(event_loop, result);
            }
            event => window.handle_event(&event),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(window) = &mut self.window else {
            return;
        };
        if let Err(error) = crate::interrupt::check() {
            self.close(event_loop, Err(error));
            return;
        }
        let result = window.idle();
        let sleep = result.as_ref().copied().unwrap_or_default();
        event_loop.set_control_flow(ControlFlow::WaitUntil(Instant::now() + sleep));
        self.follow_up(event_loop, result.map(drop));
    }
}

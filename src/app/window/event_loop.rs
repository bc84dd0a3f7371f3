//! winit's event loop: it opens the window, hands it events, and closes it.

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use winit::application::ApplicationHandler;
use winit::error::EventLoopError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use super::launch::{Launch, create_window};
use super::loading_window::{LOADING_POLL_INTERVAL, LoadingWindow};
use super::main_window::MainWindow;
use crate::inputs::Waker;

pub fn run(launch: Launch) -> Result<()> {
    let event_loop = EventLoop::new().map_err(no_display)?;
    let proxy = event_loop.create_proxy();
    let mut app = App {
        // An event of any kind ends the loop's sleep. After the loop has ended there is nothing to wake.
        waker: Waker::new(move || _ = proxy.send_event(())),
        stage: Stage::Launching(Box::new(launch)),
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

#[derive(Default)]
enum Stage {
    Launching(Box<Launch>),
    Loading(Box<LoadingWindow>),
    Running(Box<MainWindow>),
    #[default]
    Closed,
}

impl From<LoadingWindow> for Stage {
    fn from(window: LoadingWindow) -> Self {
        Self::Loading(Box::new(window))
    }
}

impl From<MainWindow> for Stage {
    fn from(window: MainWindow) -> Self {
        Self::Running(Box::new(window))
    }
}

struct App {
    stage: Stage,
    waker: Waker,
    outcome: Result<()>,
}

impl App {
    fn enter_or_close(&mut self, event_loop: &ActiveEventLoop, next: Result<impl Into<Stage>>) {
        match next {
            Ok(next) => self.stage = next.into(),
            Err(error) => self.close(event_loop, Err(error)),
        }
    }

    /// After a part of a frame: closes a window that is done, and replaces a failed device.
    fn follow_up(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        match (std::mem::take(&mut self.stage), result) {
            (Stage::Loading(window), Ok(())) if window.is_ready() => {
                self.enter_or_close(event_loop, window.finish(self.waker.clone()));
                event_loop.set_control_flow(ControlFlow::Poll);
            }
            (Stage::Running(window), Err(error)) if window.can_rebuild_after(&error) => {
                self.enter_or_close(event_loop, window.rebuild_device(&error));
            }
            (stage, result) => {
                let is_done = matches!(&stage, Stage::Running(window) if window.is_done());
                self.stage = stage;
                if is_done || result.is_err() {
                    self.close(event_loop, result);
                }
            }
        }
    }

    /// Closes while the display is still open, which Wayland's surfaces need.
    fn close(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = match std::mem::take(&mut self.stage) {
            Stage::Running(window) => window.close(outcome),
            _ => outcome,
        };
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match std::mem::take(&mut self.stage) {
            Stage::Launching(launch) => {
                let created = create_window(event_loop, &launch);
                let window = created.and_then(|window| LoadingWindow::new(window, *launch));
                self.enter_or_close(event_loop, window);
            }
            stage => self.stage = stage,
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let result = match (&mut self.stage, event) {
            (Stage::Launching(_) | Stage::Closed, _) => return,
            (Stage::Running(window), event)
                if !window.is_main(id) && event != WindowEvent::RedrawRequested =>
            {
                return window.handle_output_event(id, &event);
            }
            (_, WindowEvent::CloseRequested | WindowEvent::Destroyed) => {
                return self.close(event_loop, Ok(()));
            }
            (Stage::Loading(window), WindowEvent::RedrawRequested) => window.draw(),
            (Stage::Running(window), WindowEvent::RedrawRequested) => window.frame(),
            (Stage::Loading(window), event) => return window.handle_event(&event),
            (Stage::Running(window), event) => return window.handle_event(&event),
        };
        self.follow_up(event_loop, result);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let sleep = match &mut self.stage {
            Stage::Launching(_) | Stage::Closed => return,
            Stage::Loading(_) => crate::interrupt::check().map(|()| LOADING_POLL_INTERVAL),
            Stage::Running(window) => {
                crate::interrupt::check().and_then(|()| window.idle(event_loop))
            }
        };
        let wake = Instant::now() + sleep.as_ref().copied().unwrap_or_default();
        event_loop.set_control_flow(ControlFlow::WaitUntil(wake));
        self.follow_up(event_loop, sleep.map(drop));
    }
}

//! The window: its event loop, and everything that only a person at it needs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::running::Running;
use super::tour::Tour;
use anyhow::{Context, Result, anyhow};
use glam::UVec2;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Fullscreen, Icon, Window, WindowId};

use crate::engine::{Opening, QueueMode};
use crate::error::refusal;
use crate::gpu::{self, PresentMode};

pub struct Launch {
    pub opening: Opening,
    pub gpu: gpu::Options,
    pub queues: QueueMode,
    pub size: Option<UVec2>,
    pub fullscreen: bool,
    pub monitor: Option<usize>,
    pub present_mode: PresentMode,
    pub frames: Option<u64>,
    pub report: Option<PathBuf>,
    pub tour: Option<Tour>,
    pub target_fps: Option<f64>,
}

pub fn run(launch: Launch) -> Result<()> {
    let event_loop = EventLoop::new().map_err(|error| {
        // winit's message starts with its own source path.
        let cause = error.to_string().rsplit(": ").next().unwrap_or_default().trim_end_matches('.').to_owned();
        anyhow!("cannot open a display ({cause}). Run it on a desktop, or draw without one: `motefield render --frames 60 --out picture.png`")
    })?;
    let mut app = App {
        launch: Some(launch),
        running: None,
        outcome: Ok(()),
    };
    event_loop
        .run_app(&mut app)
        .context("the window system failed")?;
    app.outcome
}

struct App {
    launch: Option<Launch>,
    running: Option<Running>,
    outcome: Result<()>,
}

fn icon() -> Option<Icon> {
    let image = image::load_from_memory(include_bytes!("../../../assets/icon.png"))
        .ok()?
        .into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

fn open_window(event_loop: &ActiveEventLoop, launch: &Launch) -> Result<Arc<Window>> {
    let size = launch
        .size
        .map_or(Size::from(LogicalSize::new(1280, 720)), |size| {
            PhysicalSize::new(size.x, size.y).into()
        });
    let find = |index| {
        let count = event_loop.available_monitors().count();
        event_loop.available_monitors().nth(index).ok_or_else(|| {
            refusal!(
                "there is no monitor {index}; they are counted from 0, and the last is {}",
                count.saturating_sub(1)
            )
        })
    };
    let monitor = launch.monitor.map(find).transpose()?;
    let attributes = Window::default_attributes()
        .with_title("Motefield")
        .with_window_icon(icon())
        .with_inner_size(size)
        .with_fullscreen(launch.fullscreen.then_some(Fullscreen::Borderless(monitor)));
    // The name that ties the window to its desktop entry, on both X11 and Wayland.
    #[cfg(target_os = "linux")]
    let attributes = winit::platform::wayland::WindowAttributesExtWayland::with_name(
        attributes,
        "motefield",
        "motefield",
    );
    Ok(Arc::new(
        event_loop
            .create_window(attributes)
            .context("cannot open a window")?,
    ))
}

impl App {
    fn run_on(&mut self, event_loop: &ActiveEventLoop, running: Result<Running>) {
        match running {
            Ok(running) => self.running = Some(running),
            Err(error) => self.close(event_loop, Err(error)),
        }
    }

    /// Closes while the display is still open, which Wayland's surfaces need.
    fn close(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = match self.running.take() {
            Some(running) => running.close(outcome),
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
        self.run_on(
            event_loop,
            open_window(event_loop, &launch).and_then(|window| Running::new(window, launch)),
        );
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(running) = &mut self.running else {
            return;
        };
        let outcome = match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => {
                return self.close(event_loop, Ok(()));
            }
            WindowEvent::RedrawRequested => running.frame(),
            event => return running.handle(&event),
        };
        match outcome {
            Err(error) if running.can_rebuild_after(&error) => {
                let rebuilt = self.running.take().expect("it has just run").rebuild(error);
                self.run_on(event_loop, rebuilt);
            }
            Ok(()) if !running.is_done() => {}
            outcome => self.close(event_loop, outcome),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(running) = &mut self.running else {
            return;
        };
        if let Err(error) = crate::interrupt::check() {
            return self.close(event_loop, Err(error));
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(Instant::now() + running.idle()));
    }
}

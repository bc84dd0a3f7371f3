//! What the command line asks of the window, and the system window that follows from it.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Icon, Window, WindowAttributes};

use super::tour::Tour;
use crate::engine::{LoadedScene, QueueMode};
use crate::error::refusal;
use crate::gpu::{self, PresentMode};

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1280, 720);

pub struct Launch {
    pub loaded: LoadedScene,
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
    pub osc: Option<SocketAddr>,
    pub output: Option<OutputChoice>,
}

/// Where the command line asks for the clean output.
#[derive(Clone, Copy)]
pub enum OutputChoice {
    Window,
    /// Counted from 0.
    Monitor(usize),
}

pub fn create_window(event_loop: &ActiveEventLoop, launch: &Launch) -> Result<Arc<Window>> {
    #[cfg(target_os = "linux")]
    crate::gpu::enable_monitor_events(event_loop.display_handle()?);
    let size: Size = match launch.size {
        Some(size) => PhysicalSize::new(size.x, size.y).into(),
        None => DEFAULT_SIZE.into(),
    };
    let monitor = match launch.monitor {
        Some(index) => Some(find_monitor(event_loop, index)?),
        None => None,
    };
    if let Some(OutputChoice::Monitor(index)) = launch.output {
        find_monitor(event_loop, index)?;
    }
    let attributes = window_attributes("Motefield")
        .with_inner_size(size)
        .with_fullscreen(launch.fullscreen.then_some(Fullscreen::Borderless(monitor)));
    let window = event_loop.create_window(attributes);
    Ok(Arc::new(window.context("cannot open a window")?))
}

pub fn window_attributes(title: &str) -> WindowAttributes {
    let attributes = Window::default_attributes()
        .with_title(title)
        .with_window_icon(icon());
    // The name that ties the window to its desktop entry, on both X11 and Wayland.
    #[cfg(target_os = "linux")]
    let attributes = {
        use winit::platform::wayland::WindowAttributesExtWayland;
        attributes.with_name("motefield", "motefield")
    };
    attributes
}

/// Of the window's monitor, if the window system knows it.
pub fn refresh_hz(window: &Window) -> Option<f64> {
    let millihertz = window.current_monitor()?.refresh_rate_millihertz()?;
    (millihertz > 0).then(|| f64::from(millihertz) / 1000.0)
}

/// It knows a monitor again after that has been unplugged.
pub fn monitor_name(index: usize, monitor: &MonitorHandle) -> String {
    let name = monitor.name().filter(|name| !name.is_empty());
    name.unwrap_or_else(|| format!("Monitor {index}"))
}

pub fn size_of_window(window: &Window) -> UVec2 {
    let size = window.inner_size();
    UVec2::new(size.width, size.height)
}

pub fn is_on_wayland(window: &Window) -> bool {
    let display = window.display_handle().map(|handle| handle.as_raw());
    matches!(display, Ok(RawDisplayHandle::Wayland(_)))
}

fn find_monitor(event_loop: &ActiveEventLoop, index: usize) -> Result<MonitorHandle> {
    let last = event_loop.available_monitors().count().saturating_sub(1);
    let monitor = event_loop.available_monitors().nth(index);
    monitor.ok_or_else(|| {
        refusal!("there is no monitor {index}; they are counted from 0, and the last is {last}")
    })
}

fn icon() -> Option<Icon> {
    let png = include_bytes!("../../../assets/icon.png");
    let image = image::load_from_memory(png).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

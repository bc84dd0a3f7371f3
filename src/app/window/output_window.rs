//! The clean output: a second window that shows only the picture, as on a projector.
//!
//! The scene is drawn once, at this window's size. Its display then sets the pace, and the main window shows
//! a preview whenever it has an image free. So neither a hidden nor a slower main window holds up the show.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::UVec2;
use winit::dpi::LogicalSize;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{Key, NamedKey};
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Window};

use super::launch::{is_on_wayland, refresh_hz, size_of_window, window_attributes};
use crate::app::ui::Output;
use crate::gpu::{Buffer, PresentMode, QueueId, Swapchain};
use crate::render::{Framing, Preview};

const TITLE: &str = "Motefield output";
const WINDOWED_SIZE: LogicalSize<u32> = LogicalSize::new(960, 540);
const USUAL_REFRESH_HZ: f64 = 60.0;

/// What an event of the output window means for the rest of the program.
pub enum EventOutcome {
    None,
    Close,
    /// A clicker's keys must work whichever window has the focus.
    PassToPanel,
}

/// Fields drop in this order: the swapchain goes before its window.
pub struct OutputWindow {
    preview: Preview,
    swapchain: Swapchain,
    pub window: Arc<Window>,
    pub opened_as: Output,
    size: UVec2,
    pub refresh_hz: Option<f64>,
    is_on_wayland: bool,
    is_occluded: bool,
    is_minimised: bool,
    /// Whether the last try got an image. After one that did not, none is waited for.
    has_image: bool,
    last_wait: Instant,
}

impl OutputWindow {
    /// It fills a monitor, or else it is an ordinary window.
    pub fn open(
        event_loop: &ActiveEventLoop,
        opened_as: Output,
        monitor: Option<MonitorHandle>,
        main: &Swapchain,
    ) -> Result<Self> {
        let mut attributes = window_attributes(TITLE).with_active(false);
        attributes = match monitor {
            Some(monitor) => attributes
                .with_position(monitor.position())
                .with_inner_size(monitor.size())
                .with_fullscreen(Some(Fullscreen::Borderless(Some(monitor)))),
            None => attributes.with_inner_size(WINDOWED_SIZE),
        };
        let window = event_loop.create_window(attributes);
        let window = Arc::new(window.context("cannot open the output window")?);
        window.set_cursor_visible(false);
        Ok(Self {
            preview: Preview::new(main.gpu())?,
            swapchain: main.for_another_window(window.clone())?,
            opened_as,
            size: size_of_window(&window),
            refresh_hz: refresh_hz(&window),
            is_on_wayland: is_on_wayland(&window),
            is_occluded: false,
            is_minimised: false,
            has_image: true,
            last_wait: Instant::now(),
            window,
        })
    }

    /// For what takes a round trip to ask.
    pub fn poll(&mut self) {
        self.is_minimised = self.window.is_minimized() == Some(true);
        self.refresh_hz = refresh_hz(&self.window);
    }

    pub fn handle_event(&mut self, event: &WindowEvent) -> EventOutcome {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return EventOutcome::Close,
            WindowEvent::Resized(size) => self.size = UVec2::new(size.width, size.height),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = *is_occluded,
            WindowEvent::KeyboardInput { event, .. }
                if event.logical_key == Key::Named(NamedKey::F11) =>
            {
                self.toggle_fullscreen_on(event);
            }
            WindowEvent::KeyboardInput { .. } | WindowEvent::ModifiersChanged(_) => {
                return EventOutcome::PassToPanel;
            }
            _ => {}
        }
        EventOutcome::None
    }

    fn toggle_fullscreen_on(&self, key: &KeyEvent) {
        if key.state.is_pressed() && !key.repeat {
            let is_windowed = self.window.fullscreen().is_none();
            let fullscreen = is_windowed.then_some(Fullscreen::Borderless(None));
            self.window.set_fullscreen(fullscreen);
        }
    }

    pub fn is_visible(&self) -> bool {
        !self.is_occluded && !self.is_minimised && self.size.min_element() > 0
    }

    /// The picture that it needs.
    pub fn framing(&self) -> Framing {
        Framing {
            blue_first: self.swapchain.is_bgra(),
            ..Framing::new(self.swapchain.size().max(UVec2::ONE))
        }
    }

    pub fn aspect(&self) -> f64 {
        let size = self.framing().size.as_dvec2();
        size.x / size.y
    }

    /// On Wayland a hidden window blocks for ever in a fifo present, so there a timer takes the display's place.
    fn mode_for(&self, wanted: PresentMode) -> PresentMode {
        let mode = match wanted {
            PresentMode::Fifo if self.is_on_wayland => PresentMode::Mailbox,
            other => other,
        };
        let is_offered = self.swapchain.modes().contains(&mode);
        if is_offered { mode } else { PresentMode::Fifo }
    }

    /// Waits until the next frame is due: for the display, or for a timer while that sets no pace.
    /// Returns whether there is an image.
    pub fn wait(&mut self, wanted: PresentMode) -> Result<bool> {
        let is_paced = self.has_image && self.mode_for(wanted) == wanted;
        if !is_paced {
            let period = 1.0 / self.refresh_hz.unwrap_or(USUAL_REFRESH_HZ);
            let due = self.last_wait + Duration::from_secs_f64(period);
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            // From when it was due, so that oversleeping does not add up.
            self.last_wait = due.max(Instant::now() - Duration::from_secs_f64(period));
        }
        if self.has_image && self.is_visible() {
            self.has_image = self.swapchain.acquire(self.size, self.mode_for(wanted))?;
            return Ok(self.has_image);
        }
        self.acquire(wanted)
    }

    /// Returns whether there is an image. It does not wait.
    pub fn acquire(&mut self, wanted: PresentMode) -> Result<bool> {
        let mode = self.mode_for(wanted);
        self.has_image = self.is_visible() && self.swapchain.acquire_if_free(self.size, mode)?;
        Ok(self.has_image)
    }

    /// For a picture with [`Self::framing`]. Returns whether it reached the window system.
    pub fn present(&mut self, picture: &Buffer<u32>) -> Result<bool> {
        if !self.has_image {
            return Ok(false);
        }
        let image = self.swapchain.compose_alone(picture)?;
        self.swapchain.present(image)
    }

    /// Submits the scaling of its picture into the main window's frame.
    pub fn draw_preview(&mut self, picture: &Buffer<u32>, framing: Framing) -> Result<Buffer<u32>> {
        let drawn_with = self.framing();
        let (op, preview) = self.preview.scale(picture, drawn_with, framing)?;
        self.swapchain.gpu().submit(QueueId::Graphics, &[op], &[])?;
        Ok(preview)
    }
}

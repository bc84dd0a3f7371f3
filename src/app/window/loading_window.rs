//! The window from its first moment until the scene's kernels are built, which with cold caches takes
//! a second or more.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use winit::event::WindowEvent;
use winit::window::Window;

use super::detail::DetailControl;
use super::device::OpeningDevice;
use super::gui::Gui;
use super::launch::{Launch, size_of_window};
use super::main_window::MainWindow;
use crate::app::ui::{self, Settings};
use crate::gpu::{PresentMode, QueueId, Swapchain};
use crate::inputs::Waker;

/// How often to look whether the kernels are built.
pub const LOADING_POLL_INTERVAL: Duration = Duration::from_millis(4);

/// Fields drop in this order, as [`MainWindow`]'s do.
pub struct LoadingWindow {
    launch: Launch,
    settings: Settings,
    detail: DetailControl,
    first_drawn: Option<Instant>,
    device: OpeningDevice,
    gui: Gui,
    window: Arc<Window>,
}

impl LoadingWindow {
    pub fn new(window: Arc<Window>, launch: Launch) -> Result<Self> {
        let swapchain = Swapchain::new(window.clone(), &launch.gpu)?;
        let gui = Gui::new(&window, swapchain.gpu());
        let detail = DetailControl::new(&swapchain.gpu().adapter, launch.report.is_some());
        let mut first = launch.loaded.clone();
        let setting = detail.first_setting(&first.name, &first.scene, first.may_be_fitted);
        first.scene = first.scene.scaled(setting.detail.particles);
        let device = OpeningDevice::new(swapchain, &launch.gpu, &first, launch.queues)?;
        let mut loading = Self {
            launch,
            settings: Settings::load(),
            detail,
            first_drawn: None,
            device,
            gui,
            window,
        };
        loading.draw()?;
        Ok(loading)
    }

    /// It stands still, and leaves the processor to the compilers.
    pub fn draw(&mut self) -> Result<()> {
        let OpeningDevice {
            overlay, swapchain, ..
        } = &mut self.device;
        let mut mode = self.launch.present_mode;
        if !swapchain.modes().contains(&mode) {
            mode = PresentMode::Fifo;
        }
        if !swapchain.acquire(size_of_window(&self.window), mode)? {
            return Ok(());
        }
        let loaded = &self.launch.loaded;
        // A tour starts from black.
        let is_blank = self.launch.tour.is_some();
        let scale = self.window.scale_factor() as f32 * self.settings.ui_scale;
        let frame = self
            .gui
            .run_without_input(swapchain.size(), scale, overlay, |root| {
                if !is_blank {
                    ui::loading_screen(root, loaded);
                }
            })?;
        let image = swapchain.compose(None, overlay, &frame)?;
        swapchain.present(image)?;
        if self.first_drawn.is_none() {
            let gpu = swapchain.gpu();
            gpu.wait(gpu.latest(QueueId::Graphics))?;
            self.first_drawn = Some(Instant::now());
        }
        Ok(())
    }

    /// Input is kept for the scene's first frame.
    pub fn handle_event(&mut self, event: &WindowEvent) {
        self.gui.handle_event(&self.window, event);
    }

    pub fn is_ready(&self) -> bool {
        self.device.engine.is_ready()
    }

    pub fn finish(self, waker: Waker) -> Result<MainWindow> {
        let mut device = self.device.finish()?;
        device.engine.log.loading_screen_drawn = self.first_drawn;
        MainWindow::new(
            self.window,
            self.gui,
            device,
            self.detail,
            self.launch,
            self.settings,
            waker,
        )
    }
}

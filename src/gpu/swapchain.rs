//! A window's swapchain, and the binary semaphores of acquire and present.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use ash::{khr, vk};
use glam::UVec2;

use super::adapter::Adapter;
use super::buffer::Buffer;
use super::context::{Gpu, Options};
use super::fault_injection::{Fault, Override};
use super::image::create_view;
use super::instance::Instance;
use super::overlay::{COMPOSE_PASSES, Overlay, OverlayFrame};
use super::recorder::Recorder;
use super::submit::PresentSemaphores;
use super::surface::{
    PresentMode, Surface, Window, choose_composite_alpha, choose_image_count, choose_size,
};
use super::target::{Target, copy_picture};
use super::ticket::{QueueId, Ticket};

/// Presents that may be under way at once.
const PRESENTS_IN_FLIGHT: usize = 3;
/// A compositor may hold every image of a hidden window for ever.
const ACQUIRE_TIMEOUT: Duration = Duration::from_millis(100);

struct SwapImage {
    raw: vk::Image,
    view: vk::ImageView,
    /// Signalled by the submit that draws the image, and waited for by its present. Nothing tells
    /// when a present has finished waiting except getting the same image again, so each image has
    /// its own.
    drawn: vk::Semaphore,
}

/// Signalled by acquire, and waited for by the submit that draws the image.
/// Once that submit is done the wait is over and the semaphore is free.
#[derive(Clone, Copy)]
struct AcquireSemaphore {
    raw: vk::Semaphore,
    last_wait: Ticket,
}

/// An image whose drawing is submitted. It must be presented next.
pub struct Composed {
    index: u32,
}

pub struct Swapchain {
    gpu: Arc<Gpu>,
    swapchains: khr::swapchain::Device,
    surface: Surface,
    raw: vk::SwapchainKHR,
    format: vk::SurfaceFormatKHR,
    modes: Vec<PresentMode>,
    images: Vec<SwapImage>,
    size: UVec2,
    /// The window size and mode that the swapchain was made for; `None` when it must be made again.
    made_for: Option<(UVec2, PresentMode)>,
    /// Oldest first.
    acquires: VecDeque<AcquireSemaphore>,
    /// The image that is acquired and not yet presented. The oldest of `acquires` is its semaphore.
    acquired: Option<u32>,
    /// How many times it has been made.
    generation: u64,
}

impl Swapchain {
    /// Opens the best device that can show this window.
    pub fn new(window: Arc<dyn Window>, options: &Options) -> Result<Self> {
        let display = window.display_handle()?.as_raw();
        let instance = Arc::new(Instance::new(options.validate, Some(display))?);
        let adapters = Adapter::list(&instance)?;
        let surface = Surface::new(instance.clone(), window)?;
        let adapter = surface.choose_adapter(adapters, options.device.as_deref())?;
        let presents = true;
        let gpu = Gpu::new(instance, adapter, options, presents)?;
        Self::on_device(gpu, surface)
    }

    /// One more on the same device, for a window on the same display.
    pub fn for_another_window(&self, window: Arc<dyn Window>) -> Result<Self> {
        let surface = Surface::new(self.gpu.instance.clone(), window)?;
        ensure!(
            surface.is_supported_by(&self.gpu.adapter)?,
            "the GPU cannot present to this window"
        );
        Self::on_device(self.gpu.clone(), surface)
    }

    fn on_device(gpu: Arc<Gpu>, surface: Surface) -> Result<Self> {
        let prefer_srgb = gpu.faults().is_set(Override::SrgbSwapchain);
        let mut this = Self {
            swapchains: khr::swapchain::Device::new(&gpu.instance.raw, &gpu.device),
            format: surface.format(&gpu.adapter, prefer_srgb)?,
            modes: surface.present_modes(&gpu.adapter)?,
            gpu,
            surface,
            raw: Default::default(),
            images: Vec::new(),
            size: UVec2::ZERO,
            made_for: None,
            acquires: VecDeque::new(),
            acquired: None,
            generation: 0,
        };
        for _ in 0..PRESENTS_IN_FLIGHT {
            let raw = this.create_semaphore()?;
            this.acquires.push_back(AcquireSemaphore {
                raw,
                last_wait: Ticket::default(),
            });
        }
        Ok(this)
    }

    fn create_semaphore(&self) -> Result<vk::Semaphore> {
        self.gpu.faults().check_allocation()?;
        // SAFETY: a plain binary semaphore.
        Ok(unsafe { self.gpu.device.create_semaphore(&Default::default(), None) }?)
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn mode(&self) -> Option<PresentMode> {
        self.made_for.map(|(_, mode)| mode)
    }

    /// Changes whenever it is made again.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn modes(&self) -> &[PresentMode] {
        &self.modes
    }

    /// For [`Self::compose`]. Each acquire waits for the draw whose mesh buffers the overlay takes next.
    pub fn create_overlay(&self) -> Result<Overlay> {
        Overlay::new(self.gpu.clone(), self.format.format, PRESENTS_IN_FLIGHT)
    }

    /// Whether pictures must have blue in their first byte.
    pub fn is_bgra(&self) -> bool {
        matches!(
            self.format.format,
            vk::Format::B8G8R8A8_UNORM | vk::Format::B8G8R8A8_SRGB
        )
    }

    /// Waits for an image, unless it already holds one of this size and mode. Returns whether there
    /// is one to present to. `mode` must be one of [`Self::modes`].
    pub fn acquire(&mut self, window_size: UVec2, mode: PresentMode) -> Result<bool> {
        let result = self.try_acquire(window_size, mode, ACQUIRE_TIMEOUT);
        Ok(self.recover(result)? == Some(true))
    }

    /// The same, but it only takes an image that is free already.
    pub fn acquire_if_free(&mut self, window_size: UVec2, mode: PresentMode) -> Result<bool> {
        let result = self.try_acquire(window_size, mode, Duration::ZERO);
        Ok(self.recover(result)? == Some(true))
    }

    fn try_acquire(
        &mut self,
        window_size: UVec2,
        mode: PresentMode,
        timeout: Duration,
    ) -> Result<bool> {
        if window_size.min_element() > 0 && self.made_for != Some((window_size, mode)) {
            self.recreate(window_size, mode)?;
        }
        if self.made_for != Some((window_size, mode)) {
            return Ok(false);
        }
        if self.acquired.is_some() {
            return Ok(true);
        }
        let semaphore = self.acquires[0];
        self.gpu.wait(semaphore.last_wait)?;
        self.gpu.faults().check(Fault::SurfaceLost)?;
        self.gpu.faults().check(Fault::OutOfDate)?;
        let timeout = timeout.as_nanos() as u64;
        // SAFETY: the semaphore's last wait is done, so it is unsignalled with nothing pending.
        let acquired = unsafe {
            self.swapchains
                .acquire_next_image(self.raw, timeout, semaphore.raw, vk::Fence::null())
        };
        match acquired {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => {}
            // A suboptimal image is still an image: its present reports the same,
            // and that recreates.
            Ok((index, _suboptimal)) => self.acquired = Some(index),
            Err(error) => return Err(error.into()),
        }
        Ok(self.acquired.is_some())
    }

    /// Notes the submit that waits for the acquired image's semaphore.
    fn acquire_waited_for(&mut self, ticket: Ticket) {
        self.acquired = None;
        self.acquires[0].last_wait = ticket;
        self.acquires.rotate_left(1);
    }

    /// Gives up an image that will not be presented. Its semaphore may not be used again or
    /// destroyed until something has waited for it.
    fn abandon_image(&mut self) -> Result<()> {
        if self.acquired.is_some() {
            let semaphores = Some(PresentSemaphores {
                acquired: self.acquires[0].raw,
                drawn: None,
            });
            let ticket = self
                .gpu
                .submit_with(QueueId::Graphics, &[], semaphores, 0, |_| Ok(()))?;
            self.acquire_waited_for(ticket);
        }
        Ok(())
    }

    /// Absorbs the errors that a new swapchain or surface puts right.
    fn recover<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        match error.downcast_ref() {
            Some(&vk::Result::ERROR_OUT_OF_DATE_KHR) => {}
            Some(&vk::Result::ERROR_SURFACE_LOST_KHR) => {
                self.abandon_image()?;
                self.destroy_swapchain();
                self.surface.recreate()?;
            }
            _ => return Err(error.context("cannot show the frame")),
        }
        self.made_for = None;
        Ok(None)
    }

    fn recreate(&mut self, window_size: UVec2, mode: PresentMode) -> Result<()> {
        self.made_for = None;
        self.abandon_image()?;
        let capabilities = self.surface.capabilities(&self.gpu.adapter)?;
        let size = choose_size(&capabilities, window_size);
        if size.min_element() == 0 {
            return Ok(());
        }
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST;
        ensure!(
            capabilities.supported_usage_flags.contains(usage),
            "the driver cannot copy to the window"
        );
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface.raw)
            .min_image_count(choose_image_count(&capabilities))
            .image_format(self.format.format)
            .image_color_space(self.format.color_space)
            .image_extent(vk::Extent2D {
                width: size.x,
                height: size.y,
            })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(choose_composite_alpha(&capabilities))
            .present_mode(mode.raw())
            .clipped(true)
            .old_swapchain(self.raw);
        self.gpu.faults().check_allocation()?;
        // SAFETY: every value in `info` is one that the surface offers.
        let made = unsafe { self.swapchains.create_swapchain(&info, None) };
        // The old one is retired even when that failed.
        self.destroy_swapchain();
        self.raw = made?;
        // SAFETY: the swapchain is alive.
        for raw in unsafe { self.swapchains.get_swapchain_images(self.raw) }? {
            // Listed before its view is made, so that a failure leaks neither.
            let drawn = self.create_semaphore()?;
            let image = self.images.push_mut(SwapImage {
                raw,
                view: Default::default(),
                drawn,
            });
            // SAFETY: a swapchain's images have memory and its format.
            image.view = unsafe {
                create_view(
                    &self.gpu,
                    raw,
                    vk::ImageViewType::TYPE_2D,
                    self.format.format,
                )
            }?;
        }
        self.size = size;
        self.generation += 1;
        self.made_for = Some((window_size, mode));
        Ok(())
    }

    /// Submits the drawing of the acquired image: `picture`, which the graphics queue made at
    /// [`Self::size`], under the overlay.
    pub fn compose(
        &mut self,
        picture: Option<&Buffer<u32>>,
        overlay: &mut Overlay,
        frame: &OverlayFrame,
    ) -> Result<Composed> {
        self.submit_drawing(|recorder, target| overlay.compose(recorder, picture, target, frame))
    }

    /// The same with no overlay.
    pub fn compose_alone(&mut self, picture: &Buffer<u32>) -> Result<Composed> {
        self.submit_drawing(|recorder, target| {
            copy_picture(recorder, picture, target);
            Ok(())
        })
    }

    /// `draw` leaves the image a colour attachment.
    fn submit_drawing(
        &mut self,
        draw: impl FnOnce(&mut Recorder, &Target) -> Result<()>,
    ) -> Result<Composed> {
        let index = self.acquired.expect("`acquire` has returned an image");
        let SwapImage { raw, view, drawn } = self.images[index as usize];
        let acquired = self.acquires[0].raw;
        let target = Target {
            image: raw,
            view,
            size: self.size,
        };
        let semaphores = Some(PresentSemaphores {
            acquired,
            drawn: Some(drawn),
        });
        let record = |recorder: &mut Recorder| {
            draw(recorder, &target)?;
            recorder.transition(
                raw,
                vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
                vk::ImageLayout::PRESENT_SRC_KHR,
            );
            Ok(())
        };
        let ticket =
            self.gpu
                .submit_with(QueueId::Graphics, &[], semaphores, COMPOSE_PASSES, record)?;
        self.acquire_waited_for(ticket);
        Ok(Composed { index })
    }

    /// Returns whether the image reached the window system. Some drivers wait for the display here.
    pub fn present(&mut self, image: Composed) -> Result<bool> {
        let waits = [self.images[image.index as usize].drawn];
        let swapchains = [self.raw];
        let indices = [image.index];
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        let queue = self.gpu.queue(QueueId::Graphics);
        let presented = self.gpu.faults().check(Fault::PresentLost).and_then(|()| {
            // SAFETY: the image is acquired, its semaphore's signal is submitted,
            // and the queue is locked.
            unsafe { self.swapchains.queue_present(queue.raw, &info) }
        });
        drop(queue);
        let injected = self.gpu.faults().check(Fault::Suboptimal).is_err();
        let is_suboptimal = self.recover(presented.map_err(Into::into))?;
        if is_suboptimal == Some(true) || injected {
            self.made_for = None;
        }
        Ok(is_suboptimal.is_some())
    }

    fn destroy_swapchain(&mut self) {
        let device = &self.gpu.device;
        // Presents signal nothing, so only an idle queue shows that they are done with these.
        let queue = self.gpu.queue(QueueId::Graphics);
        // SAFETY: the queue is locked. A lost device counts as idle.
        let _ = unsafe { device.queue_wait_idle(queue.raw) };
        drop(queue);
        let swapchain = std::mem::take(&mut self.raw);
        // SAFETY: the queue that used them has gone idle.
        unsafe {
            for image in self.images.drain(..) {
                device.destroy_image_view(image.view, None);
                device.destroy_semaphore(image.drawn, None);
            }
            self.swapchains.destroy_swapchain(swapchain, None);
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // On a lost device nothing is pending.
        let _ = self.abandon_image();
        self.destroy_swapchain();
        for semaphore in &self.acquires {
            // SAFETY: the queue that waited for it is idle.
            unsafe { self.gpu.device.destroy_semaphore(semaphore.raw, None) };
        }
    }
}

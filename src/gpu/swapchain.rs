//! A window's surface and swapchain, and the binary semaphores of acquire and present.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ash::{khr, vk};
use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::adapter::Adapter;
use super::buffer::Buffer;
use super::device::{Gpu, Options};
use super::fault_injection::{Fault, Override};
use super::image::create_view;
use super::instance::Instance;
use super::overlay::{COMPOSE_PASSES, Overlay, OverlayFrame, Target, copy_picture};
use super::queue::{PresentSemaphores, QueueId, Ticket};
use super::recorder::Recorder;

/// Presents that may be under way at once.
pub(super) const PRESENTS_IN_FLIGHT: usize = 3;
/// Triple buffering, where the surface allows it.
const WANTED_IMAGES: u32 = 3;
/// A compositor may hold every image of a hidden window for ever.
const ACQUIRE_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum PresentMode {
    /// Wait for the display (vsync)
    #[default]
    Fifo,
    /// Run freely, and show the newest frame without tearing
    Mailbox,
    /// Run freely, and tear
    Immediate,
}

impl PresentMode {
    pub const ALL: [Self; 3] = [Self::Fifo, Self::Mailbox, Self::Immediate];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fifo => "fifo",
            Self::Mailbox => "mailbox",
            Self::Immediate => "immediate",
        }
    }

    fn raw(self) -> vk::PresentModeKHR {
        match self {
            Self::Fifo => vk::PresentModeKHR::FIFO,
            Self::Mailbox => vk::PresentModeKHR::MAILBOX,
            Self::Immediate => vk::PresentModeKHR::IMMEDIATE,
        }
    }
}

pub trait Window: HasDisplayHandle + HasWindowHandle {}
impl<T: HasDisplayHandle + HasWindowHandle> Window for T {}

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
    window: Arc<dyn Window>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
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

fn create_surface(instance: &Instance, window: &dyn Window) -> Result<vk::SurfaceKHR> {
    let display = window.display_handle()?.as_raw();
    let window = window.window_handle()?.as_raw();
    // SAFETY: the instance has this display's extensions, and `Swapchain` keeps the window alive.
    unsafe { ash_window::create_surface(&instance.entry, &instance.raw, display, window, None) }
        .context("cannot draw to the window")
}

/// Pictures arrive as encoded bytes and are copied, not converted,
/// so any 8-bit format shows them alike.
/// egui blends best on a UNORM one.
fn choose_format(
    offered: &[vk::SurfaceFormatKHR],
    prefer_srgb: bool,
) -> Option<vk::SurfaceFormatKHR> {
    let unorm = [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM];
    let srgb = [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB];
    let wanted = if prefer_srgb {
        [srgb, unorm]
    } else {
        [unorm, srgb]
    };
    let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
    wanted
        .into_iter()
        .flatten()
        .map(|format| vk::SurfaceFormatKHR {
            format,
            color_space,
        })
        .find(|format| offered.contains(format))
}

/// On Wayland the surface has no size of its own, and takes the window's.
fn choose_size(capabilities: &vk::SurfaceCapabilitiesKHR, window: UVec2) -> UVec2 {
    let size = |extent: vk::Extent2D| UVec2::new(extent.width, extent.height);
    match size(capabilities.current_extent) {
        UVec2::MAX => window
            .max(size(capabilities.min_image_extent))
            .min(size(capabilities.max_image_extent)),
        current => current,
    }
}

fn choose_image_count(capabilities: &vk::SurfaceCapabilitiesKHR) -> u32 {
    let wanted = capabilities.min_image_count.max(WANTED_IMAGES);
    match capabilities.max_image_count {
        // No limit.
        0 => wanted,
        max => wanted.min(max),
    }
}

/// The lowest bit that is offered, which is `OPAQUE` if that is.
fn choose_composite_alpha(capabilities: &vk::SurfaceCapabilitiesKHR) -> vk::CompositeAlphaFlagsKHR {
    let offered = capabilities.supported_composite_alpha.as_raw();
    vk::CompositeAlphaFlagsKHR::from_raw(1 << offered.trailing_zeros())
}

/// Like [`Adapter::choose`], among the devices that can present to the window.
fn choose_adapter(
    instance: &Instance,
    window: &dyn Window,
    wanted: Option<&str>,
) -> Result<Adapter> {
    let surfaces = khr::surface::Instance::new(&instance.entry, &instance.raw);
    let mut adapters = Adapter::list(instance)?;
    let probe = create_surface(instance, window)?;
    for adapter in &mut adapters {
        if adapter.unusable.is_some() {
            continue;
        }
        let family = adapter.queues.graphics;
        // SAFETY: the surface and the device come from one instance.
        let presents =
            unsafe { surfaces.get_physical_device_surface_support(adapter.handle, family, probe) };
        if presents != Ok(true) || !adapter.has(khr::swapchain::NAME) {
            adapter.unusable = Some("it cannot present to this display".into());
        }
    }
    // SAFETY: no swapchain was made on it.
    unsafe { surfaces.destroy_surface(probe, None) };
    Adapter::choose(adapters, wanted)
}

impl Swapchain {
    /// Opens the best device that can show this window.
    pub fn new(window: Arc<dyn Window>, options: &Options) -> Result<Self> {
        let instance = Instance::new(options.validate, Some(window.display_handle()?.as_raw()))?;
        let adapter = choose_adapter(&instance, &*window, options.device.as_deref())?;
        let presents = true;
        let gpu = Gpu::new(Arc::new(instance), adapter, options, presents)?;
        Self::on_device(gpu, window)
    }

    /// One more on the same device, for a window on the same display.
    pub fn for_another_window(&self, window: Arc<dyn Window>) -> Result<Self> {
        Self::on_device(self.gpu.clone(), window)
    }

    fn on_device(gpu: Arc<Gpu>, window: Arc<dyn Window>) -> Result<Self> {
        let surfaces = khr::surface::Instance::new(&gpu.instance.entry, &gpu.instance.raw);
        let mut this = Self {
            swapchains: khr::swapchain::Device::new(&gpu.instance.raw, &gpu.device),
            surface: create_surface(&gpu.instance, &*window)?,
            gpu,
            window,
            surfaces,
            raw: Default::default(),
            format: Default::default(),
            modes: Vec::new(),
            images: Vec::new(),
            size: UVec2::ZERO,
            made_for: None,
            acquires: VecDeque::new(),
            acquired: None,
            generation: 0,
        };
        let physical = this.gpu.adapter.handle;
        let surfaces = &this.surfaces;
        let family = this.gpu.adapter.queues.graphics;
        // SAFETY: the surface and the device come from one instance.
        let presents = unsafe {
            surfaces.get_physical_device_surface_support(physical, family, this.surface)
        }?;
        anyhow::ensure!(presents, "the GPU cannot present to this window");
        // SAFETY: the device supports the surface.
        let formats =
            unsafe { surfaces.get_physical_device_surface_formats(physical, this.surface) }?;
        // SAFETY: the device supports the surface.
        let modes =
            unsafe { surfaces.get_physical_device_surface_present_modes(physical, this.surface) }?;
        let prefer_srgb = this.gpu.faults.is_set(Override::SrgbSwapchain);
        this.format = choose_format(&formats, prefer_srgb)
            .context("the display offers no 8-bit colour format; set it to 24-bit colour")?;
        this.modes = PresentMode::ALL
            .into_iter()
            .filter(|mode| modes.contains(&mode.raw()))
            .collect();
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
        self.gpu.faults.check_allocation()?;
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

    pub(super) fn format(&self) -> vk::Format {
        self.format.format
    }

    /// Whether pictures must have blue in their first byte.
    pub fn is_bgra(&self) -> bool {
        matches!(
            self.format(),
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
        self.gpu.faults.check(Fault::SurfaceLost)?;
        self.gpu.faults.check(Fault::OutOfDate)?;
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
                self.destroy_surface();
                self.surface = create_surface(&self.gpu.instance, &*self.window)?;
            }
            _ => return Err(error.context("cannot show the frame")),
        }
        self.made_for = None;
        Ok(None)
    }

    fn recreate(&mut self, window_size: UVec2, mode: PresentMode) -> Result<()> {
        self.made_for = None;
        self.abandon_image()?;
        // SAFETY: the device supports the surface.
        let capabilities = unsafe {
            self.surfaces
                .get_physical_device_surface_capabilities(self.gpu.adapter.handle, self.surface)
        }?;
        let size = choose_size(&capabilities, window_size);
        if size.min_element() == 0 {
            return Ok(());
        }
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST;
        anyhow::ensure!(
            capabilities.supported_usage_flags.contains(usage),
            "the driver cannot copy to the window"
        );
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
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
        self.gpu.faults.check_allocation()?;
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
        let presented = self.gpu.faults.check(Fault::PresentLost).and_then(|()| {
            // SAFETY: the image is acquired, its semaphore's signal is submitted,
            // and the queue is locked.
            unsafe { self.swapchains.queue_present(queue.raw, &info) }
        });
        drop(queue);
        let injected = self.gpu.faults.check(Fault::Suboptimal).is_err();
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

    fn destroy_surface(&mut self) {
        self.destroy_swapchain();
        let surface = std::mem::take(&mut self.surface);
        // SAFETY: its swapchain is gone.
        unsafe { self.surfaces.destroy_surface(surface, None) };
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // On a lost device nothing is pending.
        let _ = self.abandon_image();
        self.destroy_surface();
        for semaphore in &self.acquires {
            // SAFETY: the queue that waited for it is idle.
            unsafe { self.gpu.device.destroy_semaphore(semaphore.raw, None) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surface_without_a_size_takes_the_windows() {
        let extent = |width, height| vk::Extent2D { width, height };
        let surface = vk::SurfaceCapabilitiesKHR::default()
            .min_image_extent(extent(1, 1))
            .max_image_extent(extent(4096, 4096));
        let window = UVec2::new(801, 5000);
        assert_eq!(
            choose_size(&surface.current_extent(extent(u32::MAX, u32::MAX)), window),
            UVec2::new(801, 4096)
        );
        assert_eq!(
            choose_size(&surface.current_extent(extent(640, 0)), window),
            UVec2::new(640, 0)
        );
    }
}

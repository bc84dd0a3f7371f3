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
use super::overlay::{Overlay, OverlayFrame, Target};
use super::queue::{Presenting, QueueId, Ticket};

/// Presents that may be under way at once.
pub(super) const PRESENTS_IN_FLIGHT: usize = 3;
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
        ["fifo", "mailbox", "immediate"][self as usize]
    }

    fn raw(self) -> vk::PresentModeKHR {
        [
            vk::PresentModeKHR::FIFO,
            vk::PresentModeKHR::MAILBOX,
            vk::PresentModeKHR::IMMEDIATE,
        ][self as usize]
    }
}

pub trait Window: HasDisplayHandle + HasWindowHandle {}
impl<T: HasDisplayHandle + HasWindowHandle> Window for T {}

struct SwapImage {
    raw: vk::Image,
    view: vk::ImageView,
    /// Signalled by the submit that draws the image, and waited for by its present. Nothing tells when
    /// a present has finished waiting except getting the same image again, so each image has its own.
    drawn: vk::Semaphore,
}

/// An image to draw to. It must be presented.
pub struct Acquired {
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
    /// Signalled by acquire, and waited for by the submit whose ticket stands beside it. Once that
    /// submit is done the wait is over and the semaphore is free. Oldest first.
    acquires: VecDeque<(vk::Semaphore, Ticket)>,
}

fn create_surface(instance: &Instance, window: &dyn Window) -> Result<vk::SurfaceKHR> {
    let (display, window) = (
        window.display_handle()?.as_raw(),
        window.window_handle()?.as_raw(),
    );
    // SAFETY: the instance has this display's extensions, and `Swapchain` keeps the window alive.
    unsafe { ash_window::create_surface(&instance.entry, &instance.raw, display, window, None) }
        .context("cannot draw to the window")
}

/// Pictures arrive as encoded bytes and are copied, not converted, so any 8-bit format shows them alike.
/// egui blends best on a UNORM one.
fn choose_format(
    offered: &[vk::SurfaceFormatKHR],
    prefer_srgb: bool,
) -> Option<vk::SurfaceFormatKHR> {
    use vk::Format as F;
    let mut wanted = [
        F::B8G8R8A8_UNORM,
        F::R8G8B8A8_UNORM,
        F::B8G8R8A8_SRGB,
        F::R8G8B8A8_SRGB,
    ];
    wanted.rotate_left(if prefer_srgb { 2 } else { 0 });
    let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
    wanted
        .into_iter()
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

impl Swapchain {
    /// Opens the best device that can show this window.
    pub fn new(window: Arc<dyn Window>, options: &Options) -> Result<Self> {
        let instance = Instance::new(options.validate, Some(window.display_handle()?.as_raw()))?;
        let surfaces = khr::surface::Instance::new(&instance.entry, &instance.raw);
        let mut adapters = Adapter::list(&instance)?;
        let probe = create_surface(&instance, &*window)?;
        for adapter in adapters
            .iter_mut()
            .filter(|adapter| adapter.unusable.is_none())
        {
            // SAFETY: the surface and the device come from one instance.
            let presents = unsafe {
                surfaces.get_physical_device_surface_support(
                    adapter.handle,
                    adapter.queues.graphics,
                    probe,
                )
            };
            if presents != Ok(true) || !adapter.has(khr::swapchain::NAME) {
                adapter.unusable = Some("it cannot present to this display".into());
            }
        }
        // SAFETY: no swapchain was made on it.
        unsafe { surfaces.destroy_surface(probe, None) };
        let gpu = Gpu::new(
            instance,
            Adapter::choose(adapters, options.device.as_deref())?,
            options,
            true,
        )?;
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
        };
        let physical = this.gpu.adapter.handle;
        // SAFETY: the device supports the surface.
        let (formats, modes) = unsafe {
            (
                this.surfaces
                    .get_physical_device_surface_formats(physical, this.surface)?,
                this.surfaces
                    .get_physical_device_surface_present_modes(physical, this.surface)?,
            )
        };
        this.format = choose_format(&formats, this.gpu.faults.is_set(Override::SrgbSwapchain))
            .context("the display offers no 8-bit colour format; set it to 24-bit colour")?;
        this.modes = PresentMode::ALL
            .into_iter()
            .filter(|mode| modes.contains(&mode.raw()))
            .collect();
        for _ in 0..PRESENTS_IN_FLIGHT {
            this.acquires
                .push_back((this.create_semaphore()?, Ticket::default()));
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

    /// `None` means that there is nothing to draw to this time. `mode` must be one of [`Self::modes`].
    pub fn acquire(&mut self, window_size: UVec2, mode: PresentMode) -> Result<Option<Acquired>> {
        let result = self.try_acquire(window_size, mode);
        self.recover(result).map(Option::flatten)
    }

    fn try_acquire(&mut self, window_size: UVec2, mode: PresentMode) -> Result<Option<Acquired>> {
        if window_size.min_element() > 0 && self.made_for != Some((window_size, mode)) {
            self.recreate(window_size, mode)?;
        }
        if self.made_for != Some((window_size, mode)) {
            return Ok(None);
        }
        let (semaphore, last_wait) = self.acquires[0];
        self.gpu.wait(last_wait)?;
        self.gpu.faults.check(Fault::SurfaceLost)?;
        self.gpu.faults.check(Fault::OutOfDate)?;
        // SAFETY: the semaphore's last wait is done, so it is unsignalled with nothing pending.
        match unsafe {
            self.swapchains.acquire_next_image(
                self.raw,
                ACQUIRE_TIMEOUT.as_nanos() as u64,
                semaphore,
                vk::Fence::null(),
            )
        } {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
            // A suboptimal image is still an image: its present reports the same, and that recreates.
            result => Ok(Some(Acquired { index: result?.0 })),
        }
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
        let most = if capabilities.max_image_count == 0 {
            u32::MAX
        } else {
            capabilities.max_image_count
        };
        // The lowest bit is `OPAQUE`, wherever that is offered.
        let alpha = 1
            << capabilities
                .supported_composite_alpha
                .as_raw()
                .trailing_zeros();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
            .min_image_count(capabilities.min_image_count.max(3).min(most))
            .image_format(self.format.format)
            .image_color_space(self.format.color_space)
            .image_extent(vk::Extent2D {
                width: size.x,
                height: size.y,
            })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alpha))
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
            image.view = unsafe { create_view(&self.gpu, raw, self.format.format) }?;
        }
        (self.size, self.made_for) = (size, Some((window_size, mode)));
        Ok(())
    }

    /// Shows `picture`, which the graphics queue made at [`Self::size`], under the overlay.
    pub fn present(
        &mut self,
        image: Acquired,
        picture: &Buffer<u32>,
        overlay: &mut Overlay,
        frame: &OverlayFrame,
    ) -> Result<()> {
        let SwapImage { raw, view, drawn } = self.images[image.index as usize];
        let (acquired, _) = self.acquires[0];
        let target = Target {
            image: raw,
            view,
            size: self.size,
        };
        let ticket = self.gpu.submit_with(
            QueueId::Graphics,
            &[],
            Some(Presenting { acquired, drawn }),
            2,
            |recorder| {
                overlay.compose(recorder, picture, &target, frame)?;
                recorder.transition(
                    raw,
                    vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
                    vk::ImageLayout::PRESENT_SRC_KHR,
                );
                Ok(())
            },
        )?;
        self.acquires[0].1 = ticket;
        self.acquires.rotate_left(1);

        let (waits, swapchains, indices) = ([drawn], [self.raw], [image.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the image is acquired, its semaphore's signal is submitted, and the queue is locked.
        let suboptimal = unsafe {
            self.swapchains
                .queue_present(self.gpu.queue(QueueId::Graphics).raw, &info)
        };
        let planted = self.gpu.faults.check(Fault::Suboptimal).is_err();
        if self.recover(suboptimal.map_err(Into::into))? == Some(true) || planted {
            self.made_for = None;
        }
        Ok(())
    }

    fn destroy_swapchain(&mut self) {
        // SAFETY: presents signal nothing, so only an idle queue shows that they are done with these objects.
        // A lost device counts as idle.
        unsafe {
            let _ = self
                .gpu
                .device
                .queue_wait_idle(self.gpu.queue(QueueId::Graphics).raw);
            for image in self.images.drain(..) {
                self.gpu.device.destroy_image_view(image.view, None);
                self.gpu.device.destroy_semaphore(image.drawn, None);
            }
            self.swapchains
                .destroy_swapchain(std::mem::take(&mut self.raw), None);
        }
    }

    fn destroy_surface(&mut self) {
        self.destroy_swapchain();
        // SAFETY: its swapchain is gone.
        unsafe {
            self.surfaces
                .destroy_surface(std::mem::take(&mut self.surface), None)
        };
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.destroy_surface();
        // SAFETY: the queue that waited for them is idle.
        self.acquires.iter().for_each(|(semaphore, _)| unsafe {
            self.gpu.device.destroy_semaphore(*semaphore, None)
        });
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

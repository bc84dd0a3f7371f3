//! A window's surface: what it offers, and what a swapchain takes of that.

use std::sync::Arc;

use anyhow::{Context, Result};
use ash::{khr, vk};
use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::adapter::Adapter;
use super::instance::Instance;

/// Triple buffering, where the surface allows it.
const WANTED_IMAGES: u32 = 3;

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

    pub(super) fn raw(self) -> vk::PresentModeKHR {
        match self {
            Self::Fifo => vk::PresentModeKHR::FIFO,
            Self::Mailbox => vk::PresentModeKHR::MAILBOX,
            Self::Immediate => vk::PresentModeKHR::IMMEDIATE,
        }
    }
}

pub trait Window: HasDisplayHandle + HasWindowHandle {}
impl<T: HasDisplayHandle + HasWindowHandle> Window for T {}

/// Its swapchain must be destroyed before it is dropped or made again.
/// The adapters that its methods take must come from its instance.
pub(super) struct Surface {
    pub raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    instance: Arc<Instance>,
    window: Arc<dyn Window>,
}

impl Surface {
    pub fn new(instance: Arc<Instance>, window: Arc<dyn Window>) -> Result<Self> {
        Ok(Self {
            raw: create_surface(&instance, &*window)?,
            functions: khr::surface::Instance::new(&instance.entry, &instance.raw),
            instance,
            window,
        })
    }

    /// In place of one that was lost.
    pub fn recreate(&mut self) -> Result<()> {
        self.destroy();
        self.raw = create_surface(&self.instance, &*self.window)?;
        Ok(())
    }

    fn destroy(&mut self) {
        let raw = std::mem::take(&mut self.raw);
        // SAFETY: its swapchain is gone.
        unsafe { self.functions.destroy_surface(raw, None) };
    }

    /// Whether the adapter's graphics queue can present to it. The queries below need that.
    pub fn is_supported_by(&self, adapter: &Adapter) -> Result<bool, vk::Result> {
        let family = adapter.queues.graphics;
        // SAFETY: the surface and the device come from one instance.
        unsafe {
            self.functions
                .get_physical_device_surface_support(adapter.handle, family, self.raw)
        }
    }

    pub fn format(&self, adapter: &Adapter, prefer_srgb: bool) -> Result<vk::SurfaceFormatKHR> {
        // SAFETY: the device supports the surface.
        let offered = unsafe {
            self.functions
                .get_physical_device_surface_formats(adapter.handle, self.raw)
        }?;
        choose_format(&offered, prefer_srgb)
            .context("the display offers no 8-bit colour format; set it to 24-bit colour")
    }

    pub fn present_modes(&self, adapter: &Adapter) -> Result<Vec<PresentMode>> {
        // SAFETY: the device supports the surface.
        let offered = unsafe {
            self.functions
                .get_physical_device_surface_present_modes(adapter.handle, self.raw)
        }?;
        let modes = PresentMode::ALL.into_iter();
        Ok(modes.filter(|mode| offered.contains(&mode.raw())).collect())
    }

    pub fn capabilities(
        &self,
        adapter: &Adapter,
    ) -> Result<vk::SurfaceCapabilitiesKHR, vk::Result> {
        // SAFETY: the device supports the surface.
        unsafe {
            self.functions
                .get_physical_device_surface_capabilities(adapter.handle, self.raw)
        }
    }

    /// Like [`Adapter::choose`], among the devices that can present to it.
    pub fn choose_adapter(
        &self,
        mut adapters: Vec<Adapter>,
        wanted: Option<&str>,
    ) -> Result<Adapter> {
        for adapter in &mut adapters {
            if adapter.unusable.is_some() {
                continue;
            }
            if self.is_supported_by(adapter) != Ok(true) || !adapter.has(khr::swapchain::NAME) {
                adapter.unusable = Some("it cannot present to this display".into());
            }
        }
        Adapter::choose(adapters, wanted)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        self.destroy();
    }
}

fn create_surface(instance: &Instance, window: &dyn Window) -> Result<vk::SurfaceKHR> {
    let display = window.display_handle()?.as_raw();
    let window = window.window_handle()?.as_raw();
    // SAFETY: the instance has this display's extensions, and `Surface` keeps the window alive.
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
pub(super) fn choose_size(capabilities: &vk::SurfaceCapabilitiesKHR, window: UVec2) -> UVec2 {
    let size = |extent: vk::Extent2D| UVec2::new(extent.width, extent.height);
    match size(capabilities.current_extent) {
        UVec2::MAX => window
            .max(size(capabilities.min_image_extent))
            .min(size(capabilities.max_image_extent)),
        current => current,
    }
}

pub(super) fn choose_image_count(capabilities: &vk::SurfaceCapabilitiesKHR) -> u32 {
    let wanted = capabilities.min_image_count.max(WANTED_IMAGES);
    match capabilities.max_image_count {
        // No limit.
        0 => wanted,
        max => wanted.min(max),
    }
}

/// The lowest bit that is offered, which is `OPAQUE` if that is.
pub(super) fn choose_composite_alpha(
    capabilities: &vk::SurfaceCapabilitiesKHR,
) -> vk::CompositeAlphaFlagsKHR {
    let offered = capabilities.supported_composite_alpha.as_raw();
    vk::CompositeAlphaFlagsKHR::from_raw(1 << offered.trailing_zeros())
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

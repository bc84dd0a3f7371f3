//! Two-dimensional images.
//! They belong to the graphics queue, and those that kernels use stay in the `GENERAL` layout.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use ash::vk;
use glam::{UVec2, UVec3};
use gpu_allocator::MemoryLocation;

use super::context::Gpu;
use super::memory::{MemoryBlock, Purpose};
use crate::error::refuse;

pub(super) const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub(super) const COLOR_LAYER: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

/// An image of two or three dimensions, with its memory and its view.
pub(super) struct OwnedImage {
    gpu: Arc<Gpu>,
    pub raw: vk::Image,
    pub view: vk::ImageView,
    block: Option<MemoryBlock>,
    pub size: UVec3,
    pub is_volume: bool,
    used: AtomicBool,
}

impl OwnedImage {
    /// The image has one level, one layer and one sample.
    ///
    /// # Safety
    /// The device must support the type, format, extent, usage and sharing that `info` gives.
    pub unsafe fn new(
        gpu: &Arc<Gpu>,
        name: &str,
        purpose: Purpose,
        info: vk::ImageCreateInfo,
    ) -> Result<Self> {
        let info = info
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1);
        // SAFETY: the caller's promise.
        let raw = unsafe { gpu.device.create_image(&info, None) }
            .with_context(|| format!("cannot create the image {name}"))?;
        let mut image = Self {
            gpu: gpu.clone(),
            raw,
            view: Default::default(),
            block: None,
            size: UVec3::new(info.extent.width, info.extent.height, info.extent.depth),
            is_volume: info.image_type == vk::ImageType::TYPE_3D,
            used: false.into(),
        };
        let view_type = if image.is_volume {
            vk::ImageViewType::TYPE_3D
        } else {
            vk::ImageViewType::TYPE_2D
        };
        // SAFETY: `raw` is new and unbound, and the allocation meets its requirements.
        unsafe {
            let requirements = gpu.device.get_image_memory_requirements(raw);
            let location = MemoryLocation::GpuOnly;
            let linear = false;
            let block = gpu
                .memory
                .allocate(name, purpose, requirements, location, linear)?;
            let allocation = &image.block.insert(block).allocation;
            gpu.device
                .bind_image_memory(raw, allocation.memory(), allocation.offset())?;
            image.view = create_view(gpu, raw, view_type, info.format)?;
        }
        gpu.device.name(raw, name);
        Ok(image)
    }

    /// True once: its first user moves it out of the `UNDEFINED` layout.
    pub fn is_first_use(&self) -> bool {
        !self.used.swap(true, Ordering::Relaxed)
    }
}

/// A clone is another handle to the same image.
#[derive(Clone)]
pub struct Image(pub(super) Arc<OwnedImage>);

impl Image {
    /// Half-float RGBA that kernels write and sample.
    pub fn hdr(gpu: &Arc<Gpu>, name: &str, size: UVec2) -> Result<Self> {
        let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED;
        Self::new(gpu, name, size, vk::Format::R16G16B16A16_SFLOAT, usage)
    }

    pub(super) fn new(
        gpu: &Arc<Gpu>,
        name: &str,
        size: UVec2,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        let largest = gpu.adapter.limits.image_size;
        if size.min_element() == 0 || size.max_element() > largest {
            refuse!(
                "a picture of {}x{} is past this device's limit of 1 to {largest} pixels a side",
                size.x,
                size.y
            );
        }
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent(size.extend(1)))
            .usage(usage);
        // SAFETY: the size is in range, and Vulkan guarantees the formats and usages that callers
        // pass.
        let image = unsafe { OwnedImage::new(gpu, name, Purpose::Images, info) }?;
        Ok(Self(Arc::new(image)))
    }

    pub fn size(&self) -> UVec2 {
        self.0.size.truncate()
    }
}

pub(super) fn extent(size: UVec3) -> vk::Extent3D {
    vk::Extent3D {
        width: size.x,
        height: size.y,
        depth: size.z,
    }
}

/// # Safety
/// `image` must have memory, this `format`, and the dimensions of `view_type`.
pub(super) unsafe fn create_view(
    gpu: &Gpu,
    image: vk::Image,
    view_type: vk::ImageViewType,
    format: vk::Format,
) -> Result<vk::ImageView> {
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(view_type)
        .format(format)
        .subresource_range(WHOLE_IMAGE);
    gpu.faults().check_allocation()?;
    // SAFETY: the caller's promise.
    Ok(unsafe { gpu.device.create_image_view(&info, None) }?)
}

/// A copy between tightly packed rows in a buffer and a rectangle of an image.
pub(super) fn copy_region(corner: UVec2, size: UVec2) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default()
        .image_subresource(COLOR_LAYER)
        .image_offset(vk::Offset3D {
            x: corner.x as i32,
            y: corner.y as i32,
            z: 0,
        })
        .image_extent(extent(size.extend(1)))
}

impl Drop for OwnedImage {
    fn drop(&mut self) {
        let raw = self.raw;
        let view = self.view;
        let block = self.block.take();
        self.gpu.retire(move |gpu| {
            // SAFETY: `retire` waits for all work that could use the image.
            unsafe {
                gpu.device.destroy_image_view(view, None);
                gpu.device.destroy_image(raw, None);
            }
            if let Some(block) = block {
                gpu.memory.free(block);
            }
        });
    }
}

//! Push descriptors through update templates. A kernel's descriptors are laid out once, when it is
//! bound, and each dispatch only hands the driver a pointer to them.

use std::mem::offset_of;

use ash::vk;

use super::bindings::{Handle, Resource};
use super::context::Gpu;
use super::image::OwnedImage;
use super::shader::Binding;

/// One binding. The template reads the half that its type has.
#[derive(Default)]
#[repr(C)]
struct Descriptor {
    buffer: vk::DescriptorBufferInfo,
    image: vk::DescriptorImageInfo,
}

/// A kernel's descriptors, in the order of their binding numbers. It keeps their resources alive.
pub(super) struct Descriptors {
    resources: Vec<Resource>,
    descriptors: Vec<Descriptor>,
}

impl Descriptors {
    pub fn new(gpu: &Gpu, resources: Vec<Resource>) -> Self {
        let describe = |resource: &Resource| {
            let mut descriptor = Descriptor::default();
            match &resource.0 {
                Handle::Buffer(slice) => {
                    descriptor.buffer.buffer = slice.buffer.raw;
                    descriptor.buffer.offset = slice.offset;
                    descriptor.buffer.range = slice.bytes;
                }
                Handle::Image(image) => {
                    descriptor.image.image_view = image.view;
                    descriptor.image.image_layout = vk::ImageLayout::GENERAL;
                }
                Handle::Sampler => descriptor.image.sampler = gpu.sampler,
            }
            descriptor
        };
        Self {
            descriptors: resources.iter().map(describe).collect(),
            resources,
        }
    }

    pub fn images(&self) -> impl Iterator<Item = &OwnedImage> {
        self.resources
            .iter()
            .filter_map(|resource| match &resource.0 {
                Handle::Image(image) => Some(&**image),
                _ => None,
            })
    }

    /// The data for a template from [`create_template`].
    pub fn as_ptr(&self) -> *const std::ffi::c_void {
        self.descriptors.as_ptr().cast()
    }
}

/// # Safety
/// Set 0 of `layout` must be a push descriptor set of these bindings.
pub(super) unsafe fn create_template(
    gpu: &Gpu,
    bindings: &[Binding],
    layout: vk::PipelineLayout,
) -> Result<vk::DescriptorUpdateTemplate, vk::Result> {
    let mut entries = Vec::new();
    for (number, binding) in bindings.iter().enumerate() {
        let half = match binding.ty {
            vk::DescriptorType::STORAGE_BUFFER | vk::DescriptorType::UNIFORM_BUFFER => {
                offset_of!(Descriptor, buffer)
            }
            _ => offset_of!(Descriptor, image),
        };
        let entry = vk::DescriptorUpdateTemplateEntry::default()
            .dst_binding(number as u32)
            .descriptor_count(1)
            .descriptor_type(binding.ty)
            .offset(number * size_of::<Descriptor>() + half)
            .stride(size_of::<Descriptor>());
        entries.push(entry);
    }
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entries)
        .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR)
        .pipeline_bind_point(vk::PipelineBindPoint::COMPUTE)
        .pipeline_layout(layout);
    // SAFETY: the caller's promise.
    unsafe { gpu.device.create_descriptor_update_template(&info, None) }
}

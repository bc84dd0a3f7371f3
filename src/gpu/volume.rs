//! Three-dimensional images. Kernels always find them in the `GENERAL` layout.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use glam::UVec3;

use super::bindings::{Bind, Handle, Resource};
use super::context::Gpu;
use super::image::{COLOR_LAYER, OwnedImage, WHOLE_IMAGE, extent};
use super::memory::Purpose;
use super::recorder::Recorder;
use super::ticket::QueueId;
use crate::error::refuse;

const FILLING: vk::ImageLayout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;

/// The bits of four half floats.
pub type Texel = [u16; 4];

/// Half-float RGBA, the only float format for which Vulkan guarantees both storage and linear
/// filtering. A kernel writes it as `texture_storage_3d<rgba16float, write>`, or reads it as
/// `texture_3d<f32>` with a `sampler`, which is trilinear and clamped to the edge. Its users order
/// themselves with tickets, as a buffer's do. A clone is another handle to the same volume.
#[derive(Clone)]
pub struct Volume(pub(super) Arc<OwnedImage>);

impl Volume {
    /// A volume of zeros. This waits for the compute queue, so it is not for a steady frame.
    pub fn new(gpu: &Arc<Gpu>, name: &str, purpose: Purpose, size: UVec3) -> Result<Self> {
        let volume = Self::allocate(gpu, name, purpose, size)?;
        volume.initialize(gpu, QueueId::Compute, |recorder| {
            // SAFETY: the image is in this layout, and a compute queue can clear it.
            unsafe {
                gpu.device.cmd_clear_color_image(
                    recorder.commands,
                    volume.0.raw,
                    FILLING,
                    &vk::ClearColorValue::default(),
                    &[WHOLE_IMAGE],
                )
            };
        })?;
        Ok(volume)
    }

    /// A volume for the graphics queue alone, which holds nothing until a kernel writes it. As with
    /// an [`super::Image`], making one waits for nothing.
    pub fn for_drawing(gpu: &Arc<Gpu>, name: &str, size: UVec3) -> Result<Self> {
        Self::allocate(gpu, name, Purpose::Images, size)
    }

    /// `texels` has x running fastest, then y. This waits for the upload.
    pub fn with_texels(
        gpu: &Arc<Gpu>,
        name: &str,
        purpose: Purpose,
        size: UVec3,
        texels: &[Texel],
    ) -> Result<Self> {
        assert_eq!(texels.len() as u64, size.as_u64vec3().element_product());
        let volume = Self::allocate(gpu, name, purpose, size)?;
        let staging = gpu.stage(bytemuck::cast_slice(texels))?;
        let whole = vk::BufferImageCopy::default()
            .image_subresource(COLOR_LAYER)
            .image_extent(extent(size));
        let uploaded = volume.initialize(gpu, QueueId::Transfer, |recorder| {
            // SAFETY: the buffer holds every texel, and a whole image suits any queue's granularity.
            unsafe {
                gpu.device.cmd_copy_buffer_to_image(
                    recorder.commands,
                    staging.raw,
                    volume.0.raw,
                    FILLING,
                    &[whole],
                )
            };
        });
        gpu.retire_buffer(staging);
        uploaded.map(|()| volume)
    }

    fn allocate(gpu: &Arc<Gpu>, name: &str, purpose: Purpose, size: UVec3) -> Result<Self> {
        let largest = gpu.adapter.limits.volume_size;
        if size.min_element() == 0 || size.max_element() > largest {
            let UVec3 { x, y, z } = size;
            refuse!(
                "{name} would have {x}x{y}x{z} cells, past this device's limit of 1 to {largest} a side"
            );
        }
        use vk::ImageUsageFlags as Usage;
        let mut info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_3D)
            .format(vk::Format::R16G16B16A16_SFLOAT)
            .extent(extent(size))
            .usage(Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_DST);
        let families = gpu.adapter.queues.families();
        if families.len() > 1 {
            info = info
                .sharing_mode(vk::SharingMode::CONCURRENT)
                .queue_family_indices(&families);
        }
        // SAFETY: the size is in range, Vulkan guarantees these usages of this format, and the
        // families are distinct and in use.
        let image = unsafe { OwnedImage::new(gpu, name, purpose, info) }?;
        Ok(Self(Arc::new(image)))
    }

    /// Fills the image and moves it to the `GENERAL` layout. Left to the first dispatch, as a
    /// 2D image's is, the transition could race with the other queue's first use.
    fn initialize(&self, gpu: &Gpu, queue: QueueId, fill: impl FnOnce(&Recorder)) -> Result<()> {
        assert!(self.0.is_first_use());
        let ticket = gpu.submit_with(queue, &[], None, 1, |recorder| {
            recorder.pass("fill volume", 0, |recorder| {
                recorder.transition(self.0.raw, vk::ImageLayout::UNDEFINED, FILLING);
                fill(recorder);
                recorder.transition(self.0.raw, FILLING, vk::ImageLayout::GENERAL);
            });
            Ok(())
        })?;
        gpu.wait(ticket)
    }

    #[cfg(test)]
    pub fn size(&self) -> UVec3 {
        self.0.size
    }
}

impl Bind for Volume {
    fn resource(&self) -> Resource {
        Resource(Handle::Image(self.0.clone()))
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec3, Vec4};
    use half::f16;

    use super::*;
    use crate::gpu::{Buffer, Module, Ticket};
    use crate::testing;

    const SOURCE: &str = "
        var written: texture_storage_3d<rgba16float, write>;
        var sampled: texture_3d<f32>;
        var trilinear: sampler;
        var<storage, read_write> points: array<vec4f>;

        @compute @workgroup_size(2, 3, 4)
        fn write_indices(@builtin(local_invocation_id) cell: vec3u) {
            textureStore(written, cell, vec4f(vec3f(cell), 1.0));
        }

        @compute @workgroup_size(3)
        fn sample(@builtin(local_invocation_index) index: u32) {
            let at = (points[index].xyz + 0.5) / vec3f(textureDimensions(sampled));
            points[index] = textureSampleLevel(sampled, trilinear, at, 0.0);
        }";

    #[test]
    fn a_volume_is_filtered_and_clamped_on_either_queue() {
        let gpu = testing::gpu_with(true, "");
        let module = Module::new(&gpu, 1, SOURCE).unwrap();
        let write = module.kernel::<()>("write_indices").unwrap();
        let sample = module.kernel::<()>("sample").unwrap();
        let size = UVec3::new(2, 3, 4);
        let points = [[0.25, 1.5, 2.75], [-3.0, -0.5, -0.5], [5.0, 2.5, 3.5]].map(Vec3::from);
        let clamped = points.map(|at| at.clamp(Vec3::ZERO, size.as_vec3() - 1.0).extend(1.0));
        let samples = |volume: &Volume, queue, written| {
            let buffer = Buffer::<Vec4>::new(&gpu, "points", Purpose::Other, 3).unwrap();
            let uploaded = gpu.upload(&buffer, &points.map(|at| at.extend(0.0)));
            let bound = sample.bind(&[&("sampled", volume), &("points", &buffer)]);
            let done = gpu.submit(queue, &[bound.over(1, &())], &[uploaded.unwrap(), written]);
            gpu.read(&buffer, done.unwrap()).unwrap()
        };

        let queues = [QueueId::Graphics, QueueId::Compute];
        for (writer, reader) in queues.into_iter().zip(queues.into_iter().rev()) {
            let volume = Volume::new(&gpu, "volume", Purpose::Other, size).unwrap();
            assert_eq!(samples(&volume, reader, Ticket::default()), [Vec4::ZERO; 3]);
            let op = write.bind(&[&("written", &volume)]).over(1, &());
            let written = gpu.submit(writer, &[op], &[gpu.latest(reader)]).unwrap();
            assert_eq!(samples(&volume, reader, written), clamped);
        }

        let texel = |index: u8| [index % 2, index / 2 % 3, index / 6, 1];
        let texels: Vec<Texel> = (0..24)
            .map(|index| texel(index).map(|value| f16::from(value).to_bits()))
            .collect();
        let volume = Volume::with_texels(&gpu, "volume", Purpose::Other, size, &texels).unwrap();
        for queue in queues {
            assert_eq!(samples(&volume, queue, Ticket::default()), clamped);
        }
    }
}

//! egui over the picture.
//!
//! egui-ash-renderer draws the meshes, but its own texture uploads idle the queue, and every new
//! glyph is an upload. So the textures are ours, updated in queue order, and registered with it as
//! user textures.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use egui::epaint::{ClippedShape, ImageDelta, Primitive};
use egui::{ClippedPrimitive, FullOutput, TextureId};
use egui_ash_renderer::allocator::GpuAllocator;
use egui_ash_renderer::{DynamicRendering, RenderMode, Renderer};
use glam::UVec2;
use vk::ImageLayout as Layout;

use super::buffer::Buffer;
use super::context::Gpu;
use super::image::{Image, copy_region};
use super::recorder::Recorder;
use super::target::{Target, copy_picture};
use super::ticket::QueueId;
use super::transfer::Download;

/// The passes that [`Overlay::compose`] records.
pub(super) const COMPOSE_PASSES: usize = 2;

/// egui's meshes for one frame.
pub struct OverlayFrame {
    primitives: Vec<ClippedPrimitive>,
    /// How many of the first primitives came from [`Overlay::set_underlay`].
    underlay_len: usize,
    pixels_per_point: f32,
}

struct Texture {
    image: Image,
    /// Holds the texture's one descriptor set.
    pool: vk::DescriptorPool,
    /// Its id as one of the renderer's user textures.
    renderer_id: TextureId,
}

pub struct Overlay {
    // Dropped before `gpu`, whose device and allocator it uses.
    renderer: Renderer<GpuAllocator>,
    textures: HashMap<TextureId, Texture>,
    set_layout: vk::DescriptorSetLayout,
    format: vk::Format,
    gpu: Arc<Gpu>,
}

impl Overlay {
    /// It reuses a mesh buffer after `in_flight_frames` draws, by when that draw must be done.
    pub(super) fn new(gpu: Arc<Gpu>, format: vk::Format, in_flight_frames: usize) -> Result<Self> {
        let mode = DynamicRendering {
            color_attachment_format: format,
            depth_attachment_format: None,
            stencil_attachment_format: None,
        };
        let options = egui_ash_renderer::Options {
            in_flight_frames,
            srgb_framebuffer: matches!(
                format,
                vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB
            ),
            ..Default::default()
        };
        gpu.faults().check_allocation()?;
        let renderer = Renderer::with_gpu_allocator(
            gpu.memory.allocator.clone(),
            gpu.device.raw.clone(),
            RenderMode::DynamicRendering(mode),
            options,
        )?;
        let set_layout =
            egui_ash_renderer::vulkan::create_vulkan_descriptor_set_layout(&gpu.device)?;
        Ok(Self {
            renderer,
            textures: HashMap::new(),
            set_layout,
            format,
            gpu,
        })
    }

    /// Applies egui's texture changes and readies its meshes. Never waits for the GPU.
    pub fn prepare(&mut self, context: &egui::Context, output: FullOutput) -> Result<OverlayFrame> {
        let FullOutput {
            textures_delta: mut changes,
            shapes,
            pixels_per_point,
            ..
        } = output;
        let primitives = context.tessellate(shapes, pixels_per_point);
        let freed = std::mem::take(&mut changes.free);
        for (id, deltas) in std::mem::take(&mut changes.set) {
            for delta in deltas.iter() {
                self.update(id, delta)?;
            }
        }
        for id in freed {
            self.free(id);
        }
        Ok(OverlayFrame {
            primitives: self.with_own_textures(primitives),
            underlay_len: 0,
            pixels_per_point,
        })
    }

    /// Replaces the shapes that lie under the rest of a frame. They may hold no text.
    pub fn set_underlay(
        &self,
        context: &egui::Context,
        shapes: Vec<ClippedShape>,
        frame: &mut OverlayFrame,
    ) {
        let underlay = self.with_own_textures(context.tessellate(shapes, frame.pixels_per_point));
        let replaced = ..frame.underlay_len;
        frame.underlay_len = underlay.len();
        frame.primitives.splice(replaced, underlay);
    }

    fn with_own_textures(&self, mut primitives: Vec<ClippedPrimitive>) -> Vec<ClippedPrimitive> {
        primitives.retain_mut(|clipped| {
            let Primitive::Mesh(mesh) = &mut clipped.primitive else {
                return false;
            };
            let Some(texture) = self.textures.get(&mesh.texture_id) else {
                return false;
            };
            mesh.texture_id = texture.renderer_id;
            true
        });
        primitives
    }

    /// For a context that has been drawn by another overlay,
    /// since egui sends each texture only once.
    pub fn restore_font(&mut self, context: &egui::Context) -> Result<()> {
        let atlas = context.fonts(|fonts| fonts.image());
        let delta = ImageDelta::full(atlas, Default::default());
        self.update(TextureId::default(), &delta)
    }

    fn update(&mut self, id: TextureId, delta: &ImageDelta) -> Result<()> {
        let egui::ImageData::Color(pixels) = &delta.image;
        let size = UVec2::from(pixels.size.map(|side| side as u32));
        if delta.pos.is_none() {
            self.free(id);
            let texture = self.create_texture(size)?;
            self.textures.insert(id, texture);
        }
        let Some(texture) = self.textures.get(&id) else {
            return Ok(());
        };
        let corner = delta.pos.unwrap_or_default().map(|at| at as u32);
        let region = copy_region(corner.into(), size);
        let bytes: Vec<u8> = pixels
            .pixels
            .iter()
            .flat_map(|pixel| pixel.to_array())
            .collect();
        self.upload(&texture.image, region, &bytes)
    }

    fn upload(
        &self,
        Image(image): &Image,
        region: vk::BufferImageCopy,
        bytes: &[u8],
    ) -> Result<()> {
        let gpu = &self.gpu;
        let staging = gpu.stage(bytes)?;
        let copy = |recorder: &Recorder| {
            let before = if image.is_first_use() {
                Layout::UNDEFINED
            } else {
                Layout::SHADER_READ_ONLY_OPTIMAL
            };
            let during = Layout::TRANSFER_DST_OPTIMAL;
            recorder.transition(image.raw, before, during);
            // SAFETY: egui's patches lie within their textures,
            // and the staging buffer holds the patch.
            unsafe {
                gpu.device.cmd_copy_buffer_to_image(
                    recorder.commands,
                    staging.raw,
                    image.raw,
                    during,
                    &[region],
                )
            };
            recorder.transition(image.raw, during, Layout::SHADER_READ_ONLY_OPTIMAL);
        };
        let copied = gpu.submit_with(QueueId::Graphics, &[], None, 1, |recorder| {
            recorder.pass("ui textures", 0, copy);
            Ok(())
        });
        let last_use = copied.as_ref().copied().unwrap_or_default();
        gpu.return_staging(staging, last_use);
        copied?;
        Ok(())
    }

    fn create_texture(&mut self, size: UVec2) -> Result<Texture> {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let format = vk::Format::R8G8B8A8_SRGB;
        let image = Image::new(&self.gpu, "ui texture", size, format, usage)?;
        let device = &self.gpu.device;
        let ty = vk::DescriptorType::COMBINED_IMAGE_SAMPLER;
        let sizes = [vk::DescriptorPoolSize {
            ty,
            descriptor_count: 1,
        }];
        let images = [vk::DescriptorImageInfo {
            sampler: self.gpu.sampler,
            image_view: image.0.view,
            image_layout: Layout::SHADER_READ_ONLY_OPTIMAL,
        }];
        let layouts = [self.set_layout];
        self.gpu.faults().check_allocation()?;
        // SAFETY: the pool has room for the one set, which nothing uses yet.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let pool = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts);
            let set = device
                .allocate_descriptor_sets(&info)
                .inspect_err(|_| device.destroy_descriptor_pool(pool, None))?[0];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(ty)
                .image_info(&images);
            device.update_descriptor_sets(&[write], &[]);
            Ok(Texture {
                image,
                pool,
                renderer_id: self.renderer.add_user_texture(set),
            })
        }
    }

    fn free(&mut self, id: TextureId) {
        if let Some(Texture {
            pool, renderer_id, ..
        }) = self.textures.remove(&id)
        {
            self.renderer.remove_user_texture(renderer_id);
            // SAFETY: `retire` waits for all work that could use the pool's set.
            self.gpu
                .retire(move |gpu| unsafe { gpu.device.destroy_descriptor_pool(pool, None) });
        }
    }

    /// Copies the picture to the target, or else clears it, and draws egui on it.
    /// Leaves the target a colour attachment.
    pub(super) fn compose(
        &mut self,
        recorder: &mut Recorder,
        picture: Option<&Buffer<u32>>,
        target: &Target,
        frame: &OverlayFrame,
    ) -> Result<()> {
        let load_op = if let Some(picture) = picture {
            copy_picture(recorder, picture, target);
            vk::AttachmentLoadOp::LOAD
        } else {
            recorder.transition(
                target.image,
                Layout::UNDEFINED,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
            );
            vk::AttachmentLoadOp::CLEAR
        };
        let device = &self.gpu.device;
        let commands = recorder.commands;
        let mut drawn = Ok(());
        recorder.pass("ui", 0, |_| {
            let extent = vk::Extent2D {
                width: target.size.x,
                height: target.size.y,
            };
            let attachment = [vk::RenderingAttachmentInfo::default()
                .image_view(target.view)
                .image_layout(Layout::COLOR_ATTACHMENT_OPTIMAL)
                .load_op(load_op)
                .store_op(vk::AttachmentStoreOp::STORE)];
            let info = vk::RenderingInfo::default()
                .render_area(extent.into())
                .layer_count(1)
                .color_attachments(&attachment);
            // SAFETY: the target is in this layout, and has the format that the renderer was made
            // for.
            unsafe {
                device.cmd_begin_rendering(commands, &info);
                drawn = self.renderer.cmd_draw(
                    commands,
                    extent,
                    frame.pixels_per_point,
                    &frame.primitives,
                );
                device.cmd_end_rendering(commands);
            }
        });
        Ok(drawn?)
    }

    /// Starts to read back the picture under the overlay, in the swapchain's byte order.
    pub fn capture(
        &mut self,
        picture: &Buffer<u32>,
        size: UVec2,
        frame: &OverlayFrame,
    ) -> Result<Download<u32>> {
        use vk::ImageUsageFlags as Usage;
        let gpu = self.gpu.clone();
        let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_DST | Usage::TRANSFER_SRC;
        let Image(image) = Image::new(&gpu, "capture", size, self.format, usage)?;
        let pixels = Buffer::new(&gpu, "capture", super::Purpose::Images, picture.len())?;
        // This draw is outside the swapchain's count of the renderer's mesh buffers,
        // so it runs alone.
        gpu.wait(gpu.latest(QueueId::Graphics))?;
        let target = Target {
            image: image.raw,
            view: image.view,
            size,
        };
        let ticket = gpu.submit_with(QueueId::Graphics, &[], None, COMPOSE_PASSES, |recorder| {
            self.compose(recorder, Some(picture), &target, frame)?;
            recorder.transition(
                image.raw,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
                Layout::TRANSFER_SRC_OPTIMAL,
            );
            let region = [copy_region(UVec2::ZERO, size)];
            // SAFETY: the buffer has the image's size.
            unsafe {
                gpu.device.cmd_copy_image_to_buffer(
                    recorder.commands,
                    image.raw,
                    Layout::TRANSFER_SRC_OPTIMAL,
                    pixels.owned.raw,
                    &region,
                )
            };
            Ok(())
        })?;
        gpu.wait(ticket)?;
        gpu.download(QueueId::Transfer, &pixels, 0..pixels.len(), ticket)
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        // The renderer destroys its objects at once. A lost device counts as idle.
        let _ = self.gpu.finish();
        let ids: Vec<TextureId> = self.textures.keys().copied().collect();
        for id in ids {
            self.free(id);
        }
        let set_layout = self.set_layout;
        // SAFETY: retired after the pools whose sets have this layout.
        self.gpu.retire(move |gpu| unsafe {
            gpu.device.destroy_descriptor_set_layout(set_layout, None)
        });
    }
}

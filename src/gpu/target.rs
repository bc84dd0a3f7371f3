//! The image that a window's frame is put together in, and the copy of the picture into it.

use ash::vk;
use glam::UVec2;
use vk::ImageLayout as Layout;

use super::buffer::Buffer;
use super::image::copy_region;
use super::recorder::Recorder;

pub(super) struct Target {
    pub image: vk::Image,
    pub view: vk::ImageView,
    pub size: UVec2,
}

/// Leaves the target a colour attachment.
pub(super) fn copy_picture(recorder: &mut Recorder, picture: &Buffer<u32>, target: &Target) {
    assert_eq!(picture.len(), target.size.element_product() as usize);
    let device = &recorder.gpu.device;
    let commands = recorder.commands;
    // Each pixel is read and written.
    let bytes_moved = (2 * size_of::<u32>() * picture.len()) as u64;
    recorder.pass("copy to window", bytes_moved, |recorder| {
        recorder.transition(
            target.image,
            Layout::UNDEFINED,
            Layout::TRANSFER_DST_OPTIMAL,
        );
        let region = [copy_region(UVec2::ZERO, target.size)];
        // SAFETY: the picture has the target's size, and both have four bytes a pixel.
        unsafe {
            device.cmd_copy_buffer_to_image(
                commands,
                picture.owned.raw,
                target.image,
                Layout::TRANSFER_DST_OPTIMAL,
                &region,
            )
        };
        recorder.transition(
            target.image,
            Layout::TRANSFER_DST_OPTIMAL,
            Layout::COLOR_ATTACHMENT_OPTIMAL,
        );
    });
}

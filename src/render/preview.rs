//! Shows a finished picture again, in a frame within a window of another size.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::shot::Framing;
use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, shader_struct};

pub const PASS: &str = "preview";

shader_struct! {
    struct PreviewConstants {
        picture_size: UVec2,
        size: UVec2,
        frame_corner: Vec2,
        frame_size: Vec2,
        swaps_red_and_blue: u32,
        _padding: u32,
    }
}

pub struct Preview {
    gpu: Arc<Gpu>,
    kernel: Kernel<PreviewConstants>,
    pixels: Option<Buffer<u32>>,
}

impl Preview {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/preview")?;
        Ok(Self {
            gpu: gpu.clone(),
            kernel: module.kernel("scale_picture")?,
            pixels: None,
        })
    }

    /// Returns the op, for the graphics queue, and the buffer that it fills. The picture lands where a
    /// scene would that was drawn with `framing`.
    pub fn scale(
        &mut self,
        picture: &Buffer<u32>,
        drawn_with: Framing,
        framing: Framing,
    ) -> Result<(Op, Buffer<u32>)> {
        let length = framing.size.element_product() as usize;
        self.pixels.take_if(|pixels| pixels.len() != length);
        let pixels = match &mut self.pixels {
            Some(pixels) => pixels,
            none => none.insert(Buffer::new(
                &self.gpu,
                "the preview",
                Purpose::Images,
                length,
            )?),
        };
        let size = framing.size.as_dvec2();
        let picture_size = drawn_with.size.as_dvec2();
        let frame_size = picture_size * (size.y * framing.zoom / picture_size.y);
        let constants = PreviewConstants {
            picture_size: drawn_with.size,
            size: framing.size,
            frame_corner: (size * framing.centre - 0.5 * frame_size).as_vec2(),
            frame_size: frame_size.as_vec2(),
            swaps_red_and_blue: (drawn_with.blue_first != framing.blue_first).into(),
            _padding: 0,
        };
        let kernel = self
            .kernel
            .bind(&[&("picture", picture), &("preview", &*pixels)]);
        let bytes = (picture.len() + length) * size_of::<u32>();
        let op = kernel.over_pixels(framing.size, &constants);
        Ok((op.named(PASS).moving(bytes as u64), pixels.clone()))
    }
}

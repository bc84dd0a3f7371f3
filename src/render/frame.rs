//! The ops of one frame as they are gathered, and what all its passes may bind.

use glam::Vec4;

use super::collider_table::ColliderTable;
use super::film::{Film, Resolve};
use super::glow::Glow;
use super::layer::{Layer, Style, SystemLook};
use super::lazy::Lazy;
use super::shot::Shot;
use super::solids::Rasteriser;
use super::view::View;
use crate::gpu::{
    Bindings, BoundKernel, Buffer, Image, Kernel, Op, Resource, ShaderStruct, UniformRing, bindings,
};
use crate::particle::Uint4;
use crate::sim::{Chunk, HEAT};

bindings! {
    /// One system's buffers on the graphics side.
    pub struct LayerBuffers {
        look: UniformRing<SystemLook>,
        /// The ends of its palette: speeds, or the logarithms of densities.
        color_range: Buffer<Vec4>,
        /// It has one element unless the system is coloured by density.
        density_grid: Buffer<u32>,
    }
}

bindings! {
    struct ChunkBuffers<'a> {
        positions: &'a Buffer<Uint4>,
        velocities: &'a Buffer<Uint4>,
        ids: Resource,
        heat: Resource,
    }
}

/// All that is neither a glow nor smoke, once it is drawn.
#[derive(Clone, Copy)]
pub struct Surfaces<'a> {
    pub image: &'a Image,
    /// Of the nearest opaque one.
    pub depths: &'a Buffer<f32>,
    /// Of the solid particles, where they have a depth buffer of their own.
    pub solid_depths: Option<&'a Buffer<f32>>,
    pub liquid_depths: Option<&'a Buffer<f32>>,
    /// An image as large, which is free to be written.
    pub spare: Option<&'a Image>,
}

/// What both kinds of light draw with.
pub struct Shared<'a> {
    pub film: &'a Film,
    pub resolve: &'a Resolve,
    pub glow: &'a Glow,
    pub rasteriser: &'a Lazy<Rasteriser>,
    pub colliders: &'a ColliderTable,
}

pub struct Frame<'a> {
    pub shot: &'a Shot<'a>,
    pub view: View,
    pub layers: &'a [Layer<'a>],
    pub view_buffer: &'a UniformRing<View>,
    /// For each layer.
    pub layer_buffers: &'a [LayerBuffers],
    /// Where solids leave their motion, in a frame with a lens.
    pub motions: Option<&'a Buffer<u32>>,
    pub ops: Vec<Op>,
}

impl<'a> Frame<'a> {
    pub fn layers_where<F: Fn(Style) -> bool>(
        &self,
        has_style: F,
    ) -> impl Iterator<Item = &'a Layer<'a>> + use<'a, F> {
        self.layers
            .iter()
            .filter(move |layer| has_style(layer.style))
    }

    /// Adds an op that counts towards one system's time.
    pub fn push_for(&mut self, layer: &Layer, op: Op) {
        self.ops.push(op.in_scope(Some(layer.system.index as u8)));
    }

    /// Binds `own`, the view, and one chunk of a layer with its look.
    pub fn bind<C: ShaderStruct>(
        &self,
        kernel: &Kernel<C>,
        layer: &Layer,
        chunk: &Chunk,
        own: &[&dyn Bindings],
    ) -> BoundKernel<C> {
        let particles = ChunkBuffers {
            positions: &chunk.positions,
            velocities: &chunk.velocities,
            ids: chunk.ids_or_stand_in(),
            // Without heat, a buffer that the kernel will not read stands in for it.
            heat: (chunk.attributes.find(HEAT.name)).unwrap_or_else(|| chunk.ids_or_stand_in()),
        };
        let common: [&dyn Bindings; 3] = [
            &particles,
            &self.layer_buffers[layer.index],
            &("view", self.view_buffer),
        ];
        kernel.bind(&[own, &common].concat())
    }

    /// Runs a kernel over a layer's particles, chunk by chunk.
    /// `dispatch` makes the op for one chunk.
    pub fn each_chunk<C: ShaderStruct>(
        &mut self,
        layer: &Layer,
        kernel: &Kernel<C>,
        own: &[&dyn Bindings],
        dispatch: impl Fn(BoundKernel<C>, &Chunk) -> Op,
    ) {
        let slot = &layer.shown.slot;
        for (index, chunk) in slot.chunks.iter().enumerate() {
            let op = dispatch(self.bind(kernel, layer, chunk, own), chunk);
            let bytes = slot.storage.bytes() * u64::from(chunk.len());
            self.push_for(layer, op.moving(bytes).independent(index > 0));
        }
    }

    /// Runs a kernel over the picture's pixels, with a layer's look.
    pub fn each_pixel<C: ShaderStruct>(
        &mut self,
        name: &'static str,
        layer: &Layer,
        kernel: &Kernel<C>,
        constants: &C,
        own: &[&dyn Bindings],
    ) {
        let kernel = self.bind(kernel, layer, &layer.shown.slot.chunks[0], own);
        self.push_for(
            layer,
            kernel.over_pixels(self.view.size, constants).named(name),
        );
    }
}

//! One step of GPU work, as a value. It keeps its resources alive until it has been submitted.

use std::sync::Arc;

use bytemuck::Pod;

use super::buffer::{Buffer, OwnedBuffer};
use super::image::{Image, OwnedImage};
use super::kernel::Pipeline;

#[derive(Clone)]
pub(super) enum Handle {
    Buffer(Arc<OwnedBuffer>),
    Image(Arc<OwnedImage>),
    Sampler,
}

#[derive(Clone)]
pub struct Resource(pub(super) Handle);

impl Resource {
    pub(super) fn sampler() -> Self {
        Self(Handle::Sampler)
    }
}

/// Something that a kernel can be given.
pub trait Bind {
    fn resource(&self) -> Resource;
}

impl<T> Bind for Buffer<T> {
    fn resource(&self) -> Resource {
        Resource(Handle::Buffer(self.owned.clone()))
    }
}

impl Bind for Image {
    fn resource(&self) -> Resource {
        Resource(Handle::Image(self.0.clone()))
    }
}

#[derive(Clone)]
pub(super) enum Action {
    Dispatch {
        pipeline: Arc<Pipeline>,
        resources: Vec<Resource>,
        constants: Vec<u8>,
        groups: [u32; 2],
    },
    Fill {
        buffer: Arc<OwnedBuffer>,
        word: u32,
    },
    Write {
        buffer: Arc<OwnedBuffer>,
        bytes: Vec<u8>,
    },
    Copy {
        from: Arc<OwnedBuffer>,
        to: Arc<OwnedBuffer>,
        bytes: u64,
    },
}

/// Each op sees everything that earlier ops on its queue wrote, but that a buffer which a kernel wrote must be read
/// as storage and not as a uniform. Neighbours of one name are timed as one pass.
#[derive(Clone)]
pub struct Op {
    pub(super) name: &'static str,
    pub(super) action: Action,
    pub(super) barrier: bool,
    pub(super) bytes: u64,
}

impl Op {
    pub(super) fn new(name: &'static str, action: Action) -> Self {
        Self {
            name,
            action,
            barrier: true,
            bytes: 0,
        }
    }

    /// Sets every 32-bit word of a buffer.
    pub fn fill<T: Pod>(name: &'static str, buffer: &Buffer<T>, word: u32) -> Self {
        Self::new(
            name,
            Action::Fill {
                buffer: buffer.owned.clone(),
                word,
            },
        )
    }

    /// Writes up to 64 KiB to the start of a buffer. The data travels in the command buffer.
    pub fn write<T: Pod>(name: &'static str, buffer: &Buffer<T>, data: &[T]) -> Self {
        let bytes: Vec<u8> = bytemuck::cast_slice(data).to_vec();
        assert!(data.len() <= buffer.len() && (4..=65_536).contains(&bytes.len()));
        Self::new(
            name,
            Action::Write {
                buffer: buffer.owned.clone(),
                bytes,
            },
        )
    }

    /// Copies as many leading elements as both buffers hold.
    pub fn copy<T: Pod>(name: &'static str, from: &Buffer<T>, to: &Buffer<T>) -> Self {
        let bytes = from.owned.bytes.min(to.owned.bytes);
        Self::new(
            name,
            Action::Copy {
                from: from.owned.clone(),
                to: to.owned.clone(),
                bytes,
            },
        )
        .moving(2 * bytes)
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Declares the bytes that a streaming op reads and writes, for the profiler.
    pub fn moving(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Drops the barrier before this op, when it does not depend on the op before it.
    pub fn independent(self, independent: bool) -> Self {
        Self {
            barrier: !independent,
            ..self
        }
    }
}

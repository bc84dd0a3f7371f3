//! Typed device buffers.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::context::Gpu;
use super::memory::Purpose;
use super::raw_buffer::RawBuffer;
use crate::error::refuse;

pub(super) struct OwnedBuffer {
    gpu: Arc<Gpu>,
    buffer: Option<RawBuffer>,
}

impl std::ops::Deref for OwnedBuffer {
    type Target = RawBuffer;
    fn deref(&self) -> &RawBuffer {
        self.buffer.as_ref().expect("only `drop` takes it")
    }
}

impl Drop for OwnedBuffer {
    fn drop(&mut self) {
        let buffer = self.buffer.take().expect("dropped once");
        self.gpu.retire_buffer(buffer);
    }
}

/// An array in device-local memory, with undefined contents at first.
/// A clone is another handle to it.
#[derive(Clone)]
pub struct Buffer<T> {
    pub(super) owned: Arc<OwnedBuffer>,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn new(gpu: &Arc<Gpu>, name: &str, purpose: Purpose, len: usize) -> Result<Self> {
        Self::in_memory(gpu, name, purpose, len, MemoryLocation::GpuOnly)
    }

    pub(super) fn in_memory(
        gpu: &Arc<Gpu>,
        name: &str,
        purpose: Purpose,
        len: usize,
        location: MemoryLocation,
    ) -> Result<Self> {
        let bytes = len as u64 * size_of::<T>() as u64;
        let range = gpu.adapter.limits.binding_range;
        if bytes > range {
            refuse!(
                "{name} would take {bytes} bytes, and this device binds at most {range}; choose a smaller size"
            );
        }
        let buffer = Some(gpu.create_buffer(name, purpose, bytes, location)?);
        Ok(Self {
            owned: Arc::new(OwnedBuffer {
                gpu: gpu.clone(),
                buffer,
            }),
            element: PhantomData,
        })
    }

    pub fn len(&self) -> usize {
        self.owned.bytes as usize / size_of::<T>()
    }
}

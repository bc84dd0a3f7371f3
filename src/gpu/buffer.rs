//! Typed device buffers.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::device::Gpu;
use super::memory::{Block, Purpose};
use crate::error::refuse;

/// A buffer with its memory, which someone must destroy.
pub(super) struct RawBuffer {
    pub raw: vk::Buffer,
    pub block: Block,
    pub bytes: u64,
}

/// Any queue may use any buffer, and two may read one at once, which rules out exclusive ownership.
fn sharing(families: &[u32]) -> vk::BufferCreateInfo<'_> {
    match families {
        [_] => vk::BufferCreateInfo::default(),
        _ => vk::BufferCreateInfo::default()
            .sharing_mode(vk::SharingMode::CONCURRENT)
            .queue_family_indices(families),
    }
}

impl RawBuffer {
    pub fn new(
        gpu: &Gpu,
        name: &str,
        purpose: Purpose,
        bytes: u64,
        location: MemoryLocation,
    ) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let families = gpu.adapter.queues.families();
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        // SAFETY: the size is not 0, and the families are distinct and in use.
        let raw = unsafe {
            gpu.device
                .create_buffer(&sharing(&families).size(bytes.max(4)).usage(usage), None)
        }
        .with_context(|| format!("cannot create the buffer for {name}"))?;
        // SAFETY: `raw` was just made.
        let requirements = unsafe { gpu.device.get_buffer_memory_requirements(raw) };
        let block = gpu
            .allocate(name, purpose, requirements, location, true)
            .inspect_err(|_| {
                // SAFETY: nothing has used `raw`.
                unsafe { gpu.device.destroy_buffer(raw, None) }
            })?;
        let buffer = Self { raw, block, bytes };
        let allocation = &buffer.block.allocation;
        // SAFETY: the allocation meets the buffer's requirements,
        // and on failure nothing has used either.
        unsafe {
            if let Err(error) =
                gpu.device
                    .bind_buffer_memory(raw, allocation.memory(), allocation.offset())
            {
                buffer.destroy(gpu);
                return Err(error).with_context(|| format!("cannot bind memory for {name}"));
            }
        }
        gpu.name(raw, name);
        Ok(buffer)
    }

    /// # Safety
    /// No queue may still use the buffer.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe { gpu.device.destroy_buffer(self.raw, None) };
        gpu.free(self.block);
    }

    pub fn retire(self, gpu: &Gpu) {
        // SAFETY: `retire` waits for all work that could use the buffer.
        gpu.retire(|gpu| unsafe { self.destroy(gpu) });
    }
}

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
        self.buffer.take().expect("dropped once").retire(&self.gpu);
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
        let bytes = len as u64 * size_of::<T>() as u64;
        let range = gpu.adapter.limits.binding_range;
        if bytes > range {
            refuse!(
                "{name} would take {bytes} bytes, and this device binds at most {range}; choose a smaller size"
            );
        }
        let buffer = Some(RawBuffer::new(
            gpu,
            name,
            purpose,
            bytes,
            MemoryLocation::GpuOnly,
        )?);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// No validation layer notices an exclusive buffer that two families use.
    #[test]
    fn buffers_are_concurrent_exactly_when_families_differ() {
        assert_eq!(sharing(&[0]).sharing_mode, vk::SharingMode::EXCLUSIVE);
        let shared = sharing(&[0, 2, 1]);
        assert_eq!(
            (shared.sharing_mode, shared.queue_family_index_count),
            (vk::SharingMode::CONCURRENT, 3)
        );
    }
}

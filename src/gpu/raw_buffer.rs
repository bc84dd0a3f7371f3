//! A `VkBuffer` with its memory.

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::MemoryLocation;

use super::device::Device;
use super::memory::{Memory, MemoryBlock, Purpose};

/// Someone must destroy it.
pub(super) struct RawBuffer {
    pub raw: vk::Buffer,
    pub block: MemoryBlock,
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
    /// `families` are all those of the device's queues.
    pub fn new(
        device: &Device,
        memory: &Memory,
        families: &[u32],
        name: &str,
        purpose: Purpose,
        bytes: u64,
        location: MemoryLocation,
    ) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        // SAFETY: the size is not 0, and the families are distinct and in use.
        let raw = unsafe {
            device.create_buffer(&sharing(families).size(bytes.max(4)).usage(usage), None)
        }
        .with_context(|| format!("cannot create the buffer for {name}"))?;
        // SAFETY: `raw` was just made.
        let requirements = unsafe { device.get_buffer_memory_requirements(raw) };
        let block = memory
            .allocate(name, purpose, requirements, location, true)
            .inspect_err(|_| {
                // SAFETY: nothing has used `raw`.
                unsafe { device.destroy_buffer(raw, None) }
            })?;
        let buffer = Self { raw, block, bytes };
        let allocation = &buffer.block.allocation;
        // SAFETY: the allocation meets the buffer's requirements,
        // and on failure nothing has used either.
        unsafe {
            if let Err(error) =
                device.bind_buffer_memory(raw, allocation.memory(), allocation.offset())
            {
                buffer.destroy(device, memory);
                return Err(error).with_context(|| format!("cannot bind memory for {name}"));
            }
        }
        device.name(raw, name);
        Ok(buffer)
    }

    /// # Safety
    /// No queue may still use the buffer.
    pub unsafe fn destroy(self, device: &Device, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe { device.destroy_buffer(self.raw, None) };
        memory.free(self.block);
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

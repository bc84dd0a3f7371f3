//! A uniform that the host rewrites for each frame of the graphics queue.
//!
//! [`Op::write`](super::Op::write) would do the same, but a frame that starts with transfers must
//! wait for them, and on NVIDIA that is a tenth of the default scene's frame.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::bindings::{BUFFER_SLICE_ALIGNMENT, Bind, Resource};
use super::buffer::Buffer;
use super::context::Gpu;
use super::memory::Purpose;
use super::ticket::{QueueId, Ticket};

/// One more than the engine's `OFFSCREEN_FRAMES_IN_FLIGHT`. With fewer, a write would wait.
const SLOTS: usize = 4;

/// Several copies of a value in mapped memory, which take turns. It binds the last that was written.
pub struct UniformRing<T> {
    gpu: Arc<Gpu>,
    buffer: Buffer<u8>,
    current: usize,
    /// For each slot but the current one, the last submit that may read it.
    last_reads: [Ticket; SLOTS],
    value: PhantomData<T>,
}

impl<T: Pod> UniformRing<T> {
    const STRIDE: usize = size_of::<T>().next_multiple_of(BUFFER_SLICE_ALIGNMENT);

    pub fn new(gpu: &Arc<Gpu>, name: &str) -> Result<Self> {
        let len = SLOTS * Self::STRIDE;
        Ok(Self {
            gpu: gpu.clone(),
            buffer: Buffer::in_memory(gpu, name, Purpose::Other, len, MemoryLocation::CpuToGpu)?,
            current: 0,
            last_reads: Default::default(),
            value: PhantomData,
        })
    }

    /// Sets the value for the ops that are made from now on. Those that were made for the value
    /// before must have been submitted or dropped.
    pub fn write(&mut self, value: &T) -> Result<()> {
        let next = (self.current + 1) % SLOTS;
        self.gpu.wait(self.last_reads[next])?;
        self.last_reads[self.current] = self.gpu.latest(QueueId::Graphics);
        self.current = next;
        let allocation = &self.buffer.owned.block.allocation;
        let mapped = allocation.mapped_ptr().expect("the ring is mapped");
        // SAFETY: the slot lies within the buffer, only this ring writes to it, and its last reader
        // has finished. The memory is coherent, so the next submit sees the write.
        unsafe {
            let slot = mapped.byte_add(next * Self::STRIDE);
            slot.cast::<T>().write_unaligned(*value);
        }
        Ok(())
    }
}

impl<T: Pod> Bind for UniformRing<T> {
    fn resource(&self) -> Resource {
        let offset = self.current * Self::STRIDE;
        self.buffer.slice(offset, size_of::<T>()).resource()
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec4;

    use super::*;
    use crate::gpu::{Module, Op};
    use crate::testing;

    const SHADER: &str = "
        var<uniform> value: vec4u;
        var<storage, read_write> seen: array<u32>;
        @compute @workgroup_size(1)
        fn main() { seen[value.x] = value.y; }";

    #[test]
    fn each_submit_reads_its_own_value_when_the_host_runs_far_ahead() {
        const FRAMES: u32 = 5 * SLOTS as u32;
        let gpu = testing::gpu();
        let module = Module::new(&gpu, 1, SHADER).unwrap();
        let kernel = module.kernel::<()>("main").unwrap();
        let seen = Buffer::<u32>::new(&gpu, "seen", Purpose::Other, FRAMES as usize).unwrap();
        let large = Buffer::<u32>::new(&gpu, "slow to fill", Purpose::Other, 1 << 23).unwrap();
        let mut ring = UniformRing::new(&gpu, "value").unwrap();
        let expected: Vec<u32> = testing::numbers(1).take(FRAMES as usize).collect();
        for (frame, &number) in (0..).zip(&expected) {
            ring.write(&UVec4::new(frame, number, 0, 0)).unwrap();
            let bound = kernel.bind(&[&("value", &ring), &("seen", &seen)]);
            let ops = [Op::fill("delay", &large, 0), bound.over_groups(1, &())];
            gpu.submit(QueueId::Graphics, &ops, &[]).unwrap();
        }
        let last = gpu.latest(QueueId::Graphics);
        assert_eq!(gpu.read(&seen, last).unwrap(), expected);
    }
}

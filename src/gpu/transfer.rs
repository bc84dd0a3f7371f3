//! Uploads and read-backs, through reused staging buffers and on the transfer queue where there is
//! one.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use ash::vk;
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::buffer::{Buffer, RawBuffer};
use super::device::Gpu;
use super::fault_injection::Fault;
use super::memory::Purpose;
use super::queue::{QueueId, Ticket};

/// Large uploads go in chunks of this size, so that host memory does not grow with them.
const CHUNK_BYTES: usize = 8 << 20;
const CHUNKS_IN_FLIGHT: usize = 3;
const MAX_POOLED_BUFFERS: usize = 8;
/// Sizes are rounded up to this, so that near ones share a buffer.
const STAGING_GRANULARITY: u64 = 4096;
/// How long an unused buffer stays in the pool.
/// One 8K screenshot takes 130 MB, which should not stay taken.
pub(super) const STAGING_LIFETIME: Duration = Duration::from_secs(2);

struct PooledBuffer {
    buffer: RawBuffer,
    last_use: Ticket,
    returned_at: Instant,
}

/// Host-visible buffers that nobody holds.
#[derive(Default)]
pub(super) struct Staging {
    /// Oldest first.
    pool: VecDeque<PooledBuffer>,
}

impl Staging {
    /// # Safety
    /// The device must be idle.
    pub unsafe fn destroy(&mut self, gpu: &Gpu) {
        for pooled in self.pool.drain(..) {
            // SAFETY: the caller's promise.
            unsafe { pooled.buffer.destroy(gpu) };
        }
    }
}

impl Gpu {
    /// A host-visible buffer of at least `bytes` that no queue is using.
    fn borrow_staging(&self, bytes: usize) -> Result<RawBuffer> {
        let bytes = (bytes as u64).next_multiple_of(STAGING_GRANULARITY);
        let mut staging = self.staging.lock().unwrap();
        for index in 0..staging.pool.len() {
            let pooled = &staging.pool[index];
            let fits = (bytes..=2 * bytes).contains(&pooled.buffer.bytes);
            if fits && self.is_done(pooled.last_use)? {
                let pooled = staging.pool.remove(index).expect("the index is in range");
                return Ok(pooled.buffer);
            }
        }
        // Cached host memory serves both directions well,
        // and leaves the small device-local window alone.
        RawBuffer::new(
            self,
            "staging",
            Purpose::Staging,
            bytes,
            MemoryLocation::GpuToCpu,
        )
    }

    pub(super) fn return_staging(&self, buffer: RawBuffer, last_use: Ticket) {
        let mut staging = self.staging.lock().unwrap();
        staging.pool.push_back(PooledBuffer {
            buffer,
            last_use,
            returned_at: Instant::now(),
        });
        if staging.pool.len() > MAX_POOLED_BUFFERS {
            let oldest = staging.pool.pop_front().expect("it is not empty");
            oldest.buffer.retire(self);
        }
    }

    pub(super) fn retire_staging(&self, unused_for: Duration) {
        let mut staging = self.staging.lock().unwrap();
        let is_stale = |pooled: &mut PooledBuffer| pooled.returned_at.elapsed() >= unused_for;
        while let Some(pooled) = staging.pool.pop_front_if(is_stale) {
            pooled.buffer.retire(self);
        }
    }

    /// A staging buffer that starts with `bytes`. Hand it to `return_staging` after use.
    pub(super) fn stage(&self, bytes: &[u8]) -> Result<RawBuffer> {
        let mut staging = self.borrow_staging(bytes.len())?;
        let allocation = &mut staging.block.allocation;
        let mapped = allocation.mapped_slice_mut().expect("staging is mapped");
        mapped[..bytes.len()].copy_from_slice(bytes);
        Ok(staging)
    }

    fn copy(
        &self,
        queue: QueueId,
        from: &RawBuffer,
        to: &RawBuffer,
        region: vk::BufferCopy,
        waits: &[Ticket],
    ) -> Result<Ticket> {
        assert!(region.src_offset + region.size <= from.bytes);
        assert!(region.dst_offset + region.size <= to.bytes);
        self.submit_with(queue, waits, None, 1, |recorder| {
            recorder.pass("transfer", region.size, |recorder| {
                // SAFETY: the region lies within both buffers, which outlive the submit call.
                unsafe {
                    self.device
                        .cmd_copy_buffer(recorder.commands, from.raw, to.raw, &[region])
                };
                recorder.barrier(vk::PipelineStageFlags2::COPY, vk::PipelineStageFlags2::HOST);
            });
            Ok(())
        })
    }

    /// Writes `data` to the start of a buffer that no queue is using. Readers wait for the ticket.
    pub fn upload<T: Pod>(&self, buffer: &Buffer<T>, data: &[T]) -> Result<Ticket> {
        let mut tickets = vec![Ticket::default(); CHUNKS_IN_FLIGHT];
        let bytes: &[u8] = bytemuck::cast_slice(data);
        for (index, chunk) in bytes.chunks(CHUNK_BYTES).enumerate() {
            self.wait(tickets[index])?;
            let staging = self.stage(chunk)?;
            let region = vk::BufferCopy::default()
                .dst_offset((index * CHUNK_BYTES) as u64)
                .size(chunk.len() as u64);
            let copied = self.copy(QueueId::Transfer, &staging, &buffer.owned, region, &[]);
            let last_use = copied.as_ref().copied().unwrap_or_default();
            self.return_staging(staging, last_use);
            tickets.push(copied?);
        }
        Ok(tickets[tickets.len() - 1])
    }

    /// Starts to read back part of a buffer once `written` is done.
    /// The next writer waits for the download's ticket.
    pub fn download<T: Pod>(
        self: &Arc<Self>,
        queue: QueueId,
        buffer: &Buffer<T>,
        range: Range<usize>,
        written: Ticket,
    ) -> Result<Download<T>> {
        self.faults.check(Fault::DownloadLost)?;
        let bytes = range.len() * size_of::<T>();
        let staging = Some(self.borrow_staging(bytes)?);
        let mut download = Download {
            gpu: self.clone(),
            staging,
            bytes,
            ticket: Ticket::default(),
            element: PhantomData,
        };
        let region = vk::BufferCopy::default()
            .src_offset((range.start * size_of::<T>()) as u64)
            .size(bytes as u64);
        download.ticket =
            self.copy(queue, &buffer.owned, download.staging(), region, &[written])?;
        Ok(download)
    }

    #[cfg(test)]
    pub fn read<T: Pod>(self: &Arc<Self>, buffer: &Buffer<T>, written: Ticket) -> Result<Vec<T>> {
        let download = self.download(QueueId::Transfer, buffer, 0..buffer.len(), written)?;
        Ok(download.wait()?.to_vec())
    }
}

/// Data on its way to the host. Any thread may wait for it.
pub struct Download<T> {
    gpu: Arc<Gpu>,
    staging: Option<RawBuffer>,
    bytes: usize,
    ticket: Ticket,
    element: PhantomData<T>,
}

impl<T: Pod> Download<T> {
    fn staging(&self) -> &RawBuffer {
        self.staging.as_ref().expect("only `drop` takes it")
    }

    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    pub fn is_ready(&self) -> Result<bool> {
        self.gpu.is_done(self.ticket)
    }

    pub fn wait(&self) -> Result<&[T]> {
        self.gpu.wait(self.ticket)?;
        let allocation = &self.staging().block.allocation;
        let mapped = allocation.mapped_slice().expect("staging is mapped");
        Ok(bytemuck::cast_slice(&mapped[..self.bytes]))
    }
}

impl<T> Drop for Download<T> {
    fn drop(&mut self) {
        let staging = self.staging.take().expect("dropped once");
        self.gpu.return_staging(staging, self.ticket);
    }
}

//! Uploads and read-backs, through reused staging buffers and on the transfer queue where there is
//! one.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::buffer::Buffer;
use super::context::Gpu;
use super::fault_injection::Fault;
use super::memory::Purpose;
use super::raw_buffer::RawBuffer;
use super::ticket::{QueueId, Ticket};

/// Large uploads go in chunks of this size, so that host memory does not grow with them.
const CHUNK_BYTES: usize = 8 << 20;
const CHUNKS_IN_FLIGHT: usize = 3;
/// Sizes are rounded up to this, so that near ones share a buffer.
const STAGING_GRANULARITY: u64 = 4096;

impl Gpu {
    /// A host-visible buffer of at least `bytes` that no queue is using.
    fn borrow_staging(&self, bytes: usize) -> Result<RawBuffer> {
        let bytes = (bytes as u64).next_multiple_of(STAGING_GRANULARITY);
        if let Some(buffer) = self.staging.take(bytes, |ticket| self.is_done(ticket))? {
            return Ok(buffer);
        }
        // Cached host memory serves both directions well,
        // and leaves the small device-local window alone.
        self.create_buffer("staging", Purpose::Staging, bytes, MemoryLocation::GpuToCpu)
    }

    pub(super) fn return_staging(&self, buffer: RawBuffer, last_use: Ticket) {
        if let Some(surplus) = self.staging.put(buffer, last_use) {
            self.retire_buffer(surplus);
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
        self.faults().check(Fault::DownloadLost)?;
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

//! Uploads and read-backs, through reused staging buffers and on the transfer queue where there is one.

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
use super::memory::Purpose;
use super::queue::{QueueId, Ticket};

/// Large uploads go in pieces of this size, so that host memory does not grow with them.
const PIECE_BYTES: usize = 8 << 20;
const PIECES_IN_FLIGHT: usize = 3;
const KEPT_BUFFERS: usize = 8;
/// One 8K screenshot takes 130 MB, which should not stay taken.
pub(super) const KEPT_FOR: Duration = Duration::from_secs(2);

/// Host-visible buffers that nobody holds, oldest first, each with the last submit that used it and when it came back.
#[derive(Default)]
pub(super) struct Staging(VecDeque<(RawBuffer, Ticket, Instant)>);

impl Staging {
    /// # Safety
    /// The device must be idle.
    pub unsafe fn destroy(&mut self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        self.0
            .drain(..)
            .for_each(|(buffer, ..)| unsafe { buffer.destroy(gpu) });
    }
}

impl Gpu {
    /// A host-visible buffer of at least `bytes` that no queue is using.
    fn borrow_staging(&self, bytes: usize) -> Result<RawBuffer> {
        let bytes = (bytes as u64).next_multiple_of(4096);
        let mut staging = self.staging.lock().unwrap();
        for index in 0..staging.0.len() {
            let (buffer, last_use, _) = &staging.0[index];
            if (bytes..=2 * bytes).contains(&buffer.bytes) && self.is_done(*last_use)? {
                return Ok(staging.0.remove(index).expect("the index is in range").0);
            }
        }
        // Cached host memory serves both directions well, and leaves the small device-local window alone.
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
        staging.0.push_back((buffer, last_use, Instant::now()));
        if staging.0.len() > KEPT_BUFFERS {
            staging
                .0
                .pop_front()
                .expect("it is not empty")
                .0
                .retire(self);
        }
    }

    pub(super) fn retire_staging(&self, unused_for: Duration) {
        let mut staging = self.staging.lock().unwrap();
        while let Some((buffer, ..)) = staging
            .0
            .pop_front_if(|(.., since)| since.elapsed() >= unused_for)
        {
            buffer.retire(self);
        }
    }

    /// A staging buffer that starts with `bytes`. Hand it to `return_staging` after use.
    pub(super) fn stage(&self, bytes: &[u8]) -> Result<RawBuffer> {
        let mut staging = self.borrow_staging(bytes.len())?;
        staging
            .block
            .allocation
            .mapped_slice_mut()
            .expect("staging is mapped")[..bytes.len()]
            .copy_from_slice(bytes);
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
        assert!(
            region.src_offset + region.size <= from.bytes
                && region.dst_offset + region.size <= to.bytes
        );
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
        let mut tickets = vec![Ticket::default(); PIECES_IN_FLIGHT];
        for (index, piece) in bytemuck::cast_slice::<T, u8>(data)
            .chunks(PIECE_BYTES)
            .enumerate()
        {
            self.wait(tickets[index])?;
            let staging = self.stage(piece)?;
            let region = vk::BufferCopy::default()
                .dst_offset((index * PIECE_BYTES) as u64)
                .size(piece.len() as u64);
            let copied = self.copy(QueueId::Transfer, &staging, &buffer.owned, region, &[]);
            self.return_staging(staging, *copied.as_ref().unwrap_or(&Ticket::default()));
            tickets.push(copied?);
        }
        Ok(tickets[tickets.len() - 1])
    }

    /// Starts to read back part of a buffer once `written` is done. The next writer waits for the download's ticket.
    pub fn download<T: Pod>(
        self: &Arc<Self>,
        queue: QueueId,
        buffer: &Buffer<T>,
        range: Range<usize>,
        written: Ticket,
    ) -> Result<Download<T>> {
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
        Ok(self
            .download(QueueId::Transfer, buffer, 0..buffer.len(), written)?
            .wait()?
            .to_vec())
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
        Ok(bytemuck::cast_slice(
            &self
                .staging()
                .block
                .allocation
                .mapped_slice()
                .expect("staging is mapped")[..self.bytes],
        ))
    }
}

impl<T> Drop for Download<T> {
    fn drop(&mut self) {
        self.gpu
            .return_staging(self.staging.take().expect("dropped once"), self.ticket);
    }
}

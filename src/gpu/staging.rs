//! The pool of host-visible buffers that nobody holds.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::raw_buffer::RawBuffer;
use super::ticket::Ticket;

const MAX_POOLED_BUFFERS: usize = 8;
/// How long an unused buffer stays in the pool.
/// One 8K screenshot takes 130 MB, which should not stay taken.
pub(super) const STAGING_LIFETIME: Duration = Duration::from_secs(2);

struct PooledBuffer {
    buffer: RawBuffer,
    last_use: Ticket,
    returned_at: Instant,
}

#[derive(Default)]
pub(super) struct StagingPool {
    /// Oldest first.
    buffers: Mutex<VecDeque<PooledBuffer>>,
}

impl StagingPool {
    /// A buffer of `bytes`, or up to twice as many, whose last use is done.
    pub fn take(
        &self,
        bytes: u64,
        is_done: impl Fn(Ticket) -> Result<bool>,
    ) -> Result<Option<RawBuffer>> {
        let mut buffers = self.buffers.lock().unwrap();
        for index in 0..buffers.len() {
            let pooled = &buffers[index];
            let fits = (bytes..=2 * bytes).contains(&pooled.buffer.bytes);
            if fits && is_done(pooled.last_use)? {
                return Ok(buffers.remove(index).map(|pooled| pooled.buffer));
            }
        }
        Ok(None)
    }

    /// Returns the oldest buffer if the pool is then too full. A queue may still be using that one.
    #[must_use]
    pub fn put(&self, buffer: RawBuffer, last_use: Ticket) -> Option<RawBuffer> {
        let mut buffers = self.buffers.lock().unwrap();
        buffers.push_back(PooledBuffer {
            buffer,
            last_use,
            returned_at: Instant::now(),
        });
        if buffers.len() <= MAX_POOLED_BUFFERS {
            return None;
        }
        buffers.pop_front().map(|oldest| oldest.buffer)
    }

    /// A buffer that has lain here this long. A queue may still be using it.
    pub fn take_stale(&self, unused_for: Duration) -> Option<RawBuffer> {
        let mut buffers = self.buffers.lock().unwrap();
        let stale = buffers.pop_front_if(|oldest| oldest.returned_at.elapsed() >= unused_for);
        stale.map(|pooled| pooled.buffer)
    }
}

//! The buffers that frames are drawn to.
//! Several take turns, so that drawing never waits for a read-back.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use crate::gpu::{Buffer, Download, Gpu, Purpose, QueueId, Ticket};

const MAX_PICTURES: usize = 3;

pub struct Picture {
    pub buffer: Buffer<u32>,
    /// Its last read-back, which the next drawing to it must wait for.
    pub last_read: Ticket,
}

/// Oldest first.
#[derive(Default)]
pub struct Pictures(VecDeque<Picture>);

impl Pictures {
    /// Takes the oldest picture, or makes one more while that is still being read.
    pub fn acquire(&mut self, gpu: &Arc<Gpu>, pixels: usize) -> Result<Picture> {
        self.0.retain(|picture| picture.buffer.len() == pixels);
        if let Some(oldest) = self.0.front()
            && (gpu.is_done(oldest.last_read)? || self.0.len() >= MAX_PICTURES)
        {
            return Ok(self.0.pop_front().expect("it is not empty"));
        }
        Ok(Picture {
            buffer: Buffer::new(gpu, "the picture", Purpose::Images, pixels)?,
            last_read: Ticket::default(),
        })
    }

    pub fn push_drawn(&mut self, buffer: Buffer<u32>) {
        self.0.push_back(Picture {
            buffer,
            last_read: Ticket::default(),
        });
    }

    pub fn download_newest(&mut self, gpu: &Arc<Gpu>) -> Result<Download<u32>> {
        let picture = self.0.back_mut().expect("a picture has been drawn");
        let drawn = gpu.latest(QueueId::Graphics);
        let all = 0..picture.buffer.len();
        let download = gpu.download(QueueId::Transfer, &picture.buffer, all, drawn)?;
        picture.last_read = download.ticket();
        Ok(download)
    }
}

//! One slot of particle state, in chunks that each fit the device's binding range.

use std::sync::Arc;

use anyhow::Result;

use crate::formats::Word;
use crate::gpu::{Bind, Buffer, Gpu, Purpose};

/// Both buffers of one slot, for one particle.
pub const SLOT_BYTES: u64 = 2 * size_of::<Word>() as u64;
/// A change of count reallocates only the last chunk, so chunks stay moderate.
const LARGEST_CHUNK: u64 = 32 << 20;

#[derive(Clone)]
pub struct Chunk {
    /// The number of its first particle.
    pub base: u32,
    pub positions: Buffer<Word>,
    pub velocities: Buffer<Word>,
}

impl Chunk {
    pub fn len(&self) -> u32 {
        self.positions.len() as u32
    }
}

#[derive(Clone, Default)]
pub struct Slot {
    pub chunks: Vec<Chunk>,
    /// Each particle's id, for a model that sorts them. Such a model has one chunk.
    pub ids: Option<Buffer<u32>>,
}

impl Slot {
    /// A slot of `count` particles that shares this one's buffers wherever they are the right size.
    pub fn resized(&self, gpu: &Arc<Gpu>, count: u32, sorted: bool) -> Result<Self> {
        let most = (gpu.adapter.limits.binding_range / size_of::<Word>() as u64).min(LARGEST_CHUNK) as u32;
        let most = if sorted { count } else { most };
        let chunk = |(index, base): (usize, u32)| {
            let len = most.min(count - base);
            if let Some(same) = self.chunks.get(index).filter(|old| (old.base, old.len()) == (base, len)) {
                return Ok(same.clone());
            }
            let buffer = |name| Buffer::new(gpu, name, Purpose::State, len as usize);
            Ok(Chunk { base, positions: buffer("positions")?, velocities: buffer("velocities")? })
        };
        let ids = || match self.ids.as_ref().filter(|old| old.len() == count as usize) {
            Some(same) => Ok(same.clone()),
            None => Buffer::new(gpu, "ids", Purpose::State, count as usize),
        };
        Ok(Self {
            chunks: (0..count).step_by(most as usize).enumerate().map(chunk).collect::<Result<_>>()?,
            ids: sorted.then(ids).transpose()?,
        })
    }

    pub fn count(&self) -> u32 {
        self.chunks.iter().map(Chunk::len).sum()
    }

    /// A chunk's positions, velocities and ids under the given names. Without ids, a buffer stands in.
    pub fn bindings<'a>(&'a self, chunk: usize, names: [&'a str; 3]) -> [(&'a str, &'a dyn Bind); 3] {
        let chunk = &self.chunks[chunk];
        let ids = self.ids.as_ref().map_or(&chunk.positions as &dyn Bind, |ids| ids);
        [(names[0], &chunk.positions), (names[1], &chunk.velocities), (names[2], ids)]
    }
}

pub const FRONT: [&str; 3] = ["front_positions", "front_velocities", "front_ids"];
pub const BACK: [&str; 3] = ["back_positions", "back_velocities", "back_ids"];

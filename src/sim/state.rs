//! One slot of particle state, in chunks that each fit the device's binding range.

use std::sync::Arc;

use anyhow::Result;

use super::models::Model;
use crate::formats::Word;
use crate::gpu::{Bind, Buffer, Gpu, Purpose};
use crate::scene::Scene;

/// A change of count reallocates only the last chunk, so chunks stay moderate.
const LARGEST_CHUNK: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Storage {
    /// Two words a particle, in id order.
    #[default]
    Plain,
    /// One word, so that a chunk's `positions` and `velocities` are one buffer.
    Compact,
    /// Two words and an id, in any order, and in one chunk.
    WithIds,
}

impl Storage {
    pub fn of(scene: &Scene) -> Self {
        match Model::of(scene) {
            Model::Free if scene.is_compact() => Self::Compact,
            Model::Free => Self::Plain,
            _ => Self::WithIds,
        }
    }

    /// For one particle in one slot.
    pub fn bytes(self) -> u64 {
        [32, 16, 36][self as usize]
    }
}

/// The two plain words for a compact one, without a birth step. `shaders/lib/compact.wgsl` has the layout.
pub fn unpack_compact([x, y, z, w]: Word, emitter_colors: &[u32]) -> [Word; 2] {
    let unit = f32::from_bits((127 - 29 + (y >> 22 & 31)) << 23);
    let [px, py, pz] = [x, y, x >> 18 | (y >> 18) << 14]
        .map(|bits| (((bits & 0x3ffff) as f32 - 131_071.0) * unit).to_bits());
    let [vx, vy, vz] =
        [z, z >> 16, w].map(|bits| half::f16::from_bits(bits as u16).to_f32().to_bits());
    let emitter = y >> 27 & 15;
    [
        [px, py, pz, 0],
        [
            vx,
            vy,
            vz,
            y & 1 << 31 | emitter << 24 | emitter_colors.get(emitter as usize).unwrap_or(&0),
        ],
    ]
}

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
    pub storage: Storage,
    pub chunks: Vec<Chunk>,
    /// Each particle's id, where the storage has them.
    pub ids: Option<Buffer<u32>>,
}

impl Slot {
    /// A slot of `count` particles that shares this one's buffers wherever they are the right size.
    pub fn resized(&self, gpu: &Arc<Gpu>, count: u32, storage: Storage) -> Result<Self> {
        let sorted = storage == Storage::WithIds;
        let most =
            (gpu.adapter.limits.binding_range / size_of::<Word>() as u64).min(LARGEST_CHUNK) as u32;
        let most = if sorted { count } else { most };
        let chunk = |(index, base): (usize, u32)| {
            let len = most.min(count - base);
            if let Some(same) = self
                .chunks
                .get(index)
                .filter(|old| (self.storage, old.base, old.len()) == (storage, base, len))
            {
                return Ok(same.clone());
            }
            let buffer = |name| Buffer::new(gpu, name, Purpose::State, len as usize);
            let positions = buffer("positions")?;
            let velocities = if storage == Storage::Compact {
                positions.clone()
            } else {
                buffer("velocities")?
            };
            Ok(Chunk {
                base,
                positions,
                velocities,
            })
        };
        let ids = || match self.ids.as_ref().filter(|old| old.len() == count as usize) {
            Some(same) => Ok(same.clone()),
            None => Buffer::new(gpu, "ids", Purpose::State, count as usize),
        };
        Ok(Self {
            storage,
            chunks: (0..count)
                .step_by(most as usize)
                .enumerate()
                .map(chunk)
                .collect::<Result<_>>()?,
            ids: sorted.then(ids).transpose()?,
        })
    }

    pub fn count(&self) -> u32 {
        self.chunks.iter().map(Chunk::len).sum()
    }

    /// A chunk's positions, velocities and ids under the given names. Without ids, a buffer stands in.
    pub fn bindings<'a>(
        &'a self,
        chunk: usize,
        names: [&'a str; 3],
    ) -> [(&'a str, &'a dyn Bind); 3] {
        let chunk = &self.chunks[chunk];
        let ids = self
            .ids
            .as_ref()
            .map_or(&chunk.positions as &dyn Bind, |ids| ids);
        [
            (names[0], &chunk.positions),
            (names[1], &chunk.velocities),
            (names[2], ids),
        ]
    }
}

pub const FRONT: [&str; 3] = ["front_positions", "front_velocities", "front_ids"];
pub const BACK: [&str; 3] = ["back_positions", "back_velocities", "back_ids"];

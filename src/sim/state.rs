//! One slot of a system's particles, in chunks that each fit the device's binding range.

use std::sync::Arc;

use anyhow::Result;

use super::properties::{Attribute, GridLayout, Properties};
use crate::gpu::{Bind, Bindings, Buffer, Gpu, Op, Purpose, Resource};
use crate::particle::Uint4;
use crate::scene::System;
use crate::scene::params::Particles;

/// A change of count reallocates only the last chunk, so chunks stay moderate.
const MAX_CHUNK_LEN: u64 = 32 << 20;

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
    pub fn of(system: &System, properties: &Properties) -> Self {
        if properties.interacts {
            Self::WithIds
        } else if system.particles.get(Particles::COMPACT) {
            Self::Compact
        } else {
            Self::Plain
        }
    }

    /// For one particle in one slot, without its attributes.
    pub fn bytes(self) -> u64 {
        let bytes = match self {
            Self::Plain => 2 * size_of::<Uint4>(),
            Self::Compact => size_of::<Uint4>(),
            Self::WithIds => 2 * size_of::<Uint4>() + size_of::<u32>(),
        };
        bytes as u64
    }
}

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlotLayout {
    pub count: u32,
    pub storage: Storage,
    pub attributes: &'static [Attribute],
    pub grid: Option<GridLayout>,
}

impl SlotLayout {
    pub fn of(system: &System, properties: &Properties) -> Self {
        Self {
            count: system.count(),
            storage: Storage::of(system, properties),
            attributes: properties.attributes,
            grid: properties.grid,
        }
    }

    /// For one particle in one slot.
    pub fn particle_bytes(&self) -> u64 {
        let words: u32 = self.attributes.iter().map(|column| column.words).sum();
        self.storage.bytes() + u64::from(words) * size_of::<u32>() as u64
    }

    /// For one slot.
    pub fn bytes(&self) -> u64 {
        let grid_bytes = self.grid.map_or(0, |grid| grid.bytes());
        u64::from(self.count) * self.particle_bytes() + grid_bytes
    }
}

#[derive(Clone)]
pub struct Column {
    pub attribute: Attribute,
    pub buffer: Buffer<u32>,
}

impl Column {
    /// A column for each attribute, of `len` particles or cells.
    fn for_each(
        purpose: Purpose,
        gpu: &Arc<Gpu>,
        attributes: &[Attribute],
        len: usize,
    ) -> Result<Vec<Self>> {
        let column = |&attribute: &Attribute| {
            let words = len * attribute.words as usize;
            let buffer = Buffer::new(gpu, attribute.name, purpose, words)?;
            Ok(Self { attribute, buffer })
        };
        attributes.iter().map(column).collect()
    }
}

impl Bindings for Column {
    fn find(&self, name: &str) -> Option<Resource> {
        (self.attribute.name == name).then(|| self.buffer.resource())
    }
}

#[derive(Clone)]
pub struct Chunk {
    /// The id of its first slot, where slots are in id order.
    pub first_id: u32,
    pub positions: Buffer<Uint4>,
    pub velocities: Buffer<Uint4>,
    /// Each particle's id, where the storage has them.
    pub ids: Option<Buffer<u32>>,
    pub attributes: Vec<Column>,
}

impl Chunk {
    fn new(
        purpose: Purpose,
        gpu: &Arc<Gpu>,
        first_id: u32,
        len: usize,
        layout: SlotLayout,
    ) -> Result<Self> {
        let positions = Buffer::new(gpu, "positions", purpose, len)?;
        let velocities = match layout.storage {
            Storage::Compact => positions.clone(),
            _ => Buffer::new(gpu, "velocities", purpose, len)?,
        };
        let ids = match layout.storage {
            Storage::WithIds => Some(Buffer::new(gpu, "ids", purpose, len)?),
            _ => None,
        };
        Ok(Self {
            first_id,
            positions,
            velocities,
            ids,
            attributes: Column::for_each(purpose, gpu, layout.attributes, len)?,
        })
    }

    pub fn len(&self) -> u32 {
        self.positions.len() as u32
    }

    /// Without ids, a buffer that the kernel will not read stands in for them.
    pub fn ids_or_stand_in(&self) -> Resource {
        self.ids
            .as_ref()
            .map_or_else(|| self.positions.resource(), Bind::resource)
    }
}

#[derive(Clone, Default)]
pub struct Slot {
    pub storage: Storage,
    pub chunks: Vec<Chunk>,
    pub grid: Option<GridLayout>,
    /// One for each of the grid's attributes.
    pub grid_columns: Vec<Column>,
}

impl Slot {
    pub fn new(gpu: &Arc<Gpu>, layout: SlotLayout) -> Result<Self> {
        Self::default().resized(gpu, layout)
    }

    /// A slot of another layout, which shares this one's chunks wherever they fit it.
    pub fn resized(&self, gpu: &Arc<Gpu>, layout: SlotLayout) -> Result<Self> {
        self.resized_for(Purpose::State, gpu, layout)
    }

    /// The same, with new buffers charged to another account.
    pub fn resized_for(
        &self,
        purpose: Purpose,
        gpu: &Arc<Gpu>,
        layout: SlotLayout,
    ) -> Result<Self> {
        let bindable = gpu.adapter.limits.binding_range / size_of::<Uint4>() as u64;
        let max_len = match layout.storage {
            Storage::WithIds => layout.count,
            _ => bindable.min(MAX_CHUNK_LEN) as u32,
        };
        let mut chunks = Vec::new();
        for first_id in (0..layout.count).step_by(max_len as usize) {
            let len = max_len.min(layout.count - first_id);
            let fits = |old: &&Chunk| {
                let attributes = old.attributes.iter().map(|column| &column.attribute);
                self.storage == layout.storage
                    && old.len() == len
                    && attributes.eq(layout.attributes)
            };
            chunks.push(match self.chunks.get(chunks.len()).filter(fits) {
                Some(same) => same.clone(),
                None => Chunk::new(purpose, gpu, first_id, len as usize, layout)?,
            });
        }
        let grid_columns = match layout.grid {
            None => Vec::new(),
            same if same == self.grid => self.grid_columns.clone(),
            Some(grid) => {
                Column::for_each(purpose, gpu, grid.attributes, grid.cell_count() as usize)?
            }
        };
        Ok(Self {
            storage: layout.storage,
            chunks,
            grid: layout.grid,
            grid_columns,
        })
    }

    pub fn count(&self) -> u32 {
        self.chunks.iter().map(Chunk::len).sum()
    }

    /// Copies the attributes of as many particles as both slots hold, and those of the grid. The
    /// other's grid is zeroed if this slot has none like it.
    pub fn copy_attributes_to(&self, other: &Self, pass: &'static str) -> Vec<Op> {
        let mut ops = Vec::new();
        for (from, to) in self.chunks.iter().zip(&other.chunks) {
            for (from, to) in from.attributes.iter().zip(&to.attributes) {
                ops.push(Op::copy(pass, &from.buffer, &to.buffer));
            }
        }
        for (index, to) in other.grid_columns.iter().enumerate() {
            ops.push(if self.grid == other.grid {
                Op::copy(pass, &self.grid_columns[index].buffer, &to.buffer)
            } else {
                Op::fill(pass, &to.buffer, 0)
            });
        }
        ops
    }

    /// Copies everything to a slot of the same layout.
    pub fn copy_to(&self, other: &Self, pass: &'static str) -> Vec<Op> {
        let mut ops = self.copy_attributes_to(other, pass);
        for (from, to) in self.chunks.iter().zip(&other.chunks) {
            ops.push(Op::copy(pass, &from.positions, &to.positions));
            if self.storage != Storage::Compact {
                ops.push(Op::copy(pass, &from.velocities, &to.velocities));
            }
            if let (Some(from), Some(to)) = (&from.ids, &to.ids) {
                ops.push(Op::copy(pass, from, to));
            }
        }
        ops
    }
}

//! One step of GPU work, as a value. It keeps its resources alive until it has been submitted.

use std::sync::Arc;

use bytemuck::Pod;

use super::buffer::{Buffer, OwnedBuffer};
use super::descriptors::Descriptors;
use super::pipeline::Pipeline;

/// The most that `vkCmdUpdateBuffer` takes.
const MAX_INLINE_BYTES: usize = 64 << 10;
/// What every device offers.
const MAX_PUSH_CONSTANT_BYTES: usize = 128;

/// Held inline, since a frame may have a thousand dispatches.
#[derive(Clone)]
pub(super) struct PushConstants {
    bytes: [u8; MAX_PUSH_CONSTANT_BYTES],
    len: usize,
}

impl PushConstants {
    pub fn new<T: Pod>(constants: &T) -> Self {
        const { assert!(size_of::<T>() <= MAX_PUSH_CONSTANT_BYTES) };
        let len = size_of::<T>();
        let mut bytes = [0; MAX_PUSH_CONSTANT_BYTES];
        bytes[..len].copy_from_slice(bytemuck::bytes_of(constants));
        Self { bytes, len }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

#[derive(Clone)]
pub(super) enum Action {
    Dispatch {
        pipeline: Arc<Pipeline>,
        descriptors: Arc<Descriptors>,
        constants: PushConstants,
        groups: [u32; 2],
    },
    Fill {
        buffer: Arc<OwnedBuffer>,
        bytes: u64,
        word: u32,
    },
    Write {
        buffer: Arc<OwnedBuffer>,
        bytes: Vec<u8>,
    },
    Copy {
        from: Arc<OwnedBuffer>,
        to: Arc<OwnedBuffer>,
        bytes: u64,
    },
}

/// Each op sees everything that earlier ops on its queue wrote, except that a buffer which a kernel
/// wrote must be read as storage and not as a uniform. Consecutive ops of one name, scope and
/// iteration are timed as one pass.
#[derive(Clone)]
pub struct Op {
    pub(super) name: &'static str,
    pub(super) scope: Option<u8>,
    pub(super) iteration: Option<u64>,
    pub(super) action: Action,
    pub(super) barrier: bool,
    pub(super) bytes: u64,
}

impl Op {
    pub(super) fn new(name: &'static str, action: Action) -> Self {
        Self {
            name,
            scope: None,
            iteration: None,
            action,
            barrier: true,
            bytes: 0,
        }
    }

    /// Sets every 32-bit word of a buffer.
    pub fn fill<T: Pod>(name: &'static str, buffer: &Buffer<T>, word: u32) -> Self {
        Self::fill_bytes(name, buffer, ash::vk::WHOLE_SIZE, word)
    }

    /// Sets the first `len` words of a buffer.
    pub fn fill_start(name: &'static str, buffer: &Buffer<u32>, len: u32, word: u32) -> Self {
        assert!((1..=buffer.len()).contains(&(len as usize)));
        Self::fill_bytes(name, buffer, 4 * u64::from(len), word)
    }

    fn fill_bytes<T: Pod>(name: &'static str, buffer: &Buffer<T>, bytes: u64, word: u32) -> Self {
        Self::new(
            name,
            Action::Fill {
                buffer: buffer.owned.clone(),
                bytes,
                word,
            },
        )
    }

    /// Writes up to 64 KiB to the start of a buffer. The data travels in the command buffer.
    pub fn write<T: Pod>(name: &'static str, buffer: &Buffer<T>, data: &[T]) -> Self {
        let bytes: Vec<u8> = bytemuck::cast_slice(data).to_vec();
        assert!(data.len() <= buffer.len() && (4..=MAX_INLINE_BYTES).contains(&bytes.len()));
        Self::new(
            name,
            Action::Write {
                buffer: buffer.owned.clone(),
                bytes,
            },
        )
    }

    /// Copies as many leading elements as both buffers hold.
    pub fn copy<T: Pod>(name: &'static str, from: &Buffer<T>, to: &Buffer<T>) -> Self {
        let bytes = from.owned.bytes.min(to.owned.bytes);
        Self::new(
            name,
            Action::Copy {
                from: from.owned.clone(),
                to: to.owned.clone(),
                bytes,
            },
        )
        .moving(2 * bytes)
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Tags the op's pass with a number of the caller's, which comes back with its timing.
    pub fn in_scope(self, scope: Option<u8>) -> Self {
        Self { scope, ..self }
    }

    /// A second such tag, for work that repeats within a submit.
    pub fn in_iteration(self, iteration: Option<u64>) -> Self {
        Self { iteration, ..self }
    }

    /// Declares the bytes that a streaming op reads and writes, for the profiler.
    pub fn moving(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Drops the barrier before this op, when it does not depend on the op before it.
    pub fn independent(self, independent: bool) -> Self {
        Self {
            barrier: !independent,
            ..self
        }
    }
}

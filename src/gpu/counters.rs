//! Running totals of the slow things that a steady frame never does. They explain hitches.

use std::sync::atomic::{AtomicU64, Ordering};

use super::device::Gpu;

#[derive(Default)]
pub(super) struct Counters {
    pipelines_built: AtomicU64,
    bytes_allocated: AtomicU64,
}

impl Counters {
    pub fn count_pipeline(&self) {
        self.pipelines_built.fetch_add(1, Ordering::Relaxed);
    }

    pub fn count_allocation(&self, bytes: u64) {
        self.bytes_allocated.fetch_add(bytes, Ordering::Relaxed);
    }
}

/// On all threads, since the device was made.
#[derive(Clone, Copy)]
pub struct Totals {
    pub pipelines_built: u64,
    pub bytes_allocated: u64,
}

impl Gpu {
    pub fn totals(&self) -> Totals {
        Totals {
            pipelines_built: self.counters.pipelines_built.load(Ordering::Relaxed),
            bytes_allocated: self.counters.bytes_allocated.load(Ordering::Relaxed),
        }
    }
}

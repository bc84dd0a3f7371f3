//! Running totals of the slow things that a steady frame never does. They explain hitches.

use std::sync::atomic::Ordering;

use super::context::Gpu;

/// On all threads, since the device was made.
#[derive(Clone, Copy)]
pub struct Totals {
    pub pipelines_built: u64,
    pub bytes_allocated: u64,
}

impl Gpu {
    pub fn totals(&self) -> Totals {
        Totals {
            pipelines_built: self.pipelines_built.load(Ordering::Relaxed),
            bytes_allocated: self.memory.total_allocated(),
        }
    }
}

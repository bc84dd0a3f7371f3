//! Each queue owns a timeline semaphore, and a ticket is a value on it: there are no fences.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum QueueId {
    #[default]
    Graphics,
    Compute,
    Transfer,
}

impl QueueId {
    pub const ALL: [Self; 3] = [Self::Graphics, Self::Compute, Self::Transfer];
}

/// Tells a timeline semaphore from every other in the process, those of earlier devices included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TimelineId(u64);

impl TimelineId {
    /// Never the default, which names no timeline.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Names one submit. Only a queue makes one, and only its own [`Gpu`] accepts it.
/// The default ticket is done from the start, on any `Gpu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ticket {
    pub(super) queue: QueueId,
    pub(super) timeline: TimelineId,
    pub(super) value: u64,
}

impl Ticket {
    pub fn queue(self) -> QueueId {
        self.queue
    }

    /// The submit's number on its queue, counted from 1. 0 names no submit, and is always done.
    pub fn value(self) -> u64 {
        self.value
    }

    /// The submit before this one on the same queue.
    pub fn previous(self) -> Self {
        Self {
            value: self.value.saturating_sub(1),
            ..self
        }
    }

    /// For a model of queues with no device behind it. No `Gpu` accepts it.
    #[cfg(test)]
    pub fn for_test(queue: QueueId, value: u64) -> Self {
        Self {
            queue,
            timeline: TimelineId::default(),
            value,
        }
    }
}

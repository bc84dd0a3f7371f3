//! Where a device's thread leaves its news for the frame.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

/// Wakes a window that sleeps because it is paused.
#[derive(Clone)]
pub struct Waker {
    has_news: Arc<AtomicBool>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Waker {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            has_news: Arc::default(),
            wake: Arc::new(wake),
        }
    }

    /// Only the first call since a frame reaches the window, so a flood of messages is not one of events.
    pub fn wake(&self) {
        if !self.has_news.swap(true, Ordering::AcqRel) {
            (self.wake)();
        }
    }

    pub fn has_news(&self) -> bool {
        self.has_news.load(Ordering::Acquire)
    }

    /// A frame calls it before it reads the inboxes.
    pub fn clear(&self) {
        self.has_news.store(false, Ordering::Release);
    }
}

/// Shared between a device's thread and the frame. The thread ends once the frame's side is dropped.
#[derive(Default)]
pub struct Inbox<T>(Arc<Mutex<T>>);

impl<T> Inbox<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0
            .lock()
            .expect("no thread panics while it holds an inbox")
    }

    pub fn sender(&self) -> Sender<T> {
        Sender(Arc::downgrade(&self.0))
    }
}

/// The thread's side of an [`Inbox`].
pub struct Sender<T>(std::sync::Weak<Mutex<T>>);

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Sender<T> {
    /// `None` once the inbox is gone.
    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let inbox = Inbox(self.0.upgrade()?);
        let result = change(&mut inbox.lock());
        Some(result)
    }

    pub fn is_open(&self) -> bool {
        self.0.strong_count() > 0
    }
}

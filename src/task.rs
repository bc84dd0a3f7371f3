//! Work on another thread.

use std::thread::JoinHandle;

/// A joined thread's value. Its panic is a bug, and carries on in this thread.
pub fn or_resume_panic<T>(joined: std::thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A thread that its owner waits for when dropped. It may be writing a file or holding the device,
/// and must then end before the process does.
pub struct Task<T>(Option<JoinHandle<T>>);

impl<T: Send + 'static> Task<T> {
    pub fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Some(std::thread::spawn(work)))
    }

    pub fn is_finished(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn join(mut self) -> T {
        let thread = self.0.take().expect("only `join` and `drop` take it");
        or_resume_panic(thread.join())
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}

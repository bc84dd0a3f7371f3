//! Runs resvg on a thread of its own, so that no file can overflow the caller's stack or keep it
//! waiting.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::formats::Problem;

/// resvg recurses once for each level of nesting.
const STACK_BYTES: usize = 256 << 20;
/// The last resort, for costs that `svg/cost.rs` cannot foresee.
const MAX_SECONDS: u64 = 30;

pub fn run<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let (sender, receiver) = mpsc::channel();
    // resvg cannot be interrupted, so the thread is never joined. It writes no file.
    std::thread::Builder::new()
        .name("resvg".into())
        .stack_size(STACK_BYTES)
        .spawn(move || drop(sender.send(work())))
        .map_err(|error| format!("there is no thread to draw it on: {error}"))?;
    match receiver.recv_timeout(Duration::from_secs(MAX_SECONDS)) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => Err(format!(
            "it takes more than {MAX_SECONDS} s to draw; simplify it, or export it as a PNG"
        )),
        Err(RecvTimeoutError::Disconnected) => panic!("the drawing's thread panicked"),
    }
}

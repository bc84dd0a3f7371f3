//! Runs resvg on a thread of its own, so that no file can overflow the caller's stack, end the
//! program with a panic, or keep it waiting.

use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::formats::Problem;

const THREAD_NAME: &str = "resvg";
/// resvg recurses once for each level of nesting.
const STACK_BYTES: usize = 256 << 20;
/// The last resort, for costs that `svg_cost.rs` cannot foresee.
const MAX_SECONDS: u64 = 30;

pub fn run<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    silence_panics();
    let (sender, receiver) = mpsc::channel();
    // resvg cannot be interrupted, so the thread is never joined. It writes no file.
    std::thread::Builder::new()
        .name(THREAD_NAME.into())
        .stack_size(STACK_BYTES)
        .spawn(move || drop(sender.send(work())))
        .map_err(|error| format!("there is no thread to draw it on: {error}"))?;
    match receiver.recv_timeout(Duration::from_secs(MAX_SECONDS)) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => Err(format!(
            "it takes more than {MAX_SECONDS} s to draw; simplify it, or export it as a PNG"
        )),
        Err(RecvTimeoutError::Disconnected) => {
            Err("the SVG renderer failed on it; export it as a PNG".into())
        }
    }
}

/// resvg panics on some valid files. The user gets a message about the file instead, unless
/// `RUST_BACKTRACE=full` asks for the details.
fn silence_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let wants_details =
                std::env::var_os("RUST_BACKTRACE").is_some_and(|level| level == "full");
            if wants_details || std::thread::current().name() != Some(THREAD_NAME) {
                report(panic);
            }
        }));
    });
}

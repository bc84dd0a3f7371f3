//! The only writer to stdout and stderr.
//!
//! `println!` and `eprintln!` panic when their stream is full or its reader has gone, so clippy
//! forbids them.

#![expect(clippy::disallowed_methods, reason = "this module owns the streams")]

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};

/// Writes a command's result to stdout.
pub fn print(text: &str) -> Result<()> {
    finish_stdout(std::io::stdout().write_all(text.as_bytes()))
}

/// Flushes what was written to stdout. A reader that has seen enough, such as `head`, is no error.
pub fn finish_stdout(written: std::io::Result<()>) -> Result<()> {
    match written.and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

#[cfg(unix)]
pub fn stderr_is_terminal() -> bool {
    std::io::IsTerminal::is_terminal(&std::io::stderr())
}

/// The work of [`message!`].
pub fn write_message(text: std::fmt::Arguments) {
    // One write, so that the lines of two threads do not mix. A failure has nowhere to be reported.
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Writes a line to stderr, like `eprintln!`. A line that cannot be written is dropped.
macro_rules! message {
    ($($text:tt)*) => { $crate::console::write_message(format_args!($($text)*)) };
}

pub(crate) use message;

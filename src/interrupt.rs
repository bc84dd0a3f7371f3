//! Ctrl-C, SIGTERM and SIGHUP as an error, so that a long job unwinds and leaves no half-written
//! file. A job that does not unwind in time is ended by force, after its [`Cleanup`]s have run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use crate::console;

/// How long a job has to unwind by itself.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
/// How long a forced exit waits for a stderr that nobody reads.
const LAST_MESSAGE_TIMEOUT: Duration = Duration::from_millis(500);

static RECEIVED: OnceLock<Interrupted> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Interrupted {
    CtrlC,
    Terminate,
    Hangup,
}

impl Interrupted {
    /// What shells give a program that the signal ended: 128 and its number.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Hangup => 129,
            Self::CtrlC => 130,
            Self::Terminate => 143,
        }
    }
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::CtrlC => "stopped by Ctrl-C",
            Self::Terminate => "stopped by SIGTERM",
            Self::Hangup => "stopped by SIGHUP",
        })
    }
}

impl std::error::Error for Interrupted {}

pub fn listen() {
    // Without a handler, a signal just ends the process, which is no reason to refuse to run.
    #[cfg(windows)]
    let _ = ctrlc::set_handler(|| receive(Interrupted::CtrlC));
    #[cfg(unix)]
    let _ = unix::listen();
}

/// The first signal that has arrived.
pub fn received() -> Option<Interrupted> {
    RECEIVED.get().copied()
}

pub fn check() -> anyhow::Result<()> {
    match received() {
        Some(signal) => Err(signal.into()),
        None => Ok(()),
    }
}

/// A second Ctrl-C does not wait. A second SIGTERM or SIGHUP means nothing, since `timeout` and a
/// closing terminal send theirs twice.
fn receive(signal: Interrupted) {
    if RECEIVED.set(signal).is_ok() {
        std::thread::spawn(move || {
            std::thread::sleep(GRACE_PERIOD);
            force_exit(signal)
        });
    } else if signal == Interrupted::CtrlC {
        force_exit(signal);
    }
}

fn force_exit(signal: Interrupted) -> ! {
    // It stays locked, so that no other thread starts a new file.
    let mut cleanups = Cleanups::lock();
    while let Some((_, newest)) = cleanups.0.pop_last() {
        newest();
    }
    let (sender, printed) = mpsc::channel();
    std::thread::spawn(move || {
        console::message!("error: {signal}");
        sender.send(())
    });
    let _ = printed.recv_timeout(LAST_MESSAGE_TIMEOUT);
    // A driver's exit handlers can crash while other threads are still inside it.
    #[cfg(unix)]
    signal_hook::low_level::exit(signal.exit_status().into());
    #[cfg(not(unix))]
    std::process::exit(signal.exit_status().into());
}

type CleanupActions = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

/// What a forced exit does in place of destructors, newest first.
pub struct Cleanups(MutexGuard<'static, CleanupActions>);

impl Cleanups {
    /// Lock it before making what needs cleaning up, so that no forced exit comes in between.
    pub fn lock() -> Self {
        static ACTIONS: Mutex<CleanupActions> = Mutex::new(BTreeMap::new());
        Self(ACTIONS.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add(mut self, action: impl FnOnce() + Send + 'static) -> Cleanup {
        static NEXT_KEY: AtomicU64 = AtomicU64::new(0);
        let key = NEXT_KEY.fetch_add(1, Ordering::Relaxed);
        self.0.insert(key, Box::new(action));
        Cleanup { key }
    }
}

/// Keeps an action among the [`Cleanups`] until it is dropped.
pub struct Cleanup {
    key: u64,
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        Cleanups::lock().0.remove(&self.key);
    }
}

#[cfg(unix)]
mod unix {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    use super::{Interrupted, receive};
    use crate::console;

    pub fn listen() -> std::io::Result<()> {
        // With SIGXFSZ caught, a write past the file size limit fails like one to a full disk.
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
        if !is_under_nohup() {
            signals.add_signal(SIGHUP)?;
        }
        std::thread::spawn(move || {
            for signal in signals.forever() {
                match signal {
                    SIGINT => receive(Interrupted::CtrlC),
                    SIGTERM => receive(Interrupted::Terminate),
                    SIGHUP => receive(Interrupted::Hangup),
                    _ => {}
                }
            }
        });
        Ok(())
    }

    /// `nohup` starts a program with SIGHUP ignored, which a handler would undo.
    fn is_under_nohup() -> bool {
        match ignored_signals() {
            Some(mask) => mask & (1 << (SIGHUP - 1)) != 0,
            // `nohup` also takes stderr away from the terminal.
            None => !console::stderr_is_terminal(),
        }
    }

    /// A bit for each signal, from 1. Only Linux tells.
    fn ignored_signals() -> Option<u64> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status
            .lines()
            .find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    }
}

//! The user's own `ffmpeg`, as a child process that does not outlive its job.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use crate::interrupt::{Cleanup, Cleanups};
use crate::task::Task;

const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A path as an argument that ffmpeg cannot take for an option or an address.
pub fn file_argument(path: &Path) -> OsString {
    let mut argument = OsString::from("file:");
    argument.push(path);
    argument
}

/// Dropping it ends the process.
pub struct Ffmpeg {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    /// Shared with the cleanup.
    process: Arc<Mutex<Child>>,
    /// Reads stderr all along, since a full pipe would stall ffmpeg.
    log: Option<Task<String>>,
    _cleanup: Cleanup,
}

impl Ffmpeg {
    /// A command that logs only errors, and has no input or output yet.
    pub fn command() -> Command {
        let mut command = Command::new("ffmpeg");
        command
            .args(["-v", "error"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        // Ctrl-C is ours to handle: ffmpeg stops when its input ends.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    pub fn start(command: &mut Command) -> Result<Self> {
        let cleanups = Cleanups::lock();
        let mut child = command.spawn().map_err(|error| {
            anyhow!(
                "video needs ffmpeg, which did not start ({}); install it (on Debian or Ubuntu: \
                 `sudo apt install ffmpeg`), or write PNGs to dir/%05d.png",
                error.kind()
            )
        })?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take();
        let mut stderr = child.stderr.take().expect("it is piped");
        let process = Arc::new(Mutex::new(child));
        let shared = process.clone();
        let cleanup = cleanups.add(move || kill(&shared));
        let log = Task::spawn(move || {
            let mut bytes = Vec::new();
            // A failure is reported even if its log cannot be read.
            let _ = stderr.read_to_end(&mut bytes);
            String::from_utf8_lossy(&bytes).trim().to_owned()
        });
        Ok(Self {
            stdin,
            stdout,
            process,
            log: Some(log),
            _cleanup: cleanup,
        })
    }

    /// Closes its input and waits for it to end. Returns its log.
    pub fn wait(&mut self) -> Result<String> {
        self.stdin = None;
        // Polled, so that the cleanup can take the lock.
        let status = loop {
            let status = self.process.lock().unwrap().try_wait()?;
            match status {
                Some(status) => break status,
                None => std::thread::sleep(EXIT_POLL_INTERVAL),
            }
        };
        let log = self.log.take().map(Task::join).unwrap_or_default();
        if status.success() {
            Ok(log)
        } else if log.is_empty() {
            bail!("ffmpeg failed ({status})")
        } else {
            bail!("ffmpeg failed: {log}")
        }
    }
}

fn kill(process: &Mutex<Child>) {
    let mut process = process.lock().unwrap();
    if process.kill().is_ok() {
        let _ = process.wait();
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        // If `ffmpeg` is a wrapper script, this is what ends the program behind it.
        self.stdin = None;
        self.stdout = None;
        kill(&self.process);
    }
}

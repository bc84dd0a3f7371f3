//! Runs a stream on the system's default sound device, on a thread of its own, and opens it again if it fails.
//!
//! On Linux that is a PulseAudio or PipeWire server, or with the `alsa` feature and no server, ALSA.
//! Elsewhere it is the system's own interface.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use crate::error::describe;

const RETRY_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capture {
    Microphone,
    /// What the system is playing.
    SystemOutput,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Playback {
        /// A sound server takes any rate, and is given this one.
        #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
        rate: u32,
    },
    Capture(Capture),
}

/// What a device's stream is connected to.
pub trait Stream: Send + 'static {
    /// Whether it should go on.
    fn is_open(&self) -> bool;

    /// For playback: fills stereo frames, the first of which will be heard in `latency` seconds.
    fn fill(&mut self, _frames: &mut [[f32; 2]], _rate: u32, _latency: f64) {}

    /// For capture: takes mono samples.
    fn capture(&mut self, _samples: &[f32], _rate: u32) {}

    /// Says why the device is not running, or with `None` that it is.
    fn report(&mut self, problem: Option<String>);
}

/// Shared with the device's callback, which some systems call on a thread of theirs.
#[derive(Clone)]
pub struct SharedStream(Arc<Mutex<dyn Stream>>);

impl SharedStream {
    pub fn lock(&self) -> std::sync::MutexGuard<'_, dyn Stream> {
        self.0
            .lock()
            .expect("no thread panics while it holds a stream")
    }
}

/// Nothing waits for the thread, since a sound server that hangs must not hang the window.
pub fn start(direction: Direction, stream: impl Stream) {
    let stream = SharedStream(Arc::new(Mutex::new(stream)));
    std::thread::spawn(move || {
        let mut backends = Backends::default();
        while stream.lock().is_open() {
            if let Err(error) = backends.run(direction, &stream) {
                stream.lock().report(Some(describe(&error)));
                std::thread::sleep(RETRY_INTERVAL);
            }
        }
    });
}

#[derive(Default)]
struct Backends {
    /// Whether ALSA opened a device at the first try. It prints its own complaints, so it is tried again only if so.
    #[cfg(all(target_os = "linux", feature = "alsa"))]
    has_alsa_device: Option<bool>,
}

impl Backends {
    /// Returns when the stream is closed, or the device fails.
    #[cfg(target_os = "linux")]
    fn run(&mut self, direction: Direction, stream: &SharedStream) -> Result<()> {
        let server = super::pulse_device::Server::connect();
        #[cfg(feature = "alsa")]
        if server.is_err() && self.has_alsa_device != Some(false) {
            let opened = super::cpal_device::Device::open(direction, stream);
            if *self.has_alsa_device.get_or_insert(opened.is_ok()) {
                return opened?.run(stream);
            }
        }
        server?.run(direction, stream)
    }

    #[cfg(not(target_os = "linux"))]
    fn run(&mut self, direction: Direction, stream: &SharedStream) -> Result<()> {
        super::cpal_device::Device::open(direction, stream)?.run(stream)
    }
}

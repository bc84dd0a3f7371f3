//! A stream on the system's own interface, through cpal: WASAPI, Core Audio or ALSA.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, InputCallbackInfo, OutputCallbackInfo, StreamConfig};

use super::device::{Capture, Direction, SharedStream};

/// How soon the thread notices that the stream is closed.
const CLOSING_INTERVAL: Duration = Duration::from_millis(100);

pub struct Device {
    /// It runs until it is dropped.
    _stream: cpal::Stream,
    failures: Receiver<cpal::Error>,
}

impl Device {
    pub fn open(direction: Direction, stream: &SharedStream) -> Result<Self> {
        let host = cpal::default_host();
        let (device, config) = match direction {
            Direction::Capture(Capture::Microphone) => {
                let device = host
                    .default_input_device()
                    .context("there is no microphone")?;
                let config = device.default_input_config();
                (device, config.context("the microphone cannot be opened")?)
            }
            // An input stream on an output device is a loopback.
            Direction::Playback { .. } | Direction::Capture(Capture::SystemOutput) => {
                let is_loopback = matches!(direction, Direction::Capture(_));
                ensure!(
                    !(is_loopback && cfg!(target_os = "linux")),
                    "ALSA has no loopback"
                );
                let device = host
                    .default_output_device()
                    .context("there is no sound device")?;
                let config = device.default_output_config();
                (device, config.context("the sound device cannot be opened")?)
            }
        };
        let config: StreamConfig = config.into();
        let (failed, failures) = mpsc::channel();
        let on_error = move |error: cpal::Error| {
            let carries_on = matches!(
                error.kind(),
                ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied
            );
            if !carries_on {
                let _ = failed.send(error);
            }
        };
        let stream = stream.clone();
        let built = match direction {
            Direction::Playback { .. } => {
                device.build_output_stream(config, playback(config, stream), on_error, None)
            }
            Direction::Capture(_) => {
                device.build_input_stream(config, capture(config, stream), on_error, None)
            }
        };
        let built = built.context("the sound device cannot be opened")?;
        built.play().context("the sound device does not start")?;
        Ok(Self {
            _stream: built,
            failures,
        })
    }

    /// Returns when the stream is closed, or the device fails.
    pub fn run(self, stream: &SharedStream) -> Result<()> {
        stream.lock().report(None);
        while stream.lock().is_open() {
            match self.failures.recv_timeout(CLOSING_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the sound device has gone"),
                Ok(error) => bail!("the sound device has failed: {error}"),
            }
        }
        Ok(())
    }
}

fn playback(
    config: StreamConfig,
    stream: SharedStream,
) -> impl FnMut(&mut [f32], &OutputCallbackInfo) + Send {
    let channels = usize::from(config.channels);
    let mut frames = Vec::new();
    move |samples, info| {
        let times = info.timestamp();
        let latency = times.playback.duration_since(times.callback).as_secs_f64();
        frames.resize(samples.len() / channels, [0.0; 2]);
        stream.lock().fill(&mut frames, config.sample_rate, latency);
        samples.fill(0.0);
        for (speakers, [left, right]) in samples.chunks_exact_mut(channels).zip(&frames) {
            match speakers {
                [mono] => *mono = 0.5 * (left + right),
                _ => speakers[..2].copy_from_slice(&[*left, *right]),
            }
        }
    }
}

fn capture(
    config: StreamConfig,
    stream: SharedStream,
) -> impl FnMut(&[f32], &InputCallbackInfo) + Send {
    let channels = usize::from(config.channels);
    let mut mono = Vec::new();
    move |samples, _| {
        let mix = |frame: &[f32]| frame.iter().sum::<f32>() / channels as f32;
        mono.clear();
        mono.extend(samples.chunks_exact(channels).map(mix));
        stream.lock().capture(&mono, config.sample_rate);
    }
}

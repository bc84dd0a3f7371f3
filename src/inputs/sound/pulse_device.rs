//! A stream on a PulseAudio server, or on PipeWire's stand-in for one, over its socket.

use std::ffi::CStr;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, ChannelMap, Command, CommandReply, SampleFormat, SampleSpec};

use super::device::{Capture, Direction, SharedStream};

const APPLICATION_NAME: &CStr = c"Motefield";
const DEFAULT_MONITOR: &CStr = c"@DEFAULT_MONITOR@";
/// From writing a sample to hearing it. Less would crackle on a busy laptop.
const PLAYBACK_LATENCY: f64 = 0.05;
/// The sound that the server gathers before it hands any over.
const CAPTURE_LATENCY: f64 = 0.005;
const CAPTURE_RATE: u32 = 48_000;
/// How long the server may take to answer, and how soon a silent stream notices that it is closed.
const TIMEOUT: Duration = Duration::from_secs(3);
/// In place of a stream's channel, it marks a message as a command.
const COMMAND_CHANNEL: u32 = u32::MAX;
/// In a [`BufferAttr`], it leaves the choice to the server.
const SERVERS_CHOICE: u32 = u32::MAX;

pub struct Server {
    socket: BufReader<UnixStream>,
    version: u16,
}

enum Message {
    /// For more sound to play.
    Request { bytes: u32 },
    /// Their bytes are in the caller's buffer.
    Samples,
    /// Nothing that matters, or nothing at all for a while.
    Other,
}

fn sample_spec(channels: u8, sample_rate: u32) -> SampleSpec {
    SampleSpec {
        format: SampleFormat::Float32Le,
        channels,
        sample_rate,
    }
}

fn bytes_for(seconds: f64, spec: SampleSpec) -> u32 {
    let frames = (seconds * f64::from(spec.sample_rate)) as u32;
    frames * u32::from(spec.channels) * size_of::<f32>() as u32
}

/// The buffer's length is then the whole latency, with the device's own.
fn low_latency() -> StreamFlags {
    StreamFlags {
        adjust_latency: true,
        ..Default::default()
    }
}

fn named(property: protocol::Prop) -> protocol::Props {
    let mut props = protocol::Props::new();
    props.set(property, APPLICATION_NAME);
    props
}

impl Server {
    pub fn connect() -> Result<Self> {
        const NO_SERVER: &str =
            "no sound device was found, and no PulseAudio or PipeWire server is running";
        let path = pulseaudio::socket_path_from_env().context(NO_SERVER)?;
        let socket = UnixStream::connect(path).ok().context(NO_SERVER)?;
        // A server lets its own user in without a cookie, if the kernel tells it who that is.
        rustix::net::sockopt::set_socket_passcred(&socket, true)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        let mut server = Self {
            socket: BufReader::new(socket),
            version: protocol::MAX_VERSION,
        };
        server
            .introduce()
            .context("the sound server does not answer")?;
        Ok(server)
    }

    fn introduce(&mut self) -> Result<()> {
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        // Without a cookie, the message must still have one's length.
        const COOKIE_BYTES: usize = 256;
        let reply: protocol::AuthReply = self.ask(Command::Auth(protocol::AuthParams {
            version: protocol::MAX_VERSION,
            supports_shm: false,
            supports_memfd: false,
            cookie: cookie.unwrap_or(vec![0; COOKIE_BYTES]),
        }))?;
        self.version = self.version.min(reply.version);
        let name = Command::SetClientName(named(protocol::Prop::ApplicationName));
        self.ask::<protocol::SetClientNameReply>(name).map(drop)
    }

    fn ask<T: CommandReply>(&mut self, command: Command) -> Result<T> {
        protocol::write_command_message(self.socket.get_mut(), 0, &command, self.version)?;
        let (_, reply) = protocol::read_reply_message(&mut self.socket, self.version)?;
        Ok(reply)
    }

    fn receive(&mut self, bytes: &mut Vec<u8>) -> Result<Message> {
        match self.socket.fill_buf() {
            Ok([]) => bail!("the sound server has stopped"),
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                return Ok(Message::Other);
            }
            other => other.context("the sound server has stopped")?,
        };
        let descriptor = protocol::read_descriptor(&mut self.socket)?;
        bytes.clear();
        let mut payload = (&mut self.socket).take(descriptor.length.into());
        payload.read_to_end(bytes)?;
        if descriptor.channel != COMMAND_CHANNEL {
            return Ok(Message::Samples);
        }
        match Command::read_tag_prefixed(&mut &bytes[..], self.version) {
            Ok((_, Command::PlaybackStreamKilled(_) | Command::RecordStreamKilled(_))) => {
                bail!("the sound device has gone")
            }
            Ok((_, Command::Request(request))) => Ok(Message::Request {
                bytes: request.length,
            }),
            // The server also tells of things that the crate cannot read.
            Ok(_) | Err(_) => Ok(Message::Other),
        }
    }

    /// Returns when the stream is closed, or the server fails.
    pub fn run(self, direction: Direction, stream: &SharedStream) -> Result<()> {
        match direction {
            Direction::Playback { rate } => self.play(rate, stream),
            Direction::Capture(capture) => self.capture(capture, stream),
        }
    }

    fn play(mut self, rate: u32, stream: &SharedStream) -> Result<()> {
        let sample_spec = sample_spec(2, rate);
        let create = Command::CreatePlaybackStream(protocol::PlaybackStreamParams {
            sample_spec,
            channel_map: ChannelMap::stereo(),
            sink_name: Some(protocol::DEFAULT_SINK.into()),
            buffer_attr: BufferAttr {
                max_length: SERVERS_CHOICE,
                target_length: bytes_for(PLAYBACK_LATENCY, sample_spec),
                pre_buffering: SERVERS_CHOICE,
                minimum_request_length: SERVERS_CHOICE,
                fragment_size: SERVERS_CHOICE,
            },
            flags: low_latency(),
            cvolume: Some(protocol::ChannelVolume::norm(2)),
            props: named(protocol::Prop::MediaName),
            ..Default::default()
        });
        let created: protocol::CreatePlaybackStreamReply =
            self.ask(create).context("the sound server has no output")?;
        stream.lock().report(None);
        let seconds_of = |bytes: u32| f64::from(bytes) / f64::from(bytes_for(1.0, sample_spec));
        let device_latency = created.stream_latency as f64 * 1e-6;
        let whole_latency = device_latency + seconds_of(created.buffer_attr.target_length);
        let mut wanted_bytes = created.requested_bytes;
        let mut frames = Vec::new();
        let mut bytes = Vec::new();
        while stream.lock().is_open() {
            if wanted_bytes > 0 {
                frames.resize(wanted_bytes as usize / size_of::<[f32; 2]>(), [0.0; 2]);
                let latency = (whole_latency - seconds_of(wanted_bytes)).max(0.0);
                stream.lock().fill(&mut frames, rate, latency);
                let socket = self.socket.get_mut();
                protocol::write_memblock(socket, created.channel, bytemuck::cast_slice(&frames), 0)
                    .context("the sound server has stopped")?;
            }
            wanted_bytes = match self.receive(&mut bytes)? {
                Message::Request { bytes } => bytes,
                _ => 0,
            };
        }
        Ok(())
    }

    fn capture(mut self, capture: Capture, stream: &SharedStream) -> Result<()> {
        let sample_spec = sample_spec(1, CAPTURE_RATE);
        let source = match capture {
            Capture::Microphone => protocol::DEFAULT_SOURCE,
            Capture::SystemOutput => DEFAULT_MONITOR,
        };
        let create = Command::CreateRecordStream(protocol::RecordStreamParams {
            sample_spec,
            channel_map: ChannelMap::mono(),
            source_name: Some(source.into()),
            buffer_attr: BufferAttr {
                max_length: SERVERS_CHOICE,
                fragment_size: bytes_for(CAPTURE_LATENCY, sample_spec),
                ..Default::default()
            },
            flags: low_latency(),
            cvolume: Some(protocol::ChannelVolume::norm(1)),
            props: named(protocol::Prop::MediaName),
            ..Default::default()
        });
        self.ask::<protocol::CreateRecordStreamReply>(create)
            .context("the sound server has no such input")?;
        stream.lock().report(None);
        let mut bytes = Vec::new();
        let mut samples = Vec::new();
        while stream.lock().is_open() {
            if let Message::Samples = self.receive(&mut bytes)? {
                let (words, _) = bytes.as_chunks();
                samples.clear();
                samples.extend(words.iter().copied().map(f32::from_le_bytes));
                stream.lock().capture(&samples, CAPTURE_RATE);
            }
        }
        Ok(())
    }
}

//! `motefield render`.

use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;

use super::limit_watch::LimitWatch;
use super::options::{RunArgs, at_least_one, parse_fps, parse_size};
use crate::console;
use crate::engine::{Engine, FrameSequence, FrameWriter, LoadedScene};
use crate::error::refuse;
use crate::interrupt;
use crate::render::Framing;

const NO_LENGTH: &str = "say how many frames to make, with --frames N";

#[derive(clap::Args)]
pub struct Args {
    /// How many frames to make [default for a take or a track: all of it]
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    frames: Option<u64>,
    /// a.png takes the last frame, dir/%05d.png takes all, and .mp4, .webm and .gif make a video
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The picture's size
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: UVec2,
    /// Frames in a simulated second. A GIF covers the same time at 50 at most
    #[arg(long, default_value = "60", value_parser = parse_fps)]
    fps: f64,
    /// Leave out the background and the sky. For PNGs only
    #[arg(long)]
    transparent: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let loaded = args.run.scene.open()?;
    let has_length = loaded.take.is_some() || loaded.scene.track_file().is_some();
    if args.frames.is_none() && !has_length {
        refuse!("{NO_LENGTH}");
    }
    let framing = Framing {
        is_transparent: args.transparent,
        ..Framing::new(args.size)
    };
    let mut writer = FrameWriter::new(&args.out, framing, args.fps, &loaded)?;
    let fps = writer.fps();
    let mut engine = args.run.engine(&args.run.device.open()?, &loaded)?;
    let asked_frames = match args.frames {
        Some(frames) => frames,
        None => (own_length(&loaded, &engine)? * args.fps).ceil().max(1.0) as u64,
    };
    let frames = frames_at(fps, asked_frames, args.fps);
    for warning in crate::sim::viewing_warnings(&loaded.scene, &loaded.start, false) {
        console::message!("warning: {warning}");
    }
    let mut limits = LimitWatch::default();
    let progress = super::progress(frames, "frames");
    let first = if FrameWriter::takes_every_frame(&args.out) {
        1
    } else {
        frames
    };
    let sequence = FrameSequence {
        framing,
        rate: fps,
        frames: first..=frames,
    };
    sequence.render(&mut engine, &mut writer, |engine| {
        limits.poll(&mut engine.world)?;
        progress.inc(1);
        interrupt::check()
    })?;
    limits.finish(&mut engine)?;
    writer.finish()
}

/// The simulated seconds of a take, or else those until a track has played once.
fn own_length(loaded: &LoadedScene, engine: &Engine) -> Result<f64> {
    if let Some(take) = &loaded.take {
        return Ok(take.end_time - take.start_time);
    }
    match engine.world.drive().timing_in(engine.world.scene()) {
        Some((_, timing)) => Ok(timing.start + timing.length - engine.time()),
        None => refuse!("{NO_LENGTH}"),
    }
}

/// The frames that cover the time that was asked for, at the rate that the file allows.
fn frames_at(fps: f64, asked_frames: u64, asked_fps: f64) -> u64 {
    if fps == asked_fps {
        return asked_frames;
    }
    console::message!(
        "note: browsers play a GIF at no more than {fps} frames a second, so it covers the same time at that rate"
    );
    (asked_frames as f64 * fps / asked_fps).round().max(1.0) as u64
}

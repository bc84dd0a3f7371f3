//! `motefield render`.

use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;

use super::limit_watch::LimitWatch;
use super::options::{RunArgs, at_least_one, parse_fps, parse_size};
use crate::console;
use crate::engine::FrameWriter;
use crate::interrupt;
use crate::render::Framing;

#[derive(clap::Args)]
pub struct Args {
    /// How many frames to make
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    frames: u64,
    /// a.png takes the last frame, dir/%05d.png takes all, and .mp4, .webm and .gif make a video
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The picture's size
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: UVec2,
    /// Frames in a simulated second. A GIF covers the same time at 50 at most
    #[arg(long, default_value = "60", value_parser = parse_fps)]
    fps: f64,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let loaded = args.run.scene.open()?;
    let framing = Framing::new(args.size);
    let mut writer = FrameWriter::new(&args.out, framing, args.fps, &loaded)?;
    let fps = writer.fps();
    let frames = frames_at(fps, &args);
    let mut engine = args.run.engine(&args.run.device.open()?, &loaded)?;
    for warning in crate::sim::viewing_warnings(&loaded.scene, &loaded.start, false) {
        console::message!("warning: {warning}");
    }
    let mut limits = LimitWatch::default();
    let progress = super::progress(frames, "frames");
    let every_frame = FrameWriter::takes_every_frame(&args.out);
    for frame in 1..=frames {
        interrupt::check()?;
        engine.begin_frame()?;
        engine.advance_to(frame as f64 / fps)?;
        engine.show_newest();
        if every_frame || frame == frames {
            engine.draw(framing)?;
            writer.write(engine.download_picture()?)?;
        } else {
            engine.skip_drawing(framing)?;
        }
        engine.end_frame();
        engine.log.finished.clear();
        limits.poll(&mut engine.world)?;
        progress.inc(1);
    }
    limits.finish(&mut engine.world)?;
    writer.finish()
}

/// The frames that cover the time that was asked for, at the rate that the file allows.
fn frames_at(fps: f64, args: &Args) -> u64 {
    if fps == args.fps {
        return args.frames;
    }
    console::message!(
        "note: browsers play a GIF at no more than {fps} frames a second, so it covers the same time at that rate"
    );
    (args.frames as f64 * fps / args.fps).round().max(1.0) as u64
}

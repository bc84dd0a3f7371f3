//! `motefield render`.

use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;

use super::options::{RunArgs, at_least_one, parse_fps, parse_size, warn_of_lost_particles};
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
    /// Frames in a simulated second
    #[arg(long, default_value = "60", value_parser = parse_fps)]
    fps: f64,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let loaded = args.run.scene.open()?;
    let framing = Framing::new(args.size);
    let mut writer = FrameWriter::new(&args.out, framing, args.fps, &loaded.scene)?;
    let mut engine = args.run.engine(&args.run.device.open()?, &loaded)?;
    let progress = super::progress(args.frames, "frames");
    let every_frame = FrameWriter::takes_every_frame(&args.out);
    for frame in 1..=args.frames {
        interrupt::check()?;
        engine.begin_frame()?;
        engine.advance_to(frame as f64 / args.fps)?;
        engine.show_newest();
        if every_frame || frame == args.frames {
            engine.draw(framing)?;
            writer.write(engine.download_picture()?)?;
        } else {
            engine.skip_drawing(framing)?;
        }
        engine.end_frame();
        engine.log.finished.clear();
        progress.inc(1);
    }
    warn_of_lost_particles(&engine)?;
    writer.finish()
}

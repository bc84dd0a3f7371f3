//! `motefield` with no command.

use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;

use super::options::{RunArgs, at_least_one, parse_fps, parse_size};
use crate::app::{self, Launch, Tour};
use crate::files::Draft;
use crate::gpu::PresentMode;

#[derive(clap::Args)]
pub struct Args {
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<UVec2>,
    /// Fill the screen
    #[arg(long)]
    fullscreen: bool,
    /// The monitor to fill, counted from 0
    #[arg(long, value_name = "INDEX", requires = "fullscreen")]
    monitor: Option<usize>,
    /// How frames reach the display
    #[arg(long, value_enum, default_value_t)]
    present_mode: PresentMode,
    /// Close after this many frames
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    frames: Option<u64>,
    /// On closing, write a report of the frames, as `bench --json` does
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
    /// Fade through the presets, or through the scenes of the folder given as SCENE
    #[arg(long)]
    tour: bool,
    /// Hold this frame rate: fit presets to it, and in other scenes thin free particles and lower the resolution
    #[arg(long, value_name = "FPS", value_parser = parse_fps)]
    target_fps: Option<f64>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut scene = args.run.scene;
    let folder = scene.scene.take_if(|path| args.tour && path.is_dir());
    let tour = if args.tour {
        Some(Tour::new(folder.as_deref(), scene.particles)?)
    } else {
        None
    };
    let loaded = match &tour {
        Some(tour) if scene.scene.is_none() => tour.loaded()?,
        _ => scene.open()?,
    };
    if let Some(path) = &args.report {
        // Refuses a path that cannot be written now, and not when the window closes.
        Draft::new(path)?;
    }
    app::run(Launch {
        loaded,
        gpu: args.run.device.options()?,
        queues: args.run.queues,
        size: args.size,
        fullscreen: args.fullscreen,
        monitor: args.monitor,
        present_mode: args.present_mode,
        frames: args.frames,
        report: args.report,
        tour,
        target_fps: args.target_fps,
    })
}

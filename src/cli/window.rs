//! `motefield` with no command.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;

use super::options::{RunArgs, at_least_one, parse_fps, parse_size};
use crate::app::{self, Launch, OutputChoice, Tour};
use crate::error::refuse;
use crate::files::Draft;
use crate::gpu::PresentMode;
use crate::inputs::osc;
use crate::scene::params::AudioSource;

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
    /// Hold this frame rate by lowering the resolution and the particle count. Outside presets, only free particles are reduced
    #[arg(long, value_name = "FPS", value_parser = parse_fps)]
    target_fps: Option<f64>,
    /// Show the picture alone on this monitor, counted from 0, or in a second `window`
    #[arg(long, value_name = "MONITOR", value_parser = parse_output)]
    output: Option<OutputChoice>,
    /// React to live sound
    #[arg(long, value_name = "SOURCE", conflicts_with = "track")]
    listen: Option<LiveSound>,
    /// Take Open Sound Control messages over UDP, on the loopback address unless another is given
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = osc::parse_address)]
    osc: Option<SocketAddr>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LiveSound {
    /// The system's default input
    Microphone,
    /// Whatever the computer is playing
    System,
}

fn parse_output(text: &str) -> Result<OutputChoice, &'static str> {
    match text.parse() {
        Ok(index) => Ok(OutputChoice::Monitor(index)),
        Err(_) if text == "window" => Ok(OutputChoice::Window),
        Err(_) => Err("write a monitor's number, from 0, or `window`"),
    }
}

pub fn run(args: Args) -> Result<()> {
    let mut scene = args.run.scene;
    let folder = scene.scene.take_if(|path| args.tour && path.is_dir());
    let tour = if args.tour {
        Some(Tour::new(folder.as_deref(), scene.particles)?)
    } else {
        None
    };
    let mut loaded = match &tour {
        Some(tour) if scene.scene.is_none() => tour.loaded()?,
        _ => scene.open()?,
    };
    if let Some(sound) = args.listen {
        if loaded.take.is_some() {
            refuse!("a take repeats what was played, so it cannot go with --listen");
        }
        let source = match sound {
            LiveSound::Microphone => AudioSource::Microphone,
            LiveSound::System => AudioSource::System,
        };
        app::listen(&mut loaded.scene, source);
    }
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
        osc: args.osc,
        output: args.output,
    })
}

//! The flags of every command that runs a scene.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use crate::engine::{Engine, LoadedScene, QueueMode};
use crate::error::refuse;
use crate::files::paths;
use crate::formats::{self, POINT_FORMATS, Sampling};
use crate::gpu::{self, FaultInjection, Gpu};
use crate::scene::params::{Audio, AudioSource, Particles, Top};
use crate::scene::{Scene, parse_count};
use crate::sim::{self, Start};
use crate::{app, console};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// The device to use, by index or by part of its name [default: the best one]
    #[arg(long, value_name = "NAME|INDEX")]
    device: Option<String>,
    /// Run under the Vulkan validation layer, and exit with 1 if it says anything
    #[arg(long)]
    validate: bool,
    /// Treat the device as the weakest that is supported
    #[arg(long)]
    minimal_device: bool,
}

impl DeviceArgs {
    pub fn options(&self) -> Result<gpu::Options> {
        Ok(gpu::Options {
            device: self.device.clone(),
            validate: self.validate,
            minimal: self.minimal_device,
            faults: Arc::new(FaultInjection::from_environment()?),
        })
    }

    pub fn open(&self) -> Result<Arc<Gpu>> {
        Gpu::headless(&self.options()?)
    }
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneArgs {
    /// A preset's name, a .toml scene, a .mote snapshot, a .take, or a PNG that Motefield saved
    /// [default: the default preset]
    #[arg(help_heading = None)]
    pub scene: Option<PathBuf>,
    /// The total particle count, such as 200000, 200k or 16M.
    /// Rates and particle sizes are rescaled to suit. With --from, the samples of a mesh or a picture
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub particles: Option<u32>,
    /// The seed of all random numbers
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Change one scene key, such as time.dt=0.01 or force.0.strength=2. Repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    #[arg(long, value_name = "POINTS", help = format!("Start the first system from a file's points: {POINT_FORMATS}"))]
    from: Option<PathBuf>,
    /// With --from, sample a PLY's faces instead of taking its vertices
    #[arg(long, requires = "from")]
    surface: bool,
    /// With --from, keep a picture's plain background, which is otherwise left out
    #[arg(long, requires = "from")]
    keep_ground: bool,
    /// Give the scene a song (WAV, FLAC, Ogg Vorbis or MP3) and make it react, as dropping one on the window does
    #[arg(long, value_name = "FILE")]
    track: Option<PathBuf>,
}

impl SceneArgs {
    pub fn changes_scene(&self) -> bool {
        self.particles.is_some()
            || self.seed.is_some()
            || self.from.is_some()
            || self.track.is_some()
            || !self.settings.is_empty()
    }

    pub fn open(&self) -> Result<LoadedScene> {
        let mut loaded = LoadedScene::named(self.scene.as_deref())?;
        if loaded.take.is_some() && self.changes_scene() {
            refuse!(
                "a take repeats what was played, so it cannot go with --particles, --seed, --set, --from or --track"
            );
        }
        if self.particles.is_some() && !matches!(loaded.start, Start::Emitters) {
            refuse!("--particles cannot go with a snapshot, which has its own particles");
        }
        if let Some(count) = self.particles {
            loaded.set_count(count);
            if loaded.scene.count() != count {
                console::message!(
                    "note: each system needs a particle, so there are {}",
                    loaded.scene.count()
                );
            }
        }
        if let Some(seed) = self.seed {
            loaded.scene.top.set(Top::SEED, seed);
        }
        if let Some(path) = &self.track {
            formats::sound::check(path)?;
            let warms_up = !loaded.has_loaded_particles() && self.from.is_none();
            let path = paths::with_forward_slashes(&paths::absolute(path));
            app::set_track(&mut loaded.scene, warms_up, path);
        }
        let edited = loaded.scene.with_settings(&self.settings)?;
        let sets_count = |setting: &String| {
            let key = setting.split('=').next().unwrap_or_default();
            key.trim().ends_with(Particles::COUNT.name)
        };
        loaded.may_be_fitted &= !self.settings.iter().any(sets_count);
        if let Some(path) = &self.from {
            return self.start_from_points(loaded, &edited, path);
        }
        loaded.scene = edited;
        Ok(loaded)
    }

    /// For `--from`. `edited` is the loaded scene with `--set` applied.
    fn start_from_points(
        &self,
        mut loaded: LoadedScene,
        edited: &Scene,
        path: &Path,
    ) -> Result<LoadedScene> {
        let sampling = Sampling {
            count: edited.systems[0].count(),
            surface: self.surface,
            keep_ground: self.keep_ground,
        };
        let mut points = formats::read_points(path, sampling)?;
        if self.particles.is_some() && !points.is_sampled {
            refuse!(
                "--particles cannot go with --from {}, which has its own {} points; it sets the samples of a picture or a mesh, and with --surface those of a PLY's faces",
                path.display(),
                points.positions.len()
            );
        }
        if edited.systems[0].is_flat()
            && let Some(flat) = points.flattened()
        {
            points = flat;
        }
        if let Some(note) = &points.note {
            console::message!("note: {}: {note}", path.display());
        }
        let is_preset = loaded.path.is_none();
        // A camera that the user placed stays, and `--set` has the last word.
        let reframe = is_preset || loaded.scene.camera == Scene::default().camera;
        let count = points.positions.len() as u32;
        loaded = loaded.with_points(points, reframe);
        loaded.scene = loaded.scene.with_settings(&self.settings)?;
        loaded.scene.systems[0]
            .particles
            .set(Particles::COUNT, count);
        Ok(loaded)
    }
}

#[derive(Clone, clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
    /// Whether steps run on a queue of their own
    #[arg(long, value_enum, default_value_t, help_heading = "Device")]
    pub queues: QueueMode,
}

impl RunArgs {
    pub fn engine(&self, gpu: &Arc<Gpu>, loaded: &LoadedScene) -> Result<Engine> {
        warn_about(loaded, gpu);
        let spinner = super::spinner("compiling the scene and running its warm-up");
        let engine = Engine::offscreen(gpu, loaded, self.queues)?;
        drop(spinner);
        for remark in engine.world.shape_remarks() {
            remark.print();
        }
        if let Some(problem) = engine.track_problem() {
            console::message!("warning: {problem}");
        }
        if loaded.take.is_none() && loaded.scene.audio.get(Audio::SOURCE) != AudioSource::Track {
            console::message!(
                "warning: only the window listens to live sound, so this run is silent; save a take there, or give it a --track"
            );
        }
        Ok(engine)
    }
}

pub fn warn_about(loaded: &LoadedScene, gpu: &Gpu) {
    let is_software = gpu.adapter.is_software();
    let about_scene = sim::warnings(&loaded.scene, &loaded.start, None, is_software);
    for warning in loaded.warning.iter().chain(&about_scene) {
        console::message!("warning: {warning}");
    }
}

pub fn parse_size(text: &str) -> Result<UVec2, String> {
    const MAX_SIDE: u32 = 16_384;
    if let Some((width, height)) = text.split_once(['x', 'X', '×'])
        && let Ok(width @ 1..=MAX_SIDE) = width.trim().parse()
        && let Ok(height @ 1..=MAX_SIDE) = height.trim().parse()
    {
        return Ok(UVec2::new(width, height));
    }
    Err(format!(
        "write WIDTHxHEIGHT, such as 1920x1080, with sides from 1 to {MAX_SIDE}"
    ))
}

pub fn parse_fps(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(fps) if (1e-3..=1e6).contains(&fps) => Ok(fps),
        _ => Err("write a frame rate from 0.001 to 1000000".into()),
    }
}

pub fn parse_amount(text: &str) -> Result<f64, String> {
    match text.trim_end_matches('%').parse() {
        Ok(amount) if (0.0..=1e18).contains(&amount) => Ok(amount),
        _ => Err("write a number from 0 to 1e18".into()),
    }
}

pub fn at_least_one() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(1..)
}

//! Finds a scene and its start from what the user named: a preset, a scene, a snapshot,
//! a take, a screenshot or points.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::history::Journal;
use super::take;
use crate::error::refuse;
use crate::files::{self, paths};
use crate::formats::{self, Points, Snapshot, scene_png};
use crate::scene::params::{Camera, Look, LookColor, Particles};
use crate::scene::{Scene, presets};
use crate::sim::Start;

/// For points that came with no scene: they hold their shape, and return to it when pushed.
const SCENE_FOR_POINTS: &str = "format = 1

[[force]]
kind = 'home'
featured = ['stiffness']

[[force]]
kind = 'drag'
coefficient = 2.5

[[force]]
kind = 'turbulence'
strength = 0
featured = ['strength', 'size']
";

#[derive(Clone)]
pub struct LoadedScene {
    pub name: String,
    pub scene: Scene,
    pub start: Start,
    /// The scene file that saving writes to.
    pub path: Option<PathBuf>,
    /// Whether it is a preset with its own count, which a window may fit to the device.
    pub may_be_fitted: bool,
    /// What the user must know on opening it.
    pub warning: Option<String>,
    /// The run to repeat, if it was opened from a take. `scene` is then that run's last.
    pub take: Option<Arc<Journal>>,
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// `folder` is what its scene's paths are relative to.
pub(super) fn load_snapshot(path: &Path, folder: PathBuf) -> Result<(Scene, Start)> {
    let name = path.display().to_string();
    let state = Snapshot::load(path)?;
    let mut scene = Scene::parse(&state.scene, &name)?;
    scene.set_folder(folder);
    if state.systems.len() != scene.systems.len() {
        refuse!(
            "{name}: its scene and its state differ in their number of systems; the file is damaged"
        );
    }
    let start = Start::Snapshot {
        state: Arc::new(state),
        scene: Arc::new(scene.clone()),
    };
    Ok((scene, start))
}

impl LoadedScene {
    /// A scene that starts from its emitters, and has no file.
    pub fn new(name: &str, scene: Scene) -> Self {
        Self {
            name: name.into(),
            scene,
            start: Start::Emitters,
            path: None,
            may_be_fitted: false,
            warning: None,
            take: None,
        }
    }

    pub fn preset(name: &str) -> Option<Self> {
        Some(Self {
            may_be_fitted: true,
            ..Self::new(name, presets::scene(name)?)
        })
    }

    /// Gives it the user's own total count.
    pub fn set_count(&mut self, count: u32) {
        self.scene.rescale(count);
        self.may_be_fitted = false;
    }

    pub fn title(&self) -> String {
        self.scene.title_or(&self.name)
    }

    /// Whether the particles came from a file. Of the files that we write, only a snapshot holds those.
    pub fn has_loaded_particles(&self) -> bool {
        !matches!(self.start, Start::Emitters)
    }

    /// A preset's name or a file's; without either, the default preset.
    pub fn named(name: Option<&Path>) -> Result<Self> {
        let name = name.unwrap_or(Path::new(presets::DEFAULT));
        match name.to_str().and_then(Self::preset) {
            Some(preset) => Ok(preset),
            None if name.extension().is_none()
                && !name.exists()
                && name.components().count() < 2 =>
            {
                let name = name.to_string_lossy();
                refuse!(
                    "there is no preset or file `{name}`; {}",
                    presets::suggest(&name)
                )
            }
            None => Self::file(name),
        }
    }

    /// Whether a file holds a scene, as against points.
    pub fn is_scene(path: &Path) -> bool {
        matches!(
            files::extension(path).as_str(),
            "toml" | "mote" | take::EXTENSION
        ) || scene_png::read_scene(path).is_some()
    }

    pub fn file(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let mut own_path = None;
        let mut warning = None;
        let mut played = None;
        let (mut scene, start) = match files::extension(path).as_str() {
            "mote" => load_snapshot(path, paths::folder_of(path))?,
            take::EXTENSION => {
                let take = played.insert(Arc::new(take::load(path)?));
                (take.last_scene(), take.start.clone())
            }
            "png" if let Some(carried) = scene_png::read_scene(path) => {
                if carried.had_loaded_particles {
                    warning = Some(format!(
                        "{shown} does not hold the points that it shows, which were loaded from a file, \
                         so its scene starts from the emitters; give those points with --from, or open their snapshot"
                    ));
                }
                (Scene::parse(&carried.toml, &shown)?, Start::Emitters)
            }
            extension if formats::is_point_extension(extension) => {
                refuse!("{shown} holds no scene; to start from its points, use --from {shown}")
            }
            _ => {
                own_path = Some(path.to_owned());
                (Scene::load(path)?, Start::Emitters)
            }
        };
        scene.set_folder(paths::folder_of(path));
        Ok(Self {
            name: stem(path),
            scene,
            start,
            path: own_path,
            may_be_fitted: false,
            warning,
            take: played,
        })
    }

    pub fn for_points(path: &Path, points: Points) -> Self {
        let scene = Scene::parse(SCENE_FOR_POINTS, "").expect("it is valid");
        Self::new(&stem(path), scene).with_points(points, true)
    }

    /// Starts the first system from these points instead. With `reframe`, the camera and that
    /// system's brightness are set to suit them.
    pub fn with_points(mut self, points: Points, reframe: bool) -> Self {
        let count = points.positions.len() as u32;
        self.scene.systems[0].particles.set(Particles::COUNT, count);
        if reframe {
            frame_points(&mut self.scene, &points);
        }
        Self {
            start: Start::Points(Arc::new(points)),
            may_be_fitted: false,
            warning: None,
            ..self
        }
    }
}

fn frame_points(scene: &mut Scene, points: &Points) {
    let (low, high) = points.extent();
    let radius = if low == high {
        1.0
    } else {
        0.5 * low.distance(high)
    };
    frame_camera(scene, 0.5 * (low + high), radius);
    scene.set_look_of(0, Look::SCALE, 0.6 * radius);
    scene.set_look_of(0, Look::SIZE, 0.0);
    scene.set_look_of(0, Look::EXPOSURE, 0.0);
    if points.colored {
        scene.set_look_of(0, Look::COLOR, LookColor::Emitter);
    }
    // A picture faces the camera.
    if high.z == low.z {
        for angle in [Camera::YAW, Camera::PITCH, Camera::ORBIT] {
            scene.camera.set(angle, 0.0);
        }
    }
}

/// Points the camera at a sphere, from just far enough to see it whole.
pub fn frame_camera(scene: &mut Scene, centre: DVec3, radius: f64) {
    let half_angle = 0.5 * scene.camera.get(Camera::FOV).to_radians();
    scene.camera.set(Camera::TARGET, centre);
    scene
        .camera
        .set(Camera::DISTANCE, 1.05 * radius / half_angle.sin());
}

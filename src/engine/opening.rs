//! Finds a scene and its start from what the user named: a preset, a scene, a snapshot, a screenshot or points.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use crate::error::refuse;
use crate::files;
use crate::formats::{Points, Snapshot, picture};
use crate::scene::{Scene, Section, presets};
use crate::sim::Start;

#[derive(Clone)]
pub struct Opening {
    pub name: String,
    pub scene: Scene,
    pub start: Start,
    /// The scene file that saving writes to.
    pub path: Option<PathBuf>,
}

impl Opening {
    pub fn preset(name: &str) -> Option<Self> {
        Some(Self {
            name: name.into(),
            scene: presets::scene(name)?,
            start: Start::Emitters,
            path: None,
        })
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
        matches!(files::extension(path).as_str(), "toml" | "mote")
            || picture::read_scene(path).is_some()
    }

    pub fn file(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let (mut scene, start, own_path) = match files::extension(path).as_str() {
            "mote" => {
                let snapshot = Snapshot::load(path)?;
                (
                    Scene::parse(&snapshot.scene, &shown)?,
                    Start::Snapshot(Arc::new(snapshot)),
                    None,
                )
            }
            "png" if let Some(text) = picture::read_scene(path) => {
                (Scene::parse(&text, &shown)?, Start::Emitters, None)
            }
            "png" | "jpg" | "jpeg" | "csv" | "tsv" | "xyz" | "ply" | "vtk" | "obj" => {
                refuse!("{shown} holds no scene; to start from its points, use --from {shown}")
            }
            _ => (Scene::load(path)?, Start::Emitters, Some(path.to_owned())),
        };
        scene.set_folder(path);
        Ok(Self {
            name,
            scene,
            start,
            path: own_path,
        })
    }

    /// A scene for points that came with none: they hold their shape, and return to it when pushed.
    pub fn for_points(path: &Path, points: Points) -> Self {
        let forces = "format = 1\n\n[[force]]\nkind = 'home'\nfeatured = ['stiffness']\n\n\
                      [[force]]\nkind = 'drag'\ncoefficient = 2.5\n\n\
                      [[force]]\nkind = 'turbulence'\nstrength = 0\nfeatured = ['strength', 'size']\n";
        let scene = Scene::parse(forces, "").expect("it is valid");
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Self {
            name,
            scene,
            start: Start::Emitters,
            path: None,
        }
        .with_points(points, true)
    }

    /// Starts from these points instead. With `reframe`, the camera and the brightness are set to suit them.
    pub fn with_points(mut self, points: Points, reframe: bool) -> Self {
        self.scene[Section::Particles].set("count", points.positions.len() as f64);
        if reframe {
            let (low, high) = points.extent();
            let radius = Some(0.5 * low.distance(high))
                .filter(|radius| *radius > 0.0)
                .unwrap_or(1.0);
            frame_camera(&mut self.scene, 0.5 * (low + high), radius);
            let look = &mut self.scene[Section::Look];
            look.set("scale", 0.6 * radius);
            look.set("size", 0.0);
            look.set("exposure", 0.0);
            if points.colored {
                look.set("color", "emitter");
            }
            // A picture faces the camera.
            if high.z == low.z {
                ["yaw", "pitch", "orbit"]
                    .into_iter()
                    .for_each(|angle| self.scene[Section::Camera].set(angle, 0.0));
            }
        }
        Self {
            start: Start::Points(Arc::new(points)),
            ..self
        }
    }
}

/// Points the camera at a sphere, from just far enough to see it whole.
pub fn frame_camera(scene: &mut Scene, centre: DVec3, radius: f64) {
    let camera = &mut scene[Section::Camera];
    camera.set("target", centre);
    camera.set(
        "distance",
        1.05 * radius / (0.5 * camera.number("fov").to_radians()).sin(),
    );
}

//! The tour: scenes that fade into each other, until someone takes over.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::LoadedScene;
use crate::error::{cannot_read, refuse};
use crate::files;
use crate::scene::params::Camera;
use crate::scene::presets;

const SHOW_SECONDS: f64 = 16.0;
const FADE_SECONDS: f64 = 1.0;
/// The longest that the screen stays black for a scene to get ready.
const MAX_LOADING_SECONDS: f64 = 2.0;
const RESUME_AFTER_SECONDS: f64 = 20.0;
/// For a scene whose camera would otherwise stand still.
const ORBIT_DEGREES_PER_SECOND: f64 = 1.5;

enum Phase {
    Loading,
    Showing,
    /// Someone is at the controls.
    Yielded,
}

pub struct Tour {
    stops: Vec<PathBuf>,
    index: usize,
    particles: Option<u32>,
    phase: Phase,
    /// Seconds in this phase.
    seconds: f64,
}

fn scenes_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).map_err(|error| cannot_read(folder, &error))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| files::extension(path) == "toml");
    paths.sort();
    if paths.is_empty() {
        refuse!("{} holds no .toml scenes", folder.display());
    }
    // A broken scene is better found now than in front of an audience.
    for path in &paths {
        LoadedScene::file(path)?;
    }
    Ok(paths)
}

impl Tour {
    /// Through a folder's scenes in name order, or else the presets.
    pub fn new(folder: Option<&Path>, particles: Option<u32>) -> Result<Self> {
        let stops = match folder {
            Some(folder) => scenes_in(folder)?,
            None => presets::gallery().into_iter().map(Into::into).collect(),
        };
        Ok(Self {
            stops,
            index: 0,
            particles,
            phase: Phase::Loading,
            seconds: 0.0,
        })
    }

    pub fn loaded(&self) -> Result<LoadedScene> {
        let mut loaded = LoadedScene::named(Some(&self.stops[self.index]))?;
        if let Some(count) = self.particles {
            loaded.set_count(count);
        }
        let camera = &loaded.scene.camera;
        if camera.get(Camera::ORBIT) == 0.0 && !camera.is_animated() && !loaded.scene.is_flat() {
            loaded
                .scene
                .camera
                .set(Camera::ORBIT, ORBIT_DEGREES_PER_SECOND);
        }
        Ok(loaded)
    }

    pub fn is_leading(&self) -> bool {
        !matches!(self.phase, Phase::Yielded)
    }

    pub fn yield_to_user(&mut self) {
        self.enter(Phase::Yielded);
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.seconds = 0.0;
    }

    /// Returns the next scene when it is time for it. `ready` says that the last one is running.
    pub fn advance(&mut self, elapsed: f64, ready: bool) -> Option<Result<LoadedScene>> {
        self.seconds += elapsed;
        match self.phase {
            Phase::Loading if ready || self.seconds > MAX_LOADING_SECONDS => {
                self.enter(Phase::Showing);
            }
            Phase::Yielded if self.seconds > RESUME_AFTER_SECONDS => {
                // Straight to the fade-out.
                self.phase = Phase::Showing;
                self.seconds = SHOW_SECONDS - FADE_SECONDS;
            }
            Phase::Showing if self.seconds > SHOW_SECONDS => {
                self.enter(Phase::Loading);
                self.index = (self.index + 1) % self.stops.len();
                return Some(self.loaded());
            }
            _ => {}
        }
        None
    }

    /// From 0, which is black, to 1.
    pub fn brightness(&self) -> f32 {
        match self.phase {
            Phase::Loading => 0.0,
            Phase::Showing => {
                let to_nearest_end = self.seconds.min(SHOW_SECONDS - self.seconds);
                (to_nearest_end / FADE_SECONDS).clamp(0.0, 1.0) as f32
            }
            Phase::Yielded => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_fades_to_the_next_scene_yields_and_resumes() {
        let mut tour = Tour::new(None, Some(1000)).unwrap();
        let seconds_to_next = |tour: &mut Tour| {
            (1..1000)
                .find_map(|tenths| Some((tenths / 10, tour.advance(0.1, true)?.unwrap())))
                .unwrap()
        };
        let (seconds, next) = seconds_to_next(&mut tour);
        assert_eq!(seconds, 16);
        assert_eq!(next.name, presets::gallery()[1]);
        assert_eq!(next.scene.count(), 1000);
        assert_eq!(tour.brightness(), 0.0);
        tour.yield_to_user();
        assert_eq!((tour.is_leading(), tour.brightness()), (false, 1.0));
        assert_eq!(seconds_to_next(&mut tour).0, 21);
    }
}

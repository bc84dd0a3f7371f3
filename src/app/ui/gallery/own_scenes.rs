//! Finds the user's own scenes: the recent files, and the scene files beside them.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use egui::{ColorImage, Context};

use super::pictures;
use super::tile::{Source, Tile};
use crate::files::{self, paths};
use crate::formats::scene_png;
use crate::scene::Scene;

/// Of the files that lie beside the recent ones. Each has a picture in the GPU's memory.
const MAX_NEIGHBOURS: usize = 100;

struct Found {
    tile: Tile,
    picture: Option<ColorImage>,
}

pub struct OwnScenes {
    pub tiles: Vec<Tile>,
    arrivals: Receiver<Found>,
}

impl OwnScenes {
    /// On a thread that only reads, and that nothing waits for: a folder may be on a slow network.
    pub fn look_for(context: &Context, recent: &[PathBuf]) -> Self {
        let (sender, arrivals) = channel();
        let recent = recent.to_vec();
        context.request_repaint();
        std::thread::spawn(move || {
            let listing = files_beside(&recent);
            let is_neighbour =
                |path: &&PathBuf| files::extension(path) == "toml" && !recent.contains(path);
            // A TOML file that was never opened and does not parse is most likely no scene.
            let neighbours = listing.iter().filter(is_neighbour);
            let neighbours = neighbours.map(|path| read(path, &listing));
            let scenes = neighbours.filter(|found| found.tile.fault.is_none());
            let opened = recent.iter().map(|path| read(path, &listing));
            for found in opened.chain(scenes.take(MAX_NEIGHBOURS)) {
                // Sending fails once the gallery has looked again, or is gone.
                if sender.send(found).is_err() {
                    return;
                }
            }
        });
        Self {
            tiles: Vec::new(),
            arrivals,
        }
    }

    pub fn receive(&mut self, context: &Context) {
        const POLL_SECONDS: f32 = 0.05;
        loop {
            match self.arrivals.try_recv() {
                Ok(Found { mut tile, picture }) => {
                    if let Some(picture) = picture {
                        tile.set_picture(context, picture);
                    }
                    self.tiles.push(tile);
                }
                Err(TryRecvError::Empty) => {
                    return context.request_repaint_after_secs(POLL_SECONDS);
                }
                Err(TryRecvError::Disconnected) => return,
            }
        }
    }
}

/// The scenes and the pictures in the folders of these files, folder by folder and in name order.
fn files_beside(recent: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mut listing = Vec::new();
    for folder in recent.iter().map(|path| paths::folder_of(path)) {
        if folders.contains(&folder) {
            continue;
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut found: Vec<_> = entries.map(|entry| entry.path()).collect();
        found.retain(|path| {
            (files::extension(path) == "toml" || pictures::is_picture(path)) && path.is_file()
        });
        found.sort();
        listing.append(&mut found);
        folders.push(folder);
    }
    listing
}

/// A picture that has the file's own name, or else the last screenshot, which has a time after it.
fn picture_of<'a>(path: &Path, listing: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let stem = path.file_stem()?.to_str()?;
    let beside = listing
        .iter()
        .filter(|other| other.parent() == path.parent() && pictures::is_picture(other));
    let ranked = beside.filter_map(|other| {
        let rest = other.file_stem()?.to_str()?.strip_prefix(stem)?;
        let time = match rest {
            "" => u128::MAX,
            _ => files::parse_timestamp(rest.strip_prefix('-')?)?,
        };
        Some((time, other))
    });
    ranked.max().map(|(_, other)| other)
}

fn read(path: &Path, listing: &[PathBuf]) -> Found {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut tile = Tile::new(
        Source::File(path.into()),
        file_name.to_string(),
        String::new(),
    );
    let faulty = |mut tile: Tile, fault, description| {
        tile.fault = Some(fault);
        tile.description = description;
        Found {
            tile,
            picture: None,
        }
    };
    if !path.is_file() {
        return faulty(
            tile,
            "File not found",
            "It has been moved or deleted.".into(),
        );
    }
    // Snapshots, points and meshes can be huge, so they are not read.
    let scene = match files::extension(path).as_str() {
        "toml" => Some(Scene::load(path)),
        "png" => scene_png::read_scene(path).map(|carried| Scene::parse(&carried.toml, &file_name)),
        _ => None,
    };
    let scene = match scene.transpose() {
        Ok(scene) => scene,
        Err(error) => {
            let problem = crate::error::describe(&error);
            let problem = problem.replace(&*path.to_string_lossy(), &file_name);
            return faulty(tile, "Cannot be read", problem);
        }
    };
    tile.description = match &scene {
        Some(scene) => {
            tile.title = scene.title_or(&stem);
            // Scenes that were saved from one preset share its title.
            format!("{file_name} · {}", scene.description())
                .trim_end_matches(" · ")
                .into()
        }
        None => match files::extension(path).as_str() {
            "mote" => "A snapshot of a run.".into(),
            "take" => "A run that was saved as it was played.".into(),
            _ => "Particles from a file.".into(),
        },
    };
    let picture = picture_of(path, listing)
        .and_then(|picture| pictures::from_file(picture))
        .unwrap_or_else(|| pictures::placeholder(&stem, &scene.unwrap_or_default()));
    Found {
        tile,
        picture: Some(picture),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scene_takes_its_own_screenshot_and_not_a_numbered_neighbours() {
        let listing = ["fire-2.png", "fire-1767225600000.png"].map(PathBuf::from);
        let scene = Path::new("fire.toml");
        assert_eq!(picture_of(scene, &listing), Some(&listing[1]));
        assert_eq!(picture_of(scene, &listing[..1]), None);
    }
}

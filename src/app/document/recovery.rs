//! Crash recovery: unsaved work is copied to disk as it changes, and offered at the next start.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::state::Document;
use crate::app::json_file;
use crate::console;
use crate::engine::LoadedScene;
use crate::files;
use crate::scene::Scene;
use crate::task::Task;

const FOLDER: &str = "unsaved";

/// What a recovery file holds.
#[derive(Serialize, Deserialize)]
struct Contents {
    name: String,
    path: Option<PathBuf>,
    scene: String,
    /// What the scene's paths are relative to. Older files have none, and absolute paths.
    #[serde(default)]
    folder: PathBuf,
    #[serde(default)]
    had_loaded_particles: bool,
}

impl Contents {
    fn of(loaded: LoadedScene) -> Self {
        Self {
            had_loaded_particles: loaded.has_loaded_particles(),
            name: loaded.name,
            path: loaded.path.and_then(|path| std::path::absolute(path).ok()),
            scene: loaded.scene.to_toml(),
            folder: loaded.scene.folder(),
        }
    }
}

/// A process holds a lock beside its recovery file for as long as it lives.
fn lock_path(file: &Path) -> PathBuf {
    file.with_extension("lock")
}

fn is_locked(file: &Path) -> bool {
    File::open(lock_path(file)).is_ok_and(|lock| lock.try_lock().is_err())
}

fn remove(file: &Path) {
    let _ = std::fs::remove_file(file);
    let _ = std::fs::remove_file(lock_path(file));
}

/// Unsaved work that an earlier process left.
pub struct RecoveredScene {
    pub loaded: LoadedScene,
    file: PathBuf,
}

impl RecoveredScene {
    /// The newest whose process has ended.
    pub fn find() -> Option<Self> {
        let entries = std::fs::read_dir(files::data_path(FOLDER)?).ok()?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| files::extension(path) == "json");
        paths.sort();
        let newest_first = paths.into_iter().rev();
        newest_first
            .filter(|file| !is_locked(file))
            .find_map(Self::read)
    }

    fn read(file: PathBuf) -> Option<Self> {
        let contents: Contents = json_file::read(&file)?;
        let mut scene = Scene::parse(&contents.scene, &contents.name).ok()?;
        scene.set_folder(contents.folder);
        let mut loaded = LoadedScene::new(&contents.name, scene);
        loaded.path = contents.path;
        if contents.had_loaded_particles {
            loaded.warning = Some(
                "the restored scene does not hold the particles that were loaded from a file, \
                 so it starts from its emitters"
                    .into(),
            );
        }
        Some(Self { loaded, file })
    }

    pub fn remove_file(&self) {
        remove(&self.file);
    }
}

/// This process's recovery file.
struct LockedFile {
    path: PathBuf,
    _lock: File,
}

impl LockedFile {
    fn create() -> Option<Self> {
        let folder = files::data_path(FOLDER)?;
        std::fs::create_dir_all(&folder).ok()?;
        let name = format!("{}-{}.json", files::timestamp(), std::process::id());
        let path = folder.join(name);
        let lock = File::create(lock_path(&path)).ok()?;
        lock.try_lock().ok()?;
        Some(Self { path, _lock: lock })
    }
}

struct Written {
    scene: Scene,
    /// The [`Document::generation`] that the scene belongs to.
    generation: u64,
}

/// Keeps a copy of this process's unsaved scene on disk.
#[derive(Default)]
pub struct Autosave {
    file: Option<LockedFile>,
    written: Option<Written>,
    writer: Option<Task<bool>>,
}

impl Autosave {
    /// Writes on another thread. Work that was left for another scene is kept until newer work replaces it.
    pub fn update(&mut self, document: &Document) {
        if self.writer.as_ref().is_some_and(|task| !task.is_finished()) {
            return;
        }
        let written = self.written.as_ref();
        if document.is_unsaved() {
            if written.is_none_or(|written| written.scene != document.scene) {
                self.start_write(document);
            }
        } else if written.is_some_and(|written| written.generation == document.generation()) {
            self.written = None;
            if let Some(file) = self.file.take() {
                remove(&file.path);
            }
        }
    }

    fn start_write(&mut self, document: &Document) {
        self.written = Some(Written {
            scene: document.scene.clone(),
            generation: document.generation(),
        });
        if self.file.is_none() {
            self.file = LockedFile::create();
        }
        let Some(file) = &self.file else {
            self.writer = None;
            return;
        };
        let destination = file.path.clone();
        let loaded = document.loaded();
        self.writer = Some(Task::spawn(move || {
            json_file::write(&destination, &Contents::of(loaded))
        }));
    }

    /// Returns whether this scene has unsaved work that is now safe on disk.
    pub fn flush(&mut self, document: &Document) -> bool {
        // Dropping a task waits for it.
        self.writer = None;
        // A write that failed is tried again, also when the scene has not changed since.
        if document.is_unsaved() {
            self.written = None;
        }
        self.update(document);
        self.writer.take().is_some_and(Task::join)
    }
}

pub fn print_recovery_hint() {
    console::message!("The unsaved scene is kept, and will be offered at the next start.");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::Start;

    #[test]
    fn a_recovered_scene_finds_its_files_and_says_that_its_loaded_particles_are_gone() {
        let folder = tempfile::tempdir().unwrap();
        let scene_file = folder.path().join("scenes/s.toml");
        let text = "emitter = [{ kind = 'file', path = '../x.csv' }]";
        files::write_whole(&scene_file, text.as_bytes()).unwrap();
        let mut loaded = LoadedScene::file(&scene_file).unwrap();
        loaded.start = Start::Points(Default::default());
        let file = folder.path().join("unsaved.json");
        assert!(json_file::write(&file, &Contents::of(loaded.clone())));

        let recovered = RecoveredScene::read(file).unwrap().loaded;
        assert_eq!(recovered.scene, loaded.scene);
        assert_eq!(recovered.scene.files(), loaded.scene.files());
        assert!(recovered.warning.unwrap().contains("particles"));
    }
}

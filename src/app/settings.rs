//! What outlasts a run: the user's settings, and unsaved work. A home that cannot be written only loses these.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::document::Document;
use crate::engine::Opening;
use crate::files;
use crate::scene::Scene;
use crate::sim::Start;
use crate::task::Task;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub recent: Vec<PathBuf>,
    pub ui_scale: f32,
    pub handles: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            ui_scale: 1.0,
            handles: true,
        }
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn write_json(path: &Path, value: &impl Serialize) -> bool {
    serde_json::to_vec_pretty(value).is_ok_and(|json| files::write_whole(path, &json).is_ok())
}

impl Settings {
    pub fn load() -> Self {
        let settings: Self = files::data_path("settings.json")
            .and_then(|path| read_json(&path))
            .unwrap_or_default();
        Self {
            ui_scale: settings.ui_scale.clamp(0.5, 3.0),
            ..settings
        }
    }

    pub fn save(&self) {
        if *self != Self::load()
            && let Some(path) = files::data_path("settings.json")
        {
            write_json(&path, self);
        }
    }

    pub fn note_recent(&mut self, path: &Path) {
        let path = std::path::absolute(path).unwrap_or(path.to_owned());
        self.recent.retain(|other| *other != path);
        self.recent.insert(0, path);
        self.recent.truncate(10);
    }
}

#[derive(Serialize, Deserialize)]
struct Unsaved {
    name: String,
    path: Option<PathBuf>,
    scene: String,
}

/// Unsaved work that an earlier run left.
pub struct Leftover {
    pub opening: Opening,
    file: PathBuf,
}

impl Leftover {
    /// The newest whose run is over. A run holds a lock beside its file for as long as it lives.
    pub fn find() -> Option<Self> {
        let entries = std::fs::read_dir(files::data_path("unsaved")?)
            .ok()?
            .flatten();
        let mut found: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| files::extension(path) == "json")
            .collect();
        found.sort();
        found
            .into_iter()
            .rev()
            .filter(|file| {
                File::open(file.with_extension("lock")).map_or(true, |lock| lock.try_lock().is_ok())
            })
            .find_map(|file| {
                let Unsaved { name, path, scene } = read_json(&file)?;
                Some(Self {
                    opening: Opening {
                        scene: Scene::parse(&scene, &name).ok()?,
                        name,
                        path,
                        start: Start::Emitters,
                    },
                    file,
                })
            })
    }

    pub fn discard(self) -> Opening {
        remove(&self.file);
        self.opening
    }
}

fn remove(file: &Path) {
    let _ = std::fs::remove_file(file);
    let _ = std::fs::remove_file(file.with_extension("lock"));
}

/// Keeps a copy of this run's unsaved scene on disk.
#[derive(Default)]
pub struct Recovery {
    file: Option<(PathBuf, File)>,
    /// What the file holds, and the opening that it belongs to.
    kept: Option<(Scene, u64)>,
    writing: Option<Task<bool>>,
}

impl Recovery {
    fn claim() -> Option<(PathBuf, File)> {
        let path = files::data_path("unsaved")?.join(format!(
            "{}-{}.json",
            files::timestamp(),
            std::process::id()
        ));
        std::fs::create_dir_all(path.parent()?).ok()?;
        let lock = File::create(path.with_extension("lock")).ok()?;
        lock.try_lock().ok().map(|()| (path, lock))
    }

    /// Writes on another thread. Work that was left for another scene is kept until newer work replaces it.
    pub fn update(&mut self, document: &Document) {
        if self
            .writing
            .as_ref()
            .is_some_and(|thread| !thread.is_finished())
        {
            return;
        }
        if !document.is_unsaved() {
            if self
                .kept
                .take_if(|(_, run)| *run == document.run())
                .is_some()
            {
                self.file
                    .take()
                    .into_iter()
                    .for_each(|(path, _)| remove(&path));
            }
        } else if self
            .kept
            .as_ref()
            .is_none_or(|(scene, _)| *scene != document.scene)
        {
            self.kept = Some((document.scene.clone(), document.run()));
            self.file = self.file.take().or_else(Self::claim);
            let Opening {
                name, scene, path, ..
            } = document.opening();
            let path = path.and_then(|path| std::path::absolute(path).ok());
            let write = |file: PathBuf| {
                Task::spawn(move || {
                    write_json(
                        &file,
                        &Unsaved {
                            name,
                            path,
                            scene: scene.to_portable_toml(),
                        },
                    )
                })
            };
            self.writing = self.file.as_ref().map(|(file, _)| write(file.clone()));
        }
    }

    /// Returns whether this scene has unsaved work that is now safe on disk.
    pub fn flush(&mut self, document: &Document) -> bool {
        // A write that failed is tried again, also when the scene has not changed since.
        drop(self.writing.take());
        self.kept.take_if(|_| document.is_unsaved());
        self.update(document);
        self.writing.take().is_some_and(Task::join)
    }
}

pub fn mention_kept(is_kept: bool) {
    if is_kept {
        eprintln!("The unsaved scene is kept, and will be offered at the next start.");
    }
}

//! The scene being edited: its edits, its file, and whether it has unsaved changes.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;

use super::assets::Bundle;
use super::systems::loaded_sets;
use super::undo::{UndoHistory, UndoStep, Version};
use crate::engine::{Journal, LoadedScene};
use crate::files;
use crate::scene::params::Particles;
use crate::scene::{Block, Entry, Scene};
use crate::sim::Start;

/// Tells whether a file has changed.
#[derive(Clone, Copy, PartialEq)]
struct FileStamp {
    modified: SystemTime,
    length: u64,
}

impl FileStamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            modified: metadata.modified().ok()?,
            length: metadata.len(),
        })
    }
}

pub struct Document {
    /// Panels edit this. [`Self::commit`] turns all the edits since the last one into one undo step.
    pub scene: Scene,
    /// Where the user looks from, after moving away from a keyed camera. It is never saved.
    pub free_view: Option<Block>,
    committed: Version,
    history: UndoHistory,
    last_generation: u64,
    last_revision: u64,
    restart: bool,
    seen_on_disk: Option<FileStamp>,
    /// The file as it was when it last failed to load.
    broken_on_disk: Option<FileStamp>,
    /// What came with the scene that was opened last, until it is shown.
    warning: Option<String>,
    /// The take that was opened last, with its scene's generation, until it is played.
    opened_take: Option<(u64, Arc<Journal>)>,
}

impl Document {
    pub fn new(mut loaded: LoadedScene) -> Self {
        let warning = loaded.warning.take();
        let opened_take = loaded.take.take().map(|take| (0, take));
        let scene = loaded.scene.clone();
        let seen_on_disk = loaded.path.as_deref().and_then(FileStamp::of);
        let committed = Version {
            saved: scene.clone(),
            loaded,
            generation: 0,
            revision: 0,
        };
        Self {
            scene,
            free_view: None,
            committed,
            history: UndoHistory::default(),
            last_generation: 0,
            last_revision: 0,
            restart: false,
            seen_on_disk,
            broken_on_disk: None,
            warning,
            opened_take,
        }
    }

    pub fn name(&self) -> &str {
        &self.committed.loaded.name
    }

    pub fn title(&self) -> String {
        self.scene.title_or(self.name())
    }

    pub fn path(&self) -> Option<&Path> {
        self.committed.loaded.path.as_deref()
    }

    /// The scene's file, unless it holds changes that were not taken in, which saving would destroy.
    pub fn path_to_overwrite(&self) -> Option<&Path> {
        let path = self.path()?;
        let stamp = FileStamp::of(path);
        let is_taken_in = stamp == self.seen_on_disk && stamp != self.broken_on_disk;
        (stamp.is_none() || is_taken_in).then_some(path)
    }

    /// Whether the particles came from a file. A scene file does not hold those; a snapshot does.
    pub fn has_loaded_particles(&self) -> bool {
        self.committed.loaded.has_loaded_particles()
    }

    /// Whether it was opened as a preset with its own count.
    pub fn may_be_fitted(&self) -> bool {
        self.committed.loaded.may_be_fitted
    }

    /// What the user must know of the scene that was just opened, once.
    pub fn take_warning(&mut self) -> Option<String> {
        self.warning.take()
    }

    /// The take that the scene came from, once.
    pub fn take_opened_take(&mut self) -> Option<Arc<Journal>> {
        let (generation, take) = self.opened_take.take()?;
        (generation == self.generation()).then_some(take)
    }

    pub fn start(&self) -> &Start {
        &self.committed.loaded.start
    }

    /// Changes when another scene is opened.
    pub fn generation(&self) -> u64 {
        self.committed.generation
    }

    pub fn loaded(&self) -> LoadedScene {
        LoadedScene {
            scene: self.scene.clone(),
            ..self.committed.loaded.clone()
        }
    }

    pub fn is_unsaved(&self) -> bool {
        self.scene != self.committed.saved
    }

    /// Whether opening a preset would lose anything. It takes the sound along.
    pub fn has_more_unsaved_than_sound(&self) -> bool {
        self.is_unsaved()
            && !super::followers::differs_only_in_sound(&self.scene, &self.committed.saved)
    }

    pub fn restart(&mut self) {
        self.restart = true;
    }

    pub fn wants_restart(&self) -> bool {
        self.restart
    }

    /// The start to run from, once after each restart.
    pub fn take_restart(&mut self) -> Option<Start> {
        std::mem::take(&mut self.restart).then(|| self.start().clone())
    }

    fn push(&mut self, mut next: Version) {
        self.last_revision += 1;
        next.revision = self.last_revision;
        let camera = &self.committed.loaded.scene.camera;
        let moves_camera = next.loaded.scene.camera != *camera;
        let version = self.switch_to(next);
        self.history.record(UndoStep {
            version,
            moves_camera,
        });
    }

    /// Returns the version that was left.
    fn switch_to(&mut self, mut next: Version) -> Version {
        if next.generation == self.committed.generation {
            // Saving is not undone.
            next.saved = self.committed.saved.clone();
            next.loaded.name = self.name().into();
            next.loaded.path = self.path().map(Into::into);
        } else {
            self.restart = true;
            self.seen_on_disk = next.loaded.path.as_deref().and_then(FileStamp::of);
        }
        self.scene = next.loaded.scene.clone();
        std::mem::replace(&mut self.committed, next)
    }

    pub fn commit(&mut self) {
        if self.scene != self.committed.loaded.scene {
            self.push(self.version());
        }
    }

    /// The document as it is now, with the edits that are not yet committed.
    pub fn version(&self) -> Version {
        Version {
            loaded: self.loaded(),
            saved: self.committed.saved.clone(),
            generation: self.committed.generation,
            revision: self.committed.revision,
        }
    }

    /// Whether nothing has been edited, committed or undone since `version` was taken.
    pub fn is_at(&self, version: &Version) -> bool {
        self.committed.revision == version.revision && self.scene == version.loaded.scene
    }

    /// Replaces the scene and restarts it, as one undo step.
    pub fn open(&mut self, loaded: LoadedScene) {
        let saved = loaded.scene.clone();
        self.replace(loaded, saved);
    }

    /// As [`Self::open`], for a scene that is in no file or preset, and so has unsaved changes.
    pub fn open_unsaved(&mut self, loaded: LoadedScene) {
        self.replace(loaded, Scene::default());
    }

    fn replace(&mut self, mut loaded: LoadedScene, saved: Scene) {
        self.warning = loaded.warning.take();
        self.commit();
        self.last_generation += 1;
        self.opened_take = loaded.take.take().map(|take| (self.last_generation, take));
        self.push(Version {
            loaded,
            saved,
            generation: self.last_generation,
            revision: self.committed.revision,
        });
    }

    /// The camera that the window looks through.
    pub fn camera(&self) -> &Block {
        self.free_view.as_ref().unwrap_or(&self.scene.camera)
    }

    /// Moves the camera. Looking around is no edit: it makes no undo step and no unsaved change.
    /// A keyed camera stays as it is, and the window looks away from it.
    pub fn navigate(&mut self, time: f64, change: impl FnOnce(&mut Block)) {
        let camera = &self.scene.camera;
        if camera.entries.iter().any(Entry::is_keyed) {
            let present = || camera.at(time).into_owned();
            return change(self.free_view.get_or_insert_with(present));
        }
        let before = self.scene.camera.clone();
        change(&mut self.scene.camera);
        for other in [&mut self.committed.loaded.scene, &mut self.committed.saved] {
            if other.camera == before {
                other.camera = self.scene.camera.as_written();
            }
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.history.undos.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.history.redos.is_empty()
    }

    /// Returns the step that leads back.
    fn apply_step(&mut self, mut step: UndoStep) -> UndoStep {
        if !step.moves_camera {
            step.version.loaded.scene.camera = self.scene.camera.clone();
        }
        UndoStep {
            version: self.switch_to(step.version),
            moves_camera: step.moves_camera,
        }
    }

    pub fn undo(&mut self) {
        self.commit();
        if let Some(step) = self.history.undos.pop() {
            let redo = self.apply_step(step);
            self.history.redos.push(redo);
        }
    }

    pub fn redo(&mut self) {
        self.commit();
        if let Some(step) = self.history.redos.pop() {
            let undo = self.apply_step(step);
            self.history.undos.push(undo);
        }
    }

    /// Returns to an earlier version as one undo step. The caller has brought its particles back.
    pub fn return_to(&mut self, version: &Version) {
        self.commit();
        if version.generation != self.generation() || version.loaded.scene != self.scene {
            let mut version = version.clone();
            // Saving may have moved the scene to another folder since.
            if let Some(path) = self
                .path()
                .filter(|_| version.generation == self.generation())
            {
                version.loaded.scene = version.loaded.scene.moved_to(path);
            }
            self.push(version);
        }
        self.restart = false;
    }

    /// Takes back whatever was done since `version`, which is still running, so that nothing restarts.
    /// The camera stays where the user has moved it.
    pub fn revert_to(&mut self, version: &Version) {
        self.commit();
        while self.history.can_undo_to(version.revision) {
            self.undo();
            self.history.redos.clear();
        }
        // What is taken back may itself be an undo.
        while self.history.can_redo_to(version.revision) {
            self.redo();
        }
        // An edit after an undo has dropped the version from the history.
        if self.committed.generation != version.generation {
            self.push(version.clone());
        }
        self.restart = false;

        // The version may hold edits that were not committed, as in the middle of a drag.
        let mut scene = version.loaded.scene.clone();
        scene.camera = self.scene.camera.clone();
        if scene != self.scene {
            self.scene = scene;
        }
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.commit();
        let moved = self.scene.moved_to(path);
        files::write_whole(path, moved.to_toml().as_bytes())?;
        self.set_file(path);
        self.scene = moved;
        self.mark_saved();
        Ok(())
    }

    /// Moves to the files that its scene was saved in. Edits that were made meanwhile stay unsaved.
    pub fn move_to_bundle(&mut self, bundle: &Bundle) {
        self.commit();
        self.set_file(&bundle.scene_file);
        self.scene = bundle.adopt(&self.scene);
        self.mark_saved();
        self.committed.saved = bundle.scene.clone();
    }

    fn set_file(&mut self, path: &Path) {
        let name = path.file_stem().unwrap_or_default();
        self.committed.loaded.name = name.to_string_lossy().into_owned();
        self.committed.loaded.path = Some(path.to_owned());
        self.seen_on_disk = FileStamp::of(path);
    }

    /// Also when only comments differ, which comparing scenes does not see and the next save must keep.
    fn mark_saved(&mut self) {
        self.committed.saved = self.scene.clone();
        self.committed.loaded.scene = self.scene.clone();
    }

    /// Takes in the file, as an edit, if it has changed on disk. A broken one leaves the scene alone.
    pub fn reload_if_changed(&mut self) -> Option<Result<()>> {
        let path = self.path()?.to_owned();
        let stamp = FileStamp::of(&path)?;
        if Some(stamp) == self.seen_on_disk || stamp.length == 0 {
            return None;
        }
        self.seen_on_disk = Some(stamp);
        let loaded = LoadedScene::file(&path);
        self.broken_on_disk = loaded.is_err().then_some(stamp);
        Some(loaded.map(|loaded| self.take_reloaded(loaded.scene)))
    }

    fn take_reloaded(&mut self, mut scene: Scene) {
        self.commit();
        // Loaded particles fix their system's count.
        let running = loaded_sets(&self.scene, self.start());
        for (index, set) in loaded_sets(&scene, self.start()).into_iter().enumerate() {
            if set.is_some()
                && let Some(old) = running.iter().position(|other| *other == set)
            {
                let count = self.scene.systems[old].count();
                scene.systems[index].particles.set(Particles::COUNT, count);
            }
        }
        self.scene = scene;
        self.commit();
        self.mark_saved();
    }
}

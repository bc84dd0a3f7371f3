//! The scene being edited: its undo history, its file, and whether it has unsaved changes.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use crate::engine::Opening;
use crate::files;
use crate::scene::{Block, Scene, Section};
use crate::sim::Start;

const MOST_UNDOS: usize = 500;

#[derive(Clone)]
struct Version {
    opening: Opening,
    /// The scene as it is on disk or in its preset.
    saved: Scene,
    /// Differs between two versions when going from one to the other restarts the particles.
    run: u64,
}

/// What undo or redo goes back to.
struct Step {
    version: Version,
    /// Otherwise the camera stays where the user has since moved it.
    moves_camera: bool,
}

pub struct Document {
    /// Panels edit this. [`Self::commit`] turns all the edits since the last one into one undo step.
    pub scene: Scene,
    committed: Version,
    undos: Vec<Step>,
    redos: Vec<Step>,
    runs: u64,
    restart: bool,
    seen_on_disk: Option<(SystemTime, u64)>,
    /// The file as it was when it last failed to load.
    broken_on_disk: Option<(SystemTime, u64)>,
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let meta = path.metadata().ok()?;
    Some((meta.modified().ok()?, meta.len()))
}

impl Document {
    pub fn new(opening: Opening) -> Self {
        let (scene, seen_on_disk) = (
            opening.scene.clone(),
            opening.path.as_deref().and_then(stamp),
        );
        let committed = Version {
            saved: scene.clone(),
            opening,
            run: 0,
        };
        Self {
            scene,
            committed,
            undos: Vec::new(),
            redos: Vec::new(),
            runs: 0,
            restart: false,
            seen_on_disk,
            broken_on_disk: None,
        }
    }

    pub fn name(&self) -> &str {
        &self.committed.opening.name
    }

    /// The scene's title, or else its name.
    pub fn title(&self) -> &str {
        if self.scene.title().is_empty() {
            self.name()
        } else {
            self.scene.title()
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.committed.opening.path.as_deref()
    }

    /// The scene's file, unless it holds changes that were not taken in, which saving would destroy.
    pub fn path_to_overwrite(&self) -> Option<&Path> {
        let is_ours = |now| Some(now) == self.seen_on_disk && Some(now) != self.broken_on_disk;
        self.path().filter(|path| stamp(path).is_none_or(is_ours))
    }

    /// Whether the particles came from a file. A scene file does not hold those; a snapshot does.
    pub fn has_loaded_particles(&self) -> bool {
        !matches!(self.start(), Start::Emitters)
    }

    pub fn start(&self) -> &Start {
        &self.committed.opening.start
    }

    /// Changes when another scene is opened.
    pub fn run(&self) -> u64 {
        self.committed.run
    }

    pub fn opening(&self) -> Opening {
        Opening {
            scene: self.scene.clone(),
            ..self.committed.opening.clone()
        }
    }

    pub fn is_unsaved(&self) -> bool {
        self.scene != self.committed.saved
    }

    pub fn restart(&mut self) {
        self.restart = true;
    }

    /// The start to run from, once after each restart.
    pub fn take_restart(&mut self) -> Option<Start> {
        std::mem::take(&mut self.restart).then(|| self.start().clone())
    }

    fn push(&mut self, next: Version) {
        let moves_camera =
            next.opening.scene[Section::Camera] != self.committed.opening.scene[Section::Camera];
        let version = self.enter(next);
        self.undos
            .drain(..self.undos.len().saturating_sub(MOST_UNDOS));
        self.undos.push(Step {
            version,
            moves_camera,
        });
        self.redos.clear();
    }

    /// Returns the version that was left.
    fn enter(&mut self, mut next: Version) -> Version {
        if next.run == self.committed.run {
            // Saving is not undone.
            next.saved = self.committed.saved.clone();
            (next.opening.name, next.opening.path) =
                (self.name().into(), self.path().map(Into::into));
        } else {
            (self.restart, self.seen_on_disk) =
                (true, next.opening.path.as_deref().and_then(stamp));
        }
        self.scene = next.opening.scene.clone();
        std::mem::replace(&mut self.committed, next)
    }

    pub fn commit(&mut self) {
        if self.scene != self.committed.opening.scene {
            self.push(Version {
                opening: self.opening(),
                ..self.committed.clone()
            });
        }
    }

    /// Replaces the scene and restarts it, as one undo step. With `saved` it counts as having no unsaved changes.
    pub fn open(&mut self, opening: Opening, saved: bool) {
        self.commit();
        self.runs += 1;
        self.push(Version {
            saved: if saved {
                opening.scene.clone()
            } else {
                Scene::default()
            },
            opening,
            run: self.runs,
        });
    }

    /// Moves the camera. Looking around is no edit: it makes no undo step and no unsaved change.
    pub fn navigate(&mut self, change: impl FnOnce(&mut Block)) {
        let before = self.scene[Section::Camera].clone();
        change(&mut self.scene[Section::Camera]);
        for other in [&mut self.committed.opening.scene, &mut self.committed.saved] {
            if other[Section::Camera] == before {
                other[Section::Camera] = self.scene[Section::Camera].clone();
            }
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.undos.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redos.is_empty()
    }

    fn travel(
        &mut self,
        Step {
            mut version,
            moves_camera,
        }: Step,
    ) -> Step {
        if !moves_camera {
            version.opening.scene[Section::Camera] = self.scene[Section::Camera].clone();
        }
        Step {
            version: self.enter(version),
            moves_camera,
        }
    }

    pub fn undo(&mut self) {
        self.commit();
        let left = self.undos.pop().map(|step| self.travel(step));
        self.redos.extend(left);
    }

    pub fn redo(&mut self) {
        self.commit();
        let left = self.redos.pop().map(|step| self.travel(step));
        self.undos.extend(left);
    }

    /// Takes back the last change, which the engine refused. `running` is the scene that it kept.
    pub fn reject(&mut self, running: &Scene) {
        self.undo();
        self.redos.clear();
        self.restart = false;
        let camera = self.scene[Section::Camera].clone();
        self.scene = running.clone();
        self.scene[Section::Camera] = camera;
        self.committed.opening.scene = self.scene.clone();
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.commit();
        let moved = self.scene.moved_to(Some(path));
        files::write_whole(path, moved.to_toml().as_bytes())?;
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        self.committed.opening = Opening {
            name,
            scene: moved.clone(),
            path: Some(path.to_owned()),
            start: self.start().clone(),
        };
        (self.committed.saved, self.scene, self.seen_on_disk) = (moved.clone(), moved, stamp(path));
        Ok(())
    }

    /// Takes in the file, as an edit, if it has changed on disk. A broken one leaves the scene alone.
    pub fn reload_if_changed(&mut self) -> Option<Result<()>> {
        let path = self.path()?.to_owned();
        let now = stamp(&path).filter(|now| Some(*now) != self.seen_on_disk && now.1 > 0)?;
        self.seen_on_disk = Some(now);
        let loaded = Opening::file(&path);
        self.broken_on_disk = loaded.is_err().then_some(now);
        Some(loaded.map(|Opening { mut scene, .. }| {
            self.commit();
            if self.has_loaded_particles() {
                scene[Section::Particles].set("count", f64::from(self.scene.count()));
            }
            self.scene = scene.clone();
            self.commit();
            // Also when only comments changed, which the next save must keep.
            (self.committed.saved, self.committed.opening.scene) = (scene.clone(), scene);
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exposure(document: &Document) -> f64 {
        document.scene[Section::Look].number("exposure")
    }

    #[test]
    fn undo_takes_back_edits_and_openings_but_not_looking_around() {
        let mut document = Document::new(Opening::preset("bench-free").unwrap());
        document.navigate(|camera| camera.set("yaw", 10.0));
        assert!(!document.is_unsaved());
        document.scene[Section::Look].set("exposure", 2.0);
        document.commit();
        document.navigate(|camera| camera.set("yaw", 70.0));
        document.open(Opening::preset("lorenz").unwrap(), true);
        assert!(document.take_restart().is_some());

        document.undo();
        assert!(document.take_restart().is_some());
        assert_eq!((document.name(), exposure(&document)), ("bench-free", 2.0));
        document.undo();
        assert_eq!(
            (
                exposure(&document),
                document.scene[Section::Camera].number("yaw")
            ),
            (0.0, 70.0)
        );
        assert!(
            document.take_restart().is_none() && !document.can_undo() && !document.is_unsaved()
        );
        document.redo();
        assert_eq!(exposure(&document), 2.0);
    }

    #[test]
    fn a_file_changed_on_disk_reloads_and_a_broken_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        let mut document = Document::new(Opening::preset("bench-free").unwrap());
        document.save(&path).unwrap();
        assert!(
            document.reload_if_changed().is_none(),
            "our own save is no change"
        );

        std::fs::write(&path, "look.exposure = 3").unwrap();
        document.reload_if_changed().unwrap().unwrap();
        std::fs::write(&path, "look.exposur = 4.5").unwrap();
        assert!(
            document
                .reload_if_changed()
                .unwrap()
                .unwrap_err()
                .to_string()
                .contains("did you mean `exposure`")
        );
        assert_eq!((exposure(&document), document.is_unsaved()), (3.0, false));
        assert_eq!(
            document.path_to_overwrite(),
            None,
            "the broken edit is someone's work"
        );
        std::fs::write(&path, "look.exposure = 4.25").unwrap();
        assert_eq!(
            document.path_to_overwrite(),
            None,
            "and so is one that has not been read yet"
        );
        document.reload_if_changed().unwrap().unwrap();
        assert_eq!(document.path_to_overwrite(), Some(&*path));
    }
}

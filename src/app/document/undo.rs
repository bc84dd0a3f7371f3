//! The undo and redo stacks, and the versions of the document that they hold.

use crate::engine::LoadedScene;
use crate::scene::Scene;

const MAX_UNDOS: usize = 500;

#[derive(Clone)]
pub struct Version {
    pub loaded: LoadedScene,
    /// The scene as it is on disk or in its preset.
    pub saved: Scene,
    /// Differs between two versions when going from one to the other restarts the particles.
    pub generation: u64,
    /// Names it in the undo history.
    pub revision: u64,
}

/// What undo or redo goes back to.
pub struct UndoStep {
    pub version: Version,
    /// Otherwise the camera stays where the user has since moved it.
    pub moves_camera: bool,
}

#[derive(Default)]
pub struct UndoHistory {
    pub undos: Vec<UndoStep>,
    pub redos: Vec<UndoStep>,
}

impl UndoHistory {
    pub fn can_undo_to(&self, revision: u64) -> bool {
        self.undos
            .iter()
            .any(|step| step.version.revision == revision)
    }

    pub fn can_redo_to(&self, revision: u64) -> bool {
        self.redos
            .iter()
            .any(|step| step.version.revision == revision)
    }

    /// Records the step that takes back a new edit.
    pub fn record(&mut self, step: UndoStep) {
        let excess = self.undos.len().saturating_sub(MAX_UNDOS);
        self.undos.drain(..excess);
        self.undos.push(step);
        self.redos.clear();
    }
}

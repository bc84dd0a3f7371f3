//! Where the particles come from when a scene starts or restarts.

use std::sync::Arc;

use super::shapes::Shapes;
use crate::formats::{Points, SavedSystem, Snapshot};
use crate::particle::Uint4;
use crate::scene::{Scene, SystemView};

#[derive(Clone, Default)]
pub enum Start {
    #[default]
    Emitters,
    /// They replace the first system's particles.
    Points(Arc<Points>),
    Snapshot {
        state: Arc<Snapshot>,
        /// The scene that it was saved with, which has a system for each saved one.
        scene: Arc<Scene>,
    },
}

impl Start {
    /// The points that were imported, whether just now or before a snapshot was saved.
    pub fn points(&self) -> Option<&Arc<Points>> {
        match self {
            Self::Emitters => None,
            Self::Points(points) => Some(points),
            Self::Snapshot { state, .. } => state
                .systems
                .iter()
                .find_map(|system| system.imported.as_ref()),
        }
    }

    /// Whether one of a scene's systems takes its particles from a file.
    pub fn is_loaded(&self, scene: &Scene, system: usize) -> bool {
        self.of_systems(scene)[system].words().is_some()
    }

    /// The shapes that one of a scene's systems needs when the scene starts.
    pub fn shapes_for(&self, system: SystemView) -> Shapes {
        self.of_systems(system.scene)[system.index].shapes_for(system, self)
    }

    pub(super) fn of_systems(&self, scene: &Scene) -> Vec<SystemStart> {
        let mut starts = vec![SystemStart::Emitters; scene.systems.len()];
        match self {
            Self::Emitters => {}
            Self::Points(points) => starts[0] = SystemStart::Points(points.clone()),
            Self::Snapshot {
                state,
                scene: saved,
            } => {
                for (start, predecessor) in starts.iter_mut().zip(scene.predecessors_in(saved)) {
                    if let Some(index) = predecessor {
                        let state = state.systems[index].clone();
                        *start = SystemStart::Saved {
                            state,
                            scene: saved.clone(),
                            index,
                        };
                    }
                }
            }
        }
        starts
    }
}

/// One system's part of a [`Start`].
#[derive(Clone)]
pub enum SystemStart {
    Emitters,
    Points(Arc<Points>),
    Saved {
        state: Arc<SavedSystem>,
        /// The scene that it was saved with, and its place there.
        scene: Arc<Scene>,
        index: usize,
    },
}

/// Particles as the GPU stores them, in id order.
pub struct Words<'a> {
    pub positions: &'a [Uint4],
    pub velocities: &'a [Uint4],
}

impl SystemStart {
    /// The imported points that particles' masses and homes refer to.
    pub fn points(&self) -> Option<&Arc<Points>> {
        match self {
            Self::Emitters => None,
            Self::Points(points) => Some(points),
            Self::Saved { state, .. } => state.imported.as_ref(),
        }
    }

    /// The shapes that the system needs. Those that a snapshot holds are taken from it, so that
    /// neither files nor fonts can change a resumed run.
    pub fn shapes_for(&self, system: SystemView, world_start: &Start) -> Shapes {
        let mut shapes = Shapes::of(system, self.points().is_some());
        // Its own come first: a file may have changed between two systems' readings of it.
        if let Self::Saved {
            state,
            scene,
            index,
        } = self
        {
            shapes.take_saved(scene.system(*index), state);
        }
        if let Start::Snapshot { state, scene } = world_start {
            for (saved_system, saved) in scene.system_views().zip(&state.systems) {
                shapes.take_saved(saved_system, saved);
            }
        }
        shapes
    }

    pub fn has_masses(&self) -> bool {
        self.points()
            .is_some_and(|points| !points.masses.is_empty())
    }

    /// The particles to start with, unless the emitters make them.
    pub fn words(&self) -> Option<Words<'_>> {
        match self {
            Self::Emitters => None,
            Self::Points(points) => Some(Words {
                positions: &points.positions,
                velocities: &points.velocities,
            }),
            Self::Saved { state, .. } => Some(Words {
                positions: &state.positions,
                velocities: &state.velocities,
            }),
        }
    }

    pub fn saved(&self) -> Option<&SavedSystem> {
        match self {
            Self::Saved { state, .. } => Some(state),
            _ => None,
        }
    }
}

/// Equal when both come from one reading of one file.
impl PartialEq for SystemStart {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Emitters, Self::Emitters) => true,
            (Self::Points(a), Self::Points(b)) => Arc::ptr_eq(a, b),
            (Self::Saved { state: a, .. }, Self::Saved { state: b, .. }) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

//! What a run starts from, and the data from files that its kernels read.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::Storage;
use super::program::needs_homes;
use crate::formats::{Points, Snapshot, Word};
use crate::gpu::{Buffer, Gpu, Purpose};
use crate::scene::Scene;

/// Where the particles come from when a scene starts or restarts.
#[derive(Clone, Default)]
pub enum Start {
    #[default]
    Emitters,
    Points(Arc<Points>),
    Snapshot(Arc<Snapshot>),
}

impl Start {
    /// The imported points that particles' masses and homes refer to.
    pub fn points(&self) -> Option<&Arc<Points>> {
        match self {
            Self::Emitters => None,
            Self::Points(points) => Some(points),
            Self::Snapshot(snapshot) => snapshot.imported.as_ref(),
        }
    }

    /// The positions and velocities to start with, unless the emitters make them.
    pub fn state(&self) -> Option<(&[Word], &[Word])> {
        match self {
            Self::Emitters => None,
            Self::Points(points) => Some((&points.positions, &points.velocities)),
            Self::Snapshot(snapshot) => Some((&snapshot.positions, &snapshot.velocities)),
        }
    }

    /// State from a file is compact or it is not.
    pub(super) fn can_be_stored(&self, storage: Storage) -> bool {
        let is_compact = match self {
            Self::Emitters => return true,
            Self::Points(_) => false,
            Self::Snapshot(snapshot) => {
                Scene::parse(&snapshot.scene, "").is_ok_and(|scene| scene.is_compact())
            }
        };
        is_compact == (storage == Storage::Compact)
    }

    /// Whether both come from one reading of one file.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Points(a), Self::Points(b)) => Arc::ptr_eq(a, b),
            (Self::Snapshot(a), Self::Snapshot(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub fn origin(&self) -> DVec3 {
        self.points().map_or(DVec3::ZERO, |points| points.origin)
    }
}

/// Optional data, which lives once, outside the slots. A buffer that a scene does not need has one element.
#[derive(Clone)]
pub struct Sources {
    pub points: Buffer<Word>,
    pub masses: Buffer<f32>,
    pub heaviest: f32,
    has_homes: bool,
}

impl Sources {
    /// Waits for the upload, so that readers need no ticket. Slow for a large file.
    pub fn new(gpu: &Arc<Gpu>, scene: &Scene, start: &Start, shapes: &[Word]) -> Result<Self> {
        let has_homes = needs_homes(scene);
        // Imported particles are never reborn, so they have no use for the emitters' shapes.
        let homes = start.points().map_or(
            shapes,
            |points| if has_homes { &points.positions } else { &[] },
        );
        let own_masses = start.points().map_or(&[][..], |points| &points.masses);
        let points = Buffer::new(
            gpu,
            "points from files",
            Purpose::Optional,
            homes.len().max(1),
        )?;
        let masses = Buffer::new(gpu, "masses", Purpose::Optional, own_masses.len().max(1))?;
        [
            gpu.upload(&points, homes)?,
            gpu.upload(&masses, own_masses)?,
        ]
        .into_iter()
        .try_for_each(|done| gpu.wait(done))?;
        Ok(Self {
            points,
            masses,
            heaviest: own_masses.iter().copied().fold(0.0, f32::max),
            has_homes,
        })
    }

    pub fn suits(&self, scene: &Scene) -> bool {
        self.has_homes == needs_homes(scene)
    }
}

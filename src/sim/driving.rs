//! How a performance changes a running world. Nothing here compiles a kernel or allocates a buffer.

use std::sync::Arc;

use anyhow::Result;

use super::needs::Prepared;
use super::world::World;
use crate::inputs::sound::Track;
use crate::inputs::{Drive, HeldValue, LiveSignals};

impl World {
    pub fn drive(&self) -> &Drive {
        &self.drive
    }

    pub(super) fn set_drive(&mut self, drive: Drive) {
        drive.apply_to(&mut self.scene);
        if let Some(bodies) = &mut self.bodies {
            bodies.follow(&self.scene);
        }
        self.drive = drive;
    }

    pub fn set_track(&mut self, track: Option<Arc<Track>>) {
        let drive = self.drive.clone();
        self.set_drive(Drive { track, ..drive });
    }

    /// The step already allows for every level that a signal can have.
    pub fn set_signals(&mut self, signals: Arc<LiveSignals>) {
        let drive = self.drive.clone();
        self.set_drive(Drive { signals, ..drive });
    }

    /// Between two batches. As after an edit, the step is chosen again and colliders glide to their places.
    /// After an error the old values stay.
    pub fn set_values(&mut self, values: Arc<[HeldValue]>) -> Result<()> {
        let drive = Drive {
            values,
            ..self.drive.clone()
        };
        // With nothing prepared, every system keeps its kernels and its files.
        self.reconfigure_driven(self.scene.clone(), None, Prepared::default(), drive)
    }
}

//! Takes a file's particles to the GPU, into buffers of their own, so that the running scene goes on meanwhile.

use std::sync::Arc;

use anyhow::Result;

use super::program::needs_homes;
use super::sources::Sources;
use super::{Slot, Start, Storage, capacity};
use crate::formats::Word;
use crate::gpu::Gpu;
use crate::scene::Scene;

#[derive(Clone)]
pub struct Import {
    pub scene: Scene,
    pub start: Start,
    /// Otherwise the particles are already running, and only their homes are wanted.
    pub restarts: bool,
}

/// An edit that changes nothing in the result need not start the import again.
impl PartialEq for Import {
    fn eq(&self, other: &Self) -> bool {
        let layout = |import: &Self| {
            (
                import.restarts,
                Storage::of(&import.scene),
                needs_homes(&import.scene),
            )
        };
        self.start.is_same(&other.start) && layout(self) == layout(other)
    }
}

/// Complete on the GPU, so that its users need no ticket.
#[derive(Default)]
pub struct Imported {
    pub slot: Option<Slot>,
    pub sources: Option<Sources>,
}

impl Import {
    /// Slow, and for any thread.
    pub fn run(&self, gpu: &Arc<Gpu>) -> Result<Imported> {
        let Self {
            scene,
            start,
            restarts,
        } = self;
        let state = start.state().filter(|_| *restarts);
        state.map_or(Ok(()), |_| capacity::refuse_unless_it_fits(gpu, scene))?;
        let upload = || {
            Ok(Imported {
                slot: state
                    .map(|state| upload_state(gpu, Storage::of(scene), state))
                    .transpose()?,
                sources: start
                    .points()
                    .map(|_| Sources::new(gpu, scene, start, &[]))
                    .transpose()?,
            })
        };
        upload().map_err(|error| capacity::say_what_fits(gpu, scene, error))
    }
}

fn upload_state(
    gpu: &Arc<Gpu>,
    storage: Storage,
    (positions, velocities): (&[Word], &[Word]),
) -> Result<Slot> {
    let slot = Slot::default().resized(gpu, positions.len() as u32, storage)?;
    for chunk in &slot.chunks {
        let range = chunk.base as usize..(chunk.base + chunk.len()) as usize;
        gpu.upload(&chunk.positions, &positions[range.clone()])?;
        gpu.wait(gpu.upload(&chunk.velocities, &velocities[range])?)?;
    }
    if let Some(ids) = &slot.ids {
        gpu.wait(gpu.upload(ids, &(0..slot.count()).collect::<Vec<_>>())?)?;
    }
    Ok(slot)
}

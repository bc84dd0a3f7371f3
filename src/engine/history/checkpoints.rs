//! The checkpoints of a run: how far apart they lie, and which go when memory is short.

use std::sync::Arc;

use anyhow::Result;

use super::Cursor;
use crate::gpu::{self, DeviceKind, Gpu, Purpose};
use crate::render::Environment;
use crate::scene::Scene;
use crate::scene::params::Time;
use crate::sim::{Checkpoint, CheckpointBuffers, World};
use crate::task::Task;

/// The part of the GPU's memory that checkpoints may take.
const MEMORY_SHARE: f64 = 0.125;
/// They reach this far from the playhead and from the end of the run, in seconds of playing. A jump beyond them replays from the start.
const REACH_SECONDS: f64 = 30.0;
/// The GPU time of the steps between two of them, which is what a jump may have to replay.
const REPLAY_MS: f64 = 24.0;
/// The same on a device whose memory is the system's own.
const SHARED_MEMORY_REPLAY_MS: f64 = 240.0;
/// In simulated seconds. The pointer's moves are replayed a batch each, so even cheap steps cost CPU time.
const MAX_SPACING: f64 = 1.0;
/// Drivers allow as few as 4,096 allocations.
const MAX_COUNT: usize = 600;

/// In simulated seconds.
pub fn reach(scene: &Scene) -> f64 {
    REACH_SECONDS * scene.time.get(Time::SCALE).max(1.0)
}

/// The world at one moment, with its place in the journal.
pub struct SavedMoment {
    pub world: Checkpoint,
    pub cursor: Cursor,
    pub environment: Option<Arc<Environment>>,
}

impl SavedMoment {
    pub fn time(&self) -> f64 {
        self.world.clock().time()
    }
}

#[derive(Default)]
pub struct Checkpoints {
    /// In order of time. The first stays, however far the present is from it.
    pub list: Vec<SavedMoment>,
    /// How many there was room for when that was last worked out. `None` after a change of scene.
    capacity: Option<usize>,
    /// The next one's buffers. A driver can take a millisecond to allocate them, which no frame should wait for.
    spare: Option<Task<Result<CheckpointBuffers>>>,
}

/// How many of the world's checkpoints the GPU has room for.
fn capacity(gpu: &Gpu, world: &World) -> usize {
    let budget = gpu.memory_budget();
    let others = gpu.memory_held() - gpu.memory_used(Purpose::History);
    // Half of what is free stays free, for a larger picture or count.
    let room = (budget as f64 * MEMORY_SHARE).min(budget.saturating_sub(others) as f64 / 2.0);
    ((room / world.checkpoint_bytes() as f64) as usize).min(MAX_COUNT)
}

impl Checkpoints {
    pub fn scene_changed(&mut self) {
        self.capacity = None;
    }

    /// Keeps only the first so many.
    pub fn truncate(&mut self, kept: usize) {
        self.list.truncate(kept);
        self.capacity = None;
        self.spare = None;
    }

    /// The latest that is not after a time.
    pub fn before(&self, time: f64) -> Option<&SavedMoment> {
        self.list.iter().rfind(|moment| moment.time() <= time)
    }

    /// In simulated seconds.
    fn spacing(gpu: &Gpu, world: &World, capacity: usize) -> f64 {
        if let Some(steps) = gpu.injected_checkpoint_steps() {
            return steps as f64 * world.clock().dt;
        }
        let replay_ms = match gpu.adapter.kind {
            DeviceKind::Discrete => REPLAY_MS,
            _ => SHARED_MEMORY_REPLAY_MS,
        };
        let for_speed = replay_ms / world.step_ms() * world.clock().dt;
        // Besides those that span the reach there are the first, and one just beyond the reach.
        let for_memory = reach(world.scene()) / (capacity as f64 - 2.0).max(1.0);
        for_speed.min(MAX_SPACING).max(for_memory)
    }

    pub fn steps_apart(&self, gpu: &Gpu, world: &World) -> u64 {
        let spacing = Self::spacing(gpu, world, self.capacity.unwrap_or_default());
        (spacing / world.clock().dt).ceil().max(1.0) as u64
    }

    /// Whether none lies near the present.
    pub fn is_one_due(&mut self, gpu: &Gpu, world: &World) -> bool {
        let capacity = *self.capacity.get_or_insert_with(|| capacity(gpu, world));
        let spacing = Self::spacing(gpu, world, capacity);
        let now = world.clock().time();
        let is_near = |moment: &SavedMoment| {
            let ahead = moment.time() - now;
            -spacing < ahead && ahead < 0.5 * spacing
        };
        capacity > 0 && !self.list.iter().any(is_near)
    }

    /// Between two batches. It makes room among the others, and takes none if that is not enough.
    pub fn take_one(
        &mut self,
        gpu: &Gpu,
        world: &mut World,
        cursor: &Cursor,
        end_time: f64,
        environment: &Option<Arc<Environment>>,
    ) -> Result<()> {
        let now = world.clock().time();
        // The picture and other programs may have taken memory since.
        let capacity = *self.capacity.insert(self::capacity(gpu, world));
        let spacing = Self::spacing(gpu, world, capacity);
        let limit = capacity as u64 * world.checkpoint_bytes();
        let mut recycled = self.remove_beyond([now, end_time], reach(world.scene()) + spacing);
        while self.bytes() + world.checkpoint_bytes() > limit {
            let Some(index) = self.least_needed() else {
                return Ok(());
            };
            recycled = Some(self.list.remove(index));
        }
        let is_growing = recycled.is_none();
        let buffers = match recycled {
            Some(moment) => moment.world.into_buffers(),
            // An allocation that has failed there fails here too.
            None => self
                .spare
                .take()
                .and_then(|task| task.join().ok())
                .unwrap_or_default(),
        };
        let checkpoint = world.checkpoint(buffers);
        if checkpoint.is_err() || self.bytes() + 2 * world.checkpoint_bytes() > limit {
            self.spare = None;
        } else if is_growing {
            self.spare = Some(Task::spawn(world.checkpoint_allocation()));
        }
        match checkpoint {
            Ok(world) => {
                let index = self.list.partition_point(|moment| moment.time() <= now);
                let moment = SavedMoment {
                    world,
                    cursor: cursor.clone(),
                    environment: environment.clone(),
                };
                self.list.insert(index, moment);
            }
            // Going back is then slower, and nothing worse.
            Err(error) if gpu::is_out_of_memory(&error) => self.capacity = Some(0),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.list.iter().map(|moment| moment.world.bytes()).sum()
    }

    /// Removes those that are far from both times, and returns one of them.
    fn remove_beyond(&mut self, times: [f64; 2], distance: f64) -> Option<SavedMoment> {
        let after_first = self.list.len().min(1)..;
        let is_far = |moment: &mut SavedMoment| {
            times
                .iter()
                .all(|time| (moment.time() - time).abs() > distance)
        };
        self.list.extract_if(after_first, is_far).last()
    }

    /// The one that leaves the smallest gap. It is never the first.
    fn least_needed(&self) -> Option<usize> {
        let gap_without = |index: usize| match self.list.get(index + 1) {
            Some(next) => next.time() - self.list[index - 1].time(),
            None => f64::INFINITY,
        };
        (1..self.list.len()).min_by(|a, b| gap_without(*a).total_cmp(&gap_without(*b)))
    }
}

//! Says at the end of a run which limits have changed its physics.

use anyhow::Result;

use crate::console;
use crate::sim::{LimitTally, World};

/// A reading waits for the GPU, so there are at least this many steps and seconds between two.
const MIN_STEPS: u64 = 60;
const MIN_SECONDS: f64 = 1.0;

#[derive(Default)]
pub struct LimitWatch(LimitTally);

impl LimitWatch {
    /// For between batches.
    pub fn poll(&mut self, world: &mut World) -> Result<()> {
        let steps = world.steps_since_limits_cleared();
        if steps >= MIN_STEPS && steps as f64 * world.clock().dt >= MIN_SECONDS {
            self.0.add(&world.read_limits(true)?)?;
        }
        Ok(())
    }

    pub fn finish(mut self, world: &mut World) -> Result<()> {
        self.0.add(&world.read_limits(true)?)?;
        for warning in world.limit_warnings(&self.0) {
            console::message!("warning: {}", warning.text);
        }
        Ok(())
    }
}

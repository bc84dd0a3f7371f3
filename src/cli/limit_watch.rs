//! Says at the end of a run which limits have changed its physics.

use anyhow::Result;

use crate::console;
use crate::engine::Engine;
use crate::sim::{LimitTally, MIN_JUDGED_STEPS, World};

#[derive(Default)]
pub struct LimitWatch(LimitTally);

impl LimitWatch {
    /// For between batches. It waits for the GPU about once in a simulated second.
    pub fn poll(&mut self, world: &mut World) -> Result<()> {
        let steps = world.steps_since_limits_cleared();
        if steps >= MIN_JUDGED_STEPS && steps as f64 * world.clock().dt >= 1.0 {
            self.0.add(&world.read_limits(true)?)?;
        }
        Ok(())
    }

    pub fn finish(mut self, engine: &mut Engine) -> Result<()> {
        engine.replay_due_events()?;
        if let Some(warning) = engine.take_replay_warning() {
            console::message!("warning: {warning}");
        }
        let world = &mut engine.world;
        self.0.add(&world.read_limits(true)?)?;
        for warning in world.limit_warnings(&self.0) {
            console::message!("warning: {}", warning.text);
        }
        Ok(())
    }
}

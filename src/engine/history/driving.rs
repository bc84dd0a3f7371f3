//! Takes a performance into the run, and into its journal.

use std::sync::Arc;

use anyhow::Result;

use super::Input;
use crate::engine::Engine;
use crate::inputs::{HeldValue, LiveSignals};

impl Engine {
    /// Says that somebody has played a control. Like a press of a tool, that ends a replay.
    pub fn take_over(&mut self) {
        if let Some(history) = &mut self.history {
            history.is_taken_over = true;
        }
    }

    /// Gives the coming steps and this frame's picture what is being played. A replay has its own.
    /// `values` is `None` to leave those as they are.
    pub fn drive(
        &mut self,
        values: Option<Arc<[HeldValue]>>,
        signals: &Arc<LiveSignals>,
    ) -> Result<()> {
        let is_between_batches = !self.world.is_busy() && !self.is_jumping();
        if let Some(history) = &mut self.history
            && is_between_batches
            && std::mem::take(&mut history.is_taken_over)
            && history.has_future(self.world.clock())
        {
            self.branch()?;
        }
        if self.is_replaying() {
            return Ok(());
        }
        if *signals != self.world.drive().signals {
            self.world.set_signals(signals.clone());
        }
        if let Some(values) = values
            && is_between_batches
            && values != self.world.drive().values
        {
            self.world.set_values(values.clone())?;
            // The step may have changed, and that depends on every value on the way. So each is noted.
            if let Some(history) = &mut self.history {
                history.record(self.world.clock(), Input::Values(values));
            }
        }
        Ok(())
    }
}

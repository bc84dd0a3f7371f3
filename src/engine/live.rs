//! Stepping in a window: it follows the wall clock, within a frame's budget.

use anyhow::Result;

use super::latency::InputTracker;
use super::{Engine, budget};
use crate::profile::{Pace, cpu_span};
use crate::scene::params::Time;
use crate::sim::whole_steps;

const LIVE_OP_MS: f64 = 4.0;

impl Engine {
    /// Notes the moment from which the next [`Self::advance_live`]'s latency is measured.
    pub fn input_read(&mut self) {
        self.input_time = self.log.now();
    }

    /// Follows the wall clock for `elapsed` seconds, within a frame's budget. A step that is longer
    /// than that goes in slices over several frames, which meanwhile redraw the old state.
    ///
    /// The queues overlap only if the longer work is submitted first, since the shorter could be over
    /// before the other has been recorded. So steps that are shorter than the drawing are held back
    /// until [`Self::draw`] or [`Self::submit_held_steps`].
    pub fn advance_live(&mut self, elapsed: f64) -> Result<()> {
        let is_jumping = self.is_jumping();
        if is_jumping {
            self.continue_jump()?;
        }
        self.show_newest();
        let drawing_ms = self.log.last_drawing_ms();
        let mut budget = budget::usual_ms(drawing_ms);
        // An edit ends a replay at the moment that the user saw, however long it takes to prepare.
        let is_held = is_jumping || (self.is_changing() && self.is_replaying());
        let steps = if is_held {
            0
        } else if self.is_warming_up() {
            self.take_warmup_steps(budget)
        } else {
            budget = budget::live_ms(drawing_ms, self.stepping_load());
            self.take_due_steps(elapsed, budget)
        };
        if steps > 0 {
            let op_ms = LIVE_OP_MS.max(budget::usual_ms(drawing_ms) / 3.0);
            self.begin_live_batch(steps, op_ms)?;
            self.input.batch_begun();
            self.log.mark(cpu_span::RECORD_STEPS);
        }
        self.held_slice_ms = Some(budget);
        if steps as f64 * self.world.step_ms() >= drawing_ms {
            self.submit_held_steps()?;
        }
        Ok(())
    }

    /// In a replay the inputs can change between a frame's steps. The earlier ones are then submitted at once.
    fn begin_live_batch(&mut self, mut steps: u64, op_ms: f64) -> Result<()> {
        loop {
            steps -= self.begin_batch(steps, op_ms, self.wants_statistics)?;
            if steps == 0 {
                return Ok(());
            }
            self.submit_slice(f64::INFINITY)?;
            // The next batch overwrites the slot that this one read.
            self.show_newest();
        }
    }

    /// [`Self::draw`] calls it, and so must a live frame that draws nothing.
    pub fn submit_held_steps(&mut self) -> Result<()> {
        if let Some(budget_ms) = self.held_slice_ms.take() {
            self.submit_slice(budget_ms)?;
            self.log.mark(cpu_span::SUBMIT_STEPS);
        }
        Ok(())
    }

    /// The part of the wall time that the GPU needs to step the scene in real time.
    pub fn stepping_load(&self) -> f64 {
        let steps_a_second = self.world.scene().time.get(Time::SCALE) / self.world.clock().dt;
        self.world.step_ms() * steps_a_second / 1000.0
    }

    fn take_warmup_steps(&mut self, budget_ms: f64) -> u64 {
        if self.world.is_busy() {
            return 0;
        }
        let affordable = self.world.steps_within(budget_ms);
        let steps = self.warmup_left.min(affordable.into());
        self.warmup_left -= steps;
        steps
    }

    /// Also notes how well that keeps up with the wall clock.
    fn take_due_steps(&mut self, elapsed: f64, budget_ms: f64) -> u64 {
        let time = Time::of(&self.world.scene().time);
        let mut pace = Pace {
            due: elapsed * time.scale,
            advanced: 0.0,
        };
        if pace.due > 0.0 {
            self.input.input_read(self.input_time);
        } else {
            // Input that waits out a pause is not late.
            self.input = InputTracker::default();
        }
        let mut steps = 0;
        if !self.world.is_busy() {
            let max_steps = self
                .world
                .steps_within(budget_ms)
                .min(time.max_steps)
                .into();
            let dt = self.world.clock().dt;
            let lead = self.accumulator.lead;
            self.is_slow = whole_steps(pace.due, dt) > max_steps;
            steps = self.accumulator.advance(elapsed, time.scale, dt, max_steps);
            pace.advanced = steps as f64 * dt + self.accumulator.lead - lead;
        }
        self.log.set_pace(pace);
        steps
    }

    /// Queues one step for `advance_live` to take, as when paused.
    pub fn request_step(&mut self) {
        self.warmup_left += 1;
    }
}

//! Stepping to an exact step or time, however long that takes: without a window, and while recording.

use std::collections::VecDeque;

use anyhow::Result;

use super::{DrawnState, Engine};
use crate::profile::cpu_span;
use crate::sim::whole_steps;

/// Without a window, a submit may take this long: short enough for any desktop's watchdog.
const OFFSCREEN_SLICE_MS: f64 = 100.0;
const MAX_SLICES_IN_FLIGHT: usize = 3;

impl Engine {
    /// Takes exactly so many steps, however long they are.
    pub fn advance_steps(&mut self, mut steps: u64) -> Result<()> {
        let mut in_flight = VecDeque::new();
        while steps > 0 || self.world.is_busy() {
            if !self.world.is_busy() {
                // A second batch in one frame overwrites the slot that the first one read.
                if !in_flight.is_empty() {
                    self.drawn = DrawnState {
                        shown: self.world.front(),
                        lead: 0.0,
                    };
                }
                let batch = steps.min(self.world.steps_within(OFFSCREEN_SLICE_MS).into());
                let measures = self.wants_statistics && batch == steps;
                steps -= self.begin_batch(batch, OFFSCREEN_SLICE_MS, measures)?;
            }
            self.submit_slice(OFFSCREEN_SLICE_MS)?;
            self.log.mark(cpu_span::SUBMIT_STEPS);
            in_flight.push_back(self.gpu.latest(self.world.queue));
            if in_flight.len() > MAX_SLICES_IN_FLIGHT {
                let oldest = in_flight.pop_front().expect("it is not empty");
                self.gpu.wait(oldest)?;
                self.log.mark_wait("wait for steps");
                self.collect()?;
                crate::interrupt::check()?;
            }
        }
        Ok(())
    }

    /// Steps to `seconds` after the start, with no cap.
    pub fn advance_to(&mut self, seconds: f64) -> Result<()> {
        self.show_newest();
        if let Some(history) = &self.history {
            return self.replay_to(history.start_time() + seconds);
        }
        let clock = self.world.clock();
        let steps = whole_steps(seconds, clock.dt);
        self.accumulator.lead = (seconds - steps as f64 * clock.dt).max(0.0);
        self.advance_steps((self.first_step + steps).saturating_sub(clock.step))
    }

    /// A take's edits may change the length of its steps on the way.
    fn replay_to(&mut self, time: f64) -> Result<()> {
        while let steps @ 1.. = self.steps_until(time)? {
            let until_next_input = self.prepare_batch()?;
            self.advance_steps(steps.min(until_next_input))?;
            self.accumulator.lead = 0.0;
            self.show_newest();
        }
        self.accumulator.lead = (time - self.world.clock().time()).max(0.0);
        Ok(())
    }

    /// Steps on by `seconds` of simulated time, with no cap.
    /// For recording, while the scene may change.
    pub fn advance_by(&mut self, seconds: f64) -> Result<()> {
        if self.is_jumping() {
            self.continue_jump()?;
        }
        self.show_newest();
        if self.is_jumping() {
            return Ok(());
        }
        let dt = self.world.clock().dt;
        let ahead = self.accumulator.lead + seconds;
        let steps = whole_steps(ahead, dt);
        self.accumulator.lead = (ahead - steps as f64 * dt).max(0.0);
        let warmup = std::mem::take(&mut self.warmup_left);
        self.advance_steps(steps + warmup)
    }
}

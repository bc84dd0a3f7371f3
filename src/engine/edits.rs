//! How an engine moves from one scene to another.

use anyhow::Result;
use glam::DVec3;

use super::Engine;
use super::latency::InputTracker;
use super::requests::Applied;
use crate::profile::Cause;
use crate::scene::Scene;
use crate::scene::params::Time;
use crate::sim::{Accumulator, Start};

impl Engine {
    /// Asks for a scene, from `start` if there is one. [`Self::apply_changes`] carries it out.
    pub fn request(&mut self, scene: &Scene, start: Option<Start>) {
        if start.is_none() && self.take_camera_move(scene) {
            return;
        }
        if self.is_live {
            self.renderer.anticipate(scene);
            self.requests.waits_for_renderer = self.renderer.is_building_light();
        }
        if self.is_replaying() {
            // It ends the replay, even if that happens to have reached the same scene.
            self.requests.insist(&self.world, scene, start);
        } else {
            self.requests.ask(&self.world, scene, start);
        }
    }

    pub fn is_changing(&self) -> bool {
        self.requests.is_pending()
    }

    /// Moves towards the requested scene; with `wait`, all the way.
    /// After an error the running scene stays.
    pub fn apply_changes(&mut self, wait: bool) -> Result<()> {
        self.requests.waits_for_renderer = self.renderer.is_building_light();
        let Some((wanted, restarts)) = self.requests.wanted() else {
            return Ok(());
        };
        let before = self.world.scene().clone();
        if self.history.is_some() {
            self.make_room_for(&wanted.clone())?;
            // An edit that came in the middle of a long step could not be replayed.
            if self.world.is_busy() && !restarts {
                if !wait {
                    return Ok(());
                }
                self.advance_steps(0)?;
            }
        }
        match self.requests.apply(&self.gpu, &mut self.world, wait)? {
            Applied::Nothing => return Ok(()),
            Applied::Edit => {
                self.log.note(Cause::Edit);
                self.record_edit(&before);
            }
            Applied::Restart => {
                self.log.note(Cause::Restart);
                self.restarted();
            }
        }
        self.show_newest();
        Ok(())
    }

    pub(super) fn restarted(&mut self) {
        let clock = self.world.clock();
        let warmup = match self.world.start() {
            Start::Emitters => self.world.scene().time.get(Time::WARMUP),
            _ => 0.0,
        };
        self.warmup_left = (warmup / clock.dt).round() as u64;
        self.first_step = clock.step + self.warmup_left;
        self.follow = DVec3::ZERO;
        self.forget_measurements();
        if self.history.is_some() {
            self.keep_history();
        }
    }

    /// For particles that have started again, or have gone to another time.
    pub(super) fn forget_measurements(&mut self) {
        self.accumulator = Accumulator::default();
        self.input = InputTracker::default();
        self.statistics = None;
        self.runs += 1;
    }
}

//! Jumps to another moment: back to a checkpoint, and on from there as fast as the GPU goes.

use std::time::Instant;

use anyhow::{Context, Result};

use super::checkpoints::{self, SavedMoment};
use super::edits::{Edits, Route};
use super::{Cursor, Event, History, Input, Journal, ReplayFailure};
use crate::engine::Engine;
use crate::error::refuse;
use crate::profile::Cause;
use crate::scene::params::Look;
use crate::scene::{Difference, Scene};
use crate::sim::whole_steps;

/// A longer jump is spread over frames, which show it under way.
const FRAME_BUDGET_MS: f64 = 100.0;
/// Where drawing is slow, a frame steps for this many times as long as it draws.
const STEPPING_PER_DRAWING: f64 = 3.0;
/// A time this much before a step, as a part of the step, counts as that step's.
const ROUNDING: f64 = 1e-6;

/// A jump lays down this many seconds of trails at most, in so many pieces.
const MAX_TRAIL_SECONDS: f64 = 4.0;
const TRAIL_PIECES: f64 = 20.0;

pub struct Jump {
    pub time: f64,
    edits: Edits,
    has_set_out: bool,
    /// Whether the user's scene replaces the journal's on arrival.
    pub branches: bool,
}

/// The simulated seconds of their past that particles show.
fn longest_trail(scene: &Scene) -> f64 {
    let trails = (0..scene.systems.len()).map(|system| scene.look_of(system).get(Look::TRAIL));
    trails.fold(0.0, f64::max).min(MAX_TRAIL_SECONDS)
}

/// A moment to return to, with the run that led to it. It outlasts restarts and other scenes.
pub struct Bookmark {
    moment: SavedMoment,
    journal: Journal,
    first_step: u64,
}

impl Engine {
    /// Asks for a simulated time. The next frames carry it out.
    pub fn jump_to(&mut self, time: f64, edits: Edits) {
        if let Some(history) = &mut self.history {
            history.jump = Some(Jump {
                time: time.max(history.journal.start_time),
                edits,
                has_set_out: false,
                branches: history.jump.take().is_some_and(|jump| jump.branches),
            });
        }
    }

    /// Ends a jump where it has come to.
    pub fn stop_jump(&mut self) {
        if self.is_jumping() {
            let time = self.world.clock().time();
            let start_time = self.history_mut().journal.start_time;
            self.jump_mut().time = time.max(start_time);
        }
    }

    pub fn is_jumping(&self) -> bool {
        let history = self.history.as_ref();
        history.is_some_and(|history| history.jump.is_some())
    }

    fn history_mut(&mut self) -> &mut History {
        self.history.as_mut().expect("only a history has jumps")
    }

    fn jump_mut(&mut self) -> &mut Jump {
        self.history_mut().jump.as_mut().expect("there is a jump")
    }

    /// Does one frame's share of a jump. An edit that is being prepared goes first.
    pub(in crate::engine) fn continue_jump(&mut self) -> Result<()> {
        if self.requests.is_pending() {
            return Ok(());
        }
        self.log.note(Cause::Command("jump in time"));
        self.last_jump_frame = Some(self.log.next_number());
        if !self.jump_mut().has_set_out {
            self.set_out()?;
        }
        self.warmup_left = 0;
        let time = self.jump_mut().time;
        let budget_ms = FRAME_BUDGET_MS.max(STEPPING_PER_DRAWING * self.log.last_drawing_ms());
        let trail = longest_trail(self.world.scene());
        let began = Instant::now();
        let mut submitted_ms = 0.0;
        loop {
            let spent_ms = f64::max(submitted_ms, 1e3 * began.elapsed().as_secs_f64());
            let left_ms = budget_ms - spent_ms;
            if !self.world.is_busy() {
                let steps = self.steps_until(time)?;
                if steps == 0 {
                    return self.arrive();
                }
                if left_ms <= 0.0 {
                    return Ok(());
                }
                let steps = steps.min(self.world.steps_within(left_ms.min(FRAME_BUDGET_MS)).into());
                let steps = steps.min(self.lay_down_trails(time - trail, trail)?);
                let steps = self.begin_batch(steps, FRAME_BUDGET_MS, false)?;
                submitted_ms += steps as f64 * self.world.step_ms();
            }
            self.submit_slice(FRAME_BUDGET_MS)?;
            if self.world.is_busy() && submitted_ms >= budget_ms {
                return Ok(());
            }
        }
    }

    /// From the time `from` on, trails note each state as if it had been drawn.
    /// Returns how many steps may pass until they must do so again.
    fn lay_down_trails(&mut self, from: f64, trail: f64) -> Result<u64> {
        let Some(framing) = self.last_framing.filter(|_| trail > 0.0) else {
            return Ok(u64::MAX);
        };
        let dt = self.world.clock().dt;
        if let steps @ 1.. = whole_steps(from - self.world.clock().time(), dt) {
            return Ok(steps);
        }
        self.accumulator.lead = 0.0;
        self.show_newest();
        self.submit_drawing(framing, None, Default::default())?;
        Ok(whole_steps(trail / TRAIL_PIECES, dt).max(1))
    }

    /// The whole steps up to a time, at the length that the next one has.
    pub(in crate::engine) fn steps_until(&mut self, time: f64) -> Result<u64> {
        self.replay_due_events()?;
        let clock = self.world.clock();
        Ok(whole_steps(time - clock.time(), clock.dt))
    }

    /// Puts the world at the best moment from which to step to the jump's time.
    fn set_out(&mut self) -> Result<()> {
        let now = self.world.clock().time();
        let slack = ROUNDING * self.world.clock().dt;
        let trail = longest_trail(self.world.scene());
        let history = self.history_mut();
        let jump = history.jump.as_mut().expect("there is a jump");
        jump.has_set_out = true;
        let latest_time = jump.time + slack;
        let goes_back = latest_time < now;
        let route = if jump.time <= now + slack || jump.edits == Edits::Rerun {
            history
                .recent_edits
                .route(jump.edits, &history.latest_scene, jump.time)
        } else {
            Route::Replay
        };
        let is_near_start =
            jump.time - history.journal.start_time <= checkpoints::reach(&history.latest_scene);
        let may_rerun = is_near_start && !history.journal.has_lost_its_start;
        if route == Route::Rerun && may_rerun {
            return self.rerun();
        }
        jump.branches |= route != Route::Replay;

        let trails_begin = (latest_time - trail).max(history.journal.start_time + slack);
        let nearest = history
            .checkpoints
            .before(trails_begin)
            .map(SavedMoment::time);
        match nearest {
            Some(time) if goes_back || time > now => self.restore_checkpoint(time),
            None if goes_back => self.restart_journal(),
            _ => Ok(()),
        }
    }

    fn arrive(&mut self) -> Result<()> {
        let jump = self.history_mut().jump.take().expect("there is a jump");
        if jump.branches {
            self.branch()?;
        }
        self.accumulator.lead = (jump.time - self.world.clock().time()).max(0.0);
        Ok(())
    }

    /// Begins a new run with the user's scene, and keeps the jump.
    fn rerun(&mut self) -> Result<()> {
        let history = self.history_mut();
        let scene = history.latest_scene.clone();
        let start = history.journal.start.clone();
        let time = self.jump_mut().time;
        self.move_world_to(&scene, Some(start))?;
        self.restarted();
        self.jump_to(time, Edits::Replay);
        self.jump_mut().has_set_out = true;
        Ok(())
    }

    fn restore_checkpoint(&mut self, time: f64) -> Result<()> {
        let history = self.history.as_mut().expect("only a history has jumps");
        let moment = history.checkpoints.before(time).expect("it was just found");
        self.world.restore(&moment.world).context(ReplayFailure)?;
        self.requests.environment = moment.environment.clone();
        history.cursor = moment.cursor.clone();
        history.checkpoints.scene_changed();
        self.forget_measurements();
        self.show_newest();
        Ok(())
    }

    /// Goes back to before the journal's first step.
    fn restart_journal(&mut self) -> Result<()> {
        let history = self.history_mut();
        if history.journal.has_lost_its_start {
            return Ok(());
        }
        let mut scene = history.journal.first_scene.clone();
        scene.camera = history.latest_scene.camera.clone();
        let start = history.journal.start.clone();
        self.move_world_to(&scene, Some(start))?;
        let history = self.history_mut();
        history.cursor = Cursor::at_start_of(&history.journal);
        self.forget_measurements();
        Ok(())
    }

    /// Starts a take, in place of whatever runs. `last_scene` is the take's, as the user now has it.
    pub fn play_take(&mut self, take: &Journal, last_scene: &Scene) -> Result<()> {
        self.advance_steps(0)?;
        self.move_world_to(&take.first_scene, Some(take.start.clone()))?;
        self.world.set_camera(last_scene.camera.clone());
        self.restarted();
        self.follow_journal(take, last_scene);
        Ok(())
    }

    /// The world is at the journal's start.
    pub(in crate::engine) fn follow_journal(&mut self, take: &Journal, last_scene: &Scene) {
        self.history = Some(History {
            follows_camera: true,
            ..History::new(take.clone(), last_scene.clone())
        });
    }

    /// The run so far, with a check of its present state.
    pub fn journal_for_take(&mut self) -> Result<Journal> {
        self.advance_steps(0)?;
        let hash = self.world.freeze(false)?.hash()?;
        let device = self.gpu.adapter.name.clone();
        let clock = self.world.clock().clone();
        let history = self.history_mut();
        if history.journal.has_lost_its_start {
            refuse!(
                "this run has had too much input to be kept from its start; restart it (R) and play it again"
            );
        }
        if history.journal.end_time <= history.journal.start_time {
            refuse!("nothing has been played yet; press Space, play, and then save the take");
        }
        let mut take = history.journal.clone();
        let check = Event {
            step: clock.step,
            time: clock.time(),
            input: Input::Check { hash, device },
        };
        take.events.insert(history.cursor.next_event, check);
        Ok(take)
    }

    /// Keeps the present moment.
    pub fn bookmark(&mut self) -> Result<Bookmark> {
        self.advance_steps(0)?;
        let history = self.history.as_ref().expect("only a history has bookmarks");
        let mut journal = history.journal.clone();
        journal.cut(history.cursor.next_event, self.world.clock());
        let cursor = history.cursor.clone();
        if !self
            .world
            .scene()
            .equals_but_for_the_camera(&history.latest_scene)
        {
            // The edits that are still to be replayed then happen at once.
            let difference = Difference::between(self.world.scene(), &history.latest_scene);
            journal.push(Event {
                step: journal.end_step,
                time: journal.end_time,
                input: Input::Edit(difference.into()),
            });
        }
        let moment = SavedMoment {
            world: self.world.checkpoint(Default::default())?,
            cursor,
            environment: self.requests.environment.clone(),
        };
        Ok(Bookmark {
            moment,
            journal,
            first_step: self.first_step,
        })
    }

    /// `scene` is the one that the user had at the bookmark.
    pub fn return_to(&mut self, bookmark: &Bookmark, scene: &Scene) -> Result<()> {
        self.world.restore(&bookmark.moment.world)?;
        self.world.set_camera(scene.camera.clone());
        self.requests.cancel();
        self.requests.environment = bookmark.moment.environment.clone();
        self.first_step = bookmark.first_step;
        self.warmup_left = self.first_step.saturating_sub(self.world.clock().step);
        let mut history = History::new(bookmark.journal.clone(), scene.clone());
        history.cursor = bookmark.moment.cursor.clone();
        if history.journal.has_lost_its_start {
            // Its past could be reached only through checkpoints, which a bookmark does not keep.
            history.journal.start_time = bookmark.moment.time();
        }
        self.history = Some(history);
        self.forget_measurements();
        self.replay_due_events()?;
        self.show_newest();
        Ok(())
    }
}

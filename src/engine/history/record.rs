//! Between any two batches, the inputs are either written to the journal or read back from it.

use anyhow::{Context, Result, anyhow};

use super::{History, HistoryStatus, Input, Journal};
use crate::engine::Engine;
use crate::scene::Scene;
use crate::sim::{CHECKPOINT_PASS, Pointer, Start, largest_count};

/// Marks an error after which a window can go on, with [`Engine::abandon_replay`].
#[derive(Debug)]
pub struct ReplayFailure;

impl std::fmt::Display for ReplayFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("cannot repeat what was played")
    }
}

impl Engine {
    /// Lets it be rewound. It must not have taken a step since it started.
    pub fn keep_history(&mut self) {
        let world = &self.world;
        let start_time = world.clock().time() + self.warmup_left as f64 * world.clock().dt;
        let journal = Journal::new(world.scene().clone(), world.start().clone(), start_time);
        let mut history = History::new(journal, world.scene().clone());
        history.edit_count = self.history.as_ref().map_or(0, |old| old.edit_count);
        self.history = Some(history);
    }

    /// Whether its steps are those of a jump, or have been taken before.
    pub fn is_replaying(&self) -> bool {
        let history = self.history.as_ref();
        history
            .is_some_and(|history| history.jump.is_some() || history.has_future(self.world.clock()))
    }

    /// The count that runs, or that will when a replay has ended.
    pub fn wanted_count(&self) -> u32 {
        let latest = self.history.as_ref().map(|history| &history.latest_scene);
        latest.unwrap_or(self.world.scene()).count()
    }

    pub fn history_status(&self) -> HistoryStatus {
        let history = self.history.as_ref();
        history.map_or_else(Default::default, |history| history.status(&self.world))
    }

    /// What the user must know of a take's replay, once.
    pub fn take_replay_warning(&mut self) -> Option<String> {
        self.history.as_mut()?.warning.take()
    }

    /// Takes a request that only moves the camera, which changes no step. Returns whether it was one.
    pub(in crate::engine) fn take_camera_move(&mut self, scene: &Scene) -> bool {
        let Some(history) = &mut self.history else {
            return false;
        };
        if self.requests.is_pending() || !scene.equals_but_for_the_camera(&history.latest_scene) {
            return false;
        }
        history.follows_camera &= scene.camera == history.latest_scene.camera;
        history.latest_scene.camera = scene.camera.clone();
        self.world.set_camera(scene.camera.clone());
        true
    }

    /// Makes room on the GPU. Every moment can still be reached, from the start.
    pub fn drop_checkpoints(&mut self) {
        if let Some(history) = &mut self.history {
            // A journal that has lost its start begins at its first checkpoint.
            let kept = history.journal.has_lost_its_start.into();
            history.checkpoints.truncate(kept);
        }
    }

    /// Checkpoints give way to a scene that needs their memory.
    pub(in crate::engine) fn make_room_for(&mut self, scene: &Scene) -> Result<()> {
        let Some(history) = &mut self.history else {
            return Ok(());
        };
        if history.checkpoints.list.is_empty() || scene.count() == self.world.scene().count() {
            return Ok(());
        }
        let free = self
            .gpu
            .memory_budget()
            .saturating_sub(self.gpu.memory_held());
        if scene.count() > largest_count(scene, free, self.gpu.adapter.limits.binding_range) {
            self.drop_checkpoints();
            self.gpu.finish()?;
        }
        Ok(())
    }

    /// Notes that the user has moved the world to its present scene, from `before`.
    pub(in crate::engine) fn record_edit(&mut self, before: &Scene) {
        let Some(history) = &mut self.history else {
            return;
        };
        let scene = self.world.scene();
        let earlier = std::mem::replace(&mut history.latest_scene, scene.clone());
        let time = self.world.clock().time();
        history.recent_edits.note_edit(&earlier, scene, time);
        history.edit_count += 1;
        history.record_edit(before, &self.world);
    }

    /// Goes on from the present moment with the user's scene, and no longer as the journal says.
    pub(super) fn branch(&mut self) -> Result<()> {
        let history = self.history.as_mut().expect("only a history branches");
        history.forget_the_future(self.world.clock());
        let before = self.world.scene().clone();
        let latest = history.latest_scene.clone();
        if before.equals_but_for_the_camera(&latest) {
            return Ok(());
        }
        self.move_world_to(&latest, None)?;
        let history = self.history.as_mut().expect("it is still there");
        history.record_edit(&before, &self.world);
        Ok(())
    }

    /// After a [`ReplayFailure`]: restarts with the user's scene, since the way to it is blocked.
    pub fn abandon_replay(&mut self) {
        if let Some(history) = &mut self.history {
            history.jump = None;
            history.forget_the_future(self.world.clock());
            let start = Some(history.journal.start.clone());
            self.requests.ask(&self.world, &history.latest_scene, start);
        }
    }

    /// Applies a scene that has run before, and waits for whatever it needs.
    pub(super) fn move_world_to(&mut self, scene: &Scene, start: Option<Start>) -> Result<()> {
        if start.is_none() && self.world.must_restart_for(scene) {
            return Err(anyhow!("an edit does not suit the particles").context(ReplayFailure));
        }
        self.requests.insist(&self.world, scene, start);
        let applied = self.requests.apply(&self.gpu, &mut self.world, true);
        applied.context(ReplayFailure)?;
        // The state that was to be drawn may have other systems than the new scene.
        self.show_newest();
        Ok(())
    }

    /// Applies the journal's inputs for the step that comes next.
    pub fn replay_due_events(&mut self) -> Result<()> {
        while let Some(history) = &mut self.history
            && let Some(event) = history.journal.events.get(history.cursor.next_event)
            && event.step <= self.world.clock().step
        {
            match event.input.clone() {
                Input::Pointer(pointer) => history.cursor.pointer = pointer,
                Input::Camera(camera) => history.cursor.camera = camera,
                Input::Signals(signals) => {
                    history.cursor.signals = signals.clone();
                    self.world.set_signals(signals);
                }
                Input::Values(values) => self.world.set_values(values).context(ReplayFailure)?,
                Input::Edit(difference) => {
                    history.checkpoints.scene_changed();
                    self.move_world_to(&difference.applied_to(self.world.scene()), None)?;
                }
                Input::Check { hash, device } => {
                    if self.world.freeze(false)?.hash()? != hash {
                        history.warning = Some(mismatch(&device, &self.gpu.adapter.name));
                    }
                }
            }
            let history = self.history.as_mut().expect("it is still there");
            history.cursor.next_event += 1;
        }
        Ok(())
    }

    /// Gives the world the inputs of its next batch, which in a replay may change its scene.
    /// Returns how many steps the batch may take before the inputs change again.
    pub(in crate::engine) fn prepare_batch(&mut self) -> Result<u64> {
        let Some(history) = &self.history else {
            return Ok(u64::MAX);
        };
        let is_jumping = history.jump.is_some();
        if self.pointer.is_pressed() && !is_jumping && history.has_future(self.world.clock()) {
            self.branch()?;
        }
        self.replay_due_events()?;

        let history = self.history.as_mut().expect("it is still there");
        let clock = self.world.clock().clone();
        let mut steps = u64::MAX;
        if history.has_future(&clock) {
            let next = history.journal.events.get(history.cursor.next_event);
            steps = next.map_or(history.journal.end_step, |event| event.step) - clock.step;
        } else if self.is_live {
            let pointer = if is_jumping {
                Pointer::default()
            } else {
                self.pointer
            };
            let camera = self.free_view.as_ref();
            history.record_steady_inputs(
                &self.world,
                pointer,
                camera.unwrap_or(&self.world.scene().camera),
            );
        } else {
            // A take's last push does not go on for ever.
            history.cursor.pointer = Default::default();
        }
        self.world.set_pointer(history.cursor.pointer);
        // The steps towards a branch are not the user's scene's.
        if !history.jump.as_ref().is_some_and(|jump| jump.branches) {
            history.recent_edits.note_step();
        }

        if self.is_live {
            steps = steps.min(self.keep_checkpoints()?);
        }
        Ok(steps)
    }

    /// Takes one if it is due. Returns how many steps may pass before it must look again.
    fn keep_checkpoints(&mut self) -> Result<u64> {
        let history = self.history.as_mut().expect("only a history has them");
        let clock = self.world.clock();
        // The first is taken as the warm-up ends.
        if clock.step < self.first_step {
            return Ok(self.first_step - clock.step);
        }
        if clock.step == self.first_step && !history.journal.has_lost_its_start {
            history.journal.start_time = clock.time();
        }
        let environment = &self.requests.environment;
        let checkpoints = &mut history.checkpoints;
        if checkpoints.is_one_due(&self.gpu, &self.world) {
            self.log.mark("journal");
            checkpoints.take_one(
                &self.gpu,
                &mut self.world,
                &history.cursor,
                history.journal.end_time,
                environment,
            )?;
            self.log.mark(CHECKPOINT_PASS);
        }
        Ok(match history.jump {
            // A long jump leaves some on its way.
            Some(_) => checkpoints.steps_apart(&self.gpu, &self.world),
            None => u64::MAX,
        })
    }

    /// Once a batch's last slice is submitted.
    pub(in crate::engine) fn record_steps(&mut self) {
        if let Some(history) = &mut self.history
            && self.world.clock().step > history.journal.end_step
        {
            history.journal.end_at(self.world.clock());
        }
    }
}

fn mismatch(played_on: &str, device: &str) -> String {
    let cause = if played_on == device {
        "a file that it names, a font, the driver or Motefield has changed since".into()
    } else {
        format!("it was played on {played_on}, and {device} rounds differently")
    };
    format!("the take's particles do not move exactly as they did: {cause}")
}

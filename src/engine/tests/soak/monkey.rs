//! Picks what to do next, and keeps count of what the engine has really done.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec3, UVec2};

use super::edits::{self, Parts};
use super::session::{Failures, Session};
use crate::engine::tests::{scene, small};
use crate::engine::{Bookmark, Edits, QueueMode};
use crate::gpu::Gpu;
use crate::inputs::{Command, CueChoice, Performer};
use crate::scene::{Block, Scene, presets};
use crate::sim::{Grab, LimitTally, Pointer, Start};
use crate::testing::{self, Dice};

const FIRST_SIZE: UVec2 = UVec2::splat(32);
const MAX_UNDOS: usize = 20;
/// How many more actions it may take to have done everything.
const MAX_EXTRA_ACTIONS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    MoveAControl,
    EditAList,
    Rescale,
    Undo,
    OpenAPreset,
    Resize,
    SwitchQueues,
    UseATool,
    AddASystem,
    RemoveASystem,
    AddABody,
    RemoveABody,
    AddAMesh,
    RemoveAMesh,
    /// It leaves the jump to the frames that follow, whatever else they bring.
    Jump,
    Rewind,
    /// Goes back, and on again to the very same state.
    RewindAndReturn,
    QuickSaveOrLoad,
    RecallACue,
    Crossfade,
    RunOutOfMemory,
    LoseTheDevice,
}

struct QuickSave {
    bookmark: Bookmark,
    scene: Scene,
    /// It goes with its device.
    gpu: Arc<Gpu>,
}

pub struct Monkey {
    session: Session,
    dice: Dice,
    parts: Parts,
    /// Each action as often as it is to come in one round, and what is left of this round.
    actions: Vec<Action>,
    round: Vec<Action>,
    /// How often each has had its effect.
    done: BTreeMap<Action, usize>,
    undos: Vec<Scene>,
    quick_save: Option<QuickSave>,
    mesh_file: PathBuf,
    _folder: tempfile::TempDir,
}

fn home(parts: Parts) -> Scene {
    match parts {
        Parts::Any => small("bench-free", 300),
        Parts::Simplest => scene("particles.count = 50\nforce = [{ kind = 'gravity' }]"),
    }
}

impl Monkey {
    pub fn new(seed: u64, weights: &[(Action, usize)], parts: Parts) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mesh_file = folder.path().join("splinter.obj");
        std::fs::write(&mesh_file, testing::SPLINTER_OBJ).unwrap();
        let repeat = |(action, weight): &(Action, usize)| vec![*action; *weight];
        Self {
            session: Session::new(home(parts), FIRST_SIZE),
            dice: Dice::new(seed),
            parts,
            actions: weights.iter().flat_map(repeat).collect(),
            round: Vec::new(),
            done: weights.iter().map(|(action, _)| (*action, 0)).collect(),
            undos: Vec::new(),
            quick_save: None,
            mesh_file,
            _folder: folder,
        }
    }

    /// Takes so many actions, and then goes on with those that have never had their effect.
    pub fn play(&mut self, count: usize) {
        for _ in 0..count {
            if self.round.is_empty() {
                self.round = self.actions.clone();
            }
            let action = self.round.swap_remove(self.dice.pick(self.round.len()));
            self.take(action);
        }
        for _ in 0..MAX_EXTRA_ACTIONS {
            let mut missing: Vec<_> = self.done.keys().copied().collect();
            missing.retain(|action| self.done[action] == 0);
            if missing.is_empty() {
                return println!("{:?}", self.done);
            }
            let action = *self.dice.choose(&missing);
            self.take(action.prerequisite());
            self.take(action);
        }
        panic!("some actions never had an effect: {:?}", self.done);
    }

    fn take(&mut self, action: Action) {
        println!("{action:?}");
        let failures = self.session.failures;
        if self.carry_out(action) {
            self.note(action);
        }
        // The next action may come in the same frame, or while an edit is being prepared.
        if self.dice.pick(4) > 0 {
            let waits = self.dice.pick(3) > 0;
            self.session.frame(waits);
            self.assert_all_is_finite();
        }
        let Failures {
            out_of_memory,
            device_lost,
        } = self.session.failures;
        if out_of_memory > failures.out_of_memory {
            self.note(Action::RunOutOfMemory);
        }
        if device_lost > failures.device_lost {
            self.note(Action::LoseTheDevice);
        }
    }

    fn note(&mut self, action: Action) {
        *self.done.entry(action).or_default() += 1;
    }

    /// Returns whether it has had its effect.
    fn carry_out(&mut self, action: Action) -> bool {
        let Self { session, dice, .. } = self;
        match action {
            Action::MoveAControl => self.edit(edits::move_a_control),
            Action::EditAList => self.edit(edits::edit_a_list),
            Action::Rescale => self.edit(|scene, dice| scene.rescale(1 + dice.pick(600) as u32)),
            Action::Undo if self.undos.is_empty() => false,
            Action::Undo => {
                let earlier = self.undos.swap_remove(dice.pick(self.undos.len()));
                self.edit(|scene, _| *scene = earlier)
            }
            Action::OpenAPreset => {
                let preset = small(dice.choose::<&str>(&presets::gallery()), 300);
                self.open(preset);
                true
            }
            Action::Resize => {
                session.size = UVec2::from_array([(); 2].map(|()| 1 + dice.pick(70) as u32));
                true
            }
            Action::SwitchQueues => {
                let mode = *dice.choose(&[QueueMode::Async, QueueMode::Single]);
                session.engine.set_queues(mode);
                true
            }
            Action::UseATool => self.use_a_tool(),
            Action::AddASystem => self.add(count_systems, edits::add_a_system),
            Action::RemoveASystem => {
                let remove = |scene: &mut Scene, dice: &mut Dice| {
                    scene.remove_system(dice.pick(scene.systems.len()));
                };
                self.change(count_systems, remove).is_lt()
            }
            Action::AddABody => self.add(count_bodies, edits::add_a_body),
            Action::RemoveABody => self.remove_a_collider(count_bodies, Block::is_body),
            Action::AddAMesh => {
                let file = self.mesh_file.clone();
                self.add(count_meshes, |scene, parts, dice| {
                    edits::add_a_mesh(scene, &file, parts, dice);
                })
            }
            Action::RemoveAMesh => self.remove_a_collider(count_meshes, edits::is_mesh),
            Action::Jump => {
                let played = session.engine.history_status().played;
                let time = played.start + 1.1 * dice.fraction() * (played.end - played.start);
                let edits = *dice.choose(&[Edits::Replay, Edits::Keep, Edits::Rerun]);
                session.engine.jump_to(time, edits);
                session.engine.is_jumping()
            }
            Action::Rewind => self.rewind().is_some(),
            Action::RewindAndReturn => self.rewind_and_return(),
            Action::QuickSaveOrLoad => self.quick_save_or_load(),
            Action::RecallACue => {
                let cue = CueChoice::Number(dice.pick(2));
                self.perform(Command::Recall(cue))
            }
            Action::Crossfade => {
                let position = dice.fraction();
                self.perform(Command::Crossfade(position))
            }
            // These two count when their errors come.
            Action::RunOutOfMemory => {
                let reach = *dice.choose(&[4, 40]);
                session.plant_fault("device-memory", 1 + dice.pick(reach) as u64);
                false
            }
            Action::LoseTheDevice => {
                let name = dice.choose(&["device-lost", "download-lost"]);
                session.plant_fault(name, 1 + dice.pick(8) as u64);
                false
            }
        }
    }

    /// Returns whether it asked the engine for another scene.
    fn edit(&mut self, change: impl FnOnce(&mut Scene, &mut Dice)) -> bool {
        let before = self.session.document().clone();
        let mut scene = before.clone();
        change(&mut scene, &mut self.dice);
        if !edits::make_runnable(&mut scene) || scene == before {
            return false;
        }
        self.undos
            .drain(..self.undos.len().saturating_sub(MAX_UNDOS));
        self.undos.push(before);
        self.session.request(scene, None);
        true
    }

    fn open(&mut self, scene: Scene) {
        self.session.performer.forget_scene();
        self.session.request(scene, Some(Start::Emitters));
    }

    /// Says how an edit changes a count in the running scene. One in three is not waited for.
    fn change(
        &mut self,
        count: fn(&Scene) -> usize,
        change: impl FnOnce(&mut Scene, &mut Dice),
    ) -> Ordering {
        let before = count(self.session.document());
        if !self.edit(change) || self.dice.pick(3) == 0 {
            return Ordering::Equal;
        }
        self.session.catch_up();
        count(self.session.engine.world.scene()).cmp(&before)
    }

    fn add(
        &mut self,
        count: fn(&Scene) -> usize,
        add: impl FnOnce(&mut Scene, Parts, &mut Dice),
    ) -> bool {
        let parts = self.parts;
        self.change(count, |scene, dice| add(scene, parts, dice))
            .is_gt()
    }

    fn remove_a_collider(&mut self, count: fn(&Scene) -> usize, kind: fn(&Block) -> bool) -> bool {
        let remove = |scene: &mut Scene, dice: &mut Dice| {
            edits::remove_a_collider(scene, kind, dice);
        };
        self.change(count, remove).is_lt()
    }

    /// The collider that it grabs may be no body, or may have gone.
    fn use_a_tool(&mut self) -> bool {
        let position = DVec3::splat(self.dice.fraction() - 0.5);
        let grab = Grab {
            collider: self.dice.pick(self.session.document().colliders.len() + 1),
            point: DVec3::ZERO,
            target: position,
        };
        self.session.engine.set_pointer(Pointer {
            position,
            axis: DVec3::Z,
            radius: 0.5,
            pull: 5.0,
            spray: *self.dice.choose(&[0.0, 3.0]),
            grab: Some(grab),
            ..Default::default()
        });
        let has_stepped = self.take_a_step();
        self.session.engine.set_pointer(Pointer::default());
        has_stepped
    }

    /// It also works in a scene whose time stands still.
    fn take_a_step(&mut self) -> bool {
        let before = self.session.engine.world.clock().step;
        self.session.engine.request_step();
        self.session.frame(true);
        let finished = self.session.engine.advance_steps(0);
        self.session.survive(finished);
        self.session.engine.world.clock().step > before
    }

    /// Returns whether the command changed the values that drive the running scene.
    fn perform(&mut self, command: Command) -> bool {
        if self.dice.pick(2) == 0 || self.session.document().crossfader_ends().is_none() {
            self.edit(edits::add_a_cue);
        }
        let scene = self.session.document().clone();
        let world = &self.session.engine.world;
        let before = world.drive().values.clone();
        let time = world.next_batch_time();
        let is_taken = self.session.performer.command(&scene, command, time);
        self.session.frame(true);
        is_taken.is_ok() && self.session.engine.world.drive().values != before
    }

    fn moment(&mut self) -> Option<Moment> {
        let engine = &mut self.session.engine;
        let hash = engine.advance_steps(0).and_then(|()| {
            engine.replay_due_events()?;
            engine.world.freeze(false)?.hash()
        });
        let hash = self.session.survive(hash)?;
        let clock = self.session.engine.world.clock();
        Some(Moment {
            step: clock.step,
            time: clock.time(),
            hash,
        })
    }

    /// Returns the moment that it left, if it has come to an earlier one.
    fn rewind(&mut self) -> Option<Moment> {
        self.session.catch_up();
        self.take_a_step();
        let failures = self.session.failures;
        let left = self.moment()?;
        let engine = &mut self.session.engine;
        let start = engine.history_status().played.start;
        let time = start + self.dice.fraction() * (left.time - start);
        engine.jump_to(time, Edits::Replay);
        self.session.catch_up();
        let is_earlier = self.session.engine.world.clock().step < left.step;
        (is_earlier && self.session.failures == failures).then_some(left)
    }

    fn rewind_and_return(&mut self) -> bool {
        // An edit that is meant for the past ends the replay.
        let Some(left) = self.rewind().filter(|_| self.session.engine.is_replaying()) else {
            return false;
        };
        let failures = self.session.failures;
        self.session.engine.jump_to(left.time, Edits::Replay);
        self.session.catch_up();
        let Some(found) = self.moment().filter(|_| self.session.failures == failures) else {
            return false;
        };
        assert_eq!(found, left, "in\n{}", self.session.document().to_toml());
        true
    }

    /// Returns whether it has loaded one.
    fn quick_save_or_load(&mut self) -> bool {
        let is_usable = |saved: &QuickSave| Arc::ptr_eq(&saved.gpu, &self.session.engine.gpu);
        if let Some(saved) = self.quick_save.take().filter(is_usable) {
            return self.session.return_to(&saved.bookmark, &saved.scene);
        }
        self.session.catch_up();
        let bookmark = self.session.engine.bookmark();
        self.quick_save = self.session.survive(bookmark).map(|bookmark| QuickSave {
            bookmark,
            scene: self.session.document().clone(),
            gpu: self.session.engine.gpu.clone(),
        });
        false
    }

    fn assert_all_is_finite(&mut self) {
        let read = self.session.engine.world.read_limits(false);
        let tally = read.and_then(|limits| LimitTally::of(&limits));
        let Some(LimitTally(counts)) = self.session.survive(tally) else {
            return;
        };
        let lost: Vec<_> = counts.iter().map(|counts| counts.non_finite).collect();
        assert!(
            lost.iter().all(|count| *count == 0),
            "{lost:?} stopped being finite in\n{}",
            self.session.engine.world.scene().to_toml()
        );
    }

    /// Goes back to the first scene and size, and returns the GPU memory in use.
    pub fn settle(&mut self) -> u64 {
        self.undos.clear();
        self.quick_save = None;
        self.session.performer = Performer::default();
        self.session.size = FIRST_SIZE;
        self.open(home(self.parts));
        for _ in 0..3 {
            self.session.frame(true);
        }
        let engine = &mut self.session.engine;
        // How many there are by now depends on the device's speed.
        engine.drop_checkpoints();
        engine.flush().unwrap();
        engine.log.finished.clear();
        engine.gpu.memory_held()
    }
}

impl Action {
    /// What gives it something to work on.
    fn prerequisite(self) -> Self {
        match self {
            Self::RemoveASystem => Self::AddASystem,
            Self::RemoveABody => Self::AddABody,
            Self::RemoveAMesh => Self::AddAMesh,
            Self::RunOutOfMemory => Self::Rescale,
            _ => Self::MoveAControl,
        }
    }
}

#[derive(Debug, PartialEq)]
struct Moment {
    step: u64,
    time: f64,
    hash: String,
}

fn count_systems(scene: &Scene) -> usize {
    scene.systems.len()
}

fn count_bodies(scene: &Scene) -> usize {
    scene.bodies().count()
}

fn count_meshes(scene: &Scene) -> usize {
    let colliders = scene.colliders.iter();
    colliders.filter(|block| edits::is_mesh(block)).count()
}

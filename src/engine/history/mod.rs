//! Rewind. A run is its first scene and a journal of inputs, so any moment of it can be made again:
//! from the nearest checkpoint, or else from the start.
//!
//! `record.rs` writes the journal and plays it back, and `seek.rs` jumps within it.

mod checkpoints;
mod driving;
mod edits;
mod journal;
mod record;
mod seek;

use std::ops::Range;
use std::sync::Arc;

use checkpoints::Checkpoints;
pub use edits::Edits;
use edits::RecentEdits;
pub use journal::{Event, Input, Journal};
pub use record::ReplayFailure;
pub use seek::Bookmark;

use crate::inputs::LiveSignals;
use crate::scene::params::Time;
use crate::scene::{Block, Difference, Scene};
use crate::sim::{Clock, Pointer, World};

/// Past this many, which is over an hour of constant input, the journal drops its oldest events.
const MAX_EVENTS: usize = 300_000;
/// How many stretches of activity the timeline is told of.
const MAX_SHOWN_ACTIVITY: usize = 200;

/// A place in the journal, with the inputs that hold there.
#[derive(Clone)]
pub struct Cursor {
    next_event: usize,
    pointer: Pointer,
    camera: Arc<Block>,
    signals: Arc<LiveSignals>,
}

impl Cursor {
    fn at_start_of(journal: &Journal) -> Self {
        Self {
            next_event: 0,
            pointer: Pointer::default(),
            camera: Arc::new(journal.first_scene.camera.clone()),
            signals: Arc::default(),
        }
    }
}

pub struct History {
    journal: Journal,
    cursor: Cursor,
    checkpoints: Checkpoints,
    /// The user's scene. The world has an older one while earlier steps are replayed.
    latest_scene: Scene,
    recent_edits: RecentEdits,
    edit_count: u64,
    jump: Option<seek::Jump>,
    /// Whether the picture is seen through the journal's camera, as in a take.
    follows_camera: bool,
    /// Whether somebody has played a control, which ends a replay as soon as it can.
    is_taken_over: bool,
    /// What the user must know of the replay.
    warning: Option<String>,
}

/// What the timeline shows of the history.
#[derive(Clone, Default)]
pub struct HistoryStatus {
    /// The simulated times that have been played.
    pub played: Range<f64>,
    /// Those in which the user edited the scene or used a tool.
    pub activity: Vec<Range<f64>>,
    /// Where a jump is headed, until it arrives.
    pub jump_target: Option<f64>,
    /// Whether what runs is the scene from before some of the user's edits.
    pub runs_earlier_scene: bool,
    /// Whether the edited scene would have come to another state by now.
    pub is_state_outdated: bool,
    /// Grows with every edit.
    pub edit_count: u64,
}

impl History {
    fn new(journal: Journal, latest_scene: Scene) -> Self {
        Self {
            cursor: Cursor::at_start_of(&journal),
            journal,
            checkpoints: Checkpoints::default(),
            latest_scene,
            recent_edits: RecentEdits::default(),
            edit_count: 0,
            jump: None,
            follows_camera: false,
            is_taken_over: false,
            warning: None,
        }
    }

    /// Whether the journal says what comes next.
    fn has_future(&self, clock: &Clock) -> bool {
        clock.step < self.journal.end_step || self.cursor.next_event < self.journal.events.len()
    }

    /// Notes an input at the end of the journal.
    fn record(&mut self, clock: &Clock, input: Input) {
        self.journal.push(Event {
            step: clock.step,
            time: clock.time(),
            input,
        });
        self.cursor.next_event = self.journal.events.len();
        if self.journal.events.len() > MAX_EVENTS {
            self.forget_the_start(clock);
        }
    }

    /// Notes whichever has changed, of the inputs that matter only as they stand when a batch begins.
    fn record_steady_inputs(&mut self, world: &World, pointer: Pointer, camera: &Block) {
        let clock = world.clock();
        self.follows_camera = false;
        let signals = &world.drive().signals;
        if *signals != self.cursor.signals {
            self.cursor.signals = signals.clone();
            self.record(clock, Input::Signals(signals.clone()));
        }
        if pointer != self.cursor.pointer {
            self.cursor.pointer = pointer;
            self.record(clock, Input::Pointer(pointer));
        }
        if *camera != *self.cursor.camera {
            self.cursor.camera = Arc::new(camera.as_written());
            self.record(clock, Input::Camera(self.cursor.camera.clone()));
        }
    }

    /// Notes that the world has moved to its scene from `before`, in place of whatever was to come.
    fn record_edit(&mut self, before: &Scene, world: &World) {
        self.forget_the_future(world.clock());
        let difference = Difference::between(before, world.scene());
        self.record(world.clock(), Input::Edit(Arc::new(difference)));
        self.checkpoints.scene_changed();
    }

    /// The user has changed something, so what followed this moment will not happen again.
    fn forget_the_future(&mut self, clock: &Clock) {
        let kept = self.cursor.next_event;
        self.journal.cut(kept, clock);
        self.checkpoints.list.retain(|moment| {
            moment.world.clock().step <= clock.step && moment.cursor.next_event <= kept
        });
        self.follows_camera = false;
    }

    /// Keeps only what the checkpoints near the present need.
    fn forget_the_start(&mut self, clock: &Clock) {
        let moments = &mut self.checkpoints.list;
        moments.retain(|moment| moment.cursor.next_event >= MAX_EVENTS / 2);
        let (dropped, start_time) = match moments.first() {
            Some(first) => (first.cursor.next_event, first.time()),
            None => (self.cursor.next_event, clock.time()),
        };
        for moment in moments {
            moment.cursor.next_event -= dropped;
        }
        self.cursor.next_event -= dropped;
        self.journal.events.drain(..dropped);
        self.journal
            .activity
            .retain(|times| times.end >= start_time);
        self.journal.start_time = start_time;
        self.journal.has_lost_its_start = true;
    }

    fn status(&self, world: &World) -> HistoryStatus {
        let Journal { activity, .. } = &self.journal;
        let is_replaying = self.has_future(world.clock());
        HistoryStatus {
            played: self.journal.start_time..self.journal.end_time.max(self.journal.start_time),
            activity: activity[activity.len().saturating_sub(MAX_SHOWN_ACTIVITY)..].to_vec(),
            jump_target: self.jump.as_ref().map(|jump| jump.time),
            runs_earlier_scene: is_replaying
                && !world.scene().equals_but_for_the_camera(&self.latest_scene),
            is_state_outdated: world.clock().time() > world.scene().time.get(Time::START)
                && self.recent_edits.has_outdated_the_state(&self.latest_scene),
            edit_count: self.edit_count,
        }
    }

    /// The camera of a take, for as long as that leads.
    pub fn replayed_camera(&self) -> Option<&Block> {
        self.follows_camera.then_some(&self.cursor.camera)
    }

    pub fn start_time(&self) -> f64 {
        self.journal.start_time
    }
}

//! A scene, its simulation and its picture, one frame at a time.
//! The window, `render` and `bench` all run this.
//!
//! A frame is [`Engine::begin_frame`], one of the `advance` calls in `live.rs` or `exact.rs`,
//! [`Engine::draw`] and [`Engine::end_frame`].

mod budget;
mod drawing;
mod edits;
mod exact;
mod frame_sequence;
mod frames;
mod history;
mod latency;
pub mod limits;
mod live;
mod loaded_scene;
mod output;
mod pictures;
mod requests;
mod setup;
mod soundtrack;
mod starting;
mod submits;
pub mod take;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;
pub use frame_sequence::FrameSequence;
pub use frames::FrameLog;
use glam::DVec3;
use history::History;
pub use history::{Bookmark, Edits, HistoryStatus, Journal, ReplayFailure};
use latency::InputTracker;
pub use loaded_scene::{LoadedScene, frame_camera};
pub use output::{FrameWriter, save_state};
use pictures::Pictures;
use requests::Requests;
pub use starting::StartingEngine;

use crate::gpu::{Gpu, QueueId};
use crate::render::{Framing, Renderer};
use crate::scene::{Block, Scene};
use crate::sim::colliders::shown_bodies::BodyTracker;
use crate::sim::{Accumulator, Pointer, Reduction, Shown, Start, Statistics, World};

/// In a window each one more would add a frame of latency.
const LIVE_FRAMES_IN_FLIGHT: usize = 2;
const OFFSCREEN_FRAMES_IN_FLIGHT: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum QueueMode {
    /// Step on a second queue, where the device has one, while the first draws
    #[default]
    Async,
    /// Step and draw on one queue
    Single,
}

impl QueueMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Async => "async",
            Self::Single => "single",
        }
    }

    fn stepping_queue(self) -> QueueId {
        match self {
            Self::Async => QueueId::Compute,
            Self::Single => QueueId::Graphics,
        }
    }
}

/// A state, and the seconds by which the moment to draw is past it.
struct DrawnState {
    shown: Shown,
    lead: f64,
}

pub struct Engine {
    pub gpu: Arc<Gpu>,
    pub world: World,
    pub log: FrameLog,
    renderer: Renderer,
    reduction: Reduction,
    requests: Requests,
    /// Whether it runs in a window, and so must never stall.
    is_live: bool,
    /// Only a window, and an engine that repeats a take, have one.
    pub history: Option<History>,
    /// The user's. The world's may be the journal's.
    pointer: Pointer,
    /// A camera that replaces the scene's in the picture.
    pub free_view: Option<Block>,
    /// Whether any live value may change at any moment, as by OSC.
    pub is_remote_controlled: bool,
    /// The number of the frame after the last one that jumped in time.
    pub last_jump_frame: Option<u64>,
    /// What this frame draws: the state from before its own steps, so that both can run at once.
    drawn: DrawnState,
    body_tracker: BodyTracker,
    accumulator: Accumulator,
    input: InputTracker,
    /// When this frame's input was read, on the log's clock.
    input_time: f64,
    /// The budget of this frame's slice of steps, while it is held back for the drawing to go first.
    held_slice_ms: Option<f64>,
    warmup_left: u64,
    /// The step at which `advance_to` counts zero.
    first_step: u64,
    pictures: Pictures,
    last_framing: Option<Framing>,
    /// From the camera's target to the centre of mass, while the camera follows it.
    pub follow: DVec3,
    /// Whether the last frame took fewer steps than were due.
    pub is_slow: bool,
    /// Asks for statistics, and for gravity's conserved quantities, with the next frame.
    pub wants_statistics: bool,
    pub statistics: Option<Statistics>,
    /// How many times a scene has started. Measurements of one run say nothing of the next.
    pub runs: u64,
}

impl Engine {
    /// Waits for a [`StartingEngine`].
    pub fn new(
        gpu: &Arc<Gpu>,
        scene: &Scene,
        start: &Start,
        queues: QueueMode,
        interactive: bool,
    ) -> Result<Self> {
        StartingEngine::new(gpu, scene, start, queues, interactive)?.finish()
    }

    /// Repeats a take without a window, and has finished its warm-up.
    pub fn repeating(gpu: &Arc<Gpu>, take: &Journal, queues: QueueMode) -> Result<Self> {
        // Its kernels must be those of the window, which have a pointer.
        let mut engine = Self::new(gpu, &take.first_scene, &take.start, queues, true)?;
        engine.is_live = false;
        engine.follow_journal(take, &take.first_scene);
        engine.finish_warmup()?;
        Ok(engine)
    }

    /// Without a window: a scene from its start, or else the take that it came from.
    pub fn offscreen(gpu: &Arc<Gpu>, loaded: &LoadedScene, queues: QueueMode) -> Result<Self> {
        match &loaded.take {
            Some(take) => Self::repeating(gpu, take, queues),
            None => Self::new(gpu, &loaded.scene, &loaded.start, queues, false),
        }
    }

    /// `world` has just started its first scene.
    fn from_parts(
        gpu: Arc<Gpu>,
        world: World,
        requests: Requests,
        renderer: Renderer,
        reduction: Reduction,
    ) -> Self {
        let is_live = world.is_interactive();
        let frames_in_flight = if is_live {
            LIVE_FRAMES_IN_FLIGHT
        } else {
            OFFSCREEN_FRAMES_IN_FLIGHT
        };
        let mut engine = Self {
            drawn: DrawnState {
                shown: world.front(),
                lead: 0.0,
            },
            world,
            log: FrameLog::new(&gpu, frames_in_flight),
            gpu,
            renderer,
            reduction,
            requests,
            is_live,
            history: None,
            pointer: Pointer::default(),
            free_view: None,
            is_remote_controlled: false,
            last_jump_frame: None,
            body_tracker: BodyTracker::default(),
            accumulator: Accumulator::default(),
            input: InputTracker::default(),
            input_time: 0.0,
            held_slice_ms: None,
            warmup_left: 0,
            first_step: 0,
            pictures: Pictures::default(),
            last_framing: None,
            follow: DVec3::ZERO,
            is_slow: false,
            wants_statistics: false,
            statistics: None,
            runs: 0,
        };
        engine.restarted();
        engine
    }

    pub fn set_queues(&mut self, mode: QueueMode) {
        self.world.queue = self.gpu.queue_for(mode.stepping_queue());
    }

    pub fn set_pointer(&mut self, pointer: Pointer) {
        self.pointer = pointer;
        self.world.set_pointer(pointer);
    }

    /// What is wrong with the running scene's track.
    pub fn track_problem(&self) -> Option<String> {
        let Some(track) = &self.world.drive().track else {
            let cause = self.requests.track_failure()?;
            return Some(format!("the scene runs without its track: {cause}"));
        };
        let damage = track.sound.damage.as_ref()?;
        Some(format!("{}: {damage}", track.path.display()))
    }

    /// The mode that really runs.
    pub fn queues(&self) -> QueueMode {
        if self.world.queue == QueueId::Compute {
            QueueMode::Async
        } else {
            QueueMode::Single
        }
    }

    /// The simulated time of the picture.
    pub fn time(&self) -> f64 {
        self.drawn.shown.time + self.drawn.lead
    }

    pub fn is_warming_up(&self) -> bool {
        self.warmup_left > 0
    }

    pub fn finish_warmup(&mut self) -> Result<()> {
        let steps = std::mem::take(&mut self.warmup_left);
        self.advance_steps(steps)?;
        self.show_newest();
        Ok(())
    }

    /// Waits until few enough frames are in flight.
    pub fn begin_frame(&mut self) -> Result<()> {
        self.log.begin()?;
        self.collect()
    }

    pub fn end_frame(&mut self) {
        self.log.end();
    }

    /// Waits for every frame, so that the log has them all.
    pub fn flush(&mut self) -> Result<()> {
        self.gpu.finish()?;
        self.collect()
    }

    fn collect(&mut self) -> Result<()> {
        let overlaps = self.is_live && self.queues() == QueueMode::Async;
        let shared_ms = if overlaps {
            self.log.last_drawing_ms()
        } else {
            0.0
        };
        self.log
            .collect(|timing| self.world.learn(timing, shared_ms))?;
        self.gpu.collect_garbage()
    }

    /// Draws the state just made, and not the one before it. For exports, which need no overlap.
    pub fn show_newest(&mut self) {
        self.input.front_shown();
        self.drawn = DrawnState {
            shown: self.world.front(),
            lead: self.accumulator.lead,
        };
    }

    /// Records a batch of up to so many steps, and returns how many it has. In a replay it ends at the next input.
    fn begin_batch(&mut self, wanted: u64, op_ms: f64, measures: bool) -> Result<u64> {
        let mut steps = wanted.min(self.prepare_batch()?);
        if self.history.is_some() {
            // A replayed edit may have changed what one batch can hold.
            steps = steps.min(self.world.steps_within(f64::INFINITY).into());
        }
        self.world
            .begin_batch(steps as u32, op_ms, measures && steps == wanted)?;
        Ok(steps)
    }

    fn submit_slice(&mut self, budget_ms: f64) -> Result<()> {
        let steps = self.world.submit_slice(budget_ms)?;
        if steps > 0 {
            self.input.slots_swapped();
            self.record_steps();
        }
        self.log.count_steps(steps.into(), self.world.clock().dt);
        Ok(())
    }
}

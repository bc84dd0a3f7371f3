//! The journal of a run: its first scene, and every input since, stamped with the step that it came before.

use std::ops::Range;
use std::sync::Arc;

use crate::inputs::{HeldValue, LiveSignals};
use crate::scene::{Block, Difference, Scene};
use crate::sim::{Clock, Pointer, Start};

/// Inputs that are closer than this, in simulated seconds, show as one stretch of activity.
const ACTIVITY_GAP: f64 = 0.25;

#[derive(Clone)]
pub enum Input {
    Edit(Arc<Difference>),
    Pointer(Pointer),
    Camera(Arc<Block>),
    /// All the values that cues and OSC hold from here on.
    Values(Arc<[HeldValue]>),
    Signals(Arc<LiveSignals>),
    /// In a take: the state's hash at this point, and the device on which it was played.
    Check {
        hash: String,
        device: String,
    },
}

#[derive(Clone)]
pub struct Event {
    pub step: u64,
    pub time: f64,
    pub input: Input,
}

#[derive(Clone)]
pub struct Journal {
    pub first_scene: Scene,
    pub start: Start,
    /// The simulated time at which the warm-up ends.
    pub start_time: f64,
    /// In the order in which they took effect.
    pub events: Vec<Event>,
    /// How far the run has come.
    pub end_step: u64,
    pub end_time: f64,
    /// Whether the oldest events have been dropped, so that `start` no longer leads to the rest.
    pub has_lost_its_start: bool,
    /// The simulated times in which the user edited the scene or used a tool.
    pub activity: Vec<Range<f64>>,
}

impl Journal {
    pub fn new(first_scene: Scene, start: Start, start_time: f64) -> Self {
        Self {
            first_scene,
            start,
            start_time,
            events: Vec::new(),
            end_step: 0,
            end_time: start_time,
            has_lost_its_start: false,
            activity: Vec::new(),
        }
    }

    pub fn push(&mut self, event: Event) {
        let is_activity = match &event.input {
            Input::Edit(_) | Input::Values(_) => true,
            Input::Pointer(pointer) => pointer.is_pressed(),
            Input::Camera(_) | Input::Signals(_) | Input::Check { .. } => false,
        };
        if is_activity {
            match self.activity.last_mut() {
                Some(last) if event.time - last.end <= ACTIVITY_GAP => last.end = event.time,
                _ => self.activity.push(event.time..event.time),
            }
        }
        self.events.push(event);
    }

    pub fn end_at(&mut self, clock: &Clock) {
        self.end_step = clock.step;
        self.end_time = clock.time();
    }

    /// Forgets all that came after the first `kept` events, and after the clock's step.
    pub fn cut(&mut self, kept: usize, clock: &Clock) {
        self.events.truncate(kept);
        self.end_at(clock);
        self.activity.retain(|times| times.start <= self.end_time);
        if let Some(last) = self.activity.last_mut() {
            last.end = last.end.min(self.end_time);
        }
    }

    /// The scene after all the edits, seen through the last camera.
    pub fn last_scene(&self) -> Scene {
        let mut scene = self.first_scene.clone();
        for event in &self.events {
            match &event.input {
                Input::Edit(difference) => scene = difference.applied_to(&scene),
                Input::Camera(camera) => scene.camera = (**camera).clone(),
                Input::Pointer(_) | Input::Values(_) | Input::Signals(_) | Input::Check { .. } => {}
            }
        }
        scene
    }
}

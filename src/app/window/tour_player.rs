//! Plays a tour in the window: it yields when someone takes the controls.

use anyhow::Result;
use winit::event::WindowEvent;

use super::tour::Tour;
use crate::engine::LoadedScene;

/// A window that opens or changes size under a still pointer is told that it moved, which is nobody's input.
const SPURIOUS_POINTER_MOVES: u32 = 4;
/// A longer frame counts as this long, so that a stall skips no scene.
const MAX_FRAME_SECONDS: f64 = 1.0;

pub struct TourPlayer {
    tour: Option<Tour>,
    /// Since the window last moved or changed size, or the pointer entered it.
    pointer_moves: u32,
}

impl TourPlayer {
    pub fn new(tour: Option<Tour>) -> Self {
        Self {
            tour,
            pointer_moves: 0,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.tour.is_some()
    }

    /// While the tour leads: from 0, which is black, to 1.
    pub fn brightness(&self) -> Option<f32> {
        let tour = self.tour.as_ref()?;
        tour.is_leading().then(|| tour.brightness())
    }

    /// Ends the tour, or starts one through the presets and returns its first scene.
    pub fn toggle(&mut self) -> Result<Option<LoadedScene>> {
        if self.tour.is_some() {
            self.tour = None;
            return Ok(None);
        }
        let tour = self.tour.insert(Tour::new(None, None)?);
        Ok(Some(tour.loaded()?))
    }

    /// Returns the next scene when it is time for it. `ready` says that the last one is running.
    pub fn advance(&mut self, elapsed: f64, ready: bool) -> Option<Result<LoadedScene>> {
        let tour = self.tour.as_mut()?;
        tour.advance(elapsed.min(MAX_FRAME_SECONDS), ready)
    }

    pub fn handle_event(&mut self, event: &WindowEvent) {
        let is_user_input = match event {
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::CursorEntered { .. } => {
                self.pointer_moves = 0;
                false
            }
            WindowEvent::CursorMoved { .. } => {
                self.pointer_moves = self.pointer_moves.saturating_add(1);
                self.pointer_moves > SPURIOUS_POINTER_MOVES
            }
            WindowEvent::KeyboardInput {
                event,
                is_synthetic,
                ..
            } => !is_synthetic && event.state.is_pressed(),
            WindowEvent::MouseInput { state, .. } => state.is_pressed(),
            WindowEvent::MouseWheel { .. } | WindowEvent::Touch(_) => true,
            _ => false,
        };
        if is_user_input && let Some(tour) = &mut self.tour {
            tour.yield_to_user();
        }
    }
}

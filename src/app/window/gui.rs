//! Runs egui: window events go in, and the panel's triangles come out.
//!
//! A pass of the panel costs the CPU more than all the rest of a frame. So while nobody touches it, its
//! triangles serve several frames.

use std::time::{Duration, Instant};

use anyhow::Result;
use egui::{Event, Pos2, RawInput, Rect, ViewportId};
use glam::UVec2;
use winit::event::WindowEvent;
use winit::window::Window;

use super::device::Device;
use crate::app::ui::{self, Workspace};
use crate::gpu::{Gpu, Overlay, OverlayFrame};
use crate::profile::cpu_span;

const MIN_PIXELS_PER_POINT: f32 = 0.25;
const MAX_PIXELS_PER_POINT: f32 = 16.0;
/// How often an untouched panel brings its figures up to date.
const REFRESH_INTERVAL: Duration = Duration::from_millis(80);

/// The output of one pass.
struct Pass {
    overlay: OverlayFrame,
    expires: Instant,
}

/// egui gives all of a pass's clicks to what lies under the pointer's last position, and reads keys before
/// clicks. A slow frame can gather a click and what the user did next, so that must wait for another pass.
fn events_for_one_pass(events: &[Event]) -> usize {
    let is_button = |event: &Event| matches!(event, Event::PointerButton { .. });
    let Some(first_button) = events.iter().position(is_button) else {
        return events.len();
    };
    let is_next_deed = |event: &Event| {
        matches!(
            event,
            Event::PointerMoved(_) | Event::Text(_) | Event::Key { pressed: true, .. }
        )
    };
    let after = events[first_button..].iter().position(is_next_deed);
    after.map_or(events.len(), |count| first_button + count)
}

pub struct Gui {
    input: egui_winit::State,
    opened: Instant,
    last_pass: Option<Pass>,
}

impl Gui {
    pub fn new(window: &Window, gpu: &Gpu) -> Self {
        let max_texture_side = gpu.adapter.limits.image_size as usize;
        let input = egui_winit::State::new(
            egui::Context::default(),
            ViewportId::ROOT,
            window,
            Some(window.scale_factor() as f32),
            None,
            Some(max_texture_side),
        );
        Self {
            input,
            opened: Instant::now(),
            last_pass: None,
        }
    }

    pub fn context(&self) -> &egui::Context {
        self.input.egui_ctx()
    }

    /// Returns whether the event calls for a new frame.
    pub fn handle_event(&mut self, window: &Window, event: &WindowEvent) -> bool {
        let calls_for_frame = self.input.on_window_event(window, event).repaint;
        if calls_for_frame {
            self.invalidate();
        }
        calls_for_frame
    }

    /// Makes the next frame run the panel.
    pub fn invalidate(&mut self) {
        self.last_pass = None;
    }

    /// Whether the last pass would be wrong in this frame.
    pub fn needs_pass(&self, workspace: &Workspace) -> bool {
        self.last_pass.is_none()
            || self.has_waiting_input()
            || workspace.controls.paused
            || self.context().input(|input| input.pointer.any_down())
            || workspace.has_moving_overlay()
    }

    fn has_waiting_input(&self) -> bool {
        !self.input.egui_input().events.is_empty()
    }

    /// Whether the panel's figures and animations are due to move on.
    pub fn is_stale(&self) -> bool {
        let last_pass = self.last_pass.as_ref();
        last_pass.is_some_and(|pass| pass.expires <= Instant::now())
    }

    /// The triangles of the last pass, over this frame's underlay.
    pub fn overlay_frame(&mut self, workspace: &Workspace, overlay: &Overlay) -> &OverlayFrame {
        let pass = self.last_pass.as_mut();
        let frame = &mut pass.expect("a frame runs the panel if it must").overlay;
        overlay.set_underlay(self.input.egui_ctx(), workspace.underlay(), frame);
        frame
    }

    /// Runs the panel on the input since its last pass. Returns the time until egui wants another
    /// frame, where `Duration::MAX` means never.
    pub fn run(
        &mut self,
        window: &Window,
        size: UVec2,
        workspace: &mut Workspace,
        device: &mut Device,
    ) -> Result<Duration> {
        let began = Instant::now();
        let input = self.take_input(window, size);
        device.engine.log.mark("input");
        let mut output = self
            .context()
            .run_ui(input, |root| ui::show(root, workspace));
        let platform_output = std::mem::take(&mut output.platform_output);
        self.input.handle_platform_output(window, platform_output);
        let viewport = output.viewport_output.get(&ViewportId::ROOT);
        let mut repaint_delay = viewport.map_or(Duration::MAX, |viewport| viewport.repaint_delay);
        if self.has_waiting_input() {
            repaint_delay = Duration::ZERO;
        }
        let overlay = device.overlay.prepare(self.context(), output)?;
        device.engine.log.mark(cpu_span::RUN_PANEL);
        let expires = began + repaint_delay.min(REFRESH_INTERVAL);
        self.last_pass = Some(Pass { overlay, expires });
        Ok(repaint_delay)
    }

    /// As `take_egui_input`, which would ask X11 for the window's size and wait for the answer.
    fn take_input(&mut self, window: &Window, size: UVec2) -> RawInput {
        let pixels_per_point = egui_winit::pixels_per_point(self.context(), window);
        let points = egui::vec2(size.x as f32, size.y as f32) / pixels_per_point;
        let mut input = self.input.egui_input_mut().take();
        let later = input.events.split_off(events_for_one_pass(&input.events));
        self.input.egui_input_mut().events = later;
        input.time = Some(self.opened.elapsed().as_secs_f64());
        // A minimised window has no size on Windows.
        input.screen_rect =
            (points.min_elem() > 0.0).then(|| Rect::from_min_size(Pos2::ZERO, points));
        let viewport = input.viewports.entry(ViewportId::ROOT).or_default();
        viewport.native_pixels_per_point = Some(window.scale_factor() as f32);
        input
    }

    /// The panel as it would be in this window, were it scaled up to `size`.
    pub fn run_at_size(
        &self,
        size: UVec2,
        workspace: &mut Workspace,
        device: &mut Device,
    ) -> Result<OverlayFrame> {
        let pixels = egui::vec2(size.x as f32, size.y as f32);
        let scale = (pixels / self.context().content_rect().size()).min_elem();
        let overlay = &mut device.overlay;
        let mut run_pass =
            || self.run_without_input(size, scale, overlay, |root| ui::show(root, workspace));
        // What floats is placed by its size in the pass before.
        run_pass()?;
        let mut frame = run_pass()?;
        overlay.set_underlay(self.context(), workspace.underlay(), &mut frame);
        Ok(frame)
    }

    /// Leaves the input that has gathered for the next [`Self::run`].
    pub fn run_without_input(
        &self,
        size: UVec2,
        pixels_per_point: f32,
        overlay: &mut Overlay,
        show: impl FnMut(&mut egui::Ui),
    ) -> Result<OverlayFrame> {
        let context = self.context();
        let pixels_per_point = pixels_per_point.clamp(MIN_PIXELS_PER_POINT, MAX_PIXELS_PER_POINT);
        let points = egui::vec2(size.x as f32, size.y as f32) / pixels_per_point;
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, points)),
            max_texture_side: self.input.egui_input().max_texture_side,
            time: Some(context.time()),
            events: vec![Event::PointerGone],
            ..Default::default()
        };
        let viewport = input.viewports.entry(ViewportId::ROOT).or_default();
        viewport.native_pixels_per_point = Some(pixels_per_point / context.zoom_factor());
        overlay.prepare(context, context.run_ui(input, show))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_click_is_handled_before_the_pointer_moves_on() {
        let moved = Event::PointerMoved(Pos2::ZERO);
        let [press, release] = [true, false].map(|pressed| Event::PointerButton {
            pos: Pos2::ZERO,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        });
        let events = [moved.clone(), press, release, moved.clone(), moved];
        assert_eq!(events_for_one_pass(&events), 3);
        assert_eq!(events_for_one_pass(&events[3..]), 2);
    }
}

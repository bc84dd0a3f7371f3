//! The pointer over the picture: the camera's orbit, pan and zoom, and the tools that push particles.

use std::ops::RangeInclusive;

use egui::{Color32, Id, Key, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui};
use glam::{DVec2, DVec3};

use super::grab::Hand;
use super::handles::Gizmo;
use super::status::Playback;
use crate::app::document::{Document, gravity};
use crate::math::wrap_degrees;
use crate::render::Camera;
use crate::scene::Scene;
use crate::scene::params;
use crate::sim::Pointer;

pub const TOOL_RADII: RangeInclusive<f64> = 0.02..=0.5;
pub const TOOL_STRENGTHS: RangeInclusive<f64> = 0.1..=10.0;

/// How much of the free area an export's frame or the output's preview may take.
const FRAME_GUIDE_SHARE: f64 = 0.96;
const DEGREES_PER_POINT: f64 = 0.3;
/// The logarithm of the distance changes by this for each point scrolled.
const ZOOM_PER_POINT: f64 = 0.002;
/// The seconds in which a thrown camera loses most of its speed.
const COASTING_SECONDS: f64 = 0.35;
/// A throw's speed is that of the drag's last moments, averaged over about this long.
const SPIN_SMOOTHING_SECONDS: f64 = 0.04;
/// In degrees a second.
const MIN_SPIN: f64 = 0.5;

/// A tool's acceleration, for each metre to the camera and each m/s² of gravity.
const TOOL_GAIN: f64 = 2.5;
/// The parts of that acceleration with which the swirl turns and pulls.
const SWIRL_TURN: f64 = 0.6;
const SWIRL_PULL: f64 = 0.7;
const SPRAY_RATE: f64 = 0.15;
const PULL_DAMPING: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Orbit,
    Attract,
    Repel,
    Swirl,
    Spray,
}

impl Tool {
    pub const ALL: [Self; 5] = [
        Self::Orbit,
        Self::Attract,
        Self::Repel,
        Self::Swirl,
        Self::Spray,
    ];

    pub fn key(self) -> Key {
        match self {
            Self::Orbit => Key::Q,
            Self::Attract => Key::A,
            Self::Repel => Key::D,
            Self::Swirl => Key::W,
            Self::Spray => Key::E,
        }
    }

    pub fn for_key(key: Key) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.key() == key)
    }
}

pub struct Viewport {
    pub tool: Tool,
    /// The tool's, as a part of the window's height.
    pub radius: f64,
    pub strength: f64,
    /// What the tool does to the particles in this frame.
    pub pointer: Pointer,
    /// Where the camera's target falls in the window: the middle of what the panels leave.
    pub centre: DVec2,
    /// How much the picture shrinks to fit what the panels leave.
    pub zoom: f64,
    /// The width over the height of an export's frame, while its guide must fit what the panels leave.
    pub frame_aspect: Option<f64>,
    /// The same for the output window, whose preview then takes the picture's place.
    pub output_aspect: Option<f64>,
    pub(super) gizmo: Gizmo,
    /// The whole window, in points.
    window: DVec2,
    /// Degrees a second of yaw and pitch, after a throw.
    spin: DVec2,
    hand: Hand,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            tool: Tool::Attract,
            radius: 0.13,
            strength: 1.0,
            pointer: Pointer::default(),
            centre: DVec2::splat(0.5),
            zoom: 1.0,
            frame_aspect: None,
            output_aspect: None,
            gizmo: Gizmo::default(),
            window: DVec2::ONE,
            spin: DVec2::ZERO,
            hand: Hand::default(),
        }
    }
}

pub fn to_glam(point: Pos2) -> DVec2 {
    DVec2::new(point.x.into(), point.y.into())
}

/// In points a second. egui's own smoothed velocity is 0 when frames are slow.
fn pointer_velocity(input: &egui::InputState) -> egui::Vec2 {
    let smoothed = input.pointer.velocity();
    if smoothed == egui::Vec2::ZERO {
        input.pointer.delta() / input.unstable_dt.max(1e-3)
    } else {
        smoothed
    }
}

/// One frame's movement of the camera.
#[derive(PartialEq)]
struct CameraMove {
    /// In points.
    pan: DVec2,
    /// Yaw and pitch, in degrees.
    turn: DVec2,
    distance_factor: f64,
}

impl CameraMove {
    const NONE: Self = Self {
        pan: DVec2::ZERO,
        turn: DVec2::ZERO,
        distance_factor: 1.0,
    };

    fn apply(&self, document: &mut Document, camera: &Camera, time: f64) {
        let shift = camera.axes * self.pan.extend(0.0) * camera.distance / camera.focal;
        // Only what moves is written, since the rest may be a cue's and not the scene's.
        document.navigate(time, |block| {
            if shift != DVec3::ZERO {
                let target = block.get(params::Camera::TARGET) - shift;
                block.set(params::Camera::TARGET, target);
            }
            if self.turn.x != 0.0 {
                let yaw = block.get(params::Camera::YAW) + self.turn.x;
                block.set(params::Camera::YAW, wrap_degrees(yaw));
            }
            if self.turn.y != 0.0 {
                let pitch = block.get(params::Camera::PITCH) + self.turn.y;
                block.set(params::Camera::PITCH, pitch);
            }
            if self.distance_factor != 1.0 {
                let distance = block.get(params::Camera::DISTANCE) * self.distance_factor;
                block.set(params::Camera::DISTANCE, distance);
            }
        });
    }
}

impl Viewport {
    pub fn resize_tool(&mut self, factor: f64) {
        self.radius = (self.radius * factor).clamp(*TOOL_RADII.start(), *TOOL_RADII.end());
    }

    /// Whether the export dialog is open.
    pub fn shows_frame_guide(&self) -> bool {
        self.frame_aspect.is_some()
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        area: Rect,
        document: &mut Document,
        playback: &Playback,
        is_ui_hidden: bool,
    ) {
        let camera = self.camera(document, playback);
        let response = ui.interact(area, Id::new("viewport"), Sense::CLICK | Sense::DRAG);
        let is_on_handle = self.gizmo.wants_pointer();
        let grab = if is_on_handle {
            None
        } else {
            self.hand
                .update(ui, &response, &camera, &document.scene, playback)
        };
        let movement = self.read_camera_move(ui, &response, document.scene.is_flat());
        if movement != CameraMove::NONE {
            movement.apply(document, &camera, playback.time);
        }

        self.pointer = Pointer::default();
        let can_use_tool =
            !is_on_handle && ui.ctx().multi_touch().is_none() && !playback.is_tour_leading();
        let position = response.interact_pointer_pos().or(response.hover_pos());
        if can_use_tool && grab.is_some() {
            self.pointer.grab = grab;
        } else if can_use_tool && let Some(at) = position {
            self.use_tool(ui, &response, at, &camera, &document.scene, is_ui_hidden);
        }
    }

    pub fn fit_to(&mut self, ui: &Ui, area: Rect, playback: &Playback) {
        let whole = ui.ctx().content_rect();
        let window = to_glam(whole.max).max(DVec2::ONE);
        // A recording has no panel in it to make room for.
        let free = if playback.is_recording() && self.output_aspect.is_none() {
            whole
        } else {
            area
        };
        let uncovered = to_glam(free.size().to_pos2()) / window;
        self.centre = to_glam(free.center()) / window;
        self.zoom = uncovered.y.min(0.4 + 0.6 * uncovered.x).clamp(0.1, 1.0);
        if let Some(aspect) = self.frame_aspect.or(self.output_aspect) {
            let room = to_glam(free.size().to_pos2()) * FRAME_GUIDE_SHARE;
            self.zoom = (room.y.min(room.x / aspect) / window.y).clamp(0.1, 1.0);
        }
        self.window = window;
    }

    /// In egui's points, so that the display's scale plays no part.
    pub fn camera(&self, document: &Document, playback: &Playback) -> Camera {
        let mut block = document.camera().clone();
        playback.drive.apply_to_camera(&mut block, &document.scene);
        let mut camera = Camera::new(
            &block,
            document.scene.is_flat(),
            playback.time,
            self.window * self.zoom,
            self.centre * self.window,
        );
        camera.target += playback.follow;
        camera
    }

    fn read_camera_move(&mut self, ui: &Ui, response: &Response, is_flat: bool) -> CameraMove {
        let dt = f64::from(ui.input(|input| input.stable_dt)).clamp(1e-4, 0.25);
        let shift = ui.input(|input| input.modifiers.shift);
        let touch = ui.ctx().multi_touch();
        let drag = to_glam(response.drag_delta().to_pos2());
        let orbits = response.dragged_by(PointerButton::Secondary)
            || (response.dragged_by(PointerButton::Primary)
                && self.tool == Tool::Orbit
                && !self.hand.holds_a_body()
                && !self.gizmo.wants_pointer());

        let mut movement = CameraMove::NONE;
        if let Some(touch) = touch {
            movement.pan = to_glam(touch.translation_delta.to_pos2());
            movement.turn.x = f64::from(touch.rotation_delta).to_degrees();
        } else if response.dragged_by(PointerButton::Middle) || (orbits && (shift || is_flat)) {
            movement.pan = drag;
        } else if orbits {
            movement.turn = drag * DVec2::new(-DEGREES_PER_POINT, DEGREES_PER_POINT);
            let blend = 1.0 - (-dt / SPIN_SMOOTHING_SECONDS).exp();
            self.spin = self.spin.lerp(movement.turn / dt, blend);
        } else if self.spin.length() > MIN_SPIN && !response.is_pointer_button_down_on() {
            self.spin *= (-dt / COASTING_SECONDS).exp();
            movement.turn = self.spin * dt;
            ui.ctx().request_repaint();
        } else {
            self.spin = DVec2::ZERO;
        }

        if response.contains_pointer() || touch.is_some() {
            let scroll = to_glam(ui.input(|input| input.smooth_scroll_delta()).to_pos2());
            let pinch = f64::from(ui.input(|input| input.zoom_delta()));
            movement.distance_factor = (-scroll.y * ZOOM_PER_POINT).exp() / pinch;
            // A trackpad's sideways swipe.
            if !is_flat {
                movement.turn.x -= scroll.x * DEGREES_PER_POINT;
            }
        }
        movement
    }

    fn use_tool(
        &mut self,
        ui: &Ui,
        response: &Response,
        at: Pos2,
        camera: &Camera,
        scene: &Scene,
        is_ui_hidden: bool,
    ) {
        let window_height = ui.input(|input| input.content_rect().height());
        let radius_in_points = self.radius * f64::from(window_height);
        let position = camera.unproject(to_glam(at), camera.distance);
        let axis = if scene.is_flat() {
            DVec3::NEG_Y
        } else {
            (position - camera.eye()).normalize()
        };
        self.pointer = Pointer {
            position,
            axis,
            radius: radius_in_points * camera.distance / camera.focal,
            hovers: true,
            ..Default::default()
        };
        if self.tool == Tool::Orbit {
            return;
        }
        let is_pressed =
            ui.input(|input| input.pointer.primary_down()) && response.is_pointer_button_down_on();
        if is_pressed {
            let is_reversed = ui.input(|input| input.modifiers.shift);
            self.push_particles(camera, scene, is_reversed);
            let a_second_on = at + ui.input(pointer_velocity);
            self.pointer.velocity =
                camera.unproject(to_glam(a_second_on), camera.distance) - position;
        }
        if is_pressed || !(is_ui_hidden || response.dragged()) {
            let alpha = if is_pressed { 120 } else { 36 };
            let stroke = Stroke::new(1.0, Color32::from_white_alpha(alpha));
            ui.painter_at(response.rect)
                .circle_stroke(at, radius_in_points as f32, stroke);
        }
    }

    fn push_particles(&mut self, camera: &Camera, scene: &Scene, is_reversed: bool) {
        // In proportion to the view, so that it feels the same in any scene, and enough to lift what has weight.
        let acceleration = self.strength * TOOL_GAIN * (camera.distance + gravity(scene));
        let sign = if is_reversed { -1.0 } else { 1.0 };
        let pointer = &mut self.pointer;
        match self.tool {
            Tool::Orbit => {}
            Tool::Attract => pointer.pull = sign * acceleration,
            Tool::Repel => pointer.pull = -sign * acceleration,
            Tool::Swirl => {
                pointer.swirl = SWIRL_TURN * sign * acceleration;
                pointer.pull = SWIRL_PULL * acceleration;
            }
            Tool::Spray => pointer.spray = SPRAY_RATE * self.strength,
        }
        pointer.hovers = false;
        if pointer.pull > 0.0 {
            pointer.damping = PULL_DAMPING;
        }
    }
}

//! The pointer over the picture: the camera's orbit, pan and zoom, and the tools that push particles.

use std::ops::RangeInclusive;

use egui::{Color32, Key, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui};
use glam::{DVec2, DVec3};

use super::{Workspace, handles};
use crate::render::Camera;
use crate::scene::Section;
use crate::sim::Pointer;

pub const TOOL_RADII: RangeInclusive<f64> = 0.02..=0.5;
const DEGREES_A_POINT: f64 = 0.3;
/// The seconds in which a thrown camera loses most of its speed.
const COASTING: f64 = 0.35;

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
        [Key::Q, Key::A, Key::D, Key::W, Key::E][self as usize]
    }
}

pub struct Viewport {
    pub tool: Tool,
    /// As a part of the window's height.
    pub radius: f64,
    pub strength: f64,
    /// Degrees a second of yaw and pitch, after a throw.
    spin: DVec2,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            tool: Tool::Attract,
            radius: 0.13,
            strength: 1.0,
            spin: DVec2::ZERO,
        }
    }
}

impl Viewport {
    pub fn resize_tool(&mut self, factor: f64) {
        self.radius = (self.radius * factor).clamp(*TOOL_RADII.start(), *TOOL_RADII.end());
    }
}

pub fn to_glam(point: Pos2) -> DVec2 {
    DVec2::new(point.x.into(), point.y.into())
}

pub fn wrap_degrees(degrees: f64) -> f64 {
    (degrees + 180.0).rem_euclid(360.0) - 180.0
}

pub fn show(root: &mut Ui, area: Rect, workspace: &mut Workspace, shows_panels: bool) {
    let window = to_glam(root.ctx().content_rect().max).max(DVec2::ONE);
    // A recording has no panel in it to make room for.
    let free = if workspace.machine.recorded_frames.is_some() {
        root.ctx().content_rect()
    } else {
        area
    };
    let uncovered = to_glam(free.size().to_pos2()) / window;
    (workspace.centre, workspace.zoom) = (
        to_glam(free.center()) / window,
        uncovered.y.min(0.4 + 0.6 * uncovered.x).clamp(0.1, 1.0),
    );
    // In egui's points, so that the display's scale plays no part.
    let scene = &workspace.document.scene;
    let mut camera = Camera::new(
        &scene[Section::Camera],
        scene.is_flat(),
        workspace.machine.time,
        window * workspace.zoom,
        workspace.centre * window,
    );
    camera.target += workspace.machine.follow;

    let response = root.interact(area, egui::Id::new("viewport"), Sense::CLICK | Sense::DRAG);
    let fingers = root.ctx().multi_touch();
    navigate(root, &response, fingers, &camera, workspace);
    workspace.pointer = Pointer::default();
    if let Some(at) = response
        .interact_pointer_pos()
        .or(response.hover_pos())
        .filter(|_| fingers.is_none() && workspace.machine.caption.is_none())
    {
        use_tool(root, &response, at, &camera, workspace);
    }
    if shows_panels && workspace.settings.handles {
        handles::show(root, area, &camera, workspace);
    }
}

fn navigate(
    ui: &Ui,
    response: &Response,
    fingers: Option<egui::MultiTouchInfo>,
    camera: &Camera,
    workspace: &mut Workspace,
) {
    let (dt, shift, scroll, pinch) = ui.input(|input| {
        (
            f64::from(input.stable_dt).clamp(1e-4, 0.25),
            input.modifiers.shift,
            input.smooth_scroll_delta(),
            input.zoom_delta(),
        )
    });
    let (viewport, flat) = (&mut workspace.viewport, workspace.document.scene.is_flat());
    let orbits = response.dragged_by(PointerButton::Secondary)
        || (response.dragged_by(PointerButton::Primary) && viewport.tool == Tool::Orbit);
    let (mut pan, mut turn, mut zoom) = (DVec2::ZERO, DVec2::ZERO, 1.0);
    let drag = to_glam(response.drag_delta().to_pos2());
    if let Some(fingers) = fingers {
        (pan, turn.x) = (
            to_glam(fingers.translation_delta.to_pos2()),
            f64::from(fingers.rotation_delta).to_degrees(),
        );
    } else if response.dragged_by(PointerButton::Middle) || (orbits && (shift || flat)) {
        pan = drag;
    } else if orbits {
        turn = drag * DVec2::new(-DEGREES_A_POINT, DEGREES_A_POINT);
        viewport.spin = viewport.spin.lerp(turn / dt, 1.0 - (-dt / 0.04).exp());
    } else if viewport.spin.length() > 0.5 && !response.is_pointer_button_down_on() {
        viewport.spin *= (-dt / COASTING).exp();
        turn = viewport.spin * dt;
        ui.ctx().request_repaint();
    } else {
        viewport.spin = DVec2::ZERO;
    }
    if response.contains_pointer() || fingers.is_some() {
        zoom = (f64::from(-scroll.y) * 0.002).exp() / f64::from(pinch);
        // A trackpad's sideways swipe.
        turn.x -= f64::from(scroll.x) * if flat { 0.0 } else { DEGREES_A_POINT };
    }
    if (pan, turn, zoom) != (DVec2::ZERO, DVec2::ZERO, 1.0) {
        workspace.document.navigate(|settings| {
            settings.set(
                "target",
                settings.vector("target")
                    - camera.axes * pan.extend(0.0) * camera.distance / camera.focal,
            );
            settings.set("yaw", wrap_degrees(settings.number("yaw") + turn.x));
            settings.set("pitch", settings.number("pitch") + turn.y);
            settings.set("distance", settings.number("distance") * zoom);
        });
    }
}

fn use_tool(ui: &Ui, response: &Response, at: Pos2, camera: &Camera, workspace: &mut Workspace) {
    let Viewport {
        tool,
        radius,
        strength,
        ..
    } = workspace.viewport;
    let (primary, shift, height) = ui.input(|input| {
        (
            input.pointer.primary_down(),
            input.modifiers.shift,
            input.content_rect().height(),
        )
    });
    let on_screen = radius * f64::from(height);
    let position = camera.unproject(to_glam(at), camera.distance);
    let axis = if workspace.document.scene.is_flat() {
        DVec3::NEG_Y
    } else {
        (position - camera.eye()).normalize()
    };
    let mut pointer = Pointer {
        position,
        axis,
        radius: on_screen * camera.distance / camera.focal,
        hovers: true,
        ..Default::default()
    };
    let is_active = primary && response.is_pointer_button_down_on() && tool != Tool::Orbit;
    if is_active {
        // In proportion to the view, so that it feels the same in any scene, and enough to lift what has weight.
        let weight: f64 = workspace
            .document
            .scene
            .active(Section::Force)
            .filter(|force| force.kind.name == "gravity")
            .map(|force| force.vector("acceleration").length())
            .sum();
        let force = strength * (2.5 * camera.distance + 2.5 * weight);
        let sign = if shift { -1.0 } else { 1.0 };
        match tool {
            Tool::Attract | Tool::Repel => {
                pointer.pull = force * if tool == Tool::Attract { sign } else { -sign }
            }
            Tool::Swirl => (pointer.swirl, pointer.pull) = (0.6 * force * sign, 0.7 * force),
            _ => pointer.spray = 0.15 * strength,
        }
        (pointer.hovers, pointer.damping) = (false, if pointer.pull > 0.0 { 3.0 } else { 0.0 });
    }
    workspace.pointer = pointer;
    if tool != Tool::Orbit && (is_active || !(workspace.hidden || response.dragged())) {
        ui.painter().circle_stroke(
            at,
            on_screen as f32,
            Stroke::new(
                1.0,
                Color32::from_white_alpha(if is_active { 120 } else { 36 }),
            ),
        );
    }
}

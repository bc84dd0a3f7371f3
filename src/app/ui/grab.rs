//! Picks a rigid body up with the pointer. It keeps its velocity when it is let go, which is a throw.

use egui::{CursorIcon, Pos2, Response, Ui};
use glam::DVec3;

use super::status::Playback;
use super::viewport::to_glam;
use crate::render::Camera;
use crate::scene::Scene;
use crate::scene::params::{Collider, Look};
use crate::sim::Grab;

#[derive(Clone, Copy)]
struct Hold {
    collider: usize,
    /// In the collider's own axes.
    point: DVec3,
    /// How far the point lay beyond the camera's target. It moves in the plane at that depth.
    depth: f64,
}

#[derive(Default)]
pub struct Hand {
    hold: Option<Hold>,
    /// Whether the button was down in the last pass.
    was_pressed: bool,
}

/// The nearest body that is drawn under a point of the window.
fn pick(at: Pos2, camera: &Camera, scene: &Scene, playback: &Playback) -> Option<Hold> {
    let eye = camera.eye();
    let ray = (camera.unproject(to_glam(at), 1.0) - eye).normalize();
    let drawn = scene.bodies().filter(|(_, block)| {
        scene.look.get(Look::COLLIDERS)
            && block.get(Collider::VISIBLE)
            && block.span.contains(playback.time)
    });
    let hits = drawn.filter_map(|(collider, _)| {
        let body = playback.body(collider)?;
        let point = eye + body.hit_by(eye, ray)? * ray;
        Some(Hold {
            collider,
            point: body.own_point(point),
            depth: camera.depth_of(point) - camera.distance,
        })
    });
    hits.min_by(|a, b| a.depth.total_cmp(&b.depth))
}

impl Hand {
    /// A press that begins on a body holds it until the release, whatever the tool.
    pub fn update(
        &mut self,
        ui: &Ui,
        response: &Response,
        camera: &Camera,
        scene: &Scene,
        playback: &Playback,
    ) -> Option<Grab> {
        let is_pressed =
            ui.input(|input| input.pointer.primary_down()) && response.is_pointer_button_down_on();
        let pick_at = |at: Option<Pos2>| pick(at?, camera, scene, playback);
        if !is_pressed {
            self.hold = None;
            if pick_at(response.hover_pos()).is_some() {
                ui.ctx().set_cursor_icon(CursorIcon::Grab);
            }
        } else if !self.was_pressed {
            self.hold = pick_at(ui.input(|input| input.pointer.press_origin()));
        }
        self.was_pressed = is_pressed;
        let hold = self.hold?;
        ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        let at = to_glam(response.interact_pointer_pos()?);
        let depth = (camera.distance + hold.depth).max(0.1 * camera.distance);
        Some(Grab {
            collider: hold.collider,
            point: hold.point,
            target: camera.unproject(at, depth),
        })
    }

    pub fn holds_a_body(&self) -> bool {
        self.hold.is_some()
    }
}

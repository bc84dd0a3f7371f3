//! From the pointer to points on lines and planes, and from rotations to Euler angles.

use std::f64::consts::TAU;

use egui::Pos2;
use glam::{DQuat, DVec3, EulerRot};

use crate::app::ui::viewport::to_glam;
use crate::render::Camera;
use crate::shader_params::quaternion;

/// A hit that is further than this many times the anchor's depth is taken to be on the horizon.
const MAX_DEPTH_RATIO: f64 = 50.0;
const CIRCLE_SEGMENTS: f64 = 72.0;

pub fn project(camera: &Camera, point: DVec3) -> Option<Pos2> {
    let pixel = camera.project(point)?;
    Some(Pos2::new(pixel.x as f32, pixel.y as f32))
}

/// The length in the scene that so many points on the screen have at a place.
pub fn length_at(camera: &Camera, place: DVec3, points: f64) -> f64 {
    points * camera.depth_of(place) / camera.focal
}

/// The unit vector from the eye to a place.
pub fn sight_line(camera: &Camera, place: DVec3) -> DVec3 {
    (place - camera.eye()).normalize_or(camera.forward())
}

/// The point under the pointer in the plane through `anchor`.
pub fn on_plane(camera: &Camera, at: Pos2, anchor: DVec3, normal: DVec3) -> Option<DVec3> {
    let eye = camera.eye();
    let ray = camera.unproject(to_glam(at), 1.0) - eye;
    let depth = (anchor - eye).dot(normal) / ray.dot(normal);
    let is_in_view = depth > 0.0 && depth < MAX_DEPTH_RATIO * camera.depth_of(anchor);
    is_in_view.then(|| eye + depth * ray)
}

/// How far along a line through `anchor` the point is that the screen shows nearest to the pointer.
pub fn along_line(camera: &Camera, at: Pos2, anchor: DVec3, axis: DVec3) -> Option<f64> {
    let start = project(camera, anchor)?;
    let step = length_at(camera, anchor, 50.0);
    let on_screen = project(camera, anchor + step * axis)? - start;
    if on_screen.length() < 1.0 {
        return None;
    }
    let heading = on_screen.normalized();
    let nearest = start + heading * heading.dot(at - start);
    let normal = sight_line(camera, anchor).reject_from_normalized(axis);
    let point = on_plane(camera, nearest, anchor, normal)?;
    Some((point - anchor).dot(axis))
}

/// Points from `centre + from`, turned about a unit normal through an angle in radians.
pub fn arc(centre: DVec3, normal: DVec3, from: DVec3, angle: f64) -> impl Iterator<Item = DVec3> {
    let segments = (angle.abs() / TAU * CIRCLE_SEGMENTS).ceil().max(1.0);
    (0..=segments as u32).map(move |segment| {
        let turn = DQuat::from_axis_angle(normal, angle * f64::from(segment) / segments);
        centre + turn * from
    })
}

/// The same angle, within half a turn of another.
pub fn unwrap_degrees(degrees: f64, near: f64) -> f64 {
    degrees + 360.0 * ((near - degrees) / 360.0).round()
}

/// Of all the Euler angles that give a rotation, those nearest to others. Keys are interpolated angle
/// by angle, so a turn of 120° about y must not become `[180, 60, 180]`.
pub fn euler_degrees(rotation: DQuat, near: DVec3) -> DVec3 {
    let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
    let mut angles = DVec3::new(x, y, z).map(f64::to_degrees);
    if 90.0 - angles.y.abs() < 1e-3 {
        // In gimbal lock x and z turn about one axis, so z stays and x takes the rest.
        let rest = quaternion(DVec3::new(0.0, angles.y, near.z)).inverse() * rotation;
        angles.x = 2.0 * rest.x.atan2(rest.w).to_degrees();
        angles.z = near.z;
    }
    let mirrored = DVec3::new(angles.x + 180.0, 180.0 - angles.y, angles.z + 180.0);
    let [first, second] = [angles, mirrored]
        .map(|angles| DVec3::from([0, 1, 2].map(|axis| unwrap_degrees(angles[axis], near[axis]))));
    if first.distance(near) <= second.distance(near) {
        first
    } else {
        second
    }
}

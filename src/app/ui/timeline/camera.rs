//! Keys the camera from the present view.

use crate::app::document::Document;
use crate::math::wrap_degrees;
use crate::scene::params::Camera;

/// Sets keys that make the camera look, at this time, as the window does now.
pub fn key_present_view(document: &mut Document, time: f64) {
    let mut view = document.camera().at(time).into_owned();
    let camera = &mut document.scene.camera;
    // The short way round from where the keys have it.
    let keyed_yaw = camera.get_at(Camera::YAW, Some(time));
    let turn = wrap_degrees(view.get(Camera::YAW) - keyed_yaw);
    view.set(Camera::YAW, keyed_yaw + turn);
    let pose = [
        Camera::TARGET.name,
        Camera::DISTANCE.name,
        Camera::YAW.name,
        Camera::PITCH.name,
    ];
    for (entry, seen) in camera.entries.iter_mut().zip(view.entries) {
        // An oscillator goes on swinging about its own centre.
        let is_still = entry.animation.is_none() && pose.contains(&entry.param.name.as_str());
        if is_still || entry.is_keyed() {
            entry.add_key(time, seen.value);
        }
    }
    document.free_view = None;
}

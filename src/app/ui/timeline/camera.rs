//! Sets the camera's keyframes from the present view.

use crate::app::document::Document;
use crate::inputs::Drive;
use crate::math::wrap_degrees;
use crate::scene::params::Camera;

/// Sets keyframes that make the camera look, at this time, as the window does now. That includes
/// what `drive` holds, whether or not it is already laid over the document.
pub fn key_present_view(document: &mut Document, drive: &Drive, time: f64) {
    let mut view = document.camera().clone();
    drive.apply_to_camera(&mut view, &document.scene);
    let camera = &mut document.scene.camera;
    let written_yaw = camera.as_written().get_at(Camera::YAW, Some(time));
    let pose = [
        Camera::TARGET.name,
        Camera::DISTANCE.name,
        Camera::YAW.name,
        Camera::PITCH.name,
    ];
    for (entry, seen) in camera.entries.iter_mut().zip(view.entries) {
        let mut value = seen.value_at(time).into_owned();
        if entry.param.name == Camera::YAW.name {
            // The short way round from where the keyframes have it.
            value = (written_yaw + wrap_degrees(value.vector().x - written_yaw)).into();
        }
        // An oscillator goes on swinging about its own centre.
        let is_still = entry.animation.is_none() && pose.contains(&entry.param.name.as_str());
        if is_still || entry.is_keyed() {
            entry.add_key(time, value);
        }
    }
    document.free_view = None;
}

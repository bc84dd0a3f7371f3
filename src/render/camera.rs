//! The orbit camera: from a scene's `[camera]` to rays and pixels.

use glam::{DMat3, DVec2, DVec3};

use crate::scene::{Block, params};

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub target: DVec3,
    pub distance: f64,
    /// Its columns are right, down and forward.
    pub axes: DMat3,
    /// The pixel that the target falls on.
    pub centre: DVec2,
    /// In pixels.
    pub focal: f64,
}

impl Camera {
    /// `size` and `centre` may be in any unit of screen length, which then stands for "pixel".
    pub fn new(settings: &Block, flat: bool, time: f64, size: DVec2, centre: DVec2) -> Self {
        let settings = params::Camera::at(settings, time);
        let yaw = (settings.yaw + settings.orbit * time).to_radians();
        let pitch = if flat { 90.0 } else { settings.pitch }.to_radians();
        let forward = -DVec3::new(
            yaw.sin() * pitch.cos(),
            pitch.sin(),
            yaw.cos() * pitch.cos(),
        );
        let right = DVec3::new(yaw.cos(), 0.0, -yaw.sin());
        Self {
            target: settings.target,
            distance: settings.distance,
            axes: DMat3::from_cols(right, forward.cross(right), forward),
            centre,
            focal: 0.5 * size.y / (0.5 * settings.fov.to_radians()).tan(),
        }
    }

    pub fn forward(&self) -> DVec3 {
        self.axes.z_axis
    }

    pub fn eye(&self) -> DVec3 {
        self.target - self.distance * self.forward()
    }

    pub fn depth_of(&self, point: DVec3) -> f64 {
        (point - self.eye()).dot(self.forward())
    }

    /// `None` for a point behind the camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let seen = self.axes.transpose() * (point - self.eye());
        (seen.z > 0.02 * self.distance).then(|| self.centre + seen.truncate() * self.focal / seen.z)
    }

    /// The point under a pixel, on the plane that faces the camera at `depth`.
    pub fn unproject(&self, pixel: DVec2, depth: f64) -> DVec3 {
        self.eye() + self.axes * ((pixel - self.centre) / self.focal).extend(1.0) * depth
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Scene;

    #[test]
    fn up_is_up_and_pixels_map_back_to_their_points() {
        let scene = Scene::parse(
            "camera = { target = [1, 2, 3], distance = 5, pitch = 0, fov = 90 }",
            "",
        )
        .unwrap();
        let camera = Camera::new(
            &scene.camera,
            false,
            0.0,
            DVec2::new(200.0, 100.0),
            DVec2::new(100.0, 50.0),
        );
        let point = DVec3::new(2.0, 4.0, 3.0);
        let pixel = DVec2::new(110.0, 30.0);
        assert!(camera.project(point).unwrap().abs_diff_eq(pixel, 1e-9));
        assert!(camera.unproject(pixel, 5.0).abs_diff_eq(point, 1e-9));
        assert_eq!(camera.project(DVec3::new(1.0, 2.0, 9.0)), None);
    }
}

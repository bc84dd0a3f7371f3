//! Glows in a polished floor. They are splatted a second time, from a camera beneath it.

use glam::{FloatExt, Mat4, Vec3};

use super::uniform::DrawnColliders;
use crate::render::view::View;
use crate::scene::params::ColliderKind;

/// `MIRROR_ROUGHNESS` in `path.wgsl`: a floor is a mirror up to the first, and none from the second.
const MIRROR_ROUGHNESS: [f32; 2] = [0.1, 0.45];
/// Head on.
const DIELECTRIC_REFLECTANCE: f32 = 0.04;
/// The blur at a roughness of 1, as a part of the picture's height.
const BLUR: f32 = 0.015;

/// The view in the highest level plane under the camera, if that is smooth enough.
pub fn mirrored_view(view: &View, drawn: &DrawnColliders) -> Option<View> {
    let eye_height = view.world_from_view.w_axis.y;
    let floors = drawn
        .colliders
        .iter()
        .zip(&drawn.materials)
        .filter(|(shape, _)| {
            let is_level = shape.rotation.x.hypot(shape.rotation.z) < 1e-4;
            shape.kind == ColliderKind::Plane as u32 && is_level && shape.position.y < eye_height
        });
    let (floor, material) = floors.max_by(|a, b| a.0.position.y.total_cmp(&b.0.position.y))?;
    let [smooth, rough] = MIRROR_ROUGHNESS;
    let gain = ((rough - material.roughness) / (rough - smooth)).min(1.0);
    let height = floor.position.y;
    let reflection = Mat4::from_translation(2.0 * height * Vec3::Y)
        * Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0));
    (gain > 0.0).then_some(View {
        view_from_world: view.view_from_world * reflection,
        world_from_view: reflection * view.world_from_view,
        is_mirrored: 1,
        mirror_height: height,
        mirror_gain: gain,
        mirror_reflectance: DIELECTRIC_REFLECTANCE
            .lerp(floor.color.powf(2.2).element_sum() / 3.0, material.metal),
        mirror_blur: BLUR * material.roughness * view.size.y as f32,
        ..*view
    })
}

//! The scene's parameters as shaders take them. The structs are generated, with their WGSL twins in
//! `shaders/lib/params.wgsl`.

use glam::{DQuat, DVec3, EulerRot, Vec3, Vec4};

use crate::gpu::shader_struct;
use crate::scene::params;

include!(concat!(env!("OUT_DIR"), "/shader_params.rs"));

/// The rotation by so many degrees about x, then y, then z.
pub fn quaternion(degrees: DVec3) -> DQuat {
    let radians = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, radians.z, radians.y, radians.x)
}

pub fn packed_rotation(degrees: DVec3) -> Vec4 {
    quaternion(degrees).as_quat().into()
}

/// Subtracts in f64, so that a place far from zero keeps its detail.
pub fn relative_to(origin: DVec3, point: DVec3) -> Vec3 {
    (point - origin).as_vec3()
}

pub fn unit_direction(direction: DVec3) -> Vec3 {
    direction.normalize_or(DVec3::Y).as_vec3()
}

// Stands in for `coupling` in a system without rigid bodies, whose kernels then bind nothing more.

fn with_live_pose(shape: Collider, row: u32, index: u32) -> Collider {
    return shape;
}

fn is_distant_body(row: u32, index: u32, point: vec3f, reach: f32) -> bool {
    return false;
}

fn body_dynamics(row: u32, index: u32) -> BodyDynamics {
    return BodyDynamics();
}

fn add_push(index: u32, push: BodyPush) {}

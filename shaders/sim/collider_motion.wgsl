// Where the colliders are within a step. A row has each one as it stands in the middle of its step,
// and times here count from then.
#include lib/shapes
#include sim/tables

fn surface_velocity(shape: Collider, point: vec3f) -> vec3f {
    return shape.velocity + cross(shape.angular_velocity, point - shape.position);
}

// The collider as it stands after some seconds.
fn advanced(shape: Collider, time: f32) -> Collider {
    var moved = shape;
    if MOVING_COLLIDERS {
        let turn = rotation_by(time * shape.angular_velocity);
        moved.position += time * shape.velocity;
        moved.rotation = multiply_quaternions(turn, shape.rotation);
    }
    return moved;
}

// Where a point that is fixed to the collider lies after some seconds.
fn carried_by(shape: Collider, point: vec3f, time: f32) -> vec3f {
    if !MOVING_COLLIDERS {
        return point;
    }
    let arm = point - shape.position;
    let swing = rotate(rotation_by(time * shape.angular_velocity), arm) - arm;
    return point + (time * shape.velocity + swing);
}

// The surface of the collider that is nearest to a point, or that the point is deepest in.
fn nearest_collider(point: vec3f, time: f32, row: u32) -> Surface {
    var nearest = Surface(vec3f(0.0), FAR);
    for (var index = 0u; index < COLLIDERS; index++) {
        let surface = collider_surface(advanced(collider_at(row, index), time), point);
        if surface.distance < nearest.distance && is_collider_active(row, index) {
            nearest = surface;
        }
    }
    return nearest;
}

// The forces of one system, in the scene's order. `sim::forces` writes this file for each system,
// and this copy is the default scene's. Values that hold still arrive as push constants, as far as
// they fit. The others are in `force_values`, where those that change have a row for each step.
#include forces/turbulence
#include forces/vortex
#include forces/attractor
#include forces/drag

fn total_acceleration(at: Probe, row: u32) -> vec3f {
    var sum = vec3f(0.0);
    {
        let force = Turbulence(
            // strength
            bitcast<f32>(pushed_forces.v0.x),
            // size
            bitcast<f32>(pushed_forces.v0.y),
            // detail
            bitcast<f32>(pushed_forces.v0.z),
            // evolve
            bitcast<f32>(params.force_values[0u + row * 1u].x),
        );
        sum += turbulence_acceleration(force, at);
    }
    {
        let force = Vortex(
            // strength
            bitcast<f32>(pushed_forces.v0.w),
            // position
            bitcast<vec3f>(vec3u(pushed_forces.v1.x, pushed_forces.v1.y, pushed_forces.v1.z)),
            // axis
            bitcast<vec3f>(vec3u(pushed_forces.v1.w, pushed_forces.v2.x, pushed_forces.v2.y)),
            // radius
            bitcast<f32>(pushed_forces.v2.z),
            // pull
            bitcast<f32>(pushed_forces.v2.w),
            // lift
            bitcast<f32>(pushed_forces.v3.x),
            // range
            bitcast<f32>(pushed_forces.v3.y),
            // falloff
            bitcast<f32>(pushed_forces.v3.z),
        );
        let weight = range_weight(at.position - force.position, force.range, force.falloff);
        sum += vortex_acceleration(force, at) * weight;
    }
    {
        let force = Attractor(
            // strength
            bitcast<f32>(pushed_forces.v3.w),
            // position
            bitcast<vec3f>(vec3u(pushed_forces.v4.x, pushed_forces.v4.y, pushed_forces.v4.z)),
            // softening
            bitcast<f32>(pushed_forces.v4.w),
            // range
            bitcast<f32>(pushed_forces.v5.x),
            // falloff
            bitcast<f32>(pushed_forces.v5.y),
        );
        let weight = range_weight(at.position - force.position, force.range, force.falloff);
        sum += attractor_acceleration(force, at) * weight;
    }
    return sum;
}

fn apply_velocity_maps(start: Probe, dt: f32, row: u32) -> vec3f {
    var at = start;
    {
        let force = Drag(
            // coefficient
            bitcast<f32>(pushed_forces.v5.z),
        );
        at.velocity = drag_velocity(force, at, dt);
    }
    return at.velocity;
}

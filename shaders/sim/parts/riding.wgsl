// The drag and the buoyancy of another system's fluid. `sim/parts/carrier_field.wgsl` has the
// layout of its volumes.
#include sim/parts/whitewater

var carrier_table: texture_3d<f32>;
var carrier_atlas: texture_3d<f32>;
var carrier_sampler: sampler;

struct Flow {
    velocity: vec3f,
    // The part of the space there that the fluid takes up.
    fill: f32,
}

fn flow_at(position: vec3f) -> Flow {
    let grid = params.ride;
    // In cells. Beyond the outermost centres, the fluid is as it is there.
    let place = clamp((position - grid.low) / grid.cell_size, vec3f(0.5), vec3f(grid.cells) - 0.5);
    let tile = vec3u(place) / grid.tile_size;
    let brick = textureLoad(carrier_table, tile, 0);
    if brick.w == 0.0 {
        return Flow();
    }
    let texel = brick.xyz + (place - vec3f(tile * grid.tile_size));
    let coordinates = texel / vec3f(textureDimensions(carrier_atlas));
    let found = textureSampleLevel(carrier_atlas, carrier_sampler, coordinates, 0.0);
    if grid.is_liquid == 0u {
        return Flow(found.xyz, 1.0);
    }
    return Flow(found.xyz / max(found.w, TINY), found.w);
}

// The mean of exp(-t) from 0 to `decay`: the part of a steady push that outlasts drag in a step.
fn mean_decay(decay: f32) -> f32 {
    // Below this the difference from 1 would be lost to rounding.
    const SERIES_BELOW = 0.03;
    if decay < SERIES_BELOW {
        return 1.0 - decay * (0.5 - decay / 6.0);
    }
    return (1.0 - exp(-decay)) / decay;
}

// The exact solution of dv/dt = push / dt - rate * v over a step, with `decay` = rate * dt.
fn dragged(velocity: vec3f, push: vec3f, decay: f32) -> vec3f {
    return velocity + (push - decay * velocity) * mean_decay(decay);
}

// Fill changes over about a cell, so the surface is a stiff spring for a particle that floats. This
// rate damps it critically, and more where the step is too long for it.
fn bobbing_damping(fill: f32, forces: vec3f) -> f32 {
    let grid = params.ride;
    let stiffness = grid.buoyancy * length(forces) / min(grid.cell_size.x, grid.cell_size.z);
    let in_surface = saturate(4.0 * min(fill, 1.0 - fill));
    return select(0.0, in_surface, grid.buoyancy > 1.0)
        * (2.0 * sqrt(stiffness) + stiffness * params.dt);
}

// Amends a kick that has changed a particle's velocity from `before`. `forces` is the part of its
// acceleration that the fluid feels too, and so answers with buoyancy.
fn ride(particle: ptr<function, Particle>, id: u32, before: vec3f, forces: vec3f, row: u32) {
    let dt = params.dt;
    let flow = flow_at((*particle).position);
    if flow.fill > 0.0 {
        let slip = before - flow.velocity;
        let push = (*particle).velocity - before - (flow.fill * params.ride.buoyancy * dt) * forces;
        let decay = params.ride.grip * flow.fill * dt;
        let free_slip = dragged(slip, push, decay);
        let damping = bobbing_damping(flow.fill, forces * FREE_AXES);
        let damped_slip = dragged(slip, push, decay + damping * dt);
        let down = unit_or_zero(forces * FREE_AXES);
        let new_slip = free_slip + down * dot(damped_slip - free_slip, down);
        (*particle).velocity = (flow.velocity + new_slip) * FREE_AXES;
    }
    leave_by_open_side(particle, id, params.ride.open_sides, row);
}

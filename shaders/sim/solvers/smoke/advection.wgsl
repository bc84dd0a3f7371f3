// MacCormack advection (Selle et al. 2008): a semi-Lagrangian step, less half the error that the
// same step taken back reveals. It is second order, and a clamp keeps it stable at any speed.

// Where the air at a place will be after some seconds, by the midpoint method.
fn traced(place: vec3f, seconds: f32) -> vec3f {
    let scale = seconds / grid.cell_size;
    let midpoint = place + 0.5 * scale * sample_centres(place).xyz;
    return place + scale * sample_centres(midpoint).xyz;
}

fn place_of_component(node: vec3i, component: u32) -> vec3f {
    return vec3f(node) + 0.5 - stagger(component);
}

// The part of the air from a place that is outside air, which has come in by an open side.
fn outside_part(place: vec3f) -> f32 {
    var beyond = 0.0;
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        let below = select(0.0, -place[axis], is_side_open(axis, false));
        let above = select(0.0, place[axis] - f32(grid.cells[axis]), is_side_open(axis, true));
        beyond = max(beyond, max(below, above));
    }
    return min(beyond, 1.0);
}

fn advected(node: vec3i, component: u32) -> f32 {
    if FLAT && component == 1u {
        return 0.0;
    }
    return sample_faces(traced(place_of_component(node, component), -params.dt), component);
}

@compute @workgroup_size(GROUP)
fn advect(thread: Thread) {
    let node = place_of_thread(thread, node_count());
    if all(node < node_count()) {
        var values: vec4f;
        for (var component = 0u; component <= HEAT; component++) {
            values[component] = advected(node, component);
        }
        textureStore(written_scratch, node, values);
    }
}

// Keeps a value within those from which a place's was interpolated.
fn limited(value: f32, place: vec3f, component: u32) -> f32 {
    let texel = texel_of(place, component) - 0.5;
    var low = FAR;
    var high = -FAR;
    for (var corner = 0u; corner < select(8u, 4u, FLAT); corner++) {
        let is_upper = unflatten(corner, GRID_AXES + 1) == vec3i(1);
        let node = vec3i(select(floor(texel), ceil(texel), is_upper));
        let found = textureLoad(faces, node, 0)[component];
        low = min(low, found);
        high = max(high, found);
    }
    return clamp(value, low, high);
}

// With the push that the air took where it set out.
fn corrected(node: vec3i, component: u32, outside: f32) -> f32 {
    let place = place_of_component(node, component);
    let source = traced(place, -params.dt);
    let ahead = texel_of(traced(place, params.dt), component) / vec3f(node_count());
    let returned = textureSampleLevel(scratch, air_sampler, ahead, 0.0)[component];
    let error = returned - textureLoad(faces, node, 0)[component];
    var value = limited(textureLoad(scratch, node, 0)[component] - 0.5 * error, source, component);
    if component != HEAT {
        value += textureSampleLevel(pushes, air_sampler, source / vec3f(grid.cells), 0.0)[component];
    }
    return mix(value, outside, outside_part(source));
}

@compute @workgroup_size(GROUP)
fn correct_advection(thread: Thread) {
    let node = place_of_thread(thread, node_count());
    if any(node >= node_count()) {
        return;
    }
    let row = node_constants.row;
    let outside = vec4f(outside_velocity(row), 0.0);
    // What half floats have lost is put back, so that slow changes add up.
    var values = as_half_floats(air[node_index(node)]) - textureLoad(faces, node, 0);
    for (var component = 0u; component <= HEAT; component++) {
        if !FLAT || component != 1u {
            values[component] += corrected(node, component, outside[component]);
        }
    }
    values.w *= exp(-model[model_index(row)].cooling * params.dt);
    air[node_index(node)] = values;
}

// Weakly compressible SPH with a cubic spline two spacings wide. Lengths here are in units of that
// width, and densities are relative to rest. The host holds the sound, the viscosity and the
// tension to what the step allows, so the solver is always stable.
#include sim/parts/neighbour_step

var<uniform> model: array<Liquid, MODEL_TABLE_LENGTH>;

const ARTIFICIAL_VISCOSITY = 0.03;
// A ceiling, so that an overfull start spreads without exploding.
const MAX_DENSITY = 1.15;
const CRUSHING_PRESSURE = 0.99 * (MAX_DENSITY - 1.0) / (MAX_DENSITY * MAX_DENSITY);
// The cohesion force repels within this distance, or the surface would break into clumps.
const COHESION_CORE = 0.45;
// That force's fourth moment, which relates its strength to the surface tension.
// `sim::solvers::sph` has the same number.
const COHESION_MOMENT = 0.0277;
// The spline's normalisation times one particle's volume.
const VOLUME = select(1.0 / PI, 10.0 / (7.0 * PI), FLAT);

// `density` replaces it with the pressure over density squared, in units of the speed of sound
// squared.
fn neighbour_value(particle: Particle, id: u32, row: u32) -> f32 {
    return 0.0;
}

// Cubic spline kernel (Monaghan 1992).
fn kernel_value(q: f32) -> f32 {
    let tails = max(vec2f(1.0, 0.5) - q, vec2f(0.0));
    return dot(tails * tails * tails, VOLUME * vec2f(2.0, -8.0));
}

// The magnitude of the kernel's gradient: minus its derivative.
fn kernel_gradient(q: f32) -> f32 {
    let tails = max(vec2f(1.0, 0.5) - q, vec2f(0.0));
    return dot(tails * tails, VOLUME * vec2f(6.0, -24.0));
}

// The density that a wall adds, as if liquid filled it, and the fall of that density with distance.
fn wall_density(distance: f32) -> vec2f {
    // Makes the smooth wall equal to a lattice of particles behind it.
    const LATTICE_OFFSET = 0.031;
    let t = max(vec2f(1.0, 0.5) - max(distance + LATTICE_OFFSET, 0.0), vec2f(0.0));
    let t4 = t * t * t * t * vec2f(32.0, -128.0);
    let value = dot(t4 * t, vec2f(1.0, 0.5) / 20.0 - t / 30.0);
    let gradient = dot(t4, vec2f(1.0, 0.5) / 4.0 - t / 5.0);
    return vec2f(value, gradient);
}

struct DensityConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    row: u32,
}

var<immediate> density_constants: DensityConstants;

@compute @workgroup_size(GROUP)
fn density(thread: Thread) {
    let constants = density_constants;
    let index = constants.first + thread_index(thread);
    if index >= constants.end || (sorted_identities[index].z & DEAD) != 0u {
        return;
    }
    let position = sorted_positions[index].xyz;
    let inverse_width = 1.0 / grid.search_radius;
    var sum = 0.0;
    let around = neighbourhood_of(position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var other = span.x; other < span.y; other++) {
            let neighbour = sorted_positions[other];
            let q = length(displacement(position, neighbour.xyz)) * inverse_width;
            sum += neighbour.w * kernel_value(q);
        }
    }
    for (var number = 0u; number < WALLS; number++) {
        let wall = wall_at(number, position, constants.row);
        sum += wall_density(wall.distance * inverse_width).x;
    }
    // The floor rules out negative pressure, which would clump the surface.
    let clamped = clamp(params.lattice_stretch * sum, 1.0, MAX_DENSITY);
    sorted_velocities[index].w = (clamped - 1.0) / (clamped * clamped);
}

fn interact(particle: ptr<function, Particle>, id: u32, index: u32, row: u32) {
    let liquid = model[model_index(row)];
    let dt = params.dt;
    let width = grid.search_radius;
    let sound_speed = liquid.sound * liquid.spacing / dt;
    let stiffness = sound_speed * sound_speed / width;
    let viscous_rate = 2.0 * liquid.viscosity / (width * width);
    let cohesion = liquid.tension / (COHESION_MOMENT * width * width);
    let damping = ARTIFICIAL_VISCOSITY * sound_speed / width;
    let own_pressure = sorted_velocities[index].w;
    var sum = vec3f(0.0);
    let around = neighbourhood_of((*particle).position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var first = span.x; first < span.y; first += NEIGHBOUR_MASK_BITS) {
            var mask = neighbour_mask((*particle).position, first, span.y);
            for (; mask != 0u; mask &= mask - 1u) {
                let other = first + firstTrailingBit(mask);
                let neighbour = sorted_positions[other];
                let offset = displacement((*particle).position, neighbour.xyz);
                let distance2 = dot(offset, offset);
                let inverse_distance = inverseSqrt(max(distance2, TINY));
                let q = distance2 * inverse_distance / width;
                let towards = offset * inverse_distance;
                let velocity_and_pressure = sorted_velocities[other];
                let relative = velocity_and_pressure.xyz - (*particle).velocity;
                let gradient = kernel_gradient(q);
                let damping_term = damping * dot(relative, towards);
                let pressure_term = stiffness * (own_pressure + velocity_and_pressure.w);
                let cohesion_term = cohesion * (q - COHESION_CORE) * (1.0 - q);
                let radial = gradient * (damping_term - pressure_term) + cohesion_term;
                let viscous = viscous_rate * gradient / max(q, 0.1);
                sum += towards * radial + relative * viscous;
            }
        }
    }
    for (var number = 0u; number < WALLS; number++) {
        let wall = wall_at(number, (*particle).position, row);
        let gradient = wall_density(wall.distance / width).y;
        let relative = wall.velocity - (*particle).velocity;
        let closing = dot(relative, wall.normal);
        // Exactly the gradient of the wall's part of the energy. Any other push would stir a
        // resting pool.
        let pressing = stiffness * own_pressure + 4.0 * damping * closing;
        sum += wall.normal * gradient * pressing;
        let slip = relative - closing * wall.normal;
        let grip = 4.0 * viscous_rate + min(wall.friction, 1.0) * damping;
        sum += slip * gradient * grip;
        if is_wall_of_body(number) && gradient > 0.0 {
            let position = (*particle).position;
            let body = body_dynamics(row, collider_of_wall(number));
            let mass = params.coupling_mass;
            let change = dt * gradient * (wall.normal * pressing + slip * grip);
            // The pressure's stiffness counts half, since a spring is stable up to twice as far.
            let normal_rate = 4.0 * damping + 0.5 * stiffness * gradient * dt / width;
            let along = normal_rate * mass_ratio(body, mass, position, wall.normal);
            var push = reaction(body, position, mass * change);
            push.response = dt * gradient * (along + grip * max_mass_ratio(body, mass, position));
            add_push(collider_of_wall(number), push);
        }
    }
    // Densities count particles and not masses, so the forces of a pair are equal and opposite
    // whatever the two weigh (Solenthaler and Pajarola 2008).
    let own = sum / relative_mass(*particle, id, row);
    kick(particle, id, own, row);
    limit_speed(particle, own, 0.5 * sound_speed, true);
    if own_pressure > CRUSHING_PRESSURE {
        count_crushed(*particle, 0.5 * sound_speed, row);
    }
}

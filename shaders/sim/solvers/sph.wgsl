//! kind = "liquid"
//! about = "A nearly incompressible liquid."
//! [params]
//! spacing = {
//!     value = 0.02, range = [0.004, 0.1], log = true, unit = "m", fixed = true,
//!     scales = "spacing",
//!     help = "The distance between particles at rest.",
//! }
//! viscosity = {
//!     value = 0, range = [0, 0.2], log = true, unit = "m²/s",
//!     help = "Kinematic viscosity, on top of the solver's own. Honey is near 0.005.",
//! }
//! tension = {
//!     value = 0, range = [0, 0.02], log = true, unit = "m³/s²",
//!     help = "Surface tension over density. Water is 0.00007; more makes rounder drops.",
//! }

// Weakly compressible SPH with a cubic spline two spacings wide. Lengths here are in units of that width,
// and densities are relative to rest. Sound is as fast as the step allows, so the solver is always stable.
#include sim/parts/neighbour_step

var<uniform> model: array<Liquid, MODEL_TABLE_LENGTH>;

// In spacings a step. `sim::solvers::sph` picks the step from the same number.
const SOUND = 0.75;
const ARTIFICIAL_VISCOSITY = 0.03;
// The spline's normalisation times one particle's volume.
const VOLUME = select(1.0 / PI, 10.0 / (7.0 * PI), FLAT);

// `density` replaces it with the pressure over density squared, in units of the speed of sound squared.
fn neighbour_value(id: u32, row: u32) -> f32 {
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
    // The offset makes the smooth wall equal to a lattice of particles behind it.
    let t = max(vec2f(1.0, 0.5) - max(distance + 0.031, 0.0), vec2f(0.0));
    let t4 = t * t * t * t * vec2f(32.0, -128.0);
    return vec2f(dot(t4 * t, vec2f(1.0, 0.5) / 20.0 - t / 30.0), dot(t4, vec2f(1.0, 0.5) / 4.0 - t / 5.0));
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
    let per_width = 1.0 / grid.search_radius;
    var sum = 0.0;
    let around = neighbourhood_of(position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var other = span.x; other < span.y; other++) {
            let near = sorted_positions[other];
            sum += near.w * kernel_value(length(displacement(position, near.xyz)) * per_width);
        }
    }
    for (var number = 0u; number < WALLS; number++) {
        sum += wall_density(wall_at(number, position, constants.row).distance * per_width).x;
    }
    // No suction, which would clump the surface, and a ceiling, so that an overfull start spreads without exploding.
    let squeezed = clamp(params.lattice_stretch * sum, 1.0, 1.15);
    sorted_velocities[index].w = (squeezed - 1.0) / (squeezed * squeezed);
}

fn interact(particle: ptr<function, Particle>, id: u32, index: u32, row: u32) {
    let liquid = model[model_index(row)];
    let dt = params.dt;
    let width = grid.search_radius;
    let sound = SOUND * liquid.spacing / dt;
    let stiffness = sound * sound / width;
    // Each is capped where an explicit step would turn unstable.
    let thickness = min(2.0 * liquid.viscosity / (width * width), 0.04 / dt);
    let cohesion = min(liquid.tension / (0.0277 * width * width), 0.3 * stiffness);
    // That pair force repels within 0.45 widths, or the surface would break into clumps. Its fourth moment
    // gives the tension, hence the 0.0277.
    let damping = ARTIFICIAL_VISCOSITY * sound / width;
    let own_pressure = sorted_velocities[index].w;
    var sum = vec3f(0.0);
    let around = neighbourhood_of((*particle).position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var first = span.x; first < span.y; first += 32u) {
            for (var found = neighbour_mask((*particle).position, first, span.y); found != 0u; found &= found - 1u) {
                let other = first + firstTrailingBit(found);
                let near = sorted_positions[other];
                let offset = displacement((*particle).position, near.xyz);
                let distance2 = dot(offset, offset);
                let inverse = inverseSqrt(max(distance2, TINY));
                let q = distance2 * inverse / width;
                let towards = offset * inverse;
                let moving = sorted_velocities[other];
                let relative = moving.xyz - (*particle).velocity;
                let fall = kernel_gradient(q);
                let along = fall * (damping * dot(relative, towards) - stiffness * (own_pressure + moving.w)) + cohesion * (q - 0.45) * (1.0 - q);
                sum += towards * along + relative * (thickness * fall / max(q, 0.1));
            }
        }
    }
    for (var number = 0u; number < WALLS; number++) {
        let side = wall_at(number, (*particle).position, row);
        let fall = wall_density(side.distance / width).y;
        let relative = side.velocity - (*particle).velocity;
        let closing = dot(relative, side.normal);
        // Exactly the gradient of the wall's part of the energy. Any other push would stir a resting pool.
        sum += side.normal * fall * (stiffness * own_pressure + 4.0 * damping * closing);
        sum += (relative - closing * side.normal) * fall * (4.0 * thickness + min(side.friction, 1.0) * damping);
    }
    kick(particle, id, sum, row);
    limit_speed(particle, 0.5 * sound);
}

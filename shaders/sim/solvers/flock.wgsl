//! about = "Birds that keep apart, match their neighbours' heading and stay together."
//! [params]
//! radius = {
//!     value = 0.05, range = [0.01, 1], log = true, unit = "m", fixed = true, scales = "spacing",
//!     help = "How far a bird sees.",
//! }
//! separation = {
//!     value = 2, range = [0, 10], unit = "1/s",
//!     help = "How hard a bird turns from those too close.",
//! }
//! alignment = {
//!     value = 4, range = [0, 20], unit = "1/s",
//!     help = "How fast a bird takes on its neighbours' velocity.",
//! }
//! cohesion = {
//!     value = 2, range = [0, 10], unit = "1/s",
//!     help = "How hard a bird turns to its neighbours' centre.",
//! }
//! min_speed = {
//!     value = 0.3, range = [0, 5], unit = "m/s", label = "least speed",
//!     help = "A bird never flies slower.",
//! }
//! max_speed = {
//!     value = 0.6, range = [0.01, 5], unit = "m/s",
//!     label = "top speed",
//!     help = "A bird never flies faster.",
//! }
//! foresight = {
//!     value = 0.6, range = [0.05, 3], unit = "s",
//!     advanced = true,
//!     help = "How long before a wall or collider a bird starts to turn.",
//! }
//! fear = {
//!     value = 10, range = [0, 40], unit = "1/s",
//!     advanced = true,
//!     help = "How hard birds flee the pointer while it hovers.",
//! }

// Boids (Reynolds 1987).
#include sim/parts/neighbour_step

var<uniform> model: array<Flock, MODEL_TABLE_LENGTH>;

// The part of its sight within which a bird feels crowded.
const PERSONAL_SPACE = 0.5;
// How hard a bird turns at a wall, in units of `max_speed / foresight`.
const WALL_AVOIDANCE = 4.0;
// Below this a bird has no heading, and picks one at random.
const STALL_SPEED = 1e-12;

fn neighbour_value(particle: Particle, id: u32, row: u32) -> f32 {
    return 0.0;
}

fn interact(particle: ptr<function, Particle>, id: u32, index: u32, row: u32) {
    let flock = model[model_index(row)];
    let dt = params.dt;
    var weight_sum = 0.0;
    var offset_sum = vec3f(0.0);
    var velocity_sum = vec3f(0.0);
    var crowding = vec3f(0.0);
    let around = neighbourhood_of((*particle).position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        // Prefetching the next position hides its latency.
        var prefetched = sorted_positions[span.x];
        for (var other = span.x; other < span.y; other++) {
            let neighbour = prefetched;
            prefetched = sorted_positions[other + 1u];
            let offset = displacement((*particle).position, neighbour.xyz);
            let distance2 = dot(offset, offset);
            if distance2 < flock.radius * flock.radius && other != index {
                weight_sum += neighbour.w;
                offset_sum += neighbour.w * offset;
                velocity_sum += neighbour.w * sorted_velocities[other].xyz;
                let inverse_distance = inverseSqrt(max(distance2, TINY));
                let intrusion = max(inverse_distance - 1.0 / (PERSONAL_SPACE * flock.radius), 0.0);
                crowding += offset * (neighbour.w * intrusion);
            }
        }
    }
    var steering = -flock.separation * crowding;
    var matching = vec3f(0.0);
    if weight_sum > 0.0 {
        steering += flock.cohesion * offset_sum / (weight_sum * flock.radius);
        let aligned = relax((*particle).velocity, velocity_sum / weight_sum, flock.alignment * dt);
        matching = (aligned - (*particle).velocity) / dt;
    }
    let clearance = flock.foresight * flock.max_speed;
    for (var number = 0u; number < WALLS; number++) {
        let wall = wall_at(number, (*particle).position, row);
        let proximity = saturate(1.0 - wall.distance / clearance);
        steering += wall.normal * (WALL_AVOIDANCE / flock.foresight) * proximity;
    }
    let pointer = params.pointer;
    if INTERACTIVE && pointer.hovers != 0u {
        // The predator is the whole line of sight, so that birds at any depth flee it.
        var away = (*particle).position - pointer.position;
        away -= pointer.axis * dot(away, pointer.axis);
        let proximity = saturate(2.0 - 2.0 * length(away) / pointer.radius);
        steering += unit_or_zero(away) * flock.fear * proximity;
    }
    kick(particle, id, matching + flock.max_speed * steering, row);

    var random = random_for(params.seed, id, 2u);
    let speed = length((*particle).velocity);
    let random_heading = next_direction(&random) * FREE_AXES;
    let direction = unit_or_zero(select(random_heading, (*particle).velocity, speed > STALL_SPEED));
    let min_speed = min(flock.min_speed, flock.max_speed);
    let flight = direction * clamp(speed, min_speed, flock.max_speed);
    // A bird that a morph holds may hover.
    let pull = morph_pull((*particle).position, id, row);
    (*particle).velocity = where_held(pull, (*particle).velocity, flight);
}

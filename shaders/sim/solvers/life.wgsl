//! about = "Species that attract and repel each other unequally, and so chase, clump and crawl."
//! [params]
//! species = {
//!     value = 6, type = "integer", range = [1, 16], strict = true,
//!     help = "How many species there are.",
//! }
//! pattern = {
//!     value = "random", choices = "random symmetric chain",
//!     advanced = true,
//!     help = "How the seed fills the matrix.",
//! }
//! matrix_seed = {
//!     value = 1, type = "integer", range = [0, 999999], limit = [0, 4294967295],
//!     advanced = true,
//!     help = "Picks the matrix. Share it, with the pattern and the species, to share the world.",
//! }
//! matrix = {
//!     value = [], type = "matrix", range = [-1, 1], strict = true,
//!     help = """How much each row's species is drawn to each column's. Entries given here \
//!         replace the seed's.""",
//! }
//! radius = {
//!     value = 0.05, range = [0.005, 0.5], log = true, unit = "m", fixed = true,
//!     scales = "spacing",
//!     help = "How far particles feel each other.",
//! }
//! strength = {
//!     value = 10, range = [0, 60], unit = "1/s²",
//!     help = "The strongest pull between two particles, in radii.",
//! }
//! core = {
//!     value = 0.3, range = [0.05, 0.9], strict = true, unit = "of radius",
//!     advanced = true,
//!     help = "The distance within which all particles repel.",
//! }
//! damping = {
//!     value = 15, range = [0, 60], unit = "1/s",
//!     help = "How fast particles lose their speed.",
//! }

#include sim/parts/neighbour_step

var<uniform> model: array<Life, MODEL_TABLE_LENGTH>;

fn neighbour_value(particle: Particle, id: u32, row: u32) -> f32 {
    return f32(species_of(id, model[model_index(row)].species));
}

const MAX_SPECIES = 16u;

// A square matrix, row by row. Threads read different entries, which a uniform would serialise.
var<storage> attractions: array<f32>;

fn interact(particle: ptr<function, Particle>, id: u32, index: u32, row: u32) {
    let life = model[model_index(row)];
    let dt = params.dt;
    let own_row = MAX_SPECIES * u32(sorted_velocities[index].w);
    var sum = vec3f(0.0);
    let around = neighbourhood_of((*particle).position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var other = span.x; other < span.y; other++) {
            let neighbour = sorted_positions[other];
            let offset = displacement((*particle).position, neighbour.xyz);
            let distance2 = dot(offset, offset);
            if distance2 < life.radius * life.radius {
                let inverse_distance = inverseSqrt(max(distance2, TINY));
                let q = distance2 * inverse_distance / life.radius;
                let attraction = attractions[own_row + u32(sorted_velocities[other].w)];
                // A tent that peaks halfway between the core and the radius.
                let tent = 1.0 - abs(2.0 * q - 1.0 - life.core) / (1.0 - life.core);
                let repulsion = 2.0 * (q / life.core - 1.0);
                let pull = select(attraction * tent, repulsion, q < life.core);
                sum += offset * (neighbour.w * pull * inverse_distance);
            }
        }
    }
    (*particle).velocity *= exp(-life.damping * dt);
    let own = sum * (life.strength * life.radius);
    kick(particle, id, own, row);
    // Life is no real material, and its chases often brush the cap with no harm. So only some
    // steps count, and it takes that many more caps to be told of.
    let is_counted = params.steps[row].number % SAMPLE_INTERVAL == 0u;
    limit_speed(particle, own, 0.5 * life.radius / dt, is_counted);
}

// Records deaths and collisions, for emitters that follow them. Each particle has a record of its
// own for each kind, so no thread appends to a list and the order of the threads cannot matter.
#include lib/particle
#include sim/tables

struct Event {
    position: vec3f,
    // A collision's speed into the surface.
    impact: f32,
    velocity: vec3f,
    tag: u32,
    // The surface's normal. It is +y for a death.
    normal: vec3f,
    // The record is news only in the world's step that has this `event_stamp`.
    stamp: u32,
}

// The deaths in id order, and then the collisions.
var<storage, read_write> events: array<Event>;

fn event_of(particle: Particle, normal: vec3f, impact: f32, row: u32) -> Event {
    var tag = particle.tag;
    // A compact particle has no colour of its own.
    if COMPACT {
        tag = pack4x8unorm(vec4f(emitter_at(row, emitter_of(particle)).color, 0.0));
    }
    let stamp = params.steps[row].event_stamp;
    return Event(particle.position, impact, particle.velocity, tag, normal, stamp);
}

fn record_death(particle: Particle, id: u32, row: u32) {
    if RECORDS_DEATHS && is_alive(particle) && is_finite_particle(particle) {
        events[id] = event_of(particle, vec3f(0.0, 1.0, 0.0), 0.0, row);
    }
}

// Of a particle's collisions in one step of the world, the hardest is kept.
fn record_collision(particle: Particle, id: u32, normal: vec3f, impact: f32, row: u32) {
    if RECORDS_COLLISIONS && impact > 0.0 && is_alive(particle) && is_finite_particle(particle) {
        let index = params.count + id;
        if events[index].stamp != params.steps[row].event_stamp || impact > events[index].impact {
            events[index] = event_of(particle, normal, impact, row);
        }
    }
}

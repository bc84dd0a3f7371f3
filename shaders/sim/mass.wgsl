// A particle's mass, which comes from its emitter or from its file.
#include lib/particle
#include sim/tables

// The points of file and text emitters, each a position and an sRGB colour. A system of imported
// particles has no use for those, and no binding to spare. There it holds each particle's home and
// mass, or without HOMING four masses to an element. The points of morphs come last in either case.
var<storage> shape_points: array<vec4u>;

fn mass_of(particle: Particle, id: u32, row: u32) -> f32 {
    if !is_imported(particle) {
        return emitter_at(row, emitter_of(particle)).particle_mass;
    } else if HAS_MASSES {
        return bitcast<f32>(shape_points[select(id / 4u, id, HOMING)][select(id % 4u, 3u, HOMING)]);
    }
    return 1.0;
}

// At least 1.
fn relative_mass(particle: Particle, id: u32, row: u32) -> f32 {
    if !UNEQUAL_MASSES {
        return 1.0;
    }
    return max(mass_of(particle, id, row) / params.reference_mass, 1.0);
}

// What a rigid body feels of it, in kilograms.
fn coupling_mass(particle: Particle, id: u32, row: u32) -> f32 {
    return params.coupling_mass * relative_mass(particle, id, row);
}

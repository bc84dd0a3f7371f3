// A particle's mass, which comes from its emitter or from its file.
#include lib/particle
#include sim/tables

// In id order.
var<storage> masses: array<f32>;

fn mass_of(particle: Particle, id: u32, row: u32) -> f32 {
    if !is_imported(particle) {
        return emitter_at(row, emitter_of(particle)).particle_mass;
    } else if HAS_MASSES {
        return masses[id];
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

// What gravity should conserve, and how far the forces are from exact. Both run at mid step, before
// the kick.
#include lib/workgroup

const PARTIAL_SUMS = 128u;

struct DiagnosticsConstants {
    row: u32,
    sampled_bodies: u32,
}

var<immediate> diagnostics_constants: DiagnosticsConstants;
// For each of PARTIAL_SUMS workgroups, its kinetic and potential energy, then its angular momentum.
// They are in the plan's units of mass and length.
// After those, the relative force error of each sampled body.
var<storage, read_write> diagnostics: array<vec4f>;

@compute @workgroup_size(GROUP)
fn sum_conserved(thread: Thread, lane: Lane) {
    var energies = vec4f(0.0);
    var angular_momentum = vec4f(0.0);
    for (var slot = thread_index(thread); slot < params.count; slot += PARTIAL_SUMS * GROUP) {
        let particle = load_back(slot);
        if is_alive(particle) {
            let mass = mass_of(particle, slot, diagnostics_constants.row) * plan.inverse_mass_unit;
            let field = field_at(slot);
            let potential = -field.w / plan.inverse_length_unit;
            let position = particle.position * plan.inverse_length_unit;
            let velocity = particle.velocity + 0.5 * params.dt * field.xyz;
            energies += 0.5 * mass * vec4f(dot(velocity, velocity), potential, 0.0, 0.0);
            angular_momentum += mass * vec4f(cross(position, velocity), 0.0);
        }
    }
    energies = group_sum(energies, lane);
    angular_momentum = group_sum(angular_momentum, lane);
    if thread.local == 0u && group_index(thread) < PARTIAL_SUMS {
        diagnostics[2u * group_index(thread)] = energies;
        diagnostics[2u * group_index(thread) + 1u] = angular_momentum;
    }
}

// One workgroup sums one sampled body's force exactly.
@compute @workgroup_size(GROUP)
fn measure_force_error(thread: Thread, lane: Lane) {
    let count = params.count;
    let slot = hash(group_index(thread)) % count;
    let softening2 = softening_squared(diagnostics_constants.row);
    var exact = vec4f(0.0);
    for (var other = thread.local; other < count; other += GROUP) {
        exact += pair_field(bodies[slot].xyz, bodies[other], softening2, false);
    }
    exact = group_sum(exact, lane);
    let sample_index = 2u * PARTIAL_SUMS + group_index(thread);
    if thread.local == 0u && group_index(thread) < diagnostics_constants.sampled_bodies {
        let error = distance(field_at(slot).xyz, exact.xyz);
        diagnostics[sample_index] = vec4f(error / max(length(exact.xyz), TINY));
    }
}

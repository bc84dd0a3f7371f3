// What gravity should conserve, and how far the forces are from exact. Both run at mid step, before `finish`.
#include lib/workgroup

const TALLIES = 128u;

// For each of TALLIES workgroups, its kinetic and potential energy, then its angular momentum.
// After those, the relative force error of each sampled body.
var<storage, read_write> findings: array<vec4f>;

@compute @workgroup_size(GROUP)
fn tally(thread: Thread, lane: Lane) {
    var energies = vec4f(0.0);
    var spin = vec4f(0.0);
    for (var slot = thread_index(thread); slot < settings(0u, 0u).count; slot += TALLIES * GROUP) {
        let particle = load_back(slot);
        if is_alive(particle) {
            let mass = mass_of(particle, slot, constants.row);
            let field = field_at(slot);
            let velocity = particle.velocity + 0.5 * settings(0u, 0u).dt * field.xyz;
            energies += 0.5 * mass * vec4f(dot(velocity, velocity), -field.w, 0.0, 0.0);
            spin += mass * vec4f(cross(particle.position, velocity), 0.0);
        }
    }
    energies = group_sum(energies, lane);
    spin = group_sum(spin, lane);
    if thread.local == 0u && group_index(thread) < TALLIES {
        findings[2u * group_index(thread)] = energies;
        findings[2u * group_index(thread) + 1u] = spin;
    }
}

// One workgroup sums one sampled body's force exactly.
@compute @workgroup_size(GROUP)
fn audit(thread: Thread, lane: Lane) {
    let count = settings(0u, 0u).count;
    let slot = hash(group_index(thread)) % count;
    var exact = vec4f(0.0);
    for (var other = thread.local; other < count; other += GROUP) {
        exact += pair_field(bodies[slot].xyz, bodies[other], pairs(constants.row, 0u).softening2, false);
    }
    exact = group_sum(exact, lane);
    let finding = 2u * TALLIES + group_index(thread);
    if thread.local == 0u && finding < arrayLength(&findings) {
        findings[finding] = vec4f(distance(field_at(slot).xyz, exact.xyz) / max(length(exact.xyz), TINY));
    }
}

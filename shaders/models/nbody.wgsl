//! about = "Every body attracts every other."
//! [params]
//! g = { value = 1, range = [0, 5], limit = [0, 1e15], unit = "m³/kg·s²", help = "The gravitational constant." }
//! softening = { value = 0.01, range = [0, 0.5], log = true, unit = "m", help = "The Plummer length within which the pull stops growing." }
//! method = { value = "auto", choices = "auto direct tree", help = "`direct` sums every pair exactly, `tree` groups far bodies, and `auto` takes the faster for the count." }
//! theta = { value = 0.5, range = [0.1, 1], strict = true, when = "method=auto|tree", help = "The tree's opening angle: a group's radius over its distance. Smaller is slower and more exact." }

// A step is `begin`, then the direct sum or the tree, which fill `fields`, then `finish`.
#include sim/in_any_order
#include sim/direct
#include sim/tree
#include sim/conservation

var<storage> masses: array<f32>;
// In id order: the position at mid step, and G times the mass, which is 0 for the dead.
var<storage, read_write> bodies: array<vec4f>;
// Acceleration, and minus the potential. The direct sum has several parts a body, a whole count apart.
var<storage, read_write> fields: array<vec4f>;

fn mass_of(particle: Particle, id: u32, row: u32) -> f32 {
    if !is_imported(particle) {
        return emitter(row, emitter_of(particle)).particle_mass;
    } else if HAS_MASSES {
        return masses[id];
    }
    return 1.0;
}

// One body's field at a place. `pairs.softening2` has a floor that keeps a body's pull on itself at
// exactly 0, with no test in the loop. Only the potential, when it is `measured`, has to leave that pair out.
fn pair_field(place: vec3f, source: vec4f, softening2: f32, measured: bool) -> vec4f {
    let offset = source.xyz - place;
    let inverse = inverseSqrt(fma(offset.x, offset.x, fma(offset.y, offset.y, fma(offset.z, offset.z, softening2))));
    let depth = source.w * inverse;
    return vec4f(offset * (depth * (inverse * inverse)), select(0.0, depth, measured && any(offset != vec3f(0.0))));
}

fn field_at(slot: u32) -> vec4f {
    var sum = vec4f(0.0);
    for (var part = 0u; part < pairs(0u, 0u).parts; part++) {
        sum += fields[part * settings(0u, 0u).count + slot];
    }
    return sum;
}

fn load_back(slot: u32) -> Particle {
    return unpack_particle(back_positions[slot], back_velocities[slot]);
}

@compute @workgroup_size(GROUP)
fn begin(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var particle: Particle;
    if constants.row == 0u {
        particle = load_front(slot);
        back_ids[slot] = slot;
    } else {
        particle = load_back(slot);
    }
    var body = vec4f(0.0);
    if is_alive(particle) {
        drift(&particle, 0.5 * settings(0u, 0u).dt, constants.row);
    }
    if is_alive(particle) && is_sound(particle) {
        body = vec4f(particle.position, model(constants.row, 0u).g * mass_of(particle, slot, constants.row));
    }
    store_back(slot, particle);
    bodies[slot] = body;
}

@compute @workgroup_size(GROUP)
fn finish(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var particle = load_back(slot);
    if is_alive(particle) {
        kick(&particle, slot, field_at(slot).xyz, constants.row);
        drift(&particle, 0.5 * settings(0u, 0u).dt, constants.row);
    }
    renew(&particle, slot, constants.row);
    store_back(slot, particle);
}

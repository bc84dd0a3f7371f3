// Births where the liquid that carries a system traps air or breaks (after Ihmsen et al. 2012).
// Riding it then makes each particle spray in the air, foam on the surface, or a bubble beneath.
//
// In each step a free slot looks at a few places that it draws at random, and is born at one with a
// chance that follows how wild the liquid is there. That needs no list of free slots, so runs
// repeat, and when slots run short, every part of the liquid gets fewer alike.

// Speeds are measured in that of a shallow wave one cell deep. Between the two values of each pair,
// births rise from none to all.
const FLOW_SPEEDS = vec2f(0.8, 3.0);
const CLOSING_SPEEDS = vec2f(0.6, 2.5);
const RISING_SPEEDS = vec2f(0.5, 2.0);
// The same for how much fuller a crest is than its surroundings.
const CREST_FILLS = vec2f(0.2, 0.5);
// In cells, the distance at which the surroundings are sampled.
const WHITEWATER_REACH = 1.5;
// Where it is thinner, the liquid is spray already.
const MIN_WHITEWATER_FILL = 0.3;

fn ramp(range: vec2f, value: f32) -> f32 {
    return saturate((value - range.x) / (range.y - range.x));
}

// From 0 to 1, how much air the liquid would take in at a point, if it were fast.
fn aeration(position: vec3f, own: Flow, wave_speed: f32) -> f32 {
    var closing = 0.0;
    var outward = vec3f(0.0);
    var mean_fill = 0.0;
    var least_fill = own.fill;
    for (var side = 0u; side < 6u; side++) {
        let axis = vec3f(vec3u(side / 2u) == vec3u(0u, 1u, 2u));
        let direction = select(-axis, axis, side % 2u == 1u);
        if FLAT && direction.y != 0.0 {
            continue;
        }
        let other = flow_at(position + WHITEWATER_REACH * params.ride.cell_size * direction);
        // A neighbour that comes head on counts whole, one that slides past half, and one that
        // leaves not at all.
        let relative = other.velocity - own.velocity;
        closing += 0.5 * other.fill * (length(relative) - dot(relative, direction));
        outward -= other.fill * direction;
        mean_fill += other.fill / select(6.0, 4.0, FLAT);
        least_fill = min(least_fill, other.fill);
    }
    let is_near_air = saturate(2.0 * (1.0 - least_fill));
    let trapped = is_near_air * ramp(CLOSING_SPEEDS, closing / wave_speed);
    let rising = dot(own.velocity, unit_or_zero(outward));
    let is_crest = ramp(CREST_FILLS, own.fill - mean_fill);
    let breaking = is_crest * ramp(RISING_SPEEDS, rising / wave_speed);
    return max(trapped, breaking);
}

// The particle is dead when none of its places has taken it.
fn give_birth_to_whitewater(id: u32, owner: Owner, birth: Birth, row: u32) -> Particle {
    let fluid = params.ride;
    var source = emitter_at(row, owner.emitter);
    var random = random_for(~params.seed, id, params.steps[row].number);
    for (var place = 0u; place < fluid.whitewater_places; place++) {
        let in_grid = (next_in_cube(&random) + 0.5) * vec3f(fluid.cells);
        let position = (fluid.low + in_grid * fluid.cell_size) * FREE_AXES;
        let chance = source.amount * fluid.whitewater_chance * params.dt;
        let threshold = next_unit(&random) / max(chance, TINY);
        let is_in_range = source.range <= 0.0 || distance(position, source.position) < source.range;
        if threshold >= 1.0 || !is_in_range {
            continue;
        }
        let flow = flow_at(position);
        let energy = ramp(FLOW_SPEEDS, length(flow.velocity) / fluid.wave_speed);
        if flow.fill < MIN_WHITEWATER_FILL || energy <= threshold {
            continue;
        }
        let is_wild = energy * aeration(position, flow, fluid.wave_speed) > threshold;
        if is_wild && nearest_collider(position, birth.time, row).distance > 0.0 {
            source.position = position;
            source.velocity += flow.velocity;
            var at_once = birth;
            at_once.lead = 0.0;
            let body = emit_body(source, id, owner.index, at_once, source.number);
            return particle_from(body, source, at_once, row);
        }
    }
    return dead_particle(emitter_tag(owner.emitter));
}

// Births from another system's events, at the end of the world's step in which they happened.
//
// This is stream compaction with one prefix sum. `flags` holds a flag for each particle of the
// source that had an event, and then one for each free slot of the emitter, both in id order. The
// free slot of rank n is born from the event of rank n / per_event. There is no atomic free list,
// so runs repeat.
#include sim/emit
#include sim/events

struct MarkEventsConstants {
    emitter: u32,
    source_count: u32,
}

struct MarkSlotsConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    emitter: u32,
    source_count: u32,
}

struct SpawnConstants {
    count: u32,
    first_id: u32,
    emitter: u32,
    source_count: u32,
    forces: PushedForces,
}

var<immediate> mark_events_constants: MarkEventsConstants;
var<immediate> mark_slots_constants: MarkSlotsConstants;
var<immediate> spawn_constants: SpawnConstants;

var<storage> source_events: array<Event>;
var<storage, read_write> flags: array<u32>;
// The exclusive prefix sums of `flags`.
var<storage> ranks: array<u32>;

fn last_row() -> u32 {
    return params.row_count - 1u;
}

fn source_event(emitter: Emitter, source_count: u32, source_id: u32) -> Event {
    let first = select(0u, source_count, emitter.mode == EMITTER_MODE_COLLISION);
    return source_events[first + source_id];
}

fn id_in_back(slot: u32, first_id: u32) -> u32 {
    if HAS_IDS {
        return back_ids[slot];
    }
    return first_id + slot;
}

fn is_free_slot(slot: u32, id: u32, emitter: u32) -> bool {
    var particle = load_back(slot);
    if COMPACT {
        particle = unpack_compact(back_positions[slot], 0u);
    }
    let is_taken = is_alive(particle) || is_waiting(particle) || is_imported(particle);
    return !is_taken && owner_of(id).emitter == emitter;
}

@compute @workgroup_size(GROUP)
fn mark_events(thread: Thread) {
    let constants = mark_events_constants;
    let source_id = thread_index(thread);
    if source_id < constants.source_count {
        let emitter = emitter_at(last_row(), constants.emitter);
        let event = source_event(emitter, constants.source_count, source_id);
        let counts = emitter.mode == EMITTER_MODE_DEATH || event.impact >= emitter.min_impact;
        flags[source_id] = u32(counts && event.stamp == params.steps[last_row()].event_stamp);
    }
}

@compute @workgroup_size(GROUP)
fn mark_free_slots(thread: Thread) {
    let constants = mark_slots_constants;
    let slot = thread_index(thread);
    if slot < constants.count {
        let id = id_in_back(slot, constants.first_id);
        flags[constants.source_count + id] = u32(is_free_slot(slot, id, constants.emitter));
    }
}

// The id of the source particle whose event has a rank, by binary search.
fn find_source(rank: u32, source_count: u32) -> u32 {
    var low = 0u;
    var high = source_count;
    while high - low > 1u {
        let middle = low + (high - low) / 2u;
        if ranks[middle] <= rank {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

// The rotation that takes +y to a unit vector.
fn rotation_from_up(direction: vec3f) -> vec4f {
    if direction.y < -0.99999 {
        return vec4f(1.0, 0.0, 0.0, 0.0);
    }
    return normalize(vec4f(direction.z, 0.0, -direction.x, 1.0 + direction.y));
}

// An emitter's position and axes are relative to the event and to the surface's normal.
fn place_at_event(emitter: Emitter, event: Event) -> Emitter {
    let turn = rotation_from_up(event.normal);
    var placed = emitter;
    placed.position = event.position + rotate(turn, emitter.position);
    placed.rotation = multiply_quaternions(turn, emitter.rotation);
    placed.velocity = rotate(turn, emitter.velocity) + emitter.inherit_velocity * event.velocity;
    if emitter.mode == EMITTER_MODE_COLLISION {
        let clearance = params.wall_margin + 1e-5 * largest(abs(event.position)) + 1e-7;
        placed.position += clearance * event.normal;
    }
    return placed;
}

@compute @workgroup_size(GROUP)
fn spawn(thread: Thread) {
    let constants = spawn_constants;
    pushed_forces = constants.forces;
    let slot = thread_index(thread);
    let event_count = ranks[constants.source_count];
    if slot >= constants.count || event_count == 0u {
        return;
    }
    let row = last_row();
    let emitter = emitter_at(row, constants.emitter);
    let id = id_in_back(slot, constants.first_id);
    let rank = ranks[constants.source_count + id] - event_count;
    if rank / emitter.per_event >= event_count || !is_free_slot(slot, id, constants.emitter) {
        return;
    }
    let source_id = find_source(rank / emitter.per_event, constants.source_count);
    let event = source_event(emitter, constants.source_count, source_id);

    let birth = Birth(params.steps[row].next_number, 0u, 0.5 * params.dt, 0.0);
    let placed = place_at_event(emitter, event);
    var body = emit_body(placed, id, rank % emitter.per_event, birth, source_id);
    body.color = mix(body.color, unpack4x8unorm(event.tag).rgb, emitter.inherit_color);
    var particle = particle_from(body, placed, birth, row);
    if ADMITS_BIRTHS {
        particle.tag |= DETACHED;
    }
    store_back(slot, id, particle, row);
    clear_attributes(slot);
}

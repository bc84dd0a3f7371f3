// Counts the times that a limit of the method has changed the physics. `sim::limits` reports them.

const LIMIT_NON_FINITE = 0u;
const LIMIT_SPEED_CAP = 1u;
const LIMIT_CRUSHED = 2u;
const LIMIT_CLOSE_ENCOUNTER = 3u;
const LIMIT_NO_ROOM = 4u;
const LIMIT_OVERLAP = 5u;
const LIMIT_STIFF_FORCE = 6u;
const LIMIT_ROUNDING = 7u;
const LIMIT_OFF_GRID = 8u;
// The first of one entry for each force: the particles that it made non-finite.
const LIMIT_FAILED_FORCE = 9u;
// The rigid bodies count with the first system.
const LIMIT_BODY_NON_FINITE = LIMIT_FAILED_FORCE + 32u;
const LIMIT_BODY_CONTACTS = LIMIT_FAILED_FORCE + 33u;
const LIMIT_SQUEEZED_AIR = LIMIT_FAILED_FORCE + 34u;
// What lasts, such as being crushed, is counted only once in so many ticks.
const SAMPLE_INTERVAL = 16u;
// Rounding is watched in the particles with ids below this.
const ROUNDING_SAMPLE = 1024u;

var<storage, read_write> limit_counts: array<atomic<u32>>;

fn count_limit(limit: u32) {
    add_to_limit(limit, 1u);
}

fn add_to_limit(limit: u32, times: u32) {
    const SATURATION = 1u << 30u;
    if atomicLoad(&limit_counts[limit]) < SATURATION {
        atomicAdd(&limit_counts[limit], times);
    }
}

// Counts the times that a limit of the method has changed the physics. `sim::limits` reports them.

const LIMIT_NON_FINITE = 0u;
const LIMIT_SPEED_CAP = 1u;
const LIMIT_CRUSHED = 2u;
const LIMIT_CLOSE_ENCOUNTER = 3u;
const LIMIT_NO_ROOM = 4u;
// The first of one entry for each force: the particles that it made non-finite.
const LIMIT_FAILED_FORCE = 8u;
// Being crushed lasts, so it is counted only once in so many ticks.
const CRUSH_INTERVAL = 16u;

var<storage, read_write> limit_counts: array<atomic<u32>>;

fn count_limit(limit: u32) {
    const SATURATION = 1u << 30u;
    if atomicLoad(&limit_counts[limit]) < SATURATION {
        atomicAdd(&limit_counts[limit], 1u);
    }
}

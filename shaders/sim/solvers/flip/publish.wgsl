// Publishes the liquid for the systems that ride it. A tile's brick has the number of its slot.
#include sim/parts/carrier_field
#include sim/solvers/flip/projection

// The fill of a cell within the liquid varies a little, and riders must not feel that.
const FULL_FILL = 0.8;
const EMPTY_FILL = 1.0 - FULL_FILL;

@compute @workgroup_size(GROUP)
fn publish_table(thread: Thread) {
    let level = finest_level(grid.table);
    if thread_index(thread) < tile_count(level) {
        let tile = unflatten(thread_index(thread), level.size);
        let slot = slot_of(grid.table, level, tile);
        if slot == NO_TILE {
            publish_empty_tile(vec3u(tile));
        } else {
            publish_tile(vec3u(tile), slot);
        }
    }
}

fn projected_velocity(cell: u32, axis: u32) -> f32 {
    if cell == NO_CELL {
        return 0.0;
    }
    return grid.max_speed * unpack_face(projected[cell][axis]).velocity;
}

@compute @workgroup_size(GROUP)
fn publish_bricks(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var texel = thread.local; texel < BRICK_TEXELS; texel += GROUP) {
            let local = cell_of_brick_texel(vec3u(0u), texel);
            let site = site_at(slot, local);
            var velocity = vec3f(0.0);
            for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                let upper = cell_index(slot, local + axis_vector(axis));
                let below = projected_velocity(site.cell, axis);
                velocity[axis] = 0.5 * (below + projected_velocity(upper, axis));
            }
            let fill = saturate((site.fill - EMPTY_FILL) / (FULL_FILL - EMPTY_FILL));
            publish_liquid(slot, texel, velocity, fill);
        }
    }
}

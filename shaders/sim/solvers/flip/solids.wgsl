// The colliders as the grid sees them.
//
// A face is open by the part of a cell's volume round it that no solid takes (Batty, Bertails and
// Bridson 2007). So a slope is no staircase, and a body displaces its true volume.
#include sim/parts/walls
#include sim/solvers/flip/grid

// In cells. A solid that is further from a cell's centre has no effect on it.
const SOLID_RANGE = 2.0;
const NO_COLLIDER = 0xffu;
const BYTE_OFFSETS = vec4u(0u, 8u, 16u, 24u);

struct CellSolids {
    // Of its three lower faces.
    open: vec3f,
    // The part of the space from which it gathers particles that is free.
    free_share: f32,
    // The collider that closes the most of each face. Of one that is open, it is the nearest.
    owners: vec3u,
    is_near_body: bool,
}

struct PackedSolids {
    open_and_free_share: u32,
    owners_and_flag: u32,
    // The normal of the nearest surface, and its distance over SOLID_RANGE. From `find_hulls` on,
    // it is the cell's Hull.
    plane: u32,
}

var<storage, read_write> solids: array<PackedSolids>;

fn solids_of(cell: u32) -> CellSolids {
    if COLLIDERS == 0u || cell == NO_CELL {
        return CellSolids(vec3f(1.0), 1.0, vec3u(NO_COLLIDER), false);
    }
    let parts = unpack4x8unorm(solids[cell].open_and_free_share);
    let bytes = (vec4u(solids[cell].owners_and_flag) >> BYTE_OFFSETS) & vec4u(0xffu);
    return CellSolids(parts.xyz, parts.w, bytes.xyz, bytes.w != 0u);
}

// Whether a point lies behind the surface that is nearest to a cell. `offset` leads there from the
// cell's centre, in cells.
fn is_hidden(plane_word: u32, offset: vec3f) -> bool {
    // Allows for the rounding of the plane.
    const TOLERANCE = 0.05;
    let plane = unpack4x8snorm(plane_word);
    return SOLID_RANGE * plane.w + dot(plane.xyz, offset) < -TOLERANCE;
}

// The velocity of the solid at a cell's lower face, along that face's axis, in the grid's units.
// A body's is what it will be if the liquid does not push it.
fn solid_velocity(owner: u32, at: vec3i, axis: u32, row: u32) -> f32 {
    if !MOVING_COLLIDERS || owner == NO_COLLIDER {
        return 0.0;
    }
    let point = face_centre(at, axis);
    var velocity = surface_velocity(collider_at(row, owner), point);
    if is_body(owner) {
        let body = body_dynamics(row, owner);
        velocity = body.free_velocity + cross(body.free_angular_velocity, point - body.centre);
    }
    return velocity[axis] / grid.max_speed;
}

// The integral of the tent function up to a distance in cells: how full a cell is that lies so deep
// behind a plane.
fn tent_integral(distance: f32) -> f32 {
    let tail = saturate(1.0 - abs(distance));
    return select(0.5 * tail * tail, 1.0 - 0.5 * tail * tail, distance > 0.0);
}

// One of the walls of `sim/parts/walls.wgsl`, with its distance in cells and within the grid's
// plane.
fn wall_on_grid(wall: u32, point: vec3f, row: u32) -> Surface {
    let found = wall_at(wall, point, row);
    let slope = max(length(found.normal * FREE_AXES), 1e-3);
    let distance = min(found.distance, 1e20) / cell_width();
    return Surface(found.normal * FREE_AXES / slope, distance / slope);
}

// How open a cell's lower face is, given the wall as it lies from that cell's centre.
fn face_opening(wall: u32, own: Surface, at: vec3i, axis: u32, row: u32) -> f32 {
    const MAX_SAMPLES = 8u;
    // Normals that are further apart belong to the two sides of a thin wall.
    const OPPOSED = -0.3;
    let centre = cell_centre(at);
    let to_neighbour = cell_centre(at - axis_vector(axis)) - centre;
    // A wall can lie between the two centres unseen only if it is near this one, which is outside
    // it.
    let samples = select(2u, MAX_SAMPLES, own.distance > 0.0 && own.distance < 1.0);
    var open = 1.0;
    var is_crossed = own.distance < 0.0;
    var last = own;
    for (var sample = 1u; sample <= samples; sample++) {
        let next = wall_on_grid(wall, centre + to_neighbour * (f32(sample) / f32(samples)), row);
        if 2u * sample == samples {
            open = saturate(0.5 + next.distance * grid.aspect[axis]);
        }
        // Two points this near to a surface, which face away from each other, have it between them.
        let straddles = last.distance + next.distance < 1.0 / f32(samples);
        is_crossed |= next.distance < 0.0 || (straddles && dot(last.normal, next.normal) < OPPOSED);
        last = next;
    }
    // A wall that is thinner than a cell closes the faces that lead through it.
    let are_outside = min(own.distance, last.distance) > 0.0;
    let is_passed = are_outside || dot(own.normal, last.normal) < OPPOSED;
    return select(open, 0.0, is_crossed && is_passed);
}

@compute @workgroup_size(GROUP)
fn sample_solids(thread: Thread) {
    let row = grid_constants.row;
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var local = thread.local; local < TILE_CELLS; local += GROUP) {
            let at = tiles[slot].origin + unflatten(local, TILE_SIZE);
            var found = solids_of(NO_CELL);
            var nearest = Surface(vec3f(0.0), SOLID_RANGE);
            var least_open = vec3f(FAR);
            for (var wall = BOX_WALLS; wall < WALLS; wall++) {
                if is_distant_wall(wall, cell_centre(at), SOLID_RANGE * cell_width(), row) {
                    continue;
                }
                let surface = wall_on_grid(wall, cell_centre(at), row);
                if surface.distance >= SOLID_RANGE {
                    continue;
                }
                let is_nearest = surface.distance < nearest.distance;
                if is_nearest {
                    nearest = surface;
                }
                let collider = collider_of_wall(wall);
                found.is_near_body |= is_body(collider);
                found.free_share *= tent_integral(surface.distance);
                for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                    var open = f32(surface.distance > 0.0);
                    if abs(surface.distance) < 1.25 {
                        open = face_opening(wall, surface, at, axis, row);
                    }
                    found.open[axis] *= open;
                    if open < least_open[axis] || (is_nearest && least_open[axis] == 1.0) {
                        least_open[axis] = open;
                        found.owners[axis] = collider;
                    }
                }
            }
            solids[slot * TILE_CELLS + local] = PackedSolids(
                pack4x8unorm(vec4f(found.open, found.free_share)),
                dot(vec4u(found.owners, u32(found.is_near_body)) << BYTE_OFFSETS, vec4u(1u)),
                pack4x8snorm(vec4f(nearest.normal, nearest.distance / SOLID_RANGE)),
            );
        }
    }
}

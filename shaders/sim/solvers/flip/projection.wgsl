// Sets up the pressure solve, and applies its result to the faces.
//
// A velocity that has no divergence on the grid still lets particles drift together, and the liquid
// would lose volume. So a second system with the same matrix finds a shift of the particles that
// restores their density, and leaves their velocity alone (Kugelstadt et al. 2019).
#include sim/solvers/flip/sites

// The part of a cell's excess volume that one step takes away, and the most excess that counts.
const CORRECTION_RATE = 0.5;
const MAX_EXCESS = 0.5;
// In cells.
const MAX_SHIFT = 0.25;
// The nearest that the surface may lie to a liquid cell's centre, as a part of the way to the next.
const MIN_SURFACE_FRACTION = 0.02;

// Each of a cell's lower faces after the pressure, and then its state.
var<storage, read_write> projected: array<vec4u>;

struct ProjectedFace {
    velocity: f32,
    // Of the density correction, in cells.
    shift: f32,
}

// A block of faces must fit in 16 KiB, so the shift takes the lowest byte of the velocity's
// mantissa.
fn pack_face(face: ProjectedFace) -> u32 {
    let shift = i32(round(127.0 * clamp(face.shift / MAX_SHIFT, -1.0, 1.0)));
    return ((bitcast<u32>(face.velocity) + 0x80u) & ~0xffu) | (bitcast<u32>(shift) & 0xffu);
}

fn unpack_face(word: u32) -> ProjectedFace {
    let shift = f32(extractBits(bitcast<i32>(word), 0u, 8u)) * (MAX_SHIFT / 127.0);
    return ProjectedFace(bitcast<f32>(word & ~0xffu), shift);
}

// How far a cell's centre lies under the surface, in cells. It is the inverse of `tent_integral`.
fn depth_of(fill: f32) -> f32 {
    let tail = sqrt(2.0 * min(fill, 1.0 - fill));
    return select(tail - 1.0, 1.0 - tail, fill > LIQUID_FILL);
}

// The ghost fluid method (Gibou et al. 2002): the pressure is 0 where the surface really lies
// between two cells, which is this part of the way from the liquid one. Ripples then need not be a
// cell high.
fn surface_fraction(one: Site, other: Site) -> f32 {
    let below = depth_of(max(one.fill, other.fill));
    let above = depth_of(min(one.fill, other.fill));
    return max(below / max(below - above, TINY), MIN_SURFACE_FRACTION);
}

// A cell near the surface is rightly less than full, so only one well within may draw particles in.
// Beside a solid it is enough that no neighbour is air, or a raft would float on a gap.
fn volume_to_correct(own: Site, excess: f32, emptiest_neighbour: f32) -> f32 {
    const WELL_WITHIN = vec2f(0.6, 0.85);
    const NOT_AIR = vec2f(LIQUID_FILL, 0.55);
    let fills = select(WELL_WITHIN, NOT_AIR, own.solids.free_share < 1.0);
    let is_within = smoothstep(fills.x, fills.y, emptiest_neighbour);
    let counted = select(is_within * excess, excess, excess > 0.0);
    return CORRECTION_RATE * clamp(counted, -MAX_EXCESS, MAX_EXCESS);
}

// Counts the particles of a cell that is overfull while it lies still, and so not by an impact. In
// the first step, it is a file that has put them so.
fn count_crushed(own: Site, excess: f32) {
    // Births alone can leave a cell a quarter overfull.
    const CRUSHED = 0.35;
    // The velocity already holds this step's gravity.
    const STILL_CELLS_A_STEP = 0.1;
    let now = params.steps[grid_constants.row];
    let is_due = now.number % SAMPLE_INTERVAL == 0u && now.is_first == 0u;
    let is_clear = own.solids.free_share == 1.0;
    let travel = largest(abs(own.velocity)) * grid.max_speed * params.dt / cell_width();
    if now.is_first != 0u && !ADMITS_BIRTHS && excess > 1.0 {
        add_to_limit(LIMIT_OVERLAP, u32(excess * grid.rest_count));
    } else if is_due && is_clear && excess > CRUSHED && travel < STILL_CELLS_A_STEP {
        add_to_limit(LIMIT_CRUSHED, u32(grid.rest_count));
    }
}

@compute @workgroup_size(GROUP)
fn build_system(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let local = unflatten(index, TILE_SIZE);
            let own = site_at(slot, local);
            var stencil = Stencil();
            if is_liquid(own) {
                var divergence = 0.0;
                var emptiest = 1.0;
                for (var side = 0u; side < SIDE_COUNT; side++) {
                    let other = site_at(slot, local + side_step(side));
                    let face = face_between(own, other, side);
                    let aspect = grid.aspect[face.axis];
                    var flux = face.open * face.velocity;
                    if face.open < 1.0 {
                        let row = grid_constants.row;
                        let solid = solid_velocity(face.owner, face.at, face.axis, row);
                        flux += (1.0 - face.open) * solid;
                    }
                    divergence += aspect * select(-flux, flux, is_upper_side(side));
                    emptiest = min(emptiest, select(1.0, other.fill, face.open > 0.0));
                    let weight = aspect * aspect * face.open;
                    if !is_liquid(other) {
                        stencil.dirichlet += weight / surface_fraction(own, other);
                    } else if is_upper_side(side) {
                        stencil.above[face.axis] = weight;
                    } else {
                        stencil.below[face.axis] = weight;
                    }
                }
                stencil.dirichlet += select(0.0, grid.compressibility, has_unknown(stencil));
                let excess = residuals[own.cell].y;
                count_crushed(own, excess);
                residuals[own.cell] = Value(-divergence, volume_to_correct(own, excess, emptiest));
            }
            store_stencil(own.cell, stencil);
        }
    }
}

fn solution_at(site: Site) -> Value {
    if !is_liquid(site) {
        return Value();
    }
    return solution[site.cell];
}

@compute @workgroup_size(GROUP)
fn project(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let local = unflatten(index, TILE_SIZE);
            let own = site_at(slot, local);
            var state = unpack_cell_state(cells[own.cell].state);
            var words = vec4u(0u);
            for (var side = 0u; side < SIDE_COUNT; side += 2u) {
                let lower = site_at(slot, local + side_step(side));
                let face = face_between(own, lower, side);
                var result = ProjectedFace(face.velocity, 0.0);
                if face.open > 0.0 && (is_liquid(own) || is_liquid(lower)) {
                    let aspect = grid.aspect[face.axis];
                    var fall = aspect * (solution_at(lower) - solution_at(own));
                    if is_liquid(own) != is_liquid(lower) {
                        fall /= surface_fraction(own, lower);
                    }
                    result.velocity = clamp(face.velocity + fall.x, -1.0, 1.0);
                    result.shift = aspect * fall.y;
                    state.is_projected[face.axis] = true;
                }
                words[face.axis] = pack_face(result);
            }
            words.w = pack_cell_state(state);
            projected[own.cell] = words;
        }
    }
}

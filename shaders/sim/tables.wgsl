// The parameter buffer: everything that the host tells a system's kernels, except the forces that
// travel as push constants. `sim::tables` fills it for a run of steps, and a row is one such step.
#include sim/specialization
#include sim/colliders/impulses

// What the pointer does. Accelerations are those near its position.
struct Pointer {
    position: vec3f,
    radius: f32,
    // The line of sight.
    axis: vec3f,
    pull: f32,
    swirl: f32,
    damping: f32,
    hovers: u32,
    velocity: vec3f,
}

// The grid of the fluid that carries the system, if one does, and how the particles feel it.
struct Ride {
    // The lower corner of the first cell.
    low: vec3f,
    grip: f32,
    cell_size: vec3f,
    // The fluid's density over the particles'.
    buoyancy: f32,
    cells: vec3u,
    open_sides: u32,
    // In cells.
    tile_size: vec3u,
    is_liquid: u32,
    // The places that a free slot of whitewater looks at in a step, and its chance a second of
    // being born at one where the liquid is wildest.
    whitewater_places: u32,
    whitewater_chance: f32,
    // That of a shallow wave one cell deep.
    wave_speed: f32,
    padding: u32,
}

// What may differ in every step.
struct Step {
    // The system's clock in ticks, as the step begins and ends. A tick is one step, unless an edit
    // has changed the step. Shaders only subtract such numbers, so they may wrap.
    number: u32,
    next_number: u32,
    // The number of the world's step that this one is part of, plus 1.
    event_stamp: u32,
    // In the middle of the step.
    time: f32,
    // A bit for each force and each collider that is between its `start` and its `stop`.
    active_forces: u32,
    active_colliders: u32,
    // The ids that the pointer's spray gives birth to.
    spray_first: u32,
    spray_count: u32,
    wall_restitution: f32,
    wall_friction: f32,
    // Whether the clock has not run before it.
    is_first: u32,
    // The seconds from the rigid bodies' state to the middle of the step.
    body_lead: f32,
}

// The slots of one emitter that may be born in one step.
struct BirthWindow {
    first: u32,
    count: u32,
    // Whether the emitter's `start` falls in this step.
    is_starting: u32,
    // The part of a birth that has built up since the last one.
    owed: f32,
}

// The morph that acts in one step. `forces/morph.wgsl` declares the scene's values among these.
struct MorphStep {
    rotation: vec4f,
    position: vec3f,
    width: f32,
    color: vec3f,
    thickness: f32,
    is_acting: u32,
    // Whether it takes over in this step, and the seconds since it did.
    is_starting: u32,
    age: f32,
    // The square root of its stiffness.
    frequency: f32,
    // Its part of `shape_points`, and the gap between them as a part of the width.
    first_point: u32,
    point_count: u32,
    point_spacing: f32,
    recolors: u32,
    burst: f32,
    stagger: f32,
    swirl: f32,
    range: f32,
    falloff: f32,
    hold: f32,
    // That of the morph from which it took over, which lasts until a particle sets out.
    earlier_hold: f32,
    // 1 if it also cancels what the particles do to each other, and otherwise 0.
    holds_model: f32,
    // A bit for each force that it cancels.
    held_forces: u32,
}

struct Params {
    // Positions on the GPU are relative to this.
    origin: vec3f,
    dt: f32,
    bounds_min: vec3f,
    seed: u32,
    bounds_max: vec3f,
    count: u32,
    row_count: u32,
    // Whether an earlier run of the same batch has left the state in the back slot.
    resumes: u32,
    // How near a particle's centre may come to a wall.
    wall_margin: f32,
    // For solvers with soft walls, the distance at which a collision counts. Otherwise 0.
    contact_distance: f32,
    // How much further apart a block's layers start than its columns.
    lattice_stretch: f32,
    // The seconds in which ages are counted.
    tick: f32,
    // Ids from this one on are dealt in rows. See `owner_of`.
    pattern_length: u32,
    // Grains and liquid measure masses against this one, and count none as lighter.
    reference_mass: f32,
    // The kilograms that rigid bodies feel of a particle of that mass.
    coupling_mass: f32,
    // The fixed-point unit of the particles' impulses on a body, over its mass, in m/s.
    impulse_unit: f32,
    // In a flat scene a body's mass is that of a slice a metre deep, of which the particles meet a
    // layer one spacing deep. Otherwise 1.
    body_depth: f32,
    // The system's place in the scene.
    system: u32,
    @align(16) pointer: Pointer,
    ride: Ride,

    // The tables. Everything above holds for the whole run.
    emitters: array<Emitter, EMITTER_TABLE_LENGTH>,
    colliders: array<Collider, COLLIDER_TABLE_LENGTH>,
    // Force values that are animated, or for which the push constants have no room.
    force_values: array<vec4u, FORCE_TABLE_LENGTH>,
    birth_windows: array<BirthWindow, BIRTH_TABLE_LENGTH>,
    morphs: array<MorphStep, MORPH_TABLE_LENGTH>,
    steps: array<Step, MAX_ROWS>,
}

var<uniform> params: Params;

// A table of `count` elements holds those that stay still once, and then its `animated` ones for
// each row.
fn table_index(row: u32, index: u32, count: u32, animated: u32) -> u32 {
    let bit = 1u << index;
    let row_length = countOneBits(animated);
    let animated_before = countOneBits(animated & (bit - 1u));
    let in_row = count - row_length + row * row_length + animated_before;
    return select(index - animated_before, in_row, (animated & bit) != 0u);
}

fn emitter_at(row: u32, index: u32) -> Emitter {
    return params.emitters[table_index(row, index, EMITTERS, ANIMATED_EMITTERS)];
}

// A rigid body has its starting pose here.
fn scene_collider_at(row: u32, index: u32) -> Collider {
    return params.colliders[table_index(row, index, COLLIDERS, ANIMATED_COLLIDERS)];
}

fn collider_at(row: u32, index: u32) -> Collider {
    return with_live_pose(scene_collider_at(row, index), row, index);
}

// Where a row's values lie in `model`, which each solver declares with its own struct.
fn model_index(row: u32) -> u32 {
    return table_index(row, 0u, 1u, ANIMATED_MODEL);
}

fn birth_window(row: u32, emitter: u32) -> BirthWindow {
    return params.birth_windows[row * EMITTERS + emitter];
}

fn is_collider_active(row: u32, index: u32) -> bool {
    return !TIMED_COLLIDERS || (params.steps[row].active_colliders & (1u << index)) != 0u;
}

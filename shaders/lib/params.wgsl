// The scene's parameters as shaders see them. The build script generates this file from the
// declarations in `src/scene/tables.toml` and in the headers of the forces and the solvers.

const BOUNDS_NONE = 0u;
const BOUNDS_BOX = 1u;
const BOUNDS_WRAP = 2u;

const LOOK_COLOR_EMITTER = 0u;
const LOOK_COLOR_SPEED = 1u;
const LOOK_COLOR_AGE = 2u;
const LOOK_COLOR_DENSITY = 3u;
const LOOK_COLOR_DIRECTION = 4u;
const LOOK_COLOR_SPECIES = 5u;
const LOOK_COLOR_HEAT = 6u;

const LIGHT_SKY_STUDIO = 0u;
const LIGHT_SKY_DAY = 1u;
const LIGHT_SKY_NIGHT = 2u;
const LIGHT_SKY_SPACE = 3u;

const EMITTER_MODE_STEADY = 0u;
const EMITTER_MODE_RATE = 1u;
const EMITTER_MODE_BURST = 2u;
const EMITTER_MODE_DEATH = 3u;
const EMITTER_MODE_COLLISION = 4u;

const EMITTER_POINT = 0u;
const EMITTER_BALL = 1u;
const EMITTER_SHELL = 2u;
const EMITTER_BOX = 3u;
const EMITTER_DISC = 4u;
const EMITTER_RING = 5u;
const EMITTER_CONE = 6u;
const EMITTER_BLOCK = 7u;
const EMITTER_PLUMMER = 8u;
const EMITTER_GALAXY = 9u;
const EMITTER_FILE = 10u;
const EMITTER_TEXT = 11u;
const EMITTER_WHITEWATER = 12u;

const COLLIDER_MODE_SOLID = 0u;
const COLLIDER_MODE_CONTAINER = 1u;
const COLLIDER_MODE_SINK = 2u;

const COLLIDER_PATTERN_PLAIN = 0u;
const COLLIDER_PATTERN_CHECKER = 1u;
const COLLIDER_PATTERN_TILES = 2u;
const COLLIDER_PATTERN_GRID = 3u;
const COLLIDER_PATTERN_STONE = 4u;
const COLLIDER_PATTERN_SAND = 5u;
const COLLIDER_PATTERN_BANDS = 6u;

const COLLIDER_PLANE = 0u;
const COLLIDER_SPHERE = 1u;
const COLLIDER_BOX = 2u;
const COLLIDER_CAPSULE = 3u;
const COLLIDER_TORUS = 4u;
const COLLIDER_HOURGLASS = 5u;
const COLLIDER_MESH = 6u;

struct Flock {
    // How far a bird sees.
    radius: f32,
    // How hard a bird turns from those too close.
    separation: f32,
    // How fast a bird takes on its neighbours' velocity.
    alignment: f32,
    // How hard a bird turns to its neighbours' centre.
    cohesion: f32,
    // A bird never flies slower.
    min_speed: f32,
    // A bird never flies faster.
    max_speed: f32,
    // How long before a wall or collider a bird starts to turn.
    foresight: f32,
    // How hard birds flee the pointer while it hovers.
    fear: f32,
}

struct Grains {
    // The radius of a grain.
    radius: f32,
    // Of one grain, as rigid bodies feel it. An emitter's own `mass` overrides it.
    density: f32,
    // Coulomb friction between grains. It sets the slope of a heap.
    friction: f32,
    // The share of their closing speed with which two grains part.
    restitution: f32,
}

struct Life {
    // How many species there are.
    species: u32,
    // How the seed fills the matrix.
    pattern: u32,
    // Picks the matrix. Share it, with the pattern and the species, to share the world.
    matrix_seed: u32,
    // How far particles feel each other.
    radius: f32,
    // The strongest pull between two particles, in radii.
    strength: f32,
    // The distance within which all particles repel.
    core: f32,
    // How fast particles lose their speed.
    damping: f32,
    padding_7: u32,
}

struct Liquid {
    // Pick `flip` for water: it is incompressible, and many times faster at large counts, but needs
    // box bounds. Pick `sph` for small or very viscous scenes, for surface tension, and where there
    // is no box.
    method: u32,
    // The distance between particles at rest.
    spacing: f32,
    // What rigid bodies float in or sink through. An emitter's own `mass` overrides it.
    density: f32,
    // Kinematic viscosity, on top of the solver's own. Honey is near 0.005.
    viscosity: f32,
    // Surface tension over density. Water is 0.00007; more makes rounder drops.
    tension: f32,
    // The speed of sound, in spacings a step.
    sound: f32,
    padding_6: u32,
    padding_7: u32,
}

struct Nbody {
    // The gravitational constant.
    g: f32,
    // The Plummer length within which the pull stops growing.
    softening: f32,
    // `direct` sums every pair exactly, `tree` groups far bodies, and `auto` takes the faster for
    // the count.
    method: u32,
    // How freely the tree treats a far group of bodies as one. Smaller is slower and more exact.
    theta: f32,
    // In length units, with a floor that keeps the pull of all the bodies finite.
    softening_squared: f32,
    padding_5: u32,
    padding_6: u32,
    padding_7: u32,
}

struct Smoke {
    // The velocity of the air outside, which blows in by one open side and out by the opposite one.
    wind: vec3f,
    // The air's cells along the longest side of the bounds. Changing it restarts the scene.
    resolution: u32,
    // The sides of the bounds that are solid: all, all but the top, only the floor, all but the two
    // ends along x, or none. A particle that leaves by an open side ends.
    walls: u32,
    // The acceleration of air with a heat of 1, against gravity or else upwards. Below 0 it sinks,
    // as ink does.
    buoyancy: f32,
    // Heat falls by a factor of e in one over this many seconds.
    cooling: f32,
    // Vorticity confinement, which feeds the small eddies that the grid would smooth away.
    swirl: f32,
    // More of them keep the air's volume more exactly, and take longer.
    iterations: u32,
    padding_7: u32,
    padding_8: u32,
    padding_9: u32,
}

struct Emitter {
    // Turns the emitter about x, then y, then z.
    rotation: vec4f,
    // Turns a block's lattice, so that it fills against gravity.
    lattice_rotation: vec4f,
    // The centre, or a cone's tip.
    position: vec3f,
    // One of the constants above.
    kind: u32,
    // The full width, height and depth.
    size: vec3f,
    // The length of the shape's longest side.
    width: f32,
    // Throws all the particles together.
    velocity: vec3f,
    // The radius; the scale length of a Plummer sphere or of a galaxy's disc.
    radius: f32,
    // The size of a box in which each burst picks its own place.
    scatter: vec3f,
    // A disc's height, the depth added to a file or a text, or the diameter of a ring's tube.
    thickness: f32,
    // The colour of its particles.
    color: vec3f,
    // The empty middle of the disc.
    hole: f32,
    // The velocity that its animation gives it.
    path_velocity: vec3f,
    // From the tip to the base.
    height: f32,
    // The same for its rotation, in radians a second.
    path_spin: vec3f,
    // How readily the liquid makes it, as far as the emitter has free slots.
    amount: f32,
    // Squeezes a block's columns to fit it, and spreads its layers to match.
    lattice_scale: vec3f,
    // The distance from its position within which it is born. 0 is no limit.
    range: f32,
    // The share of the mass in the central bulge.
    bulge: f32,
    // The share of the mass outside the bulge that lies in the dark halo.
    halo: f32,
    // The share of the disc that is cold clouds of dust. Among glowing stars they are drawn as
    // smoke, with the look's `opacity`.
    dust: f32,
    // Random motion in the disc. Near 1 it grows arms; below that it breaks into clumps.
    warmth: f32,
    // The launch speed along the emitter's y axis.
    speed: f32,
    // How far launches stray from the axis. 180 is every way.
    spread: f32,
    // The share of the launch speed that a particle may lack.
    speed_variation: f32,
    // Starts the particles turning about the emitter's y axis.
    spin: f32,
    // At 1, starts the particles on circular paths about that axis under the scene's forces.
    orbit: f32,
    // In smoke, the heat that it gives the air where it emits. At 0 it leaves the air's heat as it
    // is.
    heat: f32,
    // The share of the source particle's velocity that is added.
    inherit_velocity: f32,
    // `steady` keeps all its particles alive, `rate` releases so many a second, and `burst`
    // releases them in groups. `death` and `collision` release them where a particle of `source`
    // dies, or hits a collider or a wall.
    mode: u32,
    // Births a second. When its slots run out, the oldest particles are reborn.
    rate: f32,
    // Births for each event, as far as the emitter has free slots.
    per_event: u32,
    // The least speed into the surface that counts, so that resting particles make no events.
    min_impact: f32,
    // The share by which a life may be longer or shorter.
    lifetime_variation: f32,
    // How far the hue varies between particles, or between bursts or events.
    color_variation: f32,
    // How much of the source particle's colour replaces the emitter's.
    inherit_color: f32,
    // Its index among the system's emitters.
    number: u32,
    // It takes this many in 65,536 of the ids that earlier emitters leave.
    portion: u32,
    // How many ids it has in all.
    slots: u32,
    // How many of them come after the ids that are dealt by portion.
    tail_slots: u32,
    // The lifetime in ticks.
    life_steps: f32,
    // The distance between the points of a block's lattice.
    spacing: f32,
    // How far outside its shape grains or liquid may be born when there is no room inside.
    spill: f32,
    // Whether its grains or liquid only fit into its shape on a lattice.
    is_crowded: u32,
    // The mass of one of its particles.
    particle_mass: f32,
    // G times the mass of all its particles.
    gravitational_parameter: f32,
    // Where the points of its file or text start in `shape_points`.
    first_point: u32,
    // How many such points it has.
    point_count: u32,
    padding_48: u32,
    padding_49: u32,
}

struct Aizawa {
    // The growth along the axis.
    a: f32,
    // The height at which orbits start to widen.
    b: f32,
    // The turn rate about the axis.
    d: f32,
    // The flow's own time that passes in one second.
    speed: f32,
    // The length of one unit of the equations.
    size: f32,
    // How fast a particle takes on the flow's velocity. Lower it to let other forces in.
    grip: f32,
    // Where the equations' origin lies. Their z points up.
    position: vec3f,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Attractor {
    // G times the mass at the point. A negative value repels.
    strength: f32,
    // The point that it pulls towards.
    position: vec3f,
    // The distance within which the pull stops growing.
    softening: f32,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Drag {
    // Speed falls by a factor of e in one over this many seconds.
    coefficient: f32,
}

struct Gravity {
    // The acceleration of every particle.
    acceleration: vec3f,
}

struct Halvorsen {
    // The damping.
    a: f32,
    // The flow's own time that passes in one second.
    speed: f32,
    // The length of one unit of the equations.
    size: f32,
    // How fast a particle takes on the flow's velocity. Lower it to let other forces in.
    grip: f32,
    // Where the equations' origin lies. Their z points up.
    position: vec3f,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Home {
    // The acceleration for each metre from home. Add drag to let particles settle.
    stiffness: f32,
}

struct Lorenz {
    // The drive. Chaos sets in near 24.7.
    rho: f32,
    // How fast x follows y.
    sigma: f32,
    // The damping of z.
    beta: f32,
    // The flow's own time that passes in one second.
    speed: f32,
    // The length of one unit of the equations.
    size: f32,
    // How fast a particle takes on the flow's velocity. Lower it to let other forces in.
    grip: f32,
    // Where the equations' origin lies. Their z points up.
    position: vec3f,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Magnetic {
    // How fast a particle circles at the field's position.
    strength: f32,
    // The middle of the field.
    position: vec3f,
    // The direction of the field there.
    axis: vec3f,
    // Pinches the field along its axis into a bottle that traps particles.
    mirror: f32,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Morph {
    // The length of the shape's longest side.
    width: f32,
    // The shape's centre.
    position: vec3f,
    // Turns the shape about x, then y, then z.
    rotation: vec4f,
    // The colour of a word, or of a file that has none of its own.
    color: vec3f,
    // The acceleration for each metre from the point. At 25 the way takes about a second.
    stiffness: f32,
    // The speed with which it throws the particles apart as it starts.
    burst: f32,
    // The time over which the particles set out, from the shape's left to its right.
    stagger: f32,
    // How far their paths curl on the way. At 0 they are straight.
    swirl: f32,
    // How much it cancels the forces that started no later than it. Later ones act in full.
    hold: f32,
    // Gives the particles the shape's colours, whatever the look colours them by.
    recolor: u32,
    // The depth that is added to the shape.
    thickness: f32,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Spring {
    // The acceleration for each metre of stretch.
    stiffness: f32,
    // The anchor.
    position: vec3f,
    // The length at which the spring is slack.
    length: f32,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Thomas {
    // The damping. The lower it is, the wider the chaos.
    b: f32,
    // The flow's own time that passes in one second.
    speed: f32,
    // The length of one unit of the equations.
    size: f32,
    // How fast a particle takes on the flow's velocity. Lower it to let other forces in.
    grip: f32,
    // Where the equations' origin lies. Their z points up.
    position: vec3f,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Turbulence {
    // The typical acceleration.
    strength: f32,
    // The width of the largest eddies.
    size: f32,
    // The strength of finer eddies on top of them.
    detail: f32,
    // How fast the pattern changes.
    evolve: f32,
}

struct Vortex {
    // The push round the axis, at the edge of the core.
    strength: f32,
    // A point on the axis.
    position: vec3f,
    // The direction of the axis.
    axis: vec3f,
    // The core's radius. Outside it the force falls with distance.
    radius: f32,
    // The pull towards the axis, at the edge of the core.
    pull: f32,
    // The push along the axis, in the middle of the core.
    lift: f32,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Wind {
    // The velocity of the air.
    velocity: vec3f,
    // How fast a particle takes on the air's velocity.
    grip: f32,
    // The centre of its range, if it has one.
    position: vec3f,
    // The distance from its position at which it ends. 0 is no limit.
    range: f32,
    // The outer part of the range, over which it fades smoothly.
    falloff: f32,
}

struct Collider {
    // Turns the collider about x, then y, then z.
    rotation: vec4f,
    // The centre.
    position: vec3f,
    // One of the constants above.
    kind: u32,
    // The full width, height and depth.
    size: vec3f,
    // The length of the mesh's longest side. The middle of its bounding box is at `position`.
    width: f32,
    // The velocity with which a rigid body starts.
    velocity: vec3f,
    // `solid` keeps particles out, `container` keeps them in, and `sink` ends the lives of those
    // that touch it.
    mode: u32,
    // The colour that it is drawn in.
    color: vec3f,
    // The radius; for a torus, to the middle of its tube.
    radius: f32,
    // In radians a second. In a system's table, this and `velocity` are what its animation gives
    // it.
    angular_velocity: vec3f,
    // The length between a capsule's end centres, or an hourglass's full height.
    height: f32,
    // The diameter of a torus's tube, or of an hourglass's neck.
    thickness: f32,
    // The share of its speed into the surface that a particle keeps.
    restitution: f32,
    // Coulomb friction along the surface.
    friction: f32,
    // Whether it is drawn.
    visible: u32,
    // A rigid body's number among the scene's bodies.
    body: u32,
    // How far its surface is drawn in, while it grows into grains or liquid.
    inset: f32,
    // The speed at which that surface moves outwards.
    growth: f32,
    // The spacing of a mesh's distance field.
    voxel: f32,
    // That field's first texel in the atlas: x in the low 16 bits, and z above them.
    atlas_corner: u32,
    padding_20: u32,
    padding_21: u32,
    padding_22: u32,
}

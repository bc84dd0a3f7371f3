// The structure of one system, as constants, so that a kernel holds no code for what the system
// lacks. The values here are the default scene's. `sim::program` replaces them for each system.
#include lib/params

const BOUNDS = 0u;
const EMITTERS = 4u;
const COLLIDERS = 0u;
// A bit for each kind that the system has.
const EMITTER_KINDS = 34u;
const COLLIDER_KINDS = 0u;
// A bit for each collider that is a rigid body.
const BODIES = 0u;

// A bit for each animated element of a table, and the table's length. See `sim/tables.wgsl`.
const ANIMATED_EMITTERS = 0u;
const ANIMATED_COLLIDERS = 0u;
const ANIMATED_MODEL = 0u;
const EMITTER_TABLE_LENGTH = 4u;
const COLLIDER_TABLE_LENGTH = 1u;
const MODEL_TABLE_LENGTH = 1u;
const FORCE_TABLE_LENGTH = 128u;
const BIRTH_TABLE_LENGTH = 1u;
const MORPH_TABLE_LENGTH = 1u;
// The most steps in one run.
const MAX_ROWS = 128u;

// Each particle is one word. See `lib/compact.wgsl`.
const COMPACT = false;
// The solver may reorder the particles, so each carries its id. Otherwise the slot is the id.
const HAS_IDS = false;
// Imported particles have masses of their own.
const HAS_MASSES = false;
// Not all the particles weigh the same.
const UNEQUAL_MASSES = false;
const FLAT = false;
// There is a window, and so a pointer.
const INTERACTIVE = false;
// Some emitter has a lifetime.
const MORTAL = true;
// Some emitter starts its particles on orbits.
const ORBITS = true;
// Some emitter is not simply steady, so births follow `birth_windows`.
const TIMED_BIRTHS = false;
// Some collider may move.
const MOVING_COLLIDERS = false;
// Particles push rigid bodies at all, and they do so through soft walls. See
// `sim::properties::BodyCoupling`.
const PUSHES_BODIES = false;
const PENALTY_COUPLING = false;
// A newborn waits until there is room for it. See `sim/parts/admission.wgsl`.
const ADMITS_BIRTHS = false;
// Some collider has a `start` or a `stop`.
const TIMED_COLLIDERS = false;
// Particles neither bounce off a wall nor stick to it.
const SLIDES_ON_WALLS = false;
// Some collider is a box that keeps particles in.
const BOX_CONTAINERS = false;
const CUSTOM_FORCES = false;
// Some force needs to know where each particle began.
const HOMING = false;
// Some force is a morph.
const MORPHS = false;
// Some emitter of this system follows events.
const EVENT_BIRTHS = false;
// Some emitter of any system follows this system's deaths, or its collisions.
const RECORDS_DEATHS = false;
const RECORDS_COLLISIONS = false;

// What the film has held in this frame, so that a resolve can skip the rest. The flags are lowered
// as a frame ends. `render::film` binds one buffer under both names.

// `render::view::FILM_LEVELS` is the same number.
const FILM_FLAG_COUNT = 7u;
// This flag says that a sum has overflowed its field. Flag n, from 2 on, says that level n has had
// light.
const CARRY_FLAG = 0u;

var<storage, read_write> raised_flags: array<atomic<u32>>;
var<storage> film_flags: array<u32>;

fn raise_flag(flag: u32) {
    atomicStore(&raised_flags[flag], 1u);
}

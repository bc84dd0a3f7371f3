// How a carrier publishes its fluid, in two levels so that a sparse one takes little room.
//
// The table has a texel for each tile. Its `w` is 0 for a tile with no fluid. Otherwise it is 1,
// and `xyz` is the texel of the atlas that holds the tile's first cell. The cells round the tile
// lie round it there too, as an apron, so one trilinear fetch serves any point of the tile.
//
// A texel of the atlas stands at its cell's centre. A liquid's holds velocity times fill, and fill,
// from 0 to 1. Air's holds velocity, and a `w` that riders ignore.
#include sim/parts/tiles/cells

var published_table: texture_storage_3d<rgba16float, write>;
var published_atlas: texture_storage_3d<rgba16float, write>;

const CARRIER_TILE = vec3u(TILE_SIZE);
const BRICK_APRON = vec3u(GRID_AXES);
const BRICK_SIZE = CARRIER_TILE + 2u * BRICK_APRON;
const BRICK_TEXELS = BRICK_SIZE.x * BRICK_SIZE.y * BRICK_SIZE.z;
// The largest half float.
const MAX_HALF = 65504.0;

// The place of an index in a box, with x running fastest.
fn place_in_box(index: u32, size: vec3u) -> vec3u {
    return vec3u(unflatten(index, vec3i(size)));
}

fn brick_corner(brick: u32) -> vec3u {
    return BRICK_SIZE * place_in_box(brick, textureDimensions(published_atlas) / BRICK_SIZE);
}

fn publish_empty_tile(tile: vec3u) {
    textureStore(published_table, tile, vec4f(0.0));
}

fn publish_tile(tile: vec3u, brick: u32) {
    textureStore(published_table, tile, vec4f(vec3f(brick_corner(brick) + BRICK_APRON), 1.0));
}

// For a carrier whose atlas is simply its whole grid, where the tiles are each other's aprons.
fn publish_dense_tile(tile: vec3u) {
    textureStore(published_table, tile, vec4f(vec3f(tile * CARRIER_TILE), 1.0));
}

// The cell that one of the BRICK_TEXELS of a tile's brick stands for. It may lie outside the grid.
fn cell_of_brick_texel(tile: vec3u, texel: u32) -> vec3i {
    return vec3i(tile * CARRIER_TILE + place_in_box(texel, BRICK_SIZE)) - vec3i(BRICK_APRON);
}

fn publish_liquid(brick: u32, texel: u32, velocity: vec3f, fill: f32) {
    let weighted = clamp(fill * velocity, vec3f(-MAX_HALF), vec3f(MAX_HALF));
    let place = brick_corner(brick) + place_in_box(texel, BRICK_SIZE);
    textureStore(published_atlas, place, vec4f(weighted, fill));
}

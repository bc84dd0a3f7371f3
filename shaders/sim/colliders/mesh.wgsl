// A mesh collider's signed distance field. `sim::colliders::mesh` bakes it, and sets the
// collider's `size` to the box that the field covers.

// For each node, the gradient and the distance in voxels.
var mesh_atlas: texture_3d<f32>;
var mesh_sampler: sampler;

const HAS_MESHES = true;
const MESH_ENTRY_ROUNDS = 3;

// `point` is in the collider's own axes. From outside the field's box, the distance is that along
// the way through the point where it enters the box. Each round aims that way at the nearest point
// of the surface that the last round found.
fn mesh_surface(shape: Collider, point: vec3f) -> Surface {
    let half_size = 0.5 * shape.size;
    let corner = vec3f(vec3u(shape.atlas_corner & 0xffffu, 0u, shape.atlas_corner >> 16u));
    let atlas_size = vec3f(textureDimensions(mesh_atlas));
    var entry = clamp(point, -half_size, half_size);
    var found: Surface;
    for (var round = 0; round < MESH_ENTRY_ROUNDS; round++) {
        let texel = corner + 0.5 + (entry + half_size) / shape.voxel;
        let value = textureSampleLevel(mesh_atlas, mesh_sampler, texel / atlas_size, 0.0);
        let normal = round_surface(value.xyz, 0.0).normal;
        found = Surface(normal, value.w * shape.voxel + distance(point, entry));
        if all(entry == point) {
            break;
        }
        let foot = entry - value.w * shape.voxel * normal;
        let way = point - foot;
        let exits = (half_size - foot * sign(way)) / max(abs(way), vec3f(1e-9 * shape.voxel));
        entry = clamp(foot + least(exits) * way, -half_size, half_size);
    }
    return found;
}

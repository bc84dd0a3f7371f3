// A mesh collider's signed distance field. `sim::colliders::mesh` bakes it, and sets the
// collider's `size` to the box that the field covers.

// For each node, the gradient and the distance in voxels.
var mesh_atlas: texture_3d<f32>;
// The same, with smooth normals for the picture.
var mesh_shading: texture_3d<f32>;
var mesh_sampler: sampler;

const HAS_MESHES = true;
const MESH_ENTRY_ROUNDS = 3;
// In voxels.
const MESH_SHADING_LIFT = 0.5;

// Points here are in the collider's own axes.
fn atlas_place(shape: Collider, point: vec3f) -> vec3f {
    let corner = vec3f(vec3u(shape.atlas_corner & 0xffffu, 0u, shape.atlas_corner >> 16u));
    let texel = corner + 0.5 + (point + 0.5 * shape.size) / shape.voxel;
    return texel / vec3f(textureDimensions(mesh_atlas));
}

// At a point of the surface. It is taken just outside, clear of any buried faces, and averaged over
// a voxel, which hides the lattice along sharp edges.
fn mesh_shading_normal(shape: Collider, point: vec3f) -> vec3f {
    let lifted = point + MESH_SHADING_LIFT * shape.voxel * mesh_surface(shape, point).normal;
    var sum = vec3f(0.0);
    for (var number = 0u; number < 8u; number++) {
        let corner = vec3f((vec3u(number) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) - 0.5;
        let place = atlas_place(shape, lifted + corner * shape.voxel);
        sum += textureSampleLevel(mesh_shading, mesh_sampler, place, 0.0).xyz;
    }
    return unit_or_zero(sum);
}

// From outside the field's box, the distance is measured through the point where the way to the
// surface enters the box. Each round aims that way at the nearest point that the last one found.
fn mesh_surface(shape: Collider, point: vec3f) -> Surface {
    let half_size = 0.5 * shape.size;
    var entry = clamp(point, -half_size, half_size);
    var found: Surface;
    for (var round = 0; round < MESH_ENTRY_ROUNDS; round++) {
        let value = textureSampleLevel(mesh_atlas, mesh_sampler, atlas_place(shape, entry), 0.0);
        let normal = round_surface(value.xyz, 0.0).normal;
        let height = value.w * shape.voxel;
        if all(entry == point) {
            return Surface(normal, height);
        }
        let foot = entry - height * normal;
        let way = point - foot;
        found = Surface(unit_or_zero(way), height + distance(point, entry));
        let exits = (half_size - foot * sign(way)) / max(abs(way), vec3f(1e-9 * shape.voxel));
        entry = clamp(foot + least(exits) * way, -half_size, half_size);
    }
    return found;
}

// Stands in for `sim/colliders/mesh.wgsl` in a module that has no mesh, which then binds no atlas.

const HAS_MESHES = false;

fn mesh_surface(shape: Collider, point: vec3f) -> Surface {
    return Surface(vec3f(0.0, 1.0, 0.0), FAR);
}

fn mesh_shading_normal(shape: Collider, point: vec3f) -> vec3f {
    return vec3f(0.0, 1.0, 0.0);
}

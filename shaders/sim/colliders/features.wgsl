// The points and edges of a collider that are tested against another's signed distance.
//
// Each is the centre of a small ball that touches the surface from inside. So the corners of two
// equal boxes in a stack lie over each other's faces, and not on edges where no normal is defined.
#include lib/shapes

const FEATURE_POINT = 0u;
// An edge is searched from its start alone, so a straight one is listed once from each end.
const FEATURE_SEGMENT = 1u;
// About the collider's y axis.
const FEATURE_ARC = 2u;

// The radius of those balls on a sharp edge, as a part of the thinner collider's thickness.
const EDGE_ROUNDING = 0.03;
const BOX_FEATURES = 8u + 24u + 1u;
const CAPSULE_PIECES = 4u;
const RING_PIECES = 16u;
const MERIDIANS = 12u;
// A point at the neck, and each cone's side from both ends.
const MERIDIAN_FEATURES = 5u * MERIDIANS;
const MESH_FEATURES = 256u;

// For each collider that is a mesh, the centres and radii of its balls at a width of 1.
var<storage> mesh_features: array<vec4f>;

// In the collider's own axes.
struct Feature {
    start: vec3f,
    end: vec3f,
    radius: f32,
    kind: u32,
}

// The least width of a shape.
fn thickness_of(shape: Collider) -> f32 {
    if shape.mode == COLLIDER_MODE_CONTAINER || has_kind(shape, COLLIDER_PLANE) {
        return FAR;
    } else if has_kind(shape, COLLIDER_BOX) {
        return least(shape.size);
    } else if has_kind(shape, COLLIDER_MESH) {
        return 0.5 * least(shape.size);
    } else if has_kind(shape, COLLIDER_TORUS) {
        return shape.thickness;
    } else if has_kind(shape, COLLIDER_HOURGLASS) {
        return min(2.0 * shape.radius, shape.height);
    }
    return 2.0 * shape.radius;
}

fn feature_count(shape: Collider) -> u32 {
    let is_solid = shape.mode == COLLIDER_MODE_SOLID;
    if has_kind(shape, COLLIDER_HOURGLASS) {
        return MERIDIAN_FEATURES + select(0u, 4u * RING_PIECES, is_solid);
    } else if !is_solid {
        return 0u;
    } else if has_kind(shape, COLLIDER_BOX) {
        return BOX_FEATURES;
    } else if has_kind(shape, COLLIDER_MESH) {
        return MESH_FEATURES;
    } else if has_kind(shape, COLLIDER_CAPSULE) {
        return 3u * CAPSULE_PIECES + 1u;
    } else if has_kind(shape, COLLIDER_TORUS) {
        return 2u * RING_PIECES;
    }
    return u32(has_kind(shape, COLLIDER_SPHERE));
}

fn point_feature(centre: vec3f, radius: f32) -> Feature {
    return Feature(centre, centre, radius, FEATURE_POINT);
}

fn segment_feature(a: vec3f, b: vec3f, radius: f32, is_reversed: bool) -> Feature {
    return Feature(select(a, b, is_reversed), select(b, a, is_reversed), radius, FEATURE_SEGMENT);
}

fn on_ring(radius: f32, height: f32, turns: f32) -> vec3f {
    return vec3f(radius * cos(TAU * turns), height, radius * sin(TAU * turns));
}

fn ring_feature(ring_radius: f32, height: f32, radius: f32, number: u32) -> Feature {
    let piece = f32(number / 2u);
    let start = on_ring(ring_radius, height, piece / f32(RING_PIECES));
    let end = on_ring(ring_radius, height, (piece + 1.0) / f32(RING_PIECES));
    return Feature(start, end, radius, select(FEATURE_POINT, FEATURE_ARC, number % 2u == 1u));
}

// Each corner with its three edges, and then the largest ball inside, which parts deep overlaps.
fn box_feature(size: vec3f, rounding: f32, number: u32) -> Feature {
    if number == BOX_FEATURES - 1u {
        return point_feature(vec3f(0.0), 0.5 * least(size) - rounding);
    }
    let is_high = (vec3u(number) & vec3u(4u, 8u, 16u)) != vec3u(0u);
    let corner = (0.5 * size - rounding) * select(vec3f(-1.0), vec3f(1.0), is_high);
    let end = select(corner, -corner, vec3u(number % 4u) == vec3u(1u, 2u, 3u));
    let kind = select(FEATURE_SEGMENT, FEATURE_POINT, number % 4u == 0u);
    return Feature(corner, end, rounding, kind);
}

fn capsule_feature(shape: Collider, number: u32) -> Feature {
    let piece = vec3f(0.0, shape.height / f32(CAPSULE_PIECES), 0.0);
    let low = (f32(number / 3u) - 0.5 * f32(CAPSULE_PIECES)) * piece;
    if number % 3u == 0u {
        return point_feature(low, shape.radius);
    }
    return segment_feature(low, low + piece, shape.radius, number % 3u == 2u);
}

fn hourglass_feature(shape: Collider, rounding: f32, number: u32) -> Feature {
    if number >= MERIDIAN_FEATURES {
        let on_rims = number - MERIDIAN_FEATURES;
        let side = select(1.0, -1.0, on_rims >= 2u * RING_PIECES);
        let height = side * (0.5 * shape.height - rounding);
        let on_rim = on_rims % (2u * RING_PIECES);
        return ring_feature(shape.radius - rounding, height, rounding, on_rim);
    }
    let turns = f32(number / 5u) / f32(MERIDIANS);
    let neck = on_ring(0.5 * shape.thickness, 0.0, turns);
    let part = number % 5u;
    if part == 4u {
        return point_feature(neck, 0.0);
    }
    let rim = on_ring(shape.radius, select(0.5, -0.5, part >= 2u) * shape.height, turns);
    // It stops short of the rim, which has features of its own.
    return segment_feature(neck, mix(neck, rim, 0.9), 0.0, part % 2u == 1u);
}

// `thickness` is that of the thinner of the two colliders.
fn feature_of(shape: Collider, index: u32, number: u32, thickness: f32) -> Feature {
    let rounding = EDGE_ROUNDING * thickness;
    if has_kind(shape, COLLIDER_BOX) {
        return box_feature(shape.size, rounding, number);
    } else if has_kind(shape, COLLIDER_CAPSULE) {
        return capsule_feature(shape, number);
    } else if has_kind(shape, COLLIDER_TORUS) {
        return ring_feature(shape.radius, 0.0, 0.5 * shape.thickness, number);
    } else if has_kind(shape, COLLIDER_HOURGLASS) {
        return hourglass_feature(shape, rounding, number);
    } else if has_kind(shape, COLLIDER_MESH) {
        let ball = shape.width * mesh_features[index * MESH_FEATURES + number];
        return point_feature(ball.xyz, ball.w);
    }
    return point_feature(vec3f(0.0), shape.radius);
}

struct FeaturePlace {
    position: vec3f,
    // Zero on a point.
    tangent: vec3f,
}

// The place at a part of the way along a feature, in the world's axes.
fn place_on(shape: Collider, feature: Feature, part: f32) -> FeaturePlace {
    var position = mix(feature.start, feature.end, part);
    var tangent = unit_or_zero(feature.end - feature.start) * f32(feature.kind != FEATURE_POINT);
    if feature.kind == FEATURE_ARC {
        let outward = normalize(position.xz);
        let on_ring = outward * length(feature.start.xz);
        position = vec3f(on_ring.x, position.y, on_ring.y);
        tangent = vec3f(-outward.y, 0.0, outward.x);
    }
    let in_world = shape.position + rotate(shape.rotation, position);
    return FeaturePlace(in_world, rotate(shape.rotation, tangent));
}

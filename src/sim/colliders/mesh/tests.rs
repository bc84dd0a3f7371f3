//! The bake against closed forms. Most meshes here have a coarse lattice, to be quick.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3, UVec3};

use super::bake::PlacedMesh;
use super::builtin::{Builtin, add_sphere};
use super::field::DistanceField;
use super::source::builtin_field;
use crate::formats::TriangleMesh;
use crate::testing;

const RESOLUTION: u32 = 24;
const VOXEL: f64 = 1.0 / RESOLUTION as f64;

/// It is 1 across.
pub fn sphere(rings: u32) -> TriangleMesh {
    let mut mesh = TriangleMesh::default();
    add_sphere(&mut mesh, rings, |unit| 0.5 * unit);
    mesh
}

/// Each side has vertices of its own. The last side is the top.
fn add_box(mesh: &mut TriangleMesh, centre: DVec3, size: DVec3) {
    for axis in [0, 2, 1] {
        for side in [-1.0, 1.0] {
            let [normal, u, v] = [0, 1, 2].map(|next| DVec3::AXES[(axis + next) % 3]);
            let first = mesh.vertices.len() as u32;
            let corners = [-u - v, side * (u - v), u + v, side * (v - u)];
            let place = |corner: DVec3| centre + 0.5 * size * (corner + side * normal);
            mesh.vertices.extend(corners.map(place));
            let halves = [[0, 1, 2], [0, 2, 3]];
            (mesh.triangles).extend(halves.map(|half| half.map(|corner| first + corner)));
        }
    }
}

fn cuboid(size: impl Into<DVec3>) -> TriangleMesh {
    let mut mesh = TriangleMesh::default();
    add_box(&mut mesh, DVec3::ZERO, size.into());
    mesh
}

fn bake(mesh: &TriangleMesh) -> DistanceField {
    PlacedMesh::new(mesh, RESOLUTION, false).unwrap().bake()
}

/// In voxels.
fn depth_at(field: &DistanceField, point: impl Into<DVec3>) -> f64 {
    -field.surface_at(point.into()).0 / VOXEL
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

#[test]
fn a_sphere_has_its_distances_however_its_faces_are_damaged() {
    type Damage = fn(u32, [u32; 3]) -> Vec<[u32; 3]>;
    let damages: [(&str, Damage); 5] = [
        ("none", |_, face| vec![face]),
        ("inverted", |_, [a, b, c]| vec![[a, c, b]]),
        ("half flipped", |luck, [a, b, c]| {
            vec![if luck % 2 == 0 { [a, c, b] } else { [a, b, c] }]
        }),
        ("two-sided", |_, [a, b, c]| vec![[a, b, c], [a, c, b]]),
        ("holed and flipped", |luck, [a, b, c]| match luck % 20 {
            0 => vec![],
            1..10 => vec![[a, c, b]],
            _ => vec![[a, b, c]],
        }),
    ];
    for (name, damage) in damages {
        let mut mesh = sphere(24);
        let faces = testing::numbers(1).zip(mesh.triangles);
        mesh.triangles = faces.flat_map(|(luck, face)| damage(luck, face)).collect();
        let field = bake(&mesh);
        for direction in testing::points(2).take(200).map(DVec3::normalize) {
            // The height, and the errors allowed in the distance and in the normal.
            let checks = [
                (-0.3, 0.6, 0.15),
                (0.0, 0.1, 0.06),
                (0.25, 0.2, 0.08),
                (5.0, 1.2, 0.05),
            ];
            for (height, voxels, radians) in checks {
                let (distance, normal) = field.surface_at(direction * (0.5 + height));
                let is_right = (distance - height).abs() < voxels * VOXEL
                    && normal.angle_between(direction) < radians;
                assert!(
                    is_right,
                    "{name}: {distance} and {normal} at {height} along {direction}"
                );
            }
        }
        assert_close(field.solid.volume / (PI / 6.0), 1.0, 0.015);
    }
}

#[test]
fn a_box_has_its_mass_properties_and_its_corners() {
    let size = DVec3::new(1.0, 0.5, 0.75);
    let mut mesh = TriangleMesh::default();
    add_box(&mut mesh, DVec3::new(4e6, -3.0, 7.0), 20.0 * size);
    let solid = bake(&mesh).solid;
    let volume = size.element_product();
    // A node on an edge counts as half full, which is a quarter too much.
    let excess = size.element_sum() * VOXEL * VOXEL;
    assert_close(solid.volume, volume + excess, 0.001);
    assert!(solid.centre_of_mass.length() < 1e-4);
    let squares = size * size;
    let inertia = DMat3::from_diagonal((squares.element_sum() - squares) * volume / 12.0);
    assert!(
        solid.inertia.abs_diff_eq(inertia, 0.03 * inertia.y_axis.y),
        "{}",
        solid.inertia
    );
    assert_eq!(solid.surface_points.len(), 256);
    for (number, point) in solid.surface_points.iter().enumerate() {
        let beyond = point.abs() - 0.5 * size;
        assert_close(beyond.max_element(), 0.0, 0.2 * VOXEL);
        assert!(
            number >= 8 || beyond.length() < 0.5 * VOXEL,
            "{point} is no corner"
        );
    }
}

#[test]
fn a_wide_opening_stays_open_except_in_a_container() {
    let mut open_box = cuboid([1.0; 3]);
    open_box.triangles.truncate(10);
    let field = bake(&open_box);
    assert_close(depth_at(&field, [0.0, -0.5, 0.0]), 1.0, 0.01);
    assert_close(depth_at(&field, [0.0, -0.5 + 4.0 * VOXEL, 0.0]), -3.0, 0.01);
    let container = PlacedMesh::new(&open_box, RESOLUTION, true).unwrap().bake();
    assert_close(container.solid.volume, 1.0, 0.01);
}

#[test]
fn a_thin_wall_is_two_voxels_thick_at_any_angle() {
    for (number, axis) in testing::points(3).take(6).enumerate() {
        let mut plate = cuboid([1.0, 0.008 * number as f64, 1.0]);
        let turn = DQuat::from_scaled_axis(axis * number as f64);
        for vertex in &mut plate.vertices {
            *vertex = turn * *vertex;
        }
        let field = bake(&plate);
        let up = turn * DVec3::Y;
        for point in testing::points(4).take(100) {
            let middle = turn * (0.2 * point.with_y(0.0));
            assert!(
                depth_at(&field, middle) > 0.49,
                "plate {number} at {middle}"
            );
            for side in [-up, up] {
                assert_close(depth_at(&field, middle + side * VOXEL), 0.0, 0.1);
                let (_, normal) = field.surface_at(middle + 0.5 * side * VOXEL);
                assert!(
                    normal.angle_between(side) < 0.05,
                    "plate {number}: {normal}"
                );
            }
        }
    }
}

#[test]
fn parts_are_joined_and_a_cavity_is_kept() {
    let mut overlapping = cuboid([1.0; 3]);
    add_box(&mut overlapping, DVec3::splat(0.05), DVec3::splat(0.5));
    assert_close(
        depth_at(&bake(&overlapping), [0.3, 0.0, 0.0]),
        0.2 / VOXEL,
        0.1,
    );

    let mut hollow = cuboid([1.0; 3]);
    add_box(&mut hollow, DVec3::ZERO, DVec3::splat(-0.5));
    assert_close(bake(&hollow).solid.volume, 0.875, 0.01);

    // Sides that overlap a little at the edges share no vertices.
    let mut patches = cuboid([0.9; 3]);
    for side in patches.vertices.chunks_mut(4) {
        let middle = side.iter().sum::<DVec3>() / 4.0;
        for corner in side {
            *corner = middle + (*corner - middle) / 0.9;
        }
    }
    let field = bake(&patches);
    assert_close(depth_at(&field, [0.45, 0.0, 0.0]), 0.0, 0.01);
    assert_close(depth_at(&field, [0.2, 0.0, 0.0]), 0.25 / VOXEL, 0.1);
}

#[test]
fn a_mesh_that_cannot_be_baked_is_refused() {
    let problem = |mesh| PlacedMesh::new(&mesh, 128, false).err().unwrap();
    assert!(problem(TriangleMesh::default()).contains("no faces"));
    assert!(problem(cuboid([0.0; 3])).contains("no area"));
    assert!(problem(cuboid([1.0, 0.0, 0.0])).contains("no area"));
    let mut huge = cuboid([1.0; 3]);
    huge.triangles = vec![[0; 3]; 10_000_001];
    assert!(problem(huge).contains("10000001 triangles"));
    let tangle = TriangleMesh {
        vertices: testing::points(5).take(30_000).collect(),
        triangles: (0..10_000)
            .map(|face| [0, 1, 2].map(|corner| 3 * face + corner))
            .collect(),
    };
    assert!(problem(tangle).contains("across each other"));
}

/// A floating body settles where its centre of mass is least far above its centre of buoyancy.
#[test]
fn the_duck_and_the_boat_float_upright() {
    for mesh in [Builtin::Duck, Builtin::Boat] {
        let field = builtin_field(mesh, false);
        let distances = &field.distances;
        let nodes = distances
            .values
            .iter()
            .enumerate()
            .filter(|(_, value)| **value < 0.0);
        let nodes: Vec<UVec3> = nodes
            .map(|(index, _)| distances.lattice.node(index))
            .step_by(7)
            .collect();
        let rise = |up: DVec3, submerged: f64| {
            let mut heights: Vec<f64> = nodes.iter().map(|node| node.as_dvec3().dot(up)).collect();
            let wet = (submerged * heights.len() as f64) as usize;
            heights.select_nth_unstable_by(wet, f64::total_cmp);
            let mean = |heights: &[f64]| heights.iter().sum::<f64>() / heights.len() as f64;
            mean(&heights) - mean(&heights[..wet])
        };
        for submerged in [0.3, 0.5] {
            let upright = rise(DVec3::Y, submerged);
            for side in [DVec3::X, -DVec3::X, DVec3::Z, -DVec3::Z] {
                let mut last = upright;
                for degrees in [15.0, 30.0, 45.0f64] {
                    let (sine, cosine) = degrees.to_radians().sin_cos();
                    let heeled = rise(cosine * DVec3::Y + sine * side, submerged);
                    assert!(
                        heeled > last,
                        "{mesh:?} at {submerged} tips {degrees} to {side}"
                    );
                    last = heeled;
                }
            }
        }
    }
}

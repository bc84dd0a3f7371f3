//! The meshes that a scene can name without a file. They face along x, with y up.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};
use xxhash_rust::xxh3::xxh3_64;

use crate::formats::TriangleMesh;
use crate::scene::BUILTIN_PREFIX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    Duck,
    Boat,
    Rock,
    Cup,
    Wing,
}

impl Builtin {
    pub const ALL: [Self; 5] = [Self::Duck, Self::Boat, Self::Rock, Self::Cup, Self::Wing];

    pub fn name(self) -> &'static str {
        match self {
            Self::Duck => "duck",
            Self::Boat => "boat",
            Self::Rock => "rock",
            Self::Cup => "cup",
            Self::Wing => "wing",
        }
    }

    /// As a scene names it.
    pub fn path(self) -> String {
        format!("{BUILTIN_PREFIX}{}", self.name())
    }

    /// The voxels along its longest side that its detail needs.
    pub fn resolution(self) -> u32 {
        match self {
            Self::Rock | Self::Cup => 64,
            Self::Duck | Self::Boat => 96,
            Self::Wing => 128,
        }
    }

    /// Its parts may overlap, since the bake joins them.
    pub fn mesh(self) -> TriangleMesh {
        let mut mesh = TriangleMesh::default();
        match self {
            Self::Duck => add_duck(&mut mesh),
            Self::Boat => add_boat(&mut mesh),
            Self::Rock => add_rock(&mut mesh),
            Self::Cup => add_cup(&mut mesh),
            Self::Wing => add_wing(&mut mesh),
        }
        mesh
    }
}

/// A grid of quads. `point` takes an angle round the surface, and a place from 0 to 1 along it.
/// The bake welds the seam and any poles.
pub(super) fn add_surface(
    mesh: &mut TriangleMesh,
    [around, along]: [u32; 2],
    point: impl Fn(f64, f64) -> DVec3,
) {
    let first = mesh.vertices.len() as u32;
    let vertex = |ring: u32, step: u32| first + ring * around + step % around;
    for ring in 0..=along {
        for step in 0..around {
            let angle = TAU * f64::from(step) / f64::from(around);
            let place = f64::from(ring) / f64::from(along);
            mesh.vertices.push(point(angle, place));
            if ring < along {
                let [a, b] = [vertex(ring, step), vertex(ring, step + 1)];
                let [c, d] = [vertex(ring + 1, step), vertex(ring + 1, step + 1)];
                mesh.triangles.extend([[a, b, d], [a, d, c]]);
            }
        }
    }
}

/// A unit sphere with its poles on x, which `shape` deforms.
pub(super) fn add_sphere(mesh: &mut TriangleMesh, rings: u32, shape: impl Fn(DVec3) -> DVec3) {
    add_surface(mesh, [2 * rings, rings], |angle, place| {
        let (radius, x) = (PI * place).sin_cos();
        let radius = if place == 1.0 { 0.0 } else { radius };
        shape(DVec3::new(-x, radius * angle.cos(), radius * angle.sin()))
    });
}

/// `pitch` turns it about z, in radians.
fn add_ellipsoid(mesh: &mut TriangleMesh, rings: u32, centre: DVec3, radii: DVec3, pitch: f64) {
    let turn = DQuat::from_rotation_z(pitch);
    add_sphere(mesh, rings, |unit| centre + turn * (radii * unit));
}

/// The point of the unit superellipsoid in a direction. Higher powers are more like a cube.
fn squared_off(unit: DVec3, power: f64) -> DVec3 {
    unit / unit.abs().powf(power).element_sum().powf(1.0 / power)
}

/// The body is wide and its belly flat, so that the head cannot capsize it.
fn add_duck(mesh: &mut TriangleMesh) {
    add_sphere(mesh, 40, |unit| {
        let tail = (-unit.x).max(0.0);
        let belly = unit.y.min(0.0);
        let height = 0.23 * unit.y + 0.045 * belly.powi(4) + 0.21 * tail.powi(4);
        DVec3::new(
            0.48 * unit.x,
            height,
            0.37 * unit.z * (1.0 - 0.4 * tail.powi(3)),
        )
    });
    let head = DVec3::new(0.19, 0.35, 0.0);
    add_ellipsoid(mesh, 28, head, DVec3::new(0.195, 0.19, 0.185), 0.0);
    let neck = head - DVec3::new(0.005, 0.15, 0.0);
    add_ellipsoid(mesh, 20, neck, DVec3::new(0.155, 0.24, 0.15), 0.0);
    let upper_bill = head + DVec3::new(0.19, -0.02, 0.0);
    add_ellipsoid(mesh, 14, upper_bill, DVec3::new(0.135, 0.036, 0.11), 0.12);
    let lower_bill = head + DVec3::new(0.165, -0.048, 0.0);
    add_ellipsoid(mesh, 12, lower_bill, DVec3::new(0.12, 0.03, 0.09), -0.05);
    for side in [-1.0, 1.0] {
        let eye = head + DVec3::new(0.122, 0.068, 0.097 * side);
        add_ellipsoid(mesh, 8, eye, DVec3::splat(0.036), 0.0);
        let wing = DVec3::new(-0.03, 0.06, 0.315 * side);
        add_ellipsoid(mesh, 20, wing, DVec3::new(0.22, 0.11, 0.095), -0.25);
    }
}

fn add_boat(mesh: &mut TriangleMesh) {
    const SECTIONS: u32 = 48;
    add_surface(mesh, [64, SECTIONS + 1], |angle, place| {
        // The first ring is a point, which closes the transom.
        let section = (place * f64::from(SECTIONS + 1)).round() - 1.0;
        if section < 0.0 {
            return DVec3::new(-0.5, -0.05, 0.0);
        }
        let forward = section / f64::from(SECTIONS);
        let bow = ((forward - 0.4) / 0.6).max(0.0);
        let stern = ((0.4 - forward) / 0.4).max(0.0);
        let half_beam = 0.26 * (1.0 - bow.powf(2.3)) * (1.0 - 0.18 * stern * stern);
        let deck = 0.07 * bow * bow;
        let depth = (0.18 + deck) * (1.0 - bow.powi(6));
        let (down, across) = angle.sin_cos();
        let bilge = squared_off(DVec3::new(0.0, down, across), 3.0);
        let height = deck - depth * bilge.y.max(0.0);
        DVec3::new(forward - 0.5, height, half_beam * bilge.z)
    });
    add_sphere(mesh, 32, |unit| {
        let cube = squared_off(unit, 8.0);
        // The windscreen leans back.
        let rake = 0.035 * cube.y * (1.0 + cube.x);
        DVec3::new(-0.04 - rake, 0.015, 0.0) + cube * DVec3::new(0.19, 0.09, 0.14)
    });
    add_sphere(mesh, 16, |unit| {
        let radius = (1.0 - unit.x.powi(8)).max(0.0).sqrt().sqrt();
        let round = 0.036 * radius * unit.with_x(0.0).normalize_or_zero();
        DVec3::new(-0.13 + round.y, 0.11 + 0.06 * unit.x, round.z)
    });
}

/// Several overlapping lumps, each a ball that random planes have cut down.
fn add_rock(mesh: &mut TriangleMesh) {
    const CUTS: u64 = 26;
    let random = |number: u64| (xxh3_64(&number.to_le_bytes()) >> 11) as f64 / (1u64 << 53) as f64;
    let lumps = [
        (DVec3::ZERO, DVec3::new(1.0, 0.8, 0.85)),
        (DVec3::new(0.42, -0.2, 0.2), DVec3::new(0.7, 0.55, 0.65)),
        (DVec3::new(-0.3, 0.25, -0.12), DVec3::new(0.65, 0.65, 0.6)),
    ];
    for (lump, (centre, radii)) in (0..).zip(lumps) {
        let cut = |number: u64| {
            let [x, y, z, depth] =
                [0, 1, 2, 3].map(|part| random(4 * (lump * CUTS + number) + part));
            (DVec3::new(x, y, z) - 0.5).normalize() / (0.68 + 0.2 * depth)
        };
        let cuts: Vec<DVec3> = (0..CUTS).map(cut).collect();
        add_sphere(mesh, 36, |unit| {
            let deepest = cuts.iter().map(|cut| cut.dot(unit)).fold(1.0, f64::max);
            centre + radii * unit / deepest
        });
    }
}

/// A beaker of single faces, with a flat base and a rounded heel.
fn add_cup(mesh: &mut TriangleMesh) {
    const BASE_RADIUS: f64 = 0.26;
    const HEEL_RADIUS: f64 = 0.08;
    const HEEL_RINGS: f64 = 6.0;
    const RIM_RADIUS: f64 = 0.44;
    add_surface(mesh, [96, HEEL_RINGS as u32 + 2], |angle, place| {
        let ring = (place * (HEEL_RINGS + 2.0)).round();
        let (sine, cosine) = (0.47 * PI * (ring - 1.0) / HEEL_RINGS).sin_cos();
        let (radius, height) = match place {
            0.0 => (0.0, 0.0),
            1.0 => (RIM_RADIUS, 1.0),
            _ => (
                BASE_RADIUS + HEEL_RADIUS * sine,
                HEEL_RADIUS * (1.0 - cosine),
            ),
        };
        DVec3::new(radius * angle.cos(), height, radius * angle.sin())
    });
}

/// A NACA 4415 section, with its leading edge towards -x and a span of one and a half chords.
fn add_wing(mesh: &mut TriangleMesh) {
    const CAMBER: f64 = 0.04;
    const CAMBER_PLACE: f64 = 0.4;
    const THICKNESS: f64 = 0.15;
    const HALF_SPAN: f64 = 0.75;
    add_surface(mesh, [96, 3], |angle, place| {
        let x = 0.5 * (1.0 + angle.cos());
        let profile = 0.2969 * x.sqrt() - x * (0.126 + x * (0.3516 - x * (0.2843 - x * 0.1036)));
        let reach = if x < CAMBER_PLACE {
            CAMBER_PLACE
        } else {
            1.0 - CAMBER_PLACE
        };
        let camber = CAMBER * (1.0 - ((x - CAMBER_PLACE) / reach).powi(2));
        // The first and last rings lie on the camber line, which closes the tips.
        let is_tip = place == 0.0 || place == 1.0;
        let side = if is_tip { 0.0 } else { angle.sin().signum() };
        let z = HALF_SPAN * (place - 0.5).signum();
        DVec3::new(x, camber + side * 5.0 * THICKNESS * profile, z)
    });
}

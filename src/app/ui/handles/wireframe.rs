//! A wireframe of a block's extent.

use std::f64::consts::{PI, TAU};

use egui::{Color32, Painter};
use glam::DVec3;

use super::geometry::{arc, length_at, project};
use super::paint;
use super::subject::{HEIGHT, LENGTH, RADIUS, RANGE, SIZE, Subject, THICKNESS, WIDTH};
use crate::app::ui::theme;
use crate::render::Camera;
use crate::scene::params::{ColliderKind, Emitter, EmitterKind};
use crate::scene::{Section, Value};

/// A plane has no end, so a patch of it is shown: this many cells each way, of so many points.
const PLANE_CELLS: i32 = 3;
const PLANE_CELL_POINTS: f64 = 50.0;
const SIDES: [DVec3; 4] = [DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z];

pub fn paint(painter: &Painter, camera: &Camera, subject: &Subject) {
    let color = theme::section_color(subject.address.section);
    let mut wireframe = Wireframe {
        painter,
        camera,
        subject,
        color: color.gamma_multiply(0.75),
    };
    match subject.address.section {
        Section::Emitter => wireframe.emitter(),
        Section::Collider => wireframe.collider(),
        _ => wireframe.force(),
    }
    wireframe.color = color.gamma_multiply(0.5);
    wireframe.sphere(wireframe.length(RANGE));
}

/// Draws lines that are given in a block's own space.
struct Wireframe<'a> {
    painter: &'a Painter,
    camera: &'a Camera,
    subject: &'a Subject,
    color: Color32,
}

impl Wireframe<'_> {
    fn lengths(&self, name: &str) -> DVec3 {
        let entry = self.subject.named(name);
        entry.map_or(DVec3::ZERO, |entry| self.subject.value(entry))
    }

    /// 0 if the block has no such parameter.
    fn length(&self, name: &str) -> f64 {
        self.lengths(name).x
    }

    fn emitter(&self) {
        let radius = self.length(RADIUS);
        let half_thickness = 0.5 * self.length(THICKNESS);
        match EmitterKind::of(&self.subject.block) {
            EmitterKind::Ball | EmitterKind::Shell | EmitterKind::Plummer => self.sphere(radius),
            EmitterKind::Box | EmitterKind::Block => self.cuboid(self.lengths(SIZE)),
            EmitterKind::Disc => {
                self.lathe(&[(radius, -half_thickness), (radius, half_thickness)]);
                self.circle(radius * self.subject.block.get(Emitter::HOLE), 0.0);
            }
            EmitterKind::Ring => self.torus(radius, half_thickness),
            EmitterKind::Cone => self.lathe(&[(0.0, 0.0), (radius, self.length(HEIGHT))]),
            EmitterKind::Galaxy => self.circle(radius, 0.0),
            EmitterKind::File | EmitterKind::Text => self.ruler(self.length(WIDTH)),
            EmitterKind::Point | EmitterKind::Whitewater => {}
        }
    }

    fn collider(&self) {
        let radius = self.length(RADIUS);
        let top = 0.5 * self.length(HEIGHT);
        let half_thickness = 0.5 * self.length(THICKNESS);
        match ColliderKind::of(&self.subject.block) {
            ColliderKind::Plane => self.plane(),
            ColliderKind::Sphere => self.sphere(radius),
            ColliderKind::Box => self.cuboid(self.lengths(SIZE)),
            ColliderKind::Capsule => self.capsule(radius, top),
            ColliderKind::Torus => self.torus(radius, half_thickness),
            ColliderKind::Hourglass => {
                self.lathe(&[(radius, -top), (half_thickness, 0.0), (radius, top)]);
            }
            ColliderKind::Mesh => self.cube_corners(self.length(WIDTH)),
        }
    }

    fn force(&self) {
        self.circle(self.length(RADIUS), 0.0);
        self.sphere(self.length(LENGTH));
        self.ruler(self.length(WIDTH));
        match self.subject.block.entry(SIZE).map(|entry| &entry.value) {
            Some(Value::Vector(size)) => self.cuboid(*size),
            Some(Value::Number(size)) => self.cube_corners(*size),
            _ => {}
        }
    }

    /// It is broken where it passes behind the camera.
    fn path(&self, points: impl IntoIterator<Item = DVec3>) {
        let subject = self.subject;
        let on_screen = |point| project(self.camera, subject.origin + subject.rotation * point);
        let points: Vec<_> = points.into_iter().map(on_screen).collect();
        for run in points.split(Option::is_none) {
            let mut run: Vec<_> = run.iter().flatten().copied().collect();
            run.dedup();
            if run.len() > 1 {
                paint::line(self.painter, run, 1.0, self.color);
            }
        }
    }

    /// About the y axis.
    fn circle(&self, radius: f64, height: f64) {
        if radius > 0.0 {
            self.path(arc(height * DVec3::Y, DVec3::Y, radius * DVec3::X, TAU));
        }
    }

    /// A profile of radii and heights, turned about the y axis.
    fn lathe(&self, profile: &[(f64, f64)]) {
        for (radius, height) in profile {
            self.circle(*radius, *height);
        }
        for side in SIDES {
            self.path(
                profile
                    .iter()
                    .map(|(radius, height)| side * *radius + DVec3::Y * *height),
            );
        }
    }

    fn sphere(&self, radius: f64) {
        self.circle(radius, 0.0);
        if radius > 0.0 && !self.subject.is_flat {
            for normal in [DVec3::X, DVec3::Z] {
                self.path(arc(DVec3::ZERO, normal, radius * DVec3::Y, TAU));
            }
        }
    }

    fn capsule(&self, radius: f64, top: f64) {
        self.lathe(&[(radius, -top), (radius, top)]);
        for side in [DVec3::X, DVec3::Z] {
            for end in [DVec3::Y, DVec3::NEG_Y] {
                self.path(arc(top * end, side.cross(end), radius * side, PI));
            }
        }
    }

    fn torus(&self, radius: f64, tube: f64) {
        self.circle(radius + tube, 0.0);
        if tube > 0.0 {
            self.circle(radius - tube, 0.0);
            for side in SIDES {
                self.path(arc(radius * side, side.cross(DVec3::Y), tube * side, TAU));
            }
        }
    }

    fn plane(&self) {
        let cell = length_at(self.camera, self.subject.origin, PLANE_CELL_POINTS);
        let reach = cell * f64::from(PLANE_CELLS);
        for line in -PLANE_CELLS..=PLANE_CELLS {
            let offset = cell * f64::from(line);
            self.path([-reach, reach].map(|end| DVec3::new(offset, 0.0, end)));
            self.path([-reach, reach].map(|end| DVec3::new(end, 0.0, offset)));
        }
    }

    /// For a shape of which only the width is known here.
    fn ruler(&self, width: f64) {
        let ends = [-0.5, 0.5].map(|side| side * width * DVec3::X);
        self.path(ends);
        for end in ends {
            for tick in [DVec3::Y, DVec3::Z] {
                self.path([end - 0.04 * width * tick, end + 0.04 * width * tick]);
            }
        }
    }

    fn cuboid(&self, size: DVec3) {
        self.box_edges(size, 0.5);
    }

    /// For a shape that lies somewhere in a cube.
    fn cube_corners(&self, side: f64) {
        self.box_edges(DVec3::splat(side), 0.15);
    }

    /// Draws this share of each edge from each of its corners.
    fn box_edges(&self, size: DVec3, share: f64) {
        for number in 0..8 {
            // A corner's number has a bit for each axis, which is set on the positive side.
            let side = DVec3::from([1, 2, 4].map(|bit| f64::from(number & bit != 0))) - 0.5;
            let corner = side * size;
            for axis in DVec3::AXES {
                self.path([corner, corner - 2.0 * share * corner * axis]);
            }
        }
    }
}

//! The gizmo's parts as figures on the screen, for both painting and picking.

use std::f64::consts::{PI, TAU};

use egui::{Color32, Pos2};
use glam::{DMat3, DVec3};

use super::Mode;
use super::geometry::{arc, length_at, project, sight_line};
use super::subject::Subject;
use crate::app::ui::theme;
use crate::render::Camera;

/// The length of an axis, in points. The lengths below are in these.
pub const AXIS_POINTS: f64 = 84.0;
pub const OUTER_RING: f64 = 1.2;
pub const DIRECTION_ARROW: f64 = 1.6;
const AXIS_START: f64 = 0.18;
const SQUARE_SPAN: [f64; 2] = [0.3, 0.54];

/// Above this cosine with the line of sight, an axis is too short to drag along.
const END_ON: f64 = 0.975;
/// Below it, a plane is too thin to drag in.
pub const EDGE_ON: f64 = 0.2;
/// The axis that stands on a flat scene's plane.
pub const FLAT_NORMAL: usize = 1;
/// Above it, a ring's far half is no further than its near half to speak of, and is shown too.
const FACE_ON: f64 = 0.93;

pub const AXIS_COLORS: [Color32; 3] = [
    Color32::from_rgb(255, 92, 100),
    Color32::from_rgb(132, 222, 72),
    Color32::from_rgb(80, 156, 255),
];
const DIRECTION_COLOR: Color32 = Color32::from_rgb(255, 222, 96);

/// What dragging a part does. The numbers are axes, except for an arrow's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grip {
    /// Moves in the plane that faces the camera, in every mode.
    Dot,
    Along(usize),
    /// Moves in the plane of the other two axes.
    Across(usize),
    About(usize),
    AboutView,
    Stretch(usize),
    Uniform,
    /// Points one of [`Subject::arrows`].
    Aim(usize),
}

impl Grip {
    pub fn mode(self) -> Mode {
        match self {
            Self::Dot | Self::Along(_) | Self::Across(_) => Mode::Move,
            Self::About(_) | Self::AboutView | Self::Aim(_) => Mode::Rotate,
            Self::Stretch(_) | Self::Uniform => Mode::Scale,
        }
    }

    pub fn color(self) -> Color32 {
        match self {
            Self::Along(axis) | Self::Across(axis) | Self::About(axis) | Self::Stretch(axis) => {
                AXIS_COLORS[axis]
            }
            Self::Aim(_) => DIRECTION_COLOR,
            Self::Dot | Self::AboutView | Self::Uniform => theme::TEXT,
        }
    }
}

pub struct Part {
    pub grip: Grip,
    /// A shaft's two ends, a square's corners, or a ring's path.
    pub points: Vec<Pos2>,
    pub label: Option<String>,
}

impl Part {
    fn distance(&self, at: Pos2) -> f32 {
        match self.grip {
            // Its shaft may lie along an axis, so only its tip is a handle.
            Grip::Aim(_) => (self.points[1].distance(at) - 4.0).max(0.0),
            Grip::Across(_) if is_inside(&self.points, at) => 0.0,
            Grip::Across(_) => f32::INFINITY,
            _ => {
                let segments = self.points.windows(2);
                let distances = segments.map(|ends| distance_to_segment(at, ends[0], ends[1]));
                distances.fold(f32::INFINITY, f32::min)
            }
        }
    }
}

fn distance_to_segment(at: Pos2, from: Pos2, to: Pos2) -> f32 {
    let span = to - from;
    let along = (at - from).dot(span) / span.length_sq().max(1e-6);
    at.distance(from + span * along.clamp(0.0, 1.0))
}

/// For a convex polygon.
fn is_inside(corners: &[Pos2], at: Pos2) -> bool {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    let mut sides = edges.map(|(from, to)| (*to - *from).rot90().dot(at - *from) > 0.0);
    let first = sides.next();
    sides.all(|side| Some(side) == first)
}

pub fn nearest(parts: &[Part], at: Pos2, reach: f32) -> Option<Grip> {
    let distances = parts.iter().map(|part| (part.distance(at), part.grip));
    let (distance, grip) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (distance <= reach).then_some(grip)
}

/// From the bottom to the top.
pub fn lay_out(subject: &Subject, mode: Mode, uses_own_axes: bool, camera: &Camera) -> Vec<Part> {
    let mut layout = Layout {
        subject,
        camera,
        axes: subject.axes(mode, uses_own_axes),
        sight: sight_line(camera, subject.origin),
        length: length_at(camera, subject.origin, AXIS_POINTS),
        parts: Vec::new(),
    };
    layout.direction_arrows();
    if subject.lack(mode).is_none() {
        match mode {
            Mode::Move => layout.move_parts(),
            Mode::Rotate => layout.rotate_parts(),
            Mode::Scale => layout.scale_parts(),
        }
    }
    layout.parts
}

struct Layout<'a> {
    subject: &'a Subject,
    camera: &'a Camera,
    axes: DMat3,
    sight: DVec3,
    /// Of an axis, in the scene.
    length: f64,
    parts: Vec<Part>,
}

impl Layout<'_> {
    /// The offsets are from the origin, in axis lengths. A part that reaches behind the camera is left out.
    fn add(&mut self, grip: Grip, offsets: impl IntoIterator<Item = DVec3>, label: Option<String>) {
        let on_screen = |offset| project(self.camera, self.subject.origin + self.length * offset);
        if let Some(points) = offsets.into_iter().map(on_screen).collect() {
            self.parts.push(Part {
                grip,
                points,
                label,
            });
        }
    }

    fn can_drag_along(&self, direction: DVec3) -> bool {
        let leaves_plane = self.subject.is_flat && direction.y.abs() > END_ON;
        direction.dot(self.sight).abs() < END_ON && !leaves_plane
    }

    fn shaft(&mut self, grip: Grip, axis: usize) {
        let direction = self.axes.col(axis);
        if self.can_drag_along(direction) {
            self.add(grip, [AXIS_START * direction, direction], None);
        }
    }

    fn outer_ring(&mut self, grip: Grip) {
        let from = OUTER_RING * self.camera.axes.x_axis;
        self.add(
            grip,
            arc(DVec3::ZERO, self.camera.forward(), from, TAU),
            None,
        );
    }

    fn direction_arrows(&mut self) {
        for (index, arrow) in self.subject.arrows().into_iter().enumerate() {
            if self.can_drag_along(arrow.direction) {
                let ends = [DVec3::ZERO, DIRECTION_ARROW * arrow.direction];
                self.add(Grip::Aim(index), ends, Some(arrow.name));
            }
        }
    }

    fn move_parts(&mut self) {
        for axis in 0..3 {
            let is_seen = self.axes.col(axis).dot(self.sight).abs() > EDGE_ON;
            if is_seen && (axis == FLAT_NORMAL || !self.subject.is_flat) {
                let u = self.axes.col((axis + 1) % 3);
                let v = self.axes.col((axis + 2) % 3);
                let [near, far] = SQUARE_SPAN;
                let corners = [(near, near), (far, near), (far, far), (near, far)];
                self.add(
                    Grip::Across(axis),
                    corners.map(|(a, b)| a * u + b * v),
                    None,
                );
            }
        }
        for axis in 0..3 {
            self.shaft(Grip::Along(axis), axis);
        }
    }

    fn rotate_parts(&mut self) {
        if !self.subject.is_flat {
            self.outer_ring(Grip::AboutView);
        }
        for axis in (0..3).filter(|axis| *axis == FLAT_NORMAL || !self.subject.is_flat) {
            let normal = self.axes.col(axis);
            let path = if self.subject.is_flat || normal.dot(self.sight).abs() > FACE_ON {
                arc(DVec3::ZERO, normal, normal.any_orthonormal_vector(), TAU)
            } else {
                arc(
                    DVec3::ZERO,
                    normal,
                    normal.cross(self.sight).normalize(),
                    PI,
                )
            };
            self.add(Grip::About(axis), path, None);
        }
    }

    fn scale_parts(&mut self) {
        self.outer_ring(Grip::Uniform);
        for axis in 0..3 {
            if self.subject.dimension(axis).is_some() {
                self.shaft(Grip::Stretch(axis), axis);
            }
        }
    }
}

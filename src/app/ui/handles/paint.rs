//! Paints handles so that they can be read over any picture: every line has a dark edge, and every
//! label a dark plate.

use std::f64::consts::TAU;

use egui::epaint::{CircleShape, Mesh};
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec3;

use super::drag::{Drag, Sweep};
use super::geometry::{arc, length_at, project};
use super::parts::{AXIS_COLORS, AXIS_POINTS, Grip, OUTER_RING, Part};
use super::subject::Subject;
use crate::app::ui::theme;
use crate::render::Camera;
use crate::scene::Block;

const EDGE: Color32 = Color32::from_black_alpha(210);
const PLATE: Color32 = Color32::from_black_alpha(240);
const PLATE_MARGIN: Vec2 = vec2(6.0, 3.0);
const LIT_DOT_RADIUS: f32 = 6.0;
const HEAD_LENGTH: f32 = 15.0;
const HEAD_HALF_WIDTH: f32 = 6.0;
const CUBE_SIDE: f32 = 10.0;
const KNOB_RADIUS: f32 = 9.0;
/// Longer than any window's diagonal, in points.
const GUIDE_LENGTH: f32 = 10_000.0;

pub fn line(painter: &Painter, points: Vec<Pos2>, width: f32, color: Color32) {
    let edge = EDGE.gamma_multiply_u8(color.a());
    painter.line(points.clone(), Stroke::new(width + 2.0, edge));
    painter.line(points, Stroke::new(width, color));
}

/// `corner` is the plate's own corner that lies at `at`. It stays inside the picture.
fn label(painter: &Painter, at: Pos2, corner: Align2, text: String, color: Color32) {
    let galley = painter.layout_no_wrap(text, FontId::proportional(13.0), color);
    let plate = corner.anchor_size(at, galley.size() + 2.0 * PLATE_MARGIN);
    let room = painter.clip_rect().shrink(2.0);
    let top_left = plate.min.min(room.max - plate.size()).max(room.min);
    painter.rect_filled(Rect::from_min_size(top_left, plate.size()), 5.0, PLATE);
    painter.galley(top_left + PLATE_MARGIN, galley, color);
}

pub fn readout(painter: &Painter, pointer: Pos2, text: &str) {
    let at = pointer + vec2(20.0, 20.0);
    label(painter, at, Align2::LEFT_TOP, text.into(), Color32::WHITE);
}

/// A muted block's is hollow.
pub fn dot(center: Pos2, radius: f32, block: &Block) -> Shape {
    let color = theme::section_color(block.kind.section);
    let (fill, edge) = if block.muted {
        (theme::WELL, color)
    } else {
        (color, EDGE)
    };
    Shape::Circle(CircleShape {
        center,
        radius,
        fill,
        stroke: Stroke::new(1.5, edge),
    })
}

pub fn lit_dot(painter: &Painter, camera: &Camera, subject: &Subject) {
    if let Some(at) = project(camera, subject.origin) {
        painter.add(dot(at, LIT_DOT_RADIUS, &subject.block));
    }
}

/// Up and to the left, where the usual views have no axis, and clear of the gizmo if there is one.
pub fn title(painter: &Painter, camera: &Camera, subject: &Subject, text: String, has_gizmo: bool) {
    let at = project(camera, subject.origin).filter(|at| painter.clip_rect().contains(*at));
    let Some(at) = at else { return };
    let color = theme::section_color(subject.address.section);
    let heading = vec2(-0.8, -0.6);
    let mut corner = at + heading * 2.0 * LIT_DOT_RADIUS;
    if has_gizmo {
        let outside = at + heading * ((OUTER_RING * AXIS_POINTS) as f32 + LIT_DOT_RADIUS);
        painter.line_segment(
            [corner, outside],
            Stroke::new(1.0, color.gamma_multiply(0.3)),
        );
        corner = outside;
    }
    label(painter, corner, Align2::RIGHT_BOTTOM, text, color);
}

fn arrow_head(painter: &Painter, tip: Pos2, heading: Vec2, scale: f32, color: Color32) {
    let base = tip - heading * HEAD_LENGTH * scale;
    let side = heading.rot90() * HEAD_HALF_WIDTH * scale;
    let corners = vec![tip, base - side, base + side];
    painter.add(Shape::convex_polygon(
        corners,
        color,
        Stroke::new(1.0, EDGE),
    ));
}

pub fn part(painter: &Painter, part: &Part, is_lit: bool) {
    let mut color = part.grip.color();
    let mut width = 2.5;
    if is_lit {
        color = color.lerp_to_gamma(Color32::WHITE, 0.5);
        width = 3.5;
    }
    let points = part.points.clone();
    let start = points[0];
    let end = points[points.len() - 1];
    let heading = (end - start).normalized();
    match part.grip {
        Grip::Along(_) => {
            line(painter, vec![start, end - heading * 6.0], width, color);
            arrow_head(painter, end + heading * 5.0, heading, 1.0, color);
        }
        Grip::Stretch(_) => {
            line(painter, points, width, color);
            let cube = Rect::from_center_size(end, Vec2::splat(CUBE_SIDE));
            painter.rect(
                cube,
                1.5,
                color,
                Stroke::new(1.0, EDGE),
                StrokeKind::Outside,
            );
        }
        Grip::Across(_) => {
            let fill = color.gamma_multiply(if is_lit { 0.8 } else { 0.45 });
            painter.add(Shape::convex_polygon(
                points.clone(),
                fill,
                Stroke::new(3.0, EDGE),
            ));
            painter.add(Shape::closed_line(points, Stroke::new(1.2, color)));
        }
        Grip::Aim(_) => {
            line(painter, points, width - 1.0, color);
            painter.circle(end, KNOB_RADIUS, PLATE, Stroke::new(1.5, color));
            arrow_head(painter, end + heading * 7.0, heading, 0.8, color);
        }
        Grip::About(_) => line(painter, points, width, color),
        Grip::AboutView | Grip::Uniform | Grip::Dot => line(painter, points, width - 1.0, color),
    }
    if let Some(text) = part
        .label
        .clone()
        .filter(|_| painter.clip_rect().contains(end))
    {
        let (side, corner) = if heading.x < -0.3 {
            (-1.0, Align2::RIGHT_CENTER)
        } else {
            (1.0, Align2::LEFT_CENTER)
        };
        let at = end + vec2(side * (KNOB_RADIUS + 5.0), 0.0);
        label(painter, at, corner, text, color);
    }
}

/// What a drag is held to, and how far it has come. `place` is where the block is now.
pub fn guide(painter: &Painter, camera: &Camera, drag: &Drag, place: DVec3) {
    let origin = drag.subject.origin;
    let axis_line = |axis: usize| {
        let step = length_at(camera, origin, AXIS_POINTS) * drag.axes.col(axis);
        if let (Some(from), Some(to)) = (project(camera, origin), project(camera, origin + step)) {
            let reach = (to - from).normalized() * GUIDE_LENGTH;
            let color = AXIS_COLORS[axis].gamma_multiply(0.75);
            line(painter, vec![from - reach, from + reach], 1.0, color);
        }
    };
    match drag.grip() {
        Grip::Along(axis) | Grip::Stretch(axis) | Grip::About(axis) => axis_line(axis),
        Grip::Across(axis) => {
            axis_line((axis + 1) % 3);
            axis_line((axis + 2) % 3);
        }
        _ => {}
    }
    if let Some(sweep) = drag.sweep() {
        sector(painter, camera, place, sweep, drag.grip());
    } else if let Some(start) = project(camera, origin) {
        painter.circle(start, 3.5, EDGE, Stroke::new(1.0, theme::TEXT));
    }
}

fn sector(painter: &Painter, camera: &Camera, centre: DVec3, sweep: Sweep, grip: Grip) {
    let ring = if grip == Grip::AboutView {
        OUTER_RING
    } else {
        1.0
    };
    let from = sweep.from * length_at(camera, centre, ring * AXIS_POINTS);
    let rim = arc(centre, sweep.normal, from, sweep.degrees.to_radians() % TAU);
    let corners = std::iter::once(centre).chain(rim);
    let on_screen: Option<Vec<_>> = corners.map(|point| project(camera, point)).collect();
    let Some(points) = on_screen else { return };
    // More than half a disc is not convex, so it is a fan of triangles.
    let mut fan = Mesh::default();
    for point in &points {
        fan.colored_vertex(*point, grip.color().gamma_multiply(0.35));
    }
    for corner in 2..points.len() as u32 {
        fan.add_triangle(0, corner - 1, corner);
    }
    painter.add(fan);
    for end in [points[1], points[points.len() - 1]] {
        line(painter, vec![points[0], end], 1.0, grip.color());
    }
    line(painter, points[1..].to_vec(), 2.5, grip.color());
}

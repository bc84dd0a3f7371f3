//! One drag of a handle. Each pass works from the block as it was at the press, so that locking and
//! snapping can change at any moment, no error builds up, and a keyed value gains one key.

use egui::Pos2;
use glam::{DMat3, DQuat, DVec3};

use super::geometry::{
    along_line, euler_degrees, length_at, on_plane, project, sight_line, unwrap_degrees,
};
use super::parts::{AXIS_POINTS, DIRECTION_ARROW, EDGE_ON, FLAT_NORMAL, Grip};
use super::steps::{
    SNAP_DEGREES, SNAP_FACTOR, finest_step, grid_step, round_to, round_to_digits, snap_direction,
};
use super::subject::Subject;
use super::{Mode, View};
use crate::app::ui::widgets::format_number;
use crate::render::Camera;
use crate::scene::{Block, Scene, Type, Value};

/// A press that stays within this many points is a click, and changes nothing.
const CLICK_SLACK: f32 = 3.0;
const MIN_FACTOR: f64 = 0.01;
const AXIS_NAMES: [&str; 3] = ["X", "Y", "Z"];

/// An axis that was chosen with a key.
#[derive(Clone, Copy, PartialEq)]
pub struct Lock {
    pub axis: usize,
    /// Whether a move keeps to the other two.
    pub is_excluded: bool,
}

/// The angle that a rotation has covered.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub normal: DVec3,
    /// The unit vector from the origin to where it began.
    pub from: DVec3,
    pub degrees: f64,
}

/// What the pointer asks for.
struct Outcome {
    /// By their places among the block's entries.
    values: Vec<(usize, DVec3)>,
    readout: String,
    sweep: Option<Sweep>,
}

/// The pointer, with the camera that it was seen through, which may turn during a drag.
#[derive(Clone, Copy)]
struct Sighting {
    at: Pos2,
    camera: Camera,
}

pub struct Drag {
    /// As it was at the press.
    pub subject: Subject,
    pub axes: DMat3,
    pub was_selected: bool,
    grabbed: Grip,
    lock: Option<Lock>,
    press: Sighting,
    /// `None` while it may still be a click.
    outcome: Option<Outcome>,
    /// The block as this drag left it.
    last_written: Block,
}

impl Drag {
    pub fn new(subject: Subject, grip: Grip, axes: DMat3, at: Pos2, camera: Camera) -> Self {
        Self {
            last_written: subject.written.clone(),
            subject,
            axes,
            was_selected: false,
            grabbed: grip,
            lock: None,
            press: Sighting { at, camera },
            outcome: None,
        }
    }

    /// Whether nothing else has changed the block.
    pub fn is_current(&self, scene: &Scene) -> bool {
        scene.block(self.subject.address) == Some(&self.last_written)
    }

    pub fn is_click_on_dot(&self) -> bool {
        self.grabbed == Grip::Dot && self.outcome.is_none()
    }

    pub fn readout(&self) -> Option<&str> {
        Some(&self.outcome.as_ref()?.readout)
    }

    pub fn sweep(&self) -> Option<Sweep> {
        self.outcome.as_ref()?.sweep
    }

    /// Where a move has taken the block.
    pub fn place(&self) -> Option<DVec3> {
        let (_, place) = self.outcome.as_ref()?.values.first()?;
        (self.grabbed.mode() == Mode::Move).then_some(*place)
    }

    /// The same lock again undoes it.
    pub fn toggle_lock(&mut self, lock: Lock) {
        let leaves_plane = match self.grabbed.mode() {
            Mode::Move => (lock.axis == FLAT_NORMAL) != lock.is_excluded,
            Mode::Rotate => lock.axis != FLAT_NORMAL,
            Mode::Scale => false,
        };
        if self.subject.is_flat && leaves_plane {
            return;
        }
        self.lock = (self.lock != Some(lock)).then_some(lock);
        // The turns that were counted were about another axis.
        if let Some(outcome) = &mut self.outcome
            && outcome.sweep.take().is_some()
        {
            outcome.values.clear();
        }
    }

    /// What the drag does, given its lock.
    pub fn grip(&self) -> Grip {
        let Some(Lock { axis, is_excluded }) = self.lock else {
            return self.grabbed;
        };
        match self.grabbed.mode() {
            Mode::Move if is_excluded => Grip::Across(axis),
            Mode::Move => Grip::Along(axis),
            Mode::Rotate => Grip::About(axis),
            Mode::Scale if self.subject.dimension(axis).is_some() => Grip::Stretch(axis),
            Mode::Scale => self.grabbed,
        }
    }

    pub fn cancel(self, scene: &mut Scene) {
        if let Some(block) = scene.block_mut(self.subject.address) {
            *block = self.subject.written;
        }
    }

    /// Where the pointer has no answer, as beyond the horizon, the block stays as it is.
    pub fn follow(&mut self, at: Pos2, snaps: bool, view: &View, scene: &mut Scene) {
        if self.outcome.is_none() && at.distance(self.press.at) < CLICK_SLACK {
            return;
        }
        let now = Sighting {
            at,
            camera: view.camera,
        };
        let outcome = match self.grip() {
            Grip::Dot | Grip::Along(_) | Grip::Across(_) => self.translate(now, snaps),
            Grip::About(axis) => self.rotate(now, snaps, self.axes.col(axis)),
            Grip::AboutView => self.rotate(now, snaps, -self.press.camera.forward()),
            Grip::Aim(arrow) => self.aim(now, snaps, arrow),
            Grip::Stretch(_) | Grip::Uniform => self.scale(now, snaps),
        };
        let (Some(outcome), Some(block)) = (outcome, scene.block_mut(self.subject.address)) else {
            return;
        };
        block.clone_from(&self.subject.written);
        for (index, vector) in &outcome.values {
            let entry = &mut block.entries[*index];
            entry.set_at(self.subject.time, entry.value.with_vector(*vector));
        }
        self.last_written.clone_from(block);
        self.outcome = Some(outcome);
    }

    /// How far the pointer has gone along one of the axes.
    fn distance_along(&self, now: Sighting, axis: usize) -> Option<f64> {
        let direction = self.axes.col(axis);
        let along =
            |seen: Sighting| along_line(&seen.camera, seen.at, self.subject.origin, direction);
        Some(along(now)? - along(self.press)?)
    }

    /// How far the pointer has gone in a plane.
    fn offset_in_plane(&self, now: Sighting, anchor: DVec3, normal: DVec3) -> Option<DVec3> {
        let point = |seen: Sighting| on_plane(&seen.camera, seen.at, anchor, normal);
        Some(point(now)? - point(self.press)?)
    }

    fn translate(&self, now: Sighting, snaps: bool) -> Option<Outcome> {
        let origin = self.subject.origin;
        let camera = &self.press.camera;
        let in_plane = |normal| self.offset_in_plane(now, origin, normal);
        let mut offset = match self.grip() {
            Grip::Along(axis) => self.axes.col(axis) * self.distance_along(now, axis)?,
            Grip::Across(axis) => in_plane(self.axes.col(axis))?,
            _ => in_plane(camera.forward())?,
        };
        let mut step = finest_step(camera);
        let is_moved = offset.abs().cmpgt(DVec3::splat(1e-3 * step));
        if snaps && self.axes == DMat3::IDENTITY {
            step = grid_step(camera);
        } else if snaps {
            // Tilted axes miss the grid, so the distance along each is snapped.
            let own = self.axes.transpose() * offset;
            offset = self.axes * own.map(|distance| round_to(distance, grid_step(camera)));
        }
        let rounded = (origin + offset).map(|value| round_to(value, step));
        let entry = self.subject.position_entry()?;
        // What the drag does not move keeps every digit, unless it is a running body's.
        let kept = if origin == self.subject.value(entry) {
            origin
        } else {
            origin.map(|value| round_to(value, finest_step(camera)))
        };
        let place = DVec3::select(is_moved, rounded, kept);
        let decimals = (-finest_step(camera).log10()).round().max(0.0) as usize;
        let [x, y, z] = place.to_array();
        let moved = format_number(place.distance(origin));
        let amount = match self.grip() {
            Grip::Along(axis) => format!("{moved} m along {}", AXIS_NAMES[axis]),
            _ => format!("{moved} m"),
        };
        Some(Outcome {
            values: vec![(entry, place)],
            readout: format!("{amount}\nX {x:.decimals$}   Y {y:.decimals$}   Z {z:.decimals$}"),
            sweep: None,
        })
    }

    /// The turn about a unit normal since the press, less any whole turns.
    fn measure_turn(&self, now: Sighting, normal: DVec3) -> Option<Sweep> {
        let origin = self.subject.origin;
        let sight = sight_line(&self.press.camera, origin);
        if normal.dot(sight).abs() < EDGE_ON {
            // A ring that is seen from its edge is rolled, as a thumb rolls a wheel.
            let from = -sight.reject_from_normalized(normal).normalize();
            let rolled = self
                .offset_in_plane(now, origin, sight)?
                .dot(normal.cross(from));
            let radians = rolled / length_at(&self.press.camera, origin, AXIS_POINTS);
            return Some(Sweep {
                normal,
                from,
                degrees: radians.to_degrees(),
            });
        }
        let spoke = |seen: Sighting| {
            (on_plane(&seen.camera, seen.at, origin, normal)? - origin).try_normalize()
        };
        let from = spoke(self.press)?;
        let to = spoke(now)?;
        let degrees = from.cross(to).dot(normal).atan2(from.dot(to)).to_degrees();
        let so_far = self.sweep().map_or(0.0, |sweep| sweep.degrees);
        Some(Sweep {
            normal,
            from,
            degrees: unwrap_degrees(degrees, so_far),
        })
    }

    fn rotate(&self, now: Sighting, snaps: bool, normal: DVec3) -> Option<Outcome> {
        let entry = match self.grabbed {
            Grip::Aim(arrow) => self.subject.arrows()[arrow].entry,
            _ => self.subject.turned_entry()?,
        };
        let mut sweep = self.measure_turn(now, normal)?;
        sweep.degrees = round_to(sweep.degrees, if snaps { SNAP_DEGREES } else { 0.1 });
        let value = self.turned(
            entry,
            DQuat::from_axis_angle(normal, sweep.degrees.to_radians()),
        );
        let amount = match self.grip() {
            Grip::About(axis) => format!("{}° about {}", sweep.degrees, AXIS_NAMES[axis]),
            _ => format!("{}°", sweep.degrees),
        };
        Some(Outcome {
            values: vec![(entry, value)],
            readout: format!("{amount}\n{}", self.describe(entry, value)),
            sweep: Some(sweep),
        })
    }

    /// The tip moves in the plane that faces the camera, and the arrow points at it.
    fn aim(&self, now: Sighting, snaps: bool, arrow: usize) -> Option<Outcome> {
        let arrow = &self.subject.arrows()[arrow];
        let origin = self.subject.origin;
        let camera = &self.press.camera;
        let shaft = arrow.direction * length_at(camera, origin, DIRECTION_ARROW * AXIS_POINTS);
        let offset = self.offset_in_plane(now, origin + shaft, camera.forward())?;
        let mut direction = (shaft + offset).try_normalize()?;
        if snaps {
            direction = snap_direction(direction);
        }
        let value = self.turned(
            arrow.entry,
            DQuat::from_rotation_arc(arrow.direction, direction),
        );
        let degrees = arrow.direction.angle_between(direction).to_degrees();
        Some(Outcome {
            values: vec![(arrow.entry, value)],
            readout: format!("{degrees:.1}°\n{}", self.describe(arrow.entry, value)),
            sweep: None,
        })
    }

    /// A rotation's or a vector's value after a turn.
    fn turned(&self, entry: usize, turn: DQuat) -> DVec3 {
        let before = self.subject.value(entry);
        if self.subject.block.entries[entry].param.ty != Type::Rotation {
            return round_to_digits(turn * before, 4);
        }
        let latest = self.outcome.as_ref().and_then(|last| last.values.first());
        let near = latest.map_or(before, |(_, angles)| *angles);
        euler_degrees(turn * self.subject.rotation, near).map(|angle| round_to(angle, 0.01))
    }

    fn scale(&self, now: Sighting, snaps: bool) -> Option<Outcome> {
        let subject = &self.subject;
        let axis_length = length_at(&self.press.camera, subject.origin, AXIS_POINTS);
        let mut factor = match (self.grabbed, self.grip()) {
            (Grip::Stretch(_), Grip::Stretch(axis)) => {
                1.0 + self.distance_along(now, axis)? / axis_length
            }
            _ => {
                let radius =
                    |seen: Sighting| Some(project(&seen.camera, subject.origin)?.distance(seen.at));
                f64::from(radius(now)? / radius(self.press)?)
            }
        };
        factor = if snaps {
            round_to(factor, SNAP_FACTOR).max(SNAP_FACTOR)
        } else {
            factor.max(MIN_FACTOR)
        };
        let scaled = |lengths: DVec3| {
            // No factor changes a length of 0, so that grows by the drag's own length.
            let grown = DVec3::splat(axis_length * (factor - 1.0).max(0.0));
            let is_zero = lengths == DVec3::ZERO;
            round_to_digits(if is_zero { grown } else { lengths * factor }, 4)
        };
        let values: Vec<_> = if let Grip::Stretch(axis) = self.grip() {
            let dimension = subject.dimension(axis)?;
            let mut value = subject.value(dimension.entry);
            match dimension.component {
                Some(component) => value[component] = scaled(DVec3::splat(value[component])).x,
                None => value = scaled(value),
            }
            vec![(dimension.entry, value)]
        } else {
            let entries = subject.scaled_entries().into_iter();
            entries
                .map(|entry| (entry, scaled(subject.value(entry))))
                .collect()
        };
        let mut readout = format!("× {factor:.2}");
        for (entry, value) in &values {
            readout += &format!("\n{}", self.describe(*entry, *value));
        }
        Some(Outcome {
            values,
            readout,
            sweep: None,
        })
    }

    fn describe(&self, entry: usize, value: DVec3) -> String {
        let entry = &self.subject.block.entries[entry];
        let numbers = match entry.value {
            Value::Number(_) => format_number(value.x),
            _ => value.to_array().map(format_number).join(", "),
        };
        let text = format!("{} {numbers} {}", entry.param.label, entry.param.unit);
        text.trim_end().replace(" °", "°")
    }
}

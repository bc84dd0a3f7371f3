//! What a block offers to a gizmo, found from the types and the usual names of its parameters.

use glam::{DMat3, DQuat, DVec3};

use super::{Mode, View};
use crate::app::ui::status::Playback;
use crate::scene::params::{ColliderKind, Emitter, EmitterKind, Gravity, Spring, Vortex};
use crate::scene::{Address, Block, Entry, Scene, Section, Type, Value, is_event_driven};
use crate::shader_params::quaternion;
use crate::sim::colliders::body_state::Pose;

// Forces, emitters and colliders give these parameters the same names.
pub const POSITION: &str = Emitter::POSITION.name;
pub const SIZE: &str = Emitter::SIZE.name;
pub const RADIUS: &str = Emitter::RADIUS.name;
pub const WIDTH: &str = Emitter::WIDTH.name;
pub const HEIGHT: &str = Emitter::HEIGHT.name;
pub const THICKNESS: &str = Emitter::THICKNESS.name;
pub const LENGTH: &str = Spring::LENGTH.name;
pub const RANGE: &str = Vortex::RANGE.name;
/// The first of these that a block has is its main size.
const MAIN_SIZES: [&str; 5] = [SIZE, RADIUS, WIDTH, LENGTH, RANGE];
/// Vectors that point somewhere in the scene, and have a strength as well.
const FLOWS: [&str; 2] = [Gravity::ACCELERATION.name, Emitter::VELOCITY.name];

/// A direction that can be dragged.
pub struct Arrow {
    /// Of the block's entries: a vector, or the rotation whose y axis this is.
    pub entry: usize,
    /// A unit vector.
    pub direction: DVec3,
    pub name: String,
}

/// One length of a block: a number, or a component of a vector.
#[derive(Clone, Copy, PartialEq)]
pub struct Dimension {
    pub entry: usize,
    pub component: Option<usize>,
}

/// A block as it stands at the time that is shown.
pub struct Subject {
    pub address: Address,
    /// The simulated time at which its animated values were taken.
    pub time: f64,
    /// As it is written, with its animations.
    pub written: Block,
    /// With the present values of those.
    pub block: Block,
    pub origin: DVec3,
    pub rotation: DQuat,
    pub is_flat: bool,
}

/// Where a block really is, if it is a rigid body.
fn live_pose(address: Address, playback: &Playback) -> Option<Pose> {
    let body = playback.body(address.index);
    body.filter(|_| address.section == Section::Collider)
        .map(|body| body.pose)
}

/// An event emitter's position is an offset from each event, and no place in the scene.
fn follows_events(block: &Block) -> bool {
    block.kind.section == Section::Emitter && is_event_driven(block)
}

/// A custom force may give a usual name to a parameter of another type.
fn vector_of(entry: &Entry) -> Option<DVec3> {
    match entry.value {
        Value::Vector(vector) => Some(vector),
        _ => None,
    }
}

/// Where a block's dot is, if it has one.
pub fn place(address: Address, block: &Block, playback: &Playback) -> Option<DVec3> {
    if follows_events(block) {
        return None;
    }
    if let Some(pose) = live_pose(address, playback) {
        return Some(pose.position);
    }
    let entry = block.entry(POSITION)?;
    vector_of(entry)?;
    Some(entry.value_at(playback.time).vector())
}

impl Subject {
    /// `None` for a block that has neither a place nor a direction.
    pub fn of(scene: &Scene, address: Address, view: &View) -> Option<Self> {
        let has_handles = matches!(
            address.section,
            Section::Force | Section::Emitter | Section::Collider
        );
        let written = scene.block(address).filter(|_| has_handles)?;
        let place = place(address, written, view.playback);
        let mut subject = Self {
            address,
            time: view.playback.time,
            written: written.clone(),
            block: written.at(view.playback.time).into_owned(),
            // What acts everywhere, such as gravity, is shown in the middle of the picture.
            origin: place.unwrap_or(view.camera.target),
            rotation: DQuat::IDENTITY,
            is_flat: scene.is_flat(),
        };
        if let Some(pose) = live_pose(address, view.playback) {
            subject.rotation = pose.rotation;
        } else if let Some(entry) = subject.turned_entry() {
            let vector = subject.value(entry);
            subject.rotation = match subject.block.entries[entry].param.ty {
                Type::Rotation => quaternion(vector),
                _ => DQuat::from_rotation_arc(DVec3::Y, vector.normalize_or(DVec3::Y)),
            };
        }
        let is_shown = place.is_some() || !(follows_events(written) || subject.arrows().is_empty());
        is_shown.then_some(subject)
    }

    /// A number fills all three components.
    pub fn value(&self, entry: usize) -> DVec3 {
        self.block.entries[entry].value.vector()
    }

    fn find(&self, is_wanted: impl Fn(&Entry) -> bool) -> Option<usize> {
        self.block.entries.iter().position(is_wanted)
    }

    /// The entry of this name, if it holds a number or a vector that has an effect.
    pub fn named(&self, name: &str) -> Option<usize> {
        self.find(|entry| {
            let is_numeric = matches!(entry.value, Value::Number(_) | Value::Vector(_));
            entry.param.name == name && is_numeric && self.block.uses(&entry.param)
        })
    }

    pub fn position_entry(&self) -> Option<usize> {
        self.find(|entry| entry.param.name == POSITION && vector_of(entry).is_some())
    }

    fn rotation_entry(&self) -> Option<usize> {
        self.find(|entry| entry.param.ty == Type::Rotation)
    }

    fn flow_entry(&self) -> Option<usize> {
        self.find(|entry| {
            FLOWS.contains(&entry.param.name.as_str())
                && vector_of(entry).is_some_and(|vector| vector != DVec3::ZERO)
        })
    }

    /// What the rings turn: the rotation, or else the direction.
    pub fn turned_entry(&self) -> Option<usize> {
        self.rotation_entry()
            .or_else(|| self.find(|entry| entry.param.ty == Type::Direction))
            .or_else(|| self.flow_entry())
    }

    pub fn arrows(&self) -> Vec<Arrow> {
        let mut arrows = Vec::from_iter(self.own_axis_arrow());
        let is_still_collider = self.address.section == Section::Collider && !self.block.is_body();
        let flow = self.flow_entry().filter(|_| !is_still_collider);
        for (index, entry) in self.block.entries.iter().enumerate() {
            if entry.param.ty == Type::Direction || flow == Some(index) {
                arrows.push(Arrow {
                    entry: index,
                    direction: self.value(index).normalize_or(DVec3::Y),
                    name: entry.param.label.clone(),
                });
            }
        }
        arrows
    }

    /// A plane faces along its y axis, and an emitter launches along it.
    fn own_axis_arrow(&self) -> Option<Arrow> {
        let block = &self.block;
        let (name, sign) = match self.address.section {
            Section::Collider if block.kind == ColliderKind::Plane.kind() => ("Normal", 1.0),
            Section::Emitter => {
                let speed = block.get(Emitter::SPEED);
                if speed == 0.0 && EmitterKind::of(block) != EmitterKind::Cone {
                    return None;
                }
                ("Direction", if speed < 0.0 { -1.0 } else { 1.0 })
            }
            _ => return None,
        };
        Some(Arrow {
            entry: self.rotation_entry()?,
            direction: sign * (self.rotation * DVec3::Y),
            name: name.into(),
        })
    }

    /// A size of 0 gives way to a later one that is in use.
    fn main_size(&self) -> Option<usize> {
        let mut sizes = MAIN_SIZES.into_iter().filter_map(|name| self.named(name));
        let in_use = sizes
            .clone()
            .find(|entry| self.value(*entry) != DVec3::ZERO);
        let is_force = self.address.section == Section::Force;
        // A wind with no range has only its speed to scale.
        let flow = self.flow_entry().filter(|_| is_force);
        in_use.or(flow).or_else(|| sizes.next())
    }

    /// What stretching along one of its own axes changes.
    pub fn dimension(&self, axis: usize) -> Option<Dimension> {
        let main = self.main_size()?;
        if Some(main) == self.flow_entry() {
            return None;
        }
        let main_entry = &self.block.entries[main];
        let other = match (axis, main_entry.param.name.as_str()) {
            (1, RADIUS) => self.named(HEIGHT).or(self.named(THICKNESS)),
            (2, WIDTH) => self.named(THICKNESS),
            _ => None,
        };
        Some(Dimension {
            entry: other.unwrap_or(main),
            component: vector_of(main_entry).map(|_| axis),
        })
    }

    /// The entries that scaling the whole changes, the main size first.
    pub fn scaled_entries(&self) -> Vec<usize> {
        let Some(main) = self.main_size() else {
            return Vec::new();
        };
        let names = MAIN_SIZES.into_iter().chain([HEIGHT, THICKNESS]);
        let others = names
            .filter_map(|name| self.named(name))
            .filter(|entry| *entry != main && self.value(*entry) != DVec3::ZERO);
        std::iter::once(main).chain(others).collect()
    }

    /// The gizmo's axes, as columns.
    pub fn axes(&self, mode: Mode, uses_own_axes: bool) -> DMat3 {
        // Tilted axes would lead out of a flat scene's plane.
        let is_upright = (self.rotation * DVec3::Y).abs_diff_eq(DVec3::Y, 1e-9);
        if mode == Mode::Scale || (uses_own_axes && (is_upright || !self.is_flat)) {
            DMat3::from_quat(self.rotation)
        } else {
            DMat3::IDENTITY
        }
    }

    /// Why a mode has no gizmo for it.
    pub fn lack(&self, mode: Mode) -> Option<&'static str> {
        match mode {
            Mode::Move if self.position_entry().is_none() => Some("acts everywhere"),
            Mode::Rotate if self.turned_entry().is_none() => Some("nothing to rotate"),
            Mode::Scale if self.main_size().is_none() => Some("nothing to scale"),
            _ => None,
        }
    }
}

//! Which of a scene's colliders are rigid bodies, and what acts on them.

use super::block::Block;
use super::entry::Entry;
use super::params::{Collider, ColliderMode};
use super::system_view::SystemView;
use super::tree::Scene;

/// What a collider may animate while it is a body. Its motion is its own, and its shape is rigid.
const ANIMATED_KEYS: [&str; 3] = [
    Collider::RESTITUTION.name,
    Collider::FRICTION.name,
    Collider::COLOR.name,
];

/// These are for colliders.
impl Block {
    pub fn is_body(&self) -> bool {
        self.get(Collider::DENSITY) > 0.0
    }

    /// Whether it is a rigid body, and this is one of the values that a body cannot change as it runs.
    pub(super) fn is_fixed_by_body(&self, entry: &Entry) -> bool {
        self.is_body() && !ANIMATED_KEYS.contains(&entry.param.name.as_str())
    }

    /// A key that makes no sense in a rigid body, and the rest of a sentence about it.
    pub fn body_problem(&self) -> Option<(&str, String)> {
        if !self.is_body() {
            return None;
        }
        let mode = self.get(Collider::MODE);
        if mode != ColliderMode::Solid {
            let problem = format!(
                "cannot be \"{}\" with a `density`, since a rigid body is solid; remove one of the two",
                mode.name()
            );
            return Some((Collider::MODE.name, problem));
        }
        let is_forbidden =
            |entry: &&Entry| entry.animation.is_some() && self.is_fixed_by_body(entry);
        let name = &self.entries.iter().find(is_forbidden)?.param.name;
        let problem = "cannot be animated in a rigid body; remove the animation or the `density`";
        Some((name, problem.into()))
    }

    /// Whether two colliders collide: one is a body, and some system meets both.
    pub fn can_touch(&self, other: &Self) -> bool {
        let share_a_system = match (&self.systems, &other.systems) {
            (Some(own), Some(others)) => own.iter().any(|name| others.contains(name)),
            _ => true,
        };
        let is_wall = |collider: &Self| collider.get(Collider::MODE) != ColliderMode::Sink;
        !std::ptr::eq(self, other)
            && (self.is_body() || other.is_body())
            && is_wall(self)
            && is_wall(other)
            && share_a_system
    }
}

impl Scene {
    /// Each rigid body that is not muted, with its place among the colliders.
    pub fn bodies(&self) -> impl Iterator<Item = (usize, &Block)> + Clone {
        let colliders = self.colliders.iter().enumerate();
        colliders.filter(|(_, collider)| !collider.muted && collider.is_body())
    }

    /// A collider's number among [`Self::bodies`].
    pub fn body_number(&self, collider: &Block) -> Option<usize> {
        self.bodies()
            .position(|(_, body)| std::ptr::eq(body, collider))
    }

    /// A body feels the forces that act on every system that it acts on itself.
    pub fn force_moves(&self, force: &Block, body: &Block) -> bool {
        let names = self.systems.iter().map(|system| &system.name);
        let mut met = names.filter(|name| body.acts_on(name)).peekable();
        let is_for_all = !force.muted && force.systems.is_none();
        is_for_all || (met.peek().is_some() && met.all(|name| force.acts_on(name)))
    }
}

impl SystemView<'_> {
    pub fn has_bodies(self) -> bool {
        self.colliders().any(Block::is_body)
    }
}

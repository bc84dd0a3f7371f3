//! What one frame is to show.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, Vec3};

use super::camera::Camera;
use super::environment::Environment;
use super::palette;
use crate::scene::params::{BoundsKind, Collider, ColliderKind, Look};
use crate::scene::{Block, Scene};
use crate::sim::Shown;
use crate::sim::colliders::mesh;

/// How a picture is laid out and finished.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    pub size: UVec2,
    /// Where the camera's target falls, as a part of the size.
    pub centre: DVec2,
    /// Below 1, it shrinks the scene into the part of the picture that no panel covers.
    pub zoom: f64,
    /// The size that is rendered, over the picture's.
    pub render_scale: f32,
    /// 0 is black.
    pub fade: f32,
    pub blue_first: bool,
    /// Whether the background is left out, and the picture has straight alpha.
    pub is_transparent: bool,
}

impl Framing {
    pub const fn new(size: UVec2) -> Self {
        Self {
            size,
            centre: DVec2::splat(0.5),
            zoom: 1.0,
            render_scale: 1.0,
            fade: 1.0,
            blue_first: false,
            is_transparent: false,
        }
    }

    pub fn rendered_size(&self) -> UVec2 {
        (self.size.as_vec2() * self.render_scale)
            .round()
            .as_uvec2()
            .max(UVec2::ONE)
    }
}

/// One moment of a scene.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    /// It has a system for each of `shown`'s.
    pub scene: &'a Scene,
    pub shown: &'a Shown,
    /// Whether the scene asks for its `[light]`.
    pub is_lit: bool,
    /// Whether the lens stays ready even though the scene never blurs, since a value from outside may.
    pub keeps_lens_ready: bool,
    /// The picture that is its sky.
    pub environment: Option<&'a Arc<Environment>>,
    /// Seconds by which the moment is past the state.
    pub lead: f64,
    pub origin: DVec3,
    /// Added to the camera's target.
    pub follow: DVec3,
    pub framing: Framing,
}

impl Shot<'_> {
    pub fn time(&self) -> f64 {
        self.shown.time + self.lead
    }

    /// In the coordinates that the GPU uses.
    pub(super) fn camera(&self) -> Camera {
        let size = self.framing.rendered_size().as_dvec2();
        let mut camera = Camera::new(
            &self.scene.camera,
            self.scene.is_flat(),
            self.time(),
            size * self.framing.zoom,
            size * self.framing.centre,
        );
        camera.target += self.follow - self.origin;
        camera
    }

    /// The linear colour of empty space. `look` is the scene's own.
    pub(super) fn background(&self, look: &Look) -> Vec3 {
        match self.framing.is_transparent {
            true => Vec3::ZERO,
            false => palette::linear(look.background),
        }
    }

    pub(super) fn visible_colliders(&self) -> impl Iterator<Item = &Block> {
        self.scene
            .colliders
            .iter()
            .filter(|collider| self.draws(collider))
    }

    pub(super) fn draws(&self, collider: &Block) -> bool {
        self.scene.look.get(Look::COLLIDERS)
                && !collider.muted
                && collider.get(Collider::VISIBLE)
                && collider.span.contains(self.time())
                // An edit's scene is drawn before its new meshes have been baked.
                && (ColliderKind::of(collider) != ColliderKind::Mesh || self.shown.meshes.field(collider).is_some())
    }

    pub(super) fn draws_meshes(&self) -> bool {
        !self.shown.meshes.is_empty() && mesh::any_among(self.visible_colliders())
    }

    pub(super) fn draws_box(&self) -> bool {
        BoundsKind::of(&self.scene.bounds) == BoundsKind::Box
            && self.scene.look.get(Look::BOUNDS)
            && !self.scene.is_flat()
    }
}

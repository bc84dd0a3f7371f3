//! The uniform block with the camera and all that the systems of one frame share.

use glam::{DMat4, Mat4, UVec2, UVec4, Vec2, Vec3};

use super::camera::Camera;
use super::layer::{Layer, Style};
use super::shot::Shot;
use crate::gpu::shader_struct;
use crate::scene::params::{Bounds, Look};
use crate::shader_params::relative_to;

/// The film has this many levels, each half the size of the last.
pub const FILM_LEVELS: usize = 7;
/// Among glows alone, colliders keep dim, and exposure is for the particles.
const BACKDROP_GAIN_AMONG_GLOWS: f64 = 0.22;

shader_struct! {
    /// `shaders/render/view.wgsl` explains each field.
    pub struct View {
        view_from_world: Mat4,
        world_from_view: Mat4,
        levels: [UVec4; FILM_LEVELS],
        bounds_min: Vec3,
        draws_box: u32,
        bounds_max: Vec3,
        collider_count: u32,
        shadow_centre: Vec3,
        shadow_radius: f32,
        size: UVec2,
        centre: Vec2,
        focal: f32,
        distance: f32,
        lead: f32,
        has_depth: u32,
        has_liquid: u32,
        shadow: f32,
        caster_radius: f32,
        refraction: f32,
        murk: f32,
        backdrop_gain: f32,
        is_mirrored: u32,
        mirror_height: f32,
        mirror_gain: f32,
        mirror_reflectance: f32,
        mirror_blur: f32,
        is_transparent: u32,
    }
}

#[derive(Clone, Copy)]
pub struct FilmLevel {
    pub size: UVec2,
    pub first_pixel: u32,
}

impl FilmLevel {
    pub fn end_pixel(self) -> u32 {
        self.first_pixel
            .saturating_add(self.size.x.saturating_mul(self.size.y))
    }
}

/// The levels lie one after another in the film.
pub fn film_levels(size: UVec2) -> [FilmLevel; FILM_LEVELS] {
    let mut next = FilmLevel {
        size,
        first_pixel: 0,
    };
    std::array::from_fn(|_| {
        let level = next;
        next = FilmLevel {
            size: (level.size + 1) / 2,
            first_pixel: level.end_pixel(),
        };
        level
    })
}

impl View {
    /// `look` is the scene's own.
    pub fn new(shot: &Shot, camera: &Camera, look: &Look, layers: &[Layer]) -> Self {
        let size = shot.framing.rendered_size();
        let world_from_view = DMat4::from_mat3_translation(camera.axes, camera.eye());
        let solids = layers.iter().filter(|layer| layer.style != Style::Glow);
        let liquids = layers.iter().filter(|layer| layer.style == Style::Liquid);
        let has_solids = solids.clone().next().is_some();
        let collider_count = shot.visible_colliders().count() as u32;
        let backdrop_gain = if has_solids {
            look.exposure.exp2()
        } else {
            BACKDROP_GAIN_AMONG_GLOWS
        };
        Self {
            view_from_world: world_from_view.inverse().as_mat4(),
            world_from_view: world_from_view.as_mat4(),
            levels: film_levels(size).map(|level| level.size.extend(level.first_pixel).extend(0)),
            bounds_min: relative_to(shot.origin, shot.scene.bounds.get(Bounds::MIN)),
            draws_box: shot.draws_box().into(),
            bounds_max: relative_to(shot.origin, shot.scene.bounds.get(Bounds::MAX)),
            collider_count,
            shadow_centre: camera.target.as_vec3(),
            shadow_radius: (0.75 * camera.distance) as f32,
            size,
            centre: camera.centre.as_vec2(),
            focal: camera.focal as f32,
            distance: camera.distance as f32,
            lead: shot.lead as f32,
            has_depth: (shot.is_lit || has_solids || shot.draws_box() || collider_count > 0).into(),
            has_liquid: liquids.clone().next().is_some().into(),
            shadow: if has_solids || shot.shown.bodies.is_some() {
                look.shadow as f32
            } else {
                0.0
            },
            caster_radius: solids.map(Layer::radius).fold(0.0, f64::max) as f32,
            refraction: look.refraction as f32,
            murk: liquids.map(|layer| layer.look.murk).fold(0.0, f64::max) as f32,
            backdrop_gain: backdrop_gain as f32,
            is_mirrored: 0,
            mirror_height: 0.0,
            mirror_gain: 0.0,
            mirror_reflectance: 0.0,
            mirror_blur: 0.0,
            is_transparent: shot.framing.is_transparent.into(),
        }
    }
}

//! The uniform block with a scene's `[light]`, its materials and its layout.

use glam::{DVec3, Mat4, UVec3, Vec2, Vec3};

use super::layout::Layout;
use super::{glow_light, smoke};
use crate::gpu::shader_struct;
use crate::render::collider_table::{MAX_DRAWN_COLLIDERS, drawn_colliders};
use crate::render::layer::{Layer, Style};
use crate::render::palette;
use crate::render::shot::Shot;
use crate::scene::Block;
use crate::scene::params::{
    self, ColliderKind, ColliderMode, ColliderPattern, Light, LightFloor, LightSky, Look,
};
use crate::shader_params::Collider;

/// The radiance of a white surface that faces a sun of strength 1.
const SUN_RADIANCE: f64 = 1.8;
const SUN_DISC_GAIN: f32 = 30.0;
/// The optical depth of the air overhead, for red, green and blue.
const AIR_OPTICAL_DEPTH: DVec3 = DVec3::new(0.025, 0.075, 0.17);
/// The `shadow` of the look at which solids stop all the sun, which is its default.
const FULL_SHADOW: f64 = 0.7;
/// The absorption of a liquid's darkest channel, over its `murk`, is at most this.
pub const MAX_ABSORPTION_PER_MURK: f64 = 4.0;
/// The longest ripple, in the scene's radii.
const RIPPLE_LENGTH: f64 = 0.11;
/// The ripples' clock starts again after so many seconds, before it would lose its precision.
const RIPPLE_PERIOD: f64 = 4096.0;

shader_struct! {
    #[derive(Default)]
    pub struct Material {
        roughness: f32,
        metal: f32,
        glass: f32,
        pattern: u32,
        pattern_size: f32,
        bounding_radius: f32,
        stops_liquid: u32,
        padding: u32,
    }
}

shader_struct! {
    /// `shaders/render/lit/light.wgsl` explains each field.
    pub struct LightUniform {
        sun_from_world: Mat4,
        world_from_sun: Mat4,
        materials: [Material; MAX_DRAWN_COLLIDERS],
        to_sun: Vec3,
        sun_radius: f32,
        sun_color: Vec3,
        sky_gain: f32,
        sun_extent: Vec3,
        sky_rotation: f32,
        scene_centre: Vec3,
        scene_radius: f32,
        sun_cells: UVec3,
        area_unit: f32,
        froxels: UVec3,
        froxel_width: f32,
        water_cells: UVec3,
        water_cell: f32,
        water_min: Vec3,
        max_absorption: f32,
        water_max: Vec3,
        cloudiness: f32,
        froxel_depths: Vec2,
        ripples: f32,
        ripple_length: f32,
        time: f32,
        haze: f32,
        stars: f32,
        shows_sky: u32,
        collider_count: u32,
        has_smoke: u32,
        has_water: u32,
        has_solids: u32,
        glow_unit: f32,
        draws_edges: u32,
        ior: f32,
        sun_disc: f32,
        solid_shadow: f32,
        has_clouds: u32,
        _padding: [u32; 2],
    }
}

impl Material {
    fn of(params: &params::Collider, shape: &Collider) -> Self {
        let half_height = 0.5 * shape.height;
        let bounding_radius = match params.kind {
            ColliderKind::Plane => 0.0,
            ColliderKind::Sphere => shape.radius,
            ColliderKind::Box | ColliderKind::Mesh => 0.5 * shape.size.length(),
            ColliderKind::Capsule => shape.radius + half_height,
            ColliderKind::Torus => shape.radius + 0.5 * shape.thickness,
            ColliderKind::Hourglass => shape.radius.max(0.5 * shape.thickness).hypot(half_height),
        };
        Self {
            roughness: params.roughness as f32,
            metal: params.metal as f32,
            glass: params.glass as f32,
            pattern: params.pattern as u32,
            pattern_size: params.pattern_size as f32,
            // A ray must be able to start outside the shape, and still inside this ball.
            bounding_radius: 1.02 * bounding_radius,
            stops_liquid: 0,
            padding: 0,
        }
    }
}

/// The floor of the bounds, as a plane collider.
fn floor(shot: &Shot, light: &Light) -> Option<params::Collider> {
    let pattern = match light.floor {
        LightFloor::Plain => ColliderPattern::Plain,
        LightFloor::Checker => ColliderPattern::Checker,
        LightFloor::Tiles => ColliderPattern::Tiles,
        LightFloor::Grid => ColliderPattern::Grid,
        LightFloor::Stone => ColliderPattern::Stone,
        LightFloor::Sand => ColliderPattern::Sand,
        LightFloor::None => return None,
    };
    let (corner, _) = shot.scene.extent().filter(|_| shot.draws_box())?;
    Some(params::Collider {
        position: corner,
        color: light.floor_color,
        roughness: light.floor_roughness,
        pattern,
        pattern_size: light.floor_size,
        ..params::Collider::of(&Block::new(ColliderKind::Plane.kind()))
    })
}

/// The visible colliders and then the floor, with what each is made of.
pub struct DrawnColliders {
    pub colliders: Vec<Collider>,
    pub materials: Vec<Material>,
}

impl DrawnColliders {
    pub fn new(shot: &Shot, light: &Light, layers: &[Layer]) -> Self {
        let mut colliders = drawn_colliders(shot);
        let mut materials = Vec::new();
        for (block, shape) in shot.visible_colliders().zip(&colliders) {
            let params = params::Collider::at(block, shot.time());
            let mut liquids = layers.iter().filter(|layer| layer.style == Style::Liquid);
            let meets_liquid = liquids.any(|layer| block.acts_on(&layer.system.name));
            materials.push(Material {
                stops_liquid: (meets_liquid && params.mode != ColliderMode::Sink).into(),
                ..Material::of(&params, shape)
            });
        }
        if let Some(floor) = floor(shot, light) {
            let shape = Collider::new(&floor, shot.origin);
            materials.push(Material::of(&floor, &shape));
            colliders.push(shape);
        }
        Self {
            colliders,
            materials,
        }
    }
}

fn sun_color(light: &Light, to_sun: DVec3, has_picture: bool) -> Vec3 {
    let mut strength = DVec3::splat(SUN_RADIANCE * light.sun);
    if light.sky == LightSky::Day && !has_picture {
        let air_mass = 1.0 / (to_sun.y.max(0.0) + 0.04);
        let above_horizon = (1.0 + 30.0 * to_sun.y).clamp(0.0, 1.0);
        strength *= above_horizon * (-AIR_OPTICAL_DEPTH * (air_mass - 1.0)).exp();
    }
    palette::linear(light.color) * strength.as_vec3()
}

pub fn largest_murk(layers: &[Layer]) -> f64 {
    let liquids = layers.iter().filter(|layer| layer.style == Style::Liquid);
    liquids.map(|layer| layer.look.murk).fold(1e-6, f64::max)
}

impl LightUniform {
    /// `look` is the scene's own.
    pub fn new(
        shot: &Shot,
        light: &Light,
        look: &Look,
        layers: &[Layer],
        layout: &Layout,
        drawn: &DrawnColliders,
    ) -> Self {
        let sizes = layout.sizes;
        let contents = sizes.contents;
        let to_sun = light.unit_direction();
        let exposure = look.exposure.exp2() as f32;
        let has_picture = shot.environment.is_some();
        let is_sky = |sky| light.sky == sky && !has_picture;
        let shows_sky = light.show_sky && !is_sky(LightSky::Studio);
        let sky_gain = exposure * light.ambient as f32;
        let mut materials = [Material::default(); MAX_DRAWN_COLLIDERS];
        materials[..drawn.materials.len()].copy_from_slice(&drawn.materials);
        let casts_shadows = contents.has_solids && look.shadow > 0.0;
        Self {
            sun_from_world: layout.world_from_sun.inverse().as_mat4(),
            world_from_sun: layout.world_from_sun.as_mat4(),
            materials,
            to_sun: to_sun.as_vec3(),
            sun_radius: light.softness.to_radians().tan() as f32,
            sun_color: exposure * sun_color(light, to_sun, has_picture),
            sky_gain,
            sun_extent: layout.sun_extent.as_vec3(),
            sky_rotation: if has_picture {
                light.rotation as f32 / 360.0
            } else {
                0.0
            },
            scene_centre: layout.bounds.centre().as_vec3(),
            scene_radius: layout.scene_radius as f32,
            sun_cells: sizes.sun_cells,
            area_unit: smoke::area_unit(layers) as f32,
            froxels: sizes.froxels,
            froxel_width: layout.froxel_width as f32,
            water_cells: sizes.water_cells,
            water_cell: layout.water_cell as f32,
            water_min: layout.water.min.as_vec3(),
            max_absorption: (MAX_ABSORPTION_PER_MURK * largest_murk(layers)) as f32,
            water_max: layout.water.max.as_vec3(),
            cloudiness: look.cloudiness as f32,
            froxel_depths: layout.froxel_depths.as_vec2(),
            ripples: look.ripples as f32,
            ripple_length: (RIPPLE_LENGTH * layout.scene_radius) as f32,
            time: (shot.time() % RIPPLE_PERIOD) as f32,
            haze: light.haze as f32,
            stars: if is_sky(LightSky::Night) || is_sky(LightSky::Space) {
                sky_gain
            } else {
                0.0
            },
            shows_sky: (shows_sky && !shot.framing.is_transparent).into(),
            collider_count: drawn.colliders.len() as u32,
            has_smoke: contents.has_smoke.into(),
            has_water: contents.has_water.into(),
            has_solids: contents.has_solids.into(),
            glow_unit: if contents.has_glow_light {
                (light.glow * glow_light::unit(layers)) as f32
            } else {
                0.0
            },
            draws_edges: (light.edges && shot.draws_box()).into(),
            // The default `refraction` gives water's index.
            ior: 1.001 + 0.664 * look.refraction as f32,
            sun_disc: if has_picture { 0.0 } else { SUN_DISC_GAIN },
            solid_shadow: if casts_shadows {
                (look.shadow / FULL_SHADOW).min(1.0) as f32
            } else {
                0.0
            },
            has_clouds: (is_sky(LightSky::Day) && light.clouds > 0.0).into(),
            _padding: [0; 2],
        }
    }
}

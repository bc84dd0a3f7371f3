//! What one frame shows, and the uniform block that tells the shaders.

use glam::{DMat4, DVec2, DVec3, Mat4, UVec2, UVec4, Vec2, Vec4};

use super::{Camera, palette};
use crate::gpu::shader_struct;
use crate::scene::{Block, Scene, Section, Type};
use crate::sim::models::Model;
use crate::sim::{Shown, Storage};
use crate::table::packed_color;

pub const LEVELS: usize = 7;
const PALETTE_SIZE: usize = 64;
/// `MOST_GAIN` in `glow.wgsl`.
const MOST_GAIN: f64 = 8.0;
/// One tap at its brightest must fit in a field of 21 bits.
const MOST_QUANTUM: f64 = 131_072.0;
/// The mean linear brightness of white particles that fill a disc of radius `look.scale`, times π.
const BRIGHTNESS: f64 = 1.5;
/// Samples in a frame, over all streaks and trails.
const TAP_BUDGET: f64 = 2e7;
/// The most particles that the density grid counts.
pub const CROWDING_SAMPLE: u32 = 1 << 20;

shader_struct! {
    /// `shaders/render/view.wgsl` explains each field.
    pub struct View {
        view_from_world: Mat4,
        world_from_view: Mat4,
        palette: [Vec4; PALETTE_SIZE],
        lives: [Vec4; 16],
        levels: [UVec4; LEVELS],
        bounds_min: Vec4,
        bounds_max: Vec4,
        stage: Vec4,
        size: UVec2,
        centre: Vec2,
        focal: f32,
        distance: f32,
        lead: f32,
        dt: f32,
        step: u32,
        seed: u32,
        has_ids: u32,
        is_compact: u32,
        species: u32,
        color_by: u32,
        radius: f32,
        growth: f32,
        fade_in: f32,
        fade_out: f32,
        streak: f32,
        defocus: f32,
        focus: f32,
        quantum: f32,
        most_taps: f32,
        occluded: u32,
        absorbs: u32,
        blurs: u32,
        density_cell: f32,
        density_unit: f32,
        occlusion: f32,
        shadow: f32,
        refraction: f32,
        lighting: f32,
        collider_count: u32,
        _pad: [u32; 3],
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Glow,
    Spheres,
    Liquid,
    Darts,
}

impl Style {
    pub fn of(scene: &Scene) -> Self {
        match (scene[Section::Look].choice("style"), Model::of(scene)) {
            ("spheres", _) | ("auto", Model::Grains) => Self::Spheres,
            ("liquid", _) | ("auto", Model::Liquid) => Self::Liquid,
            ("darts", _) | ("auto", Model::Flock) => Self::Darts,
            _ => Self::Glow,
        }
    }
}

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
}

impl Framing {
    pub fn new(size: UVec2) -> Self {
        Self {
            size,
            centre: DVec2::splat(0.5),
            zoom: 1.0,
            render_scale: 1.0,
            fade: 1.0,
            blue_first: false,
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
pub struct Shot<'a> {
    pub scene: &'a Scene,
    pub shown: &'a Shown,
    /// Seconds by which the moment is past the state.
    pub lead: f64,
    pub origin: DVec3,
    /// Added to the camera's target.
    pub follow: DVec3,
    pub framing: Framing,
}

/// Each level's size and its first pixel in the film.
pub fn film_levels(size: UVec2) -> [UVec4; LEVELS] {
    let (mut size, mut first) = (size, 0u32);
    std::array::from_fn(|_| {
        let level = UVec4::new(size.x, size.y, first, 0);
        (first, size) = (
            first.saturating_add(size.x.saturating_mul(size.y)),
            (size + 1) / 2,
        );
        level
    })
}

impl Shot<'_> {
    pub fn time(&self) -> f64 {
        self.shown.time + self.lead
    }

    pub fn look(&self) -> std::borrow::Cow<'_, Block> {
        self.scene[Section::Look].at(self.time())
    }

    fn camera(&self) -> Camera {
        let size = self.framing.rendered_size().as_dvec2();
        let mut camera = Camera::new(
            &self.scene[Section::Camera],
            self.scene.is_flat(),
            self.time(),
            size * self.framing.zoom,
            size * self.framing.centre,
        );
        camera.target += self.follow - self.origin;
        camera
    }

    pub fn visible_colliders(&self) -> impl Iterator<Item = &Block> {
        self.scene.active(Section::Collider).filter(|collider| {
            collider.flag("visible") && self.scene[Section::Look].flag("colliders")
        })
    }

    fn shows_box(&self) -> bool {
        self.scene[Section::Bounds].kind.name == "box"
            && self.scene[Section::Look].flag("bounds")
            && !self.scene.is_flat()
    }

    pub fn has_stage(&self) -> bool {
        Style::of(self.scene) != Style::Glow
            || self.shows_box()
            || self.visible_colliders().next().is_some()
    }

    pub fn is_dense(&self) -> bool {
        self.shown.slot.count() > self.framing.rendered_size().element_product()
    }

    /// The space that one particle has to itself, as a length.
    fn spacing(&self, look: &Block) -> f64 {
        let even = 1.6 * look.number("scale") / f64::from(self.shown.slot.count()).cbrt();
        Model::of(self.scene).spacing(self.scene).unwrap_or(even)
    }

    fn radius(&self, look: &Block) -> f64 {
        match (Style::of(self.scene), Model::of(self.scene)) {
            (style, _) if style == Style::Glow || look.number("size") > 0.0 => look.number("size"),
            (Style::Liquid, _) => 0.9 * self.spacing(look),
            (_, Model::Grains) => self.scene[Section::Model].number("radius"),
            (_, Model::Flock | Model::Life) => 0.16 * self.scene[Section::Model].number("radius"),
            (_, Model::Liquid) => 0.56 * self.spacing(look),
            _ => 0.3 * self.spacing(look),
        }
    }

    /// The view, and the linear value of one film count on the finest level.
    pub fn view(&self) -> (View, f32) {
        let (scene, look, camera, style) = (
            self.scene,
            self.look(),
            self.camera(),
            Style::of(self.scene),
        );
        let (size, count) = (
            self.framing.rendered_size(),
            f64::from(self.shown.slot.count()),
        );
        let world_from_view = DMat4::from_mat3_translation(camera.axes, camera.eye());
        let species = scene[Section::Model]
            .entry("species")
            .map_or(6, |entry| entry.value.vector().x as usize);
        let color = |index: usize| match look.choice("color") {
            "species" => palette::species_color(&look, index.min(species - 1), species),
            _ => palette::sample(&look, index as f64 / (PALETTE_SIZE - 1) as f64),
        };
        let life = |index: usize| {
            let Some(emitter) = scene
                .list(Section::Emitter)
                .get(index)
                .map(|emitter| emitter.at(self.time()))
            else {
                return Vec4::ZERO;
            };
            Vec4::new(
                (emitter.number("lifetime") / self.shown.dt) as f32,
                emitter.float("lifetime_variation"),
                packed_color(&emitter) as f32,
                0.0,
            )
        };
        let (min, max) = scene
            .bounds()
            .map_or((DVec3::ZERO, DVec3::ZERO), |(min, max)| {
                (min - self.origin, max - self.origin)
            });
        let room = if scene.is_flat() {
            (max - min).with_y(f64::MAX)
        } else {
            max - min
        };
        let longest_segment = if scene[Section::Bounds].kind.name == "wrap" {
            0.5 * room.min_element()
        } else {
            1e30
        };
        let Type::Choice(colorings) = &look.entry("color").expect("the look has it").param.ty
        else {
            unreachable!()
        };
        let (is_glow, scale) = (style == Style::Glow, look.number("scale"));
        let glow_only = |name| if is_glow { look.float(name) } else { 0.0 };
        let smears = glow_only("streak") + glow_only("trail") > 0.0 && !self.is_dense();

        // All the particles at their brightest on one pixel must fit in 32 bits, with room for rounding up.
        let quantum = (0.9 * (f64::from(u32::MAX) / count).floor() / MOST_GAIN).min(MOST_QUANTUM);
        let pixels_a_square_metre = (camera.focal / camera.distance).powi(2);
        let particle = match style {
            Style::Liquid => 4.0 * look.number("murk") * self.spacing(&look).powi(3),
            _ => BRIGHTNESS * scale * scale / count * look.number("exposure").exp2(),
        };
        let density_cell = scale / 16.0;
        let view = View {
            view_from_world: world_from_view.inverse().as_mat4(),
            world_from_view: world_from_view.as_mat4(),
            palette: std::array::from_fn(|index| {
                if look.choice("color") == "emitter" {
                    Vec4::ZERO
                } else {
                    palette::linear(color(index)).extend(0.0)
                }
            }),
            lives: std::array::from_fn(life),
            levels: film_levels(size),
            bounds_min: min.as_vec3().extend(self.shows_box().into()),
            bounds_max: max.as_vec3().extend(longest_segment as f32),
            stage: camera.target.extend(0.75 * camera.distance).as_vec4(),
            size,
            centre: camera.centre.as_vec2(),
            focal: camera.focal as f32,
            distance: camera.distance as f32,
            lead: self.lead as f32,
            dt: self.shown.dt as f32,
            step: self.shown.step as u32,
            seed: scene.seed(),
            has_ids: self.shown.slot.ids.is_some().into(),
            is_compact: (self.shown.slot.storage == Storage::Compact).into(),
            _pad: [0; 3],
            species: species as u32,
            color_by: colorings
                .iter()
                .position(|name| name == look.choice("color"))
                .unwrap_or(0) as u32,
            radius: self.radius(&look) as f32,
            growth: look.float("growth"),
            fade_in: look.float("fade_in"),
            fade_out: look.float("fade_out"),
            streak: glow_only("streak"),
            defocus: glow_only("aperture") * 0.03 * size.y as f32,
            focus: (look.number("focus") * camera.distance) as f32,
            quantum: quantum as f32,
            most_taps: (TAP_BUDGET / count).clamp(2.0, 96.0).floor() as f32,
            occluded: self.has_stage().into(),
            absorbs: (style == Style::Liquid).into(),
            blurs: (style == Style::Liquid
                || smears
                || glow_only("size") + glow_only("aperture") > 0.0)
                .into(),
            density_cell: density_cell as f32,
            density_unit: (4.0 / 3.0 * std::f64::consts::PI * (scale / density_cell).powi(3)
                / count.min(CROWDING_SAMPLE.into())) as f32,
            occlusion: look.float("occlusion"),
            shadow: if is_glow { 0.0 } else { look.float("shadow") },
            refraction: look.float("refraction"),
            // Among glows the stage keeps dim, and exposure is for the particles.
            lighting: if is_glow {
                0.22
            } else {
                look.float("exposure").exp2()
            },
            collider_count: self.visible_colliders().count() as u32,
        };
        (view, (particle * pixels_a_square_metre / quantum) as f32)
    }
}

//! One system as one frame draws it, and the uniform block that tells the shaders.

use std::f64::consts::PI;

use glam::{DVec3, Vec4};

use super::camera::Camera;
use super::palette;
use super::shot::Shot;
use crate::gpu::shader_struct;
use crate::particle::{self, Tag};
use crate::scene::params::{BoundsKind, Emitter, Look, LookColor, LookStyle};
use crate::scene::{Block, SystemView, curve, dust_share};
use crate::sim::{DefaultLook, HEAT, ShownSystem, Storage, morph_color_share, solvers};

const PALETTE_SIZE: usize = 64;
const CURVE_SAMPLES: usize = 65;
/// `MAX_GAIN` in `glow.wgsl`.
const MAX_GAIN: f64 = 8.0;
/// One tap at its brightest must fit in a field of 21 bits.
const MAX_FILM_COUNTS: f64 = 131_072.0;
/// The mean linear brightness of white particles that fill a disc of radius `look.scale`, times π.
const BRIGHTNESS: f64 = 1.5;
/// Samples for one system in a frame, over all its streaks and trails.
const TAP_BUDGET: f64 = 2e7;
/// The radius of a liquid's particle, in spacings.
const LIQUID_RADIUS: f64 = 0.9;
/// What a particle that has left a liquid's surface hides, in square spacings.
const SPRAY_CROSS_SECTION: f64 = 0.25;
/// The most grains that one system is drawn as.
const MAX_SPECKS: u32 = 1 << 24;
/// The most particles that the density grid counts.
pub const DENSITY_SAMPLES: u32 = 1 << 20;

shader_struct! {
    /// `shaders/render/look.wgsl` explains each field.
    pub struct SystemLook {
        palette: [Vec4; PALETTE_SIZE],
        color_curve: [Vec4; CURVE_SAMPLES],
        size_curve: [Vec4; CURVE_SAMPLES],
        emitters: [Vec4; 16],
        dt: f32,
        step: u32,
        seed: u32,
        has_ids: u32,
        is_compact: u32,
        has_color_curve: u32,
        has_size_curve: u32,
        species: u32,
        color_by: u32,
        radius: f32,
        growth: f32,
        fade_in: f32,
        fade_out: f32,
        streak: f32,
        defocus: f32,
        focus: f32,
        film_counts: f32,
        max_taps: f32,
        absorbs: u32,
        blurs: u32,
        density_cell: f32,
        density_unit: f32,
        occlusion: f32,
        exposure_gain: f32,
        max_trail_segment: f32,
        draws_dust: u32,
        own_color_share: f32,
        _padding: u32,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Glow,
    Spheres,
    Liquid,
    Darts,
    Smoke,
}

impl Style {
    /// What `look` makes of a system before it runs, when only the scene can tell its model.
    pub fn of_system(system: SystemView, look: &Block) -> Self {
        let model = solvers::properties(system, false).default_look;
        Self::resolve(look.get(Look::STYLE), &model)
    }

    /// The look's style, or the model's where the look leaves it open.
    pub fn resolve(style: LookStyle, model: &DefaultLook) -> Self {
        let style = if style == LookStyle::Auto {
            model.style
        } else {
            style
        };
        match style {
            LookStyle::Auto | LookStyle::Glow => Self::Glow,
            LookStyle::Spheres => Self::Spheres,
            LookStyle::Liquid => Self::Liquid,
            LookStyle::Darts => Self::Darts,
            LookStyle::Smoke => Self::Smoke,
        }
    }

    /// Smoke glows where there is no light to fall on it.
    pub(super) fn in_light(self, is_lit: bool) -> Self {
        match self {
            Self::Smoke if !is_lit => Self::Glow,
            other => other,
        }
    }

    /// As a scene file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Glow => LookStyle::Glow.name(),
            Self::Spheres => LookStyle::Spheres.name(),
            Self::Liquid => LookStyle::Liquid.name(),
            Self::Darts => LookStyle::Darts.name(),
            Self::Smoke => LookStyle::Smoke.name(),
        }
    }

    pub(super) fn is_opaque(self) -> bool {
        matches!(self, Self::Spheres | Self::Darts)
    }
}

/// Which of its system's particles a layer draws.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    All,
    /// A glowing galaxy in a lit scene has one layer for each of these.
    Stars,
    Dust,
}

pub struct Layer<'a> {
    /// Among the frame's layers. The first ones are the systems, in order.
    pub index: usize,
    part: Part,
    pub system: SystemView<'a>,
    pub shown: &'a ShownSystem,
    /// At the drawn moment.
    pub look: Look,
    pub style: Style,
    /// Whether it has more particles than the picture has pixels.
    pub is_dense: bool,
    is_lit: bool,
}

/// What a layer adds to the film. The film is resolved and cleared between one use and the next.
#[derive(Clone, Copy, PartialEq)]
pub enum FilmUse {
    Light,
    /// A liquid's optical depth, in the basic light.
    Absorption,
    /// Smoke, or a traced liquid's spray.
    Smoke,
}

/// The deviation, in pixels, of the blur of something far beyond the focus.
pub fn defocus_pixels(look: &Look, height: u32) -> f64 {
    /// At an aperture of 1, as a part of the picture's height.
    const DEFOCUS: f64 = 0.03;
    look.aperture * DEFOCUS * f64::from(height)
}

/// The scale of the film, which all the layers of one use share.
#[derive(Clone, Copy)]
pub struct FilmScale {
    /// The counts that stand for a `film_weight` of 1.
    counts_per_light: f64,
}

impl FilmScale {
    /// All the particles at their brightest on one pixel must fit in 32 bits,
    /// with room for rounding up.
    pub fn for_use(layers: &[Layer], film_use: FilmUse) -> Self {
        let layers = layers
            .iter()
            .filter(|layer| layer.film_use() == Some(film_use));
        let brightest = layers
            .clone()
            .map(Layer::film_weight)
            .fold(f64::MIN_POSITIVE, f64::max);
        let weight = |layer: &Layer| layer.count() * (layer.film_weight() / brightest);
        let equivalent_count = layers.map(weight).sum::<f64>().max(1.0);
        let counts = 0.9 * (f64::from(u32::MAX) / equivalent_count).floor() / MAX_GAIN;
        Self {
            counts_per_light: (counts.min(MAX_FILM_COUNTS) / brightest).min(f64::MAX),
        }
    }

    /// The linear value of one count on the film's finest level.
    pub fn unit(self, camera: &Camera) -> f32 {
        let pixels_a_square_metre = (camera.focal / camera.distance).powi(2);
        (pixels_a_square_metre / self.counts_per_light) as f32
    }
}

impl<'a> Layer<'a> {
    pub fn all_of(shot: &Shot<'a>) -> Vec<Self> {
        let systems = 0..shot.shown.systems.len();
        let mut layers: Vec<_> = systems
            .clone()
            .map(|index| Self::new(shot, index))
            .collect();
        for index in systems {
            let stars = &mut layers[index];
            if shot.is_lit && stars.style == Style::Glow && stars.system.has_dust() {
                stars.part = Part::Stars;
                let mut dust = Self::new(shot, index);
                dust.index = layers.len();
                dust.part = Part::Dust;
                dust.style = Style::Smoke;
                dust.look.color = LookColor::Emitter;
                dust.look.size = 0.0;
                layers.push(dust);
            }
        }
        layers
    }

    fn new(shot: &Shot<'a>, index: usize) -> Self {
        let shown = &shot.shown.systems[index];
        let mut look = Look::at(&shot.scene.look_of(index), shot.time());
        let mut columns = shown.slot.chunks[0].attributes.iter();
        // `sim::warnings` tells the user.
        if look.color == LookColor::Heat && !columns.any(|column| column.attribute == HEAT) {
            look.color = LookColor::Emitter;
        }
        Self {
            index,
            part: Part::All,
            system: shot.scene.system(index),
            shown,
            style: Style::resolve(look.style, &shown.default_look).in_light(shot.is_lit),
            is_lit: shot.is_lit,
            look,
            is_dense: shown.slot.count() > shot.framing.rendered_size().element_product(),
        }
    }

    pub fn count(&self) -> f64 {
        self.shown.slot.count().into()
    }

    /// The space that one particle has to itself, as a length.
    fn spacing(&self) -> f64 {
        let even = 1.6 * self.look.scale / self.count().cbrt();
        self.shown.default_look.spacing.unwrap_or(even)
    }

    pub fn film_use(&self) -> Option<FilmUse> {
        match self.style {
            Style::Glow => Some(FilmUse::Light),
            Style::Liquid if !self.is_lit => Some(FilmUse::Absorption),
            Style::Liquid | Style::Smoke => Some(FilmUse::Smoke),
            Style::Spheres | Style::Darts => None,
        }
    }

    /// The deviation at which dozens of smoke's particles overlap in a cloud of the look's `scale`.
    /// With fewer, light would leak between them, and the smoke would be too thin.
    pub fn smoothing_length(&self) -> f64 {
        // Denser smoke takes more of them to hide the grain at its edges.
        let spacings = (3.5 * self.look.opacity.sqrt()).clamp(3.0, 6.0);
        // A large count can spare some of its detail for smoothness.
        let spare = (self.count() / 1e5).max(1.0).powf(0.13);
        spare * spacings * self.look.scale / self.count().sqrt()
    }

    /// A narrower particle would be opaque, and could not hide as much as its cross-section.
    fn least_smoke_radius(&self) -> f64 {
        /// Through the middle of one particle.
        const MAX_OPTICAL_DEPTH: f64 = 0.3;
        2.0 * (self.film_weight() / (2.0 * PI * MAX_OPTICAL_DEPTH)).sqrt()
    }

    /// The side of the cube of liquid that one particle is drawn as.
    pub fn liquid_spacing(&self) -> f64 {
        self.radius() / LIQUID_RADIUS
    }

    /// How many grains a particle is drawn as.
    pub fn specks(&self) -> u32 {
        match self.style {
            Style::Spheres => (MAX_SPECKS / self.shown.slot.count()).clamp(1, self.look.specks),
            _ => 1,
        }
    }

    pub fn radius(&self) -> f64 {
        match self.style {
            Style::Glow => self.look.size,
            Style::Smoke if self.look.size > 0.0 => self.look.size.max(self.least_smoke_radius()),
            _ if self.look.size > 0.0 => self.look.size,
            Style::Smoke => 2.0 * self.smoothing_length(),
            Style::Liquid => LIQUID_RADIUS * self.spacing(),
            _ => self
                .shown
                .default_look
                .solid_radius
                .unwrap_or(0.3 * self.spacing()),
        }
    }

    /// What one white particle adds to the film, times a pixel's area in the scene. For a glow that is its
    /// radiant intensity, and for anything else its cross-section.
    pub fn film_weight(&self) -> f64 {
        let look = &self.look;
        match self.style {
            Style::Smoke => look.opacity * PI * look.scale * look.scale / self.count(),
            Style::Liquid if self.is_lit => SPRAY_CROSS_SECTION * self.liquid_spacing().powi(2),
            Style::Liquid => 4.0 * look.murk * self.spacing().powi(3),
            _ => BRIGHTNESS * look.scale * look.scale / self.count() * look.exposure.exp2(),
        }
    }

    /// Whether it puts anything on the film's coarse levels.
    pub fn blurs(&self) -> bool {
        let look = &self.look;
        match self.style {
            Style::Glow => {
                look.size + look.aperture > 0.0
                    || (look.streak + look.trail > 0.0 && !self.is_dense)
            }
            Style::Liquid | Style::Smoke => true,
            Style::Spheres | Style::Darts => false,
        }
    }

    fn palette(&self) -> [Vec4; PALETTE_SIZE] {
        let species = self.shown.default_look.species as usize;
        std::array::from_fn(|index| {
            let color = match self.look.color {
                LookColor::Emitter | LookColor::Direction => return Vec4::ZERO,
                LookColor::Species => {
                    palette::species_color(&self.look, index.min(species - 1), species)
                }
                _ => palette::sample(&self.look, index as f64 / (PALETTE_SIZE - 1) as f64),
            };
            palette::linear(color).extend(0.0)
        })
    }

    fn emitter(&self, emitter: &Block, time: f64) -> Vec4 {
        let lifetime = emitter.get_at(Emitter::LIFETIME, Some(time));
        let variation = emitter.get_at(Emitter::LIFETIME_VARIATION, Some(time));
        let color = particle::color_bytes(emitter.get_at(Emitter::COLOR, Some(time)));
        let color = Tag::emitted(0, color).bits();
        Vec4::new(
            (lifetime / self.shown.dt) as f32,
            variation as f32,
            color as f32,
            if self.part == Part::All {
                0.0
            } else {
                dust_share(emitter) as f32
            },
        )
    }

    fn max_trail_segment(&self) -> f32 {
        let scene = self.system.scene;
        let wraps = BoundsKind::of(&scene.bounds) == BoundsKind::Wrap;
        let Some((min, max)) = scene.extent().filter(|_| wraps) else {
            return 1e30;
        };
        let room: DVec3 = max - min;
        let room = if self.system.is_flat() {
            room.with_y(f64::MAX)
        } else {
            room
        };
        (0.5 * room.min_element()) as f32
    }

    /// Scales the light that falls on it. A lit scene's own exposure is in that light already.
    pub fn exposure_gain(&self, shot: &Shot) -> f32 {
        let applied = match self.is_lit {
            true => shot.scene.look.get_at(Look::EXPOSURE, Some(shot.time())),
            false => 0.0,
        };
        (self.look.exposure - applied).exp2() as f32
    }

    /// With `is_mirrored`, a floor blurs its reflection.
    pub fn uniform(
        &self,
        shot: &Shot,
        camera: &Camera,
        film: FilmScale,
        is_mirrored: bool,
    ) -> SystemLook {
        const DENSITY_CELLS_PER_SCALE: f64 = 16.0;
        let look = &self.look;
        let slot = &self.shown.slot;
        let absorbs = self.film_use() == Some(FilmUse::Absorption);
        let unless_absorbing = |value: f64| if absorbs { 0.0 } else { value as f32 };
        let height = shot.framing.rendered_size().y;
        let cells_in_ball = 4.0 / 3.0 * PI * DENSITY_CELLS_PER_SCALE.powi(3);
        let mut emitters = [Vec4::ZERO; 16];
        for (packed, emitter) in emitters.iter_mut().zip(&self.system.emitters) {
            *packed = self.emitter(emitter, shot.time());
        }
        SystemLook {
            palette: self.palette(),
            color_curve: sample_curve(&look.color_over_life, |keys, age| {
                let (color, amount) = curve::color_at(keys, age);
                palette::linear(color).extend(1.0) * amount as f32
            }),
            size_curve: sample_curve(&look.size_over_life, |keys, age| {
                Vec4::X * curve::factor_at(keys, age) as f32
            }),
            emitters,
            dt: self.shown.dt as f32,
            step: self.shown.step as u32,
            seed: self.system.seed(),
            has_ids: (slot.storage == Storage::WithIds).into(),
            is_compact: (slot.storage == Storage::Compact).into(),
            has_color_curve: (!look.color_over_life.is_empty()).into(),
            has_size_curve: (!look.size_over_life.is_empty()).into(),
            species: self.shown.default_look.species,
            color_by: look.color as u32,
            radius: self.radius() as f32,
            growth: look.growth as f32,
            fade_in: look.fade_in as f32,
            fade_out: look.fade_out as f32,
            streak: unless_absorbing(look.streak),
            defocus: unless_absorbing(defocus_pixels(look, height)),
            focus: (look.focus * camera.distance) as f32,
            film_counts: (self.film_weight() * film.counts_per_light) as f32,
            max_taps: (TAP_BUDGET / self.count()).clamp(2.0, 96.0).floor() as f32,
            absorbs: absorbs.into(),
            blurs: (self.blurs() || is_mirrored).into(),
            density_cell: (look.scale / DENSITY_CELLS_PER_SCALE) as f32,
            density_unit: (cells_in_ball / self.count().min(DENSITY_SAMPLES.into())) as f32,
            occlusion: look.occlusion as f32,
            exposure_gain: self.exposure_gain(shot),
            max_trail_segment: self.max_trail_segment(),
            draws_dust: (self.part == Part::Dust).into(),
            own_color_share: match look.color {
                LookColor::Emitter => 0.0,
                _ => morph_color_share(self.system, shot.time()) as f32,
            },
            _padding: 0,
        }
    }
}

/// A curve at evenly spaced ages. Shaders do not read one that has no keys.
fn sample_curve(
    keys: &[Vec<f64>],
    sample: impl Fn(&[Vec<f64>], f64) -> Vec4,
) -> [Vec4; CURVE_SAMPLES] {
    if keys.is_empty() {
        return [Vec4::ZERO; CURVE_SAMPLES];
    }
    std::array::from_fn(|index| sample(keys, index as f64 / (CURVE_SAMPLES - 1) as f64))
}

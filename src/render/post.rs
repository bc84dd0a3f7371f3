//! The film, and the passes from it to the picture.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec4};

use super::view::{LEVELS, film_levels};
use super::{Frame, Style, palette};
use crate::gpu::{Bind, Bindings, Buffer, Gpu, Image, Kernel, Module, Op, Purpose, shader_struct};

/// The levels whose Gaussians make up the bloom.
const BLOOM_LEVELS: std::ops::Range<usize> = 2..8;
const COARSER: [&str; 6] = [
    "coarser_0",
    "coarser_1",
    "coarser_2",
    "coarser_3",
    "coarser_4",
    "coarser_5",
];

const BLUE_FIRST: u32 = 1;
const AUTO_EXPOSURE: u32 = 2;

shader_struct! {
    #[derive(Default)]
    struct PostConstants { background: Vec4, near_weights: Vec4, far_weights: Vec4, size: UVec2, first: u32, flags: u32, own: f32, ratio: f32, fade: f32, _pad: u32 }
}

struct Targets {
    film: Buffer<u64>,
    film_carries: Buffer<u32>,
    /// `resolve` clears what it reads, so only a new film needs clearing.
    is_new: bool,
    /// Linear light, from full size down. The smaller ones hold the film's coarse levels, and then the bloom's.
    light: Vec<Image>,
    /// The bloom, at the size of its finest Gaussian.
    halo: Image,
}

impl Targets {
    fn new(gpu: &Arc<Gpu>, size: UVec2) -> Result<Self> {
        let sizes =
            std::iter::successors(Some(size), |size| Some((*size + 1) / 2)).take(BLOOM_LEVELS.end);
        let light: Vec<_> = sizes
            .map(|size| Image::hdr(gpu, "light", size))
            .collect::<Result<_>>()?;
        let last = film_levels(size)[LEVELS - 1];
        let pixels = last.z as usize + (last.x * last.y) as usize;
        Ok(Self {
            film: Buffer::new(gpu, "the film", Purpose::Images, pixels)?,
            film_carries: Buffer::new(gpu, "film carries", Purpose::Images, pixels)?,
            is_new: true,
            halo: Image::hdr(gpu, "halo", light[BLOOM_LEVELS.start].size())?,
            light,
        })
    }
}

pub struct Post {
    gpu: Arc<Gpu>,
    resolve: Kernel<PostConstants>,
    resolve_with_next: Kernel<PostConstants>,
    resolve_with_all: Kernel<PostConstants>,
    resolve_with_backdrop: Kernel<PostConstants>,
    blur_to_half: Kernel<PostConstants>,
    blur_to_quarter: Kernel<PostConstants>,
    blur_up: Kernel<PostConstants>,
    auto_exposure: Kernel<PostConstants>,
    tone_map: Kernel<PostConstants>,
    exposure: Buffer<f32>,
    targets: Option<Targets>,
}

/// The bytes of a half-float image.
fn bytes(image: &Image) -> u64 {
    8 * u64::from(image.size().element_product())
}

impl Post {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = Module::new(
            gpu,
            128,
            &format!(
                "#include render/post\nconst PACKED_FILM = {};",
                gpu.adapter.limits.atomics_64
            ),
        )?;
        Ok(Self {
            gpu: gpu.clone(),
            resolve: module.kernel("resolve")?,
            resolve_with_next: module.kernel("resolve_with_next")?,
            resolve_with_all: module.kernel("resolve_with_all")?,
            resolve_with_backdrop: module.kernel("resolve_with_backdrop")?,
            blur_to_half: module.kernel("blur_to_half")?,
            blur_to_quarter: module.kernel("blur_to_quarter")?,
            blur_up: module.kernel("blur_up")?,
            auto_exposure: module.kernel("auto_exposure")?,
            tone_map: module.kernel("tone_map")?,
            exposure: Buffer::new(gpu, "exposure", Purpose::Other, 1)?,
            targets: None,
        })
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if self
            .targets
            .as_ref()
            .is_none_or(|targets| targets.light[0].size() != size)
        {
            self.targets = None;
            self.targets = Some(Targets::new(&self.gpu, size)?);
        }
        Ok(())
    }

    fn targets(&self) -> &Targets {
        self.targets.as_ref().expect("`resize` comes first")
    }

    pub(super) fn film(&self) -> [(&str, &dyn Bind); 2] {
        [
            ("film", &self.targets().film),
            ("film_carries", &self.targets().film_carries),
        ]
    }

    #[cfg(test)]
    pub fn light(&self) -> [&Image; 2] {
        [&self.targets().light[0], &self.targets().halo]
    }

    pub(super) fn half_size_light(&self) -> &Image {
        &self.targets().light[1]
    }

    pub(super) fn clear_new_film(&mut self, ops: &mut Vec<Op>) {
        if let Some(targets) = self.targets.as_mut().filter(|targets| targets.is_new) {
            ops.extend([
                Op::fill("clear film", &targets.film, 0),
                Op::fill("clear film", &targets.film_carries, 0),
            ]);
            targets.is_new = false;
        }
    }

    /// Binds images as the coarser ones, with their weights. The halo stands in for the rest.
    fn coarser<'a>(
        &'a self,
        images: &'a [Image],
        weight: impl Fn(usize) -> f32,
        ratio: f32,
    ) -> (PostConstants, Vec<(&'a str, &'a dyn Bind)>) {
        let weights: [f32; 8] = std::array::from_fn(|index| {
            if index < images.len() {
                weight(index)
            } else {
                0.0
            }
        });
        let constants = PostConstants {
            near_weights: Vec4::from_slice(&weights),
            far_weights: Vec4::from_slice(&weights[4..]),
            ratio,
            ..Default::default()
        };
        let bind = |(index, name): (usize, &'a str)| {
            (
                name,
                images.get(index).unwrap_or(&self.targets().halo) as &dyn Bind,
            )
        };
        (
            constants,
            COARSER.into_iter().enumerate().map(bind).collect(),
        )
    }

    /// One level of the film, with the `coarser` images added.
    fn resolve_level(
        &self,
        frame: &Frame,
        level: usize,
        unit: f32,
        coarser: &[Image],
        backdrop: Option<&Image>,
    ) -> Op {
        let Targets { light, halo, .. } = self.targets();
        let kernel = match (backdrop, coarser) {
            (Some(_), _) => &self.resolve_with_backdrop,
            (None, []) => &self.resolve,
            (None, [_]) => &self.resolve_with_next,
            (None, _) => &self.resolve_with_all,
        };
        let (result, (weights, coarser)) = (&light[level], self.coarser(coarser, |_| 1.0, 2.0));
        let constants = PostConstants {
            size: result.size(),
            first: frame.view.levels[level].z,
            // A coarse pixel spreads its light over four of the next finer.
            own: unit / 4f32.powi(level as i32),
            ..weights
        };
        let images: &Bindings = &[("source", backdrop.unwrap_or(halo)), ("result", result)];
        kernel
            .over_pixels(
                result.size(),
                &constants,
                &[images, &coarser, &self.film()].concat(),
            )
            .named("resolve")
            .moving(bytes(result) * 5 / 2)
    }

    /// Leaves all the blurred glows in the half-size image.
    pub(super) fn resolve_coarse_levels(&self, frame: &mut Frame, unit: f32) {
        if frame.view.blurs != 0 {
            let mut ops: Vec<_> = (2..LEVELS)
                .map(|level| {
                    self.resolve_level(frame, level, unit, &[], None)
                        .independent(level > 2)
                })
                .collect();
            ops.push(self.resolve_level(frame, 1, unit, &self.targets().light[2..LEVELS], None));
            frame.ops.extend(ops);
        }
    }

    /// Blurs the full-size light into the halo. The Gaussians' weights add up to 1, so no light is gained.
    pub fn bloom(&self, radius: f32) -> Vec<Op> {
        let Targets { light, halo, .. } = self.targets();
        // Two levels come from each source, which halves the barriers.
        let down = |level: usize| {
            let from = if level == 1 { 0 } else { level / 2 * 2 - 1 };
            let constants = PostConstants {
                size: light[level].size(),
                ..Default::default()
            };
            let kernel = if level - from == 1 {
                &self.blur_to_half
            } else {
                &self.blur_to_quarter
            };
            let op = kernel.over_pixels(
                constants.size,
                &constants,
                &[("source", &light[from]), ("result", &light[level])],
            );
            op.independent(level - from == 2)
                .moving(bytes(&light[from]) + bytes(&light[level]))
        };
        // Weights follow each level's blur as a part of the height, so the halo looks the same at any size.
        let octave =
            |index: usize| (BLOOM_LEVELS.start + index) as f32 - (light[0].size().y as f32).log2();
        let weight = |index: usize| (-((octave(index) + 8.0 - 5.0 * radius) / 3.0).powi(2)).exp();
        let total: f32 = (0..BLOOM_LEVELS.len()).map(weight).sum();
        let (weights, mut bindings) =
            self.coarser(&light[BLOOM_LEVELS], |index| weight(index) / total, 1.0);
        bindings.push(("result", halo));
        let up = self
            .blur_up
            .over_pixels(
                halo.size(),
                &PostConstants {
                    size: halo.size(),
                    ..weights
                },
                &bindings,
            )
            .moving(2 * bytes(halo));
        (1..BLOOM_LEVELS.end)
            .map(down)
            .chain([up])
            .map(|op| op.named("bloom"))
            .collect()
    }

    pub(super) fn finish(
        &self,
        frame: &mut Frame,
        unit: f32,
        backdrop: Option<&Image>,
        picture: &Buffer<u32>,
    ) {
        let (look, framing) = (frame.shot.look(), frame.shot.framing);
        let Targets { light, halo, .. } = self.targets();
        let is_glow = Style::of(frame.shot.scene) == Style::Glow;
        let blurred = if is_glow && frame.view.blurs != 0 {
            &light[1..2]
        } else {
            &[]
        };
        frame
            .ops
            .push(self.resolve_level(frame, 0, unit, blurred, backdrop));
        // Lit surfaces are bright all over, where a glow's halo would be a fog.
        let bloom = look.float("bloom") * if is_glow { 1.0 } else { 0.25 };
        if bloom > 0.0 || look.flag("auto_exposure") {
            frame.ops.extend(self.bloom(look.float("bloom_radius")));
        }
        let (mut flags, mut gain) = (if framing.blue_first { BLUE_FIRST } else { 0 }, 1.0);
        if look.flag("auto_exposure") {
            let constants = PostConstants {
                own: frame.adaptation,
                ..Default::default()
            };
            frame.ops.push(self.auto_exposure.over(
                1,
                &constants,
                &[("source", &light[3]), ("exposure", &self.exposure)],
            ));
            // The automatic gain undoes the manual one, which then counts again as compensation.
            (flags, gain) = (flags | AUTO_EXPOSURE, look.float("exposure").exp2());
        }
        let background = palette::linear(look.vector("background")).extend(0.0);
        let constants = PostConstants {
            background,
            size: framing.size,
            flags,
            own: gain * (1.0 - bloom),
            near_weights: Vec4::X * gain * bloom,
            ratio: (1 << BLOOM_LEVELS.start) as f32,
            fade: framing.fade,
            ..Default::default()
        };
        let bindings: &Bindings = &[
            ("source", &light[0]),
            (COARSER[0], halo),
            ("exposure", &self.exposure),
            ("picture", picture),
        ];
        frame.ops.push(
            self.tone_map
                .over_pixels(framing.size, &constants, bindings)
                .named("tone map")
                .moving(bytes(&light[0]) + bytes(halo) + 4 * picture.len() as u64),
        );
    }
}

//! Everything that has depth: colliders and bounds, spheres and darts, and a liquid's surface.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, IVec2, UVec2};

use super::{DrawConstants, Frame, Shot, Style};
use crate::formats::Word;
use crate::gpu::{Bindings, Buffer, Gpu, Image, Kernel, Op, Purpose, shader_struct};
use crate::scene::{Block, Section};
use crate::table;

pub const SHADOW_SIZE: u32 = 1024;
/// Pixels that the particles' squares may cover in a frame. Past it they are drawn smaller, never slower.
const PIXEL_BUDGET: f32 = 2e9;
const LEAVE_SURFACES: u32 = 1;
const DARTS: u32 = 2;

shader_struct! {
    struct SmoothConstants { stride: IVec2 }
}

pub(super) struct Kernels {
    stage: Kernel<()>,
    cast_shadows: Kernel<DrawConstants>,
    rasterise: Kernel<DrawConstants>,
    shade: Kernel<()>,
    smooth_surface: Kernel<SmoothConstants>,
    shade_liquid: Kernel<()>,
}

impl Kernels {
    fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        // Two records give the table its stride, so that one kernel serves any number of colliders.
        let any = Block::new(Section::Collider.default_kind());
        let colliders = table::enumerations(Section::Collider)
            + &table::colliders([&any, &any].into_iter(), DVec3::ZERO, 0.0, 1.0).declare(0, 0);
        let solids = super::module(gpu, 128, "#include render/solids")?;
        let liquid = super::module(gpu, 128, "#include render/liquid")?;
        Ok(Self {
            stage: super::module(gpu, 128, &format!("{colliders}#include render/stage"))?
                .kernel("stage")?,
            cast_shadows: solids.kernel("cast_shadows")?,
            rasterise: solids.kernel("rasterise")?,
            shade: solids.kernel("shade")?,
            smooth_surface: liquid.kernel("smooth_surface")?,
            shade_liquid: liquid.kernel("shade_liquid")?,
        })
    }
}

struct Targets {
    colliders: Buffer<Word>,
    shadow_map: Buffer<u32>,
    stage_depths: Buffer<f32>,
    stage: Image,
    nearest: Buffer<f32>,
    /// Packed colours and normals; for a liquid, the other half of the smoothing's ping-pong.
    surfaces: Buffer<f32>,
    shaded: Image,
}

impl Targets {
    fn new(gpu: &Arc<Gpu>, size: UVec2) -> Result<Self> {
        let per_pixel =
            |name| Buffer::new(gpu, name, Purpose::Images, size.element_product() as usize);
        Ok(Self {
            colliders: Buffer::new(gpu, "drawn colliders", Purpose::Other, 512)?,
            shadow_map: Buffer::new(
                gpu,
                "shadow map",
                Purpose::Other,
                SHADOW_SIZE.pow(2) as usize,
            )?,
            stage_depths: per_pixel("stage depths")?,
            stage: Image::hdr(gpu, "stage", size)?,
            nearest: per_pixel("nearest depths")?,
            surfaces: per_pixel("surfaces")?,
            shaded: Image::hdr(gpu, "shaded solids", size)?,
        })
    }
}

/// Holds nothing until a scene needs it.
pub struct Solids {
    gpu: Arc<Gpu>,
    kernels: Option<Kernels>,
    targets: Option<Targets>,
}

impl Solids {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            kernels: None,
            targets: None,
        })
    }

    pub(super) fn kernels(&mut self) -> Result<&Kernels> {
        let kernels = self
            .kernels
            .take()
            .map_or_else(|| Kernels::new(&self.gpu), Ok)?;
        Ok(self.kernels.insert(kernels))
    }

    pub fn prepare(&mut self, shot: &Shot) -> Result<()> {
        let size = shot.framing.rendered_size();
        self.targets = self
            .targets
            .take()
            .filter(|targets| shot.has_stage() && targets.stage.size() == size);
        if shot.has_stage() && self.targets.is_none() {
            self.kernels()?;
            self.targets = Some(Targets::new(&self.gpu, size)?);
        }
        Ok(())
    }

    pub fn depths(&self) -> Option<&Buffer<f32>> {
        self.targets.as_ref().map(|targets| &targets.stage_depths)
    }

    pub(super) fn draw_stage(&self, frame: &mut Frame) {
        let (Some(kernels), Some(targets)) = (&self.kernels, &self.targets) else {
            return;
        };
        if frame.view.shadow > 0.0 {
            frame.ops.push(Op::fill("shadows", &targets.shadow_map, 0));
            frame.each_particle(
                "shadows",
                &kernels.cast_shadows,
                Default::default(),
                0,
                &[("shadow_heights", &targets.shadow_map)],
            );
        }
        let mut words = Vec::new();
        table::colliders(
            frame.shot.visible_colliders(),
            frame.shot.origin,
            frame.shot.time(),
            1.0,
        )
        .pack(&mut words);
        frame
            .ops
            .push(Op::write("stage", &targets.colliders, words.as_chunks().0));
        let bindings: &Bindings = &[
            ("values", &targets.colliders),
            ("shadow_map", &targets.shadow_map),
            ("depths", &targets.stage_depths),
            ("backdrop", &targets.stage),
        ];
        frame.each_pixel(&kernels.stage, &(), bindings);
    }

    /// Draws solid particles over the stage. Returns the image of all that is solid, if there is any.
    pub(super) fn draw_particles(&self, frame: &mut Frame, absorption: &Image) -> Option<&Image> {
        let (kernels, targets) = (self.kernels.as_ref()?, self.targets.as_ref()?);
        let style = Style::of(frame.shot.scene);
        if style == Style::Glow {
            return Some(&targets.stage);
        }
        let count = frame.shot.shown.slot.count();
        let budget = if self.gpu.adapter.is_software() {
            PIXEL_BUDGET / 20.0
        } else {
            PIXEL_BUDGET
        };
        let largest = (0.5 * (budget / count as f32).sqrt()).clamp(2.0, 120.0);
        // As many threads a particle as it is typically wide, within what a dispatch can number.
        let width = (2.0 * frame.view.radius * frame.view.focal / frame.view.distance)
            .min(2.0 * largest) as u32;
        let lanes = width.clamp(1, 32).min(((1 << 28) / count).max(1)).ilog2();
        let constants = DrawConstants {
            first: if style == Style::Darts { DARTS } else { 0 },
            second: lanes,
            amount: largest,
            ..Default::default()
        };
        let raster: &Bindings = &[
            ("nearest", &targets.nearest),
            ("surfaces", &targets.surfaces),
        ];
        frame.ops.push(Op::copy(
            "rasterise",
            &targets.stage_depths,
            &targets.nearest,
        ));
        frame
            .ops
            .push(Op::fill("rasterise", &targets.surfaces, 0).independent(true));
        frame.each_particle("rasterise", &kernels.rasterise, constants, lanes, raster);

        let shading: &Bindings = &[
            ("solid_depths", &targets.nearest),
            ("rough", &targets.nearest),
            ("solid_surfaces", &targets.surfaces),
            ("depths", &targets.stage_depths),
            ("shadow_map", &targets.shadow_map),
            ("behind", &targets.stage),
            ("absorption", absorption),
            ("shaded", &targets.shaded),
        ];
        if style == Style::Liquid {
            // Diagonal passes take out the streaks that two axes alone would leave.
            let strides = [
                IVec2::X,
                IVec2::Y,
                IVec2::ONE,
                IVec2::new(1, -1),
                IVec2::X,
                IVec2::Y,
            ];
            for (pass, stride) in strides.into_iter().enumerate() {
                let (from, to) = if pass % 2 == 0 {
                    (&targets.nearest, &targets.surfaces)
                } else {
                    (&targets.surfaces, &targets.nearest)
                };
                frame.each_pixel(
                    &kernels.smooth_surface,
                    &SmoothConstants { stride },
                    &[
                        ("rough", from),
                        ("smoothed", to),
                        ("depths", &targets.stage_depths),
                    ],
                );
            }
            frame.each_pixel(&kernels.shade_liquid, &(), shading);
        } else {
            frame.each_particle(
                "rasterise",
                &kernels.rasterise,
                DrawConstants {
                    first: constants.first | LEAVE_SURFACES,
                    ..constants
                },
                lanes,
                raster,
            );
            frame.each_pixel(&kernels.shade, &(), shading);
        }
        Some(&targets.shaded)
    }
}

//! Motion blur and depth of field for surfaces. Glows and smoke take theirs as they are splatted.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::camera::Camera;
use super::frame::{Frame, Surfaces};
use super::layer::{self, Layer, Style};
use super::lazy::{Kernels, Lazy};
use super::shot::Shot;
use super::view::View;
use crate::gpu::{
    Buffer, Gpu, Image, Kernel, Module, Op, Purpose, UniformRing, bindings, shader_struct,
};
use crate::scene::Block;
use crate::scene::params::Look;

pub const PASS: &str = "lens";
/// Down the picture. Nothing is blurred further than one tile each way.
const TILE_ROWS: u32 = 24;
/// `TILE_THREADS` in the shader.
const TILE_THREADS: UVec2 = UVec2::new(16, 8);

shader_struct! {
    struct LensConstants {
        tiles: UVec2,
        tile_width: u32,
        defocus: f32,
        focus: f32,
        _padding: u32,
    }
}

bindings! {
    struct LensBuffers<'a> {
        view: &'a UniformRing<View>,
        depths: &'a Buffer<f32>,
        solid_depths: &'a Buffer<f32>,
        liquid_depths: &'a Buffer<f32>,
        motions: &'a Buffer<u32>,
        tile_maxima: &'a Buffer<UVec2>,
        source: &'a Image,
        result: &'a Image,
    }
}

struct LensKernels {
    measure_tiles: Kernel<LensConstants>,
    blur_motion: Kernel<LensConstants>,
    blur_defocus: Kernel<LensConstants>,
}

impl Kernels for LensKernels {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/lens")?;
        Ok(Self {
            measure_tiles: module.kernel("measure_tiles")?,
            blur_motion: module.kernel("blur_motion")?,
            blur_defocus: module.kernel("blur_defocus")?,
        })
    }
}

struct Targets {
    motions: Buffer<u32>,
    tile_maxima: Buffer<UVec2>,
    size: UVec2,
    /// Only where the surfaces come without a spare image.
    spare: Option<Image>,
}

/// What one frame asks of the lens.
#[derive(Clone, Copy, Default)]
pub struct LensSettings {
    has_motion: bool,
    /// The radius, in pixels, of the blur of something far beyond the focus.
    defocus: f32,
    focus: f32,
    /// Whether a later frame may ask for it. It is then kept ready, so that no frame waits for it.
    may_be_used: bool,
}

impl LensSettings {
    fn is_used(self) -> bool {
        self.has_motion || self.defocus > 0.0
    }

    /// Surfaces share one image, so the widest aperture among them serves for all. In a lit scene
    /// the colliders are among them, with the scene's own look.
    pub fn new(shot: &Shot, layers: &[Layer], look: &Look, camera: &Camera, view: &View) -> Self {
        let lit_look = shot.is_lit.then_some(look);
        let is_surface = |layer: &&Layer| layer.style.is_opaque() || layer.style == Style::Liquid;
        let looks = layers.iter().filter(is_surface).map(|layer| &layer.look);
        let widest = looks
            .chain(lit_look)
            .max_by(|a, b| a.aperture.total_cmp(&b.aperture));
        let Some(look) = widest else {
            return Self::default();
        };
        let is_streaked = |layer: &Layer| layer.style.is_opaque() && layer.look.streak > 0.0;
        // A system's own look has only the keys in which it differs.
        let own_looks = shot.scene.systems.iter().map(|system| &system.look);
        let mut all_looks = own_looks.chain([&shot.scene.look]);
        let has_solids = layers.iter().any(|layer| layer.style.is_opaque());
        let may_blur = |look: &Block| {
            look.may_be_nonzero(Look::APERTURE) || (has_solids && look.may_be_nonzero(Look::STREAK))
        };
        Self {
            may_be_used: shot.keeps_lens_ready || all_looks.any(may_blur),
            has_motion: layers.iter().any(is_streaked),
            // A disc's radius is twice its deviation.
            defocus: 2.0 * layer::defocus_pixels(look, view.size.y) as f32,
            focus: (look.focus * camera.distance) as f32,
        }
    }
}

#[derive(Default)]
pub struct Lens {
    kernels: Lazy<LensKernels>,
    targets: Option<Targets>,
    settings: LensSettings,
}

fn tile_width(size: UVec2) -> u32 {
    size.y.div_ceil(TILE_ROWS).max(TILE_THREADS.x)
}

fn tile_count(size: UVec2) -> UVec2 {
    size.map(|side| side.div_ceil(tile_width(size)))
}

impl Lens {
    pub fn prepare(
        &mut self,
        gpu: &Arc<Gpu>,
        settings: LensSettings,
        size: UVec2,
        has_spare: bool,
    ) -> Result<()> {
        self.settings = settings;
        let is_kept = settings.is_used() || settings.may_be_used;
        self.targets
            .take_if(|old| !is_kept || old.size != size || old.spare.is_some() == has_spare);
        if is_kept && self.targets.is_none() {
            self.kernels.require(gpu, ())?;
            let pixels = size.element_product() as usize;
            let tiles = tile_count(size).element_product() as usize;
            self.targets = Some(Targets {
                motions: Buffer::new(gpu, "motions", Purpose::Images, pixels)?,
                tile_maxima: Buffer::new(gpu, "lens tiles", Purpose::Images, tiles)?,
                size,
                spare: (!has_spare)
                    .then(|| Image::hdr(gpu, "blurred surfaces", size))
                    .transpose()?,
            });
        }
        Ok(())
    }

    fn used_targets(&self) -> Option<&Targets> {
        self.targets.as_ref().filter(|_| self.settings.is_used())
    }

    /// Clears the buffer in which the solids leave their motion, if the frame has a lens.
    pub fn begin(&self, ops: &mut Vec<Op>) -> Option<&Buffer<u32>> {
        let motions = &self.used_targets()?.motions;
        ops.push(Op::fill(PASS, motions, 0));
        Some(motions)
    }

    pub fn blur<'a>(&'a self, frame: &mut Frame<'a>, surfaces: Surfaces<'a>) -> Surfaces<'a> {
        let Some(targets) = self.used_targets() else {
            return surfaces;
        };
        let kernels = self.kernels.get(());
        let size = frame.view.size;
        let constants = LensConstants {
            tiles: tile_count(size),
            tile_width: tile_width(size),
            defocus: self.settings.defocus,
            focus: self.settings.focus,
            _padding: 0,
        };
        let mut buffers = LensBuffers {
            view: frame.view_buffer,
            depths: surfaces.depths,
            solid_depths: surfaces.solid_depths.unwrap_or(surfaces.depths),
            liquid_depths: surfaces.liquid_depths.unwrap_or(surfaces.depths),
            motions: &targets.motions,
            tile_maxima: &targets.tile_maxima,
            source: surfaces.image,
            result: surfaces
                .spare
                .or(targets.spare.as_ref())
                .expect("`prepare` saw to one of them"),
        };
        let measure = kernels.measure_tiles.bind(&[&buffers]);
        let op = measure.over_pixels(constants.tiles * TILE_THREADS, &constants);
        frame.ops.push(op.named(PASS));
        for (is_wanted, kernel) in [
            (self.settings.has_motion, &kernels.blur_motion),
            (self.settings.defocus > 0.0, &kernels.blur_defocus),
        ] {
            if is_wanted {
                let op = kernel.bind(&[&buffers]).over_pixels(size, &constants);
                frame.ops.push(op.named(PASS));
                std::mem::swap(&mut buffers.source, &mut buffers.result);
            }
        }
        Surfaces {
            image: buffers.source,
            spare: Some(buffers.result),
            ..surfaces
        }
    }
}

//! Screen-space fluid rendering. All the liquid layers make one surface.

use std::sync::Arc;

use anyhow::Result;
use glam::IVec2;

use super::Targets;
use crate::gpu::{Bind, Buffer, Gpu, Image, Kernel, Module, Op, bindings, shader_struct};
use crate::render::frame::Frame;
use crate::render::layer::Style;
use crate::render::lazy::Kernels;
use crate::render::solids::{RASTER_PASS, RasterPass, RasterTargets, Rasteriser};

pub const FILTER_PASS: &str = "bilateral filter";
pub const SHADE_PASS: &str = "shade liquid";
/// The diagonal passes take out the streaks that two axes alone would leave. Their number is even,
/// so that the result ends where it began.
const FILTER_STRIDES: [IVec2; 6] = [
    IVec2::X,
    IVec2::Y,
    IVec2::ONE,
    IVec2::new(1, -1),
    IVec2::X,
    IVec2::Y,
];

shader_struct! {
    struct FilterConstants {
        stride: IVec2,
    }
}

bindings! {
    struct FilterBuffers<'a> {
        liquid_depths: &'a Buffer<f32>,
        filtered_depths: &'a Buffer<f32>,
        depths: &'a Buffer<f32>,
    }
}

bindings! {
    struct ShadeBuffers<'a> {
        liquid_depths: &'a Buffer<f32>,
        depths: &'a Buffer<f32>,
        shadow_map: &'a Buffer<u32>,
        behind: &'a Image,
        absorption: &'a Image,
        shaded: &'a Image,
    }
}

pub struct Liquid {
    filter: Kernel<FilterConstants>,
    shade: Kernel<()>,
}

impl Kernels for Liquid {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        let module = Module::new(gpu, 128, "#include render/basic/liquid")?;
        Ok(Self {
            filter: module.kernel("bilateral_filter")?,
            shade: module.kernel("shade_liquid")?,
        })
    }
}

impl Liquid {
    /// Draws the liquid over all that is opaque. `absorption` is its optical depth along each ray.
    pub(super) fn draw(
        &self,
        frame: &mut Frame,
        rasteriser: &Rasteriser,
        targets: &Targets,
        absorption: &Image,
    ) {
        let is_liquid = |style| style == Style::Liquid;
        // The coarsest layer needs the widest filter, and lends the surface its look.
        let coarsest = frame
            .layers_where(is_liquid)
            .max_by(|a, b| a.radius().total_cmp(&b.radius()));
        let (Some(coarsest), Some(liquid)) = (coarsest, &targets.liquid) else {
            return;
        };
        frame.push_for(
            coarsest,
            Op::copy(RASTER_PASS, &targets.depths, &liquid.depths),
        );
        let raster = RasterTargets {
            nearest: &liquid.depths,
            surfaces: &targets.scratch,
            wall_depths: targets.depths.resource(),
        };
        // Only a mesh is likely to have walls that are thinner than a particle.
        let pass = if frame.shot.draws_meshes() {
            RasterPass::DepthWithinWalls
        } else {
            RasterPass::Depth
        };
        for layer in frame.layers_where(is_liquid) {
            rasteriser.rasterise(frame, layer, &raster, pass);
        }

        let mut buffers = FilterBuffers {
            liquid_depths: &liquid.depths,
            filtered_depths: &targets.scratch,
            depths: &targets.depths,
        };
        for stride in FILTER_STRIDES {
            frame.each_pixel(
                FILTER_PASS,
                coarsest,
                &self.filter,
                &FilterConstants { stride },
                &[&buffers],
            );
            std::mem::swap(&mut buffers.liquid_depths, &mut buffers.filtered_depths);
        }
        let shading = ShadeBuffers {
            liquid_depths: &liquid.depths,
            depths: &targets.depths,
            shadow_map: &targets.shadow_map,
            behind: &targets.opaque,
            absorption,
            shaded: &liquid.composite,
        };
        frame.each_pixel(SHADE_PASS, coarsest, &self.shade, &(), &[&shading]);
    }
}

//! Smoke: its shadows as volumes, and its particles, lit from those and blended with no sorting.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::Lighting;
use crate::gpu::{Buffer, Gpu, Image, Kernel, Module, Op, bindings, shader_struct};
use crate::render::collider_table::HasMeshes;
use crate::render::film::{self, CoarseResolve, RESOLVE_PASS};
use crate::render::frame::{Frame, Shared};
use crate::render::layer::{FilmUse, Layer, Style};
use crate::render::lazy::Kernels;
use crate::wgsl;

const EXTINCTION_PASS: &str = "splat extinction";
pub const VOLUMES_PASS: &str = "smoke volumes";
const SPLAT_PASS: &str = "splat smoke";
/// `smoke.wgsl` has the same number.
const MAX_SMOKE_RADIANCE: f32 = 8.0;
/// Particles a pixel, above which each goes to one cell of a volume.
const DENSE_IN_VOLUMES: f64 = 0.2;

shader_struct! {
    struct ExtinctionConstants {
        count: u32,
        first_id: u32,
        counts: f32,
        is_dense: u32,
    }
}

shader_struct! {
    struct SmokeConstants {
        count: u32,
        first_id: u32,
        is_spray: u32,
        particles_a_pixel: f32,
        emission: f32,
    }
}

shader_struct! {
    struct SmokeResolveConstants {
        size: UVec2,
        unit: f32,
        full_radiance: f32,
    }
}

bindings! {
    struct ResolveImages<'a> {
        source: &'a Image,
        coarser_0: &'a Image,
        result: &'a Image,
    }
}

bindings! {
    struct AreaBuffers<'a> {
        area_sums: &'a Buffer<u32>,
        areas: &'a Buffer<u32>,
    }
}

/// The area, in m², of one count in the volumes. All the smoke in one cell must fit in 32 bits,
/// with room for rounding up.
pub fn area_unit(layers: &[Layer]) -> f64 {
    let smoke = layers.iter().filter(|layer| layer.style == Style::Smoke);
    let total: f64 = smoke.map(|layer| layer.count() * layer.film_weight()).sum();
    total.max(1e-12) / f64::from(u32::MAX / 4)
}

fn particles_a_pixel(frame: &Frame, layer: &Layer) -> f64 {
    layer.count() / f64::from(frame.view.size.element_product())
}

pub struct SmokeVolumes {
    splat: Kernel<ExtinctionConstants>,
    integrate_sun_volume: Kernel<()>,
    integrate_froxels: Kernel<()>,
    coarsen: Kernel<()>,
    gather_ambient: Kernel<()>,
}

impl Kernels for SmokeVolumes {
    type Variant = HasMeshes;

    fn build(gpu: &Arc<Gpu>, has_meshes: HasMeshes) -> Result<Self> {
        let module = has_meshes.module(gpu, "#include render/lit/smoke_volumes")?;
        Ok(Self {
            splat: module.kernel("splat_extinction")?,
            integrate_sun_volume: module.kernel("integrate_sun_volume")?,
            integrate_froxels: module.kernel("integrate_froxels")?,
            coarsen: module.kernel("coarsen_smoke")?,
            gather_ambient: module.kernel("gather_ambient")?,
        })
    }
}

impl SmokeVolumes {
    pub fn fill(&self, frame: &mut Frame, lighting: &Lighting) {
        let sizes = lighting.layout.sizes;
        let targets = lighting.targets;
        let areas = AreaBuffers {
            area_sums: &targets.sums,
            areas: &targets.sums,
        };
        frame.ops.push(Op::fill_start(
            VOLUMES_PASS,
            &targets.sums,
            sizes.smoke_words(),
            0,
        ));
        let area_unit = area_unit(frame.layers);
        for layer in frame.layers_where(|style| style == Style::Smoke) {
            let is_dense = particles_a_pixel(frame, layer) > DENSE_IN_VOLUMES;
            frame.each_chunk(layer, &self.splat, &[&areas, lighting], |kernel, chunk| {
                let constants = ExtinctionConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                    counts: (layer.film_weight() / area_unit) as f32,
                    is_dense: is_dense.into(),
                };
                kernel.over(chunk.len(), &constants).named(EXTINCTION_PASS)
            });
        }
        let writing =
            |kernel: &Kernel<()>, volume| kernel.bind(&[&("written", volume), &areas, lighting]);
        let sun = writing(&self.integrate_sun_volume, &targets.sun_volume);
        let froxels = writing(&self.integrate_froxels, &targets.froxel_volume);
        let coarsen = writing(&self.coarsen, &targets.coarse_smoke);
        let ambient = writing(&self.gather_ambient, &targets.ambient_volume);
        let ops = [
            sun.over_pixels(sizes.sun_cells.truncate(), &()),
            froxels
                .over_pixels(sizes.froxels.truncate(), &())
                .independent(true),
            coarsen.over_cells(sizes.ambient_cells(), &()),
            ambient.over_cells(sizes.ambient_cells(), &()),
        ];
        frame.ops.extend(ops.map(|op| op.named(VOLUMES_PASS)));
    }
}

pub struct SmokeSplat {
    splat: Kernel<SmokeConstants>,
    resolve_cover: CoarseResolve,
    resolve: Kernel<SmokeResolveConstants>,
}

impl Kernels for SmokeSplat {
    type Variant = ();

    fn build(gpu: &Arc<Gpu>, _: ()) -> Result<Self> {
        let splat = format!("{}\n#include render/lit/smoke", film::atomics_source(gpu));
        let film_reader = film::resolve_source(gpu);
        let resolve = wgsl::expand_replacing(
            "#include render/lit/resolve_smoke",
            &[("render/resolve", &film_reader)],
        );
        let resolve = Module::new(gpu, 128, &resolve)?;
        Ok(Self {
            resolve_cover: CoarseResolve {
                coarse: resolve.kernel("resolve_coarse_cover")?,
                half_size: resolve.kernel("resolve_half_size_cover")?,
            },
            splat: Module::new(gpu, 128, &splat)?.kernel("splat_smoke")?,
            resolve: resolve.kernel("resolve_smoke")?,
        })
    }
}

/// The images that the smoke is laid over, and into.
pub struct Compositing<'a> {
    pub surfaces: &'a Image,
    pub result: &'a Image,
}

impl SmokeSplat {
    /// `unit` is the optical depth of one count of the film.
    pub fn draw(
        &self,
        frame: &mut Frame,
        shared: &Shared,
        lighting: &Lighting,
        unit: f32,
        images: Compositing,
    ) {
        let film = shared.film;
        for layer in frame
            .layers
            .iter()
            .filter(|layer| layer.film_use() == Some(FilmUse::Smoke))
        {
            let particles_a_pixel = particles_a_pixel(frame, layer) as f32;
            let is_spray = layer.style == Style::Liquid;
            frame.each_chunk(
                layer,
                &self.splat,
                &[&film.buffers, lighting],
                |kernel, chunk| {
                    let constants = SmokeConstants {
                        count: chunk.len(),
                        first_id: chunk.first_id,
                        is_spray: is_spray.into(),
                        particles_a_pixel,
                        emission: if is_spray {
                            0.0
                        } else {
                            layer.look.emission as f32
                        },
                    };
                    kernel.over(chunk.len(), &constants).named(SPLAT_PASS)
                },
            );
        }
        let coarse_cover = &lighting.targets.coarse_cover;
        frame
            .ops
            .extend(self.resolve_cover.ops(lighting, film, coarse_cover, unit));
        frame.ops.extend(shared.resolve.coarse_levels(film, unit));
        let images = ResolveImages {
            source: images.surfaces,
            coarser_0: film.light.half_size(),
            result: images.result,
        };
        let constants = SmokeResolveConstants {
            size: frame.view.size,
            unit,
            full_radiance: MAX_SMOKE_RADIANCE,
        };
        let kernel = self.resolve.bind(&[&images, &film.buffers, lighting]);
        frame.ops.push(
            kernel
                .over_pixels(constants.size, &constants)
                .named(RESOLVE_PASS),
        );
    }
}

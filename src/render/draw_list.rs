//! The order of a frame's passes. Each system is a layer, and layers are drawn by style so that
//! depth is right between them: colliders, opaque particles, liquid, glows,
//! and then the post chain.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::bloom::{self, Bloom};
use super::bodies::BodyPasses;
use super::colliders::{self, Colliders, MeshMarch};
use super::coloring::{Coloring, DENSITY_CELLS};
use super::film::{self, Film, FinalResolve, Resolve};
use super::frame::{Frame, LayerBuffers, SurfaceTargets};
use super::glow::Glow;
use super::layer::{FilmScale, Layer, Style};
use super::liquid::{self, Liquid};
use super::shot::Shot;
use super::solids::{self, Solids};
use super::tone_map::{self, ToneMap};
use super::trails::{self, TrailHistory};
use super::view::View;
use crate::gpu::{Buffer, Gpu, Op, Purpose};
use crate::profile::advice::DrawingPasses;
use crate::scene::Scene;
use crate::scene::params::{Look, LookColor};
use crate::task::Task;
use crate::wgsl;

/// The passes whose cost follows the picture's size. The others' follows the particle count.
pub const PER_PIXEL_PASSES: [&str; 8] = [
    colliders::PASS,
    solids::RASTER_PASS,
    solids::SHADE_PASS,
    liquid::FILTER_PASS,
    liquid::SHADE_PASS,
    film::RESOLVE_PASS,
    bloom::PASS,
    tone_map::PASS,
];
pub const DRAWING_PASSES: DrawingPasses = DrawingPasses {
    per_pixel: &PER_PIXEL_PASSES,
    liquid: &[liquid::FILTER_PASS, liquid::SHADE_PASS],
    trails: trails::PASS,
    bloom: bloom::PASS,
    auto_exposure: tone_map::AUTO_EXPOSURE_PASS,
};
const UPLOAD_PASS: &str = "upload view";
/// Lit surfaces are bright all over, where a glow's halo would be a fog.
const BLOOM_AMONG_SURFACES: f64 = 0.25;

/// Eases a value towards its goal over simulated time, for as long as `K` stays the same.
struct Adaptation<K>(Option<(K, f64)>);

impl<K: PartialEq> Adaptation<K> {
    const SECONDS: f64 = 0.6;

    /// The part of the way to move in this frame. It is 1 when the value starts afresh.
    fn advance(&mut self, key: K, time: f64) -> f32 {
        let part = match &self.0 {
            Some((last_key, last_time)) if *last_key == key => {
                1.0 - (-(time - last_time).max(0.0) / Self::SECONDS).exp()
            }
            _ => 1.0,
        };
        self.0 = Some((key, time));
        part as f32
    }
}

#[derive(PartialEq)]
struct RangeKey {
    generation: u64,
    color: LookColor,
    is_automatic: bool,
}

#[derive(PartialEq)]
struct ExposureKey {
    generation: u64,
    is_automatic: bool,
}

/// What a layer keeps from frame to frame.
struct LayerHistory {
    trails: Option<TrailHistory>,
    color_range: Adaptation<RangeKey>,
}

/// The effects that only a scene with colliders or solids needs.
struct SurfaceEffects {
    colliders: Colliders,
    solids: Solids,
    liquid: Liquid,
}

impl SurfaceEffects {
    fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            colliders: Colliders::new(gpu)?,
            solids: Solids::new(gpu)?,
            liquid: Liquid::new(gpu)?,
        })
    }
}

pub struct Renderer {
    gpu: Arc<Gpu>,
    coloring: Coloring,
    glow: Glow,
    surface_effects: Option<SurfaceEffects>,
    coming_surface_effects: Option<Task<Result<SurfaceEffects>>>,
    mesh_march: MeshMarch,
    body_passes: Option<BodyPasses>,
    resolve: Resolve,
    bloom: Bloom,
    tone_map: ToneMap,
    view: Buffer<View>,
    film: Option<Film>,
    surfaces: Option<SurfaceTargets>,
    /// Both have an entry for each layer.
    layer_buffers: Vec<LayerBuffers>,
    histories: Vec<LayerHistory>,
    exposure: Adaptation<ExposureKey>,
}

impl Renderer {
    /// With `anticipates`, the kernels for surfaces are built at once on another thread, so that the
    /// first scene to need them does not stall.
    pub fn new(gpu: &Arc<Gpu>, anticipates: bool) -> Result<Self> {
        let coming_surface_effects = anticipates.then(|| {
            let gpu = gpu.clone();
            Task::spawn(move || SurfaceEffects::new(&gpu))
        });
        let build_others = || {
            let bloom = Bloom::new(gpu)?;
            Ok((
                Coloring::new(gpu)?,
                Resolve::new(gpu)?,
                bloom,
                ToneMap::new(gpu)?,
            ))
        };
        let (glow, (coloring, resolve, bloom, tone_map)) =
            wgsl::compile_both(|| Glow::new(gpu), build_others)?;
        Ok(Self {
            gpu: gpu.clone(),
            coloring,
            glow,
            surface_effects: None,
            coming_surface_effects,
            mesh_march: MeshMarch::default(),
            body_passes: None,
            resolve,
            bloom,
            tone_map,
            view: Buffer::new(gpu, "view", Purpose::Other, 1)?,
            film: None,
            surfaces: None,
            layer_buffers: Vec::new(),
            histories: Vec::new(),
            exposure: Adaptation(None),
        })
    }

    /// Starts to build what a scene will need, so that its first frame does not stall.
    pub fn anticipate(&mut self, scene: &Scene) {
        self.mesh_march.anticipate(&self.gpu, scene);
    }

    fn build_surface_effects(&mut self) -> Result<()> {
        if self.surface_effects.is_none() {
            self.surface_effects = Some(match self.coming_surface_effects.take() {
                Some(task) => task.join()?,
                None => SurfaceEffects::new(&self.gpu)?,
            });
        }
        Ok(())
    }

    /// The ops that draw a shot into `picture`, for the graphics queue. Without a picture they only
    /// keep trails and colour ranges up to date, which is all that a frame nobody sees must do.
    pub fn draw(&mut self, shot: &Shot, picture: Option<&Buffer<u32>>) -> Result<Vec<Op>> {
        let camera = shot.camera();
        let look = Look::at(&shot.scene.look, shot.time());
        let layers: Vec<_> = (0..shot.shown.systems.len())
            .map(|index| Layer::new(shot, index))
            .collect();
        let view = View::new(shot, &camera, &look, &layers);
        // Everything that can fail comes first, so that a failed frame leaves no half-recorded
        // history.
        self.allocate_targets(&view)?;
        self.allocate_layers(&layers)?;
        self.mesh_march.prepare(&self.gpu, shot)?;
        BodyPasses::prepare(&mut self.body_passes, &self.gpu, shot)?;

        let glow_scale = FilmScale::for_style(&layers, Style::Glow);
        let liquid_scale = FilmScale::for_style(&layers, Style::Liquid);
        let mut ops = vec![Op::write(UPLOAD_PASS, &self.view, &[view])];
        for (layer, buffers) in layers.iter().zip(&self.layer_buffers) {
            let scale = if layer.style == Style::Liquid {
                liquid_scale
            } else {
                glow_scale
            };
            let uniform = layer.uniform(shot, &camera, scale);
            ops.push(Op::write(UPLOAD_PASS, &buffers.look, &[uniform]).independent(true));
        }
        let film = self.film.as_mut().expect("it was just allocated");
        if picture.is_some() {
            film.clear_if_new(&mut ops);
        }
        let mut frame = Frame {
            shot,
            view,
            layers: &layers,
            view_buffer: &self.view,
            layer_buffers: &self.layer_buffers,
            ops,
        };
        for (layer, history) in layers.iter().zip(&mut self.histories) {
            let key = RangeKey {
                generation: layer.shown.generation,
                color: layer.look.color,
                is_automatic: layer.look.auto_range,
            };
            let adaptation = history.color_range.advance(key, shot.time());
            self.coloring.update(&mut frame, layer, adaptation);
            if let Some(trails) = &mut history.trails {
                trails.record(&mut frame, layer, &self.glow.record_trails);
            }
        }
        let Some(picture) = picture else {
            return Ok(frame.ops);
        };
        let key = ExposureKey {
            generation: layers[0].shown.generation,
            is_automatic: look.auto_exposure,
        };
        let adaptation = self.exposure.advance(key, shot.time());

        let film = self.film.as_ref().expect("it was just allocated");
        self.draw_surfaces(&mut frame, film, liquid_scale.unit(&camera));
        self.draw_glows(&mut frame, film, glow_scale.unit(&camera));
        let has_surfaces = layers.iter().any(|layer| layer.style != Style::Glow);
        let bloom = look.bloom
            * if has_surfaces {
                BLOOM_AMONG_SURFACES
            } else {
                1.0
            };
        if bloom > 0.0 || look.auto_exposure {
            frame
                .ops
                .extend(self.bloom.ops(&film.light, look.bloom_radius as f32));
        }
        if look.auto_exposure {
            frame
                .ops
                .push(self.tone_map.adapt_exposure(&film.light, adaptation));
        }
        frame.ops.push(self.tone_map.finish(
            &film.light,
            &look,
            bloom as f32,
            shot.framing,
            picture,
        ));
        Ok(frame.ops)
    }

    fn draw_surfaces(&self, frame: &mut Frame, film: &Film, absorption_unit: f32) {
        let (Some(effects), Some(targets)) = (&self.surface_effects, &self.surfaces) else {
            return;
        };
        effects.solids.cast_shadows(frame, targets);
        effects
            .colliders
            .draw(frame, targets, &self.mesh_march, self.body_passes.as_ref());
        effects.solids.draw(frame, targets);
        if targets.liquid.is_some() {
            // The film gathers the liquid's optical depth first, and is clear again for the glows.
            for layer in frame.layers_where(|style| style == Style::Liquid) {
                self.glow.splat(frame, layer, film, Some(targets), None);
            }
            frame
                .ops
                .extend(self.resolve.coarse_levels(film, absorption_unit));
            effects
                .liquid
                .draw(frame, &effects.solids, targets, film.light.half_size());
        }
    }

    /// Leaves the glows, over the surfaces, in the full-size light.
    fn draw_glows(&self, frame: &mut Frame, film: &Film, unit: f32) {
        let surfaces = self.surfaces.as_ref();
        let mut has_blurred = false;
        for layer in frame.layers_where(|style| style == Style::Glow) {
            let trails = self.histories[layer.system.index].trails.as_ref();
            self.glow.splat(frame, layer, film, surfaces, trails);
            has_blurred |= layer.blurs();
        }
        if has_blurred {
            frame.ops.extend(self.resolve.coarse_levels(film, unit));
        }
        let backdrop = surfaces.map(SurfaceTargets::backdrop);
        frame.ops.push(self.resolve.full_size(
            film,
            &FinalResolve {
                unit,
                has_blurred,
                backdrop,
            },
        ));
    }

    /// Frees what no longer serves before it allocates, since memory may be short.
    fn allocate_targets(&mut self, view: &View) -> Result<()> {
        let has_depth = view.has_depth != 0;
        let has_liquid = view.has_liquid != 0;
        self.film.take_if(|film| film.size() != view.size);
        self.surfaces.take_if(|old| {
            !has_depth || old.opaque.size() != view.size || old.liquid.is_some() != has_liquid
        });
        if self.film.is_none() {
            self.film = Some(Film::new(&self.gpu, view.size)?);
        }
        if has_depth && self.surfaces.is_none() {
            self.build_surface_effects()?;
            self.surfaces = Some(SurfaceTargets::new(&self.gpu, view.size, has_liquid)?);
        }
        Ok(())
    }

    fn allocate_layers(&mut self, layers: &[Layer]) -> Result<()> {
        let gpu = &self.gpu;
        self.layer_buffers.truncate(layers.len());
        self.histories.truncate(layers.len());
        for (index, layer) in layers.iter().enumerate() {
            let density_cells = if layer.look.color == LookColor::Density {
                DENSITY_CELLS
            } else {
                1
            };
            let density_grid = || Buffer::new(gpu, "density grid", Purpose::Other, density_cells);
            match self.layer_buffers.get_mut(index) {
                Some(buffers) if buffers.density_grid.len() == density_cells => {}
                Some(buffers) => buffers.density_grid = density_grid()?,
                None => {
                    self.layer_buffers.push(LayerBuffers {
                        look: Buffer::new(gpu, "look", Purpose::Other, 1)?,
                        color_range: Buffer::new(gpu, "colour range", Purpose::Other, 1)?,
                        density_grid: density_grid()?,
                    });
                    self.histories.push(LayerHistory {
                        trails: None,
                        color_range: Adaptation(None),
                    });
                }
            }
            let trails = &mut self.histories[index].trails;
            *trails = TrailHistory::for_layer(gpu, layer, trails.take())?;
        }
        Ok(())
    }

    /// The ends of a system's palette, once it has been drawn: speeds,
    /// or the logarithms of densities.
    pub fn color_range(&self, system: usize) -> Option<&Buffer<Vec4>> {
        self.layer_buffers
            .get(system)
            .map(|buffers| &buffers.color_range)
    }

    #[cfg(test)]
    pub fn light(&self) -> &film::LightPyramid {
        &self.film.as_ref().expect("a picture has been drawn").light
    }
}

//! The order of a frame's passes. Each system is a layer, and layers are drawn by style so that
//! depth is right between them: surfaces, then smoke, then glows, and then the post chain.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::adaptation::{Adaptation, ExposureKey, RangeKey};
use super::basic::{BasicLight, colliders, liquid};
use super::bloom::{self, Bloom};
use super::camera::Camera;
use super::collider_table::{ColliderTable, HasMeshes};
use super::coloring::{Coloring, DENSITY_CELLS};
use super::film::{self, Antialiasing, Film, FinalResolve, Resolve};
use super::frame::{Frame, LayerBuffers, Shared};
use super::glow::{Glow, GlowLighting};
use super::layer::{FilmScale, FilmUse, Layer, Style};
use super::lazy::{Kernels, Lazy};
use super::lens::{self, Lens, LensSettings};
use super::lit::{self, Compositing, Contents, LitKernels, Plan, SceneLight};
use super::preview;
use super::shot::Shot;
use super::solids::{self, Rasteriser};
use super::tone_map::{self, ToneMap};
use super::trails::{self, TrailHistory};
use super::view::View;
use crate::gpu::{Bindings, Buffer, Gpu, Image, Op, Purpose, UniformRing};
use crate::profile::advice::DrawingPasses;
use crate::scene::Scene;
use crate::scene::params::{Look, LookColor};
use crate::sim::colliders::mesh;
use crate::wgsl;

/// The passes whose cost follows the picture's size. The others' follows the particle count.
pub const PER_PIXEL_PASSES: &[&str] = &[
    colliders::PASS,
    solids::RASTER_PASS,
    solids::SHADE_PASS,
    liquid::FILTER_PASS,
    liquid::SHADE_PASS,
    lit::SKY_PASS,
    lit::LEVEL_SET_PASS,
    lit::CAUSTICS_PASS,
    lit::SMOKE_VOLUMES_PASS,
    lit::TRACE_PASS,
    lens::PASS,
    film::RESOLVE_PASS,
    bloom::PASS,
    tone_map::PASS,
    preview::PASS,
];
pub const DRAWING_PASSES: DrawingPasses = DrawingPasses {
    per_pixel: PER_PIXEL_PASSES,
    liquid: &[
        liquid::FILTER_PASS,
        liquid::SHADE_PASS,
        lit::LEVEL_SET_PASS,
        lit::CAUSTICS_PASS,
    ],
    trails: trails::PASS,
    bloom: bloom::PASS,
    auto_exposure: tone_map::AUTO_EXPOSURE_PASS,
};
/// Lit surfaces are bright all over, where a glow's halo would be a fog.
const BLOOM_AMONG_SURFACES: f64 = 0.25;

/// What a layer keeps from frame to frame.
struct LayerHistory {
    trails: Option<TrailHistory>,
    color_range: Adaptation<RangeKey>,
}

/// What lies under the glows.
#[derive(Clone, Copy)]
struct Backdrop<'a> {
    image: Option<&'a Image>,
    antialiasing: Antialiasing,
}

/// The passes that every picture needs.
struct CommonPasses {
    coloring: Coloring,
    glow: Glow,
    resolve: Resolve,
    bloom: Bloom,
    tone_map: ToneMap,
}

impl CommonPasses {
    fn new(gpu: &Arc<Gpu>) -> Result<Self> {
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
            wgsl::compile_both(|| Glow::build(gpu, GlowLighting::Basic), build_others)?;
        Ok(Self {
            coloring,
            glow,
            resolve,
            bloom,
            tone_map,
        })
    }
}

pub struct Renderer {
    gpu: Arc<Gpu>,
    common: Option<CommonPasses>,
    rasteriser: Lazy<Rasteriser>,
    colliders: ColliderTable,
    basic: BasicLight,
    lit_kernels: LitKernels,
    /// Only a lit scene holds it.
    scene_light: Option<SceneLight>,
    lens: Lens,
    view: UniformRing<View>,
    film: Option<Film>,
    /// Both have an entry for each layer.
    layer_buffers: Vec<LayerBuffers>,
    histories: Vec<LayerHistory>,
    exposure: Adaptation<ExposureKey>,
}

/// The value of one count of the film, in one of its uses.
fn film_unit(frame: &Frame, camera: &Camera, film_use: FilmUse) -> f32 {
    FilmScale::for_use(frame.layers, film_use).unit(camera)
}

/// The look's bloom, or less of it in a picture that is mostly surfaces.
fn bloom_strength(look: &Look, layers: &[Layer], is_lit: bool) -> f64 {
    let is_glow = |layer: &Layer| layer.style == Style::Glow;
    let is_about_glows = if is_lit {
        layers.iter().any(is_glow)
    } else {
        layers.iter().all(is_glow)
    };
    if is_about_glows {
        look.bloom
    } else {
        look.bloom * BLOOM_AMONG_SURFACES
    }
}

impl Renderer {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        // Most unit tests never draw, and these kernels would take much of their time.
        let common = (!cfg!(test)).then(|| CommonPasses::new(gpu));
        Ok(Self {
            gpu: gpu.clone(),
            common: common.transpose()?,
            rasteriser: Lazy::default(),
            colliders: ColliderTable::new(gpu)?,
            basic: BasicLight::default(),
            lit_kernels: LitKernels::default(),
            scene_light: None,
            lens: Lens::default(),
            view: UniformRing::new(gpu, "view")?,
            film: None,
            layer_buffers: Vec::new(),
            histories: Vec::new(),
            exposure: Adaptation::new(),
        })
    }

    /// Starts to build on other threads what a scene will need, so that its first frame does not
    /// stall. An unlit scene gets its surfaces' kernels even if it has none, since one click adds some.
    pub fn anticipate(&mut self, scene: &Scene) {
        let has_meshes = HasMeshes(mesh::any_among(&scene.colliders));
        self.rasteriser.start(&self.gpu, ());
        if scene.is_lit() {
            let style_of = |index| Style::of_system(scene.system(index), &scene.look_of(index));
            let mut styles: Vec<_> = (0..scene.systems.len()).map(style_of).collect();
            styles.extend(
                scene
                    .system_views()
                    .any(|system| system.has_dust())
                    .then_some(Style::Smoke),
            );
            self.lit_kernels
                .start(&self.gpu, Contents::new(scene, &styles, has_meshes));
        } else {
            self.basic.anticipate(&self.gpu, has_meshes);
        }
    }

    /// Whether the light of a scene that was anticipated is still being built. Drawing it would wait.
    pub fn is_building_light(&self) -> bool {
        self.lit_kernels.is_building()
    }

    /// Waits for the light of the scene that was anticipated.
    pub fn wait_for_light(&self) {
        while self.is_building_light() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }

    /// The ops that draw a shot into `picture`, for the graphics queue. Without a picture they only
    /// keep trails and colour ranges up to date, which is all that a frame nobody sees must do.
    /// The ops must be submitted or dropped before the next call, which rewrites their uniforms.
    pub fn draw(&mut self, shot: &Shot, picture: Option<&Buffer<u32>>) -> Result<Vec<Op>> {
        let camera = shot.camera();
        let look = Look::at(&shot.scene.look, shot.time());
        let layers = Layer::all_of(shot);
        let view = View::new(shot, &camera, &look, &layers);
        let plan = shot
            .is_lit
            .then(|| Plan::new(shot, &camera, &look, &layers, &view));
        // Everything that can fail comes first, so that a failed frame leaves no half-recorded
        // history.
        self.prepare_surfaces(shot, &view, plan.as_ref())?;
        let lens = LensSettings::new(shot, &layers, &look, &camera, &view);
        let has_spare = plan
            .as_ref()
            .is_some_and(|plan| plan.contents().has_second_image());
        self.lens.prepare(&self.gpu, lens, view.size, has_spare)?;
        self.prepare_common(shot)?;
        self.allocate_layers(&layers)?;
        self.view.write(&view)?;
        let is_mirrored = plan.as_ref().is_some_and(Plan::has_mirror);
        for (layer, buffers) in layers.iter().zip(&mut self.layer_buffers) {
            let scale = FilmScale::for_use(&layers, layer.film_use().unwrap_or(FilmUse::Light));
            let uniform = layer.uniform(shot, &camera, scale, is_mirrored);
            buffers.look.write(&uniform)?;
        }

        let common = self.common.as_ref().expect("it was just built");
        let mut ops = Vec::new();
        let film = self.film.as_mut().expect("it was just allocated");
        let mut motions = None;
        if picture.is_some() {
            film.clear_if_new(&mut ops);
            motions = self.lens.begin(&mut ops);
        }
        let mut frame = Frame {
            shot,
            view,
            layers: &layers,
            view_buffer: &self.view,
            layer_buffers: &self.layer_buffers,
            motions,
            ops,
        };
        for (layer, history) in layers.iter().zip(&mut self.histories) {
            let key = RangeKey {
                generation: layer.shown.generation,
                color: layer.look.color,
                is_automatic: layer.look.auto_range,
            };
            let adaptation = history.color_range.advance(key, shot.time());
            common.coloring.update(&mut frame, layer, adaptation);
            if let Some(trails) = &mut history.trails {
                trails.record(&mut frame, layer, &common.glow.record_trails);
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
        if let (Some(scene_light), Some(plan)) = (&mut self.scene_light, &plan) {
            scene_light.begin_frame(&mut frame, &self.lit_kernels, plan, &look);
        }

        let film = self.film.as_ref().expect("it was just allocated");
        let shared = Shared {
            film,
            resolve: &common.resolve,
            glow: &common.glow,
            rasteriser: &self.rasteriser,
            colliders: &self.colliders,
        };
        match self.scene_light.as_ref().zip(plan.as_ref()) {
            Some((scene_light, plan)) => {
                self.draw_lit(&mut frame, &shared, &camera, scene_light, plan)
            }
            None => self.draw_basic(&mut frame, &shared, &camera),
        }

        let bloom = bloom_strength(&look, &layers, shot.is_lit);
        if bloom > 0.0 || look.auto_exposure {
            frame
                .ops
                .extend(common.bloom.ops(&film.light, look.bloom_radius as f32));
        }
        if look.auto_exposure {
            frame
                .ops
                .push(common.tone_map.adapt_exposure(&film.light, adaptation));
        }
        frame.ops.push(
            common
                .tone_map
                .finish(&film.light, &look, bloom as f32, shot, picture),
        );
        // The tone map's barrier follows every resolve, so this op needs none of its own.
        let lower_flags = common.resolve.lower_flags(film);
        frame
            .ops
            .push(lower_flags.named(tone_map::PASS).independent(true));
        Ok(frame.ops)
    }

    /// Leaves the whole picture in the film's full-size light.
    fn draw_basic<'a>(&'a self, frame: &mut Frame<'a>, shared: &Shared, camera: &Camera) {
        let absorption_unit = film_unit(frame, camera, FilmUse::Absorption);
        let surfaces = self.basic.draw(frame, shared, absorption_unit);
        let backdrop = Backdrop {
            image: surfaces.map(|surfaces| self.lens.blur(frame, surfaces).image),
            antialiasing: Antialiasing::ShortFxaa,
        };
        let inputs = self.basic.glow_inputs(frame, shared);
        self.splat_glows(frame, shared.film, shared.glow, &[&inputs]);
        self.resolve_glows(frame, shared, camera, backdrop, false);
    }

    /// Leaves the whole picture in the film's full-size light.
    fn draw_lit<'a>(
        &'a self,
        frame: &mut Frame<'a>,
        shared: &Shared,
        camera: &Camera,
        scene_light: &'a SceneLight,
        plan: &'a Plan,
    ) {
        let kernels = &self.lit_kernels;
        let contents = plan.contents();
        let lighting = scene_light.lighting(frame, shared, plan);
        let surfaces = scene_light.draw_surfaces(frame, shared, kernels, plan);
        let surfaces = self.lens.blur(frame, surfaces);
        let mut image: &Image = surfaces.image;
        if contents.has_smoke {
            let unit = film_unit(frame, camera, FilmUse::Smoke);
            // With no glows to come, the smoke's pass makes the whole picture.
            let spare = surfaces.spare.filter(|_| contents.has_glows);
            let result = spare.unwrap_or(shared.film.light.full_size());
            lighting.draw_smoke(
                frame,
                shared,
                kernels,
                unit,
                Compositing {
                    surfaces: image,
                    result,
                },
            );
            if !contents.has_glows {
                return;
            }
            image = result;
        }
        if contents.has_glows {
            self.splat_glows(frame, shared.film, kernels.glow(), &[&lighting]);
        }
        if let Some(view) = scene_light.mirrored_view(plan) {
            self.splat_glows(
                frame,
                shared.film,
                kernels.glow(),
                &[&("view", view), &lighting],
            );
        }
        let backdrop = Backdrop {
            image: Some(image),
            antialiasing: if contents.has_smoke {
                Antialiasing::Done
            } else {
                Antialiasing::FxaaWithSearch
            },
        };
        self.resolve_glows(frame, shared, camera, backdrop, plan.has_mirror());
    }

    fn splat_glows(&self, frame: &mut Frame, film: &Film, glow: &Glow, inputs: &[&dyn Bindings]) {
        for layer in frame.layers_where(|style| style == Style::Glow) {
            let trails = self.histories[layer.index].trails.as_ref();
            glow.splat(frame, layer, film, trails, inputs);
        }
    }

    fn resolve_glows(
        &self,
        frame: &mut Frame,
        shared: &Shared,
        camera: &Camera,
        backdrop: Backdrop,
        is_mirrored: bool,
    ) {
        let Shared { film, resolve, .. } = shared;
        let unit = film_unit(frame, camera, FilmUse::Light);
        let mut glows = frame.layers_where(|style| style == Style::Glow);
        let has_blurred = is_mirrored || glows.any(Layer::blurs);
        if has_blurred {
            frame.ops.extend(resolve.coarse_levels(film, unit));
        }
        let inputs = FinalResolve {
            unit,
            has_blurred,
            backdrop: backdrop.image,
            antialiasing: backdrop.antialiasing,
        };
        frame.ops.push(resolve.full_size(film, &inputs));
    }

    fn prepare_common(&mut self, shot: &Shot) -> Result<()> {
        let common = match &mut self.common {
            Some(common) => common,
            unbuilt => unbuilt.insert(CommonPasses::new(&self.gpu)?),
        };
        common.tone_map.prepare(&self.gpu, shot)
    }

    /// Builds the kernels and allocates the targets. It frees what no longer serves before it
    /// allocates, since memory may be short.
    fn prepare_surfaces(&mut self, shot: &Shot, view: &View, plan: Option<&Plan>) -> Result<()> {
        let gpu = &self.gpu;
        self.film.take_if(|film| film.size() != view.size);
        let old_light = self.scene_light.take().filter(|_| plan.is_some());
        if let Some(plan) = plan {
            self.basic.release();
            self.lit_kernels.require(gpu, plan.contents())?;
            self.scene_light = Some(SceneLight::for_plan(gpu, shot, plan, old_light)?);
        } else {
            self.basic.prepare(gpu, shot, view)?;
        }
        if view.has_depth != 0 {
            self.rasteriser.require(gpu, ())?;
            self.colliders.prepare(gpu, shot)?;
        }
        if self.film.is_none() {
            self.film = Some(Film::new(gpu, view.size)?);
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
                        look: UniformRing::new(gpu, "look")?,
                        color_range: Buffer::new(gpu, "colour range", Purpose::Other, 1)?,
                        density_grid: density_grid()?,
                    });
                    self.histories.push(LayerHistory {
                        trails: None,
                        color_range: Adaptation::new(),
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

//! A scene in its own `[light]`. Shadows come first, as maps and volumes; then the solids, the ray
//! tracer and the smoke, each of which looks its light up in those.

mod glow_light;
mod layout;
mod mirror;
mod sky;
mod smoke;
mod solids;
mod targets;
mod tracer;
mod uniform;
mod water;

use std::sync::Arc;

use anyhow::Result;
use glow_light::GlowLight;
use layout::Layout;
use sky::{Sky, SkyImages, SkyKernels};
pub use smoke::Compositing;
use smoke::{SmokeSplat, SmokeVolumes};
use solids::Solids;
use targets::Targets;
use tracer::{Tracer, TracerVariant};
use uniform::{DrawnColliders, LightUniform};
use water::{Water, WaterScratch};

use super::camera::Camera;
use super::collider_table::HasMeshes;
use super::frame::{Frame, Shared, Surfaces};
use super::glow::{Glow, GlowLighting};
use super::layer::{Layer, Style};
use super::lazy::Lazy;
use super::shot::Shot;
use super::view::View;
use crate::gpu::{Bind, Bindings, Buffer, Gpu, Op, Purpose, Resource};
use crate::scene::Scene;
use crate::scene::params::{Light, Look};
use crate::sim::colliders::mesh;

pub const TRACE_PASS: &str = tracer::PASS;
pub const SKY_PASS: &str = sky::PASS;
pub const SMOKE_VOLUMES_PASS: &str = smoke::VOLUMES_PASS;
pub const LEVEL_SET_PASS: &str = water::LEVEL_SET_PASS;
pub const CAUSTICS_PASS: &str = water::CAUSTICS_PASS;

/// What a lit scene has, and so which passes it takes.
#[derive(Clone, Copy, PartialEq)]
pub struct Contents {
    has_meshes: HasMeshes,
    has_water: bool,
    /// A liquid has some too, for its spray.
    pub has_smoke: bool,
    has_solids: bool,
    pub has_glows: bool,
    /// Whether there are glows, and anything for them to light.
    has_glow_light: bool,
}

impl Contents {
    pub fn new(scene: &Scene, styles: &[Style], has_meshes: HasMeshes) -> Self {
        let has_glows = styles.contains(&Style::Glow);
        let has_surfaces = styles.iter().any(|style| *style != Style::Glow)
            || !scene.colliders.is_empty()
            || scene.extent().is_some();
        Self {
            has_meshes,
            has_water: styles.contains(&Style::Liquid),
            has_smoke: styles.contains(&Style::Liquid) || styles.contains(&Style::Smoke),
            has_solids: styles.iter().any(|style| style.is_opaque()),
            has_glows,
            has_glow_light: has_glows && has_surfaces && scene.light.may_be_nonzero(Light::GLOW),
        }
    }

    /// Solids are shaded into one, and smoke is laid into one if glows are to follow.
    pub fn has_second_image(self) -> bool {
        self.has_solids || (self.has_smoke && self.has_glows)
    }

    fn tracer_variant(self) -> TracerVariant {
        TracerVariant {
            has_meshes: self.has_meshes,
            has_water: self.has_water,
        }
    }
}

/// All that a lit pass may bind and look up.
pub struct Lighting<'a> {
    layout: &'a Layout,
    uniform: &'a LightUniform,
    targets: &'a Targets,
    sky: &'a SkyImages,
    meshes: &'a mesh::Meshes,
    colliders: Resource,
    view: Resource,
}

impl Bindings for Lighting<'_> {
    fn find(&self, name: &str) -> Option<Resource> {
        let sets: [&dyn Bindings; 6] = [
            &("smoke_depths", &self.targets.scratch),
            &("view", &self.view),
            &("colliders", &self.colliders),
            self.targets,
            self.sky,
            self.meshes,
        ];
        sets.iter().find_map(|set| set.find(name))
    }
}

#[derive(Default)]
pub struct LitKernels {
    sky: Lazy<SkyKernels>,
    tracer: Lazy<Tracer>,
    water: Lazy<Water>,
    smoke_volumes: Lazy<SmokeVolumes>,
    smoke_splat: Lazy<SmokeSplat>,
    solids: Lazy<Solids>,
    glow_light: Lazy<GlowLight>,
    glow: Lazy<Glow>,
}

impl LitKernels {
    /// Starts to build all that the contents need, side by side.
    pub fn start(&mut self, gpu: &Arc<Gpu>, contents: Contents) {
        self.tracer.start(gpu, contents.tracer_variant());
        self.sky.start(gpu, ());
        if contents.has_water {
            self.water.start(gpu, contents.has_meshes);
        }
        if contents.has_smoke {
            self.smoke_volumes.start(gpu, contents.has_meshes);
            self.smoke_splat.start(gpu, ());
        }
        if contents.has_solids {
            self.solids.start(gpu, contents.has_meshes);
        }
        if contents.has_glow_light {
            self.glow_light.start(gpu, ());
        }
        if contents.has_glows {
            self.glow.start(gpu, GlowLighting::Lit);
        }
    }

    pub fn require(&mut self, gpu: &Arc<Gpu>, contents: Contents) -> Result<()> {
        self.start(gpu, contents);
        self.tracer.finish(contents.tracer_variant())?;
        self.sky.finish(())?;
        self.water.finish(contents.has_meshes)?;
        self.smoke_volumes.finish(contents.has_meshes)?;
        self.smoke_splat.finish(())?;
        self.solids.finish(contents.has_meshes)?;
        self.glow_light.finish(())?;
        self.glow.finish(GlowLighting::Lit)
    }

    /// Whether a frame could have to wait for any of them.
    pub fn is_building(&self) -> bool {
        self.sky.is_building()
            || self.tracer.is_building()
            || self.water.is_building()
            || self.smoke_volumes.is_building()
            || self.smoke_splat.is_building()
            || self.solids.is_building()
            || self.glow_light.is_building()
            || self.glow.is_building()
    }

    pub fn glow(&self) -> &Glow {
        self.glow.get(GlowLighting::Lit)
    }
}

/// What one frame works out on the host.
pub struct Plan {
    light: Light,
    layout: Layout,
    drawn: DrawnColliders,
    uniform: LightUniform,
    /// Only for glows, and only with a polished floor.
    mirrored_view: Option<View>,
}

impl Plan {
    /// `look` is the scene's own.
    pub fn new(shot: &Shot, camera: &Camera, look: &Look, layers: &[Layer], view: &View) -> Self {
        let light = Light::at(&shot.scene.light, shot.time());
        let styles: Vec<_> = layers.iter().map(|layer| layer.style).collect();
        let contents = Contents::new(
            shot.scene,
            &styles,
            HasMeshes(!shot.shown.meshes.is_empty()),
        );
        let to_sun = light.unit_direction();
        let mut layout = Layout::new(shot, camera, layers, contents, to_sun);
        if shot.scene.is_driven() {
            layout.take_cells_of(&Layout::undriven(shot, contents));
        }
        let drawn = DrawnColliders::new(shot, &light, layers);
        Self {
            uniform: LightUniform::new(shot, &light, look, layers, &layout, &drawn),
            mirrored_view: mirror::mirrored_view(view, &drawn).filter(|_| contents.has_glows),
            light,
            layout,
            drawn,
        }
    }

    pub fn contents(&self) -> Contents {
        self.layout.sizes.contents
    }

    pub fn has_mirror(&self) -> bool {
        self.mirrored_view.is_some()
    }
}

const UPLOAD_PASS: &str = "upload light";

/// A lit scene's memory.
pub struct SceneLight {
    sizes: layout::Sizes,
    targets: Targets,
    water_scratch: Option<WaterScratch>,
    sky: Sky,
    mirrored_view: Buffer<View>,
    /// The resolve clears the cover as it reads it, so only a new one needs clearing.
    is_new: bool,
}

impl SceneLight {
    /// Keeps what still serves of `old`, and frees the rest before it allocates.
    pub fn for_plan(gpu: &Arc<Gpu>, shot: &Shot, plan: &Plan, old: Option<Self>) -> Result<Self> {
        let sizes = plan.layout.sizes;
        let sky_size = Sky::size_for(sizes.picture.y, shot.environment);
        let old = old.filter(|old| old.sky.images.sharp_sky.size() == sky_size);
        let old_sky = match old {
            Some(old) if old.sizes == sizes => return Ok(old),
            other => other.map(|old| old.sky),
        };
        let sky = old_sky.map_or_else(|| Sky::new(gpu, sky_size), Ok)?;
        let water_scratch = sizes
            .contents
            .has_water
            .then(|| WaterScratch::new(gpu, sizes.water_cells));
        Ok(Self {
            sizes,
            targets: Targets::new(gpu, &sizes)?,
            water_scratch: water_scratch.transpose()?,
            sky,
            mirrored_view: Buffer::new(gpu, "mirrored view", Purpose::Other, 1)?,
            is_new: true,
        })
    }

    /// Brings what lasts from frame to frame up to date. `look` is the scene's own.
    pub fn begin_frame(
        &mut self,
        frame: &mut Frame,
        kernels: &LitKernels,
        plan: &Plan,
        look: &Look,
    ) {
        if std::mem::take(&mut self.is_new) {
            frame
                .ops
                .push(Op::fill("clear film", &self.targets.cover, 0));
        }
        self.sky
            .update(frame, kernels.sky.get(()), &plan.light, look);
    }

    pub fn lighting<'a>(
        &'a self,
        frame: &Frame<'a>,
        shared: &Shared,
        plan: &'a Plan,
    ) -> Lighting<'a> {
        Lighting {
            layout: &plan.layout,
            uniform: &plan.uniform,
            targets: &self.targets,
            sky: &self.sky.images,
            meshes: &frame.shot.shown.meshes,
            colliders: shared.colliders.buffer.resource(),
            view: frame.view_buffer.resource(),
        }
    }

    /// The view in the floor, for a second splat of the glows.
    pub fn mirrored_view(&self, plan: &Plan) -> Option<&Buffer<View>> {
        plan.has_mirror().then_some(&self.mirrored_view)
    }

    /// Draws all but the smoke and the glows.
    pub fn draw_surfaces<'a>(
        &'a self,
        frame: &mut Frame<'a>,
        shared: &Shared,
        kernels: &LitKernels,
        plan: &'a Plan,
    ) -> Surfaces<'a> {
        let contents = plan.contents();
        let has_meshes = contents.has_meshes;
        let lighting = &self.lighting(frame, shared, plan);
        frame
            .ops
            .push(Op::write(UPLOAD_PASS, &self.targets.light, &[plan.uniform]));
        if let Some(view) = plan.mirrored_view {
            frame
                .ops
                .push(Op::write(UPLOAD_PASS, &self.mirrored_view, &[view]).independent(true));
        }
        shared
            .colliders
            .upload(frame, UPLOAD_PASS, plan.drawn.colliders.clone());

        if let Some(scratch) = &self.water_scratch {
            let water = kernels.water.get(has_meshes);
            water.build_level_set(frame, lighting, scratch);
            water.trace_caustics(frame, lighting);
        }
        if contents.has_smoke {
            kernels.smoke_volumes.get(has_meshes).fill(frame, lighting);
        }
        if contents.has_glow_light {
            kernels.glow_light.get(()).fill(frame, lighting);
        }
        if contents.has_solids {
            let solids = kernels.solids.get(has_meshes);
            if plan.uniform.solid_shadow > 0.0 {
                solids.cast_shadows(frame, lighting);
            }
            solids.draw(frame, shared.rasteriser.get(()), lighting);
        }
        kernels
            .tracer
            .get(contents.tracer_variant())
            .draw(frame, lighting);
        Surfaces {
            image: &self.targets.traced,
            depths: &self.targets.depths,
            solid_depths: contents.has_solids.then_some(&self.targets.solid_depths),
            liquid_depths: contents.has_water.then_some(&self.targets.water_depths),
            spare: contents.has_second_image().then_some(&self.targets.solids),
        }
    }
}

impl Lighting<'_> {
    /// Lays the smoke over the surfaces. `unit` is the optical depth of one count of the film.
    pub fn draw_smoke(
        &self,
        frame: &mut Frame,
        shared: &Shared,
        kernels: &LitKernels,
        unit: f32,
        images: Compositing,
    ) {
        kernels
            .smoke_splat
            .get(())
            .draw(frame, shared, self, unit, images);
    }
}

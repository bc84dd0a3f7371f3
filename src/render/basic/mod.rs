//! Surfaces in the basic light, for a scene that does not ask for its own: colliders, then solid
//! particles in the same depth buffer, and then all the liquids as one surface.

pub mod colliders;
pub mod liquid;
mod solids;

use std::sync::Arc;

use anyhow::Result;
use colliders::{BodyShadows, ColliderMarch};
use glam::UVec2;
use liquid::Liquid;
use solids::Solids;

use super::collider_table::{HasMeshes, drawn_colliders};
use super::frame::{Frame, Shared, Surfaces};
use super::glow::GlowInputs;
use super::layer::Style;
use super::lazy::Lazy;
use super::shot::Shot;
use super::solids::SHADOW_PASS;
use super::view::View;
use crate::gpu::{Bind, Buffer, Gpu, Image, Op, Purpose};

/// The depth and the colour of everything that is not a glow.
struct Targets {
    /// Of the nearest opaque surface: a collider, the floor or a solid particle.
    depths: Buffer<f32>,
    opaque: Image,
    shadow_map: Buffer<u32>,
    /// Solids' packed colours and normals, and then the other half of the liquid filter's
    /// ping-pong.
    scratch: Buffer<f32>,
    liquid: Option<LiquidTargets>,
}

struct LiquidTargets {
    depths: Buffer<f32>,
    /// The opaque image as it is seen through the liquid.
    composite: Image,
}

impl Targets {
    const SHADOW_SIZE: usize = 1024;

    fn new(gpu: &Arc<Gpu>, size: UVec2, has_liquid: bool) -> Result<Self> {
        let per_pixel =
            |name| Buffer::new(gpu, name, Purpose::Images, size.element_product() as usize);
        let mut targets = Self {
            depths: per_pixel("depths")?,
            opaque: Image::hdr(gpu, "opaque surfaces", size)?,
            shadow_map: Buffer::new(gpu, "shadow map", Purpose::Other, Self::SHADOW_SIZE.pow(2))?,
            scratch: per_pixel("surfaces")?,
            liquid: None,
        };
        if has_liquid {
            targets.liquid = Some(LiquidTargets {
                depths: per_pixel("liquid depths")?,
                composite: Image::hdr(gpu, "shaded liquid", size)?,
            });
        }
        Ok(targets)
    }
}

#[derive(Default)]
pub struct BasicLight {
    march: Lazy<ColliderMarch>,
    body_shadows: Lazy<BodyShadows>,
    solids: Lazy<Solids>,
    liquid: Lazy<Liquid>,
    /// Only a scene that has surfaces holds them.
    targets: Option<Targets>,
}

impl BasicLight {
    pub fn anticipate(&mut self, gpu: &Arc<Gpu>, has_meshes: HasMeshes) {
        self.march.start(gpu, has_meshes);
        self.solids.start(gpu, ());
        self.liquid.start(gpu, ());
    }

    pub fn release(&mut self) {
        self.targets = None;
    }

    pub fn prepare(&mut self, gpu: &Arc<Gpu>, shot: &Shot, view: &View) -> Result<()> {
        let has_depth = view.has_depth != 0;
        let has_liquid = view.has_liquid != 0;
        self.targets.take_if(|old| {
            !has_depth || old.opaque.size() != view.size || old.liquid.is_some() != has_liquid
        });
        if !has_depth {
            return Ok(());
        }
        let has_meshes = HasMeshes(shot.draws_meshes());
        self.anticipate(gpu, has_meshes);
        if shot.shown.bodies.is_some() {
            self.body_shadows.require(gpu, has_meshes)?;
        }
        self.march.finish(has_meshes)?;
        self.solids.finish(())?;
        self.liquid.finish(())?;
        if self.targets.is_none() {
            self.targets = Some(Targets::new(gpu, view.size, has_liquid)?);
        }
        Ok(())
    }

    /// `absorption_unit` is the liquid's optical depth for one count of the film.
    pub fn draw(
        &self,
        frame: &mut Frame,
        shared: &Shared,
        absorption_unit: f32,
    ) -> Option<Surfaces<'_>> {
        let targets = self.targets.as_ref()?;
        let has_meshes = HasMeshes(frame.shot.draws_meshes());
        let solids = self.solids.get(());
        let colliders = drawn_colliders(frame.shot);
        let body_mask = shared.colliders.upload(frame, colliders::PASS, colliders);
        if frame.view.shadow > 0.0 {
            frame
                .ops
                .push(Op::fill(SHADOW_PASS, &targets.shadow_map, 0));
            solids.cast_shadows(frame, targets);
            if body_mask != 0 {
                let shadows = self.body_shadows.get(has_meshes);
                shadows.cast(frame, targets, shared.colliders, body_mask);
            }
        }
        self.march
            .get(has_meshes)
            .draw(frame, targets, shared.colliders);
        let rasteriser = shared.rasteriser.get(());
        solids.draw(frame, rasteriser, targets);

        let mut image = &targets.opaque;
        if let Some(liquid) = &targets.liquid {
            // The film gathers the liquid's optical depth first, and is clear again for the glows.
            let film = shared.film;
            for layer in frame.layers_where(|style| style == Style::Liquid) {
                let inputs = self.glow_inputs(frame, shared);
                shared.glow.splat(frame, layer, film, None, &[&inputs]);
            }
            frame
                .ops
                .extend(shared.resolve.coarse_levels(film, absorption_unit));
            self.liquid
                .get(())
                .draw(frame, rasteriser, targets, film.light.half_size());
            image = &liquid.composite;
        }
        Some(Surfaces {
            image,
            depths: &targets.depths,
            solid_depths: None,
            liquid_depths: targets.liquid.as_ref().map(|liquid| &liquid.depths),
            spare: None,
        })
    }

    /// What hides and dims a glow.
    pub fn glow_inputs(&self, frame: &Frame, shared: &Shared) -> GlowInputs {
        // The view's flags keep the kernel away from a stand-in.
        let stand_in = &frame.layers[0].shown.slot.chunks[0].positions;
        let targets = self.targets.as_ref();
        let liquid = targets.and_then(|targets| targets.liquid.as_ref());
        GlowInputs {
            depths: targets.map_or(stand_in.resource(), |targets| targets.depths.resource()),
            liquid_depths: liquid.map_or(stand_in.resource(), |liquid| liquid.depths.resource()),
            absorption: shared.film.light.half_size().clone(),
        }
    }
}

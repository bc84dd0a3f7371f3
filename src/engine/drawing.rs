//! The graphics half of an engine's frame: the picture, and what is read back with it.

use std::borrow::Cow;

use anyhow::Result;
use glam::DVec3;

use super::history::History;
use super::{DrawnState, Engine};
use crate::gpu::{Buffer, Download, QueueId, Ticket};
use crate::render::{Framing, Shot};
use crate::scene::params::{Camera, Look};
use crate::scene::{Block, Scene};
use crate::sim::colliders::shown_bodies::LiveBody;

/// In a window, a following camera moves this fraction of the way to the centre of mass each frame.
const FOLLOW_SMOOTHING: f64 = 0.2;

impl Engine {
    /// Draws this frame's state. The picture is ready after the graphics queue's latest submit.
    pub fn draw(&mut self, framing: Framing) -> Result<Buffer<u32>> {
        let pixels = framing.size.as_u64vec2().element_product() as usize;
        let picture = self.pictures.acquire(&self.gpu, pixels)?;
        self.submit_drawing(framing, Some(&picture.buffer), picture.last_read)?;
        self.last_framing = Some(framing);
        self.pictures.push_drawn(picture.buffer.clone());
        Ok(picture.buffer)
    }

    /// Stands in for `draw` in a frame that nobody sees.
    /// Later pictures come out as if it had been drawn.
    pub fn skip_drawing(&mut self, framing: Framing) -> Result<()> {
        let scene = self.requests.scene_to_draw(&self.world);
        if scene.look.get(Look::AUTO_EXPOSURE) {
            self.draw(framing).map(drop)
        } else {
            self.submit_drawing(framing, None, Ticket::default())
        }
    }

    pub(super) fn submit_drawing(
        &mut self,
        framing: Framing,
        picture: Option<&Buffer<u32>>,
        last_read: Ticket,
    ) -> Result<()> {
        self.update_statistics()?;
        let mut scene = Cow::Borrowed(self.requests.scene_to_draw(&self.world));
        if let Some(camera) = self.other_camera() {
            scene.to_mut().camera = camera.clone();
        }
        // Only the world's own scene has the drive over it already.
        if !std::ptr::eq(&*scene, self.world.scene()) {
            self.world.drive().apply_to(scene.to_mut());
        }
        let scene = &*scene;
        let DrawnState { shown, lead } = &self.drawn;
        let shot = Shot {
            scene,
            shown,
            is_lit: scene.is_lit(),
            keeps_lens_ready: self.is_remote_controlled,
            environment: self
                .requests
                .environment
                .as_ref()
                .filter(|_| scene.has_environment()),
            lead: *lead,
            origin: self.world.origin(),
            follow: self.follow,
            framing,
        };
        let mut ops = self.renderer.draw(&shot, picture)?;
        let once = ops.len();
        for _ in 1..self.gpu.injected_slowdown() {
            ops.extend_from_within(..once);
        }
        self.log.mark("record drawing");
        let ticket = self
            .gpu
            .submit(QueueId::Graphics, &ops, &[shown.written, last_read])?;
        self.world.read_submitted(shown, ticket);
        self.log.set_drawn(shown.step, self.input.drawn());
        if self.is_live {
            self.body_tracker
                .follow(&self.gpu, &mut self.world, shown)?;
        }
        self.log.mark("submit drawing");
        self.submit_held_steps()
    }

    /// The camera that the picture is seen through, if that is not the scene's.
    pub(super) fn other_camera(&self) -> Option<&Block> {
        let replayed = self.history.as_ref().and_then(History::replayed_camera);
        self.free_view.as_ref().or(replayed)
    }

    /// In a window: for each of a scene's colliders, the rigid body that it is at a time.
    pub fn live_bodies(&self, scene: &Scene, time: f64) -> Vec<Option<LiveBody>> {
        self.body_tracker.bodies_in(scene, time)
    }

    fn update_statistics(&mut self) -> Result<()> {
        let own_camera = &self.requests.scene_to_draw(&self.world).camera;
        let camera = Camera::of(self.other_camera().unwrap_or(own_camera));
        if std::mem::take(&mut self.wants_statistics) || camera.follow {
            self.reduction.begin(&mut self.world, &self.drawn.shown)?;
        }
        // An export waits, so that its pictures do not depend on timing.
        let exact = camera.follow && !self.is_live;
        if exact {
            self.log.mark("submit statistics");
        }
        if let Some(statistics) = self.reduction.take(exact)? {
            self.statistics = Some(statistics);
        }
        if exact {
            self.log.mark_wait("wait for the centre of mass");
        }
        let offset = match &self.statistics {
            Some(found) if camera.follow && found.alive > 0 && found.centre_of_mass.is_finite() => {
                found.centre_of_mass - camera.target
            }
            _ => DVec3::ZERO,
        };
        let smoothing = if exact { 1.0 } else { FOLLOW_SMOOTHING };
        self.follow = self.follow.lerp(offset, smoothing);
        Ok(())
    }

    /// Starts to read back the picture that was drawn last.
    pub fn download_picture(&mut self) -> Result<Download<u32>> {
        self.pictures.download_newest(&self.gpu)
    }

    /// Starts to read back the ends of a system's palette, if the system has been drawn.
    pub fn download_color_range(&self, system: usize) -> Result<Option<Download<glam::Vec4>>> {
        let Some(range) = self.renderer.color_range(system) else {
            return Ok(None);
        };
        let download = self
            .gpu
            .download(QueueId::Graphics, range, 0..1, Ticket::default())?;
        Ok(Some(download))
    }
}

//! The way from the document down to the engine. The detail's count is applied here, and is never
//! written back: after a refusal the document returns to its own last version that the engine accepted.

#[cfg(test)]
mod tests;

use anyhow::Result;

use crate::app::document::{Document, Version};
use crate::engine::{Engine, LoadedScene};
use crate::gpu;
use crate::scene::Scene;

/// A version of the document, and the multiple of its count to run.
#[derive(Clone)]
struct Request {
    version: Version,
    fraction: f64,
}

impl Request {
    fn scaled_scene(&self) -> Scene {
        self.version.loaded.scene.scaled(self.fraction)
    }
}

pub struct SceneRequests {
    /// What the engine runs.
    accepted: Request,
    /// What the engine was last asked for, until it accepts or refuses it.
    pending: Option<Request>,
    /// Whether the user asked for a restart that the engine has not made yet.
    restart: bool,
    /// A fraction that the engine refused for this count, and that is not asked for again.
    refused_fraction: Option<f64>,
}

impl SceneRequests {
    /// For an engine that runs this multiple of the document's count.
    pub fn new(document: &Document, fraction: f64) -> Self {
        let accepted = Request {
            version: document.version(),
            fraction,
        };
        Self {
            accepted,
            pending: None,
            restart: false,
            refused_fraction: None,
        }
    }

    /// Moves the engine towards the document, at `wanted_fraction` of its count; with `wait`, all the way.
    /// An error is for the user to see. Unless the device is lost, the engine runs on.
    pub fn update(
        &mut self,
        document: &mut Document,
        engine: &mut Engine,
        wanted_fraction: f64,
        wait: bool,
    ) -> Result<()> {
        let restarts_now = document.take_restart().is_some();
        self.restart |= restarts_now;
        let last_count = self.latest().version.loaded.scene.count();
        if restarts_now || document.scene.count() != last_count {
            self.refused_fraction = None;
        }
        let fraction = self.allowed_fraction(wanted_fraction);
        let latest = self.latest();
        if restarts_now || fraction != latest.fraction || !document.is_at(&latest.version) {
            self.request(document, engine, fraction);
        }

        if let Err(error) = engine.apply_changes(wait) {
            if !gpu::is_device_lost(&error) {
                self.handle_refusal(document, engine);
            }
            return Err(error);
        }
        if !engine.is_changing()
            && let Some(request) = self.pending.take()
        {
            self.accepted = request;
            self.restart = false;
        }
        Ok(())
    }

    /// Returns what a new engine should start with: the last scene that ran, as thin as it ran. The whole
    /// of it may never have fitted. Later edits are asked for again by the next [`Self::update`].
    pub fn reset_for_new_engine(&mut self) -> LoadedScene {
        self.pending = None;
        LoadedScene {
            scene: self.accepted.scaled_scene(),
            ..self.accepted.version.loaded.clone()
        }
    }

    /// If the engine has refused `wanted`, forgets that and returns the fraction that runs instead.
    pub fn take_substitute(&mut self, wanted: f64) -> Option<f64> {
        self.refused_fraction
            .take_if(|refused| *refused == wanted)?;
        Some(self.accepted.fraction)
    }

    /// The document's version that the engine runs, and the multiple of its count.
    pub fn running(&self) -> (Version, f64) {
        (self.accepted.version.clone(), self.accepted.fraction)
    }

    fn latest(&self) -> &Request {
        self.pending.as_ref().unwrap_or(&self.accepted)
    }

    fn allowed_fraction(&self, wanted: f64) -> f64 {
        let running = self.accepted.fraction;
        match self.refused_fraction {
            Some(refused) if wanted == refused => running,
            // If more did not fit, neither will still more.
            Some(refused) if refused > running && wanted > refused => running,
            _ => wanted,
        }
    }

    fn request(&mut self, document: &Document, engine: &mut Engine, fraction: f64) {
        let request = Request {
            version: document.version(),
            fraction,
        };
        let start = self.restart.then(|| document.start().clone());
        engine.request(&request.scaled_scene(), start);
        self.pending = Some(request);
    }

    /// The detail gives way first. Only what is refused without its change is the user's to take back.
    fn handle_refusal(&mut self, document: &mut Document, engine: &mut Engine) {
        let Some(refused) = self.pending.take() else {
            return;
        };
        let is_same_scene = refused.version.generation == self.accepted.version.generation;
        if is_same_scene && refused.fraction != self.accepted.fraction {
            self.refused_fraction = Some(refused.fraction);
            self.request(document, engine, self.accepted.fraction);
        } else {
            document.revert_to(&self.accepted.version);
            self.restart = false;
            self.refused_fraction = None;
        }
    }
}

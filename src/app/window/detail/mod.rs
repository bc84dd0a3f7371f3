//! How much of the document's scene runs. It comes from the Detail control, which a fit to the device
//! sets for a preset, and from a frame-rate target. None of them changes the document.

mod cost;
mod fit;
mod governor;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use cost::{Cost, CostCurve};
use fit::{Fit, Subject};
use governor::Governor;

use crate::app::document::Document;
use crate::app::ui::{DetailSetting, Workspace};
use crate::engine::Engine;
use crate::gpu::Adapter;
use crate::profile::Frame;
use crate::scene::{Detail, Scene, presets};
use crate::sim::solvers;

/// A fit aims at this frame rate, unless the display is slower or the user has set a target.
const FITTED_FPS: f64 = 60.0;
const FITTED_SOFTWARE_FPS: f64 = 30.0;

fn has_interacting_particles(scene: &Scene) -> bool {
    let mut systems = scene.system_views();
    systems.any(|system| solvers::properties(system, false).restarts_when_rescaled())
}

/// What a run needs of the detail.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Playing,
    /// Nothing may change while the queue modes are compared.
    Comparing,
    Recording,
}

/// The scene that is open, as the setting last saw it.
#[derive(Clone, Copy)]
struct Opened {
    generation: u64,
    count: u32,
    setting: DetailSetting,
}

pub struct DetailControl {
    is_software: bool,
    /// A report measures the scene as it is written.
    is_reported: bool,
    opened: Option<Opened>,
    /// Comes back if opening this one is refused or undone.
    opened_before: Option<Opened>,
    /// The fit that an edit of the count ended.
    before_count_edit: Option<Opened>,
    /// While the setting is automatic.
    fit: Option<Fit>,
    /// By preset, so that one that is opened again starts at its fit.
    earlier_fits: HashMap<String, Detail>,
    governor: Governor,
}

impl DetailControl {
    pub fn new(adapter: &Adapter, is_reported: bool) -> Self {
        Self {
            is_software: adapter.is_software(),
            is_reported,
            opened: None,
            opened_before: None,
            before_count_edit: None,
            fit: None,
            earlier_fits: HashMap::new(),
            governor: Governor::default(),
        }
    }

    /// The setting with which a scene opens. A GPU tries the whole of a preset first.
    pub fn first_setting(&self, name: &str, scene: &Scene, may_be_fitted: bool) -> DetailSetting {
        let can_fit = may_be_fitted && !self.is_reported;
        let is_automatic = can_fit && name != presets::DEFAULT;
        let mut detail = Detail::FULL;
        if is_automatic && let Some(earlier) = self.earlier_fits.get(name) {
            detail = *earlier;
        } else if is_automatic && self.is_software {
            let guess = Cost::guessed_for_software(scene);
            detail = CostCurve::new(scene, guess, Detail::FULL, FITTED_SOFTWARE_FPS).affordable();
        }
        DetailSetting {
            detail,
            can_fit,
            is_automatic,
        }
    }

    /// Suits the setting to a scene that was just opened, or whose count the user has changed.
    pub fn follow_document(&mut self, document: &Document, setting: &mut DetailSetting) {
        let generation = document.generation();
        let count = document.scene.count();
        match self.opened {
            Some(opened) if opened.generation == generation => {
                if count != opened.count {
                    self.follow_count_edit(opened, count, setting);
                }
            }
            _ => {
                *setting = match self.opened_before {
                    Some(before) if before.generation == generation => before.setting,
                    _ => self.first_setting(
                        document.name(),
                        &document.scene,
                        document.may_be_fitted(),
                    ),
                };
                self.opened_before = self.opened;
                self.before_count_edit = None;
                self.fit = None;
            }
        }
        if setting.is_automatic {
            self.fit.get_or_insert_with(Fit::new);
        } else {
            self.fit = None;
        }
        self.opened = Some(Opened {
            generation,
            count,
            setting: *setting,
        });
    }

    /// A count that the user sets over a fit is the count that runs. Undoing it brings the fit back.
    fn follow_count_edit(&mut self, before: Opened, count: u32, setting: &mut DetailSetting) {
        if setting.is_automatic {
            self.before_count_edit = Some(Opened {
                setting: *setting,
                ..before
            });
            setting.is_automatic = false;
            setting.detail.particles = 1.0;
        } else if let Some(fitted) = self.before_count_edit.take_if(|old| old.count == count) {
            *setting = fitted.setting;
        }
    }

    /// Whether the count may be about to change.
    pub fn is_calibrating(&self) -> bool {
        self.fit.as_ref().is_some_and(Fit::is_calibrating)
    }

    /// Learns from finished frames, which may change an automatic setting.
    pub fn observe(
        &mut self,
        frames: &[Frame],
        engine: &Engine,
        workspace: &mut Workspace,
        purpose: Purpose,
    ) {
        let is_playing = purpose == Purpose::Playing;
        let target_fps = workspace.controls.target_fps;
        match target_fps.filter(|_| is_playing && !self.is_reported && self.fit.is_none()) {
            Some(_) if engine.is_warming_up() => {}
            Some(fps) => {
                let may_thin = governor::may_thin(&workspace.document);
                for frame in frames {
                    self.governor.observe(frame, fps, may_thin);
                }
            }
            None => self.governor = Governor::default(),
        }

        let is_running = engine.is_warming_up() || !workspace.controls.paused;
        if is_playing && is_running && !engine.is_changing() {
            self.observe_fit(frames, engine, workspace);
        } else if let Some(fit) = &mut self.fit {
            fit.forget_samples();
        }
    }

    fn observe_fit(&mut self, frames: &[Frame], engine: &Engine, workspace: &mut Workspace) {
        let fps = self.fitted_fps(workspace);
        let Some(fit) = &mut self.fit else { return };
        let stepping_load = engine.stepping_load();
        let document = &workspace.document;
        let setting = &mut workspace.controls.detail;
        let subject = Subject {
            scene: &document.scene,
            detail: setting.detail,
            fps,
            is_edited: document.is_unsaved(),
        };
        let was_calibrating = fit.is_calibrating();
        let mut observe =
            |frame| fit.observe(frame, Cost::measured(frame, stepping_load), &subject);
        let Some(detail) = frames.iter().find_map(&mut observe) else {
            return;
        };
        let restarts = detail.particles != subject.detail.particles
            && has_interacting_particles(&document.scene);
        if restarts && !was_calibrating {
            let notice = "The scene fell behind, so it has restarted with less detail.";
            workspace.notices.info(notice);
        }
        if !subject.is_edited {
            self.earlier_fits.insert(document.name().into(), detail);
        }
        setting.detail = detail;
    }

    fn fitted_fps(&self, workspace: &Workspace) -> f64 {
        let usual = if self.is_software {
            FITTED_SOFTWARE_FPS
        } else {
            FITTED_FPS.min(1000.0 / workspace.display.budget_ms())
        };
        workspace.controls.target_fps.unwrap_or(usual)
    }

    /// The detail to run.
    pub fn wanted(&self, document: &Document, setting: DetailSetting, purpose: Purpose) -> Detail {
        let mut detail = setting.detail;
        if purpose == Purpose::Recording {
            // A recording takes as long as it needs.
            detail.particles = detail.particles.max(1.0);
            detail.resolution = 1.0;
        } else {
            if governor::may_thin(document) {
                detail.particles *= self.governor.particle_fraction;
            }
            detail.resolution = detail.resolution.min(self.governor.render_scale);
        }
        if document.has_loaded_particles() {
            detail.particles = 1.0;
        }
        detail
    }
}

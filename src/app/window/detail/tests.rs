use super::cost::Cost;
use super::fit::{Fit, Subject};
use super::{DetailControl, Purpose};
use crate::app::document::Document;
use crate::app::ui::DetailSetting;
use crate::engine::LoadedScene;
use crate::gpu::Adapter;
use crate::profile::{Frame, Pace};
use crate::scene::{Detail, Scene, presets, scaled_count};

const FRAME_MS: f64 = 1000.0 / 60.0;

/// A device that is given by a formula: what a frame of the whole scene costs it at 60 Hz.
#[derive(Clone, Copy)]
struct Device {
    stepping_ms: f64,
    exponent: f64,
    /// The part of the stepping that no count saves.
    overhead_ms: f64,
    pixels_ms: f64,
}

impl Device {
    /// So many times slower than one that steps the scene in 4 ms and draws it in half of one.
    fn slowed(times: f64) -> Self {
        Self {
            stepping_ms: 4.0 * times,
            exponent: 4.0 / 3.0,
            overhead_ms: 0.0,
            pixels_ms: 0.5 * times,
        }
    }

    fn cost(self, detail: Detail) -> Cost {
        let stepping_ms = self.stepping_ms * detail.particles.powf(self.exponent);
        Cost {
            stepping_load: (self.overhead_ms + stepping_ms) / FRAME_MS,
            particles_ms: 0.0,
            pixels_ms: self.pixels_ms * detail.resolution.powi(2),
        }
    }

    fn work_ms(self, detail: Detail) -> f64 {
        let cost = self.cost(detail);
        cost.stepping_load * FRAME_MS + cost.pixels_ms
    }
}

struct Run {
    scene: Scene,
    fit: Fit,
    detail: Detail,
    is_edited: bool,
}

impl Run {
    fn new(preset: &str) -> Self {
        Self {
            scene: presets::scene(preset).unwrap(),
            fit: Fit::new(),
            detail: Detail::FULL,
            is_edited: false,
        }
    }

    /// Plays for a minute, with noisy timings. Returns how often the count changed.
    fn play_on(&mut self, device: Device) -> usize {
        let mut changes = 0;
        for number in 0..3600 {
            let mut cost = device.cost(self.detail);
            let noise = 0.95 + 0.01 * f64::from(number * 7 % 11);
            cost.stepping_load *= noise;
            cost.pixels_ms *= noise;
            let frame = Frame {
                frame_ms: FRAME_MS,
                pace: Pace {
                    due: 1.0,
                    advanced: cost.stepping_load.recip().min(1.0),
                },
                ..Default::default()
            };
            let subject = Subject {
                scene: &self.scene,
                detail: self.detail,
                fps: 60.0,
                is_edited: self.is_edited,
            };
            if let Some(detail) = self.fit.observe(&frame, cost, &subject) {
                changes += usize::from(detail.particles != self.detail.particles);
                self.detail = detail;
            }
        }
        changes
    }
}

#[test]
fn a_fast_device_runs_the_whole_preset_and_never_restarts_it() {
    let mut run = Run::new("dam-break");
    assert_eq!(run.play_on(Device::slowed(1.0)), 0);
    assert_eq!(run.detail, Detail::FULL);
}

#[test]
fn a_slow_device_fills_most_of_a_frame_after_one_restart() {
    for times in [5.0, 10.0, 30.0, 60.0] {
        let device = Device::slowed(times);
        let mut run = Run::new("dam-break");
        assert_eq!(run.play_on(device), 1, "{times}");
        let load = device.work_ms(run.detail) / FRAME_MS;
        assert!((0.6..0.8).contains(&load), "{times}: {load}");
    }
}

#[test]
fn a_cost_that_follows_another_law_is_fitted_in_a_few_rounds() {
    for (exponent, overhead_ms) in [(1.0, 0.0), (2.0, 0.0), (1.0, 3.0)] {
        let device = Device {
            exponent,
            overhead_ms,
            ..Device::slowed(30.0)
        };
        let mut run = Run::new("spiral-arms");
        assert!(run.play_on(device) <= 4);
        let load = device.work_ms(run.detail) / FRAME_MS;
        assert!((0.5..0.9).contains(&load), "{exponent}: {load}");
    }
}

#[test]
fn a_scene_that_is_bound_by_its_pixels_keeps_its_particles() {
    let device = Device {
        stepping_ms: 1.0,
        ..Device::slowed(60.0)
    };
    let mut run = Run::new("snow");
    assert_eq!(run.play_on(device), 0);
    assert!(device.work_ms(run.detail) < 0.8 * FRAME_MS);
    assert_eq!(run.detail.resolution, 0.6);
}

#[test]
fn a_settled_liquid_restarts_only_if_it_falls_behind_and_is_unedited() {
    let mut run = Run::new("dam-break");
    run.play_on(Device::slowed(10.0));
    assert_eq!(run.play_on(Device::slowed(1.0)), 0, "with room to spare");
    assert_eq!(run.play_on(Device::slowed(16.0)), 0, "while it keeps up");
    run.is_edited = true;
    assert_eq!(run.play_on(Device::slowed(40.0)), 0);
    run.is_edited = false;
    assert_eq!(run.play_on(Device::slowed(40.0)), 1);
    assert!(Device::slowed(40.0).work_ms(run.detail) < FRAME_MS);
}

#[test]
fn free_particles_get_their_count_back() {
    let mut run = Run::new("snow");
    let linear = |times| Device {
        exponent: 1.0,
        ..Device::slowed(times)
    };
    run.play_on(linear(30.0));
    assert!(run.detail.particles < 0.1);
    run.play_on(linear(1.0));
    assert_eq!(run.detail, Detail::FULL);
}

#[test]
fn a_few_bodies_keep_their_number() {
    let mut run = Run::new("figure-eight");
    assert_eq!(run.play_on(Device::slowed(1000.0)), 0);
    assert_eq!([0.01, 8.0].map(|factor| scaled_count(3, factor)), [3, 3]);
}

struct Session {
    control: DetailControl,
    document: Document,
    setting: DetailSetting,
}

impl Session {
    fn new(is_reported: bool) -> Self {
        Self {
            control: DetailControl::new(&Adapter::default(), is_reported),
            document: Document::new(LoadedScene::named(None).unwrap()),
            setting: DetailSetting::default(),
        }
    }

    fn follow(&mut self) -> DetailSetting {
        self.control
            .follow_document(&self.document, &mut self.setting);
        self.setting
    }

    fn open(&mut self, loaded: LoadedScene) -> DetailSetting {
        self.document.open(loaded);
        self.follow()
    }
}

fn pool() -> LoadedScene {
    LoadedScene::preset("pool").unwrap()
}

#[test]
fn only_a_preset_with_its_own_count_is_fitted_and_the_default_only_when_asked() {
    let mut session = Session::new(false);
    let default = session.follow();
    assert!(default.can_fit && !default.is_automatic);
    assert!(session.open(pool()).is_automatic);

    let mut counted = pool();
    counted.set_count(200_000);
    let own_file = LoadedScene::new("pool", pool().scene);
    for loaded in [counted, own_file] {
        session.setting.detail = Detail::chosen(0.1);
        assert_eq!(session.open(loaded), DetailSetting::default());
    }
    assert_eq!(Session::new(true).open(pool()), DetailSetting::default());
}

#[test]
fn an_edited_count_runs_as_it_is_and_undo_brings_the_detail_back() {
    let mut session = Session::new(false);
    session.open(pool());
    session.setting.detail = Detail::chosen(0.1);
    let fitted = session.follow();
    session.document.scene.rescale(50_000);
    session.document.commit();
    let edited = session.follow();
    assert!(!edited.is_automatic && edited.detail.particles == 1.0);
    session.document.undo();
    assert_eq!(session.follow(), fitted);
    session.document.redo();
    assert_eq!(session.follow(), edited);

    session.open(LoadedScene::preset("snow").unwrap());
    session.document.undo();
    assert_eq!(session.follow(), edited);
}

#[test]
fn a_recording_has_at_least_the_whole_scene() {
    let mut session = Session::new(false);
    session.open(pool());
    let mut recorded = |particles| {
        session.setting.detail = Detail::chosen(particles);
        let control = &session.control;
        control.wanted(&session.document, session.setting, Purpose::Recording)
    };
    assert_eq!(recorded(0.01), Detail::FULL);
    assert_eq!(recorded(2.0), Detail::chosen(2.0));
}

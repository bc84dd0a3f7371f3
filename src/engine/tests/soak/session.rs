//! An engine that is run as a window runs it, also when something fails.

use anyhow::{Error, Result};
use glam::UVec2;

use crate::engine::tests::rewind::window;
use crate::engine::{Bookmark, Engine, ReplayFailure};
use crate::error::describe;
use crate::gpu::{is_device_lost, is_out_of_memory};
use crate::inputs::{Drive, Performer};
use crate::render::Framing;
use crate::scene::Scene;
use crate::sim::Start;
use crate::testing::{self, Validated};

const FRAME_SECONDS: f64 = 0.01;
/// No call is number 0, so these wait to be planted.
const FAULTS: &str = "checkpoint-steps=5,device-memory=0,device-lost=0,download-lost=0";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Failures {
    pub out_of_memory: usize,
    pub device_lost: usize,
}

pub struct Session {
    pub engine: Engine,
    pub performer: Performer,
    pub size: UVec2,
    pub failures: Failures,
    /// The user's scene, and the last version of it that the engine accepted.
    document: Scene,
    accepted: Scene,
    has_planted_faults: bool,
    gpu: Validated,
}

fn open(scene: &Scene) -> (Validated, Engine) {
    let gpu = testing::gpu_with(false, FAULTS);
    let engine = window(&gpu, scene, &Start::Emitters);
    (gpu, engine)
}

impl Session {
    pub fn new(scene: Scene, size: UVec2) -> Self {
        let (gpu, engine) = open(&scene);
        Self {
            engine,
            performer: Performer::default(),
            size,
            failures: Failures::default(),
            accepted: scene.clone(),
            document: scene,
            has_planted_faults: false,
            gpu,
        }
    }

    pub fn document(&self) -> &Scene {
        &self.document
    }

    pub fn request(&mut self, scene: Scene, start: Option<Start>) {
        self.engine.request(&scene, start);
        self.document = scene;
    }

    pub fn return_to(&mut self, bookmark: &Bookmark, scene: &Scene) -> bool {
        let returned = self.engine.return_to(bookmark, scene);
        let has_returned = self.survive(returned).is_some();
        if has_returned {
            self.document = scene.clone();
            self.accepted = scene.clone();
        }
        has_returned
    }

    pub fn plant_fault(&mut self, name: &str, call: u64) {
        self.has_planted_faults = true;
        self.gpu.plant_fault(name, call);
    }

    /// With `waits`, an edit is applied in this frame however long it takes to prepare.
    pub fn frame(&mut self, waits: bool) {
        if let Err(error) = self.try_frame(waits) {
            self.count(&error);
            self.reopen();
        }
        let engine = &self.engine;
        if !engine.is_changing() && !engine.is_replaying() {
            let running = engine.world.scene();
            assert!(
                running.equals_but_for_the_camera(&self.document),
                "it runs\n{}\nin place of\n{}",
                running.to_toml(),
                self.document.to_toml()
            );
        }
    }

    /// Runs frames until no edit and no jump is under way.
    pub fn catch_up(&mut self) {
        while self.engine.is_changing() || self.engine.is_jumping() {
            self.frame(true);
        }
    }

    /// For work between frames, whose failure a window only shows.
    pub fn survive<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(error) => {
                if let Err(lost) = self.carry_on_after(error) {
                    self.count(&lost);
                    self.reopen();
                }
            }
        }
        None
    }

    fn try_frame(&mut self, waits: bool) -> Result<()> {
        self.engine.begin_frame()?;
        if let Err(error) = self.engine.apply_changes(waits) {
            self.carry_on_after(error)?;
            self.document = self.accepted.clone();
        } else if !self.engine.is_changing() {
            self.accepted = self.document.clone();
        }
        self.perform().or_else(|error| self.carry_on_after(error))?;
        match self.engine.advance_live(FRAME_SECONDS) {
            Err(error) if error.is::<ReplayFailure>() => self.carry_on_after(error)?,
            other => other?,
        }
        self.draw()?;
        self.engine.end_frame();
        self.engine.log.finished.clear();
        Ok(())
    }

    fn perform(&mut self) -> Result<()> {
        let Self {
            engine,
            performer,
            document,
            ..
        } = self;
        let time = engine.world.next_batch_time();
        performer.advance(document, None, FRAME_SECONDS, time);
        if performer.take_has_acted() {
            engine.take_over();
        }
        let running = engine.world.scene();
        let is_current = !engine.is_changing() || document.has_same_places(running);
        let values = is_current.then(|| Drive::rescale(&performer.values(), document, running));
        engine.drive(values, performer.signals())
    }

    fn draw(&mut self) -> Result<()> {
        let framing = Framing::new(self.size);
        match self.engine.draw(framing) {
            Err(error) if is_out_of_memory(&error) => {
                self.count(&error);
                self.engine.drop_checkpoints();
                self.engine.flush()?;
                self.engine.draw(framing).map(drop)
            }
            other => other.map(drop),
        }
    }

    /// Returns an error that only a new device can mend.
    fn carry_on_after(&mut self, error: Error) -> Result<()> {
        if is_device_lost(&error) {
            return Err(error);
        }
        self.count(&error);
        if error.is::<ReplayFailure>() {
            self.engine.abandon_replay();
        }
        Ok(())
    }

    /// Every error must be a planted one, and must still be known for what it is.
    fn count(&mut self, error: &Error) {
        let is_memory = is_out_of_memory(error) || describe(error).contains("should fit");
        assert!(
            self.has_planted_faults && (is_memory || is_device_lost(error)),
            "{error:#}, in\n{}",
            self.document.to_toml()
        );
        if is_memory {
            self.failures.out_of_memory += 1;
        } else {
            self.failures.device_lost += 1;
        }
    }

    fn reopen(&mut self) {
        let (gpu, engine) = open(&self.accepted);
        self.engine = engine;
        self.gpu = gpu;
        self.engine.request(&self.document, None);
    }
}

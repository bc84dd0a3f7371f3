//! Carries out what the panel asks for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use winit::window::{Fullscreen, Window};

use super::device::Device;
use super::gui::Gui;
use super::jobs::{JobOutput, Jobs};
use super::queue_comparison::QueueComparison;
use super::recorder::Recorder;
use super::screenshot;
use super::tour_player::TourPlayer;
use crate::app::document::{LoadedParticles, save_with_assets};
use crate::app::ui::{Action, FileOperation, Workspace};
use crate::engine::{LoadedScene, limits, save_state, take};
use crate::files::{self, Draft};
use crate::formats::panorama::has_panorama_extension;
use crate::formats::sound::has_sound_extension;
use crate::formats::{self, Sampling};
use crate::profile::{Cause, trace};

/// A mesh or a picture is sampled with the scene's count, held within these.
const MIN_SAMPLED_POINTS: u32 = 200_000;
const MAX_SAMPLED_POINTS: u32 = 4_000_000;

/// The parts of the main window that actions work on.
pub struct ActionHandler<'a> {
    pub workspace: &'a mut Workspace,
    pub device: &'a mut Device,
    pub jobs: &'a mut Jobs,
    pub recorder: &'a mut Recorder,
    pub tour: &'a mut TourPlayer,
    pub queue_comparison: &'a mut Option<QueueComparison>,
    pub gui: &'a Gui,
    pub window: &'a Window,
}

impl ActionHandler<'_> {
    pub fn perform(&mut self, action: Action) -> Result<()> {
        if let Some(name) = action.name_as_cause() {
            self.device.engine.log.note(Cause::Command(name));
        }
        match action {
            Action::Step => self.device.engine.request_step(),
            Action::Time(_) => unreachable!("the main window has carried it out"),
            Action::RequestStatistics => self.device.engine.wants_statistics = true,
            Action::File(operation, path) => self.perform_on_file(operation, path)?,
            Action::Browse(operation) => self.jobs.open_file_dialog(operation),
            Action::QuickSave => self.export(quick_save_path()?)?,
            Action::QuickLoad => self.open(quick_save_path()?),
            Action::StopRecording => self.recorder.stop(self.jobs),
            Action::ToggleFullscreen => self.toggle_fullscreen(),
            Action::FullscreenOnMonitor(index) => {
                let monitor = self.window.available_monitors().nth(index);
                let fullscreen = Fullscreen::Borderless(monitor);
                self.window.set_fullscreen(Some(fullscreen));
            }
            Action::LeaveFullscreen => self.window.set_fullscreen(None),
            Action::ToggleTour => {
                if let Some(loaded) = self.tour.toggle()? {
                    self.workspace.open_with_present_sound(loaded);
                }
            }
            Action::MeasureCopyRate => self.measure_copy_rate()?,
            Action::CompareQueues => self.compare_queues(),
        }
        Ok(())
    }

    fn toggle_fullscreen(&self) {
        let fullscreen = match self.window.fullscreen() {
            Some(_) => None,
            None => Some(Fullscreen::Borderless(None)),
        };
        self.window.set_fullscreen(fullscreen);
    }

    /// Between two frames, so that it counts towards neither.
    fn measure_copy_rate(&mut self) -> Result<()> {
        let engine = &mut self.device.engine;
        engine.log.mark_unseen();
        engine.end_frame();
        self.workspace.measurements.copy_rate = Some(limits::copy_rate(&engine.gpu)?);
        engine.gpu.collect_garbage()?;
        engine.log.rest();
        engine.begin_frame()?;
        engine.input_read();
        Ok(())
    }

    fn compare_queues(&mut self) {
        self.workspace.controls.paused = false;
        let times = &self.workspace.measurements.history.recent;
        let frame_ms = times.cpu_ms + times.stepping_ms + times.drawing_ms;
        let first_frame = self.device.engine.log.next_number();
        *self.queue_comparison = Some(QueueComparison::new(first_frame, frame_ms));
    }

    fn perform_on_file(&mut self, operation: FileOperation, path: PathBuf) -> Result<()> {
        match operation {
            FileOperation::Open if has_panorama_extension(&path) => {
                self.workspace.set_environment_file(&path)
            }
            FileOperation::ChooseEnvironment => self.workspace.set_environment_file(&path),
            FileOperation::Open if has_sound_extension(&path) => self.workspace.set_track(&path)?,
            FileOperation::ChooseTrack => self.workspace.set_track(&path)?,
            FileOperation::Open => self.open(path),
            FileOperation::ChooseMesh { collider } => {
                self.workspace.set_collider_file(collider, &path)
            }
            FileOperation::Save | FileOperation::SaveWithAssets
                if files::extension(&path) == "mote" =>
            {
                self.export(path)?
            }
            FileOperation::Save => self.save(&path)?,
            FileOperation::SaveWithAssets => self.save_with_assets(path)?,
            FileOperation::Export => self.export(path)?,
            FileOperation::Screenshot(options) => {
                let writer =
                    screenshot::take(&path, options, self.device, self.gui, self.workspace)?;
                self.jobs.spawn_write(path, |_| writer.finish());
            }
            FileOperation::Record => {
                let loaded = self.workspace.document.loaded();
                self.recorder.start(path, self.device.framing, &loaded)?;
                self.workspace.controls.paused = false;
                if self.device.engine.wanted_count() < loaded.scene.count() {
                    // Run on, the missing particles would all be born in the video's first frame.
                    self.workspace.document.restart();
                }
            }
            FileOperation::ChooseFile { address, entry } => {
                self.workspace.set_file(address, entry, &path)
            }
            FileOperation::SaveTake => self.save_take(path)?,
            FileOperation::ChooseVideo => self.workspace.export.set_path(&path),
            FileOperation::Trace => self.save_trace(path),
        }
        Ok(())
    }

    fn open(&mut self, path: PathBuf) {
        let count = self.workspace.document.scene.count();
        let sampling = Sampling {
            count: count.clamp(MIN_SAMPLED_POINTS, MAX_SAMPLED_POINTS),
            surface: false,
            keep_ground: self.workspace.settings.keep_ground,
        };
        self.jobs.spawn(move || {
            let loaded = if LoadedScene::is_scene(&path) {
                LoadedScene::file(&path)?
            } else {
                LoadedScene::for_points(&path, formats::read_points(&path, sampling)?)
            };
            let loaded = Box::new(loaded);
            Ok(JobOutput::Opened { loaded, path })
        });
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        let workspace = &mut *self.workspace;
        workspace.document.save(path)?;
        workspace.settings.note_recent(path);
        ensure!(
            !workspace.document.has_loaded_particles(),
            "{} has the scene, but not the particles that were loaded; save as a .mote to keep both",
            path.display()
        );
        workspace.notices.info(&format!("Saved {}", path.display()));
        Ok(())
    }

    fn save_with_assets(&mut self, path: PathBuf) -> Result<()> {
        let document = &self.workspace.document;
        let mut particles = None;
        if document.has_loaded_particles() {
            let engine = &mut self.device.engine;
            ensure!(
                !engine.is_changing() && !document.wants_restart(),
                "the particles are still being loaded; save again when they run"
            );
            particles = Some(LoadedParticles {
                state: engine.world.freeze(true)?,
                scene: engine.world.scene().clone(),
            });
        }
        let scene = document.scene.clone();
        let generation = document.generation();
        self.jobs.spawn(move || {
            let bundle = Box::new(save_with_assets(&path, &scene, particles)?);
            Ok(JobOutput::SavedWithAssets { bundle, generation })
        });
        Ok(())
    }

    /// A snapshot's scene must match its particles, so it is the running one, at whatever detail.
    fn export(&mut self, path: PathBuf) -> Result<()> {
        let engine = &mut self.device.engine;
        let state = engine.world.freeze(true)?;
        let scene = engine.world.scene().clone();
        let message = self.saved_message(&path, scene.count());
        self.jobs.spawn(move || {
            save_state(&path, &scene, &state)?;
            Ok(JobOutput::Message(message))
        });
        Ok(())
    }

    fn save_take(&mut self, path: PathBuf) -> Result<()> {
        let engine = &mut self.device.engine;
        let played = engine.journal_for_take()?;
        let gpu = engine.gpu.clone();
        let message = self.saved_message(&path, self.device.engine.wanted_count());
        self.jobs.spawn(move || {
            take::save(&gpu, &path, &played)?;
            Ok(JobOutput::Message(message))
        });
        Ok(())
    }

    /// For a file that holds the count that was running.
    fn saved_message(&self, path: &Path, running: u32) -> String {
        let mut message = format!("Saved {}", path.display());
        let written = self.workspace.document.scene.count();
        if running != written {
            message += &format!(
                " with the {running} particles that were running, not the scene's {written}"
            );
        }
        message
    }

    fn save_trace(&mut self, path: PathBuf) {
        let history = &self.workspace.measurements.history;
        let frames: Vec<_> = history.shown().frames.iter().cloned().collect();
        self.jobs.spawn(move || {
            Draft::new(&path)?.write(|out| trace::write_trace(out, &frames))?;
            let csv = path.with_extension("csv");
            Draft::new(&csv)?.write(|out| trace::write_presentmon(out, &frames))?;
            let message = format!("Saved {} and its .csv", path.display());
            Ok(JobOutput::Message(message))
        });
    }
}

fn quick_save_path() -> Result<PathBuf> {
    files::data_path("quick-save.mote").context("there is no home folder to keep a quick save in")
}

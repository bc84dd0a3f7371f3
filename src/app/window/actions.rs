//! Carries out what the panel asks for. Whatever reads or writes much runs on another thread.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use winit::window::Fullscreen;

use super::Tour;
use super::experiment::Experiment;
use super::running::Running;
use crate::app::ui::{Action, Purpose};
use crate::engine::{FrameWriter, Opening, limits, save_state};
use crate::files::{self, Draft};
use crate::formats::{self, Sampling};
use crate::gpu;
use crate::profile::trace;
use crate::task::{Task, or_resume_panic};

pub enum Outcome {
    Message(String),
    Opened(Box<Opening>, PathBuf),
}

#[derive(Default)]
pub struct Jobs {
    /// Those that must end before the app does.
    working: Vec<Task<Result<Outcome>>>,
    /// The system's file dialog, which may stay open for ever.
    dialog: Option<JoinHandle<Option<PathBuf>>>,
}

impl Jobs {
    pub fn write(
        &mut self,
        path: PathBuf,
        work: impl FnOnce(&Path) -> Result<()> + Send + 'static,
    ) {
        self.working.push(Task::spawn(move || {
            work(&path).map(|()| Outcome::Message(format!("Saved {}", path.display())))
        }));
    }

    pub fn is_busy(&self) -> bool {
        !self.working.is_empty()
    }

    pub fn any_finished(&self) -> bool {
        self.working.iter().any(Task::is_finished)
            || self.dialog.as_ref().is_some_and(JoinHandle::is_finished)
    }

    pub fn finish(&mut self) -> Result<()> {
        self.working
            .drain(..)
            .try_for_each(|job| job.join().map(drop))
    }
}

pub struct Recording {
    writer: FrameWriter,
    path: PathBuf,
}

impl Recording {
    pub const FPS: f64 = 60.0;

    pub fn frames(&self) -> u64 {
        self.writer.frames()
    }
}

impl Running {
    pub(super) fn finish_jobs(&mut self) {
        let workspace = &mut self.workspace;
        if let Some(dialog) = self.jobs.dialog.take_if(|dialog| dialog.is_finished()) {
            workspace.picked(or_resume_panic(dialog.join()));
        }
        for outcome in self
            .jobs
            .working
            .extract_if(.., |job| job.is_finished())
            .map(Task::join)
        {
            match outcome {
                Ok(Outcome::Message(message)) => workspace.tell(&message),
                Ok(Outcome::Opened(opening, path)) => {
                    let note = opening
                        .start
                        .points()
                        .and_then(|points| points.note.clone());
                    workspace.tell(&format!(
                        "Opened {}{}",
                        path.display(),
                        note.map_or(String::new(), |note| format!(": {note}"))
                    ));
                    workspace.settings.note_recent(&path);
                    workspace.document.open(*opening);
                }
                Err(error) => workspace.complain(&error),
            }
        }
    }

    /// Those that the last frame's panel asked for. Any failure but a lost device is shown, and the scene runs on.
    pub(super) fn perform_actions(&mut self) -> Result<()> {
        for action in std::mem::take(&mut self.workspace.actions) {
            match self.perform(action) {
                Err(error) if gpu::is_device_lost(&error) => return Err(error),
                Err(error) => self.workspace.complain(&error),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        let quick_save = || {
            files::data_path("quick-save.mote")
                .context("there is no home folder to keep a quick save in")
        };
        match action {
            Action::Step => self.engine.request_step(),
            Action::Survey => self.engine.wants_statistics = true,
            Action::File(purpose, path) => self.use_file(purpose, path)?,
            Action::Browse(purpose) => self.browse(purpose),
            Action::QuickSave => self.use_file(Purpose::Export, quick_save()?)?,
            Action::QuickLoad => self.use_file(Purpose::Open, quick_save()?)?,
            Action::StopRecording => self.stop_recording(),
            Action::Fullscreen(monitor) => {
                let enter = monitor.is_some() || self.window.fullscreen().is_none();
                let monitor = monitor.and_then(|index| self.window.available_monitors().nth(index));
                self.window
                    .set_fullscreen(enter.then_some(Fullscreen::Borderless(monitor)));
            }
            Action::LeaveFullscreen => self.window.set_fullscreen(None),
            Action::Tour => {
                self.tour = self
                    .tour
                    .is_none()
                    .then(|| Tour::new(None, None))
                    .transpose()?;
                if let Some(tour) = &self.tour {
                    self.workspace.document.open(tour.opening()?);
                    self.workspace.controls.paused = false;
                }
            }
            Action::MeasureCopyRate => {
                // Between two frames, so that it counts towards neither.
                self.engine.end_frame();
                self.workspace.machine.copy_rate = Some(limits::copy_rate(&self.engine.gpu)?);
                self.engine.log.rest();
                self.engine.begin_frame()?;
            }
            Action::CompareQueues => {
                self.workspace.controls.paused = false;
                self.experiment = Some(Experiment::new(
                    self.engine.log.next_number(),
                    self.workspace.history.digest.busy_ms.iter().sum(),
                ));
            }
        }
        Ok(())
    }

    fn use_file(&mut self, purpose: Purpose, path: PathBuf) -> Result<()> {
        let document = &mut self.workspace.document;
        match purpose {
            Purpose::Open => {
                let sampling = Sampling {
                    count: document.scene.count().clamp(200_000, 4_000_000),
                    surface: false,
                };
                self.jobs.working.push(Task::spawn(move || {
                    let opening = match Opening::is_scene(&path) {
                        true => Opening::file(&path)?,
                        false => Opening::for_points(&path, formats::read_points(&path, sampling)?),
                    };
                    Ok(Outcome::Opened(Box::new(opening), path))
                }));
            }
            Purpose::Save if files::extension(&path) == "mote" => {
                self.use_file(Purpose::Export, path)?
            }
            Purpose::Save => {
                document.save(&path)?;
                self.workspace.settings.note_recent(&path);
                anyhow::ensure!(
                    !document.has_loaded_particles(),
                    "{} has the scene, but not the particles that were loaded; save as a .mote to keep both",
                    path.display()
                );
                self.workspace.tell(&format!("Saved {}", path.display()));
            }
            Purpose::Export => {
                let (state, scene) = (
                    self.engine.simulation.freeze(true)?,
                    self.engine.simulation.scene().clone(),
                );
                self.jobs
                    .write(path, move |path| save_state(path, &scene, &state));
            }
            Purpose::Screenshot { size, with_panel } => {
                self.take_screenshot(path, size, with_panel)?
            }
            Purpose::Record => {
                anyhow::ensure!(
                    FrameWriter::takes_every_frame(&path),
                    "record to a .mp4, .webm or .gif, or to numbered pictures such as frames/%05d.png"
                );
                self.recording = Some(Recording {
                    writer: FrameWriter::new(&path, self.framing, Recording::FPS, &document.scene)?,
                    path,
                });
            }
            Purpose::Trace => {
                let frames: Vec<_> = self.workspace.history.frames.iter().cloned().collect();
                self.jobs.working.push(Task::spawn(move || {
                    Draft::new(&path)?.write(|out| trace::write_trace(out, &frames))?;
                    Draft::new(&path.with_extension("csv"))?
                        .write(|out| trace::write_presentmon(out, &frames))?;
                    Ok(Outcome::Message(format!(
                        "Saved {} and its .csv",
                        path.display()
                    )))
                }));
            }
        }
        Ok(())
    }

    fn browse(&mut self, purpose: Purpose) {
        let pick = move || {
            if purpose == Purpose::Open {
                rfd::FileDialog::new().pick_file()
            } else {
                rfd::FileDialog::new().save_file()
            }
        };
        self.jobs
            .dialog
            .get_or_insert_with(|| std::thread::spawn(pick));
    }

    pub(super) fn record_frame(&mut self) {
        let Some(recording) = self
            .recording
            .as_mut()
            .filter(|_| !self.workspace.controls.paused)
        else {
            return;
        };
        if let Err(error) = self
            .engine
            .download_picture()
            .and_then(|picture| recording.writer.write(picture))
        {
            self.recording = None;
            self.workspace.complain(&error);
        }
        self.engine.log.mark("record video");
    }

    pub(super) fn stop_recording(&mut self) {
        if let Some(Recording { writer, path }) = self.recording.take() {
            self.jobs.write(path, |_| writer.finish());
        }
    }
}

//! Background jobs: whatever reads or writes much runs on another thread.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::Result;

use crate::app::document::Bundle;
use crate::app::ui::{FileOperation, Workspace};
use crate::engine::LoadedScene;
use crate::task::{Task, or_resume_panic};

pub enum JobOutput {
    Message(String),
    Opened {
        loaded: Box<LoadedScene>,
        path: PathBuf,
    },
    SavedWithAssets {
        bundle: Box<Bundle>,
        /// The document's, when the save began.
        generation: u64,
    },
}

#[derive(Default)]
pub struct Jobs {
    /// Those that must end before the app does.
    tasks: Vec<Task<Result<JobOutput>>>,
    /// The system's file dialog, which may stay open for ever.
    file_dialog: Option<JoinHandle<(FileOperation, Option<PathBuf>)>>,
}

impl Jobs {
    pub fn spawn(&mut self, work: impl FnOnce() -> Result<JobOutput> + Send + 'static) {
        self.tasks.push(Task::spawn(work));
    }

    /// A job that writes a file, and says so when it has.
    pub fn spawn_write(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&Path) -> Result<()> + Send + 'static,
    ) {
        self.spawn(move || {
            write(&path)?;
            Ok(JobOutput::Message(format!("Saved {}", path.display())))
        });
    }

    /// Does nothing while one is open.
    pub fn open_file_dialog(&mut self, operation: FileOperation) {
        if self.file_dialog.is_some() {
            return;
        }
        self.file_dialog = Some(std::thread::spawn(move || {
            let dialog = rfd::FileDialog::new();
            let path = if operation.writes() {
                dialog.save_file()
            } else {
                dialog.pick_file()
            };
            (operation, path)
        }));
    }

    pub fn is_busy(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn any_finished(&self) -> bool {
        let dialog = self.file_dialog.as_ref();
        self.tasks.iter().any(Task::is_finished) || dialog.is_some_and(JoinHandle::is_finished)
    }

    /// Hands the results of finished jobs to the workspace.
    pub fn deliver_finished(&mut self, workspace: &mut Workspace) {
        if let Some(dialog) = self.file_dialog.take_if(|dialog| dialog.is_finished()) {
            match or_resume_panic(dialog.join()) {
                (FileOperation::ChooseVideo, Some(path)) => workspace.export.set_path(&path),
                (_, path) => workspace.file_dialog_closed(path),
            }
        }
        for task in self.tasks.extract_if(.., |task| task.is_finished()) {
            match task.join() {
                Ok(JobOutput::Message(message)) => workspace.notices.info(&message),
                Ok(JobOutput::Opened { loaded, path }) => open(workspace, *loaded, &path),
                Ok(JobOutput::SavedWithAssets { bundle, generation }) => {
                    saved_with_assets(workspace, &bundle, generation);
                }
                Err(error) => workspace.notices.error(&error),
            }
        }
    }

    pub fn wait_for_all(&mut self) -> Result<()> {
        for task in self.tasks.drain(..) {
            task.join()?;
        }
        Ok(())
    }
}

fn open(workspace: &mut Workspace, loaded: LoadedScene, path: &Path) {
    let mut message = format!("Opened {}", path.display());
    if let Some(points) = loaded.start.points()
        && let Some(note) = &points.note
    {
        message += &format!(": {note}");
    }
    if workspace.document.is_unsaved() {
        message += ". Undo (Ctrl+Z) brings back your unsaved scene.";
    }
    workspace.notices.info(&message);
    workspace.settings.note_recent(path);
    workspace.document.open(loaded);
}

fn saved_with_assets(workspace: &mut Workspace, bundle: &Bundle, generation: u64) {
    if workspace.document.generation() == generation {
        workspace.document.move_to_bundle(bundle);
    }
    workspace.settings.note_recent(&bundle.scene_file);
    let file = bundle.scene_file.display();
    let message = match bundle.asset_count() {
        0 => format!("Saved {file}, which names no files"),
        1 => format!("Saved {file} with the file that it names"),
        count => format!("Saved {file} with the {count} files that it names"),
    };
    match &bundle.snapshot {
        Some(snapshot) => workspace.notices.warning(format!(
            "{message}. It cannot hold the particles that were loaded; open {} to get them too",
            snapshot.display()
        )),
        None => workspace.notices.info(&message),
    }
}

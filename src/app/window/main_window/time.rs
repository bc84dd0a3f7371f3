//! The window's side of the timeline: jumps, the loop, takes, the quick save and exports.

use std::sync::Arc;

use anyhow::Result;

use super::MainWindow;
use crate::app::document::Version;
use crate::app::ui::export::Request;
use crate::app::ui::timeline::TimeAction;
use crate::app::ui::{Action, DetailSetting};
use crate::app::window::exporter::Exporter;
use crate::app::window::requests::SceneRequests;
use crate::engine::{Bookmark, Edits, LoadedScene};
use crate::error::refuse;
use crate::gpu;

/// What F5 keeps for F8 while the window is open, besides the snapshot that it writes.
pub struct QuickSave {
    bookmark: Bookmark,
    version: Version,
    detail: DetailSetting,
    /// The multiple of the document's count that ran.
    fraction: f64,
}

impl MainWindow {
    /// Carries out the actions that are about time, and leaves the others in the list.
    pub(super) fn perform_time_actions(&mut self) -> Result<()> {
        for action in std::mem::take(&mut self.workspace.actions) {
            let result = match action {
                Action::Time(action) => self.perform_time_action(action),
                Action::QuickLoad if self.quick_save.is_some() => self.quick_load(),
                Action::QuickSave => {
                    self.workspace.actions.push(action);
                    self.keep_quick_save()
                }
                other => {
                    self.workspace.actions.push(other);
                    Ok(())
                }
            };
            self.show_failure(result)?;
        }
        Ok(())
    }

    fn perform_time_action(&mut self, action: TimeAction) -> Result<()> {
        match action {
            TimeAction::Jump { time, edits } => {
                self.workspace.timeline.held_time = None;
                self.device.engine.jump_to(time, edits);
            }
            TimeAction::StopJump => self.device.engine.stop_jump(),
            TimeAction::Export(request) => {
                let started = self.start_export(request);
                if let Err(error) = &started
                    && !gpu::is_device_lost(error)
                {
                    self.workspace.export.outcome = Some(Err(crate::error::describe(error)));
                    return Ok(());
                }
                return started;
            }
            TimeAction::CancelExport => {
                if let Some(exporter) = &self.exporter {
                    exporter.cancel();
                }
            }
        }
        Ok(())
    }

    fn start_export(&mut self, request: Request) -> Result<()> {
        if self.exporter.is_some() {
            refuse!("an export is under way; wait for it, or cancel it");
        }
        let mut loaded = self.workspace.document.loaded();
        if request.is_of_take {
            let take = self.device.engine.journal_for_take()?;
            loaded = LoadedScene {
                scene: take.last_scene(),
                take: Some(Arc::new(take)),
                ..loaded
            };
        }
        self.exporter = Some(Exporter::start(request, loaded, &self.device.engine.gpu)?);
        Ok(())
    }

    pub(super) fn follow_export(&mut self) {
        let dialog = &mut self.workspace.export;
        if self
            .exporter
            .take_if(|exporter| exporter.report_to(dialog))
            .is_some()
        {
            self.gui.invalidate();
            self.pacing.repaint_now();
        }
    }

    fn keep_quick_save(&mut self) -> Result<()> {
        // Should this one fail, F8 must not bring back an older state than the file has.
        self.quick_save = None;
        let (version, fraction) = self.requests.running();
        self.quick_save = Some(QuickSave {
            bookmark: self.device.engine.bookmark()?,
            version,
            detail: self.workspace.controls.detail,
            fraction,
        });
        Ok(())
    }

    /// The document keeps its name, its file and its unsaved mark, and undo brings its edits back.
    fn quick_load(&mut self) -> Result<()> {
        let saved = self.quick_save.as_ref().expect("the caller has looked");
        let scene = saved.version.loaded.scene.scaled(saved.fraction);
        self.device.engine.return_to(&saved.bookmark, &scene)?;
        let workspace = &mut self.workspace;
        workspace.document.return_to(&saved.version);
        self.requests = SceneRequests::new(&workspace.document, saved.fraction);
        let setting = &mut workspace.controls.detail;
        self.detail.follow_document(&workspace.document, setting);
        if setting.detail != saved.detail.detail {
            // A new fit would restart the particles.
            *setting = DetailSetting {
                is_automatic: false,
                ..saved.detail
            };
        }
        workspace.notices.info("Back at the quick save");
        Ok(())
    }

    /// Starts a take that has been opened, once the engine has accepted its scene.
    pub(super) fn play_opened_take(&mut self) -> Result<()> {
        let engine = &mut self.device.engine;
        let document = &mut self.workspace.document;
        if !engine.is_changing()
            && let Some(take) = document.take_opened_take()
            // An edit ends a replay, even before it has begun.
            && !document.is_unsaved()
        {
            self.workspace.controls.paused = false;
            engine.play_take(&take, &document.scene)?;
        }
        if let Some(warning) = engine.take_replay_warning() {
            self.workspace.notices.warning(warning);
        }
        Ok(())
    }

    /// Goes back to the loop's start at its end. What was edited or played during a lap holds throughout the next.
    pub(super) fn follow_loop(&mut self, is_playing: bool) {
        let edit_count = self.workspace.playback.history.edit_count;
        let engine = &mut self.device.engine;
        let start = self.workspace.playback.history.played.start;
        self.workspace
            .timeline
            .looped
            .take_if(|looped| looped.end <= start);
        let Some(looped) = &self.workspace.timeline.looped else {
            self.edits_before_lap = edit_count;
            self.live_session.end_lap();
            return;
        };
        if is_playing && !engine.is_jumping() && engine.time() >= looped.end {
            let is_edited = std::mem::replace(&mut self.edits_before_lap, edit_count) != edit_count;
            let edits = if is_edited {
                Edits::Keep
            } else {
                Edits::Replay
            };
            engine.jump_to(looped.start, edits);
            if self.live_session.end_lap() {
                engine.take_over();
            }
        }
    }
}

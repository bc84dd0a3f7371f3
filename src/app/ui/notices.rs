//! The latest message to the user.

use egui::{RichText, Ui};

use super::theme;
use crate::app::document::Document;
use crate::console;
use crate::scene::Scene;

const INFO_SECONDS: f64 = 4.0;
/// A long notice stays until it can be read at this rate.
const CHARACTERS_PER_SECOND: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Info,
    Warning,
    Error,
}

/// The document as a notice found it, which is after the revert that a refusal makes.
struct Occasion {
    generation: u64,
    scene: Scene,
}

struct Notice {
    text: String,
    kind: Kind,
    occasion: Option<Occasion>,
    /// On egui's clock.
    first_shown: Option<f64>,
}

#[derive(Default)]
pub struct Notices {
    current: Option<Notice>,
}

impl Notices {
    /// Goes away by itself.
    pub fn info(&mut self, text: &str) {
        self.replace(text.into(), Kind::Info);
    }

    /// Stays until it is dismissed or replaced, or until the scene is edited or another one opens.
    pub fn error(&mut self, error: &anyhow::Error) {
        self.replace(crate::error::describe(error), Kind::Error);
    }

    /// Stays until it is dismissed or replaced, or until another scene opens.
    pub fn warning(&mut self, text: String) {
        self.replace(text, Kind::Warning);
    }

    /// Takes back a warning that no longer holds, if it is still shown.
    pub fn withdraw(&mut self, text: &str) {
        self.current.take_if(|notice| notice.text == text);
    }

    fn replace(&mut self, text: String, kind: Kind) {
        if kind != Kind::Info {
            console::message!("warning: {text}");
        }
        self.current = Some(Notice {
            text,
            kind,
            occasion: None,
            first_shown: None,
        });
    }

    /// Drops an error or a warning that the document has left behind. An edit that is not yet
    /// finished does not count, since a drag may be refused again in every frame.
    pub fn follow(&mut self, document: &Document, is_edit_finished: bool) {
        let Some(notice) = self
            .current
            .as_mut()
            .filter(|notice| notice.kind != Kind::Info)
        else {
            return;
        };
        let occasion = notice.occasion.get_or_insert_with(|| Occasion {
            generation: document.generation(),
            scene: document.scene.clone(),
        });
        // Looking around cures nothing.
        occasion.scene.camera.clone_from(&document.scene.camera);
        let is_cured =
            notice.kind == Kind::Error && is_edit_finished && occasion.scene != document.scene;
        if is_cured || occasion.generation != document.generation() {
            self.dismiss();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.current.is_none()
    }

    pub fn dismiss(&mut self) {
        self.current = None;
    }

    /// Drops information that has been shown for long enough.
    pub fn expire(&mut self, now: f64) {
        if let Some(notice) = &mut self.current {
            let first_shown = *notice.first_shown.get_or_insert(now);
            let seconds = INFO_SECONDS.max(notice.text.len() as f64 / CHARACTERS_PER_SECOND);
            if notice.kind == Kind::Info && now - first_shown > seconds {
                self.dismiss();
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Some(notice) = &self.current else { return };
        let is_error = notice.kind != Kind::Info;
        let repaint_seconds = if is_error { 3600.0 } else { 1.0 };
        ui.ctx().request_repaint_after_secs(repaint_seconds);
        let color = if is_error { theme::ERROR } else { theme::TEXT };
        ui.label(RichText::new(&notice.text).color(color));
        if is_error && ui.button("Dismiss").clicked() {
            self.dismiss();
        }
    }
}

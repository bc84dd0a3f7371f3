//! The latest message to the user.

use egui::{RichText, Ui};

use super::theme;
use crate::console;

const INFO_SECONDS: f64 = 4.0;
/// A long notice stays until it can be read at this rate.
const CHARACTERS_PER_SECOND: f64 = 20.0;

struct Notice {
    text: String,
    is_error: bool,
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
        self.current = Some(Notice {
            text: text.into(),
            is_error: false,
            first_shown: None,
        });
    }

    /// Stays until it is dismissed or replaced.
    pub fn error(&mut self, error: &anyhow::Error) {
        self.warning(crate::error::describe(error));
    }

    /// Stays until it is dismissed or replaced.
    pub fn warning(&mut self, text: String) {
        console::message!("warning: {text}");
        self.current = Some(Notice {
            text,
            is_error: true,
            first_shown: None,
        });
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
            if !notice.is_error && now - first_shown > seconds {
                self.dismiss();
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Some(notice) = &self.current else { return };
        let is_error = notice.is_error;
        let repaint_seconds = if is_error { 3600.0 } else { 1.0 };
        ui.ctx().request_repaint_after_secs(repaint_seconds);
        let color = if is_error { theme::ERROR } else { theme::TEXT };
        ui.label(RichText::new(&notice.text).color(color));
        if is_error && ui.button("Dismiss").clicked() {
            self.dismiss();
        }
    }
}

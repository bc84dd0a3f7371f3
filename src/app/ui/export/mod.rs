//! The export dialog.

use super::workspace::Workspace;

#[derive(Default)]
pub struct ExportDialog {}

pub fn open(_: &mut Workspace) {}

pub fn show(_: &egui::Ui, _: egui::Rect, _: &mut Workspace) {}

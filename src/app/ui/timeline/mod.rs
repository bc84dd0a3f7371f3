//! The timeline under the picture.

use super::commands::Command;
use super::workspace::Workspace;

pub const COMMANDS: &[Command] = &[];

#[derive(Clone, Debug, PartialEq)]
pub enum TimeAction {}

#[derive(Default)]
pub struct Timeline {}

pub fn show(_: &mut egui::Ui, _: &mut Workspace) {}

pub fn pause_for_key_edits(_: &mut Workspace) {}

//! Says so, over the picture, when what it shows is not simply the scene as it is now.

use egui::{Area, Id, Ui, vec2};

use super::{TimeAction, commands, jump};
use crate::app::ui::Action;
use crate::app::ui::theme;
use crate::app::ui::workspace::Workspace;
use crate::engine::Edits;

/// From the picture's corner. It clears the tool bar, which may have two rows.
const OFFSET: egui::Vec2 = vec2(12.0, 94.0);

pub fn show(root: &Ui, workspace: &mut Workspace) {
    let history = &workspace.playback.history;
    let hint = if history.jump_target.is_some() && workspace.playback.is_jump_slow {
        catching_up
    } else if workspace.document.free_view.is_some() {
        free_view
    } else if history.runs_earlier_scene {
        earlier_scene
    } else if history.is_state_outdated
        && workspace.controls.paused
        && !workspace.playback.is_preparing
    {
        outdated_state
    } else {
        return;
    };
    let corner = root.available_rect_before_wrap().min + OFFSET;
    let area = Area::new(Id::new("timeline hint")).fixed_pos(corner);
    area.show(root.ctx(), |ui| {
        theme::pill().show(ui, |ui| ui.horizontal(|ui| hint(ui, workspace)));
    });
}

fn catching_up(ui: &mut Ui, workspace: &mut Workspace) {
    let playback = &workspace.playback;
    let (reached, target) = (playback.picture_time, playback.time);
    ui.spinner();
    ui.label(format!("Stepping to {target:.1} s: at {reached:.1} s"));
    if ui.button("Stop here").clicked() {
        workspace.controls.paused = true;
        workspace.actions.push(Action::Time(TimeAction::StopJump));
    }
}

fn free_view(ui: &mut Ui, workspace: &mut Workspace) {
    ui.label("This view is not the animated camera's.");
    commands::KEY_CAMERA.button(ui, egui::Button::new("Set a keyframe here"), workspace);
    if ui.button("Back to the camera").clicked() {
        workspace.document.free_view = None;
    }
}

fn earlier_scene(ui: &mut Ui, workspace: &mut Workspace) {
    ui.label("Earlier changes replay as they happened.");
    rerun_button(ui, "Use the scene as it is now", workspace);
}

fn outdated_state(ui: &mut Ui, workspace: &mut Workspace) {
    ui.label("The edit acts from now on.");
    rerun_button(ui, "Run it from the start to here", workspace);
}

fn rerun_button(ui: &mut Ui, label: &str, workspace: &mut Workspace) {
    let button = ui.button(label);
    if button
        .on_hover_text("Forgets what was played, and runs the edited scene to this time")
        .clicked()
    {
        jump(workspace, workspace.playback.time, Edits::Rerun);
    }
}

//! The Live tab's part on sound: its source, its signals, and the values that follow a signal.

use egui::{Align2, Sense, TextStyle, Ui, vec2};

use super::{RowLink, problem};
use crate::app::document::followers;
use crate::app::ui::action::FileOperation;
use crate::app::ui::rows::{RowContext, culled_row, rows};
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{blocks, events, theme, widgets};
use crate::scene::params::Audio;
use crate::scene::{Address, Entry, Scene, SoundSignal, names};

const METER_HEIGHT: f32 = 6.0;

/// A bar that is filled as far as a level from 0 to 1.
pub fn meter(ui: &mut Ui, width: f32, level: f64) {
    let (area, _) = ui.allocate_exact_size(vec2(width, METER_HEIGHT), Sense::hover());
    ui.painter().rect_filled(area, 2.0, theme::LINE);
    let filled = area.with_max_x(area.left() + area.width() * level.clamp(0.0, 1.0) as f32);
    ui.painter().rect_filled(filled, 2.0, theme::LIVE);
}

fn meters(ui: &mut Ui, levels: &[f64]) {
    ui.columns(levels.len(), |columns| {
        for ((ui, signal), level) in columns.iter_mut().zip(SoundSignal::ALL).zip(levels) {
            ui.spacing_mut().item_spacing.y = 1.0;
            let width = ui.available_width();
            meter(ui, width, *level);
            let (area, _) = ui.allocate_exact_size(vec2(width, 14.0), Sense::hover());
            let font = TextStyle::Small.resolve(ui.style());
            let name = names::label(signal.name());
            let painter = ui.painter();
            painter.text(area.center(), Align2::CENTER_CENTER, name, font, theme::DIM);
        }
    });
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, link: &RowLink) {
    theme::heading(ui, "Sound");
    let context = RowContext {
        time: workspace.playback.time,
        folds_followers: true,
        link: Some(link),
        ..Default::default()
    };
    let scene = &mut workspace.document.scene;
    let had_sound = followers::has_sound(scene);
    let is_wanted = |entry: &Entry| {
        had_sound || [Audio::SOURCE.name, Audio::PATH.name].contains(&entry.param.name.as_str())
    };
    if rows(ui, &mut scene.audio, context, is_wanted).is_some() {
        workspace.selection.wanted_file = Some(FileOperation::ChooseTrack);
    }
    if followers::has_sound(scene) {
        meters(ui, &workspace.live.status.levels);
        let asks = !followers::follows_sound(scene) && ui.button("Make the scene react").clicked();
        if asks || !had_sound {
            followers::react_to_sound(scene);
        }
    } else if workspace.display.takes_dropped_files {
        ui.label(theme::small(
            "Drop a song on the window, and the scene reacts to it.",
        ));
    }
    for text in &workspace.live.status.sound_problems {
        problem(ui, text);
    }
    following_rows(ui, workspace, context);
}

fn follows(entry: &Entry) -> bool {
    entry.follower().is_some()
}

fn title(scene: &Scene, address: Address) -> String {
    let block = &scene[address];
    let title = if block.kind.name.is_empty() {
        names::label(address.section.key())
    } else {
        block.title()
    };
    match address.system.filter(|_| scene.systems.len() > 1) {
        Some(system) => format!("{title} · {}", scene.systems[system].name),
        None => title,
    }
}

/// They are folded away, since the cues below them are what a show needs at hand.
fn following_rows(ui: &mut Ui, workspace: &mut Workspace, context: RowContext) {
    let scene = &mut workspace.document.scene;
    let entries = scene.blocks().flat_map(|(_, block)| &block.entries);
    let count = entries.filter(|entry| follows(entry)).count();
    if count == 0 {
        return;
    }
    let id = ui.id().with("is open");
    let mut is_open = ui.data(|data| data.get_temp(id)) == Some(true);
    widgets::fold(
        ui,
        &format!("Values that follow a signal ({count})"),
        &mut is_open,
    );
    ui.data_mut(|data| data.insert_temp(id, is_open));
    let following = scene
        .blocks()
        .filter(|(_, block)| is_open && block.entries.iter().any(follows));
    let addresses: Vec<_> = following.map(|(address, _)| address).collect();
    for address in addresses {
        ui.label(theme::small(title(scene, address)));
        let other_systems = &events::other_systems(scene, address.system);
        let block = scene.block_mut(address).expect("it was just listed");
        ui.push_id(address, |ui| {
            blocks::edit(block, other_systems, &mut workspace.notices, |block| {
                for entry in block.entries.iter_mut().filter(|entry| follows(entry)) {
                    culled_row(ui, entry, context);
                }
            });
        });
    }
}

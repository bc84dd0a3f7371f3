//! The Live tab's list of cues, and the crossfader.

use egui::{Button, Popup, PopupCloseBehavior, RichText, Slider, Ui};

use super::{Learning, Live};
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{theme, widgets};
use crate::inputs::{Command, CueChoice};
use crate::scene::{Cue, MAX_CUES, MidiControl, Param, Scene};

const BLEND_WIDTH: f32 = 44.0;
const PAD_WIDTH: f32 = 84.0;
const MENU_WIDTH: f32 = 22.0;
const GAP: f32 = 4.0;

/// What is made after the list has been shown, since it changes that list.
enum Change {
    Rename(String),
    Store,
    MoveTo(usize),
    Remove,
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    theme::heading(ui, "Cues");
    let scene = &mut workspace.document.scene;
    let live = &mut workspace.live;
    let mut change = None;
    for index in 0..scene.cues.len() {
        let row = ui.push_id(index, |ui| {
            ui.horizontal(|ui| cue_row(ui, scene, index, live)).inner
        });
        change = change.or(row.inner.map(|change| (index, change)));
    }
    match change {
        Some((cue, Change::Rename(name))) if !scene.rename_cue(cue, name.trim()) => {
            workspace.notices.info("A cue needs a name of its own.");
        }
        Some((cue, Change::Store)) => scene.store_in_cue(cue),
        Some((cue, Change::MoveTo(other))) => scene.cues.swap(cue, other),
        Some((cue, Change::Remove)) => scene.remove_cue(cue),
        _ => {}
    }
    let holds_values = !workspace.playback.drive.values.is_empty();
    ui.horizontal(|ui| {
        let add = ui.add_enabled(scene.cues.len() < MAX_CUES, Button::new("New cue"));
        if add
            .on_hover_text("Keeps the sliders, the colours and the camera as they are now, but no choice or switch")
            .clicked()
        {
            scene.add_cue();
        }
        let release = ui.add_enabled(holds_values, Button::new("Back to the scene"));
        if release
            .on_hover_text("Lets go of all that cues and OSC hold")
            .clicked()
        {
            live.commands.push(Command::ReleaseAll);
        }
    });
    match scene.crossfader_ends() {
        Some(ends) => crossfader(ui, scene, ends, live),
        None => {
            let hint = "A cue keeps the sliders, the colours and the camera. Page Down and Page Up step through the cues.";
            ui.label(theme::small(hint));
        }
    }
}

fn cue_row(ui: &mut Ui, scene: &mut Scene, index: usize, live: &mut Live) -> Option<Change> {
    ui.spacing_mut().item_spacing.x = GAP;
    ui.spacing_mut().button_padding.x = 2.0;
    let height = ui.spacing().interact_size.y;
    let count = scene.cues.len();
    let cue = &mut scene.cues[index];
    let width = ui.available_width() - BLEND_WIDTH - PAD_WIDTH - MENU_WIDTH - 3.0 * GAP;
    let button = Button::new(&cue.name).selected(live.status.cue == Some(index));
    let recall = ui.add_sized([width, height], button.truncate());
    if recall
        .on_hover_text(format!("Recall it. Over OSC it is /cue/{index}"))
        .clicked()
    {
        live.commands
            .push(Command::Recall(CueChoice::Number(index)));
    }

    let seconds = Param {
        range: [0.0, 10.0],
        limit: [0.0, Cue::MAX_BLEND],
        ..Param::plain("", 0.0.into())
    };
    let field = widgets::drag_value(&mut cue.blend, &seconds).suffix(" s");
    let blend = ui.add_sized([BLEND_WIDTH, height], field);
    widgets::set_name(&blend, &format!("Blend of {}", cue.name));
    blend.on_hover_text("The seconds that a recall takes");
    cue.blend = seconds.clamp(cue.blend.into()).vector().x;
    learn_button(
        ui,
        &mut cue.midi,
        Learning::Cue(cue.name.clone()),
        &cue.name,
        live,
    );

    let more = Button::new(RichText::new("…").color(theme::DIM)).frame_when_inactive(false);
    let more = ui.add_sized([MENU_WIDTH, height], more);
    widgets::name_button(&more, true, format_args!("More for {}", cue.name));
    let popup = Popup::menu(&more).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup
        .show(|ui| cue_menu(ui, &cue.name, index, count))?
        .inner
}

fn cue_menu(ui: &mut Ui, name: &str, index: usize, count: usize) -> Option<Change> {
    let mut typed = name.to_owned();
    ui.label(theme::small("Rename"));
    let field = widgets::text_field(ui, &mut typed, 190.0);
    widgets::set_name(
        &field.on_hover_text("Type a name, and press Enter"),
        "Cue's name",
    );
    let mut change = (typed != name).then_some(Change::Rename(typed));
    for (label, is_enabled, wanted) in [
        ("Hold the scene as it is now", true, Change::Store),
        (
            "Move up",
            index > 0,
            Change::MoveTo(index.saturating_sub(1)),
        ),
        ("Move down", index + 1 < count, Change::MoveTo(index + 1)),
        ("Remove", true, Change::Remove),
    ] {
        if ui.add_enabled(is_enabled, Button::new(label)).clicked() {
            change = Some(wanted);
        }
    }
    if change.is_some() {
        ui.close();
    }
    change
}

/// `name` is that of what it binds.
fn learn_button(
    ui: &mut Ui,
    bound: &mut Option<MidiControl>,
    target: Learning,
    name: &str,
    live: &mut Live,
) {
    let is_learning = live.learning.as_ref() == Some(&target);
    let face = match bound {
        _ if is_learning => RichText::new("Waiting…"),
        Some(control) => RichText::new(control.to_string()).color(theme::LIVE),
        None => RichText::new("Learn").color(theme::DIM),
    };
    let button = Button::new(face.small()).selected(is_learning);
    let response = ui.add_sized([PAD_WIDTH, ui.spacing().interact_size.y], button);
    widgets::name_button(&response, true, format_args!("Learn {name}"));
    let response =
        response.on_hover_text("Click, and then move a MIDI control. A right click unbinds it.");
    if response.clicked() {
        live.toggle_learning(target);
    } else if response.secondary_clicked() {
        *bound = None;
    }
}

fn crossfader(ui: &mut Ui, scene: &mut Scene, ends: [usize; 2], live: &mut Live) {
    theme::heading(ui, "Crossfader");
    let cues: Vec<_> = (0..scene.cues.len()).collect();
    let mut chosen = ends;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = GAP;
        let width = (ui.available_width() - PAD_WIDTH - 2.0 * GAP) / 2.0;
        let name = |cue: usize| scene.cues[cue].name.clone();
        let [from, to] = &mut chosen;
        widgets::set_name(&widgets::choice(ui, width, from, &cues, name), "Left cue");
        learn_button(
            ui,
            &mut scene.crossfader.midi,
            Learning::Crossfader,
            "the crossfader",
            live,
        );
        widgets::set_name(&widgets::choice(ui, width, to, &cues, name), "Right cue");
    });
    if chosen != ends {
        scene.crossfader.from = scene.cues[chosen[0]].name.clone();
        scene.crossfader.to = scene.cues[chosen[1]].name.clone();
    }
    ui.spacing_mut().slider_width = ui.available_width();
    let mut position = live.status.crossfader;
    let slider = widgets::slider(
        ui,
        Slider::new(&mut position, 0.0..=1.0).trailing_fill(false),
    );
    widgets::set_name(&slider, "Crossfader");
    if slider.on_hover_text("Over OSC it is /crossfader").changed() {
        live.commands.push(Command::Crossfade(position));
    }
}

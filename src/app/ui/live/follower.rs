//! The editor of a value that follows a signal.

use egui::{Rect, Response, Sense, Ui, vec2};

use super::sound::meter;
use crate::app::ui::animation::{labelled_row, value_fields};
use crate::app::ui::{theme, widgets};
use crate::scene::{Entry, Envelope, Follower, Param, Signal, SoundSignal, names};

const METER_WIDTH: f32 = 54.0;
const FIELD_WIDTH: f32 = 52.0;

fn signal_name(signal: Signal) -> String {
    match signal {
        Signal::Sound(sound) => names::label(sound.name()),
        Signal::Midi(control) => format!("MIDI {control}"),
    }
}

/// A small meter, in the place of a row's key. A click shows or hides the editor.
pub fn button(ui: &mut Ui, entry: &Entry, time: f64, width: f32) -> Response {
    let size = vec2(width, ui.spacing().interact_size.y);
    let (area, response) = ui.allocate_exact_size(size, Sense::click());
    let bar = Rect::from_center_size(area.center() + vec2(2.0, 0.0), vec2(7.0, 15.0));
    let level = entry.live.feed.level(time).unwrap_or(0.0);
    let filled = bar.with_min_y(bar.bottom() - (bar.height() * level as f32).max(2.0));
    let well = if response.hovered() {
        theme::DIM
    } else {
        theme::LINE
    };
    ui.painter().rect_filled(bar, 2.0, well);
    ui.painter().rect_filled(filled, 2.0, theme::LIVE);
    let name = format_args!("The signal of {}", entry.param.label);
    widgets::name_button(&response, true, name);
    let signal = entry
        .follower()
        .map(|follower| signal_name(follower.envelope.signal));
    response.on_hover_text(format!(
        "It follows: {}. Click to change how.",
        signal.unwrap_or_default()
    ))
}

/// `level` is the signal's at present, if it has one.
pub fn editor(
    ui: &mut Ui,
    follower: &mut Follower,
    param: &Param,
    level: Option<f64>,
    has_sound: bool,
) {
    let Follower {
        envelope,
        amount,
        rest,
    } = follower;
    let mut signals: Vec<_> = SoundSignal::ALL.map(Signal::Sound).into();
    signals.extend(Some(envelope.signal).filter(|own| matches!(own, Signal::Midi(_))));
    labelled_row(
        ui,
        "Follows",
        "",
        "The signal, from 0 to 1.",
        |ui, width| {
            let width = width - METER_WIDTH - ui.spacing().item_spacing.x;
            let list = widgets::choice(ui, width, &mut envelope.signal, &signals, signal_name);
            widgets::set_name(&list, "Signal");
            meter(ui, METER_WIDTH, level.unwrap_or(0.0));
        },
    );
    // The parameter's range, without its limits.
    let offset = Param {
        range: param.range,
        label: "Amount".into(),
        ..Param::plain("", param.default.clone())
    };
    let help = "What a full signal adds to the value.";
    labelled_row(ui, "Amount", &param.unit, help, |ui, width| {
        value_fields(ui, amount, &offset, width);
    });
    *amount = offset.clamp((*amount).into()).vector();

    let field = |ui: &mut Ui, number: &mut f64, name: &str, help: &str, highest: f64| {
        let param = Param {
            limit: [0.0, highest],
            ..Param::plain("", 0.0.into())
        };
        let response = widgets::number_field(ui, number, &param, FIELD_WIDTH);
        widgets::set_name(&response.on_hover_text(help), name);
        *number = param.clamp((*number).into()).vector().x;
    };
    let help = "The time in which it falls most of the way back.";
    labelled_row(ui, "Smoothing", "s", help, |ui, _| {
        field(
            ui,
            &mut envelope.smoothing,
            "Smoothing",
            help,
            Envelope::MAX_SECONDS,
        );
        ui.label(theme::small("attack"));
        let help = "The time in which it rises most of the way.";
        field(
            ui,
            &mut envelope.attack,
            "Attack",
            help,
            Envelope::MAX_SECONDS,
        );
    });
    let help = "The level of the signal at which the value is as it is written.";
    labelled_row(ui, "Rest", "", help, |ui, _| {
        field(ui, rest, "Rest", help, 1.0)
    });
    if !has_sound && matches!(envelope.signal, Signal::Sound(_)) {
        ui.label(theme::small(
            "There is no sound yet. Choose one on the Live tab.",
        ));
    }
}

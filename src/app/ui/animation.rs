//! Editors for a parameter's oscillator or keyframes.

use egui::{Button, Ui};
use glam::DVec3;

use super::{theme, widgets};
use crate::scene::{Animation, Entry, Keyframe, Param, Type, Value, Wave};

/// The period of a new oscillator, and the time between the first two keys.
const DEFAULT_SECONDS: f64 = 4.0;

pub fn menu(ui: &mut Ui, entry: &mut Entry, time: f64) {
    let [low, high] = entry.param.range;
    let value = entry.value.vector();
    if ui.button("Animate with an oscillator").clicked() {
        let amplitude = match entry.value {
            Value::Number(number) if number != 0.0 => DVec3::splat(0.5 * number.abs()),
            Value::Number(_) => DVec3::splat(0.1 * (high - low)),
            _ => DVec3::X * 0.1 * (high - low),
        };
        entry.animation = Some(Animation::Oscillator {
            wave: Wave::Sine,
            amplitude,
            period: DEFAULT_SECONDS,
            phase: DVec3::ZERO,
        });
    }
    if ui.button("Animate with keyframes").clicked() {
        let start = time.floor();
        entry.animation = Some(Animation::Keyframes {
            keys: vec![
                Keyframe { time: start, value },
                Keyframe {
                    time: start + DEFAULT_SECONDS,
                    value,
                },
            ],
            repeat: true,
            smooth: true,
        });
    }
    if entry.animation.is_some() && ui.button("Stop animating").clicked() {
        entry.animation = None;
    }
}

/// One field for a number's animation, and three for a vector's.
fn value_fields(ui: &mut Ui, vector: &mut DVec3, param: &Param, width: f32) {
    if let Value::Vector(_) = param.default {
        widgets::vector_fields(ui, vector, param, width);
    } else {
        widgets::number_field(ui, &mut vector.x, param, width);
        *vector = DVec3::splat(vector.x);
    }
}

pub fn editor(ui: &mut Ui, entry: &mut Entry, time: f64) {
    let Some(animation) = &mut entry.animation else {
        return;
    };
    let param = &entry.param;
    let value = entry.value.vector();
    let card = theme::card().fill(theme::WELL).inner_margin(5);
    card.show(ui, |ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        match animation {
            Animation::Oscillator {
                wave,
                amplitude,
                period,
                phase,
            } => oscillator(ui, param, wave, amplitude, period, phase),
            Animation::Keyframes {
                keys,
                repeat,
                smooth,
            } => {
                key_rows(ui, keys, param);
                ui.horizontal(|ui| {
                    let earliest = if *repeat { 0.0 } else { time.round() };
                    add_key_button(ui, keys, earliest, value);
                    ui.checkbox(repeat, "Repeat")
                        .on_hover_text("Starts again from the first key after the last");
                    ui.checkbox(smooth, "Smooth")
                        .on_hover_text("Eases in and out of each key");
                });
            }
        }
    });
}

/// The declaration of a field that holds a time.
fn seconds_param() -> Param {
    Param {
        range: [0.0, 20.0],
        ..Param::plain("", 0.0.into())
    }
}

/// `add` is given the width that the label leaves.
fn labelled_row(ui: &mut Ui, name: &str, unit: &str, help: &str, add: impl FnOnce(&mut Ui, f32)) {
    ui.horizontal(|ui| {
        widgets::label(ui, name, unit, theme::DIM).on_hover_text(help);
        add(ui, ui.available_width());
    });
}

fn oscillator(
    ui: &mut Ui,
    param: &Param,
    wave: &mut Wave,
    amplitude: &mut DVec3,
    period: &mut f64,
    phase: &mut DVec3,
) {
    let seconds = seconds_param();
    let cycles = Param::plain("", param.default.clone());
    // The parameter's range, without its limits.
    let offset = Param {
        range: param.range,
        ..Param::plain("", param.default.clone())
    };

    labelled_row(ui, "Wave", "", "The shape of the swing.", |ui, width| {
        widgets::choice(ui, width, wave, &Wave::ALL, |wave| wave.name().into());
    });
    let help = "How far it swings each way.";
    labelled_row(ui, "Amplitude", &param.unit, help, |ui, width| {
        value_fields(ui, amplitude, &offset, width);
    });
    let help = "The time of one whole swing.";
    labelled_row(ui, "Period", "s", help, |ui, width| {
        widgets::number_field(ui, period, &seconds, width);
    });
    let help = "A quarter between two axes makes a circle.";
    labelled_row(ui, "Phase", "cycles", help, |ui, width| {
        value_fields(ui, phase, &cycles, width);
    });

    let clamped_period = seconds.clamp((*period).into()).vector().x;
    *period = clamped_period.max(Animation::MIN_PERIOD);
    *amplitude = offset.clamp((*amplitude).into()).vector();
    *phase = offset.clamp((*phase).into()).vector();
}

fn add_key_button(ui: &mut Ui, keys: &mut Vec<Keyframe>, earliest: f64, value: DVec3) {
    let help = "Adds the value above as a key, at the present time or after the last";
    if ui.button(" + Key ").on_hover_text(help).clicked() {
        let last_time = keys[keys.len() - 1].time;
        let time = (last_time + 1.0).max(earliest);
        keys.push(Keyframe { time, value });
    }
}

fn key_rows(ui: &mut Ui, keys: &mut Vec<Keyframe>, param: &Param) {
    let seconds = seconds_param();
    let [mut earliest, last_possible] = seconds.limit;
    let can_remove = keys.len() > 1;
    let mut removed = None;
    for index in 0..keys.len() {
        // A key stays between its neighbours.
        let latest = keys.get(index + 1).map_or(last_possible, |key| key.time);
        let Keyframe { time, value } = &mut keys[index];
        ui.horizontal(|ui| {
            widgets::number_field(ui, time, &seconds, 52.0)
                .on_hover_text("The key's simulated time");
            ui.label(theme::small("s"));
            if param.ty == Type::Color {
                widgets::color_button(ui, value);
            } else {
                value_fields(ui, value, param, ui.available_width() - 36.0);
            }
            let remove = ui.add_enabled(can_remove, Button::new("🗙").frame_when_inactive(false));
            if remove.on_hover_text("Remove the key").clicked() {
                removed = Some(index);
            }
        });
        *time = time.clamp(earliest, latest);
        *value = param.clamp((*value).into()).vector();
        earliest = *time;
    }
    if let Some(index) = removed {
        keys.remove(index);
    }
}

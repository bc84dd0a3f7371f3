//! Editors for a parameter's oscillator or keyframes.

use egui::{Button, Ui};
use glam::DVec3;

use super::{theme, widgets};
use crate::scene::{Animation, Entry, Param, Type, Value, Wave};

pub fn menu(ui: &mut Ui, entry: &mut Entry, time: f64) {
    let ([low, high], value) = (entry.param.range, entry.value.vector());
    if ui.button("Animate with an oscillator").clicked() {
        let amplitude = match entry.value {
            Value::Number(number) if number != 0.0 => DVec3::splat(0.5 * number.abs()),
            Value::Number(_) => DVec3::splat(0.1 * (high - low)),
            _ => DVec3::X * 0.1 * (high - low),
        };
        entry.animation = Some(Animation::Oscillator {
            wave: Wave::Sine,
            amplitude,
            period: 4.0,
            phase: DVec3::ZERO,
        });
    }
    if ui.button("Animate with keyframes").clicked() {
        entry.animation = Some(Animation::Keyframes {
            keys: vec![(time.floor(), value), (time.floor() + 4.0, value)],
            repeat: true,
            smooth: true,
        });
    }
    if entry.animation.is_some() && ui.button("Stop animating").clicked() {
        entry.animation = None;
    }
}

/// One field for a number's animation, and three for a vector's.
fn like_value(ui: &mut Ui, vector: &mut DVec3, param: &Param, width: f32) {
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
    let (param, current) = (&entry.param, entry.value.vector());
    let seconds = Param {
        range: [0.0, 20.0],
        ..Param::plain("", 0.0.into())
    };
    let free = Param {
        range: param.range,
        ..Param::plain("", param.default.clone())
    };
    let line = |ui: &mut Ui, name, unit: &str, help, add: &mut dyn FnMut(&mut Ui, f32)| {
        ui.horizontal(|ui| {
            widgets::label(ui, name, unit, theme::DIM).on_hover_text(help);
            add(ui, ui.available_width());
        });
    };
    theme::card().fill(theme::WELL).inner_margin(5).show(ui, |ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        match animation {
            Animation::Oscillator { wave, amplitude, period, phase } => {
                line(ui, "Wave", "", "The shape of the swing.", &mut |ui, width| {
                    drop(widgets::choice(ui, width, wave, &Wave::ALL, |wave| wave.name().into()))
                });
                line(ui, "Amplitude", &param.unit, "How far it swings each way.", &mut |ui, width| {
                    like_value(ui, amplitude, &free, width)
                });
                line(ui, "Period", "s", "The time of one whole swing.", &mut |ui, width| {
                    drop(widgets::number_field(ui, period, &seconds, width))
                });
                let cycles = Param::plain("", param.default.clone());
                line(ui, "Phase", "cycles", "A quarter between two axes makes a circle.", &mut |ui, width| {
                    like_value(ui, phase, &cycles, width)
                });
                *period = seconds.clamp((*period).into()).vector().x.max(Animation::SHORTEST_PERIOD);
                [amplitude, phase].into_iter().for_each(|vector| *vector = free.clamp((*vector).into()).vector());
            }
            Animation::Keyframes { keys, repeat, smooth } => {
                keyframes(ui, keys, param, &seconds);
                ui.horizontal(|ui| {
                    if ui
                        .button(" + Key ")
                        .on_hover_text("Adds the value above as a key, at the present time or after the last")
                        .clicked()
                    {
                        keys.push((
                            (keys[keys.len() - 1].0 + 1.0).max(if *repeat { 0.0 } else { time.round() }),
                            current,
                        ));
                    }
                    ui.checkbox(repeat, "Repeat").on_hover_text("Starts again from the first key after the last");
                    ui.checkbox(smooth, "Smooth").on_hover_text("Eases in and out of each key");
                });
            }
        }
    });
}

fn keyframes(ui: &mut Ui, keys: &mut Vec<(f64, DVec3)>, param: &Param, seconds: &Param) {
    let mut removed = None;
    for index in 0..keys.len() {
        let earliest = index
            .checked_sub(1)
            .map_or(seconds.limit[0], |before| keys[before].0);
        let (latest, can_remove) = (
            keys.get(index + 1)
                .map_or(seconds.limit[1], |after| after.0),
            keys.len() > 1,
        );
        let (at, value) = &mut keys[index];
        ui.horizontal(|ui| {
            widgets::number_field(ui, at, seconds, 52.0).on_hover_text("The key's simulated time");
            ui.label(theme::small("s"));
            let width = ui.available_width() - 36.0;
            if param.ty == Type::Color {
                widgets::color_button(ui, value)
            } else {
                like_value(ui, value, param, width)
            }
            removed = removed.or(ui
                .add_enabled(can_remove, Button::new("🗙").frame_when_inactive(false))
                .on_hover_text("Remove the key")
                .clicked()
                .then_some(index));
        });
        (*at, *value) = (
            at.clamp(earliest, latest),
            param.clamp((*value).into()).vector(),
        );
    }
    removed.into_iter().for_each(|index| _ = keys.remove(index));
}

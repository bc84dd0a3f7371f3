//! Editors for a parameter's oscillator, keyframes or follower.

use egui::{Button, Color32, Sense, Shape, Stroke, Ui, Vec2, vec2};
use glam::DVec3;

use super::rows::RowContext;
use super::{live, theme, widgets};
use crate::scene::{Animation, Entry, Keyframe, Param, Type, Value, Wave, names};

/// The period of a new oscillator.
const DEFAULT_SECONDS: f64 = 4.0;

pub fn menu(ui: &mut Ui, entry: &mut Entry, time: f64) {
    let [low, high] = entry.param.range;
    if ui.button("Animate with an oscillator").clicked() {
        stop_animating(entry, time);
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
    if !entry.is_keyed() && ui.button("Animate with keyframes").clicked() {
        entry.add_key(time, entry.value_at(time).into_owned());
    }
    if entry.animation.is_some() && ui.button("Stop animating").clicked() {
        stop_animating(entry, time);
    }
}

/// A keyed value stays as it is seen, and any other returns to its own.
fn stop_animating(entry: &mut Entry, time: f64) {
    if entry.is_keyed() {
        entry.value = entry.value_at(time).into_owned();
    }
    entry.animation = None;
}

/// The index of the key that setting one at this time would replace.
fn key_at(entry: &Entry, time: f64) -> Option<usize> {
    let Some(Animation::Keyframes { keys, .. }) = &entry.animation else {
        return None;
    };
    // The entry knows where a time falls among keys that repeat, and how near is the same key.
    let mut probe = entry.clone();
    if let Some(Animation::Keyframes { keys, .. }) = &mut probe.animation {
        keys.iter_mut().for_each(|key| key.value = DVec3::NAN);
    }
    probe.set_at(time, entry.value.clone());
    match &probe.animation {
        Some(Animation::Keyframes { keys: probed, .. }) if probed.len() == keys.len() => {
            probed.iter().position(|key| !key.value.is_nan())
        }
        _ => None,
    }
}

fn remove_key(entry: &mut Entry, index: usize, time: f64) {
    match &mut entry.animation {
        Some(Animation::Keyframes { keys, .. }) if keys.len() > 1 => {
            keys.remove(index);
        }
        _ => stop_animating(entry, time),
    }
}

/// The diamond that sets a key at the present time, or removes the one that is there.
pub fn key_button(ui: &mut Ui, entry: &mut Entry, time: f64, width: f32) {
    const RADIUS: f32 = 4.5;
    let size = vec2(width, ui.spacing().interact_size.y);
    let has_other_animation = entry.animation.is_some() && !entry.is_keyed();
    if !entry.param.can_animate() || has_other_animation {
        ui.allocate_space(size);
        return;
    }
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    let key = key_at(entry, time);
    let color = if response.hovered() || response.has_focus() {
        Color32::WHITE
    } else if entry.is_keyed() {
        theme::ACCENT
    } else {
        theme::DIM.gamma_multiply(0.6)
    };
    let fill = key.map_or(Color32::TRANSPARENT, |_| theme::ACCENT);
    let centre = rect.center() + vec2(2.0, 0.0);
    let corners = [Vec2::UP, Vec2::RIGHT, Vec2::DOWN, Vec2::LEFT];
    let points = corners.map(|corner| centre + RADIUS * corner);
    let diamond = Shape::convex_polygon(points.into(), fill, Stroke::new(1.2, color));
    ui.painter().add(diamond);

    let (verb, help) = match key {
        Some(_) => ("Remove the keyframe of", "Remove the keyframe at this time"),
        None => ("Set a keyframe of", "Set a keyframe at this time"),
    };
    widgets::name_button(
        &response,
        true,
        format_args!("{verb} {}", entry.param.label),
    );
    if response.on_hover_text(help).clicked() {
        match key {
            Some(index) => remove_key(entry, index, time),
            None => entry.add_key(time, entry.value_at(time).into_owned()),
        }
    }
}

/// One field for a number's animation, and three for a vector's.
pub fn value_fields(ui: &mut Ui, vector: &mut DVec3, param: &Param, width: f32) {
    if let Value::Vector(_) = param.default {
        widgets::vector_fields(ui, vector, param, width);
    } else {
        let field = widgets::number_field(ui, &mut vector.x, param, width);
        if !param.label.is_empty() {
            widgets::set_name(&field, &param.label);
        }
        *vector = DVec3::splat(vector.x);
    }
}

pub fn editor(ui: &mut Ui, entry: &mut Entry, context: RowContext) {
    let Some(animation) = &mut entry.animation else {
        return;
    };
    let param = &entry.param;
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
            Animation::Input(follower) => {
                let level = entry.live.feed.level(context.time);
                let has_sound = context.link.is_none_or(|link| link.has_sound);
                live::follower_editor(ui, follower, param, level, has_sound);
            }
            Animation::Keyframes {
                keys,
                repeat,
                smooth,
            } => {
                key_rows(ui, keys, param);
                ui.horizontal(|ui| {
                    ui.checkbox(repeat, "Repeat")
                        .on_hover_text("Starts again from the first keyframe after the last");
                    ui.checkbox(smooth, "Smooth")
                        .on_hover_text("Eases in and out of each keyframe");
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
pub fn labelled_row(
    ui: &mut Ui,
    name: &str,
    unit: &str,
    help: &str,
    add: impl FnOnce(&mut Ui, f32),
) {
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
        widgets::choice(ui, width, wave, &Wave::ALL, |wave| {
            names::label(wave.name())
        });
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
                .on_hover_text("The keyframe's simulated time");
            ui.label(theme::small("s"));
            if param.ty == Type::Color {
                widgets::color_button(ui, value);
            } else {
                value_fields(ui, value, param, ui.available_width() - 36.0);
            }
            let remove = ui.add_enabled(can_remove, Button::new("🗙").frame_when_inactive(false));
            if remove.on_hover_text("Remove the keyframe").clicked() {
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

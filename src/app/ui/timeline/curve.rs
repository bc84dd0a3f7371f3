//! The curve of the selected key's value. Its keys are dragged in time and in value.

use egui::{Align2, Color32, FontId, Rect, Sense, Shape, Stroke, Ui, emath, pos2, vec2};

use super::axis::Axis;
use super::key_track::{KeyTrack, keys_of};
use super::{SelectedKey, in_rect, lanes};
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{theme, widgets};
use crate::scene::{Animation, Entry, Scene, Value};

const POINTS_PER_SAMPLE: usize = 3;
/// Of a vector's X, Y and Z, or a colour's red, green and blue.
const COMPONENT_COLORS: [Color32; 3] = [theme::ERROR, theme::GOOD, theme::GRAPHICS];

/// Where values lie in the graph.
#[derive(Clone, Copy)]
struct Scale {
    low: f64,
    high: f64,
    area: Rect,
}

impl Scale {
    /// With room to drag every key further.
    fn fitting(entry: &Entry, area: Rect) -> Self {
        let keys = keys_of(entry).iter();
        let (low, high) = keys.fold((f64::MAX, f64::MIN), |(low, high), key| {
            (
                low.min(key.value.min_element()),
                high.max(key.value.max_element()),
            )
        });
        let [least, most] = entry.param.range;
        let size = low.abs().max(high.abs());
        let smallest = if entry.param.logarithmic && size > 0.0 {
            size
        } else {
            0.2 * (most - least)
        };
        let margin = 0.3 * (high - low).max(smallest);
        Self {
            low: low - margin,
            high: high + margin,
            area,
        }
    }

    fn pixels(self) -> std::ops::RangeInclusive<f64> {
        self.area.bottom().into()..=self.area.top().into()
    }

    fn y(self, value: f64) -> f32 {
        emath::remap(value, self.low..=self.high, self.pixels()) as f32
    }

    /// A round number within a point of what lies at this height.
    fn value(self, y: f32) -> f64 {
        let at = |y: f32| emath::remap(y.into(), self.pixels(), self.low..=self.high);
        emath::smart_aim::best_in_range_f64(at(y + 0.5), at(y - 0.5))
    }
}

fn components(entry: &Entry) -> usize {
    match entry.value {
        Value::Vector(_) => 3,
        _ => 1,
    }
}

fn color_of(entry: &Entry, component: usize) -> Color32 {
    match components(entry) {
        1 => theme::ACCENT,
        _ => COMPONENT_COLORS[component],
    }
}

pub fn show(ui: &mut Ui, axis: &Axis, workspace: &mut Workspace) {
    let timeline = &mut workspace.timeline;
    let Some(SelectedKey { track, .. }) = timeline.selected_key else {
        return;
    };
    let scene = &mut workspace.document.scene;
    let row = ui.max_rect().shrink2(vec2(0.0, 2.0));
    in_rect(ui, row.with_max_x(axis.pixels.min - 8.0), |ui| {
        options(ui, track, scene, &mut timeline.curve_entry);
    });
    let area = Rect::from_x_y_ranges(axis.pixels, row.y_range());
    graph(ui, area, axis, track, workspace);
    in_rect(ui, row.with_min_x(axis.pixels.max + 6.0), |ui| {
        // Opening the curve moves the ruler up, and a click that was meant for it must remove nothing.
        ui.add_space(0.5 * row.height());
        let remove = ui.button("Remove").on_hover_text("Remove the keyframe");
        widgets::name_button(&remove, true, "Remove keyframe");
        if remove.clicked() {
            super::remove_selected_key(workspace);
        }
        if ui.button("Close").clicked() {
            workspace.timeline.selected_key = None;
        }
    });
}

fn options(ui: &mut Ui, track: KeyTrack, scene: &mut Scene, shown: &mut usize) {
    let labels: Vec<_> = track
        .entries(scene)
        .map(|entry| entry.param.label.clone())
        .collect();
    if labels.is_empty() {
        return;
    }
    *shown = (*shown).min(labels.len() - 1);
    if let [only] = &labels[..] {
        ui.label(only);
    } else {
        let indices: Vec<_> = (0..labels.len()).collect();
        let name = |index: usize| labels[index].clone();
        widgets::choice(ui, ui.available_width(), shown, &indices, name);
    }
    let first = track.entries(scene).next().map(|entry| &entry.animation);
    let Some(&Some(Animation::Keyframes {
        mut repeat,
        mut smooth,
        ..
    })) = first
    else {
        return;
    };
    let eased = ui.checkbox(&mut smooth, "Smooth");
    let repeated = ui.checkbox(&mut repeat, "Repeat");
    if eased.changed() || repeated.changed() {
        for entry in track.entries_mut(scene) {
            if let Some(Animation::Keyframes { keys, .. }) = entry.animation.take() {
                entry.animation = Some(Animation::Keyframes {
                    keys,
                    repeat,
                    smooth,
                });
            }
        }
    }
    eased.on_hover_text("Eases in and out of each keyframe");
    repeated.on_hover_text("Starts again from the first keyframe after the last");
}

fn graph(ui: &Ui, area: Rect, axis: &Axis, track: KeyTrack, workspace: &mut Workspace) {
    let timeline = &mut workspace.timeline;
    let scene = &mut workspace.document.scene;
    let Some(entry) = track.entries(scene).nth(timeline.curve_entry).cloned() else {
        return;
    };
    // It stands still during a drag.
    let id = ui.id().with("graph");
    let held = ui.data(|data| data.get_temp::<Scale>(id));
    let scale = held.filter(|_| ui.ctx().dragged_id().is_some());
    let scale = scale.unwrap_or_else(|| Scale::fitting(&entry, area));
    ui.data_mut(|data| data.insert_temp(id, scale));
    paint(ui, axis, scale, &entry);

    let background = ui.interact(area, id, Sense::CLICK);
    if background.double_clicked()
        && let Some(pointer) = background.interact_pointer_pos()
    {
        track.add(scene, axis.snapped_time(ui, pointer.x));
    }
    for (index, key) in keys_of(&entry).iter().enumerate() {
        for component in (0..components(&entry)).filter(|_| axis.shows(key.time)) {
            let centre = pos2(
                axis.x(key.time),
                area.y_range().clamp(scale.y(key.value[component])),
            );
            let response = lanes::key_response(ui, id.with((index, component)), centre);
            widgets::name_button(
                &response,
                true,
                format_args!("Point {} of the curve", index + 1),
            );
            let mut selected = SelectedKey {
                track,
                time: key.time,
            };
            let color = if timeline.selected_key.as_ref() == Some(&selected) {
                Color32::WHITE
            } else {
                color_of(&entry, component)
            };
            lanes::paint_key(ui, centre, color, &response);
            if response.dragged()
                && let Some(pointer) = response.interact_pointer_pos()
            {
                if let Some(edited) = track.entries_mut(scene).nth(timeline.curve_entry) {
                    set_component(edited, index, component, scale.value(pointer.y));
                }
                selected.time = track.move_keys(scene, key.time, axis.snapped_time(ui, pointer.x));
            }
            let value = widgets::format_number(key.value[component]);
            let text = format!("{value} {} at {} s", entry.param.unit, key.time);
            if response.dragged() {
                response.show_tooltip_text(&text);
            }
            if response.dragged() || response.on_hover_text(text).clicked() {
                timeline.selected_key = Some(selected);
            }
        }
    }
}

fn set_component(entry: &mut Entry, key: usize, component: usize, number: f64) {
    if let Some(Animation::Keyframes { keys, .. }) = &mut entry.animation {
        let mut vector = keys[key].value;
        vector[component] = number;
        keys[key].value = entry.param.clamp(entry.value.with_vector(vector)).vector();
    }
}

fn paint(ui: &Ui, axis: &Axis, scale: Scale, entry: &Entry) {
    let area = scale.area;
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 3.0, theme::WELL);
    painter.hline(area.x_range(), scale.y(0.0), Stroke::new(1.0, theme::LINE));
    for (value, corner) in [
        (scale.high, Align2::RIGHT_TOP),
        (scale.low, Align2::RIGHT_BOTTOM),
    ] {
        let text = format!("{} {}", widgets::format_number(value), entry.param.unit);
        let at = corner.pos_in_rect(&area.shrink2(vec2(4.0, 2.0)));
        painter.text(at, corner, text, FontId::proportional(11.0), theme::DIM);
    }
    for component in 0..components(entry) {
        let offsets = (0..=area.width() as usize).step_by(POINTS_PER_SAMPLE);
        let points = offsets.map(|offset| {
            let x = area.left() + offset as f32;
            pos2(x, scale.y(entry.value_at(axis.time(x)).vector()[component]))
        });
        let stroke = Stroke::new(1.5, color_of(entry, component));
        painter.add(Shape::line(points.collect(), stroke));
    }
}

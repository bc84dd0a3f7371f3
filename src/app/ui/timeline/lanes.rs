//! The lanes: one for each track of keys, and one for the span of each emitter, force and collider.

use egui::{
    Align, Button, Color32, CursorIcon, Id, Label, Layout, Pos2, Rect, Response, RichText,
    ScrollArea, Sense, Shape, Stroke, Ui, pos2, vec2,
};

use super::axis::Axis;
use super::key_track::KeyTrack;
use super::{SelectedKey, commands, in_rect, jump};
use crate::app::document::parts::has_no_particles;
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{theme, widgets};
use crate::engine::Edits;
use crate::scene::{Address, Scene, Section, TimeSpan, names, round_time};

const LANE_HEIGHT: f32 = 20.0;
const KEY_RADIUS: f32 = 5.5;
const GRIP_WIDTH: f32 = 10.0;
const LONG_HINT_WIDTH: f32 = 465.0;
const MIN_SPAN_SECONDS: f64 = 0.05;

pub fn show(ui: &mut Ui, axis: &Axis, workspace: &mut Workspace) {
    ui.add_space(3.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for track in KeyTrack::all_in(&workspace.document.scene) {
            ui.push_id(track, |ui| key_lane(ui, axis, track, workspace));
        }
        let scene = &workspace.document.scene;
        let blocks = scene.blocks();
        let addresses = blocks.map(|(address, _)| address);
        let addresses: Vec<_> = addresses
            .filter(|address| has_span(scene, *address))
            .collect();
        for address in addresses {
            ui.push_id(address, |ui| span_lane(ui, axis, address, workspace));
        }
    });
}

fn has_span(scene: &Scene, address: Address) -> bool {
    match address.section {
        // An empty scene has only a stand-in.
        Section::Emitter => !has_no_particles(scene),
        section => matches!(section, Section::Force | Section::Collider),
    }
}

/// With its system's name, where that is needed to tell it from others.
fn block_name(scene: &Scene, address: Address) -> String {
    let block = &scene[address];
    let title = match block.kind.name.is_empty() {
        true if address.section == Section::Look && address.system.is_none() => "Picture".into(),
        true => names::label(address.section.key()),
        false => block.title(),
    };
    match address.system {
        Some(system) if scene.systems.len() > 1 && block.name.is_empty() => {
            format!("{} · {title}", scene.systems[system].name)
        }
        _ => title,
    }
}

/// Takes up a lane's height and shows its name. Returns the whole row, and whether the name was clicked.
fn lane(ui: &mut Ui, axis: &Axis, name: &str, color: Color32) -> (Rect, bool) {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), LANE_HEIGHT), Sense::hover());
    let well = Rect::from_x_y_ranges(axis.pixels, row.y_range().shrink(1.0));
    ui.painter().rect_filled(well, 3.0, theme::WELL);
    let mut is_clicked = false;
    in_rect(ui, row.with_max_x(axis.pixels.min - 8.0), |ui| {
        ui.horizontal_centered(|ui| {
            let label = Label::new(RichText::new(name).size(12.5).color(color));
            is_clicked = ui.add(label.truncate().sense(Sense::CLICK)).clicked();
        });
    });
    (row, is_clicked)
}

pub fn paint_key(ui: &Ui, centre: Pos2, color: Color32, response: &Response) {
    let radius = KEY_RADIUS + if response.hovered() { 1.5 } else { 0.0 };
    let corners = [(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)];
    let corners = corners.map(|(x, y)| centre + radius * vec2(x, y));
    let outline = Stroke::new(1.0, theme::WELL);
    ui.painter()
        .add(Shape::convex_polygon(corners.into(), color, outline));
}

pub fn key_response(ui: &Ui, id: Id, centre: Pos2) -> Response {
    let reach = Rect::from_center_size(centre, egui::Vec2::splat(3.0 * KEY_RADIUS));
    ui.interact(reach, id, Sense::CLICK | Sense::DRAG)
}

fn key_lane(ui: &mut Ui, axis: &Axis, track: KeyTrack, workspace: &mut Workspace) {
    let scene = &workspace.document.scene;
    let mut name = block_name(scene, track.address);
    if let Some(entry) = track.entry {
        let label = &scene[track.address].entries[entry].param.label;
        name = format!("{label} · {name}");
    }
    let times = track.times(scene);
    let (row, is_name_clicked) = lane(ui, axis, &name, theme::TEXT);
    if is_name_clicked && let Some(&time) = times.first() {
        workspace.timeline.selected_key = Some(SelectedKey { track, time });
    }
    let well = Rect::from_x_y_ranges(axis.pixels, row.y_range());
    if track == KeyTrack::CAMERA {
        camera_extras(ui, row, well, times.is_empty(), workspace);
    }
    let background = ui.interact(well, ui.id().with("lane"), Sense::CLICK);
    if background.double_clicked()
        && let Some(pointer) = background.interact_pointer_pos()
    {
        track.add(
            &mut workspace.document.scene,
            axis.snapped_time(ui, pointer.x),
        );
    } else if background.clicked() {
        workspace.timeline.selected_key = None;
    }
    if let [first, .., last] = times[..] {
        let pixels = axis.x(first)..=axis.x(last);
        let stroke = Stroke::new(2.0, theme::ACCENT.gamma_multiply(0.35));
        ui.painter_at(well).hline(pixels, row.center().y, stroke);
    }
    for (index, time) in times.into_iter().enumerate() {
        if axis.shows(time) {
            let centre = pos2(axis.x(time), row.center().y);
            let response = key_response(ui, ui.id().with(index), centre);
            widgets::name_button(
                &response,
                true,
                format_args!("Keyframe {} of {name}", index + 1),
            );
            edit_key(ui, &response, axis, SelectedKey { track, time }, workspace);
        }
    }
}

fn camera_extras(ui: &mut Ui, row: Rect, well: Rect, is_empty: bool, workspace: &mut Workspace) {
    in_rect(ui, row.with_max_x(well.left() - 6.0), |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().interact_size.y = LANE_HEIGHT - 2.0;
            let face = Button::new(RichText::new("Set keyframe").size(12.0)).small();
            commands::KEY_CAMERA.button(ui, face, workspace);
        });
    });
    if is_empty {
        ui.painter_at(well).text(
            well.left_center() + vec2(8.0, 0.0),
            egui::Align2::LEFT_CENTER,
            if well.width() > LONG_HINT_WIDTH {
                "For a camera move, set a keyframe, go to another time, move the view and set another."
            } else {
                "No keyframes"
            },
            egui::FontId::proportional(11.5),
            theme::DIM,
        );
    }
}

fn edit_key(
    ui: &Ui,
    response: &Response,
    axis: &Axis,
    mut key: SelectedKey,
    workspace: &mut Workspace,
) {
    let is_selected = workspace.timeline.selected_key.as_ref() == Some(&key);
    let color = if is_selected {
        Color32::WHITE
    } else {
        theme::ACCENT
    };
    paint_key(ui, response.rect.center(), color, response);
    let scene = &mut workspace.document.scene;
    if response.dragged()
        && let Some(pointer) = response.interact_pointer_pos()
    {
        let to = axis.snapped_time(ui, pointer.x);
        key.time = key.track.move_keys(scene, key.time, to);
        if is_selected {
            workspace.timeline.selected_key = Some(key.clone());
        }
    }
    response.context_menu(|ui| {
        if ui.button("Remove the keyframe").clicked() {
            key.track.remove(scene, key.time);
        }
    });
    let help = format!(
        "{} s. Drag it, or click for its curve.",
        round_time(key.time)
    );
    if response.clone().on_hover_text(help).clicked() {
        workspace.controls.paused = true;
        jump(workspace, key.time, Edits::Replay);
        workspace.timeline.selected_key = Some(key);
    }
}

fn span_lane(ui: &mut Ui, axis: &Axis, address: Address, workspace: &mut Workspace) {
    let scene = &mut workspace.document.scene;
    let name = block_name(scene, address);
    let block = &scene[address];
    let is_selected = workspace.selection.block == Some(address);
    let color = if block.muted {
        theme::DIM
    } else {
        theme::section_color(address.section)
    };
    let text_color = if is_selected {
        Color32::WHITE
    } else {
        theme::DIM
    };
    let (row, is_name_clicked) = lane(ui, axis, &name, text_color);
    let was_selected =
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(ui.id()), is_selected));
    if is_selected && !was_selected {
        ui.scroll_to_rect(row, None);
    }
    let mut span = block.span;
    let bar = SpanBar {
        name: &name,
        row,
        axis,
        color: color.gamma_multiply(match (is_selected, span.is_always()) {
            (true, _) => 0.85,
            (false, false) => 0.55,
            (false, true) => 0.22,
        }),
    };
    let is_bar_clicked = bar.edit(ui, &mut span);
    if span != block.span {
        scene.block_mut(address).expect("it was just read").span = span;
    }
    if is_name_clicked || is_bar_clicked {
        workspace.selection.select_block(scene, address);
        workspace.timeline.selected_key = None;
    }
    in_rect(ui, row.with_min_x(axis.pixels.max + 6.0), |ui| {
        let text = match span.stop {
            _ if span.is_always() => "always".into(),
            None => format!("from {} s", round_time(span.start)),
            Some(stop) => format!("{} to {} s", round_time(span.start), round_time(stop)),
        };
        ui.horizontal_centered(|ui| ui.add(Label::new(theme::small(text)).truncate()));
    });
}

struct SpanBar<'a> {
    name: &'a str,
    row: Rect,
    axis: &'a Axis,
    color: Color32,
}

impl SpanBar<'_> {
    /// Its ends and its middle are dragged. A stop that is dragged off the right end is never.
    /// Returns whether it was clicked.
    fn edit(&self, ui: &Ui, span: &mut TimeSpan) -> bool {
        let axis = self.axis;
        let left = axis.pixels.clamp(axis.x(span.start));
        let right = axis
            .pixels
            .clamp(span.stop.map_or(f32::MAX, |stop| axis.x(stop)));
        let bar = Rect::from_x_y_ranges(left..=right, self.row.y_range().shrink(4.0));
        ui.painter().rect_filled(bar, 3.0, self.color);

        let middle = ui.interact(bar, ui.id().with("span"), Sense::CLICK | Sense::DRAG);
        widgets::name_button(&middle, true, format_args!("Span of {}", self.name));
        // The span as the drag found it, so that snapping loses no slow movement.
        if !middle.dragged() {
            ui.data_mut(|data| data.insert_temp(middle.id, *span));
        } else if let Some(before) = ui.data(|data| data.get_temp::<TimeSpan>(middle.id))
            && let Some(pressed) = ui.input(|input| input.pointer.press_origin())
            && let Some(pointer) = middle.interact_pointer_pos()
        {
            let shift = axis.time(axis.pixels.clamp(pointer.x)) - axis.time(pressed.x);
            span.start = axis.snap(ui, before.start + shift).max(0.0);
            let length = before
                .stop
                .map(|stop| (stop - before.start).max(MIN_SPAN_SECONDS));
            span.stop = length.map(|length| round_time(span.start + length));
        }
        // The grips of a short bar reach outwards, and leave it a middle.
        let inset = (0.25 * bar.width()).min(0.5 * GRIP_WIDTH);
        if let Some(x) = self.grip(ui, "Start", left, left + inset - 0.5 * GRIP_WIDTH) {
            let latest = span
                .stop
                .map_or(f64::MAX, |stop| round_time(stop - MIN_SPAN_SECONDS));
            span.start = axis.snapped_time(ui, x).min(latest).max(0.0);
        }
        if let Some(x) = self.grip(ui, "Stop", right, right - inset + 0.5 * GRIP_WIDTH) {
            let earliest = round_time(span.start + MIN_SPAN_SECONDS);
            let stop = axis.snapped_time(ui, x).max(earliest);
            span.stop = (x < axis.pixels.max - 1.0).then_some(stop);
        }
        middle.clicked()
    }

    /// Returns the pointer's x while it is dragged.
    fn grip(&self, ui: &Ui, end: &str, x: f32, centre_x: f32) -> Option<f32> {
        let centre = pos2(centre_x, self.row.center().y);
        let reach = Rect::from_center_size(centre, vec2(GRIP_WIDTH, LANE_HEIGHT));
        let response = ui.interact(reach, ui.id().with(end), Sense::CLICK | Sense::DRAG);
        widgets::name_button(&response, true, format_args!("{end} of {}", self.name));
        let color = if response.hovered() {
            Color32::WHITE
        } else {
            self.color.to_opaque()
        };
        let mark = Rect::from_center_size(pos2(x, centre.y), vec2(3.0, LANE_HEIGHT - 5.0));
        ui.painter().rect_filled(mark, 1.5, color);
        let response = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        let pointer = response
            .interact_pointer_pos()
            .filter(|_| response.dragged());
        pointer.map(|pointer| pointer.x)
    }
}

//! Handles in the viewport, to pick, move and resize forces, emitters and colliders.

use std::f64::consts::TAU;

use egui::{Align2, Color32, CursorIcon, FontId, Painter, Pos2, Rect, Sense, Stroke, Ui, vec2};
use glam::{DVec2, DVec3};

use super::panel::Tab;
use super::viewport::to_glam;
use super::{Workspace, theme};
use crate::render::Camera;
use crate::scene::{Address, Animation, Block, Section};
use crate::table::quaternion;

const REACH: f32 = 11.0;

fn to_egui(point: DVec2) -> Pos2 {
    Pos2::new(point.x as f32, point.y as f32)
}

/// Keeps saved numbers short: about a ten-thousandth of the view.
fn tidy(value: f64, camera: &Camera) -> f64 {
    let steps = 10f64.powi(3 - camera.distance.log10().floor() as i32);
    (value * steps).round() / steps
}

pub fn show(ui: &Ui, area: Rect, camera: &Camera, workspace: &mut Workspace) {
    let (time, painter) = (workspace.machine.time, ui.painter().with_clip_rect(area));
    let place = |(address, block): (Address, &Block)| {
        let position = block.at(time).entry("position")?.value.vector();
        Some((address, position, to_egui(camera.project(position)?)))
            .filter(|(.., at)| area.contains(*at))
    };
    let mut handles: Vec<_> = workspace
        .document
        .scene
        .blocks()
        .filter_map(place)
        .collect();
    let in_scene_order = handles.clone();
    // The last is on top: the selected one, or else one of the open tab's.
    handles.sort_by_key(|(address, ..)| {
        (
            workspace.selected == Some(*address),
            workspace.tab == Tab::List(address.section),
        )
    });
    for (address, position, at) in handles {
        let response = ui
            .interact(
                Rect::from_center_size(at, vec2(REACH, REACH) * 2.0),
                egui::Id::new(address),
                Sense::CLICK | Sense::DRAG,
            )
            .on_hover_cursor(CursorIcon::Grab);
        let is_selected = workspace.selected == Some(address);
        if response.clicked() || response.drag_started() {
            // Another click on the same spot picks the next handle under it.
            let here: Vec<_> = in_scene_order
                .iter()
                .filter(|(.., other)| other.distance(at) < REACH)
                .map(|(address, ..)| *address)
                .collect();
            let next = here
                .iter()
                .cycle()
                .skip_while(|other| **other != address)
                .nth(usize::from(is_selected && response.clicked()));
            workspace.selected = next.copied();
            workspace.tab = next.map_or(workspace.tab, |address| Tab::List(address.section));
        }
        let is_lit = is_selected || response.hovered();
        let color = theme::section_color(address.section).gamma_multiply(
            if is_lit || workspace.tab == Tab::List(address.section) {
                1.0
            } else {
                0.45
            },
        );
        let Some(block) = workspace.document.scene.block_mut(address) else {
            continue;
        };
        if response.dragged() {
            let moved = camera.axes
                * to_glam(response.drag_delta().to_pos2()).extend(0.0)
                * camera.depth_of(position)
                / camera.focal;
            let entry = block.entry_mut("position").expect("it has a handle");
            let shift = |point: DVec3| {
                entry
                    .param
                    .clamp((point + moved).map(|value| tidy(value, camera)).into())
            };
            entry.value = shift(entry.value.vector());
            if let Some(Animation::Keyframes { keys, .. }) = &mut entry.animation {
                keys.iter_mut()
                    .for_each(|(_, key)| *key = shift(*key).vector());
            }
        }
        if is_lit {
            outline(
                &painter,
                camera,
                &block.at(time),
                Stroke::new(1.0, color.gamma_multiply(0.7)),
            );
            painter.text(
                at + vec2(10.0, -8.0),
                Align2::LEFT_BOTTOM,
                block.title(),
                FontId::proportional(13.0),
                color,
            );
        }
        painter.circle(
            at,
            if is_lit { 6.0 } else { 4.0 },
            if block.muted { theme::WELL } else { color },
            Stroke::new(1.5, Color32::from_black_alpha(170)),
        );
        if is_selected {
            size_handle(ui, &painter, camera, block, position, color);
        }
    }
}

fn size_name(block: &Block) -> Option<&'static str> {
    ["range", "radius"].into_iter().find(|name| {
        block
            .entry(name)
            .is_some_and(|entry| entry.value.vector().x > 0.0)
    })
}

fn size_handle(
    ui: &Ui,
    painter: &Painter,
    camera: &Camera,
    block: &mut Block,
    centre: DVec3,
    color: Color32,
) {
    let Some(name) = size_name(block) else { return };
    let Some(at) = camera
        .project(centre + camera.axes.x_axis * block.number(name))
        .map(to_egui)
    else {
        return;
    };
    let response = ui
        .interact(
            Rect::from_center_size(at, vec2(REACH, REACH)),
            egui::Id::new("size handle"),
            Sense::DRAG,
        )
        .on_hover_cursor(CursorIcon::ResizeHorizontal);
    painter.rect_filled(Rect::from_center_size(at, vec2(7.0, 7.0)), 1.0, color);
    if response.dragged() {
        let size = block.number(name)
            + f64::from(response.drag_delta().x) * camera.depth_of(centre) / camera.focal;
        block.set(name, tidy(size.max(0.002 * camera.distance), camera));
    }
}

/// A wire sketch of the block's extent.
fn outline(painter: &Painter, camera: &Camera, block: &Block, stroke: Stroke) {
    let centre = block.vector("position");
    let turn = match (block.entry("rotation"), block.entry("axis")) {
        (Some(rotation), _) => quaternion(rotation.value.vector()),
        (_, Some(axis)) => {
            glam::DQuat::from_rotation_arc(DVec3::Y, axis.value.vector().normalize_or(DVec3::Y))
        }
        _ => Default::default(),
    };
    let line = |from: DVec3, to: DVec3| {
        if let (Some(from), Some(to)) = (
            camera.project(centre + turn * from),
            camera.project(centre + turn * to),
        ) {
            painter.line_segment([to_egui(from), to_egui(to)], stroke);
        }
    };
    if let Some(radius) = size_name(block).map(|name| block.number(name)) {
        let is_round = size_name(block) == Some("range")
            || ["ball", "shell", "sphere", "plummer"].contains(&block.kind.name.as_str());
        for (first, second) in [
            (DVec3::X, DVec3::Z),
            (DVec3::X, DVec3::Y),
            (DVec3::Z, DVec3::Y),
        ]
        .into_iter()
        .take(if is_round { 3 } else { 1 })
        {
            let point = |step: u32| {
                radius
                    * (first * (f64::from(step) * TAU / 64.0).cos()
                        + second * (f64::from(step) * TAU / 64.0).sin())
            };
            (0..64).for_each(|step| line(point(step), point(step + 1)));
        }
    }
    if block.kind.section != Section::Force
        && let Some(size) = block.entry("size")
    {
        let corner = |bits: u32| {
            size.value.vector()
                * (DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0))) - 0.5)
        };
        (0..8).for_each(|bits| {
            [1, 2, 4]
                .into_iter()
                .filter(|bit| bits & bit == 0)
                .for_each(|bit| line(corner(bits), corner(bits | bit)))
        });
    }
    if block.entry("rotation").or(block.entry("axis")).is_some() {
        line(DVec3::ZERO, DVec3::Y * 0.12 * camera.distance);
    }
}

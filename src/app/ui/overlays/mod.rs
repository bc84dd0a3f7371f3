//! What floats over the picture: the tools, messages, the legend and the tour's caption.

mod toolbar;

use egui::{Align2, Area, Color32, Context, Id, Label, Rect, RichText, Sense, Sides, Ui, vec2};

use super::notices::Notices;
use super::status::Playback;
use super::theme;
use super::widgets::format_number;
use crate::app::document::{Document, RecoveredScene};
use crate::render::palette;
use crate::scene::Scene;
use crate::scene::params::{Look, LookColor};
pub use toolbar::toolbar;

const LEGEND_WIDTH: f32 = 180.0;
const LEGEND_BAR_HEIGHT: f32 = 10.0;
const LEGEND_SLICES: u8 = 60;

fn float(context: &Context, name: &str, area: Rect, corner: Align2, add: impl FnOnce(&mut Ui)) {
    let id = Id::new(name);
    let before = context.memory(|memory| memory.area_rect(id));
    let shown = Area::new(id)
        .pivot(corner)
        .fixed_pos(corner.pos_in_rect(&area.shrink(12.0)))
        .show(context, add);
    // egui places it by its size in the pass before, and a slow frame would show it out of place.
    let size = shown.response.rect.size();
    if before.is_none_or(|before| (before.size() - size).length() > 1.0) {
        context.request_discard("a floating area changed its size");
        // egui refuses that in a frame's second pass, and a paused window would draw no other.
        context.request_repaint();
    }
}

pub fn caption(context: &Context, area: Rect, document: &Document, opacity: f32) {
    let inner = area.shrink(28.0);
    float(context, "caption", inner, Align2::LEFT_BOTTOM, |ui| {
        ui.set_opacity(opacity);
        ui.set_max_width(area.width() - 100.0);
        let card = theme::card().fill(Color32::from_black_alpha(110));
        card.inner_margin(14).show(ui, |ui| {
            let title = RichText::new(document.title());
            ui.label(title.size(34.0).color(Color32::WHITE));
            ui.label(RichText::new(document.scene.description()).size(17.0));
        });
    });
}

/// The first system whose look asks for a legend.
pub fn legend_system(scene: &Scene) -> Option<usize> {
    (0..scene.systems.len()).find(|system| {
        let look = scene.look_of(*system);
        let entry = look.entry(Look::LEGEND.name);
        look.get(Look::LEGEND) && entry.is_some_and(|entry| look.uses(&entry.param))
    })
}

pub fn legend(context: &Context, area: Rect, scene: &Scene, color_range: [f32; 2]) {
    let Some(system) = legend_system(scene) else {
        return;
    };
    let look = Look::of(&scene.look_of(system));
    float(context, "legend", area, Align2::RIGHT_BOTTOM, |ui| {
        theme::pill().show(ui, |ui| {
            ui.set_width(LEGEND_WIDTH);
            if scene.systems.len() > 1 {
                ui.add(Label::new(theme::small(&scene.systems[system].name)).truncate());
            }
            legend_contents(ui, &look, color_range);
        });
    });
}

fn legend_contents(ui: &mut Ui, look: &Look, color_range: [f32; 2]) {
    let range = color_range.map(f64::from);
    let (title, [low, high]) = match look.color {
        LookColor::Speed => ("Speed, m/s", range.map(format_number)),
        LookColor::Density => ("Relative density", range.map(f64::exp2).map(format_number)),
        LookColor::Heat => ("Heat", range.map(format_number)),
        LookColor::Age => ("Age", ["old".into(), "new".into()]),
        _ => ("Species", ["first".into(), "last".into()]),
    };
    ui.label(title);
    let (bar, _) = ui.allocate_exact_size(vec2(LEGEND_WIDTH, LEGEND_BAR_HEIGHT), Sense::hover());
    let slice_size = vec2(LEGEND_WIDTH / f32::from(LEGEND_SLICES), LEGEND_BAR_HEIGHT);
    for index in 0..LEGEND_SLICES {
        let corner = bar.min + vec2(f32::from(index) * slice_size.x, 0.0);
        let along = f64::from(index) / f64::from(LEGEND_SLICES - 1);
        let color = theme::color32(palette::sample(look, along));
        let slice = Rect::from_min_size(corner, slice_size);
        ui.painter().rect_filled(slice, 0.0, color);
    }
    let left = |ui: &mut Ui| ui.label(theme::small(low));
    let right = |ui: &mut Ui| ui.label(theme::small(high));
    Sides::new().show(ui, left, right);
}

/// The place at the bottom of the picture for the messages below.
pub fn message_stack(context: &Context, area: Rect, add: impl FnOnce(&mut Ui)) {
    float(context, "notices", area, Align2::CENTER_BOTTOM, |ui| {
        ui.set_max_width((area.width() - 60.0).clamp(100.0, 620.0));
        add(ui);
    });
}

fn message(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    theme::pill().show(ui, |ui| ui.horizontal_wrapped(add));
}

pub fn notice(ui: &mut Ui, notices: &mut Notices) {
    notices.expire(ui.ctx().time());
    if !notices.is_empty() {
        message(ui, |ui| notices.show(ui));
    }
}

pub fn playback_status(ui: &mut Ui, playback: &Playback) {
    if let Some(frames) = playback.recorded_frames {
        message(ui, |ui| {
            let text = format!("⏺ Recording: {frames} frames. F9 stops.");
            ui.label(RichText::new(text).color(theme::ERROR));
        });
    } else if playback.is_preparing {
        message(ui, |ui| {
            ui.spinner();
            ui.label(theme::small("Preparing…"));
        });
    } else if playback.is_touring {
        message(ui, |ui| {
            ui.label(theme::small("The tour resumes when left alone. T ends it."));
        });
    }
}

pub fn recovery_offer(ui: &mut Ui, offer: &mut Option<RecoveredScene>, document: &mut Document) {
    let Some(recovered) = offer else { return };
    let name = &recovered.loaded.name;
    let text = format!("There are unsaved changes to “{name}” from last time.");
    let mut restore = false;
    let mut discard = false;
    message(ui, |ui| {
        ui.label(text);
        restore = ui.button("Restore").clicked();
        discard = ui.button("Discard").clicked();
    });
    if restore {
        document.open_unsaved(recovered.loaded.clone());
    }
    if restore || discard {
        recovered.remove_file();
        *offer = None;
    }
}

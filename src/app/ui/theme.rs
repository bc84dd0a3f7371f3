//! Colours, type and spacing.

use egui::style::{HandleShape, ScrollStyle, Spacing, WidgetVisuals};
use egui::{
    Color32, CornerRadius, FontId, Frame, Label, Margin, RichText, Stroke, TextStyle, Visuals, vec2,
};
use glam::DVec3;

use crate::profile::Activity;
use crate::scene::Section;

pub const ACCENT: Color32 = Color32::from_rgb(255, 168, 88);
pub const TEXT: Color32 = Color32::from_rgb(222, 226, 235);
pub const DIM: Color32 = Color32::from_rgb(146, 153, 170);
pub const PANEL: Color32 = Color32::from_rgba_premultiplied(15, 17, 24, 244);
pub const CARD: Color32 = Color32::from_rgb(27, 30, 41);
pub const WELL: Color32 = Color32::from_rgb(10, 11, 16);
const FIELD: Color32 = Color32::from_rgb(33, 36, 49);
pub const LINE: Color32 = Color32::from_rgb(46, 51, 66);
pub const ERROR: Color32 = Color32::from_rgb(255, 122, 122);
pub const GOOD: Color32 = Color32::from_rgb(120, 220, 160);
/// Marks what is being played: signals, and values that a cue or OSC holds.
pub const LIVE: Color32 = Color32::from_rgb(255, 130, 200);
/// Marks a system's own value of a key of the look.
pub const OVERRIDE: Color32 = GOOD;

pub const AXES: [(&str, Color32); 3] = [("X", ERROR), ("Y", GOOD), ("Z", GRAPHICS)];

pub const CPU: Color32 = Color32::from_rgb(170, 150, 240);
pub const COMPUTE: Color32 = ACCENT;
pub const GRAPHICS: Color32 = Color32::from_rgb(88, 178, 255);
/// Time in which both queues work.
pub const OVERLAP: Color32 = GOOD;

pub fn activity_color(activity: Activity) -> Color32 {
    match activity {
        Activity::Host => CPU,
        Activity::Stepping => COMPUTE,
        Activity::Drawing => GRAPHICS,
        Activity::Waiting => LINE,
    }
}

pub fn section_color(section: Section) -> Color32 {
    match section {
        Section::Emitter => GOOD,
        Section::Collider => GRAPHICS,
        _ => ACCENT,
    }
}

pub fn color32(srgb: DVec3) -> Color32 {
    let [red, green, blue] = (srgb * 255.0).round().to_array().map(|byte| byte as u8);
    Color32::from_rgb(red, green, blue)
}

pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        let fonts = &mut style.text_styles;
        fonts.insert(TextStyle::Heading, FontId::proportional(20.0));
        fonts.insert(TextStyle::Body, FontId::proportional(13.5));
        fonts.insert(TextStyle::Button, FontId::proportional(13.5));
        fonts.insert(TextStyle::Small, FontId::proportional(11.5));
        fonts.insert(TextStyle::Monospace, FontId::monospace(11.5));
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.35;
        set_spacing(&mut style.spacing);
        set_visuals(&mut style.visuals);
    });
}

fn set_spacing(spacing: &mut Spacing) {
    spacing.item_spacing = vec2(6.0, 5.0);
    spacing.button_padding = vec2(7.0, 3.0);
    spacing.interact_size = vec2(28.0, 21.0);
    spacing.slider_rail_height = 4.0;
    spacing.tooltip_width = 300.0;
    spacing.combo_height = 420.0;
    // A floating bar would cover each row's menu.
    spacing.scroll = ScrollStyle::solid();
    spacing.scroll.bar_width = 6.0;
    spacing.scroll.bar_inner_margin = 3.0;
}

fn set_visuals(visuals: &mut Visuals) {
    visuals.window_fill = CARD;
    visuals.window_stroke = Stroke::new(1.0, LINE);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.extreme_bg_color = WELL;
    visuals.text_edit_bg_color = Some(FIELD);
    visuals.faint_bg_color = CARD;
    visuals.weak_text_color = Some(DIM);
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = HandleShape::Rect { aspect_ratio: 0.55 };
    visuals.selection.bg_fill = Color32::from_rgb(150, 92, 40);
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    // Each blink would wake a paused window for a whole frame.
    visuals.text_cursor.blink = false;

    let widgets = &mut visuals.widgets;
    widgets.noninteractive.fg_stroke.color = TEXT;
    widgets.noninteractive.bg_stroke.color = LINE;
    set_widget_visuals(&mut widgets.inactive, Color32::from_rgb(40, 44, 58));
    set_widget_visuals(&mut widgets.hovered, Color32::from_rgb(56, 60, 74));
    set_widget_visuals(&mut widgets.active, Color32::from_rgb(70, 74, 88));
    set_widget_visuals(&mut widgets.open, Color32::from_rgb(56, 60, 74));
}

fn set_widget_visuals(visuals: &mut WidgetVisuals, fill: Color32) {
    visuals.bg_fill = fill;
    visuals.weak_bg_fill = fill;
    visuals.corner_radius = CornerRadius::same(5);
    visuals.expansion = 0.0;
    visuals.fg_stroke.color = TEXT;
}

pub fn panel() -> Frame {
    Frame::new()
        .fill(PANEL)
        .inner_margin(Margin::symmetric(12, 10))
}

pub fn card() -> Frame {
    Frame::new().fill(CARD).corner_radius(8).inner_margin(8)
}

pub fn dialog() -> Frame {
    card().inner_margin(18)
}

/// For things that float over the picture.
pub fn pill() -> Frame {
    Frame::new()
        .fill(PANEL)
        .stroke(Stroke::new(1.0, LINE))
        .corner_radius(9)
        .inner_margin(Margin::symmetric(8, 5))
}

pub fn small(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(DIM)
}

pub fn heading(ui: &mut egui::Ui, text: &str) {
    ui.add_space(5.0);
    let text = small(text.to_uppercase()).extra_letter_spacing(1.0);
    ui.add(Label::new(text).truncate());
}

//! Colours, type and spacing.

use egui::{Color32, CornerRadius, FontId, Frame, Margin, RichText, Stroke, TextStyle, vec2};

use crate::scene::Section;

pub const ACCENT: Color32 = Color32::from_rgb(255, 168, 88);
pub const TEXT: Color32 = Color32::from_rgb(222, 226, 235);
pub const DIM: Color32 = Color32::from_rgb(146, 153, 170);
pub const PANEL: Color32 = Color32::from_rgba_premultiplied(15, 17, 24, 244);
pub const CARD: Color32 = Color32::from_rgb(27, 30, 41);
pub const WELL: Color32 = Color32::from_rgb(10, 11, 16);
pub const LINE: Color32 = Color32::from_rgb(46, 51, 66);
pub const ERROR: Color32 = Color32::from_rgb(255, 122, 122);
pub const GOOD: Color32 = Color32::from_rgb(120, 220, 160);

pub const CPU: Color32 = Color32::from_rgb(170, 150, 240);
pub const COMPUTE: Color32 = ACCENT;
pub const GRAPHICS: Color32 = Color32::from_rgb(88, 178, 255);

pub fn section_color(section: Section) -> Color32 {
    match section {
        Section::Emitter => GOOD,
        Section::Collider => GRAPHICS,
        _ => ACCENT,
    }
}

pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        let sizes = [
            (TextStyle::Heading, 20.0),
            (TextStyle::Body, 13.5),
            (TextStyle::Button, 13.5),
            (TextStyle::Small, 11.5),
        ];
        style
            .text_styles
            .extend(sizes.map(|(text, size)| (text, FontId::proportional(size))));
        style
            .text_styles
            .insert(TextStyle::Monospace, FontId::monospace(11.5));
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.35;
        let spacing = &mut style.spacing;
        (
            spacing.item_spacing,
            spacing.button_padding,
            spacing.interact_size,
        ) = (vec2(6.0, 5.0), vec2(7.0, 3.0), vec2(28.0, 21.0));
        (
            spacing.slider_rail_height,
            spacing.tooltip_width,
            spacing.combo_height,
        ) = (4.0, 300.0, 420.0);

        // A floating bar would cover each row's menu.
        spacing.scroll = egui::style::ScrollStyle {
            bar_width: 6.0,
            bar_inner_margin: 3.0,
            ..egui::style::ScrollStyle::solid()
        };

        let visuals = &mut style.visuals;
        (
            visuals.window_fill,
            visuals.window_stroke,
            visuals.window_corner_radius,
        ) = (CARD, Stroke::new(1.0, LINE), CornerRadius::same(10));
        (
            visuals.extreme_bg_color,
            visuals.faint_bg_color,
            visuals.weak_text_color,
        ) = (WELL, CARD, Some(DIM));
        (visuals.slider_trailing_fill, visuals.handle_shape) =
            (true, egui::style::HandleShape::Rect { aspect_ratio: 0.55 });
        (visuals.selection.bg_fill, visuals.selection.stroke) = (
            Color32::from_rgb(150, 92, 40),
            Stroke::new(1.0, Color32::WHITE),
        );
        // Each blink would wake a paused window for a whole frame.
        visuals.text_cursor.blink = false;
        let widgets = &mut visuals.widgets;
        (
            widgets.noninteractive.fg_stroke.color,
            widgets.noninteractive.bg_stroke.color,
        ) = (TEXT, LINE);
        for (look, fill) in [
            (&mut widgets.inactive, 44),
            (&mut widgets.hovered, 60),
            (&mut widgets.active, 74),
            (&mut widgets.open, 60),
        ] {
            let fill = Color32::from_rgb(fill - 4, fill, fill + 14);
            (
                look.bg_fill,
                look.weak_bg_fill,
                look.corner_radius,
                look.expansion,
            ) = (fill, fill, CornerRadius::same(5), 0.0);
            look.fg_stroke.color = TEXT;
        }
    });
}

pub fn panel() -> Frame {
    Frame::new()
        .fill(PANEL)
        .inner_margin(Margin::symmetric(12, 10))
}

pub fn card() -> Frame {
    Frame::new().fill(CARD).corner_radius(8).inner_margin(8)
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
    ui.label(small(text.to_uppercase()).extra_letter_spacing(1.0));
}

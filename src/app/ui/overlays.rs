//! What floats over the picture: the tools, notices, the legend and the tour's caption.

use egui::{Align2, Area, Color32, Context, Rect, RichText, Sense, Slider, Ui, vec2};

use super::viewport::{TOOL_RADII, Tool};
use super::widgets::format_number;
use super::{Workspace, theme};
use crate::render::palette;
use crate::scene::Section;

const NOTICE_SECONDS: f64 = 4.0;
/// In a narrower picture the tool bar would cover the panel. The keys still work.
const ROOM_FOR_TOOLS: f32 = 310.0;
const ROOM_FOR_SLIDERS: f32 = 520.0;

fn float(context: &Context, name: &str, area: Rect, corner: Align2, add: impl FnOnce(&mut Ui)) {
    Area::new(egui::Id::new(name))
        .pivot(corner)
        .fixed_pos(corner.pos_in_rect(&area.shrink(12.0)))
        .show(context, add);
}

pub fn show(context: &Context, area: Rect, workspace: &mut Workspace) {
    if let Some(opacity) = workspace.machine.caption {
        let document = &workspace.document;
        float(
            context,
            "caption",
            area.shrink(28.0),
            Align2::LEFT_BOTTOM,
            |ui| {
                ui.set_opacity(opacity);
                ui.set_max_width(area.width() - 100.0);
                theme::card()
                    .fill(Color32::from_black_alpha(110))
                    .inner_margin(14)
                    .show(ui, |ui| {
                        ui.label(
                            RichText::new(document.title())
                                .size(34.0)
                                .color(Color32::WHITE),
                        );
                        ui.label(RichText::new(document.scene.description()).size(17.0));
                    });
            },
        );
        return;
    }
    if workspace.hidden {
        return;
    }
    if area.width() > ROOM_FOR_TOOLS {
        float(context, "tools", area, Align2::CENTER_TOP, |ui| {
            drop(theme::pill().show(ui, |ui| {
                ui.horizontal(|ui| tools(ui, workspace, area.width() > ROOM_FOR_SLIDERS))
            }))
        });
    }
    let look = &workspace.document.scene[Section::Look];
    if look.flag("legend")
        && look
            .entry("legend")
            .is_some_and(|entry| look.uses(&entry.param))
    {
        float(context, "legend", area, Align2::RIGHT_BOTTOM, |ui| {
            drop(theme::pill().show(ui, |ui| legend(ui, workspace)))
        });
    }
    notices(context, area, workspace);
}

fn tools(ui: &mut Ui, workspace: &mut Workspace, with_sliders: bool) {
    let viewport = &mut workspace.viewport;
    (
        ui.spacing_mut().item_spacing.x,
        ui.spacing_mut().slider_width,
    ) = (3.0, 56.0);
    for tool in Tool::ALL {
        let help = if tool == Tool::Orbit {
            "Drag to turn the camera. The right button always does."
        } else {
            "Hold the left button in the picture."
        };
        ui.selectable_value(&mut viewport.tool, tool, format!("{tool:?}"))
            .on_hover_text(format!("{help} ({})", tool.key().name()));
    }
    if !with_sliders {
        return;
    }
    ui.separator();
    for (name, value, range, help) in [
        (
            "Size",
            &mut viewport.radius,
            TOOL_RADII,
            "The tool's radius ([ and ])",
        ),
        (
            "Force",
            &mut viewport.strength,
            0.1..=10.0,
            "The tool's strength",
        ),
    ] {
        ui.label(theme::small(name));
        ui.add(
            Slider::new(value, range)
                .logarithmic(true)
                .show_value(false),
        )
        .on_hover_text(help);
    }
}

fn legend(ui: &mut Ui, workspace: &Workspace) {
    const WIDTH: f32 = 180.0;
    let (look, [low, high]) = (
        &workspace.document.scene[Section::Look],
        workspace.machine.color_range.map(f64::from),
    );
    let (title, ends) = match look.choice("color") {
        "speed" => ("Speed, m/s", [low, high].map(format_number)),
        "density" => (
            "Relative density",
            [low.exp2(), high.exp2()].map(format_number),
        ),
        "age" => ("Age", ["old".into(), "new".into()]),
        _ => ("Species", ["first".into(), "last".into()]),
    };
    ui.set_width(WIDTH);
    ui.label(title);
    let (bar, _) = ui.allocate_exact_size(vec2(WIDTH, 10.0), Sense::hover());
    for step in 0..60u8 {
        let slice = Rect::from_min_size(
            bar.min + vec2(f32::from(step) * WIDTH / 60.0, 0.0),
            vec2(WIDTH / 60.0, 10.0),
        );
        ui.painter().rect_filled(
            slice,
            0.0,
            theme::color32(palette::sample(look, f64::from(step) / 59.0)),
        );
    }
    let [low, high] = ends;
    egui::Sides::new().show(
        ui,
        |ui| ui.label(theme::small(low)),
        |ui| ui.label(theme::small(high)),
    );
}

fn notices(context: &Context, area: Rect, workspace: &mut Workspace) {
    let now = context.time();
    workspace.notice.take_if(|notice| {
        now - *notice.since.get_or_insert(now) > NOTICE_SECONDS && !notice.is_error
    });
    let line = |ui: &mut Ui, add: &mut dyn FnMut(&mut Ui)| {
        drop(theme::pill().show(ui, |ui| ui.horizontal_wrapped(add)))
    };
    float(context, "notices", area, Align2::CENTER_BOTTOM, |ui| {
        ui.set_max_width((area.width() - 60.0).clamp(100.0, 620.0));
        if let Some((text, is_error)) = workspace
            .notice
            .as_ref()
            .map(|notice| (notice.text.clone(), notice.is_error))
        {
            context.request_repaint_after_secs(if is_error { 3600.0 } else { 1.0 });
            line(ui, &mut |ui| {
                ui.label(RichText::new(&text).color(if is_error {
                    theme::ERROR
                } else {
                    theme::TEXT
                }));
                workspace
                    .notice
                    .take_if(|_| is_error && ui.button("Dismiss").clicked());
            });
        }
        if let Some(frames) = workspace.machine.recorded_frames {
            line(ui, &mut |ui| {
                drop(
                    ui.label(
                        RichText::new(format!("⏺ Recording: {frames} frames. F9 stops."))
                            .color(theme::ERROR),
                    ),
                )
            });
        } else if workspace.machine.is_preparing && !workspace.controls.paused {
            line(ui, &mut |ui| {
                drop((ui.spinner(), ui.label(theme::small("Preparing…"))))
            });
        } else if workspace.machine.is_touring {
            line(ui, &mut |ui| {
                drop(ui.label(theme::small("The tour resumes when left alone. T ends it.")))
            });
        }
        // Lowest, so that no passing notice moves its buttons.
        if let Some(name) = workspace
            .leftover
            .as_ref()
            .map(|leftover| leftover.opening.name.clone())
        {
            line(ui, &mut |ui| {
                ui.label(format!(
                    "There are unsaved changes to “{name}” from last time."
                ));
                let (restore, discard) = (
                    ui.button("Restore").clicked(),
                    ui.button("Discard").clicked(),
                );
                if let Some(opening) =
                    workspace
                        .leftover
                        .take_if(|_| restore || discard)
                        .map(|leftover| {
                            leftover.remove_file();
                            leftover.opening
                        })
                    && restore
                {
                    workspace.document.open_unsaved(opening);
                }
            });
        }
    });
}

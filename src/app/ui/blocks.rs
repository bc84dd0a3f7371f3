//! The lists of forces, emitters and colliders, as cards.

use egui::collapsing_header::CollapsingState;
use egui::{Align, Button, Layout, RichText, Ui};

use super::{Workspace, custom, theme, widgets};
use crate::scene::{Address, Block, Kind, Origin, Section};

pub fn remove(workspace: &mut Workspace, Address { section, index }: Address) {
    let blocks = workspace.document.scene.list_mut(section);
    if blocks.len() > *section.count().start() && index < blocks.len() {
        blocks.remove(index);
        workspace.selected = None;
    }
}

fn add(workspace: &mut Workspace, section: Section, index: usize, block: Block) {
    workspace.document.scene.list_mut(section).insert(
        index,
        Block {
            origin: Origin(None),
            ..block
        },
    );
    workspace.selected = Some(Address { section, index });
}

/// A new block that shows what it does at once: at the camera's target, and with a life to be seen in.
fn starter(kind: &'static Kind, workspace: &Workspace) -> Block {
    let mut block = if kind.is_custom() {
        custom::starter(kind)
    } else {
        Block::new(kind)
    };
    if block.entry("position").is_some() && kind.name != "plane" {
        block.set(
            "position",
            (workspace.document.scene[Section::Camera].vector("target") * 100.0).round() / 100.0,
        );
    }
    if kind.section == Section::Emitter
        && workspace.document.scene.model() == "free"
        && !["plummer", "galaxy", "text", "file", "block"].contains(&kind.name.as_str())
    {
        block.set("lifetime", 4.0);
        block.set("speed", 0.6);
        block.set("spread", 25.0);
        block
            .entry_mut("radius")
            .into_iter()
            .for_each(|radius| radius.value = 0.3.into());
    }
    block
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, section: Section) {
    let (count, most) = (
        workspace.document.scene.list(section).len(),
        *section.count().end(),
    );
    ui.horizontal(|ui| {
        ui.add_enabled_ui(count < most, |ui| {
            ui.menu_button(format!("➕ Add {}", section.key()), |ui| {
                for kind in section.kinds() {
                    if ui.button(kind.label()).on_hover_text(&kind.about).clicked() {
                        add(workspace, section, count, starter(kind, workspace));
                    }
                }
            })
        });
        ui.label(theme::small(format!("{count} of at most {most}")));
    });
    if count == 0 {
        ui.label(
            RichText::new(format!("This scene has no {}s yet.", section.key())).color(theme::DIM),
        );
    }
    let mut index = 0;
    while index < workspace.document.scene.list(section).len() {
        ui.push_id((section, index), |ui| {
            card(ui, workspace, Address { section, index })
        });
        index += 1;
    }
}

fn card(ui: &mut Ui, workspace: &mut Workspace, address: Address) {
    let (section, time, is_selected) = (
        address.section,
        workspace.machine.time,
        workspace.selected == Some(address),
    );
    let count = workspace.document.scene.list(section).len();
    let mut state = CollapsingState::load_with_default_open(
        ui.ctx(),
        ui.id().with("card"),
        section == Section::Force || count == 1,
    );
    // Selecting a block elsewhere opens its card and brings it into view, once.
    let newly_selected = ui.data_mut(|data| {
        std::mem::replace(data.get_temp_mut_or_default::<bool>(ui.id()), is_selected)
    }) != is_selected
        && is_selected;
    if newly_selected {
        state.set_open(true);
    }
    let color = theme::section_color(section);
    let Some(block) = workspace.document.scene.block_mut(address) else {
        return;
    };
    let (mut duplicate, mut removed, mut select) = (false, false, false);
    let frame = theme::card().stroke(egui::Stroke::new(
        1.0,
        if is_selected { color } else { theme::CARD },
    ));
    let card = frame.show(ui, |ui| {
        ui.horizontal(|ui| {
            state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                let mut icon = |enabled, face: &str, help: String| {
                    let response = ui
                        .add_enabled(enabled, Button::new(face).frame_when_inactive(false))
                        .on_hover_text(&help);
                    response.widget_info(|| {
                        egui::WidgetInfo::labeled(egui::WidgetType::Button, enabled, &help)
                    });
                    response.clicked()
                };
                removed = icon(
                    count > *section.count().start(),
                    "🗑",
                    format!("Remove {}", block.title()),
                );
                duplicate = icon(
                    count < *section.count().end(),
                    "🗐",
                    format!("Duplicate {}", block.title()),
                );
                block.muted ^= icon(
                    true,
                    if block.muted { "🔇" } else { "🔊" },
                    format!(
                        "{} {}",
                        if block.muted { "Unmute" } else { "Mute" },
                        block.title()
                    ),
                );
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let title = RichText::new(block.title())
                        .size(15.0)
                        .color(if block.muted { theme::DIM } else { color });
                    select = ui
                        .add(
                            egui::Label::new(title)
                                .truncate()
                                .sense(egui::Sense::click()),
                        )
                        .on_hover_text(&block.kind.about)
                        .clicked();
                });
            });
        });
        state.show_body_unindented(ui, |ui| body(ui, block, time, is_selected));
    });
    if newly_selected {
        card.response.scroll_to_me(None);
    }
    if duplicate {
        let copy = block.clone();
        add(workspace, section, address.index + 1, copy);
    } else if removed {
        remove(workspace, address);
    } else if select {
        workspace.selected = (!is_selected).then_some(address);
    }
}

fn body(ui: &mut Ui, block: &mut Block, time: f64, is_selected: bool) {
    if is_selected {
        ui.horizontal(|ui| {
            let name = widgets::label(ui, "Name", "", theme::TEXT)
                .on_hover_text("What the panel calls it.");
            widgets::text_field(ui, &mut block.name, ui.available_width()).labelled_by(name.id);
        });
    }
    if block.kind.section != Section::Force {
        kind_row(ui, block, "Shape");
    }
    super::rows::grouped_rows(ui, block, time, |_| true);
    if block.kind.is_custom() {
        custom::editor(ui, block);
    }
}

pub fn kind_row(ui: &mut Ui, block: &mut Block, name: &str) {
    let mut kind = block.kind;
    ui.horizontal(|ui| {
        let name = widgets::label(ui, name, "", theme::TEXT).on_hover_text(&kind.about);
        let kinds: Vec<_> = kind.section.kinds().iter().collect();
        widgets::choice(ui, ui.available_width(), &mut kind, &kinds, Kind::label)
            .labelled_by(name.id);
    });
    if kind != block.kind {
        block.set_kind(kind);
    }
}

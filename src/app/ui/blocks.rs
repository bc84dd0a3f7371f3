//! The lists of forces, emitters and colliders, as cards.

use egui::collapsing_header::{CollapsingState, paint_default_icon};
use egui::{Align, Label, Layout, RichText, Sense, Stroke, Ui};

use super::action::FileOperation;
use super::rows::{RowContext, grouped_rows};
use super::view_state::Selection;
use super::{custom, events, meshes, scope, theme, widgets};
use crate::scene::params::{Camera, Collider, ColliderKind, Emitter, EmitterKind};
use crate::scene::{Address, Block, Kind, Origin, Scene, Section};
use crate::sim::solvers;

/// Emitters that lay out a shape, and do not spray.
const SHAPE_EMITTERS: [EmitterKind; 5] = [
    EmitterKind::Plummer,
    EmitterKind::Galaxy,
    EmitterKind::Text,
    EmitterKind::File,
    EmitterKind::Block,
];

/// What a click on a card's header asks for.
enum CardAction {
    Remove,
    Duplicate,
    ToggleSelection,
}

pub fn remove(scene: &mut Scene, selection: &mut Selection, address: Address) {
    let Some(blocks) = scene.list_mut(address.system, address.section) else {
        return;
    };
    let fewest = *address.section.count().start();
    if blocks.len() > fewest && address.index < blocks.len() {
        blocks.remove(address.index);
        selection.block = None;
    }
}

pub fn insert(scene: &mut Scene, selection: &mut Selection, address: Address, mut block: Block) {
    block.origin = Origin(None);
    if let Some(blocks) = scene.list_mut(address.system, address.section) {
        blocks.insert(address.index, block);
        selection.block = Some(address);
    }
}

/// A new block that shows what it does at once: at the camera's target, and with a life to be seen in.
pub fn new_block(kind: &'static Kind, scene: &Scene, system: usize) -> Block {
    let mut block = if kind.is_custom() {
        custom::starter(kind)
    } else {
        Block::new(kind)
    };
    if kind != ColliderKind::Plane.kind()
        && let Some(position) = block.entry_mut(Emitter::POSITION.name)
    {
        let target = scene.camera.get(Camera::TARGET);
        position.value = position
            .param
            .clamp(((target * 100.0).round() / 100.0).into());
    }
    if kind == ColliderKind::Mesh.kind() {
        block.set(Collider::WIDTH, meshes::fitting_width(scene));
    }
    let sprays =
        kind.section == Section::Emitter && !SHAPE_EMITTERS.contains(&EmitterKind::of(&block));
    if sprays && !solvers::properties(scene.system(system), false).interacts {
        block.set(Emitter::LIFETIME, 4.0);
        block.set(Emitter::SPEED, 0.6);
        block.set(Emitter::SPREAD, 25.0);
        if let Some(radius) = block.entry_mut(Emitter::RADIUS.name) {
            radius.value = 0.3.into();
        }
    }
    block
}

pub fn show(
    ui: &mut Ui,
    scene: &mut Scene,
    selection: &mut Selection,
    section: Section,
    time: f64,
) {
    let system = selection.owner_of(section);
    let count = scene.section(system, section).len();
    let most = *section.count().end();
    ui.horizontal(|ui| {
        ui.add_enabled_ui(count < most, |ui| {
            let title = format!("➕ Add {}", section.key());
            ui.menu_button(title, |ui| add_menu(ui, scene, selection, section));
        });
        ui.label(theme::small(format!("{count} of at most {most}")));
    });
    if count == 0 {
        let text = format!("This scene has no {}s yet.", section.key());
        ui.label(RichText::new(text).color(theme::DIM));
    }
    // A card may add or remove a block, so the length is read each time.
    let mut index = 0;
    while index < scene.section(system, section).len() {
        let address = Address {
            system,
            section,
            index,
        };
        ui.push_id(address, |ui| {
            card(ui, scene, selection, address, time);
        });
        index += 1;
    }
}

fn add_menu(ui: &mut Ui, scene: &mut Scene, selection: &mut Selection, section: Section) {
    for kind in section.kinds() {
        if ui.button(kind.label()).on_hover_text(&kind.about).clicked() {
            let block = new_block(kind, scene, selection.system());
            let system = selection.owner_of(section);
            let index = scene.section(system, section).len();
            insert(
                scene,
                selection,
                Address {
                    system,
                    section,
                    index,
                },
                block,
            );
        }
    }
}

fn card(ui: &mut Ui, scene: &mut Scene, selection: &mut Selection, address: Address, time: f64) {
    let section = address.section;
    let system = address.system;
    let count = scene.section(system, section).len();
    let names: Vec<_> = scene
        .systems
        .iter()
        .map(|system| system.name.clone())
        .collect();
    let other_systems = &events::other_systems(scene, system);
    let context = RowContext {
        time,
        other_systems,
        is_override: false,
    };
    let has_heat =
        system.is_some_and(|index| solvers::properties(scene.system(index), false).has_heat());
    let Some(block) = scene.block_mut(address) else {
        return;
    };
    let starts_open = section == Section::Force || count == 1;
    let id = ui.id().with("card");
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, starts_open);

    // Selecting a block elsewhere opens its card and brings it into view, once.
    let is_selected = selection.block == Some(address);
    let was_selected = ui.data(|data| data.get_temp(ui.id())).unwrap_or(false);
    ui.data_mut(|data| data.insert_temp(ui.id(), is_selected));
    let is_newly_selected = is_selected && !was_selected;
    if is_newly_selected {
        state.set_open(true);
    }

    let outline = if is_selected {
        theme::section_color(section)
    } else {
        theme::CARD
    };
    let mut action = None;
    let frame = theme::card().stroke(Stroke::new(1.0, outline));
    let card = frame.show(ui, |ui| {
        ui.horizontal(|ui| {
            state.show_toggle_button(ui, paint_default_icon);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                action = header(ui, block, section, count);
            });
        });
        state.show_body_unindented(ui, |ui| {
            if body(ui, block, context, &names, is_selected, has_heat) {
                let collider = address.index;
                selection.wanted_file = Some(FileOperation::ChooseMesh { collider });
            }
        });
    });
    if is_newly_selected {
        card.response.scroll_to_me(None);
    }
    match action {
        Some(CardAction::Duplicate) => {
            let copy = block.clone();
            let index = address.index + 1;
            insert(
                scene,
                selection,
                Address {
                    system,
                    section,
                    index,
                },
                copy,
            );
        }
        Some(CardAction::Remove) => remove(scene, selection, address),
        Some(CardAction::ToggleSelection) if is_selected => selection.block = None,
        Some(CardAction::ToggleSelection) => selection.block = Some(address),
        None => {}
    }
}

/// From right to left. `count` is the number of blocks in the section.
fn header(ui: &mut Ui, block: &mut Block, section: Section, count: usize) -> Option<CardAction> {
    ui.spacing_mut().item_spacing.x = 2.0;
    let title = block.title();
    let mut action = None;
    let can_remove = count > *section.count().start();
    if widgets::icon_button(ui, can_remove, "🗑", &format!("Remove {title}")).clicked() {
        action = Some(CardAction::Remove);
    }
    let can_add = count < *section.count().end();
    if widgets::icon_button(ui, can_add, "🗐", &format!("Duplicate {title}")).clicked() {
        action = Some(CardAction::Duplicate);
    }
    let face = if block.muted { "🔇" } else { "🔊" };
    let verb = if block.muted { "Unmute" } else { "Mute" };
    if widgets::icon_button(ui, true, face, &format!("{verb} {title}")).clicked() {
        block.muted = !block.muted;
    }
    let color = if block.muted {
        theme::DIM
    } else {
        theme::section_color(section)
    };
    let text = RichText::new(title).size(15.0).color(color);
    let label = Label::new(text).truncate().sense(Sense::click());
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        if ui.add(label).on_hover_text(&block.kind.about).clicked() {
            action = Some(CardAction::ToggleSelection);
        }
    });
    action
}

/// `systems` are the names of all the scene's systems, and `has_heat` is of the block's own.
/// Returns whether the user asked to choose a mesh's file.
fn body(
    ui: &mut Ui,
    block: &mut Block,
    context: RowContext,
    systems: &[String],
    is_selected: bool,
    has_heat: bool,
) -> bool {
    if is_selected {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let name = widgets::label(ui, "Name", "", theme::TEXT)
                .on_hover_text("What the panel calls it.");
            widgets::text_field(ui, &mut block.name, ui.available_width()).labelled_by(name.id);
        });
    }
    let section = block.kind.section;
    if section != Section::Force {
        kind_row(ui, block, "Shape");
    }
    let wants_file = block.kind == ColliderKind::Mesh.kind() && meshes::picker_row(ui, block);
    // An emitter's card is long and ends in its colours, so there the times go first.
    if section == Section::Emitter {
        scope::time_span_row(ui, &mut block.span, context.time);
    }
    let is_body = section == Section::Collider && block.is_body();
    events::edit_block(block, context.other_systems, |block| {
        grouped_rows(ui, block, context, |entry| {
            let name = entry.param.name.as_str();
            let is_launch = [Collider::VELOCITY.name, Collider::SPIN.name].contains(&name);
            match section {
                Section::Emitter => has_heat || name != Emitter::HEAT.name,
                Section::Collider if is_launch => is_body || entry.value != entry.param.default,
                _ => true,
            }
        });
    });
    if block.kind.is_custom() {
        custom::editor(ui, block);
    }
    if section.has_system_filter() {
        scope::time_span_row(ui, &mut block.span, context.time);
        if systems.len() > 1 || block.systems.is_some() {
            scope::systems_row(ui, &mut block.systems, systems);
        }
    }
    wants_file
}

pub fn kind_row(ui: &mut Ui, block: &mut Block, name: &str) {
    let mut kind = block.kind;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let name = widgets::label(ui, name, "", theme::TEXT).on_hover_text(&kind.about);
        let kinds: Vec<_> = kind.section.kinds().iter().collect();
        widgets::choice(ui, ui.available_width(), &mut kind, &kinds, Kind::label)
            .labelled_by(name.id);
    });
    if kind != block.kind {
        block.set_kind(kind);
    }
}

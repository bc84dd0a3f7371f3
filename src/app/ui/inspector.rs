//! The inspector: the name of what is selected, its common rows, and the rest under Advanced.

use egui::{Align, Button, Layout, RichText, Ui};

use super::action::FileOperation;
use super::edits::{self, Edit};
use super::live::RowLink;
use super::notices::Notices;
use super::rows::{RowContext, Tier, rows};
use super::system_rows::SystemRows;
use super::view_state::{Item, Page, Selection};
use super::{add_menu, blocks, light, look, outline, theme, widgets};
use crate::app::document::parts;
use crate::app::document::systems::{self, Refusal};
use crate::scene::params::Bounds;
use crate::scene::{Address, Entry, Kind, Scene, Section};
use crate::sim::{Conservation, Start};

const ROW_GAP: f32 = 2.0;
const KIND_WIDTH: f32 = 104.0;
const SWITCH_WIDTH: f32 = 56.0;

/// The scene that it edits, and what it shows beside it.
pub struct Inspector<'a> {
    pub scene: &'a mut Scene,
    pub start: &'a Start,
    pub selection: &'a mut Selection,
    pub notices: &'a mut Notices,
    pub time: f64,
    pub dt: f64,
    pub conservation: &'a [Conservation],
    pub link: &'a RowLink,
}

impl Inspector<'_> {
    /// Values change at once. A change to the list of what is in the scene is returned.
    pub fn show(&mut self, ui: &mut Ui) -> Option<Edit> {
        let item = self.selection.item();
        if matches!(item, Item::System(_)) && parts::has_no_particles(self.scene) {
            return widgets::scrolled(ui, "invitation", |ui| {
                add_menu::invitation(ui, self.scene, self.start)
            });
        }
        let shows_look = self.selection.shows_look;
        let header = ui.push_id(item, |ui| ui.horizontal(|ui| self.header(ui, item)).inner);
        widgets::scrolled(ui, (item, shows_look), |ui| {
            ui.spacing_mut().item_spacing.y = ROW_GAP;
            let show_tier = |this: &mut Self, ui: &mut Ui, tier| {
                let id = (item, shows_look, tier);
                ui.push_id(id, |ui| this.rows(ui, item, shows_look, tier));
            };
            show_tier(self, ui, Tier::Common);
            if self.has_advanced_rows(item) {
                widgets::fold(ui, "Advanced", &mut self.selection.shows_advanced);
                if self.selection.shows_advanced {
                    show_tier(self, ui, Tier::Advanced);
                }
            }
        });
        header.inner
    }

    fn has_advanced_rows(&mut self, item: Item) -> bool {
        match item {
            Item::Block(address) => {
                let block = self.scene.block_mut(address);
                block.is_some_and(|block| blocks::has_advanced_rows(block))
            }
            _ => true,
        }
    }

    fn header(&mut self, ui: &mut Ui, item: Item) -> Option<Edit> {
        ui.set_min_height(ui.spacing().interact_size.y + 2.0);
        if let Item::Page(page) = item {
            let (name, about) = outline::describe(page);
            ui.label(RichText::new(name).size(15.0).strong());
            ui.label(theme::small(about));
            return None;
        }
        let contents = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let edit = self.buttons(ui, item);
            match item {
                Item::System(index) => self.system_header(ui, index),
                Item::Block(address) => self.block_header(ui, address),
                Item::Page(_) => {}
            }
            edit
        };
        ui.with_layout(Layout::right_to_left(Align::Center), contents)
            .inner
    }

    /// From right to left, as the rest of the header is.
    fn buttons(&self, ui: &mut Ui, item: Item) -> Option<Edit> {
        let title = outline::title(self.scene, item);
        let removal = edits::check_removal(self.scene, self.start, item);
        let copying = edits::check_duplication(self.scene, self.start, item);
        let remove = icon_button(ui, removal, "🗑", &format!("Remove {title}"));
        let duplicate = icon_button(ui, copying, "🗐", &format!("Duplicate {title}"));
        let removal = remove.then_some(Edit::Remove(item));
        removal.or(duplicate.then_some(Edit::Duplicate(item)))
    }

    fn system_header(&mut self, ui: &mut Ui, index: usize) {
        for (is_look, face) in [(true, "Look"), (false, "Physics")] {
            let button = Button::new(face).selected(self.selection.shows_look == is_look);
            let size = [SWITCH_WIDTH, ui.spacing().interact_size.y];
            if ui.add_sized(size, button).clicked() {
                self.selection.shows_look = is_look;
                ui.ctx().request_repaint();
            }
        }
        if let Some(name) = name_field(ui, &self.scene.systems[index].name)
            && let Err(refusal) = systems::rename(self.scene, self.start, index, &name)
        {
            self.notices.info(refusal);
        }
    }

    fn block_header(&mut self, ui: &mut Ui, address: Address) {
        let Some(block) = self.scene.block_mut(address) else {
            return;
        };
        let mut kind = block.kind;
        if address.section == Section::Force {
            ui.add_space(4.0);
            let about = format!("{} force", kind.label());
            ui.label(theme::small(about)).on_hover_text(&kind.about);
        } else {
            let kinds: Vec<_> = address.section.kinds().iter().collect();
            let list = widgets::choice(ui, KIND_WIDTH, &mut kind, &kinds, Kind::label);
            widgets::set_name(&list.on_hover_text(&block.kind.about), "Shape");
        }
        if let Some(name) = name_field(ui, &block.title()) {
            block.name = name.trim().into();
        }
        if kind != block.kind {
            block.set_kind(kind);
        }
    }

    fn rows(&mut self, ui: &mut Ui, item: Item, shows_look: bool, tier: Tier) {
        let context = RowContext {
            time: self.time,
            link: Some(self.link),
            // The common rows are few, and need none.
            has_headings: tier == Tier::Advanced,
            ..Default::default()
        };
        let in_tier = |entry: &Entry| tier.holds(&entry.param);
        match item {
            Item::Block(address) => {
                let wanted = blocks::show(ui, self.scene, self.notices, address, tier, context);
                self.selection.wanted_file = wanted.or(self.selection.wanted_file);
            }
            Item::System(system) if shows_look => {
                look::system_rows(ui, self.scene, system, tier, context);
            }
            Item::System(system) => {
                let mut rows = SystemRows {
                    scene: self.scene,
                    start: self.start,
                    system,
                    conservation: self.conservation,
                };
                rows.show(ui, tier, context);
            }
            Item::Page(Page::World) => {
                ui.push_id("bounds", |ui| self.bounds_rows(ui, tier, context));
                rows(ui, &mut self.scene.top, context, in_tier);
            }
            Item::Page(Page::Time) => {
                rows(ui, &mut self.scene.time, context, in_tier);
                if tier == Tier::Advanced {
                    let dt = widgets::format_number(self.dt);
                    ui.label(theme::small(format!("The step in use is {dt} s.")));
                }
            }
            Item::Page(Page::Camera) => {
                rows(ui, &mut self.scene.camera, context, in_tier);
            }
            Item::Page(Page::Light) => {
                if light::show(ui, self.scene, tier, context) {
                    self.selection.wanted_file = Some(FileOperation::ChooseEnvironment);
                }
            }
            Item::Page(Page::Picture) => look::scene_rows(ui, self.scene, tier, context),
        }
    }

    fn bounds_rows(&mut self, ui: &mut Ui, tier: Tier, context: RowContext) {
        let bounds = &mut self.scene.bounds;
        let before = bounds.clone();
        if tier == Tier::Common {
            let mut kind = bounds.kind;
            let kinds: Vec<_> = Section::Bounds.kinds().iter().collect();
            widgets::labelled_row(ui, "Bounds", &before.kind.about, |ui, width| {
                widgets::choice(ui, width, &mut kind, &kinds, Kind::label)
            });
            if kind != bounds.kind {
                bounds.set_kind(kind);
            }
        }
        rows(ui, bounds, context, |entry| tier.holds(&entry.param));
        if bounds.get(Bounds::MIN).cmpge(bounds.get(Bounds::MAX)).any() {
            *bounds = before;
        }
    }
}

/// Fills the rest of the header. Returns a name that the user has changed.
fn name_field(ui: &mut Ui, name: &str) -> Option<String> {
    ui.add_space(4.0);
    let mut typed = name.to_owned();
    let field = widgets::text_field(ui, &mut typed, ui.available_width());
    widgets::set_name(&field.on_hover_text("Click to rename it"), "Name");
    (typed != name).then_some(typed)
}

/// Returns whether it was clicked.
fn icon_button(ui: &mut Ui, check: Result<(), Refusal>, face: &str, help: &str) -> bool {
    let response = widgets::icon_button(ui, check.is_ok(), face, help);
    match check {
        Ok(()) => response.clicked(),
        Err(refusal) => response.on_disabled_hover_text(refusal).clicked(),
    }
}

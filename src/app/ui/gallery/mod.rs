//! The presets and the user's own scenes as a wall of thumbnails, by category or by search.

mod own_scenes;
mod pictures;
mod tile;

use std::path::PathBuf;

use egui::{
    Align, Context, Id, Key, Layout, Modal, RichText, ScrollArea, TextEdit, Ui, Vec2, vec2,
};

use super::theme;
use crate::app::document::Document;
use crate::scene::presets::{self, Category};
use own_scenes::OwnScenes;
#[cfg(test)]
pub use pictures::thumbnail;
pub use tile::Source;
use tile::Tile;

/// Few, so that opening the gallery makes no hitch.
const PICTURES_LOADED_PER_FRAME: usize = 4;
const MIN_TILE_WIDTH: f32 = 145.0;
const MIN_DESCRIBED_TILE_WIDTH: f32 = 230.0;
const MAX_SIZE: Vec2 = vec2(1700.0, 1100.0);
/// Between the contents and the window's edges, on both sides together.
const SURROUND: Vec2 = vec2(72.0, 64.0);
const SEARCH_WIDTH: f32 = 260.0;
const GAP: f32 = 8.0;
const OWN_SCENES: &str = "Your scenes";

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
enum Filter {
    #[default]
    All,
    Category(Category),
    Own,
}

#[derive(Default)]
pub struct Gallery {
    is_open: bool,
    filter: Filter,
    query: String,
    presets: Vec<Tile>,
    /// How many of the presets have their pictures.
    pictured: usize,
    /// They are looked for again each time that the gallery opens.
    own: Option<OwnScenes>,
}

fn search_id() -> Id {
    Id::new("gallery search")
}

impl Gallery {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn open(&mut self) {
        self.is_open = true;
        self.query.clear();
        self.own = None;
    }

    pub fn close(&mut self) {
        self.is_open = false;
    }

    pub fn is_searching(&self) -> bool {
        !self.query.is_empty()
    }

    /// Takes typed text that the search field will not get, because it has no focus yet.
    pub fn catch_text(&mut self, context: &Context, text: &str) {
        if !context.memory(|memory| memory.has_focus(search_id())) {
            self.query += text;
        }
    }

    /// Returns the scene that was chosen.
    pub fn show(
        &mut self,
        context: &Context,
        document: &Document,
        recent: &[PathBuf],
    ) -> Option<Source> {
        if !self.is_open {
            return None;
        }
        self.load_presets(context);
        let own = self
            .own
            .get_or_insert_with(|| OwnScenes::look_for(context, recent));
        own.receive(context);

        let size = (context.content_rect().size() - SURROUND).min(MAX_SIZE);
        let modal = Modal::new("gallery".into()).frame(theme::card().inner_margin(16));
        let response = modal.show(context, |ui| {
            ui.set_min_size(size);
            ui.set_max_size(size);
            ui.spacing_mut().item_spacing = vec2(GAP, GAP);
            let wants_first = ui.horizontal(|ui| self.title_row(ui)).inner;
            ui.horizontal_wrapped(|ui| self.filter_row(ui));
            let scroll_area = ScrollArea::vertical()
                .id_salt((self.filter, &self.query))
                .min_scrolled_height(0.0)
                .auto_shrink(false);
            let clicked = scroll_area.show(ui, |ui| self.wall(ui, document)).inner;
            let first = || Some(self.matches().first()?.source.clone());
            if wants_first { first() } else { clicked }
        });
        if response.inner.is_some() || response.should_close() {
            self.close();
        }
        response.inner
    }

    fn load_presets(&mut self, context: &Context) {
        if self.presets.is_empty() {
            let names = presets::gallery().into_iter().enumerate();
            self.presets = names
                .map(|(index, name)| Tile::of_preset(index, name))
                .collect();
        }
        let missing = self.presets[self.pictured..].iter_mut();
        for tile in missing.take(PICTURES_LOADED_PER_FRAME) {
            if let Source::Preset(name) = tile.source
                && let Some(picture) = pictures::thumbnail(name)
            {
                tile.set_picture(context, picture);
            }
            self.pictured += 1;
            context.request_repaint();
        }
    }

    /// Returns whether Enter asks for the first match.
    fn title_row(&mut self, ui: &mut Ui) -> bool {
        ui.heading("Gallery");
        let focused = ui.memory(|memory| memory.focused());
        let field = TextEdit::singleline(&mut self.query)
            .id(search_id())
            .hint_text("Type to search")
            .desired_width(SEARCH_WIDTH.min(ui.available_width() - 80.0))
            .margin(vec2(8.0, 4.0));
        ui.add(field);
        if ui.memory(|memory| memory.focused().is_none()) {
            // Without its state, the cursor goes to the end of the text.
            TextEdit::store_state(ui.ctx(), search_id(), Default::default());
            ui.memory_mut(|memory| memory.request_focus(search_id()));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Close").on_hover_text("Esc").clicked() {
                ui.close();
            }
        });
        // After Tab, Enter belongs to the button that has the focus.
        let has_keys = focused.is_none_or(|id| id == search_id());
        has_keys && self.is_searching() && ui.input(|input| input.key_pressed(Key::Enter))
    }

    fn filter_row(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing = vec2(3.0, 3.0);
        let categories = Category::ALL.map(|each| (Filter::Category(each), each.title()));
        let first = [(Filter::All, "All"), (Filter::Own, OWN_SCENES)];
        for (filter, name) in first.into_iter().chain(categories) {
            let is_selected = self.filter == filter && !self.is_searching();
            if ui.selectable_label(is_selected, name).clicked() {
                self.filter = filter;
                self.query.clear();
            }
        }
    }

    fn own_tiles(&self) -> &[Tile] {
        self.own.as_ref().map_or(&[], |own| &own.tiles)
    }

    /// From every category, the best first.
    fn matches(&self) -> Vec<&Tile> {
        let all = self.presets.iter().chain(self.own_tiles());
        let ranked = all.filter_map(|tile| Some((tile.rank(&self.query)?, tile)));
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, tile)| tile).collect()
    }

    fn wall(&self, ui: &mut Ui, document: &Document) -> Option<Source> {
        let mut wall = Wall {
            document,
            is_roomy: self.is_searching() || self.filter != Filter::All,
            marks_first: self.is_searching(),
            clicked: None,
        };
        let own: Vec<_> = self.own_tiles().iter().collect();
        if self.is_searching() {
            let matches = self.matches();
            if matches.is_empty() {
                remark(ui, &format!("No scene matches “{}”.", self.query.trim()));
            }
            wall.grid(ui, &matches);
        } else if self.filter == Filter::Own {
            if own.is_empty() {
                remark(
                    ui,
                    "Scenes that you save or open appear here, with those beside them.",
                );
            }
            wall.grid(ui, &own);
        } else {
            let is_shown = |tile: &&Tile| {
                self.filter == Filter::All
                    || tile.category().map(Filter::Category) == Some(self.filter)
            };
            wall.grid(ui, &Vec::from_iter(self.presets.iter().filter(is_shown)));
            if self.filter == Filter::All && !own.is_empty() {
                theme::heading(ui, OWN_SCENES);
                wall.grid(ui, &own);
            }
        }
        wall.clicked
    }
}

fn remark(ui: &mut Ui, text: &str) {
    ui.add_space(40.0);
    ui.vertical_centered(|ui| ui.label(RichText::new(text).size(15.0).color(theme::DIM)));
}

struct Wall<'a> {
    document: &'a Document,
    /// Whether the tiles are few, and so are larger and show their descriptions.
    is_roomy: bool,
    /// Whether Enter would open the first tile.
    marks_first: bool,
    clicked: Option<Source>,
}

impl Wall<'_> {
    fn grid(&mut self, ui: &mut Ui, tiles: &[&Tile]) {
        let (least, most_columns) = if self.is_roomy {
            (MIN_DESCRIBED_TILE_WIDTH, 5.0)
        } else {
            (MIN_TILE_WIDTH, 8.0)
        };
        let width = ui.available_width();
        let columns = (width / least).clamp(2.0, most_columns).floor();
        let tile_width = ((width + GAP) / columns - GAP).floor();
        for row in tiles.chunks(columns as usize) {
            ui.horizontal(|ui| {
                for tile in row {
                    let is_marked = if self.marks_first {
                        tile.source == tiles[0].source
                    } else {
                        tile.source.is_open_in(self.document)
                    };
                    if tile
                        .show(ui, tile_width, self.is_roomy, is_marked)
                        .clicked()
                    {
                        self.clicked = Some(tile.source.clone());
                    }
                }
            });
        }
    }
}

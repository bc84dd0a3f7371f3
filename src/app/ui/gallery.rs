//! The presets as a wall of thumbnails, which `scripts/gallery` has the app render.

use egui::{
    Align2, Color32, ColorImage, Context, CornerRadius, FontId, Image, Modal, Rect, Response,
    ScrollArea, Sense, Stroke, StrokeKind, TextureHandle, Ui, pos2, vec2,
};
use include_dir::{Dir, include_dir};

use super::{theme, widgets};
use crate::scene::presets;

static THUMBNAILS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/thumbnails");

/// Few, so that opening the gallery makes no hitch.
const TILES_LOADED_PER_FRAME: usize = 4;
const MIN_TILE_WIDTH: f32 = 165.0;
const MAX_TILE_WIDTH: f32 = 250.0;
const GAP: f32 = 8.0;
const TITLE_HEIGHT: f32 = 24.0;
const CORNER_RADIUS: u8 = 6;
/// The first presets open with the keys 1 to 0.
const PRESETS_WITH_KEYS: usize = 10;

struct Tile {
    index: usize,
    name: &'static str,
    title: String,
    description: String,
    picture: Option<TextureHandle>,
}

#[derive(Default)]
pub struct Gallery {
    pub is_open: bool,
    tiles: Vec<Tile>,
}

pub fn thumbnail(name: &str) -> Option<ColorImage> {
    let file = THUMBNAILS.get_file(format!("{name}.jpg"))?;
    let image = image::load_from_memory(file.contents()).ok()?.into_rgb8();
    let size = [image.width() as usize, image.height() as usize];
    Some(ColorImage::from_rgb(size, &image))
}

impl Gallery {
    /// Returns the preset that was chosen. `current` is the name of the open scene.
    pub fn show(&mut self, context: &Context, current: &str) -> Option<&'static str> {
        if !self.is_open {
            return None;
        }
        self.load_more_tiles(context);
        let room = context.content_rect().size() - vec2(80.0, 110.0);
        let mut chosen = None;
        let modal = Modal::new("gallery".into()).frame(theme::card().inner_margin(16));
        let response = modal.show(context, |ui| {
            ui.heading("Gallery");
            ui.spacing_mut().item_spacing = vec2(GAP, GAP);
            ScrollArea::vertical()
                .max_height(room.y)
                .min_scrolled_height(room.y)
                .show(ui, |ui| chosen = self.grid(ui, room.x, current));
        });
        self.is_open = chosen.is_none() && !response.should_close();
        chosen
    }

    fn load_more_tiles(&mut self, context: &Context) {
        let missing = presets::gallery().into_iter().skip(self.tiles.len());
        for name in missing.take(TILES_LOADED_PER_FRAME) {
            let scene = presets::scene(name).expect("it is a preset");
            let upload = |image| context.load_texture(name, image, Default::default());
            self.tiles.push(Tile {
                index: self.tiles.len(),
                name,
                title: scene.title(),
                description: scene.description(),
                picture: thumbnail(name).map(upload),
            });
            context.request_repaint();
        }
    }

    fn grid(&self, ui: &mut Ui, width: f32, current: &str) -> Option<&'static str> {
        let columns = (width / MIN_TILE_WIDTH).clamp(2.0, 7.0).floor();
        let tile_width = ((width + GAP) / columns - GAP).min(MAX_TILE_WIDTH);
        let mut chosen = None;
        for row in self.tiles.chunks(columns as usize) {
            ui.horizontal(|ui| {
                for tile in row {
                    if tile.show(ui, tile_width, tile.name == current).clicked() {
                        chosen = Some(tile.name);
                    }
                }
            });
        }
        chosen
    }
}

impl Tile {
    fn show(&self, ui: &mut Ui, width: f32, is_current: bool) -> Response {
        let picture_size = vec2(width, width * 9.0 / 16.0);
        let size = picture_size + vec2(0.0, TITLE_HEIGHT);
        let (area, response) = ui.allocate_exact_size(size, Sense::click());
        widgets::name_button(&response, true, &self.title);
        let painter = ui.painter();
        painter.rect_filled(area, CORNER_RADIUS, theme::WELL);
        if let Some(texture) = &self.picture {
            let top_corners = CornerRadius {
                nw: CORNER_RADIUS,
                ne: CORNER_RADIUS,
                sw: 0,
                se: 0,
            };
            let image = Image::new(texture).corner_radius(top_corners);
            image.paint_at(ui, Rect::from_min_size(area.min, picture_size));
        }

        let text_y = area.bottom() - 0.5 * TITLE_HEIGHT;
        let left = pos2(area.left() + 8.0, text_y);
        let font = FontId::proportional(13.5);
        painter.text(left, Align2::LEFT_CENTER, &self.title, font, theme::TEXT);
        if self.index < PRESETS_WITH_KEYS {
            let right = pos2(area.right() - 8.0, text_y);
            let digit = (self.index + 1) % 10;
            let font = FontId::monospace(11.0);
            painter.text(right, Align2::RIGHT_CENTER, digit, font, theme::DIM);
        }
        if is_current || response.hovered() {
            let color = if is_current {
                theme::ACCENT
            } else {
                Color32::WHITE
            };
            let stroke = Stroke::new(1.5, color);
            painter.rect_stroke(area, CORNER_RADIUS, stroke, StrokeKind::Inside);
        }
        response.on_hover_text(&self.description)
    }
}

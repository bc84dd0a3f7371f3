//! The presets as a wall of thumbnails, which `scripts/gallery` has the app render.

use egui::{
    Align2, Color32, ColorImage, Context, FontId, Rect, Sense, Stroke, TextureHandle, Ui, pos2,
    vec2,
};
use include_dir::{Dir, include_dir};

use super::{Workspace, commands, theme};
use crate::scene::presets;

static THUMBNAILS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/thumbnails");

struct Tile {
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
    let image = image::load_from_memory(THUMBNAILS.get_file(format!("{name}.jpg"))?.contents())
        .ok()?
        .into_rgb8();
    Some(ColorImage::from_rgb(
        [image.width() as usize, image.height() as usize],
        &image,
    ))
}

pub fn show(context: &Context, workspace: &mut Workspace) {
    if !workspace.gallery.is_open {
        return;
    }
    // A few a frame, so that opening the gallery makes no hitch.
    for name in presets::gallery()
        .into_iter()
        .skip(workspace.gallery.tiles.len())
        .take(4)
    {
        let scene = presets::scene(name).expect("it is a preset");
        let picture =
            thumbnail(name).map(|image| context.load_texture(name, image, Default::default()));
        workspace.gallery.tiles.push(Tile {
            name,
            title: scene.title().into(),
            description: scene.description().into(),
            picture,
        });
        context.request_repaint();
    }
    let room = context.content_rect().size() - vec2(80.0, 110.0);
    let columns = (room.x / 165.0).clamp(2.0, 7.0).floor();
    let width = ((room.x + 8.0) / columns - 8.0).min(250.0);
    let mut chosen = None;
    let modal = egui::Modal::new("gallery".into())
        .frame(theme::card().inner_margin(16))
        .show(context, |ui| {
            ui.heading("Gallery");
            ui.spacing_mut().item_spacing = vec2(8.0, 8.0);
            egui::ScrollArea::vertical()
                .max_height(room.y)
                .min_scrolled_height(room.y)
                .show(ui, |ui| {
                    for (row, tiles) in workspace.gallery.tiles.chunks(columns as usize).enumerate()
                    {
                        ui.horizontal(|ui| {
                            for (index, preset) in (row * columns as usize..).zip(tiles) {
                                chosen = chosen.or(tile(
                                    ui,
                                    preset,
                                    index,
                                    width,
                                    preset.name == workspace.document.name(),
                                )
                                .then_some(preset.name));
                            }
                        });
                    }
                });
        });
    chosen
        .into_iter()
        .for_each(|name| commands::open_preset(workspace, name));
    workspace.gallery.is_open = chosen.is_none() && !modal.should_close();
}

fn tile(ui: &mut Ui, tile: &Tile, index: usize, width: f32, is_current: bool) -> bool {
    let (area, response) =
        ui.allocate_exact_size(vec2(width, width * 9.0 / 16.0 + 24.0), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &tile.title));
    let (painter, picture) = (
        ui.painter(),
        Rect::from_min_size(area.min, vec2(width, width * 9.0 / 16.0)),
    );
    painter.rect_filled(area, 6.0, theme::WELL);
    if let Some(texture) = &tile.picture {
        egui::Image::new(texture)
            .corner_radius(egui::CornerRadius {
                nw: 6,
                ne: 6,
                sw: 0,
                se: 0,
            })
            .paint_at(ui, picture);
    }
    let baseline = area.bottom() - 12.0;
    painter.text(
        pos2(area.left() + 8.0, baseline),
        Align2::LEFT_CENTER,
        &tile.title,
        FontId::proportional(13.5),
        theme::TEXT,
    );
    if index < 10 {
        painter.text(
            pos2(area.right() - 8.0, baseline),
            Align2::RIGHT_CENTER,
            (index + 1) % 10,
            FontId::monospace(11.0),
            theme::DIM,
        );
    }
    if is_current || response.hovered() {
        painter.rect_stroke(
            area,
            6.0,
            Stroke::new(
                1.5,
                if is_current {
                    theme::ACCENT
                } else {
                    Color32::WHITE
                },
            ),
            egui::StrokeKind::Inside,
        );
    }
    response.on_hover_text(&tile.description).clicked()
}

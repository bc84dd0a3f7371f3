//! One scene in the gallery.

use std::path::PathBuf;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, ColorImage, Context, CornerRadius, FontId, Image, Painter, Rect, Response,
    Sense, Stroke, StrokeKind, TextureHandle, Ui, pos2, vec2,
};

use crate::app::document::Document;
use crate::app::ui::{theme, widgets};
use crate::files::paths;
use crate::scene::presets::{self, Category};

const TITLE_HEIGHT: f32 = 24.0;
const DESCRIPTION_HEIGHT: f32 = 34.0;
const MARGIN: f32 = 8.0;
const CORNER_RADIUS: u8 = 6;
/// The first presets open with the keys 1 to 0.
const PRESETS_WITH_KEYS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Preset(&'static str),
    File(PathBuf),
}

impl Source {
    pub fn is_open_in(&self, document: &Document) -> bool {
        match (self, document.path()) {
            (Self::Preset(name), None) => *name == document.name(),
            (Self::File(path), Some(own)) => *path == paths::absolute(own),
            _ => false,
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Preset(name) => (*name).into(),
            Self::File(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
        }
    }
}

pub struct Tile {
    pub source: Source,
    pub title: String,
    /// Or what is wrong with its file.
    pub description: String,
    /// In a few words, in place of a picture.
    pub fault: Option<&'static str>,
    digit: Option<usize>,
    picture: Option<TextureHandle>,
}

impl Tile {
    pub fn new(source: Source, title: String, description: String) -> Self {
        Self {
            source,
            title,
            description,
            fault: None,
            digit: None,
            picture: None,
        }
    }

    pub fn of_preset(index: usize, name: &'static str) -> Self {
        let scene = presets::scene(name).expect("it is a preset");
        Self {
            digit: (index < PRESETS_WITH_KEYS).then_some((index + 1) % 10),
            ..Self::new(Source::Preset(name), scene.title(), scene.description())
        }
    }

    pub fn set_picture(&mut self, context: &Context, picture: ColorImage) {
        self.picture = Some(context.load_texture(&self.title, picture, Default::default()));
    }

    pub fn category(&self) -> Option<Category> {
        match self.source {
            Source::Preset(name) => Some(Category::of(name)),
            Source::File(_) => None,
        }
    }

    /// `None` unless it has every word of the query. A lower rank is a better match.
    pub fn rank(&self, query: &str) -> Option<usize> {
        let query = query.trim().to_lowercase();
        let title = self.title.to_lowercase();
        let name = self.source.name().to_lowercase();
        let names = format!("{title} {name}");
        let category = self.category().map_or("", Category::title);
        let everything = format!("{names} {category} {}", self.description).to_lowercase();
        let has_all_words = |text: &str| query.split_whitespace().all(|word| text.contains(word));
        let from_best_to_worst = [
            title == query || name == query,
            title.starts_with(&query),
            has_all_words(&names),
            has_all_words(&everything),
        ];
        from_best_to_worst.into_iter().position(|holds| holds)
    }

    pub fn show(&self, ui: &mut Ui, width: f32, is_described: bool, is_marked: bool) -> Response {
        let picture_size = vec2(width, (width * 9.0 / 16.0).round());
        let mut size = picture_size + vec2(0.0, TITLE_HEIGHT);
        if is_described {
            size.y += DESCRIPTION_HEIGHT;
        }
        let (area, response) = ui.allocate_exact_size(size, Sense::click());
        let name = match self.fault {
            Some(fault) => format!("{}: {fault}", self.title),
            None => self.title.clone(),
        };
        widgets::name_button(&response, true, name);
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        let painter = ui.painter();
        painter.rect_filled(area, CORNER_RADIUS, theme::WELL);
        let (picture, caption) = area.split_top_bottom_at_y(area.top() + picture_size.y);
        self.paint_picture(ui, picture);
        self.paint_caption(painter, caption, is_described);
        if is_marked || response.hovered() || response.has_focus() {
            let color = if is_marked {
                theme::ACCENT
            } else {
                Color32::WHITE
            };
            let stroke = Stroke::new(1.5, color);
            painter.rect_stroke(area, CORNER_RADIUS, stroke, StrokeKind::Inside);
        }
        let tooltip = match &self.source {
            Source::Preset(_) => self.description.clone(),
            Source::File(path) => format!("{}\n{}", self.description, path.display()),
        };
        response.on_hover_text(tooltip.trim())
    }

    fn paint_picture(&self, ui: &Ui, area: Rect) {
        let top_corners = CornerRadius {
            nw: CORNER_RADIUS,
            ne: CORNER_RADIUS,
            sw: 0,
            se: 0,
        };
        if let Some(texture) = &self.picture {
            Image::new(texture)
                .corner_radius(top_corners)
                .paint_at(ui, area);
        } else if let Some(fault) = self.fault {
            let painter = ui.painter();
            painter.rect_filled(area, top_corners, theme::ERROR.gamma_multiply(0.08));
            let font = FontId::proportional(14.0);
            painter.text(
                area.center(),
                Align2::CENTER_CENTER,
                fault,
                font,
                theme::ERROR,
            );
        }
    }

    fn paint_caption(&self, painter: &Painter, area: Rect, is_described: bool) {
        let lay_out = |text: &str, size: f32, color: Color32, max_width: f32, max_rows: usize| {
            let font = FontId::proportional(size);
            let mut job = LayoutJob::simple(text.into(), font, color, max_width);
            job.wrap = TextWrapping {
                max_width,
                max_rows,
                break_anywhere: max_rows == 1,
                ..Default::default()
            };
            painter.layout_job(job)
        };
        let inner = area.shrink2(vec2(MARGIN, 0.0));
        let middle = area.top() + 0.5 * TITLE_HEIGHT;
        let mut room = inner.width();
        if let Some(digit) = self.digit {
            let right = pos2(inner.right(), middle);
            let font = FontId::monospace(11.0);
            room -= painter
                .text(right, Align2::RIGHT_CENTER, digit, font, theme::DIM)
                .width();
        }
        let title = lay_out(&self.title, 13.5, theme::TEXT, room, 1);
        let corner = pos2(inner.left(), middle - 0.5 * title.size().y);
        painter.galley(corner, title, theme::TEXT);
        if is_described {
            let description = lay_out(&self.description, 11.5, theme::DIM, inner.width(), 2);
            let corner = inner.min + vec2(0.0, TITLE_HEIGHT - 1.0);
            painter.galley(corner, description, theme::DIM);
        }
    }
}

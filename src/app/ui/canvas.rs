//! Charts and tables that are built once, and painted again for as long as they do not change.
//!
//! Building shapes, and above all laying out text, would cost more than the rest of the frame's CPU
//! work. So a picture is one mesh and some galleys, all behind `Arc`s.

use std::collections::HashMap;
use std::sync::Arc;

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Galley, Mesh, Painter, Pos2, Rect, Shape, Ui, Vec2, vec2};

const SMALL_SIZE: f32 = 11.0;
const LARGE_SIZE: f32 = 17.0;
const MAX_CACHED_TEXTS: usize = 2000;

/// egui forgets a text's layout after one pass without it. This keeps them between two builds.
#[derive(Default)]
pub struct TextCache {
    small: HashMap<String, Arc<Galley>>,
    /// egui gives another galley for this once the font atlas or the scale has changed.
    probe: Option<Arc<Galley>>,
    /// Rises whenever the galleys from before have become unusable.
    generation: u64,
}

impl TextCache {
    pub fn begin_pass(&mut self, ui: &Ui) {
        let probe = lay_out(ui.painter(), "0", SMALL_SIZE);
        let is_same = |old: &Arc<Galley>| Arc::ptr_eq(old, &probe);
        if !self.probe.as_ref().is_some_and(is_same) {
            self.probe = Some(probe);
            self.generation += 1;
            self.small.clear();
        }
        if self.small.len() > MAX_CACHED_TEXTS {
            self.small.clear();
        }
    }
}

fn lay_out(painter: &Painter, text: &str, size: f32) -> Arc<Galley> {
    painter.layout_no_wrap(
        text.into(),
        FontId::proportional(size),
        Color32::PLACEHOLDER,
    )
}

/// A picture, and the key that says what it shows.
pub struct Cached<Key> {
    key: Option<Key>,
    text_generation: u64,
    shapes: Vec<Shape>,
}

impl<Key> Default for Cached<Key> {
    fn default() -> Self {
        Self {
            key: None,
            text_generation: 0,
            shapes: Vec::new(),
        }
    }
}

impl<Key: PartialEq> Cached<Key> {
    /// Calls `build` only if the key has changed.
    pub fn paint(
        &mut self,
        ui: &Ui,
        texts: &mut TextCache,
        key: Key,
        build: impl FnOnce(&mut Canvas),
    ) {
        if self.key.as_ref() != Some(&key) || self.text_generation != texts.generation {
            self.key = Some(key);
            self.text_generation = texts.generation;
            let mut canvas = Canvas {
                painter: ui.painter(),
                pixels_per_point: ui.pixels_per_point(),
                texts,
                mesh: Mesh::default(),
                labels: Vec::new(),
            };
            build(&mut canvas);
            self.shapes.clear();
            self.shapes.push(Shape::mesh(canvas.mesh));
            self.shapes.append(&mut canvas.labels);
        }
        ui.painter().extend(self.shapes.iter().cloned());
    }

    pub fn invalidate(&mut self) {
        self.key = None;
    }
}

/// A picture that is being built. Text lies over everything else.
pub struct Canvas<'a> {
    painter: &'a Painter,
    pixels_per_point: f32,
    texts: &'a mut TextCache,
    mesh: Mesh,
    labels: Vec<Shape>,
}

impl Canvas<'_> {
    /// On whole pixels, which needs no anti-aliasing, and at least one each way.
    pub fn fill(&mut self, area: Rect, color: Color32) {
        let mut area = area.round_to_pixels(self.pixels_per_point);
        area.max = area
            .max
            .max(area.min + Vec2::splat(1.0 / self.pixels_per_point));
        self.mesh.add_colored_rect(area, color);
    }

    /// A horizontal or vertical line, one point thick.
    pub fn rule(&mut self, from: Pos2, to: Pos2, color: Color32) {
        self.fill(Rect::from_two_pos(from, to).expand(0.5), color);
    }

    pub fn triangle(&mut self, corners: [Pos2; 3], color: Color32) {
        let first = self.mesh.vertices.len() as u32;
        for corner in corners {
            self.mesh.colored_vertex(corner, color);
        }
        self.mesh.add_triangle(first, first + 1, first + 2);
    }

    /// A thin line that fades to both sides, which anti-aliases it with three vertices a point.
    pub fn curve(&mut self, points: &[Pos2], color: Color32) {
        const HALF_WIDTH: f32 = 1.4;
        for (index, point) in points.iter().enumerate() {
            let before = points[index.saturating_sub(1)];
            let after = points[(index + 1).min(points.len() - 1)];
            let along = (*point - before).normalized() + (after - *point).normalized();
            let across = HALF_WIDTH * along.normalized().rot90();
            let first = self.mesh.vertices.len() as u32;
            self.mesh
                .colored_vertex(*point - across, Color32::TRANSPARENT);
            self.mesh.colored_vertex(*point, color);
            self.mesh
                .colored_vertex(*point + across, Color32::TRANSPARENT);
            if index > 0 {
                for corner in [first, first + 1] {
                    self.mesh.add_triangle(corner - 3, corner - 2, corner);
                    self.mesh.add_triangle(corner - 2, corner + 1, corner);
                }
            }
        }
    }

    fn galley(&mut self, text: &str) -> Arc<Galley> {
        if let Some(galley) = self.texts.small.get(text) {
            return galley.clone();
        }
        let galley = lay_out(self.painter, text, SMALL_SIZE);
        self.texts.small.insert(text.into(), galley.clone());
        galley
    }

    pub fn text_width(&mut self, text: &str) -> f32 {
        self.galley(text).size().x
    }

    /// Returns the area that it covers.
    pub fn text(&mut self, at: Pos2, anchor: Align2, text: &str, color: Color32) -> Rect {
        let galley = self.galley(text);
        self.place(at, anchor, galley, color)
    }

    pub fn large_text(&mut self, at: Pos2, anchor: Align2, text: &str, color: Color32) -> Rect {
        let galley = lay_out(self.painter, text, LARGE_SIZE);
        self.place(at, anchor, galley, color)
    }

    /// At the left of an area, and shortened with an ellipsis if it is too long for it.
    pub fn elided_text(&mut self, area: Rect, text: &str, color: Color32) {
        let mut galley = self.galley(text);
        if galley.size().x > area.width() {
            let mut job = (*galley.job).clone();
            job.wrap = egui::text::TextWrapping::truncate_at_width(area.width());
            galley = self.painter.layout_job(job);
        }
        self.place(area.left_center(), Align2::LEFT_CENTER, galley, color);
    }

    /// At the left of an area, if it fits. Returns whether it did.
    pub fn text_within(&mut self, area: Rect, text: &str, color: Color32) -> bool {
        const PADDING: f32 = 3.0;
        /// Spares laying out a text that cannot fit.
        const MIN_LETTER_WIDTH: f32 = 3.5;
        let room = area.width() - 2.0 * PADDING;
        let fits =
            MIN_LETTER_WIDTH * text.chars().count() as f32 <= room && self.text_width(text) <= room;
        if fits {
            let at = area.left_center() + vec2(PADDING, 0.0);
            self.text(at, Align2::LEFT_CENTER, text, color);
        }
        fits
    }

    fn place(&mut self, at: Pos2, anchor: Align2, galley: Arc<Galley>, color: Color32) -> Rect {
        let area = anchor.anchor_size(at, galley.size());
        self.labels.push(Shape::galley(area.min, galley, color));
        area
    }
}

//! Estimates the work and the memory that drawing an SVG takes, before any of it is spent.

use glam::Vec2;
use resvg::usvg::filtra_types::Primitive;
use resvg::usvg::{Group, ImageKind, Node, Paint, Path, Rect, Transform, Tree};

use crate::formats::Problem;

/// In units of one pixel filled with a plain colour: a few seconds' work.
const MAX_WORK: f64 = 4e9;
/// What any element and any segment of a path cost, however small.
const WORK_PER_ELEMENT: f64 = 1000.0;
const WORK_PER_SEGMENT: f64 = 200.0;
/// For each pixel of a layer, of a decoded picture, and of each step of a filter.
const LAYER_WORK: f64 = 8.0;
const DECODE_WORK: f64 = 16.0;
const FILTER_WORK: f64 = 100.0;
/// The most pixels in the layers, pattern tiles and pictures that exist at one time.
const MAX_LIVE_PIXELS: f64 = 128e6;
/// resvg cuts a filter's region to this many times the image's sides.
const MAX_FILTER_REGION: f32 = 5.0;

/// Refuses a drawing that costs too much in an image of this size.
pub fn check(tree: &Tree, transform: Transform, size: Vec2) -> Result<(), Problem> {
    let target = Target {
        transform,
        size,
        live_pixels: 0.0,
    };
    Estimate { work: 0.0 }.add_group(tree.root(), target)
}

/// What a node is drawn into.
#[derive(Clone, Copy)]
struct Target {
    transform: Transform,
    size: Vec2,
    live_pixels: f64,
}

impl Target {
    /// A rectangle's size in pixels, up to `limit`.
    fn size_of(&self, rect: Option<Rect>, limit: Vec2) -> Vec2 {
        let rect = rect.and_then(|rect| rect.transform(self.transform));
        rect.map_or(Vec2::ZERO, |rect| {
            Vec2::new(rect.width(), rect.height()).min(limit)
        })
    }

    /// The same target, while another image of this size exists.
    fn holding(mut self, size: Vec2) -> Result<Self, Problem> {
        self.live_pixels += area(size);
        if self.live_pixels > MAX_LIVE_PIXELS {
            return Err(format!(
                "its pictures, patterns and layers are past the limit of {} million pixels",
                MAX_LIVE_PIXELS / 1e6
            ));
        }
        Ok(self)
    }
}

fn area(size: Vec2) -> f64 {
    size.as_dvec2().element_product()
}

struct Estimate {
    work: f64,
}

impl Estimate {
    fn add(&mut self, work: f64) -> Result<(), Problem> {
        self.work += work;
        if self.work > MAX_WORK {
            return Err(
                "it would take too long to draw; simplify it, or export it as a PNG".into(),
            );
        }
        Ok(())
    }

    fn add_group(&mut self, group: &Group, mut target: Target) -> Result<(), Problem> {
        target.transform = target.transform.pre_concat(group.transform());
        if group.should_isolate() {
            let limit = match group.filters() {
                [] => target.size,
                _ => MAX_FILTER_REGION * target.size,
            };
            let bounds = group.layer_bounding_box().map(|rect| rect.to_rect());
            target.size = target.size_of(bounds, limit);
            target = target.holding(target.size)?;
            self.add(LAYER_WORK * area(target.size))?;
            self.add_effects(group, target)?;
        }
        for node in group.children() {
            self.add(WORK_PER_ELEMENT)?;
            match node {
                Node::Group(child) => self.add_group(child, target)?,
                Node::Text(text) => self.add_group(text.flattened(), target)?,
                Node::Path(path) => self.add_path(path, target)?,
                Node::Image(image) => match image.kind() {
                    ImageKind::SVG(tree) => {
                        self.add(LAYER_WORK * area(target.size))?;
                        self.add_group(tree.root(), target.holding(target.size)?)?;
                    }
                    _ => {
                        let decoded = Vec2::new(image.size().width(), image.size().height());
                        let drawn = target.size_of(Some(image.bounding_box()), target.size);
                        target.holding(decoded)?;
                        self.add(DECODE_WORK * (area(decoded) + area(drawn)))?;
                    }
                },
            }
        }
        Ok(())
    }

    /// A layer's clips, masks and filters.
    fn add_effects(&mut self, group: &Group, target: Target) -> Result<(), Problem> {
        let pixels = area(target.size);
        for clip in std::iter::successors(group.clip_path(), |clip| clip.clip_path()) {
            self.add(WORK_PER_ELEMENT + LAYER_WORK * pixels)?;
            let mut target = target.holding(target.size)?;
            target.transform = target.transform.pre_concat(clip.transform());
            self.add_group(clip.root(), target)?;
        }
        for mask in std::iter::successors(group.mask(), |mask| mask.mask()) {
            self.add(WORK_PER_ELEMENT + LAYER_WORK * pixels)?;
            self.add_group(mask.root(), target.holding(target.size)?)?;
        }
        for step in group.filters().iter().flat_map(|filter| filter.nodes()) {
            self.add(WORK_PER_ELEMENT + FILTER_WORK * pixels)?;
            match &step.primitive {
                Primitive::Image(root) => self.add_group(root, target.holding(target.size)?)?,
                Primitive::ConvolveMatrix(matrix) => {
                    self.add(LAYER_WORK * matrix.kernel.len() as f64 * pixels)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_path(&mut self, path: &Path, target: Target) -> Result<(), Problem> {
        let size = target.size_of(Some(path.data().bounds()), target.size);
        self.add(WORK_PER_SEGMENT * path.data().len() as f64)?;
        if path.fill().is_some() {
            self.add(area(size))?;
        }
        let fill = path.fill().map(|fill| fill.paint());
        let stroke = path.stroke().map(|stroke| stroke.paint());
        for paint in fill.into_iter().chain(stroke) {
            if let Paint::Pattern(pattern) = paint {
                let scale = target.transform.pre_concat(pattern.transform()).get_scale();
                let rect = pattern.rect();
                let tile_size = Vec2::new(rect.width(), rect.height()) * Vec2::from(scale);
                let tile = Target {
                    transform: Transform::from_scale(scale.0, scale.1),
                    size: tile_size,
                    ..target.holding(tile_size)?
                };
                self.add(area(tile_size) + LAYER_WORK * area(size))?;
                self.add_group(pattern.root(), tile)?;
            }
        }
        Ok(())
    }
}

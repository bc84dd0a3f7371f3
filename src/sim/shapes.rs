//! Emitters that take their shape from a file or from text.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use crate::error::refuse;
use crate::formats::{self, Sampling, Word, picture};
use crate::scene::{Block, Scene, Section};

/// A picture, a surface or a text is sampled this finely, whatever the count, so that a new count loads nothing.
const SAMPLES: u32 = 1 << 19;

#[derive(Clone, PartialEq)]
enum Shape {
    File { path: PathBuf, surface: bool },
    Text(String),
}

/// What each of a scene's emitters needs loaded.
#[derive(Clone, Default, PartialEq)]
pub struct Shapes(Vec<Option<Shape>>);

/// Every shape's points, centred and scaled to a longest side of 1. A colour with bit 24 set is the point's own.
#[derive(Clone, Default)]
pub struct Loaded {
    pub shapes: Shapes,
    pub points: Arc<Vec<Word>>,
    /// For each emitter, its first point and how many it has.
    pub ranges: Vec<(u32, u32)>,
}

impl Shapes {
    pub fn of(scene: &Scene) -> Self {
        let shape = |emitter: &Block| match emitter.kind.name.as_str() {
            "file" if !emitter.choice("path").is_empty() => Some(Shape::File {
                path: scene.resolve(emitter.choice("path")),
                surface: emitter.flag("surface"),
            }),
            "text" => Some(Shape::Text(emitter.choice("text").into())),
            _ => None,
        };
        let mut shapes: Vec<_> = scene.list(Section::Emitter).iter().map(shape).collect();
        shapes.truncate(
            shapes
                .iter()
                .rposition(Option::is_some)
                .map_or(0, |last| last + 1),
        );
        Self(shapes)
    }

    /// Slow: it reads files.
    pub fn load(&self) -> Result<Loaded> {
        let (mut words, mut ranges) = (Vec::new(), Vec::new());
        for shape in &self.0 {
            let points = match shape {
                // A scene is a stranger's text, and must not make us wait on a device or a pipe.
                Some(Shape::File { path, .. }) if path.exists() && !path.is_file() => {
                    refuse!("{} is not a regular file", path.display())
                }
                Some(Shape::File { path, surface }) => formats::read_points(
                    path,
                    Sampling {
                        count: SAMPLES,
                        surface: *surface,
                    },
                )?,
                Some(Shape::Text(text)) => picture::text_points(text, SAMPLES),
                None => Default::default(),
            };
            let (low, high) = points.extent();
            let place = |(position, color): (DVec3, u32)| {
                let [x, y, z] = ((position - 0.5 * (low + high))
                    / (high - low).max_element().max(1e-30))
                .as_vec3()
                .to_array()
                .map(f32::to_bits);
                [x, y, z, color | u32::from(points.colored) << 24]
            };
            ranges.push((words.len() as u32, points.positions.len() as u32));
            words.extend(points.colored_positions().map(place));
        }
        Ok(Loaded {
            shapes: self.clone(),
            points: Arc::new(words),
            ranges,
        })
    }
}

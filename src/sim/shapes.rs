//! Emitters that take their shape from a file or from text.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::error::refuse;
use crate::formats::{self, Points, Sampling, SavedSystem, picture};
use crate::particle::{self, Uint4};
use crate::scene::params::{Emitter, EmitterKind};
use crate::scene::{Block, SystemView};

/// A picture, a surface or a text is sampled this finely, whatever the count,
/// so that a new count loads nothing.
const SAMPLES: u32 = 1 << 19;
/// The bit of a point's colour that says that the colour is the point's own.
const OWN_COLOR: u32 = 1 << 24;

#[derive(Clone, PartialEq)]
enum Shape {
    File { path: PathBuf, surface: bool },
    Text(String),
}

impl Shape {
    fn load(&self) -> Result<Points> {
        match self {
            // A scene is a stranger's text, and must not make us wait on a device or a pipe.
            Self::File { path, .. } if path.exists() && !path.is_file() => {
                refuse!("{} is not a regular file", path.display())
            }
            Self::File { path, surface } => formats::read_points(
                path,
                Sampling {
                    count: SAMPLES,
                    surface: *surface,
                },
            ),
            Self::Text(text) => Ok(picture::text_points(text, SAMPLES)),
        }
    }
}

/// A shape's points as a snapshot holds them.
#[derive(Clone)]
struct SavedPoints(Arc<Vec<Uint4>>);

/// Equal when both come from one reading of one snapshot.
impl PartialEq for SavedPoints {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, PartialEq)]
enum Source {
    Shape(Shape),
    Saved(SavedPoints),
}

/// What each of a system's emitters needs loaded.
#[derive(Clone, Default, PartialEq)]
pub struct Shapes(Vec<Option<Source>>);

/// Every shape's points, centred and scaled to a longest side of 1.
#[derive(Default)]
pub struct ShapePoints {
    pub points: Vec<Uint4>,
    /// Each emitter's part of them.
    pub ranges: Vec<Range<u32>>,
}

impl Shapes {
    pub fn of(system: SystemView) -> Self {
        let shape = |emitter: &Block| match EmitterKind::of(emitter) {
            EmitterKind::File if !emitter.get(Emitter::PATH).is_empty() => Some(Shape::File {
                path: system.scene.resolve(&emitter.get(Emitter::PATH)),
                surface: emitter.get(Emitter::SURFACE),
            }),
            EmitterKind::Text => Some(Shape::Text(emitter.get(Emitter::TEXT))),
            _ => None,
        };
        let source = |emitter| shape(emitter).map(Source::Shape);
        let mut shapes: Vec<_> = system.emitters.iter().map(source).collect();
        // So that adding an emitter of another kind loads nothing again.
        while shapes.pop_if(|shape| shape.is_none()).is_some() {}
        Self(shapes)
    }

    /// Takes a snapshot's points for each shape that one of its systems was saved with.
    pub fn take_saved(&mut self, saved_system: SystemView, saved: &SavedSystem) {
        for (saved_source, points) in Self::of(saved_system).0.iter().zip(&saved.shapes) {
            for source in self.0.iter_mut().flatten() {
                if Some(&*source) == saved_source.as_ref() {
                    *source = Source::Saved(SavedPoints(points.clone()));
                }
            }
        }
    }

    /// Slow: it reads files.
    pub fn load(&self) -> Result<ShapePoints> {
        let mut loaded = ShapePoints::default();
        for shape in &self.0 {
            let first = loaded.points.len() as u32;
            if let Some(Source::Saved(saved)) = shape {
                loaded.points.extend_from_slice(&saved.0);
            } else if let Some(Source::Shape(shape)) = shape {
                let points = shape.load()?;
                let (low, high) = points.extent();
                let centre = 0.5 * (low + high);
                let longest_side = (high - low).max_element().max(1e-30);
                let flag = if points.colored { OWN_COLOR } else { 0 };
                for (position, color) in points.colored_positions() {
                    let scaled = (position - centre) / longest_side;
                    loaded
                        .points
                        .push(particle::pack(scaled.as_vec3(), color | flag));
                }
            }
            loaded.ranges.push(first..loaded.points.len() as u32);
        }
        Ok(loaded)
    }
}

//! Emitters that take their shape from a file or from text.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::console;
use crate::error::refuse;
use crate::formats::artwork::lettering::{self, Align, Font, Lettering, Text};
use crate::formats::{self, Points, Sampling, SavedSystem};
use crate::particle::{self, Uint4};
use crate::scene::params::{Emitter, EmitterAlign, EmitterKind};
use crate::scene::{Block, Scene, SystemView};

/// A picture, a surface or a text is sampled this finely, whatever the count,
/// so that a new count loads nothing.
const SAMPLES: u32 = 1 << 19;
/// The bit of a point's colour that says that the colour is the point's own.
const OWN_COLOR: u32 = 1 << 24;

/// What the user should know of a shape that was loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// Whether the shape is not what the scene asks for. Otherwise it is a note.
    pub is_warning: bool,
    pub text: String,
}

impl Remark {
    /// With the system's name, if the scene has several.
    pub fn about(mut self, system: SystemView) -> Self {
        self.text = system.label(self.text);
        self
    }

    pub fn print(&self) {
        let level = if self.is_warning { "warning" } else { "note" };
        console::message!("{level}: {}", self.text);
    }
}

#[derive(Clone, PartialEq)]
enum Shape {
    File { path: PathBuf, sampling: Sampling },
    Text(Text),
}

impl Shape {
    fn of(emitter: &Block, scene: &Scene) -> Option<Self> {
        match EmitterKind::of(emitter) {
            EmitterKind::File if !emitter.get(Emitter::PATH).is_empty() => Some(Self::File {
                path: scene.resolve(&emitter.get(Emitter::PATH)),
                sampling: Sampling {
                    count: SAMPLES,
                    surface: emitter.get(Emitter::SURFACE),
                    keep_ground: emitter.get(Emitter::KEEP_GROUND),
                },
            }),
            EmitterKind::Text => Some(Self::Text(text_of(Emitter::of(emitter), scene))),
            _ => None,
        }
    }

    /// `emitter` is its emitter's index, for the remarks.
    fn load(&self, emitter: usize, remarks: &mut Vec<Remark>) -> Result<Points> {
        match self {
            // A scene is a stranger's text, and must not make us wait on a device or a pipe.
            Self::File { path, .. } if path.exists() && !path.is_file() => {
                refuse!("{} is not a regular file", path.display())
            }
            Self::File { path, sampling } => {
                let points = formats::read_points(path, *sampling)?;
                let name = path.file_name().unwrap_or_default().display();
                remarks.extend(points.note.iter().map(|note| Remark {
                    is_warning: false,
                    text: format!("{name}: {note}"),
                }));
                Ok(points)
            }
            Self::Text(text) => {
                let Lettering { points, warnings } = text.sample(SAMPLES)?;
                remarks.extend(warnings.iter().map(|warning| Remark {
                    is_warning: true,
                    text: format!("emitter {emitter}: {warning}"),
                }));
                Ok(points)
            }
        }
    }

    /// Whether a point of this colour keeps it, instead of taking its emitter's.
    fn keeps_color(&self, points: &Points, color: u32) -> bool {
        match self {
            Self::File { .. } => points.colored,
            Self::Text(_) => color.to_le_bytes()[..3] != lettering::INK,
        }
    }
}

fn text_of(emitter: Emitter, scene: &Scene) -> Text {
    let font = if !emitter.font_file.is_empty() {
        Font::File(scene.resolve(&emitter.font_file))
    } else if !emitter.font.trim().is_empty() {
        Font::Named(emitter.font)
    } else {
        Font::BuiltIn
    };
    Text {
        text: emitter.text,
        font,
        align: match emitter.align {
            EmitterAlign::Left => Align::Left,
            EmitterAlign::Center => Align::Center,
            EmitterAlign::Right => Align::Right,
        },
        line_spacing: emitter.line_spacing as f32,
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
    pub remarks: Vec<Remark>,
}

impl Shapes {
    pub fn of(system: SystemView) -> Self {
        let source = |emitter| Shape::of(emitter, system.scene).map(Source::Shape);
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
        for (emitter, shape) in self.0.iter().enumerate() {
            let first = loaded.points.len() as u32;
            if let Some(Source::Saved(saved)) = shape {
                loaded.points.extend_from_slice(&saved.0);
            } else if let Some(Source::Shape(shape)) = shape {
                let points = shape.load(emitter, &mut loaded.remarks)?;
                let (low, high) = points.extent();
                let centre = 0.5 * (low + high);
                let longest_side = (high - low).max_element().max(1e-30);
                for (position, color) in points.colored_positions() {
                    let is_own = shape.keeps_color(&points, color);
                    let flag = if is_own { OWN_COLOR } else { 0 };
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

//! Emitters and morphs that take their shape from a file or from text.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::{morph, point_order};
use crate::console;
use crate::files::refuse_unless_regular;
use crate::formats::artwork::lettering::{self, Align, Font, Lettering, Text};
use crate::formats::{self, Points, Sampling, SavedSystem};
use crate::particle::{self, Uint4};
use crate::scene::params::{Emitter, EmitterAlign, EmitterKind, Morph, MorphAlign};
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
    fn of_emitter(emitter: &Block, scene: &Scene) -> Option<Self> {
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

    fn of_morph(morph: Morph, scene: &Scene) -> Self {
        if !morph.path.is_empty() {
            return Self::File {
                path: scene.resolve(&morph.path),
                sampling: Sampling {
                    count: SAMPLES,
                    surface: morph.surface,
                    keep_ground: morph.keep_ground,
                },
            };
        }
        Self::Text(Text {
            text: morph.text,
            font: font_of(morph.font, &morph.font_file, scene),
            align: match morph.align {
                MorphAlign::Left => Align::Left,
                MorphAlign::Center => Align::Center,
                MorphAlign::Right => Align::Right,
            },
            line_spacing: morph.line_spacing as f32,
        })
    }

    fn load(&self, owner: &str, remarks: &mut Vec<Remark>) -> Result<Points> {
        match self {
            Self::File { path, sampling } => {
                refuse_unless_regular(path)?;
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
                    text: format!("{owner}: {warning}"),
                }));
                Ok(points)
            }
        }
    }

    /// Whether a point of this colour keeps it, instead of taking its emitter's or morph's.
    fn keeps_color(&self, points: &Points, color: u32) -> bool {
        match self {
            Self::File { .. } => points.colored,
            Self::Text(_) => color.to_le_bytes()[..3] != lettering::INK,
        }
    }
}

fn font_of(name: String, file: &str, scene: &Scene) -> Font {
    if !file.is_empty() {
        Font::File(scene.resolve(file))
    } else if !name.trim().is_empty() {
        Font::Named(name)
    } else {
        Font::BuiltIn
    }
}

fn text_of(emitter: Emitter, scene: &Scene) -> Text {
    Text {
        text: emitter.text,
        font: font_of(emitter.font, &emitter.font_file, scene),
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

impl Source {
    /// Its points, centred and scaled to a longest side of 1. `arrange` orders those that do not
    /// come from a snapshot. `owner` names its emitter or force in the remarks.
    fn load(
        &self,
        owner: &str,
        arrange: fn(Vec<Uint4>) -> Vec<Uint4>,
        remarks: &mut Vec<Remark>,
    ) -> Result<Arc<Vec<Uint4>>> {
        let shape = match self {
            Self::Saved(saved) => return Ok(saved.0.clone()),
            Self::Shape(shape) => shape,
        };
        let points = shape.load(owner, remarks)?;
        let (low, high) = points.extent();
        let centre = 0.5 * (low + high);
        let longest_side = (high - low).max_element().max(1e-30);
        let pack = |(position, color): (DVec3, u32)| {
            let is_own = shape.keeps_color(&points, color);
            let flag = if is_own { OWN_COLOR } else { 0 };
            let scaled = (position - centre) / longest_side;
            particle::pack(scaled.as_vec3(), color | flag)
        };
        Ok(arrange(points.colored_positions().map(pack).collect()).into())
    }

    fn take_saved(&mut self, saved_source: &Self, points: &Arc<Vec<Uint4>>) {
        if self == saved_source {
            *self = Self::Saved(SavedPoints(points.clone()));
        }
    }
}

#[derive(Clone)]
struct MorphSource {
    name: String,
    source: Source,
}

/// The name is only for remarks, so moving a force in the list loads nothing again.
impl PartialEq for MorphSource {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

/// What each of a system's emitters and morphs needs loaded.
#[derive(Clone, PartialEq)]
pub struct Shapes {
    emitters: Vec<Option<Source>>,
    morphs: Vec<MorphSource>,
}

pub struct MorphPoints {
    /// In the order of [`point_order`].
    pub points: Arc<Vec<Uint4>>,
    /// The gap between points that were sampled. 0 for a file's own points.
    pub spacing: f32,
}

/// Every shape's points, centred and scaled to a longest side of 1.
#[derive(Default)]
pub struct ShapePoints {
    /// The emitters'.
    pub points: Vec<Uint4>,
    /// Each emitter's part of them.
    pub ranges: Vec<Range<u32>>,
    pub morphs: Vec<MorphPoints>,
    pub remarks: Vec<Remark>,
}

impl Shapes {
    /// Imported particles are never reborn, so they have no use for the emitters' shapes.
    pub fn of(system: SystemView, is_imported: bool) -> Self {
        let of_emitter = |emitter| Shape::of_emitter(emitter, system.scene).map(Source::Shape);
        let used = system.emitters.iter().filter(|_| !is_imported);
        let mut emitters: Vec<_> = used.map(of_emitter).collect();
        // So that adding an emitter of another kind loads nothing again.
        while emitters.pop_if(|shape| shape.is_none()).is_some() {}
        let of_morph = |force| MorphSource {
            name: morph::name_of(system, force),
            source: Source::Shape(Shape::of_morph(Morph::of(force), system.scene)),
        };
        Self {
            emitters,
            morphs: morph::morphs_of(system).map(of_morph).collect(),
        }
    }

    /// Takes a snapshot's points for each shape that one of its systems was saved with.
    pub fn take_saved(&mut self, saved_system: SystemView, saved: &SavedSystem) {
        let saved_shapes = Self::of(saved_system, saved.imported.is_some());
        let mut saved_points = saved.shapes.iter();
        for (saved_source, points) in saved_shapes.emitters.iter().zip(&mut saved_points) {
            let Some(saved_source) = saved_source else {
                continue;
            };
            for source in self.emitters.iter_mut().flatten() {
                source.take_saved(saved_source, points);
            }
        }
        for (saved_morph, points) in saved_shapes.morphs.iter().zip(saved_points) {
            for morph in &mut self.morphs {
                morph.source.take_saved(&saved_morph.source, points);
            }
        }
    }

    /// Slow: it reads files.
    pub fn load(&self) -> Result<ShapePoints> {
        let mut loaded = ShapePoints::default();
        for (emitter, source) in self.emitters.iter().enumerate() {
            let first = loaded.points.len() as u32;
            if let Some(source) = source {
                let name = format!("emitter {emitter}");
                let points = source.load(&name, std::convert::identity, &mut loaded.remarks)?;
                loaded.points.extend_from_slice(&points);
            }
            loaded.ranges.push(first..loaded.points.len() as u32);
        }
        for MorphSource { name, source } in &self.morphs {
            let points = source.load(name, point_order::in_morph_order, &mut loaded.remarks)?;
            let is_sampled = points.len() == SAMPLES as usize;
            let spacing = if is_sampled {
                point_order::spacing_of(&points)
            } else {
                0.0
            };
            loaded.morphs.push(MorphPoints { points, spacing });
        }
        Ok(loaded)
    }
}

//! Splices a scene's forces into the integrator, and finds each of their values a place.

use std::fmt::Write;

use glam::DVec3;

use crate::scene::{Block, Scene, Section, Type, snippet};
use crate::table::{self, Datum};

/// The push constants hold this many force values after their header.
pub const PUSHED_WORDS: usize = 28;

/// The force values at one time, by where they travel.
#[derive(Default)]
pub struct Values {
    /// In the push constants: all that hold still during a batch, as far as they fit.
    pub pushed: Vec<u32>,
    /// With the scene's other values, in the batch's buffer.
    pub spilled: Vec<u32>,
    /// Phases, which differ from step to step in any scene.
    pub ticking: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Place {
    Pushed(usize),
    Spilled(usize),
    Ticking(usize),
}

impl Values {
    pub fn at(scene: &Scene, origin: DVec3, time: f64) -> Self {
        let mut values = Self::default();
        scene
            .active(Section::Force)
            .for_each(|force| drop(values.add(force, origin, time)));
        values
    }

    fn add(&mut self, force: &Block, origin: DVec3, time: f64) -> Vec<(Datum, Place)> {
        let now = force.at(time);
        let place = |(entry, now): (&crate::scene::Entry, &crate::scene::Entry)| {
            let datum = Datum::of(&entry.param, &now.value, origin, time)
                .expect("a force's parameters are numbers");
            let fits = self.pushed.len() + datum.words().len() <= PUSHED_WORDS;
            let (words, place): (_, fn(usize) -> Place) = match () {
                _ if entry.param.ty == Type::Phase => (&mut self.ticking, Place::Ticking),
                _ if entry.animation.is_none() && fits => (&mut self.pushed, Place::Pushed),
                _ => (&mut self.spilled, Place::Spilled),
            };
            let place = place(words.len());
            words.extend(datum.words());
            (datum, place)
        };
        force.entries.iter().zip(&now.entries).map(place).collect()
    }
}

/// The forces' shaders with `acceleration` and `steer`. The arguments are WGSL for where, in `values`,
/// a row's spilled and ticking words start.
pub fn splice(scene: &Scene, spilled: &str, ticking: &str) -> String {
    let (mut functions, mut accelerations, mut maps) =
        (String::new(), String::new(), String::new());
    let (mut values, mut declared) = (Values::default(), Vec::new());
    for (index, force) in scene.active(Section::Force).enumerate() {
        let placed = values.add(force, DVec3::ZERO, 0.0);
        let read = |(datum, place): &(Datum, Place)| match *place {
            Place::Pushed(word) => datum.wgsl(word, |vector| format!("constants.forces.v{vector}")),
            Place::Spilled(word) => {
                datum.wgsl(word, |vector| format!("values[{spilled} + {vector}u]"))
            }
            Place::Ticking(word) => {
                datum.wgsl(word, |vector| format!("values[{ticking} + {vector}u]"))
            }
        };
        let arguments: String = placed.iter().map(|placed| read(placed) + ", ").collect();
        let kind = force.kind;
        if kind.is_custom() {
            functions +=
                &snippet::function(&format!("custom_{index}"), &force.code, &force.entries);
            let position = "at.position + settings(row, 0u).origin";
            let _ = writeln!(
                accelerations,
                "sum += custom_{index}({position}, at.velocity, at.age, at.time, {arguments});"
            );
            continue;
        }
        if !declared.contains(&kind) {
            declared.push(kind);
            let fields = force
                .entries
                .iter()
                .zip(&placed)
                .map(|(entry, (datum, _))| (entry.param.name.as_str(), *datum));
            functions += &table::declare_struct(&kind.name, &fields.collect());
            functions += kind.shader;
        }
        let (name, setup) = (
            &kind.name,
            format!("let force = {}({arguments});", kind.label()),
        );
        let reach = if force.entry("range").is_some() {
            "reach(at.position - force.position, force.range, force.falloff)"
        } else {
            "1.0"
        };
        let _ = if kind.shader.contains(&format!("fn {name}_velocity(")) {
            writeln!(
                maps,
                "{{ {setup} at.velocity = {name}_velocity(force, at, dt * {reach}); }}"
            )
        } else {
            writeln!(
                accelerations,
                "{{ {setup} sum += {name}_acceleration(force, at) * {reach}; }}"
            )
        };
    }
    format!(
        "{functions}\nfn acceleration(at: Probe, row: u32) -> vec3f {{\nvar sum = vec3f(0.0);\n{accelerations}return sum;\n}}\n\
         fn steer(start: Probe, dt: f32, row: u32) -> vec3f {{\nvar at = start;\n{maps}return at.velocity;\n}}\n"
    )
}

//! A system's stack of forces: where each of their values travels, and the WGSL that calls them.
//! `shaders/sim/force_stack.wgsl` is that WGSL for the default scene.

use glam::{DVec3, UVec4};

use super::morph::is_morph;
use crate::scene::{Block, Entry, SystemView, Type, snippet, type_name};
use crate::shader_params::{packed_rotation, relative_to, unit_direction};

/// The 28 force values that follow a kernel's own 16 bytes of push constants.
pub type PushedForces = [UVec4; 7];
const PUSHED_WORDS: usize = size_of::<PushedForces>() / size_of::<u32>();
/// A phase is rate × time, wrapped at this. Shaders use it so that the wrap does not show.
const PHASE_PERIOD: f64 = 64.0;

const STACK_PREAMBLE: &str = "\
// The forces of one system, in the scene's order. `sim::forces` writes this file for each system,
// and this copy is the default scene's. Values that hold still arrive as push constants, as far as
// they fit. The others are in `force_values`, where those that change have a row for each step.
";

#[derive(Clone, Copy, PartialEq)]
enum Route {
    PushConstants,
    /// At the start of `force_values`.
    Overflow,
    /// In each row of `force_values`.
    PerStep,
}

#[derive(Clone, Copy)]
struct Place {
    route: Route,
    first_word: usize,
}

/// The WGSL type of a force's parameter, and its size in words.
fn shader_type(entry: &Entry) -> (&'static str, usize) {
    match entry.param.ty {
        Type::Number | Type::Phase => ("f32", 1),
        Type::Integer | Type::Flag | Type::Choice(_) => ("u32", 1),
        Type::Rotation => ("vec4f", 4),
        _ => ("vec3f", 3),
    }
}

/// Writes a parameter's value at a time to the start of `words`.
fn write_value(words: &mut [u32], entry: &Entry, origin: DVec3, time: f64) {
    let value = entry.value_at(time);
    let mut write =
        |floats: &[f32]| words[..floats.len()].copy_from_slice(bytemuck::cast_slice(floats));
    match &entry.param.ty {
        Type::Number => write(&[value.vector().x as f32]),
        Type::Phase => write(&[(value.vector().x * time).rem_euclid(PHASE_PERIOD) as f32]),
        Type::Point => write(relative_to(origin, value.vector()).as_ref()),
        Type::Direction => write(unit_direction(value.vector()).as_ref()),
        Type::Rotation => write(packed_rotation(value.vector()).as_ref()),
        Type::Integer | Type::Flag | Type::Choice(_) => words[0] = entry.param.ordinal(&value),
        _ => write(value.vector().as_vec3().as_ref()),
    }
}

pub struct ForceStack<'a> {
    /// Each force, with the place of each of its entries. A morph's go in a table of their own.
    forces: Vec<(&'a Block, Vec<Place>)>,
    /// In four-word vectors.
    overflow_len: usize,
    row_len: usize,
}

impl<'a> ForceStack<'a> {
    pub fn new(system: SystemView<'a>) -> Self {
        let mut pushed_words = 0;
        let mut overflow_words = 0;
        let mut row_words = 0;
        let mut forces = Vec::new();
        for force in system.forces() {
            let mut places = Vec::new();
            for entry in force.entries.iter().filter(|_| !is_morph(force)) {
                let (_, words) = shader_type(entry);
                let (route, used) = if entry.animation.is_some() || entry.param.ty == Type::Phase {
                    (Route::PerStep, &mut row_words)
                } else if pushed_words + words <= PUSHED_WORDS {
                    (Route::PushConstants, &mut pushed_words)
                } else {
                    (Route::Overflow, &mut overflow_words)
                };
                places.push(Place {
                    route,
                    first_word: *used,
                });
                *used += words;
            }
            forces.push((force, places));
        }
        Self {
            forces,
            overflow_len: overflow_words.div_ceil(4),
            row_len: row_words.div_ceil(4),
        }
    }

    /// The length of `force_values` with so many rows.
    pub fn table_len(&self, rows: usize) -> usize {
        self.overflow_len + rows * self.row_len
    }

    fn write_route(&self, route: Route, vectors: &mut [UVec4], origin: DVec3, time: f64) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(vectors);
        for (force, places) in &self.forces {
            for (entry, place) in force.entries.iter().zip(places) {
                if place.route == route {
                    write_value(&mut words[place.first_word..], entry, origin, time);
                }
            }
        }
    }

    pub fn push_constants(&self, origin: DVec3) -> PushedForces {
        let mut pushed = PushedForces::default();
        self.write_route(Route::PushConstants, &mut pushed, origin, 0.0);
        pushed
    }

    /// The contents of `force_values`, with a row for each of `times`.
    pub fn table(&self, origin: DVec3, times: &[f64]) -> Vec<UVec4> {
        let mut table = vec![UVec4::ZERO; self.table_len(times.len())];
        let (overflow, rows) = table.split_at_mut(self.overflow_len);
        self.write_route(Route::Overflow, overflow, origin, 0.0);
        for (row, time) in rows.chunks_mut(self.row_len.max(1)).zip(times) {
            self.write_route(Route::PerStep, row, origin, *time);
        }
        table
    }

    /// The WGSL that reads one word.
    fn word_source(&self, route: Route, word: usize) -> String {
        let vector = word / 4;
        let component = ['x', 'y', 'z', 'w'][word % 4];
        match route {
            Route::PushConstants => format!("pushed_forces.v{vector}.{component}"),
            Route::Overflow => format!("params.force_values[{vector}u].{component}"),
            Route::PerStep => {
                let first = self.overflow_len + vector;
                format!(
                    "params.force_values[{first}u + row * {}u].{component}",
                    self.row_len
                )
            }
        }
    }

    /// The WGSL arguments that pass a force's values, one a line.
    fn arguments(&self, force: &Block, places: &[Place]) -> String {
        let mut lines = String::new();
        for (entry, place) in force.entries.iter().zip(places) {
            let (ty, words) = shader_type(entry);
            let range = place.first_word..place.first_word + words;
            let sources: Vec<_> = range
                .map(|word| self.word_source(place.route, word))
                .collect();
            let bits = match &sources[..] {
                [single] => single.clone(),
                several => format!("vec{words}u({})", several.join(", ")),
            };
            lines += &format!(
                "            // {}\n            bitcast<{ty}>({bits}),\n",
                entry.param.name
            );
        }
        lines
    }

    /// Depends on the stack's structure alone, so moving a slider never changes it.
    pub fn wgsl(&self) -> String {
        self.wgsl_masked_by(None)
    }

    /// `mask` is a WGSL variable with a bit for each force that is to act.
    pub fn wgsl_masked_by(&self, mask: Option<&str>) -> String {
        let mut definitions = String::new();
        let mut accelerations = String::new();
        let mut velocity_maps = String::new();
        let has_morphs = self.forces.iter().any(|(force, _)| is_morph(force));
        for (index, (force, places)) in self.forces.iter().enumerate() {
            if is_morph(force) {
                continue;
            }
            let mut weighted = if has_morphs {
                format!(" * unheld_share({index}u)")
            } else {
                String::new()
            };
            let kind = force.kind;
            let name = &kind.name;
            let arguments = self.arguments(force, places);
            let mut block = String::from("    ");
            if !force.span.is_always() || mask.is_some() {
                let mask = mask.map_or(String::new(), |mask| format!(" & {mask}"));
                block += &format!(
                    "if (params.steps[row].active_forces{mask} & (1u << {index}u)) != 0u "
                );
            }
            block += "{\n";
            if kind.is_custom() {
                let function = format!("custom_force_{index}");
                definitions += &snippet::function(&function, &force.code, &force.entries);
                block += &format!("        sum += check_force({index}u, {function}(\n");
                block += "            at.position + params.origin, at.velocity, at.age, at.time,\n";
                accelerations += &format!("{block}{arguments}        )){weighted};\n    }}\n");
                continue;
            }
            definitions += &format!("#include forces/{name}\n");
            block += &format!(
                "        let force = {}(\n{arguments}        );\n",
                type_name(name)
            );
            if kind.is_local_force() {
                block += "        let weight = range_weight(at.position - force.position, force.range, force.falloff);\n";
                weighted += " * weight";
            }
            if kind.shader.contains(&format!("fn {name}_velocity(")) {
                block += &format!(
                    "        at.velocity = {name}_velocity(force, at, dt{weighted});\n    }}\n"
                );
                velocity_maps += &block;
            } else {
                block +=
                    &format!("        sum += {name}_acceleration(force, at){weighted};\n    }}\n");
                accelerations += &block;
            }
        }
        format!(
            "{STACK_PREAMBLE}{definitions}
fn total_acceleration(at: Probe, row: u32) -> vec3f {{
    var sum = vec3f(0.0);
{accelerations}    return sum;
}}

fn apply_velocity_maps(start: Probe, dt: f32, row: u32) -> vec3f {{
    var at = start;
{velocity_maps}    return at.velocity;
}}
"
        )
    }
}

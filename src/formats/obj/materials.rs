//! Reads the diffuse colours and textures of an OBJ's MTL files. A mesh does without any that it cannot get.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};

use super::statements::for_each_statement;
use super::words;
use crate::formats::linked::{Allowance, local_path};
use crate::formats::mesh::TextureCache;
use crate::formats::text::quote;
use crate::formats::{Input, Problem};

const MAX_LIBRARY_MEBIBYTES: u64 = 16;

/// A material as its library gives it.
#[derive(Default)]
struct Definition {
    color: Option<Vec3>,
    /// Relative to the OBJ's folder.
    texture: Option<PathBuf>,
    texture_transform: Affine2,
}

#[derive(Clone, Copy, Default)]
pub struct Material {
    pub color: Option<Vec3>,
    /// An index into [`Materials::textures`].
    pub texture: Option<u32>,
    pub texture_transform: Affine2,
}

#[derive(Default)]
pub struct Materials {
    /// The material of the faces that follow.
    pub selected: Material,
    pub textures: TextureCache<PathBuf>,
    /// A note on the first library or material that is missing.
    pub first_problem: Option<String>,
    libraries: HashSet<PathBuf>,
    library_files: Allowance<MAX_LIBRARY_MEBIBYTES>,
    definitions: HashMap<String, Definition>,
}

impl Materials {
    /// `names` is several files' names, or one name with spaces in it.
    pub fn load_libraries(&mut self, folder: &Path, names: &str) {
        let is_list = words(names).all(|name| name.to_lowercase().ends_with(".mtl"));
        let names = if is_list {
            words(names).collect()
        } else {
            vec![names]
        };
        for name in names {
            if let Err(problem) = self.load_library(folder, name.trim_matches('"')) {
                self.first_problem
                    .get_or_insert(format!("materials are left out: {problem}"));
            }
        }
    }

    fn load_library(&mut self, folder: &Path, name: &str) -> Result<(), Problem> {
        let path = local_path(name)?;
        if !self.libraries.insert(path.clone()) {
            return Ok(());
        }
        let bytes = self.library_files.read(folder, &path)?;
        let library_folder = path.parent().unwrap_or(Path::new(""));
        let input = Input::new(&bytes[..], bytes.len() as u64).into_text()?;
        let mut current = String::new();
        for_each_statement(input, |keyword, arguments| {
            match keyword.to_lowercase().as_str() {
                "newmtl" => {
                    current = arguments.into();
                    self.definition(&current);
                }
                "kd" => self.definition(&current).color = parse_color(arguments),
                "map_kd" => {
                    let (name, transform) = parse_texture_map(arguments);
                    match local_path(name) {
                        Ok(file) => {
                            let definition = self.definition(&current);
                            definition.texture = Some(library_folder.join(file));
                            definition.texture_transform = transform;
                        }
                        Err(problem) => self.textures.leave_out(problem),
                    }
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn definition(&mut self, name: &str) -> &mut Definition {
        self.definitions.entry(name.into()).or_default()
    }

    pub fn select(&mut self, folder: &Path, name: &str) {
        self.selected = Material::default();
        let Some(definition) = self.definitions.get(name) else {
            // Blender writes these for faces that have no material.
            if !matches!(name, "" | "None" | "(null)") {
                let name = quote(name);
                self.first_problem.get_or_insert(format!(
                    "the material {name} is left out, since no `mtllib` above it defines it"
                ));
            }
            return;
        };
        self.selected.color = definition.color;
        if let Some(path) = &definition.texture {
            self.selected.texture_transform = definition.texture_transform;
            self.selected.texture = self.textures.index_of(path.clone(), |decoder| {
                let bytes = decoder.files.read(folder, path)?;
                let name = quote(&path.to_string_lossy());
                let texture = decoder.decode(&bytes);
                texture.map_err(|problem| format!("{name}: {problem}"))
            });
        }
    }

    /// The libraries and the textures that they name.
    pub fn files(self) -> Vec<PathBuf> {
        let definitions = self.definitions.into_values();
        let textures = definitions.filter_map(|definition| definition.texture);
        self.libraries.into_iter().chain(textures).collect()
    }
}

/// One number is a grey.
fn parse_color(arguments: &str) -> Option<Vec3> {
    let channels: Option<Vec<f32>> = words(arguments).map(|word| word.parse().ok()).collect();
    match channels?[..] {
        [grey] => Some(Vec3::splat(grey)),
        [red, green, blue, ..] => Some(Vec3::new(red, green, blue)),
        _ => None,
    }
}

/// The arguments of `map_Kd`: options such as `-s 2 2 1`, and then a name that may have spaces.
/// Returns the name, and the scale and offset that the options give to texture coordinates.
fn parse_texture_map(arguments: &str) -> (&str, Affine2) {
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    let mut rest = arguments.trim();
    while let Some((option, after)) = first_word(rest).filter(|_| rest.starts_with('-')) {
        rest = after;
        // Every option has a value, and a few have two or three numbers.
        let mut numbers = Vec::new();
        let mut is_first = true;
        while let Some((word, after)) = first_word(rest) {
            match word.parse::<f32>() {
                Ok(number) => numbers.push(number),
                Err(_) if is_first => {}
                Err(_) => break,
            }
            is_first = false;
            rest = after;
        }
        let vector = match option {
            "-s" => &mut scale,
            "-o" => &mut offset,
            _ => continue,
        };
        for (axis, number) in numbers.into_iter().take(2).enumerate() {
            vector[axis] = number;
        }
    }
    // A name that stands alone may have a `#` in it. After options, that starts a comment.
    let name = match rest.split_once(" #") {
        Some((name, _)) if arguments.starts_with('-') => name.trim_end(),
        _ => rest,
    };
    let transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    (name.trim_matches('"'), transform)
}

/// The first word and what follows it. `None` if nothing follows, since the last word is a name.
fn first_word(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.split_once(char::is_whitespace)?;
    Some((word, rest.trim_start()))
}

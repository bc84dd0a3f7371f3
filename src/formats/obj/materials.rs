//! Reads the diffuse colours and textures of an OBJ's MTL files. A mesh does without any that it cannot get.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::Vec3;

use super::statements::for_each_statement;
use super::words;
use crate::formats::linked::{Allowance, local_path};
use crate::formats::mesh::{Texture, TextureDecoder};
use crate::formats::text::quote;
use crate::formats::{Input, Problem};

const MAX_LIBRARY_MEBIBYTES: u64 = 16;

/// A material as its library gives it.
#[derive(Default)]
struct Definition {
    color: Option<Vec3>,
    /// Relative to the OBJ's folder.
    texture: Option<PathBuf>,
}

#[derive(Clone, Copy, Default)]
pub struct Material {
    pub color: Option<Vec3>,
    /// An index into [`Materials::textures`].
    pub texture: Option<u32>,
}

#[derive(Default)]
pub struct Materials {
    /// The material of the faces that follow.
    pub selected: Material,
    pub textures: Vec<Texture>,
    /// A note. One missing folder can lose many files, and the first says enough.
    pub first_problem: Option<String>,
    libraries: HashSet<PathBuf>,
    library_files: Allowance<MAX_LIBRARY_MEBIBYTES>,
    definitions: HashMap<String, Definition>,
    /// `None` for a texture that could not be read.
    texture_indices: HashMap<PathBuf, Option<u32>>,
    decoder: TextureDecoder,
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
                "newmtl" => current = arguments.into(),
                "kd" => self.definition(&current).color = parse_color(arguments),
                "map_kd" => match local_path(texture_name(arguments)) {
                    Ok(file) => self.definition(&current).texture = Some(library_folder.join(file)),
                    Err(problem) => {
                        self.first_problem
                            .get_or_insert(format!("a texture is left out: {problem}"));
                    }
                },
                _ => {}
            }
            Ok(())
        })
    }

    fn definition(&mut self, name: &str) -> &mut Definition {
        self.definitions.entry(name.into()).or_default()
    }

    pub fn select(&mut self, folder: &Path, name: &str) {
        let definition = self.definitions.get(name);
        let color = definition.and_then(|definition| definition.color);
        let texture = definition.and_then(|definition| definition.texture.clone());
        self.selected = Material {
            color,
            texture: texture.and_then(|path| self.texture_index(folder, path)),
        };
    }

    fn texture_index(&mut self, folder: &Path, path: PathBuf) -> Option<u32> {
        if let Some(known) = self.texture_indices.get(&path) {
            return *known;
        }
        let texture = self.decoder.files.read(folder, &path).and_then(|bytes| {
            let name = quote(&path.to_string_lossy());
            let texture = self.decoder.decode(&bytes);
            texture.map_err(|problem| format!("{name}: {problem}"))
        });
        let index = match texture {
            Ok(texture) => {
                self.textures.push(texture);
                Some(self.textures.len() as u32 - 1)
            }
            Err(problem) => {
                self.first_problem
                    .get_or_insert(format!("a texture is left out: {problem}"));
                None
            }
        };
        self.texture_indices.insert(path, index);
        index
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

/// The name follows any options, such as `-s 1 1 1`. Without them it may have spaces.
fn texture_name(arguments: &str) -> &str {
    if arguments.starts_with('-') {
        words(arguments).last().unwrap_or_default()
    } else {
        arguments.trim_matches('"')
    }
}

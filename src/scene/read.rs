//! TOML to [`Scene`]. Every refusal names the file, the line, the key and what would be valid.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use toml_edit::{Document, TomlError};

use super::block::{Block, Origin};
use super::count::MAX_COUNT;
use super::read_block::SYSTEM_KEY;
use super::reader::{Field, Reader, Table};
use super::schema::Section;
use super::system::{MAX_SYSTEMS, System};
use super::toml_values::read_number;
use super::tree::{FORMAT, Scene};
use crate::error::refuse;
use crate::formats::text;

const MAX_FILE_BYTES: usize = 1 << 20;

impl Scene {
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| crate::error::cannot_read(path, &error))?;
        check_size(bytes.len(), &name)?;
        let text = text::decode(&bytes);
        if text::has_classic_mac_line_ends(&text) {
            return Self::parse(&text.replace('\r', "\n"), &name);
        }
        Self::parse(&text, &name)
    }

    /// `name` stands for the text in messages.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Reader {
            text,
            name,
            has_lines: true,
        }
        .scene()
    }
}

fn check_size(bytes: usize, name: &str) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        refuse!("{name} is over 1 MiB, which is the limit for a scene");
    }
    Ok(())
}

impl Reader<'_> {
    pub fn scene(&self) -> Result<Scene> {
        check_size(self.text.len(), self.name)?;
        let document = Document::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        let mut top = Table {
            fields: self.fields(document.as_table(), "")?,
            span: None,
            path: String::new(),
        };
        // First, because a newer format explains every other complaint.
        if let Some(field) = top.take("format") {
            self.check_format(&field)?;
        }
        let mut scene = Scene {
            source: Origin(Arc::from(self.text)),
            ..Scene::default()
        };
        for section in [
            Section::Time,
            Section::Bounds,
            Section::Camera,
            Section::Look,
            Section::Light,
            Section::Audio,
        ] {
            if let Some(field) = top.take(section.key()) {
                scene.section_mut(None, section)[0] =
                    self.block(section, self.table(&field)?, &[])?;
            }
        }
        scene.systems = self.systems(&mut top, &scene.look)?;
        let names: Vec<_> = scene
            .systems
            .iter()
            .map(|system| system.name.clone())
            .collect();
        scene.forces = self.blocks(Section::Force, &mut top, &names)?;
        scene.colliders = self.blocks(Section::Collider, &mut top, &names)?;
        self.cues(&mut top, &mut scene)?;
        scene.top = self.block(Section::Top, top, &[])?;
        Ok(scene)
    }

    fn syntax_error(&self, error: &TomlError) -> anyhow::Error {
        const QUOTED_LETTERS: usize = 60;
        let line = self.text.lines().nth(self.line(&error.span()) - 1);
        let letters = line.unwrap_or_default().trim().chars();
        let quoted: String = letters
            .filter(|letter| !letter.is_control())
            .take(QUOTED_LETTERS)
            .collect();
        let message = format!("not valid TOML at `{quoted}`: {}", error.message().trim());
        self.refusal(&error.span(), &message)
    }

    fn check_format(&self, field: &Field) -> Result<()> {
        let problem = match field.item.as_value().map(read_number) {
            Some(Ok(format)) if format == FORMAT as f64 => return Ok(()),
            Some(Ok(format)) if format > FORMAT as f64 => {
                format!("is {format}, and this version reads format {FORMAT}; update Motefield")
            }
            _ => format!("must be {FORMAT}"),
        };
        Err(self.invalid(field, problem))
    }

    /// The blocks of a list, such as `[[force]]`, that `parent` may hold.
    fn blocks(
        &self,
        section: Section,
        parent: &mut Table,
        systems: &[String],
    ) -> Result<Vec<Block>> {
        let Some(field) = parent.take(section.key()) else {
            return Ok(Vec::new());
        };
        let mut blocks = Vec::new();
        for table in self.list(&field, *section.count().end())? {
            let origin = Origin(Some(blocks.len()));
            blocks.push(Block {
                origin,
                ..self.block(section, table, systems)?
            });
        }
        Ok(blocks)
    }

    /// The `[[system]]` tables, or else the one system that the top level describes.
    fn systems(&self, top: &mut Table, scene_look: &Block) -> Result<Vec<System>> {
        let Some(list) = top.take(SYSTEM_KEY) else {
            return Ok(vec![self.system(0, top, &[System::default_name(0)])?]);
        };
        self.refuse_top_level_system(top)?;
        let mut tables = self.list(&list, MAX_SYSTEMS)?;
        if tables.is_empty() {
            return Err(self.invalid(&list, "is empty, and a scene needs at least one"));
        }
        let names = self.system_names(&mut tables)?;
        let mut systems = Vec::new();
        for (index, table) in tables.iter_mut().enumerate() {
            let mut system = self.system(index, table, &names)?;
            if let Some(field) = table.take(Section::Look.key()) {
                system.look = self.system_look(self.table(&field)?, scene_look)?;
            }
            if let Some(stray) = table.fields.first() {
                return Err(self.stray_in_system(stray));
            }
            systems.push(system);
        }
        let total: u64 = systems.iter().map(|system| u64::from(system.count())).sum();
        if total > MAX_COUNT.into() {
            return Err(self.invalid(
                &list,
                format!("has {total} particles in all, and the limit is {MAX_COUNT}"),
            ));
        }
        Ok(systems)
    }

    fn refuse_top_level_system(&self, top: &mut Table) -> Result<()> {
        for section in Section::ALL {
            if section.belongs_to_system()
                && let Some(field) = top.take(section.key())
            {
                let header = if section.is_list() {
                    format!("[[system.{}]]", section.key())
                } else {
                    format!("[system.{}]", section.key())
                };
                let problem = format!(
                    "cannot stand at the top of a scene that has [[system]]; move it under a system, as {header}"
                );
                return Err(self.invalid(&field, problem));
            }
        }
        Ok(())
    }

    fn stray_in_system(&self, field: &Field) -> anyhow::Error {
        let is_named = |section: &Section| section.key() == field.normalised_key;
        match Section::ALL.into_iter().find(is_named) {
            Some(section) if section.has_system_filter() => {
                let key = section.key();
                self.invalid(
                    field,
                    format!(
                        "belongs to the scene; write it as [[{key}]] with `systems = [\"NAME\"]`"
                    ),
                )
            }
            Some(_) => self.invalid(field, "is shared by all systems; move it to the top level"),
            None => self.unknown_key(
                field,
                Section::OF_SYSTEM
                    .map(Section::key)
                    .into_iter()
                    .chain(["name"]),
            ),
        }
    }

    fn system_names(&self, tables: &mut [Table]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for table in tables {
            let mut name = String::new();
            let mut span = table.span.clone();
            if let Some(field) = table.take("name") {
                name = self.text(&field)?;
                span = field.span;
            }
            if name.is_empty() {
                name = System::default_name(names.len());
            }
            if names.contains(&name) {
                let message = format!(
                    "two systems are named \"{name}\"; give `{}` another `name`",
                    table.path
                );
                return Err(self.refusal(&span, &message));
            }
            names.push(name);
        }
        Ok(names)
    }

    /// Takes a system's particles, model and emitters from `table`.
    fn system(&self, index: usize, table: &mut Table, names: &[String]) -> Result<System> {
        let mut system = System::new(names[index].clone());
        system.origin = Origin(Some(index));
        for section in [Section::Particles, Section::Model] {
            if let Some(field) = table.take(section.key()) {
                system.blocks_mut(section)[0] = self.block(section, self.table(&field)?, names)?;
            }
        }
        let emitters = self.blocks(Section::Emitter, table, names)?;
        if !emitters.is_empty() {
            system.emitters = emitters;
        }
        Ok(system)
    }
}

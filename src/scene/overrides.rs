//! `--set KEY=VALUE`. A setting edits the scene's TOML, so the reader checks it.

use anyhow::Result;
use toml_edit::{ArrayOfTables, Item, Table, TableLike};

use super::block::Block;
use super::cue_toml::{CROSSFADER_KEY, CUE_KEY};
use super::declaration::Type;
use super::names::{normalise, suggest};
use super::params::Particles;
use super::read_block::SYSTEM_KEY;
use super::reader::Reader;
use super::schema::Section;
use super::system::System;
use super::toml_tables::{has_key, into_tables, put, spelling};
use super::tree::Scene;
use crate::error::{refusal, refuse};

#[derive(Clone)]
struct Setting<'a> {
    /// As the user wrote it.
    key: &'a str,
    /// The system that the path lies in.
    system: Option<usize>,
    path: Vec<&'a str>,
    value: toml_edit::Value,
    /// The value as the user wrote it.
    written: &'a str,
}

impl<'a> Setting<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let Some((key, value)) = text.split_once('=') else {
            refuse!("--set takes KEY=VALUE, such as time.dt=0.01, not `{text}`");
        };
        let mut path: Vec<_> = key.trim().split('.').collect();
        let mut system = None;
        if normalise(path[0]) == SYSTEM_KEY && path.len() > 1 {
            system = path[1].parse().ok().filter(|_| path.len() > 2);
            if system.is_none() {
                refuse!("--set {key}: write system.NUMBER.KEY, with the systems numbered from 0");
            }
            path.drain(..2);
        }
        // A bare word needs no quotes.
        let written = value.trim();
        let value = written.parse().unwrap_or_else(|_| written.into());
        Ok(Self {
            key,
            system,
            path,
            value,
            written,
        })
    }

    fn section(&self) -> Option<Section> {
        let name = normalise(self.path[0]);
        Section::ALL[1..]
            .iter()
            .copied()
            .find(|section| section.key() == name)
    }

    fn is_for(&self, key: &str) -> bool {
        self.path.last().is_some_and(|last| normalise(last) == key)
    }

    fn is_in_system_section(&self) -> bool {
        self.section().is_some_and(Section::belongs_to_system)
    }
}

impl Scene {
    /// The scene with settings such as `force.0.strength=2` applied in order.
    pub fn with_settings(&self, settings: &[String]) -> Result<Self> {
        if settings.is_empty() {
            return Ok(self.clone());
        }
        let mut scene = self.clone();
        let mut resolved = Vec::new();
        for text in settings {
            for mut setting in scene.name_systems(Setting::parse(text)?) {
                // The shell has taken the quotes off `text="2027"`.
                if !setting.value.is_str() && scene.takes_text(&setting) {
                    setting.value = setting.written.into();
                }
                scene.prepare(&setting)?;
                resolved.push(setting);
            }
        }
        let needs_list =
            |setting: &Setting| setting.system.is_some() && !setting.is_in_system_section();
        let mut document =
            scene.to_document(scene.needs_system_list() || resolved.iter().any(needs_list));
        for setting in resolved {
            let key = setting.key;
            apply(document.as_table_mut(), setting)
                .map_err(|problem| refusal!("--set {key}: {problem}"))?;
        }
        let reader = Reader {
            text: &document.to_string(),
            name: "--set",
            has_lines: false,
        };
        Ok(Self {
            folder: self.folder.clone(),
            ..reader.scene()?
        })
    }

    /// Gives a system to a setting that names none. `particles` means every system, which share
    /// its `count`; `model` and `emitter` mean the first.
    fn name_systems<'a>(&self, setting: Setting<'a>) -> Vec<Setting<'a>> {
        if setting.system.is_some() || !setting.is_in_system_section() {
            return vec![setting];
        }
        let for_system = |index| Setting {
            system: Some(index),
            ..setting.clone()
        };
        if setting.section() != Some(Section::Particles) {
            return vec![for_system(0)];
        }
        let mut each: Vec<_> = (0..self.systems.len()).map(for_system).collect();
        let count = Section::Particles
            .shared_param(Particles::COUNT.name)
            .expect("it is declared");
        if setting.is_for(&count.name)
            && let Ok(total) = count.read(&setting.value)
        {
            for (setting, share) in each.iter_mut().zip(self.shares_of(total.vector().x as u32)) {
                setting.value = i64::from(share).into();
            }
        }
        each
    }

    fn takes_text(&self, setting: &Setting) -> bool {
        let (section, index, key) = match (setting.section(), &setting.path[..]) {
            (None, [key]) => (Section::Top, Some(0), key),
            (Some(section), [_, key]) => (section, Some(0), key),
            (Some(section), [_, index, key]) => (section, index.parse().ok(), key),
            (None, [_, _, _]) => return setting.is_for("name"),
            _ => return false,
        };
        let block = index.and_then(|index| self.section(setting.system, section).get(index));
        let entry = block.and_then(|block| block.entry(&normalise(key)));
        setting.is_for("name")
            || entry.is_some_and(|entry| {
                matches!(entry.param.ty, Type::Text | Type::File | Type::System)
            })
    }

    /// Makes the changes that reach beyond one key: a name adds or renames a system, a new kind
    /// drops the old kind's keys, and a new index adds a block.
    fn prepare(&mut self, setting: &Setting) -> Result<()> {
        if let Some(index) = setting.system {
            self.prepare_system(index, setting)?;
        }
        let Some(section) = setting.section().filter(|_| setting.is_for("kind")) else {
            return Ok(());
        };
        let index = match setting.path[1..] {
            [_] if !section.is_list() => 0,
            [index, _] if section.is_list() => index.parse().unwrap_or(usize::MAX),
            _ => return Ok(()),
        };
        let Some(kind) = setting
            .value
            .as_str()
            .and_then(|name| section.kind(&normalise(name)))
        else {
            return Ok(());
        };
        if let Some(list) = self.list_mut(setting.system, section)
            && index == list.len()
        {
            list.push(Block::new(kind));
        } else if let Some(block) = self.section_mut(setting.system, section).get_mut(index)
            && block.kind != kind
        {
            block.set_kind(kind);
        }
        Ok(())
    }

    fn prepare_system(&mut self, index: usize, setting: &Setting) -> Result<()> {
        let count = self.systems.len();
        let is_name = setting.path.len() == 1 && setting.is_for("name");
        match setting.value.as_str().filter(|_| is_name) {
            // The reader refuses a name that is taken, and one system too many.
            Some(name) if index == count => self.systems.push(System::new(name.into())),
            Some(name) if index < count => {
                // Left to the reader, two systems could swap names, and each take the other's forces.
                if !self.rename_system(index, name) {
                    refuse!(
                        "--set {}: a system needs a name that no other has",
                        setting.key
                    );
                }
            }
            _ if index < count => {}
            _ => refuse!(
                "--set {}: the scene has {count} of `system`, numbered from 0; add one with system.{count}.name=…",
                setting.key
            ),
        }
        Ok(())
    }
}

/// A list as an array of tables, which can be edited in place. It has at least `min_len` tables.
fn list_in<'a>(parent: &'a mut Table, name: &str, min_len: usize) -> &'a mut ArrayOfTables {
    let key = spelling(parent, name);
    let item = &mut parent[&key];
    let mut tables = into_tables(std::mem::take(item));
    while tables.len() < min_len {
        tables.push(Table::new());
    }
    *item = Item::ArrayOfTables(tables);
    item.as_array_of_tables_mut().expect("it was just made one")
}

fn apply(top: &mut Table, setting: Setting) -> Result<(), String> {
    let parent = match setting.system {
        Some(index) if has_key(top, SYSTEM_KEY) => {
            let systems = list_in(top, SYSTEM_KEY, 0);
            systems.get_mut(index).ok_or("there is no such system")?
        }
        _ => top,
    };
    let [name, rest @ ..] = &setting.path[..] else {
        unreachable!("a split gives at least one part");
    };
    match setting.section() {
        _ if rest.is_empty() => set_key(parent, &setting.path, setting.value),
        Some(section) if section.is_list() => {
            let tables = list_in(parent, name, *section.count().start());
            let count = tables.len();
            match rest[0].parse().ok().and_then(|index| tables.get_mut(index)) {
                Some(table) if rest.len() > 1 => set_key(table, &rest[1..], setting.value),
                None if rest[0] == count.to_string()
                    && rest.len() == 2
                    && setting.is_for("kind") =>
                {
                    tables.push(Table::from_iter([("kind", setting.value)]));
                    Ok(())
                }
                _ => {
                    let owner = if section.belongs_to_system() {
                        "system"
                    } else {
                        "scene"
                    };
                    Err(format!(
                        "the {owner} has {count} of `{name}`, numbered from 0; write {name}.NUMBER.KEY, or add one with {name}.{count}.kind=…"
                    ))
                }
            }
        }
        Some(_) => set_key(parent, &setting.path, setting.value),
        None if normalise(name) == CROSSFADER_KEY => set_key(parent, &setting.path, setting.value),
        None if normalise(name) == CUE_KEY => {
            let cues = list_in(parent, name, 0);
            let count = cues.len();
            match rest[0].parse().ok().and_then(|index| cues.get_mut(index)) {
                Some(cue) if rest.len() == 2 => set_key(cue, &rest[1..], setting.value),
                _ => Err(format!(
                    "the scene has {count} of `cue`, numbered from 0; write cue.NUMBER.KEY"
                )),
            }
        }
        None => {
            let sections = Section::ALL[1..].iter().map(|section| section.key());
            Err(format!(
                "there is no section `{name}`; {}",
                suggest(name, sections.chain([SYSTEM_KEY, CUE_KEY, CROSSFADER_KEY]))
            ))
        }
    }
}

fn set_key(
    table: &mut dyn TableLike,
    path: &[&str],
    value: toml_edit::Value,
) -> Result<(), String> {
    let (name, rest) = path.split_first().expect("a path is never empty");
    let key = spelling(table, name);
    if !rest.is_empty() {
        let item = table
            .entry(&key)
            .or_insert(toml_edit::value(toml_edit::InlineTable::new()));
        let inner = item
            .as_table_like_mut()
            .ok_or(format!("`{name}` takes a whole value"))?;
        return set_key(inner, rest, value);
    }
    // `params.k=2` keeps the slider range of `k = { value = 1, max = 5 }`.
    match table.get_mut(&key).and_then(Item::as_table_like_mut) {
        Some(inner) if inner.contains_key("value") && !value.is_inline_table() => {
            put(inner, "value", value)
        }
        _ => put(table, name, value),
    }
    Ok(())
}

//! The `[[cue]]` tables and the `[crossfader]`, to and from TOML.

use anyhow::Result;
use toml_edit::{Item, Table as TomlTable, TableLike};

use super::block::Origin;
use super::cue::{Crossfader, Cue, MAX_CUES};
use super::names::suggest;
use super::place::{KeySpelling, Place};
use super::reader::{Field, Reader, Table};
use super::signal::MidiControl;
use super::toml_tables::{in_places_of, into_tables, put, put_or_remove, remove, spelling};
use super::toml_values::number_to_toml;
use super::tree::Scene;

pub const CUE_KEY: &str = "cue";
pub const CROSSFADER_KEY: &str = "crossfader";
const VALUES_KEY: &str = "set";

impl Reader<'_> {
    /// Takes the cues and the crossfader from the top level. The scene has all its blocks.
    pub fn cues(&self, top: &mut Table, scene: &mut Scene) -> Result<()> {
        if let Some(list) = top.take(CUE_KEY) {
            for table in self.list(&list, MAX_CUES)? {
                self.cue(table, scene)?;
            }
        }
        if let Some(field) = top.take(CROSSFADER_KEY) {
            scene.crossfader = self.crossfader(self.table(&field)?, scene)?;
        }
        Ok(())
    }

    fn cue(&self, mut table: Table, scene: &mut Scene) -> Result<()> {
        let index = scene.cues.len();
        let mut cue = Cue::new(Cue::default_name(index));
        cue.origin = Origin(Some(index));
        if let Some(field) = table.take("name")
            && let name = self.text(&field)?
            && !name.is_empty()
        {
            cue.name = name;
        }
        if scene.cue_named(&cue.name).is_some() {
            let message = format!(
                "two cues are named \"{}\"; give `{}` another `name`",
                cue.name, table.path
            );
            return Err(self.refusal(&table.span, &message));
        }
        if let Some(field) = table.take("blend") {
            cue.blend = self.number(&field, [0.0, Cue::MAX_BLEND])?;
        }
        cue.midi = self.midi_control(&mut table)?;
        if let Some(values) = table.take(VALUES_KEY) {
            self.cue_values(&values, &[], &cue.name, scene)?;
        }
        if let Some(stray) = table.fields.first() {
            return Err(self.unknown_key(stray, ["name", "blend", "midi", VALUES_KEY]));
        }
        scene.cues.push(cue);
        Ok(())
    }

    /// A key's dots may be TOML's own, which make tables, or stand within quotes.
    fn cue_values(&self, table: &Field, path: &[&str], cue: &str, scene: &mut Scene) -> Result<()> {
        for field in self.subfields(table)? {
            let mut path = path.to_vec();
            path.extend(field.key.split('.'));
            if field.item.is_table_like() {
                self.cue_values(&field, &path, cue, scene)?;
                continue;
            }
            let place = Place::parse(&path).map_err(|problem| self.invalid(&field, problem))?;
            let found = scene.find(&place);
            let checked = found.and_then(|(block, entry)| block.check_cued(entry));
            checked.map_err(|problem| self.invalid(&field, problem.describe(scene, &place)))?;
            let entry = scene.entry_to_edit(&place).expect("it was just found");
            let value = self.value(&field, &entry.param)?;
            entry.set_cue_value(cue, Some(value.vector()));
        }
        Ok(())
    }

    fn crossfader(&self, mut table: Table, scene: &Scene) -> Result<Crossfader> {
        let mut end = |key| {
            let Some(field) = table.take(key) else {
                return Ok(String::new());
            };
            let name = self.text(&field)?;
            if !name.is_empty() && scene.cue_named(&name).is_none() {
                let hint = suggest(&name, scene.cues.iter().map(|cue| cue.name.as_str()));
                return Err(self.invalid(&field, format!("names no cue \"{name}\"; {hint}")));
            }
            Ok(name)
        };
        let crossfader = Crossfader {
            from: end("from")?,
            to: end("to")?,
            midi: self.midi_control(&mut table)?,
        };
        match table.fields.first() {
            Some(stray) => Err(self.unknown_key(stray, ["from", "to", "midi"])),
            None => Ok(crossfader),
        }
    }

    fn midi_control(&self, table: &mut Table) -> Result<Option<MidiControl>> {
        let Some(field) = table.take("midi") else {
            return Ok(None);
        };
        let control = self.text(&field)?.parse::<MidiControl>();
        control
            .map(Some)
            .map_err(|problem| self.invalid(&field, problem))
    }
}

/// A cue's keys and values, as they are written.
fn settings(scene: &Scene, cue: usize) -> Vec<(String, toml_edit::Value)> {
    let spelling = KeySpelling::of(scene);
    let mut settings = Vec::new();
    for (place, entry, value) in scene.values_of_cue(cue) {
        let value = entry.param.to_toml(&entry.value.with_vector(value));
        settings.push((spelling.key(&place), value));
    }
    settings
}

fn as_text(settings: &[(String, toml_edit::Value)]) -> Vec<String> {
    let lines = settings.iter().map(|(key, value)| format!("{key}={value}"));
    lines.collect()
}

fn midi_to_toml(control: Option<MidiControl>) -> Option<toml_edit::Value> {
    control.map(|control| control.to_string().into())
}

/// Writes what differs from `before`, which is what `top` holds now.
pub(super) fn write_cues(top: &mut TomlTable, scene: &Scene, before: &Scene) {
    write_crossfader(top, &scene.crossfader, &before.crossfader);
    let all_settings = |scene: &Scene| -> Vec<_> {
        let cues = 0..scene.cues.len();
        cues.map(|cue| as_text(&settings(scene, cue))).collect()
    };
    let [texts, old_texts] = [scene, before].map(all_settings);
    if scene.cues == before.cues && texts == old_texts {
        return;
    }
    let key = spelling(top, CUE_KEY);
    let old_tables = into_tables(std::mem::take(&mut top[&key]));
    let mut tables = Vec::new();
    for (index, cue) in scene.cues.iter().enumerate() {
        let origin = cue.origin.0.filter(|origin| *origin < before.cues.len());
        let old_table = origin.and_then(|origin| old_tables.get(origin));
        let mut table = old_table.cloned().unwrap_or_default();
        put(&mut table, "name", cue.name.as_str().into());
        put(&mut table, "blend", number_to_toml(cue.blend));
        put_or_remove(&mut table, "midi", midi_to_toml(cue.midi));
        if origin.is_none_or(|origin| old_texts[origin] != texts[index]) {
            write_settings(&mut table, settings(scene, index));
        }
        tables.push(table);
    }
    top[&key] = Item::ArrayOfTables(in_places_of(&old_tables, tables));
}

/// Keys that stay keep their comments.
fn write_settings(cue: &mut TomlTable, settings: Vec<(String, toml_edit::Value)>) {
    let key = spelling(cue, VALUES_KEY);
    let mut table = match std::mem::take(&mut cue[&key]) {
        Item::Table(table) if !table.is_dotted() && !table.is_implicit() => table,
        _ => TomlTable::new(),
    };
    table.retain(|old, _| settings.iter().any(|(key, _)| key == old));
    for (key, value) in settings {
        if table.contains_key(&key) {
            put(&mut table, &key, value);
        } else {
            table.insert(&key, Item::Value(value));
        }
    }
    cue.remove(&key);
    cue.insert(&key, Item::Table(table));
}

fn write_crossfader(top: &mut TomlTable, crossfader: &Crossfader, before: &Crossfader) {
    if crossfader == before {
        return;
    }
    if *crossfader == Crossfader::default() {
        return remove(top, CROSSFADER_KEY);
    }
    let key = spelling(top, CROSSFADER_KEY);
    let item = top.entry(&key).or_insert(Item::Table(TomlTable::new()));
    let table: &mut dyn TableLike = item.as_table_like_mut().expect("it was read as a table");
    for (key, name) in [("from", &crossfader.from), ("to", &crossfader.to)] {
        put_or_remove(table, key, (!name.is_empty()).then(|| name.as_str().into()));
    }
    put_or_remove(table, "midi", midi_to_toml(crossfader.midi));
}

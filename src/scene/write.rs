//! [`Scene`] to TOML, by editing the text that it was read from,
//! so that comments and layout survive.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use super::block::Block;
use super::cue_toml::write_cues;
use super::entry::Entry;
use super::names::normalise;
use super::read_block::SYSTEM_KEY;
use super::schema::{Kind, Section};
use super::snippet;
use super::system::System;
use super::toml_tables::{
    has_key, in_places_of, into_tables, put, put_or_remove, remove, spelling,
};
use super::toml_values::number_to_toml;
use super::tree::{FORMAT, Scene};

impl Scene {
    pub fn to_toml(&self) -> String {
        self.to_document(self.needs_system_list())
            .to_string()
            .trim_start()
            .to_owned()
    }

    /// Whether the top level's `[particles]`, `[model]` and `[[emitter]]` cannot describe its
    /// systems.
    pub(super) fn needs_system_list(&self) -> bool {
        let first = &self.systems[0];
        self.systems.len() > 1
            || first.name != System::default_name(0)
            || !first.look.entries.is_empty()
    }

    /// Text that has `[[system]]` keeps it. Other text gets it only with `system_list`.
    pub(super) fn to_document(&self, system_list: bool) -> DocumentMut {
        let mut document: DocumentMut =
            self.source.0.parse().expect("the source was parsed before");
        // The scene as the text has it tells which values need no rewriting.
        let before = Scene::parse(&self.source.0, "").expect("the source was read before");
        let top = document.as_table_mut();
        put(top, "format", FORMAT.into());
        write_block(top, &self.top, &before.top);
        let had_list = has_key(top, SYSTEM_KEY);
        let as_list = had_list || system_list;
        for section in Section::ALL.into_iter().skip(1) {
            if section.belongs_to_system() && as_list {
                continue;
            }
            let owner = section.belongs_to_system().then_some(0);
            write_section(
                top,
                section,
                self.section(owner, section),
                before.section(owner, section),
            );
        }
        if as_list && !had_list {
            move_into_system(top);
        }
        // A system's look may take a value from the scene's, and must keep it when that changes.
        if as_list && (!had_list || self.systems != before.systems || self.look != before.look) {
            write_systems(top, &self.systems, &before.systems);
        }
        write_cues(top, self, &before);
        document
    }
}

fn write_section(parent: &mut Table, section: Section, blocks: &[Block], before: &[Block]) {
    if blocks == before {
        return;
    }
    let key = spelling(parent, section.key());
    let item = &mut parent[&key];
    if section.is_list() {
        *item = Item::ArrayOfTables(write_list(std::mem::take(item), blocks, before));
        return;
    }
    if item.is_none() {
        *item = Item::Table(Table::new());
    }
    let table = item.as_table_like_mut().expect("it was read as a table");
    write_block(table, &blocks[0], &before[0]);
}

/// Moves the top level's particles, model and emitters, with their comments, into a `[[system]]`.
fn move_into_system(top: &mut Table) {
    let mut system = Table::new();
    for section in Section::ALL {
        if section.belongs_to_system()
            && let Some((key, item)) = top.remove_entry(&spelling(top, section.key()))
        {
            system.insert_formatted(&key, item);
        }
    }
    top[SYSTEM_KEY] = Item::ArrayOfTables([system].into_iter().collect());
}

fn write_systems(top: &mut Table, systems: &[System], before: &[System]) {
    let key = spelling(top, SYSTEM_KEY);
    let old = into_tables(std::mem::take(&mut top[&key]));
    let mut tables = Vec::new();
    for (index, system) in systems.iter().enumerate() {
        let (mut table, before) = original(system.origin.0, &old, before)
            .unwrap_or_else(|| (Table::new(), System::new(String::new())));
        let written_name = table.get(&spelling(&table, "name")).and_then(Item::as_str);
        let is_implied = written_name.is_none() && system.name == System::default_name(index);
        if !is_implied && written_name != Some(&system.name) {
            put(&mut table, "name", system.name.as_str().into());
        }
        for section in [Section::Particles, Section::Model] {
            write_section(
                &mut table,
                section,
                system.blocks(section),
                before.blocks(section),
            );
        }
        write_system_look(&mut table, &system.look, &before.look);
        write_section(
            &mut table,
            Section::Emitter,
            &system.emitters,
            &before.emitters,
        );
        tables.push(table);
    }
    top[&key] = Item::ArrayOfTables(in_places_of(&old, tables));
}

/// Makes a system's look hold exactly its own keys.
fn write_system_look(system: &mut Table, look: &Block, before: &Block) {
    let key = spelling(system, Section::Look.key());
    if look.entries.is_empty() {
        system.remove(&key);
        return;
    }
    let item = system.entry(&key).or_insert(Item::Table(Table::new()));
    let table = item.as_table_like_mut().expect("it was read as a table");
    for param in &look.kind.params {
        match look.entry(&param.name) {
            Some(entry) if !has_key(table, &param.name) => {
                put(table, &param.name, param.to_toml(&entry.value))
            }
            Some(_) => {}
            None => remove(table, &param.name),
        }
    }
    write_block(table, look, before);
}

/// The table that a block or a system was read from, and the value that it held.
fn original<T: Clone>(
    origin: Option<usize>,
    tables: &ArrayOfTables,
    values: &[T],
) -> Option<(Table, T)> {
    let index = origin?;
    Some((tables.get(index)?.clone(), values.get(index)?.clone()))
}

fn write_list(old: Item, blocks: &[Block], before: &[Block]) -> ArrayOfTables {
    let old = into_tables(old);
    let mut tables = Vec::new();
    for block in blocks {
        let (mut table, before) = original(block.origin.0, &old, before)
            .unwrap_or_else(|| (Table::new(), Block::new(block.kind)));
        if !has_key(&table, "kind") {
            put(&mut table, "kind", block.kind.name.as_str().into());
        }
        write_block(&mut table, block, &before);
        tables.push(table);
    }
    in_places_of(&old, tables)
}

/// Writes what differs from `before`, which is what `table` holds now.
fn write_block(table: &mut dyn TableLike, block: &Block, before: &Block) {
    let kind_changed = block.kind != before.kind;
    let defaults;
    let baseline = if kind_changed {
        change_kind(table, block.kind, before.kind);
        defaults = Block::new(block.kind);
        &defaults
    } else {
        before
    };
    write_common_keys(table, block, before);
    if block.kind.is_custom() {
        write_custom_force(table, block, baseline);
    } else {
        for entry in &block.entries {
            let name = &entry.param.name;
            let inherited = kind_changed && has_key(table, name);
            if inherited
                || baseline
                    .entry(name)
                    .is_none_or(|old| old.value != entry.value)
            {
                put(table, name, entry.param.to_toml(&entry.value));
            }
        }
    }
    write_animations(table, block, baseline);
    let featured = featured_names(block);
    if featured != featured_names(baseline) {
        if featured.is_empty() {
            remove(table, "featured");
        } else {
            put(table, "featured", featured.into_iter().collect());
        }
    }
}

/// Removes the old kind's keys, except those that the new kind has too.
fn change_kind(table: &mut dyn TableLike, kind: &Kind, old: &Kind) {
    put(table, "kind", kind.name.as_str().into());
    let old_params = old.section.shared_params().iter().chain(&old.params);
    let old_keys = old_params.map(|param| param.name.as_str());
    for key in old_keys.chain(["code", "params", "animate", "featured"]) {
        if kind.params.iter().all(|param| param.name != key) {
            remove(table, key);
        }
    }
}

/// The keys that a block has whatever its kind.
fn write_common_keys(table: &mut dyn TableLike, block: &Block, before: &Block) {
    if block.name != before.name {
        put_or_remove(
            table,
            "name",
            (!block.name.is_empty()).then(|| block.name.as_str().into()),
        );
    }
    if block.muted != before.muted {
        put_or_remove(table, "muted", block.muted.then(|| true.into()));
    }
    if block.span.start != before.span.start {
        let start = Some(block.span.start).filter(|start| *start != 0.0);
        put_or_remove(table, "start", start.map(number_to_toml));
    }
    if block.span.stop != before.span.stop {
        put_or_remove(table, "stop", block.span.stop.map(number_to_toml));
    }
    if block.systems != before.systems {
        let names = block.systems.as_ref().map(|names| names.iter().collect());
        put_or_remove(table, "systems", names);
    }
}

fn write_custom_force(table: &mut dyn TableLike, block: &Block, baseline: &Block) {
    if block.code != baseline.code || !has_key(table, "code") {
        put(table, "code", block.code.as_str().into());
    }
    let mut keys = Vec::new();
    for entry in &block.entries {
        let name = &entry.param.name;
        let old = baseline.entry(name);
        let changed = old.is_none_or(|old| old.value != entry.value || old.param != entry.param);
        keys.push(SubtableKey {
            name,
            new_value: changed.then(|| custom_param(entry)),
        });
    }
    write_subtable(table, "params", keys, false);
}

fn write_animations(table: &mut dyn TableLike, block: &Block, baseline: &Block) {
    let mut keys = Vec::new();
    for entry in &block.entries {
        let Some(animation) = &entry.animation else {
            continue;
        };
        let name = &entry.param.name;
        let old = baseline.entry(name);
        let changed = old.is_none_or(|old| old.animation != entry.animation);
        keys.push(SubtableKey {
            name,
            new_value: changed.then(|| animation.to_toml(&entry.param)),
        });
    }
    write_subtable(table, "animate", keys, true);
}

fn featured_names(block: &Block) -> Vec<&str> {
    let featured = block.entries.iter().filter(|entry| entry.featured);
    featured.map(|entry| entry.param.name.as_str()).collect()
}

struct SubtableKey<'a> {
    name: &'a str,
    /// `None` if the text is already right.
    new_value: Option<toml_edit::Value>,
}

/// Makes a subtable hold exactly these keys.
fn write_subtable(parent: &mut dyn TableLike, name: &str, keys: Vec<SubtableKey>, dotted: bool) {
    if keys.is_empty() {
        remove(parent, name);
        return;
    }
    let mut empty = InlineTable::new();
    empty.set_dotted(dotted);
    let table = parent
        .entry(&spelling(parent, name))
        .or_insert(Item::Value(empty.into()));
    let table = table.as_table_like_mut().expect("it was read as a table");
    let mut spellings = Vec::new();
    for key in &keys {
        // Only animations, which are dotted, may spell a name loosely.
        let is_alike = |other: &&SubtableKey| normalise(other.name) == normalise(key.name);
        if dotted && keys.iter().filter(is_alike).count() == 1 {
            spellings.push(spelling(table, key.name));
        } else {
            spellings.push(key.name.to_owned());
        }
    }
    let present: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).collect();
    for key in present {
        if !spellings.contains(&key) {
            table.remove(&key);
        }
    }
    for (name, key) in spellings.iter().zip(keys) {
        let Some(value) = key.new_value else { continue };
        if table.contains_key(name) {
            put(table, name, value);
        } else {
            table.insert(name, Item::Value(value));
        }
    }
}

fn custom_param(entry: &Entry) -> toml_edit::Value {
    let value = entry.param.to_toml(&entry.value);
    let [min, max] = entry.param.range;
    if entry.param.range == snippet::natural_range(&entry.value) {
        return value;
    }
    InlineTable::from_iter([
        ("value", value),
        ("min", number_to_toml(min)),
        ("max", number_to_toml(max)),
    ])
    .into()
}

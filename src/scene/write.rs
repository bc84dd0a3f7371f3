//! [`Scene`] to TOML, by editing the text that it was read from, so that comments and layout survive.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use super::block::Block;
use super::entry::Entry;
use super::param::{normalise, number_to_toml};
use super::read_block::SYSTEM_KEY;
use super::schema::Section;
use super::snippet;
use super::system::System;
use super::tree::{FORMAT, Scene};

impl Scene {
    pub fn to_toml(&self) -> String {
        self.to_document(self.needs_system_list())
            .to_string()
            .trim_start()
            .to_owned()
    }

    /// For text that leaves the scene's folder: in a snapshot, a picture or the clipboard.
    pub fn to_portable_toml(&self) -> String {
        self.moved_to(None).to_toml()
    }

    /// Whether the top level's `[particles]`, `[model]` and `[[emitter]]` cannot describe its systems.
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
        let origin = system
            .origin
            .0
            .and_then(|index| Some((old.get(index)?.clone(), before.get(index)?.clone())));
        let (mut table, before) =
            origin.unwrap_or_else(|| (Table::new(), System::new(String::new())));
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
            None => put_or_remove(table, &param.name, None),
        }
    }
    write_block(table, look, before);
}

pub(super) fn has_key(table: &dyn TableLike, name: &str) -> bool {
    table.contains_key(&spelling(table, name))
}

/// The table's own spelling of a key, if it has the key.
pub(super) fn spelling(table: &dyn TableLike, name: &str) -> String {
    let same = |key: &&str| !table.contains_key(name) && normalise(key) == normalise(name);
    table
        .iter()
        .map(|(key, _)| key)
        .find(same)
        .unwrap_or(name)
        .to_owned()
}

/// Sets a key, and keeps the comments around it.
pub(super) fn put(table: &mut dyn TableLike, name: &str, mut value: toml_edit::Value) {
    let key = spelling(table, name);
    match table.get_mut(&key) {
        Some(item) => {
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
        }
        None => drop(table.insert(&key, Item::Value(value))),
    }
}

fn put_or_remove(table: &mut dyn TableLike, name: &str, value: Option<toml_edit::Value>) {
    match value {
        Some(value) => put(table, name, value),
        None => drop(table.remove(&spelling(table, name))),
    }
}

/// A list as an array of tables, however the file spelled it.
pub(super) fn into_tables(item: Item) -> ArrayOfTables {
    item.into_array_of_tables()
        .unwrap_or_else(|single| single.into_table().into_iter().collect())
}

fn write_list(old: Item, blocks: &[Block], before: &[Block]) -> ArrayOfTables {
    let old = into_tables(old);
    let mut tables = Vec::new();
    for block in blocks {
        let origin = block
            .origin
            .0
            .and_then(|index| Some((old.get(index)?.clone(), before.get(index)?.clone())));
        let (mut table, before) = origin.unwrap_or_else(|| (Table::new(), Block::new(block.kind)));
        if !has_key(&table, "kind") {
            put(&mut table, "kind", block.kind.name.as_str().into());
        }
        write_block(&mut table, block, &before);
        tables.push(table);
    }
    in_places_of(&old, tables)
}

/// Tables print in order of position, so this hands the old places out in the new order.
fn in_places_of(old: &ArrayOfTables, mut tables: Vec<Table>) -> ArrayOfTables {
    let mut places = old.iter().map(Table::position);
    let mut place = None;
    for table in &mut tables {
        forget_positions(table);
        place = places.next().flatten().or(place);
        table.set_position(place);
    }
    tables.into_iter().collect()
}

/// A table with no position follows its parent.
fn forget_positions(table: &mut Table) {
    table.set_position(None);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => forget_positions(inner),
            Item::ArrayOfTables(list) => list.iter_mut().for_each(forget_positions),
            _ => {}
        }
    }
}

/// Writes what differs from `before`, which is what `table` holds now.
fn write_block(table: &mut dyn TableLike, block: &Block, before: &Block) {
    let fresh;
    let mut unchanged = before;
    if block.kind != before.kind {
        put(table, "kind", block.kind.name.as_str().into());
        let own_keys = before
            .kind
            .section
            .shared_params()
            .iter()
            .chain(&before.kind.params)
            .map(|param| param.name.as_str());
        for key in own_keys.chain(["code", "params", "animate", "featured"]) {
            if block.kind.params.iter().all(|param| param.name != key) {
                put_or_remove(table, key, None);
            }
        }
        fresh = Block::new(block.kind);
        unchanged = &fresh;
    }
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
    let old = |entry: &Entry| unchanged.entry(&entry.param.name);
    if block.kind.is_custom() {
        if block.code != unchanged.code || !has_key(table, "code") {
            put(table, "code", block.code.as_str().into());
        }
        let same = |entry: &Entry| {
            old(entry).is_some_and(|old| (&old.value, &old.param) == (&entry.value, &entry.param))
        };
        let params = block.entries.iter().map(|entry| {
            (
                entry.param.name.as_str(),
                (!same(entry)).then(|| custom_param(entry)),
            )
        });
        write_subtable(table, "params", params.collect(), false);
    } else {
        for entry in &block.entries {
            let inherited = block.kind != before.kind && has_key(table, &entry.param.name);
            if inherited || old(entry).is_none_or(|old| old.value != entry.value) {
                put(table, &entry.param.name, entry.param.to_toml(&entry.value));
            }
        }
    }
    let animations = block.entries.iter().filter_map(|entry| {
        let animation = entry.animation.as_ref()?;
        let same = old(entry).is_some_and(|old| old.animation == entry.animation);
        Some((
            entry.param.name.as_str(),
            (!same).then(|| animation.to_toml(&entry.param)),
        ))
    });
    write_subtable(table, "animate", animations.collect(), true);
    let featured = |block: &Block| {
        block
            .entries
            .iter()
            .filter(|entry| entry.featured)
            .map(|entry| entry.param.name.clone())
            .collect::<Vec<_>>()
    };
    let names = featured(block);
    if names != featured(unchanged) {
        put_or_remove(
            table,
            "featured",
            (!names.is_empty()).then(|| names.into_iter().collect()),
        );
    }
}

/// Makes a subtable hold exactly these keys. A key with no value is already right.
fn write_subtable(
    parent: &mut dyn TableLike,
    name: &str,
    keys: Vec<(&str, Option<toml_edit::Value>)>,
    dotted: bool,
) {
    if keys.is_empty() {
        return put_or_remove(parent, name, None);
    }
    let mut empty = InlineTable::new();
    empty.set_dotted(dotted);
    let table = parent
        .entry(&spelling(parent, name))
        .or_insert(Item::Value(empty.into()));
    let table = table.as_table_like_mut().expect("it was read as a table");
    // Only animations, which are dotted, may spell a name loosely.
    let wanted: Vec<_> = keys
        .iter()
        .map(|(key, _)| {
            if dotted
                && keys
                    .iter()
                    .filter(|other| normalise(other.0) == normalise(key))
                    .count()
                    == 1
            {
                spelling(table, key)
            } else {
                (*key).into()
            }
        })
        .collect();
    let stale: Vec<_> = table
        .iter()
        .map(|(key, _)| key.to_owned())
        .filter(|key| !wanted.contains(key))
        .collect();
    stale.iter().for_each(|key| drop(table.remove(key)));
    for (key, value) in wanted
        .iter()
        .zip(keys)
        .filter_map(|(key, (_, value))| Some((key, value?)))
    {
        if table.contains_key(key) {
            put(table, key, value)
        } else {
            drop(table.insert(key, Item::Value(value)))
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

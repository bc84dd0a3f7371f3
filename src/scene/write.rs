//! [`Scene`] to TOML, by editing the text that it was read from, so that comments and layout survive.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use super::param::{normalise, number_to_toml};
use super::{Block, Entry, FORMAT, Scene, Section, snippet};

impl Scene {
    pub fn to_toml(&self) -> String {
        self.to_document().to_string().trim_start().to_owned()
    }

    /// For text that leaves the scene's folder: in a snapshot, a picture or the clipboard.
    pub fn to_portable_toml(&self) -> String {
        self.moved_to(None).to_toml()
    }

    pub(super) fn to_document(&self) -> DocumentMut {
        let mut document: DocumentMut =
            self.source.0.parse().expect("the source was parsed before");
        // The scene as the text has it tells which values need no rewriting.
        let before = Scene::parse(&self.source.0, "").expect("the source was read before");
        put(document.as_table_mut(), "format", FORMAT.into());
        write_block(
            document.as_table_mut(),
            &self[Section::Top],
            &before[Section::Top],
        );
        for section in Section::ALL.into_iter().skip(1) {
            if self.list(section) == before.list(section) {
                continue;
            }
            let key = spelling(document.as_table(), section.key());
            let slot = &mut document[&key];
            if section.is_list() {
                *slot = Item::ArrayOfTables(write_list(
                    std::mem::take(slot),
                    self.list(section),
                    before.list(section),
                ));
                continue;
            }
            if slot.is_none() {
                *slot = Item::Table(Table::new());
            }
            write_block(
                slot.as_table_like_mut().expect("it was read as a table"),
                &self[section],
                &before[section],
            );
        }
        document
    }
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
    // Tables print in order of position: hand the old places out in the new order.
    let mut places = old.iter().map(Table::position);
    let mut place = None;
    let table = |block: &Block| {
        let origin = block
            .origin
            .0
            .and_then(|index| Some((old.get(index)?.clone(), before.get(index)?.clone())));
        let (mut table, before) = origin.unwrap_or_else(|| (Table::new(), Block::new(block.kind)));
        if !table.iter().any(|(key, _)| normalise(key) == "kind") {
            put(&mut table, "kind", block.kind.name.as_str().into());
        }
        write_block(&mut table, block, &before);
        place = places.next().flatten().or(place);
        table.set_position(place);
        table
            .iter_mut()
            .filter_map(|(_, item)| item.as_table_mut())
            .for_each(forget_position);
        table
    };
    blocks.iter().map(table).collect()
}

/// A table with no position follows its parent.
fn forget_position(table: &mut Table) {
    table.set_position(None);
    table
        .iter_mut()
        .filter_map(|(_, item)| item.as_table_mut())
        .for_each(forget_position);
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
    let old = |entry: &Entry| unchanged.entry(&entry.param.name);
    if block.kind.is_custom() {
        if block.code != unchanged.code || !table.contains_key(&spelling(table, "code")) {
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
            let inherited = block.kind != before.kind
                && table.contains_key(&spelling(table, &entry.param.name));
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

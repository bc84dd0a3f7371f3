//! Edits of TOML tables that keep a file's own spelling, comments and order.

use toml_edit::{ArrayOfTables, Item, Table, TableLike};

use super::names::normalise;

pub fn has_key(table: &dyn TableLike, name: &str) -> bool {
    table.contains_key(&spelling(table, name))
}

/// The table's own spelling of a key, if it has the key.
pub fn spelling(table: &dyn TableLike, name: &str) -> String {
    if table.contains_key(name) {
        return name.to_owned();
    }
    let mut keys = table.iter().map(|(key, _)| key);
    let loose = keys.find(|key| normalise(key) == normalise(name));
    loose.unwrap_or(name).to_owned()
}

/// Sets a key, and keeps the comments around it.
pub fn put(table: &mut dyn TableLike, name: &str, mut value: toml_edit::Value) {
    let key = spelling(table, name);
    match table.get_mut(&key) {
        Some(item) => {
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
        }
        None => {
            table.insert(&key, Item::Value(value));
        }
    }
}

pub fn remove(table: &mut dyn TableLike, name: &str) {
    table.remove(&spelling(table, name));
}

pub fn put_or_remove(table: &mut dyn TableLike, name: &str, value: Option<toml_edit::Value>) {
    match value {
        Some(value) => put(table, name, value),
        None => remove(table, name),
    }
}

/// A list as an array of tables, however the file spelled it.
pub fn into_tables(item: Item) -> ArrayOfTables {
    item.into_array_of_tables()
        .unwrap_or_else(|single| single.into_table().into_iter().collect())
}

/// Tables print in order of position, so this hands the old places out in the new order.
pub fn in_places_of(old: &ArrayOfTables, mut tables: Vec<Table>) -> ArrayOfTables {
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

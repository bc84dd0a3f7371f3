//! `--set KEY=VALUE` and counts such as `200k`. A setting edits the scene's TOML, so the reader checks it.

use anyhow::Result;
use toml_edit::{Item, Table, TableLike};

use super::param::{normalise, suggest};
use super::read::Reader;
use super::write::{into_tables, put, spelling};
use super::{Block, Scene, Section};
use crate::error::{refusal, refuse};

/// Reads `200000`, `200_000`, `200k`, `1.5M` or `1G`.
pub fn parse_count(text: &str) -> Result<u32, String> {
    let digits = text.trim().replace('_', "").to_lowercase();
    let (digits, factor) = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('b', 1e9)]
        .into_iter()
        .find_map(|(suffix, factor)| Some((digits.strip_suffix(suffix)?, factor)))
        .unwrap_or((&digits, 1.0));
    match digits.parse::<f64>().map(|number| number * factor) {
        Ok(count) if (1.0..=4e9).contains(&count) && (count - count.round()).abs() < 1e-6 => {
            Ok(count.round() as u32)
        }
        Ok(count) if count > 4e9 => Err(
            "the largest count on any device is 4000M; `motefield devices` gives this one's".into(),
        ),
        _ => Err("write a whole count of at least 1, such as 200000, 200k or 16M".into()),
    }
}

impl Scene {
    /// The scene with settings such as `force.0.strength=2` applied in order.
    pub fn with_settings(&self, settings: &[String]) -> Result<Self> {
        if settings.is_empty() {
            return Ok(self.clone());
        }
        let mut scene = self.clone();
        let mut parsed = Vec::new();
        for setting in settings {
            let Some((key, text)) = setting.split_once('=') else {
                refuse!("--set takes KEY=VALUE, such as time.dt=0.01, not `{setting}`");
            };
            let path: Vec<_> = key.trim().split('.').collect();
            // A bare word needs no quotes.
            let value = text
                .trim()
                .parse::<toml_edit::Value>()
                .unwrap_or_else(|_| text.trim().into());
            scene.prepare(&path, &value);
            parsed.push((key, path, value));
        }
        let mut document = scene.to_document();
        // The default emitter is not in the text, but can be set like any other.
        if !document.contains_key(&spelling(document.as_table(), "emitter"))
            && parsed
                .iter()
                .any(|(_, path, _)| normalise(path[0]) == "emitter")
        {
            document["emitter"] = Item::ArrayOfTables([Table::new()].into_iter().collect());
        }
        for (key, path, value) in parsed {
            apply(document.as_table_mut(), &path, value, true)
                .map_err(|problem| refusal!("--set {key}: {problem}"))?;
        }
        Ok(Self {
            folder: self.folder.clone(),
            ..Reader {
                text: &document.to_string(),
                name: "--set",
                has_lines: false,
            }
            .scene()?
        })
    }

    /// A new kind drops the old kind's keys, and a new index adds a block.
    fn prepare(&mut self, path: &[&str], value: &toml_edit::Value) {
        let Some(section) = Section::ALL
            .into_iter()
            .find(|section| section.key() == normalise(path[0]))
        else {
            return;
        };
        let index = match path[1..] {
            [key] if normalise(key) == "kind" && !section.is_list() => 0,
            [index, key] if normalise(key) == "kind" && section.is_list() => {
                index.parse().unwrap_or(usize::MAX)
            }
            _ => return,
        };
        let Some(kind) = value
            .as_str()
            .and_then(|name| section.kind(&normalise(name)))
        else {
            return;
        };
        let blocks = self.list_mut(section);
        if index == blocks.len() {
            blocks.push(Block::new(kind));
        } else if let Some(block) = blocks.get_mut(index).filter(|block| block.kind != kind) {
            block.set_kind(kind);
        }
    }
}

fn apply(
    table: &mut dyn TableLike,
    path: &[&str],
    value: toml_edit::Value,
    is_top: bool,
) -> Result<(), String> {
    let (name, rest) = path.split_first().expect("a split gives at least one part");
    let key = spelling(table, name);
    if rest.is_empty() {
        // `params.k=2` keeps the slider range of `k = { value = 1, max = 5 }`.
        match table
            .get_mut(&key)
            .and_then(Item::as_table_like_mut)
            .filter(|inner| inner.contains_key("value") && !value.is_inline_table())
        {
            Some(inner) => put(inner, "value", value),
            None => put(table, name, value),
        }
        return Ok(());
    }
    let section = Section::ALL
        .into_iter()
        .find(|section| is_top && section.key() == normalise(name));
    if is_top && section.is_none() {
        return Err(format!(
            "there is no section `{name}`; {}",
            suggest(name, Section::ALL[1..].iter().map(|section| section.key()))
        ));
    }
    let item = table
        .entry(&key)
        .or_insert(toml_edit::value(toml_edit::InlineTable::new()));
    if !section.is_some_and(Section::is_list) {
        return apply(
            item.as_table_like_mut()
                .ok_or(format!("`{name}` takes a whole value"))?,
            rest,
            value,
            false,
        );
    }
    let is_new = item.as_inline_table().is_some_and(|table| table.is_empty());
    *item = Item::ArrayOfTables(if is_new {
        Default::default()
    } else {
        into_tables(std::mem::take(item))
    });
    let tables = item.as_array_of_tables_mut().expect("it was just made one");
    let count = tables.len();
    match (
        rest[0].parse().ok().and_then(|index| tables.get_mut(index)),
        &rest[1..],
    ) {
        (Some(table), [_, ..]) => apply(table, &rest[1..], value, false),
        _ if rest[0] == count.to_string() && rest.len() == 2 && normalise(rest[1]) == "kind" => {
            tables.push(Table::from_iter([("kind", value)]));
            Ok(())
        }
        _ => Err(format!(
            "the scene has {count} of `{name}`, numbered from 0; write {name}.NUMBER.KEY, or add one with {name}.{count}.kind=…"
        )),
    }
}

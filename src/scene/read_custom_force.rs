//! The `params` and the `code` of a custom force's table.

use anyhow::Result;
use glam::DVec3;

use super::block::Block;
use super::entry::Entry;
use super::param::{MAX_MAGNITUDE, Param};
use super::read_block::valid_keys;
use super::reader::{Field, Reader, Span, Table};
use super::snippet;
use super::value::Value;

impl Reader<'_> {
    pub fn custom_force(&self, block: &mut Block, table: &mut Table) -> Result<()> {
        if let Some(params) = table.take("params") {
            for field in self.subfields(&params)? {
                snippet::check_name(field.key, &block.entries)
                    .map_err(|problem| self.invalid(&field, problem))?;
                block.entries.push(self.custom_param(&field)?);
            }
        }
        let Some(field) = table.take("code") else {
            return Err(self.missing_code(block, table));
        };
        block.code = self.text(&field)?.replace("\r\n", "\n");
        snippet::check(&block.code, &block.entries).map_err(|error| {
            let span = self.line_of_string(&field, error.line);
            self.refusal(&span, &format!("`{}`, {error}", field.path))
        })
    }

    /// An unknown key is reported first, since it may be `code` misspelled.
    fn missing_code(&self, block: &Block, table: &Table) -> anyhow::Error {
        let valid = valid_keys(block);
        let is_unknown = |field: &&Field| !valid.contains(&field.normalised_key.as_str());
        match table.fields.iter().find(is_unknown) {
            Some(field) => self.unknown_key(field, valid),
            None => self.refusal(&table.span, &format!("`{}` needs `code`", table.path)),
        }
    }

    /// Where a line of a field's string, counted from 1, begins in the file. For a string that is
    /// written on one line, that is the string's own start.
    fn line_of_string(&self, field: &Field, line: usize) -> Span {
        const OPENING_QUOTES: usize = 3;
        let span = field.item.span().unwrap_or(0..0);
        let written = self.text.get(span.clone()).unwrap_or_default();
        // TOML drops a line end that follows the opening quotes.
        let contents = written.get(OPENING_QUOTES..).unwrap_or_default();
        let dropped_lines = usize::from(contents.starts_with(['\r', '\n']));
        let lines_before = written.split_inclusive('\n').take(line - 1 + dropped_lines);
        let offset: usize = lines_before.map(str::len).sum();
        let start = span.start + if offset < written.len() { offset } else { 0 };
        Some(start..start)
    }

    /// A value alone, or a table of a `value` with the `min` and the `max` of its slider.
    fn custom_param(&self, field: &Field) -> Result<Entry> {
        const KEYS: [&str; 3] = ["value", "min", "max"];
        if !field.item.is_table_like() {
            return Ok(snippet::param(
                field.key,
                self.number_or_vector(field)?,
                None,
            ));
        }
        let mut table = self.table(field)?;
        let [value, min, max] = KEYS.map(|name| table.take(name));
        if let Some(stray) = table.fields.first() {
            return Err(self.unknown_key(stray, KEYS));
        }
        let Some(value) = value else {
            return Err(self.invalid(field, "needs a `value`"));
        };
        let value = self.number_or_vector(&value)?;
        let mut range = snippet::natural_range(&value);
        for (end, given) in range.iter_mut().zip([min, max]) {
            if let Some(given) = given {
                *end = self.number(&given, [-MAX_MAGNITUDE, MAX_MAGNITUDE])?;
            }
        }
        if range[0] >= range[1] {
            return Err(self.invalid(field, "needs a `min` below its `max`"));
        }
        Ok(snippet::param(field.key, value, Some(range)))
    }

    fn number_or_vector(&self, field: &Field) -> Result<Value> {
        let default = if field.item.is_array() {
            DVec3::ZERO.into()
        } else {
            0.0.into()
        };
        self.value(field, &Param::plain("", default))
    }
}

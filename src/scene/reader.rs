//! The keys of a TOML document with their places, so that a refusal can name the file,
//! line and key.

use std::ops::Range;

use anyhow::Result;
use toml_edit::{Item, TableLike};

use super::names::{normalise, suggest};
use super::param::Param;
use super::value::Value;
use crate::error::refusal;

pub type Span = Option<Range<usize>>;

pub(super) struct Reader<'a> {
    pub text: &'a str,
    pub name: &'a str,
    /// False for text that we made, whose lines the user has never seen.
    pub has_lines: bool,
}

/// One key of a table.
#[derive(Clone)]
pub(super) struct Field<'a> {
    /// As written.
    pub key: &'a str,
    pub normalised_key: String,
    /// With its section, as `--set` names it.
    pub path: String,
    pub span: Span,
    pub item: &'a Item,
}

/// The tables of a list, however the file spells it.
fn tables_of(item: &Item) -> Option<Vec<(&dyn TableLike, Span)>> {
    match item {
        Item::ArrayOfTables(tables) => Some(
            tables
                .iter()
                .map(|table| (table as &dyn TableLike, table.span()))
                .collect(),
        ),
        Item::Value(toml_edit::Value::Array(values)) => values
            .iter()
            .map(|value| Some((value.as_inline_table()? as &dyn TableLike, value.span())))
            .collect(),
        single => Some(vec![(single.as_table_like()?, single.span())]),
    }
}

impl Reader<'_> {
    pub fn line(&self, span: &Span) -> usize {
        let start = span.as_ref().map_or(0, |span| span.start);
        let before = &self.text.as_bytes()[..start.min(self.text.len())];
        1 + before.iter().filter(|byte| **byte == b'\n').count()
    }

    pub fn refusal(&self, span: &Span, message: &str) -> anyhow::Error {
        if self.has_lines {
            refusal!("{}:{}: {message}", self.name, self.line(span))
        } else {
            refusal!("{}: {message}", self.name)
        }
    }

    /// `problem` finishes a sentence that starts with the key.
    pub fn invalid(&self, field: &Field, problem: impl AsRef<str>) -> anyhow::Error {
        self.refusal(
            &field.span,
            &format!("`{}` {}", field.path, problem.as_ref()),
        )
    }

    pub fn unknown_key<'a>(
        &self,
        field: &Field,
        valid: impl IntoIterator<Item = &'a str>,
    ) -> anyhow::Error {
        self.refusal(
            &field.span,
            &format!(
                "unknown key `{}`; {}",
                field.path,
                suggest(field.key, valid)
            ),
        )
    }

    pub fn fields<'a>(&self, table: &'a dyn TableLike, prefix: &str) -> Result<Vec<Field<'a>>> {
        let mut seen = std::collections::HashSet::new();
        let field = |(key, item): (&'a str, &'a Item)| {
            let span = table.key(key).and_then(|key| key.span()).or(item.span());
            let field = Field {
                key,
                normalised_key: normalise(key),
                path: format!("{prefix}{key}"),
                span,
                item,
            };
            // WGSL names differ by case, so a custom force's may too.
            let exact = prefix.ends_with("params.")
                || prefix.ends_with("animate.")
                || key.contains("params.");
            if exact || seen.insert(field.normalised_key.clone()) {
                Ok(field)
            } else {
                Err(self.invalid(&field, "is given twice"))
            }
        };
        table.iter().map(field).collect()
    }

    pub fn subfields<'a>(&self, field: &Field<'a>) -> Result<Vec<Field<'a>>> {
        let table = field
            .item
            .as_table_like()
            .ok_or_else(|| self.invalid(field, "must be a table"))?;
        self.fields(table, &format!("{}.", field.path))
    }

    pub fn value(&self, field: &Field, param: &Param) -> Result<Value> {
        let value = field
            .item
            .as_value()
            .ok_or_else(|| self.invalid(field, "must be a value, not a table"))?;
        param
            .read(value)
            .map_err(|problem| self.invalid(field, problem))
    }

    pub fn text(&self, field: &Field) -> Result<String> {
        let value = self.value(field, &Param::plain("", "".into()))?;
        Ok(value.text().into())
    }

    pub fn number(&self, field: &Field, limit: [f64; 2]) -> Result<f64> {
        let param = Param {
            limit,
            ..Param::plain("", 0.0.into())
        };
        Ok(self.value(field, &param)?.vector().x)
    }

    /// A list of text. `what` says what its items are.
    pub fn texts(&self, field: &Field, what: &str) -> Result<Vec<String>> {
        let text = |value: &toml_edit::Value| value.as_str().map(String::from);
        let texts = field
            .item
            .as_array()
            .and_then(|list| list.iter().map(text).collect());
        texts.ok_or_else(|| self.invalid(field, format!("must be a list of {what}")))
    }

    /// The tables of a list such as `[[force]]`, of which there may be at most `max`.
    pub fn list<'a>(&self, field: &Field<'a>, max: usize) -> Result<Vec<Table<'a>>> {
        let header: Vec<_> = field
            .path
            .split('.')
            .filter(|part| part.parse::<usize>().is_err())
            .collect();
        let header = normalise(&header.join("."));
        let Some(tables) = tables_of(field.item) else {
            return Err(self.invalid(field, format!("must be tables headed [[{header}]]")));
        };
        if let Some((_, span)) = tables.get(max) {
            let owner = if header.contains('.') {
                "system"
            } else {
                "scene"
            };
            let message = format!(
                "a {owner} may have at most {max} of `{}`, and this has {}",
                field.normalised_key,
                tables.len()
            );
            return Err(self.refusal(span, &message));
        }
        let mut list = Vec::new();
        for (index, (table, span)) in tables.into_iter().enumerate() {
            let path = format!("{}.{index}", field.path);
            let fields = self.fields(table, &format!("{path}."))?;
            list.push(Table { fields, span, path });
        }
        Ok(list)
    }

    pub fn table<'a>(&self, field: &Field<'a>) -> Result<Table<'a>> {
        Ok(Table {
            fields: self.subfields(field)?,
            span: field.span.clone(),
            path: field.path.clone(),
        })
    }
}

/// The keys of one table that have not been read yet.
pub(super) struct Table<'a> {
    pub fields: Vec<Field<'a>>,
    pub span: Span,
    pub path: String,
}

impl<'a> Table<'a> {
    pub fn take(&mut self, name: &str) -> Option<Field<'a>> {
        let index = self
            .fields
            .iter()
            .position(|field| field.normalised_key == name)?;
        Some(self.fields.remove(index))
    }
}

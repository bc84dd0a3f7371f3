//! TOML to [`Scene`]. Every refusal names the file, the line, the key and what would be valid.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use toml_edit::{Document, Item, TableLike};

use super::param::{self, Param, normalise, suggest};
use super::{Animation, Block, Entry, FORMAT, Origin, Scene, Section, Value, snippet};
use crate::error::{refusal, refuse};
use crate::formats::text;

const LARGEST_FILE: usize = 1 << 20;

type Span = Option<Range<usize>>;

impl Scene {
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| crate::error::cannot_read(path, &error))?;
        check_size(bytes.len(), &name)?;
        Self::parse(&text::decode(&bytes), &name)
    }

    /// `name` stands for the text in messages.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Reader {
            text: text.trim_start_matches('\u{feff}'),
            name,
            has_lines: true,
        }
        .scene()
    }
}

fn check_size(bytes: usize, name: &str) -> Result<()> {
    if bytes > LARGEST_FILE {
        refuse!("{name} is over 1 MiB, which is the limit for a scene");
    }
    Ok(())
}

pub(super) struct Reader<'a> {
    pub text: &'a str,
    pub name: &'a str,
    /// False for text that we made, whose lines the user has never seen.
    pub has_lines: bool,
}

/// One key of a table.
#[derive(Clone)]
struct Field<'a> {
    /// As written.
    key: &'a str,
    normal: String,
    /// With its section, as `--set` names it.
    path: String,
    span: Span,
    item: &'a Item,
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
    fn line(&self, span: &Span) -> usize {
        let before = &self.text.as_bytes()[..span
            .as_ref()
            .map_or(0, |span| span.start.min(self.text.len()))];
        1 + before.iter().filter(|byte| **byte == b'\n').count()
    }

    fn refusal(&self, span: &Span, message: &str) -> anyhow::Error {
        if self.has_lines {
            refusal!("{}:{}: {message}", self.name, self.line(span))
        } else {
            refusal!("{}: {message}", self.name)
        }
    }

    fn wrong(&self, field: &Field, problem: impl AsRef<str>) -> anyhow::Error {
        self.refusal(
            &field.span,
            &format!("`{}` {}", field.path, problem.as_ref()),
        )
    }

    fn unknown<'a>(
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

    fn fields<'a>(&self, table: &'a dyn TableLike, prefix: &str) -> Result<Vec<Field<'a>>> {
        let mut seen = std::collections::HashSet::new();
        let field = |(key, item): (&'a str, &'a Item)| {
            let span = table.key(key).and_then(|key| key.span()).or(item.span());
            let field = Field {
                key,
                normal: normalise(key),
                path: format!("{prefix}{key}"),
                span,
                item,
            };
            // WGSL names differ by case, so a custom force's may too.
            let exact = prefix.ends_with("params.") || prefix.ends_with("animate.");
            if exact || seen.insert(field.normal.clone()) {
                Ok(field)
            } else {
                Err(self.wrong(&field, "is given twice"))
            }
        };
        table.iter().map(field).collect()
    }

    fn subfields<'a>(&self, field: &Field<'a>) -> Result<Vec<Field<'a>>> {
        let table = field
            .item
            .as_table_like()
            .ok_or_else(|| self.wrong(field, "must be a table"))?;
        self.fields(table, &format!("{}.", field.path))
    }

    fn value(&self, field: &Field, param: &Param) -> Result<Value> {
        let value = field
            .item
            .as_value()
            .ok_or_else(|| self.wrong(field, "must be a value, not a table"))?;
        param
            .read(value)
            .map_err(|problem| self.wrong(field, problem))
    }

    fn text(&self, field: &Field) -> Result<String> {
        Ok(self
            .value(field, &Param::plain("", "".into()))?
            .text()
            .into())
    }

    pub fn scene(&self) -> Result<Scene> {
        check_size(self.text.len(), self.name)?;
        let document = Document::parse(self.text).map_err(|error| {
            let line = self
                .text
                .lines()
                .nth(self.line(&error.span()) - 1)
                .unwrap_or_default()
                .trim();
            let line: String = line
                .chars()
                .filter(|letter| !letter.is_control())
                .take(60)
                .collect();
            self.refusal(
                &error.span(),
                &format!("not valid TOML at `{line}`: {}", error.message().trim()),
            )
        })?;
        let mut fields = self.fields(document.as_table(), "")?;
        // First, because a newer format explains every other complaint.
        if let Some(field) = take(&mut fields, "format") {
            match field.item.as_value().map(param::read_number) {
                Some(Ok(format)) if format == FORMAT as f64 => {}
                Some(Ok(format)) if format > FORMAT as f64 => {
                    return Err(self.wrong(
                        &field,
                        format!(
                            "is {format}, and this version reads format {FORMAT}; update Motefield"
                        ),
                    ));
                }
                _ => return Err(self.wrong(&field, format!("must be {FORMAT}"))),
            }
        }
        let mut scene = Scene {
            source: Origin(Arc::from(self.text)),
            ..Scene::default()
        };
        for section in &Section::ALL[1..] {
            if let Some(field) = take(&mut fields, section.key()) {
                let blocks = self.section(*section, &field)?;
                if !blocks.is_empty() {
                    *scene.list_mut(*section) = blocks;
                }
            }
        }
        scene[Section::Top] = self.block(Section::Top, fields, &None, "")?;
        Ok(scene)
    }

    fn section(&self, section: Section, field: &Field) -> Result<Vec<Block>> {
        if !section.is_list() {
            let block = self.block(section, self.subfields(field)?, &field.span, &field.path)?;
            return Ok(vec![block]);
        }
        let tables = tables_of(field.item).ok_or_else(|| {
            self.wrong(
                field,
                format!("must be tables headed [[{}]]", section.key()),
            )
        })?;
        let most = *section.count().end();
        if let Some((_, span)) = tables.get(most) {
            return Err(self.refusal(
                span,
                &format!(
                    "a scene may have at most {most} of `{}`, and this has {}",
                    section.key(),
                    tables.len()
                ),
            ));
        }
        let block = |(index, (table, span)): (usize, (&dyn TableLike, _))| {
            let path = format!("{}.{index}", field.path);
            let block = self.block(
                section,
                self.fields(table, &format!("{path}."))?,
                &span,
                &path,
            )?;
            Ok(Block {
                origin: Origin(Some(index)),
                ..block
            })
        };
        tables.into_iter().enumerate().map(block).collect()
    }

    fn block(
        &self,
        section: Section,
        mut fields: Vec<Field>,
        span: &Span,
        path: &str,
    ) -> Result<Block> {
        let kinds = || section.kinds().iter().map(|kind| kind.name.as_str());
        let named = section
            .has_kinds()
            .then(|| take(&mut fields, "kind"))
            .flatten();
        let names_kind = named.is_some();
        let kind = match named {
            Some(field) => {
                let name = self.text(&field)?;
                let unknown = || {
                    self.wrong(
                        &field,
                        format!("cannot be \"{name}\"; {}", suggest(&name, kinds())),
                    )
                };
                section.kind(&normalise(&name)).ok_or_else(unknown)?
            }
            None if matches!(section, Section::Force | Section::Collider) => {
                return Err(self.refusal(
                    span,
                    &format!("`{path}` needs a `kind`; {}", suggest("", kinds())),
                ));
            }
            None => section.default_kind(),
        };
        let mut block = Block::new(kind);
        if kind.is_custom() {
            self.custom_force(&mut block, &mut fields, span, path)?;
        }
        let (animate, featured) = (take(&mut fields, "animate"), take(&mut fields, "featured"));
        for field in &fields {
            match field.normal.as_str() {
                "name" if section.is_list() => block.name = self.text(field)?,
                "muted" if section.is_list() => {
                    block.muted =
                        self.value(field, &Param::plain("", false.into()))? == Value::Flag(true)
                }
                name => match block.entry_mut(name).filter(|_| !kind.is_custom()) {
                    Some(entry) => entry.value = self.value(field, &entry.param)?,
                    // `kind = "none"` switches bounds off without the need to delete their other keys.
                    None if section == Section::Bounds
                        && let Some(param) = section
                            .shared_params()
                            .iter()
                            .find(|param| param.name == name) =>
                    {
                        if !names_kind {
                            return Err(self.wrong(
                                field,
                                "needs `kind = \"box\"` or `kind = \"wrap\"` beside it",
                            ));
                        }
                        self.value(field, param)?;
                    }
                    None => return Err(self.unknown(field, valid_keys(&block))),
                },
            }
        }
        for field in animate
            .map(|animate| self.subfields(&animate))
            .transpose()?
            .unwrap_or_default()
        {
            let entry = self.named_entry(&mut block, &field, field.key)?;
            if !entry.param.can_animate() {
                return Err(self.wrong(&field, "cannot be animated"));
            }
            let table = field.item.as_table_like().ok_or_else(|| {
                self.wrong(
                    &field,
                    "must be a table such as { amplitude = 1, period = 4 }",
                )
            })?;
            entry.animation = Some(
                Animation::read(&entry.param, table)
                    .map_err(|problem| self.wrong(&field, problem))?,
            );
        }
        if let Some(field) = featured {
            let names = field.item.as_array().and_then(|names| {
                names
                    .iter()
                    .map(|name| name.as_str())
                    .collect::<Option<Vec<_>>>()
            });
            for name in
                names.ok_or_else(|| self.wrong(&field, "must be a list of parameter names"))?
            {
                self.named_entry(&mut block, &field, name)?.featured = true;
            }
        }
        if section == Section::Bounds && block.vector("min").cmpge(block.vector("max")).any() {
            let span = fields
                .iter()
                .find(|field| ["min", "max"].contains(&&*field.normal))
                .map_or(span, |field| &field.span);
            return Err(self.refusal(
                span,
                "`bounds.min` must be below `bounds.max` on every axis",
            ));
        }
        Ok(block)
    }

    fn named_entry<'a>(
        &self,
        block: &'a mut Block,
        field: &Field,
        name: &str,
    ) -> Result<&'a mut Entry> {
        let names = block.entries.iter().map(|entry| entry.param.name.as_str());
        match names
            .clone()
            .position(|known| known == name)
            .or_else(|| names.clone().position(|known| known == normalise(name)))
        {
            Some(index) => Ok(&mut block.entries[index]),
            None => Err(self.wrong(
                field,
                format!("names no parameter `{name}`; {}", suggest(name, names)),
            )),
        }
    }

    fn custom_force(
        &self,
        block: &mut Block,
        fields: &mut Vec<Field>,
        span: &Span,
        path: &str,
    ) -> Result<()> {
        let params = take(fields, "params");
        for field in params
            .map(|params| self.subfields(&params))
            .transpose()?
            .unwrap_or_default()
        {
            snippet::check_name(field.key, &block.entries)
                .map_err(|problem| self.wrong(&field, problem))?;
            block.entries.push(self.custom_param(&field)?);
        }
        let Some(field) = take(fields, "code") else {
            let stray = fields
                .iter()
                .find(|field| !valid_keys(block).contains(&&*field.normal));
            return Err(stray.map_or_else(
                || self.refusal(span, &format!("`{path}` needs `code`")),
                |field| self.unknown(field, valid_keys(block)),
            ));
        };
        block.code = self.text(&field)?.replace("\r\n", "\n");
        snippet::check(&block.code, &block.entries).map_err(|error| {
            // In a multi-line string, point at the file's own line.
            let start = field.item.span().map_or(0, |span| span.start);
            let raw = self
                .text
                .get(field.item.span().unwrap_or(0..0))
                .unwrap_or_default();
            let skipped = usize::from(
                raw.get(3..)
                    .is_some_and(|rest| rest.starts_with(['\r', '\n'])),
            );
            let offset: usize = raw
                .split_inclusive('\n')
                .take(error.line - 1 + skipped)
                .map(str::len)
                .sum();
            let at = start + if offset < raw.len() { offset } else { 0 };
            self.refusal(&Some(at..at), &format!("`{}`, {error}", field.path))
        })
    }

    fn custom_param(&self, field: &Field) -> Result<Entry> {
        let number = |field: &Field| {
            let like = if field.item.is_array() {
                glam::DVec3::ZERO.into()
            } else {
                0.0.into()
            };
            self.value(field, &Param::plain("", like))
        };
        if !field.item.is_table_like() {
            return Ok(snippet::param(field.key, number(field)?, None));
        }
        let mut fields = self.subfields(field)?;
        let [value, min, max] = ["value", "min", "max"].map(|name| take(&mut fields, name));
        if let Some(stray) = fields.first() {
            return Err(self.unknown(stray, ["value", "min", "max"]));
        }
        let value = number(&value.ok_or_else(|| self.wrong(field, "needs a `value`"))?)?;
        let [low, high] = snippet::natural_range(&value);
        let end = |field: Option<Field>, natural| {
            field.map_or(Ok(natural), |field| {
                Ok::<_, anyhow::Error>(
                    self.value(&field, &Param::plain("", 0.0.into()))?
                        .vector()
                        .x,
                )
            })
        };
        let range = [end(min, low)?, end(max, high)?];
        if range[0] >= range[1] {
            return Err(self.wrong(field, "needs a `min` below its `max`"));
        }
        Ok(snippet::param(field.key, value, Some(range)))
    }
}

fn take<'a>(fields: &mut Vec<Field<'a>>, name: &str) -> Option<Field<'a>> {
    Some(fields.remove(fields.iter().position(|field| field.normal == name)?))
}

fn valid_keys(block: &Block) -> Vec<&str> {
    let section = block.kind.section;
    let mut keys: Vec<_> = block
        .kind
        .params
        .iter()
        .map(|param| param.name.as_str())
        .collect();
    if section == Section::Top {
        keys.extend(
            Section::ALL[1..]
                .iter()
                .map(|section| section.key())
                .chain(["format"]),
        );
        return keys;
    }
    let extras = [
        (section.has_kinds(), &["kind"][..]),
        (block.kind.is_custom(), &["code", "params"]),
        (section.is_list(), &["name", "muted"]),
    ];
    keys.extend(
        extras
            .into_iter()
            .filter(|(applies, _)| *applies)
            .flat_map(|(_, names)| names)
            .chain(&["animate", "featured"]),
    );
    keys
}

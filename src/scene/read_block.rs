//! One TOML table to a [`Block`].

use anyhow::Result;

use super::animation::Animation;
use super::block::{Block, TimeSpan};
use super::cue_toml::{CROSSFADER_KEY, CUE_KEY};
use super::declaration::Type;
use super::entry::Entry;
use super::names::{normalise, suggest};
use super::param::{MAX_MAGNITUDE, Param};
use super::params::{Bounds, Collider};
use super::reader::{Field, Reader, Table};
use super::schema::{Kind, Section};
use super::toml_values::show_number;
use super::value::Value;

/// The key of a scene's list of systems.
pub const SYSTEM_KEY: &str = "system";

impl Reader<'_> {
    /// `systems` are the names that the block may refer to.
    pub fn block(&self, section: Section, mut table: Table, systems: &[String]) -> Result<Block> {
        let named = if section.has_kinds() {
            table.take("kind")
        } else {
            None
        };
        let mut block = Block::new(self.kind(section, named.as_ref(), &table)?);
        if section.is_list() {
            self.list_keys(&mut block, &mut table, systems)?;
        }
        if block.kind.is_custom() {
            self.custom_force(&mut block, &mut table)?;
        }
        if section == Section::Bounds {
            self.unused_bounds(&block, &mut table, named.is_some())?;
        }
        if section == Section::Collider {
            self.refuse_density_of_plane(&block, &mut table)?;
        }
        self.entries(&mut block, &mut table, systems)?;
        match section {
            Section::Collider => self.check_rigid_body(&block, table)?,
            Section::Bounds => self.check_corners(&block, table)?,
            _ => {}
        }
        Ok(block)
    }

    fn refuse_density_of_plane(&self, collider: &Block, table: &mut Table) -> Result<()> {
        if collider.entry(Collider::DENSITY.name).is_none()
            && let Some(field) = table.take(Collider::DENSITY.name)
        {
            let problem =
                "needs a closed shape, and a plane has no end; use a `box` for a rigid body";
            return Err(self.invalid(&field, problem));
        }
        Ok(())
    }

    fn check_rigid_body(&self, collider: &Block, mut table: Table) -> Result<()> {
        if !collider.muted
            && let Some((key, problem)) = collider.body_problem()
        {
            let message = format!("`{}.{key}` {problem}", table.path);
            let span = table.take(key).map_or(table.span, |field| field.span);
            return Err(self.refusal(&span, &message));
        }
        Ok(())
    }

    fn check_corners(&self, bounds: &Block, mut table: Table) -> Result<()> {
        if bounds.get(Bounds::MIN).cmpge(bounds.get(Bounds::MAX)).any() {
            let corner = table.take("min").or(table.take("max"));
            let span = corner.map_or(table.span, |field| field.span);
            let message = "`bounds.min` must be below `bounds.max` on every axis";
            return Err(self.refusal(&span, message));
        }
        Ok(())
    }

    /// A system's look: the keys that its table names,
    /// with the scene's look supplying their values.
    pub fn system_look(&self, mut table: Table, scene_look: &Block) -> Result<Block> {
        let mut look = scene_look.clone();
        for entry in &mut look.entries {
            entry.animation = None;
            entry.featured = false;
        }
        self.entries(&mut look, &mut table, &[])?;
        look.entries.retain(|entry| {
            let is_given = table
                .fields
                .iter()
                .any(|field| field.normalised_key == entry.param.name);
            is_given || entry.animation.is_some() || entry.featured
        });
        if let Some(shared) = look.entries.iter().find(|entry| entry.param.shared) {
            let name = &shared.param.name;
            let span = table.take(name).map_or(table.span, |field| field.span);
            let message = format!(
                "`{}.{name}` belongs to the whole picture; set it in the scene's own [look]",
                table.path
            );
            return Err(self.refusal(&span, &message));
        }
        Ok(look)
    }

    fn kind(
        &self,
        section: Section,
        named: Option<&Field>,
        table: &Table,
    ) -> Result<&'static Kind> {
        let kinds = section.kinds().iter().map(|kind| kind.name.as_str());
        match named {
            Some(field) => {
                let name = self.text(field)?;
                let unknown = || {
                    self.invalid(
                        field,
                        format!("cannot be \"{name}\"; {}", suggest(&name, kinds)),
                    )
                };
                section.kind(&normalise(&name)).ok_or_else(unknown)
            }
            None if matches!(section, Section::Force | Section::Collider) => {
                let message = format!("`{}` needs a `kind`; {}", table.path, suggest("", kinds));
                Err(self.refusal(&table.span, &message))
            }
            None => Ok(section.default_kind()),
        }
    }

    /// The keys that emitters, forces and colliders have beside their parameters.
    fn list_keys(&self, block: &mut Block, table: &mut Table, systems: &[String]) -> Result<()> {
        if let Some(field) = table.take("name") {
            block.name = self.text(&field)?;
        }
        if let Some(field) = table.take("muted") {
            block.muted = self.value(&field, &Param::plain("", false.into()))? == Value::Flag(true);
        }
        block.span = self.time_span(table)?;
        if block.kind.section.has_system_filter()
            && let Some(field) = table.take("systems")
        {
            let names = match field.item.as_str() {
                Some(single) => vec![single.into()],
                None => self.texts(&field, "system names, such as [\"Sparks\"]")?,
            };
            for name in &names {
                self.check_system_name(&field, name, systems)?;
            }
            block.systems = Some(names);
        }
        Ok(())
    }

    fn time_span(&self, table: &mut Table) -> Result<TimeSpan> {
        const LIMIT: [f64; 2] = [0.0, MAX_MAGNITUDE];
        let mut span = TimeSpan::default();
        if let Some(field) = table.take("start") {
            span.start = self.number(&field, LIMIT)?;
        }
        if let Some(field) = table.take("stop") {
            let stop = self.number(&field, LIMIT)?;
            if stop <= span.start {
                let start = show_number(span.start);
                return Err(self.invalid(
                    &field,
                    format!("must be later than `start`, which is {start}"),
                ));
            }
            span.stop = Some(stop);
        }
        Ok(span)
    }

    fn check_system_name(&self, field: &Field, name: &str, systems: &[String]) -> Result<()> {
        if systems.iter().any(|system| system == name) {
            return Ok(());
        }
        let advice = suggest(name, systems.iter().map(String::as_str));
        Err(self.invalid(field, format!("names no system \"{name}\"; {advice}")))
    }

    /// `kind = "none"` switches bounds off without the need to delete their other keys.
    fn unused_bounds(&self, bounds: &Block, table: &mut Table, names_kind: bool) -> Result<()> {
        for param in Section::Bounds.shared_params() {
            if bounds.entry(&param.name).is_none()
                && let Some(field) = table.take(&param.name)
            {
                if !names_kind {
                    return Err(self.invalid(
                        &field,
                        "needs `kind = \"box\"` or `kind = \"wrap\"` beside it",
                    ));
                }
                self.value(&field, param)?;
            }
        }
        Ok(())
    }

    /// Reads values, animations and pins. The values' fields stay in `table`.
    fn entries(&self, block: &mut Block, table: &mut Table, systems: &[String]) -> Result<()> {
        let animate = table.take("animate");
        let featured = table.take("featured");
        let is_custom = block.kind.is_custom();
        for field in &table.fields {
            let Some(entry) = block
                .entry_mut(&field.normalised_key)
                .filter(|_| !is_custom)
            else {
                return Err(self.unknown_key(field, valid_keys(block)));
            };
            entry.value = self.value(field, &entry.param)?;
            if entry.param.ty == Type::System && !entry.value.text().is_empty() {
                self.check_system_name(field, entry.value.text(), systems)?;
            }
        }
        if let Some(animate) = animate {
            for field in self.subfields(&animate)? {
                let entry = self.named_entry(block, &field, field.key)?;
                entry.animation = Some(self.animation(&field, &entry.param)?);
            }
        }
        if let Some(field) = featured {
            for name in self.texts(&field, "parameter names")? {
                self.named_entry(block, &field, &name)?.featured = true;
            }
        }
        Ok(())
    }

    fn animation(&self, field: &Field, param: &Param) -> Result<Animation> {
        if !param.can_animate() {
            return Err(self.invalid(field, "cannot be animated"));
        }
        let Some(table) = field.item.as_table_like() else {
            return Err(self.invalid(
                field,
                "must be a table such as { amplitude = 1, period = 4 }",
            ));
        };
        Animation::read(param, table).map_err(|problem| self.invalid(field, problem))
    }

    fn named_entry<'a>(
        &self,
        block: &'a mut Block,
        field: &Field,
        name: &str,
    ) -> Result<&'a mut Entry> {
        let names = block.entries.iter().map(|entry| entry.param.name.as_str());
        let index_of = |name: &str| names.clone().position(|known| known == name);
        match index_of(name).or_else(|| index_of(&normalise(name))) {
            Some(index) => Ok(&mut block.entries[index]),
            None => Err(self.invalid(
                field,
                format!("names no parameter `{name}`; {}", suggest(name, names)),
            )),
        }
    }
}

pub(super) fn valid_keys(block: &Block) -> Vec<&str> {
    let section = block.kind.section;
    let mut keys: Vec<_> = block
        .kind
        .params
        .iter()
        .map(|param| param.name.as_str())
        .collect();
    if section == Section::Top {
        keys.extend(Section::ALL[1..].iter().map(|section| section.key()));
        keys.extend([SYSTEM_KEY, CUE_KEY, CROSSFADER_KEY, "format"]);
        return keys;
    }
    if section.has_kinds() {
        keys.push("kind");
    }
    if block.kind.is_custom() {
        keys.extend(["code", "params"]);
    }
    if section.is_list() {
        keys.extend(["name", "muted", "start", "stop"]);
    }
    if section.has_system_filter() {
        keys.push("systems");
    }
    keys.extend(["animate", "featured"]);
    keys
}

//! The reference half of `docs/scenes.md`, made from the parameter tables.

use std::sync::Arc;

use super::param::{MAX_MAGNITUDE, MIN_POSITIVE};
use super::toml_values::show_number;
use super::{Param, Section, Type};

const MARK: &str = "## Reference\n";

fn allowed_values(param: &Param) -> String {
    match &param.ty {
        Type::Choice(choices) => choices.join(", "),
        Type::Flag | Type::Text | Type::File | Type::System => String::new(),
        Type::Color | Type::Gradient | Type::ColorCurve => String::new(),
        _ => match param.limit {
            [low, MAX_MAGNITUDE] if low == -MAX_MAGNITUDE => String::new(),
            [MIN_POSITIVE, MAX_MAGNITUDE] => "above 0".into(),
            [low, MAX_MAGNITUDE] => format!("{} or more", show_number(low)),
            [low, high] => format!("{} to {}", show_number(low), show_number(high)),
        },
    }
}

fn row(param: &Param) -> String {
    let mut meaning = param.help.clone();
    if !param.kinds.is_empty() {
        meaning += &format!(" For {}.", param.kinds.join(", "));
    }
    if param.fixed {
        meaning += " Cannot be animated.";
    }
    if param.shared {
        meaning += " For the whole picture.";
    }
    format!(
        "| `{}` | `{}` | {} | {} | {meaning} |\n",
        param.name,
        param.to_toml(&param.default),
        param.unit,
        allowed_values(param)
    )
}

fn table(params: &[Arc<Param>]) -> String {
    if params.is_empty() {
        return String::new();
    }
    let rows: String = params.iter().map(|param| row(param)).collect();
    format!("\n| Key | Default | Unit | Allowed | Meaning |\n|---|---|---|---|---|\n{rows}")
}

fn heading(section: Section) -> String {
    let key = section.key();
    if section == Section::Top {
        "\n### Top level\n".into()
    } else if section.is_list() {
        format!("\n### `[[{key}]]`\n\nAt most {}.\n", section.count().end())
    } else {
        format!("\n### `[{key}]`\n")
    }
}

/// For a section whose kinds draw on one list of parameters.
fn one_table(section: Section) -> String {
    let mut text = String::new();
    if section.has_kinds() {
        text += "\n| `kind` | |\n|---|---|\n";
        for kind in section.kinds() {
            text += &format!("| `{}` | {} |\n", kind.name, kind.about);
        }
    }
    text + &table(section.shared_params())
}

/// For a section whose kinds declare their own parameters.
fn table_per_kind(section: Section) -> String {
    let shared = section.shared_params();
    let mut text = String::new();
    if !shared.is_empty() {
        text += "\nEvery force that has a `position` also has these:\n";
        text += &table(shared);
    }
    for kind in section.kinds() {
        let mut own = kind.params.clone();
        own.retain(|param| !shared.contains(param));
        text += &format!("\n#### `kind = \"{}\"`\n\n{}\n", kind.name, kind.about);
        text += &table(&own);
    }
    text
}

fn reference() -> String {
    let mut text = String::from(MARK);
    for section in Section::ALL {
        text += &heading(section);
        text += &match section {
            Section::Model | Section::Force => table_per_kind(section),
            _ => one_table(section),
        };
    }
    text
}

#[test]
fn the_docs_list_every_parameter_as_it_is_declared() {
    let docs = include_str!("../../docs/scenes.md");
    let expected = docs.split(MARK).next().unwrap().to_owned() + &reference();
    crate::testing::assert_file_holds("docs/scenes.md", &expected);
}

//! The reference half of `docs/scenes.md`, made from the parameter tables.

use std::fmt::Write;

use super::param::{MAX_MAGNITUDE, show_number};
use super::{Param, Section, Type};

const MARK: &str = "## Reference\n";

fn row(param: &Param) -> String {
    let allowed = match (&param.ty, param.limit) {
        (Type::Choice(choices), _) => choices.join(", "),
        (
            Type::Flag
            | Type::Text
            | Type::System
            | Type::Color
            | Type::Gradient
            | Type::ColorCurve,
            _,
        ) => String::new(),
        (_, [low, high]) if low == -MAX_MAGNITUDE && high == MAX_MAGNITUDE => String::new(),
        (_, [1e-9, MAX_MAGNITUDE]) => "above 0".into(),
        (_, [low, MAX_MAGNITUDE]) => format!("{} or more", show_number(low)),
        (_, [low, high]) => format!("{} to {}", show_number(low), show_number(high)),
    };
    let only = if param.kinds.is_empty() {
        String::new()
    } else {
        format!(" For {}.", param.kinds.join(", "))
    };
    let fixed = if param.fixed {
        " Cannot be animated."
    } else {
        ""
    };
    let shared = if param.shared {
        " For the whole picture."
    } else {
        ""
    };
    format!(
        "| `{}` | `{}` | {} | {allowed} | {}{only}{fixed}{shared} |\n",
        param.name,
        param.to_toml(&param.default),
        param.unit,
        param.help
    )
}

fn table<'a>(params: impl Iterator<Item = &'a Param>) -> String {
    let rows: String = params.map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| Key | Default | Unit | Allowed | Meaning |\n|---|---|---|---|---|\n{rows}")
    }
}

fn reference() -> String {
    let mut text = String::from(MARK);
    for section in Section::ALL {
        let (key, shared) = (section.key(), section.shared_params());
        let _ = match section {
            Section::Top => writeln!(text, "\n### Top level"),
            _ if section.is_list() => writeln!(
                text,
                "\n### `[[{key}]]`\n\nAt most {}.",
                section.count().end()
            ),
            _ => writeln!(text, "\n### `[{key}]`"),
        };
        if !matches!(section, Section::Model | Section::Force) {
            text += if section.has_kinds() {
                "\n| `kind` | |\n|---|---|\n"
            } else {
                ""
            };
            section
                .kinds()
                .iter()
                .filter(|_| section.has_kinds())
                .for_each(|kind| text += &format!("| `{}` | {} |\n", kind.name, kind.about));
            text += &table(shared.iter().map(|param| &**param));
            continue;
        }
        if !shared.is_empty() {
            text += &format!(
                "\nEvery force that has a `position` also has these:\n{}",
                table(shared.iter().map(|param| &**param))
            );
        }
        for kind in section.kinds() {
            let own = kind.params.iter().filter(|param| !shared.contains(param));
            text += &format!(
                "\n#### `kind = \"{}\"`\n\n{}\n{}",
                kind.name,
                kind.about,
                table(own.map(|param| &**param))
            );
        }
    }
    text
}

#[test]
fn the_docs_list_every_parameter_as_it_is_declared() {
    let docs = include_str!("../../docs/scenes.md");
    let expected = docs.split(MARK).next().unwrap().to_owned() + &reference();
    crate::testing::assert_file_holds("docs/scenes.md", &expected);
}

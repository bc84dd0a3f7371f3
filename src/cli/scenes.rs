//! `motefield check` and `motefield presets`, which need no device.

use std::path::PathBuf;

use anyhow::Result;

use crate::engine::Opening;
use crate::error::refusal;
use crate::scene::{Section, presets};
use crate::sim::models::{self, Model};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// A preset's name, a .toml scene or a .mote snapshot
    scene: PathBuf,
}

pub fn check(args: CheckArgs) -> Result<()> {
    let scene = Opening::named(Some(&args.scene))?.scene;
    crate::sim::Shapes::of(&scene).load()?;
    models::warning(&scene, false)
        .iter()
        .for_each(|warning| eprintln!("warning: {warning}"));
    let counted = [Section::Emitter, Section::Force, Section::Collider].map(|section| match scene
        .list(section)
        .len()
    {
        1 => format!("1 {}", section.key()),
        count => format!("{count} {}s", section.key()),
    });
    let (name, dt) = (args.scene.display(), Model::of(&scene).dt(&scene));
    super::print(&format!(
        "{name}: ok: {} particles, model {}, step {dt:.6} s, {}\n",
        scene.count(),
        scene.model(),
        counted.join(", ")
    ))
}

#[derive(clap::Args)]
pub struct PresetsArgs {
    /// The preset to print
    name: Option<String>,
}

pub fn presets(args: PresetsArgs) -> Result<()> {
    if let Some(name) = args.name {
        return super::print(presets::text(&name).ok_or_else(|| {
            refusal!("there is no preset `{name}`; {}", presets::suggest(&name))
        })?);
    }
    let line = |name| {
        Some(format!(
            "{name:<18}{}\n",
            presets::scene(name)?.description()
        ))
    };
    super::print(
        &presets::names()
            .into_iter()
            .filter_map(line)
            .collect::<String>(),
    )
}

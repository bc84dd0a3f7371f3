//! `motefield check` and `motefield presets`, which need no device.

use std::path::PathBuf;

use anyhow::Result;

use crate::console;
use crate::engine::LoadedScene;
use crate::error::refuse;
use crate::formats::panorama::Panorama;
use crate::formats::sound;
use crate::scene::presets;
use crate::sim::colliders::mesh::MeshList;
use crate::sim::{self, Timestep};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// A preset's name, a .toml scene, a .mote snapshot, a .take, or a PNG that Motefield saved
    scene: PathBuf,
}

pub fn check(args: CheckArgs) -> Result<()> {
    let loaded = LoadedScene::named(Some(&args.scene))?;
    if let Some(warning) = &loaded.warning {
        console::message!("warning: {warning}");
    }
    let LoadedScene { scene, start, .. } = loaded;
    sim::solvers::check(&scene)?;
    for system in scene.system_views() {
        for remark in start.shapes_for(system).load()?.remarks {
            remark.about(system).print();
        }
    }
    for remark in MeshList::of(&scene, &start)?.check()? {
        remark.print();
    }
    if let Some(file) = scene.environment_file() {
        Panorama::read(&file)?;
    }
    if let Some(file) = scene.track_file()
        && let Some(damage) = sound::read(&file)?.damage
    {
        console::message!("warning: {}: {damage}", file.display());
    }
    for warning in sim::warnings(&scene, &start, None, false) {
        console::message!("warning: {warning}");
    }
    let Timestep { dt, substeps } = Timestep::of(&scene, &start);
    let step = if (1e-4..1e4).contains(&dt) {
        format!("{dt:.6}")
    } else {
        format!("{dt:.3e}")
    };
    let mut system_lines = String::new();
    let systems = match &scene.systems[..] {
        [only] => format!("model {}", only.model.kind.name),
        several => {
            for (system, substeps) in several.iter().zip(substeps) {
                let particles = counted(system.count() as usize, "particle");
                let substeps = counted(substeps as usize, "substep");
                system_lines += &format!(
                    "  {}: {particles}, model {}, {substeps}\n",
                    system.name, system.model.kind.name
                );
            }
            counted(several.len(), "system")
        }
    };
    let emitters = scene
        .systems
        .iter()
        .map(|system| system.emitters.len())
        .sum();
    console::print(&format!(
        "{}: ok: {} particles, {systems}, step {step} s, {}, {}, {}\n{system_lines}",
        args.scene.display(),
        scene.count(),
        counted(emitters, "emitter"),
        counted(scene.forces.len(), "force"),
        counted(scene.colliders.len(), "collider"),
    ))
}

fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

#[derive(clap::Args)]
pub struct PresetsArgs {
    /// The preset to print
    name: Option<String>,
}

pub fn presets(args: PresetsArgs) -> Result<()> {
    if let Some(name) = args.name {
        let Some(text) = presets::text(&name) else {
            refuse!("there is no preset `{name}`; {}", presets::suggest(&name));
        };
        return console::print(text);
    }
    let mut list = String::new();
    for name in presets::names() {
        if let Some(scene) = presets::scene(name) {
            list += &format!("{name:<18}{}\n", scene.description());
        }
    }
    console::print(&list)
}

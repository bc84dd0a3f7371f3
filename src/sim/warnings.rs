//! What to tell the user of a scene that would run, but not as was meant.

use super::solvers;
use super::timestep::{MAX_SUBSTEPS, Timestep};
use crate::scene::{Scene, is_event_driven};

pub fn warnings(scene: &Scene, software: bool) -> Vec<String> {
    let substeps = Timestep::of(scene).substeps;
    let has_births = systems_with_births(scene);
    let mut all = Vec::new();
    for system in scene.system_views() {
        let mut own = Vec::from_iter(solvers::properties(system, software).warning);
        if substeps[system.index] == MAX_SUBSTEPS {
            own.push(format!("it takes at most {MAX_SUBSTEPS} substeps, so it is softer than it should be; lower time.dt"));
        }
        for link in system.event_links().filter(|link| !has_births[link.source]) {
            let source = &scene.systems[link.source].name;
            own.push(format!(
                "emitter {} follows the events of \"{source}\", in which nothing is ever born; set its `source`",
                link.emitter
            ));
        }
        if system.needs_homes() && system.event_links().next().is_some() {
            own.push("particles that are born from events have no home, so the `home` force leaves them alone".into());
        }
        for warning in own {
            all.push(match scene.systems.len() {
                1 => warning,
                _ => format!("{}: {warning}", system.name),
            });
        }
    }
    all
}

/// For each system, whether the clock gives it births, directly or through a chain of events.
fn systems_with_births(scene: &Scene) -> Vec<bool> {
    let mut has_births = vec![false; scene.systems.len()];
    for _ in 0..scene.systems.len() {
        for system in scene.system_views() {
            let mut emitters = system.emitters.iter();
            has_births[system.index] = emitters
                .any(|emitter| !emitter.muted && !is_event_driven(emitter))
                || system.event_links().any(|link| has_births[link.source]);
        }
    }
    has_births
}

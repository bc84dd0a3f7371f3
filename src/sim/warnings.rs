//! What to tell the user of a scene that would run, but not as was meant.

use super::solvers;
use super::timestep::{MAX_SUBSTEPS, Timestep};
use crate::scene::params::{BoundsKind, Collider, ColliderMode, Emitter, EmitterMode};
use crate::scene::{Block, Scene, SystemView, is_event_driven};

pub fn warnings(scene: &Scene, software: bool) -> Vec<String> {
    let substeps = Timestep::of(scene).substeps;
    let has_births = systems_with_births(scene);
    let mut all = Vec::new();
    for system in scene.system_views() {
        let mut own = Vec::from_iter(solvers::properties(system, software).warning);
        if substeps[system.index] == MAX_SUBSTEPS {
            own.push(format!("it takes at most {MAX_SUBSTEPS} substeps, so it is softer than it should be; lower time.dt"));
        }
        own.extend(event_warnings(system, &has_births));
        for warning in own {
            all.push(match scene.systems.len() {
                1 => warning,
                _ => format!("{}: {warning}", system.name),
            });
        }
    }
    all
}

fn event_warnings(system: SystemView, has_births: &[bool]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (index, emitter) in system.emitters.iter().enumerate() {
        if !emitter.muted && !is_event_driven(emitter) && !emitter.get(Emitter::SOURCE).is_empty() {
            warnings.push(format!("emitter {index} has a `source` but follows no events; set its `mode` to death or collision"));
        }
    }
    for link in system.event_links() {
        let source = system.scene.system(link.source);
        let lack = if !has_births[link.source] {
            "in which nothing is ever born; set its `source`"
        } else if link.mode == EmitterMode::Death && !can_die(source) {
            "in which nothing ever dies; give that system's emitter a `lifetime`"
        } else if link.mode == EmitterMode::Collision && !can_collide(source) {
            "which has nothing to hit; add a collider or box bounds"
        } else {
            continue;
        };
        warnings.push(format!(
            "emitter {} follows the events of \"{}\", {lack}",
            link.emitter, source.name
        ));
    }
    if system.needs_homes() && system.event_links().next().is_some() {
        warnings.push("particles that are born from events have no home, so the `home` force leaves them alone".into());
    }
    warnings
}

fn is_sink(collider: &Block) -> bool {
    collider.get(Collider::MODE) == ColliderMode::Sink
}

fn can_die(system: SystemView) -> bool {
    // A rate or a burst ends its oldest particles when it runs out of slots.
    let ends_lives = |emitter: &Block| {
        emitter.may_be_nonzero(Emitter::LIFETIME)
            || matches!(
                emitter.get(Emitter::MODE),
                EmitterMode::Rate | EmitterMode::Burst
            )
    };
    system.emitters.iter().any(ends_lives) || system.colliders().any(is_sink)
}

fn can_collide(system: SystemView) -> bool {
    BoundsKind::of(&system.scene.bounds) == BoundsKind::Box || system.colliders().next().is_some()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emitter_that_can_get_no_events_is_told_why() {
        let warnings_for = |shared: &str, source: &str, follower: &str| {
            let text = format!(
                "{shared}\nsystem = [{{ name = 'A', emitter = [{{ {source} }}] }}, {{ emitter = [{{ {follower} }}] }}]"
            );
            warnings(&Scene::parse(&text, "test").unwrap(), false).join("\n")
        };
        let deaths = "source = 'A', mode = 'death'";
        let collisions = "source = 'A', mode = 'collision'";
        assert!(warnings_for("", "", "source = 'A'").contains("follows no events"));
        assert!(warnings_for("", "", "mode = 'death'").contains("nothing is ever born"));
        assert!(warnings_for("", "", deaths).contains("nothing ever dies"));
        assert!(warnings_for("", "", collisions).contains("nothing to hit"));
        assert_eq!(warnings_for("", "lifetime = 1", deaths), "");
        assert_eq!(
            warnings_for("collider = [{ kind = 'plane', mode = 'sink' }]", "", deaths),
            ""
        );
        assert_eq!(warnings_for("bounds.kind = 'box'", "", collisions), "");
    }
}

//! What to tell the user of a scene that would run, but not as was meant.

use glam::DVec3;

use super::carrier::Ride;
use super::colliders::body_warnings;
use super::load::{Load, Obstacles, Region};
use super::properties::StableStep;
use super::rounded::{short, short_below};
use super::solver::Conditions;
use super::start::{Start, SystemStart};
use super::state::Storage;
use super::timestep::{self, MAX_SUBSTEPS, Timestep};
use super::{carrier, emitters, morph, origin, solvers, whitewater};
use crate::scene::params::{
    BoundsKind, Collider, ColliderMode, Emitter, EmitterMode, Look, LookColor, Particles, Time,
};
use crate::scene::{Block, Scene, SystemView, is_event_driven};

/// `origin` is that of a world that already runs.
pub fn warnings(
    scene: &Scene,
    start: &Start,
    origin: Option<DVec3>,
    is_software: bool,
) -> Vec<String> {
    let loads = timestep::loads(scene, start);
    let timestep = Timestep::for_loads(scene, &loads);
    let steps = timestep.of_systems();
    let best_origin = origin::choose(scene, start);
    let has_births = systems_with_births(scene);
    let starts = start.of_systems(scene);
    let mut all = Vec::new();
    for system in scene.system_views() {
        let conditions = Conditions {
            system,
            load: &loads[system.index],
            dt: steps[system.index],
            is_software,
        };
        let mut own = (solvers::registered_for(system).warnings)(&conditions);
        own.extend(about_step(&conditions, timestep.substeps[system.index]));
        own.extend(about_precision(
            &conditions,
            origin.unwrap_or(best_origin),
            best_origin,
        ));
        own.extend(about_unmet_settings(
            &conditions,
            starts[system.index].words().is_some(),
        ));
        own.extend(about_outsiders(&conditions, &starts[system.index]));
        own.extend(morph::warnings(system));
        own.extend(whitewater::warnings(system));
        own.extend(event_warnings(system, &has_births));
        own.extend(about_saved_grid(system, &starts[system.index]));
        own.extend(carrier::warning(system));
        all.extend(own.into_iter().map(|text| system.label(text)));
    }
    all.extend(body_warnings::warnings(scene, &timestep));
    all
}

/// What matters only to somebody who watches the scene. With `is_live`, that is in a window.
pub fn viewing_warnings(scene: &Scene, start: &Start, is_live: bool) -> Vec<String> {
    /// The camera goes no further than this.
    const MAX_DRAWN_SIZE: f64 = 1e15;
    let loads = timestep::loads(scene, start);
    let mut warnings = Vec::new();
    let is_too_large = |load: &Load| load.reach_from(DVec3::ZERO) > MAX_DRAWN_SIZE;
    if loads.iter().any(is_too_large) {
        warnings.push(format!(
            "particles further out than {MAX_DRAWN_SIZE:e} are simulated but cannot be drawn; \
             use a larger unit of length, with model.g to suit"
        ));
    }
    let dt = Timestep::for_loads(scene, &loads).dt;
    let scale = scene.time.get(Time::SCALE);
    if is_live && scale > 0.0 && dt > scale.max(1.0) {
        warnings.push(format!(
            "one step is {} s, so hardly anything will move; set time.scale = {}",
            short(dt),
            short(60.0 * dt)
        ));
    }
    warnings
}

fn about_step(conditions: &Conditions, substeps: u32) -> Option<String> {
    /// Softness grows with the square of the step, so 1% of compression has become 6% here.
    const TOO_SOFT: f64 = 2.5;
    const TOO_COARSE: f64 = 5.0;
    let Conditions {
        system, load, dt, ..
    } = *conditions;
    let stable = timestep::stable_step(system, load);
    let wanted = stable.seconds();
    let is_stiff = matches!(stable, StableStep::Limit(_));
    let cure = format!("set time.dt = 0, or to {} or less", short_below(wanted));
    if substeps == MAX_SUBSTEPS {
        Some(format!(
            "it takes at most {MAX_SUBSTEPS} substeps, so it is softer than it should be; lower time.dt"
        ))
    } else if dt > TOO_COARSE * load.longest_step {
        Some(format!(
            "the step is too long to follow the forces and colliders; {cure}"
        ))
    } else if is_stiff && load.up.is_some() && dt > TOO_SOFT * wanted {
        Some(format!(
            "the step is too long for this model, and changes the material; {cure}"
        ))
    } else {
        None
    }
}

fn about_precision(conditions: &Conditions, origin: DVec3, best_origin: DVec3) -> Option<String> {
    const TOO_ROUGH: f64 = 0.02;
    let Conditions { load, dt, .. } = *conditions;
    let is_rough = |origin| origin::rounding_error(load, origin, dt) > TOO_ROUGH;
    if !is_rough(origin) {
        return None;
    }
    let cure = if is_rough(best_origin) {
        "bring the emitters' `position` or the file's points closer together, or raise time.dt"
    } else {
        "restart the scene, which centres it again"
    };
    let reach = load.reach_from(origin);
    Some(format!(
        "positions {} m out are rounded to {} m, so motion slower than {} m/s is wrong by a tenth or more; {cure}",
        short(reach),
        short(f64::from(f32::EPSILON) * reach),
        short(5.0 * f64::from(f32::EPSILON) * reach / dt),
    ))
}

fn about_saved_grid(system: SystemView, start: &SystemStart) -> Option<String> {
    let size = solvers::properties(system, false).grid?.size;
    (start.saved()?.grid_size? != size.to_array()).then(|| {
        "the snapshot's grid has another size, so the air starts still and cold; leave \
         model.resolution and the bounds as they were saved"
            .into()
    })
}

/// About particles that start where the bounds or a collider will not let them be.
fn about_outsiders(conditions: &Conditions, start: &SystemStart) -> Vec<String> {
    const PLACE: &str = "outside the bounds or a container, or under a plane";
    let Conditions { system, load, .. } = *conditions;
    let mut warnings = Vec::new();
    if BoundsKind::of(&system.scene.bounds) == BoundsKind::Wrap {
        return warnings;
    }
    let obstacles = Obstacles::of(system);
    if let SystemStart::Points(points) = start {
        let is_shut_out = |point: DVec3| obstacles.shuts_out(&Region::between(point, point));
        let mut sample = points.summary().sample.iter();
        let leaves_bounds = system.scene.extent().is_some()
            && system.colliders().next().is_none()
            && (is_shut_out(load.low) || is_shut_out(load.high));
        if leaves_bounds || sample.any(|point| is_shut_out(point.position)) {
            warnings.push(format!(
                "some of the file's points lie {PLACE}, and jump inside in the first step; \
                 change bounds.min and bounds.max, or the collider's `position`"
            ));
        }
    }
    let is_emitted = start.points().is_none();
    for (index, emitter) in system.emitters.iter().enumerate() {
        let is_shut_out = |time| obstacles.shuts_out(&Region::of_emitter(emitter, time));
        let is_used = is_emitted
            && !emitter.muted
            && !is_event_driven(emitter)
            && !whitewater::is_born_by(emitter);
        if is_used && emitter.sample_times().into_iter().any(is_shut_out) {
            warnings.push(format!(
                "emitter {index} lies {PLACE}, so its particles start somewhere else; \
                 change its `position`, or bounds.min and bounds.max"
            ));
        }
    }
    warnings
}

/// About settings that the system's model or storage cannot honour.
fn about_unmet_settings(conditions: &Conditions, is_loaded: bool) -> Vec<String> {
    /// The age at which a compact particle dies at the latest.
    const MAX_COMPACT_STEPS: f64 = 65_535.0;
    const MIN_LIFE_STEPS: f64 = 3.0;
    let Conditions {
        system, load, dt, ..
    } = *conditions;
    let mut warnings = Vec::new();
    for index in emitters::starved(&system).filter(|_| !is_loaded) {
        warnings.push(format!(
            "emitter {index} gets no particles; raise particles.count"
        ));
    }
    for (index, emitter) in system.emitters.iter().enumerate().filter(|_| !is_loaded) {
        let lifetime = emitter.peak(Emitter::LIFETIME);
        if lifetime > 0.0 && lifetime < MIN_LIFE_STEPS * dt {
            warnings.push(format!(
                "lives last whole steps, which stretches the `lifetime` of emitter {index}; \
                 set time.dt = {} or less",
                short_below(0.1 * lifetime)
            ));
        }
    }
    if system.is_flat() && load.up.is_none() && system.forces().any(Block::is_gravity) {
        warnings.push(
            "with particles.flat, gravity along y has no effect; give its `acceleration` an x or a z".into(),
        );
    }
    let color = system.scene.look_of(system.index).get(Look::COLOR);
    if color == LookColor::Heat && !solvers::properties(system, false).has_heat() {
        warnings.push("only the `smoke` model has heat; choose another look.color".into());
    }
    let storage = solvers::storage_of(system);
    if storage != Storage::Compact && system.particles.get(Particles::COMPACT) {
        let model = &system.model.kind.name;
        warnings.push(format!(
            "particles.compact has no effect on the `{model}` model"
        ));
    }
    let longest_life = |emitter: &Block| {
        emitter.peak(Emitter::LIFETIME) * (1.0 + emitter.peak(Emitter::LIFETIME_VARIATION))
    };
    let limit = MAX_COMPACT_STEPS * dt;
    if storage == Storage::Compact
        && system
            .emitters
            .iter()
            .any(|emitter| longest_life(emitter) > limit)
    {
        warnings.push(format!(
            "a compact particle lives at most {} s; lower `lifetime`, or set particles.compact = false",
            short(limit)
        ));
    }
    warnings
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
    let own_carrier = solvers::properties(system, false).carrier;
    let carrier = own_carrier.or(Ride::of(system).map(|ride| ride.carrier));
    let can_leave = carrier.is_some_and(|carrier| carrier.open_sides != 0);
    can_leave || system.emitters.iter().any(ends_lives) || system.colliders().any(is_sink)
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
            warnings(
                &Scene::parse(&text, "test").unwrap(),
                &Start::Emitters,
                None,
                false,
            )
            .join("\n")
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

//! Decides which of the limits that a run has met are worth telling, and words them.

use super::colliders::body_state::MAX_CONTACTS;
use super::limits::{LimitTally, LimitsMet};
use super::rounded::short;
use super::world::World;
use crate::scene::SystemView;

/// Some spray meets the speed cap in any splash, and some pair meets closely in any cluster. These
/// are the parts of the particles from which the scene as a whole is changed.
const CAPPED_SHARE: f64 = 0.25;
const ENCOUNTER_SHARE: f64 = 0.05;
const NO_ROOM_SHARE: f64 = 0.002;
const OVERLAP_SHARE: f64 = 0.02;
const CRUSHED_SHARE: f64 = 0.02;
const STIFF_SHARE: f64 = 0.05;
const OFF_GRID_SHARE: f64 = 0.05;
const ROUNDED_SHARE: f64 = 0.25;

/// Something that a running system has met.
#[derive(Clone, Debug)]
pub struct LimitWarning {
    pub text: String,
    /// Whether particles are gone for good, so that it stays true.
    pub is_lasting: bool,
}

fn about_lost(system: SystemView, met: &LimitsMet) -> String {
    let lost = met.non_finite;
    let count = system.count();
    let how_many = if lost <= count {
        format!("{lost} of {count} particles")
    } else {
        format!("{lost} particles")
    };
    let mut culprits = Vec::new();
    for (force, failures) in system.forces().zip(met.failed_forces) {
        let mut all = system.scene.forces.iter();
        if failures > 0
            && let Some(index) = all.position(|other| std::ptr::eq(other, force))
        {
            culprits.push((
                format!("\"{}\"", force.title()),
                format!("force.{index}.code"),
            ));
        }
    }
    let (names, keys): (Vec<_>, Vec<_>) = culprits.into_iter().unzip();
    if names.is_empty() {
        format!(
            "{how_many} were lost, because their position or velocity was not finite; \
             weaken the forces or lower time.dt"
        )
    } else {
        format!(
            "{how_many} were lost, because the force {} was not finite for them; mend {}",
            names.join(" or "),
            keys.join(" and ")
        )
    }
}

/// `dt` is the system's own step.
fn passing_warnings(met: &LimitsMet, dt: f64) -> Vec<String> {
    let shorter = format!("set time.dt = {} or less", short(0.5 * dt));
    let mut warnings = Vec::new();
    // A shorter step would only throw overlapping particles harder.
    let overlaps = met.overlapping > OVERLAP_SHARE;
    if overlaps {
        warnings.push(format!(
            "{:.0}% of the file's points overlap, so they fly apart; lower model.radius for grains \
             or model.spacing for liquid, or use fewer points",
            100.0 * met.overlapping.min(1.0)
        ));
    }
    if !overlaps && met.speed_capped > CAPPED_SHARE {
        warnings.push(format!(
            "particles met too fast for the step, so their speed was capped; {shorter}"
        ));
    }
    if !overlaps && met.crushed > CRUSHED_SHARE {
        warnings.push(format!(
            "particles are pressed together by 15% or more; unless a collider squeezes them, the \
             step makes them too soft for their load, so {shorter}"
        ));
    }
    if met.close_encounters > ENCOUNTER_SHARE {
        warnings.push(format!(
            "particles passed a body or an attractor too closely for the step, so their orbits are \
             wrong; raise model.softening or the attractor's `softening`, or {shorter}"
        ));
    }
    if met.too_stiff > STIFF_SHARE {
        warnings.push(format!(
            "a custom force changes too quickly for the step, so the motion is wrong; weaken it, \
             or {shorter}"
        ));
    }
    if met.rounded > ROUNDED_SHARE {
        warnings.push(
            "particles are so far out that rounding takes much of each step's motion; raise \
             time.dt, or keep them nearer with `lifetime` or bounds"
                .into(),
        );
    }
    if met.off_grid > OFF_GRID_SHARE {
        warnings.push(
            "the liquid has spread over more of its grid than its memory pays for, so its thinnest \
             parts have no pressure; raise particles.count, or narrow the bounds"
                .into(),
        );
    }
    if met.has_squeezed_air {
        warnings.push(
            "a collider squeezes air that has no way out, so the flow is wrong; leave a gap round \
             it, or open model.walls"
                .into(),
        );
    }
    if met.without_room > NO_ROOM_SHARE {
        warnings.push(
            "some particles found no room to be born, among the colliders, the bounds and the \
             other particles; change the emitter's `position`, raise its `speed`, or lower its \
             `rate` or particles.count"
                .into(),
        );
    }
    warnings
}

fn about_bodies(met: &LimitsMet) -> Vec<String> {
    let mut warnings = Vec::new();
    if met.has_non_finite_body {
        warnings.push(
            "a rigid body was held still, because a force on it was not finite; weaken or mend \
             the forces"
                .into(),
        );
    }
    if met.has_too_many_contacts {
        warnings.push(format!(
            "the rigid bodies had over {MAX_CONTACTS} contacts at once, and passed through the \
             rest; start them apart, or use fewer"
        ));
    }
    warnings
}

impl World {
    pub fn limit_warnings(&self, tally: &LimitTally) -> Vec<LimitWarning> {
        let mut warnings = Vec::new();
        for (system, met) in self.scene.system_views().zip(&tally.0) {
            let mut warn = |text, is_lasting| {
                let text = system.label(text);
                warnings.push(LimitWarning { text, is_lasting });
            };
            if met.non_finite > 0 {
                warn(about_lost(system, met), true);
            }
            let dt = self.clock.dt / f64::from(self.systems[system.index].state.substeps);
            for text in passing_warnings(met, dt) {
                warn(text, false);
            }
            for text in about_bodies(met) {
                warnings.push(LimitWarning {
                    text,
                    is_lasting: false,
                });
            }
        }
        warnings
    }
}

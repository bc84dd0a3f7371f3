//! What to tell the user of rigid bodies that would run, but not as was meant.

use glam::DVec3;

use crate::scene::params::{BoundsKind, Collider, ColliderKind, ForceKind};
use crate::scene::{Block, Scene};
use crate::sim::load::Region;
use crate::sim::rounded::short;
use crate::sim::solvers;
use crate::sim::timestep::{self, MAX_BODY_STEP, Timestep};

pub fn warnings(scene: &Scene, timestep: &Timestep) -> Vec<String> {
    /// Beyond this many times their own step, stacks sag and fast bodies bounce early.
    const TOO_COARSE: f64 = 4.0;
    let mut warnings = Vec::new();
    for collider in scene.colliders.iter().filter(|collider| !collider.muted) {
        let problems = match collider.is_body() {
            true => [
                about_gravity(scene, collider),
                about_size(scene, collider),
                about_bounds(scene, collider),
            ],
            false => [about_launch(collider), None, None],
        };
        let named = |problem| format!("the collider \"{}\" {problem}", collider.title());
        warnings.extend(problems.into_iter().flatten().map(named));
    }
    let parts = timestep::body_substeps(scene, timestep.dt, timestep.substeps.iter().copied());
    let is_coarse = timestep.dt / f64::from(parts) > TOO_COARSE * MAX_BODY_STEP;
    if is_coarse && scene.bodies().next().is_some() {
        warnings.push("the step is too long for rigid bodies; set time.dt to 1 or less".into());
    }
    warnings
}

fn about_launch(fixed: &Block) -> Option<String> {
    let is_launched = [Collider::VELOCITY, Collider::SPIN]
        .into_iter()
        .any(|key| fixed.get(key) != DVec3::ZERO);
    is_launched.then(|| {
        "is fixed, so its `velocity` and `spin` have no effect; give it a `density`, or animate \
         its `position` or `rotation`"
            .into()
    })
}

fn about_gravity(scene: &Scene, body: &Block) -> Option<String> {
    let is_gravity = |force: &&Block| !force.muted && ForceKind::of(force) == ForceKind::Gravity;
    let mut gravities = scene.forces.iter().filter(is_gravity).peekable();
    let is_left_out =
        gravities.peek().is_some() && !gravities.any(|force| scene.force_moves(force, body));
    is_left_out.then(|| {
        "feels no gravity, since none acts on all the systems that it meets; give it the same \
         `systems` as a gravity force"
            .into()
    })
}

/// About a body that the particles are too coarse to carry.
fn about_size(scene: &Scene, body: &Block) -> Option<String> {
    const MIN_SPACINGS: f64 = 2.0;
    let size = Region::of_collider(body, None).size.max_element();
    let met = scene
        .system_views()
        .filter(|system| body.acts_on(&system.name));
    let liquids = met.map(|system| solvers::properties(system, false));
    // A grain is a body of its own size, but a particle of liquid stands for more than itself.
    // A liquid on a grid has a warning of its own.
    let liquids =
        liquids.filter(|properties| properties.has_penalty_coupling() && !properties.feels_liquid);
    let spacings = liquids.filter_map(|properties| Some(properties.packing?.spacing));
    (size < MIN_SPACINGS * spacings.fold(0.0, f64::max)).then(|| {
        format!(
            "is too small for the liquid to carry it rightly; enlarge it, or set model.spacing = {} or less",
            short(0.25 * size)
        )
    })
}

fn about_bounds(scene: &Scene, body: &Block) -> Option<String> {
    let (low, high) = scene
        .extent()
        .filter(|_| BoundsKind::of(&scene.bounds) == BoundsKind::Box)?;
    let region = Region::of_collider(body, None);
    let axes = DVec3::new(1.0, f64::from(!scene.is_flat()), 1.0);
    let outside = (region.centre - region.centre.clamp(low, high)) * axes;
    let (from, to) = region.corners();
    // A turned shape may not reach its region's corners, and a mesh's region is a guess.
    let is_exact =
        body.get(Collider::ROTATION) == DVec3::ZERO && ColliderKind::of(body) != ColliderKind::Mesh;
    if outside != DVec3::ZERO {
        Some("starts outside the bounds, and is pushed inside; change its `position`".into())
    } else if is_exact && ((to - from - (high - low)) * axes).max_element() > 1e-6 {
        Some("is larger than the bounds, and jams in them; shrink it, or widen them".into())
    } else {
        None
    }
}

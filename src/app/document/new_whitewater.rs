//! A new system of spray, foam and bubbles, sized for the liquid that makes them.

use std::f64::consts::PI;

use glam::DVec3;

use super::new_system::three_digits;
use crate::scene::params::{Emitter, EmitterKind, Look, LookColor, LookStyle, Particles};
use crate::scene::{Block, Scene, System};
use crate::sim::{Fluid, solvers};

/// Light enough to rise as bubbles do, and held tightly enough to draw the flow as foam does.
const DENSITY: f64 = 300.0;
const GRIP: f64 = 40.0;
const LIFETIME: f64 = 1.5;
const COLOR: DVec3 = DVec3::new(240.0, 248.0, 255.0);
/// As parts of the liquid's count and of its spacing.
const COUNT_RATIO: f64 = 0.7;
const RADIUS_RATIO: f64 = 0.2;
const SMOKE_RADIUS_RATIO: f64 = 0.08;
/// Of one particle, in square spacings.
const SMOKE_CROSS_SECTION: f64 = 0.02;

/// The first system whose liquid can make whitewater.
pub fn source_in(scene: &Scene) -> Option<usize> {
    scene.system_views().position(|system| {
        let carrier = solvers::properties(system, false).carrier;
        carrier.is_some_and(|carrier| carrier.fluid != Fluid::Air)
    })
}

/// Adds a system of at most `room` particles, unless the scene is full or has no such liquid.
/// Returns its index.
pub fn add(scene: &mut Scene, room: u32) -> Option<usize> {
    let liquid = scene.system(source_in(scene)?);
    let spacing = solvers::properties(liquid, false).packing?.spacing;
    let count = (COUNT_RATIO * f64::from(liquid.count())).ceil() as u32;

    let mut emitter = Block::new(EmitterKind::Whitewater.kind());
    emitter.set(Emitter::LIFETIME, LIFETIME);
    emitter.set(Emitter::COLOR, COLOR / 255.0);
    let mut system = System::new("Whitewater".into());
    system.particles.set(Particles::COUNT, count.min(room));
    system.particles.set(Particles::FLAT, liquid.is_flat());
    system.particles.set(Particles::DENSITY, DENSITY);
    system.particles.set(Particles::GRIP, GRIP);
    system.emitters = vec![emitter];

    let index = scene.add_system(system)?;
    scene.set_look_of(index, Look::COLOR, LookColor::Emitter);
    // Smoke would light a scene that has not asked for it.
    if scene.is_lit() {
        let cross_section = f64::from(count) * SMOKE_CROSS_SECTION * spacing * spacing;
        scene.set_look_of(index, Look::STYLE, LookStyle::Smoke);
        scene.set_look_of(
            index,
            Look::SIZE,
            three_digits(SMOKE_RADIUS_RATIO * spacing),
        );
        scene.set_look_of(
            index,
            Look::SCALE,
            three_digits((cross_section / PI).sqrt()),
        );
        scene.set_look_of(index, Look::OPACITY, 1.0);
    } else {
        scene.set_look_of(index, Look::STYLE, LookStyle::Spheres);
        scene.set_look_of(index, Look::SIZE, three_digits(RADIUS_RATIO * spacing));
    }
    Some(index)
}

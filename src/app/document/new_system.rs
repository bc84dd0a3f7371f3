//! A new system that shows what its model does at once, in the scene that it joins.

use glam::DVec3;

use crate::render::Style;
use crate::scene::params::{
    Bounds, BoundsKind, Camera, Emitter, EmitterKind, EmitterMode, Gravity, Liquid, LiquidMethod,
    Look, LookColor, LookStyle, ModelKind, Particles,
};
use crate::scene::{Block, Kind, MAX_COUNT, Scene, System};
use crate::sim::solvers;

const COUNT: u32 = 20_000;
const COLORS: [[u8; 3]; 8] = [
    [60, 170, 255],
    [255, 90, 130],
    [120, 230, 110],
    [255, 210, 70],
    [180, 120, 255],
    [50, 225, 205],
    [255, 125, 50],
    [235, 100, 235],
];
/// The side of the cube that it starts in, as a part of the view's height and of the bounds' shortest side.
const PART_OF_VIEW: f64 = 0.3;
const PART_OF_BOUNDS: f64 = 0.6;
/// How far new bounds reach from the camera's target. It holds any system's cube.
const PART_OF_VIEW_IN_BOUNDS: f64 = 0.55;
/// In radians. It spreads any number of systems evenly about the camera's target.
pub(super) const GOLDEN_ANGLE: f64 = 2.399_963;
/// The distance between particles that have a size but do not pack, in their radii.
const LOOSE_SPACING: f64 = 4.0;
const SPRAY_LIFETIME: f64 = 2.0;
const SPRAY_SPREAD_DEGREES: f64 = 20.0;

/// Where a new system starts.
struct Cube {
    centre: DVec3,
    side: f64,
}

/// Adds a system of at most `room` particles, unless the scene is full. Returns its index.
pub fn add(scene: &mut Scene, model: &'static Kind, room: u32) -> Option<usize> {
    let cube = starting_cube(scene);
    let color = distinct_color(scene);
    let mut system = System::new(model.label());
    system.model = Block::new(model);
    system.particles.set(Particles::FLAT, scene.is_flat());
    let index = scene.add_system(system)?;
    choose_liquid_method(scene, index);
    give_needed_bounds(scene);
    fit_particles(scene, index, cube.side, COUNT.min(room));

    let mut emitter = emitter_for(scene, index, cube.side);
    emitter.set(Emitter::POSITION, cube.centre.map(three_digits));
    emitter.set(Emitter::COLOR, color);
    scene.systems[index].emitters = vec![emitter];
    override_look(scene, index, cube.side);
    Some(index)
}

/// A new liquid lies on a grid wherever the scene has a box for one.
pub fn choose_liquid_method(scene: &mut Scene, index: usize) {
    let has_box = BoundsKind::of(&scene.bounds) == BoundsKind::Box;
    let model = &mut scene.systems[index].model;
    if has_box && ModelKind::of(model) == ModelKind::Liquid {
        model.set(Liquid::METHOD, LiquidMethod::Flip);
    }
}

/// Gives box bounds to a scene whose models need them. New ones hold what the camera sees.
pub fn give_needed_bounds(scene: &mut Scene) {
    let needs_box = |system| {
        solvers::properties(system, false)
            .needs_box_bounds
            .is_some()
    };
    if !scene.system_views().any(needs_box) {
        return;
    }
    let had_extent = scene.extent().is_some();
    scene.bounds.set_kind(BoundsKind::Box.kind());
    if !had_extent {
        let camera = Camera::of(&scene.camera);
        let reach = three_digits(PART_OF_VIEW_IN_BOUNDS * view_height(&camera));
        let centre = (camera.target / reach * 10.0).round() * reach / 10.0;
        let centre = if scene.is_flat() {
            centre.with_y(0.0)
        } else {
            centre
        };
        scene.bounds.set(Bounds::MIN, centre - reach);
        scene.bounds.set(Bounds::MAX, centre + reach);
    }
}

pub(super) fn view_height(camera: &Camera) -> f64 {
    2.0 * camera.distance * (0.5 * camera.fov.to_radians()).tan()
}

/// The strength of all the scene's uniform gravity, in m/s².
pub fn gravity(scene: &Scene) -> f64 {
    let mut total = 0.0;
    for force in &scene.forces {
        if !force.muted && force.is_gravity() {
            total += force.get(Gravity::ACCELERATION).length();
        }
    }
    total
}

/// Keeps saved numbers short.
pub(super) fn three_digits(number: f64) -> f64 {
    format!("{number:.2e}").parse().expect("it is a number")
}

/// Near the camera's target, and inside the bounds.
fn starting_cube(scene: &Scene) -> Cube {
    let camera = Camera::of(&scene.camera);
    let mut side = PART_OF_VIEW * view_height(&camera);
    let angle = GOLDEN_ANGLE * (scene.systems.len() - 1) as f64;
    let mut centre = camera.target + side * DVec3::new(angle.cos(), 0.0, angle.sin());
    if let Some((min, max)) = scene.extent() {
        side = side.min(PART_OF_BOUNDS * (max - min).min_element());
        // More than half the side, since a block that is full grows upwards.
        let margin = 0.6 * side;
        centre = centre.max(min + margin).min(max - margin);
    }
    if scene.is_flat() {
        centre.y = 0.0;
    }
    Cube { centre, side }
}

/// The one of [`COLORS`] that is furthest from every emitter's.
fn distinct_color(scene: &Scene) -> DVec3 {
    let distance_to_nearest = |color: &DVec3| {
        let emitters = scene.systems.iter().flat_map(|system| &system.emitters);
        let distances = emitters.map(|emitter| emitter.get(Emitter::COLOR).distance(*color));
        distances.fold(f64::MAX, f64::min)
    };
    let colors = COLORS.map(|bytes| DVec3::from(bytes.map(f64::from)) / 255.0);
    colors
        .into_iter()
        .max_by(|a, b| distance_to_nearest(a).total_cmp(&distance_to_nearest(b)))
        .expect("there are colours")
}

/// Sets the count, and sizes the model's particles so that this many fill the cube.
fn fit_particles(scene: &mut Scene, index: usize, side: f64, count: u32) {
    let properties = solvers::properties(scene.system(index), false);
    if properties.grid.is_some() {
        // A grid keeps its default resolution.
        return scene.systems[index].particles.set(Particles::COUNT, count);
    }
    let look = properties.default_look;
    let loose_spacing = look.solid_radius.map(|radius| LOOSE_SPACING * radius);
    if let Some(spacing) = look.spacing.or(loose_spacing) {
        // So many fill it at the model's default size. Rescaling from there keeps the volume.
        let dimensions = if scene.systems[index].is_flat() { 2 } else { 3 };
        let filling = (side / spacing)
            .powi(dimensions)
            .clamp(1.0, MAX_COUNT.into());
        scene.systems[index]
            .particles
            .set(Particles::COUNT, filling as u32);
    }
    scene.rescale_system(index, count);
}

fn emitter_for(scene: &Scene, index: usize, side: f64) -> Block {
    let properties = solvers::properties(scene.system(index), false);
    if !properties.interacts {
        // Gravity does not slow what the air carries.
        let gravity = if properties.has_heat() {
            0.0
        } else {
            gravity(scene)
        };
        return spray(side, gravity, scene.systems[index].count());
    }
    if properties.measures_conservation {
        return cluster(side, properties.gravitational_constant);
    }
    let kind = match properties.packing {
        Some(_) => EmitterKind::Block,
        None => EmitterKind::Box,
    };
    let mut emitter = Block::new(kind.kind());
    emitter.set(Emitter::SIZE, DVec3::splat(three_digits(side)));
    emitter
}

/// Rises by about `height`, with or without gravity.
fn spray(height: f64, gravity: f64, count: u32) -> Block {
    let speed = (2.0 * gravity * height).sqrt().max(height);
    let mut emitter = Block::new(EmitterKind::Ball.kind());
    emitter.set(Emitter::RADIUS, three_digits(0.05 * height));
    emitter.set(Emitter::SPEED, three_digits(speed));
    emitter.set(Emitter::SPEED_VARIATION, 0.3);
    emitter.set(Emitter::SPREAD, SPRAY_SPREAD_DEGREES);
    emitter.set(Emitter::LIFETIME, SPRAY_LIFETIME);
    // A steady emitter would release all its particles at once, as a puff.
    let longest_life = SPRAY_LIFETIME * (1.0 + emitter.get(Emitter::LIFETIME_VARIATION));
    emitter.set(Emitter::MODE, EmitterMode::Rate);
    emitter.set(Emitter::RATE, f64::from(count) / longest_life);
    emitter
}

/// A Plummer sphere whose dynamical time is one second.
fn cluster(side: f64, gravitational_constant: f64) -> Block {
    let radius = 0.25 * side;
    let mut emitter = Block::new(EmitterKind::Plummer.kind());
    emitter.set(Emitter::RADIUS, three_digits(radius));
    emitter.set(
        Emitter::MASS,
        three_digits(radius.powi(3) / gravitational_constant),
    );
    emitter
}

/// The scene's look was chosen for other particles, so these keys go back to what suits any model.
fn override_look(scene: &mut Scene, index: usize, side: f64) {
    let shared = Look::of(&scene.look);
    if shared.style != LookStyle::Auto {
        scene.set_look_of(index, Look::STYLE, LookStyle::Auto);
    }
    if shared.size != 0.0 {
        scene.set_look_of(index, Look::SIZE, 0.0);
    }
    if shared.color != LookColor::Emitter {
        scene.set_look_of(index, Look::COLOR, LookColor::Emitter);
    }
    if shared.exposure != 0.0 {
        scene.set_look_of(index, Look::EXPOSURE, 0.0);
    }
    let model = solvers::properties(scene.system(index), false).default_look;
    let style = Style::resolve(LookStyle::Auto, &model);
    if style != Style::Glow && shared.streak + shared.aperture > 0.0 {
        scene.set_look_of(index, Look::STREAK, 0.0);
        scene.set_look_of(index, Look::APERTURE, 0.0);
    }
    if style == Style::Glow {
        scene.set_look_of(index, Look::SCALE, three_digits(0.7 * side));
    }
}

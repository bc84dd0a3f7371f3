//! The engine against closed forms, brute force and published results, all under validation.

mod births;
mod bodies;
mod bodies_in_particles;
mod colliders;
mod editing;
mod emitters;
mod events;
mod faults;
mod flip;
mod forces;
mod gravity;
mod gravity_rounding;
mod lens;
mod light;
mod limits;
mod live;
mod meshes;
mod morph;
mod moving_colliders;
mod neighbours;
mod pictures;
mod repeatability;
mod rewind;
mod riders;
mod saved_files;
mod smoke;
mod soak;
mod steps;
mod systems;

use std::fmt::Write;
use std::sync::Arc;

use glam::DVec3;

use super::{Engine, LoadedScene, QueueMode, save_state};
use crate::formats::{self, ParticleSource, Sampling};
use crate::gpu::Gpu;
use crate::scene::params::{Particles, Time};
use crate::scene::{Scene, Section, presets};
use crate::sim::{LimitTally, Start};
use crate::testing;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Body {
    id: u32,
    system: u8,
    position: DVec3,
    velocity: DVec3,
    mass: f64,
}

fn body(position: impl Into<DVec3>, velocity: impl Into<DVec3>) -> Body {
    Body {
        id: 0,
        system: 0,
        position: position.into(),
        velocity: velocity.into(),
        mass: 1.0,
    }
}

fn with_mass(body: Body, mass: f64) -> Body {
    Body { mass, ..body }
}

/// 2,000 of a model's particles, 2 cm apart, fill this tank to a depth of 0.2 m.
fn tank(model: &str, count: u32) -> String {
    format!(
        "particles.count = {count}
        model.kind = '{model}'
        force = [{{ kind = 'gravity' }}]
        bounds = {{ kind = 'box', min = [-0.2, 0, -0.1], max = [0.2, 2, 0.1], restitution = 0 }}\n"
    )
}

/// The emitter that fills [`tank`].
const FULL_BLOCK: &str = "{ kind = 'block', position = [0, 0.1, 0], size = [0.4, 0.2, 0.2] }";

/// Martin and Moyce (1952): T, and the front's distance from the back wall over the column's width.
const DAM_BREAK: [(f64, f64); 10] = [
    (1.43, 1.67),
    (1.63, 1.89),
    (1.83, 2.11),
    (1.98, 2.33),
    (2.20, 2.56),
    (2.32, 2.78),
    (2.51, 3.00),
    (2.65, 3.22),
    (2.83, 3.44),
    (2.98, 3.67),
];

/// How far the furthest body lies along a direction.
fn furthest(bodies: &[Body], direction: DVec3) -> f64 {
    let reaches = bodies.iter().map(|body| body.position.dot(direction));
    reaches.fold(f64::MIN, f64::max)
}

fn scene(text: &str) -> Scene {
    Scene::parse(text, "test").unwrap()
}

/// A preset at a small count, with no warm-up.
fn small(preset: &str, count: u32) -> Scene {
    let mut scene = presets::scene(preset).unwrap();
    scene.rescale(count.min(scene.count()));
    scene.time.set(Time::WARMUP, 0.0);
    scene
}

/// Liquid, grains, and free particles that are born from the liquid's collisions.
fn three_models() -> Scene {
    scene(include_str!("../../../tests/fixtures/three-models.toml"))
}

fn of_system(bodies: &[Body], system: u8) -> Vec<Body> {
    bodies
        .iter()
        .filter(|body| body.system == system)
        .copied()
        .collect()
}

/// A new engine that starts from a snapshot of this one.
fn through_snapshot(gpu: &Arc<Gpu>, engine: &mut Engine) -> Engine {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.mote");
    let state = engine.world.freeze(true).unwrap();
    save_state(&path, engine.world.scene(), &state).unwrap();
    let loaded = LoadedScene::file(&path).unwrap();
    Engine::new(gpu, &loaded.scene, &loaded.start, QueueMode::Async, false).unwrap()
}

fn start(gpu: &Arc<Gpu>, scene: &Scene) -> Engine {
    Engine::new(gpu, scene, &Start::Emitters, QueueMode::Async, false).unwrap()
}

/// The bodies go in the way that users' do: through a file.
fn start_from(gpu: &Arc<Gpu>, text: &str, bodies: &[Body]) -> Engine {
    let mut csv = String::from("x,y,z,vx,vy,vz,mass\n");
    for Body {
        position: p,
        velocity: v,
        mass,
        ..
    } in bodies
    {
        writeln!(
            csv,
            "{},{},{},{},{},{},{mass}",
            p.x, p.y, p.z, v.x, v.y, v.z
        )
        .unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, csv).unwrap();
    let points = formats::read_points(
        file.path(),
        Sampling {
            count: 1,
            surface: false,
            keep_ground: false,
        },
    )
    .unwrap();
    let mut scene = scene(text);
    scene.systems[0]
        .particles
        .set(Particles::COUNT, bodies.len() as u32);
    Engine::new(
        gpu,
        &scene,
        &Start::Points(Arc::new(points)),
        QueueMode::Async,
        false,
    )
    .unwrap()
}

impl Engine {
    /// The living particles. A particle that stops being finite is born again, which would hide it
    /// from a test, so this fails if there has been any.
    #[track_caller]
    fn bodies(&mut self) -> Vec<Body> {
        let lost = self.non_finite_counts();
        assert!(
            lost.iter().all(|count| *count == 0),
            "particles stopped being finite: {lost:?}"
        );
        self.survivors()
    }

    fn limits(&mut self) -> LimitTally {
        LimitTally::of(&self.world.read_limits(false).unwrap()).unwrap()
    }

    fn non_finite_counts(&mut self) -> Vec<u32> {
        let counts = self.limits().0;
        counts.iter().map(|counts| counts.non_finite).collect()
    }

    /// All that a user would be told, before the run and after it.
    fn warnings(&mut self) -> String {
        let tally = self.limits();
        let world = &self.world;
        let mut all =
            crate::sim::warnings(world.scene(), world.start(), Some(world.origin()), false);
        let met = world.limit_warnings(&tally);
        all.extend(met.into_iter().map(|warning| warning.text));
        all.join("\n")
    }

    fn survivors(&mut self) -> Vec<Body> {
        let state = self.world.freeze(false).unwrap();
        let mut bodies = Vec::new();
        let mut visit = |particle: formats::Particle| {
            bodies.push(Body {
                id: particle.id,
                system: particle.system,
                position: particle.position.as_dvec3() + state.origin(),
                velocity: particle.velocity.as_dvec3(),
                mass: particle.mass.into(),
            });
            Ok(())
        };
        state.for_each_alive(&mut visit).unwrap();
        bodies
    }

    #[track_caller]
    fn after(&mut self, steps: u64) -> Vec<Body> {
        self.advance_steps(steps).unwrap();
        self.bodies()
    }

    fn after_seconds(&mut self, seconds: f64) -> Vec<Body> {
        self.after((seconds / self.world.clock().dt).round() as u64)
    }

    fn hash(&mut self) -> String {
        self.world.freeze(false).unwrap().hash().unwrap()
    }

    fn edit(&mut self, settings: &[&str]) {
        let settings: Vec<_> = settings.iter().map(|setting| setting.to_string()).collect();
        self.request(&self.world.scene().with_settings(&settings).unwrap(), None);
        self.apply_changes(true).unwrap();
    }
}

fn simulate(text: &str, bodies: &[Body], steps: u64) -> Vec<Body> {
    let ends = simulate_with_losses(text, bodies, steps);
    assert_eq!(ends.len(), bodies.len(), "every body survives");
    ends
}

fn simulate_with_losses(text: &str, bodies: &[Body], steps: u64) -> Vec<Body> {
    start_from(&testing::gpu(), text, bodies).after(steps)
}

#[track_caller]
fn assert_near(found: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(
        found.distance(expected) <= tolerance,
        "{found} is {} from {expected}",
        found.distance(expected)
    );
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    crate::profile::statistics::mean(&values.into_iter().collect::<Vec<_>>())
}

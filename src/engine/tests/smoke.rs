//! Smoke against closed forms. The scenes share two structures, since each costs a compile.

use glam::{IVec3, Vec4};

use super::*;
use crate::gpu::QueueId;
use crate::sim::Pointer;

/// A hot jet under a ball, in a box that is no whole number of cells or tiles wide.
const PLUME: &str = "
    bounds = { kind = 'box', min = [-0.41, 0, -0.37], max = [0.41, 1, 0.37] }
    force = [{ kind = 'gravity', systems = ['Smoke'] }]
    collider = [{ kind = 'sphere', radius = 0.12, position = [0.03, 0.5, 0] }]
    [[system]]
    name = 'Smoke'
    particles.count = 3000
    model = { kind = 'smoke', resolution = 20, buoyancy = 6 }
    look.color = 'heat'
    emitter = [{ radius = 0.1, position = [0, 0.15, 0], speed = 1, spread = 30, lifetime = 1 }]
    [[system]]
    particles = { count = 50, rides = 'air', grip = 100 }
    emitter = [{ radius = 0.05, position = [0, 0.25, 0] }]";

/// Flat, with cells of 1/16 m. The plate lies outside until a test moves it in.
const TUNNEL: &str = "
    particles = { count = 2000, flat = true }
    model = { kind = 'smoke', resolution = 64, walls = 'tunnel', swirl = 0, buoyancy = 0, cooling = 0 }
    bounds = { kind = 'box', min = [-2, -1, -1], max = [2, 1, 1] }
    emitter = [{ radius = 0.3, position = [-1.2, 0, 0] }]
    collider = [
        { kind = 'sphere', radius = 0.3, position = [0, 0, 9] },
        { kind = 'box', size = [0.002, 1, 3], position = [0, 0, 9] },
    ]";

/// The first system's grid: velocities on the lower faces, and heat.
struct Air {
    nodes: IVec3,
    values: Vec<Vec4>,
    low: DVec3,
    cell: DVec3,
}

impl Air {
    fn of(gpu: &Arc<Gpu>, engine: &Engine) -> Self {
        let shown = engine.world.front();
        let slot = &shown.systems[0].slot;
        let buffer = &slot.grid_columns[0].buffer;
        let download = gpu.download(QueueId::Transfer, buffer, 0..buffer.len(), shown.written);
        let download = download.unwrap();
        let words = download.wait().unwrap().chunks(4);
        let nodes = slot.grid.unwrap().size.as_ivec3();
        let (low, high) = engine.world.scene().extent().unwrap();
        Self {
            nodes,
            values: words
                .map(|four| bytemuck::pod_read_unaligned(bytemuck::cast_slice(four)))
                .collect(),
            low,
            cell: (high - low) / (nodes - 1).max(IVec3::ONE).as_dvec3(),
        }
    }

    fn at(&self, node: IVec3) -> glam::DVec4 {
        let index = (node.z * self.nodes.y + node.y) * self.nodes.x + node.x;
        self.values[index as usize].as_dvec4()
    }

    fn near(&self, position: impl Into<DVec3>) -> glam::DVec4 {
        self.at(((position.into() - self.low) / self.cell).as_ivec3())
    }

    /// Each cell with its centre.
    fn cells(&self) -> impl Iterator<Item = (IVec3, DVec3)> {
        let size = (self.nodes - 1).max(IVec3::ONE);
        (0..size.element_product()).map(move |index| {
            let cell = IVec3::new(index, index / size.x, index / (size.x * size.y)) % size;
            (cell, self.low + (cell.as_dvec3() + 0.5) * self.cell)
        })
    }

    /// The root mean square, over the cells that lie clear of a ball.
    fn divergence(&self, centre: DVec3, radius: f64) -> f64 {
        let clear = self.cells().filter(|(_, at)| at.distance(centre) > radius);
        let squares = clear.map(|(cell, _)| {
            let slope = |axis: usize| {
                let above = (cell + IVec3::AXES[axis]).min(self.nodes - 1);
                (self.at(above)[axis] - self.at(cell)[axis]) / self.cell[axis]
            };
            (slope(0) + slope(1) + slope(2)).powi(2)
        });
        mean(squares).sqrt()
    }

    /// The sum of the heat, its centre, and its peak.
    fn heat(&self) -> (f64, DVec3, f64) {
        let heats: Vec<_> = self
            .cells()
            .map(|(cell, at)| (self.at(cell).w, at))
            .collect();
        let total: f64 = heats.iter().map(|(heat, _)| heat).sum();
        let moment: DVec3 = heats.iter().map(|(heat, at)| heat * at).sum();
        let peak = heats.iter().map(|(heat, _)| *heat).fold(0.0, f64::max);
        (total, moment / total, peak)
    }
}

fn restart(engine: &mut Engine, text: &str, settings: &[&str]) {
    let settings: Vec<_> = settings.iter().map(|setting| setting.to_string()).collect();
    let scene = scene(text).with_settings(&settings).unwrap();
    engine.request(&scene, Some(Start::Emitters));
    engine.apply_changes(true).unwrap();
}

#[test]
fn the_solve_leaves_under_a_hundredth_of_the_divergence_whatever_the_walls() {
    let gpu = testing::gpu_with(true, "groups-per-axis=97");
    let engine = &mut start(&gpu, &scene(PLUME));
    for walls in ["closed", "open_top", "floor", "open"] {
        let walls = format!("system.0.model.walls={walls}");
        let [before, after] = [&["system.0.model.iterations=0"][..], &[]].map(|last_step| {
            restart(engine, PLUME, &[&walls]);
            engine.advance_steps(12).unwrap();
            engine.edit(last_step);
            engine.advance_steps(1).unwrap();
            Air::of(&gpu, engine).divergence(DVec3::new(0.03, 0.5, 0.0), 0.2)
        });
        crate::console::message!("{walls}: {:.3}% is left", 100.0 * after / before);
        assert!(before > 0.1 && after < 0.01 * before, "{before} to {after}");
    }

    // Hot air rises round the ball and takes the riders along. At the top, both leave and are reborn.
    restart(engine, PLUME, &[]);
    let bodies = engine.after_seconds(1.0);
    let ball = DVec3::new(0.03, 0.5, 0.0);
    assert!(
        bodies
            .iter()
            .all(|body| body.position.distance(ball) > 0.119)
    );
    for system in [0, 1] {
        assert!(furthest(&of_system(&bodies, system), DVec3::Y) > 0.65);
    }
    let bodies = engine.after_seconds(1.0);
    assert_eq!(bodies.len(), 3050);
    assert!(bodies.iter().filter(|body| body.position.y > 0.99).count() < 30);
    assert_eq!(engine.warnings(), "");

    // Gravity only says where up is.
    restart(
        engine,
        PLUME,
        &["system.0.emitter.0.speed=0", "system.0.emitter.0.heat=0"],
    );
    assert!(
        engine
            .after(5)
            .iter()
            .all(|body| body.velocity.length() < 1e-5)
    );

    let wild = [
        "system.0.model.swirl=1e15",
        "system.0.model.buoyancy=1e15",
        "system.0.emitter.0.heat=1000",
        "system.0.emitter.0.speed=1e9",
        "system.0.model.walls=closed",
    ];
    restart(engine, PLUME, &wild);
    engine.after(20);
    assert!(
        Air::of(&gpu, engine)
            .values
            .iter()
            .all(|node| node.is_finite())
    );
    assert!(engine.warnings().contains("capped"));
}

#[test]
fn the_air_is_state_that_batches_snapshots_and_edits_keep() {
    let gpu = testing::gpu_with(true, "groups-per-axis=97");
    let plume = scene(PLUME);
    let engine = &mut start(&gpu, &plume);
    engine.advance_steps(9).unwrap();
    let whole = engine.hash();

    restart(engine, PLUME, &[]);
    for _ in 0..4 {
        engine.advance_steps(1).unwrap();
    }
    // A batch that is dropped half way, as an edit of a collider drops it.
    engine.world.begin_batch(3, 1e-6, false).unwrap();
    for _ in 0..30 {
        assert_eq!(engine.world.submit_slice(1e-6).unwrap(), 0);
    }
    engine.edit(&["collider.0.color=#ffffff"]);
    assert!(!engine.world.is_busy());
    let mut resumed = through_snapshot(&gpu, engine);
    for engine in [&mut *engine, &mut resumed] {
        engine.advance_steps(5).unwrap();
        assert_eq!(engine.hash(), whole);
    }

    let air = Air::of(&gpu, engine).values;
    engine.edit(&["system.0.particles.count=2000"]);
    assert_eq!(Air::of(&gpu, engine).values, air);

    // The hash covers the air.
    let hash = engine.hash();
    let shown = engine.world.front();
    let buffer = &shown.systems[0].slot.grid_columns[0].buffer;
    gpu.wait(gpu.upload(buffer, &[1]).unwrap()).unwrap();
    assert_ne!(engine.hash(), hash);

    let finer = plume.scaled(8.0);
    assert_eq!(
        finer.systems[0]
            .model
            .get(crate::scene::params::Smoke::RESOLUTION),
        40
    );
    assert!(resumed.world.must_restart_for(&finer));
    let warnings = crate::sim::warnings(&finer, resumed.world.start(), None, false);
    assert!(warnings.concat().contains("grid has another size"));
}

#[test]
fn flat_air_follows_closed_forms_and_the_pointer() {
    let gpu = testing::gpu();
    let tunnel = scene(TUNNEL);
    let engine = &mut Engine::new(&gpu, &tunnel, &Start::Emitters, QueueMode::Async, true).unwrap();

    // A wind carries a warm disc along at its own speed. First-order advection would cut its peak to 0.83.
    restart(
        engine,
        TUNNEL,
        &["model.wind=[1.5, 0, 0]", "emitter.0.radius=0.4"],
    );
    engine.advance_steps(2).unwrap();
    let (total, centre, _) = Air::of(&gpu, engine).heat();
    let bodies = engine.after_seconds(1.5);
    let (total_after, centre_after, peak) = Air::of(&gpu, engine).heat();
    // Over 36 cells, the clamp holds a sharp edge back by one, as it does in one dimension in f64.
    assert_near(centre_after - centre, [2.25 - 1.0 / 16.0, 0.0, 0.0], 0.02);
    assert!(
        (total_after / total - 1.0).abs() < 0.08 && peak > 0.97,
        "{total_after} of {total}, {peak}"
    );
    for body in bodies {
        assert_near(body.velocity, [1.5, 0.0, 0.0], 0.01);
    }

    // Even cooling that is too slow for a half float to show in one step adds up.
    restart(engine, TUNNEL, &["model.cooling=0.01"]);
    engine.advance_steps(31).unwrap();
    assert!((Air::of(&gpu, engine).heat().2 - (-0.005f64).exp()).abs() < 1e-5);

    // A light cylinder has to move as much air again, so it rises at half the buoyancy. Walls and
    // the heat's blurred edge take a little more.
    restart(
        engine,
        TUNNEL,
        &[
            "model.buoyancy=2",
            "emitter.0.position=[0, 0, 0]",
            "emitter.0.radius=0.15",
        ],
    );
    engine.advance_steps(4).unwrap();
    let rise = -Air::of(&gpu, engine).near([0.0; 3]).z / (3.0 / 60.0);
    assert!((0.9..1.0).contains(&rise), "{rise}");

    // As a wind starts, the flow round a cylinder is potential flow.
    restart(
        engine,
        TUNNEL,
        &["model.wind=[1, 0, 0]", "collider.0.position=[0, 0, 0]"],
    );
    engine.advance_steps(1).unwrap();
    let air = Air::of(&gpu, engine);
    // Between walls 2 apart: a row of doublets, by the method of images.
    let wave = std::f64::consts::FRAC_PI_2;
    let strength = (wave * 0.3).sinh().powi(2);
    let beside = 1.0 + strength / (wave * 0.53125).sin().powi(2);
    assert!((air.near([0.0, 0.0, 0.53]).x / beside - 1.0).abs() < 0.03);
    assert_eq!(air.near([0.0; 3]).x, 0.0);
    // Before the solve, the 32 cells at the inlet held all the divergence.
    let before = 16.0 / 64f64.sqrt();
    assert!(air.divergence(DVec3::ZERO, 0.4) < 0.01 * before);

    // A plate that is far thinner than a cell drives all the air of the tunnel before it.
    let piston = [
        "collider.1.position=[0.01, 0, 0]",
        "collider.1.animate.position={ keys = [[0, [0.01, 0, 0]], [2, [1.01, 0, 0]]] }",
    ];
    restart(engine, TUNNEL, &piston);
    for body in engine.after(10) {
        assert_near(body.velocity, [0.5, 0.0, 0.0], 0.02);
    }
    engine.after(10);
    assert_eq!(engine.warnings(), "");
    engine.edit(&["model.walls=closed"]);
    engine.after(20);
    assert!(engine.warnings().contains("no way out"));

    restart(engine, TUNNEL, &[]);
    engine.world.set_pointer(Pointer {
        position: DVec3::new(-1.2, 0.0, 0.0),
        velocity: DVec3::Z,
        axis: DVec3::NEG_Y,
        radius: 0.8,
        ..Default::default()
    });
    assert!(engine.after(10).iter().all(|body| body.velocity.z > 0.1));
}

#[test]
fn smoke_says_what_it_needs() {
    let gpu = testing::gpu_with(true, "");
    for (text, cure) in [
        ("model.kind = 'smoke'", "set bounds.kind = \"box\""),
        (
            "model = { kind = 'smoke', resolution = 2000 }\nbounds.kind = 'box'",
            "lower model.resolution",
        ),
    ] {
        let refusal = Engine::new(
            &gpu,
            &scene(text),
            &Start::Emitters,
            QueueMode::Async,
            false,
        );
        assert!(refusal.err().unwrap().to_string().contains(cure));
    }
    let warnings =
        crate::sim::warnings(&scene("look.color = 'heat'"), &Start::Emitters, None, false);
    assert!(
        warnings
            .concat()
            .contains("only the `smoke` model has heat")
    );
    let across = scene(TUNNEL)
        .with_settings(&["model.wind=[1, 0, 1]".into()])
        .unwrap();
    let warnings = crate::sim::warnings(&across, &Start::Emitters, None, false);
    assert!(warnings.concat().contains("cannot blow through along z"));
}

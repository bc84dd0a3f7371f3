//! Rigid bodies among walls and each other. The scenes share one structure, and so one kernel.

use glam::{DQuat, UVec2};

use super::*;
use crate::render::Framing;
use crate::sim::colliders::body_state::Pose;
use crate::sim::{Grab, Pointer};

const GRAVITY: f64 = 9.81;
// The bodies' numbers. The crates come first.
const CRATES: usize = 5;
const BALL: usize = 5;
const ROD: usize = 6;
const RING: usize = 7;
const SPOOL: usize = 8;
const DUCK: usize = 9;
const BOAT: usize = 10;

/// A stack of crates and one body of each other kind, over a floor and a table with its top at 0.5.
fn yard(settings: &[&str]) -> Scene {
    let mut text = String::from(
        "particles.count = 64
        time.dt = 0.01
        emitter = [{ kind = 'box', position = [3, 3, 3], size = [0.1, 0.1, 0.1] }]
        force = [{ kind = 'gravity' }]
        bounds = { kind = 'box', min = [-5, 0, -5], max = [5, 9, 5], friction = 0.6, restitution = 0.2 }\n",
    );
    let crates = (0..CRATES).map(|level| {
        let place = format!(
            "[{}, {}, 0]",
            0.01 * (level % 2) as f64,
            0.6 + 0.201 * level as f64
        );
        format!("kind = 'box'\nsize = [0.2, 0.2, 0.2]\nposition = {place}")
    });
    let tilted = "rotation = [10, 0, 15]\nkind";
    let others = [
        "kind = 'sphere'\nradius = 0.1\nposition = [2, 0.3, 0]".into(),
        format!("{tilted} = 'capsule'\nradius = 0.05\nheight = 0.3\nposition = [2, 0.3, 2]"),
        format!("{tilted} = 'torus'\nradius = 0.15\nthickness = 0.08\nposition = [-2, 0.3, 2]"),
        format!(
            "{tilted} = 'hourglass'\nradius = 0.15\nheight = 0.2\nthickness = 0.08\nposition = [-2, 0.2, 0]"
        ),
        format!("{tilted} = 'mesh'\nwidth = 0.2\nposition = [-2, 0.2, -2]"),
        format!("{tilted} = 'mesh'\nwidth = 0.3\npath = 'builtin:boat'\nposition = [2, 0.2, -2]"),
    ];
    for shape in crates.chain(others) {
        text +=
            &format!("[[collider]]\n{shape}\ndensity = 500\nfriction = 0.6\nrestitution = 0.2\n");
    }
    text += "[[collider]]\nkind = 'box'\nfriction = 0.6\nrestitution = 0.2\nstop = 1000";
    let settings: Vec<_> = settings.iter().map(|setting| setting.to_string()).collect();
    scene(&text).with_settings(&settings).unwrap()
}

/// The same, in which all but some bodies wait for a later start, and so cost nothing.
fn yard_of(bodies: &[usize], settings: &[&str]) -> Scene {
    let mut scene = yard(settings);
    for absent in (0..=BOAT).filter(|body| !bodies.contains(body)) {
        scene.colliders[absent].span.start = 100.0;
    }
    scene
}

fn open(gpu: &Arc<Gpu>, scene: &Scene) -> Engine {
    Engine::new(gpu, scene, &Start::Emitters, QueueMode::Async, true).unwrap()
}

impl Engine {
    pub(super) fn poses(&mut self) -> Vec<Pose> {
        self.world.freeze_bodies().unwrap().poses().collect()
    }

    pub(super) fn poses_after(&mut self, seconds: f64) -> Vec<Pose> {
        self.after_seconds(seconds);
        self.poses()
    }

    pub(super) fn restart_as(&mut self, scene: &Scene) {
        self.request(scene, Some(Start::Emitters));
        self.apply_changes(true).unwrap();
    }
}

#[test]
fn rigid_bodies_follow_mechanics_edits_and_the_pointer() {
    let gpu = testing::gpu_with(true, "");
    let engine = &mut open(&gpu, &yard(&[]));
    every_shape_comes_to_rest(engine);
    edits_move_only_what_they_name(engine);
    the_pointer_carries_and_throws(engine);
    friction_holds_slides_and_rolls(engine);
    collisions_and_tumbling_conserve(engine);
    batches_and_snapshots_change_no_bit(&gpu, engine);
}

fn every_shape_comes_to_rest(engine: &mut Engine) {
    let settled = engine.poses_after(2.5);
    for (level, pose) in settled[..CRATES].iter().enumerate() {
        let place = [0.01 * (level % 2) as f64, 0.6 + 0.2 * level as f64, 0.0];
        assert_near(pose.position, place, 2e-3);
    }
    for (body, height) in [(BALL, 0.1), (ROD, 0.05), (RING, 0.04), (SPOOL, 0.1)] {
        assert!((settled[body].position.y - height).abs() < 5e-4, "{body}");
    }
    for body in [DUCK, BOAT] {
        assert!((0.03..0.1).contains(&settled[body].position.y), "{body}");
    }
    for (before, after) in settled.iter().zip(engine.poses_after(0.3)) {
        assert_near(after.position, before.position, 1e-5);
        assert_near(after.velocity, DVec3::ZERO, 1e-4);
    }
    assert_eq!(engine.warnings(), "");
}

fn edits_move_only_what_they_name(engine: &mut Engine) {
    let before = engine.poses();
    engine.edit(&[
        "collider.5.position=[1, 2, 3]",
        "collider.9.density=900",
        "collider.7.friction=1",
    ]);
    for (number, (before, after)) in before.iter().zip(engine.poses()).enumerate() {
        let expected = if number == BALL {
            DVec3::new(1.0, 2.0, 3.0)
        } else {
            before.position
        };
        assert_near(after.position, expected, 1e-6);
    }
    // It waits for its start, and then falls freely.
    let start = format!("collider.5.start={}", engine.world.clock().time() + 0.02);
    engine.edit(&[&start]);
    let fallen = 0.5 * GRAVITY * 0.1 * 0.1;
    assert_near(
        engine.poses_after(0.12)[BALL].position,
        [1.0, 2.0 - fallen, 3.0],
        1e-4,
    );
}

fn the_pointer_carries_and_throws(engine: &mut Engine) {
    engine.restart_as(&yard_of(&[RING], &[]));
    let point = DVec3::new(0.15, 0.04, 0.0);
    let hold = |engine: &mut Engine, target: DVec3, seconds| {
        let grab = Some(Grab {
            collider: RING,
            point,
            target,
        });
        engine.world.set_pointer(Pointer {
            grab,
            ..Default::default()
        });
        engine.poses_after(seconds)[RING]
    };
    let mut target = DVec3::new(-2.0, 2.0, 2.0);
    let held = hold(engine, target, 0.8);
    assert_near(held.position + held.rotation * point, target, 0.01);
    for _ in 0..40 {
        target.x += 0.03;
        hold(engine, target, 0.01);
    }
    engine.world.set_pointer(Pointer::default());
    let thrown = engine.poses_after(0.1)[RING];
    assert!((thrown.velocity.x - 3.0).abs() < 0.6, "{thrown:?}");

    // The window learns where it is from the frames that it draws.
    for _ in 0..2 {
        engine.begin_frame().unwrap();
        engine.show_newest();
        engine.draw(Framing::new(UVec2::new(16, 9))).unwrap();
        engine.flush().unwrap();
    }
    let live = engine.live_bodies(engine.world.scene(), 0.0);
    let ring = live[RING].as_ref().unwrap();
    let axis = thrown.rotation * DVec3::Y;
    let through = |own: DVec3| ring.hit_by(thrown.position + thrown.rotation * own + axis, -axis);
    assert!((through(point.with_y(0.0)).unwrap() - 0.96).abs() < 5e-3);
    assert_eq!(through(DVec3::ZERO), None);
}

fn friction_holds_slides_and_rolls(engine: &mut Engine) {
    const FRICTION: f64 = 0.6;
    const ROLLING_RESISTANCE: f64 = 0.015 * FRICTION;
    for along in [5.0, 7.0] {
        engine.restart_as(&yard_of(
            &[4, BALL],
            &[
                &format!("force.0.acceleration=[0, -9.81, {along}]"),
                "collider.4.position=[4, 0.0998, 0]",
                "collider.5.position=[2, 0.0998, 0]",
            ],
        ));
        let before = engine.poses_after(0.1);
        let after = engine.poses_after(0.3);
        let acceleration = |body: usize| (after[body].velocity.z - before[body].velocity.z) / 0.3;
        let sliding = f64::max(along - FRICTION * GRAVITY, 0.0);
        assert!(
            (acceleration(4) - sliding).abs() < 0.02,
            "{}",
            acceleration(4)
        );
        assert!(sliding > 0.0 || after[4].position.distance(before[4].position) < 1e-5);
        let rolling = 5.0 / 7.0 * (along - ROLLING_RESISTANCE * GRAVITY);
        assert!(
            (acceleration(BALL) - rolling).abs() < 0.02,
            "{}",
            acceleration(BALL)
        );
    }
}

fn collisions_and_tumbling_conserve(engine: &mut Engine) {
    engine.restart_as(&yard_of(
        &[3, 4, BALL],
        &[
            "force.0.acceleration=[0, 0, 0]",
            "collider.5.position=[-0.5, 4, 0]",
            "collider.5.velocity=[2, 0, 0]",
            "collider.5.restitution=0.8",
            "collider.4.position=[0, 4, 0]",
            "collider.3.position=[0, 6, 0]",
            "collider.3.size=[0.1, 0.3, 0.5]",
            "collider.3.spin=[0.5, 12, 0.5]",
        ],
    ));
    let poses = engine.poses_after(0.6);
    let ball_share = 1.0 / (1.0 + 6.0 / std::f64::consts::PI);
    // The mean of the two restitutions is 0.5.
    let crate_speed = 2.0 * 1.5 * ball_share;
    assert_near(poses[4].velocity, [crate_speed, 0.0, 0.0], 5e-3);
    assert_near(poses[BALL].velocity, [crate_speed - 1.0, 0.0, 0.0], 5e-3);

    // It turns over, since it spins about its intermediate axis.
    let moments = DVec3::new(0.34, 0.26, 0.1);
    let momentum =
        |rotation: DQuat, spin: DVec3| rotation * (moments * (rotation.inverse() * spin));
    let first = momentum(DQuat::IDENTITY, DVec3::new(0.5, 12.0, 0.5));
    assert_near(
        momentum(poses[3].rotation, poses[3].angular_velocity),
        first,
        2e-3,
    );
    assert!((poses[3].rotation * DVec3::Y).y < 0.7);
}

fn batches_and_snapshots_change_no_bit(gpu: &Arc<Gpu>, engine: &mut Engine) {
    engine.restart_as(&yard(&[]));
    let at_start = engine.hash();
    engine.advance_steps(30).unwrap();
    let whole = engine.hash();
    engine.restart_as(&yard(&[]));
    for _ in 0..20 {
        engine.advance_steps(1).unwrap();
    }
    // A batch that is dropped half way leaves nothing behind.
    engine.world.begin_batch(5, 1e-9, false).unwrap();
    engine.world.submit_slice(1e-9).unwrap();
    engine.edit(&["collider.0.visible=false"]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.mote");
    let state = engine.world.freeze(true).unwrap();
    save_state(&path, engine.world.scene(), &state).unwrap();
    engine.advance_steps(10).unwrap();
    assert_eq!(engine.hash(), whole);
    let loaded = LoadedScene::file(&path).unwrap();
    let mut resumed =
        Engine::new(gpu, &loaded.scene, &loaded.start, QueueMode::Single, true).unwrap();
    resumed.advance_steps(10).unwrap();
    assert_eq!(resumed.hash(), whole);

    // Only the ball's own state tells the two apart.
    engine.restart_as(&yard(&["collider.5.spin=[0, 1, 0]"]));
    assert_ne!(engine.hash(), at_start);
}

#[test]
fn senseless_bodies_are_refused_or_warned_of_by_name() {
    for (collider, expected) in [
        (
            "kind = 'plane', density = 5",
            "`collider.0.density` needs a closed shape",
        ),
        (
            "kind = 'box', density = 5, mode = 'sink'",
            "`collider.0.mode` cannot be \"sink\"",
        ),
        (
            "kind = 'box', density = 5, animate.size = { amplitude = [1, 1, 1], period = 1 }",
            "`collider.0.size` cannot be animated in a rigid body",
        ),
    ] {
        let error = Scene::parse(&format!("collider = [{{ {collider} }}]"), "test").unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    for (text, expected) in [
        (
            "collider = [{ kind = 'box', spin = [0, 1, 0] }]",
            "is fixed",
        ),
        (
            "model.kind = 'liquid'\ncollider = [{ kind = 'sphere', radius = 0.01, density = 5 }]",
            "too small",
        ),
        (
            "time.dt = 60\ncollider = [{ kind = 'box', density = 5 }]",
            "too long for rigid bodies",
        ),
        (
            "system = [{ name = 'A' }, { name = 'B' }]
            force = [{ kind = 'gravity', systems = ['A'] }]
            collider = [{ kind = 'box', density = 5 }]",
            "feels no gravity",
        ),
    ] {
        let warnings = crate::sim::warnings(&scene(text), &Start::Emitters, None, false);
        assert!(warnings.concat().contains(expected), "{warnings:?}");
    }
}

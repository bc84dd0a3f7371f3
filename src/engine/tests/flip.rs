//! Liquid on a grid, against experiment and theory.

use std::f64::consts::PI;

use glam::UVec2;

use super::*;
use crate::render::Framing;

const GRAVITY: f64 = 9.81;

/// A flat tank with a pool in it. Up is +z, and the origin is its lower left corner.
struct Pool {
    length: f64,
    depth: f64,
    spacing: f64,
}

const POOL: Pool = Pool {
    length: 0.4,
    depth: 0.16,
    spacing: 0.01,
};

impl Pool {
    /// Beside gravity it has a second `gravity` force, which pushes nothing until a setting says so.
    fn scene(&self, extra: &str, settings: &[&str]) -> Scene {
        let Self {
            length,
            depth,
            spacing,
        } = self;
        let text = format!(
            "particles = {{ count = {}, flat = true }}
            model = {{ kind = 'liquid', method = 'flip', spacing = {spacing} }}
            bounds = {{ kind = 'box', min = [0, -1, 0], max = [{length}, 1, 0.32] }}
            emitter = [{{ kind = 'block', position = [{}, 0, {}], size = [{length}, 1, {depth}] }}]
            [[force]]
            kind = 'gravity'
            acceleration = [0, 0, -{GRAVITY}]
            [[force]]
            kind = 'gravity'
            acceleration = [0, 0, 0]
            stop = 1000
            {extra}",
            (length * depth / spacing / spacing).round(),
            0.5 * length,
            0.5 * depth,
        );
        let settings: Vec<_> = settings.iter().map(|setting| setting.to_string()).collect();
        scene(&text).with_settings(&settings).unwrap()
    }
}

fn rms_speed(bodies: &[Body]) -> f64 {
    mean(bodies.iter().map(|body| body.velocity.length_squared())).sqrt()
}

/// Of a flat pool, from its centre of mass.
fn depth_of(bodies: &[Body]) -> f64 {
    2.0 * mean(bodies.iter().map(|body| body.position.z))
}

#[test]
fn a_dam_breaks_as_martin_and_moyce_measured() {
    const WIDTH: f64 = 0.05715;
    let spacing = WIDTH / 20.0;
    let text = format!(
        "particles.count = {}
        model = {{ kind = 'liquid', method = 'flip', spacing = {spacing} }}
        force = [{{ kind = 'gravity' }}]
        bounds = {{ kind = 'box', min = [0, 0, 0], max = [{}, {}, {depth}] }}
        emitter = [{{ kind = 'block', position = [{}, {WIDTH}, {}], size = [{WIDTH}, {}, {depth}] }}]",
        20 * 40 * 6,
        4.0 * WIDTH,
        2.4 * WIDTH,
        0.5 * WIDTH,
        3.0 * spacing,
        2.0 * WIDTH,
        depth = 6.0 * spacing,
    );
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(&text));
    let step = engine.world.clock().dt * (2.0 * GRAVITY / WIDTH).sqrt();
    let mut fronts = vec![1.0];
    let early = [(0.41, 1.11), (0.84, 1.22), (1.19, 1.44)];
    for (time, measured) in early.into_iter().chain(DAM_BREAK) {
        let before = (time / step) as usize;
        while fronts.len() < before + 2 {
            fronts.push((furthest(&engine.after(1), DVec3::X) + 0.5 * spacing) / WIDTH);
        }
        let front = fronts[before] + (time / step).fract() * (fronts[before + 1] - fronts[before]);
        println!("T = {time}: {front:.2} against {measured}");
        assert!((front / measured - 1.0).abs() < 0.15);
    }
}

#[test]
fn a_tank_sloshes_at_its_period_and_keeps_half_its_swing_for_five() {
    let wave_number = PI / POOL.length;
    let period = 2.0 * PI / (GRAVITY * wave_number * (wave_number * POOL.depth).tanh()).sqrt();
    let stop = format!("force.1.stop={}", 0.5 * period);
    let gpu = testing::gpu();
    let mut engine = start(
        &gpu,
        &POOL.scene("", &["force.1.acceleration=[0.4, 0, 0]", &stop]),
    );
    let interval = 4.0 * engine.world.clock().dt;
    let offsets: Vec<_> = (0..(5.7 * period / interval) as usize)
        .map(|_| mean(engine.after(4).iter().map(|body| body.position.x)) - 0.5 * POOL.length)
        .collect();

    let mut crossings = Vec::new();
    for (index, pair) in offsets.windows(2).enumerate() {
        if pair[0] * pair[1] < 0.0 {
            crossings.push(interval * (index as f64 + pair[0] / (pair[0] - pair[1])));
        }
    }
    let halves = crossings.len() - 1;
    let measured = 2.0 * (crossings[halves] - crossings[0]) / halves as f64;
    let peak = |offsets: &[f64]| offsets.iter().copied().fold(0.0, f64::max);
    let kept = peak(&offsets[(5.2 * period / interval) as usize..]) / peak(&offsets);
    println!("period {measured:.4} against {period:.4}, and {kept:.2} of the swing is left");
    assert!((measured / period - 1.0).abs() < 0.03 && kept > 0.5);
}

/// Stirs a pool violently for some seconds, and leaves it for some more. It must then be as deep as it
/// was, and still. From half a second after the stirring, `drag` helps to calm it.
fn check_stirred_pool(stirring: f64, resting: f64, drag: f64) {
    let extra = format!(
        "[[force]]\nkind = 'turbulence'\nstrength = 30\nsize = 0.2\nstop = {stirring}
        [[force]]\nkind = 'drag'\ncoefficient = {drag}\nstart = {}",
        stirring + 0.5
    );
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &POOL.scene(&extra, &[]));
    let speed = rms_speed(&engine.after_seconds(stirring));
    assert!(speed > 1.0, "{speed}");
    let bodies = engine.after_seconds(resting);
    let depth = depth_of(&bodies) / POOL.depth;
    println!("{depth:.4} of its depth, at {:.4} m/s", rms_speed(&bodies));
    assert!((depth - 1.0).abs() < 0.02 && rms_speed(&bodies) < 0.02);
}

#[test]
fn a_stirred_pool_keeps_its_volume() {
    check_stirred_pool(1.0, 1.7, 8.0);
}

#[test]
#[ignore = "it takes some minutes without a GPU"]
fn a_minute_of_stirring_leaves_a_pool_whole_and_then_still() {
    check_stirred_pool(60.0, 40.0, 0.0);
}

#[test]
fn viscous_liquid_falls_down_a_channel_at_poiseuilles_speed() {
    const VISCOSITY: f64 = 0.05;
    let channel = Pool {
        length: 0.08,
        depth: 0.24,
        spacing: 0.004,
    };
    let settings = [
        "model.viscosity=0.05",
        "emitter.0.position=[0.04, 0, 0.19]",
        "time.dt=0.001",
    ];
    let gpu = testing::gpu();
    let bodies = start(&gpu, &channel.scene("", &settings)).after_seconds(0.06);
    let speed = -mean(bodies.iter().map(|body| body.velocity.z));
    let expected = GRAVITY * channel.length.powi(2) / (12.0 * VISCOSITY);
    println!("{speed:.4} against {expected:.4}");
    assert!((speed / expected - 1.0).abs() < 0.1);
}

#[test]
fn no_setting_makes_it_unstable() {
    let gpu = testing::gpu();
    for settings in [
        &["time.dt=0.05", "force.1.acceleration=[30, 0, 20]"][..],
        &[
            "time.dt=0.05",
            "model.viscosity=0.2",
            "force.1.acceleration=[30, 0, 0]",
        ],
        &["time.dt=0.0001", "force.1.acceleration=[1e6, 0, 0]"],
        &["model.spacing=0.1"],
        &["model.spacing=0.004"],
        &[
            "bounds.max=[0.4, 1, 0.16]",
            "force.1.acceleration=[30, 0, 0]",
        ],
    ] {
        let mut engine = start(&gpu, &POOL.scene("", &[]));
        engine.edit(settings);
        let bodies = engine.after(15);
        assert_eq!(bodies.len(), 640, "{settings:?}");
        let scene = engine.world.scene();
        let (low, high) = scene.extent().unwrap();
        assert!(
            bodies
                .iter()
                .all(|body| body.position.clamp(low, high) == body.position)
        );
        // No liquid can be much faster than a fall across the whole tank makes it.
        let pull = scene.forces[1]
            .get(crate::scene::params::Gravity::ACCELERATION)
            .length()
            + GRAVITY;
        let speed = rms_speed(&bodies);
        assert!(speed < (2.0 * pull * 0.5).sqrt(), "{settings:?}: {speed}");
    }
}

#[test]
fn a_huge_crowd_at_one_point_is_born_whole() {
    let settings = ["particles.count=8000", "model.spacing=0.002"];
    let mut scene = POOL.scene("", &settings);
    let emitter = &mut scene.systems[0].emitters[0];
    emitter.set_kind(crate::scene::params::EmitterKind::Point.kind());
    let gpu = testing::gpu();
    assert_eq!(start(&gpu, &scene).bodies().len(), 8000);
}

#[test]
fn it_needs_a_box_of_a_size_that_it_can_index() {
    let refusal = |setting| {
        let error = crate::sim::solvers::check(&POOL.scene("", &[setting])).unwrap_err();
        error.to_string()
    };
    assert!(refusal("bounds.kind=wrap").contains("needs box bounds"));
    assert!(refusal("bounds.max=[5000, 1, 5000]").contains("raise model.spacing"));
}

#[test]
fn a_raft_floats_at_its_draft_and_a_stone_sinks() {
    const WIDTH: f64 = 0.2;
    const HEIGHT: f64 = 0.06;
    let gpu = testing::gpu();
    for density in [250.0, 500.0, 750.0, 2000.0] {
        let raft = format!(
            "[[force]]\nkind = 'drag'\ncoefficient = 8
            [[collider]]\nkind = 'box'\nsize = [{WIDTH}, 1, {HEIGHT}]\nposition = [0.2, 0, 0.195]\ndensity = {density}"
        );
        let mut engine = start(&gpu, &POOL.scene(&raft, &[]));
        engine
            .advance_to(if density > 1000.0 { 1.8 } else { 1.0 })
            .unwrap();
        let bottom = engine
            .world
            .freeze_bodies()
            .unwrap()
            .poses()
            .next()
            .unwrap()
            .position
            .z
            - 0.5 * HEIGHT;
        if density > 1000.0 {
            assert!(bottom.abs() < 0.002, "{bottom}");
            continue;
        }
        // The level has risen by what the raft displaces.
        let draft = (POOL.depth - bottom) / (1.0 - WIDTH / POOL.length) / HEIGHT;
        println!("a draft of {draft:.3} at {density}");
        assert!((draft - density / 1000.0).abs() < 0.1);
    }
}

#[test]
fn a_body_that_strikes_a_drop_in_free_space_shares_its_momentum() {
    const SPACING: f64 = 0.01;
    // In spacings. The body is only three cells wide, so the grid sees it coarsely.
    const DROP: u32 = 14;
    const BODY: u32 = 6;
    let gpu = testing::gpu();
    for (dimensions, density) in [(2, 300.0), (2, 2000.0), (3, 300.0)] {
        let text = format!(
            "particles = {{ count = {count}, flat = {is_flat} }}
            model = {{ kind = 'liquid', method = 'flip', spacing = {SPACING} }}
            bounds = {{ kind = 'box', min = [0, -0.32, -0.32], max = [0.64, 0.32, 0.32] }}
            emitter = [{{ kind = 'block', position = [0.2, 0, 0], size = {drop:?} }}]
            [[collider]]
            kind = 'box'
            size = {body:?}
            position = [0.08, 0, 0]
            density = {density}
            velocity = [1, 0, 0]",
            count = DROP.pow(dimensions),
            is_flat = dimensions == 2,
            drop = [f64::from(DROP) * SPACING; 3],
            body = [f64::from(BODY) * SPACING; 3],
        );
        let mut engine = start(&gpu, &scene(&text));
        let liquid = engine.after_seconds(0.15);
        let kept = engine.poses()[0].velocity.x;
        let particle_share = 1000.0 / (density * f64::from(BODY.pow(dimensions)));
        let velocities = liquid.iter().map(|particle| particle.velocity.x);
        let passed_on = particle_share * velocities.sum::<f64>();
        println!("in {dimensions}D at {density}, it keeps {kept:.3} and passes on {passed_on:.3}");
        // A body that only shoved the particles aside would keep the sum too.
        assert!(passed_on > 0.3);
        assert!((kept + passed_on - 1.0).abs() < 0.03);
    }
}

/// Water that falls into a cup of single faces, with a tap above it and whitewater.
fn cup() -> Scene {
    scene(
        "bounds = { kind = 'box', min = [-0.24, 0, -0.24], max = [0.24, 0.64, 0.24] }
        force = [{ kind = 'gravity' }]
        collider = [{ kind = 'mesh', path = 'builtin:cup', width = 0.4, position = [0.003, 0.25, 0] }]
        [[system]]
        particles.count = 1200
        model = { kind = 'liquid', method = 'flip', spacing = 0.015 }
        emitter = [
            { kind = 'block', position = [0, 0.18, 0], size = [0.15, 0.15, 0.15], share = 5 },
            { kind = 'point', position = [0, 0.4, 0], mode = 'rate', rate = 600, stop = 0.3 },
        ]
        [[system]]
        particles.count = 300
        emitter = [{ kind = 'whitewater', lifetime = 0.2, lifetime_variation = 0, amount = 20 }]",
    )
}

#[test]
fn an_open_cup_holds_water_that_makes_whitewater_only_while_it_splashes() {
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &cup());
    assert!(of_system(&engine.after(4), 1).is_empty());
    let splashing = engine.after_seconds(0.3);
    let whitewater = of_system(&splashing, 1);
    assert!(whitewater.len() > 30, "{}", whitewater.len());
    assert!(furthest(&whitewater, DVec3::NEG_Y) < -0.05);

    let water = of_system(&engine.after_seconds(0.5), 0);
    assert_eq!(water.len(), 1180);
    // Had it lost its volume, or leaked, it would lie lower than this.
    assert!(furthest(&water, DVec3::NEG_Y) < -0.05);
    assert!(mean(water.iter().map(|body| body.position.y)) > 0.085);
    assert_eq!(engine.warnings(), "");
}

#[test]
fn batches_limits_and_snapshots_do_not_change_a_bit() {
    let [full, minimal] = testing::both_gpus();
    let mut whole = start(&full, &cup());
    whole.advance_steps(24).unwrap();

    let mut piecemeal = start(&minimal, &cup());
    for step in 0..24 {
        if step == 17 {
            piecemeal = through_snapshot(&minimal, &mut piecemeal);
        }
        piecemeal.set_queues([QueueMode::Async, QueueMode::Single][step / 3 % 2]);
        piecemeal.begin_frame().unwrap();
        piecemeal.show_newest();
        piecemeal.advance_steps(1).unwrap();
        piecemeal.draw(Framing::new(UVec2::new(32, 18))).unwrap();
    }
    assert_eq!(whole.hash(), piecemeal.hash());
}

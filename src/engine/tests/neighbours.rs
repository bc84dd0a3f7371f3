use proptest::prelude::*;

use super::*;

/// In one instant each bird takes on exactly the mean velocity of those that it sees.
const AVERAGING: &str = "time.dt = 1e-12\n[model]\nkind = 'flock'\nalignment = 1e15\nseparation = 0\ncohesion = 0\nmin_speed = 0\nmax_speed = 10";

#[test]
fn neighbours_equal_brute_force() {
    let gpu = testing::gpu();
    let worlds = prop::sample::select(vec!["none", "box", "wrap"]);
    let radii = prop::sample::select(vec![0.01, 0.13, 0.4, 0.7, 0.95]);
    testing::property(
        16,
        (worlds, any::<bool>(), radii, 1..110usize, any::<u64>()),
        |(bounds, flat, radius, count, seed)| {
            let free = DVec3::new(1.0, f64::from(!flat), 1.0);
            // A third lie in one clump, and in open space a third lie far outside the grid's first period.
            let place = |(index, point): (usize, DVec3)| match index % 3 {
                0 => 0.96 + point / 64.0,
                1 if bounds == "none" => (point * radius + 40.0 * (index % 4) as f64)
                    .as_vec3()
                    .as_dvec3(),
                _ => point,
            };
            let bodies: Vec<_> = testing::points(seed)
                .take(count)
                .enumerate()
                .map(place)
                .zip(testing::points(!seed))
                .map(|(p, v)| body(p * free, v * free))
                .collect();
            let ends = start_from(
                &gpu,
                &format!("bounds.kind = '{bounds}'\nparticles.flat = {flat}\n{AVERAGING}\nradius = {radius}"),
                &bodies,
            )
            .after(1);
            assert_eq!(ends.len(), count);
            for (index, (own, end)) in bodies.iter().zip(ends).enumerate() {
                let apart = |other: &Body| {
                    (other.position - own.position)
                        .map(|gap| {
                            if bounds == "wrap" {
                                gap - 2.0 * (gap / 2.0).round()
                            } else {
                                gap
                            }
                        })
                        .length()
                };
                let seen: Vec<_> = bodies
                    .iter()
                    .enumerate()
                    .filter(|(at, other)| *at != index && apart(other) < radius)
                    .map(|(_, other)| other.velocity)
                    .collect();
                assert_near(
                    end.velocity,
                    if seen.is_empty() {
                        own.velocity
                    } else {
                        seen.iter().sum::<DVec3>() / seen.len() as f64
                    },
                    1e-4,
                );
            }
        },
    );
}

/// Grains have a search of their own. The sparse cases use its lists, and the dense ones its cells.
#[test]
fn contacts_equal_brute_force() {
    let gpu = testing::gpu();
    let worlds = prop::sample::select(vec!["none", "wrap"]);
    testing::property(
        8,
        (worlds, 1..400usize, any::<u64>()),
        |(bounds, count, seed)| {
            let bodies: Vec<_> = testing::points(seed)
                .take(count)
                .map(|point| body(point, [0.0; 3]))
                .collect();
            // Three cells a side in the wrapped box, and two or so in open space.
            let (diameter, dt) = (if bounds == "wrap" { 0.6 } else { 1.2 }, 1e-6);
            let model = format!(
                "model = {{ kind = 'grains', radius = {}, restitution = 1, friction = 0 }}",
                diameter / 2.0
            );
            let ends = start_from(
                &gpu,
                &format!("time.dt = {dt}\nbounds.kind = '{bounds}'\n{model}"),
                &bodies,
            )
            .after(1);
            assert_eq!(ends.len(), count);
            for (own, end) in bodies.iter().zip(ends) {
                let push = |other: &Body| {
                    let mut offset = own.position - other.position;
                    offset -= if bounds == "wrap" {
                        2.0 * (offset / 2.0).round()
                    } else {
                        DVec3::ZERO
                    };
                    offset.normalize_or_zero() * (diameter - offset.length()).max(0.0)
                };
                // The spring with which an undamped contact lasts 12 steps, and the cap on speed.
                let moved = bodies.iter().map(push).sum::<DVec3>()
                    * (1.0 - (std::f64::consts::PI / 12.0).cos());
                assert_near(
                    end.velocity * dt,
                    moved.clamp_length_max(0.25 * diameter),
                    1e-5,
                );
            }
        },
    );
}

/// SPH sifts its neighbours 32 at a time, in id order within a cell. If that lost any, which ones
/// would depend on the ids.
#[test]
fn a_dense_liquid_feels_the_same_pressure_whatever_its_ids() {
    let gpu = testing::gpu();
    // About 40 to a cell.
    let mut bodies: Vec<_> = testing::points(3)
        .take(320)
        .map(|point| body(0.04 * point, [0.0; 3]))
        .collect();
    let text = "time.dt = 1e-3\nmodel = { kind = 'liquid', spacing = 0.02 }";
    let forwards = start_from(&gpu, text, &bodies).after(1);
    bodies.reverse();
    let backwards = start_from(&gpu, text, &bodies).after(1);
    let speed = mean(forwards.iter().map(|body| body.velocity.length()));
    assert!(speed > 0.1 && forwards.len() == bodies.len(), "{speed}");
    for (own, twin) in forwards.iter().zip(backwards.iter().rev()) {
        assert_near(own.velocity, twin.velocity, 1e-3 * speed);
    }
}

/// A batch of one step has fresh lists, so it is the reference for one whose lists grow old.
#[test]
fn the_age_of_the_grains_lists_does_not_change_a_bit() {
    const STEPS: u32 = 60;
    let gpu = testing::gpu();
    // This has room for the lists of only 768 grains.
    let narrow = testing::gpu_with(false, "binding-range=49152");
    let (diameter, dt) = (0.1, 1e-3);
    // A loose lattice spans the wrapped box, so that its ends meet at the seam. Most of its grains
    // creep, some cross a list's skin in a few steps, and some cross it in one.
    let site = |index: u32| {
        DVec3::new(
            (index % 18).into(),
            (index / 18 % 6).into(),
            (index / 108).into(),
        )
    };
    let mut bodies = Vec::new();
    for (index, heading) in (0..648).zip(testing::points(7)) {
        let speed = match index % 97 {
            0 => 0.3,
            1 => 0.03,
            _ => 0.004,
        };
        let position = 1.11 * diameter * site(index) - DVec3::new(0.99, 0.0, 0.0);
        bodies.push(body(position, heading * speed * diameter / dt));
    }
    // A pair that is just too far apart to be listed, and meets before the lists are built again.
    for side in [-1.0, 1.0] {
        let position = [side * 0.655 * diameter, -0.5, 0.5];
        bodies.push(body(position, [-side * 0.006 * diameter / dt, 0.0, 0.0]));
    }
    // More than a cell can hold, on their way to one point.
    for offset in testing::points(8).take(200) {
        let centre = DVec3::new(0.05, -0.45, -0.45);
        bodies.push(body(centre + 0.1 * offset, -0.02 * offset / dt));
    }
    for bounds in ["none", "wrap"] {
        let text = format!(
            "time.dt = {dt}\nbounds.kind = '{bounds}'\nmodel = {{ kind = 'grains', radius = {} }}",
            diameter / 2.0
        );
        let hash_with_batches_of = |steps: u32, gpu| {
            let mut engine = start_from(gpu, &text, &bodies);
            for _ in 0..STEPS / steps {
                engine.world.begin_batch(steps, f64::MAX, false).unwrap();
                assert_eq!(engine.world.submit_slice(f64::MAX).unwrap(), steps);
            }
            engine.hash()
        };
        assert_eq!(
            hash_with_batches_of(STEPS, &gpu),
            hash_with_batches_of(1, &narrow),
            "{bounds}"
        );
    }
}

#[test]
fn a_crowd_past_the_cap_weighs_what_it_should() {
    // A watcher sees 3,000 fast birds in one cell and 100 still ones in another.
    let mut bodies = vec![body([0.0; 3], [0.0; 3])];
    bodies.extend(
        [body([0.04, 0.0, 0.0], [1.0, 0.0, 0.0]); 3000]
            .into_iter()
            .chain([body([-0.04, 0.0, 0.0], [0.0; 3]); 100]),
    );
    let found = simulate(AVERAGING, &bodies, 1)[0].velocity.x;
    // Cutting the crowd to the cap of 128 would give 0.56.
    assert!((found - 3000.0 / 3100.0).abs() < 0.01, "{found}");
}

#[test]
fn everything_at_one_point_stays_finite_and_repeats() {
    let gpu = testing::gpu();
    for model in ["grains", "liquid", "flock", "life"] {
        let scene = scene(&format!(
            "particles.count = 5000\nmodel.kind = '{model}'\nemitter = [{{ kind = 'point' }}]"
        ));
        let bodies = start(&gpu, &scene).after(4);
        assert!(
            bodies.len() == 5000 && bodies.iter().all(|body| body.position.length() < 1.0),
            "{model}"
        );
        assert!(bodies == start(&gpu, &scene).after(4), "{model}");
    }
}

#[test]
fn two_grains_keep_their_momentum_and_bounce_as_told() {
    let gpu = testing::gpu();
    for restitution in [0.1, 0.3, 0.6, 0.9, 1.0] {
        // Pairs far apart, each meeting at another moment within a step.
        let pair = |index: u32| {
            [
                body(
                    [-0.02 - 1.3e-5 * f64::from(index), 0.0, index.into()],
                    [1.5, 0.0, 0.0],
                ),
                body([0.02, 0.0, index.into()], [-0.5, 0.0, 0.0]),
            ]
        };
        let text =
            format!("time.dt = 1e-4\nmodel = {{ kind = 'grains', restitution = {restitution} }}");
        let bodies: Vec<_> = (0..16).flat_map(pair).collect();
        let ends = start_from(&gpu, &text, &bodies).after(300);
        assert_eq!(ends.len(), bodies.len());
        for pair in ends.chunks(2) {
            assert_near(pair[0].velocity + pair[1].velocity, DVec3::X, 1e-4);
            let found = (pair[1].velocity.x - pair[0].velocity.x) / 2.0;
            assert!(
                (found - restitution).abs() < 0.02,
                "{found} against {restitution}"
            );
        }
    }
}

#[test]
fn frictionless_grains_settle_to_random_close_packing() {
    let text = "particles.count = 2200\nbounds = { kind = 'box', min = [-0.12, 0, -0.12], max = [0.12, 1, 0.12], restitution = 0.2 }\n\
                model = { kind = 'grains', friction = 0 }\nforce = [{ kind = 'gravity' }]\n\
                emitter = [{ kind = 'box', position = [0, 0.3, 0], size = [0.22, 0.58, 0.22] }]";
    let gpu = testing::gpu();
    let bodies = start(&gpu, &scene(text)).after_seconds(1.5);
    // Weights that fall smoothly to the edge of the probe keep layers near the walls from aliasing.
    let weight = |body: &Body| {
        (1.0 - ((body.position - DVec3::Y * 0.12) / DVec3::new(0.08, 0.08, 0.08)).abs())
            .max(DVec3::ZERO)
            .element_product()
    };
    let packing = bodies.iter().map(weight).sum::<f64>() / 0.08f64.powi(3) * 4.0 / 3.0
        * std::f64::consts::PI
        * 1e-6;
    let gaps = bodies.iter().enumerate().flat_map(|(index, a)| {
        bodies[..index]
            .iter()
            .map(|b| 1.0 - a.position.distance(b.position) / 0.02)
    });
    let (overlap, speed) = (
        mean(gaps.filter(|overlap| *overlap > 0.0)),
        mean(bodies.iter().map(|body| body.velocity.length())),
    );
    println!("packing {packing:.3}, overlap {overlap:.4}, speed {speed:.4}");
    assert!((0.60..0.68).contains(&packing) && overlap < 0.05 && speed < 0.01);
}

/// The slips of a heap are chaotic: over seven seeds it sinks by 0.6 to 1.0% in the tenth second.
#[test]
fn grains_with_friction_stand_in_a_heap_and_rest() {
    let text = "seed = 2\nparticles.count = 1500\nbounds = { kind = 'box', min = [-1, 0, -1], max = [1, 1, 1], friction = 0.8, restitution = 0.1 }\n\
                model = { kind = 'grains', friction = 0.6, restitution = 0.1 }\nforce = [{ kind = 'gravity' }]\n\
                emitter = [{ kind = 'box', position = [0, 0.2, 0], size = [0.22, 0.38, 0.22] }]";
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(text));
    let height = |bodies: Vec<Body>| mean(bodies.iter().map(|body| body.position.y));
    let (settled, later) = (
        height(engine.after_seconds(9.0)),
        height(engine.after_seconds(1.0)),
    );
    println!("mean height {settled:.5}, then {later:.5}");
    assert!(later > 0.04 && settled - later < 0.01 * settled);
}

#[test]
fn a_dam_breaks_as_measured_at_any_scale() {
    let gpu = testing::gpu();
    for a in [0.05715, 10f64] {
        let (spacing, depth) = (a / 14.0, a * 7.0 / 14.0);
        let text = format!(
            "particles.count = {}\nmodel = {{ kind = 'liquid', spacing = {spacing} }}\nforce = [{{ kind = 'gravity' }}]\n\
             bounds = {{ kind = 'box', min = [0, 0, 0], max = [{}, {}, {depth}], restitution = 0 }}\n\
             emitter = [{{ kind = 'block', position = [{}, {a}, {}], size = [{a}, {}, {depth}] }}]",
            14 * 28 * 7,
            6.0 * a,
            3.0 * a,
            0.5 * a,
            0.5 * depth,
            2.0 * a
        );
        let mut engine = start(&gpu, &scene(&text));
        for (time, measured) in DAM_BREAK {
            engine.advance_to(time / (2.0 * 9.81 / a).sqrt()).unwrap();
            let front = engine
                .bodies()
                .iter()
                .map(|body| body.position.x + 0.5 * spacing)
                .fold(0.0, f64::max)
                / a;
            println!("a = {a}, T = {time}: {front:.2} against {measured}");
            assert!((front / measured - 1.0).abs() < 0.15);
        }
    }
}

#[test]
fn a_pool_settles_flat_keeps_its_volume_and_leaves_the_walls_dry() {
    let text = "particles.count = 1600\nmodel = { kind = 'liquid', viscosity = 0.002 }\nforce = [{ kind = 'gravity' }, { kind = 'drag', coefficient = 10, start = 0.5 }]\n\
                bounds = { kind = 'box', min = [0, 0, 0], max = [0.4, 1, 0.16], restitution = 0 }\n\
                emitter = [{ kind = 'block', position = [0.1, 0.2, 0.08], size = [0.2, 0.4, 0.16] }]";
    let gpu = testing::gpu();
    let bodies = start(&gpu, &scene(text)).after_seconds(1.5);
    // 1,600 particles of (0.02 m)³ on a floor of 0.064 m² stand 0.2 m deep.
    let (depth, highest) = (
        2.0 * mean(bodies.iter().map(|body| body.position.y)),
        bodies
            .iter()
            .map(|body| body.position.y)
            .fold(0.0, f64::max),
    );
    println!("depth {depth:.4}, highest {highest:.4}");
    assert!((depth / 0.2 - 1.0).abs() < 0.02 && highest < 0.215);
}

#[test]
fn tension_rounds_a_cube_and_viscosity_stills_a_shear() {
    let gpu = testing::gpu();
    let drop = |model: &str, emitter: &str| {
        let text = format!(
            "particles.count = 512\ntime.dt = 0.002\nmodel = {{ kind = 'liquid', {model} }}\nemitter = [{emitter}]"
        );
        start(&gpu, &scene(&text)).after(500)
    };
    let reach = |bodies: Vec<Body>| {
        bodies
            .iter()
            .map(|body| body.position.length())
            .fold(0.0, f64::max)
    };
    // The cube's corners start 0.121 out, and a ball of its volume has a radius of 0.099.
    let rounded = reach(drop(
        "tension = 0.002, viscosity = 0.001",
        "{ kind = 'block', size = [0.16, 0.16, 0.16] }",
    ));
    assert!(rounded < 0.102, "{rounded}");
    let slabs = "{ kind = 'block', size = [0.16, 0.08, 0.16], position = [0, 0.04, 0], spin = 0.1 }, { kind = 'block', size = [0.16, 0.08, 0.16], position = [0, -0.04, 0], spin = -0.1 }";
    let speed = |model| mean(drop(model, slabs).iter().map(|body| body.velocity.length()));
    assert!(speed("viscosity = 0.01") < 0.5 * speed("viscosity = 0"));
}

#[test]
fn a_flock_aligns() {
    let text = "particles.count = 800\nbounds.kind = 'wrap'\nmodel = { kind = 'flock', radius = 0.4 }\nemitter = [{ kind = 'box', size = [2, 2, 2], speed = 0.4, spread = 180 }]";
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(text));
    let alignment = |bodies: Vec<Body>| {
        bodies
            .iter()
            .map(|body| body.velocity.normalize())
            .sum::<DVec3>()
            .length()
            / 800.0
    };
    let (first, last) = (
        alignment(engine.bodies()),
        alignment(engine.after_seconds(15.0)),
    );
    println!("alignment {first:.3}, then {last:.3}");
    assert!(first < 0.1 && last > 0.8);
}

#[test]
fn one_species_chases_another_that_flees() {
    // Ids 0 and 1 are of species 0 and 1 among five. They stand at the distance of the strongest pull.
    let rows = "[[0, 1, 1, 1, 1], [-0.5, 0, 0, 0, 0], [-0.5, 0, 0, 0, 0], [-0.5, 0, 0, 0, 0], [-0.5, 0, 0, 0, 0]]";
    let text = format!(
        "time.dt = 1e-4\nmodel = {{ kind = 'life', species = 5, radius = 1, matrix = {rows} }}"
    );
    let ends = simulate(
        &text,
        &[body([0.0; 3], [0.0; 3]), body([0.65, 0.0, 0.0], [0.0; 3])],
        1,
    );
    assert_near(ends[0].velocity, DVec3::X * 1e-3, 1e-7);
    assert_near(ends[1].velocity, DVec3::X * 0.5e-3, 1e-7);
}

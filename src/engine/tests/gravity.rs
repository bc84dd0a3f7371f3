use super::*;

#[test]
fn the_figure_eight_returns_after_one_period() {
    let gpu = testing::gpu();
    for method in ["model.method=direct", "model.method=tree"] {
        let mut engine = start(
            &gpu,
            &small("figure-eight", 3)
                .with_settings(&[method.into()])
                .unwrap(),
        );
        for (first, last) in engine.bodies().iter().zip(engine.after(1000)) {
            println!(
                "{method}: back within {:.1e}",
                last.position.distance(first.position)
            );
            assert_near(last.position, first.position, 1e-3);
        }
    }
}

/// The relative errors of the GPU's forces against an f64 sum, in rising order.
fn force_errors(gpu: &Arc<Gpu>, bodies: &[Body], method: &str, softening: f64) -> Vec<f64> {
    let still: Vec<_> = bodies
        .iter()
        .map(|body| Body {
            velocity: DVec3::ZERO,
            ..*body
        })
        .collect();
    let text = format!(
        "time.dt = 1e-9\nmodel = {{ kind = 'nbody', g = 2, method = '{method}', softening = {softening} }}"
    );
    let ends = start_from(gpu, &text, &still).after(1);
    assert_eq!(ends.len(), bodies.len());
    let error = |(own, end): (&Body, &Body)| {
        let pull = |other: &Body| {
            2.0 * other.mass * (other.position - own.position)
                / (other.position.distance_squared(own.position) + softening * softening).powf(1.5)
        };
        let exact: DVec3 = bodies
            .iter()
            .filter(|other| other.position != own.position)
            .map(pull)
            .sum();
        (end.velocity * 1e9).distance(exact) / exact.length()
    };
    let mut errors: Vec<_> = bodies
        .iter()
        .zip(&ends)
        .step_by(bodies.len().div_ceil(500))
        .map(error)
        .collect();
    errors.sort_by(f64::total_cmp);
    errors
}

#[track_caller]
fn assert_tree_is_accurate(errors: &[f64], name: &str) {
    let (median, p99) = (errors[errors.len() / 2], errors[errors.len() * 99 / 100]);
    println!(
        "tree on {name}: median {:.3}%, 99th percentile {:.3}%",
        100.0 * median,
        100.0 * p99
    );
    assert!(median < 0.005 && p99 < 0.03);
}

#[test]
fn forces_match_an_f64_sum() {
    let gpu = testing::gpu();
    for shape in [
        "kind = 'plummer'",
        "kind = 'disc', thickness = 0.05",
        "kind = 'galaxy'",
    ] {
        let bodies = start(
            &gpu,
            &scene(&format!(
                "particles.count = 10007\nemitter = [{{ {shape}, mass = 1 }}]"
            )),
        )
        .bodies();
        let worst = *force_errors(&gpu, &bodies, "direct", 0.0).last().unwrap();
        println!("direct on {shape}: at worst {worst:.1e}");
        assert!(worst < 1e-4);
        assert_tree_is_accurate(&force_errors(&gpu, &bodies, "tree", 0.01), shape);
    }
}

#[test]
fn the_tree_copes_with_twins_outliers_and_a_giant() {
    let mut bodies: Vec<_> = testing::points(3)
        .take(3001)
        .map(|place| body(place, DVec3::ZERO))
        .collect();
    bodies[100..700].fill(body([0.25, 0.5, 0.125], DVec3::ZERO));
    (
        bodies[0].position,
        bodies[7].position,
        bodies[14].mass,
        bodies[21].mass,
    ) = (DVec3::X * 1e9, DVec3::X * -1e9, 1e6, 0.0);
    for gpu in testing::both_gpus() {
        assert_tree_is_accurate(&force_errors(&gpu, &bodies, "tree", 0.0), "hard cases");
    }
}

fn energy(bodies: &[Body], softening: f64) -> f64 {
    let depth = |index: usize| {
        bodies[..index]
            .iter()
            .map(|other| {
                other.mass
                    / (other.position.distance_squared(bodies[index].position)
                        + softening * softening)
                        .sqrt()
            })
            .sum::<f64>()
    };
    bodies
        .iter()
        .enumerate()
        .map(|(index, body)| body.mass * (0.5 * body.velocity.length_squared() - depth(index)))
        .sum()
}

fn half_mass_radius(bodies: &[Body]) -> f64 {
    crate::profile::statistics::median(
        &bodies
            .iter()
            .map(|body| body.position.length())
            .collect::<Vec<_>>(),
    )
}

#[test]
fn a_plummer_sphere_stays_in_equilibrium_for_ten_crossing_times() {
    let gpu = testing::gpu();
    for method in ["model.method=direct", "model.method=tree"] {
        let settings = [method, "model.softening=0.05", "time.dt=0.025"].map(String::from);
        let mut engine = start(
            &gpu,
            &small("bench-nbody", 640).with_settings(&settings).unwrap(),
        );
        let (first, last) = (engine.bodies(), engine.after_seconds(10.0 * 8f64.sqrt()));
        let (energies, radii) = (
            [&first, &last].map(|bodies| energy(bodies, 0.05)),
            [&first, &last].map(|bodies| half_mass_radius(bodies)),
        );
        println!("{method}: energy {energies:.5?}, half-mass radius {radii:.4?}");
        assert!(
            (energies[0] + 0.25).abs() < 0.02 && (radii[0] / 0.76857 - 1.0).abs() < 0.06,
            "the start is the published one"
        );
        assert!(
            (energies[1] / energies[0] - 1.0).abs() < 0.005
                && (radii[1] / radii[0] - 1.0).abs() < 0.1
        );
    }
}

#[test]
fn a_galaxy_starts_in_virial_equilibrium_and_measures_its_own_energy() {
    let gpu = testing::gpu();
    for method in ["direct", "tree"] {
        let text = format!(
            "particles.count = 3000\ntime.dt = 1e-4\nmodel = {{ kind = 'nbody', method = '{method}' }}\nemitter = [{{ kind = 'galaxy', mass = 2, rotation = [30, 0, 0] }}]"
        );
        let mut engine = start(&gpu, &scene(&text));
        let bodies = engine.bodies();
        let (total, kinetic) = (
            energy(&bodies, 0.01),
            bodies
                .iter()
                .map(|body| 0.5 * body.mass * body.velocity.length_squared())
                .sum::<f64>(),
        );
        assert!(
            (2.0 * kinetic / (kinetic - total) - 1.0).abs() < 0.1,
            "kinetic {kinetic}, total {total}"
        );
        engine.wants_statistics = true;
        (0..2).for_each(|_| drop((engine.after(1), gpu.finish())));
        let found = engine.world.conservation[0];
        assert!(
            (found.energy / total - 1.0).abs() < 2e-3,
            "{found:?} against {total}"
        );
        assert_near(
            found.angular_momentum,
            bodies
                .iter()
                .map(|body| body.mass * body.position.cross(body.velocity))
                .sum::<DVec3>(),
            1e-3,
        );
        assert_eq!(
            found
                .force_error
                .is_some_and(|[median, p99]| 0.0 < median && median < p99 && p99 < 0.03),
            method == "tree"
        );
    }
}

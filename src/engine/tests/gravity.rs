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

/// The settings under which forces are compared.
#[derive(Clone, Copy)]
struct Gravity {
    method: &'static str,
    softening: f64,
    theta: f64,
    /// The side of wrapped bounds about the origin.
    period: Option<f64>,
}

const TREE: Gravity = Gravity {
    method: "tree",
    softening: 0.01,
    theta: 0.5,
    period: None,
};

impl Gravity {
    fn scene_text(self) -> String {
        let Self {
            method,
            softening,
            theta,
            ..
        } = self;
        let mut text = format!(
            "time.dt = 1e-9\nmodel = {{ kind = 'nbody', g = 2, method = '{method}', softening = {softening}, theta = {theta} }}"
        );
        if let Some(period) = self.period {
            let corner = |side: f64| [side * period / 2.0; 3];
            text += &format!(
                "\nbounds = {{ kind = 'wrap', min = {:?}, max = {:?} }}",
                corner(-1.0),
                corner(1.0)
            );
        }
        text
    }

    fn pull(self, own: &Body, other: &Body) -> DVec3 {
        let mut offset = other.position - own.position;
        if let Some(period) = self.period {
            offset -= period * (offset / period).round();
        }
        2.0 * other.mass * offset / (offset.length_squared() + self.softening.powi(2)).powf(1.5)
    }
}

/// The relative errors of the GPU's forces against an f64 sum, in rising order.
fn force_errors(gpu: &Arc<Gpu>, bodies: &[Body], gravity: Gravity) -> Vec<f64> {
    let still: Vec<_> = bodies
        .iter()
        .map(|body| Body {
            velocity: DVec3::ZERO,
            ..*body
        })
        .collect();
    let ends = start_from(gpu, &gravity.scene_text(), &still).after(1);
    assert_eq!(ends.len(), bodies.len());
    let error = |(own, end): (&Body, &Body)| {
        let exact: DVec3 = bodies
            .iter()
            .filter(|other| other.position != own.position)
            .map(|other| gravity.pull(own, other))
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
    assert!(median < 0.001 && p99 < 0.02);
}

#[test]
fn forces_match_an_f64_sum() {
    let gpu = testing::gpu();
    for shape in [
        "kind = 'plummer'",
        "kind = 'disc', thickness = 0.05",
        "kind = 'disc', thickness = 0",
        "kind = 'galaxy'",
    ] {
        let bodies = start(
            &gpu,
            &scene(&format!(
                "particles.count = 10007\nemitter = [{{ {shape}, mass = 1 }}]"
            )),
        )
        .bodies();
        let direct = Gravity {
            method: "direct",
            softening: 0.0,
            ..TREE
        };
        let worst = *force_errors(&gpu, &bodies, direct).last().unwrap();
        println!("direct on {shape}: at worst {worst:.1e}");
        assert!(worst < 1e-4);
        assert_tree_is_accurate(&force_errors(&gpu, &bodies, TREE), shape);
    }
}

fn random_bodies(count: usize) -> Vec<Body> {
    let at_rest = |place| body(place, DVec3::ZERO);
    testing::points(3).take(count).map(at_rest).collect()
}

#[test]
fn the_tree_pulls_massless_bodies_and_keeps_the_nearest_copies() {
    let gpu = testing::gpu();
    let mut bodies = random_bodies(6007);
    let wrapped = Gravity {
        period: Some(2.0),
        ..TREE
    };
    assert_tree_is_accurate(&force_errors(&gpu, &bodies, wrapped), "wrapped bounds");

    // One source gives all the pull, so its series has no others' errors to hide among.
    for planet in &mut bodies[1..] {
        planet.mass = 0.0;
    }
    let errors = force_errors(&gpu, &bodies, TREE);
    let of_planets: Vec<_> = errors
        .into_iter()
        .filter(|error| error.is_finite())
        .collect();
    assert_eq!(of_planets.len(), 462, "only the sun feels no pull");
    assert!(of_planets[461] < 1e-3, "{}", of_planets[461]);
}

/// At the least angle nearly every leaf is near, and there are more of them than a list holds.
#[test]
fn the_tree_loses_no_node_when_its_lists_are_full() {
    let strict = Gravity { theta: 0.1, ..TREE };
    let errors = force_errors(&testing::gpu(), &random_bodies(12_007), strict);
    let worst = errors[errors.len() - 1];
    assert!(worst < 1e-3, "{worst}");
}

#[test]
fn the_tree_copes_with_twins_outliers_and_a_giant() {
    let mut bodies = random_bodies(3001);
    bodies[100..700].fill(body([0.25, 0.5, 0.125], DVec3::ZERO));
    bodies[0].position = DVec3::X * 1e9;
    bodies[7].position = DVec3::X * -1e9;
    bodies[14].mass = 1e6;
    bodies[21].mass = 0.0;
    let unsoftened = Gravity {
        softening: 0.0,
        ..TREE
    };
    for gpu in testing::both_gpus() {
        assert_tree_is_accurate(&force_errors(&gpu, &bodies, unsoftened), "hard cases");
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

#[test]
fn an_emitter_of_no_size_is_a_point_at_rest() {
    let emitters = [
        "kind = 'plummer', radius = 0",
        "kind = 'galaxy', radius = 0, dust = 0.5",
        "kind = 'ball', radius = 0",
        "kind = 'shell', radius = 0",
        "kind = 'disc', radius = 0",
        "kind = 'ring', radius = 0",
        "kind = 'cone', radius = 0, height = 0",
        "kind = 'box', size = [0, 0, 0]",
    ];
    let emitters = emitters.map(|keys| format!("{{ {keys}, spin = 1, orbit = 1 }}"));
    let text = format!(
        "particles.count = 80\nmodel.kind = 'nbody'\nemitter = [{}]",
        emitters.join(", ")
    );
    let gpu = testing::gpu();
    let bodies = start(&gpu, &scene(&text)).after(2);
    assert_eq!(bodies.len(), 80);
    for body in bodies {
        assert_eq!([body.position, body.velocity], [DVec3::ZERO; 2]);
    }
}

//! The tree against the direct sum, where f32 rounds or overflows.

use super::*;

#[track_caller]
fn assert_tree_matches_direct_sum(settings: &str, bodies: &[Body]) {
    let gpu = testing::gpu();
    let [tree, direct] = ["tree", "direct"].map(|method| {
        let text = format!("model = {{ kind = 'nbody', method = '{method}' }}\n{settings}");
        start_from(&gpu, &text, bodies).after(1)
    });
    assert_eq!(tree.len(), bodies.len());
    for (found, exact) in tree.iter().zip(&direct) {
        let error = found.velocity.distance(exact.velocity) / exact.velocity.length();
        assert!(error < 0.02, "body {} is off by {error}", found.id);
    }
}

fn scattered(count: usize, centre: DVec3) -> Vec<Body> {
    let at_rest = |offset| body(centre + offset, DVec3::ZERO);
    testing::points(3).take(count).map(at_rest).collect()
}

#[test]
fn a_body_whose_squared_distance_overflows_leaves_the_others_alone() {
    let mut bodies = scattered(301, DVec3::ZERO);
    bodies[0].velocity = DVec3::new(1e25, 1e25, 0.0);
    assert_tree_matches_direct_sum("time.dt = 1e-4", &bodies);
}

/// The empty nodes lie at the origin. Seen from x = 4.95, its nearest copy rounds to a little more
/// than half a period away.
#[test]
fn bodies_half_a_period_from_the_empty_nodes_open_none_of_them() {
    let mut bodies = scattered(301, DVec3::splat(4.95));
    for body in bodies.iter_mut().step_by(10) {
        body.position.x = 4.95;
    }
    let settings = "time.dt = 1e-9
        bounds = { kind = 'wrap', min = [3.3, 3.3, 3.3], max = [6.6, 6.6, 6.6] }";
    assert_tree_matches_direct_sum(settings, &bodies);
}

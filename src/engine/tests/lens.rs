//! Motion blur and depth of field on solids.

use glam::{DVec2, UVec2};

use super::*;

const SIZE: UVec2 = UVec2::new(256, 384);
const RADIUS: f64 = 0.02;
/// At the camera's target, with the default camera.
const PIXELS_A_METRE: f64 = 131.88;

/// The area that one sphere covers, in pixels, and the variance of that cover along x and y.
fn cover_of(engine: &mut Engine) -> (f64, DVec2) {
    let [light, _] = engine.light(SIZE);
    let place = |index: u32| UVec2::new(index % SIZE.x, index / SIZE.x).as_dvec2();
    let covers = || {
        (0..)
            .zip(&light)
            .map(|(index, pixel)| (place(index), f64::from(pixel.w)))
    };
    let area: f64 = covers().map(|(_, cover)| cover).sum();
    let centre = covers().map(|(at, cover)| at * cover).sum::<DVec2>() / area;
    let squares = covers().map(|(at, cover)| (at - centre).powf(2.0) * cover);
    (area, squares.sum::<DVec2>() / area)
}

#[test]
fn a_sphere_is_spread_as_far_as_the_shutter_and_the_aperture_say() {
    let gpu = testing::gpu();
    let text = format!("camera.pitch = 0\nlook = {{ style = 'spheres', size = {RADIUS} }}");
    let mut engine = start_from(&gpu, &text, &[body([0.0; 3], [2.0, 0.0, 0.0])]);
    let (area, sharp) = cover_of(&mut engine);
    let assert_spread = |engine: &mut Engine, expected: DVec2| {
        let (blurred_area, variance) = cover_of(engine);
        assert!(
            (blurred_area / area - 1.0).abs() < 0.15,
            "{blurred_area} of {area}"
        );
        let error = (variance - sharp - expected).abs().max_element();
        assert!(
            error < 0.2 * expected.x,
            "{variance} against {sharp} and {expected}"
        );
    };

    engine.edit(&["look.streak=0.1"]);
    let streak = 0.2 * PIXELS_A_METRE;
    assert_spread(&mut engine, DVec2::new(streak * streak / 12.0, 0.0));

    // In focus it stays sharp.
    engine.edit(&["look.streak=0", "look.aperture=0.5"]);
    assert!((cover_of(&mut engine).1 - sharp).abs().max_element() < 0.3);
    engine.edit(&["look.focus=0.5"]);
    let deviation = 0.5 * 0.03 * f64::from(SIZE.y) * 0.5;
    assert_spread(&mut engine, DVec2::splat(deviation * deviation));
}

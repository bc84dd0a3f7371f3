use super::*;
use crate::scene::MAX_ROWS;
use crate::scene::params::Look;

fn sizes(window: &mut Window) -> Vec<Vec<f64>> {
    scene(window).look.get(Look::SIZE_OVER_LIFE)
}

#[test]
fn the_keys_of_a_size_curve_stay_in_order_and_within_their_limits() {
    let mut window = window_with("");
    open_look(&mut window);
    for label in ["Add a curve: Size over life", "Add a key: Size over life"] {
        click(&mut window, label);
    }
    assert_eq!(sizes(&mut window), [[0.0, 1.0], [0.5, 0.63], [1.0, 0.25]]);
    type_number(&mut window, "Age", 0, "0.9");
    type_number(&mut window, "Factor", 0, "-3");
    assert_eq!(sizes(&mut window)[0], [0.5, 0.0]);

    let key = window.get_by_label("Key 2").rect().center();
    drag(
        &mut window,
        &[key, key + vec2(20.0, -20.0), key + vec2(500.0, -200.0)],
    );
    assert_eq!(sizes(&mut window)[1], [1.0, 4.0]);
    undo(&mut window);
    assert_eq!(sizes(&mut window)[1], [0.5, 0.63]);

    click(&mut window, "Remove key 1");
    assert_eq!(sizes(&mut window), [[0.5, 0.63], [1.0, 0.25]]);
    click(&mut window, "Clear: Size over life");
    assert!(sizes(&mut window).is_empty());
}

#[test]
fn a_colour_curve_takes_keys_on_its_line_until_it_is_full() {
    let mut window = window_with("look.color_over_life = [[0, '#ff0000'], [1, '#ff0000', 0]]");
    let keys = |window: &mut Window| scene(window).look.get(Look::COLOR_OVER_LIFE);
    open_look(&mut window);
    click(&mut window, "Add a key: Colour over life");
    assert_eq!(keys(&mut window)[1], [0.5, 1.0, 0.0, 0.0, 0.5]);
    type_number(&mut window, "Amount", 1, "7");
    assert_eq!(keys(&mut window)[1], [0.5, 1.0, 0.0, 0.0, 1.0]);
    for _ in 0..MAX_ROWS {
        window.get_by_label("Add a key: Colour over life").click();
        window.run_steps(2);
    }
    assert_eq!(keys(&mut window).len(), MAX_ROWS);
    assert!(keys(&mut window).is_sorted_by_key(|key| key[0]));
}

use super::*;

/// The rows of the table that has a row which starts so, as a screen reader gets them.
fn rows(window: &Window, known_row: &str) -> Vec<String> {
    let table = window.get_by_label_contains(known_row).value().unwrap();
    table.lines().map(String::from).collect()
}

fn compute_passes(window: &Window) -> Vec<String> {
    let rows = rows(window, "frame, ");
    let names = rows.iter().map(|row| row.split(',').next().unwrap());
    let after_heading = names.skip_while(|name| *name != "compute").skip(1);
    let passes = after_heading.take_while(|name| *name != "graphics");
    passes.map(String::from).collect()
}

#[test]
fn passes_sort_by_each_column_and_either_way() {
    let mut window = profiler();
    let mut by_time = [
        "solve",
        "density",
        "integrate",
        "reorder",
        "count cells",
        "prefix sum",
    ];
    assert_eq!(compute_passes(&window), by_time);
    click(&mut window, "Sort by of copy");
    assert_eq!(compute_passes(&window)[0], "reorder");
    click(&mut window, "Sort by of frame");
    assert_eq!(compute_passes(&window), by_time);
    click(&mut window, "Sort by of frame");
    by_time.reverse();
    assert_eq!(compute_passes(&window), by_time);
    click(&mut window, "Sort by pass");
    by_time.sort();
    assert_eq!(compute_passes(&window), by_time);
    assert!(text_area(&window, "count cells").top() < text_area(&window, "prefix sum").top());
}

#[test]
fn a_group_unfolds_and_the_last_row_is_reached_by_scrolling() {
    let mut window = profiler();
    assert!(find_text(&window, "apply edits").is_none());
    let cpu_row = text_area(&window, "both queues").center() + vec2(0.0, 15.0);
    drag(&mut window, &[cpu_row]);
    text_area(&window, "apply edits");

    let is_last_row_whole = |window: &Window| {
        let texts = texts(window);
        texts
            .iter()
            .any(|text| text.text == "upload light" && !text.is_cut_off)
    };
    assert!(!is_last_row_whole(&window));
    super::timeline::scroll_at(&mut window, cpu_row, -1000.0);
    assert!(is_last_row_whole(&window));
}

#[test]
fn each_system_has_its_cost_and_the_rest_is_shared() {
    let mut window = profiler();
    click(&mut window, "Systems");
    let expected = [
        "Water, 200k, 2.520, 0.300, 2.820",
        "shared passes, 0.634, 0.634",
        "Spray, 900k, 0.300, 0.200, 0.500",
    ];
    assert_eq!(rows(&window, "shared passes, "), expected);
    click(&mut window, "Sort by count");
    assert!(rows(&window, "shared passes, ")[0].starts_with("Spray"));
}

#[test]
fn a_lone_system_is_shown_with_its_passes() {
    let mut window = profiler();
    workspace(&mut window).measurements.systems.truncate(1);
    click(&mut window, "Systems");
    let expected = ["Water, 200k, 2.520, 0.300, 2.820", "solve, 1.280, 1.280"];
    assert_eq!(rows(&window, "shared passes, ")[..2], expected);
}

#[test]
fn a_pinned_baseline_shows_which_pass_changed() {
    let mut window = profiler();
    click(&mut window, "Pin baseline");
    let slower_bloom = |mut frame: Frame| {
        for span in frame.spans.iter_mut().filter(|span| span.name == "bloom") {
            span.end += span.duration();
        }
        frame
    };
    add_frames(
        &mut window,
        frames::run().skip(FRAME_COUNT).take(100).map(slower_bloom),
    );
    let rows = rows(&window, "frame, ");
    assert!(
        rows.contains(&"bloom, 0.160, +100.0% ± 0.0%".into()),
        "{rows:?}"
    );
}

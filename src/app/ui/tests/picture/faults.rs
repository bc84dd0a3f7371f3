//! Messages, Esc, the tool bar and the help.

use anyhow::anyhow;

use super::*;
use crate::app::ui::Action;
use crate::scene::params;

fn set_strength(window: &mut Window, strength: f64) {
    workspace(window).document.scene.forces[0].set(Turbulence::STRENGTH, strength);
    window.run_steps(2);
}

fn has_notice(window: &mut Window) -> bool {
    !workspace(window).notices.is_empty()
}

#[test]
fn an_error_outlasts_its_own_revert_and_the_camera_but_not_the_next_edit() {
    let mut window = window("nebula");
    let running = workspace(&mut window).document.version();
    set_strength(&mut window, 19.0);
    let state = workspace(&mut window);
    state.document.revert_to(&running);
    state.notices.error(&anyhow!("it does not fit"));
    window.run_steps(2);
    let turn = |camera: &mut crate::scene::Block| camera.set(params::Camera::YAW, 77.0);
    workspace(&mut window).document.navigate(0.0, turn);
    window.run_steps(100);
    assert!(has_notice(&mut window));

    // A drag may yet be refused again.
    window.drag_at(pos2(900.0, 300.0));
    window.step();
    set_strength(&mut window, 3.0);
    assert!(has_notice(&mut window));
    window.drop_at(pos2(900.0, 300.0));
    window.step();
    assert!(!has_notice(&mut window));
}

#[test]
fn another_scene_ends_an_error_or_a_warning_and_an_edit_leaves_a_warning() {
    let mut window = window("nebula");
    window.event(Event::Paste("seed = nine".into()));
    window.run_steps(2);
    assert!(has_notice(&mut window));
    // The same preset again, so that only the opening differs.
    press(&mut window, Modifiers::NONE, Key::Num1);
    assert!(!has_notice(&mut window));

    workspace(&mut window)
        .notices
        .warning("Its points are missing".into());
    window.step();
    set_strength(&mut window, 3.0);
    assert!(has_notice(&mut window));
    workspace(&mut window).open_preset("aurora");
    window.step();
    assert!(!has_notice(&mut window));
}

#[test]
fn a_message_is_in_place_by_the_last_frame_that_egui_asks_for() {
    for passes in [1, 2] {
        let mut window = window("nebula");
        workspace(&mut window).controls.paused = true;
        window
            .ctx
            .options_mut(|options| options.max_passes = passes.try_into().unwrap());
        for words in [2, 80, 30, 200] {
            window.run_steps(5);
            workspace(&mut window)
                .notices
                .error(&anyhow!("wrong ".repeat(words)));
            // Only frames that are asked for at once.
            window.run();
            let screen = window.ctx.content_rect();
            assert!(screen.contains_rect(window.get_by_label_contains("wrong").rect()));
            assert!(screen.contains_rect(window.get_by_label("Dismiss").rect()));
        }
    }
}

#[test]
fn escape_leaves_fullscreen_only_when_nothing_else_takes_it() {
    let openers: [fn(&mut Window); 6] = [
        |window| click(window, "File"),
        |window| press(window, Modifiers::NONE, Key::F1),
        |window| press(window, Modifiers::NONE, Key::G),
        |window| press(window, Modifiers::COMMAND, Key::O),
        |window| {
            let field = window
                .get_all_by_role(Role::SpinButton)
                .next()
                .unwrap()
                .rect();
            drag(window, &[field.center()]);
            assert!(window.ctx.text_edit_focused());
        },
        |window| {
            window.drag_at(slider(window, "Force").center());
            window.run_steps(2);
        },
    ];
    for (index, open) in openers.into_iter().enumerate() {
        let mut window = window("nebula");
        open(&mut window);
        press(&mut window, Modifiers::NONE, Key::Escape);
        assert_eq!(workspace(&mut window).actions, [], "{index}");
        window.drop_at(pos2(900.0, 300.0));
        press(&mut window, Modifiers::NONE, Key::Escape);
        assert_eq!(
            workspace(&mut window).actions,
            [Action::LeaveFullscreen],
            "{index}"
        );
    }
}

#[test]
fn the_tools_ring_is_cut_at_the_pictures_edge() {
    let mut window = window("nebula");
    let state = workspace(&mut window);
    let radius = (state.viewport.radius * 720.0) as f32;
    let centre = (state.viewport.centre * DVec2::new(1280.0, 720.0)).as_vec2();
    // The harness leaves a margin round the UI.
    let corner = pos2(2.0 * centre.x - (1280.0 - 8.0), 2.0 * centre.y - 8.0);
    window.hover_at(corner + vec2(20.0, -20.0));
    window.run_steps(2);
    let ring = window.output().shapes.iter().find(
        |clipped| matches!(clipped.shape, egui::Shape::Circle(circle) if circle.radius == radius),
    );
    assert!(ring.unwrap().clip_rect.left_bottom().distance(corner) < 0.5);
}

#[test]
fn a_quick_click_on_a_tool_sliders_rail_sets_it() {
    let mut window = window("nebula");
    let at = slider(&window, "Force").right_center() - vec2(1.0, 0.0);
    in_one_frame(
        &mut window,
        [Event::PointerMoved(at), button(at, true), button(at, false)],
    );
    assert_eq!(workspace(&mut window).viewport.strength, 10.0);
}

#[test]
fn the_help_shows_every_row_without_scrolling() {
    let mut window = window("nebula");
    workspace(&mut window).display.takes_dropped_files = true;
    press(&mut window, Modifiers::NONE, Key::F1);
    window.run_steps(3);
    let dialog = window
        .ctx
        .memory(|memory| memory.area_rect("help"))
        .unwrap();
    assert!(window.ctx.content_rect().contains_rect(dialog));
    let time = crate::app::ui::timeline::COMMANDS
        .iter()
        .map(|command| command.label);
    for label in time.chain(["Cancel the drag", "Turntable", "Quit"]) {
        let row = window.get_by_role_and_label(Role::Label, label).rect();
        assert!(dialog.shrink(10.0).contains_rect(row), "{label}");
    }
}

#[test]
fn a_tooltip_closes_when_a_dialog_covers_its_control() {
    for (modifiers, key) in [(Modifiers::NONE, Key::G), (Modifiers::COMMAND, Key::O)] {
        let mut window = window("nebula");
        let help = scene(&mut window).forces[0]
            .entry("strength")
            .unwrap()
            .param
            .help
            .clone();
        window.hover_at(slider(&window, "Strength").center());
        window.run_steps(15);
        assert!(window.query_by_label(&help).is_some());
        press(&mut window, modifiers, key);
        window.run_steps(15);
        assert!(window.query_by_label(&help).is_none());
    }
}

use super::*;
use crate::scene::params::Emitter;
use crate::sim::Remark;

fn window_with_text() -> Window {
    window_with("[[emitter]]\nkind = 'text'\nfeatured = ['text', 'font']")
}

#[test]
fn lines_apply_as_they_are_typed_and_are_one_undo() {
    let mut window = window_with_text();
    let text = |window: &mut Window| scene(window).systems[0].emitters[0].get(Emitter::TEXT);
    window.get_by_role(Role::MultilineTextInput).click();
    window.run_steps(2);
    press(&mut window, Modifiers::COMMAND, Key::A);
    window.event(Event::Text("One".into()));
    press(&mut window, Modifiers::NONE, Key::Enter);
    // A warning that appears meanwhile must not take the focus away.
    workspace(&mut window).device.shape_remarks.push(Remark {
        is_warning: true,
        text: "no glyph".into(),
    });
    window.run_steps(2);
    window.get_by_label("no glyph");
    window.event(Event::Text("Two".into()));
    window.run_steps(2);
    assert_eq!(text(&mut window), "One\nTwo");
    press(&mut window, Modifiers::NONE, Key::Escape);
    undo(&mut window);
    assert_eq!(text(&mut window), "Motefield");
}

#[test]
fn a_font_is_picked_from_the_installed_ones() {
    let mut window = window_with_text();
    window.get_by_role_and_label(Role::ComboBox, "Font").click();
    window.run_steps(3);
    while window.query_by_label("Looking for fonts…").is_some() {
        window.run_steps(3);
    }
    window.get_by_role(Role::TextInput).click();
    window.run_steps(2);
    window.event(Event::Text("dejavu ser".into()));
    window.run_steps(3);
    click(&mut window, "DejaVu Serif");
    let font = scene(&mut window).systems[0].emitters[0].get(Emitter::FONT);
    assert_eq!(font, "DejaVu Serif");
}

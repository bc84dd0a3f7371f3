use std::path::Path;

use super::*;
use crate::app::ui::{Action, FileOperation};
use crate::scene::params::Light;

#[test]
fn the_light_takes_a_picture_of_the_sky_and_gives_it_up() {
    let mut window = window_with("");
    click_all(&mut window, &["Edit", "Light"]);
    window.run_steps(12);
    assert!(!scene(&mut window).is_lit(), "looking changes nothing");

    click(&mut window, "Browse for Sky picture");
    replace_text(&mut window, SOME_FILE);
    press(&mut window, Modifiers::NONE, Key::Enter);
    let chosen = Action::File(FileOperation::ChooseEnvironment, SOME_FILE.into());
    assert_eq!(workspace(&mut window).actions, [chosen]);

    workspace(&mut window).set_environment_file(Path::new("/skies/noon.hdr"));
    window.run_steps(3);
    assert_eq!(
        scene(&mut window).light.get(Light::ENVIRONMENT),
        "/skies/noon.hdr"
    );
    assert!(scene(&mut window).is_lit());
    click_all(&mut window, &["More for Sky picture", "Reset to default"]);
    assert!(!scene(&mut window).is_lit());
}

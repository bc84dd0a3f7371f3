use std::path::Path;

use super::*;
use crate::app::ui::{Action, FileOperation};
use crate::scene::params::{ColliderKind, Emitter, EmitterKind};

fn drop_file(window: &mut Window, path: &Path) {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }
        fn bytes(&self) -> Result<Vec<u8>, String> {
            std::fs::read(&self.0).map_err(|error| error.to_string())
        }
    }
    let file = std::sync::Arc::new(Dropped(path.into()));
    window.input_mut().dropped_files.push(file);
    window.run_steps(3);
}

#[test]
fn a_dropped_mesh_joins_the_scene_as_what_the_user_says() {
    let folder = tempfile::tempdir().unwrap();
    let mesh = folder.path().join("sail.obj");
    std::fs::write(&mesh, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    let mut window = window("fountain");
    let before = scene(&mut window);
    drop_file(&mut window, &mesh);
    click(&mut window, "Cancel");
    assert_eq!(scene(&mut window), before);

    for answer in ["Obstacle", "Particles"] {
        drop_file(&mut window, &mesh);
        window.get_by_role_and_label(Role::Button, answer).click();
        window.run_steps(3);
    }
    let mut after = scene(&mut window);
    let collider = after.colliders.pop().unwrap();
    let emitter = after.systems[0].emitters.pop().unwrap();
    assert_eq!(after, before);
    assert_eq!(ColliderKind::of(&collider), ColliderKind::Mesh);
    assert_eq!(EmitterKind::of(&emitter), EmitterKind::File);
    assert_eq!(Path::new(&collider.get(Collider::PATH)), mesh);
    assert_eq!(Path::new(&emitter.get(Emitter::PATH)), mesh);

    // Points cannot be an obstacle, so there is nothing to ask.
    let cloud = folder.path().join("cloud.ply");
    let header = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nend_header\n0\n";
    std::fs::write(&cloud, header).unwrap();
    drop_file(&mut window, &cloud);
    let opened = Action::File(FileOperation::Open, cloud);
    assert_eq!(workspace(&mut window).actions, [opened]);
}

#[test]
fn a_mesh_collider_offers_the_built_in_meshes_and_a_file() {
    let mut window = window_with("collider = [{ kind = 'mesh' }]");
    click_all(&mut window, &["Edit", "Select Mesh"]);
    window
        .get_by_role_and_label(Role::ComboBox, "Built-in")
        .click();
    window.run_steps(3);
    click(&mut window, "Boat");
    assert_eq!(
        scene(&mut window).colliders[0].get(Collider::PATH),
        "builtin:boat"
    );

    click(&mut window, "Browse for File");
    replace_text(&mut window, "/meshes/hull.stl");
    press(&mut window, Modifiers::NONE, Key::Enter);
    window.get_by_label("There is no such file.");
    replace_text(&mut window, SOME_FILE);
    press(&mut window, Modifiers::NONE, Key::Enter);
    let operation = FileOperation::ChooseMesh { collider: 0 };
    let chosen = Action::File(operation, SOME_FILE.into());
    assert_eq!(workspace(&mut window).actions, [chosen]);
}

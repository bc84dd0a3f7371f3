use std::path::Path;

use crate::scene::Scene;
use crate::scene::params::Emitter;

fn scene_in(folder: &Path, path: &str) -> Scene {
    let text = format!("[[emitter]]\nkind = 'file'\npath = '{path}' # mine");
    let mut scene = Scene::parse(&text, "").unwrap();
    scene.set_folder(folder.to_owned());
    scene
}

fn written_path(scene: &Scene) -> String {
    scene.systems[0].emitters[0].get(Emitter::PATH)
}

#[test]
fn a_moved_scene_names_the_same_file_by_a_relative_path() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    let absolute = root.join("c/x.csv");
    for (path, saved_as, expected) in [
        ("x.csv", "a/b/other.toml", "x.csv"),
        ("x.csv", "a/s.toml", "b/x.csv"),
        ("x.csv", "a/b/c/s.toml", "../x.csv"),
        ("x.csv", "a/b/../../d/s.toml", "../a/b/x.csv"),
        ("../c/x.csv", "a/s.toml", "c/x.csv"),
        ("data\\x.csv", "a/b/s.toml", "data/x.csv"),
        (absolute.to_str().unwrap(), "a/b/s.toml", "../../c/x.csv"),
    ] {
        let scene = scene_in(&root.join("a/b"), path);
        let moved = scene.moved_to(&root.join(saved_as));
        assert_eq!(written_path(&moved), expected);
        assert_eq!(moved.files(), scene.files());
        assert!(moved.to_toml().contains("# mine"));
    }
}

#[cfg(unix)]
#[test]
fn the_way_up_from_a_linked_folder_starts_where_it_really_is() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    std::fs::create_dir_all(root.join("deep/down")).unwrap();
    std::os::unix::fs::symlink("deep/down", root.join("link")).unwrap();
    let moved = scene_in(root, "x.csv").moved_to(&root.join("link/s.toml"));
    assert_eq!(written_path(&moved), "../../x.csv");
    let through_link = scene_in(root, "link/x.csv").moved_to(&root.join("s.toml"));
    assert_eq!(written_path(&through_link), "link/x.csv");
}

use super::*;
use crate::app::document::Document;
use crate::engine::LoadedScene;
use crate::scene::params::{Collider, Emitter, Look, Morph};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, contents) in files {
            crate::files::write_whole(&folder.path(name), contents.as_bytes()).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A scene in this folder, with an emitter for each path.
    fn scene(&self, paths: &[&str]) -> Scene {
        let emitter = |path| format!("[[emitter]]\nkind = 'file'\npath = '{path}'\n");
        let text: String = paths.iter().map(emitter).collect();
        let mut scene = Scene::parse(&text, "").unwrap();
        scene.set_folder(self.path(""));
        scene
    }
}

fn paths_in(file: &Path) -> Vec<String> {
    let scene = Scene::load(file).unwrap();
    let emitters = scene.systems[0].emitters.iter();
    emitters.map(|emitter| emitter.get(Emitter::PATH)).collect()
}

#[test]
fn files_of_one_name_are_kept_apart_and_replace_nothing() {
    let folder = Folder::with(&[
        ("a/x.csv", "first"),
        ("b/x.csv", "second"),
        ("c/X-2.csv", "third"),
        ("out/near.csv", "near"),
        ("out/s-assets/x.csv", "the user's"),
    ]);
    let scene = folder.scene(&["a/x.csv", "b/x.csv", "a/x.csv", "c/X-2.csv", "out/near.csv"]);
    let file = folder.path("out/s.toml");
    let expected = [
        ("s-assets/x-2.csv", "first"),
        ("s-assets/x-3.csv", "second"),
        ("s-assets/x-2.csv", "first"),
        ("s-assets/X-2-2.csv", "third"),
        ("near.csv", "near"),
    ];
    save_with_assets(&file, &scene, None).unwrap();
    assert_eq!(paths_in(&file), expected.map(|(path, _)| path));
    for (path, contents) in expected {
        assert_eq!(folder.read(&format!("out/{path}")), contents);
    }
    assert_eq!(folder.read("out/s-assets/x.csv"), "the user's");

    // A second save finds the copies that are there.
    save_with_assets(&file, &scene, None).unwrap();
    assert_eq!(paths_in(&file), expected.map(|(path, _)| path));
}

#[test]
fn a_missing_file_or_a_failed_write_leaves_nothing() {
    let folder = Folder::with(&[("x.csv", "points"), ("taken/s.toml/file", "")]);
    let broken = folder.scene(&["x.csv", "gone.csv"]);
    let refused = save_with_assets(&folder.path("out/s.toml"), &broken, None);
    assert!(format!("{:#}", refused.err().unwrap()).contains("gone.csv"));
    assert!(!folder.path("out").exists());

    let scene = folder.scene(&["x.csv"]);
    assert!(save_with_assets(&folder.path("taken/s.toml"), &scene, None).is_err());
    assert!(!folder.path("taken/s-assets").exists());
}

#[test]
fn the_document_moves_to_the_copies_and_keeps_an_edit_made_meanwhile() {
    let folder = Folder::with(&[("x.csv", "points")]);
    let mut document = Document::new(LoadedScene::new("s", folder.scene(&["x.csv"])));
    let file = folder.path("out/s.toml");
    let bundle = save_with_assets(&file, &document.scene, None).unwrap();
    document.scene.look.set(Look::EXPOSURE, 2.0);
    document.move_to_bundle(&bundle);
    assert_eq!(document.path_to_overwrite(), Some(&*file));
    assert_eq!(document.scene.files(), bundle.scene.files());
    assert!(document.is_unsaved());
    document.scene.look.set(Look::EXPOSURE, 0.0);
    assert!(!document.is_unsaved());
}

#[test]
fn a_colliders_mesh_travels_and_a_built_in_one_keeps_its_name() {
    let mesh = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let folder = Folder::with(&[("in/sail.obj", mesh)]);
    let text = "collider = [
        { kind = 'mesh', path = 'in/sail.obj' },
        { kind = 'mesh', path = 'builtin:cup' },
    ]";
    let mut scene = Scene::parse(text, "").unwrap();
    scene.set_folder(folder.path(""));
    let file = folder.path("out/s.toml");
    save_with_assets(&file, &scene, None).unwrap();
    let saved = Scene::load(&file).unwrap();
    let paths = saved.colliders.iter().map(|mesh| mesh.get(Collider::PATH));
    assert_eq!(
        paths.collect::<Vec<_>>(),
        ["s-assets/sail.obj", "builtin:cup"]
    );
    assert_eq!(folder.read("out/s-assets/sail.obj"), mesh);
}

#[test]
fn a_morphs_shape_travels() {
    let folder = Folder::with(&[("in/logo.csv", "points")]);
    let mut scene = Scene::parse("force = [{ kind = 'morph', path = 'in/logo.csv' }]", "").unwrap();
    scene.set_folder(folder.path(""));
    let file = folder.path("out/s.toml");
    save_with_assets(&file, &scene, None).unwrap();
    let saved = Scene::load(&file).unwrap();
    assert_eq!(saved.forces[0].get(Morph::PATH), "s-assets/logo.csv");
    assert_eq!(folder.read("out/s-assets/logo.csv"), "points");
}

#[test]
fn the_files_that_a_mesh_or_a_drawing_names_travel_with_it() {
    let drawing = "<svg xmlns='http://www.w3.org/2000/svg'><image href='my%20mark.png'/></svg>";
    let folder = Folder::with(&[
        ("in/mesh/a.obj", "mtllib ../paint/a.mtl\nv 0 0 0\n"),
        ("in/paint/a.mtl", "newmtl red\nmap_Kd red.png\n"),
        ("in/paint/red.png", "texture"),
        ("in/logo.svg", drawing),
        ("in/my mark.png", "mark"),
    ]);
    let scene = folder.scene(&["in/mesh/a.obj", "in/logo.svg"]);
    let file = folder.path("out/s.toml");
    save_with_assets(&file, &scene, None).unwrap();
    assert_eq!(
        paths_in(&file),
        ["s-assets/a/mesh/a.obj", "s-assets/logo/logo.svg"]
    );
    assert_eq!(folder.read("out/s-assets/a/paint/red.png"), "texture");
    assert_eq!(folder.read("out/s-assets/logo/my mark.png"), "mark");
}

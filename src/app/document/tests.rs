use super::state::Document;
use crate::engine::LoadedScene;
use crate::scene::params::{Camera, Look};

fn exposure(document: &Document) -> f64 {
    document.scene.look.get(Look::EXPOSURE)
}

#[test]
fn undo_takes_back_edits_and_openings_but_not_looking_around() {
    let mut document = Document::new(LoadedScene::preset("bench-free").unwrap());
    document.navigate(0.0, |camera| camera.set(Camera::YAW, 10.0));
    assert!(!document.is_unsaved());
    document.scene.look.set(Look::EXPOSURE, 2.0);
    document.commit();
    document.navigate(0.0, |camera| camera.set(Camera::YAW, 70.0));
    document.open(LoadedScene::preset("lorenz").unwrap());
    assert!(document.take_restart().is_some());

    document.undo();
    assert!(document.take_restart().is_some());
    assert_eq!((document.name(), exposure(&document)), ("bench-free", 2.0));
    document.undo();
    assert_eq!(exposure(&document), 0.0);
    assert_eq!(document.scene.camera.get(Camera::YAW), 70.0);
    assert!(document.take_restart().is_none() && !document.can_undo() && !document.is_unsaved());
    document.redo();
    assert_eq!(exposure(&document), 2.0);
}

#[test]
fn a_file_changed_on_disk_reloads_and_a_broken_one_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    let mut document = Document::new(LoadedScene::preset("bench-free").unwrap());
    document.save(&path).unwrap();
    assert!(
        document.reload_if_changed().is_none(),
        "our own save is no change"
    );

    std::fs::write(&path, "look.exposure = 3").unwrap();
    document.reload_if_changed().unwrap().unwrap();
    std::fs::write(&path, "look.exposur = 4.5").unwrap();
    let error = document.reload_if_changed().unwrap().unwrap_err();
    assert!(error.to_string().contains("did you mean `exposure`"));
    assert_eq!((exposure(&document), document.is_unsaved()), (3.0, false));
    assert_eq!(
        document.path_to_overwrite(),
        None,
        "the broken edit is someone's work"
    );
    std::fs::write(&path, "look.exposure = 4.25").unwrap();
    assert_eq!(
        document.path_to_overwrite(),
        None,
        "and so is one that has not been read yet"
    );
    document.reload_if_changed().unwrap().unwrap();
    assert_eq!(document.path_to_overwrite(), Some(&*path));
}

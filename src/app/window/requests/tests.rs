use super::SceneRequests;
use crate::app::document::Document;
use crate::engine::{Engine, LoadedScene, QueueMode, save_state};
use crate::scene::Scene;
use crate::scene::params::Look;
use crate::testing::{self, Validated};

/// Room for about two million free particles.
const MEMORY_BUDGET: &str = "memory-budget=200000000";
const TOO_MANY: u32 = 3_000_000;
const THIN: f64 = 0.02;

struct Fixture {
    document: Document,
    requests: SceneRequests,
    engine: Engine,
    gpu: Validated,
}

fn loaded(name: &str, text: &str) -> LoadedScene {
    LoadedScene::new(name, Scene::parse(text, name).unwrap())
}

fn file_emitter(path: &str) -> String {
    format!("particles.count = 100000\nemitter = [{{ kind = 'file', path = '{path}' }}]")
}

fn start_engine(gpu: &Validated, loaded: &LoadedScene) -> Engine {
    Engine::new(gpu, &loaded.scene, &loaded.start, QueueMode::Single, false).unwrap()
}

impl Fixture {
    fn new() -> Self {
        let gpu = testing::gpu_with(false, MEMORY_BUDGET);
        let loaded = loaded("first", "particles.count = 100000");
        let engine = start_engine(&gpu, &loaded);
        let document = Document::new(loaded);
        Self {
            requests: SceneRequests::new(&document, 1.0),
            document,
            engine,
            gpu,
        }
    }

    /// The user has asked for more particles than fit, and the governor runs a part of them.
    fn too_many_but_thinned() -> Self {
        let mut fixture = Self::new();
        fixture.document.scene.rescale(TOO_MANY);
        assert_eq!(fixture.refusals(THIN), 0);
        fixture
    }

    /// Runs a few frames, and counts their errors.
    fn refusals(&mut self, fraction: f64) -> usize {
        let mut errors = 0;
        for _ in 0..4 {
            self.document.commit();
            let result = self
                .requests
                .update(&mut self.document, &mut self.engine, fraction, true);
            errors += usize::from(result.is_err());
        }
        errors
    }

    fn running_count(&self) -> u32 {
        self.engine.world.scene().count()
    }
}

#[test]
fn a_refused_edit_goes_back_to_what_the_user_wrote() {
    let mut fixture = Fixture::new();
    fixture.document.scene.look.set(Look::EXPOSURE, 2.0);
    let written = fixture.document.scene.clone();
    assert_eq!(fixture.refusals(THIN), 0);

    fixture.document.scene = loaded("", &file_emitter("missing.xyz")).scene;
    assert_eq!(fixture.refusals(THIN), 1);
    assert_eq!(fixture.document.scene, written);
    assert_eq!(fixture.running_count(), 2000);
    assert!(!fixture.document.can_redo());

    // So it does when the governor changes its mind in the same frame.
    fixture.document.scene = loaded("", &file_emitter("missing.xyz")).scene;
    assert_eq!(fixture.refusals(0.5), 2);
    assert_eq!(fixture.document.scene, written);
    assert_eq!(fixture.running_count(), 50_000);

    fixture.document.undo();
    assert!(!fixture.document.is_unsaved());
}

#[test]
fn a_refusal_of_the_governor_leaves_the_edits_alone_and_is_not_repeated() {
    let mut fixture = Fixture::too_many_but_thinned();
    fixture.document.scene.look.set(Look::EXPOSURE, 2.0);
    let written = fixture.document.scene.clone();
    assert_eq!(fixture.refusals(0.9), 1);
    assert_eq!(fixture.refusals(1.0), 0);
    assert_eq!(fixture.document.scene, written);
    assert_eq!(fixture.running_count(), 60_000);
    let running = fixture.engine.world.scene();
    assert_eq!(running.look.get(Look::EXPOSURE), 2.0);

    fixture.document.undo();
    assert_eq!(fixture.document.scene.count(), TOO_MANY);
    fixture.document.undo();
    assert_eq!(fixture.refusals(1.0), 0);
    assert_eq!(fixture.running_count(), 100_000);
}

#[test]
fn a_refused_undo_stays_with_the_scene_that_runs() {
    let folder = tempfile::tempdir().unwrap();
    let points = folder.path().join("points.xyz");
    std::fs::write(&points, "0 0 0\n1 1 1\n").unwrap();
    let mut fixture = Fixture::new();
    let second = loaded("second", &file_emitter(points.to_str().unwrap()));
    let third = loaded("third", "particles.count = 5000");
    for loaded in [second, third] {
        fixture.document.open(loaded);
        assert_eq!(fixture.refusals(1.0), 0);
    }

    std::fs::remove_file(points).unwrap();
    fixture.document.undo();
    assert_eq!(fixture.refusals(1.0), 1);
    assert_eq!(fixture.document.name(), "third");
    assert!(!fixture.document.is_unsaved());
}

#[test]
fn a_new_engine_starts_as_thin_as_the_old_one_and_the_document_keeps_its_count() {
    let mut fixture = Fixture::too_many_but_thinned();
    let loaded = fixture.requests.reset_for_new_engine();
    fixture.engine = start_engine(&fixture.gpu, &loaded);
    assert_eq!(fixture.refusals(THIN), 0);
    assert_eq!(fixture.running_count(), 60_000);
    assert_eq!(fixture.document.scene.count(), TOO_MANY);
}

#[test]
fn a_snapshot_without_its_file_is_edited_and_saved_elsewhere_and_runs_on_undisturbed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::write(path("shape.csv"), "x,y,z\n0,0,0\n0,1,0\n").unwrap();
    // Any edit to this emitter would put its particles back at their places of birth.
    let text = "particles.count = 9\nforce = [{ kind = 'gravity' }]\n\
                emitter = [{ kind = 'file', path = 'shape.csv', lifetime = 0 }]";
    std::fs::write(path("s.toml"), text).unwrap();
    let mut fixture = Fixture::new();
    let state = |fixture: &mut Fixture| fixture.engine.world.freeze(true).unwrap();
    let open = |fixture: &mut Fixture, name| {
        let loaded = LoadedScene::file(&path(name)).unwrap();
        fixture.document.open(loaded);
        assert_eq!(fixture.refusals(1.0), 0);
    };
    open(&mut fixture, "s.toml");
    fixture.engine.begin_frame().unwrap();
    fixture.engine.advance_steps(5).unwrap();
    let fallen = state(&mut fixture);
    save_state(&path("a/s.mote"), &fixture.document.scene, &fallen).unwrap();
    std::fs::remove_file(path("shape.csv")).unwrap();

    open(&mut fixture, "a/s.mote");
    fixture.document.scene.look.set(Look::EXPOSURE, 2.0);
    fixture.document.save(&path("b/c/s.toml")).unwrap();
    assert_eq!(fixture.refusals(1.0), 0);
    let edited = state(&mut fixture);
    save_state(&path("again.mote"), &fixture.document.scene, &edited).unwrap();
    open(&mut fixture, "again.mote");
    assert_eq!(state(&mut fixture).hash().unwrap(), fallen.hash().unwrap());
}

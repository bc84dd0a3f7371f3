//! Going back, and takes.

use std::path::Path;

use glam::UVec2;

use super::*;
use crate::engine::{Edits, take};
use crate::error::Refusal;
use crate::gpu::Purpose;
use crate::render::Framing;
use crate::scene::params::{Camera, Gravity};
use crate::sim::{Grab, Pointer};

const DENSE_CHECKPOINTS: &str = "checkpoint-steps=3";

const FREE: &str = "particles.count = 64
force = [{ kind = 'gravity' }]
collider = [{ kind = 'sphere', position = [0, -0.5, 0], radius = 0.4 }]";

/// Liquid on a grid, with a rigid body in it and smoke above it.
const GRIDS: &str = "
bounds = { kind = 'box', min = [-0.2, 0, -0.1], max = [0.2, 0.4, 0.1] }
force = [{ kind = 'gravity' }]
collider = [{ kind = 'sphere', position = [0, 0.13, 0], radius = 0.05, density = 500, systems = ['Water'] }]
[[system]]
name = 'Water'
particles.count = 250
model = { kind = 'liquid', method = 'flip', spacing = 0.03 }
emitter = [{ kind = 'block', position = [0, 0.05, 0], size = [0.39, 0.1, 0.19] }]
[[system]]
name = 'Smoke'
particles.count = 64
model = { kind = 'smoke', resolution = 16 }
emitter = [{ kind = 'ball', position = [0.1, 0.2, 0], radius = 0.04, lifetime = 0.1 }]";

const CROWDS: &str = "
force = [{ kind = 'gravity' }]
collider = [{ kind = 'sphere', position = [0, -2, 0], radius = 0.4 }]
[[system]]
name = 'Stars'
particles.count = 64
model.kind = 'nbody'
[[system]]
name = 'Birds'
particles.count = 64
model.kind = 'flock'
[[system]]
name = 'Cells'
particles.count = 64
model.kind = 'life'";

pub(super) fn window(gpu: &Arc<Gpu>, scene: &Scene, start: &Start) -> Engine {
    let mut engine = Engine::new(gpu, scene, start, QueueMode::Async, true).unwrap();
    engine.keep_history();
    engine
}

fn pull(position: DVec3) -> Pointer {
    Pointer {
        position,
        axis: DVec3::Z,
        radius: 0.5,
        pull: 5.0,
        ..Default::default()
    }
}

impl Engine {
    /// As a window's frames do, until so many steps are taken.
    pub(super) fn play(&mut self, steps: u64) {
        let end = self.world.clock().step + steps;
        while self.world.clock().step < end || self.world.is_busy() {
            let due = (end - self.world.clock().step) as f64 * self.world.clock().dt;
            self.accumulator.lead = 0.0;
            self.advance_live(due).unwrap();
            self.submit_held_steps().unwrap();
        }
    }

    pub(super) fn go_to(&mut self, time: f64, edits: Edits) {
        self.jump_to(time, edits);
        while self.is_jumping() {
            self.advance_live(0.0).unwrap();
            self.submit_held_steps().unwrap();
        }
    }

    pub(super) fn moment(&mut self) -> (u64, f64, String) {
        let clock = self.world.clock();
        (clock.step, clock.time(), self.hash())
    }

    /// Plays with random tools, sliders and drags. Returns each moment between them.
    fn perform(&mut self, seed: u64, moves: usize) -> Vec<(u64, f64, String)> {
        let mut points = testing::points(seed);
        let mut moments = Vec::new();
        for (index, dice) in testing::numbers(seed).take(moves).enumerate() {
            let point = 0.1 * points.next().unwrap();
            let mut pointer = pull(point);
            match index % 6 {
                0 => pointer.spray = 3.0,
                1 => self.edit(&[&format!(
                    "force.0.acceleration=[{},{},0]",
                    9.0 * point.x,
                    -9.0 + 40.0 * point.y
                )]),
                2 => {
                    pointer.grab = Some(Grab {
                        collider: 0,
                        point: DVec3::ZERO,
                        target: point,
                    })
                }
                3 => self.edit(&[&format!("collider.0.position=[{},0.12,0]", point.x)]),
                4 => self.edit(&[&format!("camera.yaw={}", 900.0 * point.x)]),
                _ => pointer.pull = 0.0,
            }
            pointer.hovers = !pointer.is_pressed();
            self.set_pointer(pointer);
            moments.push(self.moment());
            self.play((1 + dice % 3).into());
        }
        self.set_pointer(Pointer::default());
        moments.push(self.moment());
        moments
    }
}

fn through_take(gpu: &Arc<Gpu>, engine: &mut Engine) -> Engine {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.take");
    take::save(gpu, &path, &engine.journal_for_take().unwrap()).unwrap();
    Engine::offscreen(gpu, &LoadedScene::file(&path).unwrap(), QueueMode::Single).unwrap()
}

fn any_rewind_ends_in_the_same_hash(scene: Scene, runs: u32) {
    let gpu = testing::gpu_with(false, DENSE_CHECKPOINTS);
    let engine = std::cell::RefCell::new(window(&gpu, &scene, &Start::Emitters));
    testing::property(runs, 0..u64::MAX, |seed| {
        let engine = &mut *engine.borrow_mut();
        engine.request(&scene, Some(Start::Emitters));
        engine.apply_changes(true).unwrap();
        let moments = engine.perform(seed, 7);
        let end = moments.last().unwrap();
        assert!(gpu.memory_used(Purpose::History) > 0);
        for (round, dice) in testing::numbers(!seed).take(2).enumerate() {
            if round == 1 {
                // The way from the start must lead to the same place.
                engine.drop_checkpoints();
            }
            let earlier = &moments[1 + dice as usize % (moments.len() - 2)];
            engine.go_to(earlier.1, Edits::Replay);
            assert_eq!(&engine.moment(), earlier);
            assert!(earlier.2 != end.2 && engine.is_replaying());
            engine.play(end.0 - earlier.0);
            assert_eq!(&engine.moment(), end);
            assert!(!engine.is_replaying());
        }
    });
}

#[test]
fn free_particles_rewound_to_any_step_end_in_the_same_hash() {
    any_rewind_ends_in_the_same_hash(scene(FREE), 12);
}

#[test]
fn liquid_grains_and_births_rewound_to_any_step_end_in_the_same_hash() {
    let settings = ["time.dt=0.002".to_owned()];
    any_rewind_ends_in_the_same_hash(three_models().with_settings(&settings).unwrap(), 2);
}

#[test]
fn grids_and_bodies_rewound_to_any_step_end_in_the_same_hash() {
    any_rewind_ends_in_the_same_hash(scene(GRIDS), 1);
}

#[test]
fn stars_flocks_and_life_rewound_to_any_step_end_in_the_same_hash() {
    any_rewind_ends_in_the_same_hash(scene(CROWDS), 2);
}

#[test]
fn a_rewind_crosses_edits_of_the_structure_and_the_count_both_ways() {
    let gpu = testing::gpu_with(false, DENSE_CHECKPOINTS);
    let engine = &mut window(&gpu, &scene(FREE), &Start::Emitters);
    engine.play(5);
    let early = engine.moment();
    engine.play(1);
    let mut larger = scene(&format!("time.dt = 0.01\n{}", FREE.replace("64", "100")));
    larger.forces.clear();
    engine.request(&larger, None);
    engine.apply_changes(true).unwrap();
    (0..4).for_each(|_| engine.play(2));
    let late = engine.moment();
    for moment in [&early, &late, &early] {
        engine.go_to(moment.1, Edits::Replay);
        assert_eq!(&engine.moment(), moment);
    }
    assert!(engine.history_status().runs_earlier_scene);
    engine.play(late.0 - early.0);
    assert_eq!((engine.moment(), engine.world.scene()), (late, &larger));
}

#[test]
fn a_replay_is_drawn_across_the_removal_of_a_system() {
    let gpu = testing::gpu();
    let mut two = scene(FREE);
    two.add_system(two.systems[0].clone());
    let engine = &mut window(&gpu, &two, &Start::Emitters);
    engine.play(2);
    engine.request(&scene(FREE), None);
    engine.apply_changes(true).unwrap();
    engine.play(2);
    let end = engine.moment();
    engine.go_to(0.0, Edits::Replay);
    while engine.is_replaying() {
        engine.play(1);
        engine.skip_drawing(Framing::new(UVec2::ONE)).unwrap();
    }
    assert_eq!(engine.moment(), end);
}

#[test]
fn a_change_ends_the_replay_and_looking_around_does_not() {
    let gpu = testing::gpu_with(false, DENSE_CHECKPOINTS);
    let engine = &mut window(&gpu, &scene(FREE), &Start::Emitters);
    let moments = engine.perform(1, 6);
    let (early, end) = (&moments[1], &moments[6]);
    let mut latest = engine.world.scene().clone();

    engine.go_to(moments[0].1, Edits::Replay);
    latest.camera.set(Camera::DISTANCE, 9.0);
    engine.request(&latest, None);
    engine.set_pointer(Pointer {
        pull: 0.0,
        ..pull(DVec3::X)
    });
    engine.play(end.0);
    assert_eq!((&engine.moment(), engine.world.scene()), (end, &latest));

    engine.go_to(early.1, Edits::Replay);
    engine.set_pointer(pull(DVec3::X));
    engine.play(1);
    assert!(!engine.is_replaying());
    assert_eq!(engine.world.scene(), &latest);
    assert_eq!(
        engine.history_status().played.end,
        engine.world.clock().time()
    );
}

#[test]
fn going_back_takes_along_an_edit_that_was_never_played_and_reruns_new_timing() {
    let gpu = testing::gpu_with(false, DENSE_CHECKPOINTS);
    let engine = &mut window(&gpu, &scene(FREE), &Start::Emitters);
    engine.play(4);
    let early = engine.moment();
    engine.play(96);
    engine.edit(&["force.0.acceleration=[0,1,0]"]);
    engine.go_to(early.1, Edits::Replay);
    assert_eq!(engine.moment(), early);
    assert_eq!(
        engine.world.scene().forces[0].get(Gravity::ACCELERATION),
        DVec3::Y
    );

    engine.play(96);
    engine.edit(&["force.0.start=0.03"]);
    engine.play(1);
    engine.go_to(early.1, Edits::Replay);
    let mut fresh = window(&gpu, engine.world.scene(), &Start::Emitters);
    fresh.play(4);
    assert_eq!(engine.moment(), fresh.moment());
    assert_eq!(engine.world.scene().forces[0].span.start, 0.03);
}

#[test]
fn checkpoints_keep_to_their_share_of_memory_and_to_their_reach() {
    const BUDGET: u64 = 16 << 20;
    const CHECKPOINT_BYTES: u64 = 32 * 8192;
    let gpu = testing::gpu_with(false, &format!("memory-budget={BUDGET}"));
    let text = format!("time.dt = 0.1\n{}", FREE.replace("64", "8192"));
    let engine = &mut window(&gpu, &scene(&text), &Start::Emitters);
    let mut most = 0;
    let mut earlier = engine.moment();
    for second in 0..70 {
        engine.advance_steps(10).unwrap();
        gpu.finish().unwrap();
        most = most.max(gpu.memory_used(Purpose::History));
        if second == 40 {
            earlier = engine.moment();
        }
    }
    assert!(
        (BUDGET / 8 - 2 * CHECKPOINT_BYTES..=BUDGET / 8).contains(&most),
        "{most}"
    );
    engine.begin_frame().unwrap();
    engine.go_to(earlier.1, Edits::Replay);
    assert_eq!(engine.moment(), earlier);
    engine.draw(Framing::new(UVec2::splat(8))).unwrap();
    engine.end_frame();
    engine.flush().unwrap();
    // Eight checkpoints over 30 s lie 5 s apart.
    assert!(engine.log.finished[0].steps <= 60);
}

#[test]
fn a_take_repeats_its_run_from_emitters_and_from_loaded_points() {
    let gpu = testing::gpu();
    let points: Vec<_> = testing::points(3).take(64).map(|at| body(at, at)).collect();
    let loaded = start_from(&gpu, FREE, &points).world.start().clone();
    for start in [Start::Emitters, loaded] {
        let text = format!("time.warmup = 0.05\n{FREE}");
        let played = &mut window(&gpu, &scene(&text), &start);
        played.finish_warmup().unwrap();
        let moments = played.perform(5, 12);
        let repeated = &mut through_take(&gpu, played);
        for moment in [&moments[4], &moments[12]] {
            repeated.advance_to(moment.1 - moments[0].1).unwrap();
            assert_eq!(&repeated.moment(), moment);
        }
        assert_eq!(repeated.other_camera(), Some(&played.world.scene().camera));
        assert_eq!(repeated.take_replay_warning(), None);
    }
}

#[test]
fn a_take_that_runs_differently_says_so() {
    let gpu = testing::gpu();
    let played = &mut window(&gpu, &scene(FREE), &Start::Emitters);
    played.play(3);
    let mut take = played.journal_for_take().unwrap();
    take.first_scene.forces[0].set(Gravity::ACCELERATION, DVec3::X);
    let mut repeated = Engine::repeating(&gpu, &take, QueueMode::Async).unwrap();
    repeated.advance_to(take.end_time).unwrap();
    assert!(
        repeated
            .take_replay_warning()
            .unwrap()
            .contains("not move exactly")
    );
}

#[test]
fn a_jump_shows_the_trails_that_playing_did() {
    let gpu = testing::gpu();
    let text = format!("look = {{ trail = 0.3, bloom = 0, color = 'emitter' }}\n{FREE}");
    let engine = &mut window(&gpu, &scene(&text), &Start::Emitters);
    let framing = Framing::new(UVec2::splat(64));
    let lit_pixels = |engine: &mut Engine| {
        engine.show_newest();
        engine.draw(framing).unwrap();
        let picture = engine.download_picture().unwrap();
        let pixels = picture.wait().unwrap();
        pixels.iter().filter(|pixel| **pixel != pixels[0]).count()
    };
    for _ in 0..30 {
        engine.play(2);
        engine.show_newest();
        engine.skip_drawing(framing).unwrap();
    }
    let (time, played) = (engine.world.clock().time(), lit_pixels(engine));
    engine.play(5);
    engine.go_to(time, Edits::Replay);
    let rewound = lit_pixels(engine);
    assert!(
        played > 300 && rewound.abs_diff(played) < played / 20,
        "{rewound} for {played}"
    );
}

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.take");

#[test]
fn a_take_of_format_1_opens_and_one_that_is_damaged_anywhere_is_refused_by_name() {
    if testing::is_updating() && !Path::new(FIXTURE).exists() {
        let gpu = testing::gpu();
        let played = &mut window(&gpu, &scene(FREE), &Start::Emitters);
        played.perform(5, 6);
        take::save(
            &gpu,
            Path::new(FIXTURE),
            &played.journal_for_take().unwrap(),
        )
        .unwrap();
    }
    let good = take::load(Path::new(FIXTURE)).unwrap();
    assert_eq!(good.first_scene, scene(FREE));
    assert!(good.events.len() >= 10 && good.last_scene().forces != good.first_scene.forces);

    let bytes = std::fs::read(FIXTURE).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hurt.take");
    let refusal = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        let error = LoadedScene::file(&path).err().expect("it is refused");
        assert!(
            error.is::<Refusal>() && error.to_string().contains("hurt.take"),
            "{error}"
        );
        error.to_string()
    };
    // Gzip's own header has six bytes that mean nothing.
    for at in (0..bytes.len())
        .filter(|at| !(20..27).contains(at))
        .step_by(7)
    {
        refusal(&bytes[..at]);
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x40;
        refusal(&flipped);
    }
    assert!(refusal(&bytes[..bytes.len() - 1]).contains("damaged"));
    assert!(refusal(b"motefield take 2\n").contains("update Motefield"));
}

#[test]
fn a_bookmark_outlasts_another_scene_and_keeps_its_past() {
    let gpu = testing::gpu();
    let engine = &mut window(&gpu, &scene(FREE), &Start::Emitters);
    let moments = engine.perform(2, 4);
    let marked = engine.world.scene().clone();
    let bookmark = engine.bookmark().unwrap();
    engine.play(3);
    let later = engine.moment();
    engine.request(&scene(&FREE.replace("64", "9")), Some(Start::Emitters));
    engine.apply_changes(true).unwrap();
    engine.return_to(&bookmark, &marked).unwrap();
    engine.play(3);
    assert_eq!(engine.moment(), later);
    engine.go_to(moments[2].1, Edits::Replay);
    assert_eq!(engine.moment(), moments[2]);
}

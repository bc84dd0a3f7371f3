//! Scenes that are played: by a track, by live signals, and by held values.

use std::path::Path;
use std::sync::Arc;

use glam::UVec2;

use super::rewind::window;
use super::*;
use crate::engine::{Edits, take};
use crate::inputs::midi::MidiMessage;
use crate::inputs::tests::{place, sounds};
use crate::inputs::{Command, CueChoice, Drive, HeldValue, Performer};
use crate::render::Framing;
use crate::scene::params::Audio;
use crate::scene::{Envelope, Place, Signal, SoundSignal, Value};
use crate::sim::World;

const FRAME_SECONDS: f64 = 1.0 / 60.0;

fn with_track(text: &str, folder: &Path, seconds: f64, wave: impl Fn(f64) -> f64) -> Scene {
    sounds::write_wav(
        &folder.join("song.wav"),
        &sounds::sound(11_025, seconds, wave),
    );
    let mut scene = scene(text);
    scene.audio.set(Audio::PATH, "song.wav".into());
    scene.set_folder(folder.to_owned());
    scene
}

impl Engine {
    /// One of a window's frames, without its drawing.
    fn play_frame(&mut self, performer: &mut Performer) {
        let scene = self.world.scene().clone();
        performer.advance(&scene, None, FRAME_SECONDS, self.world.next_batch_time());
        if performer.take_has_acted() {
            self.take_over();
        }
        let values = performer.values().into();
        self.drive(Some(values), performer.signals()).unwrap();
        self.play(1);
    }
}

#[test]
fn a_track_pushes_by_amount_times_signal_and_its_beats_fire_bursts() {
    let folder = tempfile::tempdir().unwrap();
    let text = "time.dt = 0.01
        force = [{ kind = 'gravity', acceleration = [0, 0, 0], animate.acceleration = { input = 'bass', amount = [0, 5, 0], smoothing = 0 } }]
        collider = [{ kind = 'sphere', position = [9, 0, 0], density = 100 }]
        [[system]]
        particles.count = 1
        [[system]]
        particles.count = 100
        emitter = [{ mode = 'burst', trigger = 'beat', burst = 0.1, interval = 0.4, lifetime = 99 }]";
    // Three clicks at 0.3, 0.8 and 1.3 s, and then a second of bass.
    let scene = with_track(text, folder.path(), 3.0, |time| match time {
        ..1.5 => 0.3 * sounds::hits(120.0, time, sounds::blip),
        2.0.. => 0.5 * sounds::tone(100.0, time),
        _ => 0.0,
    });
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene);
    for (steps, born) in [(28, 0), (6, 10), (44, 10), (6, 20), (110, 30)] {
        assert_eq!(of_system(&engine.after(steps), 1).len(), born);
    }
    let before = of_system(&engine.bodies(), 0)[0].velocity;
    let after = of_system(&engine.after(106), 0)[0].velocity;
    assert_near(after - before, [0.0, 5.0, 0.0], 0.15);
    let body = engine
        .world
        .freeze_bodies()
        .unwrap()
        .poses()
        .next()
        .unwrap();
    assert_near(body.velocity, after, 0.05);

    // Once the track is over, the interval times the bursts.
    let born = of_system(&engine.bodies(), 1).len();
    assert_eq!(of_system(&engine.after(81), 1).len(), born + 20);
}

#[test]
fn a_damaged_track_is_named_once_and_the_scene_runs_on_in_silence() {
    let folder = tempfile::tempdir().unwrap();
    let text = "particles.count = 4\nforce = [{ kind = 'drag' }]";
    let scene = with_track(text, folder.path(), 0.5, |_| 0.0);
    let good = std::fs::read(folder.path().join("song.wav")).unwrap();
    std::fs::write(folder.path().join("song.wav"), "no song").unwrap();
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene);
    engine.edit(&["force.0.coefficient=2"]);
    assert!(
        engine
            .track_problem()
            .unwrap()
            .contains("song.wav: it is not a WAV")
    );
    assert_eq!(engine.after(3).len(), 4);

    std::fs::write(folder.path().join("song.wav"), good).unwrap();
    engine.request(&scene, Some(Start::Emitters));
    engine.apply_changes(true).unwrap();
    assert!(engine.track_problem().is_none() && engine.world.drive().track.is_some());
}

const SHOW: &str = "
particles.count = 64
emitter = [{ radius = 0.3, lifetime = 1 }]
collider = [{ kind = 'sphere', radius = 0.2, animate.position = { input = 'cc1', amount = [0.2, 0, 0] } }]
cue = [{ blend = 0.1, set = { 'force.1.stiffness' = 400, 'collider.0.radius' = 0.25, 'camera.yaw' = 40 } }]
[[force]]
kind = 'gravity'
animate.acceleration = { input = 'level', amount = [9, 0, 0] }
[[force]]
kind = 'spring'";

#[test]
fn a_performance_is_rewound_and_repeated_from_its_take_bit_for_bit() {
    let folder = tempfile::tempdir().unwrap();
    let scene = with_track(SHOW, folder.path(), 1.0, |time| time * sounds::noise(time));
    let gpu = testing::gpu_with(false, "checkpoint-steps=4");
    let mut engine = window(&gpu, &scene, &Start::Emitters);
    let mut performer = Performer::default();
    let first_dt = engine.world.clock().dt;
    let mut moments = Vec::new();
    for frame in 0..24u8 {
        let knob = MidiMessage::parse(&[0xb0, 1, 5 * frame]).unwrap();
        performer.midi(&scene, knob, 0.0);
        let command = match frame {
            3 => Some(Command::Recall(CueChoice::Next)),
            12 => Some(Command::Set(place("emitter.0.speed"), 2.0.into())),
            _ => None,
        };
        if let Some(command) = command {
            performer.command(&scene, command, 0.0).unwrap();
        }
        if frame == 15 {
            engine.edit(&["force.1.length=0.1"]);
        }
        engine.play_frame(&mut performer);
        moments.push(engine.moment());
    }
    assert!(
        engine.world.clock().dt < first_dt,
        "the step follows the stiffer spring"
    );
    let edited = scene.with_settings(&["force.1.length=0.1".into()]).unwrap();
    assert_eq!(engine.world.scene().to_toml(), edited.to_toml());

    let path = folder.path().join("show.take");
    take::save(&gpu, &path, &engine.journal_for_take().unwrap()).unwrap();
    let loaded = LoadedScene::file(&path).unwrap();
    assert!(loaded.scene == edited);
    let mut repeated = Engine::offscreen(&gpu, &loaded, QueueMode::Single).unwrap();
    repeated.advance_steps(24).unwrap();
    assert_eq!(repeated.moment(), moments[23]);

    for frame in [5, 17, 1, 10] {
        engine.go_to(moments[frame].1, Edits::Replay);
        assert_eq!(engine.moment(), moments[frame]);
    }
    // What is held now stays out of the replay, until a control moves.
    engine.play_frame(&mut performer);
    assert_eq!(engine.moment(), moments[11]);
    performer.command(&scene, Command::ReleaseAll, 0.0).unwrap();
    engine.play_frame(&mut performer);
    assert!(!engine.is_replaying() && engine.moment() != moments[12]);
}

#[test]
fn the_journal_keeps_none_of_the_curves_that_dragging_a_smoothing_makes() {
    let folder = tempfile::tempdir().unwrap();
    let scene = with_track(SHOW, folder.path(), 1.0, sounds::noise);
    let mut engine = window(&testing::gpu(), &scene, &Start::Emitters);
    for smoothing in [0.2, 0.3, 0.4] {
        engine.edit(&[&format!(
            "force.0.animate.acceleration.smoothing={smoothing}"
        )]);
    }
    let envelope = Envelope {
        smoothing: 0.3,
        ..Envelope::of(Signal::Sound(SoundSignal::Level))
    };
    let track = engine.world.drive().track.as_ref().unwrap();
    let curve = track.curve(SoundSignal::Level, &envelope);
    assert_eq!(Arc::strong_count(&curve), 2, "this one, and the track's");
}

/// Every live value of a scene, at one end of its slider.
fn all_at_an_end(scene: &Scene, end: usize) -> Vec<HeldValue> {
    let mut values = Vec::new();
    for (address, block) in scene.blocks() {
        for entry in block
            .entries
            .iter()
            .filter(|entry| block.check_live(entry).is_ok())
        {
            values.push(HeldValue {
                place: Place::of(address, entry),
                value: DVec3::splat(entry.param.range[end]),
            });
        }
    }
    values
}

#[test]
fn no_live_value_of_any_preset_asks_for_other_kernels_or_files() {
    let gpu = testing::gpu();
    // A world that runs nothing needs all that a scene does.
    let world = World::new(&gpu, true);
    for name in presets::names() {
        let scene = small(name, 5000);
        let needs = world.needs(&scene, None).unwrap();
        for end in [0, 1] {
            let mut driven = scene.clone();
            Drive::of_values(all_at_an_end(&scene, end).into()).apply_to(&mut driven);
            assert!(driven.is_driven() && driven.is_lit() == scene.is_lit());
            assert!(world.needs(&driven, None).unwrap() == needs, "{name}");
        }
    }
}

#[test]
fn driven_values_reach_the_picture_in_two_frames_and_neither_compile_nor_allocate() {
    let text = "bounds.kind = 'box'
        light.sun = 1.5
        force = [{ kind = 'wind', velocity = [0, 0, 0], grip = 10 }]
        [[system]]
        particles.count = 8
        look = { style = 'spheres', size = 0.1 }
        [[system]]
        particles.count = 8
        look.style = 'smoke'";
    let scene = scene(text);
    let gpu = testing::gpu();
    let mut engine = window(&gpu, &scene, &Start::Emitters);
    engine.history = None;
    engine.is_remote_controlled = true;
    let mut frame = |values: Vec<HeldValue>| {
        engine.begin_frame().unwrap();
        engine.drive(Some(values.into()), &Arc::default()).unwrap();
        engine.advance_live(FRAME_SECONDS).unwrap();
        engine.draw(Framing::new(UVec2::new(48, 32))).unwrap();
        engine.end_frame();
        let totals = gpu.totals();
        let pixels = engine.download_picture().unwrap().wait().unwrap().to_vec();
        (pixels, totals)
    };
    let held = |key, value: Value| {
        let place = place(key);
        let value = value.vector();
        vec![HeldValue { place, value }]
    };
    frame(Vec::new());
    let (still, _) = frame(Vec::new());
    let (at_rest, before) = frame(Vec::new());
    assert!(at_rest == still);
    assert!(
        frame(held("look.exposure", 2.0.into())).0 != still,
        "a look shows at once"
    );
    let gale = held("force.0.velocity", DVec3::new(100.0, 0.0, 0.0).into());
    frame(gale.clone());
    assert!(frame(gale).0 != still, "a force shows in the next frame");

    frame(all_at_an_end(&scene, 0));
    let (_, after) = frame(all_at_an_end(&scene, 1));
    assert_eq!(after.pipelines_built, before.pipelines_built);
    assert_eq!(after.bytes_allocated, before.bytes_allocated);
}

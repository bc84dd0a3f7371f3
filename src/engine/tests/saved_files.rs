//! Files that Motefield has saved, in `tests/fixtures`. Every later version must open them, so they
//! never change. `rewind.rs` and `tests/cli/files.rs` open the older ones.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::*;
use crate::engine::history::Input;
use crate::inputs::tests::place;
use crate::profile::report::Report;
use crate::scene::params::{Audio, AudioSource, Emitter, EmitterTrigger};

fn fixture(name: &str) -> PathBuf {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    Path::new(folder).join(name)
}

fn open(name: &str) -> LoadedScene {
    LoadedScene::file(&fixture(name)).unwrap()
}

/// A later version may add fields, but it must keep each old one.
#[track_caller]
fn assert_keeps(new: &Json, old: &Json, path: &str) {
    match old {
        Json::Object(fields) => {
            for (name, old) in fields {
                let path = format!("{path}.{name}");
                assert_keeps(new.get(name).expect(&path), old, &path);
            }
        }
        Json::Array(items) => {
            assert_eq!(new.as_array().map(Vec::len), Some(items.len()), "{path}");
            for (index, old) in items.iter().enumerate() {
                assert_keeps(&new[index], old, &format!("{path}.{index}"));
            }
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn a_scene_keeps_its_cues_its_crossfader_and_its_followers() {
    let scene = open("format-1-cues.toml").scene;
    let [calm, storm] = &scene.cues[..] else {
        panic!("it has two cues");
    };
    assert_eq!((calm.name.as_str(), calm.blend), ("Calm", 1.0));
    assert_eq!((storm.name.as_str(), storm.blend), ("Storm", 0.0));
    let controls = [storm.midi, scene.crossfader.midi];
    assert_eq!(
        controls.map(|control| control.unwrap().to_string()),
        ["note36", "cc1"]
    );
    assert_eq!(scene.crossfader_ends(), Some([1, 0]));

    let entry = |key| scene.find(&place(key)).unwrap().1;
    let held = ["force.0.acceleration", "camera.distance"].map(|key| entry(key).cue_value("Storm"));
    assert_eq!(held, [Some(3.0 * DVec3::X), Some(DVec3::splat(2.5))]);
    let follower = entry("look.exposure").follower().unwrap();
    let envelope = follower.envelope;
    assert_eq!(envelope.signal.to_string(), "bass");
    assert_eq!([envelope.attack, envelope.smoothing], [0.05, 0.3]);
    assert_eq!([follower.amount.x, follower.rest], [2.0, 0.25]);
    assert_eq!(scene.audio.get(Audio::SOURCE), AudioSource::Microphone);
    let sparks = &scene.systems[1].emitters[0];
    assert_eq!(sparks.get(Emitter::TRIGGER), EmitterTrigger::Beat);
}

#[test]
fn a_picture_keeps_its_scene_and_says_that_it_lacks_its_loaded_particles() {
    let loaded = open("format-1-picture.png");
    assert_eq!(loaded.scene, open("format-1-cues.toml").scene);
    assert!(loaded.warning.unwrap().contains("does not hold the points"));
}

/// It starts from two loaded particles at rest, and has 20 steps of 0.01 s. The knob is turned up
/// after 5 steps, a beat is heard after 8, and the cue is recalled after 10.
#[test]
fn a_take_repeats_its_values_and_its_signals() {
    let loaded = open("format-1-played.take");
    assert_eq!(loaded.scene, open("format-1-cues.toml").scene);
    let events = &loaded.take.as_ref().unwrap().events;
    let has = |is_kind: fn(&Input) -> bool| events.iter().any(|event| is_kind(&event.input));
    assert!(has(|input| matches!(input, Input::Values(_))));
    assert!(has(|input| matches!(input, Input::Signals(_))));

    let gpu = testing::gpu();
    let mut engine = Engine::offscreen(&gpu, &loaded, QueueMode::Async).unwrap();
    assert!(of_system(&engine.after(8), 1).is_empty());
    let bodies = engine.after(12);
    assert!(!of_system(&bodies, 1).is_empty());
    let pushed = of_system(&bodies, 0);
    assert_eq!([pushed[0].mass, pushed[1].mass], [2.0, 5.0]);
    for body in pushed {
        assert_near(body.velocity, [3.0 * 0.1, 0.0, 4.0 * 0.15], 1e-5);
    }
}

/// A snapshot's format, its header, and its arrays.
fn parts_of_snapshot(path: &Path) -> (u32, Json, Vec<u8>) {
    let file = std::fs::read(path).unwrap();
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap());
    let without_checksum = &file[16..file.len() - 8];
    let (header, arrays) = without_checksum.split_at(word(12) as usize);
    let mut header: Json = serde_json::from_slice(header).unwrap();
    // Its spelling may change.
    header["scene"] = Json::Null;
    (word(8), header, arrays.to_vec())
}

/// The first has loaded points with masses, and a second system with a shape. The other has a mesh.
/// The files that those came from are gone.
#[test]
fn snapshots_are_saved_again_with_all_that_they_held() {
    let gpu = testing::gpu();
    let folder = tempfile::tempdir().unwrap();
    let again = folder.path().join("again.mote");
    for (name, format) in [("format-2-systems.mote", 2), ("format-3-mesh.mote", 3)] {
        let loaded = open(name);
        let mut engine = Engine::offscreen(&gpu, &loaded, QueueMode::Async).unwrap();
        let state = engine.world.freeze(true).unwrap();
        save_state(&again, engine.world.scene(), &state).unwrap();
        let (old_format, old_header, old_arrays) = parts_of_snapshot(&fixture(name));
        let (_, header, arrays) = parts_of_snapshot(&again);
        assert_eq!(old_format, format);
        assert_keeps(&header, &old_header, name);
        assert!(arrays == old_arrays, "{name}");
    }
}

#[test]
fn a_windows_report_of_two_systems_keeps_every_field() {
    let path = fixture("format-1-window-report.json");
    let old: Json = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(old["systems"][1]["step_ms"].is_number() && old["latency_ms"]["median"].is_number());
    let report = Report::load(&path).unwrap();
    assert_keeps(&serde_json::to_value(report).unwrap(), &old, "report");
}

//! Sound, MIDI, OSC and cues, without a GPU or a device.

mod analysis;
mod midi;
mod osc;
mod performer;
mod playback;
pub mod sounds;

use std::time::Duration;

use glam::DVec3;

use super::{Drive, Performer, Waker};
use crate::scene::{Place, Scene};

fn scene(text: &str) -> Scene {
    Scene::parse(text, "test").unwrap()
}

pub fn place(key: &str) -> Place {
    Place::parse(&key.split('.').collect::<Vec<_>>()).unwrap()
}

/// The scene as the engine would run it.
fn driven(scene: &Scene, performer: &Performer) -> Scene {
    let drive = Drive {
        values: performer.values().into(),
        signals: performer.signals().clone(),
        track: None,
    };
    let mut driven = scene.clone();
    drive.apply_to(&mut driven);
    driven
}

fn played(scene: &Scene, performer: &Performer, key: &str) -> DVec3 {
    let driven = driven(scene, performer);
    let (_, entry) = driven.find(&place(key)).unwrap();
    entry.value_at(0.0).vector()
}

fn no_waker() -> Waker {
    Waker::new(|| {})
}

/// Polls another thread's work. The limit only ends a test that has already failed.
#[track_caller]
fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("gave up waiting for {what}");
}

use glam::DVec3;

use super::{place, played, scene};
use crate::inputs::{Command, CueChoice, Drive, Performer};
use crate::scene::params::{Audio, Camera, Vortex};
use crate::scene::{Scene, Section};

const SHOW: &str = "
camera.yaw = 170
look.animate.exposure.keys = [[0, 1]]
emitter = [{ mode = 'rate', rate = 1000 }]
force = [{ kind = 'drag' }, { kind = 'vortex', strength = 2, lift = 1 }]

[[cue]]
name = 'Storm'
blend = 2
set = { 'force.1.strength' = 10, 'camera.yaw' = -170, 'look.exposure' = 5, 'emitter.0.rate' = 4000 }

[[cue]]
name = 'Rise'
blend = 0
set.force.1.lift = 9";

struct Show {
    scene: Scene,
    performer: Performer,
}

impl Show {
    fn new() -> Self {
        Self {
            scene: scene(SHOW),
            performer: Performer::default(),
        }
    }

    /// Gives a command, and lets so many seconds pass.
    fn play(&mut self, command: Command, seconds: f64) {
        self.performer.command(&self.scene, command, 0.0).unwrap();
        self.wait(seconds);
    }

    fn wait(&mut self, seconds: f64) {
        self.performer.advance(&self.scene, None, seconds, 0.0);
    }

    fn values<const N: usize>(&self, keys: [&str; N]) -> [f64; N] {
        keys.map(|key| played(&self.scene, &self.performer, key).x)
    }
}

const NEXT: Command = Command::Recall(CueChoice::Next);

#[test]
fn a_cue_blends_smoothly_from_wherever_the_values_are() {
    const KEYS: [&str; 3] = ["force.1.strength", "camera.yaw", "look.exposure"];
    let mut show = Show::new();
    show.play(NEXT, 0.5);
    let part = 0.156_25;
    assert_eq!(
        show.values(KEYS),
        [2.0 + 8.0 * part, 170.0 + 20.0 * part, 1.0 + 4.0 * part]
    );
    show.wait(0.5);
    assert_eq!(show.values(KEYS), [6.0, 180.0, 3.0]);

    // A second recall sets out from the middle of the first.
    show.play(Command::Recall(CueChoice::Number(0)), 1.0);
    assert_eq!(show.values(KEYS), [8.0, 185.0, 4.0]);
    assert!(show.performer.is_moving());
    show.wait(5.0);
    assert_eq!(show.values(KEYS), [10.0, -170.0, 5.0]);
    assert!(!show.performer.is_moving());
}

#[test]
fn a_cue_looks_the_same_whichever_came_before_it() {
    const KEYS: [&str; 3] = ["force.1.strength", "force.1.lift", "force.0.coefficient"];
    let mut show = Show::new();
    show.play(Command::Set(place("force.0.coefficient"), 7.0.into()), 0.0);
    for (choice, expected) in [
        (CueChoice::Next, [10.0, 1.0, 7.0]),
        (CueChoice::Next, [2.0, 9.0, 7.0]),
        (CueChoice::Next, [2.0, 9.0, 7.0]),
        (CueChoice::Previous, [10.0, 1.0, 7.0]),
        (CueChoice::Previous, [10.0, 1.0, 7.0]),
    ] {
        show.play(Command::Recall(choice), 2.0);
        assert_eq!(show.values(KEYS), expected);
    }
    show.play(Command::Crossfade(0.25), 0.0);
    assert_eq!(show.values(KEYS), [8.0, 3.0, 7.0]);
    show.play(Command::ReleaseAll, 1.0);
    assert!(show.performer.values().is_empty());
}

#[test]
fn an_edit_takes_its_value_back_and_a_cue_keeps_to_its_block() {
    let mut show = Show::new();
    show.play(NEXT, 2.0);
    show.scene.camera.set(Camera::YAW, 30.0);
    show.wait(0.0);
    assert_eq!(
        show.values(["camera.yaw", "force.1.strength"]),
        [30.0, 10.0]
    );

    show.scene.list_mut(None, Section::Force).unwrap().remove(0);
    show.scene = scene(&show.scene.to_toml());
    assert_eq!(show.scene.forces[0].get(Vortex::STRENGTH), 2.0);
    show.play(Command::Recall(CueChoice::Number(0)), 2.0);
    assert_eq!(show.values(["force.0.strength"]), [10.0]);
}

#[test]
fn held_rates_follow_the_detail_as_written_ones_do() {
    let mut show = Show::new();
    show.play(NEXT, 2.0);
    let thinned = show.scene.scaled(0.25);
    let values = Drive::rescale(&show.performer.values(), &show.scene, &thinned);
    let value_of = |key| {
        values
            .iter()
            .find(|driven| driven.place == place(key))
            .unwrap()
            .value
    };
    assert_eq!(value_of("emitter.0.rate"), DVec3::splat(1000.0));
    assert_eq!(value_of("force.1.strength"), DVec3::splat(10.0));
    let (_, rate) = thinned.find(&place("emitter.0.rate")).unwrap();
    assert_eq!(rate.cue_value("Storm"), Some(DVec3::splat(1000.0)));
}

#[test]
fn the_clicker_goes_on_from_what_is_seen() {
    let mut show = Show::new();
    let present = |show: &Show| show.performer.cue_in(&show.scene);
    assert_eq!(present(&show), None);
    let as_written = show.scene.add_cue().unwrap();
    show.scene.cues.swap(0, as_written);
    show.play(NEXT, 2.0);
    assert_eq!(present(&show), Some(1));
    assert!(show.scene.rename_cue(1, "Lift"));
    assert_eq!(present(&show), Some(1));
    show.play(Command::Crossfade(0.2), 0.0);
    assert_eq!(present(&show), Some(0));
    show.play(Command::Crossfade(0.8), 0.0);
    show.play(NEXT, 2.0);
    assert_eq!(present(&show), Some(2));
}

#[test]
fn a_new_cue_leaves_the_volume_alone() {
    let mut show = Show::new();
    let cue = show.scene.add_cue().unwrap();
    show.scene.audio.set(Audio::VOLUME, 0.1);
    show.play(Command::Recall(CueChoice::Number(cue)), 2.0);
    assert_eq!(show.values(["audio.volume"]), [0.1]);
}

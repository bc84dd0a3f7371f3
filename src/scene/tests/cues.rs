//! Cues and followers in files.

use super::super::params::{Look, Vortex};
use super::super::{Scene, presets};

const SHOW: &str = r##"format = 1

[audio]
path = "song.ogg" # Side A

[[force]]
kind = "vortex"
animate.strength = { input = "bass", amount = 5 }

# The opening.
[[cue]]
name = "Calm"
midi = "note36"

[cue.set]
"force.0.lift" = 1 # Gently
"look.background" = "#102030"

[[cue]]
set.force.0.lift = 4
"##;

fn parse(text: &str) -> Scene {
    Scene::parse(text, "show.toml").unwrap()
}

#[test]
fn saving_keeps_the_text_and_an_edit_keeps_its_comments() {
    let mut scene = parse(SHOW);
    assert_eq!(scene.to_toml(), SHOW);
    let lift = scene.forces[0].entry_mut(Vortex::LIFT.name).unwrap();
    lift.set_cue_value("Calm", Some(glam::DVec3::splat(2.0)));
    assert!(scene.rename_cue(0, "Still \"Water\"") && !scene.rename_cue(0, "Cue 2"));
    scene.crossfader.to = "Cue 2".into();
    let saved = scene.to_toml();
    assert!(saved.contains("\"force.0.lift\" = 2 # Gently") && saved.contains("# The opening."));
    assert!(parse(&saved) == scene);

    scene.remove_cue(1);
    scene.remove_cue(0);
    let saved = scene.to_toml();
    assert!(!saved.contains("cue") && parse(&saved) == scene, "{saved}");
}

#[test]
fn a_cue_of_any_preset_reads_back_and_changes_nothing_else() {
    for name in presets::names() {
        let mut scene = presets::scene(name).unwrap();
        let was_lit = scene.is_lit();
        let cue = scene.add_cue().unwrap();
        assert!(scene.values_of_cue(cue).len() > 20, "{name}");
        assert!(parse(&scene.to_toml()) == scene, "{name}");
        assert_eq!(scene.is_lit(), was_lit, "{name}");
    }
}

#[test]
fn a_cue_can_hold_one_systems_look_and_can_ask_for_the_light() {
    let scene = parse("system = [{}, {}]\ncue = [{ set.system.1.look.size = 0.1 }]");
    let looks = [0, 1].map(|system| scene.look_of(system));
    let sizes = looks.map(|look| look.entry(Look::SIZE.name).unwrap().cue_value("Cue 1"));
    assert_eq!(sizes, [None, Some(glam::DVec3::splat(0.1))]);
    assert!(parse("cue = [{ set.light.sun = 2 }]").is_lit());
}

#[test]
fn settings_reach_cues_and_followers() {
    let settings = [
        "cue.1.blend=3",
        "crossfader.midi=cc1",
        "force.0.animate.strength.input=mid",
    ];
    let scene = parse(SHOW)
        .with_settings(&settings.map(String::from))
        .unwrap();
    assert_eq!(scene.cues[1].blend, 3.0);
    assert_eq!(scene.crossfader.midi.unwrap().to_string(), "cc1");
    let follower = scene.forces[0].entries[0].follower().unwrap();
    assert_eq!(follower.envelope.signal.to_string(), "mid");
}

#[test]
fn mistakes_are_refused_with_their_line_and_what_is_valid() {
    for (text, expected) in [
        (
            "look.animate.bloom = { input = 'base', amount = 1 }",
            "did you mean `bass`",
        ),
        (
            "look.animate.bloom = { input = 'bass' }",
            "needs an `amount`",
        ),
        (
            "look.animate.bloom = { input = 'bass', amount = [1, 2, 3] }",
            "must be a number",
        ),
        (
            "look.animate.bloom = { input = 'bass', amount = 1, smoothing = -1 }",
            "from 0 to 60",
        ),
        (
            "look.animate.bloom = { input = 'bass', amount = 1, period = 1 }",
            "unknown key `period`",
        ),
        (
            "time.animate.dt = { input = 'bass', amount = 1 }",
            "cannot be animated",
        ),
        ("cue = [{ set.look.blom = 1 }]", "did you mean `bloom`"),
        ("cue = [{ set.look.bloom = 2 }]", "must be from 0 to 1"),
        (
            "cue = [{ set.force.0.strength = 2 }]",
            "is not in this scene",
        ),
        ("cue = [{ set.audio.path = 'a.wav' }]", "cannot be set live"),
        (
            "cue = [{ name = 'A' }, { name = 'A' }]",
            "two cues are named \"A\"",
        ),
        ("cue = [{ midi = 'pad1' }]", "such as cc7"),
        ("cue = [{ blend = -1 }]", "from 0 to 3600"),
        ("cue = [{ fade = 1 }]", "unknown key `cue.0.fade`"),
        ("crossfader.from = 'Calm'", "names no cue \"Calm\""),
    ] {
        let error = Scene::parse(&format!("\n{text}"), "show.toml").unwrap_err();
        let message = error.to_string();
        assert!(
            message.starts_with("show.toml:2:") && message.contains(expected),
            "{message}"
        );
    }
}

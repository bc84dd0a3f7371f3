mod cues;
mod paths;
mod scramble;
mod systems;

use proptest::prelude::*;
use scramble::Scrambler;

use super::params::{Attractor, Emitter, Liquid, Look};
use super::*;
use crate::error::Refusal;
use crate::testing::property;

fn refusal(text: &str) -> String {
    let error = Scene::parse(text, "my.toml").unwrap_err();
    assert!(error.is::<Refusal>());
    error.to_string()
}

#[test]
fn every_parameter_has_help_and_a_default_on_its_slider() {
    for param in Section::ALL
        .iter()
        .flat_map(|section| section.kinds())
        .flat_map(|kind| &kind.params)
    {
        assert!(param.help.ends_with('.'), "{}", param.name);
        if let Value::Number(default) = param.default {
            assert!(
                (param.range[0]..=param.range[1]).contains(&default),
                "{}",
                param.name
            );
        }
    }
}

#[test]
fn every_preset_is_described_has_sliders_on_top_and_saves_as_it_stands() {
    for name in presets::names() {
        let scene = presets::scene(name).unwrap();
        assert!(
            !scene.title().is_empty() && !scene.description().is_empty(),
            "{name}"
        );
        assert!(
            name.starts_with("bench-")
                || scene
                    .blocks()
                    .any(|(_, block)| block.entries.iter().any(|entry| entry.featured)),
            "{name}"
        );
        assert_eq!(scene.to_toml(), presets::text(name).unwrap());
    }
}

#[test]
fn a_refusal_names_the_file_the_line_the_key_and_the_way_out() {
    let cases = [
        (
            "\n[[force]]\nkind = 'attractor'\nstrenght = 1",
            "my.toml:4: unknown key `force.0.strenght`; did you mean `strength`?",
        ),
        (
            "[[force]]\nkind = 'gravty'",
            "my.toml:2: `force.0.kind` cannot be \"gravty\"; did you mean `gravity`?",
        ),
        (
            "[particle]\ncount = 1",
            "my.toml:1: unknown key `particle`; did you mean `particles`?",
        ),
        (
            "[time]\ndt = 'fast'",
            "my.toml:2: `time.dt` must be a number, not text",
        ),
        (
            "[time]\ndt = nan",
            "my.toml:2: `time.dt` must be a finite number, not NaN",
        ),
        (
            "[time]\ndt = -1",
            "my.toml:2: `time.dt` must be from 0 to 1e15, not -1",
        ),
        (
            "particles.count = 0",
            "my.toml:1: `particles.count` must be from 1 to 4000000000, not 0",
        ),
        (
            "particles.count = 2.5",
            "my.toml:1: `particles.count` must be a whole number, not 2.5",
        ),
        (
            "[bounds]\nkind = 'box'\nmin = [0, 2, 0]",
            "my.toml:3: `bounds.min` must be below `bounds.max` on every axis",
        ),
        (
            "[bounds]\nmin = [0, 0, 0]",
            "my.toml:2: `bounds.min` needs `kind = \"box\"` or `kind = \"wrap\"` beside it",
        ),
        (
            "camera.target = [1, 2]",
            "my.toml:1: `camera.target` must be three numbers, such as [0, 1, 0], not 2",
        ),
        ("seed = 1\nSeed = 2", "my.toml:2: `Seed` is given twice"),
        (
            "novelty = 1\nformat = 2",
            "my.toml:2: `format` is 2, and this version reads format 1; update Motefield",
        ),
        (
            "time.animate.dt = { amplitude = 1 }",
            "my.toml:1: `time.animate.dt` cannot be animated",
        ),
        (
            "look.animate.bloom = { keys = [[0, 2]] }",
            "my.toml:1: `look.animate.bloom` has a key whose value must be from 0 to 1, not 2",
        ),
        (
            "[[force]]\nkind = 'custom'\ncode = '''\nlet a = 1.0;\nreturn b;\n'''",
            "my.toml:5: `force.0.code`, line 2, column 8: no definition in scope for identifier: `b`",
        ),
    ];
    cases
        .into_iter()
        .for_each(|(text, message)| assert_eq!(refusal(text), message));
    assert!(refusal("\n\nseed = = 1").starts_with("my.toml:3: not valid TOML at `seed = = 1`"));
    assert!(
        refusal(&"[[force]]\nkind = 'drag'\n".repeat(33))
            .starts_with("my.toml:65: a scene may have at most 32")
    );
    assert!(refusal(&"#".repeat((1 << 20) + 1)).contains("over 1 MiB"));
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = "[[force]]\nkind = 'gravity'\nacceleration = [0.0, -2.0, 0.0]\n[[emitter]]\ncolor = '#ff0000'\nspeed_variation = 1.0\n[particles]\ncount = 2000";
    let saved = "\u{feff}[[Force]]\r\nKind = 'Gravity'\r\nacceleration = [0, -2, 0]\r\n[emitter]\r\ncolour = 'F00'\r\nspeed-variation = 1\r\n[particles]\r\ncount = '2k'";
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [
        saved.as_bytes().to_vec(),
        saved.replace("\r\n", "\r").into_bytes(),
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(
            Scene::load(file.path()).unwrap(),
            Scene::parse(clean, "").unwrap()
        );
    }
}

#[test]
fn saving_keeps_comments_with_their_blocks() {
    let text = "# Mine\nformat = 1\n\n# first\n[[force]]\nkind = 'drag'\n\n# second\n[[force]]\nkind = 'attractor'\nStrength = 2 # strong\n\n[look] # pretty\nbloom = 0.50\n";
    let mut scene = Scene::parse(text, "").unwrap();
    scene.forces.remove(0);
    scene.forces[0].set(Attractor::STRENGTH, 3.5);
    scene.look.set(Look::EXPOSURE, 1.0);
    assert_eq!(
        scene.to_toml(),
        "# Mine\nformat = 1\n\n# second\n[[force]]\nkind = 'attractor'\nStrength = 3.5 # strong\n\n[look] # pretty\nbloom = 0.50\nexposure = 1\n"
    );
}

#[test]
fn any_valid_scene_saves_and_loads_unchanged() {
    let odd = [
        "",
        "system = [{ look.size = 1, emitter = [{}] }, { name = 'B', look.animate.streak.amplitude = 1 }]",
        "force = [{ kind = 'drag' }]\nlook = { Bloom = 0.1 }\ncamera.yaw = 3",
        "[force]\nkind = 'custom'\ncode = 'return vec3f(a);'\n[force.params.a]\nvalue = 1\n[force.animate.a]\namplitude = 2\n[bounds]\nkind = 'none'\nmin = [-4, -4, -4]",
    ];
    let sources: Vec<_> = presets::names()
        .into_iter()
        .filter_map(presets::text)
        .chain(odd.repeat(6))
        .collect();
    property(
        150,
        (prop::sample::select(sources), any::<u64>()),
        |(source, seed)| {
            let mut scene = Scene::parse(source, "").unwrap();
            for round in 0..2 {
                Scrambler::new(seed ^ round).scramble(&mut scene);
                let text = scene.to_toml();
                let loaded =
                    Scene::parse(&text, "saved").unwrap_or_else(|error| panic!("{error}\n{text}"));
                for ((_, saved), (_, loaded)) in scene.blocks().zip(loaded.blocks()) {
                    assert!(
                        saved == loaded,
                        "{saved:#?}\nbecame {loaded:#?}\nthrough\n{text}"
                    );
                }
                assert!(scene == loaded);
                scene = loaded;
            }
        },
    );
}

#[test]
fn damaged_text_is_read_or_refused_but_never_panics() {
    property(
        400,
        (
            prop::sample::select(presets::names()),
            any::<prop::sample::Index>(),
            0..12usize,
            "[]\\[{}=.,\"'\n0-9a-z-]{0,3}",
        ),
        |(name, at, cut, insert)| {
            let mut text = presets::text(name).unwrap().to_owned();
            let at = at.index(text.len());
            text.replace_range(at..text.len().min(at + cut), &insert);
            match Scene::parse(&text, "x") {
                Ok(scene) => assert_eq!(Scene::parse(&scene.to_toml(), "x").unwrap(), scene),
                Err(error) => assert!(error.to_string().starts_with("x:")),
            }
        },
    );
}

#[test]
fn settings_edit_add_and_change_kinds() {
    let with = |text: &str, settings: &[&str]| {
        Scene::parse(text, "").unwrap().with_settings(
            &settings
                .iter()
                .map(|setting| setting.to_string())
                .collect::<Vec<_>>(),
        )
    };
    let settings = [
        "time.dt=0.01",
        "force.0.params.k=2",
        "force.1.kind=drag",
        "force.1.coefficient=3",
        "model.kind=liquid",
        "emitter.0.radius=2",
        "camera.target=[1, 2, 3]",
    ];
    let custom = |k| {
        format!(
            "{{ kind = 'custom', code = 'return k * position;', params.k = {{ value = {k}, min = 0, max = 5 }} }}"
        )
    };
    let expected = format!(
        "time.dt = 0.01\nmodel.kind = 'liquid'\nemitter.radius = 2\ncamera.target = [1, 2, 3]\nforce = [{}, {{ kind = 'drag', coefficient = 3 }}]",
        custom(2)
    );
    assert_eq!(
        with(
            &format!(
                "force = [{}]\nmodel = {{ kind = 'grains', radius = 1 }}",
                custom(1)
            ),
            &settings
        )
        .unwrap(),
        Scene::parse(&expected, "").unwrap()
    );
    for (setting, message) in [
        ("force.3.strength=1", "has 0 of `force`"),
        ("tim.dt=1", "did you mean `time`"),
        ("time.dtt=1", "did you mean `dt`"),
        ("time.dt", "KEY=VALUE"),
        ("time.dt=-1", "must be from 0"),
    ] {
        assert!(
            with("", &[setting])
                .unwrap_err()
                .to_string()
                .contains(message),
            "{setting}"
        );
    }
}

#[test]
fn rescaling_keeps_the_volume_and_the_share_born_each_second() {
    let mut scene = Scene::parse(
        "particles.count = 1000\nmodel = { kind = 'liquid', spacing = 0.1 }\nemitter.rate = 10",
        "",
    )
    .unwrap();
    scene.rescale(8000);
    assert_eq!(
        (
            scene.systems[0].model.get(Liquid::SPACING),
            scene.systems[0].emitters[0].get(Emitter::RATE)
        ),
        (0.05, 80.0)
    );
    assert_eq!(
        ["200k", "1.5M", "16_777_216"].map(|text| parse_count(text).unwrap()),
        [200_000, 1_500_000, 16_777_216]
    );
    assert!(
        ["0", "-1", "1.5", "k", "nan", "5G"]
            .iter()
            .all(|text| parse_count(text).is_err())
    );
}

#[test]
fn a_snippet_may_loop_a_little_and_call_the_helpers() {
    let fine = [
        "var sum = vec3f(); for (var i = 0; i < 4; i++) { for (var j = 1u; j <= 8u; j += 2u) { sum += curl_noise(position * f32(j), time); } } return sum;",
        "const N = 3; var sum = 0.0; for (var x = 0.5; x < f32(N); x += 1.0) { if x > age { break; } sum += noise(velocity * x); } return vec3f(sum);",
        "/* { /* nested } */ */ return vec3f(); // }",
    ];
    fine.into_iter()
        .for_each(|code| snippet::check(code, &[]).unwrap());
}

#[test]
fn a_snippet_that_could_hang_or_reach_out_is_refused() {
    let refused = [
        ("loop {}", "a loop must count"),
        ("while age > 0.0 {}", "a loop must count"),
        ("for (var i = 0; i < 1000; i++) {}", "a loop must count"),
        ("for (var i = 0; i < i32(age); i++) {}", "a loop must count"),
        ("for (var i = 0; i < 4; i++) { i--; }", "a loop must count"),
        (
            "for (var i = 0; i < 4; i++) { let p = &i; *p = 0; }",
            "a loop must count",
        ),
        ("for (var i = 0; i < 4; i += 0) {}", "a loop must count"),
        (
            "for (var x = 1e9; x <= 1e9; x += 1.0) {}",
            "a loop must count",
        ),
        (
            "var i = 0; let stale = i; loop { if stale < 4 {} else { break; } continuing { i++; } }",
            "a loop must count",
        ),
        (
            "var i = 0; if age > 0.0 { i = -2000000000; } for (; i < 4; i++) {}",
            "a loop must count",
        ),
        (
            "var s = 0.0; for (var i = 0; i < 64; i++) { for (var j = 0; j < 64; j++) { s += noise(position); } }",
            "too much work",
        ),
        (
            "var big: array<f32, 100000>; big[i32(age)] = 1.0;",
            "more than 1024 bytes",
        ),
        ("_ = front_positions[0];", "no definition in scope"),
        (
            "_ = arrayLength(&front_positions);",
            "no definition in scope",
        ),
        (
            "var own: array<f32>; _ = arrayLength(&own);",
            "can't be stored",
        ),
        ("return vec3f(); } fn other() -> vec3f {", "closes nothing"),
        ("// \r } fn other() -> vec3f {", "closes nothing"),
        ("workgroupBarrier();", "cannot use this statement"),
        ("\n#include sim/step\n", "cannot include"),
        (&"1+".repeat(9000), "over 16 KiB"),
    ];
    for (code, reason) in refused {
        let error = snippet::check(&format!("{code} return vec3f();"), &[]).unwrap_err();
        assert!(error.message.contains(reason), "{code}: {error}");
    }
    // The deepest expression that fits must not overflow the compiler's stack,
    // whatever the verdict.
    let _ = snippet::check(&format!("return vec3f({}age);", "age+".repeat(4000)), &[]);
}

#[test]
fn setting_one_axis_of_an_oscillator_leaves_every_digit_of_the_others() {
    let text = "[[collider]]\nkind = 'box'\nposition = [-3.6, 0.9, 0]\nanimate.position = { amplitude = [0.7, 0, 0], period = 3 }";
    let mut scene = Scene::parse(text, "").unwrap();
    let entry = scene.colliders[0].entry_mut("position").unwrap();
    for step in 1..50 {
        let time = 0.137 * f64::from(step);
        let raised = entry.value_at(time).vector().with_y(time);
        entry.set_at(time, Value::Vector(raised));
        assert_eq!(entry.value.vector().to_array(), [-3.6, time, 0.0]);
    }
}

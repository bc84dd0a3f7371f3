//! Pictures, SVG and text as shapes.

use super::{Outcome, Sandbox};

/// The exported rows' x, y and red.
fn particles(sandbox: &Sandbox) -> Vec<[f64; 3]> {
    let row = |line: &str| {
        let fields: Vec<f64> = line.split(',').map(|text| text.parse().unwrap()).collect();
        [fields[1], fields[2], fields[8]]
    };
    sandbox.read("o.csv").lines().skip(1).map(row).collect()
}

fn simulate(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let outcome = sandbox.run(&format!("simulate {arguments} --steps 0 --out o.csv"));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome
}

#[test]
fn a_ground_is_left_out_with_a_note_unless_it_is_kept() {
    let sandbox = Sandbox::new();
    let logo = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 4 4'>\
        <rect width='4' height='4' fill='white'/><rect x='1' y='1' width='2' height='1'/></svg>";
    sandbox.write("logo.svg", logo);
    sandbox.write("empty.toml", "particles.count = 500");
    sandbox.write(
        "emitter.toml",
        "particles.count = 500\n[[emitter]]\nkind = 'file'\npath = 'logo.svg'",
    );
    for (arguments, keep) in [
        ("empty.toml --from logo.svg", "--keep-ground"),
        ("emitter.toml", "--set emitter.0.keep_ground=true"),
    ] {
        let notes = simulate(&sandbox, arguments).stderr;
        assert!(notes.contains("`keep_ground`") && notes.contains("--keep-ground"));
        let mark = particles(&sandbox);
        assert_eq!(mark.len(), 500);
        assert!(
            mark.iter()
                .all(|[_, y, red]| y.abs() < 0.51 && *red == 255.0)
        );

        let notes = simulate(&sandbox, &format!("{arguments} {keep}")).stderr;
        assert!(!notes.contains("ground"), "{notes}");
        assert!(particles(&sandbox).iter().any(|[_, y, _]| *y < -0.9));
    }
}

#[test]
fn text_needs_no_installed_font_and_names_what_it_cannot_draw() {
    let sandbox = Sandbox::new();
    let scene = |text: &str| {
        format!(
            "particles.count = 500\n[[emitter]]\nkind = 'text'\ncolor = '#102030'\ntext = '{text}'"
        )
    };
    sandbox.write("plain.toml", scene("Café"));
    sandbox.write("mixed.toml", scene("Caf日é本"));
    let folder = sandbox.path("no-fonts");
    sandbox.write(
        "fonts.conf",
        format!("<fontconfig><dir>{}</dir></fontconfig>", folder.display()),
    );
    let without_fonts = [("FONTCONFIG_FILE", "fonts.conf")];

    assert!(!simulate(&sandbox, "plain.toml").stderr.contains("warning"));
    let plain = particles(&sandbox);
    assert!(plain.iter().all(|[.., red]| *red == 16.0));
    for command in [
        "check mixed.toml",
        "simulate mixed.toml --steps 0 --out o.csv",
    ] {
        let outcome = sandbox.run_with(command, &without_fonts);
        let warning = "warning: emitter 0: no font has a glyph for 日 (U+65E5), 本 (U+672C)";
        assert!(outcome.stderr.contains(warning), "{}", outcome.stderr);
        outcome.succeeds();
    }
    assert!(particles(&sandbox) == plain);
}

#[test]
fn a_font_file_is_found_beside_its_scene() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("show")).unwrap();
    sandbox.write(
        "show/title.toml",
        "[[emitter]]\nkind = 'text'\nfont_file = 'title.ttf'",
    );
    let check = || sandbox.run("check show/title.toml");
    check().fails(2, "title.ttf: there is no such file");
    sandbox.write("show/title.ttf", "not a font");
    check().fails(2, "is not a TrueType or OpenType font");
    sandbox.write("show/title.ttf", epaint_default_fonts::HACK_REGULAR);
    check().succeeds();
}

//! The three jobs of docs/window.md, from File → New to their result, in a real window.

use crate::desktop::{Desktop, Window};
use crate::video::probe;
use crate::{Outcome, SMALL, Sandbox, eventually};

type Point = (u32, u32);

const ADD: Point = (323, 80);
/// In its menu.
const TAP: Point = (320, 123);
const FLOATING_BALL: Point = (320, 167);
const FLAME: Point = (320, 189);
const SPARKS: Point = (320, 233);
const MESH_OBSTACLE: Point = (320, 299);
const SAND: Point = (320, 321);
const WORD: Point = (320, 365);
const MORPH: Point = (320, 409);
const LEAST_DETAIL: Point = (56, 648);
/// The middle of the picture.
const PICTURE: Point = (632, 298);

impl Window<'_> {
    fn click(&self, (x, y): Point) {
        self.act_until_idle(&format!("mousemove --window WINDOW {x} {y} click 1"));
    }

    fn keys(&self, keys: &[&str]) {
        for key in keys {
            self.act_until_idle(&format!("key {key}"));
        }
    }

    /// It does not wait for the new kernels, so that those between two parts are never built.
    fn add(&self, part: Point) {
        for (x, y) in [ADD, part] {
            self.act(&[&format!("mousemove --window WINDOW {x} {y} click 1")]);
        }
    }

    /// A field, or the dialog that a button opens.
    fn fill_in(&self, field: Point, text: &str, leave_with: &str) {
        self.click(field);
        self.desktop.xdotool("key ctrl+a");
        self.act_until_idle(&format!("type {text}"));
        self.keys(&[leave_with]);
    }

    /// Returns the file's text.
    fn save(&self, key: &str, path: &str) -> String {
        self.answer_dialog(key, path);
        let file = self.desktop.sandbox.path(path);
        let bytes = eventually(path, || std::fs::read(&file).ok());
        String::from_utf8_lossy(&bytes).into()
    }
}

/// Paused, with an empty scene, at the least detail.
fn new_scene(desktop: &Desktop) -> Window<'_> {
    let window = desktop.open(&format!("{SMALL} --size 900x720"), "");
    window.act_until_idle("key ctrl+n space");
    window.wait_for_title("untitled");
    window.click(LEAST_DETAIL);
    window
}

/// The sums of red, green and blue.
fn light_in(picture: &image::RgbImage) -> [u32; 3] {
    [0, 1, 2].map(|channel| {
        picture
            .pixels()
            .map(|pixel| u32::from(pixel[channel]))
            .sum()
    })
}

fn frame_of_video(sandbox: &Sandbox, name: &str, frame: u32) -> image::RgbImage {
    let arguments =
        format!("-v error -y -i {name} -vf select=eq(n\\,{frame}) -frames:v 1 frame.png");
    let output = sandbox.tool("ffmpeg").args(arguments.split(' ')).output();
    Outcome::from(output.unwrap()).succeeds();
    sandbox.picture("frame.png")
}

#[test]
fn an_opener_morphs_a_name_into_a_logo_under_a_camera_move_and_is_exported() {
    const TEXT: Point = (200, 340);
    const BROWSE: Point = (277, 372);
    const EXPORT_TO: Point = (170, 169);
    const EXPORT_WIDTH: Point = (170, 246);
    const EXPORT_HEIGHT: Point = (170, 273);
    const EXPORT: Point = (38, 463);
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    let red_ring = r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">
        <circle cx="20" cy="20" r="15" fill="none" stroke="red" stroke-width="6"/></svg>"#;
    sandbox.write("logo.svg", red_ring);
    let window = new_scene(&desktop);
    window.add(WORD);
    window.fill_in(TEXT, "Fest", "Escape");
    window.keys(&["Home", "k", "Right"]);
    window.add(MORPH);
    window.fill_in(BROWSE, "logo.svg", "Return");
    window.keys(&["Right"]);
    let (x, y) = PICTURE;
    window.act_until_idle(&format!(
        "mousemove --window WINDOW {} {y} click --repeat 4 5",
        x + 200
    ));
    window.keys(&["k", "ctrl+shift+e"]);
    window.fill_in(EXPORT_TO, "3", "Return");
    window.fill_in(EXPORT_WIDTH, "96", "Return");
    window.fill_in(EXPORT_HEIGHT, "64", "Return");
    window.click(EXPORT);
    eventually("the video", || {
        sandbox.path("untitled.mp4").exists().then_some(())
    });
    let saved = window.save("ctrl+s", "opener.toml");
    window.quit().succeeds();

    let stream = probe(sandbox, "untitled.mp4", "stream=width,height,nb_frames");
    assert_eq!(stream.trim(), "96,64,180");
    let [red, _, blue] = light_in(&frame_of_video(sandbox, "untitled.mp4", 30));
    assert!(blue > red, "the name is blue");
    let [red, _, blue] = light_in(&frame_of_video(sandbox, "untitled.mp4", 179));
    assert!(red > blue, "the logo is red");
    let scene: toml_edit::DocumentMut = saved.parse().unwrap();
    let keys = scene["camera"]["animate"]["distance"]["keys"]
        .as_array()
        .unwrap();
    let distances = keys
        .iter()
        .map(|key| key.as_array().unwrap().get(1).unwrap().to_string());
    let distances: Vec<f64> = distances.map(|text| text.trim().parse().unwrap()).collect();
    assert!(
        matches!(distances[..], [near, far] if near < far) && saved.contains("Fest"),
        "{saved}"
    );
}

#[test]
fn a_lecture_is_rewound_shown_again_and_kept_as_a_take() {
    const BROWSE: Point = (277, 359);
    const STEPS: &str = "key --repeat 4 period";
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    let tetrahedron = "v 0 0 0\nv 2 0 0\nv 1 0 2\nv 1 1 1\nf 1 2 3\nf 1 4 2\nf 2 4 3\nf 3 4 1\n";
    sandbox.write("rock.obj", tetrahedron);
    let window = new_scene(&desktop);
    window.add(MESH_OBSTACLE);
    window.fill_in(BROWSE, "rock.obj", "Return");
    for part in [FLOATING_BALL, TAP, SAND] {
        window.add(part);
    }
    window.keys(&["r"]);
    window.act_until_idle(STEPS);
    let first_time = window.save("ctrl+e", "first.csv");

    window.keys(&["F5", "BackSpace"]);
    assert!(window.save("ctrl+e", "start.csv") != first_time);
    window.act_until_idle(STEPS);
    assert!(window.save("ctrl+e", "again.csv") == first_time);

    window.keys(&["Home", "F8"]);
    window.wait_for_title("untitled (unsaved)");
    assert!(window.save("ctrl+e", "loaded.csv") == first_time);
    window.save("ctrl+t", "lecture.take");
    window.quit().succeeds();

    sandbox
        .run("simulate lecture.take --steps 4 --out take.csv")
        .succeeds();
    assert!(sandbox.read("take.csv") == first_time);
    sandbox
        .run("render lecture.take --set seed=2 --out a.png")
        .fails(2, "a take repeats what was played");
    let take = std::fs::read(sandbox.path("lecture.take")).unwrap();
    sandbox.write("cut.take", &take[..take.len() / 2]);
    sandbox
        .run("render cut.take --out a.png")
        .fails(2, "cut.take is damaged");
}

#[test]
fn a_campfire_is_placed_by_hand_saved_and_opened_elsewhere() {
    const FLAME_HANDLE: Point = (632, 383);
    let desktop = Desktop::new();
    let window = new_scene(&desktop);
    window.add(FLAME);
    let unmoved = window.save("ctrl+shift+s", "unmoved.toml");
    let (x, y) = FLAME_HANDLE;
    window.act_until_idle(&format!("mousemove --window WINDOW {x} {y} mousedown 1"));
    window.act_until_idle(&format!("mousemove --window WINDOW {} {y}", x + 60));
    window.act_until_idle("mouseup 1");
    assert_ne!(window.save("ctrl+shift+s", "moved.toml"), unmoved);
    window.add(SPARKS);
    let saved = window.save("ctrl+alt+s", "camp/fire.toml");
    window.quit().succeeds();

    let elsewhere = Sandbox::new();
    elsewhere.write("fire.toml", saved);
    let render = "render fire.toml --frames 5 --fps 10 --size 96x64 --out fire.png";
    elsewhere.run(render).succeeds();
    let picture = elsewhere.picture("fire.png");
    let brightest = picture
        .enumerate_pixels()
        .max_by_key(|(_, _, pixel)| pixel[0]);
    let (x, _, pixel) = brightest.unwrap();
    assert!(
        x > 50 && pixel[0] > 200 && pixel[0] > pixel[2],
        "{pixel:?} at {x}"
    );
}

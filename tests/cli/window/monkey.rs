//! A seeded monkey at a real window, on a device that fails.
//! `MONKEY_WINDOWS=20` is the long form, and `MONKEY_SEED` varies it.
//!
//! It edits the scene's file, which the window takes in, and learns what runs from quick saves.
//! A fault can swallow a key or refuse an edit, so an action counts only once its effect is seen.

#![expect(clippy::print_stdout, reason = "a failure shows what led to it")]

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::desktop::{Desktop, Window};
use crate::eventually;

const QUICK_SAVE: &str = "home/motefield/quick-save.mote";
const RECOVERY_FOLDER: &str = "home/motefield/unsaved";
/// A shadow map fits, and the positions of [`TOO_MANY`] particles do not.
const MEMORY_LIMIT: &str = "largest-allocation=5000000";
const TOO_MANY: u32 = 400_000;
/// After this long an action is given up. It is then taken again, so no test fails by it.
const PATIENCE: Duration = Duration::from_secs(4);
const MAX_ACTIONS: usize = 400;

const SHOW: &str = "
look = { bloom = 0, background = '#000000' }
force = [{ kind = 'gravity' }]
cue = [
    { blend = 0, set = { 'look.background' = '#ff0000', 'force.0.acceleration' = [1, 0, 0] } },
    { blend = 0, set = { 'look.background' = '#0000ff', 'force.0.acceleration' = [0, 1, 0] } },
]";
const BODY: &str = "[[collider]]\nkind = 'sphere'\nradius = 0.1\ndensity = 500";
const MESH: &str = "[[collider]]\nkind = 'mesh'\npath = 'splinter.obj'";
/// None of these changes the document.
const PLAYING_KEYS: [&str; 10] = [
    "Next",
    "Prior",
    "Home",
    "End",
    "BackSpace",
    "comma",
    "space",
    "r",
    "l l",
    "F2 F2",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    AddASystem,
    RemoveASystem,
    AddABody,
    RemoveABody,
    AddAMesh,
    RemoveAMesh,
    AskForTooMuch,
    Rewind,
    RecallACue,
    Crossfade,
    OpenTheOutput,
    CloseTheOutput,
    PressSeveralKeys,
}

const ACTIONS: [Action; 13] = [
    Action::AddASystem,
    Action::RemoveASystem,
    Action::AddABody,
    Action::RemoveABody,
    Action::AddAMesh,
    Action::RemoveAMesh,
    Action::AskForTooMuch,
    Action::Rewind,
    Action::RecallACue,
    Action::Crossfade,
    Action::OpenTheOutput,
    Action::CloseTheOutput,
    Action::PressSeveralKeys,
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Contents {
    has_second_system: bool,
    has_body: bool,
    has_mesh: bool,
}

impl Contents {
    fn of_snapshot(header: &Value) -> Self {
        Self {
            has_second_system: header["systems"].as_array().unwrap().len() == 2,
            has_body: header["bodies"]["count"] == 1,
            has_mesh: header["meshes"].is_array(),
        }
    }

    /// The title tells one edit from another.
    fn to_toml(self, title: &str, count: u32) -> String {
        let mut text = format!("title = '{title}'{SHOW}\n[[system]]\nparticles.count = {count}\n");
        for (is_there, part) in [
            (self.has_second_system, "[[system]]\nparticles.count = 9"),
            (self.has_body, BODY),
            (self.has_mesh, MESH),
        ] {
            if is_there {
                text += &format!("{part}\n");
            }
        }
        text
    }
}

fn setting(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |text| text.parse().expect(variable))
}

struct Dice {
    seed: u64,
    throws: u64,
}

impl Dice {
    fn pick(&mut self, count: usize) -> usize {
        self.throws += 1;
        xxhash_rust::xxh3::xxh3_64_with_seed(&self.throws.to_le_bytes(), self.seed) as usize % count
    }
}

struct Monkey<'a> {
    window: Window<'a>,
    dice: Dice,
    osc_port: String,
    stderr: Arc<Mutex<String>>,
    contents: Contents,
    edit_count: usize,
    /// The scene that the recovery file must hold, while there is unsaved work.
    unsaved_work: Option<String>,
}

impl<'a> Monkey<'a> {
    fn new(desktop: &'a Desktop, faults: &str, dice: Dice) -> Self {
        let sandbox = &desktop.sandbox;
        sandbox.write("splinter.obj", include_str!("../../fixtures/splinter.obj"));
        sandbox.write("show.toml", Contents::default().to_toml("First", 50));
        let mut process = desktop.start("show.toml --osc 0 --size 160x120", faults);
        let lines = BufReader::new(process.child().stderr.take().unwrap()).lines();
        let stderr = Arc::new(Mutex::new(String::new()));
        let shared = stderr.clone();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                println!("    {line}");
                *shared.lock().unwrap() += &format!("{line}\n");
            }
        });
        let osc_port = eventually("the OSC port", || {
            let text = stderr.lock().unwrap();
            let (_, rest) = text.split_once("listening for OSC on 127.0.0.1:")?;
            Some(rest.lines().next()?.to_owned())
        });
        Self {
            window: desktop.find_window(process),
            dice,
            osc_port,
            stderr,
            contents: Contents::default(),
            edit_count: 0,
            unsaved_work: None,
        }
    }

    fn times_said(&self, message: &str) -> usize {
        self.stderr.lock().unwrap().matches(message).count()
    }

    /// Polls for a while. The window must not end meanwhile.
    fn watch<T>(&mut self, mut answer: impl FnMut(&mut Self) -> Option<T>) -> Option<T> {
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            assert_eq!(self.window.process.child().try_wait().unwrap(), None);
            if let Some(answer) = answer(self) {
                return Some(answer);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        None
    }

    fn press(&self, keys: &str) {
        self.window
            .act_at_once(&format!("windowactivate --sync WINDOW key {keys}"));
    }

    /// Presses a key until the window has saved a file, so all earlier input has been handled.
    /// A window that hangs fails here.
    fn saved_by(&mut self, key: &str, find: impl Fn(&Desktop) -> Option<PathBuf>) -> Vec<u8> {
        const MAX_PRESSES: usize = 30;
        let desktop = self.window.desktop;
        while let Some(stale) = find(desktop) {
            std::fs::remove_file(stale).unwrap();
        }
        for _ in 0..MAX_PRESSES {
            self.press(key);
            if let Some(file) = self.watch(|_| find(desktop)) {
                return std::fs::read(file).unwrap();
            }
            self.shrink_output();
        }
        panic!("the window does not answer {key}");
    }

    /// The header of a snapshot of what runs.
    fn running(&mut self) -> Value {
        let find =
            |desktop: &Desktop| Some(desktop.sandbox.path(QUICK_SAVE)).filter(|p| p.exists());
        let file = self.saved_by("F5", find);
        let length = u32::from_le_bytes(file[12..16].try_into().unwrap());
        serde_json::from_slice(&file[16..][..length as usize]).unwrap()
    }

    fn running_step(&mut self) -> u64 {
        self.running()["clock"]["step"].as_u64().unwrap()
    }

    /// Whether the background comes to have red and blue as given.
    fn shows(&mut self, red: bool, blue: bool) -> bool {
        let find = |desktop: &Desktop| {
            let mut names = desktop.sandbox.list("").into_iter();
            let name = names.find(|name| name.starts_with("show") && name.ends_with(".png"))?;
            Some(desktop.sandbox.path(&name))
        };
        let shown = self.watch(|monkey| {
            let picture = image::load_from_memory(&monkey.saved_by("F12", find)).unwrap();
            let corner = picture.into_rgb8().get_pixel(0, 0).0;
            ([corner[0] > 64, corner[2] > 64] == [red, blue]).then_some(())
        });
        shown.is_some()
    }

    fn send_osc(&self, message: &str) {
        let mut oscsend = self.window.desktop.sandbox.tool("oscsend");
        oscsend.args(["127.0.0.1", &self.osc_port]);
        assert!(oscsend.args(message.split(' ')).status().unwrap().success());
    }

    fn recovered_scene(&self) -> Option<String> {
        let sandbox = &self.window.desktop.sandbox;
        let mut names = sandbox.list(RECOVERY_FOLDER).into_iter();
        let name = names.find(|name| !name.starts_with('.') && name.ends_with(".json"))?;
        let file = std::fs::read(sandbox.path(RECOVERY_FOLDER).join(name)).ok()?;
        let contents: Value = serde_json::from_slice(&file).expect("it is never half written");
        Some(contents["scene"].as_str().unwrap().to_owned())
    }

    fn assert_no_work_is_lost(&self) {
        if self.unsaved_work.is_some() {
            assert_eq!(self.recovered_scene(), self.unsaved_work);
        }
    }

    /// Returns the title that it gave the scene.
    fn write_scene(&mut self, contents: Contents, count: u32) -> String {
        self.assert_no_work_is_lost();
        self.unsaved_work = None;
        self.edit_count += 1;
        let title = format!("Edit {}.", self.edit_count);
        let sandbox = &self.window.desktop.sandbox;
        sandbox.write("next.toml", contents.to_toml(&title, count));
        std::fs::rename(sandbox.path("next.toml"), sandbox.path("show.toml")).unwrap();
        title
    }

    /// Returns whether the scene changed, and ran so. Then it keys the camera, as unsaved work.
    fn edit(&mut self, change: impl FnOnce(&mut Contents)) -> bool {
        let mut wanted = self.contents;
        change(&mut wanted);
        if wanted == self.contents {
            return false;
        }
        let title = self.write_scene(wanted, 50);
        let has_title = |header: &Value| header["scene"].as_str().unwrap().contains(&title);
        let Some(header) = self.watch(|monkey| Some(monkey.running()).filter(has_title)) else {
            return false;
        };
        assert_eq!(Contents::of_snapshot(&header), wanted);
        self.contents = wanted;
        self.press("k");
        let is_current = |scene: &String| scene.contains(&title) && scene.contains("keys");
        self.unsaved_work = self.watch(|monkey| monkey.recovered_scene().filter(is_current));
        self.unsaved_work.is_some()
    }

    /// The refusal takes the document back to what runs, which its file no longer has.
    fn ask_for_too_much(&mut self) -> bool {
        const REFUSAL: &str = "should fit";
        let before = self.times_said(REFUSAL);
        let work = self.unsaved_work.clone();
        self.write_scene(self.contents, TOO_MANY);
        let refused = self.watch(|monkey| (monkey.times_said(REFUSAL) > before).then_some(()));
        if refused.is_some() && work.is_some() {
            eventually("the work from before the refusal", || {
                (self.recovered_scene() == work).then_some(())
            });
            self.unsaved_work = work;
        }
        refused.is_some()
    }

    /// It pauses, takes a step, and goes back by one.
    fn rewind(&mut self) -> bool {
        self.press("period");
        self.running();
        let before = self.running_step();
        self.press("comma");
        let back = self.watch(|monkey| (monkey.running_step() + 1 == before).then_some(()));
        self.press("space");
        back.is_some()
    }

    fn set_output(&mut self, is_open: bool) -> bool {
        let desktop = self.window.desktop;
        self.running();
        if desktop.output_id().is_some() == is_open {
            return false;
        }
        self.press("F2");
        let done = self.watch(|_| (desktop.output_id().is_some() == is_open).then_some(()));
        self.running();
        self.shrink_output();
        done.is_some()
    }

    /// At its first size it is slow, and the memory does not allow a screenshot.
    fn shrink_output(&mut self) {
        let desktop = self.window.desktop;
        if let Some(id) = desktop.output_id() {
            let width = 20 + self.dice.pick(200);
            desktop.xdotool(&format!("windowsize {id} {width} 90 windowmove {id} 0 0"));
        }
    }

    /// Returns whether it has had its effect.
    fn take(&mut self, action: Action) -> bool {
        match action {
            Action::AddASystem => self.edit(|contents| contents.has_second_system = true),
            Action::RemoveASystem => self.edit(|contents| contents.has_second_system = false),
            Action::AddABody => self.edit(|contents| contents.has_body = true),
            Action::RemoveABody => self.edit(|contents| contents.has_body = false),
            Action::AddAMesh => self.edit(|contents| contents.has_mesh = true),
            Action::RemoveAMesh => self.edit(|contents| contents.has_mesh = false),
            Action::AskForTooMuch => self.ask_for_too_much(),
            Action::Rewind => self.rewind(),
            Action::RecallACue => {
                self.press("Prior Prior");
                let was_red = self.shows(true, false);
                self.press("Next");
                was_red && self.shows(false, true)
            }
            Action::Crossfade => {
                let position = 0.4 + self.dice.pick(200) as f64 / 1000.0;
                self.send_osc(&format!("/crossfader f {position}"));
                self.shows(true, true)
            }
            Action::OpenTheOutput => self.set_output(true),
            Action::CloseTheOutput => self.set_output(false),
            Action::PressSeveralKeys => {
                let keys = [(); 6].map(|()| PLAYING_KEYS[self.dice.pick(PLAYING_KEYS.len())]);
                self.press(&keys.join(" "));
                self.running();
                self.shrink_output();
                true
            }
        }
    }

    /// Takes so many actions, and then those that have not had their effect. It ends with unsaved
    /// work, and only after the window has given this message.
    fn play(&mut self, count: usize, awaited: &str) {
        let mut missing = BTreeSet::from(ACTIONS);
        for taken in 0..MAX_ACTIONS {
            let is_done = taken >= count && missing.is_empty() && self.times_said(awaited) > 0;
            if is_done && self.unsaved_work.is_some() {
                return;
            }
            // One in four is any, since a missing one may need another first.
            let mut choices = Vec::from_iter(missing.iter().copied());
            if taken < count || choices.is_empty() || self.dice.pick(4) == 0 {
                choices = ACTIONS.into();
            }
            let action = choices[self.dice.pick(choices.len())];
            let has_effect = self.take(action);
            println!("{action:?}: {has_effect}");
            if has_effect {
                missing.remove(&action);
            }
        }
        panic!("it waited in vain for {missing:?}, or for \"{awaited}\"");
    }

    fn quit(mut self) {
        self.running();
        self.assert_no_work_is_lost();
        self.press("ctrl+q");
        let child = self.window.process.child();
        let status = eventually("the window to close", || child.try_wait().unwrap());
        // A validation message changes the status.
        assert!(status.success() && self.times_said("panicked") == 0);
        self.assert_no_work_is_lost();
    }
}

#[test]
fn a_monkey_loses_no_work_when_memory_runs_out_and_the_device_is_lost() {
    const REOPENED: &str = "the device was opened again";
    // A planted loss fails only one call, and a file that is being saved may be all that meets it.
    const LOST: &str = "device has been lost";
    for round in 0..setting("MONKEY_WINDOWS", 1) {
        let mut dice = Dice {
            seed: round + (setting("MONKEY_SEED", 0) << 32),
            throws: 0,
        };
        // A second rebuild so soon would end the window, so each has one fault that can cause it.
        // Their numbers lie past the start. Some allocations can fail without a word.
        let (fault, call, awaited) = match round % 6 {
            0 => ("present-lost", 50 + dice.pick(200), REOPENED),
            2 => ("device-lost", 200 + dice.pick(1000), LOST),
            4 => ("download-lost", 20 + dice.pick(100), LOST),
            _ => ("device-memory", 150 + dice.pick(500), "should fit"),
        };
        let faults = format!("{MEMORY_LIMIT},{fault}={call}");
        println!("window {round}, with {faults}");
        let desktop = Desktop::new();
        let mut monkey = Monkey::new(&desktop, &faults, dice);
        monkey.play(if round == 0 { 0 } else { 30 }, awaited);
        monkey.quit();
    }
}

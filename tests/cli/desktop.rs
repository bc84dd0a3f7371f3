//! An X server with a window manager, and the means to drive a window on it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use crate::{Outcome, Sandbox, eventually, signal};

const SCREEN_SIZE: &str = "1000x800";

/// A process that ends with its test.
pub struct Process(Option<Child>);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("scripts/test installs the programs that window tests need");
        Self(Some(child))
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    /// Reads its stderr until that has had all of these. Returns the last line.
    pub fn wait_for_messages(&mut self, messages: &[&str]) -> String {
        let what = format!("{messages:?}");
        let messages: Vec<String> = messages.iter().map(ToString::to_string).collect();
        let mut stderr = self.child().stderr.take().unwrap();
        let reader = std::thread::spawn(move || {
            let mut read = Vec::new();
            loop {
                // Unbuffered, so that the rest is left for the outcome.
                let mut byte = [0];
                let count = stderr.read(&mut byte).unwrap();
                read.extend(&byte[..count]);
                let text = String::from_utf8_lossy(&read);
                if byte == *b"\n" && messages.iter().all(|message| text.contains(message)) {
                    return (stderr, text.lines().last().unwrap().to_owned());
                }
                assert!(count > 0, "it ended without all of {messages:?}: {text}");
            }
        });
        eventually(&what, || reader.is_finished().then_some(()));
        let (stderr, last_line) = reader.join().unwrap();
        self.child().stderr = Some(stderr);
        last_line
    }

    pub fn outcome(mut self) -> Outcome {
        eventually("the program to end", || self.child().try_wait().unwrap());
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Servers clean up after a TERM, and not after a KILL.
        if let Some(mut child) = self.0.take()
            && matches!(child.try_wait(), Ok(None))
        {
            signal(&child, "TERM");
            let _ = child.wait();
        }
    }
}

pub struct Desktop {
    display: String,
    _manager: Process,
    _server: Process,
    pub sandbox: Sandbox,
}

pub struct Window<'a> {
    pub desktop: &'a Desktop,
    id: String,
    pub process: Process,
}

impl Desktop {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        let arguments = format!("-displayfd 1 -nolisten tcp -screen 0 {SCREEN_SIZE}x24");
        let mut server = Process::start(sandbox.tool("Xvfb").args(arguments.split(' ')));
        let mut number = String::new();
        BufReader::new(server.child().stdout.as_mut().unwrap())
            .read_line(&mut number)
            .unwrap();
        let display = format!(":{}", number.trim());
        let announce = format!("touch '{}'", sandbox.path("managed").display());
        let mut openbox = sandbox.tool("openbox");
        openbox
            .args(["--startup", &announce])
            .env("DISPLAY", &display);
        let manager = Process::start(&mut openbox);
        eventually("the window manager", || {
            sandbox.path("managed").exists().then_some(())
        });
        Self {
            display,
            _manager: manager,
            _server: server,
            sandbox,
        }
    }

    /// Plugs its one monitor in, or pulls it out.
    pub fn set_monitor(&self, is_on: bool) {
        let state = if is_on { "--auto" } else { "--off" };
        let mut xrandr = self.sandbox.tool("xrandr");
        xrandr.args(["--fb", SCREEN_SIZE, "--output", "screen", state]);
        Outcome::from(xrandr.env("DISPLAY", &self.display).output().unwrap()).succeeds();
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        let mut xdotool = self.sandbox.tool("xdotool");
        xdotool
            .args(arguments.split(' '))
            .env("DISPLAY", &self.display);
        let outcome = Outcome::from(xdotool.output().unwrap());
        outcome.stdout.trim().into()
    }

    pub fn start(&self, arguments: &str, faults: &str) -> Process {
        let variables = [
            ("DISPLAY", self.display.as_str()),
            ("MOTEFIELD_TRIALS", faults),
            ("WINIT_X11_SCALE_FACTOR", "1"),
        ];
        let mut command = self.sandbox.command(&format!("--validate {arguments}"));
        Process::start(command.envs(variables))
    }

    pub fn find_window(&self, process: Process) -> Window<'_> {
        let id = eventually("the window", || {
            Some(self.xdotool("search --onlyvisible --name .-.Motefield"))
                .filter(|id| !id.is_empty())
        });
        self.xdotool(&format!("windowactivate --sync {id}"));
        Window {
            desktop: self,
            id,
            process,
        }
    }

    pub fn output_id(&self) -> Option<String> {
        let id = self.xdotool("search --onlyvisible --name Motefield.output");
        (!id.is_empty()).then_some(id)
    }

    /// The output window, which has no process of its own.
    pub fn find_output(&self) -> Window<'_> {
        Window {
            desktop: self,
            id: eventually("the output window", || self.output_id()),
            process: Process(None),
        }
    }

    pub fn open(&self, arguments: &str, faults: &str) -> Window<'_> {
        let window = self.find_window(self.start(arguments, faults));
        window.settle();
        window
    }
}

impl Window<'_> {
    /// Presses a key that saves a file, and returns the file's name. So all earlier input has been handled.
    pub fn saved_by(&self, key: &str, extension: &str) -> String {
        let sandbox = &self.desktop.sandbox;
        let before = sandbox.list("");
        self.key(key);
        eventually("a saved file", || {
            sandbox
                .list("")
                .into_iter()
                .find(|name| name.ends_with(extension) && !before.contains(name))
        })
    }

    fn settle(&self) {
        self.saved_by("F10", ".csv");
    }

    /// Brings back a minimised window. A key that is pressed while the focus moves can be lost,
    /// so this repeats its own until the window answers.
    pub fn restore(&self) {
        const POLLS_PER_PRESS: u32 = 100;
        let sandbox = &self.desktop.sandbox;
        let before = sandbox.list("");
        self.desktop
            .xdotool(&format!("windowactivate --sync {}", self.id));
        let mut polls = 0;
        eventually("the restored window to answer", || {
            if polls % POLLS_PER_PRESS == 0 {
                self.key("F10");
            }
            polls += 1;
            let is_new = |name: &String| name.ends_with(".csv") && !before.contains(name);
            sandbox.list("").into_iter().find(is_new)
        });
    }

    pub fn key(&self, key: &str) {
        self.desktop.xdotool(&format!("key {key}"));
    }

    /// Opens a file dialog with its key, and accepts it with this path.
    pub fn answer_dialog(&self, key: &str, path: &str) {
        self.act_until_idle(&format!("key {key}"));
        self.act_until_idle("key ctrl+a");
        self.act_until_idle(&format!("type {path}"));
        self.key("Return");
    }

    pub fn act_at_once(&self, step: &str) {
        self.desktop.xdotool(&step.replace("WINDOW", &self.id));
    }

    pub fn act(&self, steps: &[&str]) {
        for step in steps {
            self.act_at_once(step);
            self.settle();
        }
    }

    /// Waits until the window uses no more CPU, as a paused or hidden one must. Then it has dealt with the input.
    pub fn act_until_idle(&self, step: &str) {
        self.act_at_once(step);
        let stat = format!("/proc/{}/stat", self.process.0.as_ref().unwrap().id());
        let ticks = || {
            // The fields `utime` and `stime`.
            let fields = std::fs::read_to_string(&stat).unwrap();
            fields.split(' ').skip(13).take(2).collect::<String>()
        };
        let is_idle = |_| {
            let before = ticks();
            std::thread::sleep(std::time::Duration::from_millis(350));
            ticks() == before
        };
        assert!(
            (0..200).any(is_idle),
            "the window stays busy after `{step}`"
        );
    }

    /// Drags the first slider of the Play tab to its right end, and on out of the panel.
    pub fn drag_first_slider(&self) {
        self.act(&[
            "mousemove --window WINDOW 200 171",
            "mousedown 1",
            "mousemove --window WINDOW 500 171",
            "mouseup 1",
        ]);
    }

    pub fn wait_for_title(&self, title: &str) {
        let expected = format!("{title} - Motefield");
        eventually(title, || {
            let shown = self.desktop.xdotool(&format!("getwindowname {}", self.id));
            (shown == expected).then_some(())
        });
    }

    /// The mean x velocity of the particles now.
    pub fn mean_vx(&self) -> f64 {
        let sandbox = &self.desktop.sandbox;
        let quick_save = sandbox.path("home/motefield/quick-save.mote");
        let _ = std::fs::remove_file(&quick_save);
        self.key("F5");
        eventually("the quick save", || quick_save.exists().then_some(()));
        sandbox
            .run("simulate home/motefield/quick-save.mote --steps 0 --out state/now.csv")
            .succeeds();
        const VX_COLUMN: usize = 4;
        const PARTICLES: f64 = 50.0;
        let mut sum = 0.0;
        for row in sandbox.read("state/now.csv").lines().skip(1) {
            let vx = row.split(',').nth(VX_COLUMN).unwrap();
            sum += vx.parse::<f64>().unwrap();
        }
        sum / PARTICLES
    }

    pub fn quit(self) -> Outcome {
        self.key("ctrl+q");
        self.process.outcome()
    }

    pub fn pixels_on_screen(&self) -> image::RgbImage {
        let grab = format!(
            "-v error -y -f x11grab -draw_mouse 0 -window_id {} -i {} -frames:v 1 screen.png",
            self.id, self.desktop.display
        );
        let mut ffmpeg = self.desktop.sandbox.tool("ffmpeg");
        let output = ffmpeg.args(grab.split(' ')).output().unwrap();
        Outcome::from(output).succeeds();
        self.desktop.sandbox.picture("screen.png")
    }
}

//! The window under weston.

use crate::desktop::Process;
use crate::{Outcome, SMALL, Sandbox, eventually};

const FRAMES: usize = 30;

struct Weston {
    _server: Process,
    sandbox: Sandbox,
}

impl Weston {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        let arguments =
            "--backend=headless-backend.so --use-pixman --socket=test --idle-time=0 --no-config";
        let mut weston = sandbox.tool("weston");
        weston
            .args(arguments.split(' '))
            .env("XDG_RUNTIME_DIR", sandbox.path(""));
        let server = Process::start(&mut weston);
        eventually("weston", || sandbox.path("test").exists().then_some(()));
        Self {
            _server: server,
            sandbox,
        }
    }

    fn run(&self, arguments: &str, faults: &str) -> Outcome {
        let mut command = self.sandbox.command(&format!(
            "{SMALL} --validate --size 321x201 --frames {FRAMES} {arguments}"
        ));
        command
            .env("XDG_RUNTIME_DIR", self.sandbox.path(""))
            .env("WAYLAND_DISPLAY", "test")
            .env("MOTEFIELD_TRIALS", faults);
        Process::start(&mut command).outcome()
    }

    /// How often the program asks to be told when the compositor wants a frame.
    fn frame_callbacks(&self, present_mode: &str) -> usize {
        let log = self.sandbox.path("protocol.log");
        let mut command = self.sandbox.command(&format!(
            "{SMALL} --size 321x201 --frames {FRAMES} --present-mode {present_mode}"
        ));
        command
            .env("XDG_RUNTIME_DIR", self.sandbox.path(""))
            .env("WAYLAND_DISPLAY", "test")
            .env("WAYLAND_DEBUG", "client")
            .stderr(std::fs::File::create(&log).unwrap());
        assert!(command.status().unwrap().success());
        self.sandbox.read("protocol.log").matches(".frame(").count()
    }
}

#[test]
fn it_runs_and_closes() {
    let weston = Weston::start();
    weston.run("--report report.json", "").succeeds();
    let report = weston.sandbox.read("report.json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["size"], serde_json::json!([321, 201]));
    assert_eq!(report["frames"], FRAMES);
}

#[test]
fn an_output_window_takes_the_picture_and_listening_needs_no_device() {
    let weston = Weston::start();
    let outcome = weston.run("--output window --listen system --report report.json", "");
    outcome.fails(0, "no sound device was found");
    let report = weston.sandbox.read("report.json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["size"], serde_json::json!([960, 540]));
}

#[test]
fn only_fifo_waits_for_the_compositor() {
    let weston = Weston::start();
    assert!(weston.frame_callbacks("fifo") >= FRAMES);
    assert_eq!(weston.frame_callbacks("mailbox"), 0);
}

#[test]
fn a_device_that_is_lost_at_any_point_of_a_frame_does_not_freeze_the_window() {
    let weston = Weston::start();
    // A frame has three submits.
    for fault in [
        "device-lost=30",
        "device-lost=31",
        "device-lost=32",
        "present-lost=12",
    ] {
        weston
            .run("", fault)
            .fails(0, "the device was opened again");
    }
}

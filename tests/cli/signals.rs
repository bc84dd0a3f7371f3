//! Ctrl-C, SIGTERM, SIGHUP and the file size limit.

use crate::desktop::Process;
use crate::{Outcome, SMALL, Sandbox, eventually, signal};

const LONG_VIDEO: &str = "render --frames 1000000 --size 64x36";
const LONG_RUN: &str = "simulate --steps 1000000000";

/// The handlers are in place by then.
fn wait_for_the_driver(process: &mut Process) {
    let maps = format!("/proc/{}/maps", process.child().id());
    eventually("the driver to be loaded", || {
        let maps = std::fs::read_to_string(&maps).ok()?;
        maps.contains("libvulkan").then_some(())
    });
}

#[test]
fn a_signal_stops_a_long_job_and_keeps_the_good_file() {
    for (job, name, signals, status, message) in [
        (LONG_VIDEO, "a.mp4", "INT", 130, "Ctrl-C"),
        (LONG_RUN, "a.csv", "INT", 130, "Ctrl-C"),
        (LONG_VIDEO, "a.webm", "TERM TERM", 143, "SIGTERM"),
        (LONG_VIDEO, "a.gif", "HUP", 129, "SIGHUP"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("out/{name}"), "good");
        // The tests themselves may be running under `nohup`.
        let mut command = sandbox.tool("env");
        command
            .args(["--default-signal=HUP", env!("CARGO_BIN_EXE_motefield")])
            .args(format!("{job} {SMALL} --out out/{name}").split(' '));
        let mut process = Process::start(&mut command);
        wait_for_the_driver(&mut process);
        for name in signals.split(' ') {
            signal(process.child(), name);
        }
        process.outcome().fails(status, message);
        assert_eq!(sandbox.list("out"), [name]);
        assert_eq!(sandbox.read(&format!("out/{name}")), "good");
    }
}

#[test]
fn a_job_that_is_stuck_is_ended_and_leaves_no_file() {
    let sandbox = Sandbox::new();
    let path = sandbox.mock_ffmpeg("cat >/dev/null; touch stuck; exec sleep 1000");
    let job = format!("render {SMALL} --frames 1 --size 16x16 --out out/a.mp4");
    let mut process = Process::start(sandbox.command(&job).env("PATH", path));
    eventually("ffmpeg", || sandbox.path("stuck").exists().then_some(()));
    assert_eq!(sandbox.list("out").len(), 1);
    signal(process.child(), "TERM");
    process.outcome().fails(143, "SIGTERM");
    assert!(sandbox.list("out").is_empty());
}

#[test]
fn a_job_under_nohup_outlives_a_hangup() {
    let sandbox = Sandbox::new();
    let mut nohup = sandbox.tool("nohup");
    nohup
        .arg(env!("CARGO_BIN_EXE_motefield"))
        .args(format!("{LONG_RUN} {SMALL} --out a.csv").split(' '));
    let mut process = Process::start(&mut nohup);
    wait_for_the_driver(&mut process);
    signal(process.child(), "HUP");
    signal(process.child(), "TERM");
    process.outcome().fails(143, "SIGTERM");
}

#[test]
fn a_file_past_the_size_limit_fails_and_keeps_the_good_one() {
    let sandbox = Sandbox::new();
    sandbox.write("out/a.csv", "good");
    let mut shell = sandbox.tool("sh");
    shell
        .args(["-c", "ulimit -f 8; exec \"$@\"", "sh"])
        .arg(env!("CARGO_BIN_EXE_motefield"))
        .args(format!("simulate {SMALL} --steps 0 --out out/a.csv").split(' '))
        .env("MESA_SHADER_CACHE_DISABLE", "true");
    Outcome::from(shell.output().unwrap()).fails(1, "cannot write");
    assert_eq!(sandbox.list("out"), ["a.csv"]);
    assert_eq!(sandbox.read("out/a.csv"), "good");
}

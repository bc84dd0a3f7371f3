//! The program as users and their scripts meet it.

mod artwork;
mod commands;
mod desktop;
mod files;
mod jobs;
mod live;
mod point_files;
mod profiling;
mod series;
mod signals;
mod streams;
mod travel;
mod validation;
mod video;
mod window;

use std::path::PathBuf;
use std::process::{Command, Output};

/// A folder to work in, with a home of its own, no display, and no D-Bus or sound unless a test starts them.
struct Sandbox(tempfile::TempDir);

/// The sockets in a sandbox at which its programs look for D-Bus.
const SESSION_BUS: &str = "session-bus";
const SYSTEM_BUS: &str = "system-bus";
/// The same for PulseAudio.
const SOUND_SERVER: &str = "sound-server";

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    fn fails(self, status: i32, message: &str) {
        assert!(
            self.status == status
                && self.stderr.contains(message)
                && !self.stderr.contains("panicked"),
            "{}: {}",
            self.status,
            self.stderr
        );
    }

    #[track_caller]
    fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.succeeds()).unwrap()
    }
}

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    /// Writes a shell script that stands in for ffmpeg, and returns a `PATH` that finds it first.
    /// In the script, `ffmpeg` is the real one.
    fn mock_ffmpeg(&self, script: &str) -> String {
        self.write(
            "mock/ffmpeg",
            format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{script}\n"),
        );
        // Copied by another process: a child that one of our threads forks while we hold a file
        // open for writing would make that file "busy" to run.
        let mut install = self.tool("install");
        let installed = install.args(["-D", "mock/ffmpeg", "bin/ffmpeg"]).status();
        assert!(installed.unwrap().success());
        let path = std::env::var("PATH").unwrap();
        format!("{}:{path}", self.path("bin").display())
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn picture(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let Ok(entries) = std::fs::read_dir(self.path(folder)) else {
            return Vec::new();
        };
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    fn tool(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
            .env("XDG_DATA_HOME", self.path("home"))
            .env("XDG_CACHE_HOME", self.path("home"));
        command
            .env("DBUS_SESSION_BUS_ADDRESS", self.bus_address(SESSION_BUS))
            .env("DBUS_SYSTEM_BUS_ADDRESS", self.bus_address(SYSTEM_BUS));
        let sound_server = format!("unix:{}", self.path(SOUND_SERVER).display());
        command
            .env("PULSE_SERVER", sound_server)
            .env("ALSA_CONFIG_PATH", self.path("alsa.conf"));
        command
    }

    fn bus_address(&self, socket: &str) -> String {
        format!("unix:path={}", self.path(socket).display())
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.tool(env!("CARGO_BIN_EXE_motefield"));
        command.args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.run_with(arguments, &[])
    }

    fn run_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Outcome {
        self.command(arguments)
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .into()
    }
}

/// Polls until there is an answer. The limit only ends a test that has already failed.
#[track_caller]
fn eventually<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    for _ in 0..1200 {
        if let Some(answer) = answer() {
            return answer;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    panic!("gave up waiting for {what}");
}

fn signal(process: &std::process::Child, name: &str) {
    let kill = format!("kill -{name} {}", process.id());
    let status = Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert!(status.success());
}

const SMALL: &str = "bench-free --particles 500";

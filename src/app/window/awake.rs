//! Keeps the screen awake through the desktop's own tools, where it has them.

use std::process::{Child, Command, Stdio};

/// Each holds its promise for as long as `cat` runs, and `cat` ends with our end of its pipe, even after a crash.
const HOLDERS: [&[&str]; 4] = [
    &["gnome-session-inhibit", "--inhibit", "idle", "cat"],
    &["kde-inhibit", "--screenSaver", "--power", "cat"],
    &[
        "systemd-inhibit",
        "--what=idle",
        "--who=Motefield",
        "--why=A tour is running",
        "cat",
    ],
    &["caffeinate", "-d", "cat"],
];

pub struct Awake(Vec<Child>);

impl Awake {
    pub fn new() -> Self {
        let start = |words: &[&str]| {
            Command::new(words[0])
                .args(&words[1..])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok()
        };
        Self(HOLDERS.into_iter().filter_map(start).collect())
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        for holder in &mut self.0 {
            let _ = holder.kill().and_then(|()| holder.wait());
        }
    }
}

//! Keeps the screen awake through the desktop's own tools, where it has them.

use std::process::{Child, Command, Stdio};

/// Each inhibits for as long as `cat` runs, and `cat` ends with our end of its pipe, even after a crash.
const COMMANDS: [&[&str]; 4] = [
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

pub struct IdleInhibitor {
    children: Vec<Child>,
}

impl IdleInhibitor {
    pub fn new() -> Self {
        let children = COMMANDS.into_iter().filter_map(spawn).collect();
        Self { children }
    }
}

fn spawn(command: &[&str]) -> Option<Child> {
    let (program, arguments) = command.split_first()?;
    Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()
}

impl Drop for IdleInhibitor {
    fn drop(&mut self) {
        for child in &mut self.children {
            if child.kill().is_ok() {
                let _ = child.wait();
            }
        }
    }
}

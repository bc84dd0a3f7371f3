//! A full or closed stdout or stderr.

use std::process::Stdio;

use crate::{Outcome, Sandbox};

fn full_device() -> Stdio {
    std::fs::File::create("/dev/full").unwrap().into()
}

/// As after `| head`.
fn pipe_without_reader() -> Stdio {
    let (_, writer) = std::io::pipe().unwrap();
    writer.into()
}

#[test]
fn messages_that_cannot_be_written_leave_the_exit_status_alone() {
    let sandbox = Sandbox::new();
    // Its fourth column draws a note.
    sandbox.write("wide.xyz", "0.5 0 0 7\n0.25 1 0 7\n");
    let convert = "simulate bench-free --from wide.xyz --steps 0 --out a.csv";
    sandbox.run(convert).fails(0, "note:");
    for stderr in [full_device, pipe_without_reader] {
        for (arguments, status) in [("check nope.toml", 2), ("--nope", 2), (convert, 0)] {
            let ended = sandbox.command(arguments).stderr(stderr()).status();
            assert_eq!(ended.unwrap().code(), Some(status), "{arguments}");
        }
    }
}

#[test]
fn a_result_that_cannot_be_written_fails_unless_its_reader_has_left() {
    let sandbox = Sandbox::new();
    for arguments in ["presets", "check lorenz", "completions bash", "--help"] {
        let run = |stdout: Stdio| {
            Outcome::from(sandbox.command(arguments).stdout(stdout).output().unwrap())
        };
        run(full_device()).fails(1, "cannot write to stdout");
        run(pipe_without_reader()).succeeds();
    }
}

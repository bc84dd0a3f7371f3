//! What ffmpeg makes of our frames, and what happens when it fails in silence.

use crate::{Outcome, SMALL, Sandbox};

pub fn probe(sandbox: &Sandbox, name: &str, entries: &str) -> String {
    let mut ffprobe = sandbox.tool("ffprobe");
    ffprobe.args([
        "-v",
        "error",
        "-of",
        "csv=p=0",
        "-show_entries",
        entries,
        name,
    ]);
    Outcome::from(ffprobe.output().unwrap()).succeeds()
}

/// In hundredths of a second, as the file has them.
pub fn gif_delays(sandbox: &Sandbox, name: &str) -> Vec<u32> {
    let mut ffprobe = sandbox.tool("ffprobe");
    let arguments = "-v error -min_delay 0 -of csv=p=0 -show_entries packet=duration";
    ffprobe.args(arguments.split(' ')).arg(name);
    let delays = Outcome::from(ffprobe.output().unwrap()).succeeds();
    delays.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn a_video_that_ffmpeg_spoils_in_silence_replaces_nothing() {
    const LOSES_ITS_LAST_BYTE: &str = r#"ffmpeg "$@"; for last; do :; done
        case $last in file:*) truncate -s -1 "${last#file:}";; esac"#;
    /// Passes on two frames of 16 × 16 pixels.
    const LOSES_A_FRAME: &str = r#"head -c 2048 | ffmpeg "$@"; cat >/dev/null"#;
    for (script, name, message) in [
        (LOSES_ITS_LAST_BYTE, "a.mp4", "cut short"),
        (LOSES_ITS_LAST_BYTE, "a.webm", "cut short"),
        (LOSES_ITS_LAST_BYTE, "a.gif", "cut short"),
        ("cat >/dev/null", "a.mp4", "cut short"),
        (LOSES_A_FRAME, "a.webm", "2 of its 3 frames"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("out/{name}"), "good");
        let path = sandbox.mock_ffmpeg(script);
        let job = format!("render {SMALL} --frames 3 --fps 25 --size 16x16 --out out/{name}");
        sandbox.run_with(&job, &[("PATH", &path)]).fails(1, message);
        assert_eq!(sandbox.list("out"), [name]);
        assert_eq!(sandbox.read(&format!("out/{name}")), "good");
    }
}

#[test]
fn a_gif_lasts_as_long_in_a_browser_as_its_scene() {
    let sandbox = Sandbox::new();
    for (length, hundredths) in [
        ("--frames 60", 100),
        ("--frames 48 --fps 240", 20),
        ("--frames 30 --fps 30", 100),
        ("--frames 1 --fps 2", 50),
    ] {
        sandbox
            .run(&format!("render {SMALL} {length} --size 16x16 --out a.gif"))
            .succeeds();
        let delays = gif_delays(&sandbox, "a.gif");
        assert!(delays.iter().all(|delay| *delay >= 2), "{delays:?}");
        assert_eq!(delays.iter().sum::<u32>(), hundredths, "{length}");
    }
}

#[test]
fn an_mp4_and_a_webm_state_their_colour_space() {
    let sandbox = Sandbox::new();
    for name in ["a.mp4", "a.webm"] {
        sandbox
            .run(&format!(
                "render {SMALL} --frames 2 --size 16x16 --out {name}"
            ))
            .succeeds();
        let tags = probe(
            &sandbox,
            name,
            "stream=color_space,color_transfer,color_primaries",
        );
        assert_eq!(tags.trim(), "bt709,iec61966-2-1,bt709");
    }
}

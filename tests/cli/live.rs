//! Sound through a PulseAudio server's null sink, OSC from liblo's `oscsend`, and the output window.

use std::io::Read;
use std::net::UdpSocket;

use crate::desktop::{Desktop, Process, Window};
use crate::{Outcome, SOUND_SERVER, Sandbox, eventually};

/// It shows nothing but its background.
const BLANK: &str = "particles.count = 1
emitter = [{ position = [0, 0, 99] }]
[look]
bloom = 0
background = '#000000'
";
const RATE: usize = 48_000;

impl Sandbox {
    fn output_of(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = self.tool(program).args(arguments.split(' ')).output();
        let output = output.expect("scripts/test installs it");
        assert!(output.status.success(), "{}", output.stderr.escape_ascii());
        output.stdout
    }

    /// `wave` is an expression of ffmpeg's, in the time `t`.
    fn write_sound(&self, name: &str, wave: &str, seconds: u32) {
        let source = format!("aevalsrc='{wave}':s=22050:d={seconds}");
        self.output_of("ffmpeg", &format!("-v error -f lavfi -i {source} {name}"));
    }

    fn start_sound_server(&self, socket: &str) -> Process {
        let mut server = self.tool("pulseaudio");
        let protocol = format!(
            "module-native-protocol-unix auth-anonymous=1 socket={}",
            self.path(socket).display()
        );
        server
            .args(["-n", "--exit-idle-time=-1", "--use-pid-file=no"])
            .args(["-L", "module-null-sink norewinds=1", "-L", &protocol])
            .env("HOME", self.path("home"))
            .env("XDG_RUNTIME_DIR", self.path("home"));
        let process = Process::start(&mut server);
        eventually("the sound server", || {
            self.path(socket).exists().then_some(())
        });
        process
    }

    /// Waits until the server plays a tone of this pitch and amplitude.
    fn wait_for_tone(&self, socket: &str, hertz: usize, amplitude: f32) {
        let options =
            "-d @DEFAULT_MONITOR@ --format=float32le --rate=48000 --channels=1 --latency-msec=20";
        let mut parec = self.tool("parec");
        parec
            .args(options.split(' '))
            .arg("-s")
            .arg(self.path(socket));
        let mut recorder = Process::start(&mut parec);
        let recording = recorder.child().stdout.as_mut().unwrap();
        eventually("the track's tone", || {
            let mut bytes = vec![0; RATE / 10 * size_of::<f32>()];
            recording.read_exact(&mut bytes).unwrap();
            let tenth = samples(&bytes);
            let cycles = tenth
                .windows(2)
                .filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0)
                .count();
            let peak = tenth.iter().copied().fold(0.0, f32::max);
            (cycles.abs_diff(hertz / 10) <= 1 && (peak - amplitude).abs() < 0.02).then_some(())
        });
    }
}

fn samples(bytes: &[u8]) -> Vec<f32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(f32::from_le_bytes).collect()
}

impl Window<'_> {
    /// Waits for the colour at a place, which is given in parts of the window's size.
    #[track_caller]
    fn wait_for_color(&self, [x, y]: [f32; 2], wanted: [u8; 3]) {
        eventually(&format!("the colour {wanted:?}"), || {
            let screen = self.pixels_on_screen();
            let pixel = screen.get_pixel(
                (x * screen.width() as f32) as u32,
                (y * screen.height() as f32) as u32,
            );
            let is_near = |(found, wanted): (&u8, u8)| found.abs_diff(wanted) <= 24;
            pixel.0.iter().zip(wanted).all(is_near).then_some(())
        });
    }
}

const MIDDLE: [f32; 2] = [0.5, 0.5];

#[test]
fn a_video_carries_its_track_within_a_frame_of_the_picture() {
    const FPS: f64 = 30.0;
    let sandbox = Sandbox::new();
    let clicks = "0.8*sin(2*PI*1000*t)*exp(-100*mod(t+0.2,0.5))*gte(t,0.3)";
    sandbox.write_sound("clicks.flac", clicks, 2);
    let follower = "animate.background = { input = 'beat', amount = 1, smoothing = 0 }";
    let audio = "[time]\nwarmup = 0.5\n[audio]\npath = 'clicks.flac'";
    sandbox.write("show.toml", format!("{BLANK}{follower}\n{audio}"));
    for video in ["show.mp4", "show.webm"] {
        // Without --frames it is as long as the track.
        sandbox
            .run(&format!(
                "render show.toml --fps 30 --size 16x16 --out {video}"
            ))
            .succeeds();
        let decode =
            |options| sandbox.output_of("ffmpeg", &format!("-v error -i {video} {options} -"));
        let greys = decode("-an -vsync passthrough -vf scale=1:1 -pix_fmt gray -f rawvideo");
        let sound = samples(&decode("-vn -ac 1 -ar 48000 -f f32le"));
        assert_eq!(greys.len(), 45, "{video}");
        // The warm-up has taken the first half second of the track.
        for click in [0.3, 0.8, 1.3] {
            let from = click - 0.1;
            let mut frames = greys.iter().enumerate().skip((from * FPS) as usize);
            let seen = frames.find(|(_, grey)| **grey > 128).unwrap().0 as f64 / FPS;
            let mut sound = sound.iter().enumerate().skip((from * RATE as f64) as usize);
            let heard = sound.find(|(_, sample)| **sample > 0.3).unwrap().0 as f64 / RATE as f64;
            assert!(
                (heard - click).abs() < 0.002,
                "{video} has the click of {click} s at {heard}"
            );
            assert!(
                (seen - heard).abs() < 1.0 / FPS + 0.002,
                "{video} shows {heard} s at {seen}"
            );
        }
    }
}

#[test]
fn what_is_missing_is_said_in_a_sentence_and_the_scene_runs_on() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    sandbox.write_sound("whole.wav", "sin(2*PI*100*t)", 2);
    let whole = std::fs::read(sandbox.path("whole.wav")).unwrap();
    sandbox.write("half.wav", &whole[..whole.len() / 2]);
    sandbox.write("junk.mp3", "junk");
    let knob = "animate.exposure = { input = 'cc1', amount = 1 }";
    sandbox.write(
        "show.toml",
        format!("{BLANK}{knob}\n[audio]\npath = 'junk.mp3'"),
    );

    sandbox
        .run("check show.toml")
        .fails(2, "junk.mp3: it is not a WAV");
    sandbox
        .run("nebula --track junk.mp3")
        .fails(2, "junk.mp3: it is not a WAV");
    let silent = sandbox.run("simulate show.toml --steps 1 --out out.csv");
    silent.fails(0, "warning: the scene runs without its track");

    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let arguments =
        format!("show.toml --set audio.path=half.wav --osc {port} --size 64x64 --frames 5000");
    let mut window = desktop.open(&arguments, "");
    window.process.wait_for_messages(&[
        "only 1.0 of its 2.0 s could be read",
        "the track is not played, because no sound device was found",
        "there is no MIDI port",
        &format!("another program has port {port}"),
    ]);
    window.quit().succeeds();
}

#[test]
fn the_window_plays_its_track_and_listens_through_a_sound_server() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    sandbox.write_sound("tone.ogg", "0.5*sin(2*PI*1000*t)", 1);
    sandbox.write_sound("bass.wav", "0.5*sin(2*PI*80*t)", 120);
    let write_scene = |audio: &str| {
        let follower = "animate.background = { input = 'bass', amount = [1, 0, 0] }";
        sandbox.write("show.toml", format!("{BLANK}{follower}\n[audio]\n{audio}"));
    };
    write_scene("path = 'tone.ogg'\nrepeat = true\nvolume = 0.5");
    let window = desktop.open("show.toml --size 64x64", "");
    // The server comes after the window, as when one is restarted.
    let _server = sandbox.start_sound_server(SOUND_SERVER);
    sandbox.wait_for_tone(SOUND_SERVER, 1000, 0.25);
    window.wait_for_color(MIDDLE, [0, 0, 0]);

    // The null sink's monitor is the server's only source, and so its microphone too.
    for source in ["system", "microphone"] {
        write_scene(&format!("source = '{source}'"));
        let player = Process::start(sandbox.tool("paplay").arg("bass.wav"));
        window.wait_for_color(MIDDLE, [255, 0, 0]);
        drop(player);
        window.wait_for_color(MIDDLE, [0, 0, 0]);
    }
    window.quit().succeeds();
}

#[test]
fn without_a_sound_server_it_plays_and_listens_through_alsa() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    // A server that only ALSA knows of stands in for a sound card.
    let _card = sandbox.start_sound_server("card");
    let device = format!(
        "type pulse server \"unix:{}\"",
        sandbox.path("card").display()
    );
    sandbox.write("alsa.conf", format!("pcm.default {{ {device} }}"));
    sandbox.write_sound("tone.wav", "0.5*sin(2*PI*1000*t)", 120);
    let follower = "animate.background = { input = 'mid', amount = [0, 1, 0] }";
    sandbox.write(
        "show.toml",
        format!("{BLANK}{follower}\n[audio]\npath = 'tone.wav'"),
    );
    let window = desktop.open("show.toml --size 64x64", "");
    sandbox.wait_for_tone("card", 1000, 0.5);

    sandbox.write(
        "show.toml",
        format!("{BLANK}{follower}\n[audio]\nsource = 'microphone'"),
    );
    window.wait_for_color(MIDDLE, [0, 0, 0]);
    let _player = Process::start(
        sandbox
            .tool("paplay")
            .arg("-s")
            .arg(sandbox.path("card"))
            .arg("tone.wav"),
    );
    window.wait_for_color(MIDDLE, [0, 255, 0]);
    window.quit().succeeds();
}

#[test]
fn osc_and_a_clicker_play_a_show_in_two_windows_and_a_take_keeps_it() {
    const PANEL: [f32; 2] = [0.01, 0.5];
    const PREVIEW: [f32; 2] = [0.8, 0.45];
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    let cues = "[[cue]]\nblend = 0.1\nset.look.background = '#0000ff'";
    sandbox.write("show.toml", format!("{BLANK}{cues}"));
    let mut main =
        desktop.find_window(desktop.start("show.toml --osc 0 --output window --size 600x300", ""));
    let listening = main
        .process
        .wait_for_messages(&["listening for OSC on 127.0.0.1:"]);
    let port = listening.trim().rsplit(':').next().unwrap().to_owned();
    let send = |message: &str| sandbox.output_of("oscsend", &format!("127.0.0.1 {port} {message}"));
    let output = desktop.find_output();
    output.act_at_once("windowsize WINDOW 160 90 windowmove WINDOW 700 500");
    main.act_at_once("windowmove WINDOW 0 30");

    send("/look/background fff 1 0 0");
    for (window, place) in [(&output, PANEL), (&output, MIDDLE), (&main, PREVIEW)] {
        window.wait_for_color(place, [255, 0, 0]);
    }
    main.wait_for_color(PANEL, [15, 17, 24]);

    // The show goes on with the controls out of sight, and a clicker works in the output.
    main.act_at_once("windowminimize --sync WINDOW");
    output.act_at_once("windowactivate --sync WINDOW key Next");
    output.wait_for_color(MIDDLE, [0, 0, 255]);
    output.key("alt+F4");
    eventually("the output to close", || {
        desktop.output_id().is_none().then_some(())
    });
    main.restore();
    main.wait_for_color(PREVIEW, [0, 0, 255]);

    // A message wakes a paused window.
    main.act_until_idle("key space");
    send("/look/background fff 0 1 0");
    send("/emitter/0/path s other.png");
    main.wait_for_color(PREVIEW, [0, 255, 0]);
    main.wait_for_title("show");
    main.act_until_idle("key period");
    main.answer_dialog("ctrl+t", "show.take");
    eventually("the take", || {
        sandbox.path("show.take").exists().then_some(())
    });
    main.key("F2");
    desktop.find_output().wait_for_color(MIDDLE, [0, 255, 0]);
    main.act_at_once("windowactivate --sync WINDOW");
    let Outcome { status, stderr, .. } = main.quit();
    assert!(
        status == 0 && stderr.contains("3 received, 0 malformed, 1 refused"),
        "{stderr}"
    );

    sandbox
        .run("render show.take --fps 2 --size 8x8 --out last.png")
        .succeeds();
    let [red, green, _] = sandbox.picture("last.png").get_pixel(4, 4).0;
    assert!(red < 8 && green > 230);
}

#[test]
fn the_output_window_comes_back_with_a_lost_device_and_with_its_monitor() {
    let desktop = Desktop::new();
    desktop.sandbox.write("show.toml", BLANK);
    let arguments = "show.toml --set look.background=#0000ff --output 0 --size 200x100";
    let mut process = desktop.start(arguments, "device-lost=20");
    process.wait_for_messages(&["the device was opened again"]);
    desktop.find_output().wait_for_color(MIDDLE, [0, 0, 255]);

    desktop.set_monitor(false);
    process.wait_for_messages(&["the monitor screen has gone"]);
    eventually("the output to close", || {
        desktop.output_id().is_none().then_some(())
    });
    desktop.set_monitor(true);
    desktop.find_output().wait_for_color(MIDDLE, [0, 0, 255]);
}

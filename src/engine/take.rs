//! Takes: a run's journal as a file, which any command can repeat. docs/files.md has the format.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::history::{Event, Input, Journal};
use super::loaded_scene::load_snapshot;
use crate::error::{cannot_read, describe, refusal, refuse};
use crate::files::{Draft, paths};
use crate::gpu::Gpu;
use crate::inputs::{HeldValue, LiveSignals};
use crate::scene::{Block, Cue, Difference, Envelope, KeySpelling, Place, Ramp, Scene};
use crate::sim::{Frozen, Pointer, Start, World};

pub const EXTENSION: &str = "take";
/// The first line is this and the format's number.
const MAGIC: &str = "motefield take ";
const FORMAT: u32 = 1;
/// A scene has at most 1 MiB, which JSON's escapes can make six times as long.
const MAX_LINE_BYTES: u64 = 8 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    scene: String,
    start_time: f64,
    end_step: u64,
    end_time: f64,
    events: usize,
    /// Whether a snapshot of the first state follows the events.
    has_snapshot: bool,
}

#[derive(Serialize, Deserialize)]
struct Line {
    step: u64,
    time: f64,
    input: SavedInput,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedInput {
    /// The whole scene, as TOML.
    Scene(String),
    Pointer(Pointer),
    /// A scene that has only a camera.
    Camera(String),
    /// Each with its `--set` key.
    Values(Vec<(String, DVec3)>),
    Signals {
        levels: Vec<SavedLevel>,
        beat: Option<f64>,
    },
    Check {
        hash: String,
        device: String,
    },
}

#[derive(Serialize, Deserialize)]
struct SavedLevel {
    input: String,
    attack: f64,
    smoothing: f64,
    ramp: Ramp,
}

fn save_values(values: &[HeldValue], scene: &Scene) -> SavedInput {
    let spelling = KeySpelling::of(scene);
    let save = |held: &HeldValue| (spelling.key(&held.place), held.value);
    SavedInput::Values(values.iter().map(save).collect())
}

fn read_values(saved: Vec<(String, DVec3)>) -> Result<Input> {
    let mut values = Vec::new();
    for (key, value) in saved {
        let parts: Vec<_> = key.split('.').collect();
        let place = Place::parse(&parts).map_err(|problem| anyhow!("a key {problem}"))?;
        values.push(HeldValue { place, value });
    }
    Ok(Input::Values(values.into()))
}

fn save_signals(signals: &LiveSignals) -> SavedInput {
    let save = |(envelope, ramp): &(Envelope, Ramp)| SavedLevel {
        input: envelope.signal.to_string(),
        attack: envelope.attack,
        smoothing: envelope.smoothing,
        ramp: *ramp,
    };
    SavedInput::Signals {
        levels: signals.levels.iter().map(save).collect(),
        beat: signals.beat,
    }
}

fn read_signals(saved: Vec<SavedLevel>, beat: Option<f64>) -> Result<Input> {
    let mut levels = Vec::new();
    for level in saved {
        let signal = level.input.parse();
        let envelope = Envelope {
            signal: signal.map_err(|problem| anyhow!("an input {problem}"))?,
            attack: level.attack,
            smoothing: level.smoothing,
        };
        levels.push((envelope, level.ramp));
    }
    Ok(Input::Signals(Arc::new(LiveSignals { levels, beat })))
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    Ok(out.write_all(b"\n")?)
}

fn camera_to_toml(camera: &Block) -> String {
    let mut scene = Scene::default();
    scene.camera = camera.clone();
    // What cues hold for the camera is written only with those cues.
    for held in camera.entries.iter().flat_map(|entry| &entry.cue_values) {
        if scene.cue_named(&held.cue).is_none() {
            scene.cues.push(Cue::new(held.cue.clone()));
        }
    }
    scene.to_toml()
}

/// The particles that a run started with, if they came from a file.
fn first_state(gpu: &Arc<Gpu>, take: &Journal) -> Result<Option<Frozen>> {
    if matches!(take.start, Start::Emitters) {
        return Ok(None);
    }
    let (scene, start) = (&take.first_scene, Some(&take.start));
    let mut world = World::new(gpu, true);
    let prepared = world.needs(scene, start)?.prepare(gpu)?;
    world.reconfigure(scene, start, prepared)?;
    world.freeze(false).map(Some)
}

/// For any thread.
pub fn save(gpu: &Arc<Gpu>, path: &Path, take: &Journal) -> Result<()> {
    let draft = Draft::new(path)?;
    let first_state = first_state(gpu, take)?;
    let first_scene = take.first_scene.moved_to(path);
    draft.write(|out| {
        writeln!(out, "{MAGIC}{FORMAT}")?;
        let mut out = GzEncoder::new(out, Compression::default());
        let header = Header {
            scene: first_scene.to_toml(),
            start_time: take.start_time,
            end_step: take.end_step,
            end_time: take.end_time,
            events: take.events.len(),
            has_snapshot: first_state.is_some(),
        };
        write_line(&mut out, &header)?;
        let mut scene = take.first_scene.clone();
        for Event { step, time, input } in take.events.iter().cloned() {
            let input = match input {
                Input::Edit(difference) => {
                    scene = difference.applied_to(&scene);
                    SavedInput::Scene(scene.moved_to(path).to_toml())
                }
                Input::Pointer(pointer) => SavedInput::Pointer(pointer),
                Input::Camera(camera) => SavedInput::Camera(camera_to_toml(&camera)),
                Input::Values(values) => save_values(&values, &scene),
                Input::Signals(signals) => save_signals(&signals),
                Input::Check { hash, device } => SavedInput::Check { hash, device },
            };
            write_line(&mut out, &Line { step, time, input })?;
        }
        if let Some(state) = &first_state {
            state.write_snapshot(&mut out, &first_scene)?;
        }
        out.finish()?;
        Ok(())
    })
}

pub fn load(path: &Path) -> Result<Journal> {
    let name = path.display();
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    let mut file = BufReader::new(file);
    let first_line = read_line(&mut file).unwrap_or_default();
    let format = first_line.strip_prefix(MAGIC);
    match format.and_then(|number| number.trim().parse::<u32>().ok()) {
        Some(FORMAT) => {}
        Some(newer) if newer > FORMAT => refuse!(
            "{name} is a take of format {newer}, and this version reads format {FORMAT}; update Motefield"
        ),
        _ => refuse!("{name} is not a take; save one from the window, with File → Save the take"),
    }
    read_journal(BufReader::new(GzDecoder::new(file)), path).map_err(|error| {
        let cause = describe(&error);
        refusal!("{name} is damaged ({cause}); use another copy, or play the take again")
    })
}

fn read_line(input: &mut impl BufRead) -> Result<String> {
    let mut line = String::new();
    input.take(MAX_LINE_BYTES).read_line(&mut line)?;
    ensure!(line.ends_with('\n'), "it ends too early");
    Ok(line)
}

fn read_journal(mut input: impl BufRead, path: &Path) -> Result<Journal> {
    let parse = |text: &str| -> Result<Scene> {
        let mut scene = Scene::parse(text, "its scene")?;
        scene.set_folder(paths::folder_of(path));
        Ok(scene)
    };
    let header: Header = serde_json::from_str(&read_line(&mut input)?)?;
    ensure!(
        header.start_time <= header.end_time,
        "it ends before it starts"
    );
    let mut scene = parse(&header.scene)?;
    let mut take = Journal::new(scene.clone(), Start::Emitters, header.start_time);
    take.end_step = header.end_step;
    take.end_time = header.end_time;
    for _ in 0..header.events {
        let line: Line = serde_json::from_str(&read_line(&mut input)?)?;
        let earliest = take.events.last().map_or(0, |last| last.step);
        if !(earliest..=take.end_step).contains(&line.step) {
            bail!("its events are out of order");
        }
        let input = match line.input {
            SavedInput::Scene(text) => {
                let before = std::mem::replace(&mut scene, parse(&text)?);
                Input::Edit(Difference::between(&before, &scene).into())
            }
            SavedInput::Pointer(pointer) => Input::Pointer(pointer),
            SavedInput::Camera(text) => {
                Input::Camera(Scene::parse(&text, "its camera")?.camera.into())
            }
            SavedInput::Values(values) => read_values(values)?,
            SavedInput::Signals { levels, beat } => read_signals(levels, beat)?,
            SavedInput::Check { hash, device } => Input::Check { hash, device },
        };
        take.push(Event {
            step: line.step,
            time: line.time,
            input,
        });
    }
    if header.has_snapshot {
        let mut copy = tempfile::NamedTempFile::new().context("cannot unpack its snapshot")?;
        std::io::copy(&mut input, &mut copy)?;
        take.start = load_snapshot(copy.path(), paths::folder_of(path))?.1;
    }
    // Reading to the end makes gzip compare its checksum.
    ensure!(input.fill_buf()?.is_empty(), "it goes on after its end");
    Ok(take)
}

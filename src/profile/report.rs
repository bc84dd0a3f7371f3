//! The report of a run, and its JSON.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::statistics::{Summary, blocks, fps, mean, median};
use super::{Activity, Frame, Pass, Verdict, around, latencies, speed};
use crate::error::{cannot_read, refusal, refuse};

const FORMAT: u64 = 1;

/// The names that passes had in earlier releases, and their names today.
const RENAMED_PASSES: [(&str, &str); 25] = [
    ("settings", "upload parameters"),
    ("bin", "count cells"),
    ("link", "link cells"),
    ("scan", "prefix sum"),
    ("gather", "reorder"),
    ("begin", "drift"),
    ("finish", "kick"),
    ("find_frame", "sample bounds"),
    ("make_keys", "hilbert keys"),
    ("sort", "radix sort"),
    ("order_bodies", "reorder bodies"),
    ("build_level", "build tree"),
    ("walk", "tree walk"),
    ("walk_with_potential", "tree walk, potential"),
    ("direct", "direct sum"),
    ("direct_with_potential", "direct sum, potential"),
    ("tally", "conserved sums"),
    ("audit", "force error"),
    ("statistics", "reduce statistics"),
    ("view", "upload view"),
    ("stage", "collider ray march"),
    ("shadows", "shadow map"),
    ("smooth_surface", "bilateral filter"),
    ("shade_liquid", "shade liquid"),
    ("auto_exposure", "auto exposure"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    pub name: String,
    pub driver: String,
    pub vulkan: String,
}

/// The time from launch to the end of the first frame, in two parts.
/// A window's first frame is its loading screen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StartUp {
    /// Loading the driver, and making the instance and the device.
    pub driver: f64,
    pub own: f64,
    /// As `own`, to the end of the first frame of the scene. Earlier releases' reports lack it.
    pub scene: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SystemReport {
    pub name: String,
    pub particles: u32,
    /// Its median GPU time in one of the world's steps.
    /// Both times are `None` if passes were not timed.
    pub step_ms: Option<f64>,
    /// The median time in a frame of the passes that draw it alone.
    pub draw_ms: Option<f64>,
}

/// The options of `bench` that change what a frame costs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BenchOptions {
    /// Frames in a simulated second.
    pub fps: f64,
    pub warmup: u64,
    pub times_passes: bool,
}

/// What ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub version: String,
    pub device: Device,
    pub scene: String,
    /// Of the scene's TOML, so that `compare` notices any difference.
    pub scene_hash: String,
    pub size: [u32; 2],
    pub queues: String,
    pub particles: u32,
    pub systems: Vec<SystemReport>,
    pub dt: f64,
    /// `None` offscreen.
    pub present_mode: Option<String>,
    /// `None` for a window, and in the reports of earlier releases.
    pub bench: Option<BenchOptions>,
    pub memory_bytes: std::collections::BTreeMap<String, u64>,
    /// `None` for a run that was not the first of its process.
    pub start_up_ms: Option<StartUp>,
    pub state_hash: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PassReport {
    pub name: String,
    pub queue: String,
    /// Over the frames in which it ran.
    pub median_ms: f64,
    pub mean_ms: f64,
    pub gigabytes_per_second: Option<f64>,
    pub block_means_ms: Vec<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Median {
    /// `None` where it could not be measured.
    pub median: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: u64,
    #[serde(flatten)]
    pub setup: Setup,
    pub frames: usize,
    /// Those in which the driver lost timestamps, so that their GPU times are partly estimates.
    pub estimated_frames: usize,
    pub fps: f64,
    pub frame_ms: Summary,
    pub steps: u64,
    pub step_ms: Median,
    pub cpu_ms: Median,
    pub ms_per_simulated_second: Option<f64>,
    /// The mean time a frame in which both queues worked. `None` without calibrated timestamps.
    pub overlap_ms: Option<f64>,
    /// Simulated time over wall time and `time.scale`, after the warm-up. `None` offscreen.
    pub speed: Option<f64>,
    /// From reading input to the end of drawing the first state that felt it.
    pub latency_ms: Median,
    pub verdict: String,
    pub passes: Vec<PassReport>,
    pub frame_times_ms: Vec<f64>,
}

/// The median time of one step, from each frame's time for stepping. `None` if there was no step.
fn median_step_ms(frames: &[Frame], stepping_ms: impl Fn(&Frame) -> f64) -> Option<f64> {
    // A long step spreads over several frames, and counts in the last.
    let mut owed = 0.0;
    let mut step_times = Vec::new();
    for frame in frames {
        owed += stepping_ms(frame);
        if frame.steps > 0 {
            step_times.push(std::mem::take(&mut owed) / frame.steps as f64);
        }
    }
    (!step_times.is_empty()).then(|| median(&step_times))
}

fn time_systems(systems: &mut [SystemReport], frames: &[Frame]) {
    let is_attributed = |activity| {
        let mut spans = frames.iter().flat_map(|frame| &frame.spans);
        spans.any(|span| span.activity == activity && span.system.is_some())
    };
    for (index, system) in systems.iter_mut().enumerate() {
        let stepping = |frame: &Frame| frame.total_for(index, Activity::Stepping);
        let drawing: Vec<_> = frames
            .iter()
            .map(|frame| frame.total_for(index, Activity::Drawing))
            .collect();
        system.step_ms =
            median_step_ms(frames, stepping).filter(|_| is_attributed(Activity::Stepping));
        system.draw_ms = is_attributed(Activity::Drawing).then(|| median(&drawing));
    }
}

impl PassReport {
    fn new(pass: &Pass) -> Self {
        let queue = match pass.activity {
            Activity::Stepping => "compute",
            _ => "graphics",
        };
        let mut times_when_run = pass.times.clone();
        times_when_run.retain(|time| *time > 0.0);
        Self {
            name: pass.name.into(),
            queue: queue.into(),
            median_ms: median(&times_when_run),
            mean_ms: mean(&pass.times),
            gigabytes_per_second: pass.gigabytes_per_second(),
            block_means_ms: blocks(&pass.times),
        }
    }
}

fn ms_per_simulated_second(frames: &[Frame]) -> Option<f64> {
    let stepping: Vec<_> = frames
        .iter()
        .map(|frame| frame.total(Activity::Stepping))
        .collect();
    let simulated: Vec<_> = frames.iter().map(|frame| frame.simulated_seconds).collect();
    (mean(&simulated) > 0.0).then(|| mean(&stepping) / mean(&simulated))
}

fn mean_overlap_ms(frames: &[Frame]) -> Option<f64> {
    let mut overlaps = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        overlaps.push(frame.overlap(around(frames, index))?);
    }
    Some(mean(&overlaps))
}

impl Report {
    pub fn new(mut setup: Setup, frames: &[Frame]) -> Self {
        time_systems(&mut setup.systems, frames);
        let frame_times_ms: Vec<_> = frames.iter().map(|frame| frame.frame_ms).collect();
        let frame_ms = Summary::of(&frame_times_ms);
        let cpu_times: Vec<_> = frames
            .iter()
            .map(|frame| frame.total(Activity::Host))
            .collect();
        let step_ms = median_step_ms(frames, |frame| frame.total(Activity::Stepping));
        let passes: Vec<_> = Pass::gather(frames).iter().map(PassReport::new).collect();
        let has_timestamps = !passes.is_empty();
        let latencies = latencies(frames);
        let vsync = setup.present_mode.as_deref() == Some("fifo");
        Self {
            format: FORMAT,
            frames: frames.len(),
            estimated_frames: frames
                .iter()
                .filter(|frame| frame.has_estimated_times)
                .count(),
            fps: fps(frame_ms.mean),
            frame_ms,
            steps: frames.iter().map(|frame| frame.steps).sum(),
            step_ms: Median {
                median: step_ms.filter(|_| has_timestamps),
            },
            cpu_ms: Median {
                median: Some(median(&cpu_times)),
            },
            ms_per_simulated_second: ms_per_simulated_second(frames).filter(|_| has_timestamps),
            overlap_ms: mean_overlap_ms(frames),
            speed: speed(frames),
            latency_ms: Median {
                median: (!latencies.is_empty()).then(|| median(&latencies)),
            },
            verdict: Verdict::of(frames, vsync).sentence().into(),
            passes,
            frame_times_ms,
            setup,
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes = std::fs::read(path).map_err(|error| cannot_read(path, &error))?;
        let damaged = |problem: &dyn std::fmt::Display| {
            refusal!(
                "{name} is not a whole report ({problem}); make one with `motefield bench --json`"
            )
        };
        // PowerShell redirects as UTF-16.
        let json: serde_json::Value = serde_json::from_str(&crate::formats::text::decode(&bytes))
            .map_err(|error| damaged(&error))?;
        match json["format"].as_u64() {
            Some(FORMAT) => {}
            Some(newer @ FORMAT..) => refuse!(
                "{name} is a report of format {newer}, and this version reads format {FORMAT}; update Motefield"
            ),
            _ if json.is_array() => {
                refuse!(
                    "{name} holds a sweep's several reports; run `bench --json` once for each side"
                )
            }
            _ => return Err(damaged(&"it has no `format`")),
        }
        let mut report: Self = serde_json::from_value(json).map_err(|error| damaged(&error))?;
        let times = &report.frame_times_ms;
        if mean(times) <= 0.0 || times.iter().any(|time| !(0.0..1e12).contains(time)) {
            return Err(damaged(&"`frame_times_ms` must list the frames' times"));
        }
        for pass in &mut report.passes {
            if let Some((_, new)) = RENAMED_PASSES.iter().find(|(old, _)| *old == pass.name) {
                pass.name = (*new).into();
            }
        }
        Ok(report)
    }

    pub fn estimate_warning(&self) -> Option<String> {
        (self.estimated_frames > 0).then(|| {
            format!(
                "the driver lost timestamps in {} of {} frames, so their GPU times are partly estimates",
                self.estimated_frames, self.frames
            )
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data") + "\n"
    }
}

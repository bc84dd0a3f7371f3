//! The report of a run, as JSON and as a table.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::statistics::{Summary, blocks, fps, mean, median};
use super::{Activity, Frame, Pass, Verdict, around};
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StartUp {
    /// Loading the driver, and making the instance and the device.
    pub driver: f64,
    pub own: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SystemReport {
    pub name: String,
    pub particles: u32,
    /// Its median GPU time in one of the world's steps. Both times are `None` if passes were not timed.
    pub step_ms: Option<f64>,
    /// The median time in a frame of the passes that draw it alone.
    pub draw_ms: Option<f64>,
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
    /// `None` on a device without timestamps.
    pub median: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: u64,
    #[serde(flatten)]
    pub setup: Setup,
    pub frames: usize,
    pub fps: f64,
    pub frame_ms: Summary,
    pub steps: u64,
    pub step_ms: Median,
    pub cpu_ms: Median,
    pub ms_per_simulated_second: Option<f64>,
    /// The mean time a frame in which both queues worked. `None` without calibrated timestamps.
    pub overlap_ms: Option<f64>,
    pub verdict: String,
    pub passes: Vec<PassReport>,
    pub frame_times_ms: Vec<f64>,
}

/// The median time of one step, from each frame's time for stepping.
fn median_step_ms(frames: &[Frame], stepping_ms: impl Fn(&Frame) -> f64) -> f64 {
    // A long step spreads over several frames, and counts in the last.
    let mut owed = 0.0;
    let mut step_times = Vec::new();
    for frame in frames {
        owed += stepping_ms(frame);
        if frame.steps > 0 {
            step_times.push(std::mem::take(&mut owed) / frame.steps as f64);
        }
    }
    median(&step_times)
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
            is_attributed(Activity::Stepping).then(|| median_step_ms(frames, stepping));
        system.draw_ms = is_attributed(Activity::Drawing).then(|| median(&drawing));
    }
}

impl Report {
    pub fn new(mut setup: Setup, frames: &[Frame]) -> Self {
        let each = |of: &dyn Fn(&Frame) -> f64| frames.iter().map(of).collect::<Vec<_>>();
        let frame_times_ms = each(&|frame| frame.frame_ms);
        let stepping = each(&|frame| frame.total(Activity::Stepping));
        time_systems(&mut setup.systems, frames);
        let pass = |pass: &Pass| PassReport {
            name: pass.name.into(),
            queue: if pass.activity == Activity::Stepping {
                "compute"
            } else {
                "graphics"
            }
            .into(),
            median_ms: median(
                &pass
                    .times
                    .iter()
                    .copied()
                    .filter(|time| *time > 0.0)
                    .collect::<Vec<_>>(),
            ),
            mean_ms: mean(&pass.times),
            gigabytes_per_second: pass.gigabytes_per_second(),
            block_means_ms: blocks(&pass.times),
        };
        let passes: Vec<_> = Pass::gather(frames).iter().map(pass).collect();
        let (timed, simulated) = (
            !passes.is_empty(),
            mean(&each(&|frame| frame.simulated_seconds)),
        );
        let overlaps: Option<Vec<_>> = frames
            .iter()
            .enumerate()
            .map(|(index, frame)| frame.overlap(around(frames, index)))
            .collect();
        let frame_ms = Summary::of(&frame_times_ms);
        Self {
            format: FORMAT,
            frames: frames.len(),
            fps: fps(frame_ms.mean),
            frame_ms,
            steps: frames.iter().map(|frame| frame.steps).sum(),
            step_ms: Median {
                median: timed
                    .then(|| median_step_ms(frames, |frame| frame.total(Activity::Stepping))),
            },
            cpu_ms: Median {
                median: Some(median(&each(&|frame| frame.total(Activity::Host)))),
            },
            ms_per_simulated_second: timed.then(|| {
                if simulated > 0.0 {
                    mean(&stepping) / simulated
                } else {
                    0.0
                }
            }),
            overlap_ms: overlaps.map(|overlaps| mean(&overlaps)),
            verdict: Verdict::of(frames, setup.present_mode.as_deref() == Some("fifo"))
                .sentence()
                .into(),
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
        if mean(&report.frame_times_ms) <= 0.0
            || report
                .frame_times_ms
                .iter()
                .any(|time| !(0.0..1e12).contains(time))
        {
            return Err(damaged(&"`frame_times_ms` must list the frames' times"));
        }
        for pass in &mut report.passes {
            if let Some((_, new)) = RENAMED_PASSES.iter().find(|(old, _)| *old == pass.name) {
                pass.name = (*new).into();
            }
        }
        Ok(report)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data") + "\n"
    }

    pub fn table(&self) -> String {
        let (setup, frame) = (&self.setup, &self.frame_ms);
        let known =
            |value: Option<f64>| value.map_or("unknown".into(), |value| format!("{value:.4} ms"));
        let mut text = format!(
            "{}: {} particles, {}x{}, {} queue mode\n{} ({}), Motefield {}\n\n\
             frames     {} at {:.1} fps; 1% low {:.1}, 0.1% low {:.1}, {} hitches\n\
             frame      mean {:.4}, median {:.4}, p99 {:.4}, max {:.4} ms; variation {:.1}%\n\
             step       {} for dt = {:.6} s; {} a simulated second\n\
             CPU        {} a frame\n\
             overlap    {} a frame\n\
             start-up   {}\n\
             state      {}\n\n\
             {:<22}{:<10}{:>10}{:>8}{:>9}\n",
            setup.scene,
            setup.particles,
            setup.size[0],
            setup.size[1],
            setup.queues,
            setup.device.name,
            setup.device.driver,
            setup.version,
            self.frames,
            self.fps,
            frame.low_1_percent_fps,
            frame.low_01_percent_fps,
            frame.hitches,
            frame.mean,
            frame.median,
            frame.p99,
            frame.max,
            100.0 * frame.variation,
            known(self.step_ms.median),
            setup.dt,
            known(self.ms_per_simulated_second),
            known(self.cpu_ms.median),
            known(self.overlap_ms),
            setup
                .start_up_ms
                .as_ref()
                .map_or("unknown".into(), |StartUp { driver, own }| format!(
                    "{own:.0} ms to the first frame, besides the driver's {driver:.0}"
                )),
            setup.state_hash,
            "pass",
            "queue",
            "median ms",
            "share",
            "GB/s",
        );
        for pass in &self.passes {
            let rate = pass
                .gigabytes_per_second
                .map_or(String::new(), |rate| format!("{rate:.0}"));
            let _ = writeln!(
                text,
                "{:<22}{:<10}{:>10.4}{:>7.0}%{rate:>9}",
                pass.name,
                pass.queue,
                pass.median_ms,
                100.0 * pass.mean_ms / frame.mean
            );
        }
        if setup.systems.len() > 1 {
            text += &systems_table(&setup.systems);
        }
        format!("{text}\n{}\n", self.verdict)
    }
}

fn systems_table(systems: &[SystemReport]) -> String {
    let time = |time: Option<f64>| time.map_or("unknown".into(), |time| format!("{time:.4}"));
    let mut text = format!(
        "\n{:<22}{:>10}{:>10}{:>10}\n",
        "system", "particles", "step ms", "draw ms"
    );
    for SystemReport {
        name,
        particles,
        step_ms,
        draw_ms,
    } in systems
    {
        let _ = writeln!(
            text,
            "{name:<22}{particles:>10}{:>10}{:>10}",
            time(*step_ms),
            time(*draw_ms)
        );
    }
    text
}

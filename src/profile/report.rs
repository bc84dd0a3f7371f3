//! The report of a run, as JSON and as a table.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::statistics::{Summary, blocks, fps, mean, median};
use super::{Activity, Frame, Pass, Verdict, around};
use crate::error::{cannot_read, refusal, refuse};

const FORMAT: u64 = 1;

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

impl Report {
    pub fn new(setup: Setup, frames: &[Frame]) -> Self {
        let each = |of: &dyn Fn(&Frame) -> f64| frames.iter().map(of).collect::<Vec<_>>();
        let (frame_times_ms, stepping) = (
            each(&|frame| frame.frame_ms),
            each(&|frame| frame.total(Activity::Stepping)),
        );
        // A long step spreads over several frames, and counts in the last.
        let (mut owed, mut step_times) = (0.0, Vec::new());
        for (frame, time) in frames.iter().zip(&stepping) {
            owed += time;
            step_times
                .extend((frame.steps > 0).then(|| std::mem::take(&mut owed) / frame.steps as f64));
        }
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
            gigabytes_per_second: pass.gigabytes_a_second(),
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
                median: timed.then(|| median(&step_times)),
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
        let report: Self = serde_json::from_value(json).map_err(|error| damaged(&error))?;
        if mean(&report.frame_times_ms) <= 0.0
            || report
                .frame_times_ms
                .iter()
                .any(|time| !(0.0..1e12).contains(time))
        {
            return Err(damaged(&"`frame_times_ms` must list the frames' times"));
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
        format!("{text}\n{}\n", self.verdict)
    }
}

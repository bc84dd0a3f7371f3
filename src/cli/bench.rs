//! `motefield bench`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::ValueEnum;
use glam::UVec2;

use super::limit_watch::LimitWatch;
use super::options::{RunArgs, at_least_one, parse_fps, parse_size};
use crate::console;
use crate::engine::{Engine, QueueMode};
use crate::error::{refusal, refuse};
use crate::files::Draft;
use crate::gpu::Gpu;
use crate::interrupt;
use crate::profile::report::{BenchOptions, Report};
use crate::profile::{Frame, trace};
use crate::render::Framing;
use crate::scene::parse_count;

#[derive(Clone, clap::Args)]
pub struct Args {
    /// How many frames to time
    #[arg(long, value_name = "N", default_value = "600", value_parser = at_least_one())]
    frames: u64,
    /// How many frames to run first, untimed
    #[arg(long, value_name = "N", default_value = "60")]
    warmup: u64,
    /// The picture's size
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: UVec2,
    /// Frames in a simulated second
    #[arg(long, default_value = "60", value_parser = parse_fps)]
    fps: f64,
    /// Print JSON instead of a table; keep it with `> report.json`
    #[arg(long)]
    json: bool,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write the frames in PresentMon's layout, which CapFrameX reads
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Run once for each value. KEY is particles, queues, size, fps or a scene key
    #[arg(long, value_name = "KEY=A,B,C", conflicts_with_all = ["trace", "csv"])]
    sweep: Option<String>,
    /// Time only whole submits, to see what timing each pass costs
    #[arg(long)]
    no_passes: bool,
    /// Measure the device's limits instead of a scene
    #[arg(long, conflicts_with_all = ["scene", "sweep", "trace", "csv"])]
    limits: bool,
    /// Play the frames as the window does, and measure its history and the jumps within it
    #[arg(long, conflicts_with_all = ["limits", "sweep", "trace", "csv", "warmup", "no_passes"])]
    rewind: bool,
    #[command(flatten)]
    run: RunArgs,
}

/// Runs frames as the window does, and returns the timed ones.
pub fn run_frames(
    engine: &mut Engine,
    framing: Framing,
    fps: f64,
    warmup: u64,
    frames: u64,
) -> Result<Vec<Frame>> {
    let total = warmup.saturating_add(frames);
    let first_timed = engine.log.next_number().saturating_add(warmup);
    let progress = super::progress(total, "frames");
    for frame in 1..=total {
        interrupt::check()?;
        engine.begin_frame()?;
        engine.advance_to(frame as f64 / fps)?;
        engine.draw(framing)?;
        engine.end_frame();
        if frame <= warmup {
            engine.log.finished.clear();
        }
        progress.inc(1);
    }
    engine.flush()?;
    let mut timed = std::mem::take(&mut engine.log.finished);
    timed.retain(|frame| frame.number >= first_timed);
    Ok(timed)
}

impl Args {
    /// The runs of a sweep share one device, so none of them reports a start-up time.
    fn measure(&self, shared_gpu: Option<&Arc<Gpu>>) -> Result<Report> {
        let loaded = self.run.scene.open()?;
        let framing = Framing::new(self.size);
        let trace_file = self.trace.as_deref().map(Draft::new).transpose()?;
        let csv_file = self.csv.as_deref().map(Draft::new).transpose()?;
        let gpu = match shared_gpu {
            Some(gpu) => gpu.clone(),
            None => self.run.device.open()?,
        };
        // Frees what the last run of a sweep left.
        gpu.finish()?;
        gpu.time_each_pass(!self.no_passes);
        let mut engine = self.run.engine(&gpu, &loaded)?;
        let frames = run_frames(&mut engine, framing, self.fps, self.warmup, self.frames)?;
        LimitWatch::default().finish(&mut engine)?;
        if let Some(file) = trace_file {
            file.write(|out| trace::write_trace(out, &frames))?;
        }
        if let Some(file) = csv_file {
            file.write(|out| trace::write_presentmon(out, &frames))?;
        }
        let mut setup = engine.setup(&loaded.name, framing);
        setup.bench = Some(BenchOptions {
            fps: self.fps,
            warmup: self.warmup,
            times_passes: !self.no_passes,
        });
        if shared_gpu.is_some() {
            setup.start_up_ms = None;
        }
        setup.state_hash = engine.world.freeze(false)?.hash()?;
        let report = Report::new(setup, &frames);
        if let Some(warning) = report.estimate_warning() {
            console::message!("warning: {warning}");
        }
        Ok(report)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "particles" => self.run.scene.particles = Some(parse_count(value)?),
            "queues" => {
                self.run.queues =
                    QueueMode::from_str(value, true).map_err(|_| "write async or single")?;
            }
            "size" => self.size = parse_size(value)?,
            "fps" => self.fps = parse_fps(value)?,
            _ => self.run.scene.settings.push(format!("{key}={value}")),
        }
        Ok(())
    }

    fn with(&self, key: &str, value: &str) -> Result<Self> {
        let mut args = self.clone();
        args.set(key, value)
            .map_err(|problem| refusal!("--sweep {key}={value}: {problem}"))?;
        // Refuses a bad value now, and not after the runs before it.
        args.run.scene.open()?;
        Ok(args)
    }
}

pub fn run(args: Args) -> Result<()> {
    if args.limits {
        if args.run.scene.changes_scene() {
            console::message!(
                "note: --limits runs scenes of its own, so the flags that change a scene have no effect"
            );
        }
        return super::limits::run(&args.run.device.open()?, args.json);
    }
    if args.rewind {
        let framing = Framing::new(args.size);
        return super::rewind::run(&args.run, framing, args.fps, args.frames, args.json);
    }
    if let Some(sweep) = &args.sweep {
        return run_sweep(&args, sweep);
    }
    let report = args.measure(None)?;
    if args.json {
        console::print(&report.to_json())
    } else {
        console::print(&report.table())
    }
}

fn run_sweep(args: &Args, sweep: &str) -> Result<()> {
    let Some((key, values)) = sweep.split_once('=') else {
        refuse!("--sweep takes KEY=A,B,C, such as particles=1M,4M or queues=async,single")
    };
    let values = split_values(values);
    let mut runs = Vec::new();
    for value in &values {
        runs.push(args.with(key, value)?);
    }
    let gpu = args.run.device.open()?;
    let mut reports = Vec::new();
    let outcome = runs.iter().zip(&values).try_for_each(|(run, value)| {
        let report = run.measure(Some(&gpu));
        reports.push(report.with_context(|| format!("--sweep {key}={value}"))?);
        anyhow::Ok(())
    });
    // The runs before one that failed are still worth having.
    if !reports.is_empty() {
        console::print(&if args.json {
            serde_json::to_string_pretty(&reports)? + "\n"
        } else {
            sweep_table(key, &values, &reports)
        })?;
    }
    outcome
}

/// Splits at commas, except those within brackets, which belong to a vector.
fn split_values(values: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter: char| {
        match letter {
            '[' => depth += 1,
            ']' => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0
    };
    values.split(is_separator).map(str::trim).collect()
}

fn sweep_table(key: &str, values: &[&str], reports: &[Report]) -> String {
    let setup = &reports[0].setup;
    let width = values
        .iter()
        .map(|value| value.len())
        .fold(key.len(), usize::max);
    let mut text = format!(
        "{} on {} ({})\n\n",
        setup.scene, setup.device.name, setup.device.driver
    );
    text += &format!(
        "{key:<width$}{:>8}{:>11}{:>11}{:>11}{:>11}{:>11}  state\n",
        "ran as", "fps", "frame ms", "p99 ms", "step ms", "variation"
    );
    for (value, report) in values.iter().zip(reports) {
        let frame = &report.frame_ms;
        let variation = 100.0 * frame.variation;
        let step = match report.step_ms.median {
            Some(step) => format!("{step:.4}"),
            None => "-".into(),
        };
        text += &format!(
            "{value:<width$}{:>8}{:>11.1}{:>11.4}{:>11.4}{step:>11}{variation:>10.1}%  {}\n",
            report.setup.queues, report.fps, frame.mean, frame.p99, report.setup.state_hash
        );
    }
    text
}

//! `motefield bench`.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum;
use glam::UVec2;

use super::options::{RunArgs, at_least_one, parse_fps, parse_size};
use crate::engine::{Engine, QueueMode, limits};
use crate::error::{refusal, refuse};
use crate::files::Draft;
use crate::gpu::Gpu;
use crate::interrupt;
use crate::profile::report::{Report, Setup};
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
    let (total, first) = (
        warmup.saturating_add(frames),
        engine.log.next_number().saturating_add(warmup),
    );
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
    Ok(engine
        .log
        .finished
        .drain(..)
        .filter(|frame| frame.number >= first)
        .collect())
}

impl Args {
    /// A sweep lends its device.
    fn measure(&self, lent: Option<&Arc<Gpu>>) -> Result<Report> {
        let (loaded, framing) = (self.run.scene.open()?, Framing::new(self.size));
        let [trace, csv] =
            [&self.trace, &self.csv].map(|path| path.as_deref().map(Draft::new).transpose());
        let (trace, csv) = (trace?, csv?);
        let gpu = lent.cloned().map_or_else(|| self.run.device.open(), Ok)?;
        // Frees what the last run of a sweep left.
        gpu.finish()?;
        gpu.time_each_pass(!self.no_passes);
        let mut engine = self.run.engine(&gpu, &loaded)?;
        let frames = run_frames(&mut engine, framing, self.fps, self.warmup, self.frames)?;
        trace.map_or(Ok(()), |file| {
            file.write(|out| trace::write_trace(out, &frames))
        })?;
        csv.map_or(Ok(()), |file| {
            file.write(|out| trace::write_presentmon(out, &frames))
        })?;
        let mut setup = engine.setup(&loaded.name, framing);
        setup.start_up_ms.take_if(|_| lent.is_some());
        Ok(Report::new(
            Setup {
                state_hash: engine.world.freeze(false)?.hash()?,
                ..setup
            },
            &frames,
        ))
    }

    fn with(&self, key: &str, value: &str) -> Result<Self> {
        let mut args = self.clone();
        let set = match key {
            "particles" => parse_count(value).map(|count| args.run.scene.particles = Some(count)),
            "queues" => QueueMode::from_str(value, true)
                .map(|mode| args.run.queues = mode)
                .map_err(|_| "write async or single".into()),
            "size" => parse_size(value).map(|size| args.size = size),
            "fps" => parse_fps(value).map(|fps| args.fps = fps),
            _ => {
                args.run.scene.settings.push(format!("{key}={value}"));
                Ok(())
            }
        };
        set.map_err(|problem| refusal!("--sweep {key}={value}: {problem}"))?;
        // Refuses a bad value now, and not after the runs before it.
        args.run.scene.open()?;
        Ok(args)
    }
}

pub fn run(args: Args) -> Result<()> {
    if args.limits {
        return print_limits(&args.run.device.open()?, args.json);
    }
    let Some(sweep) = &args.sweep else {
        let report = args.measure(None)?;
        return super::print(&if args.json {
            report.to_json()
        } else {
            report.table()
        });
    };
    let Some((key, values)) = sweep.split_once('=') else {
        refuse!("--sweep takes KEY=A,B,C, such as particles=1M,4M or queues=async,single")
    };
    // A comma within brackets belongs to a vector.
    let mut depth = 0;
    let splits = |letter: char| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == ',' && depth == 0
    };
    let values: Vec<_> = values.split(splits).map(str::trim).collect();
    let runs = values
        .iter()
        .map(|value| args.with(key, value))
        .collect::<Result<Vec<_>>>()?;
    let gpu = args.run.device.open()?;
    let reports = runs
        .iter()
        .map(|run| run.measure(Some(&gpu)))
        .collect::<Result<Vec<_>>>()?;
    if args.json {
        return super::print(&(serde_json::to_string_pretty(&reports)? + "\n"));
    }
    let (setup, width) = (
        &reports[0].setup,
        values
            .iter()
            .map(|value| value.len())
            .fold(key.len(), usize::max),
    );
    let mut text = format!(
        "{} on {} ({})\n\n",
        setup.scene, setup.device.name, setup.device.driver
    );
    let _ = writeln!(
        text,
        "{key:<width$}{:>8}{:>11}{:>11}{:>11}{:>11}{:>11}  state",
        "ran as", "fps", "frame ms", "p99 ms", "step ms", "variation"
    );
    for (
        value,
        Report {
            setup,
            fps,
            frame_ms: frame,
            step_ms,
            ..
        },
    ) in values.iter().zip(&reports)
    {
        let (step, variation) = (
            step_ms
                .median
                .map_or("-".into(), |step| format!("{step:.4}")),
            100.0 * frame.variation,
        );
        let _ = writeln!(
            text,
            "{value:<width$}{:>8}{fps:>11.1}{:>11.4}{:>11.4}{step:>11}{variation:>10.1}%  {}",
            setup.queues, frame.mean, frame.p99, setup.state_hash
        );
    }
    super::print(&text)
}

fn print_limits(gpu: &Arc<Gpu>, json: bool) -> Result<()> {
    let (found, adapter) = (limits::measure(gpu)?, &gpu.adapter);
    if json {
        let mut report = serde_json::to_value(&found)?;
        (report["format"], report["device"]) = (
            1.into(),
            serde_json::json!({"name": adapter.name, "driver": adapter.driver}),
        );
        return super::print(&format!("{report:#}\n"));
    }
    let rows = [
        (
            "copy, read plus written",
            Some(found.copy_gb_per_s),
            1,
            "GB/s",
        ),
        ("read", Some(found.read_gb_per_s), 1, "GB/s"),
        (
            "arithmetic, f32",
            Some(found.arithmetic_gflops),
            1,
            "GFLOP/s",
        ),
        (
            "Gaussian blur pyramid, 1920x1080",
            Some(found.blur_ms),
            4,
            "ms",
        ),
        ("upload", Some(found.upload_gb_per_s), 1, "GB/s"),
        ("read-back", Some(found.read_back_gb_per_s), 1, "GB/s"),
        (
            "default scene read back, 1920x1080",
            Some(found.frames_read_back_per_s),
            1,
            "frames/s",
        ),
        ("bench-free step of 200k, GPU", found.gpu_step_ms, 4, "ms"),
        (
            "bench-free step of 200k, one CPU core",
            Some(found.cpu_step_ms),
            4,
            "ms",
        ),
    ];
    let row = |(name, value, decimals, unit): (&str, Option<f64>, usize, &str)| match value {
        Some(value) => format!("{name:<40}{value:>12.decimals$} {unit}\n"),
        None => format!("{name:<40}unknown: the device has no timestamps\n"),
    };
    super::print(&format!(
        "{} ({})\n\n{}",
        adapter.name,
        adapter.driver,
        rows.map(row).concat()
    ))
}

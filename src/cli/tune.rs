//! `motefield tune`.

use anyhow::{Result, ensure};
use glam::UVec2;

use super::bench::run_frames;
use super::options::DeviceArgs;
use crate::engine::{Engine, QueueMode};
use crate::gpu::Tuning;
use crate::profile::statistics::median;
use crate::profile::{Activity, Frame};
use crate::render::Framing;
use crate::scene::params::Time;
use crate::scene::presets;
use crate::sim::{Start, Timestep};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceArgs,
}

/// Each tuned kernel, with the preset that times it and its count on a GPU.
const TUNED_KERNELS: [(&str, &str, u32); 3] = [
    ("integrate", "bench-free", 8_000_000),
    ("splat", "bench-free", 8_000_000),
    ("neighbours", "bench-liquid", 400_000),
];

pub fn run(args: Args) -> Result<()> {
    let gpu = args.device.open()?;
    ensure!(
        gpu.adapter.limits.timestamp_bits > 0,
        "tuning needs timestamps, and {} has none",
        gpu.adapter.name
    );
    let (shrink, frames, rounds) = if gpu.adapter.is_software() {
        (100, 5, 1)
    } else {
        (1, 90, 3)
    };
    let framing = Framing::new(UVec2::new(1920, 1080) / u32::isqrt(shrink));
    super::print(&format!("{} ({})\n", gpu.adapter.name, gpu.adapter.driver))?;
    for (kernel, preset, count) in TUNED_KERNELS {
        let mut scene = presets::scene(preset).expect("it is a preset");
        scene.rescale(count / shrink);
        scene.time.set(Time::WARMUP, 0.0);
        let timed = |frame: &Frame| match kernel {
            "splat" => frame
                .spans
                .iter()
                .filter(|span| span.name == kernel)
                .map(|span| span.duration())
                .sum(),
            _ => frame.total(Activity::Stepping),
        };
        let candidates = Tuning::CANDIDATES
            .into_iter()
            .filter(|group| *group <= gpu.adapter.limits.group_threads);
        let mut results: Vec<_> = candidates.map(|group| (group, f64::INFINITY)).collect();
        // Each keeps its best of several rounds, so that a clock that is still rising favours nobody.
        for index in (0..results.len()).cycle().take(rounds * results.len()) {
            let (group, best) = &mut results[index];
            gpu.tuning.set(kernel, *group);
            gpu.finish()?;
            let mut engine = Engine::new(&gpu, &scene, &Start::Emitters, QueueMode::Single, false)?;
            let frames = run_frames(
                &mut engine,
                framing,
                1.0 / Timestep::of(&scene).dt,
                frames / 3,
                frames,
            )?;
            *best = best.min(median(&frames.iter().map(timed).collect::<Vec<_>>()));
        }
        let (best, _) = *results
            .iter()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .expect("every device allows 128 threads");
        gpu.tuning.set(kernel, best);
        let times: Vec<_> = results
            .iter()
            .map(|(group, time)| format!("{group}: {time:.4}"))
            .collect();
        super::print(&format!(
            "{kernel:<12}{best:>5} threads   (ms at {})\n",
            times.join(", ")
        ))?;
    }
    super::print(&format!("Kept in {}\n", gpu.tuning.save()?.display()))
}

//! `motefield tune`.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::UVec2;

use super::bench::run_frames;
use super::options::DeviceArgs;
use crate::console;
use crate::engine::{Engine, QueueMode};
use crate::gpu::{Gpu, Tuning};
use crate::profile::statistics::median;
use crate::profile::{Activity, Frame, Span};
use crate::render::Framing;
use crate::scene::params::Time;
use crate::scene::presets;
use crate::sim::{Start, Timestep};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceArgs,
}

struct TunedKernel {
    name: &'static str,
    /// The preset that times it.
    preset: &'static str,
    /// The particle count on a GPU.
    count: u32,
}

const TUNED_KERNELS: [TunedKernel; 3] = [
    TunedKernel {
        name: "integrate",
        preset: "bench-free",
        count: 8_000_000,
    },
    TunedKernel {
        name: "splat",
        preset: "bench-free",
        count: 8_000_000,
    },
    TunedKernel {
        name: "neighbours",
        preset: "bench-liquid",
        count: 400_000,
    },
];

impl TunedKernel {
    fn time_in(&self, frame: &Frame) -> f64 {
        if self.name != "splat" {
            return frame.total(Activity::Stepping);
        }
        let spans = frame.spans.iter().filter(|span| span.name == self.name);
        spans.map(Span::duration).sum()
    }
}

struct Workload {
    /// Divides the particles and the pixels.
    shrink: u32,
    frames: u64,
    rounds: usize,
}

const GPU_WORKLOAD: Workload = Workload {
    shrink: 1,
    frames: 90,
    rounds: 3,
};
const SOFTWARE_WORKLOAD: Workload = Workload {
    shrink: 100,
    frames: 5,
    rounds: 1,
};

struct Candidate {
    threads: u32,
    best_ms: f64,
}

/// Times a kernel at each workgroup size that the device allows.
fn time_candidates(gpu: &Arc<Gpu>, kernel: &TunedKernel) -> Result<Vec<Candidate>> {
    let workload = if gpu.adapter.is_software() {
        SOFTWARE_WORKLOAD
    } else {
        GPU_WORKLOAD
    };
    let framing = Framing::new(UVec2::new(1920, 1080) / workload.shrink.isqrt());
    let mut scene = presets::scene(kernel.preset).expect("it is a preset");
    scene.rescale(kernel.count / workload.shrink);
    scene.time.set(Time::WARMUP, 0.0);
    let fps = 1.0 / Timestep::of(&scene, &Start::Emitters).dt;
    let warmup = workload.frames / 3;

    let mut candidates = Vec::new();
    for threads in Tuning::CANDIDATES {
        if gpu.adapter.limits.workgroup_size(threads) == threads {
            candidates.push(Candidate {
                threads,
                best_ms: f64::INFINITY,
            });
        }
    }
    // Each keeps its best of several rounds, so that a clock that is still rising favours nobody.
    for _ in 0..workload.rounds {
        for candidate in &mut candidates {
            gpu.tuning.set(kernel.name, candidate.threads);
            gpu.finish()?;
            let mut engine = Engine::new(gpu, &scene, &Start::Emitters, QueueMode::Single, false)?;
            let frames = run_frames(&mut engine, framing, fps, warmup, workload.frames)?;
            let times: Vec<_> = frames.iter().map(|frame| kernel.time_in(frame)).collect();
            candidate.best_ms = candidate.best_ms.min(median(&times));
        }
    }
    Ok(candidates)
}

pub fn run(args: Args) -> Result<()> {
    let gpu = args.device.open()?;
    ensure!(
        gpu.adapter.limits.timestamp_bits > 0,
        "tuning needs timestamps, and {} has none",
        gpu.adapter.name
    );
    console::print(&format!("{} ({})\n", gpu.adapter.name, gpu.adapter.driver))?;
    for kernel in TUNED_KERNELS {
        let candidates = time_candidates(&gpu, &kernel)?;
        let fastest = candidates
            .iter()
            .min_by(|a, b| a.best_ms.total_cmp(&b.best_ms))
            .expect("every device allows 128 threads");
        gpu.tuning.set(kernel.name, fastest.threads);
        let times: Vec<_> = candidates
            .iter()
            .map(|candidate| format!("{}: {:.4}", candidate.threads, candidate.best_ms))
            .collect();
        console::print(&format!(
            "{:<12}{:>5} threads   (ms at {})\n",
            kernel.name,
            fastest.threads,
            times.join(", ")
        ))?;
    }
    console::print(&format!("Kept in {}\n", gpu.tuning.save()?.display()))
}

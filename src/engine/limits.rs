//! Measures what the device can do at best, for passes to be judged against.

mod cpu_step;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use glam::{UVec2, Vec4};
use serde::Serialize;

use super::{Engine, QueueMode};
use crate::gpu::{Buffer, Gpu, Module, Op, Purpose, QueueId, Ticket, shader_struct};
use crate::profile::Activity;
use crate::profile::statistics::median;
use crate::render::{Bloom, Framing, LightPyramid};
use crate::scene::params::Time;
use crate::scene::{Scene, presets};
use crate::sim::Start;

/// Floating-point operations in one thread of the `arithmetic` kernel.
const FLOPS_PER_THREAD: f64 = 512.0 * 32.0 * 2.0;

#[derive(Serialize)]
pub struct Limits {
    /// Bytes read plus bytes written.
    pub copy_gb_per_s: f64,
    pub read_gb_per_s: f64,
    pub arithmetic_gflops: f64,
    /// The bloom's Gaussian pyramid, down and up, at 1920×1080.
    pub blur_ms: f64,
    pub upload_gb_per_s: f64,
    pub read_back_gb_per_s: f64,
    /// Frames of the default scene at 1920×1080, stepped, drawn and read back.
    pub frames_read_back_per_s: f64,
    /// One step of `bench-free` with 200,000 particles. The GPU's is `None` without timestamps.
    pub gpu_step_ms: Option<f64>,
    pub cpu_step_ms: f64,
}

fn median_ms(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    // The first run warms up.
    work()?;
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(&times))
}

/// Wall time, over enough repeats that the cost of a submit does not show.
fn time_ops(gpu: &Gpu, ops: &[Op]) -> Result<f64> {
    let repeats = if gpu.adapter.is_software() { 1 } else { 20 };
    let mut repeated = Vec::new();
    for _ in 0..repeats {
        repeated.extend_from_slice(ops);
    }
    let submit_and_wait = || gpu.wait(gpu.submit(QueueId::Graphics, &repeated, &[])?);
    Ok(median_ms(3, submit_and_wait)? / f64::from(repeats))
}

shader_struct! {
    struct StreamConstants {
        length: u32,
    }
}

/// Two buffers that no cache holds.
struct TestBuffers {
    gpu: Arc<Gpu>,
    module: Module,
    source: Buffer<Vec4>,
    destination: Buffer<Vec4>,
}

impl TestBuffers {
    fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let bytes = (gpu.memory_budget() / 32)
            .min(gpu.adapter.limits.binding_range)
            .min(512 << 20);
        let buffer = |name| Buffer::new(gpu, name, Purpose::Other, (bytes as usize / 128) * 8);
        let buffers = Self {
            gpu: gpu.clone(),
            module: Module::new(gpu, 256, "#include limits")?,
            source: buffer("source")?,
            destination: buffer("destination")?,
        };
        gpu.submit(
            QueueId::Graphics,
            &[Op::fill("fill", &buffers.source, 0.371_f32.to_bits())],
            &[],
        )?;
        Ok(buffers)
    }

    fn gigabytes(&self) -> f64 {
        (self.source.len() * size_of::<Vec4>()) as f64 * 1e-9
    }

    fn seconds(&self, entry: &'static str, threads: usize) -> Result<f64> {
        let kernel = self.module.kernel(entry)?;
        let kernel = kernel.bind(&[
            &("source", &self.source),
            &("destination", &self.destination),
        ]);
        let constants = StreamConstants {
            length: self.source.len() as u32,
        };
        let op = kernel.over(threads as u32, &constants);
        Ok(time_ops(&self.gpu, &[op])? * 1e-3)
    }

    fn read_back(&self) -> Result<()> {
        const PIECE_LEN: usize = 1 << 21;
        let buffer = &self.destination;
        for start in (0..buffer.len()).step_by(PIECE_LEN) {
            let piece = start..buffer.len().min(start + PIECE_LEN);
            let download =
                self.gpu
                    .download(QueueId::Transfer, buffer, piece, Ticket::default())?;
            download.wait()?;
        }
        Ok(())
    }

    fn copy_rate(&self) -> Result<f64> {
        Ok(2.0 * self.gigabytes() / self.seconds("copy", self.source.len() / 2)?)
    }
}

/// In GB/s, read plus written. It keeps the GPU busy for some tens of milliseconds.
pub fn copy_rate(gpu: &Arc<Gpu>) -> Result<f64> {
    TestBuffers::new(gpu)?.copy_rate()
}

pub fn measure(gpu: &Arc<Gpu>) -> Result<Limits> {
    let buffers = TestBuffers::new(gpu)?;
    let size = UVec2::new(1920, 1080);
    let threads = if gpu.adapter.is_software() {
        1 << 15
    } else {
        1 << 21
    };
    let bloom = Bloom::new(gpu)?.ops(&LightPyramid::new(gpu, size)?, 0.5);
    let mut scene = presets::scene("bench-free").expect("it is a preset");
    scene.rescale(200_000);
    let host = vec![Vec4::ONE; buffers.source.len()];
    let upload = || gpu.wait(gpu.upload(&buffers.destination, &host)?);
    Ok(Limits {
        copy_gb_per_s: buffers.copy_rate()?,
        read_gb_per_s: buffers.gigabytes() / buffers.seconds("read", buffers.source.len() / 8)?,
        arithmetic_gflops: FLOPS_PER_THREAD * threads as f64 * 1e-9
            / buffers.seconds("arithmetic", threads)?,
        blur_ms: time_ops(gpu, &bloom)?,
        upload_gb_per_s: buffers.gigabytes() * 1e3 / median_ms(3, upload)?,
        read_back_gb_per_s: buffers.gigabytes() * 1e3 / median_ms(3, || buffers.read_back())?,
        frames_read_back_per_s: frames_read_back(gpu, size)?,
        gpu_step_ms: gpu_step_ms(gpu, &scene)?,
        cpu_step_ms: cpu_step::cpu_step_ms(&scene)?,
    })
}

fn frames_read_back(gpu: &Arc<Gpu>, size: UVec2) -> Result<f64> {
    let mut scene = presets::scene(presets::DEFAULT).expect("it is a preset");
    let frames = if gpu.adapter.is_software() { 1 } else { 100 };
    if gpu.adapter.is_software() {
        scene.time.set(Time::WARMUP, 0.0);
    }
    let mut engine = Engine::new(gpu, &scene, &Start::Emitters, QueueMode::Async, false)?;
    let took = median_ms(1, || draw_and_read_back(&mut engine, size, frames))?;
    Ok(f64::from(frames) * 1e3 / took)
}

fn draw_and_read_back(engine: &mut Engine, size: UVec2, frames: u32) -> Result<()> {
    const MAX_IN_FLIGHT: usize = 2;
    let mut in_flight = VecDeque::new();
    for _ in 0..frames {
        engine.begin_frame()?;
        engine.advance_by(1.0 / 60.0)?;
        engine.draw(Framing::new(size))?;
        in_flight.push_back(engine.download_picture()?);
        if in_flight.len() > MAX_IN_FLIGHT {
            in_flight.pop_front().expect("it is not empty").wait()?;
        }
    }
    for picture in &in_flight {
        picture.wait()?;
    }
    Ok(())
}

fn gpu_step_ms(gpu: &Arc<Gpu>, scene: &Scene) -> Result<Option<f64>> {
    let mut engine = Engine::new(gpu, scene, &Start::Emitters, QueueMode::Single, false)?;
    for _ in 0..30 {
        engine.begin_frame()?;
        engine.advance_steps(1)?;
        engine.end_frame();
    }
    engine.flush()?;
    let times: Vec<_> = engine
        .log
        .finished
        .iter()
        .map(|frame| frame.total(Activity::Stepping))
        .collect();
    let time = median(&times);
    Ok((time > 0.0).then_some(time))
}

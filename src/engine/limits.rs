//! Measures what the device can do at best, for passes to be judged against.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use glam::{UVec2, Vec3, Vec4};
use serde::Serialize;

use super::{Engine, QueueMode};
use crate::gpu::{Buffer, Gpu, Module, Op, Purpose, QueueId};
use crate::profile::statistics::median;
use crate::render::{Bloom, Framing, LightPyramid};
use crate::scene::params::{Attractor, Drag, Gravity, Time, Vortex};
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
    let run = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    // The first run warms up.
    Ok(median(
        &(0..=runs).map(run).collect::<Result<Vec<_>>>()?[1..],
    ))
}

/// Wall time, over enough repeats that the cost of a submit does not show.
fn time_ops(gpu: &Gpu, ops: &[Op]) -> Result<f64> {
    let repeats = if gpu.adapter.is_software() { 1 } else { 20 };
    let all: Vec<_> = std::iter::repeat_n(ops, repeats)
        .flatten()
        .cloned()
        .collect();
    Ok(median_ms(3, || gpu.wait(gpu.submit(QueueId::Graphics, &all, &[])?))? / repeats as f64)
}

/// Two buffers that no cache holds.
struct Rig {
    gpu: Arc<Gpu>,
    module: Module,
    source: Buffer<Vec4>,
    destination: Buffer<Vec4>,
}

impl Rig {
    fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let bytes = (gpu.memory_budget() / 32)
            .min(gpu.adapter.limits.binding_range)
            .min(512 << 20);
        let buffer = |name| Buffer::new(gpu, name, Purpose::Other, (bytes as usize / 128) * 8);
        let rig = Self {
            gpu: gpu.clone(),
            module: Module::new(gpu, 256, "#include limits")?,
            source: buffer("source")?,
            destination: buffer("destination")?,
        };
        gpu.submit(
            QueueId::Graphics,
            &[Op::fill("fill", &rig.source, 0.371_f32.to_bits())],
            &[],
        )?;
        Ok(rig)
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
        let op = kernel.over(threads as u32, &());
        Ok(time_ops(&self.gpu, &[op])? * 1e-3)
    }

    fn copy_rate(&self) -> Result<f64> {
        Ok(2.0 * self.gigabytes() / self.seconds("copy", self.source.len() / 2)?)
    }
}

/// In GB/s, read plus written. It keeps the GPU busy for some tens of milliseconds.
pub fn copy_rate(gpu: &Arc<Gpu>) -> Result<f64> {
    Rig::new(gpu)?.copy_rate()
}

pub fn measure(gpu: &Arc<Gpu>) -> Result<Limits> {
    let (rig, size) = (Rig::new(gpu)?, UVec2::new(1920, 1080));
    let threads = if gpu.adapter.is_software() {
        1 << 15
    } else {
        1 << 21
    };
    let bloom = Bloom::new(gpu)?.ops(&LightPyramid::new(gpu, size)?, 0.5);
    let mut scene = presets::scene("bench-free").expect("it is a preset");
    scene.rescale(200_000);
    let host = vec![Vec4::ONE; rig.source.len()];
    let read_back = || {
        let pieces = (0..host.len()).step_by(1 << 21).map(|start| {
            gpu.download(
                QueueId::Transfer,
                &rig.destination,
                start..host.len().min(start + (1 << 21)),
                Default::default(),
            )
        });
        pieces
            .into_iter()
            .try_for_each(|piece| piece?.wait().map(drop))
    };
    Ok(Limits {
        copy_gb_per_s: rig.copy_rate()?,
        read_gb_per_s: rig.gigabytes() / rig.seconds("read", rig.source.len() / 8)?,
        arithmetic_gflops: FLOPS_PER_THREAD * threads as f64 * 1e-9
            / rig.seconds("arithmetic", threads)?,
        blur_ms: time_ops(gpu, &bloom)?,
        upload_gb_per_s: rig.gigabytes() * 1e3
            / median_ms(3, || gpu.wait(gpu.upload(&rig.destination, &host)?))?,
        read_back_gb_per_s: rig.gigabytes() * 1e3 / median_ms(3, read_back)?,
        frames_read_back_per_s: frames_read_back(gpu, size)?,
        gpu_step_ms: gpu_step_ms(gpu, &scene)?,
        cpu_step_ms: cpu_step_ms(&scene)?,
    })
}

fn frames_read_back(gpu: &Arc<Gpu>, size: UVec2) -> Result<f64> {
    let mut scene = presets::scene(presets::DEFAULT).expect("it is a preset");
    let frames = if gpu.adapter.is_software() { 1 } else { 100 };
    if gpu.adapter.is_software() {
        scene.time.set(Time::WARMUP, 0.0);
    }
    let mut engine = Engine::new(gpu, &scene, &Start::Emitters, QueueMode::Async, false)?;
    let took = median_ms(1, || {
        let mut returning = std::collections::VecDeque::new();
        for _ in 0..frames {
            engine.begin_frame()?;
            engine.advance_by(1.0 / 60.0)?;
            engine.draw(Framing::new(size))?;
            returning.push_back(engine.download_picture()?);
            returning
                .drain(..returning.len().saturating_sub(2))
                .try_for_each(|picture| picture.wait().map(drop))?;
        }
        returning
            .iter()
            .try_for_each(|picture| picture.wait().map(drop))
    })?;
    Ok(f64::from(frames) * 1e3 / took)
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
        .map(|frame| frame.total(crate::profile::Activity::Stepping))
        .collect();
    Ok(Some(median(&times)).filter(|time| *time > 0.0))
}

/// The same four forces and the same scheme as the kernel, written plainly for one core.
fn cpu_step_ms(scene: &Scene) -> Result<f64> {
    let [gravity, attractor, vortex, drag] = &scene.forces[..] else {
        panic!("bench-free has four forces")
    };
    let dt = scene.time.get(Time::DT) as f32;
    let down = gravity.get(Gravity::ACCELERATION).as_vec3();
    let keep = (-drag.get(Drag::COEFFICIENT) as f32 * dt).exp();
    let centre = attractor.get(Attractor::POSITION).as_vec3();
    let pull = attractor.get(Attractor::STRENGTH) as f32;
    let softening = attractor.get(Attractor::SOFTENING) as f32;
    let foot = vortex.get(Vortex::POSITION).as_vec3();
    let axis = vortex.get(Vortex::AXIS).as_vec3();
    let swirl = vortex.get(Vortex::STRENGTH) as f32;
    let core = vortex.get(Vortex::RADIUS) as f32;
    let place = |index: u32| {
        Vec3::new(
            (index as f32).sin(),
            (index as f32 * 0.7).cos(),
            (index as f32 * 1.3).sin(),
        )
    };
    let mut front: Vec<(Vec4, Vec4)> = (0..scene.count())
        .map(|index| (place(index).extend(0.0), Vec4::ZERO))
        .collect();
    let mut back = front.clone();
    median_ms(9, || {
        for ((position, velocity), next) in front.iter().zip(&mut back) {
            let middle = position.truncate() + 0.5 * dt * velocity.truncate();
            let (towards, outward) = (
                centre - middle,
                (middle - foot).reject_from_normalized(axis),
            );
            let inverse = (towards.length_squared() + softening * softening)
                .sqrt()
                .recip();
            let around = axis.cross(outward)
                * (2.0 * swirl * core / (outward.length_squared() + core * core));
            let half_kick =
                0.5 * dt * (down + towards * (pull * inverse * inverse * inverse) + around);
            let moved = (velocity.truncate() + half_kick) * keep + half_kick;
            *next = (
                (middle + 0.5 * dt * moved).extend(position.w),
                moved.extend(velocity.w),
            );
        }
        std::mem::swap(black_box(&mut front), &mut back);
        Ok(())
    })
}

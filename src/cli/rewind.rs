//! `motefield bench --rewind`: what the window's history costs, and how long a jump takes.

use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

use super::options::{RunArgs, warn_about};
use crate::engine::{Edits, Engine};
use crate::error::refuse;
use crate::gpu::Purpose;
use crate::render::Framing;
use crate::sim::CHECKPOINT_PASS;
use crate::{console, interrupt};

const JUMPS: usize = 24;
/// They land within this many simulated seconds of the end.
const JUMP_SPAN_SECONDS: f64 = 30.0;
/// Its multiples spread evenly over the run, and fall in no step with the checkpoints.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

#[derive(Serialize)]
struct Figures {
    scene: String,
    device: String,
    simulated_seconds: f64,
    history_bytes: u64,
    /// The CPU's and the GPU's time for checkpoints, over the frames' time.
    history_share: f64,
    /// From asking for a time until its picture is drawn.
    median_jump_ms: f64,
    longest_jump_ms: f64,
}

fn live_frame(engine: &mut Engine, framing: Framing, elapsed: f64) -> Result<()> {
    interrupt::check()?;
    engine.begin_frame()?;
    engine.advance_live(elapsed)?;
    engine.draw(framing)?;
    engine.end_frame();
    Ok(())
}

pub fn run(args: &RunArgs, framing: Framing, fps: f64, frames: u64, json: bool) -> Result<()> {
    let loaded = args.scene.open()?;
    if loaded.take.is_some() {
        refuse!("--rewind plays a scene and cannot replay a take; give it a scene or a preset");
    }
    let gpu = args.device.open()?;
    warn_about(&loaded, &gpu);
    gpu.time_each_pass(true);
    let engine = &mut Engine::new(&gpu, &loaded.scene, &loaded.start, args.queues, true)?;
    engine.keep_history();
    while engine.is_warming_up() {
        live_frame(engine, framing, 0.0)?;
    }
    live_frame(engine, framing, 0.0)?;
    engine.flush()?;
    engine.log.finished.clear();
    for _ in 0..frames {
        live_frame(engine, framing, 1.0 / fps)?;
    }
    engine.flush()?;
    let timed = std::mem::take(&mut engine.log.finished);
    let spans = timed.iter().flat_map(|frame| &frame.spans);
    let saves = spans.filter(|span| span.name == CHECKPOINT_PASS);
    let history_ms: f64 = saves.map(|span| span.end - span.start).sum();
    let total_ms: f64 = timed.iter().map(|frame| frame.frame_ms).sum();

    let played = engine.history_status().played;
    let span = (played.end - played.start).min(JUMP_SPAN_SECONDS);
    let mut jumps_ms = Vec::new();
    for index in 1..=JUMPS {
        let part = (index as f64 * GOLDEN_RATIO).fract();
        let began = Instant::now();
        engine.jump_to(played.end - part * span, Edits::Replay);
        while engine.is_jumping() {
            live_frame(engine, framing, 0.0)?;
        }
        engine.flush()?;
        jumps_ms.push(1e3 * began.elapsed().as_secs_f64());
    }
    jumps_ms.sort_by(f64::total_cmp);
    let figures = Figures {
        scene: loaded.name,
        device: gpu.adapter.name.clone(),
        simulated_seconds: played.end - played.start,
        history_bytes: gpu.memory_used(Purpose::History),
        history_share: history_ms / total_ms,
        median_jump_ms: jumps_ms[JUMPS / 2],
        longest_jump_ms: jumps_ms[JUMPS - 1],
    };
    if json {
        return console::print(&(serde_json::to_string_pretty(&figures)? + "\n"));
    }
    console::print(&figures.table())
}

impl Figures {
    fn table(&self) -> String {
        format!(
            "{} on {}\n\
             history  {} MiB after {:.1} simulated s, and {:.2}% of the frames' time\n\
             a jump   {:.1} ms in the median, and {:.1} ms at most\n",
            self.scene,
            self.device,
            self.history_bytes >> 20,
            self.simulated_seconds,
            100.0 * self.history_share,
            self.median_jump_ms,
            self.longest_jump_ms
        )
    }
}

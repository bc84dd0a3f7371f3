//! The past positions of a system's glows.
//! They are kept in the world, so a moving camera does not smear them.

use std::sync::Arc;

use anyhow::Result;

use super::frame::Frame;
use super::layer::{Layer, Style};
use crate::gpu::{Buffer, Gpu, Kernel, Op, Purpose, shader_struct};
use crate::particle::Uint4;

/// As in `glow.wgsl`.
const TRAIL_POINTS: u64 = 20;
/// Particles past this many have no trail.
const MAX_TRAILS: u64 = 1 << 19;
pub const PASS: &str = "trails";

shader_struct! {
    pub struct TrailConstants {
        count: u32,
        first_id: u32,
        trail_count: u32,
        row: u32,
        lead: f32,
    }
}

/// A ring of rows, each with one position for each particle that has a trail.
pub struct TrailHistory {
    pub points: Buffer<Uint4>,
    pub trail_count: u32,
    /// The seconds between rows.
    pub interval: f64,
    generation: u64,
    /// The newest recorded moment, counted in intervals from time 0.
    newest: Option<u64>,
}

impl TrailHistory {
    /// The history that a layer needs, which is `old` if that still serves.
    pub fn for_layer(gpu: &Arc<Gpu>, layer: &Layer, old: Option<Self>) -> Result<Option<Self>> {
        let interval = layer.look.trail / (TRAIL_POINTS - 1) as f64;
        if interval < 1e-6 || layer.style != Style::Glow || layer.is_dense {
            return Ok(None);
        }
        let bindable =
            gpu.adapter.limits.binding_range / (TRAIL_POINTS * size_of::<Uint4>() as u64);
        let trail_count = layer
            .shown
            .slot
            .count()
            .min(MAX_TRAILS.min(bindable) as u32);
        let generation = layer.shown.generation;
        let points = match old.filter(|old| old.trail_count == trail_count) {
            Some(old) if old.generation == generation && old.interval == interval => {
                return Ok(Some(old));
            }
            Some(old) => old.points,
            None => Buffer::new(
                gpu,
                "trail history",
                Purpose::Optional,
                trail_count as usize * TRAIL_POINTS as usize,
            )?,
        };
        Ok(Some(Self {
            points,
            trail_count,
            interval,
            generation,
            newest: None,
        }))
    }

    pub fn newest_row(&self) -> u32 {
        (self.newest.unwrap_or(0) % TRAIL_POINTS) as u32
    }

    pub fn newest_time(&self) -> f64 {
        self.newest.unwrap_or(0) as f64 * self.interval
    }

    /// Records the rows whose moments have passed since the last frame.
    pub fn record(&mut self, frame: &mut Frame, layer: &Layer, kernel: &Kernel<TrailConstants>) {
        let now = (frame.shot.time() / self.interval) as u64;
        let first = match self.newest {
            Some(newest) => (newest + 1).max((now + 1).saturating_sub(TRAIL_POINTS)),
            None => {
                // All ones is not a finite position, which ends a trail.
                frame.push_for(layer, Op::fill(PASS, &self.points, u32::MAX));
                now
            }
        };
        for moment in first..=now {
            let lead = (moment as f64 * self.interval - frame.shot.shown.time) as f32;
            frame.each_chunk(
                layer,
                kernel,
                &[&("history", &self.points)],
                |kernel, chunk| {
                    let constants = TrailConstants {
                        count: chunk.len(),
                        first_id: chunk.first_id,
                        trail_count: self.trail_count,
                        row: (moment % TRAIL_POINTS) as u32,
                        lead,
                    };
                    kernel.over(chunk.len(), &constants).named(PASS)
                },
            );
        }
        self.newest = self.newest.max(Some(now));
    }
}

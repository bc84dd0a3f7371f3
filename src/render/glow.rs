//! Glowing particles, with their streaks and trails.

use std::sync::Arc;

use anyhow::Result;

use super::{DrawConstants, Frame, Shot, Style};
use crate::formats::Word;
use crate::gpu::{Bind, Buffer, Gpu, Kernel, Op, Purpose};
use crate::scene::Section;

pub const TRAIL_POINTS: u32 = 20;
/// Particles past this many have no trail.
const MOST_TRAILS: u32 = 1 << 19;

/// Past positions in the world, so that a moving camera does not smear them.
struct History {
    points: Buffer<Word>,
    generation: u64,
    interval: f64,
    /// The number of the newest recorded moment, counted in intervals from time 0.
    newest: Option<u64>,
}

impl History {
    fn particles(&self) -> u32 {
        self.points.len() as u32 / TRAIL_POINTS
    }
}

pub struct Glow {
    gpu: Arc<Gpu>,
    splat: Kernel<DrawConstants>,
    splat_dense: Kernel<DrawConstants>,
    record_trails: Kernel<DrawConstants>,
    history: Option<History>,
}

impl Glow {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let bits = if gpu.adapter.limits.atomics_64 {
            64
        } else {
            32
        };
        let module = super::module(
            gpu,
            gpu.tuning.group("splat"),
            &format!("#include render/film_{bits}\n#include render/glow"),
        )?;
        let (splat, splat_dense, record_trails) = (
            module.kernel("splat")?,
            module.kernel("splat_dense")?,
            module.kernel("record_trails")?,
        );
        Ok(Self {
            gpu: gpu.clone(),
            splat,
            splat_dense,
            record_trails,
            history: None,
        })
    }

    pub fn prepare(&mut self, shot: &Shot) -> Result<()> {
        let interval = shot.scene[Section::Look].number("trail") / f64::from(TRAIL_POINTS - 1);
        if interval < 1e-6 || Style::of(shot.scene) != Style::Glow || shot.is_dense() {
            self.history = None;
            return Ok(());
        }
        let bindable = self.gpu.adapter.limits.binding_range
            / (u64::from(TRAIL_POINTS) * size_of::<Word>() as u64);
        let particles = shot
            .shown
            .slot
            .count()
            .min(MOST_TRAILS)
            .min(bindable as u32);
        let generation = shot.shown.generation;
        let (points, newest) = match self
            .history
            .take()
            .filter(|old| old.particles() == particles)
        {
            Some(old) => (
                old.points,
                old.newest
                    .filter(|_| (old.generation, old.interval) == (generation, interval)),
            ),
            None => (
                Buffer::new(
                    &self.gpu,
                    "trail history",
                    Purpose::Optional,
                    (particles * TRAIL_POINTS) as usize,
                )?,
                None,
            ),
        };
        self.history = Some(History {
            points,
            generation,
            interval,
            newest,
        });
        Ok(())
    }

    pub(super) fn record_trails(&mut self, frame: &mut Frame) {
        let Some(history) = &mut self.history else {
            return;
        };
        let now = (frame.shot.time() / history.interval) as u64;
        if history.newest.is_none() {
            frame
                .ops
                .push(Op::fill("trails", &history.points, u32::MAX));
        }
        let first = history
            .newest
            .map_or(now, |newest| newest + 1)
            .max((now + 1).saturating_sub(TRAIL_POINTS.into()));
        for moment in first..=now {
            let amount = (moment as f64 * history.interval - frame.shot.shown.time) as f32;
            let constants = DrawConstants {
                first: (moment % u64::from(TRAIL_POINTS)) as u32,
                second: history.particles(),
                amount,
                ..Default::default()
            };
            frame.each_particle(
                "trails",
                &self.record_trails,
                constants,
                0,
                &[("history", &history.points)],
            );
        }
        history.newest = history.newest.max(Some(now));
    }

    /// `depths` is `None` when there is no stage.
    pub(super) fn splat(
        &self,
        frame: &mut Frame,
        film: [(&str, &dyn Bind); 2],
        depths: Option<&Buffer<f32>>,
    ) {
        let mut constants = DrawConstants::default();
        // The view's flags keep the kernel away from a stand-in.
        let stand_in = &frame.shot.shown.slot.chunks[0].positions as &dyn Bind;
        let mut points = stand_in;
        if let Some(
            history @ History {
                newest: Some(newest),
                interval,
                ..
            },
        ) = &self.history
        {
            (constants.first, constants.second) = (
                (newest % u64::from(TRAIL_POINTS)) as u32,
                history.particles(),
            );
            (constants.amount, constants.interval) = (
                (frame.shot.time() - *newest as f64 * interval).max(0.0) as f32,
                *interval as f32,
            );
            points = &history.points;
        }
        let kernel = if frame.shot.is_dense() {
            &self.splat_dense
        } else {
            &self.splat
        };
        frame.each_particle(
            "splat",
            kernel,
            constants,
            0,
            &[
                film,
                [
                    ("history", points),
                    ("depths", depths.map_or(stand_in, |depths| depths)),
                ],
            ]
            .concat(),
        );
    }
}

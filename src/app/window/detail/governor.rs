//! Holds a frame-rate target by thinning free particles and by rendering smaller.

use std::ops::Range;

use super::has_interacting_particles;
use crate::app::document::Document;
use crate::profile::{Activity, Frame};
use crate::render::PER_PIXEL_PASSES;
use crate::scene::Detail;

const MIN_PARTICLE_FRACTION: f64 = 0.02;
/// The first frames after a change were made before it.
const SETTLING_FRAMES: u32 = 3;
const DECISION_INTERVAL_MS: f64 = 500.0;
/// The part of a frame that the GPU's work should fill.
const TARGET_LOAD: f64 = 0.8;
/// Headroom in this range changes nothing, which keeps the governor from hunting.
const DEAD_BAND: Range<f64> = 0.85..1.3;
/// The limits on one decision's change of cost.
const MIN_FACTOR: f64 = 0.4;
const MAX_FACTOR: f64 = 1.3;
/// A cost below this part of the other is not worth cutting.
const MIN_COST_RATIO: f64 = 0.3;

/// Only free particles from emitters can change in number while they run.
pub fn may_thin(document: &Document) -> bool {
    !has_interacting_particles(&document.scene) && !document.has_loaded_particles()
}

/// Totals since the last decision.
#[derive(Default)]
struct Totals {
    frames: u32,
    wall_ms: f64,
    per_particle_ms: f64,
    per_pixel_ms: f64,
}

pub struct Governor {
    /// The part of the scene's count to run.
    pub particle_fraction: f64,
    /// The part of the window's size to render at.
    pub render_scale: f64,
    totals: Totals,
}

impl Default for Governor {
    fn default() -> Self {
        Self {
            particle_fraction: 1.0,
            render_scale: 1.0,
            totals: Totals::default(),
        }
    }
}

impl Governor {
    /// GPU time, and not frame time, shows the headroom under vsync too.
    pub fn observe(&mut self, frame: &Frame, fps: f64, may_thin: bool) {
        let totals = &mut self.totals;
        totals.frames += 1;
        if totals.frames <= SETTLING_FRAMES {
            return;
        }
        for span in &frame.spans {
            let can_be_cut = may_thin || span.activity == Activity::Drawing;
            if !span.is_pass() || !can_be_cut {
                continue;
            }
            if PER_PIXEL_PASSES.contains(&span.name) {
                totals.per_pixel_ms += span.duration();
            } else {
                totals.per_particle_ms += span.duration();
            }
        }
        totals.wall_ms += frame.frame_ms;
        if totals.wall_ms >= DECISION_INTERVAL_MS {
            self.adjust(fps, may_thin);
            self.totals = Totals::default();
        }
    }

    fn adjust(&mut self, fps: f64, may_thin: bool) {
        let frames = f64::from(self.totals.frames - SETTLING_FRAMES);
        let per_particle_ms = self.totals.per_particle_ms / frames;
        let per_pixel_ms = self.totals.per_pixel_ms / frames;
        let budget_ms = TARGET_LOAD * 1000.0 / fps;
        let headroom = budget_ms / (per_particle_ms + per_pixel_ms);
        if DEAD_BAND.contains(&headroom) {
            return;
        }
        let factor = headroom.clamp(MIN_FACTOR, MAX_FACTOR);
        let is_raising = factor > 1.0;
        if may_thin && (is_raising || per_particle_ms > MIN_COST_RATIO * per_pixel_ms) {
            let fraction = self.particle_fraction * factor;
            self.particle_fraction = fraction.clamp(MIN_PARTICLE_FRACTION, 1.0);
        }
        if is_raising || per_pixel_ms > MIN_COST_RATIO * per_particle_ms {
            let scale = self.render_scale * factor.sqrt();
            self.render_scale = scale.clamp(Detail::MIN_RESOLUTION, 1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{Lane, Span};

    /// The frame time after a while, on a device where the full scene costs these times.
    fn settle(governor: &mut Governor, step_ms: f64, bloom_ms: f64) -> f64 {
        let frame = |governor: &Governor| {
            let span = |name, end| Span {
                name,
                lane: Lane::Graphics,
                activity: Activity::Drawing,
                start: 0.0,
                end,
                bytes: 0,
                system: None,
                step: None,
            };
            let spans = vec![
                span("splat", step_ms * governor.particle_fraction),
                span("bloom", bloom_ms * governor.render_scale.powi(2)),
            ];
            Frame {
                frame_ms: spans.iter().map(Span::duration).sum(),
                spans,
                ..Default::default()
            }
        };
        for _ in 0..5000 {
            governor.observe(&frame(governor), 60.0, true);
        }
        frame(governor).frame_ms
    }

    #[test]
    fn it_meets_the_target_on_a_slow_device_and_gives_all_back_on_a_fast_one() {
        let mut governor = Governor::default();
        assert!((10.0..16.7).contains(&settle(&mut governor, 200.0, 20.0)));
        settle(&mut governor, 4.0, 2.0);
        assert_eq!(
            (governor.particle_fraction, governor.render_scale),
            (1.0, 1.0)
        );
    }
}

//! Holds a frame rate by thinning free particles and by rendering smaller. The document never sees it.

use crate::app::document::Document;
use crate::profile::{Activity, Frame};
use crate::sim::models::Model;

const FEWEST_PARTICLES: f64 = 0.02;
const SMALLEST_SCALE: f64 = 0.4;
/// Passes whose cost follows the picture's size. The others follow the count.
const PER_PIXEL: [&str; 8] = [
    "stage",
    "rasterise",
    "shade",
    "smooth_surface",
    "shade_liquid",
    "resolve",
    "bloom",
    "tone map",
];

/// The count to run, for a part of the scene's.
pub fn thinned(count: u32, part: f64) -> u32 {
    ((f64::from(count) * part) as u32).max(count.min(1000))
}

/// Only free particles from emitters can change in number while they run.
pub fn may_thin(document: &Document) -> bool {
    Model::of(&document.scene) == Model::Free && !document.has_loaded_particles()
}

pub struct Governor {
    /// Parts of the scene's count, and of the window's size.
    pub particles: f64,
    pub render_scale: f64,
    /// GPU time since the last decision: by the particle and by the pixel.
    costs: [f64; 2],
    frames: u32,
    wall_ms: f64,
}

impl Default for Governor {
    fn default() -> Self {
        Self {
            particles: 1.0,
            render_scale: 1.0,
            costs: [0.0; 2],
            frames: 0,
            wall_ms: 0.0,
        }
    }
}

impl Governor {
    /// GPU time, and not frame time, shows the headroom under vsync too.
    pub fn observe(&mut self, frame: &Frame, fps: f64, may_thin: bool) {
        self.frames += 1;
        // The first frames after a change were made before it.
        if self.frames <= 3 {
            return;
        }
        for span in frame
            .spans
            .iter()
            .filter(|span| span.is_pass() && (may_thin || span.activity == Activity::Drawing))
        {
            self.costs[usize::from(PER_PIXEL.contains(&span.name))] += span.duration();
        }
        self.wall_ms += frame.frame_ms;
        if self.wall_ms < 500.0 {
            return;
        }
        let [by_particle, by_pixel] = self.costs.map(|cost| cost / f64::from(self.frames - 3));
        let room = 0.8 * 1000.0 / fps / (by_particle + by_pixel);
        // The dead band keeps it from hunting.
        if !(0.85..1.3).contains(&room) {
            let factor = room.clamp(0.4, 1.3);
            let thins = may_thin && (factor > 1.0 || by_particle > 0.3 * by_pixel);
            self.particles = if thins {
                (self.particles * factor).clamp(FEWEST_PARTICLES, 1.0)
            } else {
                self.particles
            };
            if factor > 1.0 || by_pixel > 0.3 * by_particle {
                self.render_scale = (self.render_scale * factor.sqrt()).clamp(SMALLEST_SCALE, 1.0);
            }
        }
        *self = Self {
            particles: self.particles,
            render_scale: self.render_scale,
            ..Self::default()
        };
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
            };
            let spans = vec![
                span("splat", step_ms * governor.particles),
                span("bloom", bloom_ms * governor.render_scale.powi(2)),
            ];
            Frame {
                frame_ms: spans.iter().map(Span::duration).sum(),
                spans,
                ..Default::default()
            }
        };
        (0..5000).for_each(|_| governor.observe(&frame(governor), 60.0, true));
        frame(governor).frame_ms
    }

    #[test]
    fn it_meets_the_target_on_a_slow_device_and_gives_all_back_on_a_fast_one() {
        let mut governor = Governor::default();
        assert!((10.0..16.7).contains(&settle(&mut governor, 200.0, 20.0)));
        settle(&mut governor, 4.0, 2.0);
        assert_eq!((governor.particles, governor.render_scale), (1.0, 1.0));
    }
}

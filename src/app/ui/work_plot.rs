//! The lanes' work a frame over the last ten seconds, for the footer's graph and the profiler's.

use egui::{Color32, Pos2, Rect, pos2};

use super::canvas::Canvas;
use super::history::KEPT_MS;
use super::theme;
use crate::profile::BusyTime;
use crate::profile::trend::{Point, Trend};

/// The foot of the axis is the highest of these that lies well below every lane's usual work.
const FLOORS_MS: [f64; 3] = [1.0, 0.1, 0.01];
/// The top of the axis, over the budget or the slowest frame.
const HEADROOM: f64 = 1.6;
/// A point that is within this height of the last one drawn adds nothing to a curve.
const FLAT_TOLERANCE: f32 = 0.5;
const DASH_LENGTH: f32 = 8.0;

/// One curve of the plot.
pub struct Series {
    pub name: &'static str,
    pub color: Color32,
    pub ms: fn(&BusyTime) -> f64,
}

pub const WORK: [Series; 3] = [
    Series {
        name: "CPU",
        color: theme::CPU,
        ms: |busy| busy.cpu_ms,
    },
    Series {
        name: "compute",
        color: theme::COMPUTE,
        ms: |busy| busy.stepping_ms,
    },
    Series {
        name: "graphics",
        color: theme::GRAPHICS,
        ms: |busy| busy.drawing_ms,
    },
];

pub const FRAME_TIME: Series = Series {
    name: "frame",
    color: theme::DIM,
    ms: |busy| busy.frame_ms,
};

/// The height is logarithmic, since a lane's work may be a thousandth of the budget.
pub struct WorkPlot<'a> {
    pub area: Rect,
    pub trend: &'a Trend,
    pub budget_ms: f64,
    pub floor_ms: f64,
    pub top_ms: f64,
    /// The time at the right edge.
    pub newest: f64,
}

impl<'a> WorkPlot<'a> {
    pub fn new(area: Rect, trend: &'a Trend, budget_ms: f64) -> Self {
        let usual = trend.mean_since(f64::MIN);
        let work = WORK.iter().map(|series| (series.ms)(&usual));
        let least_ms = work.filter(|ms| *ms > 0.0).fold(budget_ms, f64::min);
        let floor_ms = FLOORS_MS
            .into_iter()
            .find(|floor| HEADROOM * floor < least_ms);
        let frame_times = trend.points.iter().map(|point| point.busy.mean().frame_ms);
        let slowest_ms = frame_times.fold(budget_ms, f64::max);
        // Whole doublings of the budget, so that the axis seldom moves.
        let doublings = (slowest_ms / budget_ms).log2().round();
        Self {
            area,
            trend,
            budget_ms,
            floor_ms: floor_ms.unwrap_or(FLOORS_MS[FLOORS_MS.len() - 1]),
            top_ms: HEADROOM * budget_ms * doublings.exp2(),
            newest: trend.points.back().map_or(0.0, |point| point.start),
        }
    }

    pub fn x(&self, time: f64) -> f32 {
        self.area.right() - self.area.width() * ((self.newest - time) / KEPT_MS) as f32
    }

    pub fn y(&self, ms: f64) -> f32 {
        let rise =
            (ms.max(self.floor_ms) / self.floor_ms).ln() / (self.top_ms / self.floor_ms).ln();
        self.area.bottom() - self.area.height() * rise.min(1.0) as f32
    }

    pub fn draw_budget(&self, canvas: &mut Canvas) {
        let y = self.y(self.budget_ms);
        let over_budget = self.area.with_max_y(y);
        canvas.fill(over_budget, theme::ERROR.gamma_multiply(0.06));
        let mut x = self.area.left();
        while x < self.area.right() {
            let end = (x + DASH_LENGTH).min(self.area.right());
            canvas.rule(pos2(x, y), pos2(end, y), theme::GOOD);
            x += 2.0 * DASH_LENGTH;
        }
    }

    pub fn draw_work(&self, canvas: &mut Canvas) {
        for series in &WORK {
            self.draw_series(canvas, series);
        }
    }

    pub fn draw_series(&self, canvas: &mut Canvas, series: &Series) {
        let ms_at = |point: &Point| (series.ms)(&point.busy.mean());
        if self.trend.points.iter().all(|point| ms_at(point) == 0.0) {
            return;
        }
        let mut curve: Vec<Pos2> = Vec::new();
        // The end of a flat stretch, which is drawn only once the curve leaves it.
        let mut skipped = None;
        for point in &self.trend.points {
            let at = pos2(self.x(point.start), self.y(ms_at(point)));
            if curve
                .last()
                .is_some_and(|last| (last.y - at.y).abs() < FLAT_TOLERANCE)
            {
                skipped = Some(at);
            } else {
                curve.extend(skipped.take());
                curve.push(at);
            }
        }
        curve.extend(skipped);
        canvas.curve(&curve, series.color);
    }
}

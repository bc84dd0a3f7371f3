//! Where times, lanes and rows fall on the screen.

use egui::{Rangef, Rect, pos2};

use crate::profile::{Interval, Lane};

/// On the left, for the lanes' names.
pub const GUTTER_WIDTH: f32 = 58.0;
const AXIS_HEIGHT: f32 = 15.0;
/// The arrows run in the gaps: below the CPU's lane, and between the queues'.
const CPU_GAP: f32 = 12.0;
const QUEUE_GAP: f32 = 16.0;
/// The frames' row and the CPU's.
const HOST_ROWS: f32 = 2.0;
const QUEUE_ROWS: f32 = 3.0;
const MIN_ROW_HEIGHT: f32 = 13.0;
const MAX_ROW_HEIGHT: f32 = 30.0;

/// Whether the compute queue has a lane. With one queue it would stay empty.
#[derive(Clone, Copy, PartialEq)]
pub struct Lanes {
    pub has_compute: bool,
}

impl Lanes {
    pub fn shows(self, lane: Lane) -> bool {
        self.has_compute || lane != Lane::Compute
    }

    pub fn shown(self) -> impl Iterator<Item = Lane> {
        Lane::ALL.into_iter().filter(move |lane| self.shows(*lane))
    }

    fn compute_rows(self) -> f32 {
        if self.has_compute { QUEUE_ROWS } else { 0.0 }
    }

    fn rows(self) -> f32 {
        HOST_ROWS + self.compute_rows() + QUEUE_ROWS
    }

    fn gaps(self) -> f32 {
        CPU_GAP + if self.has_compute { QUEUE_GAP } else { 0.0 }
    }

    pub fn min_height(self) -> f32 {
        AXIS_HEIGHT + self.gaps() + self.rows() * MIN_ROW_HEIGHT
    }
}

/// The rows of a queue's lane, from the top. The CPU's lane has only the last.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    System,
    Step,
    Pass,
}

pub struct Axes {
    /// The rows, without the lanes' names and the times.
    pub area: Rect,
    pub view: Interval,
    pub lanes: Lanes,
    row_height: f32,
}

impl Axes {
    pub fn new(whole: Rect, view: Interval, lanes: Lanes) -> Self {
        let row_height = ((whole.height() - AXIS_HEIGHT - lanes.gaps()) / lanes.rows())
            .floor()
            .min(MAX_ROW_HEIGHT);
        let bottom = whole.top() + lanes.rows() * row_height + lanes.gaps();
        let top_left = pos2(whole.left() + GUTTER_WIDTH, whole.top());
        Self {
            area: Rect::from_min_max(top_left, pos2(whole.right(), bottom)),
            view,
            lanes,
            row_height,
        }
    }

    pub fn points_per_ms(&self) -> f64 {
        f64::from(self.area.width()) / self.view.length()
    }

    /// A time that is out of view lands on the nearer edge.
    pub fn x(&self, time: f64) -> f32 {
        let x = self.area.left() + ((time - self.view.start) * self.points_per_ms()) as f32;
        self.area.x_range().clamp(x)
    }

    pub fn x_range(&self, time: Interval) -> Rangef {
        Rangef::new(self.x(time.start), self.x(time.end))
    }

    pub fn fraction_at(&self, x: f32) -> f64 {
        f64::from((x - self.area.left()) / self.area.width())
    }

    pub fn time_at(&self, x: f32) -> f64 {
        self.view.start + self.fraction_at(x) * self.view.length()
    }

    pub fn shows(&self, time: Interval) -> bool {
        time.end >= self.view.start && time.start <= self.view.end
    }

    pub fn frames_row(&self) -> Rangef {
        Rangef::new(self.area.top(), self.area.top() + self.row_height - 1.0)
    }

    pub fn lane(&self, lane: Lane) -> Rangef {
        let compute_rows = self.lanes.compute_rows();
        let (rows_above, gaps_above, rows) = match lane {
            Lane::Cpu => (1.0, 0.0, 1.0),
            Lane::Compute => (HOST_ROWS, CPU_GAP, compute_rows),
            Lane::Graphics => (HOST_ROWS + compute_rows, self.lanes.gaps(), QUEUE_ROWS),
        };
        let top = self.area.top() + rows_above * self.row_height + gaps_above;
        Rangef::new(top, top + rows * self.row_height)
    }

    pub fn row(&self, lane: Lane, level: Level) -> Rangef {
        let rows_above = if lane == Lane::Cpu { 0 } else { level as usize };
        let top = self.lane(lane).min + rows_above as f32 * self.row_height;
        Rangef::new(top, top + self.row_height - 1.0)
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * decade);
    steps.find(|step| *step >= least).unwrap_or(10.0 * decade)
}

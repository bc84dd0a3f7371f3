//! One frame on three lanes: the CPU, the compute queue and the graphics queue.

use egui::{Align2, Color32, FontId, Painter, Rect, Sense, Stroke, Ui, pos2, vec2};

use super::theme;
use crate::profile::{Activity, Frame, Lane, Span};

const LANE_HEIGHT: f32 = 22.0;
const NAME_WIDTH: f32 = 92.0;
const AXIS_HEIGHT: f32 = 14.0;
const MIN_NAMED_BAR_WIDTH: f32 = 22.0;
const FONT: FontId = FontId::proportional(11.0);

fn color_of(span: &Span) -> Color32 {
    match span.activity {
        Activity::Host => theme::CPU,
        Activity::Stepping => theme::COMPUTE,
        Activity::Drawing => theme::GRAPHICS,
        Activity::Waiting => theme::LINE,
    }
}

/// Where times and lanes fall on the screen.
struct Axes {
    lanes: Rect,
    start_ms: f64,
    length_ms: f64,
}

impl Axes {
    fn x(&self, ms: f64) -> f32 {
        let along = (ms - self.start_ms) / self.length_ms;
        self.lanes.left() + self.lanes.width() * along as f32
    }

    fn top_of(&self, lane: Lane) -> f32 {
        self.lanes.top() + lane as usize as f32 * LANE_HEIGHT
    }

    fn shows(&self, span: &Span) -> bool {
        span.end > self.start_ms && span.start < self.start_ms + self.length_ms
    }

    fn bar(&self, span: &Span) -> Rect {
        let left = self.x(span.start);
        let right = (self.x(span.end) - 1.0).max(left + 0.6);
        let top = self.top_of(span.lane);
        Rect::from_min_max(pos2(left, top + 2.0), pos2(right, top + LANE_HEIGHT - 2.0))
    }

    /// The lanes' names go to their left, and the times below them, both within `area`.
    fn paint(&self, painter: &Painter, area: Rect) {
        painter.rect_filled(self.lanes, 3.0, theme::WELL);
        for lane in Lane::ALL {
            let at = pos2(area.left(), self.top_of(lane) + 0.5 * LANE_HEIGHT);
            painter.text(at, Align2::LEFT_CENTER, lane.name(), FONT, theme::TEXT);
        }
        let tick = |along: f64, anchor| {
            let ms = along * self.length_ms;
            let at = pos2(self.x(self.start_ms + ms), area.bottom());
            painter.text(at, anchor, format!("{ms:.2} ms"), FONT, theme::DIM);
        };
        tick(0.0, Align2::LEFT_BOTTOM);
        tick(0.5, Align2::CENTER_BOTTOM);
        tick(1.0, Align2::RIGHT_BOTTOM);
    }
}

/// The frames `around` it are drawn faintly, since their work shares the queues with it.
pub fn show(ui: &mut Ui, frame: &Frame, around: &[&Frame]) {
    ui.label(theme::small(summary(frame, around)));
    let size = vec2(ui.available_width(), 3.0 * LANE_HEIGHT + AXIS_HEIGHT);
    let (area, response) = ui.allocate_exact_size(size, Sense::hover());
    let mut lanes = area;
    lanes.min.x += NAME_WIDTH;
    lanes.max.y -= AXIS_HEIGHT;
    let ends = frame.spans.iter().map(|span| span.end - frame.start);
    let axes = Axes {
        lanes,
        start_ms: frame.start,
        length_ms: ends.fold(1e-6, f64::max),
    };
    axes.paint(ui.painter(), area);

    let painter = ui.painter().with_clip_rect(lanes);
    let mut tooltip = None;
    for other in around {
        let is_own = other.number == frame.number;
        if !is_own && !frame.aligned {
            continue;
        }
        for span in other.spans.iter().filter(|span| axes.shows(span)) {
            let bar = axes.bar(span);
            let opacity = if is_own { 1.0 } else { 0.2 };
            painter.rect_filled(bar, 2.0, color_of(span).gamma_multiply(opacity));
            if is_own {
                annotate(&painter, span, bar, lanes);
            }
            let target = bar.expand2(vec2(1.0, 0.0));
            if response.hover_pos().is_some_and(|at| target.contains(at)) {
                let ms = span.duration();
                let number = other.number;
                tooltip = Some(format!("{}: {ms:.4} ms (frame {number})", span.name));
            }
        }
    }
    if let Some(text) = tooltip {
        response.on_hover_text_at_pointer(text);
    }
}

fn summary(frame: &Frame, around: &[&Frame]) -> String {
    let overlap = match frame.overlap(around.iter().copied()) {
        Some(ms) => {
            let percent = 100.0 * ms / frame.total(Activity::Stepping).max(1e-9);
            format!("the queues overlap for {ms:.3} ms, {percent:.0}% of the steps")
        }
        None => {
            "durations only, since without calibrated timestamps the lanes share no clock".into()
        }
    };
    format!(
        "Frame {}: {:.3} ms, {} steps; {overlap}",
        frame.number, frame.frame_ms, frame.steps
    )
}

/// Marks the end of a queue's wait, and writes the span's name. One that does not fit is left to the tooltip.
fn annotate(painter: &Painter, span: &Span, bar: Rect, lanes: Rect) {
    let is_wait = span.activity == Activity::Waiting;
    if is_wait && span.lane != Lane::Cpu {
        painter.vline(bar.right(), bar.y_range(), Stroke::new(2.0, theme::ERROR));
    }
    if bar.width() <= MIN_NAMED_BAR_WIDTH {
        return;
    }
    let color = if is_wait { theme::DIM } else { Color32::BLACK };
    let name = painter.layout_no_wrap(span.name.into(), FONT, color);
    let visible = bar.intersect(lanes);
    if name.size().x + 5.0 < visible.width() {
        let corner = visible.left_center() + vec2(3.0, -0.5 * name.size().y);
        painter.galley(corner, name, color);
    }
}

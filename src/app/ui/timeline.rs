//! One frame on three lanes: the CPU, the compute queue and the graphics queue.

use egui::{Align2, Color32, FontId, Rect, Sense, Stroke, Ui, pos2, vec2};

use super::theme;
use crate::profile::{Activity, Frame, Lane, Span};

const LANE_HEIGHT: f32 = 22.0;
const NAME_WIDTH: f32 = 92.0;

fn color_of(span: &Span) -> Color32 {
    match span.activity {
        Activity::Host => theme::CPU,
        Activity::Stepping => theme::COMPUTE,
        Activity::Drawing => theme::GRAPHICS,
        Activity::Waiting => theme::LINE,
    }
}

/// The frames `around` it are drawn faintly, since their work shares the queues with it.
pub fn show(ui: &mut Ui, frame: &Frame, around: &[&Frame]) {
    let stepping = frame.total(Activity::Stepping);
    let overlap = match frame.overlap(around.iter().copied()) {
        Some(overlap) => {
            format!(
                "the queues overlap for {overlap:.3} ms, {:.0}% of the steps",
                100.0 * overlap / stepping.max(1e-9)
            )
        }
        None => {
            "durations only, since without calibrated timestamps the lanes share no clock".into()
        }
    };
    ui.label(theme::small(format!(
        "Frame {}: {:.3} ms, {} steps; {overlap}",
        frame.number, frame.frame_ms, frame.steps
    )));

    let (area, response) = ui.allocate_exact_size(
        vec2(ui.available_width(), 3.0 * LANE_HEIGHT + 14.0),
        Sense::hover(),
    );
    let lanes = Rect::from_min_max(area.min + vec2(NAME_WIDTH, 0.0), area.max - vec2(0.0, 14.0));
    let length = frame
        .spans
        .iter()
        .map(|span| span.end - frame.start)
        .fold(1e-6, f64::max);
    let x = |time: f64| lanes.left() + lanes.width() * ((time - frame.start) / length) as f32;
    let font = FontId::proportional(11.0);
    ui.painter().rect_filled(lanes, 3.0, theme::WELL);
    for (row, lane) in (0u8..).zip(Lane::ALL) {
        ui.painter().text(
            pos2(
                area.left(),
                lanes.top() + (f32::from(row) + 0.5) * LANE_HEIGHT,
            ),
            Align2::LEFT_CENTER,
            lane.name(),
            font.clone(),
            theme::TEXT,
        );
    }
    for (corner, part) in [
        (Align2::LEFT_BOTTOM, 0.0),
        (Align2::CENTER_BOTTOM, 0.5),
        (Align2::RIGHT_BOTTOM, 1.0),
    ] {
        ui.painter().text(
            pos2(x(frame.start + part * length), area.bottom()),
            corner,
            format!("{:.2} ms", part * length),
            font.clone(),
            theme::DIM,
        );
    }

    let (painter, mut hovered) = (ui.painter().with_clip_rect(lanes), None);
    for other in around
        .iter()
        .filter(|other| frame.aligned || other.number == frame.number)
    {
        let is_own = other.number == frame.number;
        for span in other
            .spans
            .iter()
            .filter(|span| span.end > frame.start && span.start < frame.start + length)
        {
            let top = lanes.top() + span.lane as usize as f32 * LANE_HEIGHT;
            let bar = Rect::from_min_max(
                pos2(x(span.start), top + 2.0),
                pos2(
                    (x(span.end) - 1.0).max(x(span.start) + 0.6),
                    top + LANE_HEIGHT - 2.0,
                ),
            );
            painter.rect_filled(
                bar,
                2.0,
                color_of(span).gamma_multiply(if is_own { 1.0 } else { 0.2 }),
            );
            if is_own && span.activity == Activity::Waiting && span.lane != Lane::Cpu {
                painter.vline(bar.right(), bar.y_range(), Stroke::new(2.0, theme::ERROR));
            }
            if is_own && bar.width() > 22.0 {
                let ink = if span.activity == Activity::Waiting {
                    theme::DIM
                } else {
                    Color32::BLACK
                };
                let name = painter.layout_no_wrap(span.name.into(), font.clone(), ink);
                // A name that does not fit is left to the tooltip.
                let seen = bar.intersect(lanes);
                if name.size().x + 5.0 < seen.width() {
                    painter.galley(
                        seen.left_center() + vec2(3.0, -0.5 * name.size().y),
                        name,
                        ink,
                    );
                }
            }
            if response
                .hover_pos()
                .is_some_and(|at| bar.expand2(vec2(1.0, 0.0)).contains(at))
            {
                hovered = Some(format!(
                    "{}: {:.4} ms (frame {})",
                    span.name,
                    span.duration(),
                    other.number
                ));
            }
        }
    }
    hovered
        .into_iter()
        .for_each(|text| drop(response.clone().on_hover_text_at_pointer(text)));
}

//! The row of figures: frame rate, its worst cases, latency and speed.

use egui::{Align2, Color32, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2};

use super::analysis::Analysis;
use crate::app::ui::canvas::{Cached, TextCache};
use crate::app::ui::theme;
use crate::profile::Pace;
use crate::profile::statistics::fps;

const MIN_WIDTH: f32 = 64.0;
const MAX_WIDTH: f32 = 96.0;
const HEIGHT: f32 = 34.0;

struct Figure {
    name: &'static str,
    help: &'static str,
    /// `None` if it could not be measured.
    value: fn(&Analysis) -> Option<f64>,
    format: fn(f64) -> String,
    is_bad: fn(f64) -> bool,
}

impl Figure {
    const fn new(
        name: &'static str,
        help: &'static str,
        value: fn(&Analysis) -> Option<f64>,
    ) -> Self {
        Self {
            name,
            help,
            value,
            format: three_digits,
            is_bad: |_| false,
        }
    }

    fn measured(&self, analysis: &Analysis) -> Option<f64> {
        analysis.verdict.and((self.value)(analysis))
    }

    fn text(&self, analysis: &Analysis) -> String {
        self.measured(analysis).map_or("–".into(), self.format)
    }
}

fn three_digits(value: f64) -> String {
    let decimals = match value {
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}

const FIGURES: [Figure; 8] = [
    Figure::new(
        "fps",
        "Frames over their total time, in the last second.",
        |analysis| Some(fps(analysis.costs.busy.frame_ms)),
    ),
    Figure::new(
        "median ms",
        "Half of the last ten seconds' frames were faster.",
        |analysis| Some(analysis.frame_times.median_ms),
    ),
    Figure::new(
        "p99 ms",
        "99% of the frames were at least this fast.",
        |analysis| Some(analysis.frame_times.p99_ms),
    ),
    Figure::new(
        "1% low fps",
        "The frame rate over the slowest 1% of the frames: 1000 over their mean time.",
        |analysis| Some(analysis.frame_times.low_1_percent_fps),
    ),
    Figure::new(
        "0.1% low",
        "The frame rate over the slowest 0.1% of the frames: 1000 over their mean time.",
        |analysis| Some(analysis.frame_times.low_01_percent_fps),
    ),
    Figure {
        name: "hitches",
        help: "Frames that missed the display's budget and took about twice as long as those \
               before them, or more. The graph marks each.",
        value: |analysis| Some(analysis.frame_times.hitches as f64),
        format: |count| format!("{count}"),
        is_bad: |count| count > 0.0,
    },
    Figure::new(
        "latency ms",
        "From reading input to the end of drawing the first state that felt it. The display adds \
         its own delay. It needs calibrated timestamps and a running scene.",
        |analysis| analysis.costs.latency_ms,
    ),
    Figure {
        name: "speed",
        help: "Simulated time over the time that was due, in the last second. Under 100% the device \
               cannot take all the steps, and the scene runs in slow motion.",
        value: |analysis| analysis.costs.speed,
        format: |speed| format!("{:.0}%", 100.0 * speed),
        is_bad: |speed| speed < Pace::FULL_SPEED,
    },
];

#[derive(PartialEq)]
struct Key {
    area: Rect,
    revision: u64,
}

#[derive(Default)]
pub struct Figures {
    picture: Cached<Key>,
}

impl Figures {
    pub fn show(&mut self, ui: &mut Ui, texts: &mut TextCache, analysis: &Analysis) {
        let width = ui.available_width();
        let fitting = ((width / MIN_WIDTH) as usize).max(1);
        let rows = FIGURES.len().div_ceil(fitting);
        let columns = FIGURES.len().div_ceil(rows);
        let size = vec2((width / columns as f32).min(MAX_WIDTH), HEIGHT);
        let (id, area) = ui.allocate_space(vec2(width, rows as f32 * HEIGHT));
        let cell = |index: usize| {
            let place = vec2((index % columns) as f32, (index / columns) as f32);
            Rect::from_min_size(area.min + place * size, size)
        };

        for (index, figure) in FIGURES.iter().enumerate() {
            let response = ui.interact(cell(index), id.with(index), Sense::hover());
            response.widget_info(|| {
                let label = format!("{}: {}", figure.name, figure.text(analysis));
                WidgetInfo::labeled(WidgetType::Label, true, label)
            });
            response.on_hover_text(figure.help);
        }
        let revision = analysis.revision;
        self.picture
            .paint(ui, texts, Key { area, revision }, |canvas| {
                for (index, figure) in FIGURES.iter().enumerate() {
                    let is_bad = figure.measured(analysis).is_some_and(figure.is_bad);
                    let color = if is_bad { theme::ERROR } else { Color32::WHITE };
                    let text = figure.text(analysis);
                    let value = canvas.large_text(cell(index).min, Align2::LEFT_TOP, &text, color);
                    canvas.text(
                        value.left_bottom(),
                        Align2::LEFT_TOP,
                        figure.name,
                        theme::DIM,
                    );
                }
            });
    }
}

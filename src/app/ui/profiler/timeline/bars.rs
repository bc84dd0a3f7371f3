//! Groups a lane's spans into the bars of its rows: systems, steps and passes.

use super::layout::{Axes, Level};
use crate::profile::{Activity, Frame, Interval, Lane, Span};

/// Passes further apart than this are in different submits, and share no bar.
const MAX_GAP_MS: f64 = 0.02;
/// Neighbours that are narrower than this many points become one bar.
const MIN_WIDTH: f64 = 2.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    System(u8),
    Step {
        step: u64,
        system: Option<u8>,
    },
    /// The drawing of the state after this step.
    Draw(u64),
    Span {
        name: &'static str,
        system: Option<u8>,
        step: Option<u64>,
        bytes: u64,
    },
    /// So many bars, each too narrow to see.
    Merged(usize),
}

#[derive(Clone, Copy)]
pub struct Bar {
    pub content: Content,
    pub activity: Activity,
    pub time: Interval,
    pub frame: u64,
}

/// What a span belongs to at one level, if anything.
fn content_at(level: Level, frame: &Frame, span: &Span) -> Option<Content> {
    let system = span.system;
    match level {
        Level::System => system.map(Content::System),
        Level::Step if span.activity == Activity::Drawing => Some(Content::Draw(frame.drawn_step)),
        Level::Step => span.step.map(|step| Content::Step { step, system }),
        Level::Pass => Some(Content::Span {
            name: span.name,
            system,
            step: span.step,
            bytes: span.bytes,
        }),
    }
}

/// The visible bars of one row, in order of time.
pub fn row(axes: &Axes, frames: &[&Frame], lane: Lane, level: Level) -> Vec<Bar> {
    let mut row = Row::new(axes);
    for frame in frames {
        let mut open: Option<Bar> = None;
        for span in frame.spans.iter().filter(|span| span.lane == lane) {
            let content = content_at(level, frame, span);
            if level != Level::Pass
                && let Some(bar) = &mut open
                && Some(bar.content) == content
                && bar.activity == span.activity
                && span.start - bar.time.end <= MAX_GAP_MS
            {
                bar.time.end = span.end;
                continue;
            }
            row.push(open);
            open = content.map(|content| Bar {
                content,
                activity: span.activity,
                time: Interval {
                    start: span.start,
                    end: span.end,
                },
                frame: frame.number,
            });
        }
        row.push(open);
    }
    row.bars
}

/// One bar for each frame's work on a lane, where each frame stands for `stride` of them.
pub fn overview(axes: &Axes, frames: &[&Frame], lane: Lane, stride: usize) -> Vec<Bar> {
    let mut row = Row::new(axes);
    for frame in frames {
        let is_work = |span: &&Span| span.lane == lane && span.activity != Activity::Waiting;
        let work = frame.spans.iter().filter(is_work);
        let Some(last) = work.clone().next_back() else {
            continue;
        };
        let total_ms: f64 = work.clone().map(Span::duration).sum();
        let start = last.end - total_ms;
        row.push(Some(Bar {
            content: Content::Merged(stride * work.count()),
            activity: last.activity,
            time: Interval {
                start,
                end: start + stride as f64 * total_ms,
            },
            frame: frame.number,
        }));
    }
    row.bars
}

struct Row<'a> {
    axes: &'a Axes,
    bars: Vec<Bar>,
    /// Whether the last bar is narrow, or is made of narrow ones.
    can_merge: bool,
}

impl<'a> Row<'a> {
    fn new(axes: &'a Axes) -> Self {
        Self {
            axes,
            bars: Vec::new(),
            can_merge: false,
        }
    }

    fn push(&mut self, bar: Option<Bar>) {
        let Some(bar) = bar.filter(|bar| self.axes.shows(bar.time)) else {
            return;
        };
        let min_ms = MIN_WIDTH / self.axes.points_per_ms();
        let is_narrow = bar.time.length() < min_ms;
        if is_narrow && bar.activity == Activity::Waiting {
            return;
        }
        let count = |bar: &Bar| match bar.content {
            Content::Merged(count) => count,
            _ => 1,
        };
        if is_narrow
            && self.can_merge
            && let Some(last) = self.bars.last_mut()
            && last.activity == bar.activity
            && bar.time.start - last.time.end < min_ms
        {
            last.content = Content::Merged(count(last) + count(&bar));
            last.time.end = last.time.end.max(bar.time.end);
        } else {
            self.bars.push(bar);
            self.can_merge = is_narrow;
        }
    }
}

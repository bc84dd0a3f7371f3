//! An arrow for each semaphore wait, from the signal to the work that waited for it.

use egui::{Rect, pos2, vec2};

use super::layout::Axes;
use super::picture::{Subject, Target};
use crate::app::ui::canvas::Canvas;
use crate::app::ui::theme;
use crate::profile::{Interval, Lane, SemaphoreWait};

const HEAD_LENGTH: f32 = 7.0;
const HEAD_HALF_WIDTH: f32 = 4.5;
/// From the waiter's lane. It leaves the two directions between the queues a track each.
const TRACK_DISTANCE: f32 = 11.0;
/// How near the pointer must be.
const REACH: f32 = 2.0;

/// It leaves the signaller's lane, runs along the gap beside the waiter's, and turns into that.
/// A straight arrow would cross the bars, and lie almost flat when the signal came a frame earlier.
pub fn draw(canvas: &mut Canvas, axes: &Axes, wait: &SemaphoreWait, targets: &mut Vec<Target>) {
    let time = Interval {
        start: wait.signalled,
        end: wait.resumed,
    };
    if !axes.shows(time) {
        return;
    }
    let index = |lane: Lane| lane as usize;
    let from = axes.lane(wait.signaller);
    let to = axes.lane(wait.waiter);
    let (tail_y, tip_y, down) = if index(wait.signaller) < index(wait.waiter) {
        (from.max - 1.0, to.min, 1.0)
    } else {
        (from.min, to.max - 1.0, -1.0)
    };
    let track_y = tip_y - down * TRACK_DISTANCE;
    let tail = pos2(axes.x(time.start).round(), tail_y);
    let tip = pos2(axes.x(time.end).round(), tip_y);
    let (color, half_width) = if wait.blocked_ms > 0.0 {
        (theme::ERROR, 1.0)
    } else {
        (theme::TEXT, 0.5)
    };

    let first_corner = pos2(tail.x, track_y);
    let second_corner = pos2(tip.x, track_y);
    let mut segments = Vec::new();
    if time.start >= axes.view.start {
        segments.push(([tail, first_corner], color));
    }
    if time.end <= axes.view.end {
        let base = tip - vec2(0.0, down * HEAD_LENGTH);
        segments.push(([second_corner, base], color));
        let half = vec2(HEAD_HALF_WIDTH, 0.0);
        canvas.triangle([base - half, base + half, tip], color);
    }
    // The run along the gap is long and says little, unless the waiter was blocked.
    let run_color = if wait.blocked_ms > 0.0 {
        color
    } else {
        color.gamma_multiply(0.4)
    };
    segments.push(([first_corner, second_corner], run_color));
    for ([start, end], color) in segments {
        let line = Rect::from_two_pos(start, end);
        canvas.fill(line.expand(half_width), color);
        targets.push(Target {
            area: line.expand(REACH),
            time,
            subject: Subject::Wait(*wait),
        });
    }
}

//! Frame pacing: when the next frame is due, and how long the event loop may sleep.

use std::time::{Duration, Instant};

/// How often the scene's file, unsaved work and slow figures are looked at. Also the longest sleep.
pub const POLL_INTERVAL: Duration = Duration::from_millis(300);

#[derive(PartialEq)]
pub enum NextFrame {
    Now,
    /// Sleep this long, and ask again.
    NotBefore(Duration),
}

pub struct Pacing {
    last_frame: Instant,
    last_poll: Instant,
    next_repaint: Option<Instant>,
    /// Until the window closes, when it was given a number of frames.
    frames_left: Option<u64>,
    /// Whether the display has been waited for, and the rest of the frame has yet to run.
    pub is_frame_open: bool,
    /// Whether a present was announced to the window system, and failed. Wayland then delivers no
    /// redraw until one succeeds, so frames must run without being asked for.
    pub owes_present: bool,
    pub is_occluded: bool,
    pub is_minimised: bool,
}

impl Pacing {
    pub fn new(frame_limit: Option<u64>) -> Self {
        let now = Instant::now();
        Self {
            last_frame: now,
            last_poll: now,
            next_repaint: Some(now),
            frames_left: frame_limit,
            is_frame_open: false,
            owes_present: false,
            is_occluded: false,
            is_minimised: false,
        }
    }

    /// Returns the seconds since the last frame began.
    pub fn begin_frame(&mut self) -> f64 {
        let now = Instant::now();
        let elapsed = now - self.last_frame;
        self.last_frame = now;
        elapsed.as_secs_f64()
    }

    pub fn frame_presented(&mut self) {
        if let Some(left) = &mut self.frames_left {
            *left = left.saturating_sub(1);
        }
    }

    pub fn reached_frame_limit(&self) -> bool {
        self.frames_left == Some(0)
    }

    pub fn is_poll_due(&self) -> bool {
        self.last_poll.elapsed() >= POLL_INTERVAL
    }

    pub fn begin_poll(&mut self) {
        self.last_poll = Instant::now();
    }

    pub fn repaint_now(&mut self) {
        self.repaint_after(Duration::ZERO);
    }

    /// Replaces any earlier request. `Duration::MAX` means never.
    pub fn repaint_after(&mut self, delay: Duration) {
        self.next_repaint = Instant::now().checked_add(delay);
    }

    pub fn is_hidden(&self) -> bool {
        self.is_occluded || self.is_minimised
    }

    pub fn next_frame(&self, can_be_seen: bool, is_animating: bool) -> NextFrame {
        if !can_be_seen {
            return NextFrame::NotBefore(POLL_INTERVAL);
        }
        let until_repaint = match self.next_repaint {
            Some(time) => time.saturating_duration_since(Instant::now()),
            None => POLL_INTERVAL,
        };
        if is_animating || self.frames_left.is_some() || until_repaint.is_zero() {
            NextFrame::Now
        } else {
            NextFrame::NotBefore(until_repaint.min(POLL_INTERVAL))
        }
    }
}

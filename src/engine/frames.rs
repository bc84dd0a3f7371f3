//! Limits the frames in flight, and puts each frame's CPU and GPU times together once it is done.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::submits::{Submit, TimelineSignals, lane_of};
use crate::gpu::{Gpu, QueueId, Ticket, Timing, Totals};
use crate::profile::report::StartUp;
use crate::profile::{Activity, Cause, Frame, LAUNCHED, Lane, Pace, Span};

/// The two clocks drift apart by microseconds in this time.
const RECALIBRATE_AFTER: Duration = Duration::from_secs(2);
/// Steady frames allocate a few bytes for their read-backs, which delays nothing.
const MIN_NOTED_ALLOCATION: u64 = 64 << 10;
const TIMED_QUEUES: [QueueId; 2] = [QueueId::Graphics, QueueId::Compute];

/// The CPU's wait for an earlier frame, which limits the frames in flight.
struct HostWait {
    tickets: [Ticket; 2],
    start: f64,
    end: f64,
}

/// A frame that the GPU may still be working on.
struct PendingFrame {
    frame: Frame,
    /// Each queue's last submit before the frame, and at its end.
    after: [Ticket; 2],
    until: Option<[Ticket; 2]>,
    submits: Vec<Submit>,
    host_wait: Option<HostWait>,
    /// When the input was read that its picture is the first to show.
    input_time: Option<f64>,
    /// Whether the time since the frame before was idle, and no part of this one.
    follows_idle: bool,
    /// It got no swapchain image, so nobody saw it. Its time goes to the next frame.
    unseen: bool,
}

impl PendingFrame {
    fn contains(&self, ticket: Ticket) -> bool {
        let queue = ticket.queue() as usize;
        ticket.value() > self.after[queue].value()
            && self
                .until
                .is_none_or(|until| ticket.value() <= until[queue].value())
    }

    fn submits_on(&self, queue: QueueId) -> impl DoubleEndedIterator<Item = &Submit> {
        let submits = self.submits.iter();
        submits.filter(move |submit| submit.timing.ticket.queue() == queue)
    }
}

pub struct FrameLog {
    gpu: Arc<Gpu>,
    in_flight: usize,
    epoch: Instant,
    /// Added to a device time, it gives milliseconds since the epoch.
    offset: Option<f64>,
    calibrated: Instant,
    pending: VecDeque<PendingFrame>,
    next_number: u64,
    last_mark: f64,
    /// When the last frame finished: on the device's clock if it has one.
    last_finish: Option<f64>,
    signals: TimelineSignals,
    /// As they stood at the end of the last frame.
    totals: Totals,
    last_drawing_ms: f64,
    is_idle: bool,
    first_finished: Option<Instant>,
    pub loading_screen_drawn: Option<Instant>,
    /// Finished frames, for the caller to take.
    pub finished: Vec<Frame>,
}

impl FrameLog {
    pub(super) fn new(gpu: &Arc<Gpu>, in_flight: usize) -> Self {
        let epoch = Instant::now();
        let mut log = Self {
            gpu: gpu.clone(),
            in_flight,
            epoch,
            offset: None,
            calibrated: epoch,
            pending: VecDeque::new(),
            next_number: 0,
            last_mark: 0.0,
            last_finish: None,
            signals: TimelineSignals::default(),
            totals: gpu.totals(),
            last_drawing_ms: 0.0,
            is_idle: true,
            first_finished: None,
            loading_screen_drawn: None,
            finished: Vec::new(),
        };
        log.calibrate();
        log
    }

    fn calibrate(&mut self) {
        self.offset = self
            .gpu
            .calibrate()
            .map(|(device, host)| self.milliseconds_at(host) - device);
        self.calibrated = Instant::now();
    }

    fn milliseconds_at(&self, time: Instant) -> f64 {
        time.duration_since(self.epoch).as_secs_f64() * 1e3
    }

    pub(super) fn now(&self) -> f64 {
        self.milliseconds_at(Instant::now())
    }

    fn current(&mut self) -> Option<&mut PendingFrame> {
        self.pending
            .back_mut()
            .filter(|pending| pending.until.is_none())
    }

    pub fn next_number(&self) -> u64 {
        self.next_number
    }

    pub(super) fn last_drawing_ms(&self) -> f64 {
        self.last_drawing_ms
    }

    pub(super) fn start_up(&self) -> Option<StartUp> {
        let own_ms = |time: Instant| {
            let since_launch = time.duration_since(*LAUNCHED);
            since_launch
                .saturating_sub(self.gpu.opened_in)
                .as_secs_f64()
                * 1e3
        };
        let scene = self.first_finished?;
        Some(StartUp {
            driver: self.gpu.opened_in.as_secs_f64() * 1e3,
            own: own_ms(self.loading_screen_drawn.unwrap_or(scene)),
            scene: Some(own_ms(scene)),
        })
    }

    /// Says that no frame is wanted for a while, so that the gap is not taken for a slow frame.
    pub fn rest(&mut self) {
        self.is_idle = true;
    }

    pub(super) fn begin(&mut self) -> Result<()> {
        self.end();
        if self.is_idle {
            // What was compiled or allocated during the gap delays no frame.
            self.totals = self.gpu.totals();
        }
        self.last_mark = self.now();
        let frame = Frame {
            number: self.next_number,
            start: self.last_mark,
            ..Default::default()
        };
        let oldest = self
            .pending
            .len()
            .checked_sub(self.in_flight)
            .and_then(|index| self.pending[index].until);
        let after = TIMED_QUEUES.map(|queue| self.gpu.latest(queue));
        self.pending.push_back(PendingFrame {
            frame,
            after,
            until: None,
            submits: Vec::new(),
            host_wait: None,
            input_time: None,
            follows_idle: std::mem::take(&mut self.is_idle),
            unseen: false,
        });
        self.next_number += 1;
        if let Some(tickets) = oldest {
            for ticket in tickets {
                self.gpu.wait(ticket)?;
            }
            let wait = HostWait {
                tickets,
                start: self.last_mark,
                end: self.now(),
            };
            self.current().expect("it was just begun").host_wait = Some(wait);
        }
        self.mark_wait("wait for frame");
        if self.calibrated.elapsed() > RECALIBRATE_AFTER {
            self.calibrate();
        }
        Ok(())
    }

    pub(super) fn end(&mut self) {
        let until = TIMED_QUEUES.map(|queue| self.gpu.latest(queue));
        let totals = self.gpu.totals();
        let pipelines = totals.pipelines_built - self.totals.pipelines_built;
        let bytes = totals.bytes_allocated - self.totals.bytes_allocated;
        if pipelines > 0 {
            self.note(Cause::Compile(pipelines));
        }
        if bytes >= MIN_NOTED_ALLOCATION {
            self.note(Cause::Allocation(bytes));
        }
        if let Some(current) = self.current() {
            current.until = Some(until);
            self.totals = totals;
        }
    }

    /// Notes something in this frame that could make it late.
    pub fn note(&mut self, cause: Cause) {
        if let Some(current) = self.current() {
            current.frame.causes.push(cause);
        }
    }

    /// Names what the CPU has done since the last mark.
    pub fn mark(&mut self, name: &'static str) {
        self.span(name, Activity::Host);
    }

    /// Names what the CPU has waited for since the last mark.
    pub fn mark_wait(&mut self, name: &'static str) {
        self.span(name, Activity::Waiting);
    }

    fn span(&mut self, name: &'static str, activity: Activity) {
        let start = self.last_mark;
        let end = self.now();
        self.last_mark = end;
        if let Some(current) = self.current() {
            current.frame.spans.push(Span {
                name,
                lane: Lane::Cpu,
                activity,
                start,
                end,
                bytes: 0,
                system: None,
                step: None,
            });
        }
    }

    pub fn mark_unseen(&mut self) {
        if let Some(current) = self.current() {
            current.unseen = true;
        }
    }

    pub(super) fn count_steps(&mut self, steps: u64, dt: f64) {
        if let Some(PendingFrame { frame, .. }) = self.current() {
            frame.steps += steps;
            frame.simulated_seconds += steps as f64 * dt;
        }
    }

    pub(super) fn set_pace(&mut self, pace: Pace) {
        if let Some(current) = self.current() {
            current.frame.pace = pace;
        }
    }

    /// `input_time` is when the input was read that this picture is the first to show.
    pub(super) fn set_drawn(&mut self, step: u64, input_time: Option<f64>) {
        if let Some(current) = self.current() {
            current.frame.drawn_step = step;
            current.input_time = current.input_time.or(input_time);
        }
    }

    /// Never waits. `is_step` sees each finished submit, and says whether it stepped the particles.
    pub(super) fn collect(&mut self, mut is_step: impl FnMut(&Timing) -> bool) -> Result<()> {
        let mut done = 0;
        while let Some([graphics, compute]) =
            self.pending.get(done).and_then(|pending| pending.until)
            && self.gpu.is_done(graphics)?
            && self.gpu.is_done(compute)?
        {
            done += 1;
        }
        for timing in self.gpu.take_timings() {
            let activity = if is_step(&timing) {
                Activity::Stepping
            } else {
                Activity::Drawing
            };
            let ticket = timing.ticket;
            let submit = Submit {
                submitted: self.milliseconds_at(timing.submitted_at),
                timing,
                activity,
            };
            self.signals.add(&submit);
            if let Some(owner) = self
                .pending
                .iter_mut()
                .find(|pending| pending.contains(ticket))
            {
                owner.submits.push(submit);
            }
        }
        for _ in 0..done {
            let pending = self.pending.pop_front().expect("it was counted");
            self.finish(pending);
        }
        self.signals.forget_old();
        self.mark("read timings");
        Ok(())
    }

    /// Adds one queue's passes and waits, on the CPU's clock.
    fn add_queue(&self, frame: &mut Frame, pending: &PendingFrame, queue: QueueId) {
        let (Some(first), Some(lane)) = (pending.submits_on(queue).next(), lane_of(queue)) else {
            return;
        };
        let offset = self.offset.unwrap_or(first.submitted - first.start());
        for submit in pending.submits_on(queue) {
            if frame.aligned {
                self.signals.add_waits_to(frame, submit, lane, offset);
            }
            submit.add_passes_to(frame, lane, offset);
        }
    }

    /// Only those that blocked. In most frames the earlier one is long done.
    fn add_host_waits(&self, frame: &mut Frame, host: &HostWait, offset: f64) {
        for ticket in host.tickets {
            let wait = self
                .signals
                .wait_for(ticket, Lane::Cpu, host.start, host.end, offset);
            frame
                .waits
                .extend(wait.filter(|wait| wait.blocked_ms > 0.0));
        }
    }

    fn finish(&mut self, mut pending: PendingFrame) {
        if pending.unseen {
            return;
        }
        let finish = if self.gpu.adapter.limits.timestamp_bits == 0 {
            self.now()
        } else if let Some(drawing) = pending.submits_on(QueueId::Graphics).next_back() {
            drawing.end()
        } else {
            return;
        };
        let mut frame = std::mem::take(&mut pending.frame);
        frame.aligned = self.offset.is_some();
        for queue in TIMED_QUEUES {
            self.add_queue(&mut frame, &pending, queue);
        }
        if let Some(offset) = self.offset {
            frame.latency_ms = pending.input_time.map(|input| finish + offset - input);
            if let Some(wait) = &pending.host_wait {
                self.add_host_waits(&mut frame, wait, offset);
            }
        }

        let span_ends = frame.spans.iter().map(|span| span.end);
        let own_length = span_ends.fold(frame.start, f64::max) - frame.start;
        frame.frame_ms = match self.last_finish {
            Some(last) if !pending.follows_idle => (finish - last).max(0.0),
            _ => own_length,
        };
        self.last_finish = Some(finish);
        if self.first_finished.is_none() {
            // Without one clock, all that is known is that it has finished by now.
            let end = if frame.aligned {
                frame.start + own_length
            } else {
                self.now()
            };
            self.first_finished = Some(self.epoch + Duration::from_secs_f64(end / 1e3));
        }
        self.last_drawing_ms = frame.total(Activity::Drawing);
        self.finished.push(frame);
    }
}

//! Limits the frames in flight, and puts each frame's CPU and GPU times together once it is done.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::gpu::{Gpu, QueueId, Ticket, Timing};
use crate::profile::report::StartUp;
use crate::profile::{Activity, Frame, LAUNCHED, Lane, Span};

/// The two clocks drift apart by microseconds in this time.
const RECALIBRATE_AFTER: Duration = Duration::from_secs(2);
const TIMED_QUEUES: [QueueId; 2] = [QueueId::Graphics, QueueId::Compute];

/// How many finished submits are remembered, for later ones that waited for them.
const MAX_SUBMIT_ENDS: usize = 64;

struct Submit {
    timing: Timing,
    activity: Activity,
}

impl Submit {
    fn start(&self) -> f64 {
        self.timing.passes[0].start
    }

    fn end(&self) -> f64 {
        self.timing.passes[self.timing.passes.len() - 1].end
    }
}

/// When a submit ended, on the device's clock.
struct SubmitEnd {
    ticket: Ticket,
    time: f64,
}

/// A frame that the GPU may still be working on.
struct PendingFrame {
    frame: Frame,
    /// Each queue's last submit before the frame, and at its end.
    after: [Ticket; 2],
    until: Option<[Ticket; 2]>,
    submits: Vec<Submit>,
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
    ends: VecDeque<SubmitEnd>,
    last_drawing_ms: f64,
    is_idle: bool,
    first_finished: Option<Instant>,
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
            ends: VecDeque::new(),
            last_drawing_ms: 0.0,
            is_idle: true,
            first_finished: None,
            finished: Vec::new(),
        };
        log.calibrate();
        log
    }

    fn calibrate(&mut self) {
        self.offset = self
            .gpu
            .calibrate()
            .map(|(device, host)| host.duration_since(self.epoch).as_secs_f64() * 1e3 - device);
        self.calibrated = Instant::now();
    }

    fn now(&self) -> f64 {
        self.epoch.elapsed().as_secs_f64() * 1e3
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
        let own = self
            .first_finished?
            .duration_since(*LAUNCHED)
            .saturating_sub(self.gpu.opened_in);
        Some(StartUp {
            driver: self.gpu.opened_in.as_secs_f64() * 1e3,
            own: own.as_secs_f64() * 1e3,
        })
    }

    /// Says that no frame is wanted for a while, so that the gap is not taken for a slow frame.
    pub fn rest(&mut self) {
        self.is_idle = true;
    }

    pub(super) fn begin(&mut self) -> Result<()> {
        self.end();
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
            follows_idle: std::mem::take(&mut self.is_idle),
            unseen: false,
        });
        self.next_number += 1;
        if let Some(tickets) = oldest {
            for ticket in tickets {
                self.gpu.wait(ticket)?;
            }
        }
        self.mark_wait("wait for frame");
        if self.calibrated.elapsed() > RECALIBRATE_AFTER {
            self.calibrate();
        }
        Ok(())
    }

    pub(super) fn end(&mut self) {
        let until = TIMED_QUEUES.map(|queue| self.gpu.latest(queue));
        if let Some(current) = self.current() {
            current.until = Some(until);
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
            let submit = Submit { timing, activity };
            self.ends.push_back(SubmitEnd {
                ticket,
                time: submit.end(),
            });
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
        self.ends
            .drain(..self.ends.len().saturating_sub(MAX_SUBMIT_ENDS));
        self.mark("read timings");
        Ok(())
    }

    fn end_of(&self, ticket: Ticket) -> Option<f64> {
        let end = self.ends.iter().find(|end| end.ticket == ticket)?;
        Some(end.time)
    }

    /// The time in which a queue was free and had this submit, but another had not signalled yet.
    fn semaphore_wait(&self, submit: &Submit, lane: Lane, submitted: f64) -> Option<Span> {
        let offset = self.offset?;
        let mut free = submitted;
        if let Some(previous_end) = self.end_of(submit.timing.ticket.previous()) {
            free = free.max(previous_end + offset);
        }
        let waits = submit.timing.waited_for.iter();
        let last_signal = waits
            .filter_map(|wait| self.end_of(*wait))
            .reduce(f64::max)?;
        let signalled = last_signal.min(submit.start()) + offset;
        (signalled > free).then_some(Span {
            name: "wait for semaphore",
            lane,
            activity: Activity::Waiting,
            start: free,
            end: signalled,
            bytes: 0,
            system: None,
        })
    }

    /// One queue's passes and waits, on the CPU's clock.
    fn queue_spans(&self, pending: &PendingFrame, queue: QueueId, lane: Lane) -> Vec<Span> {
        let Some(first) = pending.submits_on(queue).next() else {
            return Vec::new();
        };
        let frame = &pending.frame;
        let offset = self.offset.unwrap_or(frame.start - first.start());
        let first_submit = frame
            .spans
            .iter()
            .find(|span| span.name.starts_with("submit"));
        let submitted = first_submit.map_or(frame.start, |span| span.end);
        let mut spans = Vec::new();
        for submit in pending.submits_on(queue) {
            if let Some(wait) = self.semaphore_wait(submit, lane, submitted) {
                spans.push(wait);
            }
            for pass in &submit.timing.passes {
                spans.push(Span {
                    name: pass.name,
                    lane,
                    activity: submit.activity,
                    start: pass.start + offset,
                    end: pass.end + offset,
                    bytes: pass.bytes,
                    system: pass.scope,
                });
            }
        }
        spans
    }

    fn finish(&mut self, pending: PendingFrame) {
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
        let graphics = self.queue_spans(&pending, QueueId::Graphics, Lane::Graphics);
        let compute = self.queue_spans(&pending, QueueId::Compute, Lane::Compute);
        let mut frame = pending.frame;
        frame.spans.extend(graphics);
        frame.spans.extend(compute);
        frame.aligned = self.offset.is_some();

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

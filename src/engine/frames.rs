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

struct Open {
    frame: Frame,
    /// Each queue's last submit before the frame, and at its end.
    after: [Ticket; 2],
    until: Option<[Ticket; 2]>,
    timings: Vec<(Timing, Activity)>,
    /// Whether the time since the frame before was a rest, and no part of this one.
    follows_rest: bool,
    /// A frame that found no image to draw to is no frame to the eye. Its time goes to the next one.
    unseen: bool,
}

pub struct FrameLog {
    gpu: Arc<Gpu>,
    in_flight: usize,
    epoch: Instant,
    /// Added to a device time, it gives milliseconds since the epoch.
    offset: Option<f64>,
    calibrated: Instant,
    open: VecDeque<Open>,
    next_number: u64,
    last_mark: f64,
    /// When the last frame finished: on the device's clock if it has one.
    last_finish: Option<f64>,
    /// When each queue's recent submits ended, on the device's clock.
    ends: VecDeque<(Ticket, f64)>,
    last_drawing_ms: f64,
    resting: bool,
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
            open: VecDeque::new(),
            next_number: 0,
            last_mark: 0.0,
            last_finish: None,
            ends: VecDeque::new(),
            last_drawing_ms: 0.0,
            resting: true,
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

    fn current(&mut self) -> Option<&mut Open> {
        self.open.back_mut().filter(|open| open.until.is_none())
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
        self.resting = true;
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
            .open
            .len()
            .checked_sub(self.in_flight)
            .and_then(|index| self.open[index].until);
        let after = TIMED_QUEUES.map(|queue| self.gpu.latest(queue));
        self.open.push_back(Open {
            frame,
            after,
            until: None,
            timings: Vec::new(),
            follows_rest: std::mem::take(&mut self.resting),
            unseen: false,
        });
        self.next_number += 1;
        oldest
            .into_iter()
            .flatten()
            .try_for_each(|ticket| self.gpu.wait(ticket))?;
        self.mark_wait("wait for frame");
        if self.calibrated.elapsed() > RECALIBRATE_AFTER {
            self.calibrate();
        }
        Ok(())
    }

    pub(super) fn end(&mut self) {
        let until = TIMED_QUEUES.map(|queue| self.gpu.latest(queue));
        self.current()
            .into_iter()
            .for_each(|open| open.until = Some(until));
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
        let (start, end) = (self.last_mark, self.now());
        self.last_mark = end;
        self.current().into_iter().for_each(|open| {
            open.frame.spans.push(Span {
                name,
                lane: Lane::Cpu,
                activity,
                start,
                end,
                bytes: 0,
                system: None,
            })
        });
    }

    pub fn mark_unseen(&mut self) {
        self.current()
            .into_iter()
            .for_each(|open| open.unseen = true);
    }

    pub(super) fn count_steps(&mut self, steps: u64, dt: f64) {
        if let Some(Open { frame, .. }) = self.current() {
            frame.steps += steps;
            frame.simulated_seconds += steps as f64 * dt;
        }
    }

    /// Never waits. `is_step` sees each finished submit, and says whether it stepped the particles.
    pub(super) fn collect(&mut self, mut is_step: impl FnMut(&Timing) -> bool) -> Result<()> {
        let mut done = 0;
        while let Some([graphics, compute]) = self.open.get(done).and_then(|open| open.until)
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
            let (queue, value) = (timing.ticket.queue() as usize, timing.ticket.value());
            let holds = |open: &&mut Open| {
                value > open.after[queue].value()
                    && open.until.is_none_or(|until| value <= until[queue].value())
            };
            self.ends
                .push_back((timing.ticket, timing.passes[timing.passes.len() - 1].end));
            self.open
                .iter_mut()
                .find(holds)
                .map(|open| &mut open.timings)
                .into_iter()
                .for_each(|timings| timings.push((timing.clone(), activity)));
        }
        for _ in 0..done {
            let open = self.open.pop_front().expect("it was counted");
            self.finish(open);
        }
        self.ends.drain(..self.ends.len().saturating_sub(64));
        self.mark("read timings");
        Ok(())
    }

    fn finish(
        &mut self,
        Open {
            mut frame,
            timings,
            follows_rest,
            unseen,
            ..
        }: Open,
    ) {
        let end_of = |ticket: Ticket| {
            self.ends
                .iter()
                .find(|(known, _)| *known == ticket)
                .map(|(_, end)| *end)
        };
        let on = |queue| {
            timings
                .iter()
                .filter(move |(timing, _)| timing.ticket.queue() == queue)
        };
        let submitted = frame
            .spans
            .iter()
            .find(|span| span.name.starts_with("submit"))
            .map_or(frame.start, |span| span.end);
        for (queue, lane) in TIMED_QUEUES
            .into_iter()
            .zip([Lane::Graphics, Lane::Compute])
        {
            let Some(first) = on(queue).next().map(|(timing, _)| timing.passes[0].start) else {
                continue;
            };
            let offset = self.offset.unwrap_or(frame.start - first);
            for (timing, activity) in on(queue) {
                // The queue was free, and had this work, but the other queue had not signalled yet.
                let free = end_of(timing.ticket.previous())
                    .map_or(submitted, |end| submitted.max(end + offset));
                let signalled = timing
                    .waited_for
                    .iter()
                    .filter_map(|wait| end_of(*wait))
                    .fold(f64::MIN, f64::max)
                    .min(timing.passes[0].start)
                    + offset;
                if self.offset.is_some() && signalled > free {
                    frame.spans.push(Span {
                        name: "wait for semaphore",
                        lane,
                        activity: Activity::Waiting,
                        start: free,
                        end: signalled,
                        bytes: 0,
                        system: None,
                    });
                }
                let span = |pass: &crate::gpu::PassTime| Span {
                    name: pass.name,
                    lane,
                    activity: *activity,
                    start: pass.start + offset,
                    end: pass.end + offset,
                    bytes: pass.bytes,
                    system: pass.scope,
                };
                frame.spans.extend(timing.passes.iter().map(span));
            }
        }
        frame.aligned = self.offset.is_some();
        let drawn = on(QueueId::Graphics)
            .next_back()
            .map(|(timing, _)| timing.passes[timing.passes.len() - 1].end);
        let finish = if self.gpu.adapter.limits.timestamp_bits > 0 {
            drawn
        } else {
            Some(self.now())
        };
        let Some(finish) = finish.filter(|_| !unseen) else {
            return;
        };
        let own_length = frame
            .spans
            .iter()
            .fold(frame.start, |last, span| last.max(span.end))
            - frame.start;
        frame.frame_ms = self
            .last_finish
            .replace(finish)
            .filter(|_| !follows_rest)
            .map_or(own_length, |last| (finish - last).max(0.0));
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

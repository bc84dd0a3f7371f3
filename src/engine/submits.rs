//! Turns the timestamps of finished submits into a frame's spans and semaphore waits.

use std::collections::VecDeque;

use crate::gpu::{QueueId, Ticket, Timing};
use crate::profile::{Activity, Frame, Lane, SemaphoreWait, Span};

/// How many finished submits are remembered, for later ones that waited for them.
const MAX_SUBMIT_ENDS: usize = 64;

/// `None` for the transfer queue, which is not timed.
pub fn lane_of(queue: QueueId) -> Option<Lane> {
    match queue {
        QueueId::Graphics => Some(Lane::Graphics),
        QueueId::Compute => Some(Lane::Compute),
        QueueId::Transfer => None,
    }
}

pub struct Submit {
    pub timing: Timing,
    pub activity: Activity,
    /// On the host's clock. The passes are on the device's.
    pub submitted: f64,
}

impl Submit {
    pub fn start(&self) -> f64 {
        self.timing.passes[0].start
    }

    pub fn end(&self) -> f64 {
        self.timing.passes[self.timing.passes.len() - 1].end
    }

    /// `offset` leads from the device's clock to the host's.
    pub fn add_passes_to(&self, frame: &mut Frame, lane: Lane, offset: f64) {
        frame.has_estimated_times |= self.timing.is_estimated;
        for pass in &self.timing.passes {
            frame.spans.push(Span {
                name: pass.name,
                lane,
                activity: self.activity,
                start: pass.start + offset,
                end: pass.end + offset,
                bytes: pass.bytes,
                system: pass.scope,
                step: pass.iteration,
            });
        }
    }
}

/// When a submit ended, on the device's clock.
struct SubmitEnd {
    ticket: Ticket,
    time: f64,
}

/// The recent signals of the queues' timeline semaphores.
#[derive(Default)]
pub struct TimelineSignals {
    ends: VecDeque<SubmitEnd>,
}

impl TimelineSignals {
    pub fn add(&mut self, submit: &Submit) {
        self.ends.push_back(SubmitEnd {
            ticket: submit.timing.ticket,
            time: submit.end(),
        });
    }

    pub fn forget_old(&mut self) {
        let surplus = self.ends.len().saturating_sub(MAX_SUBMIT_ENDS);
        self.ends.drain(..surplus);
    }

    fn end_of(&self, ticket: Ticket) -> Option<f64> {
        let end = self.ends.iter().rfind(|end| end.ticket == ticket)?;
        Some(end.time)
    }

    /// A wait by a lane that could have gone on at `ready`, and did at `resumed`. Both are on the
    /// host's clock, to which `offset` leads from the device's.
    pub fn wait_for(
        &self,
        ticket: Ticket,
        waiter: Lane,
        ready: f64,
        resumed: f64,
        offset: f64,
    ) -> Option<SemaphoreWait> {
        let signalled = (self.end_of(ticket)? + offset).min(resumed);
        Some(SemaphoreWait {
            signaller: lane_of(ticket.queue())?,
            value: ticket.value(),
            signalled,
            waiter,
            resumed,
            blocked_ms: (signalled - ready).max(0.0),
        })
    }

    /// Also adds a span for the time in which the queue was free and had this submit,
    /// but another had not signalled yet.
    pub fn add_waits_to(&self, frame: &mut Frame, submit: &Submit, lane: Lane, offset: f64) {
        let mut ready = submit.submitted;
        if let Some(previous_end) = self.end_of(submit.timing.ticket.previous()) {
            ready = ready.max(previous_end + offset);
        }
        let resumed = submit.start() + offset;
        let mut blocked_ms: f64 = 0.0;
        for ticket in &submit.timing.waited_for {
            if let Some(wait) = self.wait_for(*ticket, lane, ready, resumed, offset) {
                blocked_ms = blocked_ms.max(wait.blocked_ms);
                frame.waits.push(wait);
            }
        }
        if blocked_ms > 0.0 {
            frame.spans.push(Span {
                name: "wait for semaphore",
                lane,
                activity: Activity::Waiting,
                start: ready,
                end: ready + blocked_ms,
                bytes: 0,
                system: None,
                step: None,
            });
        }
    }
}

//! Queues and tickets.
//! Each queue owns a timeline semaphore, and a ticket is a value on it: there are no fences.

use std::collections::VecDeque;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ash::vk;

use super::device::Gpu;
use super::fault_injection::{Fault, Override};
use super::op::Op;
use super::recorder::{Pass, QUERIES, Recorder};

/// Long work is cut into short submits, so a queue that finishes none in this time has hung.
const HANG_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum QueueId {
    #[default]
    Graphics,
    Compute,
    Transfer,
}

impl QueueId {
    pub const ALL: [Self; 3] = [Self::Graphics, Self::Compute, Self::Transfer];
}

/// Tells a timeline semaphore from every other in the process, those of earlier devices included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct TimelineId(u64);

impl TimelineId {
    /// Never the default, which names no timeline.
    fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Names one submit. Only a queue makes one, and only its own [`Gpu`] accepts it.
/// The default ticket is done from the start, on any `Gpu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ticket {
    queue: QueueId,
    timeline: TimelineId,
    value: u64,
}

impl Ticket {
    pub fn queue(self) -> QueueId {
        self.queue
    }

    /// The submit's number on its queue, counted from 1. 0 names no submit, and is always done.
    pub fn value(self) -> u64 {
        self.value
    }

    /// The submit before this one on the same queue.
    pub fn previous(self) -> Self {
        Self {
            value: self.value.saturating_sub(1),
            ..self
        }
    }

    /// For a model of queues with no device behind it. No `Gpu` accepts it.
    #[cfg(test)]
    pub fn for_test(queue: QueueId, value: u64) -> Self {
        Self {
            queue,
            timeline: TimelineId::default(),
            value,
        }
    }
}

/// A command buffer with its timestamps, reused once its submit is done.
#[derive(Default)]
struct CommandSlot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    queries: Option<vk::QueryPool>,
}

struct Submitted {
    slot: CommandSlot,
    value: u64,
    at: Instant,
    passes: Vec<Pass>,
    last_pass: &'static str,
    waited_for: Vec<Ticket>,
}

pub(super) struct Queue {
    pub raw: vk::Queue,
    id: QueueId,
    family: u32,
    timeline: vk::Semaphore,
    timeline_id: TimelineId,
    submitted: u64,
    /// The timeline's value when last seen.
    finished: u64,
    in_flight: VecDeque<Submitted>,
    idle: Vec<CommandSlot>,
}

/// The binary semaphores around a submit that draws to a swapchain image.
#[derive(Clone, Copy)]
pub(super) struct PresentSemaphores {
    pub acquired: vk::Semaphore,
    /// `None` for an image that will not be presented.
    pub drawn: Option<vk::Semaphore>,
}

impl Queue {
    pub fn new(gpu: &Gpu, id: QueueId, family: u32, index: u32) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        gpu.faults
            .check_allocation()
            .context("cannot create a queue's timeline")?;
        // SAFETY: the device was made with this queue.
        let raw = unsafe { gpu.device.get_device_queue(family, index) };
        // SAFETY: the device was made with timeline semaphores.
        let timeline = unsafe { gpu.device.create_semaphore(&info, None) }?;
        gpu.name(timeline, &format!("{id:?} timeline"));
        Ok(Self {
            raw,
            id,
            family,
            timeline,
            timeline_id: TimelineId::unique(),
            submitted: 0,
            finished: 0,
            in_flight: VecDeque::new(),
            idle: Vec::new(),
        })
    }

    fn ticket(&self, value: u64) -> Ticket {
        Ticket {
            queue: self.id,
            timeline: self.timeline_id,
            value,
        }
    }

    /// Refuses a ticket whose signal is not submitted to this queue,
    /// since a wait for it might never end.
    fn check(&self, ticket: Ticket) -> Result<()> {
        if ticket.value == 0 {
            return Ok(());
        }
        ensure!(
            ticket.timeline == self.timeline_id,
            "a ticket belongs to another device"
        );
        ensure!(
            ticket.value <= self.submitted,
            "a ticket names work that was never submitted"
        );
        Ok(())
    }

    /// Reads the timeline, and takes the timestamps and command buffers of finished submits.
    fn poll(&mut self, gpu: &Gpu) -> Result<()> {
        // SAFETY: the semaphore lives as long as the queue.
        self.finished = unsafe { gpu.device.get_semaphore_counter_value(self.timeline) }
            .with_context(|| self.describe_stop())?;
        while let Some(done) = self
            .in_flight
            .pop_front_if(|oldest| oldest.value <= self.finished)
        {
            let queries = done.slot.queries;
            self.idle.push(done.slot);
            if let Some(queries) = queries
                && !done.passes.is_empty()
            {
                let ticket = self.ticket(done.value);
                // SAFETY: the submit is done, and wrote one timestamp more than it has passes.
                let ticks = unsafe { gpu.read_timestamps(ticket, queries, done.passes.len() + 1) }
                    .with_context(|| self.describe_stop())?;
                gpu.timeline.lock().unwrap().record(
                    ticket,
                    done.at,
                    done.waited_for,
                    &done.passes,
                    &ticks,
                );
            }
        }
        Ok(())
    }

    fn describe_stop(&self) -> String {
        let name = format!("{:?}", self.id).to_lowercase();
        let pass = match self.in_flight.front() {
            Some(oldest) => oldest.last_pass,
            None => "none",
        };
        format!("the GPU's {name} queue stopped (last pass: {pass})")
    }

    fn create_slot(&self, gpu: &Gpu) -> Result<CommandSlot> {
        let mut slot = CommandSlot::default();
        let timed = self.id != QueueId::Transfer && gpu.adapter.limits.timestamp_bits > 0;
        if let Err(error) = slot.create_objects(gpu, self.family, timed) {
            // SAFETY: a half-made slot has not been used.
            unsafe { slot.destroy(&gpu.device) };
            return Err(error).context("cannot create a command buffer");
        }
        Ok(slot)
    }

    /// # Safety
    /// The queue must be idle, and not used again.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            for slot in &self.idle {
                slot.destroy(device);
            }
            for submitted in &self.in_flight {
                submitted.slot.destroy(device);
            }
            device.destroy_semaphore(self.timeline, None);
        }
    }
}

impl CommandSlot {
    /// After a failure the slot holds what was made so far.
    fn create_objects(&mut self, gpu: &Gpu, family: u32, timed: bool) -> Result<(), vk::Result> {
        gpu.faults.check_allocation()?;
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(family);
        // SAFETY: the family is that of one of the device's queues.
        self.pool = unsafe { gpu.device.create_command_pool(&info, None) }?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        // SAFETY: the pool was just made, and no other thread has it.
        self.commands = unsafe { gpu.device.allocate_command_buffers(&info) }?[0];
        if timed {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(QUERIES);
            // SAFETY: timestamp queries need no feature.
            self.queries = Some(unsafe { gpu.device.create_query_pool(&info, None) }?);
        }
        Ok(())
    }

    /// # Safety
    /// The slot must not be in flight.
    unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            device.destroy_command_pool(self.pool, None);
            device.destroy_query_pool(self.queries.unwrap_or_default(), None);
        }
    }
}

/// A wait or a signal at all stages. A binary semaphore ignores `value`.
fn semaphore_info(semaphore: vk::Semaphore, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default()
        .semaphore(semaphore)
        .value(value)
        .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
}

impl Gpu {
    /// The queue itself if the device has it, or else the graphics queue, which can do any work.
    pub fn queue_for(&self, wanted: QueueId) -> QueueId {
        if self.queues[wanted as usize].is_some() {
            wanted
        } else {
            QueueId::Graphics
        }
    }

    pub(super) fn queue(&self, id: QueueId) -> MutexGuard<'_, Queue> {
        self.queues[self.queue_for(id) as usize]
            .as_ref()
            .expect("there is a graphics queue")
            .lock()
            .unwrap()
    }

    /// The ticket of the last submit to a queue.
    pub fn latest(&self, id: QueueId) -> Ticket {
        let queue = self.queue(id);
        queue.ticket(queue.submitted)
    }

    /// Runs `ops` after the submits that `waits` name,
    /// and after all earlier work on the same queue.
    pub fn submit(&self, queue: QueueId, ops: &[Op], waits: &[Ticket]) -> Result<Ticket> {
        self.submit_with(queue, waits, None, ops.len(), |recorder| {
            recorder.ops(ops);
            Ok(())
        })
    }

    /// The latest of `waits` on each queue but `id`. The opening barrier orders a submit after its
    /// own queue's work, so only other queues need a semaphore.
    fn cross_queue_waits(&self, id: QueueId, waits: &[Ticket]) -> Vec<Ticket> {
        let mut latest = Vec::new();
        if self.faults.is_set(Override::NoWaits) {
            return latest;
        }
        for other in QueueId::ALL {
            let on_other = waits
                .iter()
                .filter(|wait| wait.queue == other && wait.value > 0);
            if other != id
                && let Some(wait) = on_other.max_by_key(|wait| wait.value)
            {
                latest.push(*wait);
            }
        }
        latest
    }

    /// `record` must not drop resources: that would take this queue's lock again.
    pub(super) fn submit_with(
        &self,
        id: QueueId,
        waits: &[Ticket],
        presenting: Option<PresentSemaphores>,
        max_passes: usize,
        record: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<Ticket> {
        for wait in waits {
            self.queue(wait.queue).check(*wait)?;
        }
        let id = self.queue_for(id);
        let waited_for = self.cross_queue_waits(id, waits);
        let mut wait_infos = Vec::new();
        for wait in &waited_for {
            let timeline = self.queue(wait.queue).timeline;
            wait_infos.push(semaphore_info(timeline, wait.value));
        }
        let detailed = self.timeline.lock().unwrap().detailed;

        let mut queue = self.queue(id);
        if queue.idle.is_empty() {
            queue.poll(self)?;
        }
        if queue.idle.is_empty() {
            let slot = queue.create_slot(self)?;
            queue.idle.push(slot);
        }
        let slot = queue.idle.last().expect("one was just made sure of");
        let value = queue.submitted + 1;
        let mut signal_infos = vec![semaphore_info(queue.timeline, value)];
        if let Some(presenting) = presenting {
            wait_infos.push(semaphore_info(presenting.acquired, 0));
            signal_infos.extend(presenting.drawn.map(|drawn| semaphore_info(drawn, 0)));
        }
        let submitted_at;
        // SAFETY: an idle slot is not in flight, and the lock makes this the queue's only user.
        // Every wait was checked above, so its signal is already submitted.
        let (passes, last_pass) = unsafe {
            self.device
                .reset_command_pool(slot.pool, vk::CommandPoolResetFlags::empty())?;
            let once = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            self.device.begin_command_buffer(slot.commands, &once)?;
            let mut recorder =
                Recorder::new(self, slot.commands, slot.queries, detailed, max_passes);
            for _ in 0..self.injected_barriers(id) {
                recorder.full_barrier();
            }
            record(&mut recorder)?;
            let (passes, last_pass) = recorder.finish();
            self.device.end_command_buffer(slot.commands)?;
            let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(slot.commands)];
            let info = vk::SubmitInfo2::default()
                .wait_semaphore_infos(&wait_infos)
                .command_buffer_infos(&commands)
                .signal_semaphore_infos(&signal_infos);
            let context = || format!("the GPU took no more work (last pass: {last_pass})");
            self.faults.check_submit().with_context(context)?;
            submitted_at = Instant::now();
            self.device
                .queue_submit2(queue.raw, &[info], vk::Fence::null())
                .with_context(context)?;
            (passes, last_pass)
        };
        let slot = queue.idle.pop().expect("it was just used");
        queue.submitted = value;
        queue.in_flight.push_back(Submitted {
            slot,
            value,
            at: submitted_at,
            passes,
            last_pass,
            waited_for,
        });
        Ok(queue.ticket(value))
    }

    /// The needless barriers with which fault injection slows each of a queue's submits.
    fn injected_barriers(&self, id: QueueId) -> u64 {
        let count = match id {
            QueueId::Graphics => self.faults.value(Override::SlowGraphics),
            QueueId::Compute => self.faults.value(Override::SlowCompute),
            QueueId::Transfer => None,
        };
        count.unwrap_or(0)
    }

    pub fn is_done(&self, ticket: Ticket) -> Result<bool> {
        let mut queue = self.queue(ticket.queue);
        queue.check(ticket)?;
        if queue.finished < ticket.value {
            queue.poll(self)?;
        }
        Ok(queue.finished >= ticket.value)
    }

    /// Blocks until the submit is done. Fails if its queue stops making progress.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        let context = || self.queue(ticket.queue).describe_stop();
        self.faults.check(Fault::Timeout).with_context(context)?;
        while !self.is_done(ticket)? {
            let queue = self.queue(ticket.queue);
            // One submit at a time, each with its own timeout.
            // Another thread may have seen the last one finish.
            let timeline = [queue.timeline];
            let next = [ticket.value.min(queue.finished + 1)];
            drop(queue);
            let info = vk::SemaphoreWaitInfo::default()
                .semaphores(&timeline)
                .values(&next);
            let timeout = HANG_TIMEOUT.as_nanos() as u64;
            // SAFETY: the semaphore lives as long as `self`.
            unsafe { self.device.wait_semaphores(&info, timeout) }.with_context(context)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    /// Every call that takes the ticket must fail at once, and leave the queues working.
    fn assert_refused(gpu: &Gpu, ticket: Ticket, reason: &str) {
        let mut errors = vec![
            gpu.is_done(ticket).unwrap_err(),
            gpu.wait(ticket).unwrap_err(),
        ];
        for queue in QueueId::ALL {
            let before = gpu.latest(queue);
            errors.push(gpu.submit(queue, &[], &[ticket]).unwrap_err());
            assert_eq!(gpu.latest(queue), before, "nothing was submitted");
            let next = gpu.submit(queue, &[], &[before]).unwrap();
            gpu.wait(next).unwrap();
        }
        for error in errors {
            assert!(error.to_string().contains(reason), "{error:#}");
        }
    }

    #[test]
    fn a_ticket_of_another_device_is_refused() {
        let gpu = testing::gpu();
        let other = testing::gpu();
        for queue in QueueId::ALL {
            // Both have a submit of this number, so the value alone cannot tell them apart.
            gpu.submit(queue, &[], &[]).unwrap();
            let foreign = other.submit(queue, &[], &[]).unwrap();
            assert_refused(&gpu, foreign, "another device");
        }
    }

    #[test]
    fn a_ticket_past_the_last_submit_is_refused() {
        let gpu = testing::gpu();
        for queue in QueueId::ALL {
            let latest = gpu.submit(queue, &[], &[]).unwrap();
            let future = Ticket {
                value: latest.value + 100,
                ..latest
            };
            assert_refused(&gpu, future, "never submitted");
        }
    }

    #[test]
    fn the_default_ticket_and_the_one_before_the_first_are_done() {
        let gpu = testing::gpu();
        let first = gpu
            .submit(QueueId::Compute, &[], &[Ticket::default()])
            .unwrap();
        let second = gpu.submit(QueueId::Compute, &[], &[]).unwrap();
        assert_eq!(second.previous(), first);
        for ticket in [
            Ticket::default(),
            first.previous(),
            first.previous().previous(),
        ] {
            assert!(gpu.is_done(ticket).unwrap());
        }
    }
}

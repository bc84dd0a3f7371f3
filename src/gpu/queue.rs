//! One queue: its timeline semaphore, and the command buffers that it reuses.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ash::vk;

use super::device::Device;
use super::ticket::{QueueId, Ticket, TimelineId};
use super::timed_pass::{QUERIES, TimedPass};
use super::timestamps::Timestamps;

/// A command buffer with its timestamps, reused once its submit is done.
#[derive(Clone, Copy, Default)]
pub(super) struct CommandSlot {
    pub pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pub queries: Option<vk::QueryPool>,
}

/// What is kept of a submit for its timing, and for the message if it never finishes.
pub(super) struct SubmitRecord {
    pub at: Instant,
    pub passes: Vec<TimedPass>,
    pub last_pass: &'static str,
    pub waited_for: Vec<Ticket>,
}

struct InFlight {
    slot: CommandSlot,
    value: u64,
    submit: SubmitRecord,
}

pub(super) struct Queue {
    pub raw: vk::Queue,
    id: QueueId,
    family: u32,
    has_timestamps: bool,
    pub timeline: vk::Semaphore,
    timeline_id: TimelineId,
    submitted: u64,
    /// The timeline's value when last seen.
    finished: u64,
    in_flight: VecDeque<InFlight>,
    idle: Vec<CommandSlot>,
}

impl Queue {
    pub fn new(
        device: &Device,
        id: QueueId,
        family: u32,
        index: u32,
        has_timestamps: bool,
    ) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        device
            .faults
            .check_allocation()
            .context("cannot create a queue's timeline")?;
        // SAFETY: the device was made with this queue.
        let raw = unsafe { device.get_device_queue(family, index) };
        // SAFETY: the device was made with timeline semaphores.
        let timeline = unsafe { device.create_semaphore(&info, None) }?;
        device.name(timeline, &format!("{id:?} timeline"));
        Ok(Self {
            raw,
            id,
            family,
            has_timestamps,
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

    /// The ticket of the last submit.
    pub fn latest(&self) -> Ticket {
        self.ticket(self.submitted)
    }

    /// The timeline's value at the last [`Self::poll`].
    pub fn finished(&self) -> u64 {
        self.finished
    }

    /// Refuses a ticket whose signal is not submitted to this queue,
    /// since a wait for it might never end.
    pub fn check(&self, ticket: Ticket) -> Result<()> {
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
    pub fn poll(&mut self, device: &Device, timestamps: &Timestamps) -> Result<()> {
        // SAFETY: the semaphore lives as long as the queue.
        self.finished = unsafe { device.get_semaphore_counter_value(self.timeline) }
            .with_context(|| self.describe_stop())?;
        while let Some(done) = self
            .in_flight
            .pop_front_if(|oldest| oldest.value <= self.finished)
        {
            self.idle.push(done.slot);
            let submit = done.submit;
            if let Some(queries) = done.slot.queries
                && !submit.passes.is_empty()
            {
                let ticket = self.ticket(done.value);
                let count = submit.passes.len() + 1;
                // SAFETY: the submit is done, and wrote one timestamp more than it has passes.
                let ticks = unsafe { Timestamps::read(device, ticket, queries, count) }
                    .with_context(|| self.describe_stop())?;
                timestamps.record(ticket, submit.at, submit.waited_for, &submit.passes, &ticks);
            }
        }
        Ok(())
    }

    pub fn describe_stop(&self) -> String {
        let name = format!("{:?}", self.id).to_lowercase();
        let pass = match self.in_flight.front() {
            Some(oldest) => oldest.submit.last_pass,
            None => "none",
        };
        format!("the GPU's {name} queue stopped (last pass: {pass})")
    }

    /// The slot for the next submit. It stays idle until [`Self::note_submit`].
    pub fn idle_slot(&mut self, device: &Device, timestamps: &Timestamps) -> Result<CommandSlot> {
        if self.idle.is_empty() {
            self.poll(device, timestamps)?;
        }
        if self.idle.is_empty() {
            let slot = self.create_slot(device)?;
            self.idle.push(slot);
        }
        Ok(*self.idle.last().expect("one was just made sure of"))
    }

    /// The slot from [`Self::idle_slot`] has been submitted, and signals the timeline's next value.
    pub fn note_submit(&mut self, submit: SubmitRecord) -> Ticket {
        self.submitted += 1;
        self.in_flight.push_back(InFlight {
            slot: self.idle.pop().expect("it was just used"),
            value: self.submitted,
            submit,
        });
        self.latest()
    }

    fn create_slot(&self, device: &Device) -> Result<CommandSlot> {
        let mut slot = CommandSlot::default();
        if let Err(error) = slot.create_objects(device, self.family, self.has_timestamps) {
            // SAFETY: a half-made slot has not been used.
            unsafe { slot.destroy(device) };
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
    fn create_objects(
        &mut self,
        device: &Device,
        family: u32,
        timed: bool,
    ) -> Result<(), vk::Result> {
        device.faults.check_allocation()?;
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(family);
        // SAFETY: the family is that of one of the device's queues.
        self.pool = unsafe { device.create_command_pool(&info, None) }?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        // SAFETY: the pool was just made, and no other thread has it.
        self.commands = unsafe { device.allocate_command_buffers(&info) }?[0];
        if timed {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(QUERIES);
            // SAFETY: timestamp queries need no feature.
            self.queries = Some(unsafe { device.create_query_pool(&info, None) }?);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;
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

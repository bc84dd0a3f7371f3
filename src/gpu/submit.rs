//! Records a command buffer and submits it, with the semaphore waits that its tickets ask for.

use std::time::Instant;

use anyhow::{Context, Result};
use ash::vk;

use super::context::Gpu;
use super::fault_injection::Override;
use super::op::Op;
use super::queue::SubmitRecord;
use super::recorder::Recorder;
use super::ticket::{QueueId, Ticket};

/// The binary semaphores around a submit that draws to a swapchain image.
#[derive(Clone, Copy)]
pub(super) struct PresentSemaphores {
    pub acquired: vk::Semaphore,
    /// `None` for an image that will not be presented.
    pub drawn: Option<vk::Semaphore>,
}

/// A wait or a signal at all stages. A binary semaphore ignores `value`.
fn semaphore_info(semaphore: vk::Semaphore, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default()
        .semaphore(semaphore)
        .value(value)
        .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
}

impl Gpu {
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
        if self.faults().is_set(Override::NoWaits) {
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
        let detailed = self.timestamps.times_each_pass();

        let mut queue = self.queue(id);
        let slot = queue.idle_slot(&self.device, &self.timestamps)?;
        let value = queue.latest().value + 1;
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
            self.faults().check_submit().with_context(context)?;
            submitted_at = Instant::now();
            self.device
                .queue_submit2(queue.raw, &[info], vk::Fence::null())
                .with_context(context)?;
            (passes, last_pass)
        };
        Ok(queue.note_submit(SubmitRecord {
            at: submitted_at,
            passes,
            last_pass,
            waited_for,
        }))
    }

    /// The needless barriers with which fault injection slows each of a queue's submits.
    fn injected_barriers(&self, id: QueueId) -> u64 {
        let count = match id {
            QueueId::Graphics => self.faults().value(Override::SlowGraphics),
            QueueId::Compute => self.faults().value(Override::SlowCompute),
            QueueId::Transfer => None,
        };
        count.unwrap_or(0)
    }
}

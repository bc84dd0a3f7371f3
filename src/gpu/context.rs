//! [`Gpu`] owns the device and all that is shared on it. It waits for tickets, and deletes objects once
//! the queues are done with them.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ash::{khr, vk};
use gpu_allocator::MemoryLocation;

use super::adapter::Adapter;
use super::cache::{PipelineCache, Tuning};
use super::device::Device;
use super::fault_injection::{Fault, FaultInjection, Override};
use super::instance::Instance;
use super::memory::{Memory, Purpose};
use super::queue::Queue;
use super::queue_plan::SecondQueue;
use super::raw_buffer::RawBuffer;
use super::staging::{STAGING_LIFETIME, StagingPool};
use super::ticket::{QueueId, Ticket};
use super::timestamps::{Timestamps, Timing};

/// Long work is cut into short submits, so a queue that finishes none in this time has hung.
const HANG_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Options {
    /// An index, or part of a name.
    pub device: Option<String>,
    pub validate: bool,
    /// Treat the device as the weakest that the app supports.
    pub minimal: bool,
    pub faults: Arc<FaultInjection>,
}

/// Objects that a dropped resource left behind, and the work that may still use them.
struct Retired {
    after: [Ticket; 3],
    destroy: Box<dyn FnOnce(&Gpu) + Send>,
}

pub struct Gpu {
    pub adapter: Adapter,
    pub tuning: Tuning,
    /// How long the driver took to load and to make the instance and the device.
    pub opened_in: Duration,
    /// Indexed by [`QueueId`]; `None` where the device has no such queue.
    queues: [Option<Mutex<Queue>>; 3],
    pub(super) timestamps: Timestamps,
    pub(super) pipelines_built: AtomicU64,
    pub(super) staging: StagingPool,
    pub(super) sampler: vk::Sampler,
    pub(super) pipeline_cache: PipelineCache,
    pub(super) push_descriptor: khr::push_descriptor::Device,
    retired: Mutex<VecDeque<Retired>>,
    // Dropped in this order.
    pub(super) memory: Memory,
    pub(super) device: Device,
    pub(super) instance: Arc<Instance>,
}

impl Gpu {
    pub fn headless(options: &Options) -> Result<Arc<Self>> {
        let instance = Instance::new(options.validate, None)?;
        let adapter = Adapter::choose(Adapter::list(&instance)?, options.device.as_deref())?;
        Self::new(Arc::new(instance), adapter, options, false)
    }

    /// Returns the work of opening this GPU a second time, without a window, for any thread.
    pub fn second_device(&self) -> impl FnOnce() -> Result<Arc<Self>> + use<> {
        let instance = self.instance.clone();
        // It has its lowered limits already.
        let adapter = self.adapter.clone();
        let options = Options {
            faults: self.device.faults.clone(),
            ..Default::default()
        };
        move || Self::new(instance, adapter, &options, false)
    }

    pub(super) fn new(
        instance: Arc<Instance>,
        mut adapter: Adapter,
        options: &Options,
        presents: bool,
    ) -> Result<Arc<Self>> {
        if options.minimal {
            adapter.make_minimal();
        }
        adapter.apply_overrides(&options.faults);
        let device = Device::new(&instance, &adapter, presents, &options.faults)
            .with_context(|| format!("cannot open {}", adapter.name))?;
        let mut gpu = Self {
            opened_in: instance.started_at.elapsed(),
            tuning: Tuning::load(&adapter),
            queues: [None, None, None],
            timestamps: Timestamps::new(&instance, &device, &adapter.limits),
            pipelines_built: AtomicU64::new(0),
            staging: StagingPool::default(),
            sampler: vk::Sampler::null(),
            pipeline_cache: PipelineCache::default(),
            push_descriptor: khr::push_descriptor::Device::new(&instance.raw, &device),
            retired: Mutex::default(),
            memory: Memory::new(&instance, &device, &adapter)?,
            adapter,
            device,
            instance,
        };
        // From here on `drop` cleans up after a failure.
        let plan = gpu.adapter.queues;
        gpu.add_queue(QueueId::Graphics, plan.graphics, 0)?;
        match plan.compute {
            SecondQueue::ComputeFamily(family) | SecondQueue::GeneralFamily(family) => {
                gpu.add_queue(QueueId::Compute, family, 0)?
            }
            SecondQueue::GraphicsFamily => gpu.add_queue(QueueId::Compute, plan.graphics, 1)?,
            SecondQueue::None => {}
        }
        if let Some(family) = plan.transfer {
            gpu.add_queue(QueueId::Transfer, family, 0)?;
        }
        gpu.sampler = gpu.device.create_sampler()?;
        gpu.pipeline_cache = PipelineCache::load(&gpu.device, &gpu.adapter)?;
        Ok(Arc::new(gpu))
    }

    fn add_queue(&mut self, id: QueueId, family: u32, index: u32) -> Result<()> {
        let has_timestamps = id != QueueId::Transfer && self.adapter.limits.timestamp_bits > 0;
        let queue = Queue::new(&self.device, id, family, index, has_timestamps)?;
        self.queues[id as usize] = Some(Mutex::new(queue));
        Ok(())
    }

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
        self.queue(id).latest()
    }

    pub fn is_done(&self, ticket: Ticket) -> Result<bool> {
        let mut queue = self.queue(ticket.queue);
        queue.check(ticket)?;
        if queue.finished() < ticket.value {
            queue.poll(&self.device, &self.timestamps)?;
        }
        Ok(queue.finished() >= ticket.value)
    }

    /// Blocks until the submit is done. Fails if its queue stops making progress.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        let context = || self.queue(ticket.queue).describe_stop();
        self.faults().check(Fault::Timeout).with_context(context)?;
        while !self.is_done(ticket)? {
            let queue = self.queue(ticket.queue);
            // One submit at a time, each with its own timeout.
            // Another thread may have seen the last one finish.
            let timeline = [queue.timeline];
            let next = [ticket.value.min(queue.finished() + 1)];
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

    /// The timings of the submits seen to finish since the last call.
    pub fn take_timings(&self) -> Vec<Timing> {
        self.timestamps.take()
    }

    /// Chooses between a timestamp after every pass and one at each end of a submit.
    pub fn time_each_pass(&self, detailed: bool) {
        self.timestamps.time_each_pass(detailed);
    }

    /// One moment on both clocks. Only when this is `Some` do different queues' times compare.
    pub fn calibrate(&self) -> Option<(f64, Instant)> {
        self.timestamps.calibrate(&self.device)
    }

    pub fn memory_used(&self, purpose: Purpose) -> u64 {
        self.memory.used(purpose)
    }

    /// For all purposes together.
    pub fn memory_held(&self) -> u64 {
        let used = Purpose::ALL.map(|purpose| self.memory_used(purpose));
        used.iter().sum()
    }

    /// How many bytes of device memory this process may hold in all.
    pub fn memory_budget(&self) -> u64 {
        self.faults()
            .value(Override::MemoryBudget)
            .unwrap_or_else(|| self.adapter.memory_budget(&self.instance))
    }

    pub(super) fn faults(&self) -> &FaultInjection {
        &self.device.faults
    }

    /// How many times over to do all work. It is 1 unless a slow device is injected.
    #[inline(always)]
    pub fn injected_slowdown(&self) -> usize {
        self.faults()
            .value(Override::SlowDevice)
            .unwrap_or(1)
            .max(1) as usize
    }

    #[inline(always)]
    pub fn injected_checkpoint_steps(&self) -> Option<u64> {
        self.faults().value(Override::CheckpointSteps)
    }

    /// Moves a fault that the device was opened with to another call, counted from now.
    #[cfg(test)]
    pub fn plant_fault(&self, name: &str, call: u64) {
        self.faults().plant(name, call);
    }

    pub(super) fn create_buffer(
        &self,
        name: &str,
        purpose: Purpose,
        bytes: u64,
        location: MemoryLocation,
    ) -> Result<RawBuffer> {
        let families = self.adapter.queues.families();
        RawBuffer::new(
            &self.device,
            &self.memory,
            &families,
            name,
            purpose,
            bytes,
            location,
        )
    }

    /// Runs `destroy` once everything submitted so far, to any queue, has finished.
    pub(super) fn retire(&self, destroy: impl FnOnce(&Gpu) + Send + 'static) {
        let after = QueueId::ALL.map(|queue| self.latest(queue));
        self.retired.lock().unwrap().push_back(Retired {
            after,
            destroy: Box::new(destroy),
        });
    }

    pub(super) fn retire_buffer(&self, buffer: RawBuffer) {
        // SAFETY: `retire` waits for all work that could use the buffer.
        self.retire(|gpu| unsafe { buffer.destroy(&gpu.device, &gpu.memory) });
    }

    fn retire_staging(&self, unused_for: Duration) {
        while let Some(buffer) = self.staging.take_stale(unused_for) {
            self.retire_buffer(buffer);
        }
    }

    /// Destroys the retired objects that no queue uses any more. Never waits.
    pub fn collect_garbage(&self) -> Result<()> {
        self.retire_staging(STAGING_LIFETIME);
        loop {
            let mut retired = self.retired.lock().unwrap();
            let Some(oldest) = retired.front() else {
                return Ok(());
            };
            for ticket in oldest.after {
                if !self.is_done(ticket)? {
                    return Ok(());
                }
            }
            let oldest = retired.pop_front().expect("it was just seen");
            drop(retired);
            (oldest.destroy)(self);
        }
    }

    /// Waits for all submitted work, and frees all that is unused. Not for use in a steady frame.
    pub fn finish(&self) -> Result<()> {
        self.retire_staging(Duration::ZERO);
        for queue in QueueId::ALL {
            self.wait(self.latest(queue))?;
        }
        self.collect_garbage()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: no other thread can reach the queues. A lost device counts as idle.
        let _ = unsafe { self.device.device_wait_idle() };
        for retired in std::mem::take(self.retired.get_mut().unwrap()) {
            (retired.destroy)(self);
        }
        self.pipeline_cache.save(&self.device, &self.adapter);
        // SAFETY: the device is idle, and every resource is gone, since each owns an `Arc<Gpu>`.
        unsafe {
            while let Some(buffer) = self.staging.take_stale(Duration::ZERO) {
                buffer.destroy(&self.device, &self.memory);
            }
            for queue in self.queues.iter().flatten() {
                queue.lock().unwrap().destroy(&self.device);
            }
            self.device
                .destroy_pipeline_cache(self.pipeline_cache.raw, None);
            self.device.destroy_sampler(self.sampler, None);
        }
    }
}

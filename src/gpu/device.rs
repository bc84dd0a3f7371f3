//! The logical device, and the deletion of objects once the queues are done with them.

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use ash::{ext, khr, vk};

use super::adapter::{Adapter, SecondQueue};
use super::cache::{PipelineCache, Tuning};
use super::counters::Counters;
use super::fault_injection::FaultInjection;
use super::instance::Instance;
use super::memory::Memory;
use super::queue::{Queue, QueueId, Ticket};
use super::timestamps::Timeline;
use super::transfer::{self, Staging};

#[derive(Clone, Default)]
pub struct Options {
    /// An index, or part of a name.
    pub device: Option<String>,
    pub validate: bool,
    /// Treat the device as the weakest that the app supports.
    pub minimal: bool,
    pub faults: Arc<FaultInjection>,
}

/// Destroys the device after the fields of [`Gpu`] that need it, and before the instance.
pub(super) struct Device(pub ash::Device);

impl std::ops::Deref for Device {
    type Target = ash::Device;
    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: `Gpu::drop` has idled the device and destroyed its children.
        unsafe { self.0.destroy_device(None) };
    }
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
    pub(super) faults: Arc<FaultInjection>,
    /// Indexed by [`QueueId`]; `None` where the device has no such queue.
    pub(super) queues: [Option<Mutex<Queue>>; 3],
    pub(super) timeline: Mutex<Timeline>,
    pub(super) counters: Counters,
    pub(super) staging: Mutex<Staging>,
    pub(super) sampler: vk::Sampler,
    pub(super) pipeline_cache: PipelineCache,
    pub(super) push_descriptor: khr::push_descriptor::Device,
    pub(super) debug_utils: Option<ext::debug_utils::Device>,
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
            faults: self.faults.clone(),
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
        let device = create_device(&instance, &adapter, presents, &options.faults)
            .with_context(|| format!("cannot open {}", adapter.name))?;
        let mut gpu = Self {
            opened_in: instance.started_at.elapsed(),
            tuning: Tuning::load(&adapter),
            faults: options.faults.clone(),
            queues: [None, None, None],
            timeline: Mutex::new(Timeline::new(&instance, &device, &adapter.limits)),
            counters: Counters::default(),
            staging: Mutex::default(),
            sampler: vk::Sampler::null(),
            pipeline_cache: PipelineCache::default(),
            push_descriptor: khr::push_descriptor::Device::new(&instance.raw, &device),
            debug_utils: instance
                .has_debug_utils
                .then(|| ext::debug_utils::Device::new(&instance.raw, &device)),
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
        gpu.sampler = create_sampler(&gpu)?;
        gpu.pipeline_cache = PipelineCache::load(&gpu)?;
        Ok(Arc::new(gpu))
    }

    fn add_queue(&mut self, id: QueueId, family: u32, index: u32) -> Result<()> {
        let queue = Queue::new(self, id, family, index)?;
        self.queues[id as usize] = Some(Mutex::new(queue));
        Ok(())
    }

    /// Names an object for RenderDoc, Nsight and validation messages.
    pub(super) fn name(&self, handle: impl vk::Handle, name: &str) {
        if let Some(debug_utils) = &self.debug_utils
            && let Ok(name) = CString::new(name)
        {
            let info = vk::DebugUtilsObjectNameInfoEXT::default()
                .object_handle(handle)
                .object_name(&name);
            // SAFETY: callers name an object that they have just made. A lost name harms nothing.
            let _ = unsafe { debug_utils.set_debug_utils_object_name(&info) };
        }
    }

    /// Runs `destroy` once everything submitted so far, to any queue, has finished.
    pub(super) fn retire(&self, destroy: impl FnOnce(&Gpu) + Send + 'static) {
        let after = QueueId::ALL.map(|queue| self.latest(queue));
        self.retired.lock().unwrap().push_back(Retired {
            after,
            destroy: Box::new(destroy),
        });
    }

    /// Destroys the retired objects that no queue uses any more. Never waits.
    pub fn collect_garbage(&self) -> Result<()> {
        self.retire_staging(transfer::STAGING_LIFETIME);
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
        self.pipeline_cache.save(self);
        // SAFETY: the device is idle, and every resource is gone, since each owns an `Arc<Gpu>`.
        unsafe {
            self.staging.lock().unwrap().destroy(self);
            for queue in self.queues.iter().flatten() {
                queue.lock().unwrap().destroy(&self.device);
            }
            self.device
                .destroy_pipeline_cache(self.pipeline_cache.raw, None);
            self.device.destroy_sampler(self.sampler, None);
        }
    }
}

fn create_device(
    instance: &Instance,
    adapter: &Adapter,
    presents: bool,
    faults: &FaultInjection,
) -> Result<Device> {
    let plan = adapter.queues;
    let mut queues = Vec::new();
    for family in plan.families() {
        let two = family == plan.graphics && plan.compute == SecondQueue::GraphicsFamily;
        let priorities: &[f32] = if two { &[1.0, 1.0] } else { &[1.0] };
        let info = vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(priorities);
        queues.push(info);
    }
    let mut extensions = vec![khr::push_descriptor::NAME.as_ptr()];
    if presents {
        extensions.push(khr::swapchain::NAME.as_ptr());
    }
    if adapter.limits.calibrated_timestamps {
        extensions.push(ext::calibrated_timestamps::NAME.as_ptr());
    }
    for optional in [ext::memory_budget::NAME, khr::portability_subset::NAME] {
        if adapter.has(optional) {
            extensions.push(optional.as_ptr());
        }
    }
    let atomics_64 = adapter.limits.atomics_64;
    let features = vk::PhysicalDeviceFeatures::default()
        // Kernels do not check their buffer indices.
        // This keeps a stray access within the buffer that it names.
        .robust_buffer_access(true)
        .shader_int64(atomics_64);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .timeline_semaphore(true)
        .shader_buffer_int64_atomics(atomics_64);
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default()
        .synchronization2(true)
        .dynamic_rendering(true)
        .compute_full_subgroups(true);
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&features)
        .push_next(&mut v12)
        .push_next(&mut v13);
    faults.check_allocation()?;
    // SAFETY: `Adapter` found every queue, extension and feature that `info` asks for.
    let device = unsafe { instance.raw.create_device(adapter.handle, &info, None) }?;
    Ok(Device(device))
}

/// The one sampler: linear on every axis, and clamped to the edge.
fn create_sampler(gpu: &Gpu) -> Result<vk::Sampler> {
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_w(vk::SamplerAddressMode::CLAMP_TO_EDGE);
    gpu.faults.check_allocation()?;
    // SAFETY: `info` uses no optional feature.
    Ok(unsafe { gpu.device.create_sampler(&info, None) }?)
}

#[cfg(test)]
mod tests {
    use crate::gpu::{Buffer, Module, Op, Purpose, QueueId};
    use crate::testing;

    /// lavapipe 22 checks bounds unasked.
    /// On lavapipe 26, which `.ci/run` sets up, this fails without `robustBufferAccess`.
    #[test]
    fn a_write_far_past_a_buffers_end_leaves_its_neighbour_alone() {
        const LEN: usize = 1024;
        const THREADS: u32 = 64 * LEN as u32;
        const SOURCE: &str = "
            var<storage, read_write> data: array<u32>;

            @compute @workgroup_size(GROUP)
            fn overrun(thread: Thread) {
                data[thread_index(thread)] = 7u;
            }";
        let gpu = testing::gpu();
        let written = Buffer::<u32>::new(&gpu, "written", Purpose::Other, LEN).unwrap();
        let neighbour = Buffer::<u32>::new(&gpu, "neighbour", Purpose::Other, LEN).unwrap();
        let start = written.owned.block.allocation.offset();
        let reach = start..start + u64::from(THREADS) * size_of::<u32>() as u64;
        assert!(
            reach.contains(&neighbour.owned.block.allocation.offset()),
            "the neighbour must lie in the way"
        );

        let module = Module::new(&gpu, 64, SOURCE).unwrap();
        let kernel = module.kernel::<()>("overrun").unwrap();
        let ops = [
            Op::fill("fill", &neighbour, 1),
            kernel.bind(&[&("data", &written)]).over(THREADS, &()),
        ];
        let ticket = gpu.submit(QueueId::Compute, &ops, &[]).unwrap();
        assert!(gpu.read(&written, ticket).unwrap() == [7; LEN]);
        assert!(gpu.read(&neighbour, ticket).unwrap() == [1; LEN]);
    }
}

//! The logical device, with the queues, extensions and features that it is made with.

use std::ffi::CString;
use std::sync::Arc;

use anyhow::Result;
use ash::{ext, khr, vk};

use super::adapter::Adapter;
use super::fault_injection::FaultInjection;
use super::instance::Instance;
use super::queue_plan::SecondQueue;

/// It must be dropped after its children, and before the instance.
pub(super) struct Device {
    pub raw: ash::Device,
    pub debug_utils: Option<ext::debug_utils::Device>,
    pub faults: Arc<FaultInjection>,
}

impl Device {
    /// With `presents`, it can make swapchains.
    pub fn new(
        instance: &Instance,
        adapter: &Adapter,
        presents: bool,
        faults: &Arc<FaultInjection>,
    ) -> Result<Self> {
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
        let raw = unsafe { instance.raw.create_device(adapter.handle, &info, None) }?;
        Ok(Self {
            debug_utils: instance
                .has_debug_utils
                .then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            faults: faults.clone(),
            raw,
        })
    }

    /// Names an object for RenderDoc, Nsight and validation messages.
    pub fn name(&self, handle: impl vk::Handle, name: &str) {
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

    /// The one sampler: linear on every axis, and clamped to the edge.
    pub fn create_sampler(&self) -> Result<vk::Sampler> {
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_w(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        self.faults.check_allocation()?;
        // SAFETY: `info` uses no optional feature.
        Ok(unsafe { self.raw.create_sampler(&info, None) }?)
    }
}

impl std::ops::Deref for Device {
    type Target = ash::Device;
    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: `Gpu::drop` has idled the device and destroyed its children.
        unsafe { self.raw.destroy_device(None) };
    }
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

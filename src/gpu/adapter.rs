//! What each physical device offers, and which one to use.

use std::ffi::CStr;

use anyhow::{Context, Result, bail};
use ash::{ext, khr, vk};
use serde::Serialize;

use super::fault_injection::{FaultInjection, Override};
use super::instance::{INSTALL_A_DRIVER, Instance, has_extension};
use crate::error::refuse;

/// In order of preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    Discrete,
    Integrated,
    Virtual,
    #[default]
    Other,
    Software,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Limits {
    /// The largest storage buffer that can be both allocated and bound.
    pub binding_range: u64,
    pub group_threads: u32,
    pub groups_per_axis: u32,
    pub shared_memory: u32,
    pub storage_buffers: u32,
    pub push_constants: u32,
    pub image_size: u32,
    pub subgroup_size: u32,
    pub atomics_64: bool,
    pub calibrated_timestamps: bool,
    /// 0 when a queue that we use has no timestamps.
    pub timestamp_bits: u32,
    pub timestamp_period_ns: f32,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Family {
    pub queues: u32,
    pub graphics: bool,
    pub compute: bool,
    pub transfer: bool,
    pub timestamp_bits: u32,
}

/// Where the compute queue comes from, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SecondQueue {
    ComputeFamily(u32),
    GraphicsFamily,
    #[default]
    None,
}

impl SecondQueue {
    pub fn describe(self) -> &'static str {
        match self {
            Self::ComputeFamily(_) => "a compute-only queue family",
            Self::GraphicsFamily => "a second queue of the graphics family",
            Self::None => "one queue only",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct QueuePlan {
    pub graphics: u32,
    pub compute: SecondQueue,
    pub transfer: Option<u32>,
}

impl QueuePlan {
    fn new(families: &[Family]) -> Option<Self> {
        let find = |wanted: fn(&Family) -> bool| {
            families.iter().position(wanted).map(|index| index as u32)
        };
        let graphics = find(|family| family.graphics && family.compute)?;
        let compute = match find(|family| family.compute && !family.graphics) {
            Some(family) => SecondQueue::ComputeFamily(family),
            None if families[graphics as usize].queues > 1 => SecondQueue::GraphicsFamily,
            None => SecondQueue::None,
        };
        Some(Self {
            graphics,
            compute,
            transfer: find(|family| family.transfer && !family.compute && !family.graphics),
        })
    }

    /// Every family in use, once. Buffers are shared among all of them.
    pub(super) fn families(&self) -> Vec<u32> {
        let compute = if let SecondQueue::ComputeFamily(family) = self.compute {
            Some(family)
        } else {
            None
        };
        [Some(self.graphics), compute, self.transfer]
            .into_iter()
            .flatten()
            .collect()
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Adapter {
    pub index: usize,
    pub name: String,
    pub kind: DeviceKind,
    pub driver: String,
    pub vulkan: String,
    pub memory_bytes: u64,
    pub families: Vec<Family>,
    pub queues: QueuePlan,
    pub limits: Limits,
    /// Why the device cannot run the app.
    pub unusable: Option<String>,
    #[serde(skip)]
    pub(super) handle: vk::PhysicalDevice,
    #[serde(skip)]
    pub(super) extensions: Vec<vk::ExtensionProperties>,
    /// Changes with the device and with its driver.
    #[serde(skip)]
    pub(super) cache_key: u64,
}

impl Adapter {
    pub fn list(instance: &Instance) -> Result<Vec<Self>> {
        // SAFETY: the instance is alive.
        let handles = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        if handles.is_empty() {
            bail!("no Vulkan device was found; {INSTALL_A_DRIVER}");
        }
        handles
            .into_iter()
            .enumerate()
            .map(|(index, handle)| Self::inspect(&instance.raw, index, handle))
            .collect()
    }

    fn inspect(instance: &ash::Instance, index: usize, handle: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: `handle` came from this instance.
        let (properties, families, memory, extensions) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.get_physical_device_queue_family_properties(handle),
                instance.get_physical_device_memory_properties(handle),
                instance
                    .enumerate_device_extension_properties(handle)
                    .context("cannot list a device's extensions")?,
            )
        };
        let version = properties.api_version;
        let mut adapter = Self {
            index,
            name: text(properties.device_name_as_c_str().ok()),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
                vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceKind::Virtual,
                vk::PhysicalDeviceType::CPU => DeviceKind::Software,
                _ => DeviceKind::Other,
            },
            vulkan: format!(
                "{}.{}",
                vk::api_version_major(version),
                vk::api_version_minor(version)
            ),
            memory_bytes: memory.memory_heaps[main_heap(&memory)].size,
            families: (families.iter())
                .map(|family| Family {
                    queues: family.queue_count,
                    graphics: family.queue_flags.contains(vk::QueueFlags::GRAPHICS),
                    compute: family.queue_flags.contains(vk::QueueFlags::COMPUTE),
                    transfer: family.queue_flags.contains(vk::QueueFlags::TRANSFER),
                    timestamp_bits: family.timestamp_valid_bits,
                })
                .collect(),
            handle,
            extensions,
            ..Default::default()
        };
        adapter.unusable = if version < vk::API_VERSION_1_3 {
            Some(format!(
                "it has Vulkan {}, and 1.3 is needed; update its driver",
                adapter.vulkan
            ))
        } else {
            adapter
                .read_capabilities(instance, &properties)
                .map(|missing| format!("it lacks {missing}"))
        };
        Ok(adapter)
    }

    /// Fills in the driver, queues and limits. Returns the first requirement that is not met.
    fn read_capabilities(
        &mut self,
        instance: &ash::Instance,
        core: &vk::PhysicalDeviceProperties,
    ) -> Option<&'static str> {
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut v11)
            .push_next(&mut v12)
            .push_next(&mut v13);
        let mut has12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut has13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut has12)
            .push_next(&mut has13);
        // SAFETY: the device has Vulkan 1.3, so it knows every chained structure.
        unsafe {
            instance.get_physical_device_properties2(self.handle, &mut properties);
            instance.get_physical_device_features2(self.handle, &mut features);
        }
        let robust_buffer_access = features.features.robust_buffer_access == vk::TRUE;
        let int64 = features.features.shader_int64 == vk::TRUE;
        self.driver = format!(
            "{} {}",
            text(v12.driver_name_as_c_str().ok()),
            text(v12.driver_info_as_c_str().ok())
        );
        let identity = [
            self.name.as_bytes(),
            self.driver.as_bytes(),
            &core.pipeline_cache_uuid,
        ]
        .concat();
        self.cache_key = xxhash_rust::xxh3::xxh3_64(&identity);

        let Some(queues) = QueuePlan::new(&self.families) else {
            return Some("a queue for both graphics and compute");
        };
        self.queues = queues;
        let timed = queues
            .families()
            .into_iter()
            .filter(|family| Some(*family) != queues.transfer);
        let limits = &core.limits;
        self.limits = Limits {
            binding_range: u64::from(limits.max_storage_buffer_range)
                .min(v11.max_memory_allocation_size)
                .min(v13.max_buffer_size),
            group_threads: limits
                .max_compute_work_group_invocations
                .min(limits.max_compute_work_group_size[0]),
            groups_per_axis: limits.max_compute_work_group_count[0]
                .min(limits.max_compute_work_group_count[1]),
            shared_memory: limits.max_compute_shared_memory_size,
            storage_buffers: limits.max_per_stage_descriptor_storage_buffers,
            push_constants: limits.max_push_constants_size,
            image_size: limits.max_image_dimension2_d,
            subgroup_size: v11.subgroup_size,
            atomics_64: int64 && has12.shader_buffer_int64_atomics == vk::TRUE,
            calibrated_timestamps: self.has(ext::calibrated_timestamps::NAME),
            timestamp_bits: timed
                .map(|family| self.families[family as usize].timestamp_bits)
                .min()
                .unwrap_or(0),
            timestamp_period_ns: limits.timestamp_period,
        };
        use vk::SubgroupFeatureFlags as Subgroup;
        let subgroups = v11
            .subgroup_supported_operations
            .contains(Subgroup::BASIC | Subgroup::VOTE | Subgroup::ARITHMETIC);
        let requirements = [
            (robust_buffer_access, "robust buffer access"),
            (has12.timeline_semaphore == vk::TRUE, "timeline semaphores"),
            (has13.synchronization2 == vk::TRUE, "synchronization2"),
            (has13.dynamic_rendering == vk::TRUE, "dynamic rendering"),
            (
                self.has(khr::push_descriptor::NAME),
                "VK_KHR_push_descriptor",
            ),
            (
                subgroups && has13.compute_full_subgroups == vk::TRUE,
                "full subgroups with vote and arithmetic",
            ),
            (
                self.limits.storage_buffers >= MIN_STORAGE_BUFFERS,
                "16 storage buffers a shader",
            ),
        ];
        requirements
            .into_iter()
            .find(|(met, _)| !met)
            .map(|(_, name)| name)
    }

    pub(super) fn has(&self, extension: &CStr) -> bool {
        has_extension(&self.extensions, extension)
    }

    pub fn is_software(&self) -> bool {
        self.kind == DeviceKind::Software
    }

    /// Lowers the limits to those of the weakest device that the app supports.
    pub(super) fn make_minimal(&mut self) {
        self.limits = Limits {
            binding_range: 128 << 20,
            group_threads: 128,
            groups_per_axis: 65_535,
            shared_memory: 16 << 10,
            storage_buffers: MIN_STORAGE_BUFFERS,
            push_constants: 128,
            image_size: 4096,
            atomics_64: false,
            calibrated_timestamps: false,
            ..self.limits
        };
    }

    pub(super) fn apply_overrides(&mut self, faults: &FaultInjection) {
        const MIN_BINDING_RANGE: u64 = 4096;
        let limits = &mut self.limits;
        if let Some(range) = faults.value(Override::BindingRange) {
            limits.binding_range = range.clamp(MIN_BINDING_RANGE, limits.binding_range);
        }
        if let Some(groups) = faults.value(Override::GroupsPerAxis) {
            limits.groups_per_axis = groups.clamp(1, limits.groups_per_axis.into()) as u32;
        }
        if let Some(bits) = faults.value(Override::TimestampBits) {
            limits.timestamp_bits = bits.min(limits.timestamp_bits.into()) as u32;
        }
    }

    /// The device that `wanted` names by index or by part of its name, or else the best usable one.
    pub(super) fn choose(adapters: Vec<Self>, wanted: Option<&str>) -> Result<Self> {
        let named = |adapter: &&Self| match wanted {
            None => true,
            Some(wanted) => match wanted.parse::<usize>() {
                Ok(index) if index < adapters.len() || index < 16 => adapter.index == index,
                // A larger number is part of a name, such as 4090.
                _ => adapter.name.to_lowercase().contains(&wanted.to_lowercase()),
            },
        };
        let rank = |adapter: &&Self| {
            (
                adapter.unusable.is_some(),
                adapter.kind,
                std::cmp::Reverse(adapter.memory_bytes),
            )
        };
        let Some(best) = adapters.iter().filter(named).min_by_key(rank) else {
            let all: Vec<_> = adapters
                .iter()
                .map(|adapter| format!("{} ({})", adapter.index, adapter.name))
                .collect();
            refuse!(
                "no device matches `{}`; the devices are {}",
                wanted.unwrap_or_default(),
                all.join(", ")
            );
        };
        if let Some(reason) = &best.unusable {
            bail!(
                "cannot use {}: {reason}. `motefield devices` lists every device",
                best.name
            );
        }
        Ok(best.clone())
    }
}

const MIN_STORAGE_BUFFERS: u32 = 16;

fn text(string: Option<&CStr>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}

/// The largest device-local heap.
pub(super) fn main_heap(memory: &vk::PhysicalDeviceMemoryProperties) -> usize {
    let heaps = memory.memory_heaps_as_slice().iter().enumerate();
    heaps
        .max_by_key(|(_, heap)| {
            (
                heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL),
                heap.size,
            )
        })
        .map_or(0, |(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapters() -> Vec<Adapter> {
        let kinds = [
            ("llvmpipe", DeviceKind::Software),
            ("Iris", DeviceKind::Integrated),
            ("RTX 4090", DeviceKind::Discrete),
        ];
        let adapter = |(index, (name, kind)): (usize, (&str, _))| Adapter {
            index,
            name: name.into(),
            kind,
            ..Default::default()
        };
        kinds.into_iter().enumerate().map(adapter).collect()
    }

    #[test]
    fn the_discrete_gpu_wins_unless_another_is_named() {
        for (wanted, index) in [
            (None, 2),
            (Some("0"), 0),
            (Some("iris"), 1),
            (Some("4090"), 2),
        ] {
            assert_eq!(Adapter::choose(adapters(), wanted).unwrap().index, index);
        }
        assert!(
            Adapter::choose(adapters(), Some("9"))
                .unwrap_err()
                .to_string()
                .contains("1 (Iris)")
        );
    }

    #[test]
    fn an_unusable_device_is_passed_over_or_explained() {
        let mut adapters = adapters();
        adapters[2].unusable = Some("it lacks dynamic rendering".into());
        assert_eq!(Adapter::choose(adapters.clone(), None).unwrap().index, 1);
        assert!(
            Adapter::choose(adapters, Some("2"))
                .unwrap_err()
                .to_string()
                .contains("dynamic rendering")
        );
    }

    #[test]
    fn a_compute_family_comes_before_a_second_queue() {
        let family = |queues, graphics, compute| Family {
            queues,
            graphics,
            compute,
            transfer: true,
            timestamp_bits: 64,
        };
        let plan = |families: &[Family]| QueuePlan::new(families).unwrap();
        let full = plan(&[
            family(16, true, true),
            family(2, false, false),
            family(8, false, true),
        ]);
        assert_eq!(
            (full.compute, full.families()),
            (SecondQueue::ComputeFamily(2), vec![0, 2, 1])
        );
        assert_eq!(
            plan(&[family(2, true, true)]).compute,
            SecondQueue::GraphicsFamily
        );
        assert_eq!(plan(&[family(1, true, true)]).compute, SecondQueue::None);
    }
}

//! What each physical device offers, and which one to use.

use std::ffi::CStr;

use anyhow::{Context, Result, bail};
use ash::{ext, khr, vk};
use serde::Serialize;

use super::fault_injection::{FaultInjection, Override};
use super::instance::{Instance, has_extension};
use super::loader::INSTALL_A_DRIVER;
use super::queue_plan::{Family, QueuePlan};
use crate::error::refuse;

const MIN_STORAGE_BUFFERS: u32 = 16;
/// A number below this names a device by index, even if there are fewer devices.
const ALWAYS_AN_INDEX: usize = 16;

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
    pub volume_size: u32,
    pub subgroup_size: u32,
    /// The widest that the driver may give a kernel. Adreno chooses 64 or 128 for each pipeline.
    pub max_subgroup_size: u32,
    pub atomics_64: bool,
    pub calibrated_timestamps: bool,
    /// 0 when a queue that we use has no timestamps.
    pub timestamp_bits: u32,
    pub timestamp_period_ns: f32,
}

impl Limits {
    /// The workgroup size nearest to `wanted` that the device allows and that its subgroups fill.
    pub fn workgroup_size(&self, wanted: u32) -> u32 {
        let largest = 1 << self.group_threads.ilog2();
        wanted.next_multiple_of(self.max_subgroup_size).min(largest)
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
        let properties = unsafe { instance.get_physical_device_properties(handle) };
        // SAFETY: `handle` came from this instance.
        let families = unsafe { instance.get_physical_device_queue_family_properties(handle) };
        // SAFETY: `handle` came from this instance.
        let memory = unsafe { instance.get_physical_device_memory_properties(handle) };
        // SAFETY: `handle` came from this instance.
        let extensions = unsafe { instance.enumerate_device_extension_properties(handle) }
            .context("cannot list a device's extensions")?;
        let version = properties.api_version;
        let major = vk::api_version_major(version);
        let minor = vk::api_version_minor(version);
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
            vulkan: format!("{major}.{minor}"),
            memory_bytes: memory.memory_heaps[main_heap(&memory)].size,
            families: families.iter().map(Family::new).collect(),
            handle,
            extensions,
            ..Default::default()
        };
        if version < vk::API_VERSION_1_3 {
            let reason =
                format!("it has Vulkan {major}.{minor}, and 1.3 is needed; update its driver");
            adapter.unusable = Some(reason);
        } else if let Some(missing) = adapter.read_capabilities(instance, &properties) {
            adapter.unusable = Some(format!("it lacks {missing}"));
        }
        Ok(adapter)
    }

    /// Fills in the driver, queues and limits. Returns the first requirement that is not met.
    fn read_capabilities(
        &mut self,
        instance: &ash::Instance,
        core: &vk::PhysicalDeviceProperties,
    ) -> Option<&'static str> {
        let mut properties11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut properties12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut properties13 = vk::PhysicalDeviceVulkan13Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut properties11)
            .push_next(&mut properties12)
            .push_next(&mut properties13);
        let mut features12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut features13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut features12)
            .push_next(&mut features13);
        // SAFETY: the device has Vulkan 1.3, so it knows every chained structure.
        unsafe {
            instance.get_physical_device_properties2(self.handle, &mut properties);
            instance.get_physical_device_features2(self.handle, &mut features);
        }
        let robust_buffer_access = features.features.robust_buffer_access == vk::TRUE;
        let int64 = features.features.shader_int64 == vk::TRUE;
        let driver_name = text(properties12.driver_name_as_c_str().ok());
        let driver_info = text(properties12.driver_info_as_c_str().ok());
        self.driver = format!("{driver_name} {driver_info}");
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
        let timestamp_bits = queues
            .families()
            .into_iter()
            .filter(|family| Some(*family) != queues.transfer)
            .map(|family| self.families[family as usize].timestamp_bits)
            .min()
            .unwrap_or(0);
        let limits = &core.limits;
        let [groups_x, groups_y, _] = limits.max_compute_work_group_count;
        let [threads_x, ..] = limits.max_compute_work_group_size;
        self.limits = Limits {
            binding_range: u64::from(limits.max_storage_buffer_range)
                .min(properties11.max_memory_allocation_size)
                .min(properties13.max_buffer_size),
            group_threads: limits.max_compute_work_group_invocations.min(threads_x),
            groups_per_axis: groups_x.min(groups_y),
            shared_memory: limits.max_compute_shared_memory_size,
            storage_buffers: limits.max_per_stage_descriptor_storage_buffers,
            push_constants: limits.max_push_constants_size,
            image_size: limits.max_image_dimension2_d,
            volume_size: limits.max_image_dimension3_d,
            subgroup_size: properties11.subgroup_size,
            max_subgroup_size: properties13
                .max_subgroup_size
                .max(properties11.subgroup_size),
            atomics_64: int64 && features12.shader_buffer_int64_atomics == vk::TRUE,
            calibrated_timestamps: self.has(ext::calibrated_timestamps::NAME),
            timestamp_bits,
            timestamp_period_ns: limits.timestamp_period,
        };
        use vk::SubgroupFeatureFlags as Subgroup;
        let subgroups = properties11
            .subgroup_supported_operations
            .contains(Subgroup::BASIC | Subgroup::VOTE | Subgroup::ARITHMETIC);
        if !robust_buffer_access {
            return Some("robust buffer access");
        }
        if features12.timeline_semaphore != vk::TRUE {
            return Some("timeline semaphores");
        }
        if features13.synchronization2 != vk::TRUE {
            return Some("synchronization2");
        }
        if features13.dynamic_rendering != vk::TRUE {
            return Some("dynamic rendering");
        }
        if !self.has(khr::push_descriptor::NAME) {
            return Some("VK_KHR_push_descriptor");
        }
        if !subgroups || features13.compute_full_subgroups != vk::TRUE {
            return Some("full subgroups with vote and arithmetic");
        }
        if self.limits.storage_buffers < MIN_STORAGE_BUFFERS {
            return Some("16 storage buffers a shader");
        }
        None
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
            volume_size: 2048,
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
        if let Some(width) = faults.value(Override::SubgroupSize) {
            limits.max_subgroup_size = limits.max_subgroup_size.max(width as u32);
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
                Ok(index) if index < adapters.len().max(ALWAYS_AN_INDEX) => adapter.index == index,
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

fn text(string: Option<&CStr>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}

/// The largest device-local heap.
pub(super) fn main_heap(memory: &vk::PhysicalDeviceMemoryProperties) -> usize {
    let heaps = memory.memory_heaps_as_slice().iter().enumerate();
    let largest = heaps.max_by_key(|(_, heap)| {
        let device_local = heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL);
        (device_local, heap.size)
    });
    largest.map_or(0, |(index, _)| index)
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
        let error = Adapter::choose(adapters(), Some("9")).unwrap_err();
        assert!(error.to_string().contains("1 (Iris)"));
    }

    #[test]
    fn an_unusable_device_is_passed_over_or_explained() {
        let mut adapters = adapters();
        adapters[2].unusable = Some("it lacks dynamic rendering".into());
        assert_eq!(Adapter::choose(adapters.clone(), None).unwrap().index, 1);
        let error = Adapter::choose(adapters, Some("2")).unwrap_err();
        assert!(error.to_string().contains("dynamic rendering"));
    }
}

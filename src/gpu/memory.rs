//! Device memory: allocation, accounts by purpose, and the budget.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use ash::{ext, vk};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::adapter::{Adapter, main_heap};
use super::device::Gpu;
use super::fault_injection::Override;
use super::instance::Instance;

/// The account that an allocation is charged to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    State,
    Solver,
    Optional,
    Images,
    Staging,
    Other,
}

impl Purpose {
    pub const ALL: [Self; 6] = [
        Self::State,
        Self::Solver,
        Self::Optional,
        Self::Images,
        Self::Staging,
        Self::Other,
    ];

    pub fn name(self) -> &'static str {
        [
            "state",
            "solver",
            "optional data",
            "images",
            "staging",
            "other",
        ][self as usize]
    }
}

pub(super) struct Memory {
    /// Shared with egui's renderer.
    pub allocator: Arc<Mutex<Allocator>>,
    used: [AtomicU64; Purpose::ALL.len()],
}

/// Memory bound to one buffer or image.
pub(super) struct Block {
    pub allocation: Allocation,
    purpose: Purpose,
}

impl Memory {
    pub fn new(instance: &Instance, device: &ash::Device, adapter: &Adapter) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: adapter.handle,
            debug_settings: Default::default(),
            buffer_device_address: false,
            // Anything larger gets memory of its own, which goes back to the driver when freed.
            allocation_sizes: AllocationSizes::new(32 << 20, 4 << 20),
        })?;
        Ok(Self {
            allocator: Arc::new(Mutex::new(allocator)),
            used: Default::default(),
        })
    }
}

impl Gpu {
    pub(super) fn allocate(
        &self,
        name: &str,
        purpose: Purpose,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Block> {
        let allocate = || {
            self.faults.check_allocation()?;
            if self
                .faults
                .value(Override::LargestAllocation)
                .is_some_and(|largest| requirements.size > largest)
            {
                return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into());
            }
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            let request = AllocationCreateDesc {
                name,
                requirements,
                location,
                linear,
                allocation_scheme,
            };
            self.memory
                .allocator
                .lock()
                .unwrap()
                .allocate(&request)
                .map_err(|error| match error {
                    AllocationError::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into(),
                    other => anyhow::Error::new(other),
                })
        };
        let allocation = allocate()
            .with_context(|| format!("cannot allocate {} bytes for {name}", requirements.size))?;
        self.memory.used[purpose as usize].fetch_add(allocation.size(), Ordering::Relaxed);
        Ok(Block {
            allocation,
            purpose,
        })
    }

    pub(super) fn free(&self, block: Block) {
        self.memory.used[block.purpose as usize]
            .fetch_sub(block.allocation.size(), Ordering::Relaxed);
        self.memory
            .allocator
            .lock()
            .unwrap()
            .free(block.allocation)
            .expect("the block came from this allocator");
    }

    pub fn memory_used(&self, purpose: Purpose) -> u64 {
        self.memory.used[purpose as usize].load(Ordering::Relaxed)
    }

    /// How many bytes of device memory this process may hold in all.
    pub fn memory_budget(&self) -> u64 {
        self.faults
            .value(Override::MemoryBudget)
            .unwrap_or_else(|| self.adapter.memory_budget(&self.instance))
    }
}

impl Adapter {
    /// The part of the main heap that other programs leave to this one.
    pub fn memory_budget(&self, instance: &Instance) -> u64 {
        if !self.has(ext::memory_budget::NAME) {
            return self.memory_bytes;
        }
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
        // SAFETY: the device has the extension that defines the chained structure.
        unsafe {
            instance
                .raw
                .get_physical_device_memory_properties2(self.handle, &mut properties)
        };
        let heap = main_heap(&properties.memory_properties);
        budget.heap_budget[heap]
    }
}

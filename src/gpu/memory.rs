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
use super::device::Device;
use super::fault_injection::{FaultInjection, Override};
use super::instance::Instance;

/// The blocks that the allocator divides up.
/// Anything larger gets memory of its own, which goes back to the driver when freed.
const DEVICE_BLOCK_BYTES: u64 = 32 << 20;
const HOST_BLOCK_BYTES: u64 = 4 << 20;

/// The account that an allocation is charged to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    State,
    Solver,
    Optional,
    /// Checkpoints, for rewind.
    History,
    Images,
    Staging,
    Other,
}

impl Purpose {
    pub const ALL: [Self; 7] = [
        Self::State,
        Self::Solver,
        Self::Optional,
        Self::History,
        Self::Images,
        Self::Staging,
        Self::Other,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Solver => "solver",
            Self::Optional => "optional data",
            Self::History => "history",
            Self::Images => "images",
            Self::Staging => "staging",
            Self::Other => "other",
        }
    }
}

pub(super) struct Memory {
    /// Shared with egui's renderer.
    pub allocator: Arc<Mutex<Allocator>>,
    used: [AtomicU64; Purpose::ALL.len()],
    /// All that was ever allocated, whether or not it has been freed.
    total: AtomicU64,
    faults: Arc<FaultInjection>,
}

/// Memory bound to one buffer or image.
pub(super) struct MemoryBlock {
    pub allocation: Allocation,
    purpose: Purpose,
}

impl Memory {
    pub fn new(instance: &Instance, device: &Device, adapter: &Adapter) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.raw.clone(),
            physical_device: adapter.handle,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(DEVICE_BLOCK_BYTES, HOST_BLOCK_BYTES),
        })?;
        Ok(Self {
            allocator: Arc::new(Mutex::new(allocator)),
            used: Default::default(),
            total: AtomicU64::new(0),
            faults: device.faults.clone(),
        })
    }

    pub fn allocate(
        &self,
        name: &str,
        purpose: Purpose,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<MemoryBlock> {
        let request = AllocationCreateDesc {
            name,
            requirements,
            location,
            linear,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let allocation = self
            .call_allocator(&request)
            .with_context(|| format!("cannot allocate {} bytes for {name}", requirements.size))?;
        self.used[purpose as usize].fetch_add(allocation.size(), Ordering::Relaxed);
        self.total.fetch_add(allocation.size(), Ordering::Relaxed);
        Ok(MemoryBlock {
            allocation,
            purpose,
        })
    }

    /// Running out is reported as Vulkan's own error, which `is_out_of_memory` knows.
    fn call_allocator(&self, request: &AllocationCreateDesc) -> Result<Allocation> {
        self.faults.check_allocation()?;
        if let Some(largest) = self.faults.value(Override::LargestAllocation)
            && request.requirements.size > largest
        {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into());
        }
        let mut allocator = self.allocator.lock().unwrap();
        match allocator.allocate(request) {
            Ok(allocation) => Ok(allocation),
            Err(AllocationError::OutOfMemory) => Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into()),
            Err(other) => Err(other.into()),
        }
    }

    pub fn free(&self, block: MemoryBlock) {
        let used = &self.used[block.purpose as usize];
        used.fetch_sub(block.allocation.size(), Ordering::Relaxed);
        let mut allocator = self.allocator.lock().unwrap();
        allocator
            .free(block.allocation)
            .expect("the block came from this allocator");
    }

    pub fn used(&self, purpose: Purpose) -> u64 {
        self.used[purpose as usize].load(Ordering::Relaxed)
    }

    pub fn total_allocated(&self) -> u64 {
        self.total.load(Ordering::Relaxed)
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

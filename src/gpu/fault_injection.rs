//! Fault injection: lowered limits and planted errors,
//! so that tests reach the paths that a healthy device never takes.
//!
//! It needs the cargo feature `fault-injection`, which the tests turn on. `MOTEFIELD_TRIALS` then
//! takes a list such as `binding-range=65536,no-barriers`. Without the feature the variable is not
//! read, and every hook is a constant.

use ash::vk;

#[cfg(not(feature = "fault-injection"))]
pub use disabled::FaultInjection;
#[cfg(feature = "fault-injection")]
pub use enabled::FaultInjection;

/// A change to the device that holds for the whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Override {
    /// Lowers the largest storage buffer, in bytes.
    BindingRange,
    /// Lowers the workgroups along one axis of a dispatch.
    GroupsPerAxis,
    /// Raises the widest subgroup that kernels are built for. They still run at the real width.
    SubgroupSize,
    /// Lowers the valid bits of a timestamp.
    TimestampBits,
    /// Answers `NOT_READY` to this many reads of each finished submit's timestamps.
    LateTimestamps,
    /// Makes one timestamp in this many read 0.
    ZeroTimestamps,
    /// Replaces the memory budget, in bytes.
    MemoryBudget,
    /// Fails every allocation of more bytes than this.
    LargestAllocation,
    /// Leaves out the barriers between ops.
    NoBarriers,
    /// Leaves out the semaphore waits between queues.
    NoWaits,
    /// Opens each graphics submit with this many needless barriers.
    SlowGraphics,
    /// Opens each compute submit with this many needless barriers.
    SlowCompute,
    /// Has the engine do all its stepping and drawing this many times over.
    SlowDevice,
    /// Puts the checkpoints of a rewind this many steps apart.
    CheckpointSteps,
    /// Prefers an sRGB swapchain to a UNORM one.
    SrgbSwapchain,
}

/// An error from one Vulkan call. Its value says which call, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fault {
    DeviceMemory,
    HostMemory,
    DeviceLost,
    /// A second loss in the same run.
    DeviceLostAgain,
    /// A loss that a present reports, so that its image never reaches the window system.
    PresentLost,
    /// A loss that a download meets.
    DownloadLost,
    Timeout,
    SurfaceLost,
    OutOfDate,
    Suboptimal,
}

impl FaultInjection {
    #[inline(always)]
    pub(super) fn is_set(&self, which: Override) -> bool {
        self.value(which).is_some()
    }

    /// Stands before every call that allocates.
    #[inline(always)]
    pub(super) fn check_allocation(&self) -> Result<(), vk::Result> {
        self.check(Fault::DeviceMemory)?;
        self.check(Fault::HostMemory)
    }

    /// Stands before every read of a submit's timestamps. `attempt` is counted from 0.
    #[inline(always)]
    pub(super) fn check_timestamps_ready(&self, attempt: u64) -> Result<(), vk::Result> {
        match self.value(Override::LateTimestamps) {
            Some(late_reads) if attempt < late_reads => Err(vk::Result::NOT_READY),
            _ => Ok(()),
        }
    }

    /// Stands after every read of timestamps. `number` shifts the pattern from read to read.
    #[inline(always)]
    pub(super) fn zero_timestamps(&self, number: u64, ticks: &mut [u64]) {
        if let Some(period) = self.value(Override::ZeroTimestamps) {
            for (position, tick) in (number..).zip(ticks) {
                if position.is_multiple_of(period) {
                    *tick = 0;
                }
            }
        }
    }

    /// Stands before every submit.
    #[inline(always)]
    pub(super) fn check_submit(&self) -> Result<(), vk::Result> {
        // Both count every submit, so that their numbers are on one scale.
        let first = self.check(Fault::DeviceLost);
        let second = self.check(Fault::DeviceLostAgain);
        first.and(second)
    }
}

#[cfg(not(feature = "fault-injection"))]
mod disabled {
    use ash::vk;

    use super::{Fault, Override};

    #[derive(Debug, Default)]
    pub struct FaultInjection;

    impl FaultInjection {
        pub fn from_environment() -> anyhow::Result<Self> {
            Ok(Self)
        }

        #[inline(always)]
        pub(in crate::gpu) fn value(&self, _: Override) -> Option<u64> {
            None
        }

        #[inline(always)]
        pub(in crate::gpu) fn check(&self, _: Fault) -> Result<(), vk::Result> {
            Ok(())
        }
    }
}

#[cfg(feature = "fault-injection")]
mod enabled {
    use std::collections::HashMap;
    use std::sync::atomic::{AtomicU64, Ordering};

    use anyhow::Result;
    use ash::vk;

    use super::{Fault, Override};
    use crate::error::{refusal, refuse};

    const VARIABLE: &str = "MOTEFIELD_TRIALS";

    #[derive(Clone, Copy)]
    enum Key {
        Override(Override),
        Fault(Fault),
    }

    const KEYS: [(&str, Key); 25] = [
        ("binding-range", Key::Override(Override::BindingRange)),
        ("groups-per-axis", Key::Override(Override::GroupsPerAxis)),
        ("subgroup-size", Key::Override(Override::SubgroupSize)),
        ("timestamp-bits", Key::Override(Override::TimestampBits)),
        ("late-timestamps", Key::Override(Override::LateTimestamps)),
        ("zero-timestamps", Key::Override(Override::ZeroTimestamps)),
        ("memory-budget", Key::Override(Override::MemoryBudget)),
        (
            "largest-allocation",
            Key::Override(Override::LargestAllocation),
        ),
        ("no-barriers", Key::Override(Override::NoBarriers)),
        ("no-waits", Key::Override(Override::NoWaits)),
        ("slow-graphics", Key::Override(Override::SlowGraphics)),
        ("slow-compute", Key::Override(Override::SlowCompute)),
        ("slow-device", Key::Override(Override::SlowDevice)),
        ("checkpoint-steps", Key::Override(Override::CheckpointSteps)),
        ("srgb-swapchain", Key::Override(Override::SrgbSwapchain)),
        ("device-memory", Key::Fault(Fault::DeviceMemory)),
        ("host-memory", Key::Fault(Fault::HostMemory)),
        ("device-lost", Key::Fault(Fault::DeviceLost)),
        ("device-lost-again", Key::Fault(Fault::DeviceLostAgain)),
        ("present-lost", Key::Fault(Fault::PresentLost)),
        ("download-lost", Key::Fault(Fault::DownloadLost)),
        ("timeout", Key::Fault(Fault::Timeout)),
        ("surface-lost", Key::Fault(Fault::SurfaceLost)),
        ("out-of-date", Key::Fault(Fault::OutOfDate)),
        ("suboptimal", Key::Fault(Fault::Suboptimal)),
    ];

    impl Fault {
        fn result(self) -> vk::Result {
            match self {
                Self::DeviceMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                Self::HostMemory => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
                Self::DeviceLost
                | Self::DeviceLostAgain
                | Self::PresentLost
                | Self::DownloadLost => vk::Result::ERROR_DEVICE_LOST,
                Self::Timeout => vk::Result::TIMEOUT,
                Self::SurfaceLost => vk::Result::ERROR_SURFACE_LOST_KHR,
                Self::OutOfDate => vk::Result::ERROR_OUT_OF_DATE_KHR,
                Self::Suboptimal => vk::Result::SUBOPTIMAL_KHR,
            }
        }
    }

    #[derive(Debug)]
    struct Trigger {
        failing_call: AtomicU64,
        calls: AtomicU64,
    }

    #[derive(Debug, Default)]
    pub struct FaultInjection {
        overrides: HashMap<Override, u64>,
        faults: HashMap<Fault, Trigger>,
    }

    impl FaultInjection {
        pub fn from_environment() -> Result<Self> {
            Self::parse(&std::env::var(VARIABLE).unwrap_or_default())
        }

        /// Reads a list such as `binding-range=65536,no-barriers`.
        pub fn parse(list: &str) -> Result<Self> {
            let mut injection = Self::default();
            for item in list.split(',').filter(|item| !item.is_empty()) {
                let (name, value) = item.split_once('=').unwrap_or((item, "1"));
                let Some((_, key)) = KEYS.into_iter().find(|(known, _)| *known == name) else {
                    let names = KEYS.map(|(name, _)| name).join(", ");
                    refuse!("{VARIABLE} has no trial `{name}`; it takes {names}");
                };
                let value = value
                    .parse()
                    .map_err(|_| refusal!("{VARIABLE}: `{name}` takes a whole number"))?;
                match key {
                    Key::Override(which) => {
                        injection.overrides.insert(which, value);
                    }
                    Key::Fault(fault) => {
                        let trigger = Trigger {
                            failing_call: AtomicU64::new(value),
                            calls: AtomicU64::new(0),
                        };
                        injection.faults.insert(fault, trigger);
                    }
                }
            }
            Ok(injection)
        }

        #[cfg(test)]
        pub(in crate::gpu) fn plant(&self, name: &str, call: u64) {
            let key = KEYS.into_iter().find(|(known, _)| *known == name);
            let Some((_, Key::Fault(fault))) = key else {
                panic!("`{name}` is no fault");
            };
            let trigger = &self.faults[&fault];
            let calls = trigger.calls.load(Ordering::Relaxed);
            trigger.failing_call.store(calls + call, Ordering::Relaxed);
        }

        pub(in crate::gpu) fn value(&self, which: Override) -> Option<u64> {
            self.overrides.get(&which).copied()
        }

        /// Counts one call, and fails if it is the chosen one.
        pub(in crate::gpu) fn check(&self, fault: Fault) -> Result<(), vk::Result> {
            let Some(trigger) = self.faults.get(&fault) else {
                return Ok(());
            };
            let call = trigger.calls.fetch_add(1, Ordering::Relaxed) + 1;
            if call == trigger.failing_call.load(Ordering::Relaxed) {
                return Err(fault.result());
            }
            Ok(())
        }
    }
}

//! Vulkan behind a safe interface.
//! All of the crate's `unsafe` is here, and nothing here knows of particles.
//!
//! Work is described as a list of [`Op`]s, which keep their resources alive. [`Gpu::submit`]
//! records the list and returns a [`Ticket`], and tickets govern every wait, reuse and deletion.
//!
//! Imports point one way, from the last of these layers to the first:
//!
//! | Layer | Modules |
//! |---|---|
//! | Choosing a device | `loader`, `instance`, `adapter`, `queue_plan` |
//! | The parts of a [`Gpu`] | `device`, `memory`, `raw_buffer`, `staging`, `ticket`, `queue`, `timestamps`, `cache` |
//! | Shaders | `dead_branches`, `spirv`, `shader` |
//! | The [`Gpu`] | `context` |
//! | Resources and work | `buffer`, `image`, `bindings`, `pipeline`, `op`, `kernel`, `recorder`, `submit`, `transfer`, `uniform_ring`, `volume` |
//! | Windows | `surface`, `target`, `overlay`, `swapchain` |
#![allow(unsafe_code)]

mod adapter;
mod bindings;
mod buffer;
mod cache;
mod context;
mod counters;
mod dead_branches;
mod descriptors;
mod device;
mod fault_injection;
mod image;
mod instance;
mod kernel;
mod loader;
mod memory;
#[cfg(target_os = "linux")]
mod monitor_events;
mod op;
mod overlay;
mod pipeline;
mod queue;
mod queue_plan;
mod raw_buffer;
mod recorder;
mod shader;
mod spirv;
mod staging;
mod submit;
mod surface;
mod swapchain;
mod target;
mod ticket;
mod timed_pass;
mod timestamp_repair;
mod timestamps;
mod transfer;
mod uniform_ring;
mod volume;

pub use adapter::{Adapter, DeviceKind};
pub(crate) use bindings::bindings;
pub use bindings::{
    BUFFER_SLICE_ALIGNMENT, Bind, Bindings, BufferSlice, MAX_UNIFORM_BUFFERS, MAX_UNIFORM_BYTES,
    Resource,
};
pub use buffer::Buffer;
pub use cache::Tuning;
pub use context::{Gpu, Options};
pub use counters::Totals;
pub use fault_injection::FaultInjection;
pub use image::Image;
pub use instance::{Instance, validation_messages};
pub(crate) use kernel::shader_struct;
pub use kernel::{BoundKernel, Kernel, Module, ShaderStruct, release_compiler_heap};
pub use memory::Purpose;
#[cfg(target_os = "linux")]
pub use monitor_events::enable_monitor_events;
pub use op::Op;
pub use overlay::{Overlay, OverlayFrame};
pub use queue_plan::SecondQueue;
pub use surface::PresentMode;
pub use swapchain::{Composed, Swapchain};
pub use ticket::{QueueId, Ticket};
pub use timestamps::Timing;
pub use transfer::Download;
pub use uniform_ring::UniformRing;
pub use volume::{Texel, Volume};

use ash::vk;

fn caused_by(error: &anyhow::Error, results: &[vk::Result]) -> bool {
    error
        .downcast_ref::<vk::Result>()
        .is_some_and(|result| results.contains(result))
}

pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    let results = [
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        vk::Result::ERROR_OUT_OF_HOST_MEMORY,
    ];
    caused_by(error, &results)
}

/// Whether the device is gone or has stopped answering, so that only a new one can carry on.
pub fn is_device_lost(error: &anyhow::Error) -> bool {
    caused_by(error, &[vk::Result::ERROR_DEVICE_LOST, vk::Result::TIMEOUT])
}

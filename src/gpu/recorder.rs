//! Turns ops into commands: for each pass a barrier, a debug label, the work and a timestamp.

use std::ffi::CString;

use ash::vk;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::context::Gpu;
use super::descriptors::Descriptors;
use super::fault_injection::Override;
use super::image::WHOLE_IMAGE;
use super::op::{Action, Op};
use super::pipeline::Pipeline;
use super::timed_pass::{QUERIES, TimedPass};

/// The last queries are kept for changes of scope, so that each scope's total stays right.
const RESERVED_QUERIES: u32 = 32;

impl Action {
    fn stage(&self) -> Stage {
        if let Self::Dispatch { .. } = self {
            Stage::COMPUTE_SHADER
        } else {
            Stage::ALL_TRANSFER
        }
    }
}

/// The stages with work that no barrier has yet put before later kernels, and before later transfers.
#[derive(Default)]
struct PendingStages {
    for_kernels: Stage,
    for_transfers: Stage,
}

impl PendingStages {
    fn add(&mut self, stage: Stage) {
        self.for_kernels |= stage;
        self.for_transfers |= stage;
    }

    /// The source stages of a barrier before the `to` stages.
    fn take(&mut self, to: Stage) -> Stage {
        let mut from = Stage::NONE;
        if to.contains(Stage::COMPUTE_SHADER) {
            from |= std::mem::take(&mut self.for_kernels);
        }
        if to.contains(Stage::ALL_TRANSFER) {
            from |= std::mem::take(&mut self.for_transfers);
        }
        from
    }
}

/// An open command buffer.
pub(super) struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub commands: vk::CommandBuffer,
    queries: Option<vk::QueryPool>,
    /// Whether each pass is timed, or only the whole command buffer.
    detailed: bool,
    passes: Vec<TimedPass>,
    last_name: &'static str,
}

impl<'a> Recorder<'a> {
    /// # Safety
    /// `commands` must be recording until `finish`, and nothing in flight may use `queries`.
    pub unsafe fn new(
        gpu: &'a Gpu,
        commands: vk::CommandBuffer,
        queries: Option<vk::QueryPool>,
        detailed: bool,
        max_passes: usize,
    ) -> Self {
        let recorder = Self {
            gpu,
            commands,
            queries,
            detailed,
            passes: Vec::new(),
            last_name: "",
        };
        if let Some(queries) = queries {
            let count = if detailed {
                (max_passes as u32 + 1).min(QUERIES)
            } else {
                2
            };
            // SAFETY: the caller's promise.
            unsafe { gpu.device.cmd_reset_query_pool(commands, queries, 0, count) };
        }
        // lavapipe takes a timestamp only at the next barrier, so the barrier must come second.
        recorder.timestamp();
        // Submission order alone makes no dependency on the queue's earlier work.
        recorder.full_barrier();
        recorder
    }

    /// Returns the timed passes, and the name of the last pass.
    pub fn finish(self) -> (Vec<TimedPass>, &'static str) {
        if !self.passes.is_empty() {
            self.timestamp();
        }
        (self.passes, self.last_name)
    }

    fn timestamp(&self) {
        if let Some(queries) = self.queries {
            // SAFETY: `new` reset this query, and each is written once.
            unsafe {
                self.gpu.device.cmd_write_timestamp2(
                    self.commands,
                    Stage::ALL_COMMANDS,
                    queries,
                    self.passes.len() as u32,
                )
            };
        }
    }

    pub fn pass(&mut self, name: &'static str, bytes: u64, record: impl FnOnce(&Self)) {
        self.scoped_pass(
            TimedPass {
                name,
                scope: None,
                iteration: None,
                bytes,
            },
            record,
        );
    }

    /// Starts timing a pass, or adds it to the one before when there are no queries left for it.
    fn start_timing(&mut self, pass: TimedPass) {
        let queries_left = QUERIES - 1 - self.passes.len() as u32;
        if let Some(open) = self.passes.last_mut() {
            let same_scope = open.scope == pass.scope;
            let reserved = if same_scope { RESERVED_QUERIES } else { 0 };
            if !self.detailed || queries_left <= reserved {
                *open = TimedPass {
                    name: "untimed passes",
                    scope: open.scope.filter(|_| same_scope),
                    iteration: None,
                    bytes: 0,
                };
                return;
            }
            self.timestamp();
        }
        self.passes.push(pass);
    }

    fn scoped_pass(&mut self, pass: TimedPass, record: impl FnOnce(&Self)) {
        let name = pass.name;
        self.start_timing(pass);
        self.last_name = name;
        let Some(debug_utils) = &self.gpu.device.debug_utils else {
            return record(self);
        };
        let label = CString::new(name).unwrap_or_default();
        // SAFETY: the label is closed below, in the same command buffer.
        unsafe {
            debug_utils.cmd_begin_debug_utils_label(
                self.commands,
                &vk::DebugUtilsLabelEXT::default().label_name(&label),
            )
        };
        record(self);
        // SAFETY: it was opened above.
        unsafe { debug_utils.cmd_end_debug_utils_label(self.commands) };
    }

    /// Makes all writes at the `from` stages visible at the `to` stages.
    pub fn barrier(&self, from: Stage, to: Stage) {
        let written = if from == Stage::COMPUTE_SHADER {
            Access::SHADER_STORAGE_WRITE
        } else {
            Access::MEMORY_WRITE
        };
        let used = match (from, to) {
            // No kernel writes a uniform buffer. On NVIDIA, naming no more saves a quarter of a small pass's cost.
            (Stage::COMPUTE_SHADER, Stage::COMPUTE_SHADER) => {
                Access::SHADER_STORAGE_READ
                    | Access::SHADER_STORAGE_WRITE
                    | Access::SHADER_SAMPLED_READ
            }
            (_, Stage::HOST) => Access::HOST_READ,
            _ => Access::MEMORY_READ | Access::MEMORY_WRITE,
        };
        let barrier = vk::MemoryBarrier2::default()
            .src_stage_mask(from)
            .src_access_mask(written);
        self.depend(
            vk::DependencyInfo::default()
                .memory_barriers(&[barrier.dst_stage_mask(to).dst_access_mask(used)]),
        );
    }

    pub fn full_barrier(&self) {
        self.barrier(Stage::ALL_COMMANDS, Stage::ALL_COMMANDS);
    }

    /// Changes an image's layout after everything before and before everything after.
    pub fn transition(&self, image: vk::Image, from: vk::ImageLayout, to: vk::ImageLayout) {
        let access = if to == vk::ImageLayout::PRESENT_SRC_KHR {
            Access::NONE
        } else {
            Access::MEMORY_READ | Access::MEMORY_WRITE
        };
        let barrier = vk::ImageMemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_stage_mask(Stage::ALL_COMMANDS)
            .dst_access_mask(access)
            .old_layout(from)
            .new_layout(to)
            .image(image)
            .subresource_range(WHOLE_IMAGE);
        self.depend(vk::DependencyInfo::default().image_memory_barriers(&[barrier]));
    }

    fn depend(&self, dependency: vk::DependencyInfo) {
        // SAFETY: the command buffer is recording, outside any rendering.
        unsafe {
            self.gpu
                .device
                .cmd_pipeline_barrier2(self.commands, &dependency)
        };
    }

    pub fn ops(&mut self, ops: &[Op]) {
        let barriers = !self.gpu.faults().is_set(Override::NoBarriers);
        // A barrier names only the stages up to the next one, since one between kernels alone is cheaper.
        let mut stages_ahead = vec![Stage::NONE; ops.len()];
        let mut ahead = Stage::NONE;
        for (index, op) in ops.iter().enumerate().rev() {
            ahead |= op.action.stage();
            stages_ahead[index] = ahead;
            if op.barrier {
                ahead = Stage::NONE;
            }
        }
        let mut pending = PendingStages::default();
        let mut done = 0;
        let is_one_pass =
            |a: &Op, b: &Op| a.name == b.name && a.scope == b.scope && a.iteration == b.iteration;
        for pass in ops.chunk_by(is_one_pass) {
            let timed = TimedPass {
                name: pass[0].name,
                scope: pass[0].scope,
                iteration: pass[0].iteration,
                bytes: pass.iter().map(|op| op.bytes).sum(),
            };
            self.scoped_pass(timed, |recorder| {
                for op in pass {
                    if op.barrier && barriers {
                        let to = stages_ahead[done];
                        let from = pending.take(to);
                        if from != Stage::NONE {
                            recorder.barrier(from, to);
                        }
                    }
                    recorder.action(&op.action);
                    pending.add(op.action.stage());
                    done += 1;
                }
            });
        }
    }

    fn action(&self, action: &Action) {
        let device = &self.gpu.device;
        let commands = self.commands;
        match action {
            Action::Dispatch {
                pipeline,
                descriptors,
                constants,
                groups,
            } => {
                self.bind(pipeline, descriptors);
                let constants = constants.as_bytes();
                // SAFETY: `Kernel` checked the constants against the shader and folded the groups under the limit.
                unsafe {
                    if !constants.is_empty() {
                        device.cmd_push_constants(
                            commands,
                            pipeline.layout,
                            vk::ShaderStageFlags::COMPUTE,
                            0,
                            constants,
                        );
                    }
                    device.cmd_dispatch(commands, groups[0], groups[1], 1);
                }
            }
            Action::Fill {
                buffer,
                bytes,
                word,
            } => {
                // SAFETY: the op owns the buffer, and `Op::fill_start` checked the size.
                unsafe { device.cmd_fill_buffer(commands, buffer.raw, 0, *bytes, *word) }
            }
            // SAFETY: `Op::write` checked the size.
            Action::Write { buffer, bytes } => unsafe {
                device.cmd_update_buffer(commands, buffer.raw, 0, bytes)
            },
            // SAFETY: `Op::copy` took the smaller size.
            Action::Copy { from, to, bytes } => unsafe {
                device.cmd_copy_buffer(
                    commands,
                    from.raw,
                    to.raw,
                    &[vk::BufferCopy::default().size(*bytes)],
                );
            },
        }
    }

    fn bind(&self, pipeline: &Pipeline, descriptors: &Descriptors) {
        for image in descriptors.images() {
            if image.is_first_use() {
                self.transition(
                    image.raw,
                    vk::ImageLayout::UNDEFINED,
                    vk::ImageLayout::GENERAL,
                );
            }
        }
        let point = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: `Kernel::bind` found a live resource of the right kind and size for each binding,
        // and the template is of those bindings.
        unsafe {
            self.gpu
                .device
                .cmd_bind_pipeline(self.commands, point, pipeline.raw);
            self.gpu
                .push_descriptor
                .cmd_push_descriptor_set_with_template(
                    self.commands,
                    pipeline.template,
                    pipeline.layout,
                    0,
                    descriptors.as_ptr(),
                );
        }
    }
}

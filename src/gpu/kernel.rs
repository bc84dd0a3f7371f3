//! Compute pipelines, each tied to the Rust type of its push constants.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ash::vk;
use bytemuck::Pod;
use glam::{UVec2, UVec3};

use super::bindings::{Bindings, Handle, MAX_UNIFORM_BUFFERS, Resource};
use super::descriptors::{Descriptors, create_template};
use super::device::Gpu;
use super::op::{Action, Op, PushConstants};
use super::shader::{self, Binding, Compiled, Layout};
use crate::wgsl;

/// A Rust struct with a twin in WGSL. Declare one with [`shader_struct!`].
pub trait ShaderStruct: Pod {
    fn layout() -> Layout;
}

impl ShaderStruct for () {
    fn layout() -> Layout {
        Vec::new()
    }
}

/// Declares a struct whose fields are checked against a shader's by name, offset and size.
/// Fields that start with `_` are padding, which the shader leaves out.
macro_rules! shader_struct {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $ty:ty),* $(,)? }) => {
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        $vis struct $name { $($(#[$field_meta])* pub $field: $ty),* }

        impl $crate::gpu::ShaderStruct for $name {
            fn layout() -> Vec<(String, usize, usize)> {
                let fields = [$((stringify!($field).to_owned(), std::mem::offset_of!($name, $field), size_of::<$ty>())),*];
                fields.into_iter().filter(|field| !field.0.starts_with('_')).collect()
            }
        }
    };
}
pub(crate) use shader_struct;

fn check_layout<T: ShaderStruct>(in_shader: &Layout) -> Result<()> {
    let in_rust = T::layout();
    let name = std::any::type_name::<T>();
    ensure!(
        *in_shader == in_rust,
        "{name} is laid out as {in_rust:?}, but its shader twin as {in_shader:?}"
    );
    Ok(())
}

/// Parsed WGSL, from which kernels are made.
/// It sees `GROUP`, the threads in a one-dimensional workgroup.
pub struct Module {
    gpu: Arc<Gpu>,
    source: String,
    parsed: naga::Module,
    guarded: bool,
}

impl Module {
    /// `group` is a wish: the device's limit may lower it, and wide subgroups may raise it.
    pub fn new(gpu: &Arc<Gpu>, group: u32, source: &str) -> Result<Self> {
        let group = gpu.adapter.limits.workgroup_size(group);
        let source = wgsl::expand(&format!(
            "{source}\n#include lib/thread\nconst GROUP = {group}u;"
        ));
        Ok(Self {
            gpu: gpu.clone(),
            parsed: shader::parse(&source)?,
            source,
            guarded: false,
        })
    }

    /// Keeps index and division checks on, for a module that holds users' code.
    pub fn guarded(self, guarded: bool) -> Self {
        Self { guarded, ..self }
    }

    /// Checks that the WGSL struct `name` is laid out like `T`.
    pub fn check<T: ShaderStruct>(&self, name: &str) -> Result<()> {
        let ty = self.struct_named(name)?;
        let stride = self.parsed.types[ty].inner.size(self.parsed.to_ctx()) as usize;
        ensure!(
            stride == size_of::<T>(),
            "{name} takes {stride} bytes in the shader"
        );
        check_layout::<T>(&shader::struct_layout(&self.parsed, ty))
    }

    /// The same for a WGSL struct that has more fields after `T`'s.
    pub fn check_start<T: ShaderStruct>(&self, name: &str) -> Result<()> {
        let mut layout = shader::struct_layout(&self.parsed, self.struct_named(name)?);
        layout.retain(|(_, offset, _)| *offset < size_of::<T>());
        check_layout::<T>(&layout)
    }

    fn struct_named(&self, name: &str) -> Result<naga::Handle<naga::Type>> {
        let mut types = self.parsed.types.iter();
        let found = types.find(|(_, ty)| ty.name.as_deref() == Some(name));
        Ok(found.with_context(|| format!("no struct {name}"))?.0)
    }

    /// The entry point's name is also the pass's name in labels and profiles,
    /// unless an op is renamed.
    pub fn kernel<C: ShaderStruct>(&self, entry: &'static str) -> Result<Kernel<C>> {
        let build = || {
            let compiled = shader::compile(&self.parsed, &self.source, entry, self.guarded)?;
            compiled
                .constants
                .as_ref()
                .map_or(Ok(()), check_layout::<C>)?;
            Pipeline::new(&self.gpu, entry, compiled, size_of::<C>() as u32)
        };
        let pipeline = build().with_context(|| format!("cannot build the kernel `{entry}`"))?;
        Ok(Kernel {
            pipeline: Arc::new(pipeline),
            constants: PhantomData,
        })
    }
}

/// A driver's compiler can take over 100 MB for one kernel,
/// and glibc keeps what is freed unless it is asked.
pub fn release_compiler_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's signature, and any thread may call it at any time.
        unsafe extern "C" {
            safe fn malloc_trim(spare: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

pub(super) struct Pipeline {
    gpu: Arc<Gpu>,
    name: &'static str,
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
    pub template: vk::DescriptorUpdateTemplate,
    bindings: Vec<Binding>,
    workgroup: [u32; 3],
}

impl Pipeline {
    fn new(
        gpu: &Arc<Gpu>,
        name: &'static str,
        compiled: Compiled,
        constant_bytes: u32,
    ) -> Result<Self> {
        let limits = &gpu.adapter.limits;
        let count = |ty| {
            compiled
                .bindings
                .iter()
                .filter(|binding| binding.ty == ty)
                .count()
        };
        ensure!(
            count(vk::DescriptorType::STORAGE_BUFFER) as u32 <= limits.storage_buffers,
            "it binds more buffers than the device allows"
        );
        ensure!(
            count(vk::DescriptorType::UNIFORM_BUFFER) <= MAX_UNIFORM_BUFFERS,
            "it binds too many uniform buffers"
        );
        ensure!(
            compiled.workgroup.iter().product::<u32>() <= limits.group_threads,
            "its workgroup is too large"
        );
        ensure!(
            compiled.shared_bytes <= limits.shared_memory,
            "it takes {} bytes of shared memory, which is more than the device has",
            compiled.shared_bytes
        );
        // `REQUIRE_FULL_SUBGROUPS` is valid only for a workgroup whose rows are whole subgroups.
        let [width, ..] = compiled.workgroup;
        ensure!(
            !compiled.uses_subgroups || width.is_multiple_of(limits.max_subgroup_size),
            "its workgroup is {width} threads wide, which this device's subgroups of {} do not fill",
            limits.max_subgroup_size
        );
        ensure!(
            constant_bytes <= limits.push_constants,
            "its push constants are too large"
        );
        gpu.faults.check_allocation()?;

        let compute = vk::ShaderStageFlags::COMPUTE;
        let slots: Vec<_> = (0..)
            .zip(&compiled.bindings)
            .map(|(number, binding)| {
                let slot = vk::DescriptorSetLayoutBinding::default()
                    .binding(number)
                    .descriptor_type(binding.ty);
                slot.descriptor_count(1).stage_flags(compute)
            })
            .collect();
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(compute)
            .size(constant_bytes)];
        let ranges = if constant_bytes > 0 { &ranges[..] } else { &[] };
        let mut flags = vk::PipelineShaderStageCreateFlags::empty();
        if compiled.uses_subgroups {
            flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let entry = std::ffi::CString::new(name)?;
        let mut pipeline = Self {
            gpu: gpu.clone(),
            name,
            raw: Default::default(),
            layout: Default::default(),
            set_layout: Default::default(),
            template: Default::default(),
            bindings: compiled.bindings,
            workgroup: compiled.workgroup,
        };
        let device = &gpu.device;
        // SAFETY: naga validated the module, and the layout is reflected from it.
        // `drop` frees a half-made pipeline.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
            pipeline.set_layout =
                device.create_descriptor_set_layout(&info.bindings(&slots), None)?;
            let sets = [pipeline.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(ranges);
            pipeline.layout = device.create_pipeline_layout(&info, None)?;
            pipeline.template = create_template(gpu, &pipeline.bindings, pipeline.layout)?;
            let module = device.create_shader_module(
                &vk::ShaderModuleCreateInfo::default().code(&compiled.spirv),
                None,
            )?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .flags(flags)
                .stage(compute)
                .module(module)
                .name(&entry);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(pipeline.layout);
            let made =
                device.create_compute_pipelines(gpu.pipeline_cache.for_one_more(), &[info], None);
            device.destroy_shader_module(module, None);
            pipeline.raw = made.map_err(|(_, error)| error)?[0];
        }
        gpu.name(pipeline.raw, name);
        gpu.counters.count_pipeline();
        Ok(pipeline)
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let raw = self.raw;
        let layout = self.layout;
        let set_layout = self.set_layout;
        let template = self.template;
        // SAFETY: `retire` waits for all work that could use the pipeline.
        self.gpu.retire(move |gpu| unsafe {
            gpu.device.destroy_pipeline(raw, None);
            gpu.device
                .destroy_descriptor_update_template(template, None);
            gpu.device.destroy_pipeline_layout(layout, None);
            gpu.device.destroy_descriptor_set_layout(set_layout, None);
        });
    }
}

#[derive(Clone)]
pub struct Kernel<C> {
    pipeline: Arc<Pipeline>,
    constants: PhantomData<C>,
}

impl<C: ShaderStruct> Kernel<C> {
    /// Gives each of the shader's variables the first resource of its name, and ignores the others.
    /// A resource that is missing, or of the wrong kind or size, is a bug and panics.
    pub fn bind(&self, sets: &[&dyn Bindings]) -> BoundKernel<C> {
        let find = |binding: &Binding| {
            let kernel = self.pipeline.name;
            let name = &binding.name;
            let resource = match sets.iter().find_map(|set| set.find(name)) {
                Some(resource) => resource,
                None if binding.ty == vk::DescriptorType::SAMPLER => Resource(Handle::Sampler),
                None => panic!("the kernel `{kernel}` needs `{name}` bound"),
            };
            if let Err(problem) = resource.check(binding) {
                panic!("the kernel `{kernel}` cannot take this `{name}`: {problem}");
            }
            resource
        };
        let resources = self.pipeline.bindings.iter().map(find).collect();
        BoundKernel {
            pipeline: self.pipeline.clone(),
            descriptors: Arc::new(Descriptors::new(&self.pipeline.gpu, resources)),
            constants: PhantomData,
        }
    }
}

/// A kernel with its resources. It can be dispatched many times at little cost to the host.
pub struct BoundKernel<C> {
    pipeline: Arc<Pipeline>,
    descriptors: Arc<Descriptors>,
    constants: PhantomData<C>,
}

impl<C: ShaderStruct> BoundKernel<C> {
    /// Runs at least `threads` threads.
    /// The shader numbers them with `thread_index` and skips the surplus.
    pub fn over(&self, threads: u32, constants: &C) -> Op {
        self.over_groups(threads.div_ceil(self.pipeline.workgroup[0]), constants)
    }

    /// Runs at least `groups` workgroups, which the shader numbers with `group_index`.
    pub fn over_groups(&self, groups: u32, constants: &C) -> Op {
        let per_axis = self.pipeline.gpu.adapter.limits.groups_per_axis;
        self.dispatch(fold(groups, per_axis), constants)
    }

    /// Runs at most `groups` workgroups in one row, for a shader in which they take jobs in turn.
    pub fn over_persistent_groups(&self, groups: u32, constants: &C) -> Op {
        let per_axis = self.pipeline.gpu.adapter.limits.groups_per_axis;
        self.dispatch([groups.min(per_axis), 1], constants)
    }

    /// Runs at least one thread a pixel.
    pub fn over_pixels(&self, size: UVec2, constants: &C) -> Op {
        let [width, height, _] = self.pipeline.workgroup;
        self.dispatch([size.x.div_ceil(width), size.y.div_ceil(height)], constants)
    }

    /// Runs at least one thread for each cell of a grid. The dispatch is flat, with the grid's
    /// slices one below another.
    pub fn over_cells(&self, size: UVec3, constants: &C) -> Op {
        self.over_pixels(UVec2::new(size.x, size.y * size.z), constants)
    }

    fn dispatch(&self, groups: [u32; 2], constants: &C) -> Op {
        let action = Action::Dispatch {
            pipeline: self.pipeline.clone(),
            descriptors: self.descriptors.clone(),
            constants: PushConstants::new(constants),
            groups,
        };
        Op::new(self.pipeline.name, action)
    }
}

/// Spreads workgroups over a second axis when one cannot hold them, with as few to spare as it can.
fn fold(groups: u32, per_axis: u32) -> [u32; 2] {
    let rows = groups.div_ceil(per_axis).max(1);
    [groups.div_ceil(rows), rows]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn a_workgroup_grows_to_the_subgroups_width_or_is_refused() {
        const SOURCE: &str = "
            var<storage, read_write> sums: array<u32>;

            @compute @workgroup_size(GROUP)
            fn any_size() { sums[0] = subgroupAdd(1u); }

            @compute @workgroup_size(64)
            fn fixed_size() { sums[0] = subgroupAdd(1u); }

            @compute @workgroup_size(64)
            fn without_subgroups() { sums[0] = 1u; }";
        let gpu = testing::gpu_with(false, "subgroup-size=128");
        let module = Module::new(&gpu, 64, SOURCE).unwrap();
        let width = |entry| {
            module
                .kernel::<()>(entry)
                .map(|kernel| kernel.pipeline.workgroup[0])
        };
        assert_eq!(width("any_size").unwrap(), 128);
        assert_eq!(width("without_subgroups").unwrap(), 64);
        let error = format!("{:#}", width("fixed_size").unwrap_err());
        assert!(
            error.contains("`fixed_size`") && error.contains("subgroups of 128"),
            "{error}"
        );
    }
}

//! Kernels: pipelines that are tied to the Rust type of their push constants, and bound by name.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ash::vk;
use bytemuck::Pod;
use glam::{UVec2, UVec3};

use super::bindings::{Bindings, Handle, Resource};
use super::context::Gpu;
use super::descriptors::Descriptors;
use super::op::{Action, Op, PushConstants};
use super::pipeline::Pipeline;
use super::shader::{self, Binding, Layout};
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

//! WGSL to SPIR-V with naga, and what the host must know about the result.
//!
//! Shaders carry no binding numbers: resources are numbered here and bound by name.

use anyhow::{Context, Result, anyhow, ensure};
use ash::vk;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, ImageClass, ImageDimension, StorageAccess, TypeInner};

use super::{dead_branches, spirv};

/// The name, offset and size of each field of a struct.
pub type Layout = Vec<(String, usize, usize)>;

pub struct Binding {
    pub name: String,
    pub ty: vk::DescriptorType,
    /// The size of a uniform, or of one element of a storage array.
    pub min_bytes: u64,
    /// Whether it is a three-dimensional image.
    pub is_volume: bool,
}

pub struct Compiled {
    pub spirv: Vec<u32>,
    /// In the order of their binding numbers.
    pub bindings: Vec<Binding>,
    pub constants: Option<Layout>,
    pub workgroup: [u32; 3],
    pub shared_bytes: u32,
    pub uses_subgroups: bool,
}

/// Parses and validates a module, once for all its entry points.
pub fn parse(source: &str) -> Result<naga::Module> {
    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| anyhow!(error.emit_to_string(source)))?;
    validate(&module, source)?;
    Ok(module)
}

fn validate(module: &naga::Module, source: &str) -> Result<ModuleInfo> {
    // `compile` numbers the bindings.
    let flags = ValidationFlags::all() - ValidationFlags::BINDINGS;
    Validator::new(flags, Capabilities::all())
        .validate(module)
        .map_err(|error| anyhow!(error.emit_to_string(source)))
}

pub fn struct_layout(module: &naga::Module, ty: naga::Handle<naga::Type>) -> Layout {
    let TypeInner::Struct { members, .. } = &module.types[ty].inner else {
        return Vec::new();
    };
    let field = |member: &naga::StructMember| {
        let size = module.types[member.ty].inner.size(module.to_ctx());
        (
            member.name.clone().unwrap_or_default(),
            member.offset as usize,
            size as usize,
        )
    };
    members.iter().map(field).collect()
}

/// Compiles one entry point of a module from [`parse`].
/// `guarded` is for modules that hold users' code. It keeps index and division checks, and leaves
/// every branch as it was written.
pub fn compile(
    module: &naga::Module,
    source: &str,
    entry: &str,
    guarded: bool,
) -> Result<Compiled> {
    let mut module = module.clone();
    module.entry_points.retain(|point| point.name == entry);
    let workgroup = module
        .entry_points
        .first()
        .with_context(|| format!("no entry point `{entry}`"))?
        .workgroup_size;
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    if !guarded {
        dead_branches::remove(&mut module);
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    }

    let info = validate(&module, source)?;
    let interface = number_bindings(&mut module, &info);
    let words = spv::write_vec(&module, &info, &writer_options(guarded), None)?;
    let words = spirv::strip_private_layouts(&words);
    // The SPIR-V is searched and not the source, since a bounds check can also ask for a length.
    ensure!(
        !spirv::uses_array_length(&words),
        "it uses `arrayLength`, which MoltenVK gives as 0 for a buffer that is bound by push \
         descriptors; pass the length as a push constant"
    );
    Ok(Compiled {
        uses_subgroups: spirv::uses_subgroups(&words),
        spirv: words,
        bindings: interface.bindings,
        constants: interface.constants,
        workgroup,
        shared_bytes: interface.shared_bytes,
    })
}

/// What an entry point's global variables ask of its pipeline.
struct Interface {
    bindings: Vec<Binding>,
    constants: Option<Layout>,
    shared_bytes: u32,
}

/// Reflects the module's one entry point, and gives its resources their binding numbers.
fn number_bindings(module: &mut naga::Module, info: &ModuleInfo) -> Interface {
    let mut bindings = Vec::new();
    let mut constants = None;
    let mut shared_bytes = 0;
    let globals = module.global_variables.iter();
    let handles: Vec<_> = globals.map(|(handle, _)| handle).collect();
    for handle in handles {
        let global = &module.global_variables[handle];
        let ty = match (global.space, &module.types[global.ty].inner) {
            (AddressSpace::Immediate, _) => {
                constants = Some(struct_layout(module, global.ty));
                continue;
            }
            (AddressSpace::WorkGroup, inner) => {
                shared_bytes += inner.size(module.to_ctx());
                continue;
            }
            (AddressSpace::Storage { .. }, _) => vk::DescriptorType::STORAGE_BUFFER,
            (AddressSpace::Uniform, _) => vk::DescriptorType::UNIFORM_BUFFER,
            (
                _,
                TypeInner::Image {
                    class: ImageClass::Storage { .. },
                    ..
                },
            ) => vk::DescriptorType::STORAGE_IMAGE,
            (_, TypeInner::Image { .. }) => vk::DescriptorType::SAMPLED_IMAGE,
            (_, TypeInner::Sampler { .. }) => vk::DescriptorType::SAMPLER,
            _ => continue,
        };
        // Kernels share declarations. One that only reads a buffer gets the faster read-only path.
        let writes =
            info.get_entry_point(0)[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
        let min_bytes = module.types[global.ty].inner.size(module.to_ctx()).into();
        let is_volume = matches!(
            module.types[global.ty].inner,
            TypeInner::Image {
                dim: ImageDimension::D3,
                ..
            }
        );
        let global = &mut module.global_variables[handle];
        if let (AddressSpace::Storage { access }, false) = (&mut global.space, writes) {
            *access = StorageAccess::LOAD;
        }
        global.binding = Some(naga::ResourceBinding {
            group: 0,
            binding: bindings.len() as u32,
        });
        bindings.push(Binding {
            name: global.name.clone().unwrap_or_default(),
            ty,
            min_bytes,
            is_volume,
        });
    }

    Interface {
        bindings,
        constants,
        shared_bytes,
    }
}

fn writer_options(guarded: bool) -> spv::Options<'static> {
    let index = if guarded {
        BoundsCheckPolicy::Restrict
    } else {
        BoundsCheckPolicy::Unchecked
    };
    let unchecked = BoundsCheckPolicy::Unchecked;
    spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        fake_missing_bindings: true,
        bounds_check_policies: BoundsCheckPolicies {
            index,
            buffer: unchecked,
            image_load: unchecked,
            binding_array: unchecked,
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: guarded,
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_asks_for_a_buffers_length_is_refused() {
        const SOURCE: &str = "
            var<storage, read_write> data: array<u32>;

            fn last_index() -> u32 { return arrayLength(&data) - 1u; }

            @compute @workgroup_size(1)
            fn asks() { data[last_index()] = 1u; }

            @compute @workgroup_size(1)
            fn only_indexes() { data[data[0]] = 1u; }";
        let module = parse(SOURCE).unwrap();
        for guarded in [false, true] {
            let error = compile(&module, SOURCE, "asks", guarded).err().unwrap();
            assert!(error.to_string().contains("MoltenVK"), "{error}");
            // The checks round users' code must not bring the instruction in.
            compile(&module, SOURCE, "only_indexes", guarded).unwrap();
        }
    }
}

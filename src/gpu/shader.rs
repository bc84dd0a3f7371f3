//! WGSL to SPIR-V with naga, and what the host must know about the result.
//!
//! Shaders carry no binding numbers: resources are numbered here and bound by name.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, ensure};
use ash::vk;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, ImageClass, ImageDimension, StorageAccess, TypeInner};

use super::dead_branches;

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
    let mut bindings = Vec::new();
    let mut constants = None;
    let mut shared_bytes = 0;
    let globals = module.global_variables.iter();
    let handles: Vec<_> = globals.map(|(handle, _)| handle).collect();
    for handle in handles {
        let global = &module.global_variables[handle];
        let ty = match (global.space, &module.types[global.ty].inner) {
            (AddressSpace::Immediate, _) => {
                constants = Some(struct_layout(&module, global.ty));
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

    let index = if guarded {
        BoundsCheckPolicy::Restrict
    } else {
        BoundsCheckPolicy::Unchecked
    };
    let unchecked = BoundsCheckPolicy::Unchecked;
    let options = spv::Options {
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
    };
    let spirv = strip_private_layouts(&spv::write_vec(&module, &info, &options, None)?);
    // The SPIR-V is searched and not the source, since a bounds check can also ask for a length.
    ensure!(
        !instructions(&spirv).any(|words| split(words).0 == ARRAY_LENGTH),
        "it uses `arrayLength`, which MoltenVK gives as 0 for a buffer that is bound by push \
         descriptors; pass the length as a push constant"
    );
    // A module need not declare the basic capability beside one that implies it.
    let uses_subgroups = instructions(&spirv).any(|words| {
        matches!(
            split(words),
            (CAPABILITY, [GROUP_NON_UNIFORM..=GROUP_NON_UNIFORM_QUAD])
        )
    });
    Ok(Compiled {
        spirv,
        bindings,
        constants,
        workgroup,
        shared_bytes,
        uses_subgroups,
    })
}

// Opcodes and operands from the SPIR-V specification.
const HEADER_WORDS: usize = 5;
const CAPABILITY: u32 = 17;
const TYPE_ARRAY: u32 = 28;
const TYPE_RUNTIME_ARRAY: u32 = 29;
const TYPE_STRUCT: u32 = 30;
const TYPE_POINTER: u32 = 32;
const ARRAY_LENGTH: u32 = 68;
const DECORATE: u32 = 71;
const MEMBER_DECORATE: u32 = 72;
const GROUP_NON_UNIFORM: u32 = 61;
const GROUP_NON_UNIFORM_QUAD: u32 = 68;
const UNIFORM: u32 = 2;
const PUSH_CONSTANT: u32 = 9;
const STORAGE_BUFFER: u32 = 12;
const COLUMN_MAJOR: u32 = 5;
const ARRAY_STRIDE: u32 = 6;
const MATRIX_STRIDE: u32 = 7;
const OFFSET: u32 = 35;

fn instructions(spirv: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &spirv[HEADER_WORDS..];
    std::iter::from_fn(move || rest.split_off(..(*rest.first()? >> 16) as usize))
}

fn split(instruction: &[u32]) -> (u32, &[u32]) {
    (instruction[0] & 0xffff, &instruction[1..])
}

/// naga lays out every type, but Vulkan forbids that on types in workgroup memory
/// (VUID-StandaloneSpirv-None-10684). Keeps the layouts that a buffer or push constant reaches.
fn strip_private_layouts(spirv: &[u32]) -> Vec<u32> {
    let all: Vec<_> = instructions(spirv).collect();
    let mut laid_out = HashSet::new();
    // A type is declared after its parts, so one reverse pass finds them all.
    for instruction in all.iter().rev() {
        match split(instruction) {
            (TYPE_POINTER, [_, UNIFORM | PUSH_CONSTANT | STORAGE_BUFFER, pointee]) => {
                laid_out.extend([*pointee])
            }
            (TYPE_ARRAY | TYPE_RUNTIME_ARRAY | TYPE_STRUCT, [id, parts @ ..])
                if laid_out.contains(id) =>
            {
                laid_out.extend(parts)
            }
            _ => {}
        }
    }
    let kept = all
        .into_iter()
        .filter(|instruction| match split(instruction) {
            (DECORATE, [id, ARRAY_STRIDE, ..])
            | (MEMBER_DECORATE, [id, _, OFFSET | MATRIX_STRIDE | COLUMN_MAJOR, ..]) => {
                laid_out.contains(id)
            }
            _ => true,
        });
    spirv[..HEADER_WORDS]
        .iter()
        .chain(kept.flatten())
        .copied()
        .collect()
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

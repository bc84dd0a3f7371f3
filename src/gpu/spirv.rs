//! What is looked for and mended in naga's SPIR-V, word by word.

use std::collections::HashSet;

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

pub fn uses_array_length(spirv: &[u32]) -> bool {
    instructions(spirv).any(|words| split(words).0 == ARRAY_LENGTH)
}

/// A module need not declare the basic capability beside one that implies it.
pub fn uses_subgroups(spirv: &[u32]) -> bool {
    instructions(spirv).any(|words| {
        matches!(
            split(words),
            (CAPABILITY, [GROUP_NON_UNIFORM..=GROUP_NON_UNIFORM_QUAD])
        )
    })
}

/// naga lays out every type, but Vulkan forbids that on types in workgroup memory
/// (VUID-StandaloneSpirv-None-10684). Keeps the layouts that a buffer or push constant reaches.
pub fn strip_private_layouts(spirv: &[u32]) -> Vec<u32> {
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

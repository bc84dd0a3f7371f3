//! How long a system's tables are, and which of their elements have a row for each step.

use glam::UVec4;

use super::structs::{Step, SystemParams};
use crate::gpu::MAX_UNIFORM_BYTES;
use crate::scene::{Block, SystemView};
use crate::shader_params::{Collider, Emitter};
use crate::sim::emitters::{self, BirthWindow};
use crate::sim::forces::ForceStack;
use crate::sim::morph::{self, MorphStep};
use crate::sim::properties::Properties;

/// The most steps in one run, however short their rows.
const MAX_ROWS: usize = 128;

/// A bit for each block of which something holds.
pub fn mask_of<'a>(
    blocks: impl IntoIterator<Item = &'a Block>,
    holds: impl Fn(&Block) -> bool,
) -> u32 {
    let bits = blocks
        .into_iter()
        .enumerate()
        .map(|(index, block)| u32::from(holds(block)) << index);
    bits.sum()
}

/// How many elements a table has, and which of them change from step to step.
#[derive(Clone, Copy)]
pub struct TableShape {
    pub count: usize,
    /// A bit for each animated element.
    pub animated: u32,
}

impl TableShape {
    fn of<'a>(blocks: impl Iterator<Item = &'a Block> + Clone) -> Self {
        Self {
            count: blocks.clone().count(),
            animated: mask_of(blocks, Block::is_animated),
        }
    }

    fn row_len(self) -> usize {
        self.animated.count_ones() as usize
    }

    fn len(self, rows: usize) -> usize {
        self.count - self.row_len() + rows * self.row_len()
    }

    /// `element` gives the element of an index in a row.
    pub fn fill<T>(self, rows: usize, element: impl Fn(usize, usize) -> T) -> Vec<T> {
        let is_animated = |index: &usize| self.animated & (1 << index) != 0;
        let (animated, still): (Vec<_>, Vec<_>) = (0..self.count).partition(is_animated);
        let mut table: Vec<_> = still.into_iter().map(|index| element(index, 0)).collect();
        for row in 0..rows {
            table.extend(animated.iter().map(|index| element(*index, row)));
        }
        table
    }
}

/// The lengths of the shader's arrays. None is 0, which WGSL does not allow.
#[derive(Clone, Copy)]
pub struct TableLengths {
    pub emitters: usize,
    pub colliders: usize,
    pub model: usize,
    pub force_values: usize,
    pub birth_windows: usize,
    pub morphs: usize,
    /// The most steps in one run.
    pub steps: usize,
}

impl TableLengths {
    /// The size of `Params`. The model's table is a uniform of its own.
    fn bytes(self) -> usize {
        size_of::<SystemParams>()
            + self.emitters * size_of::<Emitter>()
            + self.colliders * size_of::<Collider>()
            + self.force_values * size_of::<UVec4>()
            + self.birth_windows * size_of::<BirthWindow>()
            + self.morphs * size_of::<MorphStep>()
            + self.steps * size_of::<Step>()
    }
}

/// The shapes of a system's tables, which its kernels are compiled for.
#[derive(Clone, Copy)]
pub struct TableLayout {
    pub emitters: TableShape,
    pub colliders: TableShape,
    pub model: TableShape,
    pub has_birth_windows: bool,
    pub has_morphs: bool,
    pub lengths: TableLengths,
}

impl TableLayout {
    /// With `eases_colliders`, every collider has rows, since an edit may set it moving.
    pub fn new(system: SystemView, forces: &ForceStack, eases_colliders: bool) -> Self {
        let emitters = TableShape::of(system.emitters.iter());
        let mut colliders = TableShape::of(system.colliders());
        if eases_colliders {
            colliders.animated = mask_of(system.colliders(), |_| true);
        }
        let model = TableShape::of(std::iter::once(&system.model));
        let has_birth_windows = !system.emitters.iter().all(emitters::is_always_steady);
        let has_morphs = system.forces().any(morph::is_morph);
        let lengths_for = |rows: usize| TableLengths {
            emitters: emitters.len(rows),
            colliders: colliders.len(rows).max(1),
            model: model.len(rows),
            force_values: forces.table_len(rows).max(1),
            birth_windows: if has_birth_windows {
                rows * emitters.count
            } else {
                1
            },
            morphs: if has_morphs { rows } else { 1 },
            steps: rows,
        };
        let mut longest_first = (1..=MAX_ROWS).rev().map(lengths_for);
        let lengths = longest_first.find(|lengths| lengths.bytes() <= MAX_UNIFORM_BYTES);
        let lengths = lengths.expect("a scene's limits keep one step within the buffer");
        Self {
            emitters,
            colliders,
            model,
            has_birth_windows,
            has_morphs,
            lengths,
        }
    }
}

/// Whether a system's colliders follow edits gradually. See [`crate::sim::easing`].
pub fn eases_colliders(properties: &Properties, has_pointer: bool) -> bool {
    has_pointer || properties.packing.is_some()
}

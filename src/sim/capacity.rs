//! How many particles fit on a device, and what to say when they do not.

use anyhow::Result;

use super::events::EVENT_BYTES;
use super::parts::neighbour_grid::PADDING;
use super::properties::Properties;
use super::solvers;
use super::state::SlotLayout;
use crate::error::{refusal, refuse};
use crate::gpu::{self, Gpu};
use crate::particle::Uint4;
use crate::scene::{MAX_COUNT, Scene};

/// The memory of a solver's grid: its two slots and its scratch.
fn grid_bytes(properties: &Properties) -> u64 {
    properties.grid.map_or(0, |grid| {
        2 * grid.bytes() + grid.cell_count() * properties.cell_scratch_bytes
    })
}

fn refuse_oversized_grids(gpu: &Gpu, scene: &Scene) -> Result<()> {
    /// No array of a grid has more for each cell: four words, on all the levels of a multigrid.
    const MAX_ARRAY_BYTES: u64 = 24;
    let limits = &gpu.adapter.limits;
    for system in scene.system_views() {
        let properties = solvers::properties(system, false);
        let Some(grid) = properties.grid else {
            continue;
        };
        if grid_bytes(&properties) > gpu.memory_budget()
            || grid.cell_count() * MAX_ARRAY_BYTES > limits.binding_range
            || grid.size.max_element() > limits.volume_size
        {
            let device = &gpu.adapter.name;
            let cells = grid.cell_count();
            let problem = format!("a grid of {cells} cells does not fit on {device}");
            refuse!("{}; lower model.resolution", system.label(problem));
        }
    }
    Ok(())
}

/// The largest total count of a scene that fits in so much device memory,
/// with its systems and their grids in proportion.
pub fn largest_count(scene: &Scene, memory: u64, binding_range: u64) -> u32 {
    // Leaves room for the picture, the driver and the desktop.
    let spare = (memory / 16).clamp((64 << 20).min(memory / 2), 1 << 30);
    let total = u128::from(scene.count());
    let mut largest = u128::from(MAX_COUNT);
    let mut bytes = 0;
    for system in scene.system_views() {
        let properties = solvers::properties(system, false);
        let mut particle_bytes =
            2 * SlotLayout::of(&system, &properties).particle_bytes() + properties.scratch_bytes;
        let mut bindable = u64::MAX;
        if properties.interacts {
            bindable = (binding_range / size_of::<Uint4>() as u64).saturating_sub(PADDING as u64);
        }
        if system.followers().next().is_some() {
            particle_bytes += EVENT_BYTES;
            bindable = bindable.min(binding_range / EVENT_BYTES);
        }
        let count = u128::from(system.count());
        bytes += u128::from(particle_bytes) * count + u128::from(grid_bytes(&properties));
        largest = largest.min(u128::from(bindable) * total / count);
    }
    largest.min(u128::from(memory - spare) * total / bytes) as u32
}

pub fn refuse_unless_it_fits(gpu: &Gpu, scene: &Scene) -> Result<()> {
    refuse_oversized_grids(gpu, scene)?;
    let count = scene.count();
    let largest = largest_count(scene, gpu.memory_budget(), gpu.adapter.limits.binding_range);
    if count > largest {
        let device = &gpu.adapter.name;
        let systems = match &scene.systems[..] {
            [only] => format!("`{}`", only.model.kind.name),
            _ => "these systems together".into(),
        };
        refuse!(
            "{count} particles do not fit on {device}; the largest count for {systems} is {largest}"
        );
    }
    Ok(())
}

/// Turns running out of memory into a refusal that names a count to try. Other errors pass through.
pub fn say_what_fits(gpu: &Gpu, scene: &Scene, error: anyhow::Error) -> anyhow::Error {
    if !gpu::is_out_of_memory(&error) {
        return error;
    }
    // Frees what the failed attempt had made.
    let _ = gpu.finish();
    let left = gpu.memory_budget().saturating_sub(gpu.memory_held());
    let count = scene.count();
    let fits = largest_count(scene, left, gpu.adapter.limits.binding_range).min(count / 4 * 3);
    refusal!(
        "the GPU ran out of memory for {count} particles; a count of {} should fit",
        fits.max(1)
    )
}

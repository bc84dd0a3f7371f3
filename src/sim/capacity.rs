//! How many particles fit on a device, and what to say when they do not.

use anyhow::Result;

use super::Storage;
use super::models::{Model, PADDING};
use crate::error::{refusal, refuse};
use crate::formats::Word;
use crate::gpu::{self, Gpu, Purpose};
use crate::scene::Scene;

/// The most particles of a scene that fit in so much device memory.
pub fn largest_count(scene: &Scene, memory: u64, binding_range: u64) -> u32 {
    let model = Model::of(scene);
    // Leaves room for the picture, the driver and the desktop.
    let spare = (memory / 16).clamp((64 << 20).min(memory / 2), 1 << 30);
    let by_memory = (memory - spare) / (2 * Storage::of(scene).bytes() + model.scratch_bytes());
    let by_binding = if model.interacts() {
        (binding_range / size_of::<Word>() as u64).saturating_sub(PADDING as u64)
    } else {
        u64::MAX
    };
    by_memory.min(by_binding).min(4_000_000_000) as u32
}

pub fn refuse_unless_it_fits(gpu: &Gpu, scene: &Scene) -> Result<()> {
    let (count, largest) = (
        scene.count(),
        largest_count(scene, gpu.memory_budget(), gpu.adapter.limits.binding_range),
    );
    if count > largest {
        let (device, model) = (&gpu.adapter.name, scene.model());
        refuse!(
            "{count} particles do not fit on {device}; the largest count for `{model}` is {largest}"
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
    let held: u64 = Purpose::ALL
        .into_iter()
        .map(|purpose| gpu.memory_used(purpose))
        .sum();
    let (count, left) = (scene.count(), gpu.memory_budget().saturating_sub(held));
    let fits = largest_count(scene, left, gpu.adapter.limits.binding_range).min(count / 4 * 3);
    refusal!(
        "the GPU ran out of memory for {count} particles; a count of {} should fit",
        fits.max(1)
    )
}

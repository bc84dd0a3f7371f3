//! Kernels that are built on another thread, and only once a scene needs them.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::Gpu;
use crate::task::Task;

/// An effect's kernels.
pub trait Kernels: Sized + Send + 'static {
    /// What they are specialised for.
    type Variant: Copy + PartialEq + Send + 'static;

    fn build(gpu: &Arc<Gpu>, variant: Self::Variant) -> Result<Self>;
}

/// Keeps each variant that has been built, since scenes come and go.
pub struct Lazy<K: Kernels> {
    coming: Vec<(K::Variant, Task<Result<K>>)>,
    built: Vec<(K::Variant, K)>,
}

impl<K: Kernels> Default for Lazy<K> {
    fn default() -> Self {
        Self {
            coming: Vec::new(),
            built: Vec::new(),
        }
    }
}

impl<K: Kernels> Lazy<K> {
    pub fn start(&mut self, gpu: &Arc<Gpu>, variant: K::Variant) {
        let is_coming = self.coming.iter().any(|(other, _)| *other == variant);
        if !is_coming && self.built.iter().all(|(other, _)| *other != variant) {
            let gpu = gpu.clone();
            let task = Task::spawn(move || K::build(&gpu, variant));
            self.coming.push((variant, task));
        }
    }

    pub fn is_building(&self) -> bool {
        self.coming.iter().any(|(_, task)| !task.is_finished())
    }

    /// Waits for a variant, if it has been started.
    pub fn finish(&mut self, variant: K::Variant) -> Result<()> {
        if let Some(index) = self.coming.iter().position(|(other, _)| *other == variant) {
            let (_, task) = self.coming.remove(index);
            self.built.push((variant, task.join()?));
        }
        Ok(())
    }

    /// Builds a variant now, unless that is done.
    pub fn require(&mut self, gpu: &Arc<Gpu>, variant: K::Variant) -> Result<()> {
        self.start(gpu, variant);
        self.finish(variant)
    }

    pub fn get(&self, variant: K::Variant) -> &K {
        let found = self.built.iter().find(|(other, _)| *other == variant);
        &found.expect("a frame finishes the kernels that it uses").1
    }
}

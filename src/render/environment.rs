//! A user's picture of the sky, on the GPU.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use glam::UVec2;

use crate::formats::panorama::Panorama;
use crate::gpu::{Buffer, Gpu, Purpose, Texel};

pub struct Environment {
    path: PathBuf,
    modified: Option<SystemTime>,
    pub size: UVec2,
    pub texels: Buffer<Texel>,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

impl Environment {
    /// Whether this is a file as it stands. One that has since been removed still counts.
    pub fn is_of(&self, path: &Path) -> bool {
        self.path == path && modified(path).is_none_or(|now| Some(now) == self.modified)
    }

    /// Slow, and for any thread.
    pub fn load(gpu: &Arc<Gpu>, path: PathBuf) -> Result<Arc<Self>> {
        let modified = modified(&path);
        let Panorama { size, texels: data } = Panorama::read(&path)?;
        let texels = Buffer::new(gpu, "the environment", Purpose::Other, data.len())?;
        gpu.wait(gpu.upload(&texels, &data)?)?;
        Ok(Arc::new(Self {
            path,
            modified,
            size,
            texels,
        }))
    }
}

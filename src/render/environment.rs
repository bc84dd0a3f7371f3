//! A user's picture of the sky, on the GPU.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use crate::formats::panorama::Panorama;
use crate::gpu::{Buffer, Gpu, Purpose, Texel};

pub struct Environment {
    pub path: PathBuf,
    pub size: UVec2,
    pub texels: Buffer<Texel>,
}

impl Environment {
    /// Slow, and for any thread.
    pub fn load(gpu: &Arc<Gpu>, path: PathBuf) -> Result<Arc<Self>> {
        let Panorama { size, texels: data } = Panorama::read(&path)?;
        let texels = Buffer::new(gpu, "the environment", Purpose::Other, data.len())?;
        gpu.wait(gpu.upload(&texels, &data)?)?;
        Ok(Arc::new(Self { path, size, texels }))
    }
}

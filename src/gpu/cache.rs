//! What is kept on disk for each device and driver: compiled pipelines and tuned workgroup sizes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use ash::vk;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::adapter::Adapter;
use super::device::Device;
use crate::files;

/// A pipeline cache that outgrows this, as edited scenes add to it, starts again.
const MAX_CACHE_BYTES: usize = 32 << 20;
/// In one run; enough for every preset.
/// The cache lives in host memory, which a long spell of editing would fill with one-offs.
const MAX_CACHED_PIPELINES: u32 = 160;

/// A cache file opens with a checksum of its contents, the device, the driver and our version,
/// so a stale or damaged one never reaches the driver.
struct CacheFile {
    path: Option<PathBuf>,
    seed: u64,
}

impl CacheFile {
    fn new(adapter: &Adapter, kind: &str) -> Self {
        let seed = xxh3_64_with_seed(env!("CARGO_PKG_VERSION").as_bytes(), adapter.cache_key);
        let device = xxh3_64_with_seed(adapter.name.as_bytes(), 0);
        Self {
            path: files::cache_path(&format!("{device:016x}.{kind}")),
            seed,
        }
    }

    fn read(&self) -> Option<Vec<u8>> {
        let bytes = std::fs::read(self.path.as_ref()?).ok()?;
        let (checksum, contents) = bytes.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64_with_seed(contents, self.seed) {
            return None;
        }
        Some(contents.to_vec())
    }

    fn write(&self, contents: &[u8]) -> Result<PathBuf> {
        let path = self
            .path
            .clone()
            .context("there is no home folder to keep a cache in")?;
        let checksum = xxh3_64_with_seed(contents, self.seed).to_le_bytes();
        files::write_whole(&path, &[&checksum, contents].concat())?;
        Ok(path)
    }
}

#[derive(Default)]
pub(super) struct PipelineCache {
    pub raw: vk::PipelineCache,
    loaded_bytes: usize,
    uses: AtomicU32,
}

impl PipelineCache {
    pub fn load(device: &Device, adapter: &Adapter) -> Result<Self> {
        let data = CacheFile::new(adapter, "pipelines")
            .read()
            .filter(|data| data.len() < MAX_CACHE_BYTES)
            .unwrap_or_default();
        device.faults.check_allocation()?;
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&data);
        // SAFETY: the data is empty, or exactly what this device and driver gave us.
        let raw = unsafe { device.create_pipeline_cache(&info, None) }?;
        Ok(Self {
            raw,
            loaded_bytes: data.len(),
            uses: 0.into(),
        })
    }

    /// The cache to build one more pipeline with, which may be none.
    pub fn for_one_more(&self) -> vk::PipelineCache {
        if self.uses.fetch_add(1, Ordering::Relaxed) < MAX_CACHED_PIPELINES {
            self.raw
        } else {
            vk::PipelineCache::null()
        }
    }

    /// A cache that cannot be saved only slows the next start, so failures pass in silence.
    pub fn save(&self, device: &Device, adapter: &Adapter) {
        if self.raw == vk::PipelineCache::null() {
            return;
        }
        // SAFETY: the cache is alive.
        let data = unsafe { device.get_pipeline_cache_data(self.raw) };
        if let Ok(data) = data
            && data.len() != self.loaded_bytes
        {
            let _ = CacheFile::new(adapter, "pipelines").write(&data);
        }
    }
}

/// Workgroup sizes that were measured on this device, by kernel.
pub struct Tuning {
    file: CacheFile,
    groups: Mutex<BTreeMap<String, u32>>,
}

impl Tuning {
    pub const CANDIDATES: [u32; 5] = [64, 128, 256, 512, 1024];
    const DEFAULT_GROUP_SIZE: u32 = 128;

    pub(super) fn load(adapter: &Adapter) -> Self {
        let file = CacheFile::new(adapter, "tuning");
        let groups = file
            .read()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default();
        Self {
            file,
            groups: Mutex::new(groups),
        }
    }

    pub fn group(&self, kernel: &str) -> u32 {
        let groups = self.groups.lock().unwrap();
        groups
            .get(kernel)
            .copied()
            .unwrap_or(Self::DEFAULT_GROUP_SIZE)
    }

    /// Holds for kernels that are built from now on.
    pub fn set(&self, kernel: &str, group: u32) {
        self.groups.lock().unwrap().insert(kernel.into(), group);
    }

    pub fn save(&self) -> Result<PathBuf> {
        let groups = self.groups.lock().unwrap();
        self.file.write(&serde_json::to_vec(&*groups)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_or_damaged_cache_is_ignored() {
        let folder = tempfile::tempdir().unwrap();
        let file = |seed| CacheFile {
            path: Some(folder.path().join("cache")),
            seed,
        };
        let path = file(1).write(b"pipelines").unwrap();
        assert_eq!(file(1).read().unwrap(), b"pipelines");
        assert_eq!(file(2).read(), None, "another driver");
        let good = std::fs::read(&path).unwrap();
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &good[..at]] {
                std::fs::write(&path, damaged).unwrap();
                assert_eq!(file(1).read(), None);
            }
        }
    }
}

//! Describes a run for its report.

use xxhash_rust::xxh3::xxh3_64;

use super::Engine;
use crate::gpu::Purpose;
use crate::profile::report::{Device, Setup, SystemReport};
use crate::render::Framing;

impl Engine {
    /// What a report says of this run, but for the state's hash.
    pub fn setup(&self, name: &str, framing: Framing) -> Setup {
        let adapter = &self.gpu.adapter;
        let scene = self.world.scene();
        let scene_hash = xxh3_64(scene.to_toml().as_bytes()) as u32;
        let mut systems = Vec::new();
        for system in &scene.systems {
            systems.push(SystemReport {
                name: system.name.clone(),
                particles: system.count(),
                ..Default::default()
            });
        }
        let memory_bytes =
            Purpose::ALL.map(|purpose| (purpose.name().into(), self.gpu.memory_used(purpose)));
        Setup {
            version: env!("CARGO_PKG_VERSION").into(),
            device: Device {
                name: adapter.name.clone(),
                driver: adapter.driver.clone(),
                vulkan: adapter.vulkan.clone(),
            },
            scene: name.into(),
            scene_hash: format!("{scene_hash:08x}"),
            size: framing.size.into(),
            queues: self.queues().name().into(),
            particles: scene.count(),
            systems,
            dt: self.world.clock().dt,
            start_up_ms: self.log.start_up(),
            memory_bytes: memory_bytes.into(),
            ..Default::default()
        }
    }
}

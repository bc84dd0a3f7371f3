//! An engine whose kernels are being built on other threads, so that a window can show something meanwhile.

use std::sync::Arc;

use anyhow::Result;

use super::requests::Requests;
use super::{Engine, QueueMode};
use crate::gpu::Gpu;
use crate::render::Renderer;
use crate::scene::Scene;
use crate::sim::{Reduction, Start, World};
use crate::task::Task;

pub struct StartingEngine {
    gpu: Arc<Gpu>,
    world: World,
    requests: Requests,
    /// What does not depend on the scene.
    common: Task<Result<(Renderer, Reduction)>>,
}

impl StartingEngine {
    /// An `interactive` engine has a pointer, and spreads the warm-up over its first frames.
    pub fn new(
        gpu: &Arc<Gpu>,
        scene: &Scene,
        start: &Start,
        queues: QueueMode,
        interactive: bool,
    ) -> Result<Self> {
        let mut world = World::new(gpu, interactive);
        world.queue = gpu.queue_for(queues.stepping_queue());
        let mut requests = Requests::default();
        requests.ask(&world, scene, Some(start.clone()));
        requests.apply(gpu, &mut world, false)?;
        let shared = gpu.clone();
        // A run without a window may draw nothing.
        let drawn = interactive.then(|| scene.clone());
        let common = Task::spawn(move || {
            let mut renderer = Renderer::new(&shared)?;
            if let Some(scene) = &drawn {
                renderer.anticipate(scene);
                renderer.wait_for_light();
            }
            Ok((renderer, Reduction::new(&shared)?))
        });
        Ok(Self {
            gpu: gpu.clone(),
            world,
            requests,
            common,
        })
    }

    /// Whether [`Self::finish`] would not have to wait for a compiler.
    pub fn is_ready(&self) -> bool {
        self.common.is_finished() && !self.requests.is_preparing()
    }

    pub fn finish(mut self) -> Result<Engine> {
        self.requests.apply(&self.gpu, &mut self.world, true)?;
        let (renderer, reduction) = self.common.join()?;
        let mut engine =
            Engine::from_parts(self.gpu, self.world, self.requests, renderer, reduction);
        if !engine.world.is_interactive() {
            engine.finish_warmup()?;
        }
        Ok(engine)
    }
}

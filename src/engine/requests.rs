//! Follows an edited scene. Values apply at once;
//! new code and files' particles get ready on another thread while the old scene runs on.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::Gpu;
use crate::scene::Scene;
use crate::sim::{Needs, Prepared, Start, World};
use crate::task::Task;

struct Request {
    scene: Scene,
    /// Where the particles come from, if the scene restarts.
    start: Option<Start>,
}

/// Slow work on another thread, and the needs that it is to meet.
struct Preparation {
    needs: Needs,
    task: Task<Result<Prepared>>,
}

/// What [`Requests::apply`] did.
pub enum Applied {
    Nothing,
    Edit,
    Restart,
}

#[derive(Default)]
pub struct Requests {
    /// A scene that the world does not run yet.
    wanted: Option<Request>,
    preparing: Option<Preparation>,
}

impl Requests {
    pub fn ask(&mut self, world: &World, scene: &Scene, start: Option<Start>) {
        let earlier_start = self.wanted.take().and_then(|earlier| earlier.start);
        let forced_start = || world.must_restart_for(scene).then(|| world.start().clone());
        let start = start.or(earlier_start).or_else(forced_start);
        if start.is_some() || scene != world.scene() {
            self.wanted = Some(Request {
                scene: scene.clone(),
                start,
            });
        }
    }

    pub fn is_pending(&self) -> bool {
        self.wanted.is_some()
    }

    /// Whether another thread is still at work.
    pub fn is_preparing(&self) -> bool {
        let preparation = self.preparing.as_ref();
        preparation.is_some_and(|preparation| !preparation.task.is_finished())
    }

    /// The scene to draw: the wanted one if its camera and looks suit the running particles.
    pub fn scene_to_draw<'a>(&'a self, world: &'a World) -> &'a Scene {
        let running = world.scene();
        match &self.wanted {
            Some(Request { scene, start: None })
                if scene.systems.len() == running.systems.len() =>
            {
                scene
            }
            _ => running,
        }
    }

    /// Moves towards the wanted scene; with `wait`, all the way.
    /// After an error the running scene stays.
    pub fn apply(&mut self, gpu: &Arc<Gpu>, world: &mut World, wait: bool) -> Result<Applied> {
        let Some(request) = self.wanted.take() else {
            return Ok(Applied::Nothing);
        };
        let needs = world.needs(&request.scene, request.start.as_ref())?;
        let Some(prepared) = self.prepare(gpu, needs, wait)? else {
            self.wanted = Some(request);
            return Ok(Applied::Nothing);
        };
        world.reconfigure(&request.scene, request.start.as_ref(), prepared)?;
        Ok(if request.start.is_some() {
            Applied::Restart
        } else {
            Applied::Edit
        })
    }

    /// `None` while the work is under way.
    /// Work for an earlier request ends first, and is thrown away.
    fn prepare(&mut self, gpu: &Arc<Gpu>, needs: Needs, wait: bool) -> Result<Option<Prepared>> {
        if needs.is_met() {
            self.preparing.take_if(|stale| stale.task.is_finished());
            return Ok(Some(Prepared::default()));
        }
        loop {
            if let Some(done) = self
                .preparing
                .take_if(|running| wait || running.task.is_finished())
                && done.needs == needs
            {
                return done.task.join().map(Some);
            }
            if self.preparing.is_none() {
                let gpu = gpu.clone();
                let work = needs.clone();
                let task = Task::spawn(move || work.prepare(&gpu));
                self.preparing = Some(Preparation {
                    needs: needs.clone(),
                    task,
                });
            }
            if !wait {
                return Ok(None);
            }
        }
    }
}

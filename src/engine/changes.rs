//! Follows an edited scene. Values apply at once; new code and files' particles get ready on another
//! thread while the old scene runs on.

use anyhow::Result;

use super::Engine;
use crate::scene::Scene;
use crate::sim::{Needs, Prepared, Start};
use crate::task::Task;

#[derive(Default)]
pub(super) struct Changes {
    /// A scene that the simulation does not run yet, and the start that goes with it, if it restarts.
    wanted: Option<(Scene, Option<Start>)>,
    building: Option<(Needs, Task<Result<Prepared>>)>,
}

impl Changes {
    /// The wanted scene, if its camera and look suit the running particles.
    pub fn look(&self) -> Option<&Scene> {
        self.wanted
            .as_ref()
            .filter(|(_, start)| start.is_none())
            .map(|(scene, _)| scene)
    }
}

impl Engine {
    /// Asks for a scene, from `start` if there is one. [`Self::apply_changes`] carries it out.
    pub fn request(&mut self, scene: &Scene, start: Option<Start>) {
        let start = start.or_else(|| self.changes.wanted.take()?.1);
        let start = start.or_else(|| {
            self.simulation
                .must_restart_for(scene)
                .then(|| self.simulation.start().clone())
        });
        self.changes.wanted =
            (start.is_some() || scene != self.simulation.scene()).then(|| (scene.clone(), start));
    }

    pub fn is_changing(&self) -> bool {
        self.changes.wanted.is_some()
    }

    /// The scene whose camera and look are drawn.
    pub fn look(&self) -> &Scene {
        self.changes.look().unwrap_or(self.simulation.scene())
    }

    /// Moves towards the requested scene; with `wait`, all the way. After an error the running scene stays.
    pub fn apply_changes(&mut self, wait: bool) -> Result<()> {
        while let Some((scene, start)) = self.changes.wanted.take() {
            let needs = self.simulation.needs(&scene, start.as_ref());
            let finished = self
                .changes
                .building
                .take_if(|(_, thread)| wait || thread.is_finished());
            let built = finished.map(|(built, thread)| (built, thread.join()));
            let prepared = match built {
                _ if needs.is_met() => Prepared::default(),
                Some((built, result)) if built == needs => result?,
                _ => {
                    if self.changes.building.is_none() {
                        let (gpu, job) = (self.gpu.clone(), needs.clone());
                        self.changes.building =
                            Some((needs, Task::spawn(move || job.prepare(&gpu))));
                    }
                    self.changes.wanted = Some((scene, start));
                    if wait {
                        continue;
                    }
                    break;
                }
            };
            self.simulation.apply(&scene, start.as_ref(), prepared)?;
            if let Some(start) = start {
                self.restarted(matches!(start, Start::Emitters));
            }
            self.show_newest();
        }
        Ok(())
    }
}

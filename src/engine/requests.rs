//! Follows an edited scene. Values apply at once;
//! new code and the contents of files get ready on another thread while the old scene runs on.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::error::describe;
use crate::gpu::Gpu;
use crate::inputs::sound::Track;
use crate::render::Environment;
use crate::scene::Scene;
use crate::sim::{Needs, Prepared, Start, World};
use crate::task::Task;

struct Request {
    scene: Scene,
    /// Where the particles come from, if the scene restarts.
    start: Option<Start>,
}

/// The slow work that a request needs.
#[derive(Clone, PartialEq)]
struct Work {
    world: Needs,
    /// A picture of the sky that is not loaded yet.
    environment: Option<PathBuf>,
    /// A track that is not loaded yet.
    track: Option<PathBuf>,
}

#[derive(Default)]
struct Done {
    world: Prepared,
    environment: Option<Arc<Environment>>,
    /// A scene runs on without a track that cannot be read.
    track: Option<Result<Arc<Track>>>,
}

impl Work {
    fn is_empty(&self) -> bool {
        self.world.is_met() && self.environment.is_none() && self.track.is_none()
    }

    fn run(self, gpu: &Arc<Gpu>) -> Result<Done> {
        let load_track = |path: PathBuf| Task::spawn(move || Track::load(&path).map(Arc::new));
        let track = self.track.map(load_track);
        let environment = self.environment.map(|path| Environment::load(gpu, path));
        Ok(Done {
            environment: environment.transpose()?,
            world: self.world.prepare(gpu)?,
            track: track.map(Task::join),
        })
    }
}

/// Slow work on another thread.
struct Preparation {
    work: Work,
    task: Task<Result<Done>>,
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
    /// Holds the wanted scene back, while the renderer could not draw it without a stall.
    pub waits_for_renderer: bool,
    /// The running scene's.
    pub environment: Option<Arc<Environment>>,
    /// The track that could not be read, and why. Only a restart tries it again.
    failed_track: Option<(PathBuf, String)>,
}

impl Requests {
    pub fn ask(&mut self, world: &World, scene: &Scene, start: Option<Start>) {
        self.insist(world, scene, start);
        self.wanted
            .take_if(|request| request.start.is_none() && scene == world.scene());
    }

    /// Asks even for the scene that is running.
    pub fn insist(&mut self, world: &World, scene: &Scene, start: Option<Start>) {
        let earlier_start = self.wanted.take().and_then(|earlier| earlier.start);
        let forced_start = || world.must_restart_for(scene).then(|| world.start().clone());
        self.wanted = Some(Request {
            scene: scene.clone(),
            start: start.or(earlier_start).or_else(forced_start),
        });
    }

    pub fn cancel(&mut self) {
        self.wanted = None;
    }

    /// The wanted scene, and whether it restarts the particles.
    pub fn wanted(&self) -> Option<(&Scene, bool)> {
        let request = self.wanted.as_ref()?;
        Some((&request.scene, request.start.is_some()))
    }

    pub fn is_pending(&self) -> bool {
        self.wanted.is_some()
    }

    /// Why the running scene has not got the track that it names.
    pub fn track_failure(&self) -> Option<&str> {
        self.failed_track.as_ref().map(|(_, cause)| cause.as_str())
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
                if scene.systems.len() == running.systems.len() && !self.waits_for_renderer =>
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
        let file = request.scene.environment_file();
        let kept = self
            .environment
            .clone()
            .filter(|old| file.as_ref().is_some_and(|file| old.is_of(file)));
        let track_file = request.scene.track_file();
        let is_wanted =
            |track: &Arc<Track>| track_file.as_ref().is_some_and(|file| track.is_of(file));
        let kept_track = world.drive().track.clone().filter(is_wanted);
        let has_failed = request.start.is_none()
            && self.failed_track.as_ref().map(|(file, _)| file) == track_file.as_ref();
        let work = Work {
            track: track_file
                .clone()
                .filter(|_| kept_track.is_none() && !has_failed),
            world: world.needs(&request.scene, request.start.as_ref())?,
            environment: file.filter(|_| kept.is_none()),
        };
        let Some(done) = self.prepare(gpu, work, wait)? else {
            self.wanted = Some(request);
            return Ok(Applied::Nothing);
        };
        world.reconfigure(&request.scene, request.start.as_ref(), done.world)?;
        self.environment = done.environment.or(kept);
        self.failed_track.take_if(|_| !has_failed);
        world.set_track(match done.track {
            Some(Ok(track)) => Some(track),
            Some(Err(error)) => {
                self.failed_track = track_file.map(|file| (file, describe(&error)));
                None
            }
            None => kept_track,
        });
        Ok(if request.start.is_some() {
            Applied::Restart
        } else {
            Applied::Edit
        })
    }

    /// `None` while the work is under way.
    /// Work for an earlier request ends first, and is thrown away.
    fn prepare(&mut self, gpu: &Arc<Gpu>, work: Work, wait: bool) -> Result<Option<Done>> {
        let is_held = self.waits_for_renderer && !wait;
        if work.is_empty() {
            self.preparing.take_if(|stale| stale.task.is_finished());
            return Ok((!is_held).then(Done::default));
        }
        loop {
            if let Some(done) = self
                .preparing
                .take_if(|running| wait || (running.task.is_finished() && !is_held))
                && done.work == work
            {
                return done.task.join().map(Some);
            }
            if self.preparing.is_none() {
                let gpu = gpu.clone();
                let copy = work.clone();
                let task = Task::spawn(move || copy.run(&gpu));
                self.preparing = Some(Preparation {
                    work: work.clone(),
                    task,
                });
            }
            if !wait {
                return Ok(None);
            }
        }
    }
}

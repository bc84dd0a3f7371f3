//! The slow work that an edit needs, which is done while the old scene runs on.

use std::sync::Arc;

use anyhow::Result;

use super::capacity;
use super::colliders::body_program::{BodyKernel, BodyProgram};
use super::colliders::mesh::{Atlas, AtlasRequest, MeshList};
use super::import::{FileData, FileSources, StateImport};
use super::program::{Compiled, Program};
use super::solvers;
use super::start::Start;
use super::state::Slot;
use super::world::World;
use crate::gpu::Gpu;
use crate::scene::Scene;
use crate::task::or_resume_panic;

/// About how many cores one system's kernels keep busy while they compile.
const THREADS_PER_SYSTEM: usize = 3;

#[derive(Clone, PartialEq)]
struct SystemNeeds {
    program: Option<Program>,
    files: Option<FileSources>,
    state: Option<StateImport>,
}

impl SystemNeeds {
    fn is_met(&self) -> bool {
        self.program.is_none() && self.files.is_none() && self.state.is_none()
    }

    fn prepare(self, gpu: &Arc<Gpu>) -> Result<PreparedSystem> {
        Ok(PreparedSystem {
            // First, because a missing file is the likeliest fault and the quickest to find.
            files: self.files.map(|files| files.upload(gpu)).transpose()?,
            compiled: self
                .program
                .map(|program| program.compile(gpu))
                .transpose()?,
            slot: self.state.map(|state| state.upload(gpu)).transpose()?,
        })
    }
}

fn prepare_at_once(systems: &[SystemNeeds], gpu: &Arc<Gpu>) -> Result<Vec<PreparedSystem>> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for needs in systems.iter().cloned() {
            threads.push(scope.spawn(|| needs.prepare(gpu)));
        }
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(or_resume_panic).collect()
    })
}

/// The slow work that stands between the running scene and another.
#[derive(Clone)]
pub struct Needs {
    scene: Scene,
    systems: Vec<SystemNeeds>,
    meshes: Option<AtlasRequest>,
    bodies: Option<BodyProgram>,
}

/// An edit that changes nothing in the work need not start it again.
impl PartialEq for Needs {
    fn eq(&self, other: &Self) -> bool {
        self.systems == other.systems && self.meshes == other.meshes && self.bodies == other.bodies
    }
}

#[derive(Default)]
pub(super) struct PreparedSystem {
    pub compiled: Option<Compiled>,
    pub files: Option<FileData>,
    /// A file's particles, complete on the GPU.
    pub slot: Option<Slot>,
}

/// That work, done. The default meets needs that are met already.
#[derive(Default)]
pub struct Prepared {
    pub(super) systems: Vec<PreparedSystem>,
    pub(super) meshes: Option<Arc<Atlas>>,
    pub(super) bodies: Option<BodyKernel>,
}

impl Needs {
    pub fn is_met(&self) -> bool {
        self.systems.iter().all(SystemNeeds::is_met)
            && self.meshes.is_none()
            && self.bodies.is_none()
    }

    /// For any thread.
    pub fn prepare(self, gpu: &Arc<Gpu>) -> Result<Prepared> {
        capacity::refuse_unless_it_fits(gpu, &self.scene)?;
        let loaded = self.meshes.as_ref().map(AtlasRequest::load).transpose()?;
        std::thread::scope(|scope| {
            let baking = loaded.map(|meshes| scope.spawn(|| meshes.bake(gpu)));
            let program = self.bodies.as_ref();
            let compiling = program.map(|program| scope.spawn(|| program.compile(gpu)));
            let systems = self.prepare_systems(gpu);
            let bodies = compiling.map(|thread| or_resume_panic(thread.join()));
            let meshes = baking.map(|thread| or_resume_panic(thread.join()));
            Ok(Prepared {
                meshes: meshes.transpose()?,
                systems: systems?,
                bodies: bodies.transpose()?,
            })
        })
    }

    fn prepare_systems(&self, gpu: &Arc<Gpu>) -> Result<Vec<PreparedSystem>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut prepared = Vec::new();
        for group in self.systems.chunks(cores.div_ceil(THREADS_PER_SYSTEM)) {
            let systems = prepare_at_once(group, gpu);
            prepared
                .extend(systems.map_err(|error| capacity::say_what_fits(gpu, &self.scene, error))?);
        }
        Ok(prepared)
    }
}

impl World {
    /// What it takes to move to a scene, from `start` if there is one.
    pub fn needs(&self, scene: &Scene, start: Option<&Start>) -> Result<Needs> {
        solvers::check(scene)?;
        let origin = self.origin_for(scene, start);
        let mut systems = Vec::new();
        for target in self.targets(scene, start) {
            target.check_start()?;
            let old = target.predecessor.map(|index| &self.systems[index]);
            let options = target.program_options(self.pointer.is_some());
            let program = Program::new(target.system, &target.properties, options);
            let files = FileSources::of(
                target.system,
                &target.start,
                start.unwrap_or(&self.start),
                origin,
            );
            let imports_state = !target.continues && target.start.words().is_some();
            systems.push(SystemNeeds {
                program: old
                    .is_none_or(|old| old.compiled.program != program)
                    .then_some(program),
                files: old
                    .is_none_or(|old| old.state.files.sources != files)
                    .then_some(files),
                state: imports_state.then_some(StateImport {
                    start: target.start,
                    layout: target.layout,
                    origin,
                }),
            });
        }
        let meshes = MeshList::of(scene, start.unwrap_or(&self.start))?;
        Ok(Needs {
            meshes: self.meshes.request_for(&meshes),
            scene: scene.clone(),
            bodies: self.body_program_needed(scene),
            systems,
        })
    }
}

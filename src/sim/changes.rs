//! Moves a running simulation to another scene: what that needs, its memory, and its first particles.

use std::sync::Arc;

use anyhow::Result;

use super::batch::{Pace, Planner};
use super::import::{Import, Imported};
use super::models::{Model, Solver};
use super::program::{Kernels, Program, Surroundings};
use super::sources::Sources;
use super::{Clock, Shapes, Simulation, Slot, Start, Storage, capacity, emitters, shapes};
use crate::error::refuse;
use crate::gpu::{Bindings, Gpu, Op};
use crate::scene::{Scene, Section};

/// The slow work that stands between the running scene and another.
#[derive(Clone, PartialEq)]
pub struct Needs {
    program: Option<Program>,
    shapes: Option<Shapes>,
    import: Option<Import>,
}

/// That work, done.
#[derive(Default)]
pub struct Prepared {
    code: Option<(Program, Kernels)>,
    shapes: Option<shapes::Loaded>,
    imported: Imported,
}

impl Needs {
    pub fn is_met(&self) -> bool {
        self.program.is_none() && self.shapes.is_none() && self.import.is_none()
    }

    /// For any thread.
    pub fn prepare(self, gpu: &Arc<Gpu>) -> Result<Prepared> {
        let shapes = self.shapes.map(|shapes| shapes.load()).transpose()?;
        Ok(Prepared {
            code: self
                .program
                .map(|program| program.compile(gpu).map(|kernels| (program, kernels)))
                .transpose()?,
            shapes,
            imported: self
                .import
                .map(|import| import.run(gpu))
                .transpose()?
                .unwrap_or_default(),
        })
    }
}

impl Simulation {
    fn surroundings(&self, start: Option<&Start>) -> Surroundings {
        let Some(start) = start else {
            return self.around.clone();
        };
        Surroundings {
            origin: start.origin(),
            has_masses: start
                .points()
                .is_some_and(|points| !points.masses.is_empty()),
            ..self.around.clone()
        }
    }

    pub fn needs(&self, scene: &Scene, start: Option<&Start>) -> Needs {
        let program = Some(Program::new(scene, &self.surroundings(start))).filter(|program| {
            self.code
                .as_ref()
                .is_none_or(|(running, _)| running != program)
        });
        let imports = match start {
            Some(start) => start.state().is_some(),
            None => self.start.points().is_some() && !self.sources.suits(scene),
        };
        let import = || Import {
            scene: scene.clone(),
            start: start.unwrap_or(&self.start).clone(),
            restarts: start.is_some(),
        };
        Needs {
            program,
            shapes: Some(Shapes::of(scene)).filter(|shapes| *shapes != self.shapes.shapes),
            import: imports.then(import),
        }
    }

    /// Whether the running particles make no sense in the edited scene.
    pub fn must_restart_for(&self, scene: &Scene) -> bool {
        let beginning = |scene: &Scene| {
            (
                scene.model(),
                scene.seed(),
                scene.is_flat(),
                scene.is_compact(),
                scene[Section::Time].number("start"),
            )
        };
        beginning(scene) != beginning(&self.scene)
            || (Model::of(scene).interacts() && scene.count() != self.scene.count())
    }

    /// Moves to a scene, from `start` if there is one. `prepared` meets its [`Self::needs`].
    /// On an error nothing has changed.
    pub fn apply(
        &mut self,
        scene: &Scene,
        start: Option<&Start>,
        prepared: Prepared,
    ) -> Result<()> {
        let shapes = prepared.shapes.unwrap_or_else(|| self.shapes.clone());
        let is_imported = start.unwrap_or(&self.start).points().is_some();
        let around = Surroundings {
            sources: if is_imported {
                Vec::new()
            } else {
                shapes.ranges.clone()
            },
            ..self.surroundings(start)
        };
        let is_uploaded = prepared.imported.slot.is_some();
        let (slots, solver, sources) =
            self.allocate(scene, start, &around, &shapes, prepared.imported)?;
        let around = Surroundings {
            heaviest: sources.heaviest,
            ..around
        };
        let renewed = if start.is_some() {
            Some(0)
        } else {
            emitters::renewed_by(&self.scene, scene)
        };

        if start.is_some() || solver.is_some() || renewed.is_some() {
            self.pending = None;
        }
        if solver.is_some() || start.is_some() {
            self.solver = solver.unwrap_or(std::mem::replace(&mut self.solver, Solver::Free));
            self.pace = Pace::new(
                self.solver.guess_ms(scene.count())
                    * if self.gpu.adapter.is_software() {
                        100.0
                    } else {
                        1.0
                    },
            );
        }
        (self.code, self.shapes) = (prepared.code.or(self.code.take()), shapes);
        (self.scene, self.around, self.sources) = (scene.clone(), around, sources);
        let dt = Model::of(scene).dt(scene);
        self.clock.set_dt(dt);
        if let Some(start) = start {
            self.start = start.clone();
            self.conservation.clear();
            self.clock = Clock::new(scene[Section::Time].number("start"), dt);
            if let Start::Snapshot(snapshot) = start {
                self.clock = serde_json::from_value(snapshot.clock.clone())
                    .ok()
                    .filter(Clock::is_valid)
                    .unwrap_or(self.clock.clone());
                self.clock.set_dt(dt);
            }
        }
        match renewed {
            Some(_) if is_uploaded => self.adopt(slots),
            Some(renewed) => self.populate(
                slots,
                if start.is_some() {
                    0
                } else {
                    self.slots[0].count()
                },
                renewed,
            )?,
            None => {}
        }
        Ok(())
    }

    /// Everything that can run out of memory, before anything changes.
    fn allocate(
        &self,
        scene: &Scene,
        start: Option<&Start>,
        around: &Surroundings,
        shapes: &shapes::Loaded,
        imported: Imported,
    ) -> Result<([Slot; 2], Option<Solver>, Sources)> {
        let (storage, count) = (Storage::of(scene), scene.count());
        if start.is_some_and(|start| !start.can_be_stored(storage)) {
            refuse!("these particles came from a file, so `particles.compact` cannot change");
        }
        if let Some((positions, _)) = start
            .unwrap_or(&self.start)
            .state()
            .filter(|state| state.0.len() != count as usize)
        {
            refuse!(
                "these {} particles came from a file, so their count cannot change",
                positions.len()
            );
        }
        let resized = count != self.slots[0].count() || storage != self.slots[0].storage;
        let gpu = &self.gpu;
        if resized {
            capacity::refuse_unless_it_fits(gpu, scene)?;
        }
        let allocate = || {
            let slot = |index: usize| match &imported.slot {
                Some(slot) if index == self.ring.back() => Ok(slot.clone()),
                _ => self.slots[index].resized(gpu, count, storage),
            };
            let solver = (resized || !self.solver.suits(scene, around))
                .then(|| Solver::new(gpu, scene, around))
                .transpose()?;
            // Imported particles have no use for the emitters' shapes.
            let has_shapes = shapes.shapes == self.shapes.shapes || self.start.points().is_some();
            let sources = match (imported.sources, start) {
                (Some(sources), _) => sources,
                (None, None) if self.sources.suits(scene) && has_shapes => self.sources.clone(),
                _ => Sources::new(gpu, scene, start.unwrap_or(&self.start), &shapes.points)?,
            };
            Ok(([slot(0)?, slot(1)?], solver, sources))
        };
        allocate().map_err(|error| capacity::say_what_fits(gpu, scene, error))
    }

    /// Fills the new back slot from the old front and the emitters, and makes it front.
    fn populate(&mut self, slots: [Slot; 2], kept: u32, renewed: u32) -> Result<()> {
        let around = Surroundings {
            kept,
            renewed,
            ..self.around.clone()
        };
        let (front, back) = (&self.slots[self.ring.front()], &slots[self.ring.back()]);
        let front = if kept > 0 {
            front
        } else {
            &slots[self.ring.front()]
        };
        let (program, kernels) = self.code.as_ref().expect("a scene comes with its code");
        let (values, constants) = program.pack(&self.scene, &around, &mut self.clock.clone(), 1);
        let common: &Bindings = &[("values", &self.values), ("sources", &self.sources.points)];
        let mut planner = Planner {
            kernels,
            constants,
            front,
            back,
            common,
            piece: f64::INFINITY,
            ops: Default::default(),
        };
        planner.light(Op::write("settings", &self.values, &values));
        (0..back.chunks.len()).for_each(|chunk| {
            planner.each_particle("populate", chunk, 0, 0.0, back.storage.bytes(), &[])
        });
        let ops: Vec<_> = planner.ops.into_iter().map(|(op, _)| op).collect();
        self.submit(&ops)?;
        self.adopt(slots);
        Ok(())
    }

    fn adopt(&mut self, slots: [Slot; 2]) {
        self.slots = slots;
        self.ring.swap();
        self.generation += 1;
    }
}

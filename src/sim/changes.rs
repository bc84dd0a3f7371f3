//! Moves a running simulation to another scene: what that needs, its memory, and its first particles.

use std::sync::Arc;

use anyhow::Result;

use super::batch::{Pace, Planner};
use super::models::{Model, Solver};
use super::program::{Kernels, Program, Surroundings};
use super::sources::Sources;
use super::{Clock, Shapes, Simulation, Slot, Start, Storage, emitters, shapes};
use crate::error::{refusal, refuse};
use crate::formats::Word;
use crate::gpu::{self, Bindings, Gpu, Op, Purpose};
use crate::scene::{Scene, Section};

/// The most particles of a scene that fit in so much device memory.
pub fn largest_count(scene: &Scene, memory: u64, binding_range: u64) -> u32 {
    let model = Model::of(scene);
    // Leaves room for the picture, the driver and the desktop.
    let spare = (memory / 16).clamp((64 << 20).min(memory / 2), 1 << 30);
    let by_memory = (memory - spare) / (2 * Storage::of(scene).bytes() + model.scratch_bytes());
    let by_binding = if model.interacts() { binding_range / size_of::<Word>() as u64 } else { u64::MAX };
    by_memory.min(by_binding).min(4_000_000_000) as u32
}

/// The slow work that stands between the running scene and another.
#[derive(Clone, PartialEq)]
pub struct Needs {
    program: Option<Program>,
    shapes: Option<Shapes>,
}

/// That work, done.
#[derive(Default)]
pub struct Prepared {
    code: Option<(Program, Kernels)>,
    shapes: Option<shapes::Loaded>,
}

impl Needs {
    pub fn is_met(&self) -> bool {
        self.program.is_none() && self.shapes.is_none()
    }

    /// For any thread.
    pub fn prepare(self, gpu: &Arc<Gpu>) -> Result<Prepared> {
        let shapes = self.shapes.map(|shapes| shapes.load()).transpose()?;
        Ok(Prepared {
            code: self.program.map(|program| program.compile(gpu).map(|kernels| (program, kernels))).transpose()?,
            shapes,
        })
    }
}

impl Simulation {
    fn surroundings(&self, start: Option<&Start>) -> Surroundings {
        let Some(start) = start else { return self.around.clone() };
        Surroundings {
            origin: start.origin(),
            heaviest: start.points().and_then(|points| points.heaviest()),
            ..self.around.clone()
        }
    }

    pub fn needs(&self, scene: &Scene, start: Option<&Start>) -> Needs {
        let program = Some(Program::new(scene, &self.surroundings(start)))
            .filter(|program| self.code.as_ref().is_none_or(|(running, _)| running != program));
        Needs { program, shapes: Some(Shapes::of(scene)).filter(|shapes| *shapes != self.shapes.shapes) }
    }

    /// Whether the running particles make no sense in the edited scene.
    pub fn must_restart_for(&self, scene: &Scene) -> bool {
        let beginning = |scene: &Scene| {
            (scene.model(), scene.seed(), scene.is_flat(), scene.is_compact(), scene[Section::Time].number("start"))
        };
        beginning(scene) != beginning(&self.scene)
            || (Model::of(scene).interacts() && scene.count() != self.scene.count())
    }

    /// Moves to a scene, from `start` if there is one. `prepared` meets its [`Self::needs`].
    /// On an error nothing has changed.
    pub fn apply(&mut self, scene: &Scene, start: Option<&Start>, prepared: Prepared) -> Result<()> {
        let shapes = prepared.shapes.unwrap_or_else(|| self.shapes.clone());
        let is_imported = start.unwrap_or(&self.start).points().is_some();
        let around = Surroundings {
            sources: if is_imported { Vec::new() } else { shapes.ranges.clone() },
            ..self.surroundings(start)
        };
        let (slots, solver, sources) = self.allocate(scene, start, &around, &shapes)?;
        let renewed = if start.is_some() { Some(0) } else { emitters::renewed_by(&self.scene, scene) };

        if start.is_some() || solver.is_some() || renewed.is_some() {
            self.pending = None;
        }
        if solver.is_some() || start.is_some() {
            self.solver = solver.unwrap_or(std::mem::replace(&mut self.solver, Solver::Free));
            self.pace = Pace::new(
                self.solver.guess_ms(scene.count()) * if self.gpu.adapter.is_software() { 100.0 } else { 1.0 },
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
        match (start.and_then(Start::state), renewed) {
            (Some(state), _) => self.upload(slots, state),
            (None, Some(renewed)) => {
                self.populate(slots, if start.is_some() { 0 } else { self.slots[0].count() }, renewed)
            }
            (None, None) => Ok(()),
        }
    }

    /// Everything that can run out of memory, before anything changes.
    fn allocate(
        &self,
        scene: &Scene,
        start: Option<&Start>,
        around: &Surroundings,
        shapes: &shapes::Loaded,
    ) -> Result<([Slot; 2], Option<Solver>, Sources)> {
        let (storage, count) = (Storage::of(scene), scene.count());
        if start.is_some_and(|start| !start.can_be_stored(storage)) {
            refuse!("these particles came from a file, so `particles.compact` cannot change");
        }
        if let Some((positions, _)) =
            start.unwrap_or(&self.start).state().filter(|state| state.0.len() != count as usize)
        {
            refuse!("these {} particles came from a file, so their count cannot change", positions.len());
        }
        let resized = count != self.slots[0].count() || storage != self.slots[0].storage;
        let gpu = &self.gpu;
        let largest = || largest_count(scene, gpu.memory_budget(), gpu.adapter.limits.binding_range);
        if resized && count > largest() {
            refuse!(
                "{count} particles do not fit on {}; the largest count for `{}` is {}",
                gpu.adapter.name,
                scene.model(),
                largest()
            );
        }
        let allocate = || {
            let slot = |index: usize| self.slots[index].resized(gpu, count, storage);
            let solver =
                (resized || !self.solver.suits(scene, around)).then(|| Solver::new(gpu, scene, around)).transpose()?;
            let sources = match start {
                None if self.sources.suits(scene) && shapes.shapes == self.shapes.shapes => self.sources.clone(),
                _ => Sources::new(gpu, scene, start.unwrap_or(&self.start), &shapes.points)?,
            };
            Ok(([slot(0)?, slot(1)?], solver, sources))
        };
        allocate().map_err(|error: anyhow::Error| {
            if !gpu::is_out_of_memory(&error) {
                return error;
            }
            let _ = gpu.finish();
            let held: u64 = Purpose::ALL.into_iter().map(|purpose| gpu.memory_used(purpose)).sum();
            let fits = largest_count(scene, gpu.memory_budget().saturating_sub(held), gpu.adapter.limits.binding_range)
                .min(count / 4 * 3);
            refusal!("the GPU ran out of memory for {count} particles; a count of {} should fit", fits.max(1))
        })
    }

    /// Fills the new back slot from the old front and the emitters, and makes it front.
    fn populate(&mut self, slots: [Slot; 2], kept: u32, renewed: u32) -> Result<()> {
        let around = Surroundings { kept, renewed, ..self.around.clone() };
        let (front, back) = (&self.slots[self.ring.front()], &slots[self.ring.back()]);
        let front = if kept > 0 { front } else { &slots[self.ring.front()] };
        let (program, kernels) = self.code.as_ref().expect("a scene comes with its code");
        let (values, constants) = program.pack(&self.scene, &around, &mut self.clock.clone(), 1);
        let common: &Bindings = &[("values", &self.values), ("sources", &self.sources.points)];
        let mut planner =
            Planner { kernels, constants, front, back, common, piece: f64::INFINITY, ops: Default::default() };
        planner.light(Op::write("settings", &self.values, &values));
        (0..back.chunks.len())
            .for_each(|chunk| planner.each_particle("populate", chunk, 0, 0.0, back.storage.bytes(), &[]));
        let ops: Vec<_> = planner.ops.into_iter().map(|(op, _)| op).collect();
        self.submit(&ops)?;
        self.adopt(slots);
        Ok(())
    }

    fn upload(&mut self, slots: [Slot; 2], (positions, velocities): (&[Word], &[Word])) -> Result<()> {
        self.ring.batch_waits().into_iter().try_for_each(|ticket| self.gpu.wait(ticket))?;
        let back = &slots[self.ring.back()];
        for chunk in &back.chunks {
            let range = chunk.base as usize..(chunk.base + chunk.len()) as usize;
            self.gpu.upload(&chunk.positions, &positions[range.clone()])?;
            self.ring.batch_submitted(self.gpu.upload(&chunk.velocities, &velocities[range])?);
        }
        if let Some(ids) = &back.ids {
            self.ring.batch_submitted(self.gpu.upload(ids, &(0..back.count()).collect::<Vec<_>>())?);
        }
        self.adopt(slots);
        Ok(())
    }

    fn adopt(&mut self, slots: [Slot; 2]) {
        self.slots = slots;
        self.ring.swap();
        self.generation += 1;
    }
}

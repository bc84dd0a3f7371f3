//! Records the steps of all the systems as one batch.
//!
//! A system that has nothing to do with the others takes all its steps in one go. Systems that are
//! linked by events or by a carrier go in lockstep: each takes one of the world's steps, carriers
//! first, and then come the births.
//!
//! Rigid bodies take steps of their own, at least as short as those of any system that pushes them.
//! Every op has a `Moment` among those steps, and a batch with bodies is sorted by it.

use super::batch::Batch;
use super::carrier;
use super::clock::{Clock, Substep};
use super::colliders::bodies::Bodies;
use super::encoder::{EncoderContext, Run, StepEncoder};
use super::events::{Event, Spawner};
use super::solver::Solver;
use super::system::{BatchInputs, System};
use crate::gpu::{Buffer, Op};

/// One system's progress through the batch.
struct Recording<'a> {
    context: &'a EncoderContext<'a>,
    solver: &'a mut dyn Solver,
    spawner: Option<&'a Spawner>,
    substeps: Vec<Substep>,
    /// How many of them are recorded.
    recorded: usize,
    measures: bool,
    has_stale_events: bool,
    has_riders: bool,
    has_bodies: bool,
    events: &'a Buffer<Event>,
}

impl<'a> Recording<'a> {
    fn is_linked(&self) -> bool {
        self.has_events() || self.has_riders || self.context.tables.ride.is_some()
    }

    fn has_events(&self) -> bool {
        self.spawner.is_some() || self.context.tables.system.followers().next().is_some()
    }

    /// The bodies move between any two rows, which most solvers cannot allow for within a run.
    fn longest_run(&self) -> usize {
        let tables = &self.context.tables;
        if self.has_bodies && !tables.properties.has_penalty_coupling() {
            1
        } else {
            tables.layout.lengths.steps
        }
    }

    /// Records the substeps before number `end`. Returns the encoder of the last run.
    fn advance_to(&mut self, end: usize, batch: &mut Batch) -> StepEncoder<'a> {
        let context = self.context;
        let index = context.tables.system.index;
        loop {
            let run_end = end.min(self.recorded + self.longest_run());
            let run = Run {
                steps: &self.substeps[self.recorded..run_end],
                resumes: self.recorded > 0,
                measures: self.measures && run_end == self.substeps.len(),
            };
            let mut encoder = StepEncoder::new(context, &mut batch.system_clocks[index], run);
            if self.recorded == 0 {
                self.prepare_back_slot(&mut encoder);
            }
            self.solver.record(&mut encoder);
            batch.extend(index, encoder.take_ops());
            self.recorded = run_end;
            if run_end == end {
                return encoder;
            }
        }
    }

    fn prepare_back_slot(&self, encoder: &mut StepEncoder) {
        // Solvers update their attributes in place.
        if !self.context.tables.properties.shuffles {
            for op in self
                .context
                .front
                .copy_attributes_to(self.context.back, "copy attributes")
            {
                encoder.push(op);
            }
        }
        if self.has_stale_events && self.has_events() {
            encoder.push(Op::fill("clear events", self.events, 0).independent(true));
        }
    }
}

/// `inputs` has an entry for each system. With `measures`, the first system that can measure what
/// it conserves does so in the last step.
pub fn record_batch(
    systems: &mut [System],
    bodies: Option<&Bodies>,
    inputs: &[BatchInputs],
    clock: &Clock,
    steps: u32,
    measures: bool,
) -> Batch {
    let mut end = clock.clone();
    end.step += u64::from(steps);
    let system_clocks = systems.iter().map(|system| system.state.clock.clone());
    let mut batch = Batch::new(steps, end, system_clocks.collect());
    if let Some(bodies) = bodies {
        bodies.begin_batch(inputs[0].front, &mut batch);
    }
    record_systems(systems, inputs, clock, measures, &mut batch);
    if let Some(bodies) = bodies {
        bodies.record(systems, inputs[0], clock, &mut batch);
        batch.interleave();
    }
    batch
}

fn record_systems(
    systems: &mut [System],
    inputs: &[BatchInputs],
    clock: &Clock,
    measures: bool,
    batch: &mut Batch,
) {
    let steps = batch.steps;
    let body_parts = inputs[0].body_substeps;
    let measured = systems
        .iter()
        .position(|system| measures && system.state.properties.measures_conservation);

    let carrier_fields: Vec<_> = systems
        .iter()
        .map(|system| system.compiled.solver.carrier_field().cloned())
        .collect();
    let mut contexts = Vec::new();
    let mut parts = Vec::new();
    for (system, inputs) in systems.iter_mut().zip(inputs) {
        let mut context = system.state.encoder_context(*inputs);
        if let Some(ride) = context.tables.ride {
            context.shared.push(&carrier_fields[ride.system]);
        }
        contexts.push(context);
        // Until the batch is whole: one that is dropped leaves stamps that the next would meet
        // again.
        let has_stale_events = std::mem::replace(&mut system.has_stale_events, true);
        parts.push((&system.state, &mut system.compiled, has_stale_events));
    }
    let mut linked = Vec::new();
    let mut event_buffers = Vec::new();
    for (index, (state, compiled, has_stale_events)) in parts.into_iter().enumerate() {
        event_buffers.push(&state.outputs.events);
        let has_bodies = inputs[index].system.has_bodies();
        let parts_met = if has_bodies { body_parts } else { 1 };
        let mut recording = Recording {
            context: &contexts[index],
            solver: &mut *compiled.solver,
            spawner: compiled.spawner.as_ref(),
            substeps: clock.substeps_among_bodies(steps, state.substeps, parts_met),
            has_bodies,
            recorded: 0,
            measures: measured == Some(index),
            has_stale_events,
            has_riders: carrier::has_riders(inputs[index].system),
            events: &state.outputs.events,
        };
        if recording.is_linked() {
            linked.push(recording);
        } else {
            recording.advance_to(recording.substeps.len(), batch);
        }
    }
    record_in_lockstep(linked, clock, body_parts, &event_buffers, batch);
}

/// `body_parts` is the number of the rigid bodies' steps in one of the world's.
fn record_in_lockstep(
    mut linked: Vec<Recording>,
    clock: &Clock,
    body_parts: u32,
    event_buffers: &[&Buffer<Event>],
    batch: &mut Batch,
) {
    let steps = batch.steps;
    linked.sort_by_key(|recording| !recording.has_riders);
    for (step, world_step) in clock.substeps(steps, 1).into_iter().enumerate() {
        let mut encoders = Vec::new();
        for recording in &mut linked {
            let per_step = recording.substeps.len() / steps as usize;
            let end = (step + 1) * per_step;
            // Among bodies, riders cannot wait for more than the carrier's first substep.
            let is_early = recording.has_riders && recording.has_bodies;
            let published = if is_early { step * per_step + 1 } else { end };
            let mut encoder = recording.advance_to(published, batch);
            if recording.has_riders {
                recording.solver.record_carrier_field(&mut encoder);
                batch.extend(encoder.system.index, encoder.take_ops());
            }
            if published < end {
                encoder = recording.advance_to(end, batch);
            }
            // Births follow every system's last substep.
            encoder.moment.part = body_parts - 1;
            encoders.push(encoder);
        }
        for (recording, encoder) in linked.iter().zip(&mut encoders) {
            if let Some(spawner) = recording.spawner {
                record_births(spawner, encoder, event_buffers, world_step.middle());
                batch.extend(encoder.system.index, encoder.take_ops());
            }
        }
    }
}

fn record_births(
    spawner: &Spawner,
    encoder: &mut StepEncoder,
    event_buffers: &[&Buffer<Event>],
    time: f64,
) {
    let system = encoder.system;
    for link in system.event_links() {
        let is_active = system.emitters[link.emitter].span.contains(time);
        if is_active && encoder.emitter_slots(link.emitter) > 0 {
            spawner.record(encoder, link, event_buffers[link.source]);
        }
    }
}

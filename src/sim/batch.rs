//! A batch: the ops that take the state from front to back, cut into slices that are each one short submit.

use std::collections::VecDeque;

use super::clock::Clock;
use super::program::{Kernels, StepConstants};
use super::state::{BACK, FRONT, Slot};
use crate::gpu::{Bind, Bindings, Op, Ticket, Timing};

/// Fewer threads than this would leave a large GPU idle, so no dispatch is cut finer.
const SMALLEST_PIECE: u32 = 1 << 12;

/// Collects a batch's ops. Work is counted in particle-steps: one whole step of one particle.
pub struct Planner<'a> {
    pub kernels: &'a Kernels,
    pub constants: StepConstants,
    pub front: &'a Slot,
    pub back: &'a Slot,
    /// Buffers that any kernel of the program may use.
    pub common: &'a Bindings<'a>,
    /// The most work that one op should hold.
    pub piece: f64,
    pub ops: VecDeque<(Op, f64)>,
}

impl Planner<'_> {
    /// Adds an op that is short beside the solver's own passes.
    pub fn light(&mut self, op: Op) {
        self.ops.push_back((op, 0.0));
    }

    /// Gives the op that was added last a pass name other than its kernel's.
    pub fn rename_last_pass(&mut self, name: &'static str) {
        let last = self.ops.pop_back();
        self.ops
            .extend(last.map(|(op, work)| (op.named(name), work)));
    }

    /// One dispatch, with a chunk of both slots, the common buffers and the solver's `own` at hand.
    pub fn op(
        &self,
        entry: &str,
        chunk: usize,
        threads: u32,
        constants: &StepConstants,
        own: &Bindings,
    ) -> Op {
        // A slot that is being populated may have nothing in front of it, and then reads none of it.
        let front = if chunk < self.front.chunks.len() {
            self.front
        } else {
            self.back
        };
        let (front, back) = (
            front.bindings(chunk, FRONT),
            self.back.bindings(chunk, BACK),
        );
        let bindings: Vec<(&str, &dyn Bind)> = own
            .iter()
            .chain(&front)
            .chain(&back)
            .chain(self.common)
            .copied()
            .collect();
        self.kernels[entry].over(threads, constants, &bindings)
    }

    /// Runs a kernel over the particles of one chunk, in pieces if `work` a particle makes it long.
    pub fn each_particle(
        &mut self,
        entry: &str,
        chunk: usize,
        row: u32,
        work: f64,
        bytes: u64,
        own: &Bindings,
    ) {
        let (base, len) = (self.back.chunks[chunk].base, self.back.chunks[chunk].len());
        let pieces = (f64::from(len) * work / self.piece).ceil().max(1.0) as u32;
        let piece = len.div_ceil(pieces).next_multiple_of(SMALLEST_PIECE);
        for first in (0..len).step_by(piece as usize) {
            let threads = piece.min(len - first);
            let constants = StepConstants {
                first,
                end: first + threads,
                base,
                row,
                ..self.constants
            };
            let op = self.op(entry, chunk, threads, &constants, own);
            self.ops.push_back((
                op.moving(bytes * u64::from(threads))
                    .independent(base + first > 0),
                work * f64::from(threads),
            ));
        }
    }
}

pub struct Batch {
    pub ops: VecDeque<(Op, f64)>,
    pub steps: u32,
    /// The clock as it stands once the batch is done.
    pub clock: Clock,
}

impl Batch {
    /// Takes ops up to about `most` work, and at least one that has any.
    pub fn slice(&mut self, most: f64) -> (Vec<Op>, f64) {
        let (mut ops, mut work) = (Vec::new(), 0.0);
        while let Some((op, more)) = self
            .ops
            .pop_front_if(|(_, more)| work == 0.0 || *more == 0.0 || work + *more <= most)
        {
            ops.push(op);
            work += more;
        }
        (ops, work)
    }
}

/// Learns how long a particle-step takes, from the timestamps of finished slices.
pub struct Pace {
    ms_per_work: f64,
    awaited: VecDeque<(Ticket, f64)>,
}

impl Pace {
    pub fn new(guess_ms_per_work: f64) -> Self {
        Self {
            ms_per_work: guess_ms_per_work,
            awaited: VecDeque::new(),
        }
    }

    pub fn work_in(&self, milliseconds: f64) -> f64 {
        milliseconds / self.ms_per_work
    }

    pub fn expect(&mut self, ticket: Ticket, work: f64) {
        if self.awaited.len() == 256 {
            self.awaited.pop_front();
        }
        self.awaited.extend((work > 0.0).then_some((ticket, work)));
    }

    /// Returns whether the timing is a slice's.
    pub fn learn(&mut self, timing: &Timing) -> bool {
        let Some(index) = self
            .awaited
            .iter()
            .position(|(ticket, _)| *ticket == timing.ticket)
        else {
            return false;
        };
        let measured = timing.duration_ms().max(1e-4)
            / self.awaited.remove(index).expect("it was just found").1;
        // The geometric mean mends a guess that is far out within a few slices, and still smooths noise.
        self.ms_per_work = (measured * self.ms_per_work).sqrt();
        true
    }
}
